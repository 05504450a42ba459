"""The driver, against a stand-in for AMD's launchers. No figure here is one of our designs'."""

import logging
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from kan2hls.errors import InputError
from kan2hls.tools import yosys
from kan2hls.tools.figures import figures
from kan2hls.tools.synthesis import SynthOptions, synthesise
from tests.support.projects import edit, export, sensor_model

STAND_IN = Path(__file__).parents[1] / "support/stand_in.tcl"
VARIABLES = ("XILINX_HLS", "XILINX_VITIS", "XILINX_VIVADO")


@dataclass
class Tools:
    """Stand-in launchers, in a folder that is on PATH."""

    folder: Path
    monkeypatch: pytest.MonkeyPatch

    def install(self, name, folder=None):
        launcher = (folder or self.folder) / name
        launcher.parent.mkdir(parents=True, exist_ok=True)
        launcher.write_text(f'#!/bin/sh\nexec tclsh {shlex.quote(str(STAND_IN))} {name} "$@"\n')
        launcher.chmod(0o755)
        return launcher

    def misbehave(self, *faults, compiler=False):
        """Compiling takes a second, so only the tests about it do."""
        faults += () if compiler else ("no_compiler",)
        self.monkeypatch.setenv("STAND_IN_FAULTS", " ".join(faults))

    def calls(self, command):
        lines = (self.folder / "calls").read_text().splitlines()
        return [line.split()[1:] for line in lines if line.split()[0] == command]

    def hanging(self, count=1):
        """Wait until `count` stand-ins hang, and return them with their helpers."""
        deadline = time.monotonic() + 60
        while len(self.calls("hanging")) < count:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return [int(pid) for line in self.calls("hanging") for pid in line]


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """Hide any real installation."""
    real = ("vitis_hls", "vitis-run", "vivado")
    path = [f for f in os.get_exec_path() if not any(Path(f, name).exists() for name in real)]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "my tools"), *path]))
    for variable in VARIABLES:
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def tools(bare, tmp_path, monkeypatch, outside_data, lacking):
    if not shutil.which("tclsh"):
        lacking("needs tclsh")
    tools = Tools(tmp_path / "my tools", monkeypatch)
    tools.install("vitis_hls")
    tools.install("vivado")
    tools.misbehave()
    (tools.folder / "calls").touch()
    monkeypatch.setenv("STAND_IN_REPORTS", str(outside_data("../vendor-reports")))
    monkeypatch.setenv("STAND_IN_CALLS", str(tools.folder / "calls"))
    return tools


def project(tmp_path, form="float", **options):
    folder = tmp_path / "my designs [$1]" / form
    export(folder, sensor_model(), form, **options)
    return folder


def run(folder, tool="vitis", **options):
    (outcome,) = synthesise([folder], SynthOptions(tool, **options))
    return outcome


def sources(folder):
    return [(row.design, row.source) for row in figures(folder)]


def assert_ended(pids):
    deadline = time.monotonic() + 10
    for pid in pids:
        try:
            while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.02)
        except psutil.NoSuchProcess:
            pass


@pytest.mark.parametrize(("launcher", "form"), [("vitis_hls", "float"), ("vitis-run", "fixed")])
def test_either_launcher_simulates_and_synthesises(tools, tmp_path, caplog, launcher, form):
    (tools.folder / "vitis_hls").unlink()
    tools.install(launcher)
    tools.misbehave(compiler=True)
    folder = project(tmp_path, form, clock_mhz=250)
    with caplog.at_level(logging.INFO, "kan2hls"):
        outcome = run(folder)
    assert str(outcome) == f"{form} C++: 84487 LUT, 36536 FF, 304 DSP, 2 BRAM_18K (csynth)"
    assert tools.calls("set_part") == [["xczu7ev-ffvc1156-2-e"]]
    assert tools.calls("create_clock") == [["-period", "4", "-name", "default"]]
    assert tools.calls("cosim_design") == tools.calls("export_design") == []
    assert f"{form}: csynth_design" in caplog.messages
    assert "Running: csim_design" in (folder / "logs/vitis.log").read_text()

    *verilog, row = figures(folder)
    assert [row.source for row in verilog] == ["estimate"] * (form == "fixed")
    assert (row.design, row.source, row.latency, row.interval) == ("hls", "csynth", 2273, 2274)
    assert (row.fits, row.timing_met, row.power_w, row.energy_nj) == (True, True, None, None)


def test_a_failing_test_bench_shows_the_tools_error(tools, tmp_path):
    tools.misbehave(compiler=True)
    folder = project(tmp_path, "fixed")
    (folder / "tb/testbench.cpp").write_text("int main() { return 1; }")
    assert run(folder).error.splitlines() == [
        "it ended with status 1.",
        "    ERROR: [SIM 211-100] CSim failed with errors.",
        f"The whole log is {folder}/logs/vitis.log",
    ]


@pytest.mark.parametrize("line", ["config_magic", "config_compile -magic 1"])
def test_the_stand_in_rejects_what_is_not_documented(tools, tmp_path, line):
    folder = project(tmp_path)
    (folder / "directives.tcl").write_text(line)
    assert "magic" in run(folder).error


def test_implementation_gives_routed_size_timing_and_power(tools, tmp_path):
    folder = project(tmp_path)
    outcome = run(folder, cosim=True, impl=True)
    assert tools.calls("export_design") == [["-format", "ip_catalog", "-flow", "impl"]]
    assert "misses timing" in str(outcome)
    (row,) = figures(folder)
    assert (row.source, row.lut, row.bram_18k, row.timing_met) == ("routed", 13140, 15, False)
    assert (row.power_w, row.dynamic_power_w, row.achieved_ns) == (0.512, 0.29, 15.303)
    assert row.energy_nj == pytest.approx(0.512 * 2273 * 10)


def test_power_comes_from_the_checkpoint_if_vitis_reports_none(tools, tmp_path, caplog):
    tools.misbehave("no_power")
    folder = project(tmp_path)
    assert run(folder, impl=True).figures.power_w == 0.817
    (tools.folder / "vivado").unlink()
    row = run(folder, impl=True, force=True).figures
    assert (row.source, row.power_w) == ("routed", None)
    assert "the power stays unknown" in caplog.text


def test_an_overfull_design_is_reported_as_such(tools, tmp_path):
    tools.misbehave("overfull")
    folder = project(tmp_path, "fixed")
    assert "does not fit the chip" in str(run(folder))
    assert figures(folder)[1].fits is False
    assert run(folder, "vivado").error.startswith("the design does not fit the chip.")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("crash:csynth_design", "before the end of its script, though with status 0"),
        ("crash:export_design", "before the end of its script, though with status 0"),
        ("no_report", "There is no report solution1/syn/report/demo_kan_csynth.xml"),
        ("quiet_error", "its log has errors.\n    ERROR: [HLS 214-194] Undefined function"),
        ("cosim_fails", "The co-simulation report says Fail"),
    ],
)
def test_an_earlier_result_neither_hides_a_failure_nor_is_lost(tools, tmp_path, fault, message):
    folder = project(tmp_path)
    earlier = run(folder).figures
    tools.misbehave(fault)
    outcome = run(folder, cosim=True, package=True)
    assert outcome.figures is None
    assert message in outcome.error
    assert figures(folder) == [earlier]


def test_a_hang_ends_at_the_time_limit_with_all_its_processes(tools, tmp_path):
    tools.misbehave("hang:open_project")
    assert run(project(tmp_path), timeout=2).error.startswith("it was ended after 2 s")
    assert_ended(tools.hanging())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda n: n.name)
def test_an_interrupt_ends_every_project_that_runs_in_parallel(tools, tmp_path, number):
    tools.misbehave("hang:csynth_design")
    folders = [project(tmp_path / name) for name in "abc"]
    program = (
        "import sys, pathlib, signal; from kan2hls.tools.synthesis import *\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "synthesise(map(pathlib.Path, sys.argv[1:]), SynthOptions('vitis', jobs=2, timeout=60))"
    )
    with subprocess.Popen([sys.executable, "-c", program, *folders]) as driver:
        pids = tools.hanging(2)
        driver.send_signal(number)
        assert driver.wait(30) != 0
    assert_ended(pids)
    assert len(tools.calls("vitis_hls")) == 2


def test_only_what_has_changed_is_built_again(tools, tmp_path):
    folder = project(tmp_path)
    assert not run(folder, impl=True).unchanged
    assert run(folder).unchanged
    assert run(folder, package=True).unchanged
    assert len(tools.calls("vitis_hls")) == 1
    outcome = run(folder, cosim=True)
    assert (outcome.unchanged, outcome.figures.source) == (False, "routed")
    assert not run(folder, force=True).unchanged


@pytest.mark.parametrize("file", ["hls/demo_kan.cpp", "hls/demo_kan.h", "directives.tcl"])
def test_figures_of_an_edited_source_are_left_out(tools, tmp_path, file):
    folder = project(tmp_path)
    run(folder)
    edit(folder / file, "\n", "\n\n")
    (row,) = figures(folder)
    assert row.source == "estimate"
    assert row.notes[0].startswith("The build in vitis_project/ is unfinished or of other sources.")
    assert not run(folder).unchanged


def test_a_project_builds_alone_and_is_picked_up_until_the_next_export(tools, tmp_path):
    folder = project(tmp_path, "fixed")
    away = shutil.copytree(folder, tmp_path / "away")
    (away / "steps.tcl").write_text("set steps {impl}")
    subprocess.run(["vitis_hls", "-f", "away/run_hls.tcl"], cwd=tmp_path, check=True)
    subprocess.run(["vivado", "-mode", "batch", "-source", "run_vivado.tcl"], cwd=away, check=True)
    shutil.copytree(away, folder, dirs_exist_ok=True, copy_function=shutil.copy)
    assert sources(folder) == [("verilog", "routed"), ("hls", "routed")]
    project(tmp_path, "fixed", clock_mhz=101)
    assert sources(folder) == [("verilog", "estimate")]


def test_vivado_routes_the_verilog(tools, tmp_path):
    folder = project(tmp_path, "fixed", clock_mhz=300)
    outcomes = synthesise([project(tmp_path), folder], SynthOptions("vivado"))
    assert [outcome.error for outcome in outcomes] == [None]
    assert tools.calls("create_clock") == [["-period", "3.333", "-name", "clk", "clk"]]
    (row,) = figures(folder)
    assert (row.design, row.source, row.lut, row.ff) == ("verilog", "routed", 2828, 1136)
    assert (row.clock_mhz, row.timing_met, row.achieved_ns) == (300, False, 3.465)
    assert row.dynamic_energy_nj == pytest.approx(0.224 * row.latency / 0.3)

    edit(folder / "constraints.xdc", "3.333", "2")
    assert sources(folder) == [("verilog", "estimate")]
    assert run(folder, "vivado").figures.clock_mhz == 500


@pytest.mark.parametrize("way", ["XILINX_HLS", "XILINX_VITIS", "installation", "program"])
def test_a_launcher_that_is_not_on_the_path(tools, tmp_path, monkeypatch, way):
    (tools.folder / "vitis_hls").unlink()
    home = tmp_path / "AMD 2025"
    places = {"installation": home, "program": tools.install("vitis-run", home / "bin")}
    if way not in places:
        monkeypatch.setenv(way, str(home))
    assert run(project(tmp_path), launcher=places.get(way)).figures.source == "csynth"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"tool": "vitis"},
            r"no vitis_hls or vitis-run .* Install AMD Vitis.* Yosys needs nothing",
        ),
        ({"impl": True}, "Install AMD Vitis HLS"),
        ({"tool": "vivado"}, "Install AMD Vivado"),
        ({"tool": "vitis", "launcher": Path("absent")}, "--launcher absent is neither a program"),
        ({"tool": "yosys"}, "--tool yosys takes Verilog, which only fixed forms have"),
        ({"tool": "yosys", "cosim": True}, "are steps of Vitis"),
        ({"tool": "quartus"}, "There is no tool 'quartus'"),
        ({"jobs": 0}, "must be above zero"),
    ],
)
def test_what_cannot_run_says_why(bare, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        synthesise([project(tmp_path)], SynthOptions(**options))


def test_yosys_measures_with_and_without_the_encoder(bare, tmp_path):
    folder = project(tmp_path, "fixed", input_formats=("s16",))
    assert figures(folder)[0].with_encoder.source == "estimate"
    (outcome,) = synthesise([folder, project(tmp_path)])
    (row,) = figures(folder)
    assert row == outcome.figures
    assert (row.source, row.fits, row.interval, row.timing_met) == ("yosys", True, 1, None)
    assert row.lut == yosys.measure("demo_kan", [folder / "rtl/demo_kan.v"]).lut
    assert row.with_encoder.lut > row.lut
    assert run(folder, "yosys").unchanged

    edit(folder / "rtl/demo_kan.v", "endmodule", "")
    assert sources(folder) == [("verilog", "estimate")]
    assert "Yosys failed" in run(folder, "yosys").error
