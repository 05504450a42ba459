"""Finish a KAN that is too narrow for its classes with the help of a wide MLP.

Such a KAN cannot place every boundary well. The MLP's probabilities show what each compromise
costs with less noise than the labels do, so the KAN can train longer without overfitting.
"""

from dataclasses import replace

import numpy as np
from torch import Tensor

from kan2hls.circuit.inference import probabilities
from kan2hls.data.dataset import Rows
from kan2hls.model.schema import Schema
from kan2hls.progress import track
from kan2hls.train.adam import Adam
from kan2hls.train.descent import BATCH_ROWS, RATE, SLOWDOWN, Run, load
from kan2hls.train.networks import Mlp
from kan2hls.train.objective import Objective

TEACHER_NODES = 48
TEACHER_PENALTY = 1.0  # divided by the number of rows
# On the training rows, and then more slowly on all rows.
TEACHER_STEPS = (800, 400)
# The teacher's share of each target. The rest is the label.
TRUST = 0.6
# The pupil's steps and rates, and its share of the penalty that suited the labels alone.
SCHEDULE = ((900, 0.04), (600, 0.012), (300, 0.004))
PENALTY_SHARE = 0.25


def is_cramped(schema: Schema, shape: tuple[int, ...]) -> bool:
    """Return whether a classifier has a layer with fewer nodes than its scores have freedoms."""
    return any(width < len(schema.classes) - 1 for width in shape[1:-1])


def taught(pupil: Objective, run: Run, rows: Rows, random: np.random.Generator) -> Tensor | None:
    """Return the weights of `run` after the lesson on `rows`, or None if the MLP is no better."""
    lesson = _lesson(pupil, run.best, rows, random)
    if lesson is None:
        return None
    adam = Adam(pupil, run.weights, PENALTY_SHARE * run.penalty / len(rows))
    batches = pupil.batches(lesson, BATCH_ROWS, random)
    for steps, rate in track(SCHEDULE, "Training on all rows"):
        adam.run(batches, steps, rate)
    return adam.average if adam.average.isfinite().all() else None


def _lesson(pupil: Objective, loss: float, rows: Rows, random: np.random.Generator) -> Rows | None:
    """Return the rows with softened labels, if the MLP's validation loss is below `loss`."""
    schema, train = pupil.dataset.schema, pupil.dataset.train
    module = Mlp((len(schema.features), TEACHER_NODES, len(schema.classes))).to(pupil.device)
    teacher = replace(pupil, module=module)
    adam = Adam(teacher, module.random_weights(random), TEACHER_PENALTY / len(train))
    adam.run(teacher.batches(train, BATCH_ROWS, random), TEACHER_STEPS[0], RATE)
    if not adam.averaged_loss(teacher.held_out(random)) < loss:
        return None
    adam.run(teacher.batches(rows, BATCH_ROWS, random), TEACHER_STEPS[1], RATE * SLOWDOWN)
    load(teacher, adam.average)
    targets = TRUST * probabilities(teacher.network()(schema.encode(rows.values)))
    targets[np.arange(len(rows)), rows.targets] += 1 - TRUST
    weights = pupil.dataset.class_weights
    return Rows(rows.values, targets if weights is None else targets * weights[rows.targets, None])
