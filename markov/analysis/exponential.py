"""Laws in continuous time: p_t = p_0 exp(tQ), accurate in every entry however stiff the generator Q is.

With a speed r of at least twice every state's total rate, P = I + Q/r is a stochastic matrix, and
exp(tQ) = sum_k Poisson(k; rt) P^k has no negative term. A large chain sums that series for its start law. Any other
takes it for a short time and squares, which gives the *skeleton*: the chain seen at the multiples of some time h.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count, pairwise

import numpy as np
from flint import arb, arb_mat

from markov.analysis.evolution import SECONDS_AGAINST_DRIFT, STEP_ERROR, Evolution, multiply, report_decay
from markov.domains import Array, Wide, balls
from markov.domains.wide import at_most, difference
from markov.elimination.accuracy import report, report_error
from markov.elimination.effort import Budget
from markov.elimination.products import product, product_seconds, step_seconds
from markov.elimination.storage import (
    Matrix,
    compact,
    dense,
    laid_out_as,
    normalized,
    off_diagonal,
    row_sums,
    widened,
    with_data,
    with_diagonal,
)
from trees.common.containers.arrays import objects
from trees.common.machine.limits import memory_budget, require_memory
from trees.common.machine.progress import track
from trees.numbers.scalars import to_fmpq

_TERMS = 9
_SHORTNESS = 32
"""In the time of the cut series even a path through all states expects at most 1/32 of a move.

The chance of more than `_TERMS` moves in it is then below 1e-21.
"""

_TIME_BITS = 64
_SEARCH_BITS = 50
_LOST = -(2**55)


class Uniformized:
    """The `rates` as a chain P in floats, whose steps come at the rate `speed`, a power of two."""

    def __init__(self, rates: Matrix) -> None:
        self.rates, self.size = rates, rates.shape[0]
        moves = widened(off_diagonal(rates))
        totals = Wide.of(row_sums(moves))
        self.bits = int(totals.exponent.max()) + 1 if totals.positive().any() else 0
        unit = Wide.scaled(1.0, -self.bits)
        staying = difference(Wide.of(np.ones(self.size)), totals * unit)
        self.P = laid_out_as(rates, with_diagonal(with_data(moves, moves.data * unit), staying))

    def log2_steps(self, t: Fraction) -> float:
        """The binary logarithm of the mean number of steps in a positive time."""
        return math.log2(t.numerator) - math.log2(t.denominator) + self.bits

    def steps(self, t: Fraction) -> Wide:
        """That number."""
        return Wide.of(objects([t])) * Wide.scaled(1.0, self.bits)

    def resolution(self, change: Fraction) -> Fraction:
        """A time that is below the last digit of the time in which a probability can `change` by so much."""
        return change * Fraction(2) ** (-self.bits - _SEARCH_BITS)

    def halvings(self, h: Fraction) -> int:
        """How often `skeleton` squares."""
        return math.ceil(max(self.log2_steps(h), math.log2(self.size)) + math.log2(2 * _SHORTNESS))

    def skeleton_seconds(self, h: Fraction) -> float:
        """About the time that `skeleton` takes."""
        return (_TERMS + self.halvings(h)) * product_seconds(self.size, self.size)

    def skeleton(self, h: Fraction, budget: Budget) -> Wide:
        """exp(hQ), for h > 0."""
        require_memory(100 * self.size**2, f"the exponential of a generator with {self.size:,} states")
        budget.spend(self.skeleton_seconds(h))
        halvings = self.halvings(h)
        mean = self.steps(h) * Wide.scaled(1.0, -halvings)
        power = identity = Wide.of(np.eye(self.size))
        for k in range(_TERMS, 0, -1):
            power = identity + product(power, self.P) * (mean / k)
        power = Wide.of(normalized(power))
        for _ in track(range(halvings), "Squaring"):
            power = multiply(power, power)
        return power

    def in_balls(self, h: Fraction) -> arb_mat:
        """exp(hQ) at the current precision."""
        Q = arb_mat(self.size, self.size, balls.to_balls(dense(self.rates)))
        for x, row in enumerate(Q.tolist()):
            Q[x, x] = -sum(row, arb(0))
        return (Q * arb(to_fmpq(h))).exp()

    def series(self, laws: Wide, t: Fraction, budget: Budget, backwards: bool) -> tuple[Wide, int]:
        """`laws` exp(tQ), or exp(tQ) `laws`; and the number of terms.

        If term k is at most e times the sum before it in every entry, all later ones add at most k e times the whole.
        """
        term, total, mean = laws, laws, self.steps(t)
        seconds = 2 * step_seconds(self.P, laws.shape[1] if backwards else len(laws))
        for k in track(count(1), "Following the law"):
            budget.spend(seconds)
            term = Wide.of(product(self.P, term) if backwards else product(term, self.P)) * (mean / k)
            if at_most(term * (k * 2.0**56), total).all():
                break
            total = total + term
        return Wide.of(normalized(total)), k


def grid(times: Sequence[Fraction]) -> tuple[Fraction, list[int]]:
    """A time h, and the multiples of it that are the `times`, exactly or to 64 bits."""
    positive = [t for t in times if t]
    if not positive:
        return Fraction(1), [0] * len(times)
    finest, h = min(positive) / 2**_TIME_BITS, positive[0]
    for t in positive:
        h = Fraction(math.gcd(h.numerator, t.numerator), math.lcm(h.denominator, t.denominator))
        if h <= finest:
            h = finest
            break
    return h, [round(t / h) for t in times]


def in_time(steps: int | Wide, h: Fraction) -> Wide:
    """So many steps of a skeleton as a time."""
    return (steps if isinstance(steps, Wide) else Wide.of(objects([steps]))) * Wide.of(objects([h]))


def laws_at(rates: Matrix, start: Array, times: Sequence[Fraction], backwards: bool = False) -> Iterator[Wide]:
    """`start` exp(tQ) for rising `times`; `backwards`, exp(tQ) `start`. Either way the rows of `start` are laws."""
    chain, laws = Uniformized(rates), Wide.of(start)
    budget = Budget("following the law for so long a time")
    if not times[-1]:
        return iter([laws] * len(times))
    h, steps = grid(times)
    rows = laws.shape[1] if backwards else len(laws)
    mean = 2.0 ** min(chain.log2_steps(times[-1]), 100)
    terms = mean + 10 * math.sqrt(mean * len(times)) + 25 * len(times)
    summing = 2 * terms * step_seconds(chain.P, rows)
    squaring = chain.skeleton_seconds(h) + (steps[-1].bit_length() - 1) * product_seconds(chain.size, chain.size)
    drifts = terms * STEP_ERROR > 5e-13 and squaring < SECONDS_AGAINST_DRIFT
    if (squaring < summing or drifts) and 100 * chain.size**2 < memory_budget():
        return _on_skeleton(compact(chain.skeleton(h, budget)), laws, steps, budget, backwards)
    budget.require(summing)
    return _by_series(chain, laws, times, budget, backwards)


def _on_skeleton(P: Array, laws: Wide, steps: list[int], budget: Budget, backwards: bool) -> Iterator[Wide]:
    distinct, repeats = np.unique(objects(steps), return_counts=True)
    evolution = Evolution(P, laws, distinct.tolist(), budget, backwards)
    report_error(evolution.error)
    for found, times in zip(evolution, repeats.tolist(), strict=True):
        yield from [_in_range(Wide.of(found))] * times


def _by_series(
    chain: Uniformized, laws: Wide, times: Sequence[Fraction], budget: Budget, backwards: bool
) -> Iterator[Wide]:
    terms = 0
    for before, t in pairwise([Fraction(0), *times]):
        if t > before:
            laws, more = chain.series(laws, t - before, budget, backwards)
            terms += more
        report_error(terms * STEP_ERROR)
        yield _in_range(laws)


def _in_range(laws: Wide) -> Wide:
    """The laws with 0 for what no exponent holds. Any decay below the float range is reported."""
    least = laws.exponent[laws.positive()].min()
    if least < -1021:
        report_decay()
    if least >= _LOST:
        return laws
    report("range", "A probability below 10^(-10^16) is given as 0.")
    return laws * (laws.exponent >= _LOST)
