"""Where each port lies in an AXI4-Stream word: as in a C struct of the smallest integer types."""

from dataclasses import dataclass

from kan2hls.emit.fixed.blocks import Port
from kan2hls.errors import InputError

MIN_WORD_BITS, MAX_WORD_BITS = 32, 4096


@dataclass(frozen=True)
class Field:
    port: Port
    low: int
    bits: int  # 8, 16, 32 or 64

    @property
    def high(self) -> int:
        return self.low + self.bits - 1

    @property
    def c_type(self) -> str:
        return f"{'int' if self.port.range.signed else 'uint'}{self.bits}_t"


@dataclass(frozen=True)
class Word:
    """One sample, or one result. Its width is a power of two, as a DMA needs."""

    fields: tuple[Field, ...]
    bits: int


def word(ports: tuple[Port, ...]) -> Word:
    fields, end = [], 0
    for port in ports:
        bits = _power_of_two(max(port.range.bits, 8))
        fields.append(Field(port, end + -end % bits, bits))
        end = fields[-1].high + 1
    if end > MAX_WORD_BITS:
        raise InputError(
            f"These ports need a stream word of {end} bits, and the limit is {MAX_WORD_BITS}. "
            "Use narrower input formats, leave out --scores, or choose another --interface."
        )
    return Word(tuple(fields), _power_of_two(max(end, MIN_WORD_BITS)))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
