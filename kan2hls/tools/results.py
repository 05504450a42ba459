"""Results that tools have left in a project, and whether they belong to its present sources.

Only content counts, never dates or paths, so a project can be built elsewhere and copied back.
"""

import hashlib
import json
from dataclasses import fields
from io import BytesIO
from pathlib import Path
from typing import Any

from kan2hls.emit import tcl
from kan2hls.emit.design import Estimate
from kan2hls.errors import InputError
from kan2hls.files import write_atomically
from kan2hls.model.file import fingerprint
from kan2hls.model.model import Model

Manifest = dict[str, Any]

# Written by the Tcl scripts as their last act: see templates/tcl/record.tcl.j2.
RECORD = "built_from.txt"
YOSYS_RESULT = "yosys.json"
PLACES = {"yosys": YOSYS_RESULT, "vitis": tcl.VITIS_FOLDER, "vivado": tcl.VIVADO_FOLDER}

# What the commands read of a manifest, with the keys that each of those entries must have.
_MANIFEST_KEYS = {
    "fingerprint": (),
    "board": (),
    "clock_mhz": (),
    "hls": ("top", "sources", "testbench", "include"),
    "estimate": tuple(field.name for field in fields(Estimate)),
}


def read_manifest(project: Path) -> Manifest:
    try:
        manifest = json.loads((project / "manifest.json").read_bytes())
        whole = all(
            key in manifest[entry] for entry, keys in _MANIFEST_KEYS.items() for key in keys
        )
    except (OSError, ValueError, RecursionError, LookupError, TypeError):
        whole = False
    if not (whole and manifest.keys() >= _MANIFEST_KEYS.keys()):
        raise InputError(
            f"{project} has no readable manifest.json. Run `kan2hls export` to write it again."
        )
    return manifest


def is_current(project: Path, model: Model, form: str) -> bool:
    """Tell whether a project exists and was exported from this very model."""
    try:
        return read_manifest(project)["fingerprint"] == fingerprint(model, form)
    except InputError:
        return False


def finished_steps(project: Path, folder: str) -> frozenset[str] | None:
    """Return the optional steps of the build in `folder`; None if it is unfinished or stale."""
    try:
        record = BytesIO((project / folder / RECORD).read_bytes())
        steps = frozenset(record.readline().decode().split())
        matches = []
        for heading in record:
            size, name = heading.decode().strip().split(" ", 1)
            matches.append(record.read(int(size)) == (project / name).read_bytes())
    except (OSError, ValueError):
        return None
    return steps if matches and all(matches) else None


def verilog_designs(manifest: Manifest) -> dict[str, Manifest]:
    """Return the `top` and `rtl` of the core, and of the core behind its encoder if it has one."""
    return {"core": manifest} | ({"raw": manifest["raw"]} if "raw" in manifest else {})


def verilog_digest(project: Path, manifest: Manifest) -> str:
    digest = hashlib.sha256()
    for design in verilog_designs(manifest).values():
        digest.update(design["top"].encode())
        for name in design["rtl"]:
            digest.update((project / name).read_bytes())
    return digest.hexdigest()


def save_sizes(project: Path, digest: str, sizes: dict[str, dict[str, int]]) -> None:
    document = {"verilog_sha256": digest, "sizes": sizes}
    write_atomically(project / YOSYS_RESULT, json.dumps(document, indent=2) + "\n")


def current_sizes(project: Path, manifest: Manifest) -> dict[str, dict[str, int]] | None:
    """Return what Yosys measured of each Verilog design; None if it has not, or not of these."""
    try:
        document = json.loads((project / YOSYS_RESULT).read_bytes())
        current = document["verilog_sha256"] == verilog_digest(project, manifest)
        return document["sizes"] if current else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
