import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kan2hls.errors import InputError
from kan2hls.workspace import RECORD_FILE, Workspace, folder_name

FIRST = {"manifest.json": "1", "rtl/top.v": "first", "rtl/gone.v": "first"}
SECOND = {"manifest.json": "2", "rtl/top.v": "second", "tb/new.txt": "second"}

# Exports SECOND, and is killed just before its Nth operation on the file system.
KILLED_EXPORT = f"""
import os, signal, sys
from pathlib import Path
from kan2hls.workspace import Workspace

space, first, second = Workspace(Path.cwd()), {FIRST!r}, {SECOND!r}
for steps in range(1, 1000):
    space.write_project("m", "fixed", first, force=False)
    if not (child := os.fork()):
        left = iter(range(steps - 1, -1, -1))
        def count(event, _):
            if event.startswith(("open", "os.", "shutil.")) and not next(left, 1):
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(count)
        space.write_project("m", "fixed", second, force=False)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    folder = space.project("m", "fixed")
    files = {{str(p.relative_to(folder)): p.read_text() for p in folder.rglob("[!.]*.*")}}
    print(status, "first" if files == first else "second" if files == second else "mixed")
    if not status:
        break
"""


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD_FILE)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def export(tmp_path):
    return lambda files, force=False: Workspace(tmp_path).write_project("m", "fixed", files, force)


@pytest.mark.parametrize(
    "name", ["../up", "..", ".hidden", "a/b", "a\\b", "a%2Fb", "50%", "é $x\n"]
)
def test_any_name_stays_inside_the_workspace_and_is_listed_as_given(name, tmp_path):
    space = Workspace(tmp_path)
    path = space.model_file(name)
    assert path.resolve().parent.parent == tmp_path / "models"
    path.parent.mkdir(parents=True)
    path.touch()
    assert space.names() == [name]


@pytest.mark.parametrize("name", ["", " ", "x" * 201, "caf\udce9"])
def test_a_name_that_no_folder_can_take_is_refused(name):
    with pytest.raises(InputError, match="A model's name has 1 to 200 bytes"):
        folder_name(name)


def test_an_export_drops_its_own_old_files_and_keeps_those_of_others(export):
    folder = export(FIRST)
    (folder / "rtl/mine.v").write_text("mine")
    assert contents(export(SECOND)) == SECOND | {"rtl/mine.v": "mine"}
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("path", ["rtl/top.v", "rtl/gone.v", "tb/new.txt"])
def test_an_edited_file_is_overwritten_only_by_force(export, path):
    folder = export(FIRST)
    (folder / path).parent.mkdir(exist_ok=True)
    (folder / path).write_text("edited")
    with pytest.raises(InputError, match=f"has files that you edited: {path}. .* --force"):
        export(SECOND)
    assert contents(folder) == FIRST | {path: "edited"}
    assert contents(export(SECOND, force=True)) == SECOND


def test_an_unchanged_project_is_left_alone_and_a_deleted_file_comes_back(export):
    folder = export(FIRST)
    inode = folder.stat().st_ino
    assert export(FIRST).stat().st_ino == inode
    (folder / "rtl/top.v").unlink()
    assert contents(export(FIRST)) == FIRST


def test_a_kill_at_any_step_leaves_one_whole_project(tmp_path):
    command = [sys.executable, "-c", KILLED_EXPORT]
    ends = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    killed = -signal.SIGKILL
    assert set(ends.splitlines()) == {f"{killed} first", f"{killed} second", "0 second"}


def test_a_swap_in_two_steps_that_stopped_half_way_is_undone(export, monkeypatch):
    monkeypatch.setattr("ctypes.CDLL", lambda _: None)
    folder = export(FIRST)
    (folder / "notes.txt").write_text("mine")
    folder.rename(folder.with_name(".m-fixed.old"))
    assert contents(export(SECOND)) == SECOND | {"notes.txt": "mine"}


def test_exports_at_once_do_not_mix(export):
    with ThreadPoolExecutor(4) as threads:
        folders = list(threads.map(export, [FIRST, SECOND] * 6))
    assert contents(folders[0]) in (FIRST, SECOND)


def test_a_long_wait_for_a_project_is_announced(export, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("kan2hls.workspace.QUIET_WAIT_S", 0)
    caplog.set_level("INFO", "kan2hls")
    with ThreadPoolExecutor() as threads, Workspace(tmp_path).lock("m", "fixed"):
        waiting = threads.submit(export, FIRST)
        deadline = time.monotonic() + 10
        while not caplog.messages and time.monotonic() < deadline:
            time.sleep(0.01)
        assert caplog.messages == ["Waiting for other work on m (fixed)"] and not waiting.done()
    assert contents(waiting.result()) == FIRST
