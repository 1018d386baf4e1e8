"""Reading integers, fractions and decimals from text, exactly."""

import re
from fractions import Fraction

from flint import fmpq, fmpz

from trees.common.errors import InputError, TooLargeError
from trees.common.wording.text import quote

MOST_DIGITS = 100_000
"""How many digits an exponent or a power may add to a number. Digits that are written out have no limit."""

_FRACTION = re.compile(r"([-+]?)([0-9]+)\s*/\s*([0-9]+)")
DECIMAL = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?")


def parse_rational(text: str) -> Fraction:
    """The exact value of an integer, a fraction or a decimal of any length.

    >>> parse_rational("1/3"), parse_rational("2.5e-3")
    (Fraction(1, 3), Fraction(1, 400))
    """
    value = plain_number(text)
    if value is None:
        raise InputError(f"{quote(text)} is not a number such as 3, 0.25, 1e-9 or 1/3")
    return value


def plain_number(text: str) -> Fraction | None:
    """The same, or None if `text` is no such number."""
    # flint reads the digits because int() refuses more than 4,300 of them.
    spelled = text.strip().replace("\N{MINUS SIGN}", "-")
    if match := _FRACTION.fullmatch(spelled):
        sign, top, bottom = match.groups()
        if not fmpz(bottom):
            raise InputError(f"{quote(text)} divides by zero")
        value = fmpq(fmpz(top), fmpz(bottom))
    elif match := DECIMAL.fullmatch(spelled):
        sign, whole, decimals, exponent = match.groups(default="")
        if abs(float(exponent or 0)) > MOST_DIGITS:
            raise TooLargeError(f"the exponent of {quote(text)} is beyond {MOST_DIGITS:,}")
        value = fmpz(whole + decimals) * fmpq(10) ** (int(float(exponent or 0)) - len(decimals))
    else:
        return None
    return Fraction(int(-value.p if sign == "-" else value.p), int(value.q))
