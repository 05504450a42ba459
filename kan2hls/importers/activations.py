"""torch's activations as sums of library functions."""

from collections.abc import Mapping
from typing import Any

from kan2hls.errors import InputError

# The gain of each library function in the sum.
Activation = dict[str, float]

IDENTITY: Activation = {"identity": 1.0}

PLAIN = ("identity", "relu", "silu", "tanh", "sigmoid", "gelu", "elu", "softplus", "sin")
NAMES = (*PLAIN, "leaky_relu", "zero")
# The settings under which torch's module is the library's function.
_DEFAULTS = {"approximate": "none", "alpha": 1, "beta": 1, "threshold": 20}


def named(name: str, settings: Mapping[str, Any] | None = None) -> Activation:
    """Look up a name such as `silu` or `LeakyReLU`. `settings` are a torch module's attributes."""
    settings = settings or {}
    key = name.lower().replace("leakyrelu", "leaky_relu")
    if key not in NAMES:
        raise InputError(
            f"the activation {name[:60]} is not supported. These are: {', '.join(NAMES)}."
        )
    for setting, default in _DEFAULTS.items():
        if settings.get(setting, default) != default:
            raise InputError(f"{name} is supported only with {setting}={default!r}.")
    if key == "leaky_relu":
        slope = float(settings.get("negative_slope", 0.01))
        return {"identity": slope, "relu": 1 - slope}
    return {} if key == "zero" else {key: 1.0}


def of_object(function: Any) -> Activation:
    """Recognise one of torch's own modules or functions, without calling it."""
    is_module = not hasattr(function, "__name__")
    owner = type(function) if is_module else function
    return of_path(f"{owner.__module__}.{owner.__name__}", vars(function) if is_module else {})


def of_path(path: str, settings: Mapping[str, Any]) -> Activation:
    """Recognise an activation by its dotted Python name."""
    if path == "kan.MultKAN.<lambda>":  # what pykan makes of base_fun="zero"
        return named("zero")
    return named(path.rpartition(".")[2] if path.startswith("torch.") else path, settings)
