"""One step: the law Q of a draw, and that of the elite's symbol frequencies w(X), without listing the |S|^N samples.

After the prefix y, position i takes the symbol a with probability p(a; i) C(y, a) / sum_b p(b; i) C(y, b). If that is
0/0 the draw has met a *dead end* and yields no solution.

Mark each solution s by a monomial that records its symbols, and let A_j be the sum of Q(s) times that monomial over
the level j, q_j the level's mass, A_< the sum of A over the better levels and q_> the mass of the worse ones. If the
last elite sample lies in level j and m < N_b samples are better, the first N_b - m samples of level j fill the elite:

    sum_j sum_m C(N, m) A_<^m A_j^(N_b - m) sum_{k >= N_b - m} C(N - m, k) q_j^(k - N_b + m) q_>^(N - m - k).

Only sums and products occur, so Q may lie in any ring, and the result is homogeneous of degree N in it. A polynomial
of degree m is stored as an array over *layer* m, the monomials that m solutions can form.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import TypeAlias

import numpy as np

from markov.ce.model.rings import unwrapped
from markov.combinatorics import A, power
from markov.domains import Array, concatenate
from markov.problems.problem import SIMULATE, Space
from markov.problems.rationals import whole_numbers
from markov.problems.words import Word
from trees.common.containers.arrays import Indices
from trees.common.errors import TooLargeError
from trees.common.wording.sentences import say

Row: TypeAlias = tuple[Fraction, ...]
Density: TypeAlias = tuple[Row, ...]
"""`density[i][a]` is the probability of symbol a at position i. Shared pheromone has a single row."""

MOST_PRODUCTS = 10**7
"""How many products of a monomial and a solution are tabled."""
MOST_FREQUENCIES = 2 * 10**7
"""How many entries the outcomes may have in all."""
MOST_TERMS = 10**7
"""How many binomial terms one step may sum."""


def sampling_law(space: Space, density: Array) -> tuple[Array, Array]:
    """Q of each solution along the first axis, and the probability of a dead end.

    `density[i, a]` is p(a; i), and a single row serves all positions. Further axes hold many densities. Without
    restrictions nothing is divided, so the entries may be polynomials.
    """
    domain, batch = density.domain, density.shape[2:]
    dead = zero = density[0, 0] * 0
    if space.unrestricted:
        law = (zero + 1)[np.newaxis]
        for i in range(len(space.words[0])):
            law = (law[:, np.newaxis] * density[i % len(density)]).reshape((-1, *batch))
        return law, dead
    rows = [list(row) for row in density]
    mass: dict[Word, Array] = {(): zero + 1}
    for prefix, weights in space.weights.items():
        row, reached = rows[len(prefix) % len(rows)], mass.pop(prefix)
        if space.padding is not None and weights[space.padding]:
            shares = {space.padding: zero + 1}
        else:
            shares = {a: row[a] * weight for a, weight in enumerate(whole_numbers(weights)) if weight}
            whole = sum(shares.values(), zero)
            stuck = domain.indicator(~whole.positive())
            dead, reached = dead + reached * stuck, reached / (whole + stuck)
        mass.update({(*prefix, a): reached * share for a, share in shares.items()})
    return concatenate([mass[word][np.newaxis] for word in space.words]), dead


class StepLaw(ABC):
    """The values that w(X) can take, and their probabilities as a function of Q."""

    outcomes: tuple[Density, ...]
    work: int
    """About how many products of ring elements `probabilities` forms."""
    calls: int
    """About how many array operations that takes."""
    footprint: int
    """About how many ring elements it holds at once."""
    roundings: int
    """The most roundings that it adds to a term. The proofs in floats rest on this."""

    @abstractmethod
    def probabilities(self, law: Array) -> Array:
        """The probability of each outcome, by sums and products alone, given Q of each solution on the first axis."""


class EliteLaw(StepLaw):
    """Only samples from the `levels` count. An elite solution s lays `deposits[s]`, or 1 if there are none."""

    def __init__(
        self,
        words: Sequence[Word],
        levels: Sequence[Sequence[int]],
        shape: tuple[int, int],
        samples: int,
        elite: int,
        deposits: Sequence[Fraction] | None = None,
    ) -> None:
        self._samples, self._elite, self._levels = samples, elite, levels
        terms = count_terms(len(levels), samples, elite)
        rows, size = shape
        amounts = whole_numbers(deposits) if deposits else [1] * len(words)
        # A monomial is one whole number, with a field of `bits` bits for the amount laid on each entry of the density.
        bits = (max(amounts) * elite * len(words[0])).bit_length()
        marks = {
            s: amounts[s] * sum(1 << bits * (i % rows * size + a) for i, a in enumerate(words[s]))
            for level in self._levels
            for s in level
        }
        self._products, monomials = _layers(marks, elite, MOST_FREQUENCIES // (rows * size))
        self._sizes = [len(next(iter(products.values()))) for products in self._products]
        self.outcomes, merged = _frequencies(monomials, shape, bits)
        self._monomials, self._merges = len(monomials), _merges(merged)
        self.work = terms + len(marks) * sum(size * (elite - m) for m, size in enumerate(self._sizes))
        self.calls = terms + len(marks) * elite**2
        self.footprint = 2 * sum(self._sizes) + len(monomials) + len(self.outcomes) + len(words)
        self.roundings = (samples + 1) * (3 * samples + 2 * len(words) * (elite + 1) ** 2)  # N factors, each so many.
        self.roundings += len(self._merges)

    def probabilities(self, law: Array) -> Array:
        return unwrapped(self._probabilities, law)

    def _probabilities(self, law: A) -> A:
        masses, worse = _level_masses(law, self._levels)
        better = [_zeros(size, law) for size in self._sizes]
        better[0] = better[0] + 1
        result = _zeros(self._monomials, law)
        for level, mass, rest in zip(self._levels, masses, worse, strict=True):
            self._add(result, _boundary(self._samples, self._elite, mass, rest), better, level, law)
            if rest is not None:  # A_<^m becomes (A_< + A_j)^m.
                for m in range(self._elite - 1, 0, -1):
                    self._add(better[m], [math.comb(m, i) for i in range(m)], better, level, law)
        if len(self.outcomes) == self._monomials:
            return result
        merged = _zeros(len(self.outcomes), law)
        for monomials, outcomes in self._merges:
            merged[outcomes] += result[monomials]
        return merged

    def _add(self, into: A, factors: Sequence[A | int], better: Sequence[A], level: Sequence[int], law: A) -> None:
        """Add sum_m factors[m] A_<^m A_j^(n - m) by Horner's rule, where n is the number of factors."""
        partial = _zeros(1, law)
        for m, factor in enumerate(factors):
            term = partial + better[m] * factor
            partial = into if m + 1 == len(factors) else _zeros(self._sizes[m + 1], law)
            for s in level:
                partial[self._products[m][s]] += term * law[s : s + 1]


class ListedLaw(StepLaw):
    """`counts[w, multiset]` says in how many orders a multiset of N solutions gives the frequencies w."""

    def __init__(self, counts: Mapping[tuple[Density, tuple[int, ...]], int], samples: int) -> None:
        terms: dict[Density, list[int]] = {}
        for place, (w, _) in enumerate(counts):
            terms.setdefault(w, []).append(place)
        self.outcomes, self._terms = tuple(terms), [np.array([places]) for places in terms.values()]
        self._multisets = np.array([multiset for _, multiset in counts], dtype=int).reshape(-1, samples)
        self._counts = np.array(list(counts.values()), dtype=int)
        self.work, self.calls = (samples + 1) * len(counts), 2 * (samples + len(terms))
        self.footprint, self.roundings = 3 * len(counts), samples + 2 + len(counts)

    def probabilities(self, law: Array) -> Array:
        products = law[self._multisets[:, 0]] * self._counts.reshape(-1, *[1] * (len(law.shape) - 1))
        for solutions in self._multisets.T[1:]:
            products = products * law[solutions]
        return concatenate([law[:0], *(products[places].sum(1) for places in self._terms)])


def count_terms(levels: int, samples: int, elite: int) -> int:
    """About how many products the binomial sums of one step take."""
    terms = 2 * levels * elite * samples
    if terms > MOST_TERMS:
        raise TooLargeError(say("one exact step would sum over {:,} binomial terms: use {}", MOST_TERMS, SIMULATE))
    return terms


def expected_counts(space: Space, samples: int, elite: int, law: Array) -> Array:
    """How often each solution is in the elite on average: the derivative of the generating function in its mark."""
    masses, worse = _level_masses(law, space.levels)
    better = [masses[0] * 0, *accumulate(masses[:-1])]
    counts, from_worse = _zeros(len(law), law), masses[0] * 0
    for j in reversed(range(len(masses))):
        own = above = masses[j] * 0
        lower, below = own + 1, own  # q_<^m, and its derivative m q_<^(m - 1).
        for m, factor in enumerate(_boundary(samples, elite, masses[j], worse[j])):
            own = own * masses[j] + factor * lower * (elite - m)
            above = (above + factor * below) * masses[j]
            lower, below = lower * better[j], lower * (m + 1)
        level = list(space.levels[j])
        counts[level] = law[level] * (own + from_worse)
        from_worse = from_worse + above
    return counts


def _level_masses(law: A, levels: Sequence[Sequence[int]]) -> tuple[list[A], list[A | None]]:
    """q_j and q_> for each level. The worst has None for q_>."""
    masses: list[A] = [law[np.array([level])].sum(1) for level in levels]
    worse: list[A | None] = [None]
    worse.extend(accumulate(masses[:0:-1]))
    return masses, worse[::-1]


def _boundary(samples: int, elite: int, mass: A, rest: A | None) -> list[A]:
    """The factor of A_<^m A_j^(N_b - m) for each m. In each, up to N - N_b samples are worse than level j."""
    spare = samples - elite
    if rest is None:
        sums = [power(mass, spare)] * elite
    else:
        sums, binomials, rests = [mass * 0 + 1] * elite, [1] * elite, mass * 0 + 1
        for worse in range(1, spare + 1):
            rests = rests * rest
            binomials = [binomial * (samples - m - worse + 1) // worse for m, binomial in enumerate(binomials)]
            sums = [partial * mass + rests * binomial for partial, binomial in zip(sums, binomials, strict=True)]
    return [partial * math.comb(samples, m) for m, partial in enumerate(sums)]


def _zeros(count: int, law: A) -> A:
    return (law[:1] * 0)[np.zeros(count, dtype=int)]


def _layers(marks: dict[int, int], elite: int, most: int) -> tuple[list[dict[int, Indices]], list[int]]:
    """For each layer and solution, where its product with each monomial stands in the next; and the last layer."""
    layer, tables, products = [0], [], 0
    for _ in range(elite):
        products += len(layer) * len(marks)
        places: dict[int, int] = {}
        table = {}
        for s, mark in marks.items():
            if products > MOST_PRODUCTS or len(places) > most:
                raise TooLargeError(
                    say("an elite of {:,} has too many outcomes for an exact step: use {}", elite, SIMULATE)
                )
            table[s] = np.array([places.setdefault(monomial + mark, len(places)) for monomial in layer])
        tables.append(table)
        layer = list(places)
    return tables, layer


def _merges(outcomes: Indices) -> list[tuple[Indices, Indices]]:
    """The monomials and their outcomes in rounds. None occurs twice in a round, as `+=` would count it once."""
    rounds: list[tuple[Indices, Indices]] = []
    left = np.arange(len(outcomes))
    while len(left):
        distinct, firsts = np.unique(outcomes[left], return_index=True)
        rounds.append((left[firsts], distinct))
        left = np.delete(left, firsts)
    return rounds


def _frequencies(monomials: Sequence[int], shape: tuple[int, int], bits: int) -> tuple[tuple[Density, ...], Indices]:
    """The distinct frequencies of the monomials, and which of them each has."""
    rows, size = shape
    decoded: dict[int, int] = {}
    row_places: dict[Row, int] = {}
    places: dict[tuple[int, ...], int] = {}
    merged = []
    for monomial in monomials:
        fields = [monomial >> bits * size * i & (1 << bits * size) - 1 for i in range(rows)]
        for field in fields:
            if field not in decoded:
                amounts = [field >> bits * a & (1 << bits) - 1 for a in range(size)]
                whole = sum(amounts)
                row = tuple(Fraction(amount, whole) for amount in amounts)
                decoded[field] = row_places.setdefault(row, len(row_places))
        merged.append(places.setdefault(tuple(decoded[field] for field in fields), len(places)))
    distinct = list(row_places)
    return tuple(tuple(distinct[place] for place in outcome) for outcome in places), np.array(merged)
