"""The cost model: LUTs and logic levels of each node, as Yosys maps it to UltraScale+ cells.

A table of up to six address bits takes one LUT per output bit, and an adder one LUT per bit. An
adder's LUT has five inputs to spare, so a table of five address bits that feeds one adder is free.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, log

import numpy as np

from kan2hls.circuit import netlist as op
from kan2hls.circuit.netlist import Circuit, Range

LUT_INPUTS = 6
# The widths of a DSP48E2's multiplier, and the narrowest product that Yosys gives one.
DSP_BITS = (27, 18)
DSP_MIN_BITS = 9
# LUTs to choose between two parts of a table too large for one LUT.
MUX_LUTS = 0.6
# Synthesis copies parts of a chain of tables to make it faster, which adds this for each link.
CHAIN_LUTS = 0.2


@dataclass(frozen=True)
class Estimate:
    lut: int
    ff: int
    dsp: int


def estimate(circuit: Circuit) -> Estimate:
    indices = range(len(circuit.nodes))
    registers = (i for i in indices if isinstance(circuit.nodes[i], op.Register))
    return Estimate(
        lut=round(sum(node_luts(circuit, i) + CHAIN_LUTS * _in_chain(circuit, i) for i in indices)),
        ff=sum(circuit.ranges[index].bits for index in registers),
        dsp=sum(_dsps(circuit, index) for index in indices),
    )


def node_luts(circuit: Circuit, index: int) -> float:
    node, bits = circuit.nodes[index], circuit.ranges[index].bits
    ranges = [circuit.ranges[operand] for operand in node.operands]
    varying = [span for span in ranges if not span.constant]
    match node:
        case op.Lookup():
            return 0 if inside_adder(circuit, index) else table_luts(node.entries)
        case op.Add():
            shared = max(_zero_bits(circuit, operand) for operand in node.operands)
            return adder_luts(ranges[0], ranges[1], circuit.ranges[index], shared)
        case op.Multiply():
            return 0 if _dsps(circuit, index) else 1.5 * ranges[0].bits * ranges[1].bits
        case op.Clip():
            return bits + _reduction(ranges[0].bits)
        case op.Greater():
            return _reduction(sum(span.bits for span in varying)) * (1 + 0.6 * (len(varying) - 1))
        case op.Select():
            return bits * (len(varying) - 1) / 2 + (len(varying) == 1) * 0.3
    return 0


def node_levels(circuit: Circuit, index: int) -> int:
    """Return the LUT levels that a node adds to a path; a carry chain is one level."""
    node = circuit.nodes[index]
    inputs = sum(circuit.ranges[a].bits for a in node.operands if not circuit.ranges[a].constant)
    match node:
        case op.Lookup():
            extra = max(inputs - LUT_INPUTS, 0)
            return 0 if inside_adder(circuit, index) else 1 + ceil(extra * 2 / 3)
        case op.Add():
            return 2
        case op.Greater() if not any(circuit.ranges[a].constant for a in node.operands):
            return min(max(ceil((inputs - 2) / 4), 1), 5)
        case op.Greater():
            return max(ceil(log(inputs, 3.5)), 1) if inputs > LUT_INPUTS else 1
        case op.Clip():
            return 1 + ceil(log(max(inputs / LUT_INPUTS, 1), 3.5))
        case op.Select():
            return 1
    return 0


def inside_adder(circuit: Circuit, index: int) -> bool:
    """Tell whether a node is a table that fits the LUTs of the one adder that reads it."""
    node, users = circuit.nodes[index], circuit.users[index]
    if not (isinstance(node, op.Lookup) and fits_adder(node) and len(users) == 1 and users[0] >= 0):
        return False
    user = circuit.nodes[users[0]]
    return isinstance(user, op.Add) and user.operands[1] == index


def fits_adder(table: op.Lookup) -> bool:
    return len(table.entries) <= 2 ** (LUT_INPUTS - 1)


def adder_luts(a: Range, b: Range, total: Range, zero_bits: int = 0) -> int:
    """Count an adder's LUTs. Where one operand has `zero_bits`, the other's pass by as wires."""
    width = total.bits if a.signed or b.signed else min(max(a.bits, b.bits), total.bits)
    return max(width - zero_bits, 0)


@lru_cache(maxsize=4096)
def table_luts(entries: tuple[int, ...]) -> float:
    """Count the distinct functions left after splitting each output bit into LUT-sized parts."""
    span = Range(min(entries), max(entries))
    planes = (np.array(entries) >> np.arange(span.bits)[:, None]) & 1
    seen: set[bytes] = set()

    def luts(plane: np.ndarray) -> float:
        halves = plane.reshape(2, -1) if len(plane) > 1 else None
        if halves is None or (halves[0] == halves[1]).all():
            return 0 if halves is None else luts(halves[0])
        if plane.tobytes() in seen:
            return 0
        seen.add(plane.tobytes())
        support = _support(plane)
        if support <= LUT_INPUTS:
            return float(support > 1 or plane[0])
        return MUX_LUTS + luts(halves[0]) + luts(halves[1])

    return sum(luts(plane) for plane in planes.astype(np.uint8))


def _in_chain(circuit: Circuit, index: int) -> bool:
    """Tell whether a node is a one-bit table that reads other tables."""
    sources = (circuit.nodes[source] for source in circuit.addressed_by(index))
    return circuit.ranges[index].bits == 1 and any(isinstance(s, op.Lookup) for s in sources)


def _support(plane: np.ndarray) -> int:
    """Count the address bits that a one-bit table depends on."""
    pairs = (plane.reshape(-1, 2, 1 << bit) for bit in range(len(plane).bit_length() - 1))
    return sum(bool((pair[:, 0] != pair[:, 1]).any()) for pair in pairs)


def _reduction(inputs: int) -> int:
    """Count the LUTs of a tree that turns `inputs` bits into one."""
    return ceil((inputs - 1) / (LUT_INPUTS - 1))


def _zero_bits(circuit: Circuit, index: int) -> int:
    node = circuit.nodes[index]
    if isinstance(node, op.Constant):
        return (node.value & -node.value).bit_length() - 1
    return max(node.places, 0) if isinstance(node, op.Shift) else 0


def _dsps(circuit: Circuit, index: int) -> int:
    node = circuit.nodes[index]
    if not isinstance(node, op.Multiply) or circuit.ranges[index].bits < DSP_MIN_BITS:
        return 0
    spans = (circuit.ranges[operand] for operand in node.operands)
    wide, narrow = sorted((span.bits + (not span.signed) for span in spans), reverse=True)
    return ceil((wide - 1) / (DSP_BITS[0] - 1)) * ceil((narrow - 1) / (DSP_BITS[1] - 1))
