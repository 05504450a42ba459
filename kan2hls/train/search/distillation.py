"""Makes the lessons: many rows near the real ones, with the teacher's probabilities."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from kan2hls.data.dataset import Dataset, Rows
from kan2hls.data.splits import folds
from kan2hls.model.network import Network
from kan2hls.train.search.axes import Axis, places
from kan2hls.train.search.copies import copies, noise_for
from kan2hls.train.search.lessons import Exam, Lessons
from kan2hls.train.search.ordering import learn_axes
from kan2hls.train.search.teacher import fit_teacher

# With fewer validation rows, all rows are learned from and the teacher is cross-validated.
MIN_VALIDATION_ROWS = 100
FOLDS = 5
JUDGING_COPIES = 4  # of each row, on which the folds also judge
MAX_ROWS = 60_000
MAX_AXES = 96
# Rows that the teacher is this sure of are thinned out, and those left count for more.
SURE = 0.99
THINNING = 4
EXAM_COPIES = 20_000
# With this many validation rows, their labels weigh as much in the exam as the teacher does.
TEACHER_WORTH = 12_000


def distil(dataset: Dataset, network: Network, count: int, seed: int) -> tuple[Lessons, Exam]:
    """Return lessons from `count` copies of the training rows, and an exam on other rows."""
    schema, random = dataset.schema, np.random.default_rng(seed)
    train, validation = (
        rows.take(random.permutation(len(rows))[:MAX_ROWS])
        for rows in (dataset.train, dataset.validation)
    )
    known = train.join(validation)
    few = len(validation) < MIN_VALIDATION_ROWS
    if few:
        train, splits = known, folds(known, FOLDS, seed)
    else:
        splits = [(np.arange(len(train)), np.arange(len(train), len(known)))]
    classes = len(schema.classes)
    weights = np.ones(classes) if dataset.class_weights is None else dataset.class_weights
    axes = learn_axes(schema, train)
    noise = noise_for(train, axes)
    rounds = JUDGING_COPIES if few else 1
    moved = np.split(schema.encode(copies(known, axes, rounds * len(known), noise, random)), rounds)
    features = Rows(schema.encode(known.values), known.targets)
    teacher = fit_teacher(features, moved, splits, classes, network, seed)

    values = copies(train, axes, count, noise, random)
    probabilities = teacher(schema.encode(values))
    sure = probabilities.max(axis=1) > SURE
    # Thinning by turns, not by chance, leaves every training row some of its copies.
    turn = sum(np.divmod(np.arange(count), len(train)))
    kept = random.permutation(np.flatnonzero(~sure | (turn % THINNING == 0)))
    rewards = probabilities[kept] * weights * np.where(sure[kept], THINNING, 1)[:, None]
    telling = _most_telling(axes, train)
    lessons = Lessons(
        telling,
        places(telling, values[kept]).astype(np.float32),
        (rewards * len(kept) / rewards.sum()).astype(np.float32),
        len(train),
    )

    # Copies of training rows steady the exam, but flatter a circuit that has learned few by heart.
    seen = EXAM_COPIES if few else round(EXAM_COPIES * len(train) / (2 * len(train) + 6000))
    values = copies(train, axes, seen, noise, random)
    if not few:
        values = np.vstack([values, copies(validation, axes, EXAM_COPIES - seen, noise, random)])
    opinions = teacher(schema.encode(values)) * weights
    labels = np.eye(classes)[validation.targets] * weights
    share = 0 if few else len(validation) / (len(validation) + TEACHER_WORTH)
    rewards = np.vstack([share * labels / labels.sum(), (1 - share) * opinions / opinions.sum()])
    judges = len(known if few else validation)
    return lessons, Exam(np.vstack([validation.values, values]), rewards, judges, few)


def _most_telling(axes: list[Axis], rows: Rows) -> list[Axis]:
    if len(axes) <= MAX_AXES:
        return axes
    forest = ExtraTreesClassifier(60, max_features=0.3, max_leaf_nodes=256, random_state=0)
    importance = forest.fit(places(axes, rows.values), rows.targets).feature_importances_
    return [axes[index] for index in np.sort(np.argsort(-importance, kind="stable")[:MAX_AXES])]
