"""Ways to keep rows back: at random by class, by group, or the latest in time."""

import warnings

import numpy as np

from kan2hls.data.dataset import Rows
from kan2hls.errors import InputError
from kan2hls.model.arrays import Ints

VALIDATION_SIZE = 0.15
# Random choices of groups that are tried, to find one with the right size and mix of classes.
GROUP_DRAWS = 32
# Blocks of consecutive time that stand in for groups, so that folds do not mix neighbours.
TIME_BLOCKS = 20


def split(
    targets: np.ndarray, size: float, seed: int, groups: Ints | None = None
) -> tuple[Ints, Ints]:
    """Return the rows kept and a random fraction `size` held out. Every class keeps a row.

    Without groups, this is scikit-learn's `train_test_split`, stratified if there are classes.
    """
    from sklearn.model_selection import train_test_split

    rows = np.arange(len(targets))
    strata = _strata(targets)
    if not size:
        return rows, rows[:0]
    if groups is not None:
        return _split_groups(strata, size, seed, groups)
    counts = np.bincount(strata)
    alone, shared = rows[counts[strata] == 1], rows[counts[strata] > 1]
    if not len(shared):
        raise InputError("There are too few rows to keep any back. Add more rows.")
    classes = np.count_nonzero(counts > 1)
    count = np.clip(int(np.ceil(size * len(shared))), classes, len(shared) - classes)
    stratify = strata[shared] if targets.ndim == 1 else None
    kept, held = train_test_split(shared, test_size=count, random_state=seed, stratify=stratify)
    return np.concatenate([kept, alone]), held


def split_in_time(times: Ints, size: float) -> tuple[Ints, Ints]:
    """Return the earlier rows and the latest fraction `size`. Rows of one time stay together."""
    order = np.argsort(times, kind="stable")
    if not size:
        return order, order[:0]
    starts = np.flatnonzero(np.diff(times[order])) + 1
    if not len(starts):
        raise InputError("There are too few distinct times to keep the latest back. Add more.")
    cut = starts[abs(starts - (1 - size) * len(times)).argmin()]
    return order[:cut], order[cut:]


def time_blocks(times: Ints) -> Ints:
    """Return for each row its block of consecutive time."""
    return np.searchsorted(np.sort(times), times) * TIME_BLOCKS // len(times)


def ranks(keys: np.ndarray) -> Ints:
    """Return each key's place among the distinct keys in order."""
    return np.unique(keys, return_inverse=True)[1]


def folds(rows: Rows, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Return (training, held out) indices for at most `count` folds, by class and by group."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    strata = _strata(rows.targets)
    count = min(count, np.bincount(strata).max())
    if rows.groups is None:
        splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
    else:
        count = min(count, len(np.unique(rows.groups)))
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        pairs = splitter.split(rows.values, strata, rows.groups)
        return [(kept, held) for kept, held in pairs if len(held)]


def _strata(targets: np.ndarray) -> Ints:
    """Return the classes; continuous outputs count as one class."""
    return targets if targets.ndim == 1 else np.zeros(len(targets), np.int64)


def _split_groups(strata: Ints, size: float, seed: int, groups: Ints) -> tuple[Ints, Ints]:
    groups = ranks(groups)
    count = groups.max() + 1
    if count < 2:
        raise InputError("There are too few groups to keep some back. --group needs at least 3.")
    random = np.random.default_rng(seed)
    totals = np.bincount(strata)

    def imbalance(held: np.ndarray) -> tuple[int, float]:
        shares = np.bincount(strata[held], minlength=len(totals)) / np.maximum(totals, 1)
        return int((shares == 1).sum()), abs(shares - size).sum()

    taken = np.clip(round(size * count), 1, count - 1)
    draws = ((random.permutation(count) < taken)[groups] for _ in range(GROUP_DRAWS))
    held = min(draws, key=imbalance)
    return np.flatnonzero(~held), np.flatnonzero(held)
