"""Functions on the unit box as tensor products of B-splines, one basis per axis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from scipy import linalg

from kan2hls.model import splines
from kan2hls.model.arrays import Floats


def along(tensor: Floats, matrix: Any, axis: int) -> Floats:
    """Multiply one axis of a tensor by a matrix (new, old). For the last, it may be sparse."""
    before, length, after = tensor.shape[:axis], tensor.shape[axis], tensor.shape[axis + 1 :]
    if after:
        product = matrix @ tensor.reshape(-1, length, prod(after))
    else:
        product = tensor.reshape(-1, length) @ matrix.T
    return product.reshape(*before, -1, *after)


def transform(tensor: Floats, matrices: Sequence[Any]) -> Floats:
    """Multiply each of a tensor's last axes by its matrix, shrinking before growing."""
    first = tensor.ndim - len(matrices)
    for axis in np.argsort([matrix.shape[0] / matrix.shape[1] for matrix in matrices]):
        tensor = along(tensor, matrices[axis], first + axis)
    return tensor


def unfold(tensor: Floats, axis: int) -> Floats:
    return np.moveaxis(tensor, axis, 0).reshape(tensor.shape[axis], -1)


def gauss(breaks: Floats, count: int) -> tuple[Floats, Floats]:
    """Return `count` Gauss points in each cell, and their weights."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    half = np.diff(breaks)[:, None] / 2
    return (breaks[:-1, None] + half * (nodes + 1)).ravel(), (half * weights).ravel()


def split(breaks: Floats, marked: Any) -> Floats:
    """Halve the cells that `marked` indexes."""
    return np.union1d(breaks, ((breaks[:-1] + breaks[1:]) / 2)[marked])


@dataclass(frozen=True, eq=False)
class Basis:
    """The splines of degree `order` on cells between `breaks`, which run from 0 to 1.

    End knots repeat, which conditions the solver's equations far better than extended ones.
    """

    breaks: Floats
    order: int
    periodic: bool = False

    @property
    def cells(self) -> int:
        return len(self.breaks) - 1

    @property
    def size(self) -> int:
        return self.cells + (0 if self.periodic else self.order)

    def __call__(self, x: Floats, derivative: int = 0) -> Floats:
        """Return each basis function, or a derivative of it: (n,) -> (n, size)."""
        x = np.minimum(x, np.nextafter(1, 0))
        if not self.periodic:
            return splines.basis(np.pad(self.breaks, self.order, "edge"), self.order, x, derivative)
        turns, cell = np.divmod(np.arange(-self.order, self.cells + self.order + 1), self.cells)
        # Functions a period apart are one. Numbering them 0, 2, 4, .. 3, 1 keeps neighbours
        # on the ring close together, and so the equations banded.
        ring = cell[: self.cells + self.order]
        column = np.minimum(2 * ring, 2 * (self.cells - ring) - 1)
        return splines.evaluate(
            turns + self.breaks[cell], np.eye(self.size)[column].T, x, derivative
        )

    @cached_property
    def root(self) -> Floats:
        """Return the matrix that takes coefficients to coordinates that are orthonormal in L2."""
        x, weights = gauss(self.breaks, self.order + 1)
        values = self(x)
        return linalg.cholesky(values.T @ (weights[:, None] * values))

    def projection(self, other: "Basis") -> Floats:
        """Return the matrix that takes coefficients of `other` to their best fit in this basis."""
        x, weights = gauss(np.union1d(self.breaks, other.breaks), max(self.order, other.order) + 1)
        return linalg.cho_solve((self.root, False), self(x).T @ (weights[:, None] * other(x)))


@dataclass(frozen=True, eq=False)
class Fields:
    """Every field of a problem, on shared bases."""

    bases: tuple[Basis, ...]
    tensor: Floats  # (fields, size of basis 0, size of basis 1, ...)
    floors: Floats | float = 0.0  # (fields,): below this size, a field counts as zero

    def __call__(self, points: Sequence[Floats]) -> Floats:
        """Return the values on a grid: (fields, points of axis 0, ...)."""
        return transform(self.tensor, [b(x) for b, x in zip(self.bases, points, strict=True)])

    def holding(self, tensor: Floats) -> "Fields":
        return replace(self, tensor=tensor)

    def on(self, bases: Sequence[Basis]) -> "Fields":
        """Return the best fit on other bases, which is exact if those only add breaks."""
        matrices = [new.projection(old) for new, old in zip(bases, self.bases, strict=True)]
        return Fields(tuple(bases), transform(self.tensor, matrices), self.floors)

    def orthonormal(self) -> Floats:
        return transform(self.tensor, [basis.root for basis in self.bases])

    def norms(self) -> Floats:
        """Return each field's root mean square."""
        return np.linalg.norm(unfold(self.orthonormal(), 0), axis=1)

    def scales(self) -> Floats:
        """Return the size against which each field's errors count."""
        sizes = np.maximum(self.norms(), self.floors)
        return np.where(sizes > 0, sizes, 1.0)

    def relative(self) -> "Fields":
        return Fields(self.bases, (self.tensor.T / self.scales()).T)

    def noise(self) -> "Fields":
        """Return fields of about unit size that are random cubics along each axis."""
        cubics = (Basis(np.array([0.0, 1.0]), 3),) * len(self.bases)
        shape = (len(self.tensor), *(basis.size for basis in cubics))
        return Fields(cubics, np.random.default_rng(0).normal(size=shape)).on(self.bases)
