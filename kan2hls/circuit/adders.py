"""The pass that rebuilds every sum as its cheapest tree of adders.

Tables of one address merge and are narrowed to start at zero, constants gather in one place, and
the narrowest operands meet first, with a table inside each adder where one fits.
"""

from collections import Counter
from dataclasses import dataclass, replace
from heapq import heapify, heappop, heappush
from itertools import count
from math import ceil, log2

import numpy as np

from kan2hls.circuit import cost
from kan2hls.circuit import netlist as op
from kan2hls.circuit.builder import Builder, rewrite, signed_digits
from kan2hls.circuit.netlist import Circuit, Range
from kan2hls.model.arrays import Ints

# How many of the widest and narrowest operands are tried as the home of a sum's constant.
CONSTANT_HOMES = 2


@dataclass(frozen=True, eq=False)
class Tree:
    """A plan for (value << places), where the value is a node, a table of one, or a sum."""

    span: Range  # of the shifted value
    node: int = -1
    places: int = 0
    entries: Ints | None = None  # a table that `node` addresses
    operands: tuple["Tree", ...] = ()
    subtract: bool = False
    luts: float = 0.0
    depth: int = 0

    @property
    def fits_adder(self) -> bool:
        return self.entries is not None and len(self.entries) < 2**cost.LUT_INPUTS


def order_adders(circuit: Circuit) -> Circuit:
    def rule(builder: Builder, index: int, moved: list[int]) -> int | None:
        if not isinstance(circuit.nodes[index], op.Add) or _inside_sum(circuit, index):
            return None
        weights: Counter[int] = Counter()
        tables: dict[int, Ints] = {}
        constant = 0
        for leaf, weight in _leaves(circuit, index):
            node = builder.nodes[moved[leaf]]
            if isinstance(node, op.Constant):
                constant += weight * node.value
            elif isinstance(node, op.Lookup) and len(circuit.users[leaf]) == 1:
                tables[node.operands[0]] = tables.get(node.operands[0], 0) + weight * node.array
            else:
                weights[moved[leaf]] += weight
        for address in tables.keys() & weights.keys():
            tables[address] = tables[address] + weights.pop(address) * _values(builder, address)
        constant += sum(int(entries.min()) for entries in tables.values())
        plus = [_table(address, t - t.min()) for address, t in tables.items() if np.ptp(t)]
        minus: list[Tree] = []
        for leaf, weight in weights.items():
            span = builder.ranges[leaf]
            for places, negative in signed_digits(weight):
                wire = Tree(Range(span.low << places, span.high << places), leaf, places)
                (minus if negative else plus).append(wire)
        return _emit(builder, _cheapest(builder, plus, minus, constant))

    return rewrite(circuit, rule)


def _inside_sum(circuit: Circuit, index: int) -> bool:
    """Tell whether a node's only use is as part of a larger sum."""
    users = circuit.users[index]
    if len(users) != 1 or users[0] < 0:
        return False
    user = circuit.nodes[users[0]]
    if isinstance(user, op.Shift) and user.places > 0:
        return _inside_sum(circuit, users[0])
    return isinstance(user, op.Add)


def _leaves(circuit: Circuit, root: int) -> list[tuple[int, int]]:
    """Return the (node, weight) pairs that a sum adds up."""
    leaves, pending = [], [(root, 1)]
    while pending:
        index, weight = pending.pop()
        node = circuit.nodes[index]
        if isinstance(node, op.Add) and (index == root or _inside_sum(circuit, index)):
            a, b = node.operands
            pending += [(b, -weight if node.subtract else weight), (a, weight)]
        elif isinstance(node, op.Shift) and node.places > 0:
            pending.append((node.operands[0], weight << node.places))
        else:
            leaves.append((index, weight))
    return leaves


def _values(builder: Builder, node: int) -> Ints:
    span = builder.ranges[node]
    return np.arange(2**span.bits).clip(span.low, span.high)


def _table(address: int, entries: Ints) -> Tree:
    span = Range(int(entries.min()), int(entries.max()))
    used = int(np.bitwise_or.reduce(entries))
    places = max((used & -used).bit_length() - 1, 0)
    entries = entries >> places
    return Tree(span, address, places, entries, luts=cost.table_luts(tuple(entries.tolist())))


def _cheapest(builder: Builder, plus: list[Tree], minus: list[Tree], constant: int) -> Tree:
    """Plan sum(plus) - sum(minus) + constant, trying the constant alone and inside a table."""
    alone = Tree(Range(constant, constant), builder.constant(constant))
    if not constant and plus:
        return _difference(plus, minus)
    plans = [_difference([*plus, alone], minus)]
    narrow = [
        tree
        for tree in sorted([*plus, *minus], key=lambda tree: tree.span.high)
        if tree.entries is not None
        or (builder.ranges[tree.node].low >= 0 and builder.ranges[tree.node].bits < cost.LUT_INPUTS)
    ]
    for home in dict.fromkeys(narrow[:CONSTANT_HOMES] + narrow[-CONSTANT_HOMES:]):
        values = _values(builder, home.node) if home.entries is None else home.entries
        table = _table(
            home.node, constant + ((-values if home in minus else values) << home.places)
        )
        others = [[tree for tree in side if tree is not home] for side in (plus, minus)]
        plans.append(_difference([*others[0], table], others[1]))
    return min(plans, key=lambda plan: plan.luts)


def _difference(plus: list[Tree], minus: list[Tree]) -> Tree:
    return _join(_sum(plus), _sum(minus), subtract=True) if minus else _sum(plus)


def _sum(trees: list[Tree]) -> Tree:
    """Plan a sum. A table costs nothing in a chain, but a few short chains keep widths down."""
    tables = sorted((tree for tree in trees if tree.fits_adder), key=_size)
    others = [tree for tree in trees if not tree.fits_adder]
    chains = {0, 1, 2, *(len(tables) // length for length in (1, 2, 3, 4, 6))}
    plans = [
        _greedy(others + tables[:starts], tables[starts:], head_start)
        for starts in sorted(chains)
        if others or starts
        for head_start in (1, 4)
    ]
    deepest = max(ceil(log2(len(trees))) + 1, min(plan.depth for plan in plans))
    return min((plan for plan in plans if plan.depth <= deepest), key=lambda p: (p.luts, p.depth))


def _greedy(sums: list[Tree], tables: list[Tree], head_start: int) -> Tree:
    """Add the narrowest operand to the narrowest sum; a table counts `head_start` times less."""
    order = count()
    heap = [(_size(tree), next(order), tree) for tree in sums]
    heapify(heap)
    waiting = tables[::-1]
    while waiting or len(heap) > 1:
        first = heappop(heap)[2]
        take_table = waiting and (not heap or _size(waiting[-1]) <= head_start * heap[0][0])
        total = _join(first, waiting.pop() if take_table else heappop(heap)[2])
        heappush(heap, (_size(total), next(order), total))
    return heap[0][2]


def _size(tree: Tree) -> int:
    return max(tree.span.high, -tree.span.low)


def _join(a: Tree, b: Tree, subtract: bool = False) -> Tree:
    if a.fits_adder and not b.fits_adder and not subtract:
        a, b = b, a
    span = op.Add((), subtract).bound(a.span, b.span)
    places = min(a.places, b.places)
    passing = places if subtract and a.places > b.places else max(a.places, b.places)
    inside = b.fits_adder and (subtract or b.places >= a.places)
    luts = a.luts + (0 if inside else b.luts) + cost.adder_luts(a.span, b.span, span, passing)
    if not subtract and (_below(a, b) or _below(b, a)):
        luts = a.luts + b.luts
    depth = max(a.depth, b.depth) + 1
    return Tree(span, places=places, operands=(a, b), subtract=subtract, luts=luts, depth=depth)


def _below(low: Tree, high: Tree) -> bool:
    """Tell whether `low` fits in the zero bits of `high`, so that no adder is needed."""
    return low.span.low >= 0 and low.span.high < 2**high.places


def _emit(builder: Builder, tree: Tree) -> int:
    if tree.entries is not None:
        return builder.shift(builder.lookup(tree.node, tree.entries), tree.places)
    if not tree.operands:
        return builder.shift(tree.node, tree.places)
    a, b = tree.operands
    if tree.subtract and a.places >= b.places:
        total = builder.subtract(_lowered(builder, a, b.places), _lowered(builder, b, b.places))
        return builder.shift(total, b.places)
    # Bits of the finer operand that lie below the other's pass the adder by.
    fine, coarse = (a, b) if a.places <= b.places else (b, a)
    gap = coarse.places - fine.places
    fine_node = _lowered(builder, fine, fine.places)
    operands = (builder.shift(fine_node, -gap), _lowered(builder, coarse, coarse.places))
    total = builder.emit(op.Add(operands if fine is a else operands[::-1], tree.subtract))
    if gap:
        total = builder.concatenate(total, builder.low_bits(fine_node, gap), gap)
    return builder.shift(total, fine.places)


def _lowered(builder: Builder, tree: Tree, places: int) -> int:
    """Emit a plan without `places` of its zero bits."""

    def lower(part: Tree) -> Tree:
        span = Range(part.span.low >> places, part.span.high >> places)
        operands = tuple(map(lower, part.operands))
        return replace(part, span=span, places=part.places - places, operands=operands)

    return _emit(builder, lower(tree) if places else tree)
