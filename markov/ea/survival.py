"""Who survives a generation. The work does not grow exponentially with lambda, as only survivors are listed.

The next population consists of h offspring and of the best mu - h parents, with ties among those broken at random. Its
chance is that of making these h offspring, times C(lambda, h), times the chance that the other lambda - h all lose:

- If a parent is among the worst survivors, they must be strictly worse than it.
- Otherwise c of the h offspring are the worst survivors. The others must be no better, and if s of them tie, the
  c win the draw with the chance 1/C(c + s, c). For h = 1 the whole factor is
  ((worse + tied)^lambda - worse^lambda) / tied.

All of this is sums and products of positive numbers.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from markov.combinatorics import power, power_slope
from markov.domains import Array, concatenate
from markov.ea.scheme import Scheme
from markov.elimination.storage import Sparse, submatrix
from trees.common.containers.arrays import Indices
from trees.common.machine.progress import track

BATCH_TERMS = 2**20


class Outcomes(NamedTuple):
    """For each way to go on: the row, the next state, the levels of its h offspring, and the chance to make them."""

    rows: Indices
    targets: Indices
    levels: Indices
    chances: Array


@dataclass(frozen=True)
class Breeding:
    """What a lumping says of its states."""

    parents: Indices
    """The levels of each state's parents, rising."""
    offspring: Sparse
    """The law of the level of one offspring, from each state."""
    outcomes: Callable[[Indices, int, Indices], Iterable[Outcomes]]
    """From some states, h, and for each state the level below which an offspring cannot be one of h survivors."""
    terms: int
    """About how many outcomes all states have."""


def _others_lose(tied: Array, worse: Array, offspring: int, newcomers: int, last: int) -> Array:
    """C(lambda, h) times the chance that the others lose to h offspring, of which `last` are the worst."""
    if newcomers == 1:
        return power_slope(tied, worse, offspring)
    others = offspring - newcomers
    ways = Fraction(math.comb(offspring, newcomers), math.comb(last + others, last))
    all_worse = tied.domain.ones(tied.shape)
    total = all_worse * ways
    for ties in range(others, 0, -1):
        ways *= Fraction(last + ties, others - ties + 1)
        all_worse = all_worse * worse
        total = total * tied + all_worse * ways
    return total


class _Rivals:
    """For some states, the chance that an offspring is at a level, and that it is worse. Each row has its own slots."""

    def __init__(self, law: Sparse) -> None:
        self._law, rows = law, law.rows()
        self._keys = rows * law.shape[1] + law.indices
        shape = law.shape[0], int(np.diff(law.indptr).max()) + 1
        self.tied, self.worse = law.domain.zeros(shape), law.domain.zeros(shape)
        self.tied[rows, np.arange(len(rows)) - law.indptr[rows]] = law.data
        for slot in range(1, shape[1]):
            self.worse[:, slot] = self.worse[:, slot - 1] + self.tied[:, slot - 1]

    def at(self, rows: Indices, levels: Indices) -> tuple[Indices, Indices]:
        """The index of each level, or of the next possible one."""
        return rows, np.searchsorted(self._keys, rows * self._law.shape[1] + levels) - self._law.indptr[rows]


def transitions(scheme: Scheme, breeding: Breeding) -> Sparse:
    """The matrix of one generation."""
    size = len(breeding.parents)
    batches = np.array_split(np.arange(size), min(size, breeding.terms // BATCH_TERMS + 1))
    blocks = [_rows(scheme, breeding, states) for states in track(batches, "Building the chain")]
    indptr = np.cumsum(np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)]))
    indices = np.concatenate([block.indices for block in blocks])
    return Sparse(indptr, indices, concatenate([block.data for block in blocks]), (size, size))


def _rows(scheme: Scheme, breeding: Breeding, states: Indices) -> Sparse:
    top, everyone = breeding.offspring.shape[1], np.arange(len(states))
    rivals = _Rivals(submatrix(breeding.offspring, states, np.arange(top)))
    parents = breeding.parents[states] if scheme.plus else np.zeros_like(breeding.parents[states])
    found: list[tuple[Indices, Indices, Array]] = []
    for newcomers in scheme.newcomers:
        best_dropped = parents[:, max(newcomers - 1, 0)]
        worst_kept = parents[:, newcomers] if newcomers < scheme.parents else np.full(len(states), top)
        all_worse = power(rivals.worse[rivals.at(everyone, worst_kept)], scheme.offspring - newcomers)
        beside_parent = all_worse * Fraction(math.comb(scheme.offspring, newcomers))
        if not newcomers:
            found.append((everyone, states, beside_parent))
            continue
        beside_offspring = concatenate(
            [
                _others_lose(rivals.tied, rivals.worse, scheme.offspring, newcomers, last)[None]
                for last in range(1, newcomers + 1)
            ]
        )
        for rows, targets, levels, chances in breeding.outcomes(states, newcomers, best_dropped):
            worst = levels.min(axis=1)
            last = (levels == worst[:, None]).sum(axis=1)
            factors = beside_offspring[last - 1, *rivals.at(rows, worst)]
            by_parent = worst >= worst_kept[rows]
            factors[by_parent] = beside_parent[rows[by_parent]]
            found.append((rows, targets, chances * factors))
    sources, ends, values = zip(*found, strict=True)
    shape = len(states), len(breeding.parents)
    return Sparse.from_entries(np.concatenate(sources), np.concatenate(ends), concatenate(values), shape)
