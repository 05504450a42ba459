"""What the terminal sees: results on standard output, progress and errors on standard error."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from kan2hls.errors import InputError, RunError, visible
from kan2hls.pipeline.batch import results
from kan2hls.progress import log


class Commands(click.Group):
    """Commands in the order of the work, which end in a message and never in a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _printing():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, RunError, OSError, MemoryError) as error:
            click.echo(f"Error: {_inert(_explain(error))}", err=True)
            ctx.exit(2 if isinstance(error, InputError) else 1)


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The memory ran out. Use fewer rows, a smaller shape or fewer --jobs."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def _inert(text: str) -> str:
    return "\n".join(map(visible, text.expandtabs().split("\n")))


class _Echo(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(_inert(record.getMessage()), err=record.name != results.name)


@contextmanager
def _printing() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler, level = _Echo(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
