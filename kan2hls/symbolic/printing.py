"""Print a float or symbolic form: rounded as text or LaTeX, or in full as a Python module."""

import re
from collections.abc import Callable
from math import inf

import sympy
from sympy import Expr, Symbol
from sympy.printing.latex import LatexPrinter
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.str import StrPrinter

from kan2hls.emit.names import identifiers
from kan2hls.emit.rendering import render
from kan2hls.errors import InputError
from kan2hls.model.edges import piecewise_note
from kan2hls.model.model import Form
from kan2hls.model.schema import Schema
from kan2hls.symbolic.display import DIGITS, feature_names, readable
from kan2hls.symbolic.expressions import Node, bounds, needed, nodes

WIDTH = 80
LATEX_TERMS = 4  # on a line
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)


def formulas(schema: Schema, form: Form, format: str = "text") -> str:
    writers = {"text": _text, "latex": _latex, "python": _python}
    if format not in writers:
        raise InputError(f"There is no format {format!r}. Choose {', '.join(writers)}.")
    return writers[format](schema, form)


def _remarks(schema: Schema, form: Form) -> list[str]:
    remarks = [piecewise_note(form.network), f"Constants are rounded to {DIGITS} digits."]
    if any(column.missing and not column.levels for column in schema.columns):
        remarks.append("The z of a missing number is 0.")
    if schema.classes:
        lone = form.network.shape[-1] == 1
        remarks.append(
            "The class wins if its score is positive." if lone else "The top score wins."
        )
    return remarks


def _signed(node: Node, write: Callable[[Expr], str]) -> list[str]:
    """Return the terms of a node, each but the first with its sign in front."""
    first, *others = map(write, node.parts)
    return [
        first,
        *(f"- {term[1:].lstrip()}" if term[0] == "-" else f"+ {term}" for term in others),
    ]


def _text(schema: Schema, form: Form) -> str:
    lines = [f"# {remark}" for remark in _remarks(schema, form)]
    for node in readable(schema, form):
        terms = _signed(node, StrPrinter({"full_prec": False}).doprint)
        if node.clamped:
            terms[0] = f"clip({terms[0]}"
            terms[-1] += f", {node.low:.{DIGITS}g}, {node.high:.{DIGITS}g})"
        lines.append(f"{node.symbol} = {terms[0]}")
        for term in terms[1:]:
            if len(lines[-1]) + len(term) >= WIDTH:
                lines.append("   ")
            lines[-1] += f" {term}"
    return "\n".join(lines) + "\n"


class _Latex(LatexPrinter):
    def _print_Symbol(self, symbol: Symbol, style: str = "plain") -> str:
        if node := re.fullmatch(r"([hf])(\d+)_(\d+)", symbol.name):
            return f"{node[1]}_{{{node[2]},{node[3]}}}"
        if re.fullmatch("[A-Za-z]", symbol.name):
            return symbol.name
        text = rf"\text{{{symbol.name.removeprefix('z_').translate(_LATEX_ESCAPES)}}}"
        return f"z_{{{text}}}" if symbol.name.startswith("z_") else text


def _latex(schema: Schema, form: Form) -> str:
    write, lines = _Latex().doprint, []
    for node in readable(schema, form):
        terms = _signed(node, write)
        if node.clamped:
            low, high = (write(sympy.Float(end, DIGITS)) for end in (node.low, node.high))
            terms[0] = rf"\operatorname{{clip}}({terms[0]}"
            terms[-1] += f", {low}, {high})"
        for first in range(0, len(terms), LATEX_TERMS):
            lead = r"&\quad" if first else f"{write(node.symbol)} &="
            lines.append(" ".join([lead, *terms[first : first + LATEX_TERMS]]))
    remarks = [f"% {remark}" for remark in _remarks(schema, form)]
    return "\n".join([*remarks, r"\begin{align*}", " \\\\\n".join(lines), r"\end{align*}"]) + "\n"


class _Python(NumPyPrinter):
    def _print_Symbol(self, symbol: Symbol) -> str:
        return symbol.name

    def _print_Float(self, number: sympy.Float) -> str:
        return repr(float(number))

    def _print_Max(self, largest: sympy.Max) -> str:
        return f"numpy.maximum({', '.join(map(self._print, largest.args))})"

    def _print_erf(self, call: Expr) -> str:
        return f"numpy.vectorize(math.erf)({self._print(call.args[0])})"


def _python(schema: Schema, form: Form) -> str:
    from kan2hls.data.cells import MISSING, NO_NUMBER

    network, names = form.network, feature_names(schema)
    scores = schema.classes[-network.shape[-1] :]
    outputs = list(map(Symbol, identifiers("score" if scores else "y", scores or schema.outputs)))
    inputs = [Symbol(name, real=True) for name in names]
    defined = []
    for index, feature in enumerate(schema.features):
        column = schema.columns[feature.column]
        cells = f"{'_levels' if column.levels else '_numbers'}(table, {column.name!a})"
        scaled = f"_scaled({cells}, {float(column.center)!r}, {float(column.spread)!r})"
        code = {
            "number": scaled,
            "compressed": f"numpy.arcsinh({scaled})",
            "category": f"1.0 * ({cells} == {feature.level})",
            "missing": f"1.0 * numpy.isnan({cells})",
        }[feature.kind]
        defined.append(Node(inputs[index], (Symbol(code),), *bounds(network.clamp, index)))
    write = _Python({"order": "rev-lex"}).doprint
    statements = [
        {
            "name": node.symbol.name,
            "parts": [write(part) for part in node.parts] or ["0.0"],
            "bounds": node.clamped
            and ", ".join(repr(end) if abs(end) < inf else "None" for end in (node.low, node.high)),
        }
        for node in needed(defined + nodes(network, inputs, outputs), outputs)
    ]
    return render(
        "symbolic/formulas.py.j2",
        schema=schema,
        note=piecewise_note(form.network),
        statements=statements,
        outputs=[symbol.name for symbol in outputs],
        needs_math=any("math.erf" in part for s in statements for part in s["parts"]),
        missing=MISSING,
        no_number=NO_NUMBER,
        literal=ascii,
    )
