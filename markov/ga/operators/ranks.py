"""Selection by rank, which reads only the order of the fitness values, and so needs no beta.

Sort the M individuals from the worst, and let a draw give the one of rank r = 0..M-1 with odds w(r). Tied individuals
share their odds equally. So if n individuals have the fitness of the genotype j, and b are worse,

    s(x, j) is proportional to count_x(j) * (w(b) + ... + w(b + n - 1)) / n.
"""

from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate

import numpy as np

from markov.domains import Array
from markov.ga.operators.selection import Pool, Selection


class ByRank(Selection):
    """A subclass gives `rank_odds`."""

    uses_beta = False

    @abstractmethod
    def rank_odds(self, size: int) -> Sequence[Fraction | int]:
        """w(r) for each rank, from the worst, up to a factor.

        Args:
            size: The number of individuals.
        """

    def odds(self, pool: Pool) -> Array:
        own, other, counts = pool.level[:, :, None], pool.level[:, None, :], pool.count[:, None, :]
        worse, tied = (counts * (other < own)).sum(axis=2), (counts * (other == own)).sum(axis=2)
        size = int(pool.count[0].sum())
        sums = [0, *accumulate(self.rank_odds(size))]
        # Few pairs (b, n) occur, so each is worked out once. In an unused column n may be 0.
        pairs, pair = np.unique(worse * (size + 1) + tied, return_inverse=True)
        groups = (divmod(code, size + 1) for code in pairs.tolist())
        each = pool.domain.of([Fraction(sums[b + n] - sums[b], max(n, 1)) for b, n in groups])
        return each[pair.reshape(pool.count.shape)] * pool.count

    def bits(self, size: int) -> int:
        odds = self.rank_odds(size)
        return int(sum(odds) * max(w.denominator for w in odds) * size).bit_length()
