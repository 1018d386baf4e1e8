"""A hitting time T in continuous time: its variance, its law and its quantiles.

E[T^2] = 2 start N N 1 for N = (-Q)^-1. On n states Var T is at least (E T)^2 / n (Aldous and Shepp, 1987), so the
difference that gives the variance loses few digits.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from markov.analysis import derived, hitting
from markov.analysis import quantiles as in_steps
from markov.analysis.distance import LOOSEST
from markov.analysis.evolution import LAW_ERROR, STEP_ERROR, require_numbers
from markov.analysis.exponential import Uniformized, in_time, laws_at
from markov.analysis.first_passage import FirstPassage
from markov.analysis.structure import Structure
from markov.domains import WIDE, Array, Wide, concatenate, side_by_side
from markov.domains.wide import difference
from markov.elimination import product, solve
from markov.elimination.accuracy import report_error
from markov.elimination.effort import Budget
from markov.elimination.products import step_seconds
from markov.elimination.storage import Matrix, compact, mass_into
from trees.common.containers.arrays import Mask, objects
from trees.common.errors import AccuracyError

_SOLVE_ERROR = 4e-15
_MOST_SQUARED = 1000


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
    return derived.laid_out_as(passage.P, derived.off_diagonal(passage.stopped))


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
        found |= {q: _by_series(chain, passage, q, budget) for q in rest}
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


def _by_series(chain: Uniformized, passage: FirstPassage, q: Fraction, budget: Budget) -> tuple[Wide | None, float]:
    """For a chain that is too large to square: the root of the odds of a hit, with time counted in mean steps."""
    from scipy.optimize import brentq

    floats, level = passage.rounded, Wide.of(objects([q, 1 - q]))
    unit, hit = Fraction(2) ** -chain.bits, np.arange(chain.size) == chain.size - 2

    def log_odds(reached: Array, missed: Array) -> float:
        """Above those of q; kept finite for the root finder."""
        logs = Wide.of(concatenate([reached.reshape(1), missed.reshape(1)])).log10() - level.log10()
        return float(np.clip(logs[0] - logs[1], -1000, 1000))

    if log_odds(*floats.fates) <= in_steps.ROUNDING:
        return None, 0.0
    mean = float((Wide.of(floats.conditional_mean) * Wide.scaled(1.0, chain.bits)).to_floats())
    budget.require(float(q) * mean * step_seconds(chain.P, 1))
    laws, before, span = Wide.of(floats.first)[None], 0.0, 1.0

    def later(steps: float) -> Wide:
        return chain.series(laws, Fraction(steps) * unit, budget, backwards=False)[0]

    def excess(steps: float) -> float:
        law = later(steps)[0]
        return log_odds(law[hit].sum(), law[~hit].sum())

    while excess(span) < 0:
        laws, before, span = later(span), before + span, 1 + before / 8
    root = brentq(excess, 0, span, xtol=1e-300, rtol=1e-14, maxiter=1000)
    steps = before + root
    slope = (excess(root + steps / 1000) - excess(root)) * 1000
    error = (LAW_ERROR + 2 * steps * STEP_ERROR) / max(slope, 1e-300)
    if error > LOOSEST:
        raise AccuracyError(f"P(T <= t) stays within rounding of {q} for too long to tell when it passes")
    return Wide.scaled([steps], -chain.bits), error
