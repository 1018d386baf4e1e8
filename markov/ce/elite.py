"""The law of the elite's symbol frequencies w(X), without listing the |S|^N samples.

Mark each solution s by a monomial that records its symbols, and let A_j be the sum of Q(s) times that monomial over
the level j, q_j the level's mass, A_< the sum of A over the better levels and q_> the mass of the worse ones. If the
last elite sample lies in level j and m < N_b samples are better, the first N_b - m samples of level j fill the elite:

    sum_j sum_m C(N, m) A_<^m A_j^(N_b - m) sum_{k >= N_b - m} C(N - m, k) q_j^(k - N_b + m) q_>^(N - m - k).

Only sums and products occur, so Q may lie in any ring, and the result is homogeneous of degree N in it. A polynomial
of degree m is stored as an array over *layer* m, the monomials that m solutions can form.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np

from markov.ce.arrays import blank, stack, total, whole_numbers
from markov.ce.space import Space
from markov.matrix import Indices
from trees.common.errors import TooLargeError

Row: TypeAlias = tuple[Fraction, ...]
Density: TypeAlias = tuple[Row, ...]
"""`density[i][a]` is the probability of symbol a at position i. Shared pheromone has a single row."""

MOST_PRODUCTS = 10**7
"""How many products of a monomial and a solution are tabled."""
MOST_FREQUENCIES = 2 * 10**7
"""How many entries the outcomes may have in all."""
MOST_TERMS = 10**7
"""How many binomial terms one step may sum."""


class EliteLaw:
    """The values that w(X) can take, and their probabilities as a function of Q.

    With `missing`, only samples without an optimum count, so the probabilities sum to P(no optimum is sampled).
    """

    def __init__(
        self,
        space: Space,
        shape: tuple[int, int],
        samples: int,
        elite: int,
        deposits: Sequence[Fraction],
        missing: bool,
    ) -> None:
        self._samples, self._elite = samples, elite
        self._levels = space.levels[1:] if missing else space.levels
        terms = len(self._levels) * elite * (samples + elite)
        if terms > MOST_TERMS:
            raise TooLargeError(f"one exact step would sum over {MOST_TERMS:,} binomial terms: use simulate()")
        rows, size = shape
        amounts = whole_numbers(deposits)
        # A monomial is one whole number, with a field of `bits` bits for the amount laid on each entry of the density.
        bits = (max(amounts) * elite * len(space.words[0])).bit_length()
        marks = {
            s: amounts[s] * sum(1 << bits * (i % rows * size + a) for i, a in enumerate(space.words[s]))
            for level in self._levels
            for s in level
        }
        self._products, monomials = _layers(marks, elite, MOST_FREQUENCIES // (rows * size))
        self._sizes = [len(next(iter(products.values()))) for products in self._products]
        self.outcomes, merged = _frequencies(monomials, shape, bits)
        """Each possible w(X), as a `Density`."""
        self._products[-1] = {s: merged[targets] for s, targets in self._products[-1].items()}
        self.work = terms + len(marks) * sum(size * (elite - m) for m, size in enumerate(self._sizes))
        """About how many products of ring elements `probabilities` forms."""
        self.footprint = 2 * sum(self._sizes) + len(self.outcomes) + len(space.words) + samples
        """About how many ring elements it holds at once."""

    def probabilities(self, law: Any) -> Any:
        """An array with the probability of each outcome, given Q of every solution (each may itself be an array)."""
        law = stack(law)
        masses = [total(law[list(level)]) for level in self._levels]
        worse = [*reversed(list(accumulate(masses[:0:-1]))), None]
        better = [blank(size, law) for size in self._sizes]
        better[0] = better[0] + 1
        result = blank(len(self.outcomes), law)
        for level, mass, rest in zip(self._levels, masses, worse, strict=True):
            self._add(result, self._boundary(mass, rest), better, level, law)
            if rest is not None:  # A_<^m becomes (A_< + A_j)^m.
                for m in range(self._elite - 1, 0, -1):
                    self._add(better[m], [math.comb(m, i) for i in range(m)], better, level, law)
        return result

    def _boundary(self, mass: Any, rest: Any) -> list[Any]:
        """The factor of A_<^m A_j^(N_b - m) for each m. In each, up to N - N_b samples are worse than level j."""
        spare = self._samples - self._elite
        powers = [mass * 0 + 1]
        for _ in range(spare):
            powers.append(powers[-1] * (mass if rest is None else rest))
        factors = []
        for m in range(self._elite):
            factor, binomial = powers[0], 1
            if rest is None:
                factor = powers[-1]
            else:
                for worse in range(1, spare + 1):
                    binomial = binomial * (self._samples - m - worse + 1) // worse
                    factor = factor * mass + powers[worse] * binomial
            factors.append(factor * math.comb(self._samples, m))
        return factors

    def _add(self, into: Any, factors: Sequence[Any], better: Sequence[Any], level: Sequence[int], law: Any) -> None:
        """Add sum_m factors[m] A_<^m A_j^(n - m) by Horner's rule, where n is the number of factors."""
        partial = blank(1, law)
        for m, factor in enumerate(factors):
            term = partial + better[m] * factor
            partial = into if m + 1 == len(factors) else blank(self._sizes[m + 1], law)
            for s in level:
                _add_at(partial, self._products[m][s], term * law[s : s + 1])


def _add_at(array: Any, places: Indices, values: Any) -> None:
    array[places] = array[places] + values


def _layers(marks: dict[int, int], elite: int, most: int) -> tuple[list[dict[int, Indices]], list[int]]:
    """For each layer and solution, where its product with each monomial stands in the next; and the last layer."""
    layer, tables, products = [0], [], 0
    for _ in range(elite):
        products += len(layer) * len(marks)
        places: dict[int, int] = {}
        table = {}
        for s, mark in marks.items():
            if products > MOST_PRODUCTS or len(places) > most:
                raise TooLargeError(f"an elite of {elite:,} has too many outcomes for an exact step: use simulate()")
            table[s] = np.array([places.setdefault(monomial + mark, len(places)) for monomial in layer])
        tables.append(table)
        layer = list(places)
    return tables, layer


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
