"""Float Networks with every kind of term."""

from itertools import pairwise

import numpy as np

from kan2hls.model.functions import FUNCTIONS
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.terms import Dense, Formula, Polynomial, Spline


def random_network(seed, inputs):
    """Return one to three sparse layers with repeated terms, uneven knots, products and clamps."""
    rng = np.random.default_rng(seed)
    while True:
        network = _network(rng, inputs)
        with np.errstate(all="ignore"):
            if (np.abs(network(rng.normal(size=(20, inputs)))) < 1e6).all():
                return network


def _network(rng, inputs):
    width, layers = inputs, []
    for _ in range(rng.integers(1, 4)):
        sums = int(rng.integers(1, 14))
        makers = rng.choice([_dense, _spline, _polynomial, _formula], rng.integers(1, 5))
        terms = tuple(make(rng, width, sums) for make in makers)
        groups = None
        if rng.random() < 0.3:
            groups = tuple(tuple(rng.choice(sums, rng.integers(1, 5)).tolist()) for _ in range(4))
        width = len(groups) if groups else sums
        layers.append(Layer(terms, rng.normal(0, 1, sums), groups, clamp=_clamp(rng, width)))
    return Network(inputs, tuple(layers), _clamp(rng, inputs))


def symbolic_network(shape, functions, seed=0):
    """Return a costly symbolic KAN: every edge is a quintic plus two of `functions`, in turn."""
    rng = np.random.default_rng(seed)
    layers = []
    for inputs, sums in pairwise(shape):
        coefficients = rng.normal(0, 0.1 / inputs, (inputs, sums, 5))
        terms = [Polynomial(np.arange(inputs), np.arange(sums), coefficients)]
        targets, sources = np.indices((sums, inputs, 2))[:2].reshape(2, -1)
        for index, function in enumerate(functions):
            uses = sources[index :: len(functions)], targets[index :: len(functions)]
            constants = rng.uniform(0.1, 0.3, (3, len(uses[0]))) + np.array([[0], [1], [0]])
            terms.append(Formula(*uses, function, *constants))
        layers.append(Layer(tuple(terms), rng.normal(0, 1, sums), clamp=_box(sums)))
    return Network(shape[0], tuple(layers), _box(shape[0]))


def _box(width):
    return Clamp(np.full(width, -2.0), np.full(width, 2.0))


def _clamp(rng, width):
    low, high = rng.uniform(0.5, 3, (2, width)) * rng.choice([1, 1, np.inf], (2, 1))
    return Clamp(-low, high) if rng.random() < 0.6 else None


def _block(rng, inputs, sums, *rest):
    """Return sources, targets and constants, with some edges or all of them pruned."""
    sources, targets = (rng.permutation(n)[: rng.integers(1, n + 1)] for n in (inputs, sums))
    shape = (len(sources), len(targets))
    kept = rng.random(shape + (1,) * len(rest)) < rng.choice([0.05, 0.5, 1, 1])
    return sources, targets, rng.normal(0, 0.4, shape + rest) * kept


def _dense(rng, inputs, sums):
    activation = str(rng.choice(["identity", "relu", "silu", "tanh", "sin", "abs", "gaussian"]))
    return Dense(*_block(rng, inputs, sums), activation)


def _polynomial(rng, inputs, sums):
    return Polynomial(*_block(rng, inputs, sums, int(rng.integers(1, 6))))


def _spline(rng, inputs, sums):
    order, basis = int(rng.integers(0, 6)), int(rng.integers(1, 20))
    sources, targets, coefficients = _block(rng, inputs, sums, basis)
    gaps = rng.random((len(sources), basis + order + 1)) ** 3
    knots = 6 * gaps.cumsum(axis=1) / gaps.sum(axis=1, keepdims=True) - 3.3
    return Spline(sources, targets, knots, coefficients)


def _formula(rng, inputs, sums):
    function, uses = str(rng.choice(list(FUNCTIONS))), rng.integers(1, 3 * sums + 1)
    slope, offset, gain = rng.normal(0, 0.3, (3, uses))
    low, high = FUNCTIONS[function].domain
    offset, slope = (offset / 2, slope / 9) if high == 1 else (offset + 5 * (low == 0), slope)
    ends = rng.integers(inputs, size=uses), rng.integers(sums, size=uses)
    return Formula(*ends, function, slope, offset, gain)
