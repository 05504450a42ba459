"""Options that several commands share. Each reaches the library as the keyword of its name."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from kan2hls.emit.boards import BOARDS
from kan2hls.emit.options import INTERFACES
from kan2hls.model import FORMS
from kan2hls.pipeline.options import PDE_METHODS, PDE_MODELS, TABLE_METHODS, TABLE_MODELS

Decorator = Callable[[Any], Any]


class Numbers(click.ParamType):
    """Numbers with commas between them."""

    name = "numbers"

    def __init__(self, each: click.ParamType) -> None:
        self.each = each

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return tuple(self.each.convert(part, param, ctx) for part in value.strip("[]").split(","))


def option(usage: str, help: str, type: Any = None, **more: Any) -> Decorator:
    """Declare `--name METAVAR`, which may be repeated if it ends in `...`.

    A word between the two names the keyword, where that differs.
    """
    *declarations, metavar = usage.split()
    repeats = metavar.endswith("...")
    return click.option(
        *declarations,
        metavar=metavar.removesuffix("..."),
        help=help + " May be repeated." * repeats,
        type=type,
        multiple=repeats,
        show_default=True,
        **more,
    )


def choice(name: str, help: str, choices: Sequence[str], **more: Any) -> Decorator:
    return click.option(name, help=help, type=click.Choice(choices), show_default=True, **more)


def flag(name: str, help: str, **more: Any) -> Decorator:
    return click.option(name, help=help, is_flag=True, **more)


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


names = click.argument("names", nargs=-1, metavar="[NAME]...")
sources = click.argument("sources", nargs=-1, metavar="[SOURCE]...")
name = option("--name NAME", "The model's name.  [default: SOURCE-MODEL]")
forms = choice("--form", "Only this form. May be repeated.", FORMS, multiple=True)

reading = together(
    flag("--header/--no-header", "Whether the table has a header.", default=None),
    option("--sheet NAME", "A workbook's sheet.  [default: the largest]"),
    option("--encoding NAME", "If not UTF-8, UTF-16 or Windows-1252."),
)

labelling = together(
    option("--label labels COLUMN...", "A column to predict."),
    choice("--task", "[default: inferred from the label]", ["classify", "regress"]),
    option("--ignore COLUMN...", "Leave this column out."),
    reading,
    option("--test-size FRACTION", "Rows kept back for testing.  [default: 0.2]", float),
    option("--test-file TABLE", "Test on the rows of this file instead.", Path),
    option("--group COLUMN", "Keep the rows of each group on one side of a split."),
    flag("--chronological", "Keep the last rows back, not random ones."),
    option("--time COLUMN", "Keep back the rows that are latest by this column."),
    option("--class-weights WEIGHTS", "`balanced`, or such as fraud=5,honest=1."),
    option("--seed S", "Seeds the split and the training.", int),
)

hardware_training = together(
    forms,
    option("--lut-budget N", "The most LUTs for a classifier's fixed form.", int),
    option("--tolerance FRACTION", "The error that a continuous fixed form may add.", float),
    option("--effort FACTOR", "Scales the search for a circuit.", float, default=1.0),
    option("--jobs N", "Processes for the search.  [default: one per core]", int),
    option("--scheduler ADDRESS", "Run the search on this Dask cluster."),
)

training = together(
    sources,
    choice("--model", "[default: kan; spikan for a PDE]", TABLE_MODELS + PDE_MODELS),
    name,
    labelling,
    option("--categorical COLUMN...", "Take this column's values for categories."),
    option("--numeric COLUMN...", "Keep these numbers, though they look like identifiers."),
    option("--shape WIDTHS", "The float form's layers, such as 16,2,7.", Numbers(click.INT)),
    option("--grid G", "Intervals of each spline.", int),
    option("--order K", "Degree of each spline.", int),
    option("--rank R", "Products in a PDE's separable model.", int),
    choice(
        "--method",
        "tran and tran-mse train on a table as Tran et al. did. A PDE is solved by newton, or by "
        "adam as in the SPIKAN paper.",
        TABLE_METHODS + PDE_METHODS,
    ),
    option("--epochs --iterations N", "The most epochs. For a PDE, iterations of adam.", int),
    option("--device DEVICE", "Where torch trains, such as cuda.", default="cpu"),
    hardware_training,
)

importing = together(
    option("--activation NAME", "The activation, where the checkpoint does not record it."),
    option("--input-id PLACES", "The columns that a pruned pykan model reads.", Numbers(click.INT)),
    option("--input-mean NUMBERS", "What was subtracted from each input.", Numbers(click.FLOAT)),
    option("--input-std NUMBERS", "What each input was then divided by.", Numbers(click.FLOAT)),
    flag("--prune", "Remove the edges that hardly matter."),
)

exporting = together(
    choice("--target", "The board.", list(BOARDS), default="zcu104"),
    option("--clock clock_mhz MHZ", "The clock.", float, default=100.0),
    choice("--interface", "The ports.", INTERFACES, default="plain"),
    option("--parallel N", "Edges per clock in a float or symbolic design.", int),
    flag("--scores", "Give a fixed classifier's scores beside its class."),
    option(
        "--input-format input_formats FORMAT...",
        "Encode raw integers on the chip: s16, u12*0.0008-1.65, or COLUMN=FORMAT for one column.",
    ),
    flag("--force", "Overwrite project files that you have edited."),
)
