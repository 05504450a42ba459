"""The integer formats in which a sensor gives a column, as --input-format spells them."""

import re
from dataclasses import dataclass
from math import isfinite

from kan2hls.circuit.netlist import Range
from kan2hls.errors import InputError, nearest
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.schema import Schema

MAX_BITS = 32
NUMBER = r"\d+\.?\d*(?:e[-+]?\d+)?"
SYNTAX = re.compile(
    rf"(?P<sign>[su])(?P<bits>\d\d?)(?:\.(?P<fraction>\d\d?)|\*(?P<gain>-?{NUMBER}))?"
    rf"(?P<offset>[-+]{NUMBER})?"
)


@dataclass(frozen=True)
class Format:
    """An integer in `range` stands for the value integer * gain + offset, in float64."""

    text: str
    range: Range
    gain: float = 1.0
    offset: float = 0.0

    @property
    def missing(self) -> int:
        """Return the integer that marks a missing cell, in a column that may have one."""
        return self.range.low if self.range.signed else self.range.high

    def value(self, integers: Ints | Floats) -> Floats:
        return integers * self.gain + self.offset

    def nearest(self, values: Floats) -> Floats:
        return ((values - self.offset) / self.gain).round().clip(self.range.low, self.range.high)


def parse(text: str) -> Format:
    found = SYNTAX.fullmatch(text.lower().replace(" ", ""))
    if found:
        bits, offset = int(found["bits"]), float(found["offset"] or 0)
        gain = float(found["gain"] or 2.0 ** -int(found["fraction"] or 0))
        if 2 <= bits <= MAX_BITS and gain and isfinite(gain * 2**bits + offset):
            low = -(2 ** (bits - 1)) if found["sign"] == "s" else 0
            return Format(found[0], Range(low, low + 2**bits - 1), gain, offset)
    raise InputError(
        f"{text!r} is not an input format. Write s or u and 2 to {MAX_BITS} bits, as in s16; "
        "s16.8 has 8 fraction bits, and u12*0.5-40 stands for integer * 0.5 - 40."
    )


def column_formats(schema: Schema, requests: tuple[str, ...]) -> dict[int, Format]:
    """Return formats by column index. COLUMN=FORMAT overrides a bare FORMAT, in any order."""
    names = [column.name for column in schema.columns]
    numbers = [index for index, column in enumerate(schema.columns) if not column.levels]
    formats: dict[int, Format] = {}
    for request in sorted(requests, key=lambda request: "=" in request):
        name, named, text = request.rpartition("=")
        close = name if name in names else nearest(name, names)
        if close and close.casefold() == name.casefold():
            name = close
        elif named:
            raise InputError(
                f"--input-format names the column {name!r}, which this model does not have. "
                + (f"Did you mean {close!r}?" if close else "Its manifest.json lists the inputs.")
            )
        if named and names.index(name) not in numbers:
            raise InputError(
                f"--input-format names the column {name!r}, which holds categories. "
                "Leave it out: its port takes the category's code."
            )
        formats |= dict.fromkeys([names.index(name)] if named else numbers, parse(text))
    return formats
