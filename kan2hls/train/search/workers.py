"""Spreads work over local processes or a Dask cluster, and gathers the results in order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import joblib

from kan2hls.errors import InputError
from kan2hls.progress import track

# (work, items, description) -> the result for each item
Spread = Callable[[Callable[[Any], Any], Sequence[Any], str], list[Any]]

CONNECT_SECONDS = 10


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[Spread]:
    parallel = partial(joblib.Parallel, jobs or -1, batch_size=1, max_nbytes=None)
    if not scheduler:
        yield partial(_spread, parallel(return_as="generator"))
        return
    with _connect(scheduler), joblib.parallel_config("dask"):
        yield partial(_spread, parallel())


def _spread(
    parallel: joblib.Parallel, work: Callable[[Any], Any], items: Sequence[Any], description: str
) -> list[Any]:
    return list(track(parallel(map(joblib.delayed(work), items)), description, len(items)))


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install the [dask] extra of kan2hls.") from error
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Start one, or leave out --scheduler."
        ) from error
