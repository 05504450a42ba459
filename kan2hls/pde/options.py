"""What a user may choose about a solve."""

from dataclasses import dataclass

from kan2hls.errors import InputError

MAX_RANK = 256
_RANGES = {
    "rank": (1, MAX_RANK),
    "grid": (1, 4096),
    "order": (1, 7),
    "iterations": (1, 10**7),
    "seed": (0, 2**63 - 1),
}


@dataclass(frozen=True)
class SolveOptions:
    """Whatever is None follows from the problem, or for Adam from the paper."""

    kind: str = "spikan"  # or pikan, which is not separable
    method: str | None = None  # newton, or adam, which `pikan` and `shape` imply
    rank: int | None = None  # products per field
    grid: int | None = None  # cells per spline
    order: int | None = None
    shape: tuple[int, ...] | None = None  # a pikan's widths, or each axis's: 1, ..., rank * fields
    iterations: int | None = None  # of Adam
    seed: int = 0

    def __post_init__(self) -> None:
        if self.kind not in ("spikan", "pikan"):
            raise InputError(f"A PDE has no {self.kind} model. Use --model spikan or pikan.")
        if self.method not in (None, "newton", "adam"):
            raise InputError(f"Unknown method {self.method!r}. Use newton or adam.")
        if self.method == "newton" and self.uses_adam:
            raise InputError("--model pikan, --shape and --iterations need --method adam.")
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise InputError(f"--{name} is {value}. For a PDE it lies in {low} to {high}.")

    @property
    def uses_adam(self) -> bool:
        return self.method == "adam" or self.kind == "pikan" or bool(self.shape or self.iterations)
