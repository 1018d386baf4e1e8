"""A list of edges, with or without a header."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from evochain.files import names
from evochain.files.delimited import Sheet
from evochain.files.entries import Column, Entries, Meaning
from evochain.files.layouts.cells import IF_RESULT, MEANINGS, NEUTRAL, RATES, SOURCES, TARGETS, meaning_of
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError
from trees.common.showing.states import States
from trees.common.wording.text import quote


def read_headed_edges(sheet: Sheet) -> Entries:
    """The edges below a header that names their columns."""
    source, target = sheet.column(SOURCES), sheet.column(TARGETS)
    value = next((k for k in map(sheet.column, (MEANINGS, NEUTRAL, RATES)) if k is not None), None)
    if source is None or target is None or value is None:
        cause = "a list of edges needs a column called probability, rate or cost"
        raise InputError(f"line {sheet.lines[0]}: {cause}.{IF_RESULT}")
    of_rates = sheet.column({"rate prefactor", "rate prefactors"})
    prefactor = sheet.column({"prefactor", "prefactors"}) if of_rates is None else of_rates
    columns = (source, target, value) if prefactor is None else (source, target, value, prefactor)
    entries = read_edges(sheet, 1, columns, meaning_of(sheet.rows[0][value]))
    return replace(entries, rate_prefactors=of_rates is not None)


def read_edges(sheet: Sheet, start: int, columns: Sequence[int], meaning: Meaning | None) -> Entries:
    """The edges from the row `start` on. `columns` has those of the source, the target, the value and any prefactor."""
    body, lines = sheet.rows[start:], sheet.lines[start:]
    if not body:
        raise InputError(f"line {sheet.lines[0]}: there are no edges below the header")
    width, last = len(sheet.rows[0]), max(columns)
    for row, line in zip(body, lines, strict=True):
        if len(row) > width:
            raise InputError(f"line {line}: there are {len(row)} cells under {width} headings; is one a decimal comma?")
        if len(row) <= last or ("" in row and not all(row[column] for column in columns)):
            raise InputError(f"line {line}: an edge needs its two states and its value, and a cell is empty")
    ends = Column.of(chain(*(map(itemgetter(column), body) for column in columns[:2])))
    states = States.named(names.from_cells(ends.texts), len(ends.texts))
    values, *others = (Column.of(map(itemgetter(column), body)) for column in columns[2:])
    sources, targets = ends.codes.reshape(2, -1)
    _refuse_slips(ends.texts, sources, targets, lines)
    prefactors = others[0] if others else None
    return Entries(states, sources, targets, values, np.array(lines), meaning, prefactors, lists_moves=True)


def _refuse_slips(cells: list[str], sources: Indices, targets: Indices, lines: list[int]) -> None:
    """Refuse a name that looks like another and stands on one side only. "A" and "a" may well be two states."""
    leaving, entering = (np.bincount(ends, minlength=len(cells)) for ends in (sources, targets))
    one_sided = np.flatnonzero((leaving == 0) | (entering == 0)).tolist()
    if not one_sided:
        return
    alike: dict[str, list[int]] = {}
    for code, cell in enumerate(cells):
        alike.setdefault(names.likeness(cell), []).append(code)
    for code in one_sided:
        twins = alike[names.likeness(cells[code])]
        if len(twins) > 1 and not cells[code].startswith(('"', "[", "{")):
            line = lines[np.argmax((sources == code) | (targets == code))]
            twin = next(other for other in twins if other != code)
            raise InputError(
                f"line {line}: is {quote(cells[code])} meant to be {quote(cells[twin])}? "
                "Spell them alike, or give them clearly different names"
            )
