"""A table of values, and its forms for a terminal, a page, a spreadsheet and JSON.

Cells hold values, not text, so that each form can set them in its own way. A string is always text, never markup.
"""

import csv
import html
import io
import math
import numbers
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from trees.common.machine.atomic import write_atomically
from trees.common.wording.sentences import Text
from trees.common.wording.text import for_reading, in_full, is_too_long, printable
from trees.common.wording.values import Value, is_rational, is_sympy

ROWS_SHOWN = 40
_WIDTH = 100
_NARROWEST = 16
_FORMULA = re.compile(r"'*\s*[-=+@]|'*[\t\r]")


class ExactText(str):
    """An exact number spelled for JSON. It keeps its `value`, which tells it from a name with the same spelling."""

    value: Value

    @classmethod
    def of(cls, value: Value) -> "ExactText":
        text = cls(in_full(value))
        text.value = value
        return text


@dataclass(frozen=True, repr=False)
class Table:
    """Rows of values under column headings, with notes that say how far the values can be trusted."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    notes: Sequence[str] = ()

    def to_text(self, most: int | None = ROWS_SHOWN) -> str:
        """Aligned columns, for a terminal.

        Args:
            most: The most rows that are shown; None for all.
        """
        lines = [[printable(for_reading(cell)) for cell in row] for row in (self.columns, *self.rows[:most])]
        widths = column_widths(lines, _terminal_width())
        lines.insert(1, ["-" * width for width in widths])
        body = [
            "  ".join(map(str.ljust, parts, widths)).rstrip()
            for line in lines
            for parts in zip_longest(*map(_wrapped, line, widths), fillvalue="")
        ]
        return "\n".join(filter(None, [printable(self.title), *body, *map(paragraph, self._notes(most))]))

    def to_html(self, most: int | None = ROWS_SHOWN) -> str:
        """An HTML table.

        Args:
            most: The most rows that are shown; None for all.
        """

        def line(cells: Sequence[object], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{_html_cell(cell)}</{tag}>" for cell in cells) + "</tr>"

        body = "\n".join(line(row, "td") for row in self.rows[:most])
        notes = "".join(f"<p><small>{html.escape(note)}</small></p>" for note in self._notes(most))
        # The classes keep Jupyter's MathJax from reading a "$" in a state's name as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{html.escape(self.title)}</strong></p><table>\n'
            f"<thead>{line(self.columns, 'th')}</thead>\n<tbody>{body}</tbody></table>{notes}</div>"
        )

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """Every row with every digit.

        Args:
            path: A file to write it to as well.
        """
        text = csv_rows([csv_cell(cell) for cell in row] for row in (self.columns, *self.rows))
        if path is not None:
            write_atomically(path, text)
        return text

    def to_dict(self) -> dict[str, Any]:
        """The table as plain data for `json.dumps`."""
        fields = {"title": self.title, "columns": self.columns, "rows": self.rows, "notes": self.notes}
        return {name: jsonable(value) for name, value in fields.items()}

    def _notes(self, most: int | None) -> list[str]:
        hidden = 0 if most is None else len(self.rows) - most
        if hidden <= 0:
            return list(self.notes)
        return [f"... and {hidden:,} more of {len(self.rows):,} rows", *self.notes]

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()


def _html_cell(value: object) -> str:
    """In small print the "~" of a rounded value would read as a minus sign."""
    text = html.escape(for_reading(value))
    return text.replace("~", "≈ ") if is_too_long(value) else text


def paragraph(text: str) -> str:
    """`text` wrapped for a terminal."""
    return "\n".join(_wrapped(printable(text), min(_WIDTH, _terminal_width() or _WIDTH)))


def column_widths(lines: Sequence[Sequence[str]], room: int | None) -> list[int]:
    """The width of each column. To fit `room`, the widest are narrowed, but no word or number is split."""
    columns = list(zip(*lines, strict=True))
    widths = [max(map(len, column)) for column in columns]
    if room is None:
        return widths
    words = [max((len(word) for cell in column for word in cell.split()), default=0) for column in columns]
    for cap in range(room, _NARROWEST - 1, -1):
        capped = [max(word, min(width, cap)) for width, word in zip(widths, words, strict=True)]
        if sum(capped) + 2 * (len(columns) - 1) <= room:
            return capped
    return [max(word, min(width, _NARROWEST)) for width, word in zip(widths, words, strict=True)]


def _wrapped(text: str, width: int) -> list[str]:
    return [text] if len(text) <= width else textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


def _terminal_width() -> int | None:
    """None in a pipe, where a row stays on one line."""
    return shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else None


def csv_rows(rows: Iterable[Sequence[str]]) -> str:
    """Rows of text as CSV."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def csv_cell(value: object) -> str:
    """`value` in full. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = "" if value is None else in_full(value)
    return "'" + text if not isinstance(value, numbers.Number) and _FORMULA.match(text) else text


def csv_text(cell: str) -> str:
    """The text that `csv_cell` wrote as `cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def jsonable(value: Any) -> Any:
    """`value` as JSON holds it. Fractions, formulas, infinity and whatever a double would round become text."""
    if value is None or isinstance(value, bool | ExactText):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else in_full(value)
    if isinstance(value, numbers.Integral) and not is_sympy(value) and abs(int(value)) <= 2**53:
        return int(value)
    if isinstance(value, str):
        return value if isinstance(value, Text) else str(value)
    if is_rational(value) or (is_sympy(value) and value.is_number):
        return ExactText.of(value)
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {in_full(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return [jsonable(item) for item in sorted(value, key=in_full)]
    if isinstance(value, Sequence):
        return [jsonable(item) for item in value]
    return jsonable(value.tolist()) if hasattr(value, "tolist") else in_full(value)
