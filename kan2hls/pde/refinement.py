"""Solve on finer and finer cells, halving those where the solution is least resolved."""

from dataclasses import dataclass, replace

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde.collocation import fresh_residuals, points_per_cell
from kan2hls.pde.newton import descend, first_guess, march
from kan2hls.pde.normal import leads, widest_block
from kan2hls.pde.problem import Problem
from kan2hls.pde.tensors import Basis, Fields, along, split, unfold
from kan2hls.progress import log

# By the number of axes: the cells of each axis at the start, and its points in a fresh grid.
FIRST_CELLS = {1: 16, 2: 8, 3: 4, 4: 4}
MARCHING_CELLS = {1: 256, 2: 64}
FRESH_POINTS = {1: 4096, 2: 256, 3: 48, 4: 20}

# A solve has converged if both its change under refinement and its residual are below this.
ACCEPTED = 1e-3

# Limits that keep a solve within about a minute of one core, and 2 GB.
MAX_WORK = 1e12
MAX_POINTS = 3e6
MAX_CELLS = 640
MAX_LEVELS = 24
MIN_WIDTH = 2.0**-18


@dataclass(frozen=True, eq=False)
class Solution:
    fields: Fields
    change: float  # relative L2 in the last refinement, for the worst field
    residuals: Floats  # (constraints,), on fresh points
    losses: Floats

    @property
    def converged(self) -> bool:
        return max(self.change, self.residuals.max()) < ACCEPTED

    @property
    def doubt(self) -> float:
        return max(self.change, self.residuals.max() / 100)


def fresh_points(axes: int, seed: int) -> list[Floats]:
    """Return a grid with one random point in the middle half of each of many even cells."""
    count, generator = FRESH_POINTS[axes], np.random.default_rng(seed)
    return [(np.arange(count) + generator.uniform(0.25, 0.75, count)) / count for _ in range(axes)]


def refine(problem: Problem, order: int, tolerance: float, points: list[Floats]) -> Solution:
    """Solve everywhere at once; if that fails, start again by marching through time."""
    count = len(problem.axes)
    bases = [
        Basis(np.linspace(0, 1, FIRST_CELLS[count] + 1), order, a.periodic) for a in problem.axes
    ]
    direct = _levels(problem, first_guess(problem, tuple(bases)), tolerance, points)
    if direct.converged or problem.time_axis is None or problem.is_linear or count > 2:
        return direct
    log.info("%s: marching through time", problem.name)
    cells = [MARCHING_CELLS[count] // (1 if i == problem.time_axis else 2) for i in range(count)]
    bases = [replace(b, breaks=np.linspace(0, 1, n + 1)) for b, n in zip(bases, cells, strict=True)]
    marched = _levels(problem, march(problem, tuple(bases), MAX_WORK / 2), tolerance, points)
    return marched


def _levels(problem: Problem, fields: Fields, tolerance: float, points: list[Floats]) -> Solution:
    """Refine until the solution stops changing and the residual falling, or a limit is near."""
    levels: list[Solution] = []
    losses: list[float] = []
    work = 0.0
    for _ in range(MAX_LEVELS):
        descent = descend(problem, fields, tolerance / 10, MAX_WORK - work)
        change = max(distance(descent.fields, fields, points), descent.left) if levels else np.inf
        fields, work, losses = descent.fields, work + descent.work, losses + descent.losses
        level = Solution(fields, change, fresh_residuals(problem, fields, points), np.array(losses))
        levels.append(level)
        log.info(
            "%s: %s cells, residual %.1e%s",
            problem.name,
            " x ".join(str(basis.cells) for basis in fields.bases),
            level.residuals.max(),
            f", change {change:.1e}" if len(levels) > 1 else "",
        )
        if _finished(levels, tolerance) or work + descent.work > MAX_WORK:
            break
        bases = finer(fields, tolerance)
        if bases is None:
            break
        fields = fields.on(bases)
    return min(levels, key=lambda level: (not level.converged, level.doubt))


def distance(fields: Fields, other: Fields, points: list[Floats]) -> float:
    """Return the relative L2 difference on a grid, for the worst field."""
    squares = unfold((fields(points) - other(points)) ** 2, 0)
    return float((np.sqrt(squares.mean(axis=1)) / fields.scales()).max())


def _finished(levels: list[Solution], tolerance: float) -> bool:
    last = levels[-1]
    if last.converged and last.change < 10 * tolerance:
        return last.change < tolerance or max(map(np.max, _roughness(last.fields))) < tolerance
    settled = len(levels) > 3 and all(level.change < ACCEPTED for level in levels[-3:])
    return settled and last.residuals.max() > 0.9 * levels[-4].residuals.max()


def _roughness(fields: Fields) -> list[Floats]:
    """Estimate each cell's share of the relative error, from jumps of the highest derivative."""
    core, estimates = fields.relative().orthonormal(), []
    for axis, basis in enumerate(fields.bases):
        widths = np.diff(basis.breaks)
        highest = basis(basis.breaks[:-1] + widths / 2, basis.order)
        steps = np.linalg.solve(basis.root.T, (highest - np.roll(highest, 1, axis=0)).T).T
        jumps = np.linalg.norm(unfold(along(core, steps, axis + 1), axis + 1), axis=1)
        jumps[0] *= basis.periodic
        # The jump of a unit step is shared between the two cells, so the narrower one bounds it.
        jumps *= np.minimum(widths, np.roll(widths, 1)) ** (basis.order / 2)
        nearby = np.maximum(jumps, np.roll(jumps, -1))
        # The constant is the size of the Bernoulli polynomial that is a spline's leading error.
        estimates.append(
            nearby * widths ** (basis.order / 2 + 0.5) * 1.5 / (2 * np.pi) ** (basis.order + 1)
        )
    return estimates


def finer(fields: Fields, tolerance: float) -> list[Basis] | None:
    """Halve the roughest cells, or all if none stands out; fewer if the limits ask for it."""
    estimates = [
        np.where(np.diff(basis.breaks) > MIN_WIDTH, rough, -1)
        for basis, rough in zip(fields.bases, _roughness(fields), strict=True)
    ]
    ranked = np.sort(np.concatenate(estimates))[::-1]
    count = max(np.count_nonzero(ranked > min(ranked[0] / 30, 1e-3)), len(ranked) // 6)
    if ranked[0] < tolerance / 100:
        count = len(ranked)
    for share in (count, max(count // 2, len(ranked) // 6)):
        bases = [
            replace(
                basis, breaks=_graded(split(basis.breaks, rough >= max(0.9 * ranked[share - 1], 0)))
            )
            for basis, rough in zip(fields.bases, estimates, strict=True)
        ]
        if _affordable(bases, len(fields.tensor)):
            return bases
    return None


def _graded(breaks: Floats) -> Floats:
    """Halve cells until none is more than twice as wide as a neighbour."""
    while True:
        widths = np.pad(np.diff(breaks), 1, "edge")
        wide = widths[1:-1] > 2 * np.minimum(widths[:-2], widths[2:])
        if not wide.any():
            return breaks
        breaks = split(breaks, wide)


def _affordable(bases: list[Basis], fields: int) -> bool:
    cells = [basis.cells for basis in bases]
    unknowns = fields * np.prod([basis.size for basis in bases])
    lead = bases[leads(bases)[0]]
    return (
        max(cells) <= MAX_CELLS
        and np.prod(cells) * np.prod(points_per_cell(bases)) <= MAX_POINTS
        and (len(bases) > 2 or unknowns / lead.size <= widest_block(lead))
    )
