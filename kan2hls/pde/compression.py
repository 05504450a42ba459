"""From the solver's fine tensor to a Network with few knots and few products."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from scipy import linalg
from scipy.interpolate import make_lsq_spline

from kan2hls.model import splines
from kan2hls.model.arrays import Floats
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.terms import Dense, Spline, Term
from kan2hls.pde.options import MAX_RANK
from kan2hls.pde.ranks import Products, approximations
from kan2hls.pde.tensors import Basis, Fields, gauss, split, transform, unfold

# Knots buy accuracy more cheaply than ranks do, so each axis gets this share of the error.
KNOT_SHARE = 0.4
# Boundary values matter more than the room that they take, so each end counts as this much axis.
END_WEIGHT = 1e-3

Step = TypeVar("Step")
Ladder = list[tuple[float, Step]]  # ever larger choices, with their errors


@dataclass(frozen=True)
class Limits:
    """What the saved model aims at, and what it may take to get there."""

    tolerance: float
    order: int
    rank: int | None = None  # per field
    grid: int | None = None  # cells per axis
    size: float = np.inf  # parameters
    margin: float = 0.0


@dataclass(frozen=True, eq=False)
class Separated:
    """Each field as a sum of products of one spline per axis."""

    bases: tuple[Basis, ...]
    sums: tuple[Products, ...]

    def fields(self) -> Fields:
        return Fields(self.bases, np.stack([products.tensor() for products in self.sums]))

    def network(self, bias: Floats) -> Network:
        weights = linalg.block_diag(*[products.weights[:, None] for products in self.sums])
        terms = []
        for axis, basis in enumerate(self.bases):
            x, _ = gauss(basis.breaks, basis.order + 1)
            values = basis(x) @ np.hstack([products.factors[axis] for products in self.sums])
            knots = splines.extend(basis.breaks, basis.order)
            coefficients = make_lsq_spline(x, values, knots, basis.order).c.T
            coefficients[~weights.any(axis=1)] = 0  # a constant field needs no edges
            targets = axis * len(weights) + np.arange(len(weights))
            terms.append(Spline(np.array([axis]), targets, knots[None], coefficients[None]))
        products, total = product_layers(terms, weights)
        return Network(len(terms), (products, replace(total, bias=bias)), unit_box(len(terms)))


def product_layers(terms: Sequence[Term], weights: Floats) -> tuple[Layer, Layer]:
    """Multiply the factors that `terms` give axis after axis, then sum: (products, fields)."""
    count, fields = weights.shape
    width = max(int(term.targets.max()) for term in terms) + 1
    groups = tuple(tuple(range(index, width, count)) for index in range(count))
    total = Dense(np.arange(count), np.arange(fields), weights)
    return Layer(tuple(terms), np.zeros(width), groups), Layer((total,), np.zeros(fields))


def unit_box(axes: int) -> Clamp:
    return Clamp(np.zeros(axes), np.ones(axes))


def compress(fields: Fields, limits: Limits) -> Separated:
    """Return the smallest model within the tolerance, or else the best within the limits."""
    rules = [_Rule.of(basis, limits) for basis in fields.bases]
    core, functions = _main_functions(fields, rules, limits.tolerance / 30)
    rank = limits.rank or MAX_RANK
    ranks = [_climb(approximations(part, rank), limits.tolerance) for part in core]
    knots = []
    for axis, rule in enumerate(rules):
        shapes = functions[axis] * np.linalg.norm(unfold(core, axis + 1), axis=1)
        knots.append(_climb(rule.grids(shapes, limits.grid), KNOT_SHARE * limits.tolerance))

    # What the user did not set needs to be no better than what they did.
    least = [ladder[-1][0] for ladder in ranks] + [ladder[-1][0] for ladder in knots]
    goal = max(limits.tolerance, max(least) / 2)
    while True:
        sums = [_first(ladder, 0 if limits.rank else goal) for ladder in ranks]
        bases = [_first(ladder, 0 if limits.grid else KNOT_SHARE * goal) for ladder in knots]
        size = sum(products.rank for products in sums) * (1 + sum(b.size for b in bases))
        if size <= limits.size or goal > 1:
            break
        goal *= 1.02

    fitted = [rule.fit(b, f)[0] for rule, b, f in zip(rules, bases, functions, strict=True)]
    return Separated(
        tuple(bases),
        tuple(
            Products(p.weights * scale, tuple(map(np.matmul, fitted, p.factors)))
            for p, scale in zip(sums, fields.scales(), strict=True)
        ),
    )


@dataclass(frozen=True, eq=False)
class _Rule:
    """The points and weights by which one axis is fitted."""

    breaks: Floats  # the finest cells that a fit may use
    x: Floats
    root_weights: Floats
    order: int

    @staticmethod
    def of(basis: Basis, limits: Limits) -> "_Rule":
        breaks = basis.breaks
        for _ in range(min(basis.order - limits.order, 3)):
            breaks = split(breaks, slice(None))
        x, weights = gauss(breaks, basis.order + 1)
        inward = np.minimum(x, 1 - x)
        weights *= (inward / np.maximum(inward, limits.margin)) ** 4
        # An end's weight stays just inside a margin, as the fields may be infinite at its corners.
        for end in (limits.margin / 4, 1 - limits.margin / 4):
            weights[np.abs(x - end).argmin()] += END_WEIGHT
        return _Rule(breaks, x, np.sqrt(weights), limits.order)

    def fit(self, basis: Basis, values: Floats) -> tuple[Floats, Floats]:
        """Fit (points, functions); return the coefficients and each point's squared error."""
        knots = np.pad(basis.breaks, self.order, "edge")
        spline = make_lsq_spline(self.x, values, knots, self.order, self.root_weights)
        return spline.c, np.sum((spline(self.x) - values) ** 2, axis=1) * self.root_weights**2

    def grids(self, values: Floats, most: int | None) -> Iterator[tuple[float, Basis]]:
        """Yield ever finer bases with their errors, halving the cells that fit worst."""
        breaks = np.array([0.0, 1.0])
        while True:
            basis = Basis(breaks, self.order)
            squares = self.fit(basis, values)[1]
            yield float(np.sqrt(squares.sum())), basis
            shares = np.add.reduceat(squares, np.searchsorted(self.x, breaks[:-1]))
            shares[~np.isin((breaks[:-1] + breaks[1:]) / 2, self.breaks)] = 0
            worst = np.argsort(-shares)[: min(1 + basis.cells // 24, (most or 2**30) - basis.cells)]
            if not shares[worst].any():
                return
            breaks = split(breaks, worst[shares[worst] > 0])


def _main_functions(
    fields: Fields, rules: Sequence[_Rule], accuracy: float
) -> tuple[Floats, list[Floats]]:
    """Return a small core tensor, and each axis's orthonormal functions at its rule's points."""
    frames = [
        np.linalg.qr(rule.root_weights[:, None] * basis(rule.x))
        for rule, basis in zip(rules, fields.bases, strict=True)
    ]
    tensor = transform(fields.relative().tensor, [frame.R for frame in frames])
    kept, functions = [], []
    for axis, (rule, frame) in enumerate(zip(rules, frames, strict=True)):
        vectors, values, _ = np.linalg.svd(unfold(tensor, axis + 1), full_matrices=False)
        kept.append(vectors[:, : max(1, np.count_nonzero(values > accuracy))].T)
        functions.append(frame.Q @ kept[-1].T / rule.root_weights[:, None])
    return transform(tensor, kept), functions


def _climb(steps: Iterable[tuple[float, Step]], goal: float) -> Ladder[Step]:
    """List the steps up to the first that reaches the goal."""
    ladder = []
    for error, step in steps:
        ladder.append((error, step))
        if error <= goal:
            break
    return ladder


def _first(ladder: Ladder[Step], goal: float) -> Step:
    return next((step for error, step in ladder if error <= goal), ladder[-1][1])
