"""Knots fitted to the data, and the combinations of B-splines that training adjusts.

The combinations run from a straight line to the roughest spline, each scaled down by its
roughness. So a plain penalty on the weights favours smooth edges, and smooth shapes are learned
first. Where no rows lie, an edge carries on straight.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.special import ndtri

from kan2hls.model import splines
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.network import Clamp
from kan2hls.train.layer import Basis

# Hidden nodes are clamped to this range, which their knots span; training scales them to suit.
HIDDEN_RANGE = 3.0
HIDDEN_STIFFNESS = 0.2
# Hidden edges move faster than the first layer's, since class scores grow larger than nodes.
HIDDEN_GAIN = 4.0
# The share of even spacing in an input's knots. The rest follows the quantiles of its values.
EVEN_SHARE = 0.3


@dataclass(frozen=True)
class Grid:
    """Splines of `intervals` pieces and degree `order`. `stiffness` is the input edges'."""

    intervals: int
    order: int
    stiffness: float


def input_basis(grid: Grid, sample: Floats, clamp: Clamp, inputs: Ints) -> Basis:
    """Return the Basis for the columns `inputs` of sample (n, features). It spans their clamps."""
    levels = np.linspace(0, 1, grid.intervals + 1)
    knots, mixing = [], []
    for index in inputs:
        ordered = np.sort(sample[:, index])
        values = ordered[np.linspace(0, len(ordered) - 1, 257).round().astype(int)]
        even = np.interp(levels, [0, 1], np.quantile(np.unique(values), [0.01, 0.99]))
        breaks = EVEN_SHARE * even + (1 - EVEN_SHARE) * np.quantile(values, levels)
        breaks[[0, -1]] = clamp.low[index], clamp.high[index]
        knots.append(splines.extend(breaks, grid.order))
        mixing.append(_modes(knots[-1], grid.order, values, grid.stiffness))
    return Basis(np.array(knots), grid.order, np.array(mixing))


def hidden_basis(grid: Grid, nodes: int) -> Basis:
    """Return the Basis for hidden nodes, which are taken to be about normal."""
    knots = splines.extend(np.linspace(-1, 1, grid.intervals + 1) * HIDDEN_RANGE, grid.order)
    values = ndtri(np.linspace(0.01, 0.99, 99)) * HIDDEN_RANGE / 2.5
    mixing = _modes(knots, grid.order, values, HIDDEN_STIFFNESS) * HIDDEN_GAIN
    return Basis(np.tile(knots, (nodes, 1)), grid.order, np.tile(mixing, (nodes, 1, 1)))


def _modes(knots: Floats, order: int, values: Floats, stiffness: float) -> Floats:
    """Return splines of mean zero over `values`, with variance + stiffness * roughness = 1."""
    functions = splines.basis(knots, order, values)
    mean = functions.mean(axis=0)
    variance = np.cov(functions.T, bias=True)
    # Roughness is the change of slope between coefficients, each placed at its Greville abscissa.
    places = np.convolve(knots[1:-1], np.ones(order) / order, "valid") / values.std()
    slopes = np.diff(np.eye(len(mean)), axis=0) / np.diff(places)[:, None]
    bends = np.diff(slopes, axis=0)
    norm = variance + stiffness * bends.T @ bends + np.outer(mean, mean)
    norm += 1e-12 * np.trace(norm) * np.eye(len(mean))
    modes = eigh(variance, norm)[1].T[:0:-1]
    return modes - (modes @ mean)[:, None]
