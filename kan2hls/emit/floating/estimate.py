"""Resources and cycles of a plan, from the operators and memories in each of its loops."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil

from kan2hls.emit.boards import Board
from kan2hls.emit.design import Estimate
from kan2hls.emit.floating.operators import OPERATORS, cycles
from kan2hls.emit.floating.plan import Buffer, LayerPlan, Nodes, Plan
from kan2hls.emit.floating.tables import Table
from kan2hls.model.functions import FUNCTIONS

WORD = 32
CONTROL_LUT = CONTROL_FF = 100  # of one loop
BUS_LUT, BUS_FF = 300, 200  # of an AXI4-Lite or AXI4-Stream adapter
# A ROM deeper than this goes to block RAM, which holds 512 words.
LUT_ROM_WORDS, BRAM_WORDS = 256, 512
# The share of the chip that a design may take when no one has said how parallel it should be.
LUT_SHARE = 0.15
ASINH = ("fmul", "fadd", "fsqrt", "fadd", "flog")


@dataclass(frozen=True)
class Work:
    """A stretch of a loop's body. `+` runs one stretch after another."""

    depth: int = 0
    operators: Counter[str] = field(default_factory=Counter)
    words: int = 0  # multiplexers and delay lines, each one word wide

    def __add__(self, other: "Work") -> "Work":
        operators = self.operators + other.operators
        return Work(self.depth + other.depth, operators, self.words + other.words)


@dataclass(frozen=True)
class Loop:
    trips: int
    body: Work
    interval: int = 1

    @property
    def cycles(self) -> int:
        return self.body.depth + (self.trips - 1) * self.interval + 2


# One access to a ROM, a RAM or a port.
ACCESS = Work(depth=1)


def choose(candidates: list[Plan], board: Board, interface: str) -> Plan:
    """Return the plan with the least LUT x cycles^2 of those within LUT_SHARE, or the smallest."""

    def rank(plan: Plan) -> tuple[float, float]:
        size = estimate(plan, interface)
        share = max(size.lut / board.lut / LUT_SHARE, size.dsp / board.dsp)
        return max(share, size.bram_18k / board.bram_18k, 1), size.lut * size.latency**2

    return min(candidates, key=rank)


def estimate(plan: Plan, interface: str) -> Estimate:
    loops = list(_loops(plan, interface))
    lut = sum(CONTROL_LUT + WORD * loop.body.words for loop in loops)
    ff = sum(CONTROL_FF + WORD * loop.body.words for loop in loops)
    dsp = bram = 0
    uses = sum((loop.body for loop in loops), Work()).operators
    for name, count in _cores(loops).items():
        core = OPERATORS[name]
        # Every further use of a shared core is one more input to its operands' multiplexers.
        lut += count * core.lut + core.operands * _multiplexer(uses[name] - count)
        ff += count * core.ff + uses[name] * WORD
        dsp += count * core.dsp
    for table in plan_tables(plan):
        words = table.values.size // table.banks
        if words > LUT_ROM_WORDS:
            bram += table.banks * ceil(words / BRAM_WORDS)
        elif words > 1:
            lut += table.banks * _lut_memory(words, table.bits)
            ff += table.banks * table.bits
    for buffer, width in _buffers(plan):
        # A RAM gives one LUT in eight to its write port.
        lut += ceil(buffer.readers * _lut_memory(width, buffer.bits) * 8 / 7)
        ff += buffer.bits * (buffer.readers or width)
    if interface == "plain":
        lut += _multiplexer(len(plan.schema.columns) - 1)
    else:
        lut += BUS_LUT + _lut_memory(len(plan.schema.columns) + plan.outputs, WORD)
        ff += BUS_FF
    latency = sum(loop.cycles for loop in loops)
    return Estimate(lut, ff, dsp, bram, latency, latency + 1)


def shared_cores(plan: Plan) -> dict[str, int]:
    """Return how many of each shared core the estimate counts, for the C++ to demand of Vitis."""
    cores = _cores(list(_loops(plan, "plain")))
    return {name: count for name, count in cores.items() if OPERATORS[name].shared}


def plan_tables(plan: Plan) -> Iterator[Table]:
    yield from plan.feature_tables + plan.inputs.tables
    for layer in plan.layers:
        yield from (table for lanes in layer.lanes for table in lanes.tables)
        yield from filter(None, (layer.bias, layer.factors, *layer.nodes.tables))


def _buffers(plan: Plan) -> Iterator[tuple[Buffer, int]]:
    for nodes in (plan.inputs, *(layer.nodes for layer in plan.layers)):
        yield from ((buffer, nodes.width) for buffer in nodes.buffers)
    for layer in plan.layers:
        if layer.factors:
            yield Buffer(layer.name, layer.factors.banks), layer.sums + 1
    if plan.schema.classes and plan.outputs > 1:
        yield Buffer("ranked", 1), plan.outputs


def _cores(loops: list[Loop]) -> dict[str, int]:
    counts = {
        name: (max if core.shared else sum)(loop.body.operators[name] for loop in loops)
        for name, core in OPERATORS.items()
    }
    return {name: count for name, count in counts.items() if count}


def _multiplexer(further_inputs: int) -> int:
    """Count the LUTs that choose among words: each LUT adds three inputs to one bit."""
    return ceil(WORD * further_inputs / 3)


def _lut_memory(words: int, bits: int) -> int:
    """Count the LUTs of a small memory: each holds 64 words of one bit, or 32 of two."""
    return ceil(bits / 2) if words <= 32 else bits * ceil(words / 64)


def _loops(plan: Plan, interface: str) -> Iterator[Loop]:
    """Yield the loops of templates/hls/float/, in the order that they run."""
    clock = plan.clock_mhz
    classifier = bool(plan.schema.classes)
    yield Loop(plan.inputs.width, _features(plan) + _finish(plan.inputs, clock))
    for layer in plan.layers:
        finish = _finish(layer.nodes, clock)
        if layer is plan.layers[-1] and classifier and plan.outputs == 1:
            finish += _series(("fcmp",), clock)
        if layer.factors:
            size = layer.factors.banks
            depth = (size - 1).bit_length() * cycles(("fmul",), clock)
            yield Loop(layer.sums * layer.steps, _sums(layer) + ACCESS)
            product = Work(depth, Counter(fmul=size - 1))
            yield Loop(layer.nodes.width, ACCESS + ACCESS + product + finish)
        else:
            yield Loop(layer.sums * layer.steps, _sums(layer) + finish)
    if classifier and plan.outputs > 1:
        compare = _series(("fcmp",), clock)
        yield Loop(plan.outputs, ACCESS + compare + Work(words=1), compare.depth)
    if interface == "axi-stream":
        yield Loop(len(plan.schema.columns), ACCESS + ACCESS)
        yield Loop(plan.outputs + classifier, ACCESS + ACCESS)


def _series(chain: tuple[str, ...], clock_mhz: float) -> Work:
    return Work(cycles(chain, clock_mhz), Counter(chain))


def _features(plan: Plan) -> Work:
    work = ACCESS + Work(depth=plan.inputs.width > len(plan.schema.columns))
    if {"number", "compressed"} & set(plan.kinds):
        work += _series(("fadd", "fmul"), plan.clock_mhz)
    else:
        work += Work(cycles(("fcmp",), plan.clock_mhz))
    if "compressed" in plan.kinds:
        work += _series(ASINH, plan.clock_mhz) + Work(words=3)
    tests = len({"category", "missing"} & set(plan.kinds))
    return work + Work(0, Counter(fcmp=tests), words=2 * tests)


def _sums(layer: LayerPlan) -> Work:
    accumulates = layer.steps > layer.ways
    operators = Counter(fadd=layer.part.adders + accumulates + layer.total.adders)
    words = (layer.steps > 1) + accumulates
    for lanes in layer.lanes:
        edges = lanes.edges
        operators.update(edges.chain * lanes.count)
        if edges.kind in ("polynomial", "spline"):
            # Horner's rule needs the input again at each multiplier.
            words += lanes.count * max(edges.degree - 1, 0)
        words += lanes.count * len(edges.guards)
    # A table may name the source, and a spline's piece addresses its coefficients.
    reads = (1 + (not lanes.in_order) + (lanes.edges.kind == "spline") for lanes in layer.lanes)
    return Work(max(reads, default=1) + layer.total.ready, operators, words)


def _finish(nodes: Nodes, clock_mhz: float) -> Work:
    """Return the clamp, and then the activations and the spline search side by side."""
    compare = _series(("fcmp",), clock_mhz)
    sides = len(nodes.bounds)
    clamp = Work(compare.depth * bool(sides), Counter(fcmp=sides), words=sides)
    branches = [Work()]
    for function in nodes.activations.values():
        chain = FUNCTIONS[function].operators
        branches.append(_series(chain, clock_mhz) + Work(words=bool(chain)))
    if nodes.levels is not None:
        search = sum([ACCESS + compare + Work(words=1)] * nodes.levels, Work())
        branches.append(search + ACCESS + _series(("fadd", "fmul"), clock_mhz))
    together = sum(branches, Work())
    depth = max(branch.depth for branch in branches)
    return clamp + Work(depth, together.operators, together.words) + ACCESS
