"""From a float model to its other forms, each scored as it is finished."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from kan2hls.data.dataset import Dataset
from kan2hls.errors import InputError
from kan2hls.model.model import Form, Model
from kan2hls.pipeline.options import TrainOptions
from kan2hls.progress import log

Scorer = Callable[[Form], Form]


def wanted_forms(kind: str, options: TrainOptions) -> tuple[str, ...]:
    """Return the forms to derive from the float one."""
    if kind == "mlp" and set(options.form) == {"symbolic"}:
        raise InputError("An MLP has no symbolic form. Leave out --form, or pass --model kan.")
    possible = ("fixed",) if kind == "mlp" else ("symbolic", "fixed")
    return tuple(form for form in possible if form in (options.form or possible))


def check_task(dataset: Dataset, options: TrainOptions) -> None:
    if dataset.schema.classes:
        options.refuse(["tolerance"], "to a classifier, whose size --lut-budget sets")
    else:
        options.refuse(["lut_budget"], "to continuous outputs, whose size --tolerance sets")


def with_forms(
    model: Model, forms: Iterable[str], dataset: Dataset, options: TrainOptions, score: Scorer
) -> Model:
    """Return the model with these forms derived from its float one."""
    spline, seed = model.form("float"), options.seed or 0
    for name in forms:
        log.info("Making the %s form", name)
        start = time.perf_counter()
        if name == "symbolic":
            from kan2hls.symbolic.fit import symbolic_form

            form = symbolic_form(dataset, spline, seed)
        elif dataset.schema.classes:
            from kan2hls.train.search import SearchOptions, search

            limits = SearchOptions(
                options.lut_budget, options.effort, options.jobs, seed, options.scheduler
            )
            form, front = search(dataset, model.kind, spline, limits)
            model = replace(model, front=tuple(score(timed(point, start)) for point in front))
        else:
            from kan2hls.train.continuous import fixed_form

            form = fixed_form(dataset, spline, options.tolerance)
        model = replace(model, forms={**model.forms, name: score(timed(form, start))})
    return model


def timed(form: Form, start: float) -> Form:
    """Return the form with the time since `start`, a reading of `time.perf_counter`."""
    return replace(form, metrics=replace(form.metrics, seconds=time.perf_counter() - start))
