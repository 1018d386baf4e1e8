"""Sentences and values as HTML. Notation and quantities are set as mathematics, and prose and names never."""

import re
from itertools import groupby

from markupsafe import Markup, escape

from evochain.analyses.options import with_options
from trees.common.showing.notation import SYMBOLS, tokens
from trees.common.wording.sentences import Notation, Part, Quantity, say
from trees.common.wording.text import printable

_POWER_OF_TEN = re.compile(r"(?<=\d)e([-+])0*(\d+)")
_ELEMENTS = {"below": "<sub>{}</sub>", "above": "<sup>{}</sup>", "bar": '<span class="bar">{}</span>'}


def typeset(value: object) -> Markup:
    """A sentence or a cell.

    >>> print(typeset(say("$W_min <= {}$ at the state {}", 2e30, "mu <= 1")))
    W<sub>min</sub> ≤ 2×10<sup>30</sup> at the state mu &lt;= 1
    """  # noqa: RUF002
    pieces = []
    parts = with_options(say("{}", value)).parts
    for is_math, run in groupby(parts, key=lambda part: isinstance(part, Notation | Quantity)):
        text = printable("".join(map(_spelled, run)))
        pieces.append(_mathematics(text) if is_math else escape(text))
    return Markup().join(pieces)


def _spelled(part: Part) -> str:
    if isinstance(part, Quantity):
        return _POWER_OF_TEN.sub(_power, part.text)
    return part if isinstance(part, str) else part.text


def _power(match: re.Match[str]) -> str:
    return f"\N{MULTIPLICATION SIGN}10^({'-' if match[1] == '-' else ''}{match[2]})"


def _mathematics(notation: str) -> Markup:
    pieces: list[str] = []
    for kind, token in tokens(notation):
        if kind in _ELEMENTS:
            pieces.append(Markup(_ELEMENTS[kind]).format(_mathematics(token)))
        else:
            pieces.append(SYMBOLS[token].character if kind == "symbol" else token)
    return Markup().join(pieces)
