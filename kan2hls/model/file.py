"""The model file: versioned JSON with a checksum, as docs/model-file.md describes it."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import cattrs
import numpy as np
from cattrs.strategies import configure_tagged_union

from kan2hls.errors import InputError
from kan2hls.files import write_atomically
from kan2hls.model.arrays import Floats, Ints, require
from kan2hls.model.model import Model
from kan2hls.model.terms import Term

FORMAT = "kan2hls model"
VERSION = 1
MAX_BYTES = 512 * 2**20


def save(model: Model, path: Path) -> None:
    body = _converter().unstructure(model)
    document = {"format": FORMAT, "version": VERSION, "sha256": _digest(body), "model": body}
    write_atomically(path, json.dumps(document, separators=(",", ":"), allow_nan=False) + "\n")


def load(path: Path) -> Model:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, the limit for a model file.")
    try:
        document = json.loads(path.read_bytes())
        require(document["format"] == FORMAT, "it is not a kan2hls model")
        if document["version"] <= VERSION:
            require(document["sha256"] == _digest(document["model"]), "its checksum is wrong")
            return _converter().structure(document["model"], Model)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it has no field {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is damaged ({cause}). Restore it from a copy, or train the model again."
        ) from error
    raise InputError(
        f"{path} has format version {document['version']}, and this kan2hls reads up to "
        f"{VERSION}. Upgrade kan2hls to open it."
    )


def fingerprint(model: Model, form: str) -> str:
    """Return a digest of all that a form's hardware depends on, to tell stale projects."""
    design = model.form(form)
    parts = (model.schema, design.network, design.codes, design.scales, model.vectors)
    return _digest([_converter().unstructure(part) for part in parts])[:16]


def _digest(body: Any) -> str:
    return hashlib.sha256(json.dumps(body, separators=(",", ":")).encode()).hexdigest()


def _number(value: float) -> float | str:
    """JSON has no infinity or NaN, so those are written as text."""
    return float(value) if np.isfinite(value) else str(value)


def _array(array: np.ndarray) -> dict[str, Any]:
    values = array.ravel().tolist()
    if not np.isfinite(array).all():
        values = [_number(value) for value in values]
    return {"shape": list(array.shape), "values": values}


@cache
def _converter() -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False, forbid_extra_keys=True)
    converter.register_unstructure_hook(float, _number)
    converter.register_unstructure_hook(int, int)
    converter.register_unstructure_hook(bool, bool)
    converter.register_unstructure_hook_func(
        lambda hint: hint in (Floats, Ints, np.ndarray), _array
    )
    converter.register_structure_hook_func(
        lambda hint: hint in (Floats, Ints),
        lambda data, hint: np.array(data["values"], float if hint == Floats else int).reshape(
            data["shape"]
        ),
    )
    configure_tagged_union(Term, converter, tag_name="term")
    return converter
