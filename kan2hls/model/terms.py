"""The terms that a layer sums. Each reads the inputs `sources` and adds to the sums `targets`.

`add_to(sums, x)` works on one row per node, x (inputs, n) and sums (width, n), so that every
edge runs over contiguous memory. An edge whose constants are all zero is pruned.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kan2hls.model import splines
from kan2hls.model.arrays import Floats, Ints, require
from kan2hls.model.functions import FUNCTIONS

# Fewer rows do not repay the loading of Numba.
COMPILED_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Dense:
    """An activation, then a matrix. In a fixed Network: identity or relu, and whole weights."""

    sources: Ints  # (I,)
    targets: Ints  # (O,), distinct
    weights: Floats  # (I, O)
    activation: str = "identity"

    def __post_init__(self) -> None:
        require(self.activation in FUNCTIONS, f"unknown activation {self.activation!r}")
        _require_block(self, self.weights, 2)

    @property
    def parameters(self) -> int:
        return int(np.count_nonzero(self.weights))

    def add_to(self, sums: Floats, x: Floats) -> None:
        sums[self.targets] += self.weights.T @ FUNCTIONS[self.activation](x[self.sources])


@dataclass(frozen=True, eq=False)
class Spline:
    """A B-spline on every edge, with one row of knots per input; zero outside the knots."""

    sources: Ints  # (I,)
    targets: Ints  # (O,), distinct
    knots: Floats  # (I, K), not decreasing
    coefficients: Floats  # (I, O, K - order - 1)

    def __post_init__(self) -> None:
        _require_block(self, self.coefficients, 3)
        require(len(self.knots) == len(self.sources), "a spline has one row of knots per input")
        require(self.order >= 0, "a spline has more knots than coefficients")
        require((np.diff(self.knots) >= 0).all(), "a spline's knots do not decrease")

    @property
    def order(self) -> int:
        return self.knots.shape[1] - self.coefficients.shape[2] - 1

    @property
    def parameters(self) -> int:
        return int(np.count_nonzero(self.coefficients))

    def add_to(self, sums: Floats, x: Floats) -> None:
        inputs, added = x[self.sources], np.zeros((len(self.targets), x.shape[1]))
        if x.shape[1] < COMPILED_ROWS:
            for edges in zip(self.knots, self.coefficients, inputs, strict=True):
                added += splines.evaluate(*edges).T
        else:
            from kan2hls.model import kernels

            knots, powers = np.ascontiguousarray(self.knots), tuple(range(self.order + 1))
            kernels.add_edges(added, np.ascontiguousarray(inputs), knots, self._pieces, powers)
        sums[self.targets] += added

    @cached_property
    def _pieces(self) -> Floats:
        return splines.padded_pieces(self.knots, self.coefficients)


@dataclass(frozen=True, eq=False)
class Polynomial:
    """A polynomial on every edge. The constants are gathered in the layer's bias."""

    sources: Ints  # (I,)
    targets: Ints  # (O,), distinct
    coefficients: Floats  # (I, O, degree); [..., m] multiplies x ** (m + 1)

    def __post_init__(self) -> None:
        _require_block(self, self.coefficients, 3)

    @property
    def parameters(self) -> int:
        return int(np.count_nonzero(self.coefficients))

    def add_to(self, sums: Floats, x: Floats) -> None:
        inputs = x[self.sources]
        power = np.ones_like(inputs)
        for coefficients in self.coefficients.T:
            power *= inputs
            sums[self.targets] += coefficients @ power


@dataclass(frozen=True, eq=False)
class Formula:
    """A list of uses of one library function: use t adds gain * function(slope * x + offset)."""

    sources: Ints  # (T,)
    targets: Ints  # (T,), which may repeat
    function: str
    slope: Floats  # (T,)
    offset: Floats  # (T,)
    gain: Floats  # (T,)

    def __post_init__(self) -> None:
        require(self.function in FUNCTIONS, f"unknown function {self.function!r}")
        fields = (self.sources, self.targets, self.slope, self.offset, self.gain)
        require(len({field.shape for field in fields}) == 1, "a formula's lists are equally long")

    @property
    def parameters(self) -> int:
        return int(np.count_nonzero([self.slope, self.offset, self.gain]))

    def add_to(self, sums: Floats, x: Floats) -> None:
        scatter = np.zeros((len(sums), len(self.targets)))
        scatter[self.targets, np.arange(len(self.targets))] = self.gain
        arguments = self.slope[:, None] * x[self.sources] + self.offset[:, None]
        sums += scatter @ FUNCTIONS[self.function](arguments)


@dataclass(frozen=True, eq=False)
class Table:
    """A look-up on every edge of a fixed Network, addressed by the input's own value."""

    sources: Ints  # (I,)
    targets: Ints  # (O,), distinct
    entries: Ints  # (I, O, size); every value that a source can take lies in 0 .. size - 1

    def __post_init__(self) -> None:
        _require_block(self, self.entries, 3)

    @property
    def parameters(self) -> int:
        return int(self.entries.any(axis=2).sum()) * self.entries.shape[2]


@dataclass(frozen=True, eq=False)
class Interpolated:
    """Piecewise polynomials in integers, on one edge of a fixed Network.

    `breaks` cuts the source's values into segments, and each segment has the same power of two
    of equal cells. With t the first `fraction_bits` bits of the position within the cell, Horner's
    rule runs as total = coefficient + (total * t >> fraction_bits). The edge adds total << places.
    """

    source: int
    target: int
    breaks: Ints  # (segments + 1,), increasing, and above every value at the end
    coefficients: Ints  # (cells, degree + 1), the constant first
    fraction_bits: int = 0
    places: int = 0

    def __post_init__(self) -> None:
        widths = np.diff(self.breaks)
        require(len(widths) and (widths > 0).all(), "an interpolated table's breaks increase")
        require(min(self.fraction_bits, self.places) >= 0, "a count of bits is not negative")
        require(
            self.coefficients.ndim == 2 and len(self.coefficients) == len(widths) << self.cell_bits,
            "every segment has the same power of two of cells",
        )
        if self.cell_bits or self.fraction_bits:
            starts = self.breaks[:-1] - self.breaks[0]
            aligned = not ((widths | starts) & (widths - 1)).any()
            require(aligned, "a divided segment is a power of two wide, and starts at a multiple")

    @property
    def sources(self) -> Ints:
        return np.array([self.source])

    @property
    def targets(self) -> Ints:
        return np.array([self.target])

    @property
    def cell_bits(self) -> int:
        """Count the bits that choose a cell within its segment."""
        return max((len(self.coefficients) // (len(self.breaks) - 1)).bit_length() - 1, 0)

    @property
    def parameters(self) -> int:
        return int(self.coefficients.size)


def _require_block(term: "Term", constants: Floats | Ints, rank: int) -> None:
    shape = (len(term.sources), len(term.targets))
    require(constants.ndim == rank and constants.shape[:2] == shape, "a term has one row per edge")
    require(len(set(term.targets)) == len(term.targets), "a term's targets are distinct")


FloatTerm = Dense | Spline | Polynomial | Formula
Term = FloatTerm | Table | Interpolated
