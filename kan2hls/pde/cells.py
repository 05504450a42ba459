"""Which cells to halve. Breaks stay dyadic, and each basis contains the one before it."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from kan2hls.model.arrays import Floats
from kan2hls.pde.collocation import points_per_cell
from kan2hls.pde.normal import leads, widest_block
from kan2hls.pde.tensors import Basis, Fields, along, split, unfold

# The cells of each axis at the start, by the number of axes.
FIRST_CELLS = {1: 8, 2: 8, 3: 4, 4: 4}

# Limits that keep a solve within 2 GB.
MAX_POINTS = 3e6
MAX_CELLS = 640
MIN_WIDTH = 2.0**-18


def roughness(fields: Fields) -> list[Floats]:
    """Estimate each cell's share of the relative error, from jumps of the highest derivative."""
    core, estimates = fields.relative().orthonormal(), []
    for axis, basis in enumerate(fields.bases):
        order, widths = basis.order, np.diff(basis.breaks)
        highest = basis(basis.breaks[:-1] + widths / 2, order)
        steps = np.linalg.solve(basis.root.T, (highest - np.roll(highest, 1, axis=0)).T).T
        jumps = np.linalg.norm(unfold(along(core, steps, axis + 1), axis + 1), axis=1)
        jumps[0] *= basis.periodic
        # An error is jump * width ** order. Half of that power comes from the narrower cell at
        # the break, so that a wide cell is not blamed for its neighbour's detail.
        jumps *= np.minimum(widths, np.roll(widths, 1)) ** (order / 2)
        errors = np.maximum(jumps, np.roll(jumps, -1)) * widths ** (order / 2)
        bernoulli = 1.5 / (2 * np.pi) ** (order + 1)  # the size of a spline's leading error term
        estimates.append(bernoulli * errors * np.sqrt(widths))
    return estimates


def finer(fields: Fields, tolerance: float) -> list[Basis] | None:
    """Halve the roughest cells, or all once all are smooth. Return None past the limits."""
    estimates = [
        np.where(np.diff(basis.breaks) > MIN_WIDTH, rough, -1)
        for basis, rough in zip(fields.bases, roughness(fields), strict=True)
    ]
    ranked = np.sort(np.concatenate(estimates))[::-1]
    least = len(ranked) // 6
    count = max(int(np.sum(ranked > min(ranked[0] / 30, 1e-3))), least)
    if ranked[0] < tolerance / 100:
        count = len(ranked)
    for share in (count, max(count // 2, least)):
        # Taking near ties too keeps the cells of a symmetric solution symmetric.
        threshold = max(0.9 * ranked[share - 1], 0)
        marks = [rough >= threshold for rough in estimates]
        if bases := halved(fields.bases, marks, len(fields.tensor)):
            return bases
    return None


def halved(bases: Sequence[Basis], marks: Sequence[np.ndarray], fields: int) -> list[Basis] | None:
    """Halve the marked cells of each axis. Return None past the limits."""
    pairs = zip(bases, marks, strict=True)
    result = [
        replace(basis, breaks=_graded(split(basis.breaks, marked))) for basis, marked in pairs
    ]
    return result if _affordable(result, fields) else None


def _graded(breaks: Floats) -> Floats:
    """Halve cells until none is more than twice as wide as a neighbour."""
    while True:
        widths = np.pad(np.diff(breaks), 1, "edge")
        wide = widths[1:-1] > 2 * np.minimum(widths[:-2], widths[2:])
        if not wide.any():
            return breaks
        breaks = split(breaks, wide)


def _affordable(bases: list[Basis], fields: int) -> bool:
    cells = [basis.cells for basis in bases]
    unknowns = fields * prod(basis.size for basis in bases)
    lead = bases[leads(bases)[0]]
    return (
        max(cells) <= MAX_CELLS
        and prod(cells) * prod(points_per_cell(bases)) <= MAX_POINTS
        and (len(bases) > 2 or unknowns / lead.size <= widest_block(lead))
    )
