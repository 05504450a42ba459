"""State dicts as NumPy arrays. Only tensors are ever read from a file, never objects."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from kan2hls.errors import InputError
from kan2hls.model.arrays import Floats

State = dict[str, Floats]

MAX_BYTES = 256 * 2**20
MAX_VALUES = 20_000_000

# Where training scripts usually keep the weights, beside an optimiser and an epoch.
_WRAPPERS = ("state_dict", "model_state_dict", "model_state", "model", "net")


def read(path: Path) -> State:
    import torch

    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is over {MAX_BYTES >> 20} MB, the limit for a checkpoint.")
    try:
        with warnings.catch_warnings(action="ignore"):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged file can fail in any way
        if stored := re.search(r"GLOBAL (\S+)", str(error)):
            raise InputError(
                f"it holds a Python object ({stored[1]}), which could run code and is not loaded. "
                "Save torch.save(model.state_dict(), path), or import the live model in Python."
            ) from error
        raise InputError(
            "it is damaged, or not a state dict. Save torch.save(model.state_dict(), path)."
        ) from error
    return as_state(content)


def as_state(content: Any) -> State:
    """Return the tensors of a state dict, or of the one inside a training checkpoint."""
    import torch

    if isinstance(content, Mapping):
        inner = (content[key] for key in _WRAPPERS if isinstance(content.get(key), Mapping))
        content = next(inner, content)
    if not (isinstance(content, Mapping) and content):
        raise InputError(f"it holds a {type(content).__name__} with no named weights.")
    for key, value in content.items():
        if not (torch.is_tensor(value) and value.layout == torch.strided):
            raise InputError(f"it is not a state dict: {str(key)[:60]!r} is not a plain tensor.")
    if sum(value.numel() for value in content.values()) > MAX_VALUES:
        raise InputError(f"it has over {MAX_VALUES:,} values, the limit for a checkpoint.")
    state = {str(key): value.detach().cpu().double().numpy() for key, value in content.items()}
    for key, array in state.items():
        if not np.isfinite(array).all():
            raise InputError(f"{key} holds NaN or infinity. Use a checkpoint from before that.")
    return {key: array.copy() for key, array in state.items()}


def take(state: State, key: str, *shape: int | None) -> Floats:
    """Return one tensor, which must have `shape`. None stands for any size above zero."""
    if key not in state:
        raise InputError(f"it lacks the tensor {key}. Save the whole state dict.")
    found = state[key].shape
    sizes = zip(found, shape, strict=False)
    if len(found) != len(shape) or not all(size and want in (None, size) for size, want in sizes):
        wanted = ", ".join("any" if size is None else str(size) for size in shape)
        raise InputError(f"{key} has the shape {found}, where the others need ({wanted}).")
    return state[key]


def in_order(prefixes: list[str]) -> list[str]:
    """Sort the names of layers so that `layers.10.` comes after `layers.9.`."""
    return sorted(prefixes, key=lambda name: [int(n) for n in re.findall(r"\d{1,9}", name)])
