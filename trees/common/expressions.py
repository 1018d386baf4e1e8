"""Reading a formula such as "1/(t+1)" or "2*log(3)" without running it.

Python's parser gives the syntax tree, and only numbers, the declared symbols, arithmetic and a few functions are
taken from it. Decimals are read exactly.
"""

import ast
import operator
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import sympy

from trees.common.errors import InputError, TooLargeError
from trees.common.numbers import MOST_DIGITS, parse_rational
from trees.common.text import quote

MOST_CHARACTERS = 10_000
MOST_DEPTH = 100
MOST_DEGREE = 10_000
MOST_ROOT_DIGITS = 100

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


def parse_expression(text: str, symbols: Mapping[str, Any] | None = None) -> Any:
    """The sympy expression that `text` spells, with `symbols` giving the meaning of each name.

    >>> parse_expression("0.5 / (t + 1)^2", {"t": sympy.Symbol("t")})
    1/(2*(t + 1)**2)
    """
    if len(text) > MOST_CHARACTERS:
        raise TooLargeError(f"the formula {quote(text)} is longer than {MOST_CHARACTERS:,} characters")
    source = " ".join(text.split()).replace("^", "**").replace("\N{MINUS SIGN}", "-")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's advice on bad code would be a second message.
            tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"{quote(text)} is not a number or a formula") from None
    value = _Reader(source, symbols or {}).read(tree.body, 0)
    if value.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I):
        raise InputError(f"{quote(text)} has no finite real value")
    return value


class _Reader:
    def __init__(self, source: str, symbols: Mapping[str, Any]) -> None:
        self.source = source
        self.symbols = symbols

    def read(self, node: ast.expr, depth: int) -> Any:
        if depth > MOST_DEPTH:
            raise TooLargeError(f"the formula {quote(self.source)} is nested more than {MOST_DEPTH} deep")
        match node:
            case ast.Constant(value=int() | float()):
                return sympy.Rational(parse_rational(ast.get_source_segment(self.source, node) or ""))
            case ast.Name(id=name) if name in self.symbols:
                return self.symbols[name]
            case ast.Name(id=name):
                known = f"; it may use {', '.join(self.symbols)}" if self.symbols else ""
                raise InputError(f"{quote(self.source)} holds the unknown name {quote(name)}{known}")
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.read(operand, depth + 1))
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                return self.power(self.read(left, depth + 1), self.read(right, depth + 1))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return self.checked(_OPERATORS[type(op)](self.read(left, depth + 1), self.read(right, depth + 1)))
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]):
                return self.call(name.lower(), self.read(argument, depth + 1))
        raise InputError(f"{quote(self.source)} is not a number or a formula of + - * / ^, log, exp and sqrt")

    def call(self, name: str, argument: Any) -> Any:
        if name in ("log", "ln"):
            return sympy.log(argument)
        if name == "exp":
            return self.power(sympy.E, argument)
        if name == "sqrt":
            return self.power(argument, sympy.S.Half)
        raise InputError(f"{quote(self.source)} calls {quote(name)}; the functions are log, exp and sqrt")

    def power(self, base: Any, exponent: Any) -> Any:
        """`base ** exponent`, unless sympy would take very long to work it out now or later."""
        tower = any(not inner.as_base_exp()[1].is_Rational for inner in exponent.atoms(sympy.Pow, sympy.exp))
        height = max([1, *(abs(number) for number in exponent.atoms(sympy.Rational))]) * _degree(exponent)
        if base.is_Rational and exponent.is_Integer:
            too_large = height * _digits(base) > MOST_DIGITS
        else:
            long_root = not exponent.is_Integer and _digits(base) > MOST_ROOT_DIGITS
            grown = height * max(_digits(base), _digits(exponent) if exponent.has(sympy.log) else 0)
            too_large = tower or long_root or height * _degree(base) > MOST_DEGREE or grown > MOST_DIGITS
        if too_large:
            raise TooLargeError(f"the formula {quote(self.source)} holds too large a power")
        return base**exponent

    def checked(self, value: Any) -> Any:
        if _digits(value) > MOST_DIGITS:
            raise TooLargeError(f"the formula {quote(self.source)} gives a number of over {MOST_DIGITS:,} digits")
        return value


def _digits(value: Any) -> float:
    """About the length of the longest number in `value`."""
    return max((0.3 * (max(abs(r.p), r.q).bit_length() - 1) for r in value.atoms(sympy.Rational)), default=0.0)


def _degree(value: Any) -> Any:
    """The largest product of nested exponents in `value`."""
    if value.is_Pow or isinstance(value, sympy.exp):
        base, exponent = value.as_base_exp()
        return _degree(base) * max([1, *(abs(number) for number in exponent.atoms(sympy.Rational))])
    return max((_degree(argument) for argument in value.args), default=1)
