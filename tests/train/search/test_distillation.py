from dataclasses import replace

import numpy as np
import pytest

from kan2hls.data.dataset import Dataset, Rows
from kan2hls.model.network import Layer, Network
from kan2hls.model.schema import Column, Schema
from kan2hls.train.search.copies import Noise, copies, noise_for
from kan2hls.train.search.distillation import distil
from kan2hls.train.search.ordering import learn_axes
from kan2hls.train.search.teacher import fit_teacher


def test_copies_are_new_rows_of_the_same_kind(dataset):
    rows = dataset.train
    axes = learn_axes(dataset.schema, rows)
    values = copies(rows, axes, 1800, Noise(0.6, along=0.5), np.random.default_rng(0))
    originals = np.tile(rows.values, (2, 1))
    np.testing.assert_array_equal(np.isnan(values), np.isnan(originals))
    for column in (3, 4):
        assert set(values[:, column]) == set(originals[:, column])
        assert 0.05 < np.mean(values[:, column] != originals[:, column]) < 0.7


def test_noise_follows_a_class_only_where_its_columns_predict_each_other(dataset):
    rows = dataset.train
    axes = learn_axes(dataset.schema, rows)
    twins = rows.values.copy()
    twins[:, 1] = twins[:, 0] + 0.1 * twins[:, 1]
    loose = Rows(rows.values, np.arange(len(rows)) % 2)
    assert noise_for(loose, axes).along < 0.05
    assert noise_for(Rows(twins, loose.targets), axes).along > 0.7


def test_few_rows_are_all_learned_from(dataset, untrained):
    small = Dataset(
        dataset.schema, dataset.train.take(slice(80)), dataset.validation.take(slice(15))
    )
    lessons, exam = distil(small, untrained.network, 5000, seed=0)
    assert lessons.rows == 95 and exam.copies_only


def test_class_weights_shape_the_rewards(dataset, untrained):
    weighted = replace(dataset, class_weights=np.array([0.1, 0.1, 3.0]))
    lessons, exam = distil(weighted, untrained.network, 5000, seed=0)
    assert lessons.rewards[:, 2].sum() > 0.85 * lessons.rewards.sum()
    assert exam.rewards[:, 2].sum() > 0.85


def test_a_float_form_that_knows_the_validation_rows_is_only_half_of_the_teacher():
    rng = np.random.default_rng(0)
    rows = Rows(rng.standard_normal((400, 2)), rng.integers(2, size=400))
    split = (np.arange(300), np.arange(300, 400))

    def by_heart(features):
        return 20 * np.eye(2)[rows.targets[(features[:, :1] == rows.values[:, 0]).argmax(axis=1)]]

    teacher = fit_teacher(rows, [rows.values], [split], 2, by_heart, seed=0)
    assert teacher.weights[-1] == pytest.approx(0.5)


@pytest.mark.parametrize("validation_rows", [20, 100])
def test_a_thin_class_keeps_its_share_of_the_lessons(validation_rows):
    """One class lies along a line through the other's cloud, and noise takes copies off it."""
    rng = np.random.default_rng(0)
    labels = np.arange(110 + validation_rows) % 2
    cloud = rng.standard_normal((len(labels), 30))
    line = rng.standard_normal((len(labels), 1)) + 0.05 * cloud
    rows = Rows(np.where(labels[:, None], line, cloud), labels)
    schema = Schema(tuple(Column(f"x{i}") for i in range(30)), ("y",), ("cloud", "line"))
    dataset = Dataset(schema, rows.take(slice(110)), rows.take(slice(110, None)))
    lessons, _ = distil(dataset, Network(30, (Layer((), np.zeros(2)),)), 5000, seed=0)
    assert lessons.rewards[:, 1].sum() > 0.35 * lessons.rewards.sum()
