"""The teacher: a blend of float classifiers, with weights chosen on held-out rows.

A circuit has hundreds of free entries and would learn a small table by heart. It learns instead
from the teacher's probabilities on as many rows as it needs.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from kan2hls.data.dataset import Rows
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.network import Network

Member = Callable[[Floats], Floats]  # features -> class probabilities

BLEND_ROUNDS = 8
KERNEL_CENTERS = 200
# With fewer rows, trees and networks are left out: they are slow to cross-validate, and weak.
MIN_ROWS_FOR_DEPTH = 500


@dataclass(frozen=True)
class Teacher:
    members: tuple[Member, ...]
    weights: tuple[float, ...]

    def __call__(self, features: Floats) -> Floats:
        pairs = zip(self.weights, self.members, strict=True)
        return np.sum([weight * member(features) for weight, member in pairs], axis=0)


def fit_teacher(
    rows: Rows, splits: list[tuple[Ints, Ints]], classes: int, network: Network, seed: int
) -> Teacher:
    """Blend classifiers and the float form. `rows` holds features; `splits` judge the members.

    With one split, its held-out rows stay unseen. With several, the members that were chosen are
    fitted again on all rows, and the float form, which has seen them all, gets one fixed share.
    """
    estimators = _estimators(*rows.values.shape, seed)
    fitted = [[_fit(e, rows.take(kept), classes) for kept, _ in splits] for e in estimators]
    own = _softmax_of(network)
    if len(splits) == 1:
        fitted.append([own])
    held = [rows.take(index) for _, index in splits]
    truth = np.concatenate([part.targets for part in held])
    guesses = [
        np.concatenate([member(part.values) for member, part in zip(fits, held, strict=True)])
        for fits in fitted
    ]
    shares = _blend(np.stack(guesses), np.eye(classes)[truth])
    chosen = np.flatnonzero(shares)
    if len(splits) == 1:
        members, weights = [fitted[index][0] for index in chosen], shares[chosen]
    else:
        members = [*(_fit(estimators[index], rows, classes) for index in chosen), own]
        weights = np.append(shares[chosen], 1)
    return Teacher(tuple(members), tuple(weights / weights.sum()))


def _estimators(rows: int, features: int, seed: int) -> list[Any]:
    kernel = Nystroem(gamma=0.5 / features, n_components=KERNEL_CENTERS, random_state=seed)
    estimators = [
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
        LogisticRegression(),
        make_pipeline(kernel, LogisticRegression(C=30)),
        ExtraTreesClassifier(60, max_features=0.5, min_samples_split=4, random_state=seed),
    ]
    if rows >= MIN_ROWS_FOR_DEPTH:
        epochs = int(np.clip(400_000 // rows, 10, 150))
        estimators += [
            HistGradientBoostingClassifier(0 or "log_loss", max_iter=60, learning_rate=0.15, l2_regularization=1, early_stopping=False, random_state=seed),
            MLPClassifier((64, 32), alpha=0.01, learning_rate_init=3e-3, max_iter=epochs, random_state=seed),
        ]
    return estimators


def _fit(estimator: Any, rows: Rows, classes: int) -> Member:
    with warnings.catch_warnings(action="ignore"):
        fitted = clone(estimator).fit(rows.values, rows.targets)
    # A fold may lack a rare class.
    spread = np.eye(classes)[fitted.classes_]
    return lambda features: fitted.predict_proba(features) @ spread


def _softmax_of(network: Network) -> Member:
    def probabilities(features: Floats) -> Floats:
        scores = network(features)
        if scores.shape[1] == 1:
            scores = np.hstack([np.zeros_like(scores), scores])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    return probabilities


def _blend(guesses: Floats, truth: Floats) -> Floats:
    """Count how often each member is picked, adding each time the one that lowers the loss most."""
    shares = np.zeros(len(guesses))
    for count in range(1, BLEND_ROUNDS + 1):
        blends = (np.tensordot(shares, guesses, 1) + guesses) / count
        shares[((blends - truth) ** 2).sum(axis=(1, 2)).argmin()] += 1
    return shares
