"""Turn Kolmogorov-Arnold networks into small, verified FPGA circuits."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that a command loads only what it needs.
_MODULES = {
    "errors": ("InputError", "RunError"),
    "pipeline.hardware": ("export", "simulate", "synthesise"),
    "pipeline.importing": ("import_model",),
    "pipeline.models": ("choose", "formulas", "load", "predict", "save"),
    "pipeline.reporting": ("make_report", "write_page", "write_plots"),
    "pipeline.running": ("run",),
    "pipeline.training": ("train_all", "train_model"),
    "estimators": ("KANClassifier", "KANRegressor"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kan2hls' has no attribute {name!r}")
    return getattr(import_module(f"kan2hls.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
