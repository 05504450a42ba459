"""Compiled loops that rate every signal as one more input of a node.

The node's other five inputs sort its rows into 32 cells. A histogram holds what the rows of each
cell would gain from a 1, and in its second half what they would gain from a 0.
"""

import numpy as np
from numba import njit, uint64

from kan2hls.circuit.cost import LUT_INPUTS
from kan2hls.model.arrays import Floats, Ints
from kan2hls.train.search.lessons import Singles
from kan2hls.train.search.logic.simulation import CODES, compiled

HALF = CODES // 2
# The ways to split by a column: each bit of its code, then the codes from 1, 2, ... upwards.
COLUMN_SPLITS = LUT_INPUTS + CODES - 1

vectorised = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@vectorised
def histograms(
    rows: np.ndarray,
    gains: Singles,
    cells: np.ndarray,
    slot: int,
    grain: float,
    values: np.ndarray,  # (all rows, nodes)
    codes: np.ndarray,  # (all rows, all columns)
    columns: Ints,
) -> Singles:
    """Return the histogram of all the rows, of each node's ones, and of each column's splits.

    Rows that gain less than `grain` are thinned out, and those left count as that much.
    """
    nodes = values.shape[1]
    parts = np.zeros((1 + nodes + len(columns) * COLUMN_SPLITS, CODES), np.float32)
    by_node = np.zeros((CODES, nodes), np.float32)
    by_code = np.zeros((len(columns), CODES, CODES), np.float32)
    below, owed = (1 << slot) - 1, grain / 2
    for index in range(len(rows)):
        weight = abs(gains[index])
        if weight < grain:
            owed += weight
            if owed < grain:
                continue
            owed, weight = owed - grain, np.float32(grain)
        others = cells[index] >> slot + 1 << slot | cells[index] & below
        row, cell = rows[index], uint64(others + HALF * (gains[index] < 0))
        parts[0, cell] += weight
        for node in range(nodes):
            by_node[cell, node] += weight * np.float32(values[row, node])
        for place in range(len(columns)):
            by_code[place, codes[row, uint64(columns[place])], cell] += weight
    for node in range(nodes):
        for cell in range(CODES):
            parts[1 + node, cell] = by_node[cell, node]
    for place in range(len(columns)):
        first = 1 + nodes + place * COLUMN_SPLITS
        for code in range(CODES - 1, 0, -1):
            own, above = by_code[place, code], parts[first + LUT_INPUTS + code - 1]
            higher = parts[first + LUT_INPUTS + min(code, CODES - 2)]
            for cell in range(CODES):
                above[cell] = higher[cell] + own[cell]
            for bit in range(LUT_INPUTS):
                if code >> bit & 1:
                    ones = parts[first + bit]
                    for cell in range(CODES):
                        ones[cell] += own[cell]
    return parts


@vectorised
def ratings(parts: Singles, softness: float, noise: float) -> Floats:
    """Return what the best table gains once each part is split from parts[0], plus a constant.

    A split seldom turns a cell's answer at once. With `softness`, purer cells count as well.
    Cells lighter than `noise` count for little.
    """
    result, soft, floor = np.zeros(len(parts)), np.float32(softness**2), np.float32(noise**2)
    for index in range(len(parts)):
        total = np.float32(0)
        for cell in range(HALF):
            one, zero = parts[index, cell], parts[index, HALF + cell]
            total += np.sqrt((one - zero) ** 2 + soft * (one + zero) ** 2 + floor)
            one, zero = parts[0, cell] - one, parts[0, HALF + cell] - zero
            total += np.sqrt((one - zero) ** 2 + soft * (one + zero) ** 2 + floor)
        result[index] = total / 2
    return result


@compiled
def added_luts(inputs: Ints, order: Ints, live: Ints) -> Floats:
    """Count for each node of `order` the LUTs that reading it would add to the `live` ones."""
    luts = np.ones(len(inputs))
    for node in live:
        luts[node] = 0
    for node in order:
        for slot in range(LUT_INPUTS):
            if luts[node] and inputs[node, slot] < len(inputs):
                luts[node] += luts[inputs[node, slot]]
    return luts
