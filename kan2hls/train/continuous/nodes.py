"""What the rows show of every node, and the integers that stand for a node in the circuit.

Every choice trades size against error at one rate. A `weight` is that rate for one node: the LUTs
that it is worth to lower the node's mean squared error by one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.model.network import Clamp, Network
from kan2hls.model.schema import Column, Schema
from kan2hls.train.continuous.stages import Products, Stage

MAX_BITS = 24
# The LUTs that a DSP is worth: those of an 8 by 8 bit multiplier.
DSP_LUTS = 64
# The LUTs of a typical edge, for judging whether a node is worth keeping.
EDGE_LUTS = 10
# A heavy-tailed column's code reaches this many spreads at most, to leave bits for its bulk.
MAX_SPREADS = 2**16
# Slopes are taken over this part of a node's range.
SLOPE_STEP = 2**-10
# Not zero, since a node that only ever jumps between its bounds matters all the same.
CLAMPED_SLOPE = 0.03


@dataclass(frozen=True, eq=False)
class Node:
    """One input, sum or product of the stages."""

    values: Floats  # (n,) on the rows, NaN where missing
    low: float  # the range that the circuit covers
    high: float
    clamp: tuple[float, float]  # the float form's own bounds
    gain: Floats  # (outputs,) mean squared slope of each output over its spread
    influence: Floats  # (n,) that squared slope on each row, summed over the outputs
    luts: float  # roughly what computing it costs
    column: Column | None = None  # of an input
    product: bool = False  # no bias follows a product, so its zero is the integer 0

    @property
    def span(self) -> float:
        return self.high - self.low


@dataclass(frozen=True)
class Grid:
    """A node's integer n is worth origin + step * n, and is held between `first` and `last`."""

    step: float
    origin: float = 0.0
    first: float = -np.inf
    last: float = np.inf
    adrift: bool = False  # any origin will do, as an output's offset is set afterwards

    @classmethod
    def covering(cls, node: Node, bits: int) -> "Grid":
        """Cut the node's range into 2**bits equal parts, each worth its middle."""
        step = node.span / 2**bits
        middle = node.low + step / 2
        first = round(middle / step) if node.product else 0
        return cls(step, 0.0 if node.product else middle, first, first + 2**bits - 1)

    @property
    def low(self) -> float:
        return self.origin + self.step * (self.first - 0.5)

    @property
    def bits(self) -> int:
        return int(self.last - self.first).bit_length()


def best_step(weight: Floats | float, bit_luts: Floats | float) -> Floats:
    """Return the rounding step at which one more bit would cost as much as it gains."""
    return np.sqrt(12 * np.divide(bit_luts, log(4) * np.maximum(weight, 1e-200)))


def node_step(node: Node, prices: Floats, bit_luts: float) -> float:
    """Return a node's best step, given each output's weight in `prices`."""
    size = max(-node.low, node.high) if node.column is None else node.span
    return float(np.clip(best_step(node.gain @ prices, bit_luts), node.span / 2**MAX_BITS, size))


def nearest_step(step: float, unit: float) -> float:
    """Return the power of two times `unit` that is nearest to `step`, or `step` for no unit."""
    return unit * 2.0 ** round(np.log2(step / unit)) if unit else step


def survey(
    schema: Schema,
    network: Network,
    stages: Sequence[Stage],
    values: Floats,
    margin: float,
    spreads: Floats,
) -> list[list[Node]]:
    """Return the nodes that each stage reads, and last the outputs.

    A node's range is that of the rows `values`, widened by `margin` of it on both sides.
    """
    levels = [np.ascontiguousarray(values.T)]
    for stage in stages:
        levels.append(stage(levels[-1]))
    clamps = [_column_clamp(schema, network), *(stage.clamp for stage in stages)]
    ranges = [_column_ranges(schema, levels[0], clamps[0], margin)]
    ranges += [_ranges(x, clamp, margin) for x, clamp in zip(levels[1:], clamps[1:], strict=True)]
    luts, products = _costs(stages, levels)

    result = []
    slopes = np.repeat(np.diag(1 / spreads)[:, :, None], len(values), axis=2)  # (nodes, outputs, n)
    for level in reversed(range(len(levels))):
        x, clamp, (low, high) = levels[level], clamps[level], ranges[level]
        if level < len(stages):
            slopes = _slopes_before(stages[level], x, (high - low) * SLOPE_STEP, slopes)
        if level:
            free = (x > clamp.low[:, None]) & (x < clamp.high[:, None])
            slopes *= np.where(free, 1, CLAMPED_SLOPE)[:, None]
        nodes = [
            Node(
                x[index],
                low[index],
                high[index],
                (clamp.low[index], clamp.high[index]),
                gain=squares.mean(axis=1),
                influence=squares.sum(axis=0),
                luts=luts[level][index],
                column=None if level else schema.columns[index],
                product=products[level][index],
            )
            for index, squares in enumerate(map(np.square, slopes))
        ]
        result.append(nodes)
    return result[::-1]


def category_bits(column: Column) -> int:
    """Count the bits of a category's code. Missing cells take the code after the last level."""
    return max((column.levels + column.missing - 1).bit_length(), 1)


def _slopes_before(stage: Stage, x: Floats, steps: Floats, after: Floats) -> Floats:
    """Carry the outputs' slopes back through one stage."""
    before = np.empty((len(x), *after.shape[1:]))
    if isinstance(stage, Products):
        for group, slopes in zip(stage.groups, after, strict=True):
            for member in group:
                before[member] = slopes * x[[other for other in group if other != member]].prod(0)
        return before
    for source, (curves, step) in enumerate(zip(stage.curves, steps, strict=True)):
        # Stepping towards the middle stays where the curves are defined.
        inward = np.where(x[source] > np.nanmean(x[source]), -step, step)
        rise = (curves(x[source] + inward) - curves(x[source])) / inward
        before[source] = np.einsum("son,sn->on", after, rise)
    return before


def _costs(stages: Sequence[Stage], levels: list[Floats]) -> tuple[list[Floats], list[list[bool]]]:
    """Return the rough LUTs of each node, and whether it is a product."""
    luts, products = [np.zeros(len(levels[0]))], [[False] * len(levels[0])]
    for stage, x in zip(stages, levels, strict=False):
        if isinstance(stage, Products):
            groups = [list(group) for group in stage.groups]
            luts.append(np.array([luts[-1][g].sum() + DSP_LUTS * (len(g) - 1) for g in groups]))
            products.append([len(g) > 1 or products[-1][g[0]] for g in groups])
        else:
            sampled = (curves(row[:256]) for curves, row in zip(stage.curves, x, strict=True))
            luts.append(EDGE_LUTS * np.sum([np.ptp(y, axis=1) > 0 for y in sampled], axis=0))
            products.append([False] * len(stage.bias))
    return luts, products


def _ranges(x: Floats, clamp: Clamp, margin: float) -> tuple[Floats, Floats]:
    least, most = np.nanmin(x, axis=1), np.nanmax(x, axis=1)
    low, high = clamp(
        np.stack([least - margin * (most - least), most + margin * (most - least)], 1)
    ).T
    return low, np.where(high > low, high, low + 1e-6 * (1 + abs(low)))


def _column_clamp(schema: Schema, network: Network) -> Clamp:
    """Return the network's bounds on each column's first feature."""
    first = np.unique([feature.column for feature in schema.features], return_index=True)[1]
    bounds = network.clamp or Clamp.unbounded(network.inputs)
    return Clamp(bounds.low[first], bounds.high[first])


def _column_ranges(schema: Schema, x: Floats, clamp: Clamp, margin: float) -> tuple[Floats, Floats]:
    """Return each column's range in raw units: the network's own bounds, where it has them."""
    center, spread, heavy = np.transpose(
        [(column.center, column.spread, column.heavy_tailed) for column in schema.columns]
    )[:, :, None]
    features = np.nan_to_num((x - center) / spread)
    ends = np.stack(_ranges(np.where(heavy, np.arcsinh(features), features), clamp, margin), axis=1)
    bounds = np.stack([clamp.low, clamp.high], axis=1)
    ends = np.where(np.isfinite(bounds) & (bounds[:, :1] < bounds[:, 1:]), bounds, ends)
    limit = np.arcsinh(MAX_SPREADS)
    ends = center + spread * np.where(heavy, np.sinh(ends.clip(-limit, limit)), ends)
    for index, column in enumerate(schema.columns):
        if column.levels:
            ends[index] = (-0.5, 2 ** category_bits(column) - 0.5)
    return ends[:, 0], ends[:, 1]
