"""The commands after training, on a model that is made by hand."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kan2hls
from kan2hls.circuit.inference import predict
from kan2hls.cli import main
from tests.support.projects import as_model, mlp

HEAVY = {"torch", "scipy", "sympy", "pandas", "sklearn", "numba", "matplotlib"}


def loaded_by(*arguments):
    """Return the packages that a command imports."""
    command = [sys.executable, "-X", "importtime", "-m", "kan2hls", *arguments]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return set(re.findall(r"\| +(\w+)", trace))


def figures(cli, form):
    return next(
        row for row in json.loads(cli("report", "--format", "json").stdout) if row["form"] == form
    )


@pytest.mark.parametrize("command", main.commands)
def test_each_command_has_an_example_in_its_help(cli, command):
    assert re.search(rf"Examples?:\n +kan2hls {command} ", cli(command, "--help").stdout)


def test_the_version_is_printed(cli):
    assert cli("--version").stdout == f"kan2hls, version {kan2hls.__version__}\n"


def test_quick_commands_load_only_what_they_need(sensor):
    assert not loaded_by("--help") & {"numpy", *HEAVY}
    assert not loaded_by("export") & {"torch", "pandas", "sklearn", "matplotlib"}
    assert not loaded_by("report") & HEAVY


@pytest.mark.parametrize("form", ["float", "fixed"])
def test_predict_matches_columns_by_name_and_takes_raw_cells(cli, sensor, form):
    Path("t.csv").write_text("note,unused,drift,valve,flow\nx,0,1e9,stuck,\ny,1,-40,low,480.5\n")
    values = np.array([[np.nan, 3, 1e9, 0], [480.5, 0, -40, 1]])
    expected = [sensor.schema.classes[i] for i in predict(sensor.schema, sensor.form(form), values)]
    assert cli("predict", "sensor", "t.csv", "--form", form).stdout.split() == ["label", *expected]


def test_predict_prints_numbers_in_full_and_guards_text(cli):
    model = as_model(mlp((1, 2)), outputs=("=1+1", "v"))
    kan2hls.save(model, "m")
    Path("t.csv").write_text("column 0\n0.1\n")
    u, v = model.form("float").network(np.array([[0.1]]))[0].tolist()
    assert cli("predict", "m", "t.csv").stdout == f"'=1+1,v\n{u!r},{v!r}\n"


def test_sim_passes_on_an_export_and_fails_on_a_disagreement(cli, sensor):
    assert cli("export", "--form", "fixed").stdout == "hls_projects/sensor-fixed\n"
    assert cli("sim").stdout.startswith("sensor fixed, C++: ")
    vectors = Path("hls_projects/sensor-fixed/tb/vectors.txt")
    vectors.write_text(re.sub(r" [01]$", " 2", vectors.read_text(), flags=re.MULTILINE))
    assert "sensor-fixed" in cli("sim", status=1).stderr
    assert "tb/vectors.txt" in cli("export", "--clock", "200", status=2).stderr
    cli("export", "--clock", "200", "--force")
    assert (
        json.loads(Path("hls_projects/sensor-fixed/manifest.json").read_text())["clock_mhz"] == 200
    )


def test_a_stale_project_is_neither_simulated_nor_reported(cli, sensor):
    cli("export", "--form", "fixed")
    assert figures(cli, "fixed")["source"] == "estimate"
    cli("choose", "sensor", "--point", "1")
    assert figures(cli, "fixed")["latency"] is None
    for command in ("sim", "synth"):
        assert "sensor-fixed is not from the current model" in cli(command, status=2).stderr


def test_a_budget_chooses_from_the_front_by_validation_and_not_by_test_rows(cli, sensor):
    assert "20 LUT" in cli("choose", "sensor", "--lut-budget", "25").stdout
    assert kan2hls.load("sensor").form("fixed").metrics.lut == 20


def test_a_damaged_model_does_not_stop_the_export_of_another(cli, sensor):
    kan2hls.save(sensor, "broken").write_text("{")
    assert "model.json is damaged" in cli("export", "--form", "fixed", status=2).stderr
    assert Path("hls_projects/sensor-fixed/manifest.json").exists()


def test_inspect_prints_json(cli, outside_data):
    report = outside_data("../vendor-reports/2020.2-gaussian/csynth.xml")
    assert json.loads(cli("inspect", str(report)).stdout)["lut"] > 0


def test_a_name_cannot_steer_the_terminal(cli, sensor):
    kan2hls.save(sensor, "a\x1b]0;b")
    assert cli("choose", "a\x1b]0;b", "--point", "1").stdout.startswith(r"a\x1b]0;b fixed: ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("export sensr", "There is no model 'sensr'. Choose one of 'sensor'."),
        ("export --form symbolic", "No model has a symbolic form."),
        ("export sensor --form symbolic", "This model has no symbolic form, only float, fixed."),
        ("sim hls_projects/sensor-fixed", "That is a project: name 'sensor', with --form fixed."),
        ("export --clock 0", "--clock is 0."),
        ("sim", "sensor has no project yet. Run `kan2hls export` first."),
        ("predict sensor absent.csv", "Cannot read absent.csv: No such file or directory."),
        ("choose sensor --point 4", "--point with one of 1 (10 LUT), 2 (20 LUT), 3 (30 LUT)."),
        ("choose sensor --lut-budget 9", "No stored point fits 9 LUT, as the smallest takes 10."),
        ("train mooons", "mooons is neither a file nor built in. Did you mean moons?"),
        ("train moons wine --name m", "moons and wine would both be saved as 'm'."),
        ("train wine --shape 13,x", "'x' is not a valid integer."),
        ("train wine --effort nan", "--effort is nan. Give a number above 0."),
        ("train wine --rank 3", "--rank does not apply to a table."),
        ("train wine --model mlp --grid 3", "--grid does not apply to an MLP"),
        ("train wine --model spikan", "--model spikan does not apply to a table."),
        ("train wine --model mlp --form symbolic", "An MLP has no symbolic form."),
        ("train wine --tolerance 0.1", "--tolerance does not apply to a classifier"),
        ("train wine --form float --lut-budget 9", "--lut-budget does not apply without the fixed"),
        ("run wine --prune", "To import a model, name one checkpoint, and its table with --data."),
        ("run m.pt --data t.csv --grid 3", "--grid does not apply to an imported model."),
        ("train helmholtz --label u", "--label does not apply to a PDE."),
    ],
)
def test_a_mistake_ends_in_status_2_and_a_message(cli, sensor, arguments, message):
    assert message in cli(*arguments.split(), status=2).stderr


@pytest.mark.parametrize("entry", ["estimate", "hls"])
def test_a_manifest_with_an_emptied_entry_is_not_trusted(cli, sensor, entry):
    cli("export", "--form", "fixed")
    path = Path("hls_projects/sensor-fixed/manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {entry: {}}))
    assert "Left out the figures" in cli("report").stderr
    assert "Run `kan2hls export` again" in cli("sim", "--form", "fixed", status=2).stderr


def test_a_stray_word_stops_training_before_it_replaces_a_model(cli):
    arguments = "train wine --form float --ignore ash hue"
    assert "An option takes one value: repeat it" in cli(*arguments.split(), status=2).stderr
    assert not Path("models").exists()


def test_an_empty_workspace_says_what_to_do_and_stays_empty(cli):
    assert "Run `kan2hls train` first" in cli("report", status=2).stderr
    assert not list(Path().iterdir())


def test_a_fault_of_the_file_system_is_a_message(cli, sensor):
    Path("hls_projects").write_text("in the way")
    assert "hls_projects" in cli("export", status=1).stderr
