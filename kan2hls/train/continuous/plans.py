"""All that is measured of the stages before any price is known, so that each trial is quick."""

from dataclasses import dataclass, field

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.train.continuous import tables, weights
from kan2hls.train.continuous.nodes import Node
from kan2hls.train.continuous.stages import Curves, Products, Stage, Sums

# Away from the rows, as near a pole, an edge leaves its range by at most this many times the range.
MAX_OVERSHOOT = 4


@dataclass(frozen=True, eq=False)
class Plan:
    """One stage, with the ways to build its edges.

    An input code's step is its range over a power of two. A node on a straight edge from a code
    needs no multiplication if its own step is its unit times a power of two; other units are 0.
    """

    stage: Stage
    inputs: list[Node]
    outputs: list[Node]
    input_units: Floats
    output_units: Floats
    curves: tuple[Curves, ...] = ()
    options: dict[int, tables.Options] = field(default_factory=dict)
    lines: weights.Lines | None = None


def plans(stages: list[Stage], levels: list[list[Node]], prices: Floats) -> list[Plan]:
    result, units = [], np.array([node.span for node in levels[0]])
    for stage, inputs, outputs in zip(stages, levels, levels[1:], strict=False):
        if isinstance(stage, Products):
            products = np.array([units[list(group)].prod() for group in stage.groups])
            result.append(Plan(stage, inputs, outputs, units, products))
        else:
            result.append(_sums(stage, inputs, outputs, units, prices))
        units = result[-1].output_units
    return result


def _sums(
    stage: Sums, inputs: list[Node], outputs: list[Node], units: Floats, prices: Floats
) -> Plan:
    gains = np.array([node.gain @ prices for node in outputs])
    slopes, options = {}, {}
    tamed = tuple(map(_over_range, stage.curves, inputs))
    for source, (curves, node) in enumerate(zip(tamed, inputs, strict=True)):
        if (line := weights.straight(curves, node)) is None:
            options[source] = tables.options(curves, node, gains)
        else:
            slopes[source] = line
    lines = weights.lines(slopes, tamed, inputs, outputs) if slopes else None
    steepest = [np.zeros(len(outputs)), *(abs(slopes[i]) * units[i] for i in slopes)]
    return Plan(stage, inputs, outputs, units, np.max(steepest, axis=0), tamed, options, lines)


def _over_range(curves: Curves, node: Node) -> Curves:
    """Return curves that are defined, and of a modest size, over the whole of a node's range."""
    if node.column and (levels := node.column.levels):
        spare = np.nan if node.column.missing else levels - 1
        return lambda code: curves(np.where(code < levels - 0.5, code.round().clip(min=0), spare))
    seen = curves(node.values)
    reach = MAX_OVERSHOOT * np.ptp(seen, axis=1, keepdims=True)
    low, high = seen.min(axis=1, keepdims=True) - reach, seen.max(axis=1, keepdims=True) + reach
    known = np.nanmin(node.values), np.nanmax(node.values)

    def tamed(x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            y = curves(x)
        if np.isnan(y).any():
            y = np.where(np.isnan(y), curves(x.clip(*known)), y)
        return np.where(np.isnan(x), y, y.clip(low, high))

    return tamed
