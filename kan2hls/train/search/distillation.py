"""Makes the lessons: many rows near the real ones, with the teacher's probabilities."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import NearestNeighbors

from kan2hls.data.dataset import Dataset, Rows
from kan2hls.data.splits import folds
from kan2hls.model.arrays import Floats
from kan2hls.model.network import Network
from kan2hls.train.search.axes import Axis, places
from kan2hls.train.search.lessons import Exam, Lessons, P
from kan2hls.train.search.ordering import learn_axes
from kan2hls.train.search.teacher import fit_teacher

# With fewer validation rows, all rows are learned from and the teacher is cross-validated.
MIN_VALIDATION_ROWS = 300
FOLDS = 5
MAX_ROWS = 60_000
MAX_AXES = 96
NEIGHBOURS = 6
# Rows that the teacher is this sure of are thinned out, and those left count for more.
SURE = 0.99
THINNING = 4
EXAM_COPIES = 20_000
# With this many validation rows, their labels weigh as much in the exam as the teacher does.
TEACHER_WORTH = 4000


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
    features = Rows(schema.encode(known.values), known.targets)
    teacher = fit_teacher(features, splits, classes, network, seed)
    weights = np.ones(classes) if dataset.class_weights is None else dataset.class_weights
    axes = learn_axes(schema, train)

    values = _copies(train, axes, count, random)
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

    values = _copies(known.take(random.permutation(len(known))), axes, EXAM_COPIES, random)
    opinions = teacher(schema.encode(values)) * weights
    labels = np.eye(classes)[validation.targets] * weights
    share = 0 if few else len(validation) / (len(validation) + TEACHER_WORTH)
    rewards = np.vstack([share * labels / labels.sum(), (1 - share) * opinions / opinions.sum()])
    judges = len(known if few else validation)
    return lessons, Exam(np.vstack([validation.values, values]), rewards, judges, few)


def _copies(rows: Rows, axes: list[Axis], count: int, random: np.random.Generator) -> Floats:
    """Return copies of the rows, each moved along the line to a neighbour and by some noise.

    The lines keep to the shape of the data, and the noise grows as rows get scarce. Categories,
    steps and missing cells stay as they are.
    """
    origin = np.arange(count) % len(rows)
    values = rows.values[origin]
    smooth = [axis.column for axis in axes if not axis.levels and axis.steps is None]
    if not smooth:
        return values
    finder = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(rows) - 1))
    neighbours = finder.fit(places(axes, rows.values)).kneighbors(return_distance=False)
    partner = neighbours[origin, random.integers(neighbours.shape[1], size=count)]
    cells = rows.values[:, smooth]
    lines = np.nan_to_num(cells[partner] - cells[origin]) * random.uniform(-0.5, 0.5, (count, 1))*P("LINE",1)
    alike = random.permutation(len(rows))
    alike = alike[np.argsort(rows.targets[alike], kind="stable")]
    # The median gap between rows of one class is close to their deviation, whatever the outliers.
    deviation = np.median(np.abs(np.nan_to_num(np.diff(cells[alike], axis=0))), axis=0)
    noise = min(P("NOISE",1.8) * np.sqrt(len(axes) / len(rows)), P("NMAX",0.6)) * deviation
    values[:, smooth] += lines + noise * random.standard_normal((count, len(smooth)))
    return values


def _most_telling(axes: list[Axis], rows: Rows) -> list[Axis]:
    if len(axes) <= MAX_AXES:
        return axes
    forest = ExtraTreesClassifier(60, max_features=0.3, max_leaf_nodes=256, random_state=0)
    importance = forest.fit(places(axes, rows.values), rows.targets).feature_importances_
    return [axes[index] for index in np.sort(np.argsort(-importance, kind="stable")[:MAX_AXES])]
