"""Train a Model from a recipe, a table or a PDE file."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kan2hls.data.options import RECIPES, DataOptions
from kan2hls.errors import InputError, nearest
from kan2hls.files import bundled
from kan2hls.model.model import Form, Model
from kan2hls.pipeline.batch import Batch, batch
from kan2hls.pipeline.forms import check_task, wanted_forms, with_forms
from kan2hls.pipeline.models import save
from kan2hls.pipeline.options import (
    PDE_METHODS,
    PDE_MODELS,
    TABLE_METHODS,
    TABLE_MODELS,
    TrainOptions,
    only,
    several,
)
from kan2hls.progress import log
from kan2hls.train.scoring import choose_vectors, scored
from kan2hls.workspace import Workspace, folder_name

if TYPE_CHECKING:
    from kan2hls.data.preparation import Data


def train_model(source: Any, **options: Any) -> Model:
    """Train one model, and write nothing.

    `source` is a recipe's name, a table file, a data frame or a PDE file. The keywords are the
    options of `kan2hls train`, such as `labels="y"`, `form="fixed"` and `lut_budget=200`.
    """
    return _train(source, only(TrainOptions, options))


def train_all(
    sources: Any = (),
    name: str | None = None,
    workspace: str | Path = ".",
    **options: Any,
) -> list[str]:
    """Train and save the models of several sources, as `kan2hls train` does. Return their names."""
    with batch() as work:
        return train_each(several(sources), name, workspace, only(TrainOptions, options), work)


def train_each(
    sources: Sequence[Any],
    name: str | None,
    workspace: str | Path,
    options: TrainOptions,
    work: Batch,
) -> list[str]:
    """Return the names of the models that were trained, and leave the failures in `work`."""
    trained = []
    for title, (source, kind) in _plan(sources, name, options).items():
        with work.item(str(source) if _is_path(source) else title):
            earlier = Workspace(Path(workspace)).model_file(title).exists()
            log.info("Training %r%s", title, ", to replace the earlier one in all forms" * earlier)
            save(_train(source, replace(options, model=kind)), title, workspace)
            trained.append(title)
    return trained


def complete(kind: str, source: str, spline: Form, data: "Data", options: TrainOptions) -> Model:
    """Return the Model of a float form for a table, with the other forms wanted, all scored."""
    dataset = data.dataset
    score = partial(scored, dataset=dataset, test=data.test)
    vectors = choose_vectors(dataset, options.seed or 0)
    model = Model(kind, source, dataset.schema, {"float": score(spline)}, vectors, notes=data.notes)
    return with_forms(model, wanted_forms(kind, options), dataset, options, score)


def load_data(source: Any, options: TrainOptions) -> "Data":
    from kan2hls.data.loading import load

    data = load(source, options)
    for note in data.notes:
        log.info("%s", note)
    check_task(data.dataset, options)
    return data


def _is_path(source: Any) -> bool:
    return isinstance(source, str | Path)


def _name(source: Any) -> str:
    return Path(source).stem if _is_path(source) else "table"


def _plan(
    sources: Sequence[Any], name: str | None, options: TrainOptions
) -> dict[str, tuple[Any, str]]:
    """Return the source and the kind of each model to train, by its name."""
    particular = (name, options.shape, options.grid, options.order, options.lut_budget)
    one_model = any(given is not None for given in particular)
    plan: dict[str, tuple[Any, str]] = {}
    distinct = {source if _is_path(source) else id(source): source for source in sources or RECIPES}
    for source in distinct.values():
        _check_source(source, others=bool(plan))
        kinds = PDE_MODELS if _pde_file(source) else TABLE_MODELS
        recipe = _is_path(source) and source in RECIPES
        compared = recipe and not one_model and set(options.form) != {"symbolic"}
        for kind in [options.model] if options.model else kinds if compared else kinds[:1]:
            title = f"{_name(source)}-{kind}" if name is None else name
            folder_name(title)
            if title in plan:
                raise InputError(
                    f"{plan[title][0]} and {source} would both be saved as {title!r}. "
                    "Train them one at a time, each with its own --name."
                )
            plan[title] = (source, kind)
    return plan


def _built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("datasets").glob("*.yaml"))}


def _pde_file(source: Any) -> Path | None:
    if not _is_path(source) or source in RECIPES:
        return None
    if isinstance(source, str) and source in _built_in():
        return _built_in()[source]
    return Path(source) if Path(source).suffix.lower() in (".yaml", ".yml") else None


def _check_source(source: Any, others: bool = False) -> None:
    """Refuse a name that stands for nothing. After `others`, it may be meant for an option."""
    if isinstance(source, str) and source not in _built_in() and not Path(source).exists():
        close = nearest(source, _built_in())
        raise InputError(
            f"{source} is neither a file nor built in. "
            + (f"Did you mean {close}?" if close else f"Built in: {', '.join(_built_in())}.")
            + " An option takes one value: repeat it for more." * others
        )


def _train(source: Any, options: TrainOptions) -> Model:
    _check_source(source)
    path = _pde_file(source)
    model = _solve(path, options) if path else _fit(source, options)
    if model.source in _built_in() and not (isinstance(source, str) and source == model.source):
        # A report sets published results beside the built-in source, and this file is another.
        return replace(model, source=Path(source).name)
    return model


def _fit(source: Any, options: TrainOptions) -> Model:
    options.refuse(["rank"], "to a table")
    kind = options.choose("model", TABLE_MODELS, "to a table") or "kan"
    method = options.choose("method", TABLE_METHODS, "to a table") or "default"
    if kind == "mlp":
        options.refuse(["grid", "order"], "to an MLP, which has no splines")
    wanted_forms(kind, options)
    data = load_data(source, options)

    from kan2hls.train.floating import FloatOptions, train_float

    given = {name: getattr(options, name) for name in ("shape", "grid", "order", "epochs")}
    size = data.models.get(kind, {}) | {key: v for key, v in given.items() if v is not None}
    settings = FloatOptions(**size, seed=options.seed or 0, device=options.device, method=method)
    spline = train_float(data.dataset, kind, settings)
    return complete(kind, _name(source), spline, data, options)


def _solve(path: Path, options: TrainOptions) -> Model:
    from kan2hls.pde import problem, sampling, scoring, solve

    for_tables = [field.name for field in fields(DataOptions) if field.name != "seed"]
    options.refuse([*for_tables, "lut_budget", "device"], "to a PDE")
    settings = solve.SolveOptions(
        kind=options.choose("model", PDE_MODELS, "to a PDE") or "spikan",
        method=options.choose("method", PDE_METHODS, "to a PDE"),
        rank=options.rank,
        grid=options.grid,
        order=options.order,
        shape=options.shape,
        iterations=options.epochs,
        seed=options.seed or 0,
    )
    equations = problem.load(path)
    model = solve.solve(equations, settings)

    def score(form: Form) -> Form:
        scores = form.metrics.scores | scoring.score(equations, model.schema, form)
        return replace(form, metrics=replace(form.metrics, scores=scores))

    forms = wanted_forms(model.kind, options)
    return with_forms(model, forms, sampling.dataset(model), options, score) if forms else model
