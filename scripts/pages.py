"""What the scripts that fill in a page of docs/ share."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median

import click

from kan2hls.files import write_atomically
from kan2hls.report.text import markdown_table

# The header, then the lines.
Table = Iterable[Sequence[str]]

write_option = click.option(
    "--write",
    "page",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also put the tables into this page of docs/.",
)


def publish(part: str, table: Table, page: Path | None, labels: int = 1) -> None:
    """Print a table, and put it between the page's two marks `<!-- part -->`."""
    header, *lines = table
    text = markdown_table(header, lines, labels)
    print(f"{part}\n\n{text}\n", flush=True)
    if page:
        mark = f"<!-- {part} -->"
        pieces = re.split(f"(?m)^{mark}$", page.read_text(encoding="utf-8"))
        if len(pieces) != 3:
            raise click.ClickException(f"{page} needs the line {mark} twice, around the table.")
        write_atomically(page, f"{pieces[0]}{mark}\n\n{text}\n\n{mark}{pieces[2]}")


def cpu_seconds(work: Callable[[], object], at_least: float = 0.0) -> float:
    """Return the median CPU time of calls that together take `at_least` seconds."""
    times: list[float] = []
    while not times or sum(times) < at_least:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return median(times)
