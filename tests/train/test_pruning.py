import numpy as np
import pytest

from kan2hls.model.edges import edge_mask
from kan2hls.model.network import Layer, Network
from kan2hls.model.schema import Column
from kan2hls.model.terms import Dense, Formula
from kan2hls.train.pruning import prune
from tests.support.toy_data import dataset, spline_edge, uniform

COLUMNS = tuple(Column(name) for name in "abc")


def product_network():
    """(sin(3a) + 2 + almost nothing of b) * exp(c), beside a node that is hardly read."""
    first = Layer(
        (
            spline_edge(0, 0, lambda x: np.sin(3 * x)),
            spline_edge(1, 0, lambda x: 2 + 1e-4 * x),
            Formula(*np.array([[2], [1]]), "exp", *np.array([[1.0], [0.0], [1.0]])),
            spline_edge(1, 2, lambda x: 5 * x**2),
        ),
        np.zeros(3),
        groups=((0, 1), (2,)),
    )
    mix = Dense(np.arange(2), np.arange(1), np.array([[1.0], [1e-5]]))
    return Network(3, (first, Layer((mix,), np.zeros(1))))


def test_weak_edges_become_constants_and_so_do_strong_ones_that_nothing_reads():
    network, x = product_network(), uniform(500, 3)
    noisy = network(x) + np.random.default_rng(0).normal(0, 0.1, (500, 1))
    pruned = prune(dataset(x, noisy, columns=COLUMNS), network)
    assert np.argwhere(edge_mask(pruned.layers[0], 3)).tolist() == [[0, 0], [2, 1]]
    assert pruned(x) == pytest.approx(network(x), abs=1e-3)


def test_an_exact_model_keeps_every_edge():
    network, x = product_network(), uniform(500, 3)
    pruned = prune(dataset(x, network(x), columns=COLUMNS), network)
    assert pruned.parameters == network.parameters


def test_an_edge_that_matters_to_one_row_in_a_thousand_stays():
    x = uniform(3000, 3)
    x[:, 1] = np.arange(3000) % 1000 == 1
    edges = Dense(np.arange(3), np.arange(1), np.array([[10.0], [5.0], [1e-3]]))
    network = Network(3, (Layer((edges,), np.zeros(1)),))
    pruned = prune(dataset(x, (network(x)[:, 0] > 0) * 1, columns=COLUMNS), network)
    assert edge_mask(pruned.layers[0], 3).ravel().tolist() == [True, True, False]
