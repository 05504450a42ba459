"""The integer ports of a fixed form: input codes, and the worth of continuous outputs."""

from dataclasses import dataclass

import numpy as np

from kan2hls.model.arrays import Floats, Ints, require


@dataclass(frozen=True)
class Code:
    """How one column becomes an unsigned input.

    A number's code is clip(floor(value * scale + offset), 0, 2**bits - 1) in float64. A
    category's code is its place in `order`, which lists the schema's named categories by index;
    rare ones take the code after those. A missing cell takes the code `missing`.
    """

    column: int
    bits: int
    scale: float = 1.0
    offset: float = 0.0
    order: tuple[int, ...] = ()
    missing: int | None = None

    def __post_init__(self) -> None:
        require(1 <= self.bits <= 24, "a code has 1 to 24 bits")
        require(sorted(self.order) == list(range(len(self.order))), "an order is a permutation")

    def __call__(self, cells: Floats) -> Ints:
        absent = np.isnan(cells)
        known = np.where(absent, 0, cells)
        if self.order:
            codes = np.append(np.argsort(self.order), len(self.order))[known.astype(np.int64)]
        else:
            with np.errstate(over="ignore"):
                scaled = np.floor(known * self.scale + self.offset)
            codes = np.clip(scaled, 0, 2**self.bits - 1).astype(np.int64)
        codes[absent] = self.missing or 0
        return codes


@dataclass(frozen=True)
class OutputScale:
    """A continuous output `y` of a fixed form is worth y * scale + offset."""

    scale: float
    offset: float = 0.0


def encode(codes: tuple[Code, ...], values: Floats) -> Ints:
    """Return the inputs of a fixed Network: (n, columns) -> (n, codes)."""
    encoded = np.empty((len(codes), len(values)), dtype=np.int64)
    for row, code in zip(encoded, codes, strict=True):
        row[:] = code(values[:, code.column])
    return encoded.T
