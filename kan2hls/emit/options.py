"""What a user can choose at export."""

from dataclasses import dataclass

from kan2hls.emit.boards import find_board
from kan2hls.errors import InputError

INTERFACES = ("plain", "axi-lite", "axi-stream")
MAX_CLOCK_MHZ = 2000
MAX_PARALLEL = 64


@dataclass(frozen=True)
class ExportOptions:
    """`parallel` applies to float and symbolic forms; `scores` and `input_formats` to fixed ones.

    Each of `input_formats` reads FORMAT for every column of numbers, or COLUMN=FORMAT for one.
    """

    target: str = "zcu104"
    clock_mhz: float = 100.0
    interface: str = "plain"
    parallel: int | None = None  # edges evaluated per clock; None chooses by the estimate
    scores: bool = False
    input_formats: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        find_board(self.target)
        if not 1 <= self.clock_mhz <= MAX_CLOCK_MHZ:
            raise InputError(
                f"--clock is {self.clock_mhz:g}. Give it in MHz, from 1 to {MAX_CLOCK_MHZ}."
            )
        if self.interface not in INTERFACES:
            raise InputError(
                f"There is no interface {self.interface!r}. Choose one of: {', '.join(INTERFACES)}."
            )
        if self.parallel is not None and not 1 <= self.parallel <= MAX_PARALLEL:
            raise InputError(
                f"--parallel is {self.parallel}. Give a number from 1 to {MAX_PARALLEL}."
            )
