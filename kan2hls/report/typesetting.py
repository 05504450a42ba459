"""Formulas as MathML, which browsers typeset without a script or a font from outside."""

import html
import re
from xml.dom.minidom import Element

from sympy import Piecewise, Symbol, true
from sympy.printing.mathml import MathMLPresentationPrinter

from kan2hls.model.model import Form
from kan2hls.model.schema import Schema
from kan2hls.symbolic.display import DIGITS, readable
from kan2hls.symbolic.expressions import Node

# The names that kan2hls makes up: z_COLUMN for a scaled input, hLAYER_NODE and fLAYER_NODE.
SUBSCRIPTED = re.compile(r"(z)_(\w+)|([hf])(\d+)_(\d+)")
# A true minus, a thin space before a name, and brackets that do not grow for a mere underscore.
POLISHED = {
    "<mo>-": "<mo>&minus;",
    "<mo>&InvisibleTimes;": '<mo rspace="0.17em">&InvisibleTimes;',
    "<mo>(": '<mo stretchy="false">(',
    "<mo>)": '<mo stretchy="false">)',
}
OPERATORS = re.compile("|".join(map(re.escape, POLISHED)))


class _Printer(MathMLPresentationPrinter):
    def _print_Symbol(self, symbol: Symbol, style: str = "plain") -> Element:
        """SymPy's own would write a name as it stands, markup included."""
        if not (match := SUBSCRIPTED.fullmatch(symbol.name)):
            return self._element("mi", symbol.name)
        letter, *indices = filter(None, match.groups())
        return self._element("msub", *(self._element("mi", s) for s in (letter, ",".join(indices))))

    def _print_Piecewise(self, cases: Piecewise) -> Element:
        rows = []
        for value, condition in cases.args:
            when = self._element("mtext", "else") if condition is true else self._print(condition)
            cells = (self._element("mtd", cell) for cell in (self._print(value), when))
            rows.append(self._element("mtr", *cells))
        return self._element("mrow", self._element("mo", "{"), self._element("mtable", *rows))

    def _element(self, tag: str, *children: Element | str) -> Element:
        element = self.dom.createElement(tag)
        for child in children:
            node = self.dom.createTextNode(html.escape(child)) if isinstance(child, str) else child
            element.appendChild(node)
        return element


def typeset(schema: Schema, form: Form) -> list[list[str]]:
    """Return each equation in pieces, between which a line may break."""
    return [_pieces(node, _Printer()) for node in readable(schema, form)]


def _pieces(node: Node, printer: _Printer) -> list[str]:
    pieces: list[str] = []
    for part in node.parts:
        negative = part.could_extract_minus_sign()
        sign = "&minus;" if negative else "+" if pieces else ""
        operator = f'<mo form="{"infix" if pieces else "prefix"}">{sign}</mo>' * bool(sign)
        pieces.append(operator + printer.doprint(-part if negative else part))
    if node.clamped:
        ends = (f"{end:.{DIGITS}g}".replace("-", "&minus;") for end in (node.low, node.high))
        bounds = "".join(f"<mo>,</mo><mn>{end.replace('inf', '&infin;')}</mn>" for end in ends)
        pieces[0] = "<mi>clip</mi><mo>(</mo>" + pieces[0]
        pieces[-1] += bounds + "<mo>)</mo>"
    pieces[0] = printer.doprint(node.symbol) + "<mo>=</mo>" + pieces[0]
    return [OPERATORS.sub(lambda match: POLISHED[match[0]], piece) for piece in pieces]
