from dataclasses import replace
from functools import reduce

import numpy as np

from kan2hls.circuit.builder import Builder
from kan2hls.circuit.interpreter import run
from kan2hls.emit.fixed.blocks import Block, Port
from kan2hls.emit.fixed.vectors import vectors


def test_every_entry_of_a_rule_that_seldom_fires_is_tested():
    builder = Builder()
    codes = [builder.input(0, 31) for _ in range(3)]
    tables = [builder.tabulate(code, lambda value: value % 8 // 7) for code in codes]
    circuit = builder.finish([reduce(builder.multiply, tables)])
    inputs = tuple(Port("x", "", node.range) for node in circuit.inputs)
    rows = vectors(Block("rule", inputs, (), (circuit,), ()), np.empty((0, 3), dtype=int)).rows
    assert len(rows) < 2000
    for table in tables:
        for address in range(32):
            nodes = list(circuit.nodes)
            flipped = nodes[table].array ^ (np.arange(32) == address)
            nodes[table] = replace(nodes[table], entries=tuple(flipped))
            assert (run(replace(circuit, nodes=tuple(nodes)), rows[:, :3]) != rows[:, 3:]).any()
