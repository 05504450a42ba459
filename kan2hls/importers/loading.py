"""Recognise a checkpoint, a state dict or a live model, and hand it to its importer."""

import re
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from kan2hls.errors import InputError
from kan2hls.importers import efficient_kan, pykan, pykan_config, sequential, tensors
from kan2hls.importers.imported import Imported, ImportOptions
from kan2hls.importers.tensors import State


def load(source: Any, options: ImportOptions | None = None) -> Imported:
    """Read a file, pykan's prefix, a state dict or a torch module. Nothing in it is run."""
    options = options or ImportOptions()
    is_path = isinstance(source, str | PathLike)
    try:
        if is_path:
            imported = _from_file(Path(source), options.activation)
        elif isinstance(source, Mapping):
            imported = _from_state(tensors.as_state(source), options.activation)
        else:
            imported = _from_module(source, options.activation)
    except InputError as error:
        name = source if is_path else f"this {type(source).__name__}"
        raise InputError(f"Cannot import {name}: {error}") from error
    input_id = tuple(options.input_id) or imported.options.input_id
    return replace(imported, options=replace(options, input_id=input_id))


def _from_file(path: Path, activation: str | None) -> Imported:
    prefix = str(path)
    if path.is_file():
        prefix, is_pykan = re.subn(r"_(state|config\.yml|cache_data)$", "", prefix)
        if not is_pykan:
            return _from_state(tensors.read(path), activation)
    weights = Path(f"{prefix}_state")
    if weights.is_file():
        return _from_state(tensors.read(weights), activation, Path(f"{prefix}_config.yml"))
    if path.is_dir():
        raise InputError(f"it is a folder. Name a checkpoint in it, such as {path / '0.1'}.")
    raise InputError(f"there is no such state dict, and no pykan checkpoint {weights}.")


def _from_state(state: State, activation: str | None, config: Path | None = None) -> Imported:
    if pykan.recognises(state):
        settings = pykan_config.read(config, activation) if config and config.is_file() else None
        return pykan.from_state(state, settings, activation)
    if efficient_kan.prefixes(state):
        return efficient_kan.from_state(state, activation)
    if sequential.recognises(state):
        return sequential.from_state(state, activation)
    keys = ", ".join(repr(key[:60]) for key in list(state)[:3])
    raise InputError(
        f"its layout, with the keys {keys}, is unknown. Import a pykan 0.2 checkpoint, or the "
        "state dict of an efficient-kan model or of one torch.nn.Sequential."
    )


def _from_module(model: Any, activation: str | None) -> Imported:
    if not hasattr(model, "named_modules"):
        raise InputError("it is not a path, a state dict or a torch module.")
    if hasattr(model, "act_fun"):
        return pykan.from_module(model, activation)
    if any(hasattr(module, "spline_weight") for module in model.modules()):
        return efficient_kan.from_module(model, activation)
    return sequential.from_module(model)
