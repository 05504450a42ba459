"""Writes a mesh as an ordinary fixed Network.

Each level of nodes takes two layers: one sums their inputs into addresses, and one looks those up.
Codes and earlier nodes are handed on for as long as a later node reads them.
"""

from dataclasses import replace

import numpy as np

from kan2hls.circuit.cost import LUT_INPUTS
from kan2hls.model.arrays import Ints
from kan2hls.model.model import Form
from kan2hls.model.network import Layer, Network
from kan2hls.model.terms import Dense, Term
from kan2hls.train.search.axes import Axis
from kan2hls.train.search.forms import class_layer, dense_term, table_term
from kan2hls.train.search.logic.mesh import Wiring
from kan2hls.train.search.logic.simulation import CODES, depths


def assemble(wiring: Wiring, axes: list[Axis], classes: int) -> Form:
    wiring, order = _without_inverted_heads(wiring), wiring.order()
    read = np.unique(wiring.inputs[order])
    codes, lowest = [], {}
    for column in np.unique(wiring.column_of(read[read > wiring.zero])).tolist() or [0]:
        # A code ends at the lowest bit that is read.
        bits, (scale, offset) = wiring.bits_of(column), wiring.windows[column]
        idle = int(np.isin(bits, read).argmax())
        code = axes[column].code(LUT_INPUTS - idle, scale / 2**idle, offset / 2**idle)
        codes.append(code)
        lowest[column] = int(bits[max(LUT_INPUTS - code.bits, 0)])

    # A code stands among the signals as its lowest bit.
    held, layers = list(lowest.values()), []
    values = {held[port]: np.arange(2**code.bits) for port, code in enumerate(codes)}
    before, after = depths(wiring.inputs, order)
    for level in range(after[order].max(), -1, -1):
        nodes = np.sort(order[after[order] == level]).tolist()
        later = wiring.inputs[order[after[order] < level]].ravel()
        wanted = {*later, *(lowest.get(column) for column in wiring.column_of(later))}
        kept = [signal for signal in held if signal in wanted or signal < wiring.heads]
        addresses = _handed_on([held.index(signal) for signal in kept])
        lookups = _handed_on(list(range(len(kept))))
        for target, node in enumerate(nodes, len(kept)):
            signals, table = _reduced(wiring, node, before)
            addresses += _address(wiring, signals, target, held, lowest, values)
            lookups.append(table_term(target, target, table))
        held = kept + nodes
        layers += [Layer(tuple(terms), np.zeros(len(held))) for terms in (addresses, lookups)]
    layers.append(Layer((dense_term(2 ** np.array(held)[:, None]),), np.zeros(1)))
    network = Network(len(codes), (*layers, class_layer(wiring.answers, classes)))
    return Form(network, tuple(codes))


def _without_inverted_heads(wiring: Wiring) -> Wiring:
    """Let the last table do the work of each head that is only its inverter."""
    if wiring.heads == 1:
        return wiring
    heads, tables = np.arange(wiring.heads), wiring.tables.copy()
    unread = ~np.isin(heads, wiring.inputs[wiring.order()])
    inverted = heads[unread & ~wiring.are_luts(heads) & tables[heads, 0]]
    tables[inverted] ^= True
    answers = wiring.answers[np.arange(len(wiring.answers)) ^ np.sum(1 << inverted)]
    return replace(wiring, tables=tables, answers=answers)


def _handed_on(sources: list[int]) -> list[Term]:
    return [
        Dense(np.array([source]), np.array([target]), np.ones((1, 1)))
        for target, source in enumerate(sources)
    ]


def _reduced(wiring: Wiring, node: int, depth: Ints) -> tuple[Ints, Ints]:
    """Return a node's distinct inputs, and its table on those.

    The latest to arrive take the highest bits, which gives synthesis less cause to rearrange them.
    """
    inputs = wiring.inputs[node]
    nodes = sorted(np.unique(inputs[inputs < wiring.zero]), key=depth.__getitem__)
    signals = np.array([*np.unique(inputs[inputs > wiring.zero]), *nodes], int)
    bits = np.arange(2 ** len(signals))[:, None] >> np.arange(len(signals)) & 1
    strides = (signals[:, None] == inputs) @ (1 << np.arange(LUT_INPUTS))
    return signals, wiring.tables[node, bits @ strides]


def _address(
    wiring: Wiring,
    signals: Ints,
    target: int,
    held: list[int],
    lowest: dict[int, int],
    values: dict[int, Ints],
) -> list[Term]:
    """Return the edges that set each signal in its bit of an address."""
    weights, columns = 1 << np.arange(len(signals)), wiring.column_of(signals)
    sources = np.array([held.index(node) for node in signals[columns < 0]], int)
    terms: list[Term] = [Dense(sources, np.array([target]), 1.0 * weights[columns < 0, None])]
    for column in np.unique(columns[columns >= 0]).tolist():
        first, own = lowest[column], columns == column
        # Bits below a short code are 0. Categories beyond a table's reach share its last entry.
        spare = first - wiring.bits_of(column)[0]
        code = values[first].clip(max=CODES - 1) << spare
        bits = code[:, None] >> (signals[own] - first + spare) & 1
        terms.append(table_term(held.index(first), target, bits @ weights[own]))
    return [term for term in terms if len(term.sources)]
