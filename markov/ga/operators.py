"""Mutation, crossover and selection (Suzuki 2010, section 2), as sparse matrices on multisets.

Each entry is built from positive numbers by +, * and / alone, so one definition serves every number system: wide
floats, rationals and rational functions. The numbers passed in choose the system.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markov.arithmetic import constant, objects
from markov.ga.patterns import expand, mutation_pattern, selection_pattern
from markov.ga.populations import Multisets, Populations
from markov.matrix import Indices, Numbers, Sparse, concatenate, is_exact, zeros
from markov.wide import Wide
from trees.common.progress import track

_CHUNK = 2**18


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
    powers = _powers(epsilon, space.size, lambda _: 1)[0]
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
        first = _sit_out(grown, rest, like) if size % 2 else _first_pair(grown, rest, np.array([*swaps]), chances)
        rest, operator = grown, _followed_by(first, operator, rest, grown)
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


def whole(integers: ArrayLike, like: Numbers) -> Any:
    """Integers of any size, in the number system of `like`."""
    array = integers if isinstance(integers, np.ndarray) else np.array(integers, dtype=object)
    return objects([constant(1, like)]) * array.astype(object) if is_exact(like) else Wide.of(array)


def _multinomial(space: Populations, shares: Any) -> Sparse:
    """M! * prod_j shares[x, j]^d_j / d_j!, for every x and every draw d."""
    pattern = selection_pattern(space)
    terms = [_powers(shares[:, j], space.size, lambda d: d) for j in range(shares.shape[1])]
    rows, factorial = pattern.rows(), whole([math.factorial(space.size)], shares)
    values: Any = zeros(len(rows), shares)
    for chunk in track(_chunks(len(rows)), "Building selection"):
        drawn = pattern.draws[pattern.draw[chunk]]
        values[chunk] = math.prod((term[rows[chunk], drawn[:, j]] for j, term in enumerate(terms)), start=factorial)
    return pattern.filled(values)


def _powers(bases: Any, most: int, divisor: Any) -> Any:
    """table[i, d] = bases[i]^d / (divisor(1) * ... * divisor(d)), for d up to `most`."""
    table: Any = zeros((len(bases), most + 1), bases)
    table[:, :1] = whole([1], bases)
    for d in range(1, most + 1):
        table[:, d] = table[:, d - 1] * bases / divisor(d)
    return table


Split = tuple[Indices, Indices, Indices, Any]
"""For each way to begin: the population, the individuals that it puts aside, the rest of it, and the probability."""


def _sit_out(space: Multisets, rest: Multisets, like: Numbers) -> Split:
    rows, run = np.nonzero(space.count)
    others = _without(space.members[rows], space.count.cumsum(axis=1)[rows, run] - 1)
    chance = whole(space.count[rows, run], like) / space.size
    return rows, space.kind[rows, run, None], rest.number(others), chance


def _first_pair(space: Multisets, rest: Multisets, masks: Indices, chances: Any) -> Split:
    partners = space.count.copy()
    partners[:, 0] -= 1
    rows, run = np.nonzero(partners)
    others = rest.number(_without(space.members[rows, 1:], partners.cumsum(axis=1)[rows, run] - 1))
    first, second = space.kind[rows, 0], space.kind[rows, run]
    # Only the loci where the parents differ matter, so the masks are merged once for each set of such loci.
    differing, mask = expand(np.full(space.kinds, len(masks)))
    swapped = np.minimum(differing & masks[mask], differing & ~masks[mask])
    merged = Sparse.from_entries(differing, swapped, chances[mask], (space.kinds, space.kinds))
    way, entry = merged.stored_in(first ^ second)
    children = np.column_stack([first[way], second[way]]) ^ merged.indices[entry, None]
    chance = (whole(partners[rows, run], chances) / (space.size - 1))[way] * merged.data[entry]
    return rows[way], children, others[way], chance


def _followed_by(first: Split, operator: Sparse, rest: Multisets, space: Multisets) -> Sparse:
    """Each way to begin, joined with each outcome of `operator` on the rest."""
    rows, aside, others, chance = first
    lengths = np.bincount(rows, np.diff(operator.indptr)[others], len(space))
    bounds = np.unique(np.append(np.searchsorted(lengths.cumsum(), np.arange(0, lengths.sum(), _CHUNK)), len(space)))
    parts = []
    for low, high in track(list(pairwise(bounds)), "Building crossover"):
        begin, end = np.searchsorted(rows, [low, high])
        way, entry = operator.stored_in(others[begin:end])
        way += begin
        targets = space.number(np.hstack([aside[way].astype(np.int16), rest.members[operator.indices[entry]]]))
        values = chance[way] * operator.data[entry]
        parts.append(Sparse.from_entries(rows[way] - low, targets, values, (high - low, len(space))))
    indptr = np.append(0, np.cumsum(np.concatenate([np.diff(part.indptr) for part in parts])))
    indices = np.concatenate([part.indices.astype(np.int32) for part in parts])
    return Sparse(indptr, indices, concatenate([part.data for part in parts]), (len(space), len(space)))


def _without(rows: Indices, places: Indices) -> Indices:
    return rows[np.arange(rows.shape[1]) != places[:, None]].reshape(len(rows), -1)  # type: ignore[no-any-return]


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]
