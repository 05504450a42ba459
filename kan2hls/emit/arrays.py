"""Lays out the definition of a C++ array."""

import numpy as np

LINE_WIDTH = 96


def define(declaration: str, words: np.ndarray) -> str:
    """Return the definition of an array with these entries."""
    return _braces(f"{declaration} = ", words.tolist(), "") + ";"


def _braces(opening: str, items: list, indent: str) -> str:
    """Keep a list on one line if it fits, and otherwise indent its items."""
    line = indent + opening + _flat(items)
    if len(line) < LINE_WIDTH:
        return line
    inner = indent + "    "
    if isinstance(items[0], list):
        body = ",\n".join(_braces("", item, inner) for item in _trimmed(items))
    else:
        # Rows of 2**n entries let a reader count addresses.
        room = (LINE_WIDTH - len(inner)) // (max(map(len, items)) + 2)
        per_line = 2 ** (room.bit_length() - 1)
        rows = (items[start : start + per_line] for start in range(0, len(items), per_line))
        body = ",\n".join(inner + ", ".join(row) for row in rows)
    return f"{indent}{opening}{{\n{body}\n{indent}}}"


def _flat(items: list) -> str:
    words = map(_flat, _trimmed(items)) if isinstance(items[0], list) else items
    return "{}" if _zero(items) else "{" + ", ".join(words) + "}"


def _trimmed(rows: list) -> list:
    """Leave out the last rows where they are all zero, as C++ fills those in."""
    while rows and _zero(rows[-1]):
        rows = rows[:-1]
    return rows


def _zero(item: list | str) -> bool:
    return item == "0.0f" if isinstance(item, str) else all(map(_zero, item))
