"""The cheapest integer circuit for a code, which rises with a sensor's integer in even steps.

Three circuits compete by the cost model: a line in shifts and adds, a binary search among the
steps, and a table. Each gives exactly the code that float64 gives.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from kan2hls.circuit import cost
from kan2hls.circuit.builder import Builder
from kan2hls.circuit.netlist import MAX_BITS, Range
from kan2hls.model.arrays import Ints

# Makes the code's node from the integer's node.
Recipe = Callable[[Builder, int], int]

MAX_SEARCH_STEPS = 2**8
MAX_TABLE_ENTRIES = 2**10
MAX_PROOF_POINTS = 2**17
# A shorter staircase may be too steep for a line, and its table is small.
MIN_LINE_SPAN = 16


@dataclass(frozen=True)
class Staircase:
    """`code` gives clip(floor(integer * slope + intercept)), up to float64's rounding."""

    code: Callable[[Ints], Ints]
    integers: Range
    slope: float  # positive
    intercept: float

    def thresholds(self, codes: Ints) -> Ints:
        """Return the least integer that reaches each code, by bisection."""
        below, at = (np.full(len(codes), end) for end in (self.integers.low, self.integers.high))
        while (at - below > 1).any():
            middle = (below + at) // 2
            reached = self.code(middle) >= codes
            below, at = np.where(reached, below, middle), np.where(reached, middle, at)
        return at


@dataclass(frozen=True)
class Line:
    """(integer * gain + start) >> shift, for any start in `starts`."""

    gain: int
    starts: Range
    shift: int


def cheapest(stairs: Staircase) -> tuple[Recipe, bool]:
    """Return a recipe, and whether it is proven exact; otherwise it is within one code.

    Only a code of more than 8 bits can lack a proof: it has too many steps to search, and
    float64 may round its ties in a pattern that no line follows.
    """
    low, high = stairs.code(np.array([stairs.integers.low, stairs.integers.high])).tolist()
    if low == high:
        return lambda builder, node: builder.constant(low), True
    codes = Range(low, high)
    first, last = stairs.thresholds(np.array([low + 1, high])).tolist()
    active = Range(first - 1, last)
    span = active.high - active.low
    recipes: list[Recipe] = []
    if high - low < MAX_SEARCH_STEPS:
        recipes.append(partial(_search, stairs, codes))
    if span < MAX_TABLE_ENTRIES:
        recipes.append(partial(_table, stairs, active))
    if span >= MIN_LINE_SPAN and min(span, 2 * (high - low)) <= MAX_PROOF_POINTS:
        for line in _exact_lines(stairs, active, codes):
            recipes.append(partial(_line, line, active, codes))
            if stairs.integers.bits + line.gain.bit_length() < MAX_BITS - 2:
                recipes.append(partial(_line, line, stairs.integers, codes))
    if not recipes:
        shift = span.bit_length() + 3
        gain, first_code = (
            round(stairs.slope * 2**shift),
            active.low * stairs.slope + stairs.intercept,
        )
        start = round(first_code * 2**shift) - active.low * gain
        return partial(_line, Line(gain, Range(start, start), shift), active, codes), False

    def luts(recipe: Recipe) -> int:
        builder = Builder()
        code = recipe(builder, builder.input(stairs.integers.low, stairs.integers.high))
        return cost.estimate(builder.finish([code])).lut

    return min(recipes, key=luts), True


def _search(stairs: Staircase, codes: Range, builder: Builder, node: int) -> int:
    """Find the code's bits from the top down, each by one comparison with a threshold."""
    steps = np.arange(2**codes.bits)
    limits = np.where(steps <= codes.low, stairs.integers.low, stairs.thresholds(steps)) - 1
    limits[steps > codes.high] = stairs.integers.high
    code = builder.constant(0)
    for bit in reversed(range(codes.bits)):
        limit = builder.tabulate(code, limits[2**bit :: 2 ** (bit + 1)].take)
        code = builder.concatenate(code, builder.greater(node, limit), 1)
    return code


def _table(stairs: Staircase, active: Range, builder: Builder, node: int) -> int:
    return builder.tabulate(builder.clip(node, active.low, active.high), stairs.code)


def _line(line: Line, within: Range, codes: Range, builder: Builder, node: int) -> int:
    """Hold the integer `within` a range, which narrows the adders, and follow the line."""
    # Moving the integer to zero costs an adder, and pays if it makes the others narrower.
    base = within.low if within.bits > (within.high - within.low).bit_length() + 1 else 0
    held = builder.offset(builder.clip(node, within.low, within.high), -base)
    start = _roundest(line.starts.low + base * line.gain, line.starts.high + base * line.gain)
    code = builder.shift(builder.offset(builder.scale(held, line.gain), start), -line.shift)
    return builder.clip(code, codes.low, codes.high)


def _exact_lines(stairs: Staircase, active: Range, codes: Range) -> list[Line]:
    """Return the lines with the fewest bits that are right on both sides of every step.

    One line may overshoot at the two ends, where a clamp then holds it; the other may not.
    """
    if active.high - active.low <= 2 * (codes.high - codes.low):
        points = np.arange(active.low, active.high + 1)
    else:
        steps = stairs.thresholds(np.arange(codes.low + 1, codes.high + 1))
        points = np.union1d(steps - 1, steps)
    wanted, distance = stairs.code(points), points - active.low
    lines: dict[int, Line] = {}
    for shift in range(MAX_BITS - 4 - codes.bits):
        for gain in (int(stairs.slope * 2**shift) + up for up in (0, 1)):
            floors = (wanted << shift) - distance * gain
            for overshoot in (0, 1):
                least = int(floors[overshoot:].max()) - active.low * gain
                most = int(floors[: len(floors) - overshoot].min()) - active.low * gain
                if least < most + 2**shift:
                    lines.setdefault(
                        overshoot, Line(gain, Range(least, most + 2**shift - 1), shift)
                    )
        if 0 in lines:
            break
    return list(lines.values())


def _roundest(least: int, most: int) -> int:
    """Return the number between the two with the most low zeros, which are free in an adder."""
    if least <= 0 <= most:
        return 0
    zeros = ((least - 1) ^ most).bit_length() - 1
    return most >> zeros << zeros
