"""Constant arrays, and how C++ spells them."""

from dataclasses import dataclass

import numpy as np

from kan2hls.emit.arrays import define
from kan2hls.errors import InputError

FLOAT32 = np.finfo(np.float32)


@dataclass(frozen=True, eq=False)
class Table:
    """A ROM. Each index along the dimensions `split`, counted from 1, is a ROM of its own."""

    name: str
    values: np.ndarray
    split: tuple[int, ...] = ()

    @property
    def banks(self) -> int:
        return int(np.prod([self.values.shape[dimension - 1] for dimension in self.split]))

    @property
    def bits(self) -> int:
        """Return the bits of a word. Vitis narrows a table of integers to what its entries need."""
        return 32 if self.values.dtype.kind == "f" else int(self.values.max()).bit_length()

    @property
    def definition(self) -> str:
        kind = "float" if self.values.dtype.kind == "f" else "int"
        words = literals(self.values) if kind == "float" else self.values.astype(str)
        sizes = "".join(f"[{size}]" for size in self.values.shape)
        return define(f"static const {kind} {self.name}{sizes}", words)


def literals(values: np.ndarray) -> np.ndarray:
    """Spell each value as the shortest literal of its float32. The cores flush subnormals to 0."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if largest > FLOAT32.max:
        raise InputError(
            f"The model needs the constant {largest:.3g}, which float32 cannot hold. "
            "Give the table in other units, or export the fixed form."
        )
    single = np.where(np.abs(values) < FLOAT32.tiny, 0, values).astype(np.float32)
    special = [np.isnan(single), single == np.inf, single == -np.inf]
    return np.select(
        special, ["NAN", "INFINITY", "-INFINITY"], np.char.add(single.astype(str), "f")
    )
