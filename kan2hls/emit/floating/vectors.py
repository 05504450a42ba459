"""Test vectors for a float design, each with the error that float32 may add to it."""

from dataclasses import dataclass, replace

import numpy as np

from kan2hls.emit.floating.plan import origin
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.network import Layer, Network
from kan2hls.model.schema import Schema
from kan2hls.model.terms import COMPILED_ROWS, Dense, Formula, Polynomial, Spline

MODEL_ROWS = RANDOM_ROWS = 256
# Further random rows, of which those that reach a new piece of a spline are kept. All rows
# together are too few to load Numba, which would double the time of an export.
SPARE_ROWS = COMPILED_ROWS - 1 - MODEL_ROWS - RANDOM_ROWS
# One unit in the last place of a float32, at its largest.
ROUNDING = 2.0**-23
TRIALS = 8
# Long sums round many times, and the vendor's functions are up to 4 units off.
MARGIN = 32
LARGEST_VALUE = 1e30

SCALED_FIELD = {Dense: "weights", Spline: "coefficients", Polynomial: "coefficients"}


@dataclass(frozen=True, eq=False)
class Vectors:
    inputs: Floats  # (n, columns) as the ports take them: float32 values, less each origin
    outputs: Floats  # (n, outputs) of the model in float64
    tolerance: Floats  # (n, outputs)


def vectors(schema: Schema, network: Network, samples: Floats) -> Vectors:
    """Evaluate the model on its own rows, and on random ones within and beyond their range."""
    random = np.random.default_rng(0)
    origins = np.array([origin(column) for column in schema.columns])
    samples = samples[random.permutation(len(samples))[:MODEL_ROWS]]
    with np.errstate(all="ignore"):
        values = np.concatenate([samples, _random_rows(schema, samples, random)])
        values = values[_covering(network, schema.encode(values), len(samples) + RANDOM_ROWS)]
        inputs = (values - origins).astype(np.float32).astype(np.float64)
        features = schema.encode(inputs + origins)
        trace = network.trace(features)
        trials = [_rounded(schema, network, features, random) for _ in range(TRIALS)]
        squares = np.nan_to_num((np.array(trials) - trace[-1]) ** 2, nan=0)
        tolerance = MARGIN * (np.sqrt(squares.mean(axis=0)) + ROUNDING * np.abs(trace[-1]))
    # A row far outside the data may overflow float32, or leave a function's domain.
    sound = (np.abs(np.hstack([*trace, tolerance])) < LARGEST_VALUE).all(axis=1)
    sound &= ~np.isinf(inputs).any(axis=1)
    return Vectors(inputs[sound], trace[-1][sound], tolerance[sound] + 1 / LARGEST_VALUE)


def _random_rows(schema: Schema, samples: Floats, random: np.random.Generator) -> Floats:
    """Draw every category, missing cells where they are allowed, and numbers past both ends."""
    count = RANDOM_ROWS + SPARE_ROWS
    rows = np.empty((count, len(schema.columns)))
    reach = random.choice([1.0, 1.0, 1.0, 1.5, 3.0], count)
    for cells, seen, column in zip(rows.T, samples.T, schema.columns, strict=True):
        if column.levels:
            cells[:] = random.integers(column.levels, size=count)
            cells[: column.levels] = random.permutation(column.levels)[:count]
        else:
            ends = np.append(seen, [column.center - column.spread, column.center + column.spread])
            low, high = np.nanmin(ends), np.nanmax(ends)
            # A quarter of the cells crowd towards the ends, where graded knots are closest.
            inward = random.random(count) ** random.choice([1, 1, 1, 8], count)
            outward = reach * (1 - inward) * random.choice([-1, 1], count)
            cells[:] = (low + high + (high - low) * outward) / 2
        if column.missing:
            cells[random.random(count) < 0.1] = np.nan
    return rows


def _covering(network: Network, features: Floats, first: int) -> Ints:
    """Return the `first` rows, and each later one that is the first to reach a spline's piece."""
    rows = [np.arange(first)]
    for layer, nodes in zip(network.layers, network.trace(features), strict=False):
        for term in layer.terms:
            if isinstance(term, Spline):
                for source, knots in zip(term.sources, term.knots, strict=True):
                    # A piece's higher powers matter only well inside it, so each half counts.
                    marks = np.sort(np.append(knots, (knots[1:] + knots[:-1]) / 2))
                    halves = np.searchsorted(marks, nodes[:, source], side="right")
                    rows.append(np.unique(halves, return_index=True)[1])
    return np.unique(np.concatenate(rows))


def _rounded(
    schema: Schema, network: Network, features: Floats, random: np.random.Generator
) -> Floats:
    """Evaluate with every constant and every node off by up to a float32 rounding.

    The result strays as far as the model itself amplifies rounding. It owes nothing to the
    generated code, so a fault there cannot widen its own tolerance.
    """

    def error(size: Floats) -> Floats:
        return ROUNDING * size * random.uniform(-1, 1, size.shape)

    def disturb(layer: Layer) -> Layer:
        terms, sizes = [], np.abs(layer.bias)
        for term in layer.terms:
            names = ("offset", "gain") if isinstance(term, Formula) else (SCALED_FIELD[type(term)],)
            constants = {name: getattr(term, name) for name in names}
            terms.append(replace(term, **{name: c + error(c) for name, c in constants.items()}))
            # A function or a piece can be near 0 and still err in proportion to its constants.
            if isinstance(term, Formula):
                np.add.at(sizes, term.targets, np.abs(term.gain))
            elif isinstance(term, Spline):
                sizes[term.targets] += np.abs(term.coefficients).max(axis=2).sum(axis=0)
        return replace(layer, terms=tuple(terms), bias=layer.bias + error(sizes))

    columns = [schema.columns[feature.column] for feature in schema.features]
    centers = np.array([1 + abs(c.center - origin(c)) / c.spread for c in columns])
    nodes = features.T + error(np.abs(features.T) + centers[:, None])
    nodes = network.clamp(nodes) if network.clamp else nodes
    for layer in network.layers:
        nodes = disturb(layer)(nodes + error(nodes))
    return nodes.T
