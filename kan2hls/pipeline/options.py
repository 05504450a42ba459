"""What a user can choose at training. This module is light, so that commands start quickly."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from kan2hls.data.options import DataOptions
from kan2hls.errors import InputError, nearest
from kan2hls.model import FORMS

Options = TypeVar("Options")

TABLE_MODELS, PDE_MODELS = ("kan", "mlp"), ("spikan", "pikan")
TABLE_METHODS, PDE_METHODS = ("tran", "tran-mse"), ("newton", "adam")
MAX_EFFORT = 100


@dataclass(frozen=True)
class TrainOptions(DataOptions):
    """Each field is the option of `kan2hls train` with that name. What is None is chosen."""

    model: str | None = None
    form: tuple[str, ...] = ()  # by default, every form that applies
    shape: tuple[int, ...] | None = None
    grid: int | None = None
    order: int | None = None
    rank: int | None = None
    method: str | None = None
    epochs: int | None = None
    device: str = "cpu"
    lut_budget: int | None = None
    tolerance: float | None = None
    effort: float = 1.0
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_forms(self.form)
        for name in ("grid", "rank", "epochs", "tolerance", "effort", "jobs"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{flag(name)} is {value}. Give a number above 0.")
        if self.effort > MAX_EFFORT:
            raise InputError(f"--effort is {self.effort:g}, and the limit is {MAX_EFFORT}.")
        if self.form and "fixed" not in self.form:
            self.refuse(("lut_budget", "tolerance"), "without the fixed form")

    def refuse(self, names: Iterable[str], where: str) -> None:
        """Refuse options that were given where they would do nothing."""
        for name in names:
            if getattr(self, name) != getattr(TrainOptions, name):
                raise InputError(f"{flag(name)} does not apply {where}. Leave it out.")

    def choose(self, name: str, choices: tuple[str, ...], where: str) -> str | None:
        """Return an option's value, which has to be one of those that apply here."""
        value = getattr(self, name)
        if value is not None and value not in choices:
            raise InputError(
                f"{flag(name)} {value} does not apply {where}. Choose {' or '.join(choices)}."
            )
        return value


def check_forms(forms: Iterable[str]) -> None:
    for form in forms:
        if form not in FORMS:
            raise InputError(f"There is no form {form!r}. Choose among {', '.join(FORMS)}.")


def flag(name: str) -> str:
    return "--label" if name == "labels" else "--" + name.replace("_", "-")


def several(value: Any) -> tuple[Any, ...]:
    """Let one name, path, number or table stand for a sequence of them."""
    lone = (
        isinstance(value, str) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) > 1
    )
    return (value,) if lone else tuple(value)


def take(kind: type[Options], keywords: dict[str, Any]) -> Options:
    """Build a dataclass of options from the keywords that are its fields, and remove those.

    None stands for the default.
    """
    values = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if (value := keywords.pop(field.name, None)) is not None:
            if isinstance(value, str) and not re.search("str|Path", str(field.type)):
                raise InputError(f"{field.name} is the text {value!r}. Pass it without quotes.")
            values[field.name] = several(value) if field.default == () else value
    return kind(**values)


def only(kind: type[Options], keywords: dict[str, Any]) -> Options:
    """Build a dataclass of options from the keywords, all of which must be its fields."""
    rest = dict(keywords)
    options = take(kind, rest)
    if rest:
        unknown = next(iter(rest))
        close = nearest(unknown, vars(options))
        remedy = f"Did you mean {close!r}?" if close else "Check its spelling."
        raise InputError(f"There is no option {unknown!r} here. {remedy}")
    return options
