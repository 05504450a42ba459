"""Where models, projects and reports live, and how they are replaced without losing work."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock, Timeout

from kan2hls.errors import InputError
from kan2hls.files import replacing_folder
from kan2hls.model import FORMS, file
from kan2hls.model.model import Model
from kan2hls.progress import log
from kan2hls.tools.results import is_current

MAX_NAME_BYTES = 200
QUIET_WAIT_S = 10
MODEL_FILE = "model.json"
# In each project: the checksum of every file as it was exported, to tell the user's edits.
RECORD_FILE = ".exported.json"

# What could leave a folder, hide it, or be taken for an escape.
_UNSAFE = re.compile(r"[/\\\x00-\x1f\x7f]|^\.|%(?=[0-9A-Fa-f]{2})")


def folder_name(name: str) -> str:
    """Return a model's name as one path component. Nearly every name stays as it is."""
    escaped = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", name)
    encoded = escaped.encode(errors="replace")
    if not name.strip() or len(encoded) > MAX_NAME_BYTES or encoded.decode() != escaped:
        raise InputError(
            f"A model's name has 1 to {MAX_NAME_BYTES} bytes of UTF-8. Pass another --name."
        )
    return escaped


@dataclass(frozen=True)
class Workspace:
    root: Path

    def model_file(self, name: str) -> Path:
        return self.root / "models" / folder_name(name) / MODEL_FILE

    def project(self, name: str, form: str) -> Path:
        return self.root / "hls_projects" / f"{folder_name(name)}-{form}"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    def names(self, wanted: Iterable[str] = ()) -> list[str]:
        """Return the names wanted, which must exist, or else those of all models."""
        files = self.root.glob(f"models/*/{MODEL_FILE}")
        known = sorted(unquote(path.parent.name) for path in files)
        if not known:
            raise InputError(
                f"There are no models in {(self.root / 'models').absolute()}. "
                "Run `kan2hls train` first, or change to the folder where you ran it."
            )
        for name in wanted:
            if name not in known:
                remedy = f"Choose one of {', '.join(map(repr, known))}."
                model, _, form = Path(name).name.rpartition("-")
                if model in known and form in FORMS:
                    remedy = f"That is a project: name {model!r}, with --form {form}."
                raise InputError(f"There is no model {name!r}. {remedy}")
        return list(dict.fromkeys(wanted)) or known

    @contextmanager
    def lock(self, name: str, part: str = "model") -> Iterator[None]:
        """Hold the lock on a model's file, or on the project of one of its forms."""
        lock = FileLock(self.model_file(name).with_name(f".{part}.lock"))
        try:
            held = lock.acquire(timeout=QUIET_WAIT_S)
        except Timeout:
            log.info("Waiting for other work on %s (%s)", name, part)
            held = lock.acquire()
        with held:
            yield

    def load(self, name: str) -> Model:
        self.names([name])
        return file.load(self.model_file(name))

    def save(self, name: str, model: Model) -> Path:
        """Store a model. The caller holds its lock."""
        path = self.model_file(name)
        for abandoned in path.parent.glob(f".{MODEL_FILE}.*"):
            abandoned.unlink()
        file.save(model, path)
        return path

    def is_current(self, name: str, model: Model, form: str) -> bool:
        return is_current(self.project(name, form), model, form)

    def write_project(self, name: str, form: str, files: dict[str, str], force: bool) -> Path:
        """Replace a project as a whole. Files that the user or a tool added to it stay."""
        folder = self.project(name, form)
        contents = {path: text.encode() for path, text in files.items()}
        record = {path: _checksum(content) for path, content in contents.items()}
        with self.lock(name, form), replacing_folder(folder) as draft:
            exported = _read_record(folder)
            found = {
                path: _checksum((folder / path).read_bytes())
                for path in exported | record
                if (folder / path).is_file()
            }
            edited = [
                path for path in found if found[path] not in (exported.get(path), record.get(path))
            ]
            if edited and not force:
                raise InputError(
                    f"{folder} has files that you edited: {', '.join(edited)}. "
                    "Move them out of the way, or pass --force to overwrite them."
                )
            if not found == exported == record:
                contents[RECORD_FILE] = json.dumps(record, indent=1).encode()
                _write_draft(draft, contents, folder, replaced={*exported, *contents})
        return folder


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_record(folder: Path) -> dict[str, str]:
    """A record that is absent or damaged vouches for nothing, so it is empty."""
    try:
        content = json.loads((folder / RECORD_FILE).read_bytes())
    except (FileNotFoundError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


def _write_draft(draft: Path, contents: dict[str, bytes], folder: Path, replaced: set[str]) -> None:
    def outdated(parent: str, names: list[str]) -> list[str]:
        inside = Path(parent).relative_to(folder)
        return [name for name in names if (inside / name).as_posix() in replaced]

    if folder.exists():
        shutil.copytree(folder, draft, symlinks=True, ignore=outdated, copy_function=_link)
    for path, content in contents.items():
        (draft / path).parent.mkdir(parents=True, exist_ok=True)
        (draft / path).write_bytes(content)


def _link(source: str, target: str) -> None:
    """Carry a file over without copying it, where possible: vendor results run to gigabytes."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
