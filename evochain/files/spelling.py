"""What the spelling of an entry says: a decimal, a printed float, a cost, or a formula in eps or beta."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from markov.inputs.printed import FEWEST_DIGITS, spelled_digits
from trees.common.errors import InputError
from trees.common.numbers import as_cost, as_number, parse_rational, public
from trees.common.text import quote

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
