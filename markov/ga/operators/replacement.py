"""A last step that needs the parents too, as elitism and plus-selection do.

It is no matrix on populations, but it is one on pairs (memory, population), where the memory is what it needs of the
parents. So a first stage notes the memory, the other operators carry it along, and a last stage uses it up. All of
these are ordinary stages, on which chains, costs and leading terms work as before. The work grows with the number of
memories.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import TypeAlias

import numpy as np

from markov.domains import RATIONALS, Array
from markov.elimination.effort import Budget
from markov.elimination.storage import Sparse, with_data
from markov.ga.operators.base import EntryCosts, Operator, Rates, Setting
from markov.ga.operators.patterns import Pattern
from markov.ga.sizes import require_edges
from trees.common.errors import InputError
from trees.common.machine.progress import track

Members: TypeAlias = tuple[int, ...]
"""Individuals, each as the number that its bits spell."""

Chances: TypeAlias = Mapping[Members, Fraction | int]

_PAIR_SECONDS = 1e-5
"""About the time of one call of `survivors`."""


class Replacement(ABC):
    """Makes the next population from the parents and the offspring. `levels` ranks the genotypes by fitness."""

    role = "replacement"
    exact = True

    def memory(self, parents: Members, levels: Sequence[int]) -> Chances:
        """The law of those parents that `survivors` needs. By default it is given all of them."""
        return {parents: 1}

    @abstractmethod
    def survivors(self, memory: Members, offspring: Members, levels: Sequence[int]) -> Chances:
        """The law of the next population, whose M members may be in any order."""

    def bits(self, size: int) -> int:
        """As for an `Operator`."""
        return size.bit_length()

    def around(self, stages: Sequence[Operator], setting: Setting) -> list[Operator]:
        """The stages of a whole generation. Inside it, the pair (memory m, population x) is numbered m * n + x."""
        space, levels, n = setting.space, setting.levels.tolist(), len(setting.space)
        populations = list(map(tuple, space.members.tolist()))
        noted = [self.memory(parents, levels) for parents in populations]
        memories = {memory: m for m, memory in enumerate({memory: None for law in noted for memory in law})}
        pairs = len(memories) * n
        require_edges(len(memories) * sum(len(stage.pattern(setting).indices) for stage in stages), str(self))
        Budget(f"applying {self} to {pairs:,} pairs of parents and offspring").require(pairs * _PAIR_SECONDS)
        first = ([(memories[memory] * n + x, p) for memory, p in law.items()] for x, law in enumerate(noted))
        number = {members: x for x, members in enumerate(populations)}

        def outcomes(memory: Members, offspring: Members) -> list[tuple[int, Fraction | int]]:
            law = self.survivors(memory, offspring, levels)
            if not all(tuple(sorted(members)) in number for members in law):
                raise InputError(f"the survivors of {self} must be {space.size} numbers of genotypes, not {list(law)}")
            return [(number[tuple(sorted(members))], p) for members, p in law.items()]

        last = (outcomes(*pair) for pair in track(product(memories, populations), "Building replacement", pairs))
        carrying = {id(stage): _Carrying(stage, len(memories)) for stage in stages}
        return [
            self._stage(first, (n, pairs)),
            *(carrying[id(stage)] for stage in stages),
            self._stage(last, (pairs, n)),
        ]

    def _stage(self, laws: Iterable[list[tuple[int, Fraction | int]]], shape: tuple[int, int]) -> Operator:
        rows, columns, chances = [], [], []
        for row, law in enumerate(laws):
            if sum(p for _, p in law) != 1 or any(isinstance(p, float) or p < 0 for _, p in law):
                raise InputError(f"the chances of {self} must be Fractions of at least 0 that sum to 1")
            for column, p in law:
                rows.append(row)
                columns.append(column)
                chances.append(p)
        return _Fixed(Sparse.from_entries(np.array(rows), np.array(columns), RATIONALS.of(chances), shape))

    @property
    def description(self) -> str:
        """What it is, in a few words."""
        return f"{type(self).__name__} replacement"

    def __str__(self) -> str:
        return self.description


class _Fixed(Operator):
    """A stage whose entries are given rationals."""

    role = Replacement.role

    def __init__(self, matrix: Sparse) -> None:
        self._matrix = matrix

    def entries(self, setting: Setting, rates: Rates) -> Sparse:
        return with_data(self._matrix, rates.domain.of(self._matrix.data))

    def pattern(self, setting: Setting) -> Pattern:
        return Pattern.of(self._matrix)


class _Carrying(Operator):
    """An operator on pairs, which leaves the memory alone: its matrix stands `copies` times along the diagonal."""

    def __init__(self, operator: Operator, copies: int) -> None:
        self._operator, self._copies = operator, copies
        self.role, self.uses_mu, self.uses_beta = operator.role, operator.uses_mu, operator.uses_beta

    def entries(self, setting: Setting, rates: Rates) -> Sparse:
        return self._repeated(setting, self._operator.entries(setting, rates))

    def pattern(self, setting: Setting) -> Pattern:
        one = self._operator.pattern(setting)
        indptr = np.append(0, np.tile(np.diff(one.indptr), self._copies).cumsum())
        indices = one.indices + one.columns * np.arange(self._copies, dtype=np.int32)[:, None]
        return Pattern(indptr, indices.ravel(), one.columns * self._copies)

    def costs(self, setting: Setting) -> EntryCosts:
        labels, terms = self._operator.costs(setting)
        return EntryCosts(np.tile(labels, self._copies), terms)

    def prefactors(self, setting: Setting, epsilon: Array) -> Sparse:
        return self._repeated(setting, self._operator.prefactors(setting, epsilon))

    def _repeated(self, setting: Setting, matrix: Sparse) -> Sparse:
        return self.pattern(setting).filled(matrix.domain.concatenate([matrix.data] * self._copies))
