"""Formulas as MathML, which browsers typeset without a script or a font from outside."""

import html
from xml.dom.minidom import Element

import sympy
from sympy.printing.mathml import MathMLPresentationPrinter

from kan2hls.model.model import Form
from kan2hls.model.schema import Schema
from kan2hls.symbolic.printing import equations

DIGITS = 4


class _Printer(MathMLPresentationPrinter):
    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> Element:
        # SymPy would write the name as it stands, markup included, and split it at underscores.
        name = self.dom.createElement("mi")
        name.appendChild(self.dom.createTextNode(html.escape(symbol.name)))
        return name

    def _print_Float(self, value: sympy.Float) -> Element:
        number = self.dom.createElement("mn")
        number.appendChild(self.dom.createTextNode(f"{float(value):.{DIGITS}g}"))
        return number


def typeset(schema: Schema, form: Form) -> list[list[str]]:
    """Return each equation in pieces, between which a line may break."""
    printer, lines = _Printer(), []
    for name, expression in equations(schema, form):
        pieces = [printer.doprint(name) + "<mo>=</mo><mspace/>"]
        for term in expression.as_ordered_terms():
            negative = term.could_extract_minus_sign()
            sign = "<mo form='infix'>&minus;</mo>" if negative else "<mo form='infix'>+</mo>"
            first = len(pieces) == 1 and not negative
            pieces.append(sign * (not first) + printer.doprint(-term if negative else term))
        lines.append(pieces)
    return lines
