"""The terms and layers that the importers build from plain arrays."""

from dataclasses import replace

import numpy as np

from kan2hls.errors import InputError
from kan2hls.importers.activations import IDENTITY, Activation
from kan2hls.model.arrays import Floats
from kan2hls.model.network import Layer
from kan2hls.model.terms import Dense, Spline, Term


def dense_terms(activation: Activation, weights: Floats) -> tuple[Dense, ...]:
    """Return the terms of activation(x) @ weights, for weights (inputs, outputs)."""
    sources, targets = np.flatnonzero(weights.any(axis=1)), np.arange(weights.shape[1])
    return tuple(
        Dense(sources, targets, gain * weights[sources], function)
        for function, gain in activation.items()
        if gain and len(sources)
    )


def kan_terms(
    base: Activation, weights: Floats, knots: Floats, coefficients: Floats
) -> tuple[Term, ...]:
    """Return base plus spline edges: weights (I, O), knots (I, K), coefficients (I, O, basis)."""
    steps = np.diff(knots)
    if knots.shape[1] <= coefficients.shape[2] or (steps < 0).any():
        raise InputError("its grid does not match its coefficients, or is not in order.")
    # A constant input collapses its knots to one point, and its splines are then zero.
    sources = np.flatnonzero(steps.any(axis=1) & coefficients.any(axis=(1, 2)))
    if not steps[sources].all():
        raise InputError(
            "its grid has repeated knots, at which its library does not compute a B-spline. "
            "Update the grid with grid_eps above 0, and save it again."
        )
    spline = Spline(sources, np.arange(weights.shape[1]), knots[sources], coefficients[sources])
    return (*dense_terms(base, weights), *([spline] if len(sources) else []))


def with_bias(layer: Layer, bias: Floats) -> tuple[Layer, ...]:
    """Add `bias` to each node. Only a bias on a product needs a second layer."""
    groups = layer.groups or tuple((node,) for node in range(layer.width))
    if any(shift and len(group) > 1 for shift, group in zip(bias, groups, strict=True)):
        return layer, Layer(dense_terms(IDENTITY, np.eye(layer.width)), bias)
    shifted = layer.bias.copy()
    shifted[[group[0] for group in groups]] += bias
    return (replace(layer, bias=shifted),)
