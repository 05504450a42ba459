"""From a fixed Network to its optimised Circuit."""

from collections.abc import Iterator
from functools import reduce
from math import inf
from typing import NamedTuple

import numpy as np

from kan2hls.circuit import cost
from kan2hls.circuit.adders import order_adders
from kan2hls.circuit.builder import Builder
from kan2hls.circuit.interpolation import interpolate
from kan2hls.circuit.merging import merge_tables
from kan2hls.circuit.netlist import Circuit, Constant, Lookup
from kan2hls.model.arrays import Ints, require
from kan2hls.model.model import Form
from kan2hls.model.network import Layer
from kan2hls.model.terms import Dense, Interpolated, Table, Term


class Signal(NamedTuple):
    """node + offset. The offset is put off until something needs it: a table absorbs it free."""

    node: int
    offset: int = 0


def lower(form: Form, scores: bool = False) -> Circuit:
    """Return the Circuit of a fixed form; with `scores`, a classifier's follow its class."""
    return optimise(translate(form, scores))


def optimise(circuit: Circuit) -> Circuit:
    # Adders are ordered first, so that a merge is weighed against their real cost.
    return merge_tables(order_adders(circuit))


def translate(form: Form, scores: bool = False) -> Circuit:
    """Return the Circuit as the Network states it, before any pass."""
    builder = Builder()
    signals = [Signal(builder.input(0, 2**code.bits - 1)) for code in form.codes]
    for layer in form.network.layers:
        signals = _layer(builder, layer, signals)
    outputs = [] if form.scales else [_choose_class(builder, signals)]
    if scores or form.scales:
        outputs += [builder.offset(*signal) for signal in signals]
    return builder.finish(outputs)


def _layer(builder: Builder, layer: Layer, inputs: list[Signal]) -> list[Signal]:
    addends: list[list[Signal]] = [[Signal(builder.constant(0), int(bias))] for bias in layer.bias]
    for term in layer.terms:
        for target, signal in _edges(builder, term, inputs):
            addends[target].append(signal)
    signals = []
    for index, group in enumerate(layer.groups or [(sum_,) for sum_ in range(len(addends))]):
        shift = 0 if layer.shift is None else int(layer.shift[index])
        low, high = (
            (layer.clamp.low[index], layer.clamp.high[index]) if layer.clamp else (-inf, inf)
        )
        product = _product(builder, [_sum(builder, addends[member]) for member in group])
        signals.append(_requantise(builder, product, shift, low, high))
    return signals


def _edges(builder: Builder, term: Term, inputs: list[Signal]) -> Iterator[tuple[int, Signal]]:
    """Yield (target, value) for each edge of a term that is not pruned."""
    match term:
        case Table():
            for i, o in np.argwhere(term.entries.any(axis=2)):
                yield term.targets[o], _table(builder, inputs[term.sources[i]], term.entries[i, o])
        case Interpolated():
            yield term.target, Signal(interpolate(builder, term, *inputs[term.source]))
        case Dense(activation="identity" | "relu"):
            for i, o in np.argwhere(term.weights):
                signal, weight = inputs[term.sources[i]], int(term.weights[i, o])
                if term.activation == "relu":
                    signal = _requantise(builder, signal, 0, 0, inf)
                scaled = builder.scale(signal.node, weight)
                yield term.targets[o], Signal(scaled, signal.offset * weight)
        case _:
            raise ValueError(f"a fixed Network has no {type(term).__name__} term like this one")


def _table(builder: Builder, address: Signal, entries: Ints) -> Signal:
    span = builder.ranges[address.node]
    first, last = span.low + address.offset, span.high + address.offset
    require(first >= 0 and last < len(entries), "a table spans the values of its source")
    least = int(entries[first : last + 1].min())
    node = builder.tabulate(address.node, lambda values: entries[values + address.offset] - least)
    return Signal(node, least)


def _sum(builder: Builder, addends: list[Signal]) -> Signal:
    nodes, offsets = zip(*addends, strict=True)
    return Signal(reduce(builder.add, nodes), sum(offsets))


def _product(builder: Builder, factors: list[Signal]) -> Signal:
    if len(factors) == 1:
        return factors[0]
    return Signal(reduce(builder.multiply, (builder.offset(*factor) for factor in factors)))


def _requantise(builder: Builder, signal: Signal, shift: int, low: float, high: float) -> Signal:
    """Return clamp(signal >> shift)."""
    later, now = divmod(signal.offset, 2**shift)
    node = builder.shift(builder.offset(signal.node, now), -shift)
    span = builder.ranges[node]
    if low <= span.low + later and span.high + later <= high:
        return Signal(node, later)
    if span.high - span.low < 2**cost.LUT_INPUTS:
        return Signal(builder.tabulate(node, lambda v: np.clip(v + later, low, high).astype(int)))
    return Signal(builder.clip(builder.shift(builder.offset(*signal), -shift), low, high))


def _choose_class(builder: Builder, scores: list[Signal]) -> int:
    """Return the index of the first largest score, by a tournament."""
    if len(scores) == 1:
        return builder.greater(scores[0].node, builder.constant(-scores[0].offset))
    nodes = [builder.nodes[score.node] for score in scores]
    tables = [node for node in nodes if not isinstance(node, Constant)]
    if all(isinstance(node, Lookup) for node in tables) and len({t.operands for t in tables}) == 1:
        # Scores that one address decides need no tournament.
        (address,) = tables[0].operands
        every = np.arange(builder.ranges[address].high + 1)
        values = (
            node.apply(every) + score.offset for node, score in zip(nodes, scores, strict=True)
        )
        return builder.lookup(address, np.argmax(np.broadcast_arrays(*values), axis=0))
    # One constant may be taken from every score: the one that leaves them all unsigned.
    floor = min(builder.ranges[score.node].low + score.offset for score in scores)
    players = [
        (builder.offset(score.node, score.offset - floor), builder.constant(index))
        for index, score in enumerate(scores)
    ]
    while len(players) > 1:
        winners = []
        for first, second in zip(players[::2], players[1::2], strict=False):
            upset = builder.greater(second[0], first[0])
            score, index = (
                builder.select(upset, *pair) for pair in zip(second, first, strict=True)
            )
            winners.append((score, index))
        players = winners + players[len(winners) * 2 :]
    return players[0][1]
