import json
import re

import pytest
import yaml

from kan2hls.errors import InputError
from kan2hls.tools import reports
from kan2hls.tools.reports import parse

SYNTHESIS = "2025.1-full-flow/syn/report/top_kernel_csynth.rpt"
TIMING = "2024.1-kan-timing-met/post_impl_timing.rpt"
COSIMULATION = "2023.1-fft-cosim/fft32_cosim.rpt"


@pytest.fixture(scope="module")
def recorded(outside_data):
    return outside_data("../vendor-reports")


@pytest.fixture(scope="module")
def expected(recorded):
    return yaml.safe_load((recorded / "expected.yaml").read_text())["files"]


@pytest.fixture
def parse_edited(recorded, tmp_path):
    """Parse a recorded report after replacing patterns in it, as another version would write it."""

    def run(name, replacements):
        text = (recorded / name).read_text()
        for pattern, replacement in replacements.items():
            text, count = re.subn(pattern, replacement, text)
            assert count, pattern
        (tmp_path / "edited").write_text(text)
        return parse(tmp_path / "edited")

    return run


def test_every_recorded_report_gives_its_values(recorded, expected):
    assert len(expected) == 69
    assert {name: json.loads(json.dumps(parse(recorded / name))) for name in expected} == expected


def test_the_name_line_endings_and_byte_order_mark_do_not_matter(recorded, expected, tmp_path):
    copy = tmp_path / "report.txt"
    for name, values in expected.items():
        text = (recorded / name).read_text(errors="replace").replace("\n", " \n")
        copy.write_text(text, encoding="utf-8-sig", newline="\r\n")
        assert parse(copy) == values, name


def test_a_cut_off_report_never_gives_other_values(recorded, expected, tmp_path):
    copy = tmp_path / "cut.rpt"
    for name, values in expected.items():
        if values["kind"] == "log":
            continue
        content = (recorded / name).read_bytes()
        for length in [*range(0, min(len(content), 9000), 331), len(content) // 2]:
            copy.write_bytes(content[:length])
            try:
                assert parse(copy) == values, (name, length)
            except InputError as error:
                assert str(error).startswith(f"{copy} is ")


def test_half_a_report_is_refused(recorded, expected, tmp_path):
    copy = tmp_path / "half.rpt"
    for name in (name for name, values in expected.items() if values["kind"] != "log"):
        content = (recorded / name).read_bytes()
        copy.write_bytes(content[: len(content) // 2])
        with pytest.raises(InputError, match=r"half\.rpt is cut off or damaged: "):
            parse(copy)


@pytest.mark.parametrize(
    "content",
    [b"a,b\n1,2\n", b"<html></html>", bytes(range(256)), b"ERROR: disk full\n"],
    ids=["table", "markup", "binary", "other log"],
)
def test_a_foreign_file_is_refused(tmp_path, content):
    (tmp_path / "top_csynth.rpt").write_bytes(content)
    with pytest.raises(InputError, match=r"top_csynth\.rpt is not a report that kan2hls knows"):
        parse(tmp_path / "top_csynth.rpt")


def test_a_folder_an_empty_file_and_a_huge_one_are_refused(tmp_path, monkeypatch):
    (tmp_path / "empty.log").touch()
    with pytest.raises(InputError, match=r"empty\.log is empty"):
        parse(tmp_path / "empty.log")
    with pytest.raises(InputError, match="is not a file"):
        parse(tmp_path)
    monkeypatch.setattr(reports, "MAX_BYTES", 2**20)
    (tmp_path / "huge.log").write_bytes(bytes(2**20 + 1))
    with pytest.raises(InputError, match=r"huge\.log is over 1 MB"):
        parse(tmp_path / "huge.log")


def test_a_missing_figure_is_an_error_and_not_zero(parse_edited):
    with pytest.raises(InputError, match="it has no figure for LUT"):
        parse_edited("2023.1-fft-cosim/fft32_csynth.xml", {"<LUT>14606</LUT>": ""})
    with pytest.raises(InputError, match="'many' stands where a number belongs"):
        parse_edited(SYNTHESIS, {"4104": "many"})


def test_a_slow_clock_is_given_in_nanoseconds(parse_edited):
    assert parse_edited(SYNTHESIS, {r"10\.00 ns": " 0.35 us"})["target_ns"] == 350


def test_early_reports_have_no_units_and_no_absolute_latency(parse_edited):
    report = parse_edited(SYNTHESIS, {r"(  0\.792 ms\|){2}": "", " ns": ""})
    assert (report["estimated_ns"], report["latency_max"]) == (7.277, 79234)
    assert report["interval_min"] == 79235


def test_cosimulation_in_vhdl_is_read_from_its_own_row(parse_edited):
    report = parse_edited(COSIMULATION, {"VHDL": "other", "Verilog": "VHDL", "other": "Verilog"})
    assert (report["rtl"], report["status"], report["latency_max"]) == ("VHDL", "Pass", 74)


def test_an_unconstrained_design_neither_meets_nor_misses_timing(parse_edited):
    verdict = {"All user specified .*": "There are no user specified timing constraints."}
    report = parse_edited(TIMING, {r"0\.012": "  inf", r"0\.067": "   NA"} | verdict)
    assert (report["wns_ns"], report["whs_ns"], report["timing_met"]) == (None, None, None)
