"""The function library: every activation and symbolic function, each defined once."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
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


def _inverse_power(power: int) -> Function:
    product = " * ".join(["{x}"] * power)
    operators = ("fmul",) * (power - 1) + ("fdiv",)
    return Function(lambda m, x: 1 / x**power, f"1.0f / ({product})", operators)


def _gelu(m: Any, x: Any) -> Any:
    erf = (import_module("scipy.special") if m is np else m).erf
    return x * (1 + erf(x * 0.5**0.5)) / 2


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
    # The rest occur in imported models. Where no report gives a function's cost, `operators` has
    # the cores of a like computation.
    "inverse": _inverse_power(1),
    **{f"inverse{power}": _inverse_power(power) for power in range(2, 6)},
    "inverse_sqrt": Function(
        lambda m, x: 1 / m.sqrt(x), "1.0f / sqrtf({x})", ("fsqrt", "fdiv"), (0.0, inf)
    ),
    "sqrt_cubed": Function(
        lambda m, x: x * m.sqrt(x), "{x} * sqrtf({x})", ("fsqrt", "fmul"), (0.0, inf)
    ),
    "sign": Function(
        lambda m, x: m.sign(x), "{x} > 0.0f ? 1.0f : {x} < 0.0f ? -1.0f : 0.0f", ("fcmp", "fcmp")
    ),
    "tan": Function(lambda m, x: m.tan(x), "tanf({x})", ("sin", "sin", "fdiv")),
    "atan": Function(lambda m, x: m.atan(x), "atanf({x})", ("fdiv", "sin")),
    "asin": Function(lambda m, x: m.asin(x), "asinf({x})", ("fsqrt", "fdiv", "sin"), (-1.0, 1.0)),
    "atanh": Function(
        lambda m, x: m.atanh(x),
        "0.5f * logf((1.0f + {x}) / (1.0f - {x}))",
        ("fadd", "fadd", "fdiv", "flog", "fmul"),
        (-1.0, 1.0),
    ),
    "sigmoid": Function(
        lambda m, x: (1 + m.tanh(x / 2)) / 2, "1.0f / (1.0f + expf(-{x}))", ("fexp", "fadd", "fdiv")
    ),
    "softplus": Function(
        lambda m, x: (x + abs(x)) / 2 + m.log(1 + m.exp(-abs(x))),
        "({x} > 0.0f ? {x} : 0.0f) + logf(1.0f + expf(-fabsf({x})))",
        ("fcmp", "fexp", "fadd", "flog", "fadd"),
    ),
    "elu": Function(
        lambda m, x: (x + abs(x)) / 2 + m.exp((x - abs(x)) / 2) - 1,
        "{x} > 0.0f ? {x} : expf({x}) - 1.0f",
        ("fcmp", "fexp", "fadd"),
    ),
    "gelu": Function(
        _gelu,
        "0.5f * {x} * (1.0f + erff(0.70710678f * {x}))",
        ("fmul", "fexp", "fdiv", "fadd", "fmul", "fmul"),
    ),
}
