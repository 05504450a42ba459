"""A form's equations as people read them: in raw units, rounded, with multiples of pi named."""

import json
import re
from dataclasses import replace
from math import pi

import numpy as np
import sympy
from sympy import Expr, Symbol

from kan2hls.emit.names import identifiers
from kan2hls.model.edges import spline_mask
from kan2hls.model.model import Form
from kan2hls.model.network import Layer
from kan2hls.model.schema import Column, Schema
from kan2hls.model.terms import Formula
from kan2hls.symbolic.expressions import Node, bounds, needed, nodes

DIGITS = 5
NEGLIGIBLE = 10.0**-DIGITS
# A user's name stands bare only if nothing else in a formula can be meant by it.
_PLAIN = re.compile(r"(?!(pi|clip|z_\w*|[hf]\d+_\d+)$)[^\W\d]\w*")


def readable(schema: Schema, form: Form) -> list[Node]:
    """Return the nodes from the raw columns to the outputs, or to a score for each class."""
    network = form.network
    network = replace(network, layers=tuple(map(_without_dust, network.layers)))
    piecewise = set(np.nonzero(spline_mask(network.layers[0], network.inputs))[0])
    defined, inputs = [], []
    for index, (feature, name) in enumerate(
        zip(schema.features, feature_names(schema), strict=True)
    ):
        column, (low, high) = schema.columns[feature.column], bounds(network.clamp, index)
        raw, symbol = Symbol(quoted(column.name), real=True), Symbol(name, real=True)
        if feature.kind == "number" and _well_scaled(column) and index not in piecewise:
            limits = (end * column.spread + column.center for end in (low, high))
            if (node := Node(raw, (raw,), *limits)).clamped:
                defined.append(node)
            inputs.append((raw - column.center) / column.spread)
            continue
        if feature.kind in ("category", "missing"):
            names = [*map(_in_quotes, column.categories), "rare"]
            state = "missing" if feature.kind == "missing" else names[feature.level]
            defined.append(Node(symbol, (Symbol(f"[{raw} is {state}]"),)))
        else:
            offset = raw - sympy.Float(column.center, _digits(column.center, column.spread))
            scaled = sympy.Mul(sympy.Float(1 / column.spread, DIGITS), offset, evaluate=False)
            value = sympy.asinh(scaled, evaluate=False) if feature.kind == "compressed" else scaled
            defined.append(Node(symbol, (value,), low, high))
        inputs.append(symbol)
    outputs = [Symbol(name) for name in _output_names(schema, network.shape[-1])]
    tidy = [replace(node, parts=_tidy(node.parts)) for node in nodes(network, inputs, outputs)]
    return needed(defined + tidy, outputs)


def feature_names(schema: Schema) -> list[str]:
    """Return a distinct identifier for each of a float Network's inputs."""
    names = []
    for feature in schema.features:
        column = schema.columns[feature.column]
        suffix = {"missing": "missing", "category": (*column.categories, "rare")[feature.level]}
        names.append(f"{column.name} {suffix.get(feature.kind, '')}")
    return identifiers("z", names)


def quoted(name: str) -> str:
    return name if _PLAIN.fullmatch(name) else _in_quotes(name)


def _in_quotes(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _output_names(schema: Schema, count: int) -> list[str]:
    if schema.classes:
        return [f"score[{_in_quotes(name)}]" for name in schema.classes[-count:]]
    return list(map(quoted, schema.outputs))


def _well_scaled(column: Column) -> bool:
    """Tell whether a polynomial in the raw value still means much once it is rounded."""
    return (
        abs(column.center) <= column.spread and 0.05 <= column.spread <= 20 and not column.missing
    )


def _digits(center: float, spread: float) -> int:
    """Count the digits that a constant needs, so that what varies about it is not rounded away."""
    return DIGITS + int(np.log10(np.clip(abs(center) / spread, 1, 1e10)))


def _without_dust(layer: Layer) -> Layer:
    """Drop a bias that is too small to show beside the functions that it is added to."""
    gains = np.zeros(len(layer.bias))
    for term in layer.terms:
        if isinstance(term, Formula):
            np.maximum.at(gains, term.targets, abs(term.gain))
    return replace(layer, bias=np.where(abs(layer.bias) < NEGLIGIBLE * gains, 0, layer.bias))


def _tidy(parts: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """Return a sum as rounded terms, with the constant first."""
    constant = sympy.S.Zero
    terms: list[Expr] = []
    for part in parts:
        if not part.has(sympy.Piecewise):
            part = part.replace(sympy.sin, _wave)
            if part.is_polynomial() and len(part.free_symbols) == 1:
                part = part.expand()
        number, rest = part.as_coeff_Add()
        constant += number
        terms += rest.as_ordered_terms(order="rev-lex") if rest else []
    gain = max((abs(float(term.as_coeff_Mul()[0])) for term in terms), default=0)
    first = _rounded(constant, _digits(float(constant), gain or np.inf))
    return (*[first] * bool(constant or not terms), *map(_rounded, terms))


def _wave(argument: Expr) -> Expr:
    """Return the sine, with a phase or a frequency that is a multiple of pi / 2 written so."""
    phase, rest = argument.as_coeff_Add()
    slope, variable = rest.as_coeff_Mul()

    def snapped(value: Expr) -> Expr:
        quarters = round(2 * float(value) / pi)
        near = abs(value - quarters * pi / 2) < 10 * NEGLIGIBLE
        return quarters * sympy.pi / 2 if near else value

    return sympy.sin((snapped(slope) or slope) * variable + snapped((phase + pi) % (2 * pi) - pi))


def _rounded(term: Expr, digits: int = DIGITS) -> Expr:
    if term.has(sympy.Piecewise):
        with sympy.evaluate(False):
            return term.xreplace({n: sympy.Float(n, digits) for n in term.atoms(sympy.Float)})
    short = {n: sympy.Float(n, digits) for n in term.atoms(sympy.Float)}
    units = {n: sympy.sign(n) for n in short if abs(abs(n) - 1) < NEGLIGIBLE}
    return term.xreplace(short | units)
