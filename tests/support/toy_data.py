"""Small Datasets and float Networks for the trainers and the symbolic pass."""

import numpy as np
from scipy.interpolate import make_interp_spline
from sklearn.datasets import make_moons

from kan2hls.circuit.inference import predict
from kan2hls.data.dataset import Dataset, Rows
from kan2hls.model.schema import Column, Schema
from kan2hls.model.terms import Spline


def dataset(values, targets, class_weights=None, columns=None):
    """Keep every fifth row for validation. Whole-number targets are classes."""
    columns = columns or tuple(
        Column(f"x{index}", float(cells.mean()), float(cells.std() or 1))
        for index, cells in enumerate(values.T)
    )
    if targets.dtype.kind == "i":
        schema = Schema(columns, ("y",), tuple(map(str, range(targets.max() + 1))))
    else:
        targets = targets.reshape(len(values), -1)
        schema = Schema(columns, tuple(f"y{index}" for index in range(targets.shape[1])))
    rows, held = Rows(values, targets), np.arange(len(values)) % 5 == 0
    return Dataset(schema, rows.take(~held), rows.take(held), class_weights)


def moons(count=1000, seed=0):
    return make_moons(count, noise=0.2, random_state=seed)


def uniform(count, columns, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, columns))


def accuracy(data, form, values, labels):
    return np.mean(predict(data.schema, form, values) == labels)


def spline_edge(source, target, function, low=-1.0, high=1.0, pieces=60):
    """Return a one-edge Spline that follows `function` from low to high, both included."""
    margin = (high - low) / 100
    x = np.linspace(low - margin, high + margin, pieces)
    fitted = make_interp_spline(x, function(x), k=5)
    return Spline(np.array([source]), np.array([target]), fitted.t[None], fitted.c[None, None])
