"""What a user says about a table. This module is light, so that commands start quickly."""

from dataclasses import dataclass
from pathlib import Path

from kan2hls.errors import InputError

RECIPES = ("moons", "wine", "dry-bean", "mushroom")


@dataclass(frozen=True)
class DataOptions:
    """How to read and split a table. What is None is inferred, or comes from the recipe."""

    labels: tuple[str, ...] = ()
    task: str | None = None  # classify or regress
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    imported_outputs: int | None = None  # of an imported model, which reads every column as numbers
    ignore: tuple[str, ...] = ()
    test_size: float | None = None
    test_file: Path | None = None
    group: str | None = None
    chronological: bool = False  # the rows are in order of time
    time: str | None = None  # a column to order them by instead
    class_weights: str | dict | None = None  # "balanced", "fraud=5,honest=1" or {"fraud": 5}
    seed: int | None = None

    def __post_init__(self) -> None:
        if self.task not in (None, "classify", "regress"):
            raise InputError(f"--task is classify or regress, not {self.task!r}.")
        if self.test_size is not None and not 0 <= self.test_size < 1:
            raise InputError(f"--test-size is a fraction from 0 to below 1, not {self.test_size}.")
        if self.test_file is not None and self.test_size:
            raise InputError("--test-file and --test-size both choose the test rows. Pass one.")
        try:
            b"text".decode(self.encoding or "utf-8", "ignore")
        except LookupError:
            raise InputError(
                f"--encoding: {self.encoding!r} is unknown. Give a name such as cp1251."
            ) from None
        if self.seed is not None and not 0 <= self.seed < 2**32:
            raise InputError(f"--seed is {self.seed}. Give a number from 0 to {2**32 - 1}.")
        if self.group and (self.chronological or self.time):
            raise InputError("Rows are split by --group or by time, not both. Pass one.")
