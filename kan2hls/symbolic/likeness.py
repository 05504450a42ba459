"""How close the formulas must stay to the float form, and the rows on which that is measured."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kan2hls.circuit.inference import choose_class
from kan2hls.data.dataset import Dataset
from kan2hls.model.arrays import Floats
from kan2hls.model.network import Network

# Scores are scaled so that the winner's median lead is this, whatever loss trained them.
MEDIAN_LEAD = 5.0
# A continuous output may move by a share of its own error, within these shares of its spread.
ERROR_SHARE, SPREAD_SHARES = 0.2, (0.002, 0.03)
FEW_ROWS = 1000
TUNING_ROWS = (2048, 24576)
CHECKING_ROWS = (1024, 16384)


@dataclass(frozen=True, eq=False)
class Likeness:
    """Rows with the float form's outputs, which are compared in multiples of `unit`."""

    features: Floats  # (n, inputs)
    outputs: Floats  # (outputs, n)
    unit: Floats  # (outputs, 1)
    weights: Floats  # (n,), summing to 1
    disagreement: float  # that a classifier is allowed; 0 for continuous outputs

    @property
    def classifier(self) -> bool:
        return self.disagreement > 0

    def loss(self, outputs: Tensor, rows: slice) -> Tensor:
        """Return the part of the squared distance, or of twice the divergence, in some rows."""
        ours, theirs = self._scaled(outputs), self._scaled(torch.tensor(self.outputs[:, rows]))
        if self.classifier:
            theirs = theirs.log_softmax(0)
            losses = 2 * theirs.exp() * (theirs - ours.log_softmax(0))
        else:
            losses = (ours - theirs).square() / len(ours)
        return losses.sum(dim=0) @ torch.tensor(self.weights[rows])

    def probe(self, outputs: Tensor, random: np.random.Generator) -> Tensor:
        """Return a random mix of outputs whose squared slopes have the mean of the loss's bends."""
        signs = torch.tensor(random.choice([-1.0, 1.0], (max(2, len(outputs)), len(self.weights))))
        scaled = self._scaled(outputs)
        if self.classifier:
            chances = scaled.detach().softmax(0)
            mix = chances.sqrt() * signs
            mix = mix - chances * mix.sum(dim=0)
        else:
            mix = signs[: len(scaled)] / len(scaled) ** 0.5
        return (mix * scaled).sum(dim=0) @ torch.tensor(self.weights).sqrt()

    @property
    def allowance(self) -> float:
        """Estimate the loss at which the distance is 1."""
        if not self.classifier:
            return 1.0
        chances = self._chances(self.outputs)
        doubt = (1 - (chances**2).sum(axis=0)) / 2 @ self.weights
        return float(self.disagreement**2 / max(doubt, self.disagreement))

    def distance(self, network: Network) -> float:
        """Return how far a Network is from the float form, where 1 is as far as is allowed."""
        outputs = network(self.features).T
        if not np.isfinite(outputs).all():
            return np.inf
        if not self.classifier:
            return float(np.sqrt(((outputs - self.outputs) / self.unit) ** 2 @ self.weights).max())
        # The chance that moves between classes is a smooth measure of the answers that change.
        moved = abs(self._chances(outputs) - self._chances(self.outputs)).sum(axis=0) / 2
        return float(moved @ self.weights / self.disagreement)

    def _scaled(self, outputs: Tensor) -> Tensor:
        scaled = outputs / torch.tensor(self.unit)
        lone = self.classifier and len(outputs) == 1
        return torch.nn.functional.pad(scaled, (0, 0, 1, 0)) if lone else scaled

    def _chances(self, outputs: Floats) -> Floats:
        return self._scaled(torch.tensor(outputs)).softmax(0).numpy()


def likenesses(
    dataset: Dataset, network: Network, edges: int, random: np.random.Generator
) -> tuple[Likeness, Likeness]:
    """Return one Likeness to tune on, from the training rows, and one to check on."""
    schema, train = dataset.schema, dataset.train
    train = train.take(random.permutation(len(train))[: TUNING_ROWS[1]])
    held = dataset.validation.take(random.permutation(len(dataset.validation))[: CHECKING_ROWS[1]])
    known = schema.encode(train.values)
    outputs = network(known)
    if schema.classes:
        scores = np.sort(np.pad(outputs, ((0, 0), (outputs.shape[1] == 1, 0))), axis=1)
        unit = np.median(scores[:, -1] - scores[:, -2], keepdims=True) / MEDIAN_LEAD
        wrong = np.mean(choose_class(outputs) != train.targets)
        disagreement = _disagreement(len(dataset.train), float(wrong))
    else:
        disagreement = 0.0
        errors = np.sqrt(np.mean((outputs - train.targets) ** 2, axis=0))
        # A PDE's training points crowd into its corners, where they overstate the spread.
        spreads = train.targets.std(axis=0), held.targets.std(axis=0)
        spread = np.where(spreads[1] > 0, np.minimum(*spreads), spreads[0])
        unit = np.clip(ERROR_SHARE * errors, *np.outer(SPREAD_SHARES, spread))
    unit = np.where(unit > 0, unit, 1)[:, None]

    def likeness(features: Floats, least: int) -> Likeness:
        features = np.concatenate([features, _neighbours(known, least - len(features), random)])
        with np.errstate(all="ignore"):
            outputs = network(features)
        finite = np.isfinite(outputs).all(axis=1)
        features, outputs, weights = features[finite], outputs[finite], np.ones(finite.sum())
        if schema.classes:
            answers = choose_class(outputs)
            weights = np.bincount(answers)[answers] ** -0.5  # a rare class counts for more
        return Likeness(features, outputs.T, unit, weights / weights.sum(), disagreement)

    count = max(TUNING_ROWS[0], 100 * edges)
    return (
        likeness(known[:count], TUNING_ROWS[0]),
        likeness(schema.encode(held.values), CHECKING_ROWS[0]),
    )


def _disagreement(rows: int, wrong: float) -> float:
    """Return the share of its answers that a classifier may change.

    Where a model often errs, changes help about as often as they harm, and over many rows they
    cancel. On a small table, a single one is a point or two of accuracy, so it must be unlikely
    that any of a hundred rows changes.
    """
    if rows < FEW_ROWS:
        return float(np.clip(ERROR_SHARE / 10 * wrong, 0.0003, 0.005))
    return float(np.clip(ERROR_SHARE * wrong, 0.005, np.clip(rows * 5e-7, 0.005, 0.02)))


def _neighbours(features: Floats, count: int, random: np.random.Generator) -> Floats:
    """Return rows near the known ones. A column that takes only a few values keeps to them."""
    rows = features[random.integers(len(features), size=max(count, 0))]
    if len(rows):
        distinct = np.count_nonzero(np.diff(np.sort(features, axis=0), axis=0), axis=0) + 1
        continuous = distinct > max(2, min(20, len(features) / 8))
        # Half the bandwidth of Scott's rule.
        width = features.std(axis=0) * len(features) ** (-1 / (continuous.sum() + 4)) / 2
        rows += random.normal(size=rows.shape) * width * continuous
    return rows.clip(features.min(axis=0), features.max(axis=0))
