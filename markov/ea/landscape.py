"""What an EA maximises, and which symmetry it has. A symmetry is read off the values, and never taken on trust."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import numpy as np

from markov.problems import BitProblem, LeadingOnes
from markov.problems.fitness import Fitness, FitnessSource, genotypes
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value
from trees.numbers.scalars import as_integer, public

MOST_LENGTH = 30_000
MOST_TABLE_LENGTH = 14


@dataclass(frozen=True, init=False)
class Unitation:
    """A fitness that depends only on the number of ones.

    Args:
        values: The fitness of 0, 1, ..., n ones, as a list, a mapping or a function of that number.
        length: The number n of bits, which a function needs.

    >>> Unitation(lambda ones: abs(ones - 2), length=4).values
    (2, 1, 0, 1, 2)
    """

    values: tuple[Number, ...]

    def __init__(
        self, values: Iterable[Number] | Mapping[int, Number] | Callable[[int], Number], length: int | None = None
    ) -> None:
        length = None if length is None else _checked_length(length)
        if callable(values):
            if length is None:
                raise InputError("a function of the number of ones needs length, the number of bits")
            values = [values(ones) for ones in range(length + 1)]
        elif isinstance(values, Mapping):
            if set(values) != set(range(len(values))):
                raise InputError("the keys must be the numbers of ones, 0, 1, ..., n, with none left out")
            values = [values[ones] for ones in range(len(values))]
        elif isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"give the fitness of 0, 1, ..., n ones as a list or a function, not {quote(values)}")
        object.__setattr__(self, "values", tuple(values))
        if length not in (None, _checked_length(len(self.values) - 1)):
            raise InputError(f"{length} bits need a value for each of 0..{length} ones, not {len(self.values)} values")

    @property
    def length(self) -> int:
        """The number n of bits."""
        return len(self.values) - 1


Objective: TypeAlias = "Fitness | Unitation"


def _checked_length(given: int) -> int:
    length = as_integer(given, "the length", 1)
    if length > MOST_LENGTH:
        raise TooLargeError(f"the length is {quote(length)}, and the limit for an EA is {MOST_LENGTH:,}")
    return length


@dataclass(frozen=True)
class Landscape:
    """`values` are the distinct values of the fitness, rising, and a *level* is a place among them.

    `by_ones` holds the level of each number of ones, if that decides it. `leading` says that the level is the number of
    leading ones. `table` holds the level of each string, if neither was known beforehand.
    """

    length: int
    values: tuple[Value, ...]
    by_ones: Indices | None = None
    leading: bool = False
    table: Indices | None = None

    @cached_property
    def by_string(self) -> Indices:
        """The level of each string, in the order of their numbers."""
        if self.table is not None:
            return self.table
        words = _words(self.length)
        return LeadingOnes(self.length).scores(words) if self.by_ones is None else self.by_ones[words.sum(axis=1)]


def _words(length: int) -> Indices:
    return np.indices((2,) * length).reshape(length, -1).T


def read_landscape(problem: Objective, length: int | None, default: Number | None) -> Landscape:
    """The landscape of a named problem, of a function of the number of ones, or of a table or function of strings."""
    if not isinstance(problem, BitProblem | Unitation):
        return _tabulated(FitnessSource(problem, None, length, default))
    if length is not None and _checked_length(length) != problem.length:
        raise InputError(f"length is {quote(length)}, but the problem has the length {problem.length}")
    if default is not None:
        raise InputError("default goes with a table of strings")
    length = _checked_length(problem.length)
    if isinstance(problem, Unitation):
        given = {f"{ones} ones": value for ones, value in enumerate(problem.values)}
        values, levels = _ranked(FitnessSource(given.__getitem__, None, length, None), tuple(given))
        return Landscape(length, values, by_ones=levels)
    by_ones = problem.scores_by_ones()
    if by_ones is not None:
        scores, levels = np.unique(by_ones, return_inverse=True)
        return Landscape(length, tuple(map(Fraction, scores.tolist())), by_ones=levels)
    if type(problem) is LeadingOnes and length > 1:
        return Landscape(length, tuple(map(Fraction, range(length + 1))), leading=True)
    return _tabulated(FitnessSource(problem.__call__, None, length, None))


def _ranked(source: FitnessSource, keys: tuple[str, ...]) -> tuple[tuple[Value, ...], Indices]:
    read = source.landscape(keys, needs_logs=False)
    values = [public(read.values[first]) for first in np.unique(read.levels, return_index=True)[1]]
    return tuple(values if read.exact else map(float, values)), read.levels.astype(np.int64)


def _tabulated(source: FitnessSource) -> Landscape:
    length = source.length
    if length > MOST_TABLE_LENGTH:
        raise TooLargeError(
            f"this fitness is read string by string, which is done for up to {MOST_TABLE_LENGTH} bits, not "
            f"{quote(length)}. If it depends only on the number of ones, give it as a Unitation."
        )
    values, levels = _ranked(source, genotypes(length))
    words = _words(length)
    by_ones = levels[2 ** np.arange(length + 1) - 1]
    symmetric = (by_ones[words.sum(axis=1)] == levels).all()
    leading = (LeadingOnes(length).scores(words) == levels).all()
    return Landscape(length, values, by_ones if symmetric else None, bool(leading), levels)
