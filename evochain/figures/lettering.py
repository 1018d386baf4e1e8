"""Names and numbers as a figure shows them. Lengths are in points.

Matplotlib reads text between dollar signs as mathematics. A user's text therefore has its dollar signs escaped, and
never shares a string with a formula.
"""

import math
import re
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING, Any

from matplotlib import rcParams
from matplotlib.cbook import is_math_text
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from trees.common.showing.states import State
from trees.common.wording.text import approximate, in_full, printable
from trees.common.wording.values import Value, is_rational, is_sympy
from trees.numbers.scalars import public

if TYPE_CHECKING:
    import sympy

NORMAL, SMALL = 8.0, 7.0
LONGEST_NAME = 24
_SHORT_TUPLE = 15
_SHORT_NUMBER = 7
_SHORT_FORMULA = 12


def font(size: float = SMALL) -> FontProperties:
    """STIX, which matches Times. The user's own fonts supply the letters that it lacks."""
    families = ["STIXGeneral", "DejaVu Sans", *rcParams["font.family"]]
    return FontProperties(family=families, size=size, math_fontfamily="stix")


def lettered(size: float = SMALL) -> dict[str, Any]:
    """The keywords of a text."""
    return {"fontproperties": font(size), "usetex": False, "parse_math": True}


def extent(text: str) -> tuple[float, float]:
    """The width and the height of one line of small text."""
    formula = is_math_text(text)
    shown = text if formula else text.replace(r"\$", "$")
    width, height, _ = text_to_path.get_text_width_height_descent(shown, font(), formula)
    return width, max(height, SMALL)


def verbatim(text: str) -> str:
    """`text` so that matplotlib sets it as it stands."""
    return _drawable(text).replace("$", r"\$")


def _drawable(text: str) -> str:
    """`text` with the code of each character that no font has, which would otherwise show as an empty box."""
    if text.isascii():
        return printable(text)
    faces = [get_font(findfont(FontProperties(family=[family]))) for family in font().get_family()]
    return "".join(c if any(face.get_char_index(ord(c)) for face in faces) else ascii(c)[1:-1] for c in printable(text))


def names(states: Iterable[State], most: int = LONGEST_NAME) -> list[str]:
    """A label for each state, cut to `most` characters. Labels that would be equal are numbered.

    >>> names([("00",) * 7 + ("11",), "a very long name indeed"], most=12)
    ['(00\N{MULTIPLICATION SIGN}7, 11)', 'a very\N{HORIZONTAL ELLIPSIS}ndeed']
    """
    labels = [_cut(_drawable(_spelled(state)), most) for state in states]
    return [verbatim(f"{label} #{k}" if labels.count(label) > 1 else label) for k, label in enumerate(labels, 1)]


def _spelled(state: State) -> str:
    text = in_full(state)
    if isinstance(state, tuple) and len(text) > _SHORT_TUPLE:
        runs = [(part, len(list(run))) for part, run in groupby(map(in_full, state))]
        return f"({', '.join(part + _times(count) for part, count in runs)})"
    return text


def _times(count: int) -> str:
    return f"\N{MULTIPLICATION SIGN}{count}" if count > 1 else ""


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\N{HORIZONTAL ELLIPSIS}{text[-((most - 1) // 2) :]}"


def scientific(decimal: str) -> str:
    r"""A decimal as mathematics, without dollar signs.

    >>> print(scientific("2.5e-07"), scientific("1e+30"))
    2.5{\times}10^{-7} 10^{30}
    """
    text = re.sub(r"e([-+]?\d+)", lambda match: rf"{{\times}}10^{{{int(match[1])}}}", decimal)
    return text.removeprefix(r"1{\times}")


def shortened(value: Value, digits: int) -> tuple[str, bool]:
    """A number as mathematics, without dollar signs, and whether the reader must be told that it is rounded."""
    if value == math.inf:
        return r"\infty", False
    if is_rational(value) and len(in_full(value)) <= _SHORT_NUMBER:
        return in_full(value), False
    if is_sympy(value) and len(str(value)) <= _SHORT_FORMULA:
        return _latex(value), False
    rounded = approximate(value, digits)
    # A probability that is shown as 1 must not be taken for a certainty.
    return scientific(rounded), is_rational(value) or is_sympy(value) or (rounded == "1" and value != 1)


def number(value: Value, digits: int = 3) -> str:
    r"""A number as mathematics, without dollar signs. An exact one that is too long to show is rounded, and says so.

    >>> from fractions import Fraction
    >>> print(number(Fraction(2, 3)), number(Fraction(20001, 30001)), number(0.12345))
    2/3 {\approx}0.667 0.123
    """
    text, is_rounded = shortened(public(value), digits)
    return r"{\approx}" + text if is_rounded else text


def equation(symbol: str, value: Value) -> str:
    """The label `symbol` = `value`, with the sign for "about" if an exact value is rounded."""
    text, is_rounded = shortened(public(value), 4)
    return rf"${symbol} \approx {text}$" if is_rounded else f"${symbol} = {text}$"


def label(value: Value) -> str:
    """A number or a formula as a whole label. A formula that matplotlib cannot typeset stays text."""
    if not (is_sympy(value) and value.free_symbols):
        return f"${number(value)}$"
    if all(re.fullmatch(r"[A-Za-z]\w*", str(symbol), re.ASCII) for symbol in value.free_symbols):
        typeset = f"${_latex(value)}$"
        try:
            extent(typeset)
        except ValueError:
            return verbatim(str(value))
        return typeset
    return verbatim(str(value))


def _latex(value: "sympy.Expr") -> str:
    """A quotient stays on one line, since the letters of a stacked one would be too small to read."""
    import sympy

    top, bottom = sympy.fraction(value)
    above, below = (sympy.latex(part, fold_short_frac=True) for part in (top, bottom))
    text = above
    if bottom != 1:
        above = f"({above})" if top.is_Add or top.has(sympy.log) else above  # Or log 18/2 would read as log 9.
        text = f"{above}/{f'({below})' if bottom.is_Add or bottom.is_Mul else below}"
    if value.is_Add:
        return str(text)
    return (
        re.sub(r"\\log\{\\left\((\d+) \\right\)\}", r"\\,\\mathrm{log}\\,\1", text)
        .removeprefix(r"\,")
        .replace(r"(\,", "(")
    )
