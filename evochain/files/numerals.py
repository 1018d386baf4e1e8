"""Single values in files, written so that they are read back with their type and all their digits."""

import math
import numbers
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from evochain.files import names
from markov.arithmetic import item, rounded
from markov.inputs.printed import FEWEST_DIGITS, spelled_digits
from trees.common.arrays import objects
from trees.common.balls import mpmath_precision
from trees.common.errors import InputError
from trees.common.numbers import as_cost, as_number, public, to_fmpq
from trees.common.numerals import parse_rational
from trees.common.tables import csv_text
from trees.common.text import in_full, is_rational, is_sympy, quote

_ASSUMPTIONS = ("positive", "nonnegative", "integer", "real")
_EXACT = re.compile(r"-?(0|[1-9][0-9]*)(/[1-9][0-9]*)?")
_FLOAT = re.compile(r"-?([0-9]+(\.[0-9]+)?(e[-+]?[0-9]{1,13})?|inf)")


def float_text(value: Any) -> str:
    """A float of any exponent as "%.16e" prints it, which is how readers tell it from an exact decimal."""
    if isinstance(value, float):
        return f"{value:.16e}"
    import mpmath

    return str(mpmath.nstr(value, 17, strip_zeros=False))


def decimal_text(value: Fraction) -> str | None:
    """The decimal that equals a non-negative `value`, if there is one.

    >>> decimal_text(Fraction(1, 40)), decimal_text(Fraction(1, 3))
    ('0.025', None)
    """
    places = value.denominator.bit_length() - 1
    scaled, rest = divmod(value.numerator * 10**places, value.denominator)
    digits = in_full(scaled).zfill(places + 1)
    whole, decimals = digits[: len(digits) - places], digits[len(digits) - places :]
    return None if rest else f"{whole}.{decimals}".rstrip("0").rstrip(".")


class Decimals:
    """Spells fractions for a format that has only decimals. `exact` says which fraction each rounded one stands for.

    >>> spell = Decimals()
    >>> spell(Fraction(1, 4)), spell(Fraction(1, 3)), spell.exact
    ('0.25', '3.3333333333333331e-01', {'3.3333333333333331e-01': '1/3'})
    """

    def __init__(self) -> None:
        self.exact: dict[str, str] = {}

    def __call__(self, value: Fraction) -> str:
        text = decimal_text(value)
        if text is None:
            text = float_text(item(rounded(objects([to_fmpq(value)])), 0))
            if text in self.exact:  # Two fractions round alike, so digits beyond a float's tell them apart.
                text = text.replace("e", f"000{len(self.exact)}e")
            self.exact[text] = in_full(value)
        elif cut_fraction(text):  # It would pass for a rounded one.
            self.exact[text] = in_full(value)
        return text


def read_float(text: str) -> Any:
    """A float, or an `mpmath.mpf` outside their range."""
    if not _FLOAT.fullmatch(text):
        raise InputError(f"{quote(text)} is not a float")
    value = float(text)
    if "e" not in text or 2.3e-308 < abs(value) < math.inf or not float(text.partition("e")[0]):
        return value
    import mpmath

    with mpmath_precision(200):
        close = mpmath.mpf(text)
    with mpmath_precision(53):
        return +close


def from_cell(cell: str) -> Any:
    """The value in a cell of a result: exact if it is an integer or a fraction, a float if it is a decimal, or text."""
    if _EXACT.fullmatch(cell):
        return parse_rational(cell)
    if _FLOAT.fullmatch(cell) and not cell.isdigit():
        value = read_float(cell)
        # The bound of a proven interval may have more digits than a float holds.
        return Decimal(cell) if isinstance(value, float) and Decimal(repr(value)) != Decimal(cell) else value
    if re.search(r"\b(log|exp|sqrt)\(", cell):
        from trees.common.expressions import parse_expression

        try:
            return parse_expression(csv_text(cell))
        except InputError:
            pass
    return {"True": True, "False": False, "": None}.get(cell, csv_text(cell))


def to_json(value: Any) -> Any:
    """As `names.to_json`, and also {"float" | "decimal" | "formula": text}. Any other object becomes its text."""
    if is_sympy(value) and not is_rational(value):
        return _formula(value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(float(value))}
    if hasattr(value, "_mpf_") and not is_sympy(value):
        return {"float": float_text(value)}
    if isinstance(value, Decimal):
        return {"decimal": str(value).lower()}
    if isinstance(value, tuple | list):
        return [to_json(part) for part in value]
    if value is None or isinstance(value, str | float | numbers.Rational | frozenset):
        return names.to_json(value)
    return in_full(value)


def from_json(data: Any, depth: int = 0) -> Any:
    """The value that `to_json` wrote as `data`."""
    match data:
        case {"float": str(text)}:
            return read_float(text)
        case {"decimal": str(text)} if _FLOAT.fullmatch(text):
            return Decimal(text)
        case {"formula": str(text), "symbols": dict(symbols)}:
            import sympy

            from trees.common.expressions import parse_expression

            known = {
                name: sympy.Symbol(name, **{word: True for word in _ASSUMPTIONS if word in str(assumed).split()})
                for name, assumed in symbols.items()
            }
            return parse_expression(text, {"E": sympy.E} | known)
        case list() if depth < names.MOST_DEPTH:
            return tuple(from_json(part, depth + 1) for part in data)
    return names.from_json(data, depth)


def _formula(value: Any) -> Any:
    """The formula if the reader of formulas gives it back, and else its text."""
    symbols = {
        str(symbol): " ".join(word for word in _ASSUMPTIONS if symbol.assumptions0.get(word))
        for symbol in sorted(value.free_symbols, key=str)
    }
    data = {"formula": in_full(value), "symbols": symbols}
    try:
        same = from_json(data) - value
    except (InputError, TypeError):
        return in_full(value)
    return data if same == 0 or same.cancel() == 0 else in_full(value)


EPSILONS = ("eps", "epsilon", "\N{GREEK SMALL LETTER EPSILON}")
BETAS = ("beta", "\N{GREEK SMALL LETTER BETA}")

DECIMAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,13})?")
ZERO = re.compile(r"[-+]?[0.]+([eE].*)?")

DOUBLE_DIGITS = range(15, 18)
"""How many digits R, Excel and Python print of a float."""

_PRINTED_FLOAT = re.compile(r"-?[0-9]\.[0-9]{15,18}[eE][-+][0-9]{2,13}")
_PARAMETER = re.compile("|".join((*EPSILONS, *BETAS, "\N{GREEK LUNATE EPSILON SYMBOL}")), re.IGNORECASE)


def has_parameter(texts: Sequence[str]) -> bool:
    """Whether eps or beta stands in any of `texts`."""
    return _PARAMETER.search(" ".join(texts)) is not None


def are_printed_floats(texts: Sequence[str]) -> bool:
    """Whether all numbers but 0 and inf have the long scientific form that `numpy.savetxt` and `save` give floats.

    >>> are_printed_floats(["5.0000000000000000e-01", "0"]), are_printed_floats(["0.5", "0"])
    (True, False)
    """
    numbers = [text for text in texts if not ZERO.fullmatch(text) and text != "inf"]
    return bool(numbers) and all(map(_PRINTED_FLOAT.fullmatch, numbers))


def cut_fraction(text: str) -> Fraction | None:
    """The simple fraction with no end to its decimals, if `text` is five or more of them.

    >>> cut_fraction("0.666666666666667"), cut_fraction("0.66667"), cut_fraction("0.99999"), cut_fraction("0.67")
    (Fraction(2, 3), Fraction(2, 3), None, None)
    """
    digits = spelled_digits([text])
    if not FEWEST_DIGITS <= digits <= DOUBLE_DIGITS[-1] or not 1e-9 < abs(float(text)) < 1e9:
        return None
    value, trusted = parse_rational(text), min(digits, DOUBLE_DIGITS[0])
    simple = value.limit_denominator(10 ** (trusted // 2 - 1))
    half = Fraction(10) ** (math.floor(math.log10(abs(value))) + 1 - trusted) / 2
    return simple if abs(simple - value) <= half and 10**20 % simple.denominator else None


def read_number(text: str) -> Any:
    """The exact value of an entry."""
    if text.lower() in ("na", "n/a", "#n/a"):
        raise InputError(f"{quote(text)} is a missing value; no move is a probability of 0, or a cost of inf")
    return public(as_number(text, "the entry"))


def read_cost(text: str) -> Any:
    """A cost, which is inf where a dash stands for "no edge"."""
    return math.inf if text in ("-", "\N{EN DASH}") else as_cost(read_number(text), "the cost")
