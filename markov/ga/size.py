"""How large a model is, from closed formulas, so that one that cannot fit is refused before anything is built."""

import math
from itertools import count, takewhile

from trees.common.errors import TooLargeError
from trees.common.limits import memory_budget
from trees.common.text import approximate, quote

MOST_POPULATION = 1000
MOST_LENGTH = 8
MOST_EDGES = 5 * 10**7
"""Entries of the mutation and selection operators together."""

MOST_SWEPT_EDGES = 10**9
"""Those entries times 2^L: every analysis sweeps them once for each uniform population."""

MOST_ORDERED_STATES = 2**22
_BYTES_PER_EDGE = 100


def multiset_count(kinds: int, size: int) -> int:
    """The number of multisets of `size` things of `kinds` kinds."""
    return math.comb(size + kinds - 1, size)


def edge_count(length: int, size: int) -> int:
    """The entries of L one-locus mutations and one selection."""
    kinds, classes = 2**length, 2 ** (length - 1)
    selection = sum(
        math.comb(kinds, held) * math.comb(size - 1, held - 1) * multiset_count(held, size)
        for held in range(1, min(kinds, size) + 1)
    )
    # A class of n individuals has (n + 1)^2 transitions, and the series of (n + 1)^2 z^n is (1 + z) / (1 - z)^3.
    mutation = sum(math.comb(classes, j) * multiset_count(3 * classes, size - j) for j in range(min(classes, size) + 1))
    return length * mutation + selection


def fits(length: int, size: int) -> bool:
    """Whether strings of `length` bits in a population of `size` are within the limits."""
    if length > MOST_LENGTH or size > MOST_POPULATION:
        return False
    most = min(MOST_EDGES, MOST_SWEPT_EDGES >> length, memory_budget() // _BYTES_PER_EDGE)
    return edge_count(length, size) <= most


def require_fit(length: int, size: int) -> None:
    """Refuse a model that does not fit, with its state count and what would."""
    if not fits(length, size):
        largest = {bits: _largest_population(bits) for bits in range(1, MOST_LENGTH + 1)}
        shapes = ", ".join(f"L = {bits} with M <= {most}" for bits, most in largest.items() if most > 1)
        raise TooLargeError(
            f"the GA with L = {quote(length)} and M = {quote(size)} is too large: it has {_state_count(length, size)} "
            f"states. These would fit: {shapes}"
        )


def require_ordered_fit(length: int, size: int) -> None:
    """Refuse to list more than `MOST_ORDERED_STATES` ordered populations."""
    if 2 ** (length * size) > MOST_ORDERED_STATES:
        raise TooLargeError(
            f"the ordered chain with L = {length} and M = {size} is too large: it has {_shown(2 ** (length * size))} "
            f"states. L*M <= {MOST_ORDERED_STATES.bit_length() - 1} would fit, and so would ordered=False, "
            f"with {multiset_count(2**length, size):,} states"
        )


def _largest_population(length: int) -> int:
    if fits(length, MOST_POPULATION):
        return MOST_POPULATION
    return max(takewhile(lambda size: fits(length, size), count(2)), default=1)


def _state_count(length: int, size: int) -> str:
    """Exactly where that is quick, and otherwise a lower bound."""
    if length <= 1000 and min(2**length, size) * max(length, size.bit_length()) <= 10**5:
        return _shown(multiset_count(2**length, size))
    return "more than 1e+300"


def _shown(number: int) -> str:
    return f"{number:,}" if number < 10**18 else f"about {approximate(number, digits=3)}"
