"""A grid of parameters as users write it, and the table of answers over it."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import count, islice, takewhile
from typing import NamedTuple, TypeAlias

from trees.common.errors import InputError, TooLargeError
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import in_full, listing, quote
from trees.common.wording.values import Number, Value, is_number, is_rational
from trees.numbers.numerals import plain_number

Given: TypeAlias = Number | bool
"""One value of a parameter. A decimal in text stays text, and so stays exact."""

Axis: TypeAlias = Given | Iterable[Given]
"""The values of a parameter: a list, or text such as "1/10,1/5", "2..8", "0..1:0.25" or "10..1000:*10"."""

Cell: TypeAlias = Value | int | bool | str | None

MOST_POINTS = 10_000
_MOST_BITS = 10_000

_TRUTHS = {"true": True, "false": False}
_COMMA = re.compile(r",(?![^()]*\))")
_RANGE = re.compile(r"(.+?)\.\.([^:]+)(?::\s*(\*?)(.+))?")


def read_grid(axes: Mapping[str, Axis]) -> dict[str, list[Given]]:
    """The values of each parameter, in the given order and each once.

    >>> read_grid({"n": "2..4,10", "mu": "1/100..1:*10"})
    {'n': [2, 3, 4, '10'], 'mu': ['1/100', '1/10', 1]}
    """
    grid = {name: _values(name, axis) for name, axis in axes.items()}
    if (points := math.prod(map(len, grid.values()))) > MOST_POINTS:
        raise TooLargeError(f"the grid has {points:,} points, and the limit is {MOST_POINTS:,}")
    return grid


def _values(name: str, axis: Axis) -> list[Given]:
    if isinstance(axis, str):
        given: Iterable[Given] = (value for part in _COMMA.split(axis) for value in _spelled(name, part.strip()))
    elif isinstance(axis, set | frozenset | Mapping):
        raise InputError(f"the values of {quote(name)} must be a list, which has an order")
    else:
        given = axis if isinstance(axis, Iterable) else [axis]
    values = list(islice(given, MOST_POINTS + 1))
    if len(values) > MOST_POINTS:
        raise TooLargeError(f"{quote(name)} has more than {MOST_POINTS:,} values")
    if not values:
        raise InputError(f"{quote(name)} has no values")
    for value in values:
        if not (isinstance(value, str | bool) or is_number(value)):
            raise InputError(f"a value of {quote(name)} must be a number or text, not {quote(value)}")
    return list({spelling(value): value for value in values}.values())


def _spelled(name: str, text: str) -> Iterator[Given]:
    """The values in a range, or else the text itself."""
    if not (match := _RANGE.fullmatch(text)):
        if text:
            yield _TRUTHS.get(text.lower(), text)
        return
    first, last, step = (plain_number(part) for part in (match[1], match[2], match[4] or "1"))
    if first is None or last is None or step is None:
        raise InputError(f"{quote(text)} is no range of {quote(name)}: write 2..8, 0..1:0.25 or 10..1000:*10")
    if last < first or step <= 0 or (match[3] and (step <= 1 or first <= 0)):
        raise InputError(f"the range {quote(text)} of {quote(name)} must rise")
    if match[4] is None and (first.denominator, last.denominator) != (1, 1):
        raise InputError(f"the range {quote(text)} of {quote(name)} needs a step, as in 0..1:0.25")
    endless = (first * step**k if match[3] else first + k * step for k in count())
    for value in takewhile(last.__ge__, endless):
        if max(abs(value.numerator), value.denominator).bit_length() > _MOST_BITS:
            raise TooLargeError(f"the values in the range {quote(text)} have thousands of digits")
        yield int(value) if value.denominator == 1 else in_full(value)


def spelling(value: Given) -> str:
    """Text that tells values apart, also a float from the decimal that it prints as."""
    return f"float {in_full(value)}" if isinstance(value, float) else in_full(shown(value))


def shown(value: Given) -> Cell:
    """A parameter as a table holds it: as a number, if it is a plain one."""
    if isinstance(value, bool | float):
        return value
    number = plain_number(in_full(value)) if isinstance(value, str | Decimal) or is_rational(value) else None
    if isinstance(number, Fraction):
        return int(number) if number.denominator == 1 else number
    return in_full(value)


class Point(NamedTuple):
    """What was found at one point. If it was refused, `refused` names the cause, and `notes` has the message."""

    parameters: Mapping[str, Cell]
    values: Mapping[str, Cell]
    refused: str = ""
    notes: Sequence[str] = ()


@dataclass(frozen=True, repr=False)
class Sweep(Result):
    """An answer at each point of a grid, as `evochain.sweep` gives it. The last parameter changes fastest.

    Attributes:
        title: The title of the table.
        points: Each has `parameters`, `values`, `refused` and `notes`.

    >>> from evochain import sweep
    >>> found = sweep("examples/wells.csv", {"eps": "1/2,1/4"}, "stationary", workers=1)
    >>> found.parameters, found.column("eps")
    (('eps',), [Fraction(1, 2), Fraction(1, 4)])
    """

    title: str
    points: Sequence[Point]

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of what was varied."""
        return tuple(self.points[0].parameters)

    @property
    def values(self) -> tuple[str, ...]:
        """The names of what was found."""
        return tuple(dict.fromkeys(name for point in self.points for name in point.values))

    def column(self, name: str) -> list[Cell]:
        """A parameter or a value at each point, with None where there is none.

        Args:
            name: The heading of the column.
        """
        if name in self.parameters:
            return [point.parameters[name] for point in self.points]
        if name not in self.values:
            raise InputError(f"{quote(name)} is no column; they are {listing((*self.parameters, *self.values), 20)}")
        return [point.values.get(name) for point in self.points]

    def summary(self) -> Sequence[str]:
        refused = sum(bool(point.refused) for point in self.points)
        return [f"{refused:,} of the {len(self.points):,} points had no answer."] if refused else []

    def tables(self) -> Sequence[Table]:
        columns = {name: self.column(name) for name in (*self.parameters, *self.values)}
        if any(point.refused for point in self.points):
            columns["refused"] = [point.refused or None for point in self.points]
        return [Table(self.title, tuple(columns), list(zip(*columns.values(), strict=True)), self._notes())]

    def _notes(self) -> list[str]:
        """Each note once, after the rows for which it holds unless those are all that have an answer."""
        rows: dict[str, list[int]] = {}
        for number, point in enumerate(self.points, 1):
            for note in point.notes:
                rows.setdefault(note, []).append(number)
        answered = [number for number, point in enumerate(self.points, 1) if not point.refused]
        return [
            note if at == answered else say("{} {}: {}", "Rows" if len(at) > 1 else "Row", _runs(at), note)
            for note, at in rows.items()
        ]

    def to_dict(self) -> dict[str, object]:
        points = [point._asdict() | {"refused": point.refused or None} for point in self.points]
        return {"summary": list(self.summary()), "title": self.title, "points": jsonable(points)}


def _runs(numbers: Sequence[int]) -> str:
    """Rising numbers, as in "1, 4-6"."""
    present = set(numbers)
    firsts, lasts = ([k for k in numbers if k + side not in present] for side in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
