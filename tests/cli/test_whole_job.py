"""From a file to a report, with real training on small data."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
import requests

import kan2hls

COLUMNS = ['a "b" */', "$x [y]", "<script>é", "module"]
CLASSES = ["=1+1", "../int"]
NAME = "../it's $x [y] */ <script>"

HEAT = """
axes: {x: [0, 1], t: [0, 1]}
fields: [u]
equations: [u_t = 0.1 * u_xx]
conditions:
  - {at: {t: 0}, equation: u = sin(pi * x)}
  - {at: {x: 0}, equation: u = 0}
  - {at: {x: 1}, equation: u = 0}
"""


def reported(cli):
    return {row["form"]: row for row in json.loads(cli("report", "--format", "json").stdout)}


def predicted(cli, *arguments):
    return pd.read_csv(io.StringIO(cli("predict", *arguments).stdout))


def test_awkward_names_stay_text_from_the_table_to_the_report(cli, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(200, 4)), columns=COLUMNS)
    table["module"] = random.choice(['"q" \\', "endmodule */", ""], 200)
    positive = table[COLUMNS[:3]].sum(axis=1) + 2 * (table["module"] == "") > 0
    table["@y"] = np.where(positive, *CLASSES)
    table.to_csv("t.csv", index=False)

    quick = ("--effort", "0.02", "--jobs", "1")
    output = cli("run", "t.csv", "--label", "@y", "--name", NAME, *quick).stdout
    assert "Recall: '../int'" in output
    assert {path.name for path in tmp_path.iterdir()} == {"t.csv", "models", "hls_projects"}
    rows = reported(cli)
    assert [(form, row["name"], row["source"]) for form, row in rows.items()] == [
        ("float", NAME, "estimate"),
        ("symbolic", NAME, "estimate"),
        ("fixed", NAME, "yosys"),
    ]
    for form in rows:
        answers = predicted(cli, NAME, "t.csv", "--form", form)["'@y"]
        assert np.mean(answers == np.where(positive, "'=1+1", "../int")) > 0.8

    compile(cli("symbolic", NAME, "--format", "python").stdout, "formulas", "exec")
    assert NAME in list(csv.reader(io.StringIO(cli("report", "--format", "csv").stdout)))[1]
    page = cli("report", "--format", "html").stdout
    assert page == Path("reports/report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "<script>" not in page


def test_a_regression_runs_in_all_forms_and_answers_beyond_its_range(cli):
    x = np.random.default_rng(0).uniform(0, 3, 300)
    pd.DataFrame({"x": x * 1e-9, "y": 1e9 * np.sin(x)}).to_csv("t.csv", index=False)
    assert "Regression of 'y'" in cli("train", "t.csv", "--label", "y", "--test-size", "0").stderr
    cli("export")
    cli("sim", "--form", "fixed")
    Path("new.csv").write_text("x\n1e-9\n1\n")
    for form in ("float", "symbolic", "fixed"):
        inside, outside = predicted(cli, "t-kan", "new.csv", "--form", form).y / 1e9
        assert abs(inside - np.sin(1)) < 0.02 and abs(outside) < 5


def test_run_on_a_pde_file_leaves_a_solution_and_its_plots(cli):
    Path("heat.yaml").write_text(HEAT)
    cli("run", "heat.yaml", "--form", "float", "--rank", "1", "--grid", "8")
    Path("points.csv").write_text("t,x\n1,0.5\n")
    assert abs(predicted(cli, "heat-spikan", "points.csv").u[0] - np.exp(-0.1 * np.pi**2)) < 1e-3
    assert list(Path("reports/heat-spikan").glob("*.png"))


def test_an_imported_model_predicts_as_its_source_did(cli):
    import torch

    torch.manual_seed(0)
    source = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.ReLU(), torch.nn.Linear(4, 1))
    torch.save(source.state_dict(), "net.pt")
    table = pd.DataFrame({"id": np.arange(100.0), "same": 2.0, "x": np.linspace(-1, 1, 100)})
    table["y"] = source(torch.tensor(table.to_numpy(np.float32))).detach().numpy()
    table.to_csv("t.csv", index=False)
    options = ("--data", "t.csv", "--label", "y", "--activation", "relu", "--form", "float")
    cli("import", "net.pt", *options)
    np.testing.assert_allclose(predicted(cli, "net-mlp", "t.csv").y, table.y, atol=1e-4)


def test_run_takes_a_checkpoint_to_a_proven_project_and_its_outputs_tell_the_task(cli):
    import torch

    table = pd.DataFrame({"x": np.linspace(-1, 1, 200), "stars": np.arange(200) // 40})
    table.assign(kind=np.arange(200) // 5).to_csv("t.csv", index=False)
    for name, outputs in (("one", 1), ("forty", 40)):
        torch.save(torch.nn.Sequential(torch.nn.Linear(1, outputs)).state_dict(), f"{name}.pt")
    rows = "--data t.csv --form float"
    output = cli(*f"run one.pt {rows} --label stars --ignore kind".split()).stdout
    assert "one-mlp float, C++: " in output and not kan2hls.load("one-mlp").schema.classes
    cli(*f"import forty.pt {rows} --label kind --ignore stars".split())
    assert len(kan2hls.load("forty-mlp").schema.classes) == 40
    refusal = cli(*f"import forty.pt {rows} --label x --ignore kind".split(), status=2).stderr
    assert "Give one --label for each" in refusal


def test_a_failed_download_does_not_stop_the_other_sources(cli, tmp_path, monkeypatch):
    def offline(*_):
        raise requests.ConnectionError

    monkeypatch.setenv("KAN2HLS_DATA", str(tmp_path))
    monkeypatch.setattr(pooch, "retrieve", offline)
    result = cli("train", "mushroom", "wine", "--form", "float", status=1)
    assert result.stderr.count("Could not download mushroom_cleaned.csv") == 1
    assert kan2hls.load("wine-kan").form("float").network.shape == (13, 4, 3)
    assert kan2hls.load("wine-mlp").form("float").network.shape == (13, 32, 8, 3)
