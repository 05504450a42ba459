"""All that is measured of the stages before any price is known, so that each trial is quick."""

from dataclasses import dataclass, field

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.train.continuous import tables, weights
from kan2hls.train.continuous.nodes import Node
from kan2hls.train.continuous.stages import Products, Stage, Sums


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
    for source, (curves, node) in enumerate(zip(stage.curves, inputs, strict=True)):
        if (line := weights.straight(curves, node)) is None:
            options[source] = tables.options(tables.on_codes(curves, node), node, gains)
        else:
            slopes[source] = line
    lines = weights.lines(slopes, stage.curves, inputs, outputs) if slopes else None
    steepest = [np.zeros(len(outputs)), *(abs(slopes[i]) * units[i] for i in slopes)]
    return Plan(stage, inputs, outputs, units, np.max(steepest, axis=0), options, lines)
