"""A mesh: tables of six bits in and one bit out, which are the chip's own LUTs.

Its signals are numbered: the nodes, a constant 0, then the six bits of each column's code. The
first nodes are its heads, which together address a last table, of classes.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from kan2hls.circuit.cost import LUT_INPUTS
from kan2hls.model.arrays import Floats, Ints
from kan2hls.train.search.axes import Axis
from kan2hls.train.search.lessons import Lessons, Singles
from kan2hls.train.search.logic import simulation
from kan2hls.train.search.logic.simulation import CODES

# The value of each input, at each address of a table: (CODES, LUT_INPUTS).
ADDRESS_BITS = (np.arange(CODES)[:, None] >> np.arange(LUT_INPUTS)) & 1
# The address that differs in one input, for each input and address: (LUT_INPUTS, CODES).
NEIGHBOURS = np.arange(CODES) ^ 1 << np.arange(LUT_INPUTS)[:, None]
# How much a cell of a table listens to one that differs in one input, where its own rows are few.
KINSHIP = 0.3


@dataclass(frozen=True, eq=False)
class Wiring:
    """All that makes a mesh's circuit."""

    windows: Floats  # (columns, 2): a code is floor(place * scale + offset)
    inputs: Ints  # (nodes, LUT_INPUTS) signals
    tables: np.ndarray  # (nodes, CODES) bool
    answers: Ints  # (2**heads,) classes

    @property
    def zero(self) -> int:
        """Return the signal that an unused input reads."""
        return len(self.inputs)

    @property
    def heads(self) -> int:
        return len(self.answers).bit_length() - 1

    def order(self) -> Ints:
        return simulation.in_order(self.inputs, self.heads)

    def bits_of(self, column: int | Ints) -> Ints:
        return self.zero + 1 + LUT_INPUTS * column + np.arange(LUT_INPUTS)

    def column_of(self, signals: Ints) -> Ints:
        """Return each signal's column, which is negative if it is no bit of a code."""
        return (signals - self.zero - 1) // LUT_INPUTS

    def are_luts(self, nodes: Ints) -> np.ndarray:
        """Mark the nodes that are more than a wire."""
        return (self.inputs[nodes] != self.zero).sum(axis=-1) > 1

    def luts(self) -> int:
        """Count the LUTs of the nodes in use, and of the last table."""
        last = int(self.answers.max()).bit_length() << max(self.heads - LUT_INPUTS, 0)
        return int(self.are_luts(self.order()).sum()) + last * (self.heads > 1)

    def readers(self, column: int) -> list[int]:
        """Return the nodes in use that read a column."""
        order = self.order()
        return order[(self.column_of(self.inputs[order]) == column).any(axis=1)].tolist()

    def bypass(self, node: int) -> None:
        """Let the readers of a wire, an inverter or a constant do without it. Heads stay."""
        if node < self.heads or self.are_luts(np.array(node)):
            return
        source = next((s for s in self.inputs[node] if s != self.zero), self.zero)
        for reader, slot in np.argwhere(self.inputs == node):
            self.inputs[reader, slot] = source
            if self.tables[node, 0]:
                self.tables[reader] = self.tables[reader, NEIGHBOURS[slot]]

    def define(self, node: int, inputs: Ints | list[int], table: np.ndarray) -> int:
        """Set a node's first inputs and its table, leave the others unused, and return it."""
        self.inputs[node] = self.zero
        self.inputs[node, : len(inputs)], self.tables[node] = inputs, table
        return node


class Mesh:
    """A Wiring with its signals on the lessons' rows. `work` counts what running it has taken."""

    def __init__(self, lessons: Lessons, nodes: int) -> None:
        rows, classes = len(lessons.places) // 64 * 64, lessons.rewards.shape[1]
        heads = 1 if classes == 2 else max(LUT_INPUTS, (classes - 1).bit_length())
        self.axes, self.rewards = lessons.axes, lessons.rewards[:rows]
        self._unstressed, self._errors = self.rewards, np.zeros(rows, np.float32)
        self._best = self.rewards.max(axis=1)
        self.categorical = np.array([axis.levels > 0 for axis in self.axes])
        self.places = np.ascontiguousarray(lessons.places[:rows].T)
        # Whole vectors of nodes are quicker to rate.
        nodes = (heads + nodes + 31) // 32 * 32
        self.wiring = Wiring(
            np.array(list(map(_window, self.axes, self.places))),
            np.full((nodes, LUT_INPUTS), nodes),
            np.zeros((nodes, CODES), bool),
            np.zeros(2**heads, int),
        )
        self.planes = np.zeros((2, nodes + 1 + LUT_INPUTS * len(self.axes), rows // 64), np.uint64)
        self.codes = np.zeros((rows, len(self.axes)), np.uint8)
        self.values, self.addresses = np.zeros((rows, nodes), np.uint8), np.zeros(rows, np.uint8)
        self.work = 0
        for column, window in enumerate(self.wiring.windows):
            self.move_window(column, window, least_gain=-np.inf)

    def update(self, edited: np.ndarray) -> None:
        """Run the nodes that are marked as edited, and all that follows from them."""
        self._commit(self._simulate([], edited))

    def flip(self, node: int) -> tuple[np.ndarray, Singles, np.ndarray]:
        """Return the rows that a node decides, their gains from a 1, and the nodes that read it."""
        np.invert(self.planes[0, node], out=self.planes[1, node])
        dirty = self._simulate([node])
        rows, gains = self._effects(dirty)
        gains *= 1 - 2 * self.read([node], rows).view(np.int8)
        return rows, gains, dirty[: self.wiring.zero] > 0

    def read(self, signals: Ints | list[int], rows: np.ndarray) -> np.ndarray:
        """Return the address that some signals form on each of some rows."""
        cells = np.zeros(len(rows), np.uint8)
        for slot, signal in enumerate(signals):
            simulation.read_slot(cells, slot, self.planes[0, signal], rows)
        return cells

    def move_window(self, column: int, window: Floats, least_gain: float) -> None:
        """Give a column's code another scale and offset, if that gains enough."""
        scale, offset = window.astype(np.float32)
        codes = (self.places[column] * scale + offset).clip(0, CODES - 1).astype(np.uint8)
        signals = self.wiring.bits_of(column)
        for bit, signal in enumerate(signals.tolist()):
            self.planes[1, signal] = np.packbits(codes & 1 << bit, bitorder="little").view(
                np.uint64
            )
        dirty = self._simulate(signals)
        self.work += len(codes)
        if self._effects(dirty)[1].sum() > least_gain:
            self.wiring.windows[column], self.codes[:, column] = window, codes
            self._commit(dirty)

    def free_threshold(self, node: int) -> None:
        """If a node is a threshold on a column that it alone reads, slide the code's top bit there.

        That takes the node's place, and costs nothing.
        """
        wiring, inputs = self.wiring, self.wiring.inputs[node]
        column, *others = set(wiring.column_of(inputs[inputs != wiring.zero]).tolist()) or {-1}
        if column < 0 or others or self.categorical[column] or wiring.readers(column) != [node]:
            return
        bits = wiring.bits_of(column)
        strides = (bits[:, None] == inputs) @ (1 << np.arange(LUT_INPUTS))
        by_code = wiring.tables[node, ADDRESS_BITS @ strides]
        if len(edges := np.flatnonzero(np.diff(by_code))) == 1:
            wiring.define(node, bits[-1:], ADDRESS_BITS[:, 0] != by_code[0])
            slide = np.array([0, CODES // 2 - 1 - edges[0]])
            self.move_window(column, wiring.windows[column] + slide, least_gain=-np.inf)
            wiring.bypass(node)

    def stress_errors(self, stress: float) -> None:
        """Scale each row's rewards by exp(stress * the share of them that it has lately lost)."""
        answers = self.wiring.answers[self.addresses, None]
        lost = 1 - np.take_along_axis(self._unstressed, answers, axis=1)[:, 0] / self._best
        self._errors += 0.3 * (lost - self._errors)
        self.rewards = self._unstressed * np.exp(float(stress) * self._errors)[:, None]

    def fit_answers(self) -> float:
        """Give each address of the last table its best class, and return the reward."""
        answers = self.wiring.answers
        addresses = self.addresses.astype(np.intp)
        totals = np.stack([np.bincount(addresses, c, len(answers)) for c in self.rewards.T], axis=1)
        nearby = kinship(self.wiring.heads) @ (totals / (totals.sum(axis=1, keepdims=True) + 2))
        preferred = totals + nearby / nearby.sum(axis=1, keepdims=True)
        # A lone head is the class itself.
        answers[:] = preferred.argmax(axis=1) if len(answers) > 2 else (0, 1)
        return float(totals[np.arange(len(answers)), answers].sum())

    def _simulate(self, signals: Ints | list[int], edited: np.ndarray | None = None) -> Ints:
        wiring, dirty = self.wiring, np.zeros(self.planes.shape[1], int)
        dirty[signals] = 1
        edited = np.zeros(wiring.zero, bool) if edited is None else edited
        tables = np.packbits(wiring.tables, bitorder="little").view(np.uint64)
        simulation.simulate(self.planes, dirty, edited, wiring.order(), wiring.inputs, tables)
        self.work += 5 * self.planes.shape[2] * np.count_nonzero(dirty)
        return dirty

    def _effects(self, dirty: Ints) -> tuple[np.ndarray, Singles]:
        heads = np.flatnonzero(dirty[: self.wiring.heads])
        found = simulation.effects(
            self.planes, heads, self.addresses, self.wiring.answers, self.rewards
        )
        self.work += 30 * len(found[0])
        return found

    def _commit(self, dirty: Ints) -> None:
        signals = np.flatnonzero(dirty)
        simulation.commit(self.planes, signals, self.values, self.addresses, self.wiring.heads)


@cache
def kinship(bits: int) -> Floats:
    """Return how much each address of a table listens to each other one."""
    addresses = np.arange(2**bits)
    return KINSHIP ** np.bitwise_count(addresses[:, None] ^ addresses)


def _window(axis: Axis, places: Singles) -> tuple[float, float]:
    """Return a first (scale, offset), with which as few of the top bits as can be tell all."""
    if axis.levels:
        return CODES / 2 ** min(axis.code(0, 1, 0).bits, LUT_INPUTS), 0.5
    if axis.steps is None:
        low, high = np.quantile(places[:8192], [0.005, 0.995]).astype(float)
    else:
        low, high = axis.steps[[0, -1]]
    for bits in range(LUT_INPUTS if axis.steps is None else 1, LUT_INPUTS + 1):
        # The odd margins keep round numbers away from the edges between codes.
        scale = (2**bits - 0.8731) / (high - low or 1)
        offset = 0.4127 - low * scale
        if axis.steps is None or np.diff(np.floor(axis.steps * scale + offset)).all():
            break
    return scale * CODES / 2**bits, offset * CODES / 2**bits
