"""Straight edges as shifts and adds. Each weight's rounding error is made up by the later ones.

This is the rule of Optimal Brain Surgeon, taken in one fixed order of the sources. Where sources
move together, as the nodes of a ReLU layer do, the first ones are rounded hard or dropped.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.train.continuous.nodes import MAX_BITS, Grid, Node, nearest_step, node_step
from kan2hls.train.continuous.stages import Curves

MAX_DIGITS = 10
# The part of each source's variance that is taken to be its own, whatever the rows show.
DAMPING = 0.002
# Rows on which a sum has no influence still count this much.
IDLE_SHARE = 0.1
# Limits rows x sources**2 x sums, the work of the covariances.
MAX_PRODUCTS = 2e10


@dataclass(frozen=True, eq=False)
class Lines:
    """The sources of a stage whose edges are all straight, the least important first."""

    sources: tuple[int, ...]
    slopes: Floats  # (sources, sums)
    intercepts: Floats  # (sums,)
    means: Floats  # (sources, sums) of each source, on the rows that matter to each sum
    factors: Floats  # (sums, sources, sources) Cholesky factors of the inverse covariances


@dataclass(frozen=True, eq=False)
class Wires:
    """The rounded lines: a source's integer times its ratio is added to each sum's integer."""

    grids: dict[int, Grid]
    ratios: dict[int, Floats]  # (sums,) sums of a few powers of two
    constants: Floats  # (sums,) left for the bias


def straight(curves: Curves, node: Node) -> Floats | None:
    """Return the slope of each edge, or None if any of them bends or needs a table."""
    if node.column and (node.column.levels or node.column.missing):
        return None
    x = np.append(
        np.linspace(node.low, node.high, 257), node.values[:256].clip(node.low, node.high)
    )
    y = curves(x)
    slopes = (y[:, 256] - y[:, 0]) / node.span
    bend = abs(y - y[:, :1] - slopes[:, None] * (x - node.low)).max(axis=1)
    return slopes if (bend <= 1e-9 * abs(y).max(axis=1)).all() else None


def lines(
    slopes: dict[int, Floats], curves: Sequence[Curves], inputs: list[Node], sums: list[Node]
) -> Lines:
    gains = np.array([node.gain.sum() for node in sums])
    sources = sorted(slopes, key=lambda i: inputs[i].values.var() * (slopes[i] ** 2 @ gains))
    count = max(int(MAX_PRODUCTS / (len(sources) ** 2 * len(sums))), 2 * len(sources))
    x = np.array([inputs[source].values[:count] for source in sources])
    spans = np.array([inputs[source].span for source in sources])
    matrix = np.array([slopes[source] for source in sources])
    means, factors = [], []
    for node, present in zip(sums, matrix.T != 0, strict=True):
        influence = node.influence[:count]
        mass = influence + (IDLE_SHARE * influence.mean() or 1)
        means.append(x @ mass / mass.sum())
        covariance = np.atleast_2d(np.cov(x / spans[:, None], aweights=mass, ddof=0))
        own = np.diag(np.diag(covariance) * (1 + DAMPING) + 1e-12)
        # An edge that the float form lacks is never added to make up for another.
        shared = np.outer(present, present) & (own == 0)
        factors.append(np.linalg.cholesky(np.linalg.inv(own + shared * covariance)).T / spans)
    lows = np.array([inputs[source].low for source in sources])
    at_lows = sum(
        curves[source](low[None])[:, 0] for source, low in zip(sources, lows, strict=True)
    )
    return Lines(
        tuple(sources), matrix, at_lows - lows @ matrix, np.transpose(means), np.array(factors)
    )


def round_lines(
    lines: Lines, inputs: list[Node], prices: Floats, weights: Floats, steps: Floats
) -> Wires:
    """Round each slope to the digits that are worth their adders.

    `weights` (0 if unused) and `steps` are those of the sums, and `prices` those of the outputs.
    """
    slopes, sums = lines.slopes.copy(), np.arange(len(steps))
    wires = Wires({}, {}, lines.intercepts + (lines.slopes * lines.means).sum(axis=0))
    for index, source in enumerate(lines.sources):
        node, factor = inputs[source], lines.factors[:, index]
        penalty = weights / factor[:, index] ** 2
        dropped = penalty * slopes[index] ** 2
        grid = _grid(node, prices, dropped, abs(slopes[index]) / steps)
        exact = slopes[index] * grid.step / steps
        rounded = _digits(exact)
        adder = np.log2(node.span / grid.step + 1) + 1
        loss = adder * np.arange(len(rounded))[:, None]
        loss = loss + penalty * ((rounded - exact) * steps / grid.step) ** 2
        kept = np.zeros(len(steps))
        if loss.min(axis=0).sum() + node.luts < dropped.sum():
            wires.grids[source], wires.ratios[source] = grid, rounded[loss.argmin(axis=0), sums]
            kept = wires.ratios[source] * steps / grid.step
            wires.constants[:] -= kept * (lines.means[index] - grid.origin)
        slopes[index:] -= (slopes[index] - kept) * factor[:, index:].T / factor[:, index]
    return wires


def _grid(node: Node, prices: Floats, worth: Floats, ratios: Floats) -> Grid:
    """Return a source's grid, given what each edge is worth and its slope over its sum's step."""
    step = node_step(node, prices, 1 + 1.5 * np.count_nonzero(worth > 8))
    if node.column:
        return Grid.covering(node, int(np.clip(round(np.log2(node.span / step)), 1, MAX_BITS)))
    if ratio := ratios[worth.argmax()]:
        # The scale of a hidden node is free, so its main edge becomes a plain shift.
        step = nearest_step(step, 1 / ratio)
    if not np.isfinite(node.clamp).any():
        return Grid(step)
    reach = 2 ** int(max(-node.low, node.high) / step).bit_length()
    first, last = np.round(np.divide(node.clamp, step)).clip(-reach, reach - 1)
    return Grid(step, 0.0, first, last)


def _digits(values: Floats) -> Floats:
    """Return the values rounded to 0, 1, 2, ... signed powers of two: (MAX_DIGITS + 1, n)."""
    rounded = np.zeros((MAX_DIGITS + 1, len(values)))
    for count in range(MAX_DIGITS):
        mantissa, exponent = np.frexp(values - rounded[count])
        nearest = np.ldexp(np.sign(mantissa), exponent - (abs(mantissa) < 0.75))
        rounded[count + 1] = rounded[count] + nearest
    return rounded
