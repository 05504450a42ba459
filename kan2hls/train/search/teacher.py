"""The teacher: a blend of float classifiers, with weights chosen on held-out rows.

A circuit has hundreds of free entries and would learn a small table by heart. It learns instead
from the teacher's probabilities on as many rows as it needs.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from kan2hls.circuit.inference import probabilities
from kan2hls.data.dataset import Rows
from kan2hls.model.arrays import Floats, Ints
from kan2hls.model.network import Network
from kan2hls.train.options import FEW_ROWS

Member = Callable[[Floats], Floats]  # features -> class probabilities

BLEND_ROUNDS = 8
KERNEL_CENTERS = 200
# A circuit wastes LUTs on the steps of a tree, so trees must lower the loss by this share.
TREE_HANDICAP = 0.04


@dataclass(frozen=True)
class Teacher:
    members: tuple[Member, ...]
    weights: tuple[float, ...]

    def __call__(self, features: Floats) -> Floats:
        pairs = zip(self.weights, self.members, strict=True)
        return np.sum([weight * member(features) for weight, member in pairs], axis=0)


def fit_teacher(
    rows: Rows,
    moved: list[Floats],
    splits: list[tuple[Ints, Ints]],
    classes: int,
    network: Network,
    seed: int,
) -> Teacher:
    """Blend classifiers and the float form. `rows` holds features; `splits` judge the members.

    A member that is right on real rows may be wrong just beside them, where it has to teach. So
    half of its loss is taken on `moved`: copies of `rows`, each with the label of its original.

    Under FEW_ROWS, the float form has seen the held-out rows, so it gets at most half. With several
    splits it gets one fixed share, and the members that were chosen are fitted again on all rows.
    """
    estimators = _estimators(len(rows), rows.values.shape[1], seed)
    fitted = [[_fit(e, rows.take(kept), classes) for kept, _ in splits] for e in estimators]

    def own(features: Floats) -> Floats:
        return probabilities(network(features))

    if len(splits) == 1:
        fitted.append([own])
    views = [rows.values] * len(moved) + moved
    held = [np.concatenate([view[index] for view in views]) for _, index in splits]
    truth = np.concatenate([np.tile(rows.targets[index], len(views)) for _, index in splits])
    guesses = [
        np.concatenate([member(part) for member, part in zip(fits, held, strict=True)])
        for fits in fitted
    ]
    handicaps = np.zeros(len(guesses))
    handicaps[len(estimators) - 2 : len(estimators)] = TREE_HANDICAP
    # All views of a row together count as one row.
    errors = (np.stack(guesses) - np.eye(classes)[truth]) / np.sqrt(len(views))
    shares = _blend(errors, handicaps)
    if len(splits) == 1 and len(splits[0][0]) < FEW_ROWS and shares[-1] > shares.sum() / 2:
        others = _blend(errors[:-1], handicaps[:-1])
        shares = np.append(others, others.sum())
    chosen = np.flatnonzero(shares)
    if len(splits) == 1:
        members, weights = [fitted[index][0] for index in chosen], shares[chosen]
    else:
        members = [*(_fit(estimators[index], rows, classes) for index in chosen), own]
        weights = np.append(shares[chosen], 1)
    return Teacher(tuple(members), tuple(weights / weights.sum()))


def _estimators(rows: int, features: int, seed: int) -> list[Any]:
    """Return the smooth classifiers, then the trees."""
    kernel = Nystroem(gamma=0.5 / features, n_components=KERNEL_CENTERS, random_state=seed)
    steps = int(np.clip(2_500_000 // rows, 60, 250))
    network = partial(MLPClassifier, solver="lbfgs", max_iter=steps, random_state=seed)
    return [
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
        QuadraticDiscriminantAnalysis(solver="eigen", shrinkage="auto", tol=1e-9),
        LogisticRegression(),
        make_pipeline(kernel, LogisticRegression(C=30)),
        network((48,), alpha=3),
        network((32,), activation="tanh", alpha=1),
        ExtraTreesClassifier(60, max_features=0.5, min_samples_split=4, random_state=seed),
        HistGradientBoostingClassifier(
            max_iter=40,
            learning_rate=0.2,
            l2_regularization=1,
            early_stopping=False,
            random_state=seed,
        ),
    ]


def _fit(estimator: Any, rows: Rows, classes: int) -> Member:
    with warnings.catch_warnings(action="ignore"):
        try:
            fitted = clone(estimator).fit(rows.values.astype(np.float32), rows.targets)
        except (ValueError, np.linalg.LinAlgError):
            # A class has too few rows, or too little spread, for this kind of classifier.
            fitted = DummyClassifier().fit(rows.values, rows.targets)
    # A fold may lack a rare class.
    spread = np.eye(classes)[fitted.classes_]
    return lambda features: fitted.predict_proba(features.astype(np.float32)) @ spread


def _blend(errors: Floats, handicaps: Floats) -> Floats:
    """Return each member's share, out of BLEND_ROUNDS.

    Members are picked in turn, each time the one that lowers the loss most. Few rows pick by
    luck, so half of the shares go to all members that those rows cannot tell from the best.
    """
    shares = np.zeros(len(errors))
    for count in range(1, BLEND_ROUNDS + 1):
        losses = ((np.tensordot(shares, errors, 1) + errors) ** 2).sum(axis=(1, 2))
        shares[(losses * (1 + (shares @ handicaps + handicaps) / count)).argmin()] += 1
    alone = (errors**2).sum(axis=(1, 2)) * (1 + handicaps)
    odds = np.exp((alone.min() - alone) / 2)
    shares = (shares + BLEND_ROUNDS * odds / odds.sum()) / 2
    return np.where(shares > 0.2, shares, 0)
