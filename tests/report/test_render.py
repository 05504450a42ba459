"""Rows, and the table, JSON, CSV and Markdown made of them."""

import csv
import io
import json
import subprocess
import sys
from dataclasses import replace

import pytest

from kan2hls.errors import InputError
from kan2hls.model.model import Metrics
from kan2hls.report import rows
from kan2hls.report.render import render
from kan2hls.report.rows import Entry
from kan2hls.report.spreadsheet import as_text
from kan2hls.tools.figures import Figures
from tests.support.reports import classifier, exported

FIGURES = ("lut", "ff", "dsp", "bram_18k", "latency", "interval", "power_w", "fits", "source")


@pytest.fixture(scope="module")
def entry(tmp_path_factory):
    return exported(tmp_path_factory.mktemp("projects"), classifier())


@pytest.fixture
def vendor_figures(monkeypatch):
    """Give every project routed Verilog behind an encoder, and C++ that overfills the chip."""
    encoder = Figures("verilog", "yosys", 500.0, lut=77, ff=30, dsp=0, latency=5)
    routed = Figures(
        "verilog", "routed", 500.0, 41, 12, 0, 0, 3, 1, True, False, 2.25, 0.6, 0.01, encoder
    )
    built = Figures("hls", "csynth", 100.0, lut=300_000, fits=False, notes=("Cosim is stale.",))
    monkeypatch.setattr(rows, "figures", lambda folder: [routed, built])


def as_json(entry, published=False):
    return json.loads(render([entry], "json", published))


def words(text, start):
    return [line.split() for line in text.splitlines() if line.startswith(start)]


def test_json_has_a_row_for_each_form_with_the_project_s_figures(entry):
    table = as_json(entry)
    assert [(row["name"], row["form"]) for row in table] == [
        ("wine-kan", form) for form in ("float", "symbolic", "fixed")
    ]
    estimate = json.loads((entry.projects["fixed"] / "manifest.json").read_text())["estimate"]
    assert {key: table[2][key] for key in estimate} == estimate
    assert (table[2]["source"], table[2]["fits"], table[2]["power_w"]) == ("estimate", True, None)
    assert table[2]["latency_ns"] == 10 * estimate["latency"]
    assert table[0]["parameters"] == entry.model.forms["float"].network.parameters


def test_a_form_without_a_project_has_null_figures(entry):
    symbolic = as_json(entry)[1]
    assert [symbolic[key] for key in FIGURES] == [None] * len(FIGURES)
    assert symbolic["accuracy"] == 0.95
    assert "has no current project: run kan2hls export" in " ".join(render([entry]).split())


def test_the_project_of_an_older_model_gives_no_figures(entry):
    model = replace(entry.model, forms={**entry.model.forms, "fixed": entry.model.front[0]})
    table = as_json(replace(entry, model=model))
    assert table[0]["lut"] > 0
    assert [table[2][key] for key in FIGURES] == [None] * len(FIGURES)


def test_the_front_is_listed_with_the_point_in_use(entry):
    assert [(p["number"], p["lut"], p["chosen"]) for p in as_json(entry)[2]["front"]] == [
        (1, 10, False),
        (2, 30, True),
    ]
    text = " ".join(render([entry]).split())
    assert "wine-kan: sums of 3 tables. Front: (1) 81.0% at 10, (2) 91.0% at 30 in use." in text
    assert "kan2hls choose NAME --point N" in text


def test_vendor_figures_bring_timing_power_encoder_and_a_row_for_the_cpp(entry, vendor_figures):
    text = render([replace(entry, projects={"fixed": entry.projects["fixed"]})])
    size, cpp, timing, _, encoder = words(text, " fixed")
    assert size[3:] == ["41", "12", "0", "0", "3", "6", "yes", "routed"]
    assert cpp[:2] + cpp[4:] == ["fixed", "C++", "300000", "-", "-", "-", "-", "-", "NO", "csynth"]
    assert timing[1:] == ["3", "500", "6", "2.25", "MISSED", "0.6", "0.01", "3.6"]
    assert encoder[1:] == ["41", "77", "30", "0", "5", "yosys"]
    assert "wine-kan fixed: Cosim is stale." in text


@pytest.mark.parametrize("source", ["moons", "wine", "dry-bean", "mushroom", "cavity"])
def test_the_table_fits_80_columns_beside_the_published_designs(entry, vendor_figures, source):
    long = replace(entry, name="a-long-name-" * 9, model=replace(entry.model, source=source))
    assert max(map(len, render([long], published=True).splitlines())) <= 80


def test_published_rows_are_of_the_same_data_and_carry_source_and_caveat(entry):
    published = as_json(entry, published=True)[3:]
    assert {(row["source"], row["data"]) for row in published} == {("published", "wine")}
    assert [row["lut"] for row in published] == [None, 146_843, 6974, 534, 686]
    assert published[1]["energy_nj"] == pytest.approx(1.349 * 6880)
    text = " ".join(render([entry], published=True).split())
    assert "arXiv 2407.17790" in text
    assert "LUT and FF counts are the reverse" in text
    assert len(as_json(Entry("mine", classifier("my-table")), published=True)) == 3


def test_a_validation_score_is_marked(entry):
    form = replace(entry.model.forms["float"], metrics=Metrics({"validation_error": 0.0123}))
    text = render([Entry("fit", replace(entry.model, forms={"float": form}))])
    assert words(text, " float")[0][1] == "1.2e-2*"
    assert "marked * is from the validation rows" in " ".join(text.split())


def test_names_stay_text_in_every_format(entry):
    named = [Entry("=a|b\x1b[2J<i>\n", entry.model)]
    first = next(csv.DictReader(io.StringIO(render(named, "csv"))))
    assert (first["name"], first["lut"], first["accuracy"]) == ("'" + named[0].name, "", "0.95")
    assert "=a|b\\x1b[2J<i>\\n\n" in render(named)
    assert r"| =a\|b\\x1b\[2J\<i\>\\n | float | 95.0% |" in render(named, "md")


@pytest.mark.parametrize("text", ["=1+1", "+a", "-2+3", "@SUM(A1)", "\t1", "\r=1", " =1", "-"])
def test_what_a_spreadsheet_would_run_gets_an_apostrophe(text):
    assert as_text(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1", "+2.5", "-1e-9", "a=b", "red", ""])
def test_numbers_and_plain_text_are_left_alone(text):
    assert as_text(text) == text


def test_an_unknown_format_is_refused(entry):
    with pytest.raises(InputError, match=r"There is no report format 'pdf'\. Choose from table"):
        render([entry], "pdf")


def test_the_text_formats_load_no_heavy_library():
    heavy = "{'matplotlib', 'sympy', 'torch', 'scipy', 'numba'}"
    program = f"import sys, kan2hls.report.render; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
