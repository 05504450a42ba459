"""Fit every shape of formula to many edges at once, by weighted least squares."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.functions import FUNCTIONS
from kan2hls.progress import track
from kan2hls.symbolic.curves import Curves
from kan2hls.symbolic.library import (
    FAMILIES,
    FIRSTS,
    GAINS,
    LASTS,
    MAX_TERMS,
    POWERS,
    SLOTS,
    Shape,
)

# Keeps terms from growing huge and cancelling, which neither float32 nor a reader could follow.
RIDGE = 1e-8
REFINEMENTS = 6
# The degrees of the polynomials that uses of a function are added to.
DEGREES = (0, 2, 5)
BATCH_EDGES = 64


@dataclass(frozen=True, eq=False)
class Candidate:
    """One shape's constants for every edge, and the loss that each is expected to cause."""

    shape: Shape
    constants: Floats  # (E, SLOTS)
    losses: Floats  # (E,); infinite where the shape was not tried


def polynomials(curves: Curves) -> list[Candidate]:
    problem = _Problem(curves)
    none = np.empty((len(curves), 0, 2))
    shapes = [Shape(int(degree)) for degree in POWERS]
    return [Candidate(shape, *problem.result(shape, none)) for shape in shapes]


def formulas(curves: Curves, wanted: Ints) -> list[Candidate]:
    """Return the shapes with functions, fitted to the edges `wanted`."""
    found: dict[Shape, Candidate] = {}
    starts = range(0, len(wanted), BATCH_EDGES)
    for start in track(starts, "Fitting formulas"):
        batch = wanted[start : start + BATCH_EDGES]
        problem = _Problem(curves.take(batch))
        for function in FAMILIES:
            for shape, ends in problem.pursue(function):
                blank = np.zeros((len(curves), SLOTS)), np.full(len(curves), np.inf)
                candidate = found.setdefault(shape, Candidate(shape, *blank))
                candidate.constants[batch], candidate.losses[batch] = problem.result(shape, ends)
    return list(found.values())


def slopes(curves: Curves, shape: Shape, constants: Floats) -> Floats:
    """Return the derivatives of formulas by the constants that they use: (E, used, points)."""
    problem = _Problem(curves, weighted=False)
    ends = np.stack([constants[:, FIRSTS], constants[:, LASTS]], axis=2)[:, : shape.uses]
    by_ends = problem.by_ends(shape, ends, constants[:, GAINS[: shape.uses]])
    return np.concatenate([problem.columns(shape, ends), by_ends], axis=1)


class _Problem:
    """Edges scaled to weight 1 and deviation 1. `ends` is (E, uses, 2), as in Family.seeds."""

    def __init__(self, curves: Curves, weighted: bool = True) -> None:
        self.total = curves.weights.sum(axis=1)
        shares = curves.weights / self.total[:, None]
        self.mean = (shares * curves.y).sum(axis=1)
        centred = curves.y - self.mean[:, None]
        self.deviation = np.sqrt((shares * centred**2).sum(axis=1)) + 1e-100
        self.root = np.sqrt(shares if weighted else np.ones_like(shares))[:, None]
        self.y = self.root * (centred / self.deviation[:, None])[:, None]  # (E, 1, points)
        self.place = ((curves.x - curves.low[:, None]) / curves.width[:, None])[:, None]
        self.powers = self.root * (curves.x / curves.reach[:, None])[:, None] ** POWERS[:, None]

    def pursue(self, function: str) -> Iterator[tuple[Shape, Floats]]:
        """Add the use that helps most, refine them all, and repeat."""
        family = FAMILIES[function]
        atoms = self._uses(function, family.seeds[None])
        lengths = (atoms**2).sum(axis=2)
        for degree in DEGREES:
            shape, ends = Shape(degree, function), np.empty((len(atoms), 0, 2))
            for uses in range(1, min(family.uses, MAX_TERMS - bool(degree)) + 1):
                columns = self.columns(shape, ends)
                overlaps = atoms @ columns.mT
                explained = (overlaps * (overlaps @ np.linalg.inv(_gram(columns)))).sum(axis=2)
                news = np.maximum(lengths - explained, 0) + 10 * RIDGE
                helps = (atoms @ self._solve(columns)[1].mT)[..., 0] ** 2 / news
                shape = Shape(degree, function, uses)
                ends = np.concatenate([ends, family.seeds[helps.argmax(axis=1), None]], axis=1)
                ends = self._refine(shape, ends)
                yield shape, ends

    def result(self, shape: Shape, ends: Floats) -> tuple[Floats, Floats]:
        """Return the constants and the losses, in the edges' own units."""
        linear, rest, _ = self._solve(self.columns(shape, ends))
        constants = np.zeros((len(ends), SLOTS))
        constants[:, shape.slots] = np.hstack([linear * self.deviation[:, None], *ends.T.mT])
        constants[:, 0] += self.mean
        return constants, (rest**2).sum(axis=(1, 2)) * self.deviation**2 * self.total

    def columns(self, shape: Shape, ends: Floats) -> Floats:
        parts = [self.powers[:, : shape.degree + 1], self._uses(shape.function, ends)]
        return np.concatenate(parts, axis=1)

    def by_ends(self, shape: Shape, ends: Floats, gains: Floats) -> Floats:
        """Return the derivatives by every first argument, then by every last."""
        step = 1e-7
        change = self._uses(shape.function, ends + step) - self._uses(shape.function, ends)
        slope = change * (gains[..., None] / step)
        return np.concatenate([slope * (1 - self.place), slope * self.place], axis=1)

    def _uses(self, function: str, ends: Floats) -> Floats:
        first, last = ends[..., :1], ends[..., 1:]
        return self.root * FUNCTIONS[function](first + (last - first) * self.place)

    def _solve(self, columns: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the best linear constants, what they leave of y, and their penalised loss."""
        linear = np.linalg.solve(_gram(columns), columns @ self.y.mT).mT
        rest = self.y - linear @ columns
        return linear[:, 0], rest, (rest**2).sum(axis=(1, 2)) + RIDGE * (linear**2).sum(axis=(1, 2))

    def _refine(self, shape: Shape, ends: Floats) -> Floats:
        """Take damped Gauss-Newton steps on the arguments, solving for the rest each time."""
        columns = self.columns(shape, ends)
        linear, rest, loss = self._solve(columns)
        known, damping = columns.shape[1], np.full(len(ends), 1e-4)
        for _ in range(REFINEMENTS):
            by_ends = self.by_ends(shape, ends, linear[:, -shape.uses :])
            jacobian = np.concatenate([columns, by_ends], axis=1)
            gram, free = _gram(jacobian), np.arange(known, jacobian.shape[1])
            gram[:, free, free] *= 1 + damping[:, None]
            gradient = jacobian @ rest.mT
            gradient[:, :known, 0] -= RIDGE * linear
            step = np.linalg.solve(gram, gradient)[:, known:].reshape(-1, 2, shape.uses).mT
            moved = np.clip(ends + step, *FAMILIES[shape.function].bounds)
            trial = self.columns(shape, moved)
            solved = self._solve(trial)
            better = solved[2] < loss
            for old, new in zip(
                (ends, columns, linear, rest, loss), (moved, trial, *solved), strict=True
            ):
                old[better] = new[better]
            damping *= np.where(better, 0.1, 30)
        return ends


def _gram(columns: Floats) -> Floats:
    return columns @ columns.mT + RIDGE * np.eye(columns.shape[1])
