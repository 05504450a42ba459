import numpy as np
import pytest

from kan2hls.data.dataset import Dataset, Rows
from kan2hls.model.model import Form, Metrics
from kan2hls.model.network import Layer, Network
from kan2hls.model.schema import Column, Schema
from kan2hls.train.scoring import choose_vectors, describe, scored

# Answers 1 whatever it reads: the second class, or the number 1.
CONSTANT = Network(1, (Layer((), np.ones(1)),))


def rows(targets):
    return Rows(np.zeros((len(targets), 1)), np.array(targets))


def test_a_classifier_gets_its_accuracy_with_the_recall_of_each_class():
    schema = Schema((Column("x"),), ("y",), ("no", "yes"))
    form = scored(Form(CONSTANT), Dataset(schema, rows([0, 1]), rows([0, 1])), rows([0, 1, 1, 1]))
    assert form.metrics.confusion.tolist() == [[0, 1], [0, 3]]
    assert describe(schema, form) == [
        "accuracy 75.00%, validation accuracy 50.00%, 1 parameters, 0.0 s",
        "Recall: 'no' 0.0%, 'yes' 100.0%",
    ]


def test_a_trainers_validation_score_stands_and_no_test_rows_give_no_test_score():
    dataset = Dataset(Schema((Column("x"),), ("y",), ("no", "yes")), rows([0, 1]), rows([1]))
    form = Form(CONSTANT, metrics=Metrics({"validation_accuracy": 0.9}))
    assert scored(form, dataset, rows([])).metrics.scores == {"validation_accuracy": 0.9}


def test_a_regression_error_is_relative_to_the_spread_of_the_training_rows():
    dataset = Dataset(Schema((Column("x"),), ("y",)), rows([[-4.0], [4.0]]), rows([[2.0]]))
    scores = scored(Form(CONSTANT), dataset, rows([[-1.0], [3.0]])).metrics.scores
    assert scores == pytest.approx({"validation_error": 0.25, "error": 0.5})


def test_vectors_cover_rare_classes_categories_missing_cells_and_extremes():
    values = np.stack([np.arange(20_000.0), np.zeros(20_000)], axis=1)
    values[5000, 1], values[6000, 1] = 1, np.nan
    targets = (np.arange(20_000) == 7000).astype(int)
    columns = (Column("x"), Column("c", categories=("a",), rare=("b",), missing=True))
    train = Rows(values, targets)
    vectors = choose_vectors(Dataset(Schema(columns, ("y",), ("no", "yes")), train, train), seed=0)
    assert {0, 5000, 6000, 7000, 19_999} <= set(vectors[:, 0])
    assert 250 <= len(vectors) <= 256
