"""The loops of a float design. The templates print this plan, and the estimate prices it.

Pipelined loops run one after another: the inputs, then each layer's sums and products. A sum
takes `steps` clocks, in each of which every lane evaluates one edge. A finished node is stored
along with all that the next layer needs of it, so that nothing is computed twice.
"""

import heapq
from dataclasses import dataclass, replace
from math import ceil, log10

import numpy as np

from kan2hls.emit.floating.edges import Edges, Pieces, find_pieces, gather
from kan2hls.emit.floating.operators import cycles
from kan2hls.emit.floating.tables import Table
from kan2hls.model.arrays import Floats
from kan2hls.model.network import Clamp, Layer, Network
from kan2hls.model.schema import Column, Schema

FEATURE_KINDS = ("number", "compressed", "category", "missing")
# Beyond this many spreads from zero, a float32 resolves under 1/256 of a column's spread.
MAX_CENTER = 2**15
# What an idle lane gives its function. Every function is finite here, so a gain of 0 gives 0.
IDLE_ARGUMENT = 0.5


@dataclass(frozen=True, eq=False)
class Lanes:
    """`count` copies of the operators for one kind of edge."""

    name: str
    edges: Edges
    count: int
    in_order: bool  # lane l reads node step * count + l, so no table names the sources
    tables: tuple[Table, ...]  # each [sum][step][lane]..., less [step] or [lane] if only one

    def result(self, lane: int | str) -> str:
        return f"{self.name}[{lane}]" if self.count > 1 else self.name


@dataclass(frozen=True)
class Buffer:
    """One word for each node: a RAM with `readers` read ports, or registers if that is 0."""

    name: str
    readers: int
    bits: int = 32


@dataclass(frozen=True, eq=False)
class Nodes:
    """What a loop does with each finished node: clamp it, and store it for the next layer."""

    name: str
    width: int
    bounds: tuple[str, ...]  # the sides that are clamped: low, high
    activations: dict[str, str]  # the function of the node that each buffer holds
    levels: int | None  # of the binary search for the spline piece, if a spline reads the nodes
    buffers: tuple[Buffer, ...]
    tables: tuple[Table, ...]


@dataclass(frozen=True)
class Tree:
    """A float sum in C++. Vitis keeps the written order, so the brackets are the adder tree."""

    ready: int  # the cycle of the result
    text: str
    adders: int = 0


@dataclass(frozen=True, eq=False)
class LayerPlan:
    """A layer's loop over its sums, and one over its products if it has groups."""

    name: str
    sums: int
    steps: int
    lanes: tuple[Lanes, ...]
    part: Tree  # the lanes of one step, and the bias
    ways: int  # the partial sums that the steps take turns to add to
    total: Tree  # those partial sums
    bias: Table
    factors: Table | None  # [node][factor] into the sums; the index `sums` holds a 1
    nodes: Nodes


@dataclass(frozen=True, eq=False)
class Plan:
    """A whole float design."""

    schema: Schema
    parallel: int
    clock_mhz: float
    kinds: tuple[str, ...]  # of the features
    feature_tables: tuple[Table, ...]
    inputs: Nodes
    layers: tuple[LayerPlan, ...]

    @property
    def outputs(self) -> int:
        return self.layers[-1].nodes.width


def origin(column: Column) -> float:
    """Return the round number that the host takes off a column too far out for float32, or 0."""
    return 0.0 if column.levels else _origin(column.center, column.spread)


def centred(network: Network, features: Floats) -> tuple[Network, list[float]]:
    """Take the like of an origin off each continuous output, given rows to show their spreads."""
    *earlier, last = network.layers
    if last.groups is not None:
        return network, [0.0] * last.width
    origins = np.array(list(map(_origin, last.bias, network(features).std(axis=0))))
    clamp = last.clamp and Clamp(last.clamp.low - origins, last.clamp.high - origins)
    last = replace(last, bias=last.bias - origins, clamp=clamp)
    return replace(network, layers=(*earlier, last)), origins.tolist()


def _origin(center: float, spread: float) -> float:
    if not 0 < MAX_CENTER * spread < abs(center):
        return 0.0
    return round(float(center), -ceil(log10(spread)) - 1)


def plans(
    schema: Schema, network: Network, widths: tuple[int, ...], clock_mhz: float
) -> list[Plan]:
    """Return a plan for each of `widths`: the most lanes that a kind of edge may have."""
    clamps = [network.clamp, *(layer.clamp for layer in network.layers)]
    pieces = [*map(find_pieces, network.layers, network.shape, clamps), None]
    edges = list(map(gather, network.layers, pieces))
    kinds, feature_tables = _features(schema)

    def plan(parallel: int) -> Plan:
        steps = [ceil(max(map(_fan_in, lists), default=1) / parallel) for lists in edges]
        lanes = [
            tuple(_lanes(f"layer{k + 1}", kind, len(layer.bias), steps[k]) for kind in edges[k])
            for k, layer in enumerate(network.layers)
        ]
        nodes = [
            _nodes(f"h{k}", width, clamps[k], pieces[k], lanes[k], steps[k])
            for k, width in enumerate(network.shape[:-1])
        ]
        nodes.append(_nodes(f"h{len(nodes)}", network.shape[-1], clamps[-1], None, (), 1))
        layers = tuple(
            _layer(f"layer{k + 1}", layer, steps[k], lanes[k], nodes[k + 1], clock_mhz)
            for k, layer in enumerate(network.layers)
        )
        return Plan(schema, parallel, clock_mhz, kinds, feature_tables, nodes[0], layers)

    widest = max((_fan_in(kind) for lists in edges for kind in lists), default=1)
    return [plan(parallel) for parallel in sorted({min(width, widest) for width in widths})]


def _features(schema: Schema) -> tuple[tuple[str, ...], tuple[Table, ...]]:
    """Return the kinds of feature in use, and the tables that compute them from the columns."""
    features = schema.features
    kinds = tuple(kind for kind in FEATURE_KINDS if any(f.kind == kind for f in features))
    columns = [schema.columns[feature.column] for feature in features]
    centers = [
        feature.level if feature.kind == "category" else column.center - origin(column)
        for feature, column in zip(features, columns, strict=True)
    ]
    tables = [Table("input_center", np.array(centers, dtype=float))]
    if {"number", "compressed"} & set(kinds):
        tables.append(Table("input_gain", np.array([1 / column.spread for column in columns])))
    if len(features) > len(schema.columns):
        tables.append(Table("input_column", np.array([feature.column for feature in features])))
    if len(kinds) > 1:
        tables.append(Table("input_kind", np.array([kinds.index(f.kind) for f in features])))
    return kinds, tuple(tables)


def _fan_in(edges: Edges) -> int:
    return int(np.bincount(edges.targets).max())


def _lanes(layer: str, edges: Edges, sums: int, steps: int) -> Lanes:
    """Deal each sum's edges out to the steps and lanes. A slot with no edge adds zero."""
    count = ceil(_fan_in(edges) / steps)
    order = np.lexsort((edges.sources, edges.targets))
    targets = edges.targets[order]
    slots = np.arange(len(order)) - np.searchsorted(targets, targets)
    in_order = np.array_equal(edges.sources[order], slots) and _fan_in(edges) == steps * count
    name = "_".join(part for part in (edges.function, edges.kind) if part not in ("", "identity"))
    shape = (sums, *(size for size in (steps, count) if size > 1))
    tables = []
    for role, values in (({} if in_order else {"source": edges.sources}) | edges.constants).items():
        filler = IDLE_ARGUMENT if role == "offset" else 0
        dealt = np.full((sums, steps * count, *values.shape[1:]), filler, values.dtype)
        dealt[targets, slots] = values[order]
        dealt = dealt.reshape(shape + values.shape[1:])
        # A ROM has two ports at most, so every lane and every power gets its own.
        split = (len(shape),) * (count > 1) + (dealt.ndim,) * (values.ndim > 1)
        tables.append(Table(f"{layer}_{name}_{role}", dealt, split))
    return Lanes(name, edges, count, in_order, tuple(tables))


def _nodes(
    name: str,
    width: int,
    clamp: Clamp | None,
    pieces: Pieces | None,
    readers: tuple[Lanes, ...],
    steps: int,
) -> Nodes:
    sides = {"low": clamp.low, "high": clamp.high} if clamp else {}
    bounds = {side: values for side, values in sides.items() if np.isfinite(values).any()}
    tables = [Table(f"{name}_{side}", values) for side, values in bounds.items()]

    def buffer(suffix: str, users: list[Lanes], bits: int = 32) -> Buffer:
        wired = steps == 1 and all(lanes.in_order for lanes in users)
        return Buffer(name + suffix, 0 if wired else sum(lanes.count for lanes in users), bits)

    needs: dict[str, list[Lanes]] = {}
    for lanes in readers:
        need = {"dense": lanes.edges.function, "spline": "spline"}.get(lanes.edges.kind, "identity")
        needs.setdefault(need, []).append(lanes)
    splines = needs.pop("spline", [])
    buffers = [buffer("" if f == "identity" else f"_{f}", users) for f, users in needs.items()]
    activations = {buffer.name: f for buffer, f in zip(buffers, needs, strict=True)}
    levels = None
    if pieces and splines:
        levels = pieces.splits.shape[1].bit_length()
        tables += _search_tables(name, pieces, levels)
        buffers += [buffer("_piece", splines, max(levels, 1)), buffer("_place", splines)]
    return Nodes(name, width, tuple(bounds), activations, levels, tuple(buffers), tuple(tables))


def _search_tables(name: str, pieces: Pieces, levels: int) -> list[Table]:
    """Give each level of the binary search a ROM of its own, with just the knots that it tests."""
    spare = 2**levels - 1 - pieces.splits.shape[1]
    splits = np.pad(pieces.splits, ((0, 0), (0, spare)), constant_values=np.nan)
    strides = [2**level for level in reversed(range(levels))]
    return [
        *(Table(f"{name}_knot{k}", splits[:, s - 1 :: 2 * s]) for k, s in enumerate(strides)),
        Table(f"{name}_start", pieces.start),
        Table(f"{name}_density", pieces.density),
    ]


def _layer(
    name: str, layer: Layer, steps: int, lanes: tuple[Lanes, ...], nodes: Nodes, clock_mhz: float
) -> LayerPlan:
    adder = cycles(("fadd",), clock_mhz)
    values = [
        Tree(cycles(kind.edges.chain, clock_mhz), kind.result(lane))
        for kind in lanes
        for lane in range(kind.count)
    ]
    bias_ready = min((value.ready for value in values), default=0)
    part = _tree([*values, Tree(bias_ready, "bias")], adder)
    # A partial sum must have left the adder, and passed a multiplexer, by its next turn.
    ways = min(steps, adder + 1)
    ready = part.ready + adder * (steps > ways)
    total = _tree([Tree(ready, f"{name}_partial[{way}]") for way in range(ways)], adder)
    factors = None
    if layer.groups is not None:
        size = max(map(len, layer.groups))
        rows = [group + (len(layer.bias),) * (size - len(group)) for group in layer.groups]
        factors = Table(f"{name}_factor", np.array(rows), (2,))
    bias = Table(f"{name}_bias", layer.bias.astype(float))
    return LayerPlan(name, len(layer.bias), steps, lanes, part, ways, total, bias, factors, nodes)


def _tree(values: list[Tree], adder: int) -> Tree:
    """Always add the two values that are ready first, which gives the sum soonest."""
    heap = sorted((value.ready, order, value.text) for order, value in enumerate(values))
    while len(heap) > 1:
        first, second = heapq.heappop(heap), heapq.heappop(heap)
        left, right = sorted((first, second), key=lambda entry: entry[1])
        text = f"{left[2]} + {right[2]}"
        heapq.heappush(heap, (second[0] + adder, left[1], f"({text})" if heap else text))
    return Tree(heap[0][0], heap[0][2], len(values) - 1)
