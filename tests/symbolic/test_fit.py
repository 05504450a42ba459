from collections import Counter

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from kan2hls.circuit.inference import predict
from kan2hls.model.edges import spline_count
from kan2hls.model.functions import FUNCTIONS
from kan2hls.model.model import Form
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.schema import Column
from kan2hls.model.terms import Dense, Formula, Polynomial, Spline
from kan2hls.symbolic.fit import symbolic_form
from kan2hls.symbolic.printing import formulas
from kan2hls.train.floating import FloatOptions, train_float
from tests.support.toy_data import accuracy, dataset, moons, spline_edge, uniform


def square(inputs):
    return Clamp(-np.ones(inputs), np.ones(inputs))


def convert(network, x=None):
    """Run the pass on points that the Network itself labels, as for a PDE."""
    x = uniform(1500, network.inputs) if x is None else x
    data = dataset(x, network(x), columns=tuple(map(Column, "xyz"[: network.inputs])))
    return data, symbolic_form(data, Form(network))


def one_edge(function, **options):
    return Network(1, (Layer((spline_edge(0, 0, function, **options),), np.zeros(1)),), square(1))


def relative_error(form, network, x):
    return ((form.network(x) - network(x)).std(axis=0) / network(x).std(axis=0)).max()


@pytest.mark.parametrize(
    ("function", "structure"),
    [
        (lambda x: x**3 - x, "1 polynomial"),
        (lambda x: np.sin(9 * x + 1), "1 sin"),
        (lambda x: np.exp(7 * x), "1 exp"),
        (lambda x: np.log(x + 1.03), "1 log"),
        (lambda x: np.tanh(6 * x - 1), "1 tanh"),
        (lambda x: np.exp(-((5 * x - 1) ** 2)), "1 gaussian"),
        (lambda x: x**2 + abs(x - 0.3), "1 polynomial, 1 abs"),
        (lambda x: np.sin(7 * x) + np.sin(18 * x), "2 sin"),
    ],
)
def test_finds_the_function_behind_a_spline_and_holds_it_beyond_the_range(function, structure):
    network = one_edge(function, pieces=400)
    _, form = convert(network)
    assert form.structure == f"Terms: {structure}"
    assert relative_error(form, network, np.linspace(-3, 3, 999)[:, None]) < 0.002


def test_a_separable_solution_comes_out_as_its_closed_form():
    axes = (
        spline_edge(0, 0, lambda x: 3 * np.sin(np.pi * x)),
        spline_edge(1, 1, lambda y: np.sin(4 * np.pi * y) / -6, pieces=200),
    )
    total = Dense(np.arange(1), np.arange(1), np.array([[-2.0]]))
    layers = (Layer(axes, np.zeros(2), groups=((0, 1),)), Layer((total,), np.zeros(1)))
    data, form = convert(Network(2, layers, square(2)))
    assert formulas(data.schema, form).endswith("y0 = sin(pi*x)*sin(4*pi*y)\n")


def test_an_edge_that_no_formula_fits_stays_exact_and_is_counted():
    noise = np.random.default_rng(0).normal(size=40)
    edges = (spline_edge(0, 0, lambda x: noise, pieces=40), spline_edge(1, 0, lambda y: 2 * y))
    network = Network(2, (Layer(edges, np.zeros(1)),), square(2))
    data, form = convert(network)
    assert form.metrics.notes == ("1 of 2 edges stay Piecewise.",)
    assert formulas(data.schema, form).startswith("# 1 of 2 edges stay Piecewise.\n")
    assert relative_error(form, network, uniform(500, 2, seed=1)) < 1e-6


def test_an_imported_network_keeps_its_own_formulas_and_gains_clamps_inside_their_domains():
    logarithm = Formula(*np.array([[0], [0]]), "log", *np.array([[1.0], [1.02], [1.0]]))
    wave = Formula(*np.array([[1], [1]]), "sin", *np.array([[0.5], [0.0], [2.0]]))
    first = Layer((logarithm, wave, spline_edge(0, 0, np.square, -3, 3)), np.array([50.0, 0]))
    second = Layer(
        (
            spline_edge(0, 0, lambda h: np.sin(h), 40, 60),
            Dense(np.arange(2), np.arange(1), np.array([[0.1], [1.0]]), "silu"),
        ),
        np.zeros(1),
    )
    network = Network(2, (first, second))
    _, form = convert(network)
    assert spline_count(form.network) == 0
    assert relative_error(form, network, uniform(500, 2, seed=1)) < 0.004
    assert np.isfinite(form.network(uniform(500, 2) * 1e6)).all()
    kept = [term for term in form.network.layers[0].terms if 1 in term.sources]
    assert [(term.function, term.slope[0], term.gain[0]) for term in kept] == [("sin", 0.5, 2.0)]


def test_constant_inputs_and_flat_splines_become_constants():
    edges = (spline_edge(0, 0, np.cos), spline_edge(1, 0, np.ones_like), spline_edge(2, 0, np.exp))
    network, x = Network(3, (Layer(edges, np.zeros(1)),)), uniform(500, 3)
    x[:, 0] = 0.5
    _, form = convert(network, x)
    assert {int(s) for term in form.network.layers[0].terms for s in term.sources} == {2}
    assert form.network(x) == pytest.approx(network(x), abs=0.01)


def test_a_network_without_splines_is_its_own_symbolic_form():
    layer = Layer((Dense(np.arange(2), np.arange(1), np.ones((2, 1))),), np.ones(1))
    network = Network(2, (layer,))
    assert convert(network)[1].network is network


@pytest.mark.parametrize("seed", range(3))
def test_a_trained_classifier_keeps_its_accuracy_in_short_formulas(seed):
    data = dataset(*moons())
    spline = train_float(data, "kan", FloatOptions(hidden=(3,), seed=seed, epochs=12))
    form, fresh = symbolic_form(data, spline, seed), moons(20000, seed=1)
    assert accuracy(data, form, *fresh) > accuracy(data, spline, *fresh) - 0.003
    for layer in form.network.layers:
        terms = Counter()
        for term in layer.terms:
            assert not isinstance(term, Spline | Dense)
            if isinstance(term, Polynomial):
                assert term.coefficients.shape[2] <= 5
                rows, columns = np.nonzero(term.coefficients.any(axis=2))
                terms.update(zip(term.sources[rows], term.targets[columns], strict=True))
            else:
                terms.update(zip(term.sources, term.targets, strict=True))
        assert max(terms.values()) <= 3


def test_on_a_small_table_hardly_any_answer_changes():
    values, labels = make_blobs(5120, 6, centers=3, cluster_std=4, random_state=0)
    data = dataset(values[:120], labels[:120])
    spline = train_float(data, "kan", FloatOptions(hidden=(4,), epochs=10))
    answers = spline.network(data.schema.encode(values)).argmax(axis=1)
    assert accuracy(data, symbolic_form(data, spline), values, answers) > 0.998


def test_a_trained_regression_keeps_its_error_and_its_functions_their_domains():
    def outputs(x):
        return np.column_stack([np.exp(np.sin(3 * x[:, 0]) + x[:, 1] ** 2), x.sum(axis=1)])

    x, fresh = uniform(600, 2), uniform(3000, 2, seed=1)
    data = dataset(x, outputs(x) + np.random.default_rng(0).normal(0, 0.02, (600, 2)))
    spline = train_float(data, "kan", FloatOptions(hidden=(4,), epochs=30))
    form = symbolic_form(data, spline)
    before, after = (
        np.sqrt(np.mean((predict(data.schema, f, fresh) - outputs(fresh)) ** 2, axis=0) + 0.02**2)
        for f in (spline, form)
    )
    assert (after < 1.1 * before).all()
    network = form.network
    for layer, nodes in zip(network.layers, network.trace(fresh * 100), strict=False):
        for term in (term for term in layer.terms if isinstance(term, Formula)):
            low, high = FUNCTIONS[term.function].domain
            arguments = nodes[:, term.sources] * term.slope + term.offset
            assert ((low < arguments) & (arguments < high)).all()


def test_splines_that_nothing_reads_leave_the_output_alone():
    unread = one_edge(np.sin)
    network = Network(1, (*unread.layers, Layer((), np.array([2.0]))), unread.clamp)
    x = uniform(300, 1)
    data = dataset(x, x, columns=(Column("x"),))
    np.testing.assert_allclose(symbolic_form(data, Form(network)).network(x), 2.0)
