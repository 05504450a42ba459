"""Run a long program under watch, and leave none of its processes behind."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

POLL_SECONDS = 0.1


def supervise(
    command: Sequence[str],
    folder: Path,
    log: Path,
    seconds: float,
    stop: threading.Event,
    show: Callable[[str], None],
) -> int | None:
    """Run `command` in `folder`, add its output to `log`, and pass each new stretch to `show`.

    Returns the exit status, or None if the program was ended: after `seconds`, or for `stop`.
    """
    deadline = time.monotonic() + seconds
    # A file, unlike a pipe, cannot be held open against us by a helper that outlives the tool.
    with log.open("ab") as output, log.open(encoding="utf-8", errors="replace") as written:
        written.seek(0, os.SEEK_END)
        process = psutil.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        descendants: set[psutil.Process] = set()
        try:
            while True:
                with suppress(psutil.Error):
                    descendants.update(process.children(recursive=True))
                stopped = stop.wait(POLL_SECONDS)
                status = process.poll()
                show(written.read())
                if status is not None or stopped or time.monotonic() > deadline:
                    return status
        finally:
            _end_tree(process, descendants)


@contextmanager
def termination_as_interrupt() -> Iterator[None]:
    """Treat `kill` and a closed terminal like Ctrl-C. The tools have their own session."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    names = ("SIGTERM", "SIGHUP") if in_main_thread else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    unhandled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def _end_tree(process: psutil.Popen, descendants: set[psutil.Process]) -> None:
    """Kill the process group, which holds the orphans, and the descendants that have left it."""
    with suppress(psutil.Error):
        descendants.update(process.children(recursive=True))
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    for member in (process, *descendants):
        with suppress(psutil.Error):
            member.kill()
    process.wait()
