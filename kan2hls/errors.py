"""The two ways a command ends badly. Each message names the thing, the cause and the remedy."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class InputError(ValueError):
    """The user's file, name or option is wrong. Commands exit with status 2."""


class RunError(RuntimeError):
    """The input was sound but the work failed: a tool, a proof or a solve. Status 1."""


def nearest(word: str, known: Iterable[str]) -> str | None:
    """Return the known name that `word` is likely a slip for, whatever its case."""
    by_case = {name.casefold(): name for name in known}
    return next((by_case[name] for name in get_close_matches(word.casefold(), by_case, n=1)), None)


def visible(line: str) -> str:
    """Spell out the characters with which a name from a file could steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], line)
