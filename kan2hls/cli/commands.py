"""The commands. Their docstrings are their help; `\\b` keeps click from wrapping an example."""

import json
import sys
from pathlib import Path
from typing import Any

import click

import kan2hls
from kan2hls.cli import options
from kan2hls.cli.options import choice, flag, option
from kan2hls.cli.terminal import Commands
from kan2hls.model import FORMS


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(kan2hls.__version__, prog_name="kan2hls")
def main() -> None:
    """Turn Kolmogorov-Arnold networks into small, verified FPGA circuits.

    Everything is kept in the current folder, under models/, hls_projects/ and reports/.

    \b
    Example:
      kan2hls run moons
    """


@main.command()
@options.training
@option("--data TABLE", "Import SOURCE, a checkpoint, with these rows.")
@options.importing
@options.exporting
def run(**keywords: Any) -> None:
    """Train, export, simulate, synthesise and report.

    SOURCE is as for `train`, or with --data as for `import`. Synthesis uses the tools at hand.

    \b
    Examples:
      kan2hls run moons wine
      kan2hls run data.csv --label y --lut-budget 200
      kan2hls run model/0.1 --data data.csv --label y
      kan2hls run helmholtz
    """
    kan2hls.run(**keywords)


@main.command()
@options.training
def train(**keywords: Any) -> None:
    """Train models on tables, or solve PDEs.

    SOURCE is a table file, a PDE file, a data set (moons, wine, dry-bean, mushroom) or a PDE
    (helmholtz, klein-gordon, allen-cahn, cavity). Without one, all four data sets are trained. A
    data set gets a KAN and an MLP, unless --model, --name, --lut-budget or a size is given.

    \b
    Examples:
      kan2hls train wine
      kan2hls train data.csv --label y --form fixed --lut-budget 200
    """
    kan2hls.train_all(**keywords)


@main.command("import")
@click.argument("checkpoint", type=Path)
@option("--data TABLE", "Rows like those that the model was trained on.", required=True)
@option("--name NAME", "The model's name.  [default: CHECKPOINT-MODEL]")
@options.labelling
@options.importing
@options.hardware_training
def import_(checkpoint: Path, name: str | None, **keywords: Any) -> None:
    """Import a pykan, efficient-kan or torch model.

    For pykan, CHECKPOINT is the prefix given to saveckpt, or any of its files. The table's
    columns, but for the label, are the model's inputs in order.

    \b
    Example:
      kan2hls import model/0.1 --data data.csv --label y --name mine
    """
    from kan2hls.pipeline.importing import default_name

    model = kan2hls.import_model(checkpoint, **keywords)
    kan2hls.save(model, name or default_name(model))


@main.command()
@click.argument("name")
@choice("--format", "The notation.", ["text", "latex", "python"], default="text")
def symbolic(name: str, format: str) -> None:
    """Print a KAN's formulas, in raw units.

    \b
    Example:
      kan2hls symbolic moons-kan --format python
    """
    click.echo(kan2hls.formulas(kan2hls.load(name), format).rstrip())


@main.command()
@click.argument("name")
@click.argument("table", type=Path)
@choice("--form", "The form that answers.", FORMS, default="float")
@options.reading
def predict(name: str, **keywords: Any) -> None:
    """Print predictions for a table, as CSV.

    Columns are matched by name, and further ones are ignored.

    \b
    Example:
      kan2hls predict data-kan new.csv --form fixed > answers.csv
    """
    from kan2hls.report.spreadsheet import csv_text

    answers = kan2hls.predict(kan2hls.load(name), **keywords)
    sys.stdout.write(csv_text(list(answers), answers.itertuples(index=False, name=None)))


@main.command()
@click.argument("name")
@option("--point N", "The point's number, from 1 for the smallest.", int)
@option("--lut-budget N", "Or the most accurate point within so many LUTs.", int)
def choose(**keywords: Any) -> None:
    """Take another fixed form from a model's front.

    The search keeps circuits that trade accuracy for size, and `report` lists them.

    \b
    Example:
      kan2hls choose wine-kan --lut-budget 30
    """
    kan2hls.choose(**keywords)


@main.command()
@options.names
@options.forms
@options.exporting
def export(**keywords: Any) -> None:
    """Write HLS and Verilog projects.

    \b
    Examples:
      kan2hls export --target zcu104
      kan2hls export wine-kan --form fixed --clock 500 --interface axi-stream
    """
    kan2hls.export(**keywords)


@main.command()
@options.names
@options.forms
@flag("--rtl", "Simulate the Verilog of fixed forms too.")
def sim(**keywords: Any) -> None:
    """Prove each project against its model.

    Builds the project's test bench with g++. Any disagreement ends in status 1.

    \b
    Example:
      kan2hls sim wine-kan --rtl
    """
    kan2hls.simulate(**keywords)


@main.command()
@options.names
@options.forms
@choice("--tool", "[default: the tools at hand]", ["vitis", "vivado", "yosys"])
@flag("--cosim", "Vitis: co-simulate the generated RTL.")
@flag("--package", "Vitis: package the design as IP.")
@flag("--impl", "Vitis: place and route it, for timing and power.")
@option("--launcher PATH", "vitis_hls, vitis-run or vivado, if it is not found.", Path)
@option("--timeout SECONDS", "The limit for each project.", float, default=7200)
@option("--jobs N", "Projects at a time.", int, default=2)
@flag("--force", "Build again what has not changed.")
def synth(**keywords: Any) -> None:
    """Measure projects with Yosys, Vitis or Vivado.

    \b
    Examples:
      kan2hls synth --tool yosys
      kan2hls synth wine-kan --tool vitis --impl
    """
    kan2hls.synthesise(**keywords)


@main.command()
@options.names
@choice(
    "--format",
    "html goes to reports/report.html, and to standard output if that is redirected.",
    ["table", "json", "csv", "md", "html"],
    default="table",
)
@flag("--published", "Set the figures of Tran et al. and KANELÉ beside yours.")
def report(format: str, **keywords: Any) -> None:
    """Compare accuracy, size, latency and power.

    \b
    Example:
      kan2hls report --published --format html
    """
    if format != "html":
        sys.stdout.write(kan2hls.make_report(format=format, **keywords))
        return
    page = kan2hls.write_page(**keywords)
    if not sys.stdout.isatty():
        sys.stdout.write(page.read_text(encoding="utf-8"))


@main.command()
@click.argument("report_file", type=Path)
def inspect(report_file: Path) -> None:
    """Print the figures of a Vitis or Vivado report, as JSON.

    \b
    Example:
      kan2hls inspect csynth.xml
    """
    from kan2hls.tools.reports import parse

    click.echo(json.dumps(parse(report_file), indent=2))
