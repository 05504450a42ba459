"""From stored models to projects, and the proof and measurement of those."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kan2hls.emit.options import ExportOptions
from kan2hls.errors import InputError, RunError
from kan2hls.model.model import Model
from kan2hls.pipeline.batch import Batch, batch, results
from kan2hls.pipeline.options import check_forms, only, several
from kan2hls.progress import log
from kan2hls.workspace import Workspace

if TYPE_CHECKING:
    from kan2hls.tools.simulate import Proof
    from kan2hls.tools.synthesis import Outcome

Names = str | Iterable[str]


def export(
    names: Names = (),
    form: Names = (),
    force: bool = False,
    workspace: str | Path = ".",
    **options: Any,
) -> list[Path]:
    """Write a project for each model and form. The keywords are the fields of ExportOptions."""
    from kan2hls.emit.project import project_files

    space, settings = Workspace(Path(workspace)), only(ExportOptions, options)
    folders = []
    with batch() as work:
        for name, model, wanted in _designs(space, names, form, work):
            with work.item(f"{name}-{wanted}"):
                files = project_files(name, model, wanted, settings)
                folders.append(space.write_project(name, wanted, files, force))
                results.info("%s", folders[-1])
    return folders


def simulate(
    names: Names = (), form: Names = (), rtl: bool = False, workspace: str | Path = "."
) -> list["Proof"]:
    """Run each project's test bench, and with `rtl` its Verilog too. A disagreement is an error."""
    from joblib import Parallel, delayed

    from kan2hls.tools import simulate as simulator

    space = Workspace(Path(workspace))
    proofs = []

    def prove(name: str, wanted: str, verilog: bool) -> "Proof | None":
        with work.item(f"{name}-{wanted}"), space.lock(name, wanted):
            return simulator.simulate(space.project(name, wanted), verilog)
        return None

    with batch() as work:
        checks = [
            (name, wanted, verilog)
            for name, wanted in _projects(space, names, form, work)
            for verilog in ((False, True) if rtl and wanted == "fixed" else (False,))
        ]
        threads = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
        finished = threads(delayed(prove)(*check) for check in checks)
        for (name, wanted, verilog), proof in zip(checks, finished, strict=True):
            if proof:
                language = "Verilog" if verilog else "C++"
                results.info("%s %s, %s: %s", name, wanted, language, proof.summary)
                proofs.append(proof)
    return proofs


def synthesise(
    names: Names = (), form: Names = (), workspace: str | Path = ".", **options: Any
) -> list["Outcome"]:
    """Measure each project with Yosys or AMD's tools. The keywords are those of SynthOptions."""
    from kan2hls.tools import synthesis

    space, settings = Workspace(Path(workspace)), only(synthesis.SynthOptions, options)
    with batch() as work, ExitStack() as locks:
        projects = _projects(space, names, form, work)
        for project in sorted(projects):  # in one order, so that two commands cannot deadlock
            locks.enter_context(space.lock(*project))
        folders = [space.project(*project) for project in projects]
        outcomes = synthesis.synthesise(folders, settings) if folders else []
        if folders and not outcomes:
            log.info("Nothing to measure: Yosys takes fixed forms, and Vitis was not found.")
        for outcome in outcomes:
            if outcome.error:
                work.errors.append(RunError(str(outcome)))
            else:
                results.info("%s", outcome)
    return outcomes


def _designs(
    space: Workspace, names: Names, forms: Names, work: Batch
) -> list[tuple[str, Model, str]]:
    """Return each model with each of the forms wanted. A model that is named must have one."""
    names, forms = several(names), several(forms)
    check_forms(forms)
    designs = []
    for name in space.names(names):
        with work.item(name):
            model = space.load(name)
            present = [form for form in model.forms if form in (forms or model.forms)]
            if names and not present:
                model.form(forms[0])
            designs += [(name, model, form) for form in present]
    if not designs and not work.errors:
        raise InputError(f"No model has a {forms[0]} form. Train one with --form {forms[0]}.")
    return designs


def _projects(space: Workspace, names: Names, forms: Names, work: Batch) -> list[tuple[str, str]]:
    """Return the name and form of each current project. One from an older model is an error."""
    current, absent = [], []
    for name, model, form in _designs(space, names, forms, work):
        folder = space.project(name, form)
        if space.is_current(name, model, form):
            current.append((name, form))
        elif folder.exists():
            message = f"{folder} is not from the current model. Run `kan2hls export` again."
            work.errors.append(InputError(message))
        else:
            absent.append((name, form))
    exported = {name for name, _ in current}
    for name, form in absent:
        if exported and (name in exported or not names):
            log.info("Passing over %s, which is not exported.", space.project(name, form))
        else:
            message = f"{name} has no project yet. Run `kan2hls export` first."
            work.errors.append(InputError(message))
    return current
