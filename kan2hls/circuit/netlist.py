"""The Circuit: a flat list of integer operations, each with its proven range of values.

An operand is the index of an earlier node. Values are mathematical integers: nothing wraps,
because every node is as wide as its range needs. To add an operation, give it a class here and
a spelling in each printer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from kan2hls.model.arrays import Ints, require

# Keeps every value, and the difference of any two, inside the interpreter's int64.
MAX_BITS = 62


@dataclass(frozen=True)
class Range:
    """The values that a node can take, both ends included."""

    low: int
    high: int

    def __and__(self, other: "Range") -> "Range":
        return Range(max(self.low, other.low), min(self.high, other.high))

    @property
    def signed(self) -> bool:
        return self.low < 0

    @property
    def constant(self) -> bool:
        return self.low == self.high

    @property
    def bits(self) -> int:
        """Return the width: two's complement if signed, and at least one bit."""
        if self.signed:
            return max((~self.low).bit_length(), max(self.high, 0).bit_length()) + 1
        return max(self.high.bit_length(), 1)


@dataclass(frozen=True)
class Operation:
    """What all operations share. `apply` gives the meaning, on arrays of operand values."""

    operands: tuple[int, ...]
    # A range proven by other means, where the operands' ranges alone give a wider one.
    known: Range | None = field(default=None, kw_only=True)

    def apply(self, *values: Ints) -> Ints:
        raise NotImplementedError

    def bound(self, *ranges: Range) -> Range:
        """Prove the range. This default holds where the result is monotonic in each operand."""
        corners = np.array(list(product(*((r.low, r.high) for r in ranges))), dtype=object)
        results = self.apply(*corners.T)
        return Range(int(min(results)), int(max(results)))

    def prove(self, earlier: Sequence[Range]) -> Range:
        """Return this node's range, given those of all earlier nodes."""
        span = self.bound(*(earlier[operand] for operand in self.operands))
        return span & self.known if self.known else span


@dataclass(frozen=True)
class Input(Operation):
    """Input port number `port`."""

    port: int
    range: Range

    def bound(self, *ranges: Range) -> Range:
        return self.range


@dataclass(frozen=True)
class Constant(Operation):
    value: int

    def apply(self, *values: Ints) -> Ints:
        return np.array(self.value)

    def bound(self, *ranges: Range) -> Range:
        return Range(self.value, self.value)


@dataclass(frozen=True)
class Lookup(Operation):
    """entries[a], for an `a` that is never negative."""

    entries: tuple[int, ...]

    @cached_property
    def array(self) -> Ints:
        return np.array(self.entries)

    def apply(self, *values: Ints) -> Ints:
        return self.array[values[0]]

    def bound(self, *ranges: Range) -> Range:
        (address,) = ranges
        require(address.low >= 0 and address.high < len(self.entries), "a table spans its address")
        reachable = self.entries[address.low : address.high + 1]
        return Range(min(reachable), max(reachable))


@dataclass(frozen=True)
class Add(Operation):
    """a + b, or a - b."""

    subtract: bool = False

    def apply(self, *values: Ints) -> Ints:
        return values[0] - values[1] if self.subtract else values[0] + values[1]


@dataclass(frozen=True)
class Multiply(Operation):
    """a * b."""

    def apply(self, *values: Ints) -> Ints:
        return values[0] * values[1]


@dataclass(frozen=True)
class Shift(Operation):
    """a * 2**places, rounded down where `places` is negative. Costs nothing."""

    places: int

    def apply(self, *values: Ints) -> Ints:
        return values[0] << self.places if self.places >= 0 else values[0] >> -self.places


@dataclass(frozen=True)
class LowBits(Operation):
    """a modulo 2**bits. Costs nothing."""

    bits: int

    def apply(self, *values: Ints) -> Ints:
        return values[0] & (2**self.bits - 1)

    def bound(self, *ranges: Range) -> Range:
        if ranges[0].low >> self.bits == ranges[0].high >> self.bits:
            return super().bound(*ranges)
        return Range(0, 2**self.bits - 1)


@dataclass(frozen=True)
class Concatenate(Operation):
    """a * 2**low_bits + b, for a `b` in 0 .. 2**low_bits - 1. Costs nothing."""

    low_bits: int

    def apply(self, *values: Ints) -> Ints:
        return (values[0] << self.low_bits) + values[1]


@dataclass(frozen=True)
class Clip(Operation):
    """a, held between `low` and `high`."""

    low: int
    high: int

    def apply(self, *values: Ints) -> Ints:
        return np.clip(values[0], self.low, self.high)


@dataclass(frozen=True)
class Greater(Operation):
    """1 if a > b, else 0."""

    def apply(self, *values: Ints) -> Ints:
        return (values[0] > values[1]).astype(np.int64)


@dataclass(frozen=True)
class Select(Operation):
    """b if a is 1, and c if a is 0."""

    def apply(self, *values: Ints) -> Ints:
        return np.where(values[0] == 1, values[1], values[2])


@dataclass(frozen=True)
class Register(Operation):
    """a, one clock later. Synthesis is told not to merge a numbered `copy` with its like."""

    copy: int = 0

    def apply(self, *values: Ints) -> Ints:
        return values[0]


# Operations that are only wires.
Wiring = Constant | Shift | LowBits | Concatenate


@dataclass(frozen=True)
class Circuit:
    """Nodes in order of evaluation, the input ports first.

    A classifier's outputs are the class index, then the scores if they were asked for.
    """

    nodes: tuple[Operation, ...]
    outputs: tuple[int, ...]

    @cached_property
    def ranges(self) -> tuple[Range, ...]:
        ranges: list[Range] = []
        for node in self.nodes:
            ranges.append(node.prove(ranges))
        return tuple(ranges)

    @cached_property
    def users(self) -> tuple[list[int], ...]:
        """List the nodes that read each node, once per use. An output port appears as -1."""
        users: tuple[list[int], ...] = tuple([] for _ in self.nodes)
        for index, node in enumerate(self.nodes):
            for operand in node.operands:
                users[operand].append(index)
        for output in self.outputs:
            users[output].append(-1)
        return users

    def addressed_by(self, index: int) -> list[int]:
        """Return the logic behind a table's address. Other nodes have none."""
        node = self.nodes[index]
        sources, pending = [], list(node.operands) if isinstance(node, Lookup) else []
        while pending:
            source = pending.pop()
            if isinstance(self.nodes[source], Wiring):
                pending += self.nodes[source].operands
            else:
                sources.append(source)
        return sources

    @property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(node for node in self.nodes if isinstance(node, Input))

    @cached_property
    def latency(self) -> int:
        """Count the registers between the inputs and the outputs."""
        stages: list[int] = []
        for node in self.nodes:
            before = max((stages[operand] for operand in node.operands), default=0)
            stages.append(before + isinstance(node, Register))
        return max(stages[output] for output in self.outputs)
