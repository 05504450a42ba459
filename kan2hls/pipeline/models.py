"""Store a Model, and use it: predictions, formulas and the points of its front."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kan2hls.data.options import DataOptions
from kan2hls.errors import InputError
from kan2hls.model.model import Model
from kan2hls.pipeline.batch import results
from kan2hls.progress import log
from kan2hls.train.scoring import describe
from kan2hls.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


def load(name: str, workspace: str | Path = ".") -> Model:
    """Read a model from the workspace."""
    return Workspace(Path(workspace)).load(name)


def save(model: Model, name: str, workspace: str | Path = ".") -> Path:
    """Store a model in the workspace, in place of any earlier one of that name."""
    _check(model)
    space = Workspace(Path(workspace))
    with space.lock(name):
        path = space.save(name, model)
    for form in model.forms:
        _tell(name, model, form)
    return path


def predict(
    model: Model,
    table: Any,
    form: str = "float",
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> "pd.DataFrame":
    """Return the class names or the outputs for a table file or a data frame in raw units."""
    import pandas as pd

    from kan2hls.circuit import inference
    from kan2hls.data.columns import read_values
    from kan2hls.data.loading import open_table

    _check(model)
    schema, design = model.schema, model.form(form)
    options = DataOptions(header=header, sheet=sheet, encoding=encoding)
    rows = open_table(table, options, [column.name for column in schema.columns])
    for note in rows.notes:
        log.info("%s", note)
    answers = inference.predict(schema, design, read_values(schema.columns, rows))
    if schema.classes:
        answers = np.array(schema.classes, dtype=object)[answers]
    index = table.index if isinstance(table, pd.DataFrame) else None
    return pd.DataFrame(answers, index, list(schema.outputs))


def formulas(model: Model, format: str = "text") -> str:
    """Return the symbolic form in raw units, as text, LaTeX or Python."""
    from kan2hls.symbolic.printing import formulas as written

    _check(model)
    if model.kind == "mlp":
        raise InputError("An MLP has no symbolic form. Train a KAN for formulas.")
    return written(model.schema, model.form("symbolic"), format)


def choose(
    name: str,
    point: int | None = None,
    lut_budget: int | None = None,
    workspace: str | Path = ".",
) -> Model:
    """Make another point of a stored model's front its fixed form, without training again.

    Give its number, from 1 for the smallest, or a budget for the most accurate point within it.
    """
    space = Workspace(Path(workspace))
    space.names([name])
    with space.lock(name):
        model = space.load(name)
        place = _place(model, point, lut_budget)
        model = replace(model, forms={**model.forms, "fixed": model.front[place]})
        space.save(name, model)
    _tell(name, model, "fixed")
    return model


def _check(model: object) -> None:
    if not isinstance(model, Model):
        raise InputError(
            f"This takes a Model first, not a {type(model).__name__}. Get one from "
            "kan2hls.load(name), kan2hls.train_model or an estimator's to_model."
        )


def _place(model: Model, point: int | None, lut_budget: int | None) -> int:
    metrics = [form.metrics for form in model.front]
    sizes = [measured.lut or 0 for measured in metrics]
    if not metrics:
        raise InputError("This model has no front: only a classifier's fixed form comes with one.")
    points = ", ".join(f"{number} ({lut} LUT)" for number, lut in enumerate(sizes, 1))
    if lut_budget is None and point is not None and 1 <= point <= len(metrics):
        return point - 1
    if lut_budget is None or point is not None:
        raise InputError(f"Pass either --lut-budget, or --point with one of {points}.")
    fitting = [place for place, lut in enumerate(sizes) if lut <= lut_budget]
    if not fitting:
        raise InputError(
            f"No stored point fits {lut_budget} LUT, as the smallest takes {min(sizes)}. "
            "Raise --lut-budget, or train again with it."
        )
    return max(fitting, key=lambda place: metrics[place].scores["validation_accuracy"])


def _tell(name: str, model: Model, form: str) -> None:
    results.info("%s %s: %s", name, form, "\n  ".join(describe(model.schema, model.form(form))))
