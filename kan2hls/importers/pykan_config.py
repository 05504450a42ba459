"""What a pykan model needs besides its tensors, from a live model or from `<prefix>_config.yml`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from kan2hls.errors import InputError
from kan2hls.importers import activations
from kan2hls.importers.activations import Activation

MAX_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Config:
    """Sizes are left out: the tensors have them. The lists are checked where they are used."""

    base: Activation
    mult_arity: Any = None  # one number, or a list for each entry of `width`
    function_names: tuple[Any, ...] = ()  # for each layer, [output][input]
    symbolic_enabled: bool = True


@dataclass(frozen=True)
class PythonObject:
    """An object that pykan wrote into the YAML: its name and plain attributes, as inert data."""

    path: str
    attributes: dict[str, Any]


class _Loader(yaml.SafeLoader):
    def python_tag(self, suffix: str, node: Any) -> Any:
        if suffix == "tuple":
            return self.construct_sequence(node)
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        plain = [pair for pair in pairs if all(isinstance(n, yaml.ScalarNode) for n in pair)]
        attributes = {key.value: self.construct_object(value) for key, value in plain}
        return PythonObject(suffix.partition(":")[2], attributes)


_Loader.add_multi_constructor("tag:yaml.org,2002:python/", _Loader.python_tag)


def read(path: Path, activation: str | None) -> Config:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is over {MAX_BYTES >> 20} MB, the limit for a config.")
    try:
        document = yaml.load(path.read_bytes(), _Loader)
        layers = range(len(document["width"]) - 1)
        names = tuple(document[f"symbolic.funs_name.{layer}"] for layer in layers)
        saved, arity = document["base_fun_name"], document["mult_arity"]
        enabled = bool(document["symbolic_enabled"])
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else "it is not pykan's YAML"
        raise InputError(f"{path.name} is damaged: {cause}. Run saveckpt again.") from error
    return Config(_base(activation or saved), arity, names, enabled)


def of_model(model: Any, activation: str | None) -> Config:
    names = tuple(layer.funs_name for layer in model.symbolic_fun)
    base = _base(activation) if activation else activations.of_object(model.base_fun)
    return Config(base, model.mult_arity, names, bool(model.symbolic_enabled))


def _base(saved: Any) -> Activation:
    if isinstance(saved, PythonObject):
        return activations.of_path(saved.path, saved.attributes)
    return activations.named(saved if isinstance(saved, str) else type(saved).__name__)
