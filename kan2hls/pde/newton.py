"""Gauss-Newton steps on fixed bases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from math import prod

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from kan2hls.model.arrays import Floats
from kan2hls.pde.collocation import Block, Linearisation, collocate, loss, with_floors
from kan2hls.pde.expressions import ONE, Expression, apply, derivative, number
from kan2hls.pde.normal import Factor, factorise, leads, narrow
from kan2hls.pde.problem import Problem
from kan2hls.pde.residuals import Constraint
from kan2hls.pde.tensors import Basis, Fields

MAX_SWEEPS = 25
HORIZONS = 32
MAX_BLINDNESS = 0.01
GRADIENT_STEPS = 20
# Operations that one row of one term costs in a step, in the units of Factor.work.
ROW_WORK = 4000


@dataclass(frozen=True, eq=False)
class Descent:
    fields: Fields
    left: float  # the relative size of the step that is still to take
    losses: list[float]  # after each step
    work: float  # estimated operations: a budget in seconds would make results vary


def first_guess(problem: Problem, bases: tuple[Basis, ...]) -> Fields:
    """Return the file's guess, or else the flattest fields that meet the conditions.

    From zero, a non-linear term has no slope, and a logarithm or a quotient no value.
    """
    constraints = [
        c
        for c in problem.constraints
        if c.at and not any(p.field in problem.guess or c.slopes[p].partials for p in c.slopes)
    ]
    for index in range(len(problem.fields)):
        unknown = problem.unknown(index)
        for axis, order in enumerate(problem.orders):
            bend = reduce(derivative, [axis] * max(1, (order + 1) // 2), unknown)
            constraints.append(Constraint(bend))
        if index in problem.guess:
            constraints.append(Constraint(unknown - problem.guess[index], weight=number(1e6)))
        else:
            constraints.append(Constraint(unknown, weight=number(1e-6)))
    zero = Fields(bases, np.zeros((len(problem.fields), *(basis.size for basis in bases))))
    return descend(replace(problem, constraints=tuple(constraints)), zero, 1e-3, np.inf).fields


def march(problem: Problem, bases: tuple[Basis, ...], budget: float) -> Fields:
    """Solve up to one time after another, with the fields held still beyond.

    A solution that turns many times is too far from any guess to be reached at once.
    """
    axis = problem.time_axis
    assert axis is not None
    fields = first_guess(problem, bases)
    for horizon in np.linspace(0, 1, HORIZONS + 1)[1:]:
        late = apply("step", Expression("axis", leaf=axis) - problem.axes[axis].from_unit(horizon))
        constraints = [replace(c, weight=c.weight * (ONE - late)) for c in problem.constraints]
        for index in range(len(problem.fields)):
            motion = derivative(problem.unknown(index), axis)
            constraints.append(Constraint(motion, weight=late * 1e-8))
        stage = replace(problem, constraints=tuple(constraints))
        fields = descend(stage, fields, 1e-2, budget / HORIZONS).fields
    return fields


def descend(problem: Problem, fields: Fields, accuracy: float, budget: float) -> Descent:
    """Step until what is left to gain is below `accuracy`, or small beside the way already come.

    Where a whole step overshoots, the next is damped as by Levenberg and Marquardt: a change as
    large as the fields then costs `damping` times the loss.
    """
    start = fields = with_floors(problem, fields)
    blocks = collocate(problem, fields)
    unknowns = tuple(Constraint(problem.unknown(index)) for index in range(len(problem.fields)))
    brakes = collocate(replace(problem, constraints=unknowns), fields)
    losses, work, damping = [loss(blocks, fields.tensor)], 0.0, 0.0
    rows = sum(len(b.residual.slopes) * prod(map(len, b.residual.points)) for b in blocks)
    axes = leads(fields.bases)
    for sweep in range(MAX_SWEEPS):
        before, undamped = fields, not damping
        for lead in axes:
            space, fields = narrow(fields, lead, accuracy / 10)
            damped = [replace(b, weight=b.weight * damping * losses[-1]) for b in brakes if damping]
            factor = factorise([*blocks, *damped], fields, space)
            blind = not damped and factor.blindness(fields) > MAX_BLINDNESS
            fields, reached, fraction, rest = _step(blocks, fields, factor, blind)
            losses.append(reached)
            work += factor.work + ROW_WORK * rows * (GRADIENT_STEPS if blind else 1)
            damping = damping / 10 * (damping > 0.5) if fraction == 1 else max(1, 4 * damping)
            del factor  # before the next band is built
        # A damped step is short however far there is to go, so it tells nothing of what is left.
        if undamped:
            left = _size(fields, rest)
        if len(axes) > 1:
            left = max(left, _size(fields, fields.tensor - before.tensor))
        enough = max(accuracy, min(1e-3, _size(fields, fields.tensor - start.tensor) / 50))
        stalled = sweep >= 3 and losses[-1] > 0.98 * losses[-1 - 3 * len(axes)]
        if left < enough or stalled or work > budget:
            break
    return Descent(fields, left, losses[1:], work)


def _size(fields: Fields, change: Floats) -> float:
    return float((fields.holding(change).norms() / fields.scales()).max())


def _step(
    blocks: Sequence[Block], fields: Fields, factor: Factor, blind: bool
) -> tuple[Fields, float, float, Floats]:
    """Return the fields after a step, their loss, the fraction of it taken, and the step left.

    A second solve with the same linearisation is cheap. It mends rounding, and bends the step
    along a curved valley, such as that of a moving front.
    """
    current = loss(blocks, fields.tensor)
    if not np.isfinite(current):
        raise FloatingPointError("the residual is not finite")
    linear = Linearisation(blocks, fields.tensor)
    solve = partial(_conjugate_gradients, linear, factor) if blind else factor.solve
    step = solve(linear.gradient(fields.tensor))
    for fraction in (1, 0.5, 0.2, 0.05):
        straight = fields.tensor - fraction * step
        rest = solve(linear.gradient(straight))
        for trial in (straight - (rest - (1 - fraction) * step), straight):
            if (reached := loss(blocks, trial)) < current * (1 + 1e-9):
                return fields.holding(trial), reached, fraction, rest
    return fields, current, 0, step


def _conjugate_gradients(linear: Linearisation, factor: Factor, right: Floats) -> Floats:
    """Recover the few soft modes that forming the normal equations loses to rounding."""
    shape, flat = right.shape, (right.size, right.size)
    normal, inverse = (
        LinearOperator(flat, lambda x, apply=apply: apply(x.reshape(shape)).ravel(), dtype=float)
        for apply in (linear.normal, factor.solve)
    )
    return cg(normal, right.ravel(), rtol=1e-15, maxiter=GRADIENT_STEPS, M=inverse)[0].reshape(
        shape
    )
