"""The truth table that turns the levels of the hidden nodes into a class.

A table's size doubles with each address bit. So a wide one is built from three narrow ones: each
half of the nodes is summed up in a few states, and a last table reads the two states.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter

from kan2hls.model.arrays import Floats, Ints
from kan2hls.train.search.lessons import Singles

STARTS = 24
SWEEPS = 8


@dataclass(frozen=True, eq=False)
class Truth:
    """The class is top[left[levels of the first half], right[levels of the second half]]."""

    left: Ints
    right: Ints
    top: Ints

    @property
    def classes(self) -> Ints:
        """Return the class for every combination of levels, the first node's counting highest."""
        return self.top[self.left][:, self.right].ravel()


def fit_truth(
    levels: list[Ints],
    bits: list[int],
    states: tuple[int, int],
    rewards: Singles,
    last: Truth | None,
) -> Truth:
    """Return the table with the most reward, going on from the `last` one if there is one.

    `states` are the most bits that each half passes on.
    """
    shape = [2**width for width in bits]
    cells = np.ravel_multi_index(levels, shape)
    totals: Floats = np.stack(
        [np.bincount(cells, column, np.prod(shape)) for column in rewards.T], axis=1
    )
    totals = totals.reshape(*shape, -1)
    # Cells that few rows reach follow their neighbours.
    for width, share in ((1, 0.02), (4, 1e-4)):
        totals += share * gaussian_filter(totals, width, axes=range(len(shape)))
    totals = totals.reshape(np.prod(shape[: first_half(len(shape))]), -1, rewards.shape[1])

    counts = [min(2**width, size) for width, size in zip(states, totals.shape, strict=False)]
    if counts == list(totals.shape[:2]):
        return Truth(np.arange(counts[0]), np.arange(counts[1]), totals.argmax(axis=2))
    if last:
        return _cluster(totals, last.left, last.right, counts)
    shuffle = np.random.default_rng(0).permutation
    tables = (
        _cluster(totals, shuffle(len(totals)), shuffle(totals.shape[1]), counts)
        for _ in range(STARTS)
    )
    flat = totals.reshape(-1, rewards.shape[1])
    return max(tables, key=lambda table: flat[np.arange(len(flat)), table.classes].sum())


def first_half(nodes: int) -> int:
    return (nodes + 1) // 2


def _cluster(totals: Floats, left: Ints, right: Ints, counts: list[int]) -> Truth:
    """Choose in turn the best last table, and the best state for each cell of each half."""
    lefts, rights, classes = map(np.eye, (*counts, totals.shape[2]))
    # A half with a state for each of its cells needs no table.
    left, right = (
        np.arange(count) if len(half) == count else half % count
        for half, count in zip((left, right), counts, strict=True)
    )
    for _ in range(SWEEPS):
        by_right = rights[right].T @ totals  # (left cells, right states, classes)
        top = np.tensordot(lefts[left].T, by_right, 1).argmax(axis=2)
        if len(left) > counts[0]:
            left = np.tensordot(by_right, classes[top], ((1, 2), (1, 2))).argmax(axis=1)
        if len(right) > counts[1]:
            by_left = np.tensordot(lefts[left].T, totals, 1)
            right = np.tensordot(by_left, classes[top], ((0, 2), (0, 2))).argmax(axis=1)
    return Truth(left, right, top)
