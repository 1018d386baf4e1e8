"""Tables as LaTeX. They need the packages booktabs and amsmath, and longtable if they are longer than a page."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby

from pylatexenc import latexencode

from trees.common.showing.notation import SYMBOLS, Kind, tokens
from trees.common.showing.tables import Table, column_widths
from trees.common.wording.sentences import Notation, Quantity, Text
from trees.common.wording.text import for_reading, is_too_long, printable
from trees.common.wording.values import is_mpf, is_rational, is_sympy

ROWS_ON_A_PAGE = 40
_LINE = 80  # About the characters on a line of a page.
_MATHEMATICS = re.compile(r"[A-Za-z0-9 +=<>()\[\]/,.;:!']")
_COMMAND = re.compile(r"\\[A-Za-z]+$")

# The library's other spellings need fonts or packages that a paper may not load.
_SPELLED = "&%$#_{}\\~^<>≤≥≠≈∞→←±·βδεζηθκλμξπτφχψω\u03b1\u03b3\u03b9\u03bd\u03c1\u03c3\u03c5ΓΔΘΛΞΠΣΦΨΩ"
# It lets these pass, but [ ] * would be options of a row's \\, and the default font has other glyphs for the rest.
_OURS = {"[": "{[}", "]": "{]}", "*": "{*}", '"': r'\texttt{"}'}
_OURS |= {"|": r"\textbar", "`": r"\textasciigrave", "'": r"\textquotesingle"}
_LETTERS = set("ßæÆøØåÅœŒłŁ\N{EN DASH}\N{EM DASH}")
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327")


def _beyond_ascii(character: str) -> str:
    """What pdfLaTeX's default fonts lack is left to LuaLaTeX and XeLaTeX, and spelled by its code elsewhere."""
    accents = unicodedata.normalize("NFD", character)[1:]
    if character in _LETTERS or (character < "\u0180" and accents and set(accents) <= _ACCENTS):
        return character
    return rf"\ifdefined\Umathchar {character}\else{{[}}U+{ord(character):04X}{{]}}\fi{{}}"


_SPELLINGS = {code: latexencode.get_builtin_uni2latex_dict()[code] for code in map(ord, _SPELLED)}
_ENCODER = latexencode.UnicodeToLatexEncoder(
    conversion_rules=[
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_DICT, _SPELLINGS | str.maketrans(_OURS))
    ],
    replacement_latex_protection="braces-after-macro",
    unknown_char_policy=_beyond_ascii,
    unknown_char_warning=False,
)


def escape(text: str) -> str:
    r"""`text` so that LaTeX sets it as it stands.

    >>> print(escape("50% of a_b"))
    50\% of a\_b
    """
    return re.sub("-(?=-)", "-{}", _ENCODER.unicode_to_latex(printable(text)))


def cell(value: object) -> str:
    r"""`value` typeset: numbers, formulas and notation as mathematics, all else as text.

    >>> from fractions import Fraction
    >>> from trees.common.wording.sentences import say
    >>> print(cell(2.5e-30), cell(say("at $W_min <= {}$ in {}", Fraction(26, 71), "a_b")))
    $2.5 \times 10^{-30}$ at $W_{\min} \le \frac{26}{71}$ in a\_b
    """
    if isinstance(value, Text):
        return _sentence(value)
    formula = _formula(value)
    return escape(for_reading(value)) if formula is None else f"${formula}$"


def _formula(value: object) -> str | None:
    """None if `value` is neither a number nor a formula."""
    if is_rational(value) or isinstance(value, float) or is_mpf(value) or is_too_long(value):
        return _number(for_reading(value))
    if not is_sympy(value):
        return None
    import sympy

    return str(sympy.latex(value))


def _number(text: str) -> str:
    for plain, latex in (("inf", r"\infty"), ("~", r"\approx "), (",", "{,}"), ("%", r"\%")):
        text = text.replace(plain, latex)
    text = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", text)
    return re.sub(r"e([-+]\d+)", lambda match: rf" \times 10^{{{int(match[1])}}}", text)


def _sentence(text: Text) -> str:
    """Neighbouring pieces of mathematics share one pair of dollar signs."""
    runs = []
    for is_math, group in groupby(_pieces(text), key=lambda piece: piece[0]):
        pieces = [piece for _, piece in group]
        if is_math:
            runs.append(re.sub(r"\S(.*\S)?", r"$\g<0>$", _joined(pieces)))
        else:
            runs.append(escape("".join(pieces)))
    return "".join(runs)


def _pieces(text: Text) -> Iterator[tuple[bool, str]]:
    """For each piece, True and its LaTeX if it is mathematics, and else False and its words."""
    for part in text.parts:
        if isinstance(part, Notation):
            for kind, token in tokens(part.text):
                yield (False, token) if kind == "word" else (True, _token(kind, token))
        elif isinstance(part, Quantity):
            formula = _formula(part.value) if part.text == for_reading(part.value) else None
            yield True, formula or _number(part.text)
        else:
            yield False, part if isinstance(part, str) else part.text


def _token(kind: Kind, text: str) -> str:
    match kind:
        case "symbol":
            return SYMBOLS[text].latex
        case "function":
            return "\\" + text
        case "bar":
            return rf"\bar {text}"
        case "below" | "above":
            script = _joined(_token(*token) for token in tokens(text))
            return ("_" if kind == "below" else "^") + (f"{{{script}}}" if len(script) > 1 else script)
    return text if _MATHEMATICS.fullmatch(text) else rf"\textrm{{{escape(text)}}}"


def _joined(pieces: Iterable[str]) -> str:
    formula = ""
    for piece in pieces:
        if formula.endswith(("^", "_")):
            piece = f"{{{piece}}}"
        elif piece[0].isalpha() and _COMMAND.search(formula):
            piece = " " + piece
        formula += piece
    return formula


def _boxed(value: object, width: int) -> str:
    """A cell that is wider than its column is set as a paragraph."""
    if len(for_reading(value)) <= width:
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
