"""The files of a float or symbolic form."""

from typing import Any

import numpy as np

from kan2hls.emit.boards import find_board
from kan2hls.emit.design import Design
from kan2hls.emit.floating.estimate import choose, estimate, plan_tables, shared_cores
from kan2hls.emit.floating.operators import cycles
from kan2hls.emit.floating.plan import centred, origin, plans
from kan2hls.emit.floating.vectors import Vectors, vectors
from kan2hls.emit.options import ExportOptions
from kan2hls.emit.rendering import render
from kan2hls.errors import InputError
from kan2hls.model.functions import FUNCTIONS
from kan2hls.model.model import Form, Model
from kan2hls.model.schema import Column

PARALLEL_CHOICES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)


def design(title: str, top: str, model: Model, form: Form, options: ExportOptions) -> Design:
    schema, network = model.schema, form.network
    origins: list[float] = []
    if not schema.classes:
        network, origins = centred(network, schema.encode(model.vectors))
    widths = (options.parallel,) if options.parallel else PARALLEL_CHOICES
    candidates = plans(schema, network, widths, options.clock_mhz)
    plan = choose(candidates, find_board(options.target), options.interface)
    tests = vectors(schema, network, model.vectors)
    if not len(tests.inputs):
        raise InputError(
            f"{title}: no test vector gives values that float32 can hold. "
            "Check the model with `kan2hls predict`, or give the table in other units."
        )
    size = estimate(plan, options.interface)
    tolerance = [float(f"{value:.2g}") for value in np.median(tests.tolerance, axis=0)]
    inputs = [_input(column) for column in schema.columns]
    context = {
        "title": title,
        "top": top,
        "schema": schema,
        "inputs": inputs,
        "origins": origins,
        "shape": network.shape,
        "plan": plan,
        "tables": list(plan_tables(plan)),
        "cores": shared_cores(plan),
        "compare_cycles": cycles(("fcmp",), options.clock_mhz),
        "functions": FUNCTIONS,
        "estimate": size,
        "options": options,
        "rows": len(tests.inputs),
        "tolerance": tolerance,
    }
    templates = {
        f"hls/{top}.h": "top.h",
        f"hls/{top}.cpp": "top.cpp",
        f"hls/{top}_constants.h": "constants.h",
        "tb/testbench.cpp": "testbench.cpp",
    }
    files = {path: render(f"hls/float/{name}.j2", **context) for path, name in templates.items()}
    files["tb/vectors.txt"] = _listing(tests)
    manifest = {
        "inputs": inputs,
        **({"classes": schema.classes} if schema.classes else {"outputs": schema.outputs}),
        **({"output_origins": origins} if any(origins) else {}),
        "parallel": plan.parallel,
        "tolerance": tolerance,
        "estimate": size,
    }
    return Design(files, f"{top}_axis" if options.interface == "axi-stream" else top, manifest)


def _input(column: Column) -> dict[str, Any]:
    """Describe one element of `x`, with only the keys that apply."""
    details = {
        "categories": column.categories,
        "rare": column.rare,
        "origin": origin(column),
        "missing": column.missing,
    }
    return {"column": column.name} | {key: value for key, value in details.items() if value}


def _listing(tests: Vectors) -> str:
    """Give each vector a line: the inputs, the expected outputs, and their tolerances."""
    rows = zip(
        tests.inputs.astype(np.float32).astype(str), tests.outputs, tests.tolerance, strict=True
    )
    return "".join(
        " ".join([*inputs, *(f"{y:.10g}" for y in outputs), *(f"{t:.2g}" for t in tolerance)])
        + "\n"
        for inputs, outputs, tolerance in rows
    )
