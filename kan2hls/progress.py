"""Progress goes to standard error, and only when the `kan2hls` logger is at INFO or below."""

import logging
import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger("kan2hls")


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Iterate over `items`, with a progress bar on a terminal."""
    if not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        return items
    from rich import console, markup, progress

    terminal = console.Console(stderr=True)
    return progress.track(
        items, markup.escape(description), total, console=terminal, transient=True
    )
