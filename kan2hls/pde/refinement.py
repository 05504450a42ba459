"""Solve on finer and finer cells, until that stops changing the solution."""

from dataclasses import dataclass, replace

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde.cells import FIRST_CELLS, finer, roughness
from kan2hls.pde.collocation import fresh_residuals
from kan2hls.pde.newton import descend, first_guess, march
from kan2hls.pde.problem import Problem
from kan2hls.pde.scanning import resolving
from kan2hls.pde.tensors import Basis, Fields, unfold
from kan2hls.pde.uniqueness import MIN_RESPONSE, least_response
from kan2hls.progress import log

# By the number of axes: the cells in time and in space to march on, and each axis's fresh points.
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
    residuals: Floats  # (constraints,), on fresh points
    losses: Floats
    change: float = np.inf  # relative L2 in the last refinement, for the worst field
    error: float = np.inf  # estimated from that
    fall: float = 1.0  # what that refinement multiplied the residual by
    loose: int | None = None  # a field that the problem does not determine

    @property
    def residual(self) -> float:
        return float(self.residuals.max())

    @property
    def converged(self) -> bool:
        return self.loose is None and max(self.error, self.residual) < ACCEPTED

    @property
    def stuck(self) -> bool:
        return self.fall > 0.7


def fresh_points(axes: int, seed: int) -> list[Floats]:
    """Return a grid with one random point in the middle half of each of many even cells."""
    count, generator = FRESH_POINTS[axes], np.random.default_rng(seed)
    return [(np.arange(count) + generator.uniform(0.25, 0.75, count)) / count for _ in range(axes)]


def refine(problem: Problem, order: int, tolerance: float, points: list[Floats]) -> Solution:
    """Solve everywhere at once; if that fails, start again by marching through time."""
    count = len(problem.axes)

    def start(cells: list[int]) -> tuple[Basis, ...]:
        pairs = zip(cells, problem.axes, strict=True)
        even = [Basis(np.linspace(0, 1, n + 1), order, axis.periodic) for n, axis in pairs]
        return tuple(resolving(problem, even))

    guess = first_guess(problem, start([FIRST_CELLS[count]] * count))
    direct = _levels(problem, guess, tolerance, points, MAX_WORK)
    can_march = problem.time_axis is not None and count in MARCHING_CELLS
    if direct.converged or problem.is_linear or not can_march:
        return direct
    if count > 2 and not direct.stuck:  # it lacks cells, not a better start
        return direct
    log.info("%s: marching through time", problem.name)
    in_time, in_space = MARCHING_CELLS[count]
    bases = start([in_time if axis == problem.time_axis else in_space for axis in range(count)])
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
        work, losses = work + descent.work, losses + descent.losses
        residuals = fresh_residuals(problem, descent.fields, points)
        level = Solution(descent.fields, residuals, np.array(losses))
        if levels:
            # The change is the error of the level before, and errors fall faster than residuals.
            change = distance(descent.fields, fields(points), points)
            fall = level.residual / max(levels[-1].residual, 1e-300)
            error = max(change * np.clip(3 * fall, 0.1, 1), descent.left)
            level = replace(level, change=change, error=error, fall=fall)
        levels.append(level)
        cells = " x ".join(str(basis.cells) for basis in fields.bases)
        moved = f", change {level.change:.1e}" if len(levels) > 1 else ""
        log.info("%s: %s cells, residual %.1e%s", problem.name, cells, level.residual, moved)
        if _finished(levels, tolerance) or work + descent.work > budget:
            break
        bases = finer(level.fields, tolerance)
        if bases is None:
            break
        fields = level.fields.on(bases)
    # A residual holds derivatives, so it is far larger than the error that goes with it.
    best = min(levels, key=lambda s: (not s.converged, max(s.error, s.residual / 100)))
    return _checked(problem, best) if best.residual < ACCEPTED else best


def _checked(problem: Problem, solution: Solution) -> Solution:
    """Allow for a problem that is ill-posed, or so sensitive that a small residual misleads."""
    field, response = least_response(problem, solution.fields)
    if response < MIN_RESPONSE:
        return replace(solution, loose=field)
    if solution.stuck:
        # The quotient bounds the error, and few residuals come within a tenth of that bound.
        return replace(solution, error=max(solution.error, solution.residual / response / 10))
    return solution


def distance(fields: Fields, values: Floats, points: list[Floats]) -> float:
    """Return the relative L2 difference from values on a grid, for the worst field."""
    squares = unfold((fields(points) - values) ** 2, 0)
    return float((np.sqrt(squares.mean(axis=1)) / fields.scales()).max())


def _finished(levels: list[Solution], tolerance: float) -> bool:
    last = levels[-1]
    if last.converged and max(last.change, last.error) < 10 * tolerance:
        return min(last.change, np.concatenate(roughness(last.fields)).max()) < tolerance
    settled = len(levels) > 3 and all(level.change < ACCEPTED for level in levels[-3:])
    return settled and last.residual > 0.9 * levels[-4].residual
