"""The mixing time: the first t with d(t) <= threshold, for the distance d of `markov.analysis.distance`.

It is bracketed by the first time at which d may be that small and the first at which it surely is: in floats first,
then in balls at a rising precision until the two meet.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import count
from typing import Protocol, TypeVar

from flint import arb

from markov.analysis.distance import TOLERANCE, BallPowers, distances, from_laws, in_rationals
from markov.analysis.evolution import LAW_ERROR, STEP_ERROR, Squares, multiply
from markov.analysis.leap import leap, slowest, squarings
from markov.analysis.stationary import class_laws
from markov.analysis.structure import Structure
from markov.domains import Array, Wide, balls
from markov.elimination.effort import SearchBudget
from markov.elimination.products import product_seconds, step_seconds
from markov.elimination.storage import Matrix, compact, dense, normalized, widened
from trees.common.balls import precision
from trees.common.errors import AccuracyError, TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import progress, track
from trees.common.wording.sentences import Remedy, say
from trees.numbers.scalars import to_fmpq

T = TypeVar("T")

_MOST_SQUARED = 3000
_SPARE_BITS = 40  # Balls tell t from t + 1 with this many bits more than t has.
_EXACT_MARGIN = 1e-9  # Floats decide for an exact chain only where they are far from any doubt.


class _Powers(Protocol[T]):
    """The squares of the matrix and the start laws, in numbers of so many `bits`."""

    squares: Squares[T]
    start: T
    bits: int

    def distance(self, laws: T, /) -> arb: ...


class _FloatPowers:
    """The counterpart of `BallPowers` in wide floats."""

    bits = 64

    def __init__(self, P: Wide, q: Wide, starts: Wide, error: float) -> None:
        self.squares: Squares[Wide] = Squares(P, multiply, 16 * len(q) ** 2)
        self.start = starts
        self._q, self._error = q, error

    def distance(self, laws: Wide) -> arb:
        return from_laws(laws, self._q, self._error)


def mixing_time(P: Matrix, q: Array, starts: Array, threshold: Fraction, aperiodic: bool) -> tuple[int | Wide, float]:
    """The time and its relative error. It is an int, unless P is in floats and they cannot decide all its digits."""
    size, what = len(q), f"the mixing time of {len(q):,} states"
    if len(starts) == 1 and size > _MOST_SQUARED:
        return _by_steps(P, Wide.of(q), Wide.of(starts), threshold, what), 0.0
    require_memory(200 * size**2, what, "Give a start.")
    budget = SearchBudget(what, product_seconds(size, size))
    moves, q, floats = Wide.of(dense(normalized(P))), Wide.of(q), Wide.of(starts)
    with progress("Mixing time") as advance:
        search = _Search(threshold, floats.shape, P.domain.exact, budget, advance)
        coarse, span = leap(moves, q, budget) if aperiodic and not P.domain.exact else (moves, arb(1))
        if span > 1:
            search.foresee(*squarings(coarse, q))
            first, last = search.bracket(_FloatPowers(coarse, q, floats, LAW_ERROR))
            if first > 2**64 and last is not None and _are_close(first, last):
                return _middle(first, last, span)
        fewest, most = squarings(moves, q)
        search.foresee(fewest if len(starts) > 1 and span == 1 else 0, most)  # One start may mix far sooner.
        first, last = search.bracket(_FloatPowers(moves, q, floats, _EXACT_MARGIN if P.domain.exact else LAW_ERROR))
        enough = first.bit_length() + _SPARE_BITS if P.domain.exact else 0
        for attempt, bits in enumerate(bits for bits in balls.precisions() if bits >= enough):
            if first == last:
                return first, 0.0
            if not P.domain.exact and last is not None and _are_close(first, last):
                return _middle(first, last)
            if (tie := _settle_tie(P, starts, threshold, first, last)) is not None:
                return tie, 0.0
            if not attempt:
                seconds = search.seconds(first.bit_length() + 2, bits)
                budget.foresee(seconds, seconds, search.advice)
            budget.spend(5 * balls.product_seconds(size, size, bits), search.advice)
            with precision(bits):
                first, last = search.bracket(BallPowers(P, starts))
    raise AccuracyError("the distance stays too near the threshold to tell when it passes: move the threshold a little")


def _by_steps(P: Matrix, q: Wide, laws: Wide, threshold: Fraction, what: str) -> int:
    """For one start on a chain that is too large to square."""
    moves, limit = compact(normalized(widened(P))), arb(to_fmpq(threshold))
    step = 2 * step_seconds(P, 1)
    budget = SearchBudget(what, step)
    budget.foresee(0, step * 2.0 ** min(slowest(moves, q), 100))
    for t in track(count(), "Mixing time"):
        distance = from_laws(laws, q, (_EXACT_MARGIN if P.domain.exact else LAW_ERROR) + t * STEP_ERROR)
        if distance <= limit:
            return t
        if not distance > limit:
            break
        budget.spend(step)
        laws = multiply(laws, moves)
    raise AccuracyError(f"after {t:,} steps the distance is within rounding of the threshold: raise the threshold")


def _are_close(first: int, last: int) -> bool:
    return (last - first) * round(1 / TOLERANCE) <= first


def _middle(first: int, last: int, span: arb | int = 1) -> tuple[Wide, float]:
    return balls.to_wide([arb(first + last) * span / 2]), (last - first) / (2 * first)


class _Search:
    def __init__(
        self,
        threshold: Fraction,
        shape: tuple[int, ...],
        exact: bool,
        budget: SearchBudget,
        advance: Callable[[float], None],
    ) -> None:
        self._threshold, self._exact, self._budget, self._advance = to_fmpq(threshold), exact, budget, advance
        self._rows, self._size = shape
        self.advice = (
            say("{} finds the leading digits with less.", Remedy("chain.to_float()", "floats")) if exact else ""
        )

    def _product(self, rows: int, bits: int) -> float:
        floats = bits == _FloatPowers.bits
        return product_seconds(rows, self._size) if floats else balls.product_seconds(rows, self._size, bits)

    def seconds(self, doublings: int, bits: int) -> float:
        """The work of one bracket."""
        uses = doublings + 2 * min(doublings, bits)
        return (doublings + 5) * self._product(self._size, bits) + uses * self._product(self._rows, bits)

    def foresee(self, fewest: int, most: int) -> None:
        """Plan a bracket in floats. An exact chain needs balls afterwards, if its time has many digits."""
        if self._exact and 2**fewest * _EXACT_MARGIN > 1:
            self._budget.foresee(self.seconds(fewest, fewest + 2 * _SPARE_BITS), 0, self.advice)
        require_memory(16 * self._size**2 * (most if fewest else 0), f"keeping {most} powers of the matrix")
        least = self.seconds(fewest, _FloatPowers.bits) if fewest else 0
        self._budget.foresee(least, self.seconds(most, _FloatPowers.bits))

    def bracket(self, level: _Powers[T]) -> tuple[int, int | None]:
        """The mixing time is at least the first, and at most the second if there is one."""
        with precision(level.bits):
            limit = arb(self._threshold)
            first, last, distance = self._passage(level, lambda distance: not distance > limit)
            if not distance <= limit:
                _, last, _ = self._passage(level, lambda distance: distance <= limit, first)
        return first, last

    def _passage(
        self, level: _Powers[T], small: Callable[[arb], bool], near: int | None = None
    ) -> tuple[int, int | None, arb]:
        """By doubling and halving, times a <= b such that d is not `small` at a - 1, but is at b; and d(b)."""

        def later(laws: T, k: int, squared: bool = False) -> tuple[T, arb]:
            """The laws 2^k steps later, and their distance."""
            seconds = self._product(self._rows, level.bits)
            if squared:
                seconds += self._product(self._size, level.bits)
            self._budget.spend(seconds, self.advice)
            self._advance(1)
            laws = level.squares.multiply(laws, level.squares[k])
            return laws, level.distance(laws)

        found = level.distance(level.start)
        if small(found):
            return 0, 0, found
        top = 0 if near is None else near.bit_length()
        while not small(found := later(level.start, top, squared=True)[1]):
            if near is not None and top > near.bit_length():
                return near, None, found
            top += 1
        t, laws, finest = 0, level.start, max(top - level.bits, 0)
        for k in range(top - 1, finest - 1, -1):
            moved, distance = later(laws, k)
            if small(distance):
                found = distance
            else:
                t, laws = t + 2**k, moved
        return t + 1, t + 2**finest, found


def _settle_tie(P: Matrix, starts: Array, threshold: Fraction, first: int, last: int | None) -> int | None:
    """The mixing time, if rationals can tell whether it is `first`. No ball can show that d equals the threshold."""
    if P.shape[0] > 200 or first > 1000:
        return None
    moves, laws = (P, starts) if P.domain.exact else (in_rationals(P), in_rationals(starts))
    if moves is None or laws is None:
        return None
    try:
        distance = distances(moves, class_laws(moves, Structure(moves)), laws, [first]).item(0)
    except TooLargeError:
        return None
    if distance <= threshold:
        return first
    return last if last == first + 1 else None
