"""Compiled loops that run a mesh on all its rows at once.

A signal's plane holds its value on each row, 64 rows to a word. A change is first run into the
`trial` planes of the signals that it makes `dirty`, and is then either committed or forgotten.
"""

import numpy as np
from numba import njit, uint64

from kan2hls.circuit.cost import LUT_INPUTS
from kan2hls.model.arrays import Ints
from kan2hls.train.search.lessons import Singles

CODES = 2**LUT_INPUTS

compiled = njit(cache=True, nogil=True, error_model="numpy")

# Multiplying by a de Bruijn sequence gives each power of two its own top six bits.
_DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
_PLACE = np.argsort((_DE_BRUIJN << np.arange(64, dtype=np.uint64)) >> np.uint64(58))


@compiled
def lowest_bit(word: np.uint64) -> int:
    return _PLACE[((word & (~word + uint64(1))) * _DE_BRUIJN) >> uint64(58)]


@compiled
def in_order(inputs: Ints, heads: int) -> Ints:
    """Return the nodes that the first `heads` depend on, each after its inputs."""
    nodes = len(inputs)
    visits, order = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    stack, count, top = np.zeros((LUT_INPUTS + 1) * nodes, np.int64), 0, heads
    for head in range(heads):
        stack[head] = head
    while top:
        node = stack[top - 1]
        visits[node] += 1
        if visits[node] == 1:
            for slot in range(LUT_INPUTS):
                if inputs[node, slot] < nodes and not visits[inputs[node, slot]]:
                    stack[top] = inputs[node, slot]
                    top += 1
            continue
        top -= 1
        if visits[node] == 2:
            order[count] = node
            count += 1
    return order[:count]


@compiled
def depths(inputs: Ints, order: Ints) -> tuple[Ints, Ints]:
    """Count the most nodes on a path to each node, itself included, and on a path after it."""
    before, after = np.zeros(len(inputs), np.int64), np.zeros(len(inputs), np.int64)
    for index in range(len(order)):
        early, late = order[index], order[len(order) - 1 - index]
        before[early] = 1
        for slot in range(LUT_INPUTS):
            if inputs[early, slot] < len(inputs):
                before[early] = max(before[early], before[inputs[early, slot]] + 1)
            if inputs[late, slot] < len(inputs):
                after[inputs[late, slot]] = max(after[inputs[late, slot]], after[late] + 1)
    return before, after


@compiled
def _look_up(table: np.uint64, a: np.uint64, b: np.uint64) -> np.uint64:
    """Read a table's lowest four entries, for 64 rows."""
    zero, one = uint64(0), uint64(1)
    low = ~a & (zero - (table & one)) | a & (zero - (table >> one & one))
    high = ~a & (zero - (table >> uint64(2) & one)) | a & (zero - (table >> uint64(3) & one))
    return ~b & low | b & high


@compiled
def _evaluate(result: np.ndarray, table: np.uint64, x: tuple[np.ndarray, ...]) -> None:
    """Fill in a node's plane from its inputs'. Each pass reads 16 entries, and so vectorises."""
    a, b, c, d, e, f = x
    for quarter in range(4):
        part, kept = table >> uint64(16 * quarter), uint64(-(quarter > 0))
        not_e, not_f = uint64((quarter & 1) - 1), uint64((quarter >> 1) - 1)
        for w in range(len(result)):
            low = ~c[w] & _look_up(part, a[w], b[w])
            low |= c[w] & _look_up(part >> uint64(4), a[w], b[w])
            high = ~c[w] & _look_up(part >> uint64(8), a[w], b[w])
            high |= c[w] & _look_up(part >> uint64(12), a[w], b[w])
            here = (e[w] ^ not_e) & (f[w] ^ not_f)
            result[w] = result[w] & kept | here & (~d[w] & low | d[w] & high)


@compiled
def simulate(
    planes: np.ndarray,  # (2, signals, words): as committed, and on trial
    dirty: np.ndarray,  # (signals,), 0 or 1
    edited: np.ndarray,  # (nodes,): whose table or inputs have changed
    order: Ints,
    inputs: Ints,
    tables: np.ndarray,  # (nodes,) uint64
) -> None:
    """Run the nodes that are edited, or read a dirty signal. They become dirty."""
    for node in order:
        a, b, c, d, e, f = inputs[node]
        if edited[node] | dirty[a] | dirty[b] | dirty[c] | dirty[d] | dirty[e] | dirty[f]:
            x = planes[dirty[a], a], planes[dirty[b], b], planes[dirty[c], c]
            y = planes[dirty[d], d], planes[dirty[e], e], planes[dirty[f], f]
            _evaluate(planes[1, node], tables[node], x + y)
            dirty[node] = 1


@compiled
def effects(
    planes: np.ndarray, heads: Ints, addresses: np.ndarray, answers: Ints, rewards: Singles
) -> tuple[np.ndarray, Singles]:
    """Return the rows whose class the dirty `heads` would change, and what each would gain."""
    rows, gains = np.empty(len(addresses) + 1, np.uint32), np.empty(len(addresses) + 1, np.float32)
    flips, count = np.zeros(64, np.uint8), 0
    for w in range(planes.shape[2]):
        moved = uint64(0)
        for head in heads:
            word = planes[0, head, w] ^ planes[1, head, w]
            moved |= word
            while word:
                flips[uint64(lowest_bit(word))] |= 1 << head
                word &= word - uint64(1)
        while moved:
            bit = uint64(lowest_bit(moved))
            row = uint64(64 * w) + bit
            old, new = answers[addresses[row]], answers[addresses[row] ^ flips[bit]]
            rows[count], gains[count] = row, rewards[row, uint64(new)] - rewards[row, uint64(old)]
            count += old != new
            flips[bit] = 0
            moved &= moved - uint64(1)
    return rows[:count], gains[:count]


@compiled
def commit(
    planes: np.ndarray, signals: Ints, values: np.ndarray, addresses: np.ndarray, heads: int
) -> None:
    """Keep the trial planes of some signals, and the copies of them that are held row by row."""
    for signal in signals:
        for w in range(planes.shape[2]):
            word = planes[0, signal, w] ^ planes[1, signal, w]
            planes[0, signal, w] ^= word
            while word and signal < values.shape[1]:
                row = uint64(64 * w + lowest_bit(word))
                values[row, signal] ^= 1
                if signal < heads:
                    addresses[row] ^= 1 << signal
                word &= word - uint64(1)


@compiled
def read_slot(cells: np.ndarray, slot: int, plane: np.ndarray, rows: np.ndarray) -> None:
    """Set one bit of each row's address in a table, from a signal's plane."""
    for index in range(len(rows)):
        bit = plane[rows[index] >> 6] >> uint64(rows[index] & 63) & uint64(1)
        cells[index] = cells[index] & ~(1 << slot) | np.int64(bit) << slot
