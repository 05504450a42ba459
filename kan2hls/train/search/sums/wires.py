"""Turns edges that are lines into shifts and adds, which need no table."""

import numpy as np

from kan2hls.train.search.lessons import Lessons
from kan2hls.train.search.sums.gradients import CENTER, LOG_GAIN, LOG_STEP
from kan2hls.train.search.sums.soft import SoftNet

# For each (node, place among its targets): the (places, negative) of shifted copies of its code.
Wires = dict[tuple[int, int], list[tuple[int, bool]]]

# A weight gets one more digit while its error spans this many lowest bits of the sum.
DIGIT_WORTH = 4.0


def make_wires(net: SoftNet, lessons: Lessons, steps: int) -> Wires:
    """Fix the lines to powers of two, a share at a time, letting the rest make up for each."""
    port_rates = net.views(net.rates)[0]
    port_rates[:, LOG_STEP] = 0
    for layer in net.hidden_layers * net.shape.linear:
        _align_hidden_nodes(net, layer)
    wires: Wires = {}
    numeric = [i for i in net.sources if i >= len(lessons.axes) or not lessons.axes[i].levels]
    lines = {node: _lines(net, node) for node in numeric}
    for node, targets in lines.items():
        if len(targets) and node in net.layers[0]:
            # A code's scale is free, so the widest edge of each input is met exactly.
            target = targets[abs(_slopes(net, node)[targets]).argmax()]
            slope = abs(_slopes(net, node)[target])
            places = max(round(np.log2(slope)), 1 - _bits(net, node))
            _narrow_window(net, node, slope / 2.0**places)
            _fix(net, wires, node, target)
    if net.shape.linear:
        rest = [(i, o) for i, targets in lines.items() for o in targets if (i, o) not in wires]
        rest.sort(key=lambda edge: -abs(_slopes(net, edge[0])[edge[1]]))
        for share in np.array_split(rest, 3) if rest else ():
            net.train(lessons, steps // 3, rates=(0.3, 0.1))
            for node, target in share.tolist():
                _fix(net, wires, node, target)
    return wires


def _bits(net: SoftNet, node: int) -> int:
    return int(net.graph.top[node]).bit_length()


def _slopes(net: SoftNet, node: int) -> np.ndarray:
    profile = net.profile(node)
    return np.polyfit(np.arange(len(profile)), profile, 1)[0]


def _lines(net: SoftNet, node: int) -> np.ndarray:
    """Return which of a node's edges are to be wires."""
    profile = net.profile(node)
    bend = np.std(profile - np.outer(np.arange(len(profile)), _slopes(net, node)), axis=0)
    straight = net.shape.linear | (bend < net.shape.wire_error)
    return np.flatnonzero(straight & profile.any(axis=0))


def _narrow_window(net: SoftNet, node: int, factor: float) -> None:
    """Narrow an input's window about its center, keeping its edges as functions of the input."""
    knots = net.graph.segments[node] + 1
    t = 0.5 + np.linspace(-0.5, 0.5, knots) / factor
    ends = net.sample(node, np.array([0.0, 1.0]))
    beyond = np.outer(t - t.clip(0, 1), ends[1] - ends[0])
    net.edges[node, :knots] = net.sample(node, t.clip(0, 1)) + beyond
    net.ports[node, LOG_GAIN] += np.log(factor)


def _fix(net: SoftNet, wires: Wires, node: int, target: int) -> None:
    """Set an edge to the nearest short sum of shifts, and stop training it."""
    top, rest = net.graph.top[node], _slopes(net, node)[target]
    digits: list[tuple[int, bool]] = []
    while abs(rest) * top > (DIGIT_WORTH if digits else 1) and (net.shape.linear or not digits):
        places = max(int(np.floor(np.log2(abs(rest) * 4 / 3))), 1 - _bits(net, node))
        digits.append((places, bool(rest < 0)))
        rest -= np.sign(rest) * 2.0**places
    slope = sum((-1) ** negative * 2.0**places for places, negative in digits)
    edge = net.edges[node, : net.graph.segments[node] + 1, target]
    net.ports[net.graph.first[node] + target, CENTER] -= edge.mean()
    edge[:] = np.linspace(-0.5, 0.5, len(edge)) * slope * top * net.steps(node)[target]
    net.views(net.rates)[1][node, :, target] = 0
    wires[node, target] = digits


def _align_hidden_nodes(net: SoftNet, nodes: np.ndarray) -> None:
    """Make each hidden level a power of two of its sum's lowest bit, so that a shift finds it."""
    log_level = -net.ports[nodes, LOG_GAIN] - np.log(net.graph.top[nodes])
    shift = np.maximum(np.round((log_level - net.ports[nodes, LOG_STEP]) / np.log(2)), 0)
    net.ports[nodes, LOG_STEP] = log_level - shift * np.log(2)
    net.views(net.rates)[0][nodes, LOG_GAIN] = 0
