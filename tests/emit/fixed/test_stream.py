import pytest

from kan2hls.errors import RunError
from kan2hls.model.codes import Code
from kan2hls.tools.simulate import simulate
from tests.support.projects import as_model, edit, export, levelled_form, sensor_model, table_form


def small_project(folder):
    model = as_model(fixed=table_form([Code(0, 6), Code(1, 6)], sums=3))
    assert export(folder, model, "fixed", interface="axi-stream", clock_mhz=600)["latency"] > 1


def test_fields_lie_as_in_a_c_struct(tmp_path):
    formats = ("flow=s12", "drift=u24")
    manifest = export(
        tmp_path, sensor_model(), "fixed", interface="axi-stream", input_formats=formats
    )
    assert manifest["stream"]["input"] == {
        "bits": 64,
        "fields": [
            {"port": "raw0", "byte": 0, "type": "int16_t"},
            {"port": "raw1", "byte": 2, "type": "uint8_t"},
            {"port": "raw2", "byte": 4, "type": "uint32_t"},
        ],
    }
    assert manifest["stream"]["output"]["bits"] == 32
    assert set(manifest["stream"]["rtl"]) == {f"rtl/{p.name}" for p in (tmp_path / "rtl").iterdir()}


def test_no_sample_is_lost_or_repeated_under_back_pressure_and_reset(tmp_path):
    small_project(tmp_path)
    assert simulate(tmp_path, rtl=True).summary == "4096 vectors, bit-exact"


def test_wrappers_hold_for_a_class_from_a_table_after_the_last_register(tmp_path):
    model = as_model(fixed=levelled_form())
    export(tmp_path, model, "fixed", interface="axi-stream", input_formats=("s8",))
    for name, unregistered in {"": True, "_raw": True, "_encoder": False}.items():
        text = (tmp_path / f"rtl/demo_kan{name}.v").read_text()
        assert ("a shallow table after the last register" in text) == unregistered
    assert simulate(tmp_path, rtl=True).summary.endswith("bit-exact")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" && !pending[ADDRESS_BITS]", ""),
        ("was_valid <= 0;", ""),
        ("{last[LATENCY], result}", "{last[0], result}"),
        ("!pending[ADDRESS_BITS]", "pending <= LATENCY"),
    ],
    ids=["overflows", "keeps samples through a reset", "misplaces TLAST", "is slow"],
)
def test_the_bench_catches_a_wrapper_that(tmp_path, old, new):
    small_project(tmp_path)
    edit(tmp_path / "rtl/demo_kan_axis.v", old, new)
    with pytest.raises(RunError, match="the stream"):
        simulate(tmp_path, rtl=True)
