"""The function library: every activation and symbolic function, each defined once."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from kan2hls.model.arrays import Floats


@dataclass(frozen=True)
class Function:
    """A function of one number.

    `spell(m, x)` writes it over `m`, which is numpy, torch or sympy; `sympy` stands in where
    SymPy spells it differently. `cpp` is a float32 expression of the variable `{x}`, and
    `operators` lists the hardware cores that it takes, in the order that they run.
    """

    spell: Callable[[Any, Any], Any]
    cpp: str
    operators: tuple[str, ...] = ()
    domain: tuple[float, float] = (-inf, inf)
    sympy: Callable[[Any, Any], Any] | None = None

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.spell(np, x)


FUNCTIONS: dict[str, Function] = {
    "identity": Function(lambda m, x: x, "{x}"),
    "relu": Function(
        lambda m, x: x.clip(min=0),
        "{x} > 0.0f ? {x} : 0.0f",
        ("fcmp",),
        sympy=lambda m, x: m.Max(x, 0),
    ),
    "silu": Function(
        lambda m, x: x * (1 + m.tanh(x / 2)) / 2,
        "{x} / (1.0f + expf(-{x}))",
        ("fexp", "fadd", "fdiv"),
    ),
    "sin": Function(lambda m, x: m.sin(x), "sinf({x})", ("sin",)),
    "exp": Function(lambda m, x: m.exp(x), "expf({x})", ("fexp",), (-inf, 80.0)),
    "log": Function(lambda m, x: m.log(x), "logf({x})", ("flog",), (0.0, inf)),
    "sqrt": Function(lambda m, x: m.sqrt(x), "sqrtf({x})", ("fsqrt",), (0.0, inf)),
    # The vendor's tanhf is large and works in doubles.
    "tanh": Function(
        lambda m, x: m.tanh(x),
        "1.0f - 2.0f / (expf(2.0f * {x}) + 1.0f)",
        ("fmul", "fexp", "fadd", "fdiv", "fadd"),
    ),
    "abs": Function(lambda m, x: abs(x), "fabsf({x})"),
    "gaussian": Function(lambda m, x: m.exp(-x * x), "expf(-{x} * {x})", ("fmul", "fexp")),
}
