"""Everything that `export` writes for one form of a model."""

import json
from dataclasses import asdict

from kan2hls.emit import tcl
from kan2hls.emit.boards import find_board
from kan2hls.emit.fixed.design import design as fixed_design
from kan2hls.emit.floating.design import design as float_design
from kan2hls.emit.names import top_name
from kan2hls.emit.options import ExportOptions
from kan2hls.emit.rendering import render
from kan2hls.model.file import fingerprint
from kan2hls.model.model import Model

# How g++ builds a test bench. Fused multiply-adds would round otherwise than the hardware does.
COMPILER_FLAGS = (
    *("-std=c++14", "-ffp-contract=off", "-Wall", "-Wdouble-promotion", "-Wfloat-conversion"),
    *("-Werror", "-Wno-unknown-pragmas", "-Wno-unused-label"),
)


def project_files(
    name: str, model: Model, form_name: str, options: ExportOptions
) -> dict[str, str]:
    """Return the text of each file by its path in the project. The same model gives the same."""
    form, top = model.form(form_name), top_name(name)
    back_end = fixed_design if form_name == "fixed" else float_design
    design = back_end(f"{name}, {form_name} form", top, model, form, options)
    files = dict(design.files)
    if options.interface == "axi-stream":
        files["hls/axi_stream.h"] = render("hls/axi_stream.h.j2")
    manifest = {
        "name": name,
        "form": form_name,
        "fingerprint": fingerprint(model, form_name),
        "board": options.target,
        "part": find_board(options.target).part,
        "clock_mhz": options.clock_mhz,
        "interface": options.interface,
        "top": top,
        **design.manifest,
        "hls": {
            "top": design.hls_top,
            "sources": [f"hls/{top}.cpp"],
            "testbench": ["tb/testbench.cpp"],
            "data": [path for path in files if path.startswith("tb/") and path.endswith(".txt")],
            "include": sorted({path.split("/")[0] for path in files if path.endswith(".h")}),
            "cflags": ["-std=c++14"],
        },
    }
    files |= tcl.scripts(manifest)
    files["Makefile"] = render("project/Makefile.j2", flags=COMPILER_FLAGS, **manifest)
    files["README.md"] = render("project/README.md.j2", manifest=manifest)
    files["manifest.json"] = json.dumps(manifest, indent=2, default=asdict) + "\n"
    return files
