"""The default training: validation rows choose the penalty, slow the descent and stop it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from math import inf, isfinite

import numpy as np
import torch
from torch import Tensor

from kan2hls.data.dataset import Rows
from kan2hls.progress import track
from kan2hls.train.adam import Adam
from kan2hls.train.objective import Batch, Objective
from kan2hls.train.options import FEW_ROWS

EPOCHS = 300
BATCH_ROWS = 512
RATE = 0.02
SLOWDOWN = 0.3
# A fall in the validation loss of less than this share is no progress, and a rise of twice as
# much is overfitting.
PROGRESS = 0.01
# Divided by the number of rows. A model that overfits is trained again with the next.
PENALTIES = (0.5, 2.0, 8.0, 32.0)
# A layer this narrow often settles in a poor arrangement, which its first steps already betray.
NARROW, STARTS, START_STEPS = 4, 6, 50


@dataclass(eq=False)
class Run:
    """One descent: the losses after each epoch, and how to repeat it short of overfitting."""

    start: Tensor
    weights: Tensor
    penalty: float = 0.0
    rates: list[float] = field(default_factory=list)
    train: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    diverged: bool = False

    @property
    def best(self) -> float:
        return min(self.validation, default=inf)

    def record(self, loss: float, validation_loss: float) -> bool:
        """Note an epoch's losses, and return whether they are finite."""
        self.diverged = not isfinite(loss + validation_loss)
        if not self.diverged:
            self.train.append(loss)
            self.validation.append(validation_loss)
        return not self.diverged


def descend(objective: Objective, epochs: int, random: np.random.Generator) -> Run:
    """Return the run with the lowest validation loss."""
    train = objective.dataset.train
    batches, held_out = objective.batches(train, BATCH_ROWS, random), objective.held_out(random)
    start = _start(objective, batches, random)
    best = _run(objective, start, PENALTIES[0], batches, held_out, epochs)
    if best.diverged:
        return best
    overfits = best.validation[-1] > best.best * (1 + 2 * PROGRESS)
    # A small regression often gains from more penalty even if its validation loss never rose.
    if not overfits and (objective.dataset.schema.classes or len(train) >= FEW_ROWS):
        return best
    for penalty in PENALTIES[1:]:
        run = _run(objective, start, penalty, batches, held_out, epochs)
        if run.diverged or run.best >= best.best:
            break
        best = run
    return best


def repeat(objective: Objective, run: Run, rows: Rows, random: np.random.Generator) -> Tensor:
    """Return the weights that the steps of `run` lead to on other rows, if they are finite."""
    adam = Adam(objective, run.start, run.penalty / len(rows))
    batches = objective.batches(rows, BATCH_ROWS, random)
    for rate in track(run.rates, "Training on all rows"):
        adam.run(batches, _epoch_steps(rows), rate)
    return adam.average if adam.average.isfinite().all() else run.weights


def _epoch_steps(rows: Rows) -> int:
    """An epoch is one pass over the rows, within limits."""
    return int(np.clip(len(rows) // BATCH_ROWS, 20, 250))


def _start(objective: Objective, batches: Iterator[Batch], random: np.random.Generator) -> Tensor:
    module, rows = objective.module, len(objective.dataset.train)
    best, lowest = module.random_weights(random), inf
    if any(len(layer.bias) <= NARROW for layer in module.stack[:-1]):
        common = list(islice(batches, 4))
        for _ in range(STARTS):
            adam = Adam(objective, module.random_weights(random), PENALTIES[0] / rows)
            adam.run(batches, START_STEPS, RATE)
            if (loss := sum(map(adam.averaged_loss, common))) < lowest:
                best, lowest = adam.average, loss
    return best


def _run(
    objective: Objective,
    start: Tensor,
    penalty: float,
    batches: Iterator[Batch],
    held_out: Batch,
    epochs: int,
) -> Run:
    """Slow down whenever progress stalls, and stop when slowing down has not helped."""
    rows = objective.dataset.train
    adam, run = Adam(objective, start, penalty / len(rows)), Run(start, start, penalty)
    rate, rates = RATE, []
    mark, marked, mark_at_slowdown = inf, 0, inf
    for epoch in track(range(epochs), "Training"):
        rates.append(rate * min(1, 3 * (1 - epoch / epochs)))
        loss = adam.run(batches, _epoch_steps(rows), rates[-1])
        score = adam.averaged_loss(held_out)
        if not run.record(loss, score):
            break
        if score == run.best:
            run.weights = adam.average.clone()
        if score <= run.best * (1 + PROGRESS):
            run.rates = rates.copy()
        if score < mark * (1 - PROGRESS) - 1e-4:
            mark, marked = score, epoch
        elif epoch - marked >= max(5, epoch / 5):
            if mark == mark_at_slowdown:
                break
            rate, marked, mark_at_slowdown = rate * SLOWDOWN, epoch, mark
    return run


def load(objective: Objective, weights: Tensor) -> None:
    torch.nn.utils.vector_to_parameters(weights.clone(), objective.module.parameters())
