"""The pass that merges logic into one table, wherever few bits feed it and the table is smaller.

It joins tables in a row, folds constants and clamps into the tables that follow them, and turns
a narrow last layer, with the choice of the class, into one truth table.
"""

from heapq import heappop, heappush

import numpy as np

from kan2hls.circuit import cost
from kan2hls.circuit import netlist as op
from kan2hls.circuit.builder import Builder, rewrite
from kan2hls.circuit.netlist import Circuit
from kan2hls.model.arrays import Ints

MAX_ADDRESS_BITS = 12
MAX_MERGED_NODES = 400


def merge_tables(circuit: Circuit) -> Circuit:
    luts = [cost.node_luts(circuit, index) for index in range(len(circuit.nodes))]
    merges: dict[int, tuple[list[int], Ints]] = {}
    merged: set[int] = set()
    for root in reversed(range(len(circuit.nodes))):
        if root in merged or isinstance(circuit.nodes[root], op.Wiring | op.Input):
            continue
        best_saving, best_cone = 0.0, []
        for cone, leaves in _cuts(circuit, root):
            wide = sum(_bits(circuit, leaf) for leaf in leaves) > cost.LUT_INPUTS
            if wide and _are_luts(circuit, cone):
                continue
            entries = _truth_table(circuit, cone, leaves)
            # A table inside an adder is free only for as long as it fits there.
            free = cost.inside_adder(circuit, root) and len(entries) < 2**cost.LUT_INPUTS
            saving = sum(luts[index] for index in cone)
            saving -= 0 if free else cost.table_luts(tuple(entries.tolist()))
            if saving > best_saving:
                best_saving, best_cone = saving, cone
                merges[root] = (leaves, entries)
        merged.update(best_cone)

    def rule(builder: Builder, index: int, moved: list[int]) -> int | None:
        if index not in merges:
            return None
        leaves, entries = merges[index]
        address = builder.constant(0)
        for leaf in leaves:
            bits = _bits(circuit, leaf)
            address = builder.concatenate(address, builder.low_bits(moved[leaf], bits), bits)
        return builder.lookup(address, entries)

    return rewrite(circuit, rule)


def _are_luts(circuit: Circuit, cone: list[int]) -> bool:
    """Tell whether a cone is one-bit tables, which a table wider than a LUT would only deepen."""
    logic = (index for index in cone if not isinstance(circuit.nodes[index], op.Wiring))
    return all(isinstance(circuit.nodes[i], op.Lookup) and _bits(circuit, i) == 1 for i in logic)


def _bits(circuit: Circuit, index: int) -> int:
    """Count the low bits that tell a node's values apart."""
    return (circuit.ranges[index].high - circuit.ranges[index].low).bit_length()


def _cuts(circuit: Circuit, root: int) -> list[tuple[list[int], list[int]]]:
    """Grow the cone of nodes that only `root` needs, and return each narrow (cone, leaves).

    Of cones that differ only in wiring, the one with the fewest address bits is kept.
    """
    cone: list[int] = []
    inside, leaves, frontier = set[int](), {root}, [-root]
    cuts: dict[int, tuple[int, list[int], list[int]]] = {}
    logic = fixed_bits = 0
    while frontier and fixed_bits <= MAX_ADDRESS_BITS and len(cone) < MAX_MERGED_NODES:
        index = -heappop(frontier)
        node = circuit.nodes[index]
        shared = index != root and not inside.issuperset(circuit.users[index])
        if isinstance(node, op.Input | op.Register) or (shared and _bits(circuit, index)):
            fixed_bits += _bits(circuit, index)
            continue
        cone.append(index)
        inside.add(index)
        leaves.remove(index)
        for operand in set(node.operands) - leaves:
            leaves.add(operand)
            heappush(frontier, -operand)
        logic += not isinstance(node, op.Wiring)
        bits = sum(_bits(circuit, leaf) for leaf in leaves)
        if logic > 1 and bits <= min(MAX_ADDRESS_BITS, cuts.get(logic, (bits,))[0]):
            cuts[logic] = (bits, list(cone), sorted(leaves))
    return [cut[1:] for cut in cuts.values()]


def _truth_table(circuit: Circuit, cone: list[int], leaves: list[int]) -> Ints:
    """Evaluate a cone for every address, the first leaf in the highest bits."""
    addresses = np.arange(2 ** sum(_bits(circuit, leaf) for leaf in leaves))
    values, below = {}, 0
    for leaf in reversed(leaves):
        span, bits = circuit.ranges[leaf], _bits(circuit, leaf)
        values[leaf] = np.minimum(span.low + ((addresses >> below) - span.low) % 2**bits, span.high)
        below += bits
    for index in reversed(cone):
        node = circuit.nodes[index]
        result = node.apply(*(values[operand] for operand in node.operands))
        # Leaves that depend on each other have combinations that never occur.
        values[index] = np.clip(result, circuit.ranges[index].low, circuit.ranges[index].high)
    return np.broadcast_to(values[cone[0]], addresses.shape)
