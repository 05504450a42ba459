"""Random fixed Networks, and what they mean in plain integer arithmetic."""

import numpy as np

from kan2hls.model.codes import Code, OutputScale
from kan2hls.model.model import Form
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.terms import Dense, Table


def random_form(seed, continuous=False):
    """Return a form with tables, weights, products, shifts and clamps, in one to three layers."""
    rng = np.random.default_rng(seed)
    codes = tuple(Code(index, int(rng.integers(1, 7))) for index in range(rng.integers(1, 6)))
    width, layers, addressable = len(codes), [], True
    for remaining in reversed(range(rng.integers(1, 4))):
        sums = int(rng.integers(1, 6))
        edges = (np.arange(width), np.arange(sums))
        weights = rng.integers(-9, 10, (width, sums)) * (rng.random((width, sums)) < rng.random())
        terms = [Dense(*edges, weights.astype(float), str(rng.choice(["identity", "relu"])))]
        if addressable:
            reach = int(rng.choice([1, 3, 20]))
            entries = rng.integers(-reach * rng.integers(2), reach + 1, (width, sums, 64))
            terms.append(Table(*edges, entries * (rng.random((width, sums, 1)) < 0.7)))
        groups = None
        if rng.random() < 0.3:
            groups = tuple(tuple(rng.choice(sums, rng.integers(1, 3)).tolist()) for _ in range(3))
        width = len(groups) if groups else sums
        addressable = bool(rng.random() < 0.6)
        high = rng.choice([1, 7, 20, 63], width).astype(float)
        clamp = Clamp(high * 0, high) if addressable else Clamp(-5 * high, 9 * high)
        bias = (rng.integers(-30, 30, sums) * rng.integers(2)).astype(float)
        shift = rng.integers(0, 4, width) * rng.integers(2)
        clamped = remaining or rng.random() < 0.3
        layers.append(Layer(tuple(terms), bias, groups, shift, clamp if clamped else None))
    scales = (OutputScale(1.0),) * width if continuous else ()
    return Form(Network(len(codes), tuple(layers)), codes, scales)


def random_codes(form, count=300, seed=0):
    """Return rows of input codes, the lowest and the highest among them."""
    tops = np.array([2**code.bits - 1 for code in form.codes])
    rows = np.random.default_rng(seed).integers(0, tops + 1, (count, len(tops)))
    return np.vstack([tops * 0, tops, rows])


def evaluate(network, nodes):
    """Return the last layer's nodes for rows of codes, without a Circuit."""
    for layer in network.layers:
        sums = np.tile(layer.bias.astype(int), (len(nodes), 1))
        for term in layer.terms:
            for i, source in enumerate(term.sources):
                x = nodes[:, source]
                if isinstance(term, Table):
                    sums[:, term.targets] += term.entries[i][:, x].T
                else:
                    x = np.maximum(x, 0) if term.activation == "relu" else x
                    sums[:, term.targets] += np.outer(x, term.weights[i].astype(int))
        nodes = sums
        if layer.groups:
            nodes = np.stack([sums[:, list(group)].prod(axis=1) for group in layer.groups], axis=1)
        if layer.shift is not None:
            nodes = nodes >> layer.shift
        if layer.clamp:
            nodes = np.clip(nodes, layer.clamp.low, layer.clamp.high).astype(int)
    return nodes
