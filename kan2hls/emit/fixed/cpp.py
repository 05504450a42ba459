"""Prints a Circuit as the body of a C++ function.

Every statement means the same whether Int<N> is Vitis's ap_int<N> or a plain int64_t: ap_int
widens sums and products by itself, and each result is declared as wide as its proven range.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from kan2hls.circuit import netlist as op
from kan2hls.circuit.netlist import Circuit, Range
from kan2hls.emit.arrays import define
from kan2hls.emit.rendering import fold
from kan2hls.emit.verilog import node_names


def integer_type(span: Range) -> str:
    return f"{'Int' if span.signed else 'UInt'}<{span.bits}>"


def body(circuit: Circuit, inputs: Sequence[str], outputs: Sequence[str]) -> str:
    """Return the statements that compute the ports `outputs` from the ports `inputs`."""
    names = [
        str(node.value) if isinstance(node, op.Constant) else name
        for node, name in zip(circuit.nodes, node_names(circuit, inputs), strict=True)
    ]
    results = (f"{port} = {names[n]};" for port, n in zip(outputs, circuit.outputs, strict=True))
    return "\n".join([*_statements(circuit, names), *results]) + "\n"


def _statements(circuit: Circuit, names: list[str]) -> Iterator[str]:
    for index, node in enumerate(circuit.nodes):
        if isinstance(node, op.Input | op.Constant):
            continue
        name, kind = names[index], integer_type(circuit.ranges[index])
        if isinstance(node, op.Lookup):
            declaration = f"static const {kind} {name}_rom[{len(node.entries)}]"
            span = circuit.ranges[index]
            yield define(declaration, np.clip(node.array, span.low, span.high).astype(str))
        yield fold(f"const {kind} {name} = {_expression(circuit, index, names)};")


def _expression(circuit: Circuit, index: int, names: list[str]) -> str:
    ranges = circuit.ranges

    def cast(operand: int | str, span: Range) -> str:
        """Convert an operand or a literal. ap_int needs one type on both sides of ?: and >."""
        if isinstance(operand, str):
            return f"{integer_type(span)}({operand})"
        constant = isinstance(circuit.nodes[operand], op.Constant)
        alike = integer_type(ranges[operand]) == integer_type(span) and not constant
        return names[operand] if alike else cast(names[operand], span)

    match circuit.nodes[index]:
        case op.Lookup((a,)):
            return f"{names[index]}_rom[{names[a]}]"
        case op.Add((a, b), subtract) if ranges[b].constant and ranges[b].signed:
            return f"{names[a]} {'+' if subtract else '-'} {-ranges[b].low}"
        case op.Add((a, b), subtract):
            return f"{names[a]} {'-' if subtract else '+'} {names[b]}"
        case op.Multiply((a, b)):
            return f"{names[a]} * {names[b]}"
        # C++ leaves the left shift of a negative number undefined, and ap_int would not widen it.
        case op.Shift((a,), places) if places >= 0:
            return f"{names[a]} * {2**places}"
        case op.Shift((a,), places):
            return f"{names[a]} >> {min(-places, ranges[a].bits)}"
        case op.LowBits((a,), bits):
            return f"{names[a]} & {2**bits - 1}"
        case op.Concatenate((a, b), low_bits) if ranges[a].constant:
            return f"{ranges[a].low << low_bits} | {names[b]}"
        case op.Concatenate((a, b), low_bits):
            return f"{names[a]} * {2**low_bits} | {names[b]}"
        case op.Clip((a,), low, high):
            span = ranges[index]
            below = f"{names[a]} < {low} ? {cast(str(low), span)} : " * (ranges[a].low < low)
            above = f"{names[a]} > {high} ? {cast(str(high), span)} : " * (ranges[a].high > high)
            return below + above + cast(a, span)
        case op.Greater((a, b)) if ranges[a].signed != ranges[b].signed:
            both = Range(min(ranges[a].low, ranges[b].low), max(ranges[a].high, ranges[b].high))
            return f"{cast(a, both)} > {cast(b, both)}"
        case op.Greater((a, b)):
            return f"{names[a]} > {names[b]}"
        case op.Select((a, b, c)):
            return f"{names[a]} ? {cast(b, ranges[index])} : {cast(c, ranges[index])}"
    raise NotImplementedError(f"no C++ for {circuit.nodes[index]}")
