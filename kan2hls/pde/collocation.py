"""The least-squares problem: each constraint at Gauss points, with its weight.

Weights make the problem free of units, put early times first, and relax the equations towards a
singular corner, whose residual would otherwise spoil the whole solution.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde.expressions import Partial, Value
from kan2hls.pde.problem import Problem
from kan2hls.pde.residuals import Constraint, Residual, on_grid
from kan2hls.pde.tensors import Basis, Fields, gauss, transform

CONDITION_WEIGHT = 1e3
# Along an axis of time, an equation's weight falls by exp(-CAUSALITY).
CAUSALITY = 8.0
# What one derivative along a whole axis is taken to multiply a field's size by.
WAVENUMBER = np.pi
NEGLIGIBLE = 1e-2


@dataclass(frozen=True, eq=False)
class Sampling:
    """One axis's basis at some points."""

    quadrature: Floats  # (points,), summing to 1
    matrices: tuple[Floats, ...]  # (points, size) for each order of derivative


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of one constraint."""

    residual: Residual
    samplings: tuple[Sampling, ...]
    weight: Value

    def partials(self, tensor: Floats) -> dict[Partial, Floats]:
        """Return each partial on the grid, in the user's units."""
        return {
            partial: transform(tensor[partial.field] * stretch, self.matrices(partial))
            for partial, stretch in self.residual.stretch.items()
        }

    def matrices(self, partial: Partial) -> list[Floats]:
        return [s.matrices[n] for s, n in zip(self.samplings, partial.orders, strict=True)]

    def slopes(self, partials: dict[Partial, Floats]) -> dict[Partial, Floats]:
        """Return the linearisation in unit positions. An axis that it ignores has length 1."""
        ones = np.ones((1,) * len(self.samplings))
        return {
            partial: slope(partials) * (self.residual.stretch[partial] * ones)
            for partial, slope in self.residual.slopes.items()
        }

    def mean(self, values: Floats) -> float:
        rows = [
            sampling.quadrature[None] if length > 1 else np.ones((1, 1))
            for sampling, length in zip(self.samplings, values.shape, strict=True)
        ]
        return transform(values, rows).item()

    def gains(self, tensor: Floats) -> Floats:
        """Return the size of the terms that a smooth change of 1 in each field would give."""
        gains = np.zeros(len(tensor))
        for partial, slope in self.slopes(self.partials(tensor)).items():
            gains[partial.field] += self.mean(np.abs(slope)) * WAVENUMBER ** sum(partial.orders)
        return gains


def points_per_cell(bases: Sequence[Basis]) -> list[int]:
    """Take as many as integrate a product exactly, or on a large grid about two per function."""
    if len(bases) <= 2:
        return [basis.order + 1 for basis in bases]
    return [max(3, -(-3 * basis.size // (2 * basis.cells))) for basis in bases]


def collocate(problem: Problem, fields: Fields, evenly: bool = False) -> list[Block]:
    """Return the weighted rows of every constraint, scaled for fields like these."""
    bases, scales = fields.bases, fields.scales()
    rules = [gauss(b.breaks, n) for b, n in zip(bases, points_per_cell(bases), strict=True)]
    blocks = []
    for constraint, block in zip(problem.constraints, _lay(problem, bases, rules), strict=True):
        weight = block.weight / (block.gains(fields.tensor) @ scales or 1) ** 2
        grid = np.ix_(*block.residual.points)
        if constraint.at:
            weight = weight * CONDITION_WEIGHT
        if not evenly:
            weight = weight * _relaxation(problem, constraint, bases, grid)
        if not evenly and problem.time_axis is not None:
            weight = weight * np.exp(-CAUSALITY * grid[problem.time_axis])
        blocks.append(replace(block, weight=weight))
    return blocks


def with_floors(problem: Problem, fields: Fields) -> Fields:
    """Count a field as zero where, in every constraint, it is negligible beside the others."""
    rules = [gauss(np.array([0.0, 1.0]), 8)] * len(fields.bases)
    norms, floors = fields.norms(), np.full(len(fields.tensor), np.inf)
    for block in _lay(problem, fields.bases, rules):
        gains = block.gains(fields.tensor)
        others = (1 - np.eye(len(gains))) @ (gains * norms)
        coupled = (gains > 0) & (others > 0)
        floors[coupled] = np.minimum(floors[coupled], NEGLIGIBLE * others[coupled] / gains[coupled])
    return replace(fields, floors=np.nan_to_num(floors, posinf=0))


def fresh_residuals(problem: Problem, fields: Fields, points: Sequence[Floats]) -> Floats:
    """Return each constraint's mean absolute residual on a grid, over the size of its terms."""
    rules = [(x, np.full(len(x), 1 / len(x))) for x in points]
    scales, residuals = fields.scales(), []
    for block in _lay(problem, fields.bases, rules):
        partials = block.partials(fields.tensor)
        slopes = block.residual.slopes
        terms = sum(block.mean(np.abs(slopes[p](partials) * partials[p])) for p in partials)
        misfit = block.mean(np.abs(block.residual.value(partials)) * (block.weight > 0))
        residuals.append(misfit / max(terms, block.gains(fields.tensor) @ scales or 1))
    return np.nan_to_num(residuals, nan=np.inf, posinf=np.inf)


def loss(blocks: Sequence[Block], tensor: Floats) -> float:
    return sum(b.mean(b.weight * b.residual.value(b.partials(tensor)) ** 2) for b in blocks)


class Linearisation:
    """The Jacobian J of the residuals at one tensor, with their weights W. It is never formed."""

    def __init__(self, blocks: Sequence[Block], tensor: Floats) -> None:
        self.rows = [(block, block.slopes(block.partials(tensor))) for block in blocks]

    def gradient(self, tensor: Floats) -> Floats:
        """Return J'W times the residuals at `tensor`."""
        return self._pull(tensor, (b.residual.value(b.partials(tensor)) for b, _ in self.rows))

    def normal(self, change: Floats) -> Floats:
        """Return J'WJ times a change."""
        responses = (
            sum(
                slope * transform(change[p.field], block.matrices(p)) for p, slope in slopes.items()
            )
            for block, slopes in self.rows
        )
        return self._pull(change, responses)

    def _pull(self, like: Floats, residuals: Iterable[Value]) -> Floats:
        total = np.zeros_like(like)
        for (block, slopes), residual in zip(self.rows, residuals, strict=True):
            pull = block.weight * residual
            for partial, slope in slopes.items():
                pairs = zip(block.matrices(partial), block.samplings, strict=True)
                transposed = [matrix.T * sampling.quadrature for matrix, sampling in pairs]
                total[partial.field] += transform(pull * slope, transposed)
        return total


def _lay(
    problem: Problem, bases: Sequence[Basis], rules: Sequence[tuple[Floats, Floats]]
) -> list[Block]:
    highest = np.max([p.orders for c in problem.constraints for p in c.slopes], axis=0)

    @cache
    def sampling(axis: int, position: float | None) -> Sampling:
        x, weights = rules[axis] if position is None else (np.array([position]), np.ones(1))
        return Sampling(weights, tuple(bases[axis](x, n) for n in range(highest[axis] + 1)))

    blocks = []
    for constraint in problem.constraints:
        residual = on_grid(constraint, problem.axes, [x for x, _ in rules])
        samplings = tuple(sampling(axis, constraint.at.get(axis)) for axis in range(len(bases)))
        blocks.append(Block(residual, samplings, residual.weight))
    return blocks


def _relaxation(
    problem: Problem, constraint: Constraint, bases: Sequence[Basis], grid: Sequence[Floats]
) -> Value:
    """Weigh by the size of the cell, which is small only where two axes have been refined.

    There it measures the distance to a singular point, and its power gives a residual of any
    order the same share of the loss at every distance.
    """
    sizes = []
    for axis in np.flatnonzero(problem.orders).tolist():
        breaks = bases[axis].breaks
        widths = np.diff(breaks)
        sizes.append(np.interp(grid[axis], breaks[:-1] + widths / 2, widths / widths.max()))
    if len(sizes) < 2:
        return 1.0
    size = np.minimum(1, 2 * reduce(np.maximum, sizes))
    power = 2 * constraint.order + (1 if constraint.at else -1)
    return size ** max(power, 0) if size.min() < 1 else 1.0
