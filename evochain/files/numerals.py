"""Numbers as files spell them: exact decimals and fractions, printed floats of any exponent, and costs."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain

from markov.domains import Wide
from markov.inputs.printed import FEWEST_DIGITS, spelled_digits
from trees.common.balls import mpmath_precision
from trees.common.containers.arrays import objects
from trees.common.errors import InputError
from trees.common.wording.text import in_full, quote
from trees.common.wording.values import Value
from trees.numbers.numerals import parse_rational
from trees.numbers.scalars import as_cost, as_number, public

EPSILONS = ("eps", "epsilon", "\N{GREEK SMALL LETTER EPSILON}")
BETAS = ("beta", "\N{GREEK SMALL LETTER BETA}")

DECIMAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,13})?")
ZERO = re.compile(r"[-+]?[0.]+([eE].*)?")

_DOUBLE_DIGITS = range(15, 18)  # How many digits R, Excel and Python print of a float.
_PRINTED_FLOAT = re.compile(r"-?[0-9]\.[0-9]{15,18}[eE][-+][0-9]{2,13}")
FLOAT = re.compile(r"-?([0-9]+(\.[0-9]+)?(e[-+]?[0-9]{1,13})?|inf)")


def float_text(value: Value) -> str:
    """A float of any exponent as "%.16e" prints it, which is how readers tell it from an exact decimal."""
    if isinstance(value, float):
        return f"{value:.16e}"
    import mpmath

    return str(mpmath.nstr(value, 17, strip_zeros=False))


def _decimal_text(value: Fraction) -> str | None:
    """The decimal that equals a non-negative `value`, if there is one.

    >>> _decimal_text(Fraction(1, 40)), _decimal_text(Fraction(1, 3))
    ('0.025', None)
    """
    places = value.denominator.bit_length() - 1
    scaled, rest = divmod(value.numerator * 10**places, value.denominator)
    digits = in_full(scaled).zfill(places + 1)
    whole, decimals = digits[: len(digits) - places], digits[len(digits) - places :]
    return None if rest else f"{whole}.{decimals}".rstrip("0").rstrip(".")


class Decimals:
    """Spells numbers for a format that has only decimals. `exact` says which fraction each rounded one stands for.

    >>> spell = Decimals()
    >>> spell(Fraction(1, 4)), spell(Fraction(1, 3)), spell.exact
    ('0.25', '3.3333333333333331e-01', {'3.3333333333333331e-01': '1/3'})
    """

    def __init__(self) -> None:
        self.exact: dict[str, str] = {}

    def __call__(self, value: Value) -> str:
        if not isinstance(value, Fraction):
            return float_text(value)
        text = _decimal_text(value)
        if text is None:
            text = float_text(Wide.of(objects([value])).item(0))
            if text in self.exact:  # Two fractions round alike, so digits beyond a float's tell them apart.
                text = text.replace("e", f"000{len(self.exact)}e")
            self.exact[text] = in_full(value)
        elif is_cut_fraction(text):  # It would pass for a rounded one.
            self.exact[text] = in_full(value)
        return text


def read_float(text: str) -> Value:
    """A float, or an `mpmath.mpf` outside their range."""
    if not FLOAT.fullmatch(text):
        raise InputError(f"{quote(text)} is not a float")
    value = float(text)
    if "e" not in text or 2.3e-308 < abs(value) < math.inf or not float(text.partition("e")[0]):
        return value
    import mpmath

    with mpmath_precision(200):
        close = mpmath.mpf(text)
    with mpmath_precision(53):
        return +close


def has_parameter(texts: Sequence[str]) -> bool:
    """Whether eps or beta stands in any of `texts`."""
    folded = " ".join(texts).casefold()
    return any(name in folded for name in (*EPSILONS, *BETAS))


def are_printed_floats(texts: Sequence[str]) -> bool:
    """Whether all numbers but 0 and inf have the long scientific form that `numpy.savetxt` and `save` give floats.

    >>> are_printed_floats(["5.0000000000000000e-01", "0"]), are_printed_floats(["0.5", "0"])
    (True, False)
    """
    numbers = (text for text in texts if not ZERO.fullmatch(text) and text != "inf")
    first = next(numbers, None)
    return first is not None and all(map(_PRINTED_FLOAT.fullmatch, chain([first], numbers)))


def is_cut_fraction(text: str) -> bool:
    """Whether `text` is five or more of the endless decimals of a simple fraction.

    >>> list(map(is_cut_fraction, ["0.666666666666667", "0.66667", "0.99999", "0.67"]))
    [True, True, False, False]
    """
    digits = spelled_digits([text])
    if not FEWEST_DIGITS <= digits <= _DOUBLE_DIGITS[-1] or not 1e-9 < abs(float(text)) < 1e9:
        return False
    value, trusted = parse_rational(text), min(digits, _DOUBLE_DIGITS[0])
    simple = value.limit_denominator(10 ** (trusted // 2 - 1))
    half = Fraction(10) ** (math.floor(math.log10(abs(value))) + 1 - trusted) / 2
    return abs(simple - value) <= half and 10**20 % simple.denominator != 0


def read_number(text: str) -> Value:
    """The exact value of an entry."""
    if text.lower() in ("na", "n/a", "#n/a"):
        raise InputError(f"{quote(text)} is a missing value; no move is a probability of 0, or a cost of inf")
    return public(as_number(text, "the entry"))


def read_cost(text: str) -> Value:
    """A cost, which is inf where a dash stands for "no edge"."""
    return math.inf if text in ("-", "\N{EN DASH}") else public(as_cost(read_number(text), "the cost"))
