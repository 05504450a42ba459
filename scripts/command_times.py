"""The part of benchmark_speed.py that times each command, and its library call, by the clock."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import kan
import pandas as pd
from pages import Table
from sklearn.datasets import make_classification

import kan2hls
from kan2hls.report.sections import UNKNOWN, number
from kan2hls.tools.reports import parse

EFFORT = 0.05
# Work is timed up to three times, until this much is spent on it, and the best time counts.
REPEAT_SECONDS = 2.0

Call = Callable[[], object]


def commands(sizes: Sequence[tuple[int, int]], report: Path | None) -> Table:
    """Time every command on a generated table of each size, in a workspace of its own."""
    seconds: dict[str, list[str]] = {}
    for rows, columns in sizes:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            _write_inputs(rows, columns)
            for line, call in _work(report):
                arguments = [str(report) if word == "REPORT" else word for word in line.split()]
                program = [Path(sys.executable).with_name("kan2hls"), *arguments]
                command = partial(subprocess.run, program, check=True, capture_output=True)
                timed = [_seconds(command), _seconds(call) if call else UNKNOWN]
                seconds.setdefault(line, []).extend(timed)
    kinds = ("command", "library")
    yield "kan2hls", *(f"{rows:,} x {columns}, {kind}" for rows, columns in sizes for kind in kinds)
    for line, cells in seconds.items():
        yield line, *cells


def _write_inputs(rows: int, columns: int) -> None:
    x, y = make_classification(
        rows, columns, n_informative=min(columns, 8), n_redundant=0, n_classes=3, random_state=rows
    )
    pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv("table.csv", index=False)
    kan.KAN([columns, 4, 3], seed=0, auto_save=False).saveckpt("peer")


def _work(report: Path | None) -> Iterator[tuple[str, Call | None]]:
    """Yield each command with the call that does the same. Each may use what earlier ones made."""
    name, table = "table-kan", "table.csv"
    train = partial(kan2hls.train_all, [table], labels="y")

    def import_model() -> None:
        kan2hls.save(kan2hls.import_model("peer", table, labels="y", form="float"), "peer")

    def predict(form: str) -> None:
        kan2hls.predict(kan2hls.load(name), table, form)

    yield "--help", None
    yield (
        f"run {table} --label y --form float --name once",
        partial(kan2hls.run, [table], name="once", labels="y", form="float"),
    )
    yield f"import peer --data {table} --label y --form float --name peer", import_model
    yield f"train {table} --label y --form float", partial(train, form="float")
    yield f"train {table} --label y --effort {EFFORT}", partial(train, effort=EFFORT)
    yield f"symbolic {name}", lambda: kan2hls.formulas(kan2hls.load(name))
    for form in ("float", "symbolic", "fixed"):
        yield f"predict {name} {table} --form {form}", partial(predict, form)
    yield f"export {name}", partial(kan2hls.export, name)
    yield f"sim {name} --rtl", partial(kan2hls.simulate, name, rtl=True)
    synthesise = partial(kan2hls.synthesise, name, tool="yosys", force=True)
    yield f"synth {name} --tool yosys --force", synthesise
    yield f"report {name}", partial(kan2hls.make_report, name)
    yield f"report {name} --format html", partial(kan2hls.write_page, name)
    yield f"choose {name} --point 1", partial(kan2hls.choose, name, 1)
    if report:
        yield "inspect REPORT", partial(parse, report)


def _seconds(work: Call) -> str:
    times: list[float] = []
    while len(times) < 3 and sum(times) < REPEAT_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return number(min(times))
