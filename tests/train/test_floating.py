import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.datasets import make_blobs, make_classification

from kan2hls.circuit.inference import predict
from kan2hls.errors import InputError
from kan2hls.model.schema import Column
from kan2hls.model.terms import Spline
from kan2hls.train import objective
from kan2hls.train.floating import FloatOptions, train_float
from tests.support.toy_data import accuracy, dataset, moons, uniform

MOONS = dataset(*moons())


@pytest.mark.parametrize(
    ("kind", "shape"),
    [("kan", (2, 2, 1)), ("kan", (2, 3, 3, 2)), ("kan", (2, 1)), ("mlp", (2, 8, 4, 1))],
)
def test_learns_moons_in_the_shape_asked_for(kind, shape):
    form = train_float(MOONS, kind, FloatOptions(shape, epochs=20))
    assert form.network.shape == shape
    assert accuracy(MOONS, form, *moons(5000, seed=1)) > 0.96
    losses = form.metrics.curves
    assert len(losses["train"]) == len(losses["validation"])
    assert losses["train"][-1] < losses["train"][0]


def test_the_seed_decides_the_model_and_torch_is_left_as_it_was():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first, again, other = (
        train_float(MOONS, "kan", FloatOptions(seed=seed, epochs=2)).network(uniform(9, 2))
        for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).all()
    assert torch.equal(state, torch.get_rng_state())
    assert threads == torch.get_num_threads()


def test_regression_gives_each_output_in_its_units_and_follows_a_little_beyond_its_rows():
    def outputs(x):
        return np.column_stack([1e9 + 1e6 * (x[:, 0] + x[:, 1] ** 2), 1e-9 * np.sin(2 * x[:, 0])])

    data = dataset(x := uniform(600, 2), outputs(x))
    form = train_float(data, "kan", FloatOptions(epochs=40))

    def error(x):
        return (predict(data.schema, form, x) - outputs(x)) / data.train.targets.std(axis=0)

    assert error(uniform(500, 2, seed=1)).std(axis=0).max() < 0.02
    assert abs(error(np.array([[1.1, 0], [0, -1.1], [-1.05, 1.05]]))).max() < 0.1
    far = predict(data.schema, form, np.array([[1e3, 0], [1e30, 0]]))
    assert np.isfinite(far).all()
    assert (far[0] == far[1]).all()


def test_a_dozen_classes():
    values, labels = make_blobs(1500, 5, centers=12, random_state=0)
    data = dataset(values[:600], labels[:600])
    form = train_float(data, "kan", FloatOptions(epochs=10))
    assert accuracy(data, form, values[600:], labels[600:]) > 0.97


def five_classes(seed):
    return make_classification(
        5300,
        6,
        n_informative=6,
        n_redundant=0,
        n_classes=5,
        n_clusters_per_class=1,
        random_state=seed,
    )


def test_a_kan_too_narrow_for_its_classes_gains_from_a_teacher():
    gains = []
    for values, labels in map(five_classes, range(4)):
        data, fresh = dataset(values[:300], labels[:300]), (values[300:], labels[300:])
        quick, taught = (
            accuracy(data, train_float(data, "kan", FloatOptions(hidden=(3,), quick=quick)), *fresh)
            for quick in (True, False)
        )
        gains.append(taught - quick)
    assert np.mean(gains) > 0


def test_a_taught_kan_still_follows_the_class_weights():
    values, labels = five_classes(0)

    def recall(weight):
        data = dataset(values[:2000], labels[:2000], np.array([weight, 1, 1, 1, 1]))
        form = train_float(data, "kan", FloatOptions(hidden=(2,)))
        return accuracy(data, form, values[labels == 0], 0)

    assert recall(5.0) > recall(0.2) + 0.2


def test_a_wide_table_is_learned_from_its_two_useful_columns():
    x = uniform(2500, 40)
    labels = (x[:, 0] ** 2 + x[:, 1] + np.random.default_rng(1).normal(0, 0.2, 2500) > 0.3) * 1
    data = dataset(x[:500], labels[:500])
    form = train_float(data, "kan", FloatOptions(hidden=(4,)))
    assert accuracy(data, form, x[500:], labels[500:]) > 0.88


def test_categories_get_straight_edges_and_odd_columns_do_no_harm():
    random = np.random.default_rng(0)
    level, number = random.integers(3, size=400), random.normal(size=400)
    sparse = np.where(np.arange(400) % 97 == 1, random.normal(size=400), 0)
    values = np.column_stack([level, number, np.full(400, 7.0), sparse])
    values[::9, 1] = np.nan
    labels = ((level == 1) ^ np.isnan(values[:, 1])) * 1
    columns = (
        Column("kind", categories=("a", "b", "c")),
        Column("number", missing=True),
        Column("constant", 7.0),
        Column("sparse"),
    )
    data = dataset(values, labels, columns=columns)
    form = train_float(data, "kan", FloatOptions(epochs=10))
    assert accuracy(data, form, values, labels) == 1
    splined = [term.sources for term in form.network.layers[0].terms if isinstance(term, Spline)]
    assert {int(source) for sources in splined for source in sources} <= {3, 6}


def test_class_weights_trade_accuracy_for_the_recall_of_a_rare_class():
    random = np.random.default_rng(0)
    labels = (random.random(3000) < 0.04) * 1
    values = random.normal(size=(3000, 2)) + labels[:, None]

    def recall(weights):
        data = dataset(values, labels, weights)
        form = train_float(data, "kan", FloatOptions(epochs=5))
        return accuracy(data, form, values[labels == 1], 1)

    assert recall(None) < 0.3
    assert recall(0.5 / np.array([0.96, 0.04])) > 0.65


def test_the_validation_score_is_from_before_those_rows_are_trained_on():
    values, labels = moons(300)
    data = dataset(values, labels)
    # Only the validation rows show that everything far to the right is of class 0.
    island = replace(data.validation, values=data.validation.values / 9 + [3, 0])
    data = replace(data, validation=replace(island, targets=island.targets * 0))
    form = train_float(data, "kan", FloatOptions(epochs=10))
    assert form.metrics.scores["validation_accuracy"] < accuracy(data, form, island.values, 0)


def test_a_table_too_large_to_expand_at_once_is_learned_in_blocks(monkeypatch):
    monkeypatch.setattr(objective, "BLOCK_VALUES", 1)
    values, labels = moons(3000)
    order = np.argsort(labels)
    data = dataset(values[order], labels[order])
    form = train_float(data, "kan", FloatOptions(epochs=10))
    assert accuracy(data, form, *moons(5000, seed=1)) > 0.96


@pytest.mark.parametrize("method", ["default", "tran"])
def test_a_loss_that_turns_nan_leaves_the_last_good_model_and_says_so(monkeypatch, method):
    loss, calls = objective.Objective.loss, iter(range(10**6))
    monkeypatch.setattr(
        objective.Objective,
        "loss",
        lambda self, batch: loss(self, batch) * (1 if next(calls) < 70 else np.nan),
    )
    form = train_float(MOONS, "mlp", FloatOptions(method=method))
    epochs = len(form.metrics.curves["train"])
    assert epochs
    assert form.metrics.notes[0] == (
        f"The loss stopped being finite in epoch {epochs + 1}, so training ended there, "
        "with the best finite state before it."
    )
    assert np.isfinite(form.network(uniform(9, 2))).all()


@pytest.mark.parametrize(
    ("kind", "method"), [("kan", "tran-mse"), ("kan", "tran"), ("mlp", "tran")]
)
def test_the_papers_method_runs_every_epoch(kind, method):
    form = train_float(MOONS, kind, FloatOptions(hidden=(8,), method=method, epochs=6))
    losses = form.metrics.curves["train"]
    assert len(losses) == 6
    assert losses[-1] < losses[0]
    if kind == "kan":
        assert accuracy(MOONS, form, *moons(5000, seed=1)) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"shape": (3, 4, 5)},
            "The shape 3,4,5 does not fit the table, which has 2 inputs and 2 classes. Use 2,4,1.",
        ),
        ({"hidden": (0,)}, "The shape 2,0,1 is out of range. Give at most 14 hidden layers, each"),
        ({"hidden": (900, 900)}, "has more than 2,000,000 parameters, the limit. Use narrower"),
        ({"grid": 2.5}, "The grid is 2.5. Give a whole number from 1 to 200."),
        ({"order": 0}, "The order is 0. Give a whole number from 1 to 10."),
        ({"method": "sgd"}, "There is no method 'sgd'. Choose default, tran, tran-mse."),
        ({"device": "abacus"}, "torch cannot use the device 'abacus' ("),
        ({"device": "cuda:99"}, "torch cannot use the device 'cuda:99' ("),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        train_float(MOONS, "kan", FloatOptions(**options))
