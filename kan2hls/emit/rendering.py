"""The one Jinja environment, with filters that lay out code and keep users' text inert."""

import re
import textwrap
from functools import cache
from typing import Any

import jinja2

from kan2hls.files import bundled

# Between these pairs a space goes: they open or close a comment, or begin a trigraph.
ACTIVE_PAIRS = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)")
# Synthesis and lint tools obey a comment that begins with one of these words.
DIRECTIVE = re.compile(
    r"\s*(synthesis|synopsys|pragma|xilinx|verilator|altera|cadence|exemplar|ambit)", re.IGNORECASE
)
# A backslash joins the next line to the comment, and Tcl counts braces even in comments.
STAND_INS = str.maketrans("\\{}`", "/()'")


def render(template: str, **context: Any) -> str:
    """Fill in a template, named by its path under templates/."""
    return _environment().get_template(template).render(context)


def comment(text: object) -> str:
    """Return `text` as one line that means nothing inside a C++, Verilog or Tcl comment."""
    line = "".join(character if character.isprintable() else " " for character in str(text))
    line = ACTIVE_PAIRS.sub(" ", line.translate(STAND_INS))
    line = re.sub(r"(?i)(translate)_(o)", r"\1 \2", line)
    return f'"{line}"' if DIRECTIVE.match(line) else line


def c_string(text: str) -> str:
    """Return a C++ literal of the UTF-8 bytes of `text`. Octal escapes end after three digits."""
    escaped = re.sub(rb'[^ -~]|["\\?]', lambda byte: b"\\%03o" % ord(byte[0]), text.encode())
    return f'"{escaped.decode()}"'


def nest(code: str, levels: int = 1) -> str:
    """Indent C++, leaving pragmas in the first column."""
    return textwrap.indent(code, "    " * levels, lambda line: line[0] not in "#\n")


def fold(statement: str) -> str:
    """Break a long statement at its spaces."""
    return textwrap.fill(
        statement, 84, subsequent_indent=" " * 8, break_long_words=False, break_on_hyphens=False
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("templates")),
        autoescape=jinja2.select_autoescape(["html", "html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(comment=comment, c_string=c_string, nest=nest, fold=fold)
    return environment
