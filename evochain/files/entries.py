"""What a text file says of a matrix, before its entries are read as numbers."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, TooLargeError, located
from trees.common.showing.states import State, States
from trees.common.wording.text import quote

T = TypeVar("T")

Meaning: TypeAlias = Literal["probabilities", "costs", "rates"]
"""What the numbers in a file are. `interpretation` builds a model from each kind."""

MOST_STATES = 10_000_000
MOST_UNUSED_STATES = 100_000


@dataclass(frozen=True)
class Column:
    """Texts of numbers, each distinct one held once: entry e reads `texts[codes[e]]`."""

    codes: Indices
    texts: list[str]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Column":
        seen: dict[str, int] = {}
        first = np.fromiter(map(seen.setdefault, texts, itertools.count()), np.int64)  # Where each text first stood.
        return cls((np.cumsum(first == np.arange(len(first))) - 1)[first], list(seen))


@dataclass(frozen=True)
class Entries:
    """Entry e leads from `states[rows[e]]` to `states[columns[e]]`, and stands on line `lines[e]` if that is known."""

    states: States
    rows: Indices
    columns: Indices
    values: Column
    lines: Indices | None = None
    meaning: Meaning | None = None
    """What the file itself says that its numbers are."""
    prefactors: Column | None = None
    rate_prefactors: bool = False
    """Whether the prefactors are those of rates in continuous time."""
    ground: str | None = None
    """The height of a family's stable states, such as the least energy under Metropolis' rule, unless it is 0."""
    labels: Mapping[str, Sequence[State]] = field(default_factory=dict)
    additive: bool = False
    """Whether the format adds up entries that stand at one place."""
    lists_moves: bool = False
    """Whether the entries are listed as moves, so that among rates one from a state to itself just has no effect."""
    only_decimals: bool = False
    """Whether the format has no fractions, so that `save` writes exact values as long decimals."""
    is_ours: bool = False
    """Whether a comment or a file beside it shows that `save` wrote the file."""
    may_be_rates: bool = False
    """Whether the format spells a chain in continuous time in the same way."""

    def place(self, entry: int) -> str:
        """Where an entry stands, for a message."""
        source, target = self.states[self.rows[entry]], self.states[self.columns[entry]]
        line = "" if self.lines is None else f"line {self.lines[entry]}, "
        return f"{line}from {quote(source)} to {quote(target)}"

    def row_lines(self) -> Indices | None:
        """The line on which each state's row begins, or 0."""
        if self.lines is None:
            return None
        lines = np.zeros(len(self.states), np.int64)
        lines[self.rows[::-1]] = self.lines[::-1]
        return lines

    def with_exact(self, exact: Mapping[str, str]) -> "Entries":
        """With the fractions in place of the decimals that stand in for them."""
        return self.respelled(lambda text: exact.get(text, text)) if exact else self

    def respelled(self, spelling: Callable[[str], str]) -> "Entries":
        """With another spelling of each value and each prefactor."""

        def changed(column: Column) -> Column:
            return Column(column.codes, self.read(column, spelling))

        prefactors = None if self.prefactors is None else changed(self.prefactors)
        return replace(self, values=changed(self.values), prefactors=prefactors)

    def renamed(self, states: States) -> "Entries":
        """With other names for the states, in the labels too."""
        position = self.states.position
        labels = {name: [states[position(state)] for state in members] for name, members in self.labels.items()}
        return replace(self, states=states, labels=labels)

    def by_edge(self, column: Column, reader: Callable[[str], T]) -> dict[tuple[State, State], T]:
        """`reader` of each entry's text, under its two states."""
        name, palette = self.states, self.read(column, reader)
        triples = zip(self.rows.tolist(), self.columns.tolist(), column.codes.tolist(), strict=True)
        return {(name[x], name[y]): palette[code] for x, y, code in triples}

    def read(self, column: Column, reader: Callable[[str], T]) -> list[T]:
        """`reader` of each distinct text. A refusal names the first entry that has the text."""
        values: list[T] = []
        try:
            for text in column.texts:
                values.append(reader(text))
        except InputError:
            with located(self.place(int(np.argmax(column.codes == len(values))))):
                raise
        return values

    def refuse_repeats(self) -> None:
        """Refuse two entries at one place."""
        keys = self.rows * len(self.states) + self.columns
        order = np.argsort(keys, kind="stable")
        repeats = np.flatnonzero(np.diff(keys[order]) == 0)
        if len(repeats):
            first, second = order[repeats[0] : repeats[0] + 2]
            earlier = "" if self.lines is None else f", first on line {self.lines[first]}"
            raise InputError(f"{self.place(second)}: this entry is given twice{earlier}")


def require_states(count: int, entries: int) -> int:
    """The number of states that a file declares, checked before anything of that size is made."""
    if count > MOST_STATES:
        raise TooLargeError(f"there are {quote(count)} states, and the limit is {MOST_STATES:,}")
    if count > 2 * entries + MOST_UNUSED_STATES:
        raise TooLargeError(
            f"there are {count:,} states but only {entries:,} entries; is the size or a state mistyped?"
        )
    if count < 1:
        raise InputError("there are no states")
    return count


def numbered_states(count: int, entries: int) -> States:
    """The states 0..count-1."""
    return States(range(require_states(count, entries)))


def whole_number(word: str, line: int, what: str) -> int:
    """A count or an index in a file."""
    if not (word.isascii() and word.isdigit()):
        raise InputError(f"line {line}: {what} must be a whole number, not {quote(word)}")
    if len(word) > 18:
        raise TooLargeError(f"line {line}: {what} is too large: {quote(word)}")
    return int(word)


def read_triples(lines: Iterable[tuple[int, list[str]]], widths: Sequence[int]) -> tuple[Indices, Column]:
    """From lines "source target value": an array of (line, source, target), and the values, 1 where none is given."""
    numbers: list[int] = []
    texts: list[str] = []
    for line, words in lines:
        if len(words) not in widths:
            raise InputError(f"line {line}: there are {len(words)} fields where {widths[0]} are expected")
        numbers += line, whole_number(words[0], line, "a state"), whole_number(words[1], line, "a state")
        texts.append(words[2] if len(words) > 2 else "1")
    return np.array(numbers, dtype=np.int64).reshape(-1, 3), Column.of(texts)


def require_range(triples: Indices, first: int, last: int) -> None:
    """Refuse a source or a target that is not in first..last."""
    outside = np.flatnonzero(((triples[:, 1:] < first) | (triples[:, 1:] > last)).any(axis=1))
    if len(outside):
        line, source, target = triples[outside[0]]
        raise InputError(f"line {line}: the entry from {source} to {target} is outside the states {first} to {last}")


def require_count(found: int, declared: int, line: int) -> None:
    """Refuse a file that was cut short, or has grown, since its header was written."""
    if found != declared:
        raise InputError(f"line {line} declares {declared:,} entries, but the file holds {found:,}")
