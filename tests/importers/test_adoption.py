import numpy as np
import pytest
import torch
from torch import nn

from kan2hls.data.dataset import Dataset, Rows
from kan2hls.errors import InputError
from kan2hls.importers import ImportOptions, adopt, load
from kan2hls.model.schema import Column, Schema
from tests.support.checkpoints import assert_matches, points

X = points(3)
LEARNED = (Column("a", 5.0, 2.0), Column("b", -1.0, 0.1, heavy_tailed=True), Column("c"))


def dataset(classes=(), columns=LEARNED):
    rows = Rows(X.astype(float), (X[:, 0] > 0).astype(int) if classes else X[:, :1])
    return Dataset(Schema(columns, ("y",), classes), rows, rows)


def mlp(inputs, outputs, *head):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(inputs, 4), nn.ReLU(), nn.Linear(4, outputs), *head)


def outputs(model, data, **options):
    adopted, form = adopt(load(model, ImportOptions(**options)), data)
    return form.network(adopted.schema.encode(X))


def test_the_columns_reach_the_model_as_they_are():
    model = mlp(3, 1)
    assert_matches(outputs(model, dataset()), model, X)


def test_the_users_scaling_and_choice_of_columns():
    model = mlp(2, 1)
    found = outputs(model, dataset(), input_id=(2, 0), input_mean=(1, 2, 3), input_std=(4,))
    assert_matches(found, model, ((X - np.float32([1, 2, 3])) / 4)[:, [2, 0]])


@pytest.mark.parametrize(("width", "head"), [(1, nn.Sigmoid()), (2, nn.Softmax(1))])
def test_a_classifier_keeps_its_scores_before_the_probabilities(width, head):
    model = mlp(3, width, head)
    assert_matches(outputs(model, dataset(("no", "yes"))), model[:-1], X)


def test_a_regression_keeps_its_final_sigmoid():
    model = mlp(3, 1, nn.Sigmoid())
    assert_matches(outputs(model, dataset()), model, X)


@pytest.mark.parametrize(("gain", "bias"), [(0.15, 0.5), (0.15, 0.0), (5.0, 0.0)])
def test_one_output_is_cut_at_a_half_if_it_fits_the_labels_and_else_at_zero(gain, bias):
    state = {"0.weight": torch.tensor([[gain, 0, 0]]), "0.bias": torch.tensor([bias])}
    assert np.array_equal(outputs(state, dataset(("no", "yes")))[:, 0] > 0, X[:, 0] > 0)


@pytest.mark.parametrize(
    ("model", "data", "options", "message"),
    [
        (mlp(2, 1), dataset(), {}, "The model has 2 inputs, and the table has 3"),
        (mlp(2, 1), dataset(), {"input_id": (0, 3)}, "--input-id needs 2 numbers from 0 to 2"),
        (mlp(3, 1), dataset(), {"input_mean": (1, 2)}, "--input-mean has 2 values"),
        (mlp(3, 1), dataset(), {"input_std": (0,)}, "--input-std positive ones"),
        (mlp(3, 3), dataset(("no", "yes")), {}, "3 outputs, and 'y' has 2 classes"),
        (mlp(3, 2), dataset(), {}, "Give one --label for each"),
        (mlp(3, 1, nn.Softmax(1)), dataset(), {}, "ends in a softmax"),
        (mlp(1, 1), dataset(columns=(Column("a", categories=("p", "q")),)), {}, "has categories"),
        (mlp(1, 1), dataset(columns=(Column("a", missing=True),)), {}, "has missing cells"),
    ],
)
def test_a_model_that_does_not_match_the_table(model, data, options, message):
    with pytest.raises(InputError, match=message):
        outputs(model, data, **options)


@pytest.mark.parametrize("classes", [(), ("no", "yes")])
def test_an_assumed_activation_that_the_table_contradicts_is_refused(classes):
    def labelled_by(model):
        scores = model(torch.tensor(X, dtype=torch.float32)).detach().numpy().astype(float)
        rows = Rows(X.astype(float), (scores[:, 0] > 0).astype(int) if classes else scores)
        return Dataset(Schema(LEARNED, ("y",), classes), rows, rows)

    usual = mlp(3, 1)
    usual[2].bias.data[:] = 0
    other = nn.Sequential(usual[0], nn.Tanh(), usual[2])
    assert_matches(outputs(usual.state_dict(), labelled_by(usual)), usual, X)
    with pytest.raises(InputError, match="fits tanh far better than the usual relu"):
        outputs(other.state_dict(), labelled_by(other))
    assert_matches(outputs(other.state_dict(), labelled_by(other), activation="tanh"), other, X)
