"""Make a Model of a network that was trained elsewhere."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from kan2hls import importers
from kan2hls.model.model import Model
from kan2hls.pipeline.options import TrainOptions, only, take
from kan2hls.pipeline.training import complete, load_data


def import_model(checkpoint: Any, data: Any, prune: bool = False, **options: Any) -> Model:
    """Import a checkpoint, a state dict or a live model, and write nothing.

    `data` is a table file or a data frame: the model's inputs in order, and the label. The
    keywords are the options of `kan2hls import`.
    """
    imported = importers.load(checkpoint, take(importers.ImportOptions, options))
    settings = replace(only(TrainOptions, options), verbatim=True)
    rows = load_data(data, settings)
    dataset, spline = importers.adopt(imported, rows.dataset)
    if prune:
        from kan2hls.train import pruning

        spline = replace(spline, network=pruning.prune(dataset, spline.network))
    caveat = "The scores are too high if the imported model was trained on the rows kept back."
    rows = replace(rows, dataset=dataset, notes=(*rows.notes, caveat))
    return complete(imported.kind, _name(checkpoint), spline, rows, settings)


def _name(checkpoint: Any) -> str:
    """Return a file's stem, or the prefix of pykan's files, which may be such as 0.1."""
    if not isinstance(checkpoint, str | Path):
        return "imported"
    return re.sub(r"(_config\.yml|_state|_cache_data|\.[a-z]+)$", "", Path(checkpoint).name)
