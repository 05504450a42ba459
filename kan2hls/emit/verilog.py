"""Prints a Circuit as one portable Verilog module."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from textwrap import fill

from kan2hls.circuit import cost
from kan2hls.circuit import netlist as op
from kan2hls.circuit.netlist import Circuit
from kan2hls.emit.rendering import render

# Two values wider than this are compared on a carry chain, since gates would be too deep.
MAX_GATE_COMPARISON = 10
LINE_WIDTH = 92
STEMS = {
    op.Lookup: "table",
    op.Add: "sum",
    op.Multiply: "product",
    op.Shift: "shifted",
    op.LowBits: "low",
    op.Concatenate: "joined",
    op.Clip: "clamped",
    op.Greater: "above",
    op.Select: "chosen",
    op.Register: "held",
}


@dataclass(frozen=True)
class Port:
    declaration: str
    meaning: str


def module(
    circuit: Circuit,
    top: str,
    header: Sequence[str],
    inputs: Sequence[tuple[str, str]],
    outputs: Sequence[tuple[str, str]],
    signed: bool = False,
) -> str:
    """Return the module's text. Ports are (name, meaning), and `clk` comes before them.

    An output is signed if it can be negative; with `signed`, every output is.
    """
    printer = _Printer(circuit, [name for name, _ in inputs])
    body = [line for index in range(len(circuit.nodes)) for line in printer.statements(index)]
    ports = [Port("input  wire clk", "rising edge")]
    for index, (name, meaning) in enumerate(inputs):
        ports.append(Port(f"input  wire {printer.vector(index)}{name}", meaning))
    body.append("")
    for index, (name, meaning) in zip(circuit.outputs, outputs, strict=True):
        span = circuit.ranges[index]
        span = op.Range(min(span.low, -1), span.high) if signed else span
        ports.append(Port(f"output wire {_vector(span.bits, span.signed)}{name}", meaning))
        body.append(f"assign {name} = {printer.read(index, span.bits)};")
    return render(
        "verilog/core.v.j2",
        top=top,
        header=header,
        ports=ports,
        body=body,
        compare_bits=printer.compare_bits,
        keeps=any(isinstance(node, op.Add) for node in circuit.nodes),
    )


def node_names(circuit: Circuit, input_names: Sequence[str]) -> list[str]:
    """Name each node by its port, or by its kind and a count."""
    names = []
    counts: Counter[str] = Counter()
    for node in circuit.nodes:
        stem = STEMS.get(type(node), "")
        counts[stem] += 1
        port = isinstance(node, op.Input) and input_names[node.port]
        names.append(port or f"{stem}{counts[stem]}")
    return names


def _vector(bits: int, signed: bool) -> str:
    return "signed " * signed + f"[{bits - 1}:0] "


def _literal(value: int, bits: int) -> str:
    return f"{'-' * (value < 0)}{bits}'d{abs(value) % 2**bits}"


class _Printer:
    """Every expression is resized by hand to the width of its result, so nothing is implicit."""

    def __init__(self, circuit: Circuit, input_names: list[str]) -> None:
        self.circuit, self.ranges = circuit, circuit.ranges
        self.widths = [span.bits for span in circuit.ranges]
        self.names = node_names(circuit, input_names)
        for index, node in enumerate(circuit.nodes):
            if isinstance(node, op.Add) and cost.inside_adder(circuit, node.operands[1]):
                # Yosys feeds the carry chain from the narrower operand, which must be the other.
                other, table = node.operands
                width = max(self.widths[index], self.widths[table], self.ranges[other].bits + 1)
                self.widths[index] = self.widths[table] = width
        comparisons = [n for n in circuit.nodes if isinstance(n, op.Clip | op.Greater)]
        self.compare_bits = max(map(self._gate_bits, comparisons), default=0)

    def vector(self, index: int) -> str:
        return _vector(self.widths[index], self.ranges[index].signed)

    def read(self, index: int, bits: int) -> str:
        """Return the lowest `bits` bits of a node, extended by its sign."""
        if isinstance(node := self.circuit.nodes[index], op.Constant):
            return _literal(node.value, bits)
        parts: list[str] = []
        origins = (self._origin(index, place) for place in reversed(range(bits)))
        for source, own in groupby(origins, lambda origin: origin[0]):
            places = [place for _, place in own]
            if source is None:
                parts.append(_literal(int("".join(map(str, places)), 2), len(places)))
            else:
                parts += self._slices(source, places)
        repeats = [(part, len(list(run))) for part, run in groupby(parts)]
        parts = [part if count == 1 else f"{{{count}{{{part}}}}}" for part, count in repeats]
        return parts[0] if len(parts) == 1 else f"{{{', '.join(parts)}}}"

    def _origin(self, index: int, place: int) -> tuple[int | None, int]:
        """Follow a bit through the wiring, to (node, place) or to (None, its constant value)."""
        node, span = self.circuit.nodes[index], self.ranges[index]
        held = self.widths[index] if cost.inside_adder(self.circuit, index) else span.bits
        if place < 0 or (place >= held and not span.signed):
            return None, 0
        place = min(place, held - 1)
        match node:
            case op.Constant(_, value):
                return None, value >> place & 1
            case op.Shift((a,), places):
                return self._origin(a, place - places)
            case op.LowBits((a,)):
                return self._origin(a, place)
            case op.Concatenate((a, b), low):
                return self._origin(b, place) if place < low else self._origin(a, place - low)
        return index, place

    def _slices(self, index: int, places: list[int]) -> Iterator[str]:
        """Spell some bits of a node, the highest first, as ranges."""
        name = self.names[index]
        for _, run in groupby(enumerate(places), sum):
            high, *lower = (place for _, place in run)
            if len(lower) + 1 == self.widths[index]:
                yield name
            else:
                yield f"{name}[{high}:{lower[-1]}]" if lower else f"{name}[{high}]"

    def statements(self, index: int) -> list[str]:
        node, name = self.circuit.nodes[index], self.names[index]
        declared = self.vector(index) + name
        if isinstance(node, op.Input | op.Wiring):
            return []
        match node:
            case op.Register((a,), copy):
                value = self.read(a, self.widths[index])
                always = "(* keep *) " * bool(copy) + "always @(posedge clk)"
                return [f"reg  {declared};", f"{always} {name} <= {value};"]
            case op.Lookup():
                return [f"reg  {declared};", *self._case(index, node), ""]
        keep = "(* keep *) " if isinstance(node, op.Add) else ""
        line = f"{keep}wire {declared} = {self._expression(node, self.widths[index])};"
        return [fill(line, LINE_WIDTH, subsequent_indent="    ", break_on_hyphens=False)]

    def _expression(self, node: op.Operation, bits: int) -> str:
        match node:
            case op.Add((a, b), subtract):
                return f"{self.read(a, bits)} {'-' if subtract else '+'} {self.read(b, bits)}"
            case op.Multiply((a, b)):
                return f"{self._signed(a)} * {self._signed(b)}"
            case op.Clip((a,), low, high):
                return self._clip(a, low, high, bits)
            case op.Greater((a, b)) if self._gate_bits(node):
                signed = self.ranges[a].signed or self.ranges[b].signed
                bits = self.compare_bits
                return self._greater(self.read(a, bits), self.read(b, bits), signed)
            case op.Greater((a, b)):
                return f"{self._signed(a)} > {self._signed(b)}"
            case op.Select((a, b, c)):
                return f"{self.read(a, 1)} ? {self.read(b, bits)} : {self.read(c, bits)}"
        raise NotImplementedError(f"no Verilog for {node}")

    def _signed(self, index: int) -> str:
        span = self.ranges[index]
        return f"$signed({self.read(index, span.bits + (not span.signed))})"

    def _gate_bits(self, node: op.Operation) -> int:
        """Return the width that a comparison needs as gates, or 0 if it takes a carry chain."""
        spans = [self.ranges[operand] for operand in node.operands]
        bits = op.Range(min(span.low for span in spans), max(span.high for span in spans)).bits
        varying = sum(not span.constant for span in spans)
        return bits if varying == 1 or bits <= MAX_GATE_COMPARISON else 0

    def _greater(self, a: str, b: str, signed: bool) -> str:
        flip = f" ^ {self.compare_bits}'h{2 ** (self.compare_bits - 1):x}" if signed else ""
        return f"greater({a}{flip}, {b}{flip})"

    def _clip(self, index: int, low: int, high: int, bits: int) -> str:
        span, value = self.ranges[index], self.read(index, self.compare_bits)
        text = self.read(index, bits)
        if span.high > high:
            above = self._greater(value, _literal(high, self.compare_bits), span.signed)
            text = f"{above} ? {_literal(high, bits)} : {text}"
        if span.low < low:
            below = self._greater(_literal(low, self.compare_bits), value, span.signed)
            text = f"{below} ? {_literal(low, bits)} : {text}"
        return text

    def _case(self, index: int, table: op.Lookup) -> list[str]:
        """Return a full case statement, with the addresses of each value on one line."""
        bits = self.ranges[table.operands[0]].bits
        addresses: dict[int, list[str]] = {}
        for address in range(2**bits):
            value = table.entries[min(address, len(table.entries) - 1)]
            addresses.setdefault(value, []).append(f"{bits}'d{address}")
        lines = [f"always @* case ({self.read(table.operands[0], bits)})"]
        for value, labels in addresses.items():
            entry = f"{self.names[index]} = {_literal(value, self.widths[index])};"
            row = fill(
                ", ".join(labels), LINE_WIDTH, initial_indent="    ", subsequent_indent="    "
            )
            lines.append(f"{row}: {entry}")
        return [*lines, "endcase"]
