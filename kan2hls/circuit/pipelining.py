"""The pass that cuts a Circuit into stages shallow enough for a clock."""

from dataclasses import replace
from math import ceil

from kan2hls.circuit import cost
from kan2hls.circuit import netlist as op
from kan2hls.circuit.builder import Builder
from kan2hls.circuit.netlist import Circuit

# Twelve LUT levels at 100 MHz. This is a proxy: only routed timing proves a frequency.
LEVELS_PER_MICROSECOND = 1200
# Wide arithmetic maps up to a fifth deeper than planned, so its stages keep room. That means
# outputs wider than a class index, or more adders than the small classifiers have.
CLASS_BITS = 6
FEW_ADDERS = 48
ROOMY_SHARE = 2 / 3
# Tables may follow the last register for this fraction (one in so many) of a stage.
TAIL_SHARE = 4


def stage_levels(clock_mhz: float) -> int:
    """Return the LUT levels that one stage may hold; slower clocks get no more than 100 MHz."""
    return max(int(LEVELS_PER_MICROSECOND / max(clock_mhz, 100)), 1)


def pipeline(circuit: Circuit, clock_mhz: float) -> Circuit:
    """Return the same function, taking a new sample on every clock.

    The stages are the fewest that the clock allows, and are cut where the fewest bits cross. A
    multiplier has a stage to itself, as has any one operation that is deeper than a stage. The
    outputs come from registers, or from a shallow truth table that reads them.
    """
    limit = stage_levels(clock_mhz)
    adders = sum(isinstance(node, op.Add) for node in circuit.nodes)
    if circuit.ranges[circuit.outputs[0]].bits > CLASS_BITS or adders > FEW_ADDERS:
        limit = ceil(limit * ROOMY_SHARE)
    schedules = [_schedule(circuit, limit)]
    for shallower in range(limit - 1, 0, -1):
        if max(evener := _schedule(circuit, shallower)) > max(schedules[0]):
            break
        schedules.append(evener)
    stages = min(reversed(schedules), key=lambda stages: _held_bits(circuit, stages))
    latency = max(stages) + (not _ends_in_tables(circuit, stages, limit // TAIL_SHARE))

    builder = Builder()
    moved: list[int] = []

    def at_stage(index: int, stage: int, copy: int = 0) -> int:
        node = moved[index]
        for reached in range(stages[index] + 1, stage + 1):
            node = builder.emit(op.Register((node,), copy * (reached == stage)))
        return node

    for index, (node, stage) in enumerate(zip(circuit.nodes, stages, strict=True)):
        # With a register each, many tables of one address map to far fewer LUTs.
        copy = index if _follows_search(circuit, index) else 0
        operands = tuple(at_stage(operand, stage, copy) for operand in node.operands)
        moved.append(builder.emit(replace(node, operands=operands)))
    return builder.finish([at_stage(output, latency) for output in circuit.outputs])


def _schedule(circuit: Circuit, limit: int) -> list[int]:
    """Return each node's stage: the earliest in which it fits."""
    ready: list[tuple[int, int]] = []  # (stage, levels used in it)
    for index, node in enumerate(circuit.nodes):
        stage, used = max((ready[operand] for operand in node.operands), default=(0, 0))
        levels = limit if isinstance(node, op.Multiply) else cost.node_levels(circuit, index)
        apart = _follows_search(circuit, index) or _follows_levels(circuit, index)
        if used and levels and (used + levels > limit or apart):
            stage, used = stage + 1, 0
        ready.append((stage, used + levels))
    stages = [stage for stage, _ in ready]
    for index in range(len(stages)):
        # A register between a table and its adder would cost the table LUTs of its own.
        if cost.inside_adder(circuit, index):
            stages[index] = stages[circuit.users[index][0]]
    return stages


def _held_bits(circuit: Circuit, stages: list[int]) -> int:
    """Count the flip-flops between stages."""
    return sum(
        span.bits * (max((stages[user] for user in users if user >= 0), default=stage) - stage)
        for span, users, stage in zip(circuit.ranges, circuit.users, stages, strict=True)
        if not span.constant
    )


def _ends_in_tables(circuit: Circuit, stages: list[int], limit: int) -> bool:
    """Tell whether the last of several stages holds only tables, at most `limit` levels deep."""
    last, levels = max(stages), dict[int, int]()
    for index in (index for index, stage in enumerate(stages) if stage == last):
        node = circuit.nodes[index]
        if not isinstance(node, op.Lookup | op.Wiring):
            return False
        before = max((levels.get(operand, 0) for operand in node.operands), default=0)
        levels[index] = before + cost.node_levels(circuit, index)
    return max(levels.values()) <= limit


def _follows_search(circuit: Circuit, index: int) -> bool:
    """Tell whether a node is a table of coefficients, addressed by a choice among segments.

    Within one stage, synthesis copies the choice into the tables, and makes them large and deep.
    """
    users = (circuit.nodes[user] for user in circuit.users[index] if user >= 0)
    return any(isinstance(user, op.Add | op.Multiply) for user in users) and any(
        isinstance(circuit.nodes[source], op.Select) for source in circuit.addressed_by(index)
    )


def _follows_levels(circuit: Circuit, index: int) -> bool:
    """Tell whether a node is a table addressed by other tables, which cut sums into levels.

    Within one stage, synthesis takes both apart for speed, and they come out twice as large.
    """
    sums = (s for table in circuit.addressed_by(index) for s in circuit.addressed_by(table))
    return any(isinstance(circuit.nodes[source], op.Add) for source in sums)
