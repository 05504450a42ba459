import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kan2hls.circuit import cost
from kan2hls.circuit.interpreter import run
from kan2hls.emit.fixed.blocks import core_block, with_registered_outputs
from kan2hls.emit.fixed.encoder import encoder_block
from kan2hls.emit.fixed.formats import column_formats, parse
from kan2hls.emit.options import ExportOptions
from kan2hls.errors import InputError
from kan2hls.model.codes import Code
from kan2hls.model.model import Form
from kan2hls.model.network import Layer, Network
from kan2hls.tools.simulate import simulate
from tests.support.projects import as_model, export, levelled_form, sensor_model


def encoder(code, text):
    """Return the block that encodes one column, and whether it claims to be exact."""
    form = Form(Network(1, (Layer((), np.zeros(1)),)), (code,))
    schema = as_model(fixed=form).schema
    core = core_block("demo", schema, form, ExportOptions())
    block, (exact,) = encoder_block(core, schema, form.codes, {0: parse(text)}, 100)
    return block, exact


def errors(block, code, text, integers=None):
    form = parse(text)
    if integers is None:
        integers = np.arange(form.range.low, form.range.high + 1)
    values = form.value(integers)
    if code.missing is not None:
        values[integers == form.missing] = np.nan
    return np.abs(block(integers[:, None])[:, 0] - code(values))


@settings(max_examples=120)
@given(
    bits=st.integers(1, 8),
    scale=st.sampled_from([0.1, 0.7, -0.3, 1, 8, 1e9, 1e-9]) | st.floats(-2, 2),
    offset=st.integers(-40, 300) | st.floats(-500, 500),
    text=st.sampled_from(["s16", "u10", "s2", "s14.6", "u12*0.1-40", "s12*-0.01+3"]),
    missing=st.sampled_from([None, 0, 1]),
)
def test_every_integer_gets_the_code_that_float64_gives(bits, scale, offset, text, missing):
    code = Code(0, bits, scale, offset, missing=missing)
    block, exact = encoder(code, text)
    assert exact
    assert not errors(block, code, text).any()


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (Code(0, 16, 32768.0, 32768.0), "s16.14"),
        (Code(0, 20, 17.31234, 500_000.7), "s16"),
        (Code(0, 12, 0.0731234, 2000.123), "s16"),
    ],
)
def test_wide_codes_are_exact_too(code, text):
    block, exact = encoder(code, text)
    assert exact
    assert not errors(block, code, text).any()


def test_a_code_with_too_many_steps_to_prove_says_so_and_is_within_one():
    code = Code(0, 24, 0.0123456789, 8e6)
    block, exact = encoder(code, "s32")
    integers = np.random.default_rng(0).integers(-(2**31), 2**31, 50_000)
    assert not exact
    assert errors(block, code, "s32", integers).max() == 1


def test_constants_are_cheap():
    def luts(code):
        return cost.estimate(encoder(code, "s16")[0].circuits[0]).lut

    assert luts(Code(0, 1, 0.37, -5.0)) < 5
    assert luts(Code(0, 8, 2**-8, 128.0)) < 20
    assert luts(Code(0, 5, 0.0371, -2.6)) < 60


def test_the_encoder_stands_in_front_of_the_unchanged_core(tmp_path):
    bare = export(tmp_path / "bare", sensor_model(), "fixed")
    # The format of drift reaches only the lower half of its codes.
    manifest = export(tmp_path, sensor_model(), "fixed", input_formats=("drift=u11*-1", "s16"))
    core = "rtl/demo_kan.v"
    assert (tmp_path / core).read_text() == (tmp_path / "bare" / core).read_text()
    assert all(manifest[key] == bare[key] for key in ("top", "latency", "inputs", "estimate"))
    raw = manifest["raw"]
    assert [entry["format"] for entry in raw["inputs"]] == ["s16", "code", "u11*-1"]
    assert raw["inputs"][0]["missing"] == -32768
    assert raw["estimate"]["lut"] > bare["estimate"]["lut"]
    assert simulate(tmp_path).vectors == simulate(tmp_path, rtl=True).vectors


def test_a_format_that_loses_the_values_earns_a_warning(tmp_path, caplog):
    export(tmp_path, sensor_model(), "fixed", input_formats=("s16",))
    assert not caplog.text
    export(tmp_path, sensor_model(), "fixed", input_formats=("flow=u8",))
    assert "the format u8 is too narrow for the values of 'flow', which run from" in caplog.text
    export(tmp_path, sensor_model(), "fixed", input_formats=("FLOW=s16*500",))
    assert "is too coarse for the values of 'flow'" in caplog.text


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ("int16", "'int16' is not an input format. Write s or u and 2 to 32 bits"),
        ("s64", "'s64' is not an input format"),
        ("u8*0", r"'u8\*0' is not an input format"),
        ("u8*1e999", "is not an input format"),
        ("flw=s16", "column 'flw', which this model does not have. Did you mean 'flow'"),
        ("valve=u8", "column 'valve', which holds categories"),
    ],
)
def test_bad_formats_are_refused(request_, message):
    with pytest.raises(InputError, match=message):
        column_formats(sensor_model().schema, (request_,))


def test_a_block_that_feeds_another_ends_in_registers():
    form = levelled_form()
    block = core_block("demo", as_model(fixed=form).schema, form, ExportOptions())
    held = with_registered_outputs(block)
    assert (block.registered, held.registered, held.latency) == (False, True, block.latency + 1)
    assert with_registered_outputs(held) is held
    rows = np.random.default_rng(0).integers(16, size=(100, 4))
    np.testing.assert_array_equal(run(held.pipelined[0], rows), block(rows))
