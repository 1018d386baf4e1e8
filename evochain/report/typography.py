"""The library's plain sentences, set as mathematics for the page: "lambda <= 1e-30" gets its letter, sign and power."""

import html
import re
from collections.abc import Iterable
from typing import Any

from trees.common.text import in_full, printable

_LETTERS = {"beta": "β", "Delta": "Δ", "eps": "ε", "epsilon": "ε", "kappa": "κ", "lambda": "λ", "mu": "μ"}
_LETTERS |= {"phi": "φ", "Pi": "Π", "rho": "\N{GREEK SMALL LETTER RHO}", "tau": "τ", "inf": "∞"}
_MINUS = "\N{MINUS SIGN}"
_SIGNS = {"<=": "≤", ">=": "≥", "->": "→", "-": _MINUS, "*": "·", "~": "≈", "V-bar": '<span class="bar">V</span>'}

# A word in quotes or after "--" is a key or an option, and "inf" before a word is an infimum.
_NOTATION = re.compile(
    rf"(?<![\w'])(?<!--)(?P<letter>{'|'.join(_LETTERS)})(?![^\W_]|(?<=inf) rho)"
    r"|(?P<sign>(?<= )(?:<=|>=|->|-)(?= )|(?:^|(?<=\()|(?<== ))-(?!-)"
    r"|~(?=-?\d)|(?<=[\w)])\*(?=[\w(])(?<!\*\*)|\bV-bar\b)"
    r"|(?:(?<=\b[A-Za-z])|(?<=rho)|(?<=Pi)|(?<=beta))_(?P<below>min|[a-z]|\d+)\b"
    r"|(?:\^|\*\*)(?P<above>[A-Za-z]\b|\d+\b(?!\.\d)|\([^()]*\))"
    r"|(?<=\d)e(?P<power>[-+]\d+)\b"
)


def plain(text: str) -> str:
    """`text` as it stands, safe inside an element or an attribute."""
    return html.escape(printable(text))


def typeset(text: str) -> str:
    """`text` as HTML, with its notation set.

    >>> typeset("W_min <= 2e+30 at lambda < 1, or pass --lambda")
    'W<sub>min</sub> ≤ 2&times;10<sup>30</sup> at λ &lt; 1, or pass --lambda'
    """
    pieces, end = [], 0
    for match in _NOTATION.finditer(text):
        pieces += [plain(text[end : match.start()]), _set(match)]
        end = match.end()
    return "".join(pieces) + plain(text[end:])


def _set(match: re.Match[str]) -> str:
    if match["power"]:
        return f"&times;10<sup>{str(int(match['power'])).replace('-', _MINUS)}</sup>"
    if match["above"]:
        return f"<sup>{typeset(match['above'].strip('()'))}</sup>"
    if match["below"]:
        return f"<sub>{match['below']}</sub>"
    return (_LETTERS | _SIGNS)[match[0]]


def look_like_notation(names: Iterable[Any]) -> bool:
    """Whether `typeset` could alter one of the user's names, such as a state called "beta", inside a sentence."""
    return any(_NOTATION.search(f"({text}) {text} ") for text in map(in_full, names))
