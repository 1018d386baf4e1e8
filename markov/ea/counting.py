"""How mutation and uniform crossover change numbers of ones, in any number system."""

import math
from collections.abc import Sequence

import numpy as np

from markov.combinatorics import binomial_table, ranges
from markov.domains import Array, Domain
from markov.elimination import product
from markov.elimination.storage import Sparse
from trees.common.containers.arrays import Indices


def coin_table(most: int, domain: Domain) -> Array:
    """[m, k] is the chance of k heads in m fair tosses, for m and k up to `most`."""
    half = domain.ones(1) / 2
    return binomial_table(most, half, half)


def _mask_counts(size: int, flips: Indices, domain: Domain) -> tuple[Indices, Indices, Indices, Array]:
    """On `size` bits, how many masks lead from u to v ones with r `flips`: the arrays of u, v, r and that number."""
    before, flipped = (axis.ravel() for axis in np.meshgrid(np.arange(size + 1), flips, indexing="ij"))
    cases, lost = ranges(np.maximum(flipped - (size - before), 0), np.minimum(before, flipped) + 1)
    before, flipped = before[cases], flipped[cases]
    gained = flipped - lost
    ways = domain.of(np.frompyfunc(math.comb, 2, 1).outer(np.arange(size + 1), np.arange(flips.max() + 1)))
    return before, before - lost + gained, flipped, ways[before, lost] * ways[size - before, gained]


def ones_matrix(masks: Array) -> Sparse:
    """[u, v] is the chance that a string with u ones mutates into one with v."""
    size = len(masks)
    before, after, flipped, ways = _mask_counts(size - 1, np.flatnonzero(masks.positive()), masks.domain)
    return Sparse.from_entries(before, after, ways * masks[flipped], (size, size))


class BlockMutation:
    """The same where the loci fall into classes, and the ones are counted in each."""

    def __init__(self, masks: Array) -> None:
        self._masks = masks
        self._counts: dict[int, Array] = {}
        self._matrices: dict[tuple[int, ...], Array] = {}

    def matrix(self, sizes: Sequence[int]) -> Array:
        """For classes of these sizes. The tuples of their numbers of ones stand in lexicographic order."""
        key = tuple(size for size in sizes if size)
        if key not in self._matrices:
            self._matrices[key] = self._folded(key)
        return self._matrices[key]

    def _folded(self, sizes: tuple[int, ...]) -> Array:
        """chances[r, k] is that of the k-th move within the classes so far, and of r given flips in the rest."""
        chances = self._masks[:, None]
        before = after = np.zeros(1, dtype=np.int64)
        for size in sizes:
            later = len(chances) - size
            window = chances[np.arange(size + 1)[:, None] + np.arange(later)].reshape((size + 1, -1))
            chances = product(window.T, self._by_flips(size)).reshape((later, -1))
            old, new = np.divmod(np.arange((size + 1) ** 2), size + 1)
            before, after = (
                np.add.outer(before * (size + 1), old).ravel(),
                np.add.outer(after * (size + 1), new).ravel(),
            )
        matrix = chances.domain.zeros((math.isqrt(len(before)),) * 2)
        matrix[before, after] = chances[0]
        return matrix

    def _by_flips(self, size: int) -> Array:
        """[r, (u, v)] is the number of masks."""
        if size not in self._counts:
            before, after, flipped, ways = _mask_counts(size, np.arange(size + 1), self._masks.domain)
            self._counts[size] = ways.domain.zeros((size + 1, (size + 1) ** 2))
            self._counts[size][flipped, before * (size + 1) + after] = ways
        return self._counts[size]
