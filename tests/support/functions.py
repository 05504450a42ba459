"""Float forms of known functions, and rows that they label."""

import numpy as np
from scipy.interpolate import make_interp_spline

from kan2hls.circuit.inference import predict
from kan2hls.data.dataset import Dataset, Rows
from kan2hls.model import splines
from kan2hls.model.model import Form
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.schema import Column, Schema
from kan2hls.model.terms import Dense, Spline

EVEN = np.linspace(0, 1, 65)


def spline(source, targets, functions, breaks=EVEN):
    """Return a term that follows each of `functions` between the `breaks`, both ends included."""
    knots = splines.extend(breaks, 3)
    x = np.sort(np.concatenate([breaks, (breaks[[0, -2]] + breaks[[1, -1]]) / 2]))
    fitted = make_interp_spline(x, np.transpose([f(x) for f in functions]), t=knots)
    return Spline(np.array([source]), np.array(targets), knots[None], fitted.c.T[None])


def dense(weights, activation="identity"):
    weights = np.array(weights, dtype=float)
    return Dense(*map(np.arange, weights.shape), weights, activation)


def separable(*factors, breaks=EVEN):
    """Return the sum over r of the product of factors[axis][r], on the unit cube."""
    axes, rank = len(factors), len(factors[0])
    places = np.arange(axes * rank).reshape(axes, rank)
    terms = tuple(spline(axis, places[axis], factors[axis], breaks) for axis in range(axes))
    products = Layer(terms, np.zeros(places.size), tuple(map(tuple, places.T.tolist())))
    total = Layer((dense(np.ones((rank, 1))),), np.zeros(1))
    return Form(Network(axes, (products, total), Clamp(np.zeros(axes), np.ones(axes))))


def plain_schema(form):
    inputs, *_, outputs = form.network.shape
    return Schema(tuple(map(Column, "xyzt"[:inputs])), tuple("uvw"[:outputs]))


def labelled(schema, form, values, noise=0.0):
    """Return a Dataset of the form's own answers, with `noise` times their spread added."""
    targets = predict(schema, form, values)
    targets += np.random.default_rng(1).normal(0, noise, targets.shape) * targets.std(axis=0)
    rows, cut = Rows(values, targets), len(values) * 4 // 5
    return Dataset(schema, rows.take(slice(cut)), rows.take(slice(cut, None)))
