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
        values: list[Ints] = []
        for node in circuit.nodes:
            if isinstance(node, Input):
                values.append(codes[rows, node.port])
            else:
                values.append(node.apply(*(values[operand] for operand in node.operands)))
        for port, output in enumerate(circuit.outputs):
            outputs[rows, port] = values[output]
    return outputs
