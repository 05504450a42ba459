"""Score a finished form on rows that it was not trained on, and put the scores into words."""

from dataclasses import replace

import numpy as np

from kan2hls.circuit.inference import predict
from kan2hls.data.dataset import Dataset, Rows
from kan2hls.model.arrays import Floats
from kan2hls.model.model import Form
from kan2hls.model.schema import Schema

VECTORS = 256


def scored(form: Form, dataset: Dataset, test: Rows) -> Form:
    """Return the form with its scores on the validation and test rows.

    A trainer's own validation score stands, since it may have gone on to train on those rows.
    """
    schema = dataset.schema
    name = "accuracy" if schema.classes else "error"
    scores, confusion = dict(form.metrics.scores), None

    def score(rows: Rows, answers: np.ndarray) -> float:
        if schema.classes:
            return float(np.mean(answers == rows.targets))
        errors = np.sqrt(np.mean((answers - rows.targets) ** 2, axis=0))
        return float(np.max(errors / dataset.train.targets.std(axis=0)))

    if f"validation_{name}" not in scores:
        answers = predict(schema, form, dataset.validation.values)
        scores[f"validation_{name}"] = score(dataset.validation, answers)
    if len(test):
        answers = predict(schema, form, test.values)
        scores[name] = score(test, answers)
        if count := len(schema.classes):
            pairs = np.bincount(test.targets * count + answers, minlength=count**2)
            confusion = pairs.reshape(count, count)
    return replace(form, metrics=replace(form.metrics, scores=scores, confusion=confusion))


def choose_vectors(dataset: Dataset, seed: int) -> Floats:
    """Return training rows for the test benches: of every class, with the extremes, the missing
    cells and the categories of the columns, and the rest at random."""
    rows, random = dataset.train, np.random.default_rng(seed)
    notable: list[int] = []
    for column, cells in zip(dataset.schema.columns, rows.values.T, strict=True):
        absent = np.isnan(cells)
        notable += list(np.flatnonzero(absent)[:2])
        if column.levels:
            notable += list(np.unique(cells, return_index=True)[1])
        elif not absent.all():
            notable += [int(np.nanargmin(cells)), int(np.nanargmax(cells))]
    chosen = set(random.permutation(np.unique(notable))[:VECTORS])
    if dataset.schema.classes:
        chosen |= set(np.unique(rows.targets, return_index=True)[1])
    filling = max(VECTORS - len(chosen), VECTORS // 2)
    chosen |= set(random.choice(len(rows), min(filling, len(rows)), replace=False))
    return rows.values[sorted(chosen)]


def describe(schema: Schema, form: Form) -> list[str]:
    """Return a line with a form's score and size, then one with its recall, then its notes."""
    metrics, scores = form.metrics, form.metrics.scores
    phrases = {
        "accuracy": "accuracy {:.2%}",
        "validation_accuracy": "validation accuracy {:.2%}",
        "error": "error {:.2e}",
        "validation_error": "validation error {:.2e}",
        "residual": "residual {:.1e}",
    }
    facts = [phrase.format(scores[name]) for name, phrase in phrases.items() if name in scores]
    parameters = f"{form.network.parameters:,} parameters"
    facts += [parameters if metrics.lut is None else f"{metrics.lut:,} LUT"]
    lines = [", ".join([*facts, f"{metrics.seconds:.1f} s"]), form.structure]
    if metrics.confusion is not None:
        rows = zip(
            schema.classes, metrics.confusion.diagonal(), metrics.confusion.sum(1), strict=True
        )
        recalls = [f"{name!r} {right / count:.1%}" for name, right, count in rows if count]
        lines.append(f"Recall: {', '.join(recalls)}")
    return [line for line in (*lines, *metrics.notes) if line]
