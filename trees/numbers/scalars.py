"""Numbers at the edge: what users hand in, and what they get back.

Inside, an exact number is a Fraction (in matrices, a flint `fmpq`) or a `LogSum`. Users get a Fraction where the value
is rational, a sympy expression where it is exact but not rational, and a float if they gave one.
"""

from __future__ import annotations

import math
import numbers
import re
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from flint import fmpq, fmpz

from trees.common.errors import InputError
from trees.common.wording.text import quote
from trees.common.wording.values import Rational, Value, is_sympy
from trees.logsum import Exact, LogSum, log
from trees.numbers.numerals import parse_rational, plain_number

if TYPE_CHECKING:
    import sympy

T = TypeVar("T")
Cost: TypeAlias = Fraction | LogSum | float
Scalar: TypeAlias = "Cost | sympy.Expr"
"""A number that has been read: never text, and never of another library's type but sympy's."""

INFINITY = re.compile(r"[-+]?(inf|infinity|oo|\N{INFINITY})", re.IGNORECASE)


def as_number(value: object, what: str) -> Scalar:
    """`value` as a Fraction, a float (never NaN), a `LogSum` or a sympy expression; `what` names it in errors."""
    if isinstance(value, Fraction | LogSum):
        return value
    if isinstance(value, str | Decimal):
        try:
            return _from_text(str(value))
        except InputError as error:
            raise type(error)(f"{what}: {error}") from None
    if is_sympy(value):
        return _from_sympy(value, what)
    if isinstance(value, fmpq | fmpz | numbers.Rational):
        return to_fraction(value)
    if isinstance(value, numbers.Real):
        number = float(value)
        if math.isnan(number):
            raise InputError(f"{what} is NaN")
        if number != value and not 1e-300 < abs(number) < math.inf:
            raise InputError(f"{what} is outside the range of floats: give it as a Fraction or as text")
        return number
    raise InputError(f"{what} must be a number, not {quote(value)}")


def _from_text(text: str) -> Scalar:
    if (value := plain_number(text)) is not None:
        return value
    if INFINITY.fullmatch(text.strip()):
        return -math.inf if "-" in text else math.inf
    if text.strip().lower() == "nan":
        raise InputError("NaN is not a number")
    from trees.numbers.expressions import parse_expression  # It loads sympy, which is slow.

    return _from_sympy(parse_expression(text), quote(text))


def _from_sympy(value: sympy.Expr, what: str) -> Scalar:
    if getattr(value, "is_Rational", False):
        return to_fraction(value)
    if not hasattr(value, "as_coeff_Mul") or (value.is_number and not value.is_extended_real):
        raise InputError(f"{what} must be a real number, not {quote(value)}")
    if value.is_number and (value.is_infinite or any(atom.is_Float for atom in value.atoms())):
        return as_number(float(value), what) if not value.is_Float else as_number(value.num, what)
    return value


def as_rational(value: object, what: str) -> Fraction | float:
    """`value` as a Fraction, or as a finite float if it is one."""
    number = as_number(value, what)
    if isinstance(number, Fraction) or (isinstance(number, float) and math.isfinite(number)):
        return number
    raise InputError(f"{what} must be a finite rational number or a float, not {quote(value)}")


def as_integer(value: object, what: str, least: int) -> int:
    """`value` as an int of at least `least`."""
    number = None if isinstance(value, bool) else as_number(value, what)
    if not isinstance(number, Fraction | float) or number in (math.inf, -math.inf) or number != int(number):
        raise InputError(f"{what} must be a whole number, not {quote(value)}")
    if number < least:
        raise InputError(f"{what} must be at least {least}, not {quote(value)}")
    return int(number)


def as_cost(value: object, what: str) -> Cost:
    """`value` as a Fraction, a `LogSum` or a float (which may be infinite).

    >>> as_cost("log(2) + log(5)", "the cost") == as_cost("log(10)", "the cost")
    True
    """
    number = as_number(value, what)
    if isinstance(number, Fraction | LogSum | float):
        return number
    cost = exact_cost(number)
    if cost is None:
        raise InputError(
            f"{what} must be a float or a rational combination of 1 and logarithms of rationals, not {quote(value)}"
        )
    return cost


def exact_cost(expression: sympy.Expr) -> Exact | None:
    """`expression` as a Fraction or a `LogSum`, if it is one."""
    import sympy

    if expression.is_Rational:
        return to_fraction(expression)
    if isinstance(expression, sympy.log):
        argument = expression.args[0]
        if argument.is_Rational:
            return log(to_fraction(argument))
        expanded = sympy.expand_log(expression)
        return None if expanded == expression else exact_cost(expanded)
    if expression.is_Add:
        terms = [exact_cost(term) for term in expression.args]
        return None if None in terms else sum((term for term in terms if term is not None), Fraction(0))
    factor, rest = expression.as_coeff_Mul(rational=True)
    inner = None if factor == 1 else exact_cost(rest)
    return None if inner is None else inner * to_fraction(factor)


def to_fraction(value: Rational) -> Fraction:
    """The Fraction equal to an integer or a rational of any library."""
    return Fraction(int(value.numerator), int(value.denominator))


def to_fmpq(value: Fraction | int) -> fmpq:
    """The flint rational equal to `value`."""
    return fmpq(value.numerator, value.denominator)


def as_typed(value: float) -> Fraction:
    """The shortest decimal that rounds to `value`: 1/10 for 0.1."""
    return parse_rational(repr(float(value)))


def exactly(value: T | float) -> T | Fraction:
    """A float as it was typed, and any other number as it is."""
    return as_typed(value) if isinstance(value, float) else value


def public(value: Scalar | Rational) -> Value:
    """An inner number as users get it: a Fraction, a sympy expression or a float."""
    if isinstance(value, Fraction):
        return value
    if isinstance(value, float):
        return float(value)
    if isinstance(value, LogSum):
        return value._sympy_()
    if isinstance(value, fmpq | fmpz | numbers.Rational):
        return to_fraction(value)
    return value
