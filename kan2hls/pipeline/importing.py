"""Make a Model of a network that was trained elsewhere."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from kan2hls import importers
from kan2hls.model.model import Model
from kan2hls.pipeline.options import TrainOptions, only, take
from kan2hls.pipeline.training import complete, load_data

# The options of `train` that describe a float form, or columns that are not plain numbers.
_TRAINING_ONLY = (
    *("model", "shape", "grid", "order", "rank", "method", "epochs", "device"),
    *("categorical", "numeric"),
)


def import_model(checkpoint: Any, data: Any, **options: Any) -> Model:
    """Import a checkpoint, a state dict or a live model, and write nothing.

    `data` is a table file or a data frame: the model's inputs in order, and the label. The
    keywords are the options of `kan2hls import`.
    """
    reading = take(importers.ImportOptions, options)
    return convert(checkpoint, data, reading, only(TrainOptions, options))


def convert(
    checkpoint: Any, data: Any, reading: importers.ImportOptions, settings: TrainOptions
) -> Model:
    settings.refuse(_TRAINING_ONLY, "to an imported model")
    imported = importers.load(checkpoint, reading)
    rows = load_data(data, replace(settings, imported_outputs=imported.network.shape[-1]))
    dataset, spline = importers.adopt(imported, rows.dataset)
    if reading.prune:
        from kan2hls.train import pruning

        spline = replace(spline, network=pruning.prune(dataset, spline.network))
    caveat = "The scores are too high if the imported model was trained on the rows kept back."
    rows = replace(rows, dataset=dataset, notes=(*rows.notes, caveat))
    return complete(imported.kind, _name(checkpoint), spline, rows, settings)


def default_name(model: Model) -> str:
    return f"{model.source}-{model.kind}"


def _name(checkpoint: Any) -> str:
    """Return a file's stem, or the prefix of pykan's files, which may be such as 0.1."""
    if not isinstance(checkpoint, str | Path):
        return "imported"
    return re.sub(r"(_config\.yml|_state|_cache_data|\.[a-z]+)$", "", Path(checkpoint).name)
