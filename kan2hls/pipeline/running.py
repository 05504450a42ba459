"""The whole job in one call."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from kan2hls.emit.options import ExportOptions
from kan2hls.errors import InputError
from kan2hls.importers import ImportOptions
from kan2hls.pipeline.batch import batch, results
from kan2hls.pipeline.hardware import export, simulate, synthesise
from kan2hls.pipeline.importing import convert, default_name
from kan2hls.pipeline.models import load, save
from kan2hls.pipeline.options import TrainOptions, only, several, take
from kan2hls.pipeline.reporting import make_report, write_plots
from kan2hls.pipeline.training import train_each


def run(
    sources: Any = (),
    name: str | None = None,
    force: bool = False,
    workspace: str | Path = ".",
    data: Any = None,
    **options: Any,
) -> list[str]:
    """Train, export, prove, measure and report. Return the names of the models.

    The keywords are those of `train_model` and `export`. With `data`, the source is a checkpoint,
    and they are those of `import_model` and `export`.
    """
    exporting, reading = take(ExportOptions, options), take(ImportOptions, options)
    training, sources = only(TrainOptions, options), several(sources)
    importing = data is not None or reading != ImportOptions()
    if importing and (data is None or len(sources) != 1):
        raise InputError("To import a model, name one checkpoint, and its table with --data.")
    with batch() as work:
        if importing:
            model = convert(sources[0], data, reading, training)
            names = [name or default_name(model)]
            save(model, names[0], workspace)
        else:
            names = train_each(sources, name, workspace, training, work)
        proven = []
        for trained in names:
            with work.item():
                export(trained, training.form, force, workspace, **asdict(exporting))
                simulate(trained, training.form, rtl=True, workspace=workspace)
                proven.append(trained)
            if load(trained, workspace).reference:
                write_plots(trained, workspace)
        if proven:
            with work.item():
                synthesise(proven, training.form, workspace)
        if names:
            results.info("\n%s", make_report(names, workspace=workspace).rstrip())
    return names
