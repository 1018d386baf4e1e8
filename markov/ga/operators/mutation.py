"""Mutation: each of the L*M bits flips with probability mu, independently of the others.

    M[x, y] = mu^d(x, y) * (1 - mu)^(L*M - d(x, y)), summed over the orderings of y,

where d is the Hamming distance. The matrix here mutates one locus, and M is its L-th power.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from markov.combinatorics import binomial_table, powers
from markov.domains import Array
from markov.elimination.storage import Sparse
from markov.ga.operators.base import EntryCost, EntryCosts, Operator, Rates, Setting
from markov.ga.operators.patterns import MutationPattern, mutation_pattern
from trees.common.machine.progress import track


@dataclass(frozen=True)
class Mutation(Operator):
    """Independent flips of single bits."""

    role = "mutation"
    uses_mu = True

    def entries(self, setting: Setting, rates: Rates) -> Sparse:
        """Take n individuals that agree on the other loci and hold a ones here.

        They end with b ones if, for some j, j of them lose a one and b - a + j gain one.
        """
        pattern, size = self.pattern(setting), setting.space.size
        flipped = binomial_table(size, rates.mu, rates.keep)
        n, a, b = pattern.moves.T
        chances = rates.domain.zeros(len(n))
        for j in track(range(size + 1), "Building mutation"):
            at = np.flatnonzero((a - b <= j) & (j <= a) & (j <= n - b))
            chances[at] = chances[at] + flipped[a[at], j] * flipped[n[at] - a[at], b[at] - a[at] + j]
        return pattern.of_moves(chances)

    def repeats(self, length: int) -> int:
        return length

    def bits(self, size: int) -> int:
        return 0

    def is_onto(self, setting: Setting) -> bool:
        return True

    def pattern(self, setting: Setting) -> MutationPattern:
        return mutation_pattern(setting.space)

    def costs(self, setting: Setting) -> EntryCosts:
        """lam for each of the fewest flips."""
        terms = [EntryCost(flips, Fraction(0)) for flips in range(setting.space.size + 1)]
        return EntryCosts(self.pattern(setting).flips, terms)

    def prefactors(self, setting: Setting, epsilon: Array) -> Sparse:
        """The ways to flip the fewest bits, times epsilon for each of those bits."""
        pattern = self.pattern(setting)
        ways = [math.comb(a if a > b else n - a, abs(a - b)) for n, a, b in pattern.moves.tolist()]
        each = powers(epsilon, setting.space.size)[0][pattern.move_flips]
        return pattern.of_moves(epsilon.domain.of(np.array(ways, dtype=object)) * each)
