"""The spline edges of a float Network as weighted points, over the ranges that clamps enforce."""

from dataclasses import dataclass, fields, replace

import numpy as np

from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.edges import edge_values, spline_mask
from kan2hls.model.network import Clamp, Layer, Network

# Half of an edge's points follow its rows, and half are even.
POINTS = 128
# The share of an edge's weight that is spread evenly, so that its formula holds where no rows lie.
EVEN_WEIGHT = 0.01
# A node is followed past the range of its rows by the widest of these that its edges allow.
MARGINS = (0.25, 0.05)


@dataclass(frozen=True, eq=False)
class Curves:
    """Edges in the order of layer, source and target. Straying by r costs sum(weights * r**2)."""

    layer: Ints  # (E,)
    source: Ints
    target: Ints
    low: Floats  # (E,), the range of the source
    high: Floats
    x: Floats  # (E, POINTS)
    y: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.layer)

    def take(self, index: np.ndarray) -> "Curves":
        return Curves(*(getattr(self, field.name)[index] for field in fields(self)))

    @property
    def width(self) -> Floats:
        return np.where(self.high > self.low, self.high - self.low, 1)

    @property
    def reach(self) -> Floats:
        """Return the largest size of each source, or 1 if that is 0."""
        reach = np.maximum(abs(self.low), abs(self.high))
        return np.where(reach > 0, reach, 1)


def with_clamps(network: Network, features: Floats) -> Network:
    """Return the Network with every node that a spline reads held near the range of its rows."""
    clamps = [network.clamp, *(layer.clamp for layer in network.layers)]
    for index, (layer, nodes) in enumerate(
        zip(network.layers, network.trace(features), strict=False)
    ):
        given = clamps[index] or Clamp.unbounded(nodes.shape[1])
        low, high = given.low.copy(), given.high.copy()
        for source in np.flatnonzero(spline_mask(layer, nodes.shape[1]).any(axis=1)).tolist():
            # The inputs' own clamp is the model's stated range.
            if index or not np.isfinite(high[source] - low[source]):
                wanted = _safe_range(layer, source, nodes[:, source])
                low[source], high[source] = np.clip(wanted, low[source], high[source])
        if np.isfinite([low, high]).any():
            clamps[index] = Clamp(low, high)
    layers = [replace(layer, clamp=c) for layer, c in zip(network.layers, clamps[1:], strict=True)]
    return Network(network.inputs, tuple(layers), clamps[0])


def sample(network: Network, features: Floats, sensitivities: list[Floats]) -> Curves:
    """Sample the spline edges. `sensitivities` has the loss's bend by each layer's (sums, n)."""
    clamps = [network.clamp, *(layer.clamp for layer in network.layers)]
    edges = []
    for index, (layer, nodes) in enumerate(
        zip(network.layers, network.trace(features), strict=False)
    ):
        mask, clamp = spline_mask(layer, nodes.shape[1]), clamps[index]
        for source in np.flatnonzero(mask.any(axis=1)).tolist():
            assert clamp, "with_clamps bounds what a spline reads"
            low, high, rows = clamp.low[source], clamp.high[source], nodes[:, source]
            usual = np.quantile(rows, np.linspace(0, 1, POINTS // 2), method="nearest")
            # Between the two values of a flag, an edge means nothing.
            flag = np.isin(rows, usual[[0, -1]]).all()
            x = np.sort(np.append(usual, usual if flag else np.linspace(low, high, POINTS // 2)))
            nearest = np.searchsorted((x[1:] + x[:-1]) / 2, rows)
            y = _values(layer, source, x)
            for target in np.flatnonzero(mask[source]):
                weights = np.bincount(nearest, sensitivities[index][target], POINTS)
                weights += EVEN_WEIGHT * weights.sum() / POINTS + 1e-100
                edges.append((index, source, target, low, high, x, y[target], weights))
    curves = Curves(*map(np.array, zip(*edges, strict=True)))
    return replace(curves, y=np.nan_to_num(curves.y, posinf=0, neginf=0))


def _safe_range(layer: Layer, source: int, rows: Floats) -> list[float]:
    """Return the range of the rows, with margins that hold no pole and no end of a domain."""
    low, high = rows.min(), rows.max()
    inside = _values(layer, source, np.linspace(low, high, POINTS))
    middle, swing = inside.mean(axis=1, keepdims=True), np.ptp(inside, axis=1, keepdims=True)
    ends = []
    for end, outwards in ((low, low - high), (high, high - low)):
        for margin in MARGINS:
            beyond = _values(layer, source, np.linspace(end, end + margin * outwards, POINTS // 4))
            if (abs(beyond - middle) <= 4 * swing).all():
                end += margin * outwards
                break
        ends.append(end)
    return ends


def _values(layer: Layer, source: int, x: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return edge_values(layer, source, x)
