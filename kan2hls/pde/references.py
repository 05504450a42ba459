"""Known solutions, which score a model and never enter a solve."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kan2hls.errors import InputError
from kan2hls.model.arrays import Floats
from kan2hls.pde.expressions import Expression, evaluate
from kan2hls.pde.residuals import Axis

MAX_BYTES = 128 * 2**20

# Even points per axis, by the number of axes, at which a formula is compared.
EVEN_POINTS = {1: 1025, 2: 257, 3: 51, 4: 19}


@dataclass(frozen=True, eq=False)
class Reference:
    """Fields on a grid, in the user's units."""

    points: tuple[Floats, ...]  # per axis, increasing
    fields: dict[int, Floats]  # (points of axis 0, points of axis 1, ...)


@dataclass(frozen=True, eq=False)
class Line:
    """Published values of one field along a line."""

    source: str
    field: int
    points: Floats  # (n, axes)
    values: Floats  # (n,)


def tabulate(formulas: dict[int, Expression], axes: Sequence[Axis]) -> Reference:
    points = tuple(np.linspace(axis.low, axis.high, EVEN_POINTS[len(axes)]) for axis in axes)
    shape = [len(x) for x in points]
    fields = {
        index: np.broadcast_to(evaluate(formula, np.ix_(*points)), shape)
        for index, formula in formulas.items()
    }
    if not all(np.isfinite(values).any() for values in fields.values()):
        raise InputError("this formula is undefined all over the domain.")
    return Reference(points, fields)


def read(path: Path, axes: Sequence[Axis], fields: Sequence[str]) -> Reference:
    """Read an .npz file with one array per axis, and one per known field."""
    names = [axis.name for axis in axes]
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_BYTES:
            raise ValueError(f"it unpacks to over {MAX_BYTES >> 20} MB")
        with np.load(path, allow_pickle=False) as arrays:
            points = tuple(arrays[name].astype(float) for name in names)
            known = {
                i: arrays[name].astype(float) for i, name in enumerate(fields) if name in arrays
            }
        for axis, x in zip(axes, points, strict=True):
            inside = np.abs(axis.to_unit(x) - 0.5) <= 0.5 + 1e-6
            if x.ndim != 1 or len(x) < 2 or not (inside.all() and (np.diff(x) > 0).all()):
                raise ValueError(f"{axis.name} does not increase within the domain")
        shape = tuple(len(x) for x in points)
        if not known or any(values.shape != shape for values in known.values()):
            raise ValueError(f"it has no field, or one whose shape is not {shape}")
    except (OSError, ValueError, KeyError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"cannot use {path} ({error}). It should be an .npz file with the arrays "
            f"{', '.join(names)} and any of {', '.join(fields)}."
        ) from error
    return Reference(points, known)
