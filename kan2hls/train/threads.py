"""Torch and the numerical libraries on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """Small tensors gain nothing from more, and a seed gives one result whatever the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.enable_grad(), threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)
