"""The boards that a project can target. Another board is one more entry."""

from dataclasses import dataclass

from kan2hls.errors import InputError


@dataclass(frozen=True)
class Board:
    """A board's FPGA, and all that it holds."""

    part: str
    lut: int
    ff: int
    dsp: int
    bram_18k: int


BOARDS = {
    "zcu104": Board("xczu7ev-ffvc1156-2-e", lut=230_400, ff=460_800, dsp=1_728, bram_18k=624),
}


def find_board(target: str) -> Board:
    if target not in BOARDS:
        raise InputError(f"There is no target {target!r}. Choose one of: {', '.join(BOARDS)}.")
    return BOARDS[target]
