"""The files of a fixed form."""

from typing import Any

import numpy as np

from kan2hls.circuit import cost
from kan2hls.emit import verilog
from kan2hls.emit.design import Design, Estimate
from kan2hls.emit.fixed import cpp, host, stream
from kan2hls.emit.fixed.blocks import Block, core_block, in_series
from kan2hls.emit.fixed.encoder import encoder_block, raw_integers
from kan2hls.emit.fixed.formats import Format, column_formats
from kan2hls.emit.fixed.vectors import vectors
from kan2hls.emit.names import identifiers
from kan2hls.emit.options import ExportOptions
from kan2hls.emit.rendering import render
from kan2hls.model.codes import encode
from kan2hls.model.model import Form, Model
from kan2hls.model.schema import Schema
from kan2hls.progress import log

# An input format earns a warning if it moves a code by more steps than this, on average.
# A code of over 8 bits is counted as if it had 8.
MAX_MEAN_SHIFT = 0.1


def design(title: str, top: str, model: Model, form: Form, options: ExportOptions) -> Design:
    schema = model.schema
    core = core_block(top, schema, form, options)
    manifest = _contract(core, schema, form)
    tests = {"vectors": vectors(core, encode(form.codes, model.vectors))}
    printed, outer = [core], core
    if formats := column_formats(schema, options.input_formats):
        encoder, exact = encoder_block(core, schema, form.codes, formats, options.clock_mhz)
        printed, outer = [encoder, core], in_series(f"{top}_raw", encoder, core)
        samples = raw_integers(form.codes, formats, model.vectors)
        tests |= {"encoder": vectors(encoder, samples), "raw": vectors(outer, samples)}
        manifest["raw"] = {
            "top": outer.name,
            "rtl": [f"rtl/{block.name}.v" for block in (*printed, outer)],
            "latency": outer.latency,
            "inputs": _raw_inputs(model, form, formats, exact),
            "estimate": _estimate(outer),
        }
        _warn_of_lost_values(title, model, form, formats)

    context = {
        "title": title,
        "top": top,
        "options": options,
        "manifest": manifest,
        "legend": render("project/legend.txt.j2", manifest=manifest),
        "printed": printed,
        "core": core,
        "outer": outer,
        "tests": tests,
        "words": None,
        "members": identifiers("in", (entry["column"] for entry in manifest["inputs"])),
        "host_cases": host.test_cases(schema, form.codes, model.vectors),
        "integer_type": cpp.integer_type,
        "body": cpp.body,
    }
    templates = {
        f"hls/{top}.h": "hls/fixed/top.h",
        f"hls/{top}.cpp": "hls/fixed/top.cpp",
        "hls/integers.h": "hls/fixed/integers.h",
        f"host/{top}_host.h": "hls/fixed/host.h",
        "tb/testbench.cpp": "hls/fixed/testbench.cpp",
        "tb/testbench.v": "verilog/testbench.v",
    }
    if outer is not core:
        templates[f"rtl/{outer.name}.v"] = "verilog/raw.v"
    hls_top = outer.name
    if options.interface == "axi-stream":
        hls_top = f"{top}_axis"
        context["words"] = words = (stream.word(outer.inputs), stream.word(outer.outputs))
        templates[f"rtl/{hls_top}.v"] = "verilog/axis.v"
        inner = manifest.get("raw", manifest)["rtl"]
        manifest["stream"] = {"top": hls_top, "rtl": [*inner, f"rtl/{hls_top}.v"]}
        manifest["stream"] |= dict(zip(("input", "output"), map(_layout, words), strict=True))

    files = {path: render(f"{name}.j2", **context) for path, name in templates.items()}
    for block in printed:
        files[f"rtl/{block.name}.v"] = _module(block, context)
    for name, test in tests.items():
        files |= {f"tb/{name}.txt": test.decimal(), f"tb/{name}.hex": test.hexadecimal()}
    return Design(files, hls_top, manifest)


def core_verilog(top: str, schema: Schema, form: Form) -> str:
    """Return the core's module, line for line as a default export writes it."""
    options = ExportOptions()
    core = core_block(top, schema, form, options)
    legend = render("project/legend.txt.j2", manifest=_contract(core, schema, form))
    return _module(core, {"title": top, "options": options, "core": core, "legend": legend})


def _contract(core: Block, schema: Schema, form: Form) -> dict[str, Any]:
    """Return what the manifest says of the bare core."""
    manifest: dict[str, Any] = {
        "latency": core.latency,
        "inputs": [host.describe(code, schema.columns[code.column]) for code in form.codes],
    }
    if schema.classes:
        manifest["classes"] = schema.classes
        if scores := core.outputs[1:]:
            manifest["scores"] = [
                {"port": port.name, "bits": port.range.bits, "signed": port.range.signed}
                for port in scores
            ]
    else:
        manifest["outputs"] = [
            {"name": name, "bits": port.range.bits, "scale": worth.scale, "offset": worth.offset}
            for name, port, worth in zip(schema.outputs, core.outputs, form.scales, strict=True)
        ]
    return manifest | {"rtl": [f"rtl/{core.name}.v"], "estimate": _estimate(core)}


def _estimate(block: Block) -> Estimate:
    sizes = [cost.estimate(circuit) for circuit in block.pipelined]
    lut, ff, dsp = (sum(getattr(size, name) for size in sizes) for name in ("lut", "ff", "dsp"))
    return Estimate(lut, ff, dsp, bram_18k=0, latency=block.latency, interval=1)


def _raw_inputs(
    model: Model, form: Form, formats: dict[int, Format], exact: list[bool]
) -> list[dict[str, Any]]:
    entries = []
    for code, proven in zip(form.codes, exact, strict=True):
        entry: dict[str, Any] = {"column": model.schema.columns[code.column].name, "format": "code"}
        if given := formats.get(code.column):
            entry |= {"format": given.text, "gain": given.gain, "offset": given.offset}
            entry |= {"exact": proven} | (
                {} if code.missing is None else {"missing": given.missing}
            )
        entries.append(entry)
    return entries


def _warn_of_lost_values(title: str, model: Model, form: Form, formats: dict[int, Format]) -> None:
    """Tell the user of a format too coarse or too narrow for the values that the model has seen."""
    for code in form.codes:
        if given := formats.get(code.column):
            cells = model.vectors[:, code.column]
            held = given.value(given.nearest(cells))
            moved = np.abs(code(held) - code(cells))
            if moved.sum() > MAX_MEAN_SHIFT * len(cells) * 2 ** max(code.bits - 8, 0):
                fault, remedy = "coarse", "more fraction bits (s16.8) or a smaller gain (s16*0.01)"
                if np.nanmax(abs(held - cells)) > abs(given.gain):
                    fault, remedy = "narrow", "more bits, or a larger gain and an offset (s16*4+5)"
                log.warning(
                    f"{title}: the format {given.text} is too {fault} for the values of "
                    f"{model.schema.columns[code.column].name!r}, which run from "
                    f"{np.nanmin(cells):.4g} to {np.nanmax(cells):.4g}. Give it {remedy}."
                )


def _layout(word: stream.Word) -> dict[str, Any]:
    fields = [{"port": f.port.name, "byte": f.low // 8, "type": f.c_type} for f in word.fields]
    return {"bits": word.bits, "fields": fields}


def _module(block: Block, context: dict[str, Any]) -> str:
    header = render("verilog/header.txt.j2", block=block, **context).splitlines()
    inputs, outputs = (
        [(port.name, port.meaning) for port in ports] for ports in (block.inputs, block.outputs)
    )
    signed = all(port.range.signed for port in block.outputs)
    return verilog.module(block.pipelined[0], block.name, header, inputs, outputs, signed)
