"""Files that ship with the package, and writes that never leave half a file or folder."""

import ctypes
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def bundled(folder: str) -> Path:
    """Return `templates` or `datasets`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a reader or a kill sees the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield the path for a draft. If the block makes one and ends well, it replaces `folder`."""
    folder = folder.resolve()
    draft, old = (folder.with_name(f".{folder.name}.{role}") for role in ("new", "old"))
    _recover(folder, draft, old)
    try:
        yield draft
        if draft.exists():
            _swap(folder, draft, old)
    finally:
        _recover(folder, draft, old)


def _swap(folder: Path, draft: Path, old: Path) -> None:
    """Put the draft in the folder's place: in one step on Linux, and otherwise in two."""
    if folder.exists():
        exchange = getattr(ctypes.CDLL(None), "renameat2", None) if os.name == "posix" else None
        paths = (_AT_FDCWD, bytes(draft), _AT_FDCWD, bytes(folder))
        if exchange and exchange(*paths, _RENAME_EXCHANGE) == 0:
            return
        folder.rename(old)
    draft.rename(folder)


def _recover(folder: Path, draft: Path, old: Path) -> None:
    """Undo a swap that stopped half way, and clear what is left of a finished one."""
    if old.exists() and not folder.exists():
        old.rename(folder)
    for leftover in (draft, old):
        if leftover.exists():
            shutil.rmtree(leftover)
