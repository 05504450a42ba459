"""Identifiers for C++, Verilog and Tcl, made from users' names.

No list of reserved words can cover three languages, their libraries' macros and the vendor's
cells. So a user's name never stands alone: it gets a prefix or a suffix that none of them uses.
"""

import re
import unicodedata
from collections.abc import Iterable

# Vitis repeats the top's name in its file names, and Windows limits the length of a path.
MAX_LENGTH = 32


def stem(name: str) -> str:
    """Return the letters and digits of `name` in lower-case ASCII, joined by underscores."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[a-z0-9]+", letters.lower()))[:MAX_LENGTH].strip("_")


def top_name(name: str) -> str:
    """Return the name of a model's top function and module, such as wine_kan or sensors_top."""
    words = stem(name) or "model"
    if words[0].isdigit():
        words = f"model_{words}"
    return words if words.endswith(("_kan", "_mlp", "_spikan", "_pikan")) else f"{words}_top"


def identifiers(prefix: str, names: Iterable[str]) -> list[str]:
    """Return a distinct identifier for each name; those that would collide are numbered."""
    taken: dict[str, None] = {}
    for index, name in enumerate(names):
        identifier = f"{prefix}_{stem(name) or index}"
        while identifier in taken:
            identifier += f"_{index}"
        taken[identifier] = None
    return list(taken)
