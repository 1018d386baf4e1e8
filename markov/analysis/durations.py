"""A hitting time T in continuous time: its variance, its law and its quantiles.

E[T^2] = 2 start N N 1 for N = (-Q)^-1. On n states Var T is at least (E T)^2 / n (Aldous and Shepp, 1987), so the
difference that gives the variance loses few digits.

A quantile is that of a fine skeleton. A chain that is too large to square is uniformized instead: P(T <= t) is then a
Poisson mixture of the chances of a hit within k steps, which are found once for every t.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from markov.analysis import derived, hitting
from markov.analysis import quantiles as in_steps
from markov.analysis.distance import LOOSEST
from markov.analysis.evolution import LAW_ERROR, STEP_ERROR, require_numbers, single_step_seconds, single_steps
from markov.analysis.exponential import Uniformized, in_time, laws_at
from markov.analysis.first_passage import FirstPassage
from markov.analysis.structure import Structure
from markov.domains import WIDE, Array, Wide, concatenate, side_by_side
from markov.domains.wide import difference
from markov.elimination import product, solve
from markov.elimination.accuracy import report_error
from markov.elimination.effort import Budget
from markov.elimination.storage import Matrix, compact, laid_out_as, mass_into, off_diagonal
from trees.common.containers.arrays import Floats, Mask, objects
from trees.common.errors import AccuracyError
from trees.common.machine.progress import progress

_SOLVE_ERROR = 4e-15
_MOST_SQUARED = 1000
_NEGLIGIBLE_LOG = 42  # A tail of exp(-42) times a sum does not change it.


def variances(rates: Matrix, structure: Structure, targets: Mask) -> tuple[Array, Mask]:
    """Var T from each state; and the states where T may be infinite instead."""
    means, infinite = hitting.mean_times(rates, structure, targets)
    inner = np.flatnonzero(~(infinite | targets))
    result = means.copy()
    result[inner] = _spread(solve(rates, inner, means[inner]) * 2, means[inner])
    return result, infinite


def variance(passage: FirstPassage) -> Array:
    """Var T from the start, if T is surely finite."""
    return _spread(passage.delays.sum() * 2, passage.conditional_mean)


def _spread(second: Array, mean: Array) -> Array:
    if second.domain.subtracts:
        return second - mean * mean
    found = difference(Wide.of(second), Wide.of(mean * mean))
    varies = found.positive()
    report_error(_SOLVE_ERROR * float((Wide.of(second)[varies] / found[varies]).to_floats().max(initial=0)))
    return found


def within(rates: Matrix, targets: Mask, t: Fraction) -> tuple[Wide, Wide]:
    """P(T <= t) and P(T > t) from each state."""
    require_numbers(rates)
    arrived = WIDE.indicator(np.column_stack([targets, ~targets]))
    [both] = laws_at(derived.stopped_at(rates, targets), arrived, [t], backwards=True)
    return both[:, 0], both[:, 1]


def _stopped(passage: FirstPassage) -> Matrix:
    require_numbers(passage.P)
    return laid_out_as(passage.P, off_diagonal(passage.stopped))


def distribution(passage: FirstPassage, times: Sequence[Fraction]) -> Array:
    """The columns density, P(T <= t) and P(T > t), a row for each time."""
    rates = _stopped(passage)
    states = np.arange(rates.shape[0])
    hit = states == len(states) - 2
    weights = side_by_side([Wide.of(mass_into(rates, states, hit)), WIDE.indicator(np.column_stack([hit, ~hit]))])
    return concatenate([product(laws, weights) for laws in laws_at(rates, passage.first[None], times)])


def quantiles(
    passage: FirstPassage, levels: Sequence[Fraction], seconds: float
) -> list[tuple[Fraction | Wide | None, float]]:
    """The least t with P(T <= t) >= q for each level q, or None for inf; and its relative error."""
    chain, exact = Uniformized(_stopped(passage)), passage.P.domain.exact
    margin = 1 if exact else 1 + Fraction(in_steps.ROUNDING)
    at_once = Fraction(passage.first.item(-2) if exact else float(passage.first.item(-2)))
    found: dict[Fraction, tuple[Fraction | Wide | None, float]] = {}
    for q in levels:
        if q <= at_once * margin:
            found[q] = Fraction(0) if exact else Wide.zeros(1), 0.0
        elif not passage.possible or (exact and q >= passage.fates.item(0)):
            found[q] = None, 0.0
    budget = Budget("a quantile of this hitting time", seconds)
    rest = [q for q in levels if q not in found]
    if rest and chain.size > _MOST_SQUARED:
        mixture = _PoissonMixture(chain, passage.rounded, budget)
        found |= {q: mixture.quantile(q) for q in rest}
    elif rest:
        h = chain.resolution(min(rest) - at_once)
        P = compact(chain.skeleton(h, budget))
        seen = FirstPassage(P, Structure(P), np.arange(len(P)) == len(P) - 2, Wide.of(passage.first))
        for q, (steps, error) in zip(rest, in_steps.quantiles(seen, rest, seconds), strict=True):
            found[q] = None if steps is None else in_time(steps, h), error
    for q in rest:
        if found[q][0] is None and exact:
            raise AccuracyError(f"the level {q} is within rounding of P(T < inf): lower it a little")
    return [found[q] for q in levels]


class _PoissonMixture:
    """The odds of T <= t, for a `passage` in floats. Time is given as u, the logarithm of the mean number of steps."""

    def __init__(self, chain: Uniformized, passage: FirstPassage, budget: Budget) -> None:
        self._chain, self._passage, self._budget = chain, passage, budget
        self._laws, self._step = single_steps(chain.P, passage.first), single_step_seconds(chain.P, passage.first)
        self._known = np.empty((0, 2))

    def quantile(self, q: Fraction) -> tuple[Wide | None, float]:
        """The time at which the odds are those of q, or None if they stay below; and its relative error."""
        from scipy.optimize import brentq

        hit, miss = _logs(Wide.of(self._passage.fates))
        level, rest = _logs(Wide.of(objects([q, 1 - q])))
        odds, tail = float(level - rest), _NEGLIGIBLE_LOG - min(level, rest)
        if hit - miss - odds <= 2 * in_steps.ROUNDING:
            return None, 0.0
        mean = Wide.of(self._passage.conditional_mean) * Wide.scaled(1.0, self._chain.bits)
        self._budget.require(float((mean * q).to_floats()) * self._step)

        def excess(u: float) -> float:
            return self._log_odds(u, tail) - odds

        low = high = 0.0
        while excess(low) > 0:
            low, high = 2 * low - 1, low
        while excess(high) < 0:
            low, high = high, high + 0.1
        u = brentq(excess, low, high, xtol=1e-15, rtol=1e-15, maxiter=1000)
        slope = (excess(u + 0.001) - excess(u)) / 0.001
        doubt = LAW_ERROR + 2 * (math.exp(u) + abs(odds)) * STEP_ERROR
        error = doubt / max(slope, 1e-300) + 1e-15 * abs(u)
        if error > LOOSEST:
            raise AccuracyError(f"P(T <= t) stays within rounding of {q} for too long to tell when it passes")
        return Wide.from_log([u]) * Wide.scaled(1.0, -self._chain.bits), error

    def _log_odds(self, u: float, tail: float) -> float:
        """The terms that are left out weigh less than exp(-`tail`), by Bernstein's inequality."""
        from scipy.special import logsumexp

        mean = math.exp(u)
        count, mode = math.ceil(mean + math.sqrt(2 * mean * tail) + tail), int(mean)
        # The weights are multiplied outwards from the largest, so that no large logarithms cancel.
        ratios = u - np.log(np.arange(1, count))
        weights = np.concatenate([-np.cumsum(ratios[:mode][::-1])[::-1], [0], np.cumsum(ratios[mode:])])
        hit, miss = logsumexp(self._chances(count) + weights[:, None], axis=0)
        return float(np.clip(hit - miss, -2 * tail, 2 * tail))  # The root finder needs it finite.

    def _chances(self, count: int) -> Floats:
        """The logarithms of the chances of a hit and of none within k steps, a row for each k below `count`."""
        blocks, known = [self._known], len(self._known)
        if known < count:
            with progress("Following the law", count - known) as advance:
                while known < count:
                    laws = Wide.of(next(self._laws))
                    self._budget.spend(self._step * len(laws))
                    blocks.append(_logs(in_steps.shares(laws)))
                    known += len(laws)
                    advance(len(laws))
            self._known = np.concatenate(blocks)
        return self._known[:count]


def _logs(values: Wide) -> Floats:
    return values.log10() * math.log(10)
