"""Tables as LaTeX. They need the packages booktabs and amsmath, and longtable if they are longer than a page."""

import math
import re
from typing import Any

from trees.common.tables import Label, Table
from trees.common.text import for_reading, is_mpf, is_rational, is_sympy, is_too_long, printable

ROWS_ON_A_PAGE = 40

_SPECIAL = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},  # After a row's \\ these would be its options.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
}


def escape(text: str) -> str:
    r"""`text` so that LaTeX sets it as it stands.

    >>> print(escape("50% of a_b"))
    50\% of a\_b
    """
    return re.sub("-(?=-)", "-{}", printable(text).translate(str.maketrans(_SPECIAL)))


def cell(value: Any) -> str:
    r"""`value` typeset: numbers and formulas as mathematics, all else as text.

    >>> from fractions import Fraction
    >>> print(cell(Fraction(26, 71)), cell(2.5e-30))
    $\frac{26}{71}$ $2.5 \times 10^{-30}$
    """
    if isinstance(value, Label) and value.latex:
        return f"${value.latex}$"
    if is_rational(value) or isinstance(value, float) or is_mpf(value) or is_too_long(value):
        return f"${_number(value)}$"
    if is_sympy(value):
        import sympy

        return f"${sympy.latex(value)}$"
    return escape(for_reading(value))


def _number(value: Any) -> str:
    if value in (math.inf, -math.inf):
        return r"\infty" if value > 0 else r"-\infty"
    text = for_reading(value).replace("~", r"\approx ")
    text = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", text)
    return re.sub(r"e([-+]\d+)", lambda match: rf" \times 10^{{{int(match[1])}}}", text)


def to_latex(table: Table) -> str:
    """A booktabs table. The title and the notes stand above it as comments, for the author's caption."""
    long = len(table.rows) > ROWS_ON_A_PAGE
    environment = "longtable" if long else "tabular"
    head, *body = (" & ".join(map(cell, row)) + r" \\" for row in (table.columns, *table.rows))
    lines = [
        *(f"% {printable(line)}" for line in (table.title, *table.notes) if line),
        rf"\begin{{{environment}}}{{{'l' * len(table.columns)}}}",
        r"\toprule",
        head,
        r"\midrule" + (r" \endhead" if long else ""),
        *body,
        r"\bottomrule",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"
