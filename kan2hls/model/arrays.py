"""Array types, and the check that the model's dataclasses make of their own fields."""

from typing import Any

import numpy as np

Floats = np.ndarray[Any, np.dtype[np.float64]]
Ints = np.ndarray[Any, np.dtype[np.int64]]


def require(condition: object, rule: str) -> None:
    """Refuse a malformed object as it is built, whether by a trainer or from a file."""
    if not condition:
        raise ValueError(rule)
