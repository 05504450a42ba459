"""Builds Circuits node by node, sharing equal nodes and leaving out those that do nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from kan2hls.circuit import netlist as op
from kan2hls.circuit.netlist import Circuit, Operation, Range
from kan2hls.errors import InputError
from kan2hls.model.arrays import Ints


class Builder:
    """Every method returns the index of a node with the value asked for. Add the inputs first."""

    def __init__(self) -> None:
        self.nodes: list[Operation] = []
        self.ranges: list[Range] = []
        self._emitted: dict[Operation, int] = {}

    def emit(self, node: Operation) -> int:
        if node in self._emitted:
            return self._emitted[node]
        span = node.prove(self.ranges)
        if span.bits > op.MAX_BITS:
            raise InputError(
                f"The circuit would need values of more than {op.MAX_BITS} bits. "
                "Allow a larger error, or use a smaller model."
            )
        if span.constant and not isinstance(node, op.Input | op.Constant):
            return self.constant(span.low)
        simpler = self._simplify(node, span)
        if simpler is None:
            simpler = len(self.nodes)
            self.nodes.append(node)
            self.ranges.append(span)
        self._emitted[node] = simpler
        return simpler

    def narrow(self, node: int, known: Range) -> int:
        """Return a node whose values are proven to lie in `known`, no wider than that needs."""
        span = self.ranges[node] & known
        if span == self.ranges[node]:
            return node
        return self.emit(replace(self.nodes[node], known=span))

    def input(self, low: int, high: int) -> int:
        return self.emit(op.Input((), len(self.nodes), Range(int(low), int(high))))

    def constant(self, value: int) -> int:
        return self.emit(op.Constant((), int(value)))

    def lookup(self, address: int, entries: Sequence[int] | Ints) -> int:
        """Read a table that spans the address's range. Entries out of reach repeat the nearest."""
        span = self.ranges[address]
        reachable = np.arange(2**span.bits).clip(span.low, span.high)
        return self.emit(op.Lookup((address,), tuple(np.asarray(entries)[reachable].tolist())))

    def tabulate(self, node: int, function: Callable[[Ints], Ints]) -> int:
        """Return any function of a narrow node as a table, whatever the node's sign or offset."""
        address, values = self.address(node)
        return self.lookup(address, function(values))

    def address(self, node: int) -> tuple[int, Ints]:
        """Return the fewest low bits that tell a node's values apart, and the value for each."""
        span = self.ranges[node]
        bits = max((span.high - span.low).bit_length(), 1)
        above_low = (np.arange(2**bits) - span.low) % 2**bits
        return self.low_bits(node, bits), np.minimum(span.low + above_low, span.high)

    def add(self, a: int, b: int) -> int:
        return self.emit(op.Add((a, b)))

    def subtract(self, a: int, b: int) -> int:
        return self.emit(op.Add((a, b), subtract=True))

    def offset(self, node: int, value: int) -> int:
        return self.add(node, self.constant(value))

    def multiply(self, a: int, b: int) -> int:
        return self.emit(op.Multiply((a, b)))

    def scale(self, node: int, weight: int) -> int:
        """Multiply by a constant, as the fewest shifts and adds."""
        total = self.constant(0)
        for places, negative in signed_digits(weight):
            total = self.emit(op.Add((total, self.shift(node, places)), negative))
        ends = (self.ranges[node].low * int(weight), self.ranges[node].high * int(weight))
        return self.narrow(total, Range(min(ends), max(ends)))

    def shift(self, node: int, places: int) -> int:
        return self.emit(op.Shift((node,), int(places)))

    def low_bits(self, node: int, bits: int) -> int:
        return self.emit(op.LowBits((node,), int(bits)))

    def concatenate(self, high: int, low: int, low_bits: int) -> int:
        return self.emit(op.Concatenate((high, low), int(low_bits)))

    def clip(self, node: int, low: float, high: float) -> int:
        """Hold a node between whole or infinite bounds."""
        span = self.ranges[node]
        ends = (int(min(max(end, low), high)) for end in (span.low, span.high))
        return self.emit(op.Clip((node,), *ends))

    def greater(self, a: int, b: int) -> int:
        return self.emit(op.Greater((a, b)))

    def select(self, condition: int, if_one: int, if_zero: int) -> int:
        return self.emit(op.Select((condition, if_one, if_zero)))

    def copy(self, node: Operation, moved: Sequence[int] | dict[int, int]) -> int:
        """Emit another Circuit's node, given where its operands have moved to."""
        operands = tuple(moved[operand] for operand in node.operands)
        if isinstance(node, op.Lookup):
            return self.lookup(operands[0], node.array)
        return self.emit(replace(node, operands=operands))

    def finish(self, outputs: Sequence[int]) -> Circuit:
        """Return the Circuit, without the nodes that no output needs."""
        live = set(outputs)
        for index in reversed(range(len(self.nodes))):
            if index in live or isinstance(self.nodes[index], op.Input):
                live.update((index, *self.nodes[index].operands))
        place = {index: position for position, index in enumerate(sorted(live))}
        nodes = tuple(
            replace(self.nodes[index], operands=tuple(map(place.__getitem__, node.operands)))
            for index, node in enumerate(self.nodes)
            if index in live
        )
        return Circuit(nodes, tuple(place[output] for output in outputs))

    def _simplify(self, node: Operation, span: Range) -> int | None:
        """Return a cheaper node of the same value, if there is one."""
        ranges = [self.ranges[operand] for operand in node.operands]
        zero, one = Range(0, 0), Range(1, 1)
        match node:
            case op.Shift((a,), 0) | op.Concatenate((a, _), 0):
                return a
            case op.Clip((a,)) | op.LowBits((a,)) if span == ranges[0]:
                return a
            case op.Add((a, _)) if ranges[1] == zero:
                return a
            case op.Add((_, b), False) | op.Concatenate((_, b)) if ranges[0] == zero:
                return b
            case op.Select((_, b, c)) if ranges[0].constant or b == c:
                return b if ranges[0] == one else c
            case op.Select((a, _, _)) if ranges[1:] == [one, zero]:
                return a
            case op.Greater((a, b)) if a == b:
                return self.constant(0)
            case op.Greater((a, _)) if ranges == [Range(0, 1), zero]:
                return a
            case op.Multiply((a, b)) if ranges[0].constant or ranges[1].constant:
                constant, other = (a, b) if ranges[0].constant else (b, a)
                return self.scale(other, self.ranges[constant].low)
            case op.Lookup((a,), entries) if bits := _copied_bits(entries, ranges[0]):
                return self.narrow(self._gather(a, bits), span)
        return None

    def _gather(self, node: int, bits: dict[int, int]) -> int:
        """Return the number whose bit k is the node's bits[k], and whose other bits are 0."""
        gathered = self.constant(0)
        for distance, run in groupby(bits, lambda place: bits[place] - place):
            places = list(run)
            part = self.low_bits(self.shift(node, -places[0] - distance), len(places))
            gathered = self.concatenate(part, gathered, places[0] - min(bits))
        return self.shift(gathered, min(bits))


def _copied_bits(entries: tuple[int, ...], address: Range) -> dict[int, int]:
    """Return the address bit that each bit of the entries copies, if a table does no more."""
    addresses = np.arange(address.low, address.high + 1)
    values = np.array(entries[address.low : address.high + 1])
    if values.min() < 0:
        return {}
    sources = {(addresses >> bit & 1).tobytes(): bit for bit in range(address.bits)}
    used, bits = int(np.bitwise_or.reduce(values)), {}
    for place in range((used & -used).bit_length() - 1, used.bit_length()):
        if (plane := (values >> place & 1).tobytes()) not in sources:
            return {}
        bits[place] = sources[plane]
    return bits


def signed_digits(weight: int) -> list[tuple[int, bool]]:
    """Return the fewest (places, negative) whose signed powers of two sum to `weight`."""
    digits, rest, places = [], int(weight), 0
    while rest:
        if rest & 1:
            digit = 2 - (rest & 3)
            digits.append((places, digit < 0))
            rest -= digit
        rest >>= 1
        places += 1
    return digits[::-1]


def rewrite(circuit: Circuit, rule: Callable[[Builder, int, list[int]], int | None]) -> Circuit:
    """Rebuild a Circuit. `rule(builder, index, moved)` gives a node's replacement, or None."""
    builder = Builder()
    moved: list[int] = []
    for index, node in enumerate(circuit.nodes):
        replacement = rule(builder, index, moved)
        rebuilt = builder.copy(node, moved) if replacement is None else replacement
        moved.append(builder.narrow(rebuilt, circuit.ranges[index]))
    return builder.finish([moved[output] for output in circuit.outputs])
