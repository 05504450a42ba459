"""Sections laid out for a terminal and as Markdown."""

import re
import textwrap
from collections.abc import Sequence
from itertools import groupby

from kan2hls.errors import visible
from kan2hls.report.sections import Section

WIDTH = 80
MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#]")


def terminal(sections: Sequence[Section]) -> str:
    """Return plain text for 80 columns. Each model's name stands over its rows."""
    blocks = []
    for section in sections:
        lines = [section.title, *_columns(section)]
        for paragraph in section.paragraphs:
            indent = "" if section.lines else "  "
            wrapped = textwrap.wrap(
                visible(paragraph), WIDTH, subsequent_indent=indent, break_on_hyphens=False
            )
            lines += [line.replace("\N{NO-BREAK SPACE}", " ") for line in wrapped]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def markdown(sections: Sequence[Section]) -> str:
    blocks = []
    for section in sections:
        blocks.append(f"## {section.title}")
        if section.lines:
            blocks.append(markdown_table(section.header, section.lines, labels=2))
        blocks += map(_escaped, section.paragraphs)
    return "\n\n".join(blocks) + "\n"


def markdown_table(header: Sequence[str], lines: Sequence[Sequence[str]], labels: int = 1) -> str:
    """Return a table whose columns after the first `labels` are aligned right."""
    rule = ["---"] * labels + ["---:"] * (len(header) - labels)
    table = [map(_escaped, header), rule, *(map(_escaped, line) for line in lines)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in table)


def _columns(section: Section) -> list[str]:
    if not section.lines:
        return []
    header = ("", *section.header[2:])
    body = [(f" {line[1]}", *line[2:]) for line in section.lines]
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    # Columns are two spaces apart as far as the width allows, and one after that.
    spare = WIDTH - sum(widths) - len(widths) + 1
    widths[1:] = [width + 1 + (index < spare) for index, width in enumerate(widths[1:])]

    def aligned(cells: Sequence[str]) -> str:
        return cells[0].ljust(widths[0]) + "".join(map(str.rjust, cells[1:], widths[1:]))

    rule = "-" * sum(widths)
    lines = [aligned(header), rule]
    for model, group in groupby(zip(section.lines, body, strict=True), lambda pair: pair[0][0]):
        lines += textwrap.wrap(visible(model), WIDTH)
        lines += [aligned(cells) for _, cells in group]
    return [*lines, rule]


def _escaped(text: str) -> str:
    return MARKDOWN.sub(r"\\\g<0>", visible(text))
