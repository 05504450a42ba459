"""The moves that improve one node of a mesh: a new table, other inputs, or a new node before it.

With the rest of the mesh fixed, a node decides the class of only some rows. What each of those
gains from a 1 is known, so the worth of any table on any inputs follows from one histogram.
"""

from dataclasses import dataclass, replace

import numpy as np

from kan2hls.circuit.cost import LUT_INPUTS
from kan2hls.model.arrays import Ints
from kan2hls.train.search.lessons import Singles
from kan2hls.train.search.logic import splitting
from kan2hls.train.search.logic.mesh import ADDRESS_BITS, NEIGHBOURS, Mesh, kinship
from kan2hls.train.search.logic.simulation import CODES, depths, read_slot

# A cell goes against its neighbours only for more reward than this, in rows of the lessons.
PRIOR = 1.0
# An input is chosen on about so many rows, and among so many columns.
SAMPLE_ROWS = 2500
SAMPLE_COLUMNS = 20
# The softness of `splitting.ratings`, for each input that is still to be chosen.
SOFTNESS = 0.2
# The chances that a move inserts a node, tries the node as a wire, or replaces several inputs.
INSERT, DISSOLVE, REBUILD = 0.25, 0.04, 0.2
# Finding a node's rows takes time. It gets one more move for each so many of them.
ROWS_PER_MOVE = 4000
# A mesh grows no further beyond its aim than this, in the unit of `Climate.excess`.
MAX_EXCESS = 0.3
CHOICE_WORK = 150_000


@dataclass(frozen=True)
class Climate:
    price: float  # of one LUT, in reward, at the size aimed for
    aim: float
    depth: int  # the most nodes on a path
    temperature: float
    discount: float  # the share of the price that a new node pays, since it will improve

    def price_at(self, luts: int) -> float:
        return self.price * float(np.exp(np.clip(2 * self.excess(luts), -2, 1)))

    def excess(self, luts: int) -> float:
        return (luts - self.aim) / (self.aim**0.5 + 1)


@dataclass(frozen=True, eq=False)
class Stake:
    """The rows that a node decides."""

    node: int
    rows: np.ndarray
    gains: Singles  # from a 1 in place of a 0
    cells: np.ndarray  # their addresses in its table


class Visit:
    """Some moves at one node. The mesh runs again only when they are done."""

    def __init__(self, mesh: Mesh, node: int, climate: Climate, random: np.random.Generator):
        self.mesh, self.wiring, self.climate, self.random = mesh, mesh.wiring, climate, random
        rows, gains, readers = mesh.flip(node)
        self.stake = Stake(node, rows, gains, mesh.read(self.wiring.inputs[node], rows))
        self.order = self.wiring.order()
        self.depths, after = depths(self.wiring.inputs, self.order)
        self.room = climate.depth - after[node] - 1  # for the nodes before it
        self.used = np.zeros(self.wiring.zero, bool)
        self.used[self.order] = True
        self.offered = self.used & ~readers & self.wiring.are_luts(np.arange(self.wiring.zero))
        self.added: list[int] = []
        self.claimed: list[int] = []  # columns that added nodes cut, and no other node reads

    def improve(self) -> None:
        worth = self._fit(self.stake)
        for _ in range(2 + len(self.stake.rows) // ROWS_PER_MOVE):
            worth += self._move(worth)
            if self.added:
                break
        edited = np.zeros(self.wiring.zero, bool)
        edited[[self.stake.node, *self.added]] = True
        self.mesh.update(edited)
        for node in (*self.added, self.stake.node):
            self.mesh.free_threshold(node)
            self.wiring.bypass(node)

    def _move(self, worth: float) -> float:
        """Try one random move, and return what it has gained."""
        wiring, room = self.wiring, self.room
        chance, slots = self.random.random(), self.random.permutation(LUT_INPUTS)
        inputs, tables, luts = wiring.inputs.copy(), wiring.tables.copy(), wiring.luts()
        stake = replace(self.stake, cells=self.stake.cells.copy())
        price = self.climate.price_at(luts)
        if chance < INSERT:
            source = wiring.inputs[stake.node, slots[0]]
            too_deep = (self.depths[source] if source < wiring.zero else 0) >= room
            if source == wiring.zero or too_deep or self.used.all():
                return 0
            stake, worth = self._insert(stake, slots[0])
            slots, room, price = slots[1:], room - 1, price * self.climate.discount
        elif chance < INSERT + DISSOLVE:
            wiring.inputs[stake.node], stake.cells[:], slots = wiring.zero, 0, slots[:1]
        elif chance < INSERT + DISSOLVE + REBUILD:
            slots = slots[: self.random.integers(2, LUT_INPUTS + 1)]
        else:
            # An unused input is the likeliest to pay.
            unused = slots[wiring.inputs[stake.node, slots] == wiring.zero]
            slots = (unused if len(unused) and self.random.random() < 0.6 else slots)[:1]
        wiring.inputs[stake.node, slots] = wiring.zero
        stake.cells[:] &= CODES - 1 - int(np.sum(1 << slots))
        for turn, slot in enumerate(slots.tolist()):
            self._choose(stake, slot, room, price, SOFTNESS * (len(slots) - turn - 0.5))
        gain = self._fit(stake) - worth
        allowance = self.climate.temperature * self.random.exponential()
        growth = wiring.luts() - len(self.claimed) - luts
        # Nodes that came too cheaply would be dear to take out again.
        crowded = growth > 0 and self.climate.excess(luts) > MAX_EXCESS
        if gain + allowance > price * growth and not crowded:
            self.stake = stake
            return gain
        wiring.inputs[:], wiring.tables[:] = inputs, tables
        self.used[self.added], self.added, self.claimed = False, [], []
        return 0

    def _spare(self) -> int:
        self.added.append(int(self.used.argmin()))
        self.used[self.added[-1]] = True
        return self.added[-1]

    def _insert(self, stake: Stake, slot: int) -> tuple[Stake, float]:
        """Put a node, as yet a wire, before one input. Return its stake and its worth."""
        wiring, node = self.wiring, self._spare()
        table, bit = wiring.tables[stake.node].view(np.int8), 1 << slot
        addresses = np.arange(CODES)
        effect = (table[addresses | bit] - table[addresses & ~bit]).take(stake.cells)
        wiring.inputs[node] = wiring.zero
        wiring.inputs[node, slot] = wiring.inputs[stake.node, slot]
        wiring.inputs[stake.node, slot] = node
        felt = np.flatnonzero(effect)
        gains, cells = stake.gains[felt] * effect[felt], stake.cells[felt] & int(bit)
        return Stake(node, stake.rows[felt], gains, cells), float(gains @ (cells > 0))

    def _choose(self, stake: Stake, slot: int, room: int, price: float, softness: float) -> None:
        """Fill an unused input with a node, a bit of a code, or a new node that cuts a column."""
        mesh, wiring = self.mesh, self.wiring
        columns = self._columns(stake.node)
        grain = float(abs(stake.gains).sum()) / SAMPLE_ROWS
        parts = splitting.histograms(
            stake.rows, stake.gains, stake.cells, slot, grain, mesh.values, mesh.codes, columns
        )
        live = wiring.order()
        node_luts = splitting.added_luts(wiring.inputs, self.order, live)
        node_luts[~self.offered | (self.depths > room)] = np.inf
        # The first cut of a column of numbers will cost nothing: see `Mesh.free_threshold`.
        read = wiring.column_of(wiring.inputs[live])
        unread = ~(np.isin(columns, read) | mesh.categorical[columns])
        cut_luts = np.repeat(np.where(unread, 1e-3, 1)[:, None], splitting.COLUMN_SPLITS, axis=1)
        cut_luts[:, :LUT_INPUTS] = np.where(self._telling(stake.node, columns), 0, np.inf)
        if room < 1 or self.used.all():
            cut_luts[:, LUT_INPUTS:] = np.inf
        luts = np.concatenate([[-1e-3], node_luts, cut_luts.ravel()])
        ratings = splitting.ratings(parts, softness, 2 * max(PRIOR, grain))
        best = int(np.argmax(ratings - luts * (price / np.hypot(1, softness)))) - 1
        sampled = min(len(stake.rows), SAMPLE_ROWS)
        mesh.work += CHOICE_WORK + 3 * len(stake.rows) + sampled * (wiring.zero // 8 + len(columns))
        if best < 0:
            return
        if best >= wiring.zero:
            place, split = divmod(best - wiring.zero, splitting.COLUMN_SPLITS)
            bits = wiring.bits_of(columns[place])
            if split >= LUT_INPUTS:
                table = np.arange(CODES) > split - LUT_INPUTS
                self.claimed += [columns[place]] * int(unread[place])
                wiring.inputs[stake.node, slot] = wiring.define(self._spare(), bits, table)
                stake.cells[table.take(mesh.codes[stake.rows, columns[place]])] |= 1 << slot
                return
            best = bits[split]
        wiring.inputs[stake.node, slot] = best
        read_slot(stake.cells, slot, mesh.planes[0, best], stake.rows)

    def _columns(self, node: int) -> Ints:
        """Draw columns to choose among. Those that the node reads come first."""
        turns = self.random.random(len(self.mesh.axes))
        own = self.wiring.column_of(self.wiring.inputs[node])
        turns[own[own >= 0][:3]] = -1
        turns[self.claimed] = np.inf
        return turns.argsort()[: min(SAMPLE_COLUMNS, len(turns) - len(self.claimed))]

    def _telling(self, node: int, columns: Ints) -> np.ndarray:
        """Mark the bits worth offering: a number's low bit alone only helps to learn by heart."""
        bits = self.wiring.bits_of(columns[:, None])
        telling = (bits[..., None] + 1 == self.wiring.inputs[node]).any(axis=2)
        telling[:, -2:] = telling[self.mesh.categorical[columns]] = True
        return telling

    def _fit(self, stake: Stake) -> float:
        """Give a node its best table, free the inputs that this ignores, and return its worth."""
        wiring, inputs = self.wiring, self.wiring.inputs[stake.node]
        gains = np.bincount(stake.cells, stake.gains, CODES)
        nearby = kinship(LUT_INPUTS) @ (gains / (abs(gains) + 4 * PRIOR))
        reached = ADDRESS_BITS @ ((inputs != wiring.zero) << np.arange(LUT_INPUTS))
        wiring.tables[stake.node] = table = (gains + PRIOR * np.tanh(2 * nearby))[reached] > 0
        ignored = (table[NEIGHBOURS] == table).all(axis=1)
        inputs[ignored] = wiring.zero
        stake.cells[:] &= int(~ignored @ (1 << np.arange(LUT_INPUTS)))
        return float(gains @ table)
