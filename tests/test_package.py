"""The wheel holds all that the commands read, so that it works far from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

import kan2hls

ROOT = Path(__file__).parent.parent


def test_the_wheel_exports_and_reports_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    zipfile.ZipFile(wheel).extractall(site)
    for folder in ("templates", "datasets"):
        shipped = {path.name for path in (site / "kan2hls" / folder).rglob("*")}
        assert shipped == {path.name for path in (ROOT / folder).rglob("*")}

    kan2hls.train_all("wine", model="kan", form="float", epochs=1, workspace=tmp_path)
    program = "import kan2hls as k; k.export(); k.write_page(published=True); print(k.__file__)"
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith(str(site)), done.stderr
    assert (tmp_path / "hls_projects/wine-kan-float/hls/wine_kan.cpp").exists()
    assert "Tran et al." in (tmp_path / "reports/report.html").read_text(encoding="utf-8")
