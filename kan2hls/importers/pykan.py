"""pykan 0.2: masks, symbolic edges, product nodes and the affine maps around them."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import accumulate, pairwise
from math import comb, pi
from numbers import Integral
from typing import Any

import numpy as np

from kan2hls.errors import InputError
from kan2hls.importers import activations, pykan_config
from kan2hls.importers.imported import Imported, ImportOptions
from kan2hls.importers.layers import kan_terms, with_bias
from kan2hls.importers.pykan_config import Config
from kan2hls.importers.tensors import State, as_state, take
from kan2hls.model.arrays import Floats
from kan2hls.model.network import Layer, Network
from kan2hls.model.terms import Formula, Polynomial, Term

_POWERS = {"x": 1, "x^2": 2, "x^3": 3, "x^4": 4, "x^5": 5}
_FUNCTIONS = {
    **{name: name for name in ("exp", "log", "abs", "sqrt", "sin", "tan", "tanh", "gaussian")},
    **{f"1/x^{power}": f"inverse{power}" for power in range(2, 6)},
    "1/x": "inverse",
    "x^0.5": "sqrt",
    "x^1.5": "sqrt_cubed",
    "1/sqrt(x)": "inverse_sqrt",
    "1/x^0.5": "inverse_sqrt",
    "sgn": "sign",
    "cos": "sin",
    "arcsin": "asin",
    "arccos": "asin",
    "arctan": "atan",
    "arctanh": "atanh",
}
_AFFINE_MAPS = ("subnode_scale", "subnode_bias", "node_scale", "node_bias")
_NEEDS_CONFIG = (
    "Import the prefix given to saveckpt, with its _config.yml beside it, or the live model."
)


def recognises(state: State) -> bool:
    return "act_fun.0.coef" in state


def from_state(state: State, config: Config | None, activation: str | None) -> Imported:
    if state["act_fun.0.coef"].ndim == 2 or any(key.startswith("biases.") for key in state):
        raise InputError(
            "it has the layout of pykan before 0.2, which is not supported. "
            "Train and save the model with pykan 0.2."
        )
    notes: tuple[str, ...] = ()
    if config is None:
        config = Config(activations.named(activation or "silu"))
        if not activation:
            notes = ("With no _config.yml, SiLU is assumed. --activation names another base.",)
    depth = sum(bool(re.fullmatch(r"act_fun\.\d+\.coef", key)) for key in state)
    layers: list[Layer] = []
    for index in range(depth):
        layers += _layers(state, config, index, layers[-1].width if layers else None)
    network = Network(len(state["act_fun.0.coef"]), tuple(layers))
    return Imported("kan", "pykan", network, notes, assumed="silu" if notes else None)


def from_module(model: Any, activation: str | None) -> Imported:
    tensors = dict(model.state_dict())
    if not hasattr(model, "mult_arity"):
        return from_state(as_state(tensors), None, activation)
    # Growing a model changes these lists, and leaves its state dict behind.
    for name in _AFFINE_MAPS:
        tensors |= {f"{name}_{index}": tensor for index, tensor in enumerate(getattr(model, name))}
    imported = from_state(as_state(tensors), pykan_config.of_model(model, activation), activation)
    kept = tuple(int(column) for column in model.input_id)
    # prune_input leaves a module in place of the base function's name.
    pruned = kept != tuple(range(len(kept))) or not isinstance(model.base_fun_name, str)
    return replace(imported, options=ImportOptions(input_id=kept if pruned else ()))


def _layers(state: State, config: Config, index: int, inputs: int | None) -> tuple[Layer, ...]:
    """Fold the layer's scales into its edges."""
    coefficients = take(state, f"act_fun.{index}.coef", inputs, None, None)
    inputs, sums, _ = coefficients.shape
    mask, scale_base, scale_spline = (
        take(state, f"act_fun.{index}.{name}", inputs, sums)
        for name in ("mask", "scale_base", "scale_sp")
    )
    node_scale = take(state, f"node_scale_{index}", None)
    node_bias = take(state, f"node_bias_{index}", len(node_scale))
    groups = _groups(config, index, sums, len(node_scale))

    # A node's scale goes into the first of its factors.
    outer = np.ones(sums)
    outer[[group[0] for group in groups]] = node_scale
    scale = outer * take(state, f"subnode_scale_{index}", sums)
    knots = take(state, f"act_fun.{index}.grid", inputs, None)
    spline_gain = (scale * mask * scale_spline)[..., None]
    terms = kan_terms(config.base, scale * mask * scale_base, knots, spline_gain * coefficients)
    bias = outer * take(state, f"subnode_bias_{index}", sums)
    if config.symbolic_enabled:
        symbolic, constants = _symbolic_terms(state, config, index, inputs, scale)
        terms, bias = terms + symbolic, bias + constants
    return with_bias(Layer(terms, bias, groups if len(groups) < sums else None), node_bias)


def _groups(config: Config, index: int, sums: int, nodes: int) -> tuple[tuple[int, ...], ...]:
    """Return each node's factors: the sum nodes come first, then runs that are multiplied."""
    arity, arities = config.mult_arity, []
    if sums > nodes:
        if isinstance(arity, Integral) and int(arity) > 1:
            arities = [int(arity)] * ((sums - nodes) // (int(arity) - 1))
        elif isinstance(arity, list) and len(arity) > index + 1:
            listed = arity[index + 1] if isinstance(arity[index + 1], list | tuple) else []
            arities = [int(n) for n in listed if isinstance(n, Integral) and int(n) > 1]
    sizes = [1] * (nodes - len(arities)) + arities
    if len(sizes) != nodes or sum(sizes) != sums:
        raise InputError(f"the product nodes of layer {index} are not described. {_NEEDS_CONFIG}")
    return tuple(tuple(range(*bounds)) for bounds in pairwise(accumulate(sizes, initial=0)))


def _symbolic_terms(
    state: State, config: Config, index: int, inputs: int, scale: Floats
) -> tuple[tuple[Term, ...], Floats]:
    """Return the terms of the edges c * f(a * x + b) + d, and their constants for each sum."""
    sums = len(scale)
    # Unlike the numeric tensors, these are indexed [output, input].
    gains = scale[:, None] * take(state, f"symbolic_fun.{index}.mask", sums, inputs)
    affine = take(state, f"symbolic_fun.{index}.affine", sums, inputs, 4)
    constants = (gains * affine[..., 3]).sum(axis=1)
    polynomials = np.zeros((inputs, sums, max(_POWERS.values()) + 1))
    uses = defaultdict(list)
    for target, source in np.argwhere(gains * affine[..., 2]):
        name = _function_name(config, index, target, source)
        a, b, c = affine[target, source, :3] * (1, 1, gains[target, source])
        if name in _POWERS:
            n = _POWERS[name]
            binomial = [c * comb(n, power) * a**power * b ** (n - power) for power in range(n + 1)]
            polynomials[source, target, : n + 1] = binomial
        elif name != "0":
            if name == "cos":
                b += pi / 2
            if name == "arccos":
                constants[target] += c * pi / 2
                c = -c
            uses[_FUNCTIONS[name]].append((source, target, a, b, c))

    terms: list[Term] = []
    for function, edges in uses.items():
        sources, targets, slope, offset, gain = map(np.array, zip(*edges, strict=True))
        terms.append(Formula(sources, targets, function, slope, offset, gain))
    if degree := max(np.flatnonzero(polynomials.any(axis=(0, 1))), default=0):
        powers = polynomials[..., 1 : degree + 1]
        terms.append(Polynomial(np.arange(inputs), np.arange(sums), powers))
    return tuple(terms), constants + polynomials[..., 0].sum(axis=0)


def _function_name(config: Config, index: int, target: int, source: int) -> str:
    edge = f"the symbolic edge ({index}, {source}, {target})"
    try:
        name = config.function_names[index][target][source]
    except (LookupError, TypeError):
        name = None
    if not isinstance(name, str):
        raise InputError(f"the function of {edge} is not saved with the weights. {_NEEDS_CONFIG}")
    if name not in ("0", *_POWERS, *_FUNCTIONS):
        raise InputError(
            f"{edge} has the custom function {name[:40]!r}. Fix it to one of pykan's own "
            "functions, or return it to its spline with unfix_symbolic."
        )
    return name
