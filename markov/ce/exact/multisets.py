"""Multisets of values, one for each of several interchangeable loci, and the law of the multiset of their draws."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from markov.ce.exact.symmetry import Blocks
from markov.combinatorics import multiset_count
from markov.domains import Array
from markov.problems.words import distinct_rows
from trees.common.containers.arrays import Indices

_AT_ONCE = 2**15  # So many entries stay in the processor's cache.


class GrowingMultisets:
    """The multisets of `size` numbers below `values`. `members` has them as rising rows, in lexicographic order.

    A smaller multiset stands for itself filled up with zeros. So those of each size come first.

    >>> pairs = GrowingMultisets(2, 2)
    >>> pairs.members.tolist(), pairs.grown.tolist()
    ([[0, 0], [0, 1], [1, 1]], [[0, 1], [1, 2]])
    """

    def __init__(self, values: int, size: int) -> None:
        self.values, self.size = values, size
        self.members: Indices = np.array(list(combinations_with_replacement(range(values), size)))

    @cached_property
    def grown(self) -> Indices:
        """`grown[x, value]` is the multiset x, which must be smaller than `size`, with one more value."""
        larger = np.repeat(self.members[: multiset_count(self.values, self.size - 1)], self.values, axis=0)
        larger[:, 0] = np.arange(len(larger)) % self.values
        return distinct_rows(np.sort(larger, axis=1))[1].reshape(-1, self.values)

    def laws(self, draws: Array, kinds: Indices) -> Array:
        """For each row of `kinds`, the law of the multiset of one independent draw from each `draws[kind]`.

        A law is the product of a linear form for each locus. Rows share most of their factors, so each is computed from
        one with a locus less. That locus is chosen so that counts become multiples of 2, then of 4, and so on, which
        soon leaves few rows.
        """
        wanted, places = distinct_rows(np.sort(kinds, axis=1))
        plan = []
        while wanted.shape[1] > 1:
            taken = np.array([_least_round(row) for row in wanted.tolist()])
            kept = np.arange(wanted.shape[1]) != taken[:, None]
            added = wanted[~kept]
            wanted, parents = distinct_rows(wanted[kept].reshape(len(wanted), -1))
            plan.append((parents, added))
        laws = draws[wanted[:, 0]]
        for size, (parents, added) in enumerate(reversed(plan), 2):
            larger = draws.domain.zeros((len(parents), multiset_count(self.values, size)))
            step = max(1, _AT_ONCE // laws.shape[1])
            for first in range(0, len(parents), step):
                part = slice(first, first + step)
                larger[part] = self._with_a_draw(laws[parents[part]], draws[added[part]], larger.shape[1])
            laws = larger
        return laws[places]

    def _with_a_draw(self, laws: Array, draws: Array, count: int) -> Array:
        larger = laws.domain.zeros((len(laws), count))
        larger[:, : laws.shape[1]] = laws * draws[:, :1]
        for value in range(1, self.values):
            targets = self.grown[: laws.shape[1], value]
            larger[:, targets] = larger[:, targets] + laws * draws[:, value : value + 1]
        return larger


def joint_members(blocks: Blocks, multisets: Sequence[GrowingMultisets]) -> Indices:
    """Each choice of a multiset for every block, as a value at each position. The last block changes fastest."""
    choices = np.indices([len(each.members) for each in multisets]).reshape(len(multisets), -1)
    values = np.empty((choices.shape[1], len(blocks.names)), dtype=np.int64)
    for block, each, chosen in zip(blocks.members, multisets, choices, strict=True):
        values[:, block] = each.members[chosen]
    return values


def _least_round(row: list[int]) -> int:
    """The place of a value whose count has the fewest factors 2."""
    counts = Counter(row)
    return row.index(min(counts, key=lambda value: counts[value] & -counts[value]))
