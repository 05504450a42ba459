"""Points labelled by a solved model, from which its other forms are made."""

import numpy as np

from kan2hls.data.dataset import Dataset, Rows
from kan2hls.model.arrays import Floats
from kan2hls.model.model import Model
from kan2hls.model.network import Network
from kan2hls.model.schema import Schema
from kan2hls.model.terms import Spline

ROWS = 20_000
# Of each axis's coordinates, the share that lies on its ends, and the share that follows its knots.
ON_ENDS, BY_KNOTS = 0.01, 0.15


def dataset(model: Model) -> Dataset:
    """Return training rows that also seek out edges and dense knots, and even validation rows."""
    generator, network = np.random.default_rng(0), model.forms["float"].network
    even = _in_units(model.schema, generator.random((ROWS, network.inputs)))
    train, validation = (
        Rows(values, network(model.schema.encode(values)))
        for values in (points(model.schema, network, ROWS, generator), even)
    )
    return Dataset(model.schema, train, validation)


def points(schema: Schema, network: Network, count: int, generator: np.random.Generator) -> Floats:
    """Return the domain's corners, then random points: (count, axes) in the user's units."""
    unit = generator.random((count, network.inputs))
    for term in network.layers[0].terms:
        if isinstance(term, Spline):
            for axis, knots in zip(term.sources, term.knots, strict=True):
                breaks = np.unique(np.clip(knots, 0, 1))
                dense = generator.random(count) < BY_KNOTS
                unit[dense, axis] = np.interp(
                    unit[dense, axis], np.linspace(0, 1, len(breaks)), breaks
                )
    ends = generator.random(unit.shape) < ON_ENDS
    unit[ends] = unit[ends].round()
    corners = np.array(list(np.ndindex((2,) * network.inputs)))
    unit[: len(corners)] = corners
    return _in_units(schema, unit)


def _in_units(schema: Schema, unit: Floats) -> Floats:
    return unit * [c.spread for c in schema.columns] + [c.center for c in schema.columns]
