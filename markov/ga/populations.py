"""The populations of a GA, which are the multisets of M genotypes, and their names."""

from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, product

import numpy as np

from markov.combinatorics import multiset_count
from markov.ga.sizes import ON_UNIFORM_ALONE, require_ordered_fit
from markov.multisets import Multisets, SortedStates
from markov.problems.fitness import genotypes
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError
from trees.common.machine.limits import require_memory
from trees.common.showing.states import States
from trees.common.wording.text import listing, quote

_BYTES_PER_NAME = 150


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
