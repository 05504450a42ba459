"""The formulas that an edge can become: a polynomial, uses of one function, or both.

A formula's constants are one row of SLOTS numbers. Its polynomial is in x / reach, where reach
is the largest size of x. A use is gain * function(argument), and is stored with its argument at
either end of the range of x, so that two bounds keep it inside the function's domain.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from kan2hls.emit.floating.operators import OPERATORS
from kan2hls.model.arrays import Floats
from kan2hls.model.functions import FUNCTIONS

MAX_DEGREE, MAX_TERMS = 5, 3
POWERS = np.arange(MAX_DEGREE + 1)
GAINS, FIRSTS, LASTS = len(POWERS) + np.arange(3 * MAX_TERMS).reshape(3, MAX_TERMS)
SLOTS = len(POWERS) + 3 * MAX_TERMS


@dataclass(frozen=True, eq=False)
class Family:
    """How a function is fitted: the arguments to try first, their bounds, and the most uses."""

    seeds: Floats  # (seeds, 2): the argument at the low and at the high end of the range
    bounds: tuple[float, float]
    uses: int


@dataclass(frozen=True)
class Shape:
    """A polynomial of `degree`, plus `uses` of `function`."""

    degree: int
    function: str = "identity"
    uses: int = 0

    @property
    def cost(self) -> int:
        """Count the constants and the operators of one edge, a power being one."""
        return self.degree + self.uses * (3 + len(FUNCTIONS[self.function].operators))

    @property
    def slots(self) -> np.ndarray:
        """Mark the constants in use."""
        return np.concatenate([self.degree >= POWERS, np.tile(np.arange(MAX_TERMS) < self.uses, 3)])


def core_cost(function: str) -> float:
    """Return what a layer pays once for using a function at all, in the unit of `Shape.cost`."""
    operators = ("fmul", "fadd", *FUNCTIONS[function].operators, "fmul")
    return sum(OPERATORS[name].lut for name in operators) / 100


def _centred(*spans: float) -> Floats:
    """Return arguments of these spans that pass zero at even places in the range."""
    places = np.linspace(0.02, 0.98, 25)
    return np.array([(-place * span, (1 - place) * span) for span, place in product(spans, places)])


def _both_ways(ends: list[tuple[float, float]]) -> Floats:
    return np.concatenate([ends, np.flip(ends, axis=1)])


_WAVES = [(p, p + span) for span, p in product(np.arange(2, 80, 1.5), np.arange(4) * np.pi / 4)]
_ROOTS = _both_ways([(near, 1) for near in (0.002, 0.02, 0.1, 0.4)])

FAMILIES = {
    "sin": Family(np.array(_WAVES), (-100, 100), 3),
    "gaussian": Family(_centred(2, 4, 8, 16, 32), (-48, 48), 3),
    "tanh": Family(_centred(3, 6, 12, 24), (-40, 40), 3),
    "abs": Family(_centred(1), (-4, 4), 3),
    "exp": Family(_both_ways([(-span, 0) for span in (1, 2, 4, 8, 16)]), (-40, 4), 2),
    "log": Family(_ROOTS, (1e-4, 100), 1),
    "sqrt": Family(_ROOTS, (1e-5, 100), 1),
}
