"""The symmetries of the cube {0, 1}^L that the operators respect, and fitness tables up to them.

Mutation respects every symmetry: flipping some loci in all genotypes, and permuting the loci. Crossover respects the
flips, and the permutations that keep its law. Swapping a set of loci and swapping all the others give the same two
children, so one-point crossover respects reading the string backwards.

A *table* gives each genotype, in binary order, one of `levels` values. A symmetry is a permutation of its entries, and
the table that stands for an orbit is the lexicographically least.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import permutations
from typing import TypeAlias

import numpy as np

Levels: TypeAlias = tuple[int, ...]
Symmetry: TypeAlias = tuple[int, ...]

_BLOCK = 1 << 14


def cube_symmetries(length: int, masks: Mapping[frozenset[int], Fraction]) -> list[Symmetry]:
    """Those respected by the crossover that swaps each set of loci in `masks` with its probability.

    >>> len(cube_symmetries(3, {frozenset(range(1, k + 1)): Fraction(1, 3) for k in (1, 2, 3)}))
    16
    """
    loci = range(1, length + 1)

    def law(moved: Sequence[int]) -> dict[frozenset[int], Fraction]:
        splits: dict[frozenset[int], Fraction] = {}
        for mask, probability in masks.items():
            image = frozenset(moved[locus - 1] for locus in mask)
            split = frozenset(loci) - image if 1 in image else image
            splits[split] = splits.get(split, Fraction(0)) + probability
        return splits

    def move(genotype: int, moved: Sequence[int]) -> int:
        return sum((genotype >> (length - locus) & 1) << (length - moved[locus - 1]) for locus in loci)

    genotypes = range(2**length)
    original = law(loci)
    return [
        tuple(move(genotype, moved) ^ flips for genotype in genotypes)
        for moved in permutations(loci)
        if law(moved) == original
        for flips in genotypes
    ]


def orbit_count(levels: int, symmetries: Sequence[Symmetry]) -> int:
    """How many tables differ up to the group `symmetries` (Burnside's lemma)."""
    cycles = Counter(map(_cycle_count, symmetries))
    return sum(count * int(levels**length) for length, count in cycles.items()) // len(symmetries)


def representatives(levels: int, symmetries: Sequence[Symmetry]) -> Iterator[Levels]:
    """One table of each orbit, in lexicographic order.

    >>> list(representatives(2, [(0, 1), (1, 0)]))
    [(0, 0), (0, 1), (1, 1)]
    """
    size = len(symmetries[0])
    places = np.array([levels**power for power in reversed(range(size))], dtype=np.int64)
    for start in range(0, levels**size, _BLOCK):
        tables = np.arange(start, min(start + _BLOCK, levels**size))[:, None] // places % levels
        for symmetry in symmetries:
            tables = tables[tables @ places <= tables[:, symmetry] @ places]
            if not len(tables):
                break
        yield from map(tuple, tables.tolist())


def representative(table: Levels, symmetries: Sequence[Symmetry]) -> Levels:
    """The table that stands for the orbit of `table`."""
    return min(tuple(table[genotype] for genotype in symmetry) for symmetry in symmetries)


def _cycle_count(symmetry: Symmetry) -> int:
    unseen = set(symmetry)
    count = 0
    while unseen:
        count += 1
        genotype = unseen.pop()
        while (genotype := symmetry[genotype]) in unseen:
            unseen.remove(genotype)
    return count
