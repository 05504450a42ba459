"""The encoder on the host: what the manifest says of each code, and the rows that test it."""

from typing import Any

import numpy as np

from kan2hls.emit.rendering import c_string
from kan2hls.model.arrays import Floats
from kan2hls.model.codes import Code
from kan2hls.model.schema import Column, Schema

TEST_ROWS = 24


def describe(code: Code, column: Column) -> dict[str, Any]:
    """Return one entry of the manifest's `inputs`."""
    entry: dict[str, Any] = {"column": column.name, "bits": int(code.bits)}
    if code.order:
        entry["categories"] = [column.categories[index] for index in code.order]
        if column.rare:
            entry |= {"other": len(code.order), "rare": column.rare}
    else:
        entry |= {"scale": float(code.scale), "offset": float(code.offset)}
    if code.missing is not None:
        entry["missing"] = int(code.missing)
    return entry


def test_cases(
    schema: Schema, codes: tuple[Code, ...], samples: Floats
) -> list[tuple[list[str], list[int]]]:
    """Return rows of C++ literals with their codes: samples, edges of codes, every category."""
    random = np.random.default_rng(0)
    count = max([TEST_ROWS, *(schema.columns[code.column].levels + 1 for code in codes)])
    rows: list[tuple[list[str], list[int]]] = [([], []) for _ in range(count)]
    for code in codes:
        column = schema.columns[code.column]
        if code.order:
            cells = (np.arange(count) % column.levels).astype(float)
        else:
            steps = random.integers(-1, 2**code.bits + 2, count)
            cells = (steps - code.offset) / (code.scale or 1)
            cells[::3] = np.nextafter(cells[::3], -np.inf)
            seen = samples[:, code.column][np.isfinite(samples[:, code.column])][: count // 3]
            cells[: len(seen)] = seen
        if code.missing is not None:
            cells[-1] = np.nan
        for (literals, expected), cell, value in zip(rows, cells, code(cells), strict=True):
            literals.append(_literal(float(cell), column if code.order else None))
            expected.append(int(value))
    return rows


def _literal(cell: float, categorical: Column | None) -> str:
    if np.isnan(cell):
        return "nullptr" if categorical else "double(NAN)"
    if categorical:
        return c_string((categorical.categories + categorical.rare)[int(cell)])
    return repr(cell)
