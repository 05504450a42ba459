"""The compiled inner loop of training for hardware: gradients of a net of noisy tables.

Nodes are numbered inputs first and scores last. Each node maps its value through a window onto
0 .. 1, is cut there into levels, and feeds a piecewise-linear edge to each node of the next layer.
These nets are so small that torch would spend its time between operations.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from kan2hls.model.arrays import Ints
from kan2hls.train.search.lessons import Singles

# Columns of the `ports` array. A score uses only its center, as a negative bias.
CENTER, LOG_GAIN, LOG_STEP = range(3)
# What an edge costs beyond the bits of its range, for widening the adders after it.
EDGE_LUTS = 1.0


class Graph(NamedTuple):
    """The fixed facts of a net, one entry per node."""

    first: Ints  # the first node that it feeds
    fan: Ints  # how many nodes it feeds
    segments: Ints  # of its edges
    top: Singles  # its highest level, or 0 if it is not cut into levels
    step_of: Ints  # the node that holds the worth of its sum's lowest bit, or -1 if it is free


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def add_loss_gradient(
    graph: Graph,
    ports: Singles,  # (nodes, 3)
    edges: Singles,  # (nodes, knots, widest fan)
    rounding: Singles,  # (nodes,): the deviation that rounding adds to each sum
    places: Singles,  # (rows, inputs)
    rewards: Singles,  # (rows, classes)
    noise: Singles,  # (rows, nodes, 2), uniform in -0.5 .. 0.5
    late: bool,
    d_ports: Singles,
    d_edges: Singles,
) -> None:
    """Add the gradient of the summed loss.

    Early on, noise stands in for the cut into levels and the loss is cross-entropy. When `late`,
    the cut is real, and rows beyond saving count for less, as they do in accuracy.
    """
    nodes, inputs, scores = len(ports), places.shape[1], len(ports) - rewards.shape[1]
    gain = np.exp(ports[:, LOG_GAIN])
    value, d_value = np.zeros(nodes, np.float32), np.zeros(nodes, np.float32)
    window, fraction = np.zeros(nodes, np.float32), np.zeros(nodes, np.float32)
    knot = np.zeros(nodes, np.uint64)
    one, half = np.float32(1), np.float32(0.5)
    for row in range(len(places)):
        for i in range(nodes):
            value[i] = places[row, i] if i < inputs else rounding[i] * noise[row, i, 0]
        for i in range(scores):
            if not graph.fan[i]:
                continue
            window[i] = (value[i] - ports[i, CENTER]) * gain[i] + half
            t, top = min(max(window[i], 0), one), graph.top[i]
            if top and late:
                t = np.floor(t * top + half) / top
            elif top and 0 < t < 1:
                t = min(max(t + noise[row, i, 1] / top, 0), one)
            k = np.uint64(min(int(t * graph.segments[i]), graph.segments[i] - 1))
            f = np.float32(t * graph.segments[i] - k)
            knot[i], fraction[i] = k, f
            first, after = np.uint64(graph.first[i]), k + np.uint64(1)
            for o in range(np.uint64(graph.fan[i])):
                value[first + o] += edges[i, k, o] + f * (edges[i, after, o] - edges[i, k, o])

        peak, total, pull = np.float32(-1e30), np.float32(0), np.float32(0)
        for i in range(scores, nodes):
            value[i] -= ports[i, CENTER]
            peak = max(peak, value[i])
        for i in range(scores, nodes):
            value[i] = np.exp(max(value[i] - peak, np.float32(-30)))
            total += value[i]
        for i in range(scores, nodes):
            value[i] /= total
            d_value[i] = rewards[row, i - scores] * (np.sqrt(value[i]) if late else one)
            pull += d_value[i]
        for i in range(scores, nodes):
            d_value[i] = value[i] * pull - d_value[i]
            d_ports[i, CENTER] -= d_value[i]

        for i in range(scores - 1, -1, -1):
            k, f, slope = knot[i], fraction[i], np.float32(0)
            first, after = np.uint64(graph.first[i]), k + np.uint64(1)
            for o in range(np.uint64(graph.fan[i])):
                d = d_value[first + o]
                slope += d * (edges[i, after, o] - edges[i, k, o])
                d_edges[i, k, o] += d - d * f
                d_edges[i, after, o] += d * f
            d_window = slope * graph.segments[i] if 0 < window[i] < 1 else 0.0
            d_value[i] = d_window * gain[i]
            d_ports[i, CENTER] -= d_value[i]
            d_ports[i, LOG_GAIN] += d_window * (window[i] - half)
        for i in range(inputs, nodes):
            if graph.step_of[i] >= 0:
                d_ports[graph.step_of[i], LOG_STEP] += d_value[i] * rounding[i] * noise[row, i, 0]


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def add_cost_gradient(
    graph: Graph,
    ports: Singles,
    edges: Singles,
    weight: float,
    rounding: Singles,
    d_ports: Singles,
    d_edges: Singles,
) -> float:
    """Return the edges' LUTs, add `weight` times their gradient, and fill in `rounding`."""
    luts = 0.0
    rounding[:] = 0
    for i in range(len(ports)):
        for o in range(graph.fan[i]):
            target = graph.first[i] + o
            holder = graph.step_of[target]
            low = high = 0
            for k in range(graph.segments[i] + 1):
                low = k if edges[i, k, o] < edges[i, low, o] else low
                high = k if edges[i, k, o] > edges[i, high, o] else high
            if holder < 0 or low == high:
                continue
            step = np.exp(ports[holder, LOG_STEP])
            span = (edges[i, high, o] - edges[i, low, o]) / step
            luts += np.log2(1 + span) + EDGE_LUTS * span / (1 + span)
            slope = weight * (1 / np.log(2) + EDGE_LUTS / (1 + span)) / (1 + span)
            d_edges[i, high, o] += slope / step
            d_edges[i, low, o] -= slope / step
            d_ports[holder, LOG_STEP] -= slope * span
            rounding[target] += (min(span, 1) * step) ** 2
    for i in range(len(ports)):
        rounding[i] = np.sqrt(rounding[i])
    return luts


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def adam_step(
    values: Singles, gradient: Singles, moments: Singles, rates: Singles, scale: float
) -> None:
    """Move `values` by Adam, and clear `gradient`. `moments` is (2, values)."""
    for p in range(len(values)):
        moments[0, p] += 0.1 * (gradient[p] + 1e-20 - moments[0, p])
        moments[1, p] += 0.01 * (gradient[p] ** 2 + 1e-12 - moments[1, p])
        values[p] -= scale * rates[p] * moments[0, p] / np.sqrt(moments[1, p])
        gradient[p] = 0
