"""Gauss-Newton steps on fixed bases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde.collocation import Block, collocate, gradient, loss
from kan2hls.pde.expressions import derivative, number
from kan2hls.pde.normal import factorise, leads, narrow
from kan2hls.pde.problem import Problem
from kan2hls.pde.residuals import Constraint
from kan2hls.pde.tensors import Basis, Fields

MAX_SWEEPS = 25
# Operations that one row of one term costs in a step, in the units of Factor.work.
ROW_WORK = 4000


@dataclass(frozen=True, eq=False)
class Descent:
    fields: Fields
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
        constraints += [Constraint(derivative(unknown, axis)) for axis in range(len(bases))]
        if index in problem.guess:
            constraints.append(Constraint(unknown - problem.guess[index], weight=number(1e6)))
        else:
            constraints.append(Constraint(unknown, weight=number(1e-6)))
    flat = replace(problem, constraints=tuple(constraints))
    zero = Fields(bases, np.zeros((len(problem.fields), *(basis.size for basis in bases))))
    return descend(collocate(flat, zero, causality=0), zero, 1e-3, np.inf).fields


def descend(blocks: Sequence[Block], fields: Fields, accuracy: float, budget: float) -> Descent:
    """Step until what is left to gain is below `accuracy`, or small beside the way already come."""
    start, losses, work = fields, list[float](), 0.0
    rows = sum(
        len(b.residual.slopes) * np.prod([len(x) for x in b.residual.points]) for b in blocks
    )
    axes = leads(fields.bases)
    for _ in range(MAX_SWEEPS):
        before = fields
        for lead in axes:
            space, fields = narrow(fields, lead, accuracy / 10)
            factor = factorise(blocks, fields, space)
            fields, _ = _search(blocks, fields, factor.solve(gradient(blocks, fields.tensor)))
            # A second step with the same factor is cheap, mends rounding, and shows what is left.
            correction = factor.solve(gradient(blocks, fields.tensor))
            fields, reached = _search(blocks, fields, correction)
            losses.append(reached)
            work += factor.work + ROW_WORK * rows
            del factor
        scales = fields.scales()
        moved = _size(fields, fields.tensor - before.tensor, scales)
        left = moved if len(axes) > 1 else min(moved, _size(fields, correction, scales))
        enough = max(accuracy, min(1e-3, _size(fields, fields.tensor - start.tensor, scales) / 50))
        if left < enough or work > budget:
            break
    return Descent(fields, losses, work)


def _size(like: Fields, tensor: Floats, scales: Floats) -> float:
    return float((like.holding(tensor).norms() / scales).max())


def _search(blocks: Sequence[Block], fields: Fields, step: Floats) -> tuple[Fields, float]:
    """Go against `step` as far as lowers the loss; return the fields there, and their loss."""
    current = loss(blocks, fields.tensor)
    if not np.isfinite(current):
        raise FloatingPointError("the residual is not finite")
    for fraction in (1, 0.5, 0.2, 0.05, 0.01, 0.001):
        trial = fields.tensor - fraction * step
        if (reached := loss(blocks, trial)) < current:
            return fields.holding(trial), reached
        if reached < current * (1 + 1e-6):
            break
    return fields, current
