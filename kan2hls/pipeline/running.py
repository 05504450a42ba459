"""The whole job in one call."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kan2hls.emit.options import ExportOptions
from kan2hls.pipeline.batch import batch, results
from kan2hls.pipeline.hardware import export, simulate, synthesise
from kan2hls.pipeline.models import load
from kan2hls.pipeline.options import TrainOptions, only, several, take
from kan2hls.pipeline.reporting import make_report, write_plots
from kan2hls.pipeline.training import train_each


def run(
    sources: str | Sequence[str] = (),
    name: str | None = None,
    force: bool = False,
    workspace: str | Path = ".",
    **options: Any,
) -> list[str]:
    """Train, export, prove, measure and report. Return the names of the models.

    The keywords are those of `train_model` and `export`.
    """
    exporting = take(ExportOptions, options)
    training = only(TrainOptions, options)
    with batch() as work:
        names = train_each(several(sources), name, workspace, training, work)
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
