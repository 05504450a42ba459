"""efficient-kan: a KAN or a lone KANLinear, live or as a state dict."""

from typing import Any

import numpy as np

from kan2hls.errors import InputError
from kan2hls.importers import activations
from kan2hls.importers.activations import Activation
from kan2hls.importers.imported import Imported
from kan2hls.importers.layers import kan_terms
from kan2hls.importers.tensors import State, as_state, in_order, take
from kan2hls.model.network import Layer, Network

_TENSORS = ("grid", "base_weight", "spline_weight", "spline_scaler")


def prefixes(state: State) -> list[str]:
    """Return what the keys of each layer begin with."""
    ending = "spline_weight"
    return in_order([key.removesuffix(ending) for key in state if key.endswith(ending)])


def from_state(state: State, activation: str | None) -> Imported:
    network = _network(
        state, dict.fromkeys(prefixes(state), activations.named(activation or "silu"))
    )
    if activation:
        return Imported("kan", "efficient-kan", network)
    note = "The base activation is not saved, so SiLU is assumed. --activation names another."
    return Imported("kan", "efficient-kan", network, (note,), assumed="silu")


def from_module(model: Any, activation: str | None) -> Imported:
    bases = {}
    for name, module in model.named_modules():
        if hasattr(module, "spline_weight"):
            own = module.base_activation
            base = activations.named(activation) if activation else activations.of_object(own)
            bases[f"{name}." if name else ""] = base
        elif not (name.endswith("base_activation") or any(True for _ in module.children())):
            raise InputError(
                f"its part {name} ({type(module).__name__}) is no KANLinear. Import the KAN alone."
            )
    return Imported("kan", "efficient-kan", _network(as_state(model.state_dict()), bases))


def _network(state: State, bases: dict[str, Activation]) -> Network:
    known = {prefix + name for prefix in bases for name in _TENSORS}
    if others := [key for key in state if key not in known]:
        raise InputError(f"{others[0]} is no part of an efficient-kan model. Import the KAN alone.")
    layers: list[Layer] = []
    for prefix, base in bases.items():
        width = layers[-1].width if layers else None
        weights = take(state, f"{prefix}base_weight", None, width)
        coefficients = take(state, f"{prefix}spline_weight", *weights.shape, None)
        if f"{prefix}spline_scaler" in state:
            scaler = take(state, f"{prefix}spline_scaler", *weights.shape)
            coefficients = coefficients * scaler[..., None]
        knots = take(state, f"{prefix}grid", weights.shape[1], None)
        terms = kan_terms(base, weights.T, knots, coefficients.swapaxes(0, 1))
        layers.append(Layer(terms, np.zeros(len(weights))))
    return Network(len(state[f"{next(iter(bases))}grid"]), tuple(layers))
