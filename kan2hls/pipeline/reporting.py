"""The report on a workspace."""

from collections.abc import Iterable
from pathlib import Path

from kan2hls.files import write_atomically
from kan2hls.pipeline.batch import results
from kan2hls.pipeline.options import several
from kan2hls.progress import log
from kan2hls.report.render import render
from kan2hls.report.rows import Entry
from kan2hls.workspace import Workspace, folder_name


def make_report(
    names: str | Iterable[str] = (),
    format: str = "table",
    published: bool = False,
    workspace: str | Path = ".",
) -> str:
    """Return the comparison of the models as a table, or as JSON, CSV, Markdown or HTML."""
    space = Workspace(Path(workspace))
    return render([_entry(space, name) for name in space.names(several(names))], format, published)


def write_page(
    names: str | Iterable[str] = (), published: bool = False, workspace: str | Path = "."
) -> Path:
    """Write the HTML report into the workspace."""
    path = Workspace(Path(workspace)).reports / "report.html"
    write_atomically(path, make_report(names, "html", published, workspace))
    log.info("Wrote %s", path)
    return path


def write_plots(name: str, workspace: str | Path = ".") -> list[Path]:
    """Write a model's plots as PNG files into the workspace."""
    from kan2hls.report.plots import save_plots

    space = Workspace(Path(workspace))
    paths = save_plots(space.load(name), space.reports / folder_name(name))
    for path in paths:
        results.info("%s", path)
    return paths


def _entry(space: Workspace, name: str) -> Entry:
    model = space.load(name)
    return Entry(name, model, {form: space.project(name, form) for form in model.forms})
