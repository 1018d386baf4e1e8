"""How solutions are held.

A *word* is a tuple of positions in the alphabet, and a *solution* is a feasible word of full length under the name
that the user knows it by. Many words at once are the rows of an array.
"""

from collections.abc import Collection, Hashable, Iterable
from typing import TypeAlias

import numpy as np

from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.numbers.scalars import as_integer

Word: TypeAlias = tuple[int, ...]
Solution: TypeAlias = Hashable
"""A string if every symbol is one character, else a tuple."""

BITS = ("0", "1")
MOST_LENGTH = 100_000


def as_length(value: Number) -> int:
    """The checked length of a solution."""
    length = as_integer(value, "the length", 1)
    if length > MOST_LENGTH:
        raise TooLargeError(f"the length is {quote(length)}, and the limit is {MOST_LENGTH:,}")
    return length


def in_order(symbols: Collection[Hashable]) -> list[Hashable]:
    """The symbols sorted if they can be, else as they come."""
    try:
        return sorted(symbols)  # type: ignore[type-var]
    except TypeError:
        return list(symbols)


def as_alphabet(symbols: Iterable[Hashable], what: str) -> tuple[Hashable, ...]:
    """The checked symbols."""
    try:
        alphabet = tuple(sorted(symbols, key=str) if isinstance(symbols, set | frozenset) else symbols)
        distinct = len(set(alphabet))
    except TypeError:
        raise InputError(f"{what} must be a sequence of hashable symbols, not {quote(symbols)}") from None
    if not alphabet or distinct < len(alphabet):
        raise InputError(f"{what} must list distinct symbols, not {quote(alphabet)}")
    return alphabet


def distinct_rows(rows: Indices) -> tuple[Indices, Indices]:
    """The distinct rows of a table of whole numbers >= 0, sorted, and where each row stands among them."""
    codes, bound = np.zeros(len(rows), dtype=np.int64), 1
    for column in rows.T:
        radix = int(column.max(initial=0)) + 1
        if bound * radix >= 2**63:
            codes, bound = np.unique(codes, return_inverse=True)[1], len(rows)
        codes, bound = codes * radix + column, bound * radix
    _, firsts, groups = np.unique(codes, return_index=True, return_inverse=True)
    return rows[firsts], groups
