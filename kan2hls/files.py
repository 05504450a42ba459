"""Files that ship with the package, and writes that never leave half a file."""

import secrets
from pathlib import Path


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
