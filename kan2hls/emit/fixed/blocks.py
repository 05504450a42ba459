"""A block is one Verilog module and one C++ function: the core, the encoder, or both in series."""

from dataclasses import dataclass, replace

from kan2hls.circuit.interpreter import run
from kan2hls.circuit.lowering import lower
from kan2hls.circuit.netlist import Circuit, Range, Register
from kan2hls.circuit.pipelining import pipeline
from kan2hls.emit.options import ExportOptions
from kan2hls.errors import InputError
from kan2hls.model.arrays import Ints
from kan2hls.model.model import Form
from kan2hls.model.schema import Schema

MAX_OUTPUT_BITS = 32


@dataclass(frozen=True)
class Port:
    name: str
    meaning: str
    range: Range


@dataclass(frozen=True)
class Block:
    """`circuits` run in series and have no registers; `pipelined` are the same with registers."""

    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    circuits: tuple[Circuit, ...]
    pipelined: tuple[Circuit, ...]

    @property
    def latency(self) -> int:
        # Constant outputs need no register, and are right after any number of clocks.
        return sum(max(circuit.latency, 1) for circuit in self.pipelined)

    @property
    def registered(self) -> bool:
        """Tell whether the outputs come straight from registers, and not through a last table."""
        circuit = self.pipelined[-1]
        return all(isinstance(circuit.nodes[output], Register) for output in _varying(circuit))

    def __call__(self, rows: Ints) -> Ints:
        for circuit in self.circuits:
            rows = run(circuit, rows)
        return rows


def core_block(top: str, schema: Schema, form: Form, options: ExportOptions) -> Block:
    """Return the block from input codes to the class, or to continuous outputs."""
    circuit = lower(form, options.scores)
    inputs = tuple(
        Port(f"x{index}", f"code of {schema.columns[code.column].name}", node.range)
        for index, (code, node) in enumerate(zip(form.codes, circuit.inputs, strict=True))
    )
    ranges = [circuit.ranges[output] for output in circuit.outputs]
    if schema.classes:
        scored = schema.classes[-(len(ranges) - 1) :]
        outputs = [Port("y", "index of the class", ranges[0])] + [
            Port(f"score{index}", f"score of {name}", span)
            for index, (name, span) in enumerate(zip(scored, ranges[1:], strict=False))
        ]
    else:
        outputs = [
            Port(f"y{index}", name, Range(min(span.low, -1), span.high))
            for index, (name, span) in enumerate(zip(schema.outputs, ranges, strict=True))
        ]
        if any(port.range.bits > MAX_OUTPUT_BITS for port in outputs):
            raise InputError(
                f"An output of {top} needs more than {MAX_OUTPUT_BITS} bits. "
                "Train the fixed form again with a larger --tolerance."
            )
    return Block(top, inputs, tuple(outputs), (circuit,), (pipeline(circuit, options.clock_mhz),))


def with_registered_outputs(block: Block) -> Block:
    """Add a stage if a table follows the last register, since it would deepen the next block."""
    if block.registered:
        return block
    *earlier, last = block.pipelined
    held = {output: len(last.nodes) + n for n, output in enumerate(_varying(last))}
    nodes = (*last.nodes, *(Register((output,)) for output in held))
    outputs = tuple(held.get(output, output) for output in last.outputs)
    return replace(block, pipelined=(*earlier, Circuit(nodes, outputs)))


def in_series(name: str, first: Block, second: Block) -> Block:
    circuits, pipelined = first.circuits + second.circuits, first.pipelined + second.pipelined
    return Block(name, first.inputs, second.outputs, circuits, pipelined)


def _varying(circuit: Circuit) -> list[int]:
    """Return the nodes that drive outputs, each once, less the constants."""
    return [node for node in dict.fromkeys(circuit.outputs) if not circuit.ranges[node].constant]
