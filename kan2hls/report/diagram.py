"""Pictures of a float Network: its wiring, and the function on each edge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.edges import edge_values
from kan2hls.model.model import Model
from kan2hls.model.network import Layer, Network
from kan2hls.model.terms import Dense
from kan2hls.report.canvas import BLUE, FAINT, GREY, INK, ORANGE, Panel, figure, label

Item = TypeVar("Item")

CURVE_POINTS = 65
# Wider layers show their strongest nodes, and the diagram boxes only the strongest edges.
MAX_NODES = 24
MAX_BOXES = 12
# Lengths in inches, which are also the drawings' coordinates.
BOX = np.array([0.6, 0.38])
GAP, LAYER_PITCH, NODE_PITCH, LETTER = 0.06, 2.1, 0.24, 0.068


@dataclass(frozen=True, eq=False)
class Edges:
    """One layer's edge functions, over the values that the model's vectors give each source."""

    layer: Layer
    x: Floats  # (sources, points)
    y: Floats  # (sources, sums, points)
    strength: Floats  # (sources, sums) deviation on the vectors, over the layer's largest
    nodes: Ints  # (sums,) the node that each sum is, or is a factor of

    @property
    def curved(self) -> bool:
        plain = ("identity", "relu")
        return not all(isinstance(t, Dense) and t.activation in plain for t in self.layer.terms)


def network_figure(model: Model) -> Figure:
    """Return a diagram of the float form, with the functions of its strongest edges."""
    layers, names = _layers(model), _names(model)
    weights = [edges.strength.sum(axis=1) for edges in layers] + [np.ones(len(names[-1]))]
    shown = [_strongest(weight, MAX_NODES) for weight in weights]
    boxes = [min(int(np.count_nonzero(e.strength)), MAX_BOXES) * e.curved for e in layers]
    height = max(1.2, max(map(len, shown)) * NODE_PITCH, max(boxes) * (BOX[1] + GAP))
    places = [
        {node: np.array([level * LAYER_PITCH, y]) for node, y in _column(nodes, height)}
        for level, nodes in enumerate(shown)
    ]
    left, right = (_text_width(names[end]) + 0.2 for end in (0, -1))

    def draw(axes: Axes) -> None:
        for edges, sources, targets in zip(layers, places, places[1:], strict=False):
            _draw_edges(axes, edges, sources, targets, height)
        for level, nodes in enumerate(places):
            groups = layers[level - 1].layer.groups if level else None
            _draw_nodes(axes, nodes, groups, len(names[level]))
        for end, offset, side in ((0, -0.14, "right"), (-1, 0.14, "left")):
            for node, (x, y) in places[end].items():
                axes.text(x + offset, y, names[end][node], ha=side, va="center")

    return _drawing(draw, (-left, len(layers) * LAYER_PITCH + right), (-0.3, height + 0.05))


def edge_figures(model: Model) -> list[Figure]:
    """Return a grid of edge functions for each curved layer, with the formulas over them."""
    names, symbolic = _names(model), model.forms.get("symbolic")
    same_nodes = symbolic and symbolic.network.shape == model.forms["float"].network.shape
    return [
        _edge_grid(edges, symbolic.network if symbolic and same_nodes else None, level, names)
        for level, edges in enumerate(_layers(model))
        if edges.curved and edges.strength.any()
    ]


def _layers(model: Model) -> list[Edges]:
    network = model.forms["float"].network
    values = network.trace(model.schema.encode(model.vectors))
    result: list[Edges] = []
    for layer, inputs in reversed(list(zip(network.layers, values, strict=False))):
        x = np.linspace(inputs.min(axis=0), inputs.max(axis=0), CURVE_POINTS, axis=1)
        y = np.array([edge_values(layer, source, row) for source, row in enumerate(x)])
        on_rows = np.array([edge_values(layer, source, row) for source, row in enumerate(inputs.T)])
        centred = on_rows - np.median(on_rows, axis=2, keepdims=True)
        strength = (abs(centred).mean(axis=2) + 1e-3 * np.ptp(y, axis=2)) * (np.ptp(y, axis=2) > 0)
        nodes = np.arange(len(layer.bias))
        for node, group in enumerate(layer.groups or ()):
            nodes[list(group)] = node
        if layer.groups and result:
            # A factor's own scale means nothing: it matters as much as its product does.
            strength *= result[0].strength.sum(axis=1)[nodes] / strength.sum(axis=0).clip(1e-300)
        result.insert(0, Edges(layer, x, y, strength / (strength.max() or 1), nodes))
    return result


def _names(model: Model) -> list[list[str]]:
    """Return a label for every node of the float form, layer by layer."""
    schema, shape = model.schema, model.forms["float"].network.shape
    inputs = []
    for feature in schema.features:
        column = schema.columns[feature.column]
        if feature.kind == "category":
            inputs.append(f"{column.name} = {(*column.categories, 'other')[feature.level]}")
        else:
            inputs.append(column.name + " missing" * (feature.kind == "missing"))
    outputs = schema.classes[-shape[-1] :] or schema.outputs
    hidden = [
        [f"h{level}_{node}" for node in range(1, width + 1)]
        for level, width in enumerate(shape[1:-1], 1)
    ]
    return [list(map(label, inputs)), *hidden, list(map(label, outputs))]


def _draw_edges(
    axes: Axes, edges: Edges, sources: dict[int, Floats], targets: dict[int, Floats], height: float
) -> None:
    """Draw a layer's edges, darker for stronger. The strongest curved ones pass through a box."""
    pairs = [
        (int(i), int(j))
        for i, j in np.argwhere(edges.strength)
        if i in sources and edges.nodes[j] in targets
    ]
    pairs.sort(key=lambda pair: -edges.strength[pair])
    ends = {(i, j): (sources[i], targets[edges.nodes[j]]) for i, j in pairs}
    boxed = sorted(pairs[: MAX_BOXES * edges.curved], key=lambda pair: -np.add(*ends[pair])[1])
    middle = next(iter(sources.values()))[0] + LAYER_PITCH / 2
    centres = {pair: np.array([middle, y]) for pair, y in _column(boxed, height)}
    lines, colours, alphas, half = [], [], [], BOX * [0.5, 0]
    for pair, (start, end) in ends.items():
        through = [centres[pair] - half, centres[pair] + half] if pair in centres else []
        lines.append([start, *through, end])
        rising = edges.y[pair][-1] > edges.y[pair][0]
        colours.append(INK if edges.curved else BLUE if rising else ORANGE)
        darkest = 0.2 if edges.curved and not through else 0.8
        alphas.append(darkest * (0.15 + 0.85 * edges.strength[pair]))
    if lines:
        axes.add_collection(LineCollection(lines, colors=colours, alpha=alphas, linewidths=0.9))
    _draw_boxes(axes, [(centre, edges.y[pair][None]) for pair, centre in centres.items()])


def _draw_nodes(
    axes: Axes, places: dict[int, Floats], groups: tuple[tuple[int, ...], ...] | None, width: int
) -> None:
    x, y = np.transpose(list(places.values()))
    axes.scatter(x, y, 90, "white", edgecolors=INK, linewidths=0.9, zorder=3)
    products = [bool(groups and len(groups[node]) > 1) for node in places]
    axes.scatter(x[products], y[products], 25, INK, marker="x", linewidths=0.9, zorder=4)
    count = str(width) if len(places) == width else f"{len(places)} of {width}"
    axes.text(x[0], -0.18, count, ha="center", va="center", color=GREY, fontsize=8)


def _edge_grid(
    edges: Edges, symbolic: Network | None, level: int, names: list[list[str]]
) -> Figure:
    """Return one box for each edge, with a row for each source and a column for each node."""
    node_strength = np.bincount(edges.nodes, edges.strength.sum(axis=0))
    sources = _strongest(edges.strength.sum(axis=1), MAX_NODES)
    targets = _strongest(node_strength, MAX_NODES)
    boxes = {}
    for row, source in enumerate(sources):
        layers = [edges.layer, *([symbolic.layers[level]] if symbolic else [])]
        curves = np.stack([edge_values(layer, source, edges.x[source]) for layer in layers], axis=1)
        for sum_ in np.flatnonzero(edges.strength[source] * np.isin(edges.nodes, targets)):
            boxes[row, targets.index(edges.nodes[sum_])] = curves[sum_]
    down, across = [names[level][i] for i in sources], [names[level + 1][j] for j in targets]
    if len(across) > max(len(down), 8):
        down, across, boxes = across, down, {place[::-1]: box for place, box in boxes.items()}
    pitch = (BOX + GAP) * [1, -1]
    slanted = _text_width(across) > pitch[0]
    overhang = 0.7 * _text_width(across) * slanted

    def draw(axes: Axes) -> None:
        _draw_boxes(axes, [(pitch * place[::-1], curves) for place, curves in boxes.items()])
        for row, name in enumerate(down):
            axes.text(-BOX[0] / 2 - GAP, row * pitch[1], name, ha="right", va="center")
        style = {"rotation": 45, "rotation_mode": "anchor"} if slanted else {"ha": "center"}
        for column, name in enumerate(across):
            axes.text(column * pitch[0], BOX[1] / 2 + GAP * 1.5, name, style)

    width = (-_text_width(down) - BOX[0], (len(across) - 1) * pitch[0] + max(overhang, BOX[0]))
    return _drawing(draw, width, ((len(down) - 0.4) * pitch[1], BOX[1] + 0.1 + overhang))


def _draw_boxes(axes: Axes, boxes: list[tuple[Floats, Floats]]) -> None:
    """Draw each (centre, curves), scaled to its box: a spline in blue, and its formula dashed."""
    corners = BOX * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    frames = [centre + corners for centre, _ in boxes]
    axes.add_collection(PolyCollection(frames, facecolors="white", edgecolors=FAINT, zorder=2))
    x = np.linspace(-0.44, 0.44, CURVE_POINTS)
    lines: list[list[Floats]] = [[], []]
    for centre, curves in boxes:
        # A formula's constant lies in the bias, so only the shapes are compared.
        y = curves - np.median(curves - curves[0], axis=1, keepdims=True)
        y = ((y - y[0].min()) / (np.ptp(y[0]) or 1) - 0.5) * 0.72
        for kind, curve in zip(lines, np.where(abs(y) <= 0.5, y, np.nan), strict=False):
            kind.append(centre + BOX * np.column_stack([x, curve]))
    axes.add_collection(LineCollection(lines[0], colors=BLUE, linewidths=2, alpha=0.6, zorder=2.1))
    dashed = LineCollection(
        lines[1], colors=ORANGE, linewidths=1, linestyles=(0, (2, 2)), zorder=2.2
    )
    axes.add_collection(dashed)


def _drawing(draw: Panel, x: tuple[float, float], y: tuple[float, float]) -> Figure:
    """Return a figure without axes, in which one unit is an inch."""
    result = figure([draw], inches=(x[1] - x[0], y[1] - y[0]))
    result.set_layout_engine("none")
    result.axes[0].set(position=(0, 0, 1, 1), xlim=x, ylim=y)
    result.axes[0].set_axis_off()
    return result


def _strongest(weights: np.ndarray, count: int) -> list[int]:
    return sorted(np.argsort(-weights, kind="stable")[:count].tolist())


def _column(items: Sequence[Item], height: float) -> Iterator[tuple[Item, float]]:
    """Spread items evenly from the top down."""
    return ((item, height * (1 - (index + 0.5) / len(items))) for index, item in enumerate(items))


def _text_width(names: list[str]) -> float:
    # Capitals are a third wider.
    return LETTER * max(len(name) + sum(map(str.isupper, name)) / 3 for name in names) + 0.05
