"""Numbers and states as plain text, for tables, messages and files."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from flint import fmpq

from trees.common.balls import mpmath_precision
from trees.common.wording.values import is_mpf, is_rational, is_sympy

if TYPE_CHECKING:
    import sympy

LONGEST_EXACT = 32
"""A fraction longer than this, or a formula for a number twice as long, is shown rounded behind a "~"."""


def in_full(value: object) -> str:
    """`value` with every digit.

    >>> in_full(("00", "01")), in_full(10**5000)[:5]
    ('(00, 01)', '10000')
    """
    if isinstance(value, str):
        return value
    if is_rational(value):  # flint prints integers of any length; Python stops at 4,300 digits.
        return str(fmpq(int(value.numerator), int(value.denominator)))
    if isinstance(value, float):
        return repr(float(value))
    if isinstance(value, tuple | list):
        return f"({', '.join(map(in_full, value))})"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(in_full, value)))}}}"
    if is_mpf(value):
        return approximate(value, digits=17)
    return _formula(value) if is_sympy(value) else str(value)


def _formula(expression: sympy.Expr) -> str:
    from sympy.printing.str import StrPrinter

    class Printer(StrPrinter):
        def _print_Rational(self, number: sympy.Rational) -> str:
            return in_full(number)

        _print_Integer = _print_Rational

    return str(Printer().doprint(expression))


def approximate(value: object, digits: int = 12) -> str:
    """A real number of any magnitude, rounded.

    >>> approximate(10**400 // 3, digits=4)
    '3.333e+399'
    """
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    import mpmath

    with mpmath_precision(4 * (digits + 10)):
        if is_rational(value):
            number = mpmath.mpf(int(value.numerator)) / int(value.denominator)
        else:
            number = mpmath.mpf(value.evalf(digits + 10, maxn=100_000) if is_sympy(value) else value)
        if not number or 1e-300 < abs(number) < 1e300:
            return f"{float(number):.{digits}g}" if digits <= 15 else repr(float(number))
        return str(mpmath.nstr(number, digits)).replace(".0e", "e")


def for_reading(value: object) -> str:
    """`value` as a table or a sentence shows it: floats to 12 digits, and long fractions rounded behind a "~"."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) or is_mpf(value):
        return approximate(value)
    return f"~{approximate(value)}" if is_too_long(value) else in_full(value)


def is_too_long(value: object) -> bool:
    """Whether `value` is an exact number that is shown rounded."""
    if is_rational(value):
        return len(in_full(value)) > LONGEST_EXACT
    is_formula = is_sympy(value) and getattr(value, "is_number", False)
    return is_formula and len(in_full(value)) > 2 * LONGEST_EXACT


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quote(value: object, most: int = 60) -> str:
    """A user's value inside a message: one short line, in quotes if it is text."""
    text = printable(in_full(value)[: most + 1])
    text = text if len(text) <= most else text[: most - 3] + "..."
    return f"'{text}'" if isinstance(value, str) else text


def listing(values: Iterable[object], most: int = 6, count: int | None = None) -> str:
    """The first few of `values`, and how many more there are. A `count` of them all saves reading the rest."""
    remaining = iter(values)
    shown = ", ".join(quote(in_full(value), 200)[1:-1] for value in islice(remaining, most))
    more = sum(1 for _ in remaining) if count is None else max(count - most, 0)
    return f"{shown} and {more:,} more" if more else shown
