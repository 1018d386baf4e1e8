"""Mutation, crossover and selection (Suzuki 2010, section 2), as sparse matrices on multisets.

Each entry is built from positive numbers by +, * and / alone, so one definition serves every number system: wide
floats, rationals and rational functions. The numbers passed in choose the system.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from markov.ga.pairing import first_pair, followed_by, sit_out
from markov.ga.patterns import CHUNK, mutation_pattern, selection_pattern
from markov.ga.populations import Multisets, Populations
from markov.ga.rates import whole
from markov.matrix import Indices, Numbers, Sparse, zeros
from trees.common.progress import track


def mutation(space: Populations, mu: Any, keep: Any) -> Sparse:
    """One of the L equal factors of M[x, y] = mu^d(x, y) * (1 - mu)^(L*M - d(x, y)), summed over the orderings of y.

    `mu` and `keep` = 1 - mu are arrays of one entry. In a class of n individuals with a ones at the locus, j ones are
    lost and b - a + j are gained, independently, to leave b.
    """
    pattern = mutation_pattern(space)
    flipped: Any = zeros((space.size + 1, space.size + 1), mu)  # flipped[k, j]: j of k bits flip.
    flipped[0, :1] = whole([1], mu)
    for k in range(1, space.size + 1):
        flipped[k, :k] = flipped[k - 1, :k] * keep
        flipped[k, 1 : k + 1] = flipped[k, 1 : k + 1] + flipped[k - 1, :k] * mu
    n, a, b = pattern.moves.T
    moves: Any = zeros(len(n), mu)
    for j in track(range(space.size + 1), "Building mutation"):
        at = np.flatnonzero((a - b <= j) & (j <= a) & (j <= n - b))
        moves[at] = moves[at] + flipped[a[at], j] * flipped[n[at] - a[at], b[at] - a[at] + j]
    return pattern.filled(math.prod(moves[column] for column in pattern.recipes.T)[pattern.recipe])  # type: ignore[index]


def leading_mutation(space: Populations, epsilon: Any) -> Sparse:
    """The prefactors of `mutation` as mu = epsilon*t falls to 0 with t: the ways to flip the fewest bits, weighted."""
    pattern = mutation_pattern(space)
    ways = whole([math.comb(a if a > b else n - a, abs(a - b)) for n, a, b in pattern.moves.tolist()], epsilon)
    powers = _powers(epsilon, space.size)[0]
    prefactors = math.prod((ways[column] for column in pattern.recipes.T), start=powers[pattern.flips])
    return pattern.filled(prefactors[pattern.recipe])


def crossover(space: Populations, swaps: Mapping[int, Fraction], like: Numbers) -> Sparse:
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
    return _multinomial(space, mass / mass.sum(axis=1)[:, None])


def leading_selection(space: Populations, levels: Indices, like: Numbers) -> Sparse:
    """The prefactors of `selection` as beta grows: only the fittest of x, by `levels`, are left in the denominator."""
    held = levels[space.members]
    fittest = (held == held.max(axis=1, keepdims=True)).sum(axis=1, keepdims=True)
    return _multinomial(space, whole(space.count, like) / whole(fittest, like))


def _multinomial(space: Populations, shares: Any) -> Sparse:
    """M! * prod_j shares[x, j]^d_j / d_j!, for every x and every draw d."""
    pattern = selection_pattern(space)
    factorials = whole([math.factorial(d) for d in range(space.size + 1)], shares)
    terms = [_powers(shares[:, j], space.size) / factorials for j in range(shares.shape[1])]
    rows = pattern.rows()
    values: Any = zeros(len(rows), shares)
    for start in track(range(0, len(rows), CHUNK), "Building selection"):
        chunk = slice(start, start + CHUNK)
        drawn = pattern.draws[pattern.draw[chunk]]
        values[chunk] = math.prod(
            (term[rows[chunk], drawn[:, j]] for j, term in enumerate(terms)), start=factorials[-1:]
        )
    return pattern.filled(values)


def _powers(bases: Any, most: int) -> Any:
    """table[i, d] = bases[i]^d, for d up to `most`."""
    table: Any = zeros((len(bases), most + 1), bases)
    table[:, :1] = whole([1], bases)
    for d in range(1, most + 1):
        table[:, d] = table[:, d - 1] * bases
    return table
