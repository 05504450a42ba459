"""Sums of tables in whole numbers: exactly what is built, in a shape that is quick to improve.

Arrays of rows hold one row of the array per node, so each edge runs over contiguous memory.
"""

from dataclasses import dataclass, field

import numpy as np

from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.codes import Code
from kan2hls.train.search.lessons import Lessons
from kan2hls.train.search.structures import Shape
from kan2hls.train.search.sums.gradients import CENTER, LOG_GAIN, LOG_STEP
from kan2hls.train.search.sums.soft import SoftNet
from kan2hls.train.search.sums.truth import Truth
from kan2hls.train.search.sums.wires import Wires


@dataclass(eq=False)
class Edge:
    source: int
    target: int
    entries: Ints
    digits: list[tuple[int, bool]] = field(default_factory=list)  # if it is shifts and adds


@dataclass(eq=False)
class Sums:
    edges: list[Edge]
    bias: Ints

    def __call__(self, levels: list[Ints]) -> Ints:
        sums: np.ndarray = np.repeat(self.bias[:, None].astype(np.int32), len(levels[0]), axis=1)
        for edge in self.edges:
            sums[edge.target] += edge.entries.take(levels[edge.source])
        return sums

    def tables(self, target: int) -> list[Edge]:
        """Return the edges into a node whose entries are free to change."""
        return [edge for edge in self.edges if edge.target == target and not edge.digits]

    def reach(self, target: int) -> tuple[int, int]:
        """Return the least and the most that a node's edges can add up to."""
        tables = [edge.entries for edge in self.edges if edge.target == target]
        return sum(int(t.min()) for t in tables), sum(int(t.max()) for t in tables)


@dataclass(eq=False)
class Hidden:
    """A hidden node's level is levels[sum >> shift], with the address held inside the table."""

    shift: int
    levels: Ints
    bits: int

    def __call__(self, sums: Ints) -> Ints:
        return self.levels.take(sums >> self.shift, mode="clip")


@dataclass(eq=False)
class HardNet:
    """Codes feed `first`, whose sums are scores or go through `hidden` to `second` or `truth`."""

    codes: list[Code]
    first: Sums
    hidden: list[Hidden]
    shape: Shape
    lead: "HardNet | None" = None  # a net whose hidden levels feed `first` in place of the codes
    second: Sums | None = None
    truth: Truth | None = None

    def levels(self, sums: Ints) -> list[Ints]:
        return [node(row) for node, row in zip(self.hidden, sums, strict=True)]


def harden(net: SoftNet, wires: Wires, lessons: Lessons) -> tuple[HardNet, list[Ints]]:
    """Round a trained net. Also return what feeds its `first` layer on the lessons' rows."""
    used = [node for node in net.layers[0].tolist() if net.graph.fan[node]] or [0]
    codes, levels, mirrored = [], [], set()
    for node in used:
        axis, top = lessons.axes[node], float(net.graph.top[node])
        scale = top * float(np.exp(net.ports[node, LOG_GAIN]))
        offset = (top + 1) / 2 - scale * float(net.ports[node, CENTER])
        signs = [digits[0][1] for (i, _), digits in wires.items() if i == node and digits]
        if 2 * sum(signs) > len(signs):
            # Adding is cheaper than subtracting, and a code may count downwards.
            scale, offset = -scale, top + 1 - offset
            mirrored.add(node)
        codes.append(axis.code(int(top).bit_length(), scale, offset))
        levels.append((lessons.places[:, node] * scale + offset).clip(0, top).astype(np.intp))

    lead = None
    for depth, layer in enumerate(net.hidden_layers or net.layers[1:], 1):
        first, origins = _round_layer(net, wires, used, levels, layer, mirrored)
        nodes = enumerate(origins if net.shape.hidden else ())
        hidden = [_hidden(net, first, layer, index, origin) for index, origin in nodes]
        hard = HardNet(codes, first, hidden, net.shape, lead)
        if depth < len(net.hidden_layers):
            lead, used, levels = hard, layer.tolist(), hard.levels(first(levels))
    if hidden and not net.shape.truth_table:
        inner = hard.levels(first(levels))
        hard.second = _round_layer(net, wires, layer.tolist(), inner, net.layers[-1], set())[0]
    return hard, levels


def _round_layer(
    net: SoftNet,
    wires: Wires,
    sources: list[int],
    levels: list[Ints],
    targets: Ints,
    mirrored: set[int],
) -> tuple[Sums, Floats]:
    """Return a layer's integer edges, and what to add to each sum to center it on its window."""
    steps = np.exp(net.ports[net.graph.step_of[targets], LOG_STEP])
    origins = (-net.ports[targets, CENTER] / steps).astype(float)
    edges = []
    for source, node in enumerate(sources):
        if not net.graph.fan[node]:
            continue
        profile = net.profile(node)[:: -1 if node in mirrored else 1]
        shares = np.bincount(levels[source], minlength=len(profile)) / len(levels[source])
        for target, ideal in enumerate(profile.T):
            digits = [(p, sign ^ (node in mirrored)) for p, sign in wires.get((node, target), [])]
            span = np.ptp(ideal)
            entries = np.round(ideal - ideal.min() - (span - round(span)) / 2).astype(np.int32)
            if digits:
                code = np.arange(len(ideal))
                entries = np.sum(
                    [(-1) ** sign * np.floor(code * 2.0**p) for p, sign in digits], axis=0
                ).astype(np.int32)
            origins[target] += shares @ (ideal - entries)
            if entries.any():
                edges.append(Edge(source, target, entries, digits))
    return Sums(edges, np.round(origins).astype(int)), origins


def _hidden(net: SoftNet, sums: Sums, layer: Ints, index: int, origin: float) -> Hidden:
    """Return the map from a sum to its level, and set the sum's bias to suit."""
    node, bits = layer[index], net.shape.hidden[index % len(net.shape.hidden)]
    top = 2**bits - 1
    per_unit = top * float(np.exp(net.ports[node, LOG_GAIN] + net.ports[node, LOG_STEP]))
    if net.shape.linear:
        shift = round(-np.log2(per_unit))
        sums.bias[index] = np.floor(origin + 2**shift * (top + 1) / 2)
        return Hidden(shift, np.arange(top + 1), bits)
    # One LUT per bit reads six bits of the sum. A single threshold reads more just as cheaply.
    address_bits = 8 if bits == 1 else max(6, bits + 1)
    low, high = sums.reach(index)
    shift = next(s for s in range(32) if (high >> s) - (low >> s) < 2**address_bits)
    # A bias that is a multiple of 2**shift only renumbers the table.
    sums.bias[index] = -(low >> shift << shift)
    addresses = np.arange(low >> shift, (high >> shift) + 1)
    middles = (addresses << shift) + (2**shift - 1) / 2
    t = ((middles + origin) * per_unit / top + 0.5).clip(0, 1)
    if net.shape.truth_table:
        center, log_gain = net.ports[net.layers[2][index], [CENTER, LOG_GAIN]]
        t = ((net.sample(node, t)[:, 0] - center) * np.exp(log_gain) + 0.5).clip(0, 1)
    levels = np.round(t * top).astype(int)
    return Hidden(shift, levels, bits)
