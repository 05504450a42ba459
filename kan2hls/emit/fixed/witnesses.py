"""Finds the rows in which a table entry that is off by one would change an output."""

import numpy as np

from kan2hls.circuit.interpreter import trace
from kan2hls.circuit.netlist import Circuit, Lookup
from kan2hls.model.arrays import Ints

# Bounds on the node values held at once and computed in all, which keep export small and quick.
MAX_HELD, MAX_COMPUTED = 2**23, 2**26


def witnesses(circuit: Circuit, rows: Ints, random: np.random.Generator) -> Ints:
    """Return the index of the first such row for each entry and direction, in order.

    A large circuit is tried on the first rows only.
    """
    tables = [index for index, node in enumerate(circuit.nodes) if isinstance(node, Lookup)]
    cones = [_cone(circuit, table) for table in tables]
    work = sum(map(len, cones)) + len(circuit.nodes)
    rows = rows[: min(MAX_HELD // len(circuit.nodes), MAX_COMPUTED // work)]
    values = trace(circuit, rows)

    found = [np.empty(0, dtype=np.int64)]
    coin = random.random(len(rows)) < 0.5
    for table, cone in zip(tables, cones, strict=True):
        entry, span = values[table], circuit.ranges[table]
        up = (entry == span.low) | (coin & (entry < span.high))
        wrong = {table: entry + 2 * up - 1}
        for index in cone:
            node, span = circuit.nodes[index], circuit.ranges[index]
            result = node.apply(*(wrong.get(operand, values[operand]) for operand in node.operands))
            wrong[index] = result.clip(span.low, span.high) if node.known else result
        changes = [wrong[output] != values[output] for output in circuit.outputs if output in wrong]
        shown = np.flatnonzero(np.any(changes, axis=0))
        faults = 2 * values[circuit.nodes[table].operands[0]][shown] + up[shown]
        found.append(shown[np.unique(faults, return_index=True)[1]])
    return np.unique(np.concatenate(found))


def _cone(circuit: Circuit, source: int) -> list[int]:
    """Return the nodes that depend on `source`, in order of evaluation."""
    reached: set[int] = set()
    frontier = {source}
    while frontier:
        frontier = {
            user for node in frontier for user in circuit.users[node] if user >= 0
        } - reached
        reached |= frontier
    return sorted(reached)
