"""Populations as multisets of *kinds* of individuals, where a kind is a string or a number of ones."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import accumulate, combinations_with_replacement
from typing import TypeVar

import numpy as np

from markov.combinatorics import multiset_count, ranges
from markov.domains import RATIONALS, WIDE, Array, Domain, Wide
from markov.ea.counting import ones_matrix
from markov.ea.landscape import MOST_TABLE_LENGTH
from markov.ea.lumpings.base import MOST_STATES, Lumping, Size
from markov.ea.survival import BATCH_TERMS, Breeding, Outcomes, transitions
from markov.elimination import product
from markov.elimination.storage import Matrix, Sparse, as_sparse, dense, merged_columns, submatrix
from markov.multisets import Multisets, SortedStates
from markov.problems.fitness import genotypes
from trees.common.containers.arrays import Indices
from trees.common.showing.states import State, States

Kind = TypeVar("Kind", int, str)

COMPILED_KINDS = 128
"""If mutation leads from one kind to more than this many, floats take the compiled loops."""


class OfKinds(Lumping):
    """A state is the multiset of the parents' kinds, and for one parent that kind itself."""

    @property
    @abstractmethod
    def levels(self) -> Indices:
        """The level of each kind."""

    @abstractmethod
    def _kinds(self, length: int) -> tuple[int, int, float]:
        """How many kinds there are, to how many one may mutate, and the terms of the matrix of mutation."""

    @abstractmethod
    def _strings(self) -> Array:
        """How many strings each kind has."""

    @abstractmethod
    def _mutation(self, masks: Array) -> Matrix:
        """From kind to kind."""

    def _named(self, kinds: Sequence[State]) -> States:
        return States(kinds if self.scheme.parents == 1 else combinations_with_replacement(kinds, self.scheme.parents))

    def _state(self, kinds: Sequence[Kind]) -> State:
        return kinds[0] if len(kinds) == 1 else tuple(sorted(kinds))

    @cached_property
    def populations(self) -> Multisets:
        """The states, as multisets."""
        return Multisets(len(self.levels), self.scheme.parents)

    def best_levels(self) -> Indices:
        return np.asarray(self.levels[self.populations.members].max(axis=1))

    def start(self) -> Array:
        shares = self._strings() / Fraction(2**self.scheme.length)
        law = RATIONALS.of(self.populations.orderings if self.scheme.parents > 1 else 1)
        for kinds in self.populations.members.T:
            law = law * shares[kinds]
        return law

    def size(self, length: int) -> Size:
        scheme, parents = self.scheme, self.scheme.parents
        kinds, reach, mutating = self._kinds(length)
        states = multiset_count(kinds, parents)
        if states > MOST_STATES:
            return Size()
        width = kinds if scheme.crossover_rate else min(kinds, reach * parents)
        tied = min(kinds, self._most_tied())
        terms = self._terms(states, width, tied)
        steps = sum(h * (scheme.offspring - h + 1) for h in scheme.newcomers if h > 1) + 2 * math.log2(scheme.offspring)
        breeding = states * width * (parents + (kinds if scheme.crossover_rate else 0) / 4 + steps)
        entries, operations = min(terms, states**2), mutating + 3 * terms + breeding
        whole = not scheme.plus or 8 * entries > states**2
        block = states if whole else multiset_count(tied, parents)
        if width <= COMPILED_KINDS and scheme.flips is not None and kinds > 4 * COMPILED_KINDS:
            block = 0  # The moves lie in a narrow band.
        if parents == 1 and reach > COMPILED_KINDS:
            return Size(states, entries, states, operations, 5e-10 * mutating + 2e-7 * states**2, 50 * states**2)
        loops = (terms // BATCH_TERMS + 1) * (steps + width)
        seconds = 1e-7 * (terms * (3 + parents / 2) + breeding + states * parents**2) + 2e-4 * loops + 5e-10 * mutating
        return Size(states, entries, block, operations, seconds, 120 * (entries + states * (width + parents)))

    def _most_tied(self) -> int:
        """At most so many kinds share a level."""
        return int(np.bincount(self.levels).max())

    def _terms(self, states: int, width: int, tied: int) -> int:
        parents = self.scheme.parents
        return states * sum(
            multiset_count(width, h) * min(math.comb(parents, h), multiset_count(tied, min(h, parents - h)))
            for h in self.scheme.newcomers
        )

    def matrix(self, masks: Array) -> Matrix:
        scheme = self.scheme
        mutation = self._mutation(masks)
        if scheme.parents == 1 and self._is_compiled(masks):
            from markov.ea.kernels import select_in_place

            matrix = Wide.of(dense(mutation))
            select_in_place(matrix, self.levels, scheme.offspring, scheme.plus)
            return matrix
        offspring = product(self._unmutated(masks.domain), as_sparse(mutation))
        breeding = Breeding(
            np.sort(self.levels[self.populations.members], axis=1),
            merged_columns(offspring, self.levels, len(self.landscape.values)),
            partial(self._outcomes, offspring, self._kept(masks.domain)),
            self._terms(len(self.populations), int(np.diff(offspring.indptr).max()), self._most_tied()),
        )
        return transitions(scheme, breeding)

    def _is_compiled(self, masks: Array) -> bool:
        return masks.domain is WIDE and self._kinds(self.scheme.length)[1] > COMPILED_KINDS

    def _unmutated(self, domain: Domain) -> Sparse:
        """From each state, the law of an offspring's kind before it mutates."""
        states, places = np.nonzero(self.populations.count)
        shares = domain.of(self.populations.count[states, places]) / self.scheme.parents
        shape = len(self.populations), len(self.levels)
        return Sparse.from_entries(states, self.populations.kind[states, places], shares, shape)

    def _kept(self, domain: Domain) -> dict[int, tuple[Indices, Sparse]]:
        """For each h > 0, the multisets of mu - h kinds, and from each state the law of the parents that stay."""
        parents, count = self.scheme.parents, len(self.populations)
        nobody = Sparse(np.arange(count + 1), np.zeros(count, dtype=np.int64), domain.ones(count), (count, 1))
        kept: dict[int, tuple[Indices, Sparse]] = {parents: (np.zeros((1, 0), dtype=np.int16), nobody)}
        members = self.populations.members
        for h in range(1, min(parents, self.scheme.offspring + 1) if self.scheme.plus else 0):
            fewer = Multisets(len(self.levels), parents - h)
            levels = self.levels[members]
            worst = levels == levels.min(axis=1, keepdims=True)
            rows = [np.flatnonzero(dropped) for dropped in worst.T]
            rests = [fewer.number(np.delete(members[chosen], place, axis=1)) for place, chosen in enumerate(rows)]
            shares = 1 / domain.of(worst.sum(axis=1))[np.concatenate(rows)]
            step = Sparse.from_entries(np.concatenate(rows), np.concatenate(rests), shares, (len(members), len(fewer)))
            members = fewer.members
            kept[h] = members, step if h == 1 else product(kept[h - 1][1], step)
        return kept

    def _outcomes(
        self, offspring: Sparse, kept: dict[int, tuple[Indices, Sparse]], states: Indices, h: int, least: Indices
    ) -> Iterator[Outcomes]:
        law = submatrix(offspring, states, np.arange(offspring.shape[1]))
        fit = self.levels[law.indices] >= least[law.rows()]
        rows, newcomers, chances = _draws(
            Sparse.from_entries(law.rows()[fit], law.indices[fit], law.data[fit], law.shape), h
        )
        rests, staying = kept[h]
        draws, stored = staying.stored_in(states[rows])
        newcomers = newcomers[draws]
        targets = self.populations.number(np.hstack([rests[staying.indices[stored]], newcomers]))
        yield Outcomes(rows[draws], targets, self.levels[newcomers], chances[draws] * staying.data[stored])


def _draws(law: Sparse, count: int) -> tuple[Indices, Indices, Array]:
    """Each multiset of `count` independent draws from each row: the row, the columns, and the chance."""
    rows, chances = law.rows(), law.data
    drawn, repeats = np.arange(len(rows))[:, None], np.ones(len(rows), dtype=np.int64)
    for number in range(2, count + 1):
        earlier, new = ranges(drawn[:, -1], law.indptr[rows + 1])
        repeats = np.where(new == drawn[earlier, -1], repeats[earlier] + 1, 1)
        orders = law.domain.of([Fraction(number, times) for times in range(1, number + 1)])
        chances = chances[earlier] * law.data[new] * orders[repeats - 1]
        rows, drawn = rows[earlier], np.column_stack([drawn[earlier], new])
    return rows, law.indices[drawn], chances


class Ones(OfKinds):
    """Mutation treats all loci alike, so without crossover it matters only how many ones each parent has."""

    name = "ones"
    needs = "a fitness that depends only on the number of ones, and no crossover"

    def is_valid(self) -> bool:
        return self.landscape.by_ones is not None and not self.scheme.crossover_rate

    def describe(self) -> str:
        if self.scheme.parents == 1:
            return "a state is the parent's number of ones"
        return "a state lists the parents' numbers of ones, rising"

    @property
    def levels(self) -> Indices:
        assert self.landscape.by_ones is not None
        return self.landscape.by_ones

    def states(self) -> States:
        return self._named(range(self.scheme.length + 1))

    def state_of(self, population: Sequence[str]) -> State:
        return self._state([string.count("1") for string in population])

    def _kinds(self, length: int) -> tuple[int, int, float]:
        flips = self.scheme.flips
        if flips is not None and flips < COMPILED_KINDS:
            return length + 1, flips + 1, (length + 1) * (flips + 1)
        return length + 1, length + 1, math.comb(length + 3, 3)

    def _strings(self) -> Array:
        length = self.scheme.length
        return RATIONALS.of(list(accumulate(range(length), lambda ways, k: ways * (length - k) // (k + 1), initial=1)))

    def _mutation(self, masks: Array) -> Matrix:
        if not self._is_compiled(masks):
            return ones_matrix(masks)
        from markov.ea.kernels import dense_ones_matrix

        return dense_ones_matrix(Wide.of(masks))


class Strings(OfKinds):
    """Only the order of the parents is forgotten."""

    name = "none"

    def is_valid(self) -> bool:
        return True

    def describe(self) -> str:
        return "a state is the parent's string" if self.scheme.parents == 1 else "a state lists the parents' strings"

    @property
    def levels(self) -> Indices:
        return self.landscape.by_string

    def states(self) -> States:
        return SortedStates(self._named(genotypes(self.scheme.length)))

    def state_of(self, population: Sequence[str]) -> State:
        return self._state(population)

    def size(self, length: int) -> Size:
        if length > MOST_TABLE_LENGTH:
            return Size()
        return super().size(length)

    def _most_tied(self) -> int:
        return 2**MOST_TABLE_LENGTH if self.scheme.length > MOST_TABLE_LENGTH else super()._most_tied()

    def _kinds(self, length: int) -> tuple[int, int, float]:
        reach = 2**length if self.scheme.flips is None else math.comb(length, self.scheme.flips)
        return 2**length, reach, 2**length * reach

    def _strings(self) -> Array:
        return RATIONALS.ones(2**self.scheme.length)

    @cached_property
    def _ones(self) -> Indices:
        return np.array([string.bit_count() for string in range(2**self.scheme.length)], dtype=np.int8)

    def _mutation(self, masks: Array) -> Matrix:
        strings = np.arange(len(self._ones), dtype=np.int16)
        if self._is_compiled(masks):
            return masks[self._ones[strings[:, None] ^ strings]]
        possible = np.flatnonzero(masks.positive()[self._ones])
        rows, flipped = (axis.ravel() for axis in np.meshgrid(strings, possible, indexing="ij"))
        return Sparse.from_entries(rows, rows ^ flipped, masks[self._ones[flipped]], (len(strings), len(strings)))

    def _unmutated(self, domain: Domain) -> Sparse:
        scheme, populations = self.scheme, self.populations
        if not scheme.crossover_rate:
            return super()._unmutated(domain)
        pairs, strings = Multisets(len(self._ones), 2), np.arange(len(self._ones), dtype=np.int16)
        first, second = pairs.members.T
        differing = first ^ second
        couples, children = np.nonzero((strings ^ first[:, None]) & ~differing[:, None] == 0)
        shares = 1 / domain.of(2 ** np.arange(scheme.length + 1))
        crossing = Sparse.from_entries(
            couples, children, shares[self._ones[differing[couples]]], (len(pairs), len(strings))
        )
        places = np.column_stack(np.triu_indices(scheme.parents))
        chances = domain.of([scheme.pair_chance(same) for same in places[:, 0] == places[:, 1]])
        states, chosen = np.divmod(np.arange(len(populations) * len(places)), len(places))
        mates = pairs.number(populations.members[:, places]).ravel()
        return product(Sparse.from_entries(states, mates, chances[chosen], (len(populations), len(pairs))), crossing)
