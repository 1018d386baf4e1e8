"""A hitting time T in continuous time: its variance, its law and its quantiles.

E[T^2] = 2 start N N 1 for N = (-Q)^-1. On n states Var T is at least (E T)^2 / n (Aldous and Shepp, 1987), so the
difference that gives the variance loses few digits.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from markov.analysis import derived, hitting
from markov.analysis import quantiles as in_steps
from markov.analysis.evolution import require_numbers
from markov.analysis.exponential import Uniformized, in_time, laws_at
from markov.analysis.first_passage import FirstPassage
from markov.analysis.structure import Structure
from markov.domains import WIDE, Array, Wide, concatenate, side_by_side
from markov.domains.wide import difference
from markov.elimination import product, solve
from markov.elimination.accuracy import report_error
from markov.elimination.effort import Budget
from markov.elimination.storage import Matrix, compact, mass_into
from trees.common.containers.arrays import Mask
from trees.common.errors import AccuracyError

_SOLVE_ERROR = 4e-15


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
    if rest := [q for q in levels if q not in found]:
        h = chain.resolution(min(rest) - at_once)
        P = compact(chain.skeleton(h, Budget("a quantile of this hitting time", seconds)))
        seen = FirstPassage(P, Structure(P), np.arange(len(P)) == len(P) - 2, Wide.of(passage.first))
        for q, (steps, error) in zip(rest, in_steps.quantiles(seen, rest, seconds), strict=True):
            if steps is None and exact:
                raise AccuracyError(f"the level {q} is within rounding of P(T < inf): lower it a little")
            found[q] = None if steps is None else in_time(steps, h), error
    return [found[q] for q in levels]
