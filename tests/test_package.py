"""The wheel holds all that the commands read, so that it works far from the checkout."""

import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

import kan2hls
from kan2hls.model import file

ROOT = Path(__file__).parent.parent


def test_the_wheel_exports_and_reports_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    zipfile.ZipFile(wheel).extractall(site)
    for folder in ("templates", "datasets"):
        shipped = {path.name for path in (site / "kan2hls" / folder).rglob("*")}
        assert shipped == {path.name for path in (ROOT / folder).rglob("*")}

    model = file.load(ROOT / "tests/model/version-1.json")
    kan2hls.save(replace(model, reference={}), "old", tmp_path)
    program = "import kan2hls as k; k.export(); k.write_page(published=True); print(k.__file__)"
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith(str(site)), done.stderr
    assert (tmp_path / "hls_projects/old-fixed/rtl/old_top.v").exists()
    assert (tmp_path / "reports/report.html").exists()
