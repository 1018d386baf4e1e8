"""Crossover on a function of the number of ones, lumped over the loci.

Write the parents as the rows of a matrix of bits. All operators treat the loci alike, so it matters only how often each
of the 2^mu possible columns occurs. A *table* holds these counts, in the order of the columns as binary numbers. The
tables that differ only in the order of the parents make one state, named by the lexicographically greatest.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import combinations, combinations_with_replacement
from itertools import product as choices

import numpy as np

from markov.combinatorics import multiset_count, ranges
from markov.domains import RATIONALS, Array, concatenate
from markov.ea.counting import BlockMutation, coin_table, ones_matrix
from markov.ea.lumpings.base import MOST_STATES, Lumping, Size
from markov.ea.survival import BATCH_TERMS, Breeding, Outcomes, transitions
from markov.elimination import product
from markov.elimination.storage import Matrix, Sparse, entries, merged_columns
from markov.multisets import Multisets
from trees.common.containers.arrays import Indices
from trees.common.showing.states import State, States

MOST_PARENTS = 6


class Tables:
    """All tables of `length` columns of `parents` bits, by number."""

    def __init__(self, length: int, parents: int) -> None:
        self.multisets = Multisets(2**parents, length)
        self.bits = np.indices((2,) * parents).reshape(parents, -1)
        """[i, c] is the bit of parent i in the column c."""
        self.counts = np.column_stack([(self.multisets.members == column).sum(axis=1) for column in range(2**parents)])
        self.ones = self.counts @ self.bits.T
        self.swaps = [self._swapped(parent) for parent in range(parents - 1)]
        """For each parent but the last, the table in which those two have changed places."""
        least = np.arange(len(self.counts))
        while ((lower := np.minimum.reduce([least, *(least[swap] for swap in self.swaps)])) < least).any():
            least = lower
        self.names, self.state = np.unique(least, return_inverse=True)
        """The table that names each state, and the state of each table."""

    def number(self, counts: Indices) -> Indices:
        """The number of the table in each row."""
        stops = counts.cumsum(axis=1)
        later = self.multisets.later(np.arange(counts.shape[1]), stops - counts, stops)
        return np.asarray(len(self.multisets) - 1 - later.sum(axis=1))

    def _swapped(self, parent: int) -> Indices:
        columns = np.arange(self.counts.shape[1]).reshape((2,) * len(self.bits))
        return self.number(self.counts[:, columns.swapaxes(parent, -1).ravel()])

    @cached_property
    def blocks(self) -> list[tuple[list[int], Indices]]:
        """The tables that agree but for the last parent, in the order of `BlockMutation`, after their class sizes."""
        ones = self.counts[:, 1::2]
        sizes = self.counts[:, ::2] + ones
        order = np.lexsort(np.hstack([sizes, ones]).T[::-1])
        starts = np.flatnonzero(np.diff(sizes[order], axis=0).any(axis=1)) + 1
        return [(sizes[block[0]].tolist(), block) for block in np.split(order, starts)]


class Columns(Lumping):
    """A state counts the columns."""

    name = "columns"
    needs = "a fitness that depends only on the number of ones, and several parents"

    def is_valid(self) -> bool:
        return self.landscape.by_ones is not None and self.scheme.parents > 1

    def describe(self) -> str:
        parents = self.scheme.parents
        columns = "00, 01, 10 and 11" if parents == 2 else f"{0:0{parents}b}, {1:0{parents}b}, ..., {'1' * parents}"
        return f"a state counts the loci at which the parents have the bits {columns}"

    @cached_property
    def tables(self) -> Tables:
        """Those of this EA."""
        return Tables(self.scheme.length, self.scheme.parents)

    @property
    def _by_ones(self) -> Indices:
        assert self.landscape.by_ones is not None
        return self.landscape.by_ones

    @cached_property
    def _levels(self) -> Indices:
        """Those of the parents in each table."""
        return np.asarray(self._by_ones[self.tables.ones])

    def states(self) -> States:
        return States(map(tuple, self.tables.counts[self.tables.names].tolist()))

    def state_of(self, population: Sequence[str]) -> State:
        columns = [int("".join(bits), 2) for bits in zip(*population, strict=True)]
        table = self.tables.multisets.number(np.array(columns))
        return tuple(self.tables.counts[self.tables.names[self.tables.state[table]]].tolist())

    def best_levels(self) -> Indices:
        return np.asarray(self._levels[self.tables.names].max(axis=1))

    def start(self) -> Array:
        ways = RATIONALS.of(self.tables.multisets.orderings).sum_by(self.tables.state, len(self.tables.names))
        return ways / Fraction(2 ** (self.scheme.length * self.scheme.parents))

    def size(self, length: int) -> Size:
        scheme, parents = self.scheme, self.scheme.parents
        if parents > MOST_PARENTS or (tables := multiset_count(2**parents, length)) > MOST_STATES:
            return Size()
        states, classes = -(-tables // math.factorial(parents)), 2 ** (parents - 1)
        # A class of s loci has (s + 1)^2 moves, and the series of (s + 1)^2 z^s is (1 + z) / (1 - z)^3.
        moves = sum(
            math.comb(classes, j) * multiset_count(3 * classes, length - j) for j in range(min(classes, length) + 1)
        )
        newcomers = [h for h in scheme.newcomers if h]
        terms = states * sum(math.comb(parents, h) * (moves / tables if h == 1 else h * tables) for h in newcomers)
        pairings = sum(math.comb(parents, h) * math.comb(parents + 1, 2) ** h for h in newcomers)
        crossing = states * sum(
            math.comb(parents + 1, 2) ** h * (1 + length / 4) ** min(2**h - 1, 2 * h) for h in newcomers
        )
        mutating = (
            states * moves * sum(newcomers[1:] if scheme.plus else newcomers) + (states + length) * moves / tables
        )
        steps = sum(h * (scheme.offspring - h + 1) for h in newcomers if h > 1)
        loops = (terms // BATCH_TERMS + 1) * (
            5 * pairings + 2 * multiset_count(classes, length) * sum(newcomers) + steps
        )
        entries = min(terms, states**2)
        tied = min(length + 1, int(np.bincount(self._by_ones).max()))
        whole = not scheme.plus or 8 * entries > states**2
        block = states if whole else states * (tied / (length + 1)) ** parents
        listed = terms + crossing + moves + states * length * steps
        operations = listed + mutating + moves * length
        seconds = 3e-7 * listed + 2e-10 * mutating + 2e-4 * loops
        return Size(states, entries, block, operations, seconds, 100 * entries + 20 * moves + 40 * tables * 2**parents)

    def matrix(self, masks: Array) -> Matrix:
        tables, length = self.tables, self.scheme.length
        coins, count = coin_table(length, masks.domain), len(tables.names)
        rows, counts, chances = self._crossed(tables.names, (), 1, coins)
        unmutated = Sparse.from_entries(rows, counts[:, 1], chances, (count, length + 1))
        breeding = Breeding(
            np.sort(self._levels[tables.names], axis=1),
            merged_columns(product(unmutated, ones_matrix(masks)), self._by_ones, len(self.landscape.values)),
            partial(self._outcomes, coins, BlockMutation(masks)),
            int(self.size(length).entries) * (1 if self.scheme.offspring == 1 else self.scheme.parents**2),
        )
        return transitions(self.scheme, breeding)

    def _outcomes(
        self, coins: Array, mutation: BlockMutation, states: Indices, h: int, least: Indices
    ) -> Iterator[Outcomes]:
        tables, parents = self.tables, self.scheme.parents
        names = tables.names[states]
        levels = self._levels[names]
        subsets = list(combinations(range(parents), parents - h))
        sums = np.array([levels[:, list(kept)].sum(axis=1) for kept in subsets])
        best = sums == sums.max(axis=0)
        shares = 1 / coins.domain.of(best.sum(axis=0))
        for kept, chosen in zip(subsets, map(np.flatnonzero, best), strict=True):
            if not len(chosen):
                continue
            places, counts, chances = self._crossed(names[chosen], kept, h, coins)
            rows: Indices = chosen[places]
            reached = tables.number(counts)
            chances = chances * shares[rows]
            for newcomer in reversed(range(parents - h, parents)):
                if newcomer < parents - 1:
                    reached = tables.swaps[newcomer][reached]
                rows, reached, chances = self._mutated(mutation, rows, reached, chances)
                fit = self._levels[reached, -1] >= least[rows]
                rows, reached, chances = rows[fit], reached[fit], chances[fit]
            yield Outcomes(rows, tables.state[reached], self._levels[reached, parents - h :], chances)

    def _crossed(self, tables: Indices, kept: tuple[int, ...], h: int, coins: Array) -> tuple[Indices, Indices, Array]:
        """The tables of the `kept` parents and h unmutated offspring: the place in `tables`, the counts, the chance."""
        scheme, bits, counts = self.scheme, self.tables.bits, self.tables.counts[tables]
        pairs = [
            pair
            for pair in combinations_with_replacement(range(scheme.parents), 2)
            if scheme.pair_chance(pair[0] == pair[1])
        ]
        places = 2 ** np.arange(len(kept) + h)[::-1]
        found = []
        for couples in choices(pairs, repeat=h):
            first, second = (bits[[*kept, *side]] for side in zip(*couples, strict=True))
            chance = math.prod(scheme.pair_chance(i == j) for i, j in couples)
            rows, new, chances = _tossed(
                counts, places @ (first & second), places @ (first ^ second), len(places), coins
            )
            found.append((rows, new, chances * Fraction(chance)))
        sources, made, weights = zip(*found, strict=True)
        return np.concatenate(sources), np.concatenate(made), concatenate(weights)

    def _mutated(
        self, mutation: BlockMutation, rows: Indices, reached: Indices, chances: Array
    ) -> tuple[Indices, Indices, Array]:
        """The same laws of tables after the last individual has mutated."""
        by_table = Sparse.from_entries(reached, rows, chances, (len(self.tables.counts), int(rows.max(initial=0)) + 1))
        found = [(rows[:0], reached[:0], chances[:0])]
        for sizes, block in self.tables.blocks:
            places, stored = by_table.stored_in(block)
            if len(stored):
                sources, lines = np.unique(by_table.indices[stored], return_inverse=True)
                before = chances.domain.zeros((len(sources), len(block)))
                before[lines, places] = by_table.data[stored]
                moved, ends, after = entries(product(before, mutation.matrix(sizes)))
                found.append((sources[moved], block[ends], after))
        origins, tables, weights = zip(*found, strict=True)
        return np.concatenate(origins), np.concatenate(tables), concatenate(weights)


def _tossed(
    counts: Indices, sure: Indices, open_: Indices, height: int, coins: Array
) -> tuple[Indices, Indices, Array]:
    """The tables in which each column c has become the bits `sure[c]`, with a fair coin at each bit of `open_[c]`."""
    rows, chances = np.arange(len(counts)), coins.domain.ones(len(counts))
    groups: dict[tuple[int, int], Indices] = {}
    for column, key in enumerate(zip(sure.tolist(), open_.tolist(), strict=True)):
        groups[key] = groups.get(key, 0) + counts[:, column]
    for bit in (2**place for place in range(height)):
        for ones, undecided in [key for key in groups if key[1] & bit]:
            loci = groups.pop((ones, undecided))
            cases, heads = ranges(np.zeros_like(loci), loci + 1)
            rows, chances = rows[cases], chances[cases] * coins[loci[cases], heads]
            groups = {key: count[cases] for key, count in groups.items()}
            for key, count in (((ones | bit, undecided ^ bit), heads), ((ones, undecided ^ bit), loci[cases] - heads)):
                groups[key] = groups.get(key, 0) + count
    return rows, np.column_stack([groups.get((column, 0), np.zeros_like(rows)) for column in range(2**height)]), chances
