"""The tokens of our plain notation, such as "W - W_min <= 2^L", which LaTeX and the page each set in their own way."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias, cast


class Symbol(NamedTuple):
    """A letter or a sign that plain notation spells out."""

    character: str
    latex: str


_GREEK = {
    "alpha": "\N{GREEK SMALL LETTER ALPHA}",
    "beta": "β",
    "gamma": "\N{GREEK SMALL LETTER GAMMA}",
    "delta": "δ",
    "kappa": "κ",
    "lambda": "λ",
    "mu": "μ",
    "pi": "π",
    "rho": "\N{GREEK SMALL LETTER RHO}",
    "tau": "τ",
    "Delta": "Δ",
    "Pi": "Π",
}
SYMBOLS = {
    **{name: Symbol(letter, "\\" + name) for name, letter in _GREEK.items()},
    "eps": Symbol("ε", r"\varepsilon"),
    "epsilon": Symbol("ε", r"\varepsilon"),
    "phi": Symbol("φ", r"\varphi"),
    "inf": Symbol("∞", r"\infty"),
    "sum": Symbol("∑", r"\sum"),
    "<=": Symbol("≤", r"\le"),
    ">=": Symbol("≥", r"\ge"),
    "!=": Symbol("≠", r"\ne"),
    "->": Symbol("→", r"\to"),
    "-": Symbol("\N{MINUS SIGN}", "-"),
    "*": Symbol("·", r"\cdot"),
    "~": Symbol("≈", r"\approx"),
    "|": Symbol("|", r"\mid"),
}

Kind: TypeAlias = Literal["symbol", "function", "word", "bar", "below", "above", "plain"]

_SCRIPT = r"\([^()]*\)|[A-Za-z]+|[0-9]+(?:\.[0-9]+)?"
_TOKEN = re.compile(
    r"(?P<bar>[A-Za-z])-bar\b"
    rf"|(?:_|(?<=log)(?=[0-9]))(?P<below>{_SCRIPT}|$)"
    rf"|(?:\^|\*\*)(?P<above>-?(?:{_SCRIPT})|$)"
    # Before a variable, "inf" is an infimum.
    rf"|(?P<function>log|ln|exp|min|max|lim|sup|inf(?= (?:{'|'.join(_GREEK)}|[A-Za-z])(?![A-Za-z])))(?![A-Za-z])"
    r"|(?P<word>[A-Za-z]{2,})"
    r"|(?P<plain><=|>=|!=|->|.)",
    re.DOTALL,
)


def tokens(notation: str) -> Iterator[tuple[Kind, str]]:
    """The kind and the text of each token.

    A symbol is a key of `SYMBOLS`, and a plain token is one character. The text of an index or an exponent is notation
    again; it is empty at the very end, where the next part of the sentence takes its place.

    >>> list(tokens("V-bar<=2^(L-1)"))
    [('bar', 'V'), ('symbol', '<='), ('plain', '2'), ('above', 'L-1')]
    """
    for match in _TOKEN.finditer(notation):
        kind = cast(Kind, match.lastgroup)
        text = match[kind]
        if kind in ("below", "above") and text.startswith("("):
            text = text[1:-1]
        yield "symbol" if kind in ("word", "plain") and text in SYMBOLS else kind, text
