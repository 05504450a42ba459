"""Solve on finer and finer cells, until that stops changing the solution."""

from dataclasses import dataclass

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde.cells import finer, roughness
from kan2hls.pde.collocation import fresh_residuals
from kan2hls.pde.newton import descend, first_guess, march
from kan2hls.pde.problem import Problem
from kan2hls.pde.tensors import Basis, Fields, unfold
from kan2hls.progress import log

# By the number of axes: the cells of each axis at the start, the cells in time and in space to
# march on, and the points of each axis in a fresh grid.
FIRST_CELLS = {1: 8, 2: 8, 3: 4, 4: 4}
MARCHING_CELLS = {1: (256, 0), 2: (128, 32), 3: (64, 8)}
FRESH_POINTS = {1: 4096, 2: 256, 3: 48, 4: 20}

# A solve has converged if both its estimated error and its residual are below this.
ACCEPTED = 1e-3

# Estimated operations for one series of refinements: about 35 s of one core.
MAX_WORK = 2e12
MAX_LEVELS = 24


@dataclass(frozen=True, eq=False)
class Solution:
    fields: Fields
    change: float  # relative L2 in the last refinement, for the worst field
    error: float  # estimated from that
    residuals: Floats  # (constraints,), on fresh points
    losses: Floats

    @property
    def converged(self) -> bool:
        return max(self.error, self.residuals.max()) < ACCEPTED

    @property
    def doubt(self) -> float:
        """Rank solutions. A residual holds derivatives, so it is far larger than the error."""
        return max(self.error, self.residuals.max() / 100)


def fresh_points(axes: int, seed: int) -> list[Floats]:
    """Return a grid with one random point in the middle half of each of many even cells."""
    count, generator = FRESH_POINTS[axes], np.random.default_rng(seed)
    return [(np.arange(count) + generator.uniform(0.25, 0.75, count)) / count for _ in range(axes)]


def refine(problem: Problem, order: int, tolerance: float, points: list[Floats]) -> Solution:
    """Solve everywhere at once; if that fails, start again by marching through time."""
    count = len(problem.axes)

    def even(cells: list[int]) -> tuple[Basis, ...]:
        pairs = zip(cells, problem.axes, strict=True)
        return tuple(Basis(np.linspace(0, 1, n + 1), order, axis.periodic) for n, axis in pairs)

    guess = first_guess(problem, even([FIRST_CELLS[count]] * count))
    direct = _levels(problem, guess, tolerance, points, MAX_WORK)
    can_march = problem.time_axis is not None and count in MARCHING_CELLS
    # A small residual shows that it is cells that are lacking, not a better start.
    if direct.residuals.max() < ACCEPTED or problem.is_linear or not can_march:
        return direct
    log.info("%s: marching through time", problem.name)
    in_time, in_space = MARCHING_CELLS[count]
    bases = even([in_time if axis == problem.time_axis else in_space for axis in range(count)])
    return _levels(problem, march(problem, bases, MAX_WORK / 8), tolerance, points, MAX_WORK / 2)


def _levels(
    problem: Problem, fields: Fields, tolerance: float, points: list[Floats], budget: float
) -> Solution:
    """Refine until the solution stops changing and the residual falling, or a limit is near."""
    levels: list[Solution] = []
    losses: list[float] = []
    work = 0.0
    for _ in range(MAX_LEVELS):
        descent = descend(problem, fields, tolerance / 10, budget - work)
        residuals = fresh_residuals(problem, descent.fields, points)
        change = error = np.inf
        if levels:
            change = distance(descent.fields, fields, points)
            # The change is the error of the level before, which falls faster than the residual.
            fall = residuals.max() / max(levels[-1].residuals.max(), 1e-300)
            error = max(change * np.clip(3 * fall, 0.1, 1), descent.left)
        fields, work, losses = descent.fields, work + descent.work, losses + descent.losses
        levels.append(Solution(fields, change, error, residuals, np.array(losses)))
        log.info(
            "%s: %s cells, residual %.1e%s",
            problem.name,
            " x ".join(str(basis.cells) for basis in fields.bases),
            residuals.max(),
            f", change {change:.1e}" if len(levels) > 1 else "",
        )
        if _finished(levels, tolerance) or work + descent.work > budget:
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
    if last.converged and max(last.change, last.error) < 10 * tolerance:
        return min(last.change, np.concatenate(roughness(last.fields)).max()) < tolerance
    settled = len(levels) > 3 and all(level.change < ACCEPTED for level in levels[-3:])
    return settled and last.residuals.max() > 0.9 * levels[-4].residuals.max()
