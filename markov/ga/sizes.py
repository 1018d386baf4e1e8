"""How large a GA may be. Sizes come from closed formulas, so that a refusal comes before anything is built."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import partial

from markov.combinatorics import multiset_count
from trees.common.errors import TooLargeError
from trees.common.machine.limits import memory_budget
from trees.common.wording.text import approximate, quote

MOST_POPULATION = 1000
MOST_LENGTH = 8
MOST_EDGES = 5 * 10**7
"""Entries of the mutation and selection operators together."""

MOST_SWEPT_EDGES = 10**9
"""Those entries times 2^L: every analysis sweeps them once for each uniform population."""

MOST_ORDERED_STATES = 2**22
_BYTES_PER_EDGE = 100

_MOST_DESCRIBED_LENGTH = 16
_MOST_DESCRIBED_POPULATION = 10**6

ON_UNIFORM_ALONE = "The verdict, path_costs() and uniform_energies() reach further."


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


def generation_edges(length: int, size: int, elitism: bool) -> int:
    """The entries of a generation. Elitism repeats them for each genotype that it may have to remember."""
    return edge_count(length, size) << length if elitism else edge_count(length, size)


def stages_fit(length: int, size: int, elitism: bool) -> bool:
    """Whether the stages can be stored, for strings of `length` bits in a population of `size`."""
    if length > MOST_LENGTH or size > MOST_POPULATION:
        return False
    most = min(MOST_EDGES, MOST_SWEPT_EDGES >> length, memory_budget() // _BYTES_PER_EDGE)
    return generation_edges(length, size, elitism) <= most


def require_fit(length: int, size: int, elitism: bool) -> None:
    """Refuse to list the populations of a model whose stages do not fit."""
    if not stages_fit(length, size, elitism):
        purpose = "for a call that needs every population" + (", with elitism" if elitism else "")
        raise too_large(length, size, partial(stages_fit, elitism=elitism), purpose)


def require_description(length: int, size: int) -> None:
    """Refuse a GA whose table of fitness, or one of whose populations, is too long to write down."""
    if length > _MOST_DESCRIBED_LENGTH or size > _MOST_DESCRIBED_POPULATION:
        raise TooLargeError(
            f"the GA with L = {quote(length)} and M = {quote(size)} is too large to write down: it has "
            f"{state_count_text(length, size)} states. L <= {_MOST_DESCRIBED_LENGTH} with "
            f"M <= {_MOST_DESCRIBED_POPULATION:,} would fit, and the analyses take L <= {MOST_LENGTH}"
        )


def too_large(length: int, size: int, fits: Callable[[int, int], bool], purpose: str) -> TooLargeError:
    """The refusal of a shape, with its state count and the largest (L, M) that `fits`."""

    def largest(bits: int) -> int:
        return bisect_left(range(1, MOST_POPULATION + 1), True, key=lambda size: not fits(bits, size))

    shapes = ", ".join(f"L = {bits} with M <= {largest(bits)}" for bits in range(1, MOST_LENGTH + 1) if largest(bits))
    return TooLargeError(
        f"the GA with L = {length} and M = {size} is too large {purpose}: it has {state_count_text(length, size)} "
        f"states. These would fit: {shapes}"
    )


def require_edges(edges: int, cause: str) -> None:
    """Refuse stages that `cause` has made too large."""
    most = min(MOST_EDGES, memory_budget() // _BYTES_PER_EDGE)
    if edges > most:
        raise TooLargeError(f"with {cause} the stages have {edges:,} entries, and the limit is {most:,}")


def require_ordered_fit(length: int, size: int) -> None:
    """Refuse to list more than `MOST_ORDERED_STATES` ordered populations."""
    if 2 ** (length * size) > MOST_ORDERED_STATES:
        raise TooLargeError(
            f"the ordered chain with L = {length} and M = {size} is too large: it has {_shown(2 ** (length * size))} "
            f"states. L*M <= {MOST_ORDERED_STATES.bit_length() - 1} would fit, and so would ordered=False, "
            f"with {multiset_count(2**length, size):,} states"
        )


def state_count_text(length: int, size: int) -> str:
    """The number of populations: exactly where that is quick, and otherwise a lower bound."""
    if length <= 1000 and min(2**length, size) * max(length, size.bit_length()) <= 10**5:
        return _shown(multiset_count(2**length, size))
    return "more than 1e+300"


def _shown(number: int) -> str:
    return f"{number:,}" if number < 10**18 else f"about {approximate(number, digits=3)}"
