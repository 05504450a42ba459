import numpy as np
import pytest

from kan2hls.data.dataset import Dataset, Rows
from kan2hls.model.model import Form
from kan2hls.model.network import Layer, Network
from kan2hls.model.schema import Column, Schema


def rows_of(count, seed):
    """Three classes, from a slanted boundary, a category and a missing cell."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.standard_normal((3, count))
    colour, step = rng.integers(5, size=count), rng.integers(4, size=count) * 10.0
    absent = rng.random(count) < 0.15
    labels = np.where(absent | (colour == 3), 2, a + b > 0)
    return Rows(np.column_stack([a, b, np.where(absent, np.nan, noise), colour, step]), labels)


@pytest.fixture(scope="package")
def dataset():
    columns = (
        Column("a"),
        Column("b"),
        Column("noise", missing=True),
        Column("colour", categories=tuple("rgbyk")),
        Column("step", center=15, spread=11),
    )
    return Dataset(Schema(columns, ("y",), tuple("xyz")), rows_of(900, 0), rows_of(200, 1))


@pytest.fixture(scope="package")
def fresh():
    return rows_of(2000, 2)


@pytest.fixture(scope="package")
def untrained(dataset):
    """A float form that knows nothing: the search must not depend on it."""
    return Form(Network(len(dataset.schema.features), (Layer((), np.zeros(3)),)))
