"""Tables as LaTeX. They need the packages booktabs and amsmath, and longtable if they are longer than a page."""

import math
import re
import unicodedata
from typing import Any

from trees.common.tables import Label, Table, column_widths
from trees.common.text import for_reading, is_mpf, is_rational, is_sympy, is_too_long, printable

ROWS_ON_A_PAGE = 40
_LINE = 80  # About the characters on a line of a page.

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
    "'": r"\textquotesingle{}",
    '"': r'\texttt{"}',
}
_SIGNS = dict(zip("≤≥≠≈∞→←±·", ["le", "ge", "ne", "approx", "infty", "to", "gets", "pm", "cdot"], strict=True))
for _letter in "βδεζηθκλμξπτφχψω\u03b1\u03b3\u03b9\u03bd\u03c1\u03c3\u03c5ΓΔΘΛΞΠΣΦΨΩ":
    _name = unicodedata.name(_letter).split()[-1].lower().replace("lamda", "lambda")
    _SIGNS[_letter] = _name.title() if _letter.isupper() else _name
_SPECIAL |= {sign: rf"\ensuremath{{\{name}}}" for sign, name in _SIGNS.items()}
_LETTERS = set("ßæÆøØåÅœŒłŁ\N{EN DASH}\N{EM DASH}")
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327")


def escape(text: str) -> str:
    r"""`text` so that LaTeX sets it as it stands.

    >>> print(escape("50% of a_b"))
    50\% of a\_b
    """
    return re.sub("-(?=-)", "-{}", "".join(map(_character, unicodedata.normalize("NFC", printable(text)))))


def _character(character: str) -> str:
    """What pdfLaTeX's default fonts lack is left to LuaLaTeX and XeLaTeX, and spelled by its code elsewhere."""
    if character in _SPECIAL:
        return _SPECIAL[character]
    accents = unicodedata.normalize("NFD", character)[1:]
    accented = character < "\u0180" and accents and set(accents) <= _ACCENTS
    if character.isascii() or character in _LETTERS or accented:
        return character
    return rf"\ifdefined\Umathchar {character}\else{{[}}U+{ord(character):04X}{{]}}\fi{{}}"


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


def _boxed(value: Any, width: int) -> str:
    """A cell that is wider than its column is set as a paragraph."""
    if len(for_reading(value)) <= width or (isinstance(value, Label) and value.latex):
        return cell(value)
    return rf"\parbox[t]{{{width / 2:g}em}}{{\raggedright {cell(value)}\strut}}"


def to_latex(table: Table) -> str:
    """A booktabs table. The title and the notes stand above it as comments, for the author's caption."""
    long = len(table.rows) > ROWS_ON_A_PAGE
    environment = "longtable" if long else "tabular"
    rows = [table.columns, *table.rows]
    widths = column_widths([[for_reading(value) for value in row] for row in rows], _LINE)
    head, *body = (" & ".join(map(_boxed, row, widths)) + r" \\" for row in rows)
    lines = [
        *(f"% {printable(line)}" for line in (table.title, *table.notes) if line),
        r"\begingroup\renewcommand{\arraystretch}{1.25}",  # Fractions in consecutive rows would touch.
        rf"\begin{{{environment}}}{{{'l' * len(table.columns)}}}",
        r"\toprule",
        head,
        r"\midrule" + (r" \endhead" if long else ""),
        *body,
        r"\bottomrule",
        rf"\end{{{environment}}}\endgroup",
    ]
    return "\n".join(lines) + "\n"
