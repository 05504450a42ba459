"""Real processes that are killed, or that run at once."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import kan2hls

# Runs a command, and is killed as it first opens or renames a path that holds the given text.
KILLED = """
import os, signal, sys
from kan2hls.cli import main

event, text, *arguments = sys.argv[1:]
def watch(happening, details):
    if happening == event and text in str(details[0]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
main(arguments)
"""


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize(
    ("moment", "command", "folder"),
    [
        (
            "os.rename model.json",
            "train wine --name sensor --form float --epochs 1",
            "models/sensor",
        ),
        ("open .new/rtl", "export --form fixed --clock 400", "hls_projects/sensor-fixed"),
    ],
)
def test_a_kill_leaves_the_earlier_result_whole_and_the_next_run_tidies_up(
    cli, sensor, moment, command, folder
):
    cli("export", "--form", "fixed")
    before, paths = snapshot(folder), set(Path().rglob("*"))
    killed = subprocess.run([sys.executable, "-c", KILLED, *moment.split(), *command.split()])
    assert killed.returncode == -signal.SIGKILL
    assert snapshot(folder) == before
    cli(*command.split())
    assert snapshot(folder) != before
    assert set(Path().rglob("*")) == paths


def test_commands_at_once_leave_a_model_and_a_project_that_agree(cli, sensor):
    commands = [f"export --form fixed --clock {mhz}" for mhz in (100, 400, 800)]
    commands.append("choose sensor --point 3")
    running = [subprocess.Popen([sys.executable, "-m", "kan2hls", *c.split()]) for c in commands]
    assert [process.wait() for process in running] == [0] * len(commands)
    assert kan2hls.load("sensor").form("fixed").metrics.lut == 30
    cli("sim")
    cli("export", "--form", "fixed")  # no file counts as edited, so none is from another export
