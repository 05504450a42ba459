"""Compiled loops over piecewise polynomials, for many rows at a time.

`pieces` is (inputs, outputs, K + 1, order + 1), laid out as by `splines.padded_pieces`. `powers`
is tuple(range(order + 1)): Numba knows a tuple's length as it compiles, and unrolls those loops.
"""

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, fastmath={"contract"})


@compiled
def _locate(knots: np.ndarray, x: np.ndarray, piece: np.ndarray, offset: np.ndarray) -> None:
    """Find each row's piece and its offset there. Counting vectorises, where a search would not."""
    for row in range(len(x)):
        piece[row] = 0
        offset[row] = 0
    for knot in knots:
        for row in range(len(x)):
            beyond = x[row] >= knot
            piece[row] += np.uint32(beyond)
            offset[row] = x[row] - knot if beyond else offset[row]


@compiled
def add_edges(
    sums: np.ndarray, x: np.ndarray, knots: np.ndarray, pieces: np.ndarray, powers: tuple[int, ...]
) -> None:
    """Add every edge's value at x (inputs, n) to sums (outputs, n)."""
    rows, order = x.shape[1], len(powers) - 1
    piece, offset = np.empty(rows, np.uint32), np.empty(rows, x.dtype)
    for source in range(len(x)):
        _locate(knots[source], x[source], piece, offset)
        for target in range(len(sums)):
            table, total = pieces[source, target].reshape(-1), sums[target]
            for row in range(rows):
                first = np.uint64(piece[row]) * np.uint64(order + 1)
                value = table[first + np.uint64(order)]
                for power in range(order - 1, -1, -1):
                    value = value * offset[row] + table[first + np.uint64(power)]
                total[row] += value


@compiled
def add_gradients(
    by_x: np.ndarray,
    by_pieces: np.ndarray,
    by_sums: np.ndarray,
    x: np.ndarray,
    knots: np.ndarray,
    pieces: np.ndarray,
    powers: tuple[int, ...],
) -> None:
    """Carry a loss's gradient by the sums of `add_edges` back to its x and its pieces."""
    rows, order = x.shape[1], len(powers) - 1
    piece, offset = np.empty(rows, np.uint32), np.empty(rows, x.dtype)
    for source in range(len(x)):
        _locate(knots[source], x[source], piece, offset)
        by_input = by_x[source]
        for target in range(len(by_sums)):
            table, by_total = pieces[source, target].reshape(-1), by_sums[target]
            by_table = by_pieces[source, target].reshape(-1)
            for row in range(rows):
                first, t = np.uint64(piece[row]) * np.uint64(order + 1), offset[row]
                value = table[first + np.uint64(order)]
                slope = value
                for power in range(order - 1, 0, -1):
                    value = value * t + table[first + np.uint64(power)]
                    slope = slope * t + value
                share = by_total[row]
                if order:
                    by_input[row] += slope * share
                for power in range(order + 1):
                    by_table[first + np.uint64(power)] += share
                    share *= t
