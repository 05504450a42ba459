"""The first cells of a solve, fine enough that their points see every source and coefficient.

A pulse that falls between the points leaves no residual, so refinement would never find it.
"""

from collections.abc import Sequence

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde.cells import halved
from kan2hls.pde.collocation import points_per_cell
from kan2hls.pde.expressions import Expression, evaluate
from kan2hls.pde.problem import Problem
from kan2hls.pde.tensors import Basis, gauss, unfold

# The even points along each axis, by the number of axes that the data vary along.
SCAN_POINTS = {1: 2**18, 2: 2**10, 3: 2**7, 4: 2**5}
# A cell with fewer of those points is judged no better by them than by its own.
MIN_CELL_POINTS = 8
# The share of the data that one cell's own points may overlook.
MAX_OVERLOOKED = 1e-3


def resolving(problem: Problem, bases: list[Basis]) -> list[Basis]:
    """Halve cells until their Gauss points integrate the data as a far denser scan does."""
    for constraint in problem.constraints:
        for given in constraint.residual.givens:
            bases = _resolving(problem, given, constraint.at, bases)
    return bases


def _resolving(
    problem: Problem, given: Expression, at: dict[int, float], bases: list[Basis]
) -> list[Basis]:
    def sample(points: Sequence[Floats]) -> Floats:
        own = [np.array([at[index]]) if index in at else x for index, x in enumerate(points)]
        units = [axis.from_unit(x) for axis, x in zip(problem.axes, own, strict=True)]
        return np.nan_to_num(evaluate(given, np.ix_(*units)), posinf=0, neginf=0)

    varying = [axis for axis, n in enumerate(sample([np.ones(2)] * len(bases)).shape) if n > 1]
    if not varying:
        return bases
    count = SCAN_POINTS[len(varying)]
    scan = ((np.arange(count) + 0.5) / count, np.full(count, 1 / count))
    dense = sample([scan[0]] * len(bases))

    def integrals(values: Floats, rules: Sequence[tuple[Floats, Floats]]) -> Floats:
        for axis in varying:
            x, weights = rules[axis]
            starts = np.searchsorted(x, bases[axis].breaks[:-1])
            weighted = np.moveaxis(values, axis, -1) * weights
            values = np.moveaxis(np.add.reduceat(weighted, starts, axis=-1), -1, axis)
        return values

    while True:
        rules = [gauss(b.breaks, n) for b, n in zip(bases, points_per_cell(bases), strict=True)]
        gaps = integrals(sample([x for x, _ in rules]), rules) - integrals(
            dense, [scan] * len(bases)
        )
        overlooked = np.abs(gaps) > MAX_OVERLOOKED * np.abs(dense).mean()
        marks = [np.zeros(basis.cells, dtype=bool) for basis in bases]
        for axis in varying:
            wide = np.diff(bases[axis].breaks) * count >= MIN_CELL_POINTS
            marks[axis] = wide & unfold(overlooked, axis).any(axis=1)
        refined = any(map(np.any, marks)) and halved(bases, marks, len(problem.fields))
        if not refined:
            return bases
        bases = refined
