"""The normal equations of a linearisation, built axis by axis and solved as a band.

An entry couples two products of basis functions, so the sum over the grid splits into one small
matrix product per axis, and no Jacobian is ever formed.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from kan2hls.model.arrays import Floats, Ints
from kan2hls.pde.collocation import Block, Sampling
from kan2hls.pde.expressions import Partial, Value
from kan2hls.pde.tensors import Basis, Fields, along, transform, unfold

# With three or four axes, the most unknowns for each basis function of the free axis.
MAX_BLOCK = 400
# Entries of the band, which is held twice.
MAX_BAND = 4e7
# Entries placed in it at a time.
CHUNK = 2**18


@dataclass(frozen=True, eq=False)
class Subspace:
    """Where a step is sought: every spline of the `lead` axis, times some of the other axes'."""

    lead: int
    frames: tuple[Floats | None, ...]  # per axis (size, rank), or None for all of its basis

    def restrict(self, tensor: Floats) -> Floats:
        for axis, frame in enumerate(self.frames):
            tensor = tensor if frame is None else along(tensor, frame.T, axis + 1)
        return tensor

    def expand(self, tensor: Floats) -> Floats:
        for axis, frame in enumerate(self.frames):
            tensor = tensor if frame is None else along(tensor, frame, axis + 1)
        return tensor


def leads(bases: Sequence[Basis]) -> list[int]:
    """Return the axes to free in turn. Up to two are solved together, the longer one leading."""
    if len(bases) > 2:
        return list(range(len(bases)))
    return [int(np.argmax([basis.size / (1 + basis.periodic) for basis in bases]))]


def widest_block(lead: Basis) -> float:
    """Return how many unknowns each function of the lead axis may have for the band to fit."""
    return np.sqrt(MAX_BAND / (lead.size * (lead.order + 1) * (1 + lead.periodic)))


def narrow(
    fields: Fields, lead: int, accuracy: float, block: float = MAX_BLOCK
) -> tuple[Subspace, Fields]:
    """Keep the other axes' main singular functions, and two spare ones for the rank to grow by.

    Returns that subspace, and the fields' projection on it.
    """
    count = len(fields.bases)
    if count <= 2:
        return Subspace(lead, (None,) * count), fields
    # Where the fields have no more singular functions, faint noise makes the spare ones smooth.
    core = fields.relative().orthonormal() + accuracy / 100 * fields.noise().orthonormal()
    vectors, spectra = {}, {}
    for axis in set(range(count)) - {lead}:
        triangle = np.asarray(np.linalg.qr(unfold(core, axis + 1).T, mode="r"))
        vectors[axis], values, _ = np.linalg.svd(triangle.T, full_matrices=False)
        spectra[axis] = values[: np.count_nonzero(values > accuracy) + 2]
    block = min(block, widest_block(fields.bases[lead]))
    while len(core) * np.prod([len(values) for values in spectra.values()]) > block:
        _, weakest = min((values[-1], axis) for axis, values in spectra.items() if len(values) > 1)
        spectra[weakest] = spectra[weakest][:-1]
    frames: list[Floats | None] = [None] * count
    tensor = fields.tensor
    for axis, values in spectra.items():
        kept, root = vectors[axis][:, : len(values)], fields.bases[axis].root
        frames[axis] = frame = linalg.solve_triangular(root, kept)
        tensor = along(tensor, frame @ kept.T @ root, axis + 1)
    return Subspace(lead, tuple(frames)), fields.holding(tensor)


@dataclass(frozen=True, eq=False)
class Factor:
    """The Cholesky factor of the normal equations in a subspace."""

    space: Subspace
    band: Floats
    damping: Floats  # (unknowns,): what was added to the diagonal to outweigh rounding

    @property
    def work(self) -> float:
        """Estimate the operations that it took; building the band costs as much per entry."""
        return self.band.size * (len(self.band) + 1500.0)

    def solve(self, right: Floats) -> Floats:
        """Solve for a right side in the shape of the fields' tensor."""
        return self._expand(self._solve(self._restrict(right)))

    def blindness(self, fields: Fields) -> float:
        """Return the share of a smooth change that a solve would miss for rounding."""
        change = self._restrict((np.ones_like(fields.tensor).T * fields.scales()).T)
        change = (change.T * np.linspace(1, 2, len(change))).T
        missed = self._solve(self.damping.reshape(change.shape) * change)
        missed, whole = (fields.holding(self._expand(x)).norms() for x in (missed, change))
        return float((missed / whole).max())

    def _restrict(self, tensor: Floats) -> Floats:
        return np.moveaxis(self.space.restrict(tensor), self.space.lead + 1, 0)

    def _expand(self, unknowns: Floats) -> Floats:
        return self.space.expand(np.moveaxis(unknowns, 0, self.space.lead + 1))

    def _solve(self, right: Floats) -> Floats:
        flat = linalg.cho_solve_banded((self.band, True), right.ravel(), check_finite=False)
        return flat.reshape(right.shape)


def factorise(blocks: Sequence[Block], fields: Fields, space: Subspace) -> Factor:
    """Factorise with the least damping that rounding allows."""
    band = _assemble(blocks, fields, space)
    diagonal = band[0].copy()
    diagonal[diagonal == 0] = diagonal.max() or 1
    for damping in 10.0 ** np.arange(-15, 2, 2):
        band[0] = diagonal * (1 + damping)
        try:
            lower = linalg.cholesky_banded(band, lower=True, check_finite=False)
        except linalg.LinAlgError:
            continue
        return Factor(space, lower, diagonal * damping)
    raise FloatingPointError("the linearisation is not finite")


def _assemble(blocks: Sequence[Block], fields: Fields, space: Subspace) -> Floats:
    """Return the lower band, with unknowns ordered by lead axis, field, then the other axes."""
    lead, frames = space.lead, space.frames
    others = [axis for axis in range(len(frames)) if axis != lead]
    pairs = [_overlaps(basis, frame) for basis, frame in zip(fields.bases, frames, strict=True)]
    pairs[lead] = pairs[lead][:, pairs[lead][0] >= pairs[lead][1]]

    @cache
    def products(axis: int, sampling: Sampling, left: int, right: int, summed: bool) -> Any:
        """Return the product of each overlapping pair of functions: (pairs, points or 1)."""
        frame, (rows, columns) = frames[axis], pairs[axis]
        first, second = sampling.matrices[left].T * sampling.quadrature, sampling.matrices[right].T
        if frame is not None:
            first, second = frame.T @ first, frame.T @ second
        if summed:
            return (first @ second.T)[rows, columns, None]
        if frame is not None:
            return first[rows] * second[columns]
        return sparse.csr_array(first)[rows] * sparse.csr_array(second)[columns]

    def row(axis: int, term: _Term) -> tuple[int, Sampling, int, int, bool]:
        summed = all(np.shape(factor)[axis : axis + 1] <= (1,) for factor in term.factors)
        return axis, term.samplings[axis], term.left.orders[axis], term.right.orders[axis], summed

    def contracted(term: _Term) -> Floats:
        """Sum over the other axes' points: (lead's points or 1, the others' pairs)."""
        values = np.moveaxis(reduce(np.multiply, term.factors), lead, 0)
        return transform(values, [products(*row(a, term)) for a in others]).reshape(len(values), -1)

    # Terms that agree along the lead axis are added before its product, which is the largest.
    groups: dict[tuple[int, int], dict[Any, list[_Term]]] = defaultdict(lambda: defaultdict(list))
    for block in blocks:
        slopes = block.slopes(block.partials(fields.tensor))
        for left, right in product(slopes, repeat=2):
            term = _Term(block.samplings, left, right, (slopes[left], slopes[right], block.weight))
            groups[left.field, right.field][row(lead, term)].append(term)

    band = _Band(pairs[lead], [pairs[axis] for axis in others], len(fields.tensor))
    for coupled, group in groups.items():
        leading, rests = [], []
        for count, (key, terms) in enumerate(group.items(), 1):
            leading.append(sparse.csr_array(products(*key)))
            rests.append(reduce(np.add, map(contracted, terms)))
            if count == len(group) or sum(rest.size for rest in rests) > MAX_BAND / 4:
                band.add(coupled, sparse.hstack(leading, "csr"), np.concatenate(rests))
                leading, rests = [], []
    return band.columns.T


class _Term(NamedTuple):
    """What one pair of a block's partials adds to the equations."""

    samplings: tuple[Sampling, ...]
    left: Partial
    right: Partial
    factors: tuple[Value, ...]  # their product weighs each point of the grid


class _Band:
    """LAPACK's lower band storage, addressed by the overlapping pairs of each axis."""

    def __init__(self, lead: Ints, others: Sequence[Ints], fields: int) -> None:
        self.inner, self.per_field = np.zeros((2, 1), dtype=np.int64), 1
        for pairs in others:
            rank = pairs.max() + 1
            self.inner = (self.inner[:, :, None] * rank + pairs[:, None, :]).reshape(2, -1)
            self.per_field *= rank
        block = self.per_field * fields
        self.outer = lead * block
        self.columns = np.zeros((self.outer.max() + block, np.subtract(*self.outer).max() + block))

    def add(self, fields: tuple[int, int], leading: sparse.csr_array, rest: Floats) -> None:
        """Add `leading @ rest`, which couples two fields: (lead's pairs, the others' pairs)."""
        rows, columns = self.inner + self.per_field * np.array(fields)[:, None]
        chunk, height = 1 + CHUNK // len(rows), self.columns.shape[1]
        for start in range(0, self.outer.shape[1], chunk):
            row, column = self.outer[:, start : start + chunk, None]
            below = (row - column) + (rows - columns)
            places, lower = below + height * (column + columns), below >= 0
            self.columns.ravel()[places[lower]] += (leading[start : start + chunk] @ rest)[lower]


def _overlaps(basis: Basis, frame: Floats | None) -> Ints:
    """Return the pairs of functions that are not zero together: (2, pairs)."""
    if frame is not None:
        return np.indices((frame.shape[1],) * 2).reshape(2, -1)
    support = sparse.csr_array(basis((basis.breaks[:-1] + basis.breaks[1:]) / 2))
    return np.array((support.T @ support).nonzero(), dtype=np.int64)
