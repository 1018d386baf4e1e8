"""The populations of a GA: their numbering, and how many there may be.

A genotype is numbered by its bits, read in binary. A population is a multiset of M genotypes, written as the sorted
row of its members; populations are numbered in the lexicographic order of those rows. A run is a genotype together
with the stretch of that row which it fills.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from itertools import combinations_with_replacement, product

import numpy as np

from trees.common.containers.arrays import Indices, Objects
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.limits import memory_budget, require_memory
from trees.common.showing.states import State, States
from trees.common.wording.text import approximate, listing, quote

MOST_POPULATION = 1000
MOST_LENGTH = 8
MOST_EDGES = 5 * 10**7
"""Entries of the mutation and selection operators together."""

MOST_SWEPT_EDGES = 10**9
"""Those entries times 2^L: every analysis sweeps them once for each uniform population."""

MOST_ORDERED_STATES = 2**22
_BYTES_PER_EDGE = 100
_BYTES_PER_NAME = 150

_MOST_DESCRIBED_LENGTH = 16
_MOST_DESCRIBED_POPULATION = 10**6

ON_UNIFORM_ALONE = "The verdict, path_costs() and uniform_energies() reach further."


class Multisets:
    """The multisets of `size` things of `kinds` kinds.

    `kind[x]` lists the distinct kinds in x, rising, and `count[x]` how often each occurs; both are padded with zeros.
    """

    def __init__(self, kinds: int, size: int) -> None:
        self.kinds, self.size = kinds, size
        self.members: Indices = np.fromiter(
            (member for row in combinations_with_replacement(range(kinds), size) for member in row), dtype=np.int16
        ).reshape(multiset_count(kinds, size), size)
        self.kind, self.count = runs(self.members, min(kinds, size))
        self._later_before = later_sums(kinds, size)
        self._later = np.diff(self._later_before, axis=0)

    def __len__(self) -> int:
        return len(self.members)

    def number(self, members: Indices) -> Indices:
        """The number of each row of `members`, which need not be sorted."""
        later: Indices = self._later[np.arange(self.size), np.sort(members, axis=-1)].sum(axis=-1)
        return len(self) - 1 - later

    def later(self, kind: Indices, start: Indices, stop: Indices) -> Indices:
        """What a run adds to the count of later multisets. Over a multiset's runs this sums to n - 1 - its number."""
        return np.asarray(self._later_before[stop, kind] - self._later_before[start, kind])

    @cached_property
    def orderings(self) -> Objects:
        """The number of sequences that make each multiset, as Python integers."""
        factorials = np.array([math.factorial(k) for k in range(self.size + 1)], dtype=object)
        return np.asarray(factorials[-1] // factorials[self.count].prod(axis=1))


def later_sums(kinds: int, size: int) -> Indices:
    """table[p, g] counts the rows that first differ upwards from a g at one of the places before p.

    A row's number is n - 1 less the rows after it.
    """
    later = [[multiset_count(kinds - 1 - g, size - place) for g in range(kinds)] for place in range(size)]
    return np.array([[0] * kinds, *later], dtype=np.int64).cumsum(axis=0)


def runs(rows: Indices, width: int) -> tuple[Indices, Indices]:
    """The distinct values of each sorted row and how often each occurs, padded with zeros to `width` columns."""
    run = np.cumsum(np.diff(rows, axis=1, prepend=rows[:, :1]) != 0, axis=1)
    cell = np.arange(len(rows))[:, None] * width + run
    values = np.zeros(len(rows) * width, dtype=np.int64)
    values[cell] = rows
    shape = len(rows), width
    return values.reshape(shape), np.bincount(cell.ravel(), minlength=len(values)).reshape(shape)


class SortedStates(States):
    """Populations as sorted tuples. A key may list its individuals in any order."""

    def position(self, state: State) -> int:
        return super().position(_in_order(state))

    def __contains__(self, state: object) -> bool:
        return super().__contains__(_in_order(state))


def _in_order(state: State) -> State:
    return tuple(sorted(state, key=str)) if isinstance(state, tuple | list) else state


class Populations(Multisets):
    """The populations of `size` strings of `length` bits."""

    def __init__(self, length: int, size: int) -> None:
        super().__init__(2**length, size)
        self.length = length
        self.genotypes = genotypes(length)
        self.is_uniform = self.count[:, 0] == size
        self.uniform: Indices = np.flatnonzero(self.is_uniform)

    def names(self, population: int) -> tuple[str, ...]:
        """The members of a multiset, as strings."""
        return tuple(self.genotypes[member] for member in self.members[population])

    @cached_property
    def states(self) -> States:
        """The names of the multisets."""
        return population_states(self.length, self.size)

    @cached_property
    def ordered_states(self) -> States:
        """The names of the sequences, I^M."""
        require_ordered_fit(self.length, self.size)
        return States(product(self.genotypes, repeat=self.size))

    @cached_property
    def multiset_of(self) -> Indices:
        """The number of the multiset that each sequence makes."""
        require_ordered_fit(self.length, self.size)
        sequences = np.indices((self.kinds,) * self.size, dtype=np.int16).reshape(self.size, -1).T
        return self.number(sequences)


def genotypes(length: int) -> tuple[str, ...]:
    """The strings of `length` bits, in the order of their numbers."""
    return tuple(map("".join, product("01", repeat=length)))


@lru_cache(maxsize=2)
def population_states(length: int, size: int) -> States:
    """The names of the multisets."""
    total = multiset_count(2**length, size)
    require_memory(total * (8 * size + _BYTES_PER_NAME), f"naming {total:,} populations", ON_UNIFORM_ALONE)
    return SortedStates(combinations_with_replacement(genotypes(length), size))


def uniform_state(names: tuple[str, ...], genotype: str, size: int) -> tuple[str, ...]:
    """The population of `size` copies of `genotype`, which must be among `names`."""
    if genotype not in names:
        raise InputError(f"{quote(genotype)} is not a genotype; they are {listing(names, 4)}")
    return (genotype,) * size


populations = lru_cache(maxsize=8)(Populations)


# Sizes come from closed formulas, so that a model that cannot fit is refused before anything is built.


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
