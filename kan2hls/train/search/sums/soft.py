"""Sums of tables in real numbers, trained with their size in the loss."""

from itertools import pairwise

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.train.search.lessons import Lessons, Singles
from kan2hls.train.search.structures import Shape
from kan2hls.train.search.sums.gradients import (
    CENTER,
    LOG_GAIN,
    LOG_STEP,
    Graph,
    adam_step,
    add_cost_gradient,
    add_loss_gradient,
)

BATCH = 256
CODE_BITS = 5
SEGMENTS = 8
MAX_SEGMENTS = 32
# Steps between two looks at the size, to adjust its weight and prune.
ROUND = 20
# An edge whose range is below this many lowest bits rounds to a constant, and is pruned.
DEAD_SPAN = 0.5
EDGE_RATE, PORT_RATE = 0.03, 0.012
# The loss that one LUT is worth: at the start, and its limits.
SIZE_WEIGHT, SIZE_WEIGHTS = 3e-5, (1e-7, 0.05)
# For a truth table: the levels of a sum that a window holds, and the width of the layer playing it.
SUM_LEVELS = 40
STAND_IN_WIDTH = 8


class SoftNet:
    """The net of `gradients`, with its optimiser. Layers without cost play a truth table."""

    def __init__(self, shape: Shape, lessons: Lessons, seed: int) -> None:
        self.shape, self.random = shape, np.random.default_rng(seed)
        inputs, classes = lessons.places.shape[1], lessons.rewards.shape[1]
        widths = [inputs, *filter(None, (shape.lead, len(shape.hidden))), classes]
        if shape.truth_table:
            widths[2:2] = [len(shape.hidden), STAND_IN_WIDTH]
        starts = np.cumsum([0, *widths])
        self.layers = [np.arange(*ends) for ends in pairwise(starts)]
        nodes = starts[-1]
        self.graph = graph = Graph(
            first=np.repeat(starts[1:], widths),
            fan=np.repeat([*widths[1:], 0], widths),
            segments=np.ones(nodes, int),
            top=np.zeros(nodes, np.float32),
            step_of=np.full(nodes, -1),
        )
        # A wire drops the bits that it has no use for, so its code can afford more.
        graph.top[:inputs] = 2 ** (CODE_BITS + 2 * bool(shape.lead)) - 1
        self.hidden_layers = self.layers[1 : 1 + bool(shape.lead) + bool(shape.hidden)]
        for layer in self.hidden_layers:
            graph.top[layer] = 2 ** np.resize(shape.hidden, len(layer)) - 1
            graph.step_of[layer] = layer
        if shape.truth_table:
            # Each sum goes through a curve of its own before it is cut into levels.
            sums, curves = self.layers[1:3]
            graph.top[curves], graph.top[sums] = graph.top[sums], SUM_LEVELS
            graph.first[sums], graph.fan[sums] = curves, 1
        else:
            graph.step_of[self.layers[-1]] = nodes - 1

        levels = max(axis.levels for axis in lessons.axes)
        knots = 1 + min(max(levels - 1, 1 if shape.linear else SEGMENTS), MAX_SEGMENTS)
        self._split = (nodes, knots, max(widths[1:]))
        self.values = np.zeros(nodes * (3 + knots * max(widths[1:])), np.float32)
        self.rates = np.zeros_like(self.values)
        self.moments = np.stack([np.zeros_like(self.values), np.ones_like(self.values)])
        # A large net would be pruned before it had learned anything.
        self.size_weight = SIZE_WEIGHT * min(100 / np.dot(widths[:-1], widths[1:]), 1) ** 2
        self.luts = 0.0
        self._initialise(lessons)

    @property
    def ports(self) -> Singles:
        return self.views(self.values)[0]

    @property
    def edges(self) -> Singles:
        return self.views(self.values)[1]

    def views(self, vector: Singles) -> tuple[Singles, Singles]:
        """Return a vector of one number per parameter as (ports, edges)."""
        nodes = self._split[0]
        return vector[: 3 * nodes].reshape(nodes, 3), vector[3 * nodes :].reshape(self._split)

    def sample(self, node: int, t: Floats) -> Floats:
        """Return a node's edges at places in its window: (n,) -> (n, widest fan)."""
        knots = self.graph.segments[node] + 1
        hats = np.maximum(1 - abs(t[:, None] * (knots - 1) - np.arange(knots)), 0)
        return hats @ self.edges[node, :knots]

    def steps(self, node: int) -> Singles:
        """Return the worth of the lowest bit of each sum that a node feeds."""
        holders = self.graph.step_of[self.graph.first[node] :][: self.graph.fan[node]]
        return np.exp(self.ports[holders, LOG_STEP])

    def profile(self, node: int) -> Floats:
        """Return a node's edges at each of its levels, in lowest bits: (levels, fan)."""
        t = np.linspace(0, 1, int(self.graph.top[node]) + 1)
        return self.sample(node, t)[:, : self.graph.fan[node]] / self.steps(node)

    @property
    def sources(self) -> list[int]:
        """List the nodes whose edges are built, and so have a cost."""
        fed = np.flatnonzero(self.graph.fan)
        return fed[self.graph.step_of[self.graph.first[fed]] >= 0].tolist()

    def bend(self) -> None:
        """Give the edges, which start as lines, their knots."""
        for node in np.flatnonzero((self.graph.segments == 1) & (self.graph.fan > 0)).tolist():
            segments = int(min(SEGMENTS, self.graph.top[node] or SEGMENTS))
            self.edges[node, : segments + 1] = self.sample(node, np.linspace(0, 1, segments + 1))
            self.graph.segments[node] = segments

    def train(
        self,
        lessons: Lessons,
        steps: int,
        target: float | None = None,
        rates: tuple[float, float] = (1, 1),
        late: bool = False,
    ) -> None:
        """Take Adam steps. The weight of the size follows, to bring it to `target` LUTs."""
        gradient = np.zeros_like(self.values)
        parameters, gradients = self.views(self.values), self.views(gradient)
        rounding = np.zeros(len(self.ports), np.float32)
        noise = self.random.random((4 * BATCH, len(rounding), 2), np.float32) - np.float32(0.5)
        rows = self.random.integers(max(len(lessons.places) - BATCH, 1), size=steps)
        draws = self.random.integers(3 * BATCH, size=steps)
        start = self.luts
        for step, (row, draw) in enumerate(zip(rows.tolist(), draws.tolist(), strict=True)):
            weight = self.size_weight * BATCH
            self.luts = add_cost_gradient(self.graph, *parameters, weight, rounding, *gradients)
            batch = lessons.places[row : row + BATCH], lessons.rewards[row : row + BATCH]
            add_loss_gradient(
                self.graph, *parameters, rounding, *batch, noise[draw:], late, *gradients
            )
            rate = rates[0] + (rates[1] - rates[0]) * step / steps
            adam_step(self.values, gradient, self.moments, self.rates, rate)
            if target and step % ROUND == ROUND - 1:
                aim = start * (target / start) ** min(step / (0.7 * steps), 1)
                change = np.exp(np.clip(1.5 * (self.luts / aim - 1), -0.25, 0.25))
                self.size_weight = float(np.clip(self.size_weight * change, *SIZE_WEIGHTS))
                self._prune()

    def _prune(self) -> None:
        ports, edges = self.views(self.values)
        edge_rates = self.views(self.rates)[1]
        graph = self.graph
        for node in self.sources:
            own = edges[node, : graph.segments[node] + 1, : graph.fan[node]]
            spans = np.ptp(own, axis=0)
            targets = graph.first[node] + np.arange(graph.fan[node])
            unread = (graph.fan[targets] == 0) & (targets < self.layers[-1][0])
            dead = (spans < DEAD_SPAN * self.steps(node)) | unread
            ports[targets[dead], CENTER] -= own[:, dead].mean(axis=0)
            own[:, dead] = 0
            edge_rates[node][:, np.flatnonzero(dead)] = 0
            if dead.all():
                graph.fan[node] = 0

    def _initialise(self, lessons: Lessons) -> None:
        graph, (ports, edges) = self.graph, self.views(self.values)
        port_rates, edge_rates = self.views(self.rates)
        # Windows start wide, sums fine, and edges as random lines.
        port_rates[:], edge_rates[:] = PORT_RATE, EDGE_RATE
        ports[:, LOG_GAIN], ports[:, LOG_STEP] = np.log(1 / 4), np.log(0.025)
        ports[-1, LOG_STEP] = np.log(0.1)
        for layer in self.layers[:-1]:
            slopes = self.random.standard_normal(edges[layer, 0].shape) / np.sqrt(len(layer))
            edges[layer, 0], edges[layer, 1] = -0.7 * slopes, 0.7 * slopes
        if self.shape.truth_table:
            edges[self.layers[1], :2, 0] = -2, 2
        for before, layer in zip(self.layers, self.hidden_layers * self.shape.linear, strict=False):
            # A window that begins at the mean of its sum starts out as a ReLU.
            edges[before] *= 3
            idle = edges[before, 0, : len(layer)].sum(axis=0) if before[0] else 0
            ports[layer, CENTER] = 2 + 0.7 * idle
        low, high = np.quantile(lessons.places[:4096], [0.01, 0.99], axis=0)
        for node, axis in enumerate(lessons.axes):
            if axis.levels:
                low[node], high[node] = 0, max(axis.levels - 1, 1)
                graph.top[node], port_rates[node] = high[node], 0
                segments = min(int(high[node]), edges.shape[1] - 1)
                edges[node, : segments + 1] = self.sample(node, np.linspace(0, 1, segments + 1))
                graph.segments[node] = segments
            elif low[node] == high[node]:
                low[node], high[node] = lessons.places[:, node].min(), lessons.places[:, node].max()
        ports[self.layers[0], CENTER] = (low + high) / 2
        ports[self.layers[0], LOG_GAIN] = -np.log(np.maximum(high - low, 1e-3))
        if len(self.layers[-1]) == 2:
            # Two classes need one score: the other stays zero.
            edges[self.layers[-2], :, 0] = edge_rates[self.layers[-2], :, 0] = 0
