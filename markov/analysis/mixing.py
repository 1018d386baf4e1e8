"""The mixing time: the first t with d(t) <= threshold, for the distance d of `markov.analysis.distance`.

It is bracketed by the first time at which d may be that small and the first at which it surely is: in floats first,
then in balls at a rising precision until the two meet.
"""

from fractions import Fraction
from itertools import count

from flint import arb

from markov.analysis.crossing import EXACT_MARGIN, FLOAT_BITS, SPARE_BITS, Search, are_close, middle
from markov.analysis.distance import BallPowers, Origin, distances, from_laws, in_rationals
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
from trees.numbers.scalars import to_fmpq

_MOST_SQUARED = 3000


class _FloatPowers:
    """The counterpart of `BallPowers` in wide floats."""

    bits = FLOAT_BITS

    def __init__(self, P: Wide, q: Wide, starts: Wide, error: float) -> None:
        self.squares: Squares[Wide] = Squares(P, multiply, 16 * len(q) ** 2)
        self.start = starts
        self._q, self._error = q, error

    def distance(self, laws: Wide) -> arb:
        return from_laws(laws, self._q, self._error)


def mixing_time(
    P: Matrix, q: Array, starts: Array, threshold: Fraction, aperiodic: bool, origin: Origin | None = None
) -> tuple[int | Wide, float]:
    """The time and its relative error. It is an int, unless P is in floats and they cannot decide all its digits."""
    size, what = len(q), f"the mixing time of {len(q):,} states"
    if len(starts) == 1 and size > _MOST_SQUARED and origin is None:
        return _by_steps(P, Wide.of(q), Wide.of(starts), threshold, what), 0.0
    require_memory(200 * size**2, what, "Give a start.")
    budget = SearchBudget(what, product_seconds(size, size))
    moves, q, floats = Wide.of(dense(normalized(P))), Wide.of(q), Wide.of(starts)
    with progress("Mixing time") as advance:
        search = Search(threshold, floats.shape, P.domain.exact, budget, advance)
        coarse, span = leap(moves, q, budget) if aperiodic and not P.domain.exact else (moves, arb(1))
        if span > 1:
            search.foresee(*squarings(coarse, q))
            first, last = search.bracket(_FloatPowers(coarse, q, floats, LAW_ERROR))
            if first > 2**64 and last is not None and are_close(first, last):
                return middle(first, last, span)
        fewest, most = squarings(moves, q)
        search.foresee(fewest if len(starts) > 1 and span == 1 else 0, most)  # One start may mix far sooner.
        first, last = search.bracket(_FloatPowers(moves, q, floats, EXACT_MARGIN if P.domain.exact else LAW_ERROR))
        enough = first.bit_length() + SPARE_BITS if P.domain.exact else 0
        for attempt, bits in enumerate(bits for bits in balls.precisions() if bits >= enough):
            if first == last:
                return first, 0.0
            if not P.domain.exact and last is not None and are_close(first, last):
                return middle(first, last)
            if (tie := _settle_tie(P, starts, threshold, first, last)) is not None:
                return tie, 0.0
            if not attempt:
                seconds = search.seconds(first.bit_length() + 2, bits)
                budget.foresee(seconds, seconds, search.advice)
            budget.spend(5 * balls.product_seconds(size, size, bits), search.advice)
            with precision(bits):
                first, last = search.bracket(BallPowers(P, starts, origin))
    raise AccuracyError("the distance stays too near the threshold to tell when it passes: move the threshold a little")


def _by_steps(P: Matrix, q: Wide, laws: Wide, threshold: Fraction, what: str) -> int:
    """For one start on a chain that is too large to square."""
    moves, limit = compact(normalized(widened(P))), arb(to_fmpq(threshold))
    step = 2 * step_seconds(P, 1)
    budget = SearchBudget(what, step)
    budget.foresee(0, step * 2.0 ** min(slowest(moves, q), 100))
    for t in track(count(), "Mixing time"):
        distance = from_laws(laws, q, (EXACT_MARGIN if P.domain.exact else LAW_ERROR) + t * STEP_ERROR)
        if distance <= limit:
            return t
        if not distance > limit:
            break
        budget.spend(step)
        laws = multiply(laws, moves)
    raise AccuracyError(f"after {t:,} steps the distance is within rounding of the threshold: raise the threshold")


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
