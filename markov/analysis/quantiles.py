"""Quantiles of a hitting time in steps: the least t with F(t) = P(T <= t) >= q.

F and 1 - F each have digits of their own, so they are compared as odds: d(t) = q (1 - F) / (q (1 - F) + (1 - q) F)
falls to 1/2 at the quantile. The law is followed in floats, by single steps or by squares. What floats leave open for
an exact chain is settled in rationals or in balls. Where one state holds the chain for far longer than it takes to get
there, T is exponential, which costs one more solve however large the time is.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import numpy as np
from flint import arb, arb_mat

from markov.analysis.crossing import EXACT_MARGIN, FLOAT_BITS, SPARE_BITS, Search, middle
from markov.analysis.distance import LOOSEST, TOLERANCE
from markov.analysis.evolution import (
    STEP_ERROR,
    Evolution,
    Squares,
    multiply,
    require_numbers,
    single_step_seconds,
    single_steps,
)
from markov.analysis.first_passage import FirstPassage
from markov.analysis.structure import Structure
from markov.domains import RATIONALS, Wide, balls, side_by_side
from markov.elimination import product, solve
from markov.elimination.effort import (
    MOST_SECONDS,
    SPARE_SECONDS,
    UNFORESEEN_SECONDS,
    Budget,
    OverBudgetError,
    SearchBudget,
)
from markov.elimination.products import product_seconds
from markov.elimination.storage import Matrix, compact, complement, dense, entries, mass_into, normalized
from trees.common.balls import precision
from trees.common.errors import AccuracyError, TooLargeError
from trees.common.machine.limits import memory_budget
from trees.common.machine.progress import progress
from trees.numbers.scalars import to_fmpq

Quantile: TypeAlias = tuple[int | Wide | None, float]
"""A time, or None for inf; and its relative error."""

ROUNDING = 1e-13
"""In a float chain, a probability this near to q counts as q."""

_HALF = Fraction(1, 2)
_CLEAR_STEP = 1e-6  # After a step of d that is this large, being near 1/2 is a tie and no slow approach.
_NEGLIGIBLE_BITS = 150
_GLANCE_SECONDS = 1.0
_ADVICE = "The mean and the variance take less."


def quantiles(passage: FirstPassage, levels: Sequence[Fraction], seconds: float = MOST_SECONDS) -> list[Quantile]:
    """The quantile at each level, strictly between 0 and 1. A search that is expected to pass `seconds` is refused."""
    require_numbers(passage.P)
    if not (passage.possible and levels):
        return [(None, 0.0)] * len(levels)
    with precision(2 * FLOAT_BITS):
        finder = _Finder(passage, seconds)
        found = {q: finder.without_search(q) for q in levels}
        open_levels = [q for q, time in found.items() if time is None]
        found |= zip(open_levels, finder.search(open_levels), strict=True)
    return [time for time in map(found.get, levels) if time is not None]


def _odds(q: Fraction, hit: arb, rest: arb) -> arb:
    """d, given F and 1 - F."""
    return 1 / (1 + hit * to_fmpq((1 - q) / q) / rest) if rest > 0 else rest


def _blurred(values: Wide, error: float) -> list[arb]:
    return [value * arb(1, error) for value in balls.to_balls(values)]


def shares(laws: Wide) -> Wide:
    """F and 1 - F, for rows of laws of the stopped chain."""
    return Wide.of(side_by_side([laws[:, -2], laws[:, :-2].sum(1) + laws[:, -1]]))


class _FloatPowers:
    bits = FLOAT_BITS

    def __init__(self, squares: Squares[Wide], start: Wide, q: Fraction, error: float) -> None:
        self.squares, self.start, self._q, self._error = squares, start, q, error

    def distance(self, laws: Wide) -> arb:
        return _odds(self._q, *_blurred(shares(laws), self._error))


class _BallPowers:
    def __init__(self, passage: FirstPassage, q: Fraction, bits: int) -> None:
        room = (64 + bits // 8) * len(passage.first) ** 2
        self.squares = Squares(balls.stochastic_balls(dense(passage.stopped)), arb_mat.__mul__, room)
        self.start, self.bits, self._q = balls.stochastic_balls(passage.first[None]), bits, q

    def distance(self, laws: arb_mat) -> arb:
        *live, hit, lost = laws.entries()
        return _odds(self._q, hit, sum(live, lost))


class _Finder:
    def __init__(self, passage: FirstPassage, seconds: float) -> None:
        self._given, self._floats, self._exact = passage, passage.rounded, passage.P.domain.exact
        self._error = EXACT_MARGIN if self._exact else ROUNDING
        self._start, self._size = Wide.of(self._floats.first), len(passage.live) + 2
        self._whole = Budget(f"a quantile of this hitting time on {self._size - 2:,} states", seconds, _ADVICE)
        self._for_digits = Budget("the last digits of a quantile", min(seconds, UNFORESEEN_SECONDS) / 2)

    @cached_property
    def _moves(self) -> Matrix:
        return compact(normalized(self._floats.stopped))

    def without_search(self, q: Fraction) -> Quantile | None:
        """The quantile if T is finite too rarely or just often enough, or if its tail is exponential there."""
        in_the_end = _odds(q, *_blurred(Wide.of(self._floats.fates), self._error))
        if in_the_end > 0.5:
            return None, 0.0
        if not in_the_end < 0.5:
            spare = self._given.fates.item(0) - q if self._exact else 0
            if spare <= 0:
                return None if spare else self._last_arrival(), 0.0
        time = self._exponential(q)
        if time is None or not time > 1 / TOLERANCE or not balls.right_to(time, TOLERANCE):
            return None
        first, last = map(math.floor, balls.ends(time))
        return self._settled(q, first, last + 1)

    def _last_arrival(self) -> int | None:
        """The largest finite value of T, if it has one."""
        rows, columns, _ = entries(self._moves)
        if len(Structure(self._moves).closed) < self._size or (rows == columns).sum() > 2:
            return None
        laws = (law for block in single_steps(self._moves, self._start) for law in block)
        return next(t for t, law in enumerate(laws) if not law[:-2].positive().any())

    @cached_property
    def _trap(self) -> tuple[arb, arb, arb] | None:
        """(a, m, tau), with F(t) near a + (F(inf) - a) (1 - exp(-t/m)) once t is far above tau.

        The trap is the state with most visits. From anywhere, a run is there or over within a mean time tau. A stay
        in it, with its excursions, is a geometric sum of such pieces X with mean m, which ends with the chance p.
        Its law is within p E[X^2]/E[X]^2 of the exponential one (Brown, Annals of Probability 18, 1990), and that
        is about 2 tau/m at most. `_exponential` allows ten times as much, for the way in and the way out.
        """
        visits, P = Wide.of(self._floats.visits), self._floats.stopped
        if not len(visits) or visits.log10().max() < -np.log10(TOLERANCE):
            return None
        trap, states = int(visits.log10().argmax()), np.arange(self._size)
        others, goals = complement(np.array([trap]), len(visits)), [trap, self._size - 2, self._size - 1]
        table = Wide.zeros((self._size, 4))  # The chances of each goal first, and the mean time until one.
        table[goals, [0, 1, 2]] = 1.0
        first_steps = [mass_into(P, others, states == goal) for goal in goals]
        table[others] = solve(P, others, side_by_side([*first_steps, P.domain.ones(len(others))]))
        _, direct, _, _ = _blurred(Wide.of(product(self._start, table)), ROUNDING)
        _, hit, lost, away = _blurred(Wide.of(product(product(P.domain.indicator(states == trap), P), table)), ROUNDING)
        slowest = max(ball.upper() for ball in balls.to_balls(table[:, 3]))
        return direct, (1 + away) / (hit + lost), slowest + 1

    def _exponential(self, q: Fraction) -> arb | None:
        if self._trap is None:
            return None
        direct, mean, slowest = self._trap
        doubt = arb(0, 20) * slowest / mean
        time = mean * ((to_fmpq(q) - direct + doubt) / (self._spare(q) + doubt)).log1p()
        return time if time > 1000 * slowest else None

    def _spare(self, q: Fraction) -> arb:
        """P(T < inf) - q."""
        hit, miss = _blurred(Wide.of(self._floats.fates), ROUNDING)
        return hit - to_fmpq(q) if q < _HALF and not self._floats.sure else to_fmpq(1 - q) - miss

    def _horizon(self, q: Fraction) -> int:
        """About the binary digits of the quantile, if the tail of T is exponential."""
        mean = balls.to_balls(Wide.of(self._floats.conditional_mean))[0]
        spare = self._spare(q)
        if self._trap is not None and self._trap[0] > to_fmpq(q):  # Enough runs arrive without being trapped.
            mean, spare = self._trap[2], self._trap[0] - to_fmpq(q)
        factor = 1 + (to_fmpq(q) / spare).log1p() if spare > 0 else arb(100)
        return int(balls.to_wide([mean * factor + 1]).exponent[0])

    def search(self, levels: Sequence[Fraction]) -> list[Quantile]:
        """By single steps or by squares, whichever is expected to be cheaper."""
        if not levels:
            return []
        size, bits, what = self._size, max(map(self._horizon, levels)), self._whole.what
        step, square = single_step_seconds(self._moves, self._start), product_seconds(size, size)
        stepping = step * 2.0 ** min(bits - 1, 100)
        try:
            if square * bits < stepping and 16 * size**2 * (bits + 4) < memory_budget():
                brackets = self._by_squares(levels, SearchBudget(what, square), bits)
            else:
                budget = SearchBudget(what, step)
                self._whole.require(stepping)
                budget.foresee(stepping / 2, stepping * 8, _ADVICE)
                brackets = self._by_steps(levels, budget, step)
        except OverBudgetError as refusal:
            try:  # The forecast rests on the mean, which a few long runs may have made far larger than the quantile.
                brackets = self._by_steps(levels, Budget(what, _GLANCE_SECONDS), step)
            except OverBudgetError:
                raise refusal from None
        return [self._settled(q, *bracket) for q, bracket in zip(levels, brackets, strict=True)]

    def _by_steps(self, levels: Sequence[Fraction], budget: Budget, step: float) -> list[tuple[int, int | None]]:
        log_odds = {q: float(arb(to_fmpq(q / (1 - q))).log() / arb(10).log()) for q in levels}
        firsts: dict[Fraction, int] = {}
        lasts: dict[Fraction, int] = {}
        passed = 0
        with progress("Quantiles") as advance:
            for block in single_steps(self._moves, self._start):
                budget.spend(step * len(block), _ADVICE)
                logs = shares(Wide.of(block)).log10()
                for q in set(levels) - set(lasts):
                    excess = logs[:, 0] - logs[:, 1] - log_odds[q]
                    doubt = self._error + (passed + len(block) + 4 * abs(log_odds[q])) * STEP_ERROR
                    for times, reached in (firsts, excess >= -doubt), (lasts, excess > doubt):
                        if reached.any():
                            times.setdefault(q, passed + int(reached.argmax()))
                passed += len(block)
                advance(len(block))
                if all(q in lasts or passed > 2 * firsts.get(q, passed) + 1 for q in levels):
                    break
        return [(firsts[q], lasts.get(q)) for q in levels]

    def _by_squares(self, levels: Sequence[Fraction], budget: SearchBudget, bits: int) -> list[tuple[int, int | None]]:
        floor = -_NEGLIGIBLE_BITS - 2 * bits - max(q.denominator.bit_length() for q in levels)

        def pruned(matrix: Wide) -> Wide:
            """Without entries that cannot change F, products mostly stay within plain floats."""
            return Wide.scaled(np.where(matrix.exponent > floor, matrix.mantissa, 0.0), matrix.exponent)

        squares = Squares(pruned(Wide.of(dense(self._moves))), lambda A, B: pruned(multiply(A, B)), 16 * self._size**2)
        brackets = []
        with progress("Quantiles") as advance:
            search = Search(_HALF, (1, self._size), False, budget, advance)
            search.advice = _ADVICE
            least = search.seconds(bits, FLOAT_BITS)
            self._whole.require(least)
            budget.foresee(least, least + len(levels) * 6 * bits * product_seconds(1, self._size), _ADVICE)
            for q in levels:
                brackets.append(search.bracket(_FloatPowers(squares, self._start[None], q, self._error)))
        return brackets

    def _settled(self, q: Fraction, first: int, last: int | None) -> Quantile:
        """The quantile, given a bracket from floats."""
        if first != last and self._exact:
            first, last = self._narrowed(q, first, last)
        elif first != last and self._is_tie(q, first):
            last = first
        if first == last:
            return first, 0.0
        if last is None or (last - first) * round(1 / LOOSEST) > first:
            raise AccuracyError(
                f"P(T <= t) stays within rounding of {q} for too long to tell when it passes: move the level a little"
            )
        return middle(first, last)

    def _is_tie(self, q: Fraction, t: int) -> bool:
        """Whether F, which is within rounding of q at time t, was clearly below it one step before."""
        if t == 0:
            return True
        if t > 100 / _CLEAR_STEP:
            return False
        laws = Wide.of(next(iter(Evolution(self._moves, self._start[None], [t - 1]))))
        return bool(_odds(q, *balls.to_balls(shares(laws))) > 0.5 + _CLEAR_STEP)

    def _narrowed(self, q: Fraction, first: int, last: int | None) -> tuple[int, int | None]:
        """A bracket for an exact chain, as narrow as a few seconds make it."""
        given = self._given
        with suppress(TooLargeError):  # No ball can show that F equals q.
            laws = Evolution(given.stopped, given.first[None], [first], self._for_digits.part(SPARE_SECONDS))
            if RATIONALS.of(next(iter(laws))).item((0, -2)) >= q:
                return first, first
            first += 1
        budget = SearchBudget(self._for_digits.what, 0)
        search = Search(_HALF, (1, self._size), True, budget, lambda _: None)
        digits = first.bit_length()
        for bits in (bits for bits in balls.precisions() if bits >= digits + SPARE_BITS):
            seconds = search.seconds(digits + 2, bits)
            if first == last or not self._for_digits.affords(seconds):
                break
            self._for_digits.spend(seconds)
            with suppress(TooLargeError), precision(bits):
                first, last = search.bracket(_BallPowers(given, q, bits))
        return first, last
