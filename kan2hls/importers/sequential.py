"""torch Sequential MLPs, live or as state dicts."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from kan2hls.errors import InputError
from kan2hls.importers import activations
from kan2hls.importers.activations import IDENTITY, Activation
from kan2hls.importers.imported import Imported
from kan2hls.importers.layers import dense_terms
from kan2hls.importers.tensors import State, as_state, take
from kan2hls.model.arrays import Floats
from kan2hls.model.network import Layer, Network

BATCH_NORM_EPS = 1e-5  # torch's default

_KEY = re.compile(r"(.*\.|)(\d{1,6})\.(weight|bias|running_mean|running_var|num_batches_tracked)")
_PASSIVE = ("Identity", "Flatten", "Dropout", "AlphaDropout")


class Affine(NamedTuple):
    """x @ weights + bias."""

    weights: Floats
    bias: Floats


Step = Affine | Activation


def recognises(state: State) -> bool:
    """Tell whether the keys are those of numbered modules in one container."""
    matches = [_KEY.fullmatch(key) for key in state]
    return all(matches) and len({match[1] for match in matches if match}) == 1


def from_state(state: State, activation: str | None) -> Imported:
    """Modules without weights leave only gaps in the numbering: the first after a Linear acts."""
    matches = filter(None, map(_KEY.fullmatch, state))
    prefixes = {int(match[2]): f"{match[1]}{match[2]}." for match in matches}
    between = activations.named(activation or "relu")
    steps: list[Step] = []
    previous, owed = 0, False
    for index, prefix in sorted(prefixes.items()):
        if owed and index > previous + 1:
            steps.append(between)
            owed = False
        if f"{prefix}running_var" in state:
            steps.append(_batch_norm(state, prefix, BATCH_NORM_EPS))
        elif owed:
            raise InputError(
                "its layers are numbered with no gap for an activation, so the model applies its "
                "own. Put the layers and activations in a torch.nn.Sequential, and import that."
            )
        else:
            steps.append(_linear(state, prefix))
            owed = True
        previous = index
    note = (
        f"A state dict does not name its activations: {activation or 'ReLU'} is taken between the "
        "layers, and none after the last. --activation names another."
    )
    return Imported(
        "mlp", "torch", _network(steps), (note,), assumed=None if activation else "relu"
    )


def from_module(model: Any) -> Imported:
    modules = [module for module in _leaves(model) if _kind(module) not in _PASSIVE]
    last = _kind(modules[-1]) if modules else ""
    head: Literal["sigmoid", "softmax"] | None = "sigmoid" if last == "Sigmoid" else None
    if last in ("Softmax", "LogSoftmax"):
        head, modules = "softmax", modules[:-1]
    return Imported("mlp", "torch", _network([_step(module) for module in modules]), head=head)


def _kind(module: Any) -> str:
    """Name a module of torch's own. A subclass may compute anything, so it gets no name."""
    return type(module).__name__ if type(module).__module__.startswith("torch.nn.") else ""


def _leaves(module: Any) -> Iterator[Any]:
    if _kind(module) == "Sequential":
        for child in module:
            yield from _leaves(child)
    else:
        yield module


def _step(module: Any) -> Step:
    kind = _kind(module)
    if kind == "Linear":
        return _linear(as_state(module.state_dict()), "")
    if kind == "BatchNorm1d":
        return _batch_norm(as_state(module.state_dict()), "", module.eps)
    if not type(module).__module__.endswith(".activation"):
        raise InputError(
            f"a {type(module).__name__} is not supported. Import a torch.nn.Sequential of Linear, "
            "BatchNorm1d, Dropout and activation modules."
        )
    return activations.of_object(module)


def _linear(state: State, prefix: str) -> Affine:
    weights = take(state, f"{prefix}weight", None, None)
    return Affine(weights.T, _optional(state, f"{prefix}bias", np.zeros(len(weights))))


def _batch_norm(state: State, prefix: str, eps: float) -> Affine:
    """As in evaluation mode: by the running statistics."""
    mean = take(state, f"{prefix}running_mean", None)
    deviation = np.sqrt(take(state, f"{prefix}running_var", len(mean)) + eps)
    gain = _optional(state, f"{prefix}weight", np.ones(len(mean))) / deviation
    bias = _optional(state, f"{prefix}bias", np.zeros(len(mean)))
    return Affine(np.diag(gain), bias - gain * mean)


def _optional(state: State, key: str, default: Floats) -> Floats:
    return take(state, key, len(default)) if key in state else default


def _network(steps: list[Step]) -> Network:
    """Each activation opens a layer, and the affine steps after it multiply into its matrix."""
    inputs = next((len(step.weights) for step in steps if isinstance(step, Affine)), None)
    if inputs is None:
        raise InputError("it has no Linear layer.")
    layers: list[tuple[Activation, Affine]] = []
    for step in steps:
        width = len(layers[-1][1].bias) if layers else inputs
        if not isinstance(step, Affine):
            layers.append((step, Affine(np.eye(width), np.zeros(width))))
        elif len(step.weights) != width:
            raise InputError(f"a layer of {width} outputs feeds one of {len(step.weights)} inputs.")
        elif layers:
            activation, (weights, bias) = layers.pop()
            merged = Affine(weights @ step.weights, bias @ step.weights + step.bias)
            layers.append((activation, merged))
        else:
            layers.append((IDENTITY, step))
    built = (Layer(dense_terms(function, step.weights), step.bias) for function, step in layers)
    return Network(inputs, tuple(built))
