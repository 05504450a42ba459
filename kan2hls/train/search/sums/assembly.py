"""Writes a rounded net as an ordinary fixed Network."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from kan2hls.model.arrays import Ints
from kan2hls.model.codes import Code
from kan2hls.model.model import Form
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.terms import Term
from kan2hls.train.search.forms import class_layer, dense_term, table_term
from kan2hls.train.search.sums.hard import HardNet, Hidden, Sums
from kan2hls.train.search.sums.truth import Truth, first_half


def assemble(net: HardNet, classes: int) -> Form:
    if not net.hidden:
        layers = _sum_layers(_scores(net.first), net.codes)
    elif net.second:
        layers = _hidden_layers(net) + _sum_layers(_scores(net.second), net.hidden)
    else:
        assert net.truth is not None
        bits = [node.bits for node in net.hidden]
        layers = _hidden_layers(net) + _truth_layers(net.truth, bits, classes)
    return Form(Network(len(net.codes), tuple(layers)), tuple(net.codes))


def _hidden_layers(net: HardNet) -> list[Layer]:
    """Return the layers from the codes to the levels of the hidden nodes."""
    before, inputs = (_hidden_layers(net.lead), net.lead.hidden) if net.lead else ([], net.codes)
    shift = np.array([node.shift for node in net.hidden])
    if net.shape.linear:
        clamp = Clamp(np.zeros(len(shift)), np.array([2.0**node.bits - 1 for node in net.hidden]))
        return before + _sum_layers(net.first, inputs, shift, clamp)
    tables = tuple(table_term(i, i, node.levels) for i, node in enumerate(net.hidden))
    return [*before, *_sum_layers(net.first, inputs, shift), Layer(tables, np.zeros(len(shift)))]


def _scores(sums: Sums) -> Sums:
    """Give two classes one score. The first class's score has no edges."""
    if len(sums.bias) > 2:
        return sums
    edges = [replace(edge, target=0) for edge in sums.edges]
    return Sums(edges, np.diff(sums.bias))


def _sum_layers(
    sums: Sums,
    inputs: Sequence[Code | Hidden],
    shift: Ints | None = None,
    clamp: Clamp | None = None,
) -> list[Layer]:
    """Return the layer of sums, after one that drops low bits for the wires that want fewer."""
    bits = [source.bits for source in inputs]
    copies = {(source, 0): source for source in range(len(bits))}
    for edge in sums.edges:
        for places, _ in edge.digits:
            copies.setdefault((edge.source, max(-places, 0)), len(copies))
    weights = np.zeros((len(copies), len(sums.bias)))
    terms: list[Term] = []
    for edge in sums.edges:
        for places, negative in edge.digits:
            copy = copies[edge.source, max(-places, 0)]
            weights[copy, edge.target] += (-1) ** negative * 2 ** max(places, 0)
        if not edge.digits:
            spare = 2 ** bits[edge.source] - len(edge.entries)
            terms.append(
                table_term(edge.source, edge.target, np.pad(edge.entries, (0, spare), "edge"))
            )
    if weights.any():
        terms.append(dense_term(weights))
    layers = [Layer(tuple(terms), sums.bias.astype(float), shift=shift, clamp=clamp)]
    if len(copies) > len(bits):
        sources, dropped = np.array(list(copies)).T
        fan_out = dense_term(np.eye(len(bits))[:, sources])
        layers.insert(0, Layer((fan_out,), np.zeros(len(copies)), shift=dropped))
    return layers


def _truth_layers(truth: Truth, bits: list[int], classes: int) -> list[Layer]:
    """Join each half's levels, look up its state, join those, and score the chosen class 1."""
    halves = np.split(np.array(bits), [first_half(len(bits))])
    strides = [2 ** (half.sum() - half.cumsum()) for half in halves]
    join = dense_term(block_diag(*(column[:, None] for column in strides)))
    states = (table_term(0, 0, truth.left), table_term(1, 1, truth.right))
    address = dense_term(np.array([[truth.top.shape[1]], [1]]))
    return [
        Layer((join,), np.zeros(2)),
        Layer(states, np.zeros(2)),
        Layer((address,), np.zeros(1)),
        class_layer(truth.top.ravel(), classes),
    ]
