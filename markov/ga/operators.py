"""Mutation, crossover and selection (Suzuki 2010, section 2), as sparse matrices on multisets.

Each entry is built from positive numbers by +, * and / alone, so one definition serves every number system: wide
floats, rationals and rational functions. The numbers passed in choose the system.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from markov.domains import Array
from markov.elimination.storage import Sparse
from markov.ga.draws import binomial, multinomial
from markov.ga.pairing import first_pair, followed_by, sit_out
from markov.ga.patterns import mutation_pattern
from markov.ga.populations import Multisets, Populations
from markov.ga.rates import whole
from trees.common.progress import track


def mutation(space: Populations, mu: Any, keep: Any) -> Sparse:
    """M[x, y] = mu^d(x, y) * (1 - mu)^(L*M - d(x, y)), summed over the orderings of y. `keep` is 1 - mu.

    The loci mutate independently, so M is the L-th power of the matrix returned, which mutates one locus. Of n
    individuals that agree elsewhere and hold a ones there, j lose a one and b - a + j gain one, to leave b.
    """
    pattern, flipped = mutation_pattern(space), binomial(space.size, mu, keep)
    n, a, b = pattern.moves.T
    chances: Any = mu.domain.zeros(len(n))
    for j in track(range(space.size + 1), "Building mutation"):
        at = np.flatnonzero((a - b <= j) & (j <= a) & (j <= n - b))
        chances[at] = chances[at] + flipped[a[at], j] * flipped[n[at] - a[at], b[at] - a[at] + j]
    return pattern.of_moves(chances)


def crossover(space: Populations, swaps: Mapping[int, Fraction], like: Array) -> Sparse:
    """C[x, y]: the individuals pair off at random, and each pair swaps the bits of a mask drawn from `swaps`.

    By recursion on M. If M is odd, a random individual sits out; otherwise the first one takes a random partner.
    Then the rest cross in the same way.
    """
    chances = whole([p.numerator for p in swaps.values()], like) / whole([p.denominator for p in swaps.values()], like)
    rest, operator = Multisets(space.kinds, 0), Sparse(np.arange(2), np.zeros(1, dtype=int), whole([1], like), (1, 1))
    for size in [*range(2, space.size, 2), space.size]:
        grown = space if size == space.size else Multisets(space.kinds, size)
        first = sit_out(grown, rest, like) if size % 2 else first_pair(grown, rest, np.array([*swaps]), chances)
        rest, operator = grown, followed_by(first, operator, rest, grown)
    return operator


def selection(space: Populations, weights: Any) -> Sparse:
    """S[x, y]: M independent draws, each of genotype i with probability count_x(i) * w(i) / sum_k w(x_k)."""
    mass = whole(space.count, weights) * weights[space.kind]
    return multinomial(space, mass / mass.sum(axis=1)[:, None])
