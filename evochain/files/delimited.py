"""Delimited text as people save it. Every CSV and TSV file, of a matrix or of a study, is read here.

Cells are separated by tabs, semicolons, commas, bars or spaces. Titles and comments above the table, empty rows and
empty columns at either side are no part of it.
"""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from evochain.files.text import MOST_BYTES, read_text
from trees.common.errors import InputError
from trees.common.wording.text import quote

Row: TypeAlias = tuple[str, ...]
"""A tuple, since the garbage collector would walk a million lists again and again."""

_SAMPLE_LINES = 200
_MOST_TITLES = 20
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?[ ,;\t]*\n', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_COMMENT = re.compile(r"#(\s|#|$)")
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?([.,]?\d[\d.,]*([eE][-+]?\d+)?(\s*/\s*\d+|\s*%)?|inf|nan)", re.IGNORECASE)
_BEYOND_DOUBT = re.compile(r"\d+(/\d+)?|(0|\d(?=\.\d+[eE]))\.\d+([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?\d*,\d+([eE][-+]?\d+|\s*%)?")
_THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}")
_PERCENTAGE = re.compile(r"([-+]?[\d.]+)\s*%")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{1,2}[-. ]+[A-Z][a-z]{2}\b.*|[A-Z][a-z]{2}[- ]\d{1,4}")


@dataclass(frozen=True)
class Sheet:
    """Rows of trimmed cells, with the line on which each row begins."""

    rows: list[Row]
    lines: list[int]
    separator: str
    comment: Row = ()
    """The words of the last comment above the table."""
    margins: tuple[int, int] = (0, 0)
    """How many empty columns were left out at the left and at the right."""
    quoted: bool = False
    """Whether the first row and the last begin with a quotation mark, as R writes its names."""

    def number_text(self, cell: str) -> str:
        """`cell` with a decimal comma or a percent sign respelled, or a refusal if its value is in doubt."""
        if _BEYOND_DOUBT.fullmatch(cell):
            return cell
        if _DATE.fullmatch(cell):
            raise InputError(f"{quote(cell)} is a date: a spreadsheet may have changed a fraction; store it as text")
        if _THOUSANDS.fullmatch(cell) and cell[-4] != self._decimal_mark:
            whole, decimal = re.sub("[.,]", "", cell), cell.replace(",", ".") + "0"
            raise InputError(f"{quote(cell)} may mean {whole} or {decimal}; write it in one of these two ways")
        text = cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell
        return f"{match[1]}e-2" if (match := _PERCENTAGE.fullmatch(text)) else text

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark in the numbers that can be read in one way only. Semicolons alone leave it open."""
        clear = {cell for row in self.rows for cell in row if is_number(cell) and not _THOUSANDS.fullmatch(cell)}
        if any(map(_DECIMAL_COMMA.fullmatch, clear)):
            return ","
        return "." if self.separator != ";" or any("." in cell for cell in clear) else None

    def require_width(self, width: int, start: int = 0) -> None:
        """Refuse a row from `start` on that does not have `width` cells."""
        for row, line in islice(zip(self.rows, self.lines, strict=True), start, None):
            if len(row) < width or (len(row) > width and any(row[width:])):
                found = f"there are {len(row)} cells" if len(row) > 1 else f"{quote(row[0])} is one cell"
                raise InputError(f"line {line}: {found} where {width} are expected")

    def from_header(self, *wanted: Collection[str]) -> "Sheet | None":
        """The sheet from the row that has a heading of each `wanted` kind, if only words stand above that row."""
        for top, row in enumerate(self.rows[:_MOST_TITLES]):
            if all(any(heading(cell) in kind for cell in row) for kind in wanted):
                return Sheet(self.rows[top:], self.lines[top:], self.separator)
            if any(map(is_number, row)):
                break
        return None

    def column(self, headings: Collection[str]) -> int | None:
        """The one column that the first row calls by one of `headings`, in any letter case."""
        found = [position for position, cell in enumerate(self.rows[0]) if heading(cell) in headings]
        if len(found) > 1:
            first, second = (quote(self.rows[0][position]) for position in found[:2])
            raise InputError(f"line {self.lines[0]}: the columns {first} and {second} mean the same; keep one")
        return found[0] if found else None


def heading(cell: str) -> str:
    """A heading in the form in which it is compared.

    >>> heading("Log-Fitness")
    'log fitness'
    """
    return " ".join(re.split(r"[\s_-]+", unicodedata.normalize("NFKC", cell).casefold())).strip()


def is_number(cell: str) -> bool:
    """Whether `cell` looks like a plain number, and so is unlikely to be a heading."""
    return _NUMBER.fullmatch(cell) is not None


def read_sheet(path: Path) -> Sheet:
    """The table in a file of delimited text."""
    return parse_sheet(read_text(path))


def parse_sheet(text: str) -> Sheet:
    """The table in delimited text.

    >>> parse_sheet("Weather\\n\\n;a;b\\na;0,5;0,5\\nb;1;0\\n").rows[:2]
    [('', 'a', 'b'), ('a', '0,5', '0,5')]
    """
    text = unicodedata.normalize("NFC", text)  # An accent typed in two ways must not make two names.
    hint = _EXCEL_HINT.match(text)
    body = text[hint.end() - 1 :] if hint else text
    separator = hint[1] if hint else _separator(body)
    rows: list[Row] = []
    lines: list[int] = []
    comment: Row = ()
    for line, row in _split(body, separator):
        if row and row[0].startswith("#") and (_COMMENT.match(row[0]) or not any(row[1:])):
            comment = comment if rows else tuple(" ".join(row).lstrip("#").replace(",", " ").split())
        elif any(row):
            rows.append(row)
            lines.append(line)
    if not rows:
        raise InputError("the file holds no table")
    top = next((position for position, row in enumerate(rows) if not _is_title(row)), 0)
    table, margins = _without_margins(rows[top:])
    quoted = all(_line(body, number).lstrip().startswith('"') for number in (lines[top], lines[-1]))
    return Sheet(table, lines[top:], separator, comment, margins, quoted)


def _lines(text: str) -> Iterator[str]:
    """Each with its ending. `io.StringIO` would first copy the text, at four bytes a character."""
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def _line(text: str, number: int) -> str:
    return next(islice(_lines(text), number - 1, None))


def _separator(text: str) -> str:
    """The first of the separators that stands in most lines, or else a space if there is one."""
    content = (line for line in _lines(text) if line.strip() and not line.startswith("#"))
    sample = [_QUOTED.sub("text", line) for line in islice(content, _SAMPLE_LINES)][-_SAMPLE_LINES // 2 :]
    for separator in "\t;,|":
        found = [separator in line.strip() for line in sample]
        # Titles may outnumber the rows of a small table, but they stand above it.
        if 2 * sum(found) > len(found) or (found[-2:] == [True, True] and found == sorted(found)):
            return separator
    return " " if any(" " in line.strip() for line in sample) else ","


def _split(text: str, separator: str) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))  # An exact value may have any number of digits.
    source = map(str.strip, _lines(text)) if separator == " " else _lines(text)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    line = 1
    for row in reader:
        if reader.line_num > line and any("\n" in cell.strip() for cell in row):
            raise InputError(f"line {line}: a quotation mark is not closed on this line")
        yield line, tuple(map(str.strip, row))
        line = reader.line_num + 1


def _is_title(row: Sequence[str]) -> bool:
    filled = [cell for cell in row if cell]
    return len(filled) == 1 and not is_number(filled[0])


def _without_margins(rows: list[Row]) -> tuple[list[Row], tuple[int, int]]:
    left = min(next(position for position, cell in enumerate(row) if cell) for row in rows) if not rows[0][0] else 0
    right = 0
    for row in rows:
        if len(row) > right:
            right = next((end for end in range(len(row), right, -1) if row[end - 1]), right)
    table = [row[left:right] if left or len(row) > right else row for row in rows]
    return table, (left, max(min(map(len, rows)) - right, 0))
