"""Read mathematics from text, by recursive descent. Nothing is ever run as Python."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NoReturn

from kan2hls.errors import InputError, nearest
from kan2hls.pde.expressions import FUNCTIONS, Expression, apply, derivative, number

MAX_NESTING = 40
MAX_DEPTH = 100
MAX_SIZE = 4000
MAX_DERIVATIVE = 6

NAME = r"[^\W\d_]\w*"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(rf"{_NUMBER}|\w+|\*\*|==|\S")
_TYPESET = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}", "--**")
_CONSTANTS = {"pi": number(math.pi), "π": number(math.pi), "e": number(math.e)}
_SPELLINGS = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}


def parse(text: str, names: Mapping[str, Expression], axes: Sequence[str] = ()) -> Expression:
    """Return the expression in `text`. A suffix such as `_xt` differentiates along `axes`."""
    parser = _Parser(text, names, axes)
    expression = parser.sum()
    parser.expect("")
    return expression


def parse_equation(text: str, names: Mapping[str, Expression], axes: Sequence[str]) -> Expression:
    """Return the left side minus the right side."""
    parser = _Parser(text, names, axes)
    left = parser.sum()
    parser.expect("=", "==")
    right = parser.sum()
    parser.expect("")
    return left - right


def suggest(word: str, known: Sequence[str]) -> str:
    """Return the remedy for an unknown word."""
    close = nearest(word, known)
    return f"Did you mean {close}?" if close else f"Choose from {', '.join(known)}."


class _Parser:
    def __init__(self, text: str, names: Mapping[str, Expression], axes: Sequence[str]) -> None:
        self.text = " ".join(text.translate(_TYPESET).split())
        self.names = {**_CONSTANTS, **names}
        self.axes = list(axes)
        self.tokens = [(match.group(), match.start()) for match in _TOKEN.finditer(self.text)]
        self.tokens.append(("", len(self.text)))
        self.position = 0
        self.nesting = 0

    @property
    def token(self) -> str:
        return self.tokens[self.position][0]

    def take(self, *choices: str) -> str | None:
        """Step over the next token and return it, if it is one of `choices`."""
        if self.token not in choices:
            return None
        self.position += 1
        return self.tokens[self.position - 1][0]

    def expect(self, *choices: str) -> None:
        if self.take(*choices) is not None:
            return
        if re.match(r"[\w(]", self.token):
            self.fail(f"an operator is missing before {self.token[:40]!r}. Write products with *.")
        if choices[0]:
            self.fail(f"expected {choices[0]!r} here.")
        self.fail(f"unexpected {self.token!r}.")

    def fail(self, message: str, position: int | None = None) -> NoReturn:
        """Raise the message, above the text with a mark under the token."""
        column = self.tokens[self.position if position is None else position][1]
        start = max(0, column - 50)
        shown = "".join(c if c.isprintable() else "?" for c in self.text[start : column + 25])
        raise InputError(f"{message}\n    {shown}\n    {' ' * (column - start)}^")

    def checked(self, expression: Expression, position: int) -> Expression:
        if expression.size > MAX_SIZE or expression.depth > MAX_DEPTH:
            self.fail(
                f"written out in full, this passes the limit of {MAX_SIZE} symbols or "
                f"{MAX_DEPTH} levels. Simplify it.",
                position,
            )
        if not math.isfinite(expression.constant or 0):
            self.fail("this is not a finite real number.", position)
        return expression

    def sum(self) -> Expression:
        total = self.product()
        while operation := self.take("+", "-"):
            position = self.position - 1
            total = self.checked(apply(operation, total, self.product()), position)
        return total

    def product(self) -> Expression:
        total = self.power()
        while operation := self.take("*", "/"):
            position = self.position - 1
            factor = self.power()
            if operation == "/" and factor.constant == 0:
                self.fail("this divides by zero.", position)
            total = self.checked(apply(operation, total, factor), position)
        return total

    def power(self) -> Expression:
        """Read a signed power: -x^2 is -(x^2), and a^b^c is a^(b^c)."""
        position = self.position
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            self.fail(f"this is nested more than {MAX_NESTING} deep. Simplify it.")
        if sign := self.take("+", "-"):
            value = self.power() if sign == "+" else -self.power()
        else:
            value = self.checked(self.atom(), position)
            if self.take("^", "**"):
                value **= self.power()
        self.nesting -= 1
        return self.checked(value, position)

    def atom(self) -> Expression:
        token, position = self.token, self.position
        if not re.fullmatch(rf"{_NUMBER}|{NAME}|\(", token):
            self.fail("expected a number, a name or '(' here.")
        self.position += 1
        if re.fullmatch(_NUMBER, token):
            return number(float(token))
        if token == "(":
            value = self.sum()
            self.expect(")")
        elif self.token == "(" and token not in self.names:
            value = self.call(_SPELLINGS.get(token, token), position)
        else:
            return self.name(token, position)
        if self.token.startswith("_"):
            value = self.differentiate(value, self.token[1:], self.position)
            self.position += 1
        return value

    def call(self, name: str, position: int) -> Expression:
        if name not in FUNCTIONS:
            self.fail(f"unknown function {name[:40]!r}. {suggest(name, list(FUNCTIONS))}", position)
        self.expect("(")
        operands = [self.sum()]
        for _ in FUNCTIONS[name].slopes[1:]:
            self.expect(",")
            operands.append(self.sum())
        self.expect(")")
        return apply(name, *operands)

    def name(self, token: str, position: int) -> Expression:
        if token in self.names:
            if self.token == "(" and self.names[token].partials:
                self.fail(f"write {token} without arguments; `at` says where a condition holds.")
            return self.names[token]
        # A constant has no derivative worth writing, so k_x is far more likely a misspelt name.
        stems = [
            name
            for name, value in self.names.items()
            if token.startswith(f"{name}_") and value.constant is None
        ]
        if not stems:
            remedy = suggest(token, list(self.names))
            if token in FUNCTIONS:
                remedy = f"Write {token}(...), with brackets."
            elif self.token == ".":
                remedy = "Write a function without its module, such as sin(x)."
            elif (field := re.sub(r"^d\d?", "", token)) in self.names and self.axes:
                remedy = f"Write a derivative with a suffix, such as {field}_{self.axes[0]}."
            self.fail(f"unknown name {token[:40]!r}. {remedy}", position)
        stem = max(stems, key=len)
        return self.differentiate(self.names[stem], token[len(stem) + 1 :], position)

    def differentiate(self, value: Expression, suffix: str, position: int) -> Expression:
        longest_first = "|".join(sorted(self.axes, key=len, reverse=True))
        steps = re.findall(f"{longest_first}|[^_]", suffix)
        if not steps or not set(steps) <= set(self.axes):
            self.fail(
                f"{self.tokens[position][0][:40]!r} is no derivative: {suffix[:40]!r} is not "
                f"made of the axes ({', '.join(self.axes)}).",
                position,
            )
        for step in steps[: MAX_DERIVATIVE + 1]:
            value = self.checked(derivative(value, self.axes.index(step)), position)
        if max([len(steps), *(sum(p.orders) for p in value.partials)]) > MAX_DERIVATIVE:
            self.fail(
                f"derivatives go up to order {MAX_DERIVATIVE}. Add a field for a lower one.",
                position,
            )
        return value
