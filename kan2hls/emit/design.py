"""What a back end hands to the project."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Estimate:
    """Resources and cycles, before any tool has measured them."""

    lut: int
    ff: int
    dsp: int
    bram_18k: int
    latency: int
    interval: int


@dataclass(frozen=True)
class Design:
    files: dict[str, str]  # by path in the project
    hls_top: str  # the outermost C++ function, which Vitis builds
    manifest: dict[str, Any]  # the entries that depend on the form
