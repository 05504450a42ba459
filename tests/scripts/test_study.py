"""The scripts behind docs/study.md and docs/speed.md, on tiny settings."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import kan2hls
from tests.support.reports import classifier

ROOT = Path(__file__).parents[2]


def script(name, *arguments):
    command = [sys.executable, ROOT / "scripts" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def table(page, part):
    """Return the cells between a page's marks, without the header."""
    lines = page.read_text(encoding="utf-8").split(f"<!-- {part} -->")[1].strip().splitlines()
    return [line.strip("| ").split(" | ") for line in lines[2:]]


@pytest.fixture
def workspace(tmp_path):
    """Hold a KAN whose front ends at 91% and 30 LUT, and an MLP's at 81% and 10."""
    model = classifier()
    kan2hls.save(model, "wine-kan", tmp_path)
    forms = {"float": model.forms["float"], "fixed": model.front[0]}
    kan2hls.save(
        replace(model, kind="mlp", forms=forms, front=model.front[:1]), "wine-mlp", tmp_path
    )
    return tmp_path


def test_the_study_reuses_a_workspace_and_rewrites_only_its_tables(workspace):
    page = Path(shutil.copy(ROOT / "docs/study.md", workspace))
    options = ["--workspace", workspace, "--only", "wine", "--write", page]
    done = script("reproduce.py", "software", "crossover", *options)
    assert done.returncode == 0, done.stderr
    assert "Training" not in done.stderr
    kan, mlp = table(page, "software")
    assert kan[3:6] == ["95.0% (98.4%)", "95.0% (97.3%)", "2.5 (198)"]
    assert mlp[4] == "-"
    assert table(page, "crossover")[0] == ["wine", "90.5%", "90.0% at 30 LUT", "not reached", "-"]

    def prose(path):
        marked = r"(?s)(<!-- (software|crossover) -->).*\1"
        return re.sub(marked, "", path.read_text(encoding="utf-8"))

    assert prose(page) == prose(ROOT / "docs/study.md")


def test_a_page_without_its_marks_is_left_alone(workspace):
    page = workspace / "page.md"
    page.write_text("Mine\n")
    options = ["--workspace", workspace, "--only", "wine", "--write", page]
    done = script("reproduce.py", "crossover", *options)
    assert "needs the line <!-- crossover --> twice" in done.stderr
    assert (done.returncode, page.read_text()) == (1, "Mine\n")


def test_the_speed_benchmark_sets_the_peers_beside_us(tmp_path):
    page = Path(shutil.copy(ROOT / "docs/speed.md", tmp_path))
    done = script("benchmark_speed.py", "pass", "--quick", "--write", page)
    assert done.returncode == 0, done.stderr
    lines = table(page, "pass")
    assert len(lines) == 4
    for _, _, ours, _, inkan, _, ratio in lines:
        assert float(ratio[:-1]) == pytest.approx(float(inkan) / float(ours), rel=0.02)
