"""Constant arrays, and how C++ spells them."""

import zlib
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
    def is_float(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def bits(self) -> int:
        """Return the bits of a word. Vitis narrows a table of integers to what its entries need."""
        return 32 if self.is_float else int(self.values.max()).bit_length()

    @property
    def stored(self) -> np.ndarray:
        """Return the values as C++ holds them, with the subnormals that the cores flush as 0."""
        if not self.is_float:
            return self.values.astype(np.int32)
        largest = np.abs(self.values[np.isfinite(self.values)]).max(initial=0)
        if largest > FLOAT32.max:
            raise InputError(
                f"The model needs the constant {largest:.3g}, which float32 cannot hold. "
                "Give the table in other units, or export the fixed form."
            )
        return np.where(np.abs(self.values) < FLOAT32.tiny, 0, self.values).astype(np.float32)

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.stored.tobytes())

    @property
    def definition(self) -> str:
        values = self.stored
        words = values.astype(str)
        if self.is_float:
            special = [np.isnan(values), values == np.inf, values == -np.inf]
            words = np.select(special, ["NAN", "INFINITY", "-INFINITY"], np.char.add(words, "f"))
        sizes = "".join(f"[{size}]" for size in values.shape)
        return define(
            f"static const {'float' if self.is_float else 'int'} {self.name}{sizes}", words
        )
