"""One fixed Network for one set of prices, built from the outputs back to the input codes.

Going backwards, each stage knows the grids of the nodes that it must give, and asks for the grids
of those that it reads. A node that nothing asks for is left out.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.model.codes import Code, OutputScale
from kan2hls.model.model import Form
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.terms import Dense, Interpolated, Term
from kan2hls.train.continuous import tables, weights
from kan2hls.train.continuous.nodes import (
    MAX_BITS,
    Grid,
    Node,
    category_bits,
    nearest_step,
    node_step,
)
from kan2hls.train.continuous.plans import Plan
from kan2hls.train.continuous.stages import Curves, Products, Sums

# The LUTs of one more bit: of a factor that a table gives, and of a node that is only wired on.
FACTOR_BIT_LUTS = 2.0
WIRE_BIT_LUTS = 0.25
# Every code is some number's too. With these further bits, that of a missing cell is a sliver
# just under the top of the range.
MISSING_BITS = 8
# Keeps the entries beside a pole, and their products, within the interpreter's integers.
REACH = 2.0**36

Grids = dict[int, Grid]


@dataclass(frozen=True, eq=False)
class Edge:
    """A table before rounding. Its polynomials are in units of its sum's step times 2**exponent."""

    term: Interpolated
    polynomials: Floats  # (cells, degree + 1)
    exponent: int


def assemble(plans: list[Plan], prices: Floats, dsp_luts: int) -> Form:
    """Return the smallest design for these weights of the outputs, but for their offsets."""
    outputs = zip(plans[-1].outputs, plans[-1].output_units, strict=True)
    grids = {index: _output_grid(*output, prices) for index, output in enumerate(outputs)}
    scales = tuple(OutputScale(grid.step) for grid in grids.values())
    layers: list[Layer] = []
    for current in reversed(plans):
        if isinstance(current.stage, Products):
            layer, grids = _products(current, grids, prices)
        else:
            layer, grids = _sums(current, grids, prices, dsp_luts)
        layers.insert(0, layer)
        if not grids:
            # The outputs are constants, and a circuit still needs an input.
            return Form(Network(1, tuple(layers)), (Code(0, 1),), scales)
    codes = tuple(_code(index, plans[0].inputs[index], grid) for index, grid in grids.items())
    return Form(Network(len(codes), tuple(layers)), codes, scales)


def _output_grid(node: Node, unit: float, prices: Floats) -> Grid:
    step = nearest_step(node_step(node, prices, WIRE_BIT_LUTS), unit)
    origin = 0.0 if node.product else node.low
    first, last = np.round((np.array(node.clamp) - origin) / step).clip(-(2**31), 2**31 - 1)
    return Grid(step, origin, first, last, adrift=bool(np.isinf(node.clamp).all()))


def _products(plan: Plan, wanted: Grids, prices: Floats) -> tuple[Layer, Grids]:
    assert isinstance(plan.stage, Products)
    grids: Grids = {}
    groups, shifts = [], []
    for index, grid in wanted.items():
        members = plan.stage.groups[index]
        groups.append(tuple(range(len(grids), len(grids) + len(members))))
        if len(members) == 1:
            grids[members[0]] = grid
            shifts.append(0)
            continue
        first, second = sorted(members, key=lambda member: not plan.input_units[member])
        a, b = (
            node_step(node, prices, WIRE_BIT_LUTS if node.product else FACTOR_BIT_LUTS)
            for node in (plan.inputs[first], plan.inputs[second])
        )
        shifts.append(max(round(np.log2(grid.step / (a * b))), 0))
        exact = grid.step / 2 ** shifts[-1]
        step = nearest_step(np.sqrt(exact * a / b), plan.input_units[first])
        factors = {first: Grid(step), second: Grid(exact / step)}
        grids |= {member: factors[member] for member in members}
    nodes = np.arange(len(grids))
    wires = tuple(Dense(node, node, np.ones((1, 1))) for node in nodes[:, None])
    layer = Layer(wires, np.zeros(len(nodes)), tuple(groups), np.array(shifts), _clamp(wanted))
    return layer, grids


def _sums(plan: Plan, wanted: Grids, prices: Floats, dsp_luts: int) -> tuple[Layer, Grids]:
    assert isinstance(plan.stage, Sums)
    used = list(wanted)
    sum_weights, steps = np.zeros(len(plan.outputs)), np.ones(len(plan.outputs))
    sum_weights[used] = [plan.outputs[index].gain @ prices for index in used]
    steps[used] = [grid.step for grid in wanted.values()]
    fan_in = np.zeros(len(steps))
    for options in plan.options.values():
        fan_in[options.targets] += 1

    wires = weights.Wires({}, {}, np.zeros(len(steps)))
    if plan.lines:
        fan_in += np.count_nonzero(plan.lines.slopes, axis=0)
        wires = weights.round_lines(plan.lines, plan.inputs, prices, sum_weights, steps)
    grids, edges, constants = dict(wires.grids), [], plan.stage.bias + wires.constants
    for source, options in plan.options.items():
        node, curves = plan.inputs[source], plan.curves[source]
        choices = tables.choose(options, node, sum_weights, steps, fan_in > 1, dsp_luts)
        choices = [choice for choice in choices if choice.target in wanted]
        grid = Grid.covering(node, _address_bits(node, choices))
        new, offsets = _tabulate(curves, source, grid, choices, steps)
        if node.column and node.column.missing and not node.column.levels:
            gaps = curves(np.array([np.nan]))[:, 0] - offsets
            new += _missing_edges(source, grid, new, gaps, steps, used)
        if new:
            grids[source] = grid
        edges += new
        constants += offsets
    grids = dict(sorted(grids.items()))
    return _layer(edges, wires.ratios, constants / steps, list(grids), wanted), grids


def _tabulate(
    curves: Curves, source: int, grid: Grid, choices: list[tables.Choice], steps: Floats
) -> tuple[list[Edge], Floats]:
    """Return the edges of one source, each starting at zero, and what they leave for the biases."""
    # An edge without a choice is flat, though not always zero.
    edges, offsets, sampled = [], curves(np.array([grid.low]))[:, 0], {}
    for choice in choices:
        layout, target, fraction_bits = choice.layout, choice.target, choice.fraction_bits
        if layout not in sampled:
            sampled[layout] = tables.sample(curves, grid.low, grid.step * 2**grid.bits, layout)
        unit = steps[target] * 2.0**choice.exponent
        polynomials = tables.fit(
            (sampled[layout][target] / unit).clip(-REACH, REACH), layout.degree
        ).T
        # The circuit's fraction is rounded down, and so is each of its products.
        lag = np.maximum(2.0**-fraction_bits, 2.0**-grid.bits / np.diff(layout.edges)) / 2
        for power in range(layout.degree):
            polynomials[:, power] += (power + 1) * lag * polynomials[:, power + 1]
            polynomials[:, power] += 0.5 - 0.5 / 2**fraction_bits
        least = polynomials[:, 0].min()
        polynomials[:, 0] -= least
        offsets[target] = least * unit + choice.drift
        if polynomials.round().any():
            breaks = (grid.first + np.array(layout.breaks) * 2**grid.bits).astype(np.int64)
            term = Interpolated(source, target, breaks, polynomials.astype(np.int64), fraction_bits)
            edges.append(Edge(term, polynomials, choice.exponent))
    return edges, offsets


def _missing_edges(
    source: int, grid: Grid, numbers: list[Edge], gaps: Floats, steps: Floats, targets: list[int]
) -> list[Edge]:
    """Return edges that add, at the code of a missing cell alone, what the others lack there."""
    jumps, exponents = gaps / steps, np.zeros(len(steps), dtype=int)
    for edge in numbers:
        jumps[edge.term.target] -= edge.polynomials[-1].sum() * 2.0**edge.exponent
        exponents[edge.term.target] = edge.exponent
    breaks = np.array([0, grid.last - 1, grid.last, grid.last + 1], dtype=np.int64)
    entries = np.outer(np.round(jumps / 2.0**exponents), [0, 1, 0])[:, :, None]
    return [
        Edge(Interpolated(source, t, breaks, entries[t].astype(np.int64)), entries[t], exponents[t])
        for t in targets
        if entries[t].any()
    ]


def _layer(
    edges: list[Edge], ratios: dict[int, Floats], constants: Floats, read: list[int], wanted: Grids
) -> Layer:
    """Round the edges and number the nodes. `constants` is in units of each sum's step."""
    terms: list[Term] = []
    wired = np.array([ratios[source] for source in ratios]).reshape(len(ratios), len(constants))
    bias, shifts = np.zeros(len(wanted)), np.zeros(len(wanted), dtype=np.int64)
    for position, (target, grid) in enumerate(wanted.items()):
        own = [edge for edge in edges if edge.term.target == target]
        shift = max([0, *(-edge.exponent for edge in own), *_fraction_bits(wired[:, target])])
        rounded_down = (constants[target] - grid.origin / grid.step + 0.5) * 2**shift - 0.5
        constant = 0.0 if grid.adrift else rounded_down
        # The widest table takes in the constant, which saves an adder and a rounding.
        home = max(own, key=lambda edge: edge.polynomials.max() * 2.0**edge.exponent, default=None)
        for edge in own:
            places, polynomials = int(shift + edge.exponent), edge.polynomials.copy()
            polynomials[:, 0] += (edge is home) * constant / 2**places
            term = replace(edge.term, source=read.index(edge.term.source), target=position)
            terms.append(replace(term, coefficients=polynomials.round().astype(int), places=places))
        bias[position], shifts[position] = 0 if own else round(constant), shift
    if ratios:
        sources = np.array([read.index(source) for source in ratios])
        terms.append(Dense(sources, np.arange(len(wanted)), wired[:, list(wanted)] * 2.0**shifts))
    return Layer(tuple(terms), bias, None, shifts, _clamp(wanted))


def _fraction_bits(ratios: Floats) -> Iterable[int]:
    return (float(ratio).as_integer_ratio()[1].bit_length() - 1 for ratio in ratios)


def _clamp(grids: Grids) -> Clamp:
    return Clamp(*np.array([(grid.first, grid.last) for grid in grids.values()], dtype=float).T)


def _address_bits(node: Node, choices: list[tables.Choice]) -> int:
    if node.column and node.column.levels:
        return category_bits(node.column)
    bits = max([1, *(choice.layout.depth + choice.fraction_bits for choice in choices)])
    return min(bits + MISSING_BITS * bool(node.column and node.column.missing), MAX_BITS)


def _code(index: int, node: Node, grid: Grid) -> Code:
    assert node.column
    if levels := node.column.levels:
        order = tuple(range(len(node.column.categories)))
        return Code(index, grid.bits, order=order, missing=levels if node.column.missing else None)
    missing = int(grid.last) - 1 if node.column.missing else None
    scale, offset = float(1 / grid.step), float((0 - grid.low) / grid.step)  # never -0.0
    return Code(index, grid.bits, scale, offset, missing=missing)
