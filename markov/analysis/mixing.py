"""The mixing time: the first t with d(t) <= threshold, for the distance d of `markov.analysis.distance`.

It is bracketed by the first time at which d may be that small and the first at which it surely is: in floats first,
then in balls at a rising precision until the two meet.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import count
from typing import Any

from flint import arb, ctx

from markov.analysis import balls, effort
from markov.analysis.distance import TOLERANCE, BallPowers, exact_distances, from_laws, in_rationals
from markov.analysis.effort import Budget
from markov.analysis.evolution import LAW_ERROR, STEP_ERROR, Squares, multiply
from markov.analysis.leap import leap
from markov.analysis.stationary import class_laws
from markov.arithmetic import narrowed, normalized, objects, rounded, with_data
from markov.matrix import Matrix, data_of, dense, is_exact
from markov.structure import Structure
from markov.wide import Wide
from trees.common.errors import AccuracyError, TooLargeError
from trees.common.limits import require_memory
from trees.common.numbers import to_fmpq
from trees.common.progress import progress, track

_MOST_SQUARED = 3000
_EXACT_MARGIN = 1e-9  # Floats decide for an exact chain only where they are far from any doubt.


class _FloatPowers:
    """The counterpart of `BallPowers` in wide floats."""

    bits = 64

    def __init__(self, P: Wide, q: Wide, starts: Wide, error: float) -> None:
        self.squares, self.start = Squares(P, multiply, 16 * len(q) ** 2), starts
        self.cost = 2 * effort.float_product(len(q), len(q))
        self._q, self._error = q, error

    def distance(self, laws: Wide) -> Any:
        return from_laws(laws, self._q, self._error)


def mixing_time(P: Matrix, q: Any, starts: Any, threshold: Fraction, aperiodic: bool) -> Any:
    """An int. From floats, a time with more digits than they decide is a float."""
    size, what = len(q), f"the mixing time of {len(q):,} states"
    budget = Budget(what)
    if len(starts) == 1 and size > _MOST_SQUARED:
        return _by_steps(P, rounded(q), rounded(starts), threshold, budget)
    require_memory(200 * size**2, what, "Give a start.")
    moves, q, floats = rounded(dense(normalized(P))), rounded(q), rounded(starts)
    with progress("Mixing time") as advance:
        search = _Search(threshold, budget, advance)
        coarse, skipped = leap(moves, q, budget) if aperiodic and not is_exact(P) else (moves, 0)
        if skipped:
            first, last = search.bracket(_FloatPowers(coarse, q, floats, LAW_ERROR))
            if first > 2**64 and _are_close(first, last):
                return (_middle(first, last) * Wide.scaled(1.0, skipped)).item(0)
        level: Any = _FloatPowers(moves, q, floats, _EXACT_MARGIN if is_exact(P) else LAW_ERROR)
        for bits in balls.precisions():
            first, last = search.bracket(level)
            if first == last:
                return first
            if not is_exact(P) and _are_close(first, last):
                return _middle(first, last).item(0)
            if (tie := _settle_tie(P, starts, threshold, first, last)) is not None:
                return tie
            budget.spend(5 * effort.ball_product(size, size, bits))
            with ctx.workprec(bits):
                level = BallPowers(P, starts)
    raise AccuracyError("the distance stays too near the threshold to tell when it passes: move the threshold a little")


def _by_steps(P: Matrix, q: Wide, laws: Wide, threshold: Fraction, budget: Budget) -> int:
    """For one start on a chain that is too large to square."""
    moves, limit = with_data(P, narrowed(rounded(data_of(normalized(P))))), arb(to_fmpq(threshold))
    for t in track(count(), "Mixing time"):
        distance = from_laws(laws, q, (_EXACT_MARGIN if is_exact(P) else LAW_ERROR) + t * STEP_ERROR)
        if distance <= limit:
            return t
        if not distance > limit:
            break
        budget.spend(2 * effort.float_step(P, 1))
        laws = multiply(laws, moves)
    raise AccuracyError(f"after {t:,} steps the distance is within rounding of the threshold: raise the threshold")


def _are_close(first: int, last: int | None) -> bool:
    return last is not None and (last - first) * round(1 / TOLERANCE) <= first


def _middle(first: int, last: Any) -> Wide:
    return Wide.of(objects([(first + last) // 2]))


class _Search:
    def __init__(self, threshold: Fraction, budget: Budget, advance: Callable[[float], None]) -> None:
        self._threshold, self._budget, self._advance = to_fmpq(threshold), budget, advance

    def bracket(self, level: Any) -> tuple[int, int | None]:
        """The mixing time is at least the first, and at most the second if there is one."""
        with ctx.workprec(level.bits):
            limit = arb(self._threshold)
            first, _ = self._passage(level, lambda distance: not distance > limit)
            return first, self._passage(level, lambda distance: distance <= limit, first)[1]

    def _passage(self, level: Any, small: Callable[[Any], bool], near: int | None = None) -> tuple[int, int | None]:
        """By doubling and halving, times a <= b such that d is not `small` at a - 1, but is at b."""

        def later(laws: Any, k: int) -> Any:
            """The laws 2^k steps later, or None if d is small by then."""
            self._budget.spend(level.cost)
            self._advance(1)
            laws = level.squares.multiply(laws, level.squares[k])
            return None if small(level.distance(laws)) else laws

        if small(level.distance(level.start)):
            return 0, 0
        top = 0 if near is None else near.bit_length()
        while later(level.start, top) is not None:
            if near is not None and top > near.bit_length():
                return near, None
            top += 1
        t, laws, finest = 0, level.start, max(top - level.bits, 0)
        for k in range(top - 1, finest - 1, -1):
            if (moved := later(laws, k)) is not None:
                t, laws = t + 2**k, moved
        return t + 1, t + 2**finest


def _settle_tie(P: Any, starts: Any, threshold: Fraction, first: int, last: int | None) -> int | None:
    """The mixing time, if rationals can tell whether it is `first`. No ball can show that d equals the threshold."""
    if P.shape[0] > 200 or first > 1000:
        return None
    if not is_exact(P):
        P, starts = in_rationals(P), in_rationals(starts)
    if P is None or starts is None:
        return None
    try:
        distance = exact_distances(P, class_laws(P, Structure(P)), starts, [first])[0]
    except TooLargeError:
        return None
    return first if distance <= to_fmpq(threshold) else last if last == first + 1 else None
