"""What the float cores of Vitis HLS cost on UltraScale+; docs/hardware.md gives the sources."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Operator:
    """One pipelined core. Vitis reuses a `shared` one in loops that run one after another."""

    lut: int
    ff: int
    dsp: int
    latency: int  # at 100 MHz, as a report lists it
    operands: int = 1
    shared: bool = True


OPERATORS = {
    "fadd": Operator(214, 227, 2, 3, operands=2),
    "fmul": Operator(135, 128, 3, 2, operands=2),
    "fcmp": Operator(70, 70, 0, 1, operands=2),
    "fdiv": Operator(800, 400, 0, 8, operands=2),
    "fsqrt": Operator(450, 250, 0, 7),
    "fexp": Operator(750, 320, 7, 7),
    "flog": Operator(900, 400, 13, 8),
    "sin": Operator(2649, 1541, 12, 10, shared=False),
}

# Faster clocks take more stages: at 300 MHz, reports list about twice the latency.
CLOCK_EXPONENT = 0.6


def cycles(chain: tuple[str, ...], clock_mhz: float) -> int:
    """Count the cycles of operators in series.

    Each takes one more than its listed latency, since no two float cores chain within a cycle.
    """
    stretch = max(clock_mhz / 100, 1) ** CLOCK_EXPONENT
    return sum(round(OPERATORS[name].latency * stretch) + 1 for name in chain)
