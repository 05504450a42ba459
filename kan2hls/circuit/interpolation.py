"""Interpolated tables as Circuit nodes: find the segment, read its coefficients, run Horner's rule.

Uneven segments are powers of two wide, so finding one takes small tables of the leading bits and
no comparator. The Builder shares that logic between all edges that have the same source and breaks.
"""

import numpy as np

from kan2hls.circuit.builder import Builder
from kan2hls.circuit.cost import LUT_INPUTS
from kan2hls.model.arrays import Ints, require
from kan2hls.model.terms import Interpolated

# Segments that this many leading bits tell apart are found by one table; finer ones by a tree.
DIRECT_BITS = 8


def interpolate(builder: Builder, term: Interpolated, source: int, offset: int = 0) -> int:
    """Return the value of an edge whose source is worth the node `source` plus `offset`."""
    breaks = term.breaks - term.breaks[0]
    x = builder.offset(source, offset - int(term.breaks[0]))
    span = builder.ranges[x]
    require(span.low >= 0 and span.high < breaks[-1], "a table spans the values of its source")
    cell, fraction = locate(builder, x, breaks, term.cell_bits, term.fraction_bits)
    total = builder.constant(0)
    for coefficients in term.coefficients.T[::-1]:
        rise = builder.shift(builder.multiply(total, fraction), -term.fraction_bits)
        total = builder.add(rise, builder.lookup(cell, coefficients))
    return builder.shift(total, term.places)


def locate(
    builder: Builder, x: int, breaks: Ints, cell_bits: int, fraction_bits: int
) -> tuple[int, int]:
    """Return the cell that holds `x`, and the fraction of it that lies below `x`."""
    segment = _segment(builder, x, breaks[:-1], int(breaks[-1] - 1).bit_length())
    if not cell_bits + fraction_bits:
        return segment, builder.constant(0)
    position, bits = _position(builder, x, segment, np.log2(np.diff(breaks)).astype(np.int64))
    within = builder.shift(position, cell_bits - bits)
    fraction = builder.shift(position, cell_bits + fraction_bits - bits)
    return builder.concatenate(segment, within, cell_bits), builder.low_bits(
        fraction, fraction_bits
    )


def _segment(builder: Builder, x: int, starts: Ints, bits: int, low: int = 0) -> int:
    """Return the index of the segment of an `x` that lies in low .. low + 2**bits - 1."""
    inner = starts[(starts > low) & (starts < low + 2**bits)]
    pattern = int(np.bitwise_or.reduce(inner - low, initial=2**bits))
    unused = (pattern & -pattern).bit_length() - 1
    skipped = unused if bits - unused <= DIRECT_BITS else bits - LUT_INPUTS
    address = builder.low_bits(builder.shift(x, -skipped), bits - skipped)
    corners = low + (np.arange(2 ** (bits - skipped)) << skipped)
    segment = builder.lookup(address, np.searchsorted(starts, corners, "right") - 1)
    for corner in corners[np.unique((inner[inner % 2**skipped > 0] - low) >> skipped)]:
        finer = _segment(builder, x, starts, skipped, int(corner))
        here = builder.lookup(address, (corners == corner).astype(np.int64))
        segment = builder.select(here, finer, segment)
    return segment


def _position(builder: Builder, x: int, segment: int, width_bits: Ints) -> tuple[int, int]:
    """Return the bits of `x` within its segment, moved up to fill the widest, and their count."""
    bits = int(width_bits.max())
    position, distances = builder.low_bits(x, bits), bits - width_bits
    # The longest move comes first, so that the later ones need only the bits that are read.
    for level in reversed(range(int(distances.max()).bit_length())):
        moved = builder.low_bits(builder.shift(position, 2**level), bits)
        position = builder.select(builder.lookup(segment, distances >> level & 1), moved, position)
    return position, bits
