"""The encoder on the chip: a Circuit from sensors' integers to the core's input codes."""

import numpy as np

from kan2hls.circuit.builder import Builder
from kan2hls.circuit.netlist import Range
from kan2hls.circuit.pipelining import pipeline
from kan2hls.emit.fixed.blocks import Block, Port, with_registered_outputs
from kan2hls.emit.fixed.formats import Format
from kan2hls.emit.fixed.staircase import Staircase, cheapest
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.codes import Code
from kan2hls.model.schema import Schema


def encoder_block(
    core: Block, schema: Schema, codes: tuple[Code, ...], formats: dict[int, Format], clock: float
) -> tuple[Block, list[bool]]:
    """Return the block, and whether each code is proven exact. Without a format, a code passes."""
    builder = Builder()
    inputs = []
    for index, (code, port) in enumerate(zip(codes, core.inputs, strict=True)):
        meaning, span = port.meaning, port.range
        if given := formats.get(code.column):
            meaning, span = f"{schema.columns[code.column].name}, as {given.text}", given.range
            meaning += f"; {given.missing} if missing" * (code.missing is not None)
        inputs.append(Port(f"raw{index}", meaning, span))
        builder.input(span.low, span.high)
    results = [
        _encode(builder, node, code, formats[code.column])
        if code.column in formats
        else (node, True)
        for node, code in enumerate(codes)
    ]
    circuit = builder.finish([node for node, _ in results])
    outputs = tuple(
        Port(port.name, port.meaning, circuit.ranges[node])
        for port, node in zip(core.inputs, circuit.outputs, strict=True)
    )
    stages = (pipeline(circuit, clock),)
    block = Block(f"{core.name}_encoder", tuple(inputs), outputs, (circuit,), stages)
    return with_registered_outputs(block), [exact for _, exact in results]


def raw_integers(codes: tuple[Code, ...], formats: dict[int, Format], values: Floats) -> Ints:
    """Return what the encoder's ports take for rows of values: (n, columns) -> (n, codes)."""
    rows = np.empty((len(values), len(codes)), dtype=np.int64)
    for integers, code in zip(rows.T, codes, strict=True):
        cells = values[:, code.column]
        if given := formats.get(code.column):
            integers[:] = np.nan_to_num(given.nearest(cells), nan=given.missing)
        else:
            integers[:] = code(cells)
    return rows


def _encode(builder: Builder, node: int, code: Code, given: Format) -> tuple[int, bool]:
    slope = given.gain * code.scale
    sign = -1 if slope < 0 else 1
    ends = sorted((sign * given.range.low, sign * given.range.high))
    stairs = Staircase(
        lambda integers: code(given.value(sign * integers)),
        Range(*ends),
        abs(slope),
        given.offset * code.scale + code.offset,
    )
    recipe, exact = cheapest(stairs)
    result = recipe(builder, builder.scale(node, sign))
    if code.missing is not None:
        # The marker is an end of the range, so one comparison finds it.
        marker = builder.constant(given.missing)
        present = builder.greater(*((node, marker) if given.range.signed else (marker, node)))
        result = builder.select(present, result, builder.constant(code.missing))
    return result, exact
