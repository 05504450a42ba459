"""The meaning of a Circuit. The C++ and the Verilog are tested against this, bit for bit."""

import numpy as np

from kan2hls.circuit.netlist import Circuit, Input
from kan2hls.model.arrays import Ints
from kan2hls.model.network import CHUNK_ROWS


def run(circuit: Circuit, codes: Ints) -> Ints:
    """Return the outputs for each row of codes, ignoring time: (n, inputs) -> (n, outputs)."""
    outputs = np.empty((len(codes), len(circuit.outputs)), dtype=np.int64)
    for start in range(0, len(codes), CHUNK_ROWS):
        rows = slice(start, start + CHUNK_ROWS)
        values = trace(circuit, codes[rows])
        for port, output in enumerate(circuit.outputs):
            outputs[rows, port] = values[output]
    return outputs


def trace(circuit: Circuit, codes: Ints) -> list[Ints]:
    """Return every node's value on each row of codes. A constant has one value for all."""
    values: list[Ints] = []
    for node in circuit.nodes:
        operands = (values[operand] for operand in node.operands)
        values.append(codes[:, node.port] if isinstance(node, Input) else node.apply(*operands))
    return values
