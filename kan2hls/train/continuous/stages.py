"""A float Network restated as the two things that its circuit does: sum edges, and multiply pairs.

The first stage reads raw columns. It takes in the schema's encoding and every layer whose nodes
depend on one column each, so that a per-axis network of any depth becomes one edge per output.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.model.edges import edge_mask, edge_values
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.schema import Schema
from kan2hls.model.terms import Dense

# The edges that leave one source: (n,) -> (sums, n).
Curves = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Sums:
    """nodes = clamp(bias + the curves of every source)."""

    curves: tuple[Curves, ...]
    bias: Floats
    clamp: Clamp

    def __call__(self, x: Floats) -> Floats:
        sums = sum(curves(row) for curves, row in zip(self.curves, x, strict=True))
        return self.clamp(sums + self.bias[:, None])


@dataclass(frozen=True, eq=False)
class Products:
    """nodes = clamp(product of each group). A group has one or two sources, and shares none."""

    groups: tuple[tuple[int, ...], ...]
    clamp: Clamp

    def __call__(self, x: Floats) -> Floats:
        return self.clamp(np.stack([x[list(group)].prod(axis=0) for group in self.groups]))


Stage = Sums | Products


def stages(schema: Schema, network: Network, row: Floats) -> list[Stage]:
    """Return stages that take raw values (columns, n) to outputs. `row` is any one valid row."""
    depth, reach = _separate_layers(schema, network)
    layers = network.layers[depth:]
    nodes = network.trace(schema.encode(row[None]))
    curves = [
        _column_curves(schema, network, depth, column, np.flatnonzero(sources), nodes[0][0])
        for column, sources in enumerate(reach.T)
    ]
    # Nodes that depend on no column are constants, and join the bias.
    constants = [
        edge_values(layers[0], source, nodes[depth][:, source])[:, 0]
        for source in np.flatnonzero(~reach.any(axis=1)).tolist()
    ]
    result = list(_split(layers[0], curves, layers[0].bias + sum(constants)))
    for width, layer in zip(network.shape[depth + 1 :], layers[1:], strict=False):
        if all(isinstance(term, Dense) and term.activation == "relu" for term in layer.terms):
            # A ReLU is a clamp at zero, beyond which its edges are straight lines.
            low, high = result[-1].clamp.low, result[-1].clamp.high
            result[-1] = replace(result[-1], clamp=Clamp(low.clip(min=0), high.clip(min=0)))
        curves = [partial(edge_values, layer, source) for source in range(width)]
        result += _split(layer, curves, layer.bias)
    return result


def _separate_layers(schema: Schema, network: Network) -> tuple[int, np.ndarray]:
    """Count the first layers that mix no columns, and mark each of their last nodes' column."""
    reach = np.eye(len(schema.columns), dtype=bool)[[f.column for f in schema.features]]
    for depth, layer in enumerate(network.layers[:-1]):
        sums = edge_mask(layer, len(reach)).T @ reach
        nodes = np.stack([sums[list(group)].any(axis=0) for group in _groups(layer)])
        if nodes.sum(axis=1).max() > 1:
            return depth, reach
        reach = nodes
    return len(network.layers) - 1, reach


def _column_curves(
    schema: Schema, network: Network, depth: int, column: int, sources: np.ndarray, rest: Floats
) -> Curves:
    """Return what one column adds to the sums of layer `depth`, through the nodes `sources`."""
    alone = replace(schema, columns=(schema.columns[column],))
    own = [index for index, feature in enumerate(schema.features) if feature.column == column]
    clamp = network.clamp or Clamp.unbounded(network.inputs)
    own_clamp, layer = Clamp(clamp.low[own], clamp.high[own]), network.layers[depth]

    def curves(cells: Floats) -> Floats:
        x = own_clamp(alone.encode(cells[:, None]).T)
        if depth:
            nodes = np.repeat(rest[:, None], len(cells), axis=1)
            nodes[own] = x
            for separate in network.layers[:depth]:
                nodes = separate(nodes)
            x = nodes[sources]
        nothing = np.zeros((len(layer.bias), len(cells)))
        return sum((edge_values(layer, *edge) for edge in zip(sources, x, strict=True)), nothing)

    return curves


def _split(layer: Layer, curves: list[Curves], bias: Floats) -> Iterator[Stage]:
    """Yield a layer's sums, one for each use in a group, then its products a pair at a time."""
    sizes = [len(group) for group in _groups(layer)]
    uses = [index for group in _groups(layer) for index in group]

    def clamp() -> Clamp:
        return layer.clamp if layer.clamp and max(sizes) == 1 else Clamp.unbounded(sum(sizes))

    def used(source: Curves) -> Curves:
        return lambda x: source(x)[uses]

    yield Sums(tuple(map(used, curves)), bias[uses], clamp())
    while max(sizes) > 1:
        members = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        pairs = [tuple(m[i : i + 2].tolist()) for m in members for i in range(0, len(m), 2)]
        sizes = [(size + 1) // 2 for size in sizes]
        yield Products(tuple(pairs), clamp())


def _groups(layer: Layer) -> tuple[tuple[int, ...], ...]:
    return layer.groups or tuple((index,) for index in range(layer.width))
