"""The distance to stationarity, d(t) = max over the start laws p of sum_y |p P^t (y) - q(y)| / 2, which never rises.

The mixing time is the first t with d(t) <= threshold. A distance is a difference, so each is found with a bound on its
error: in floats first, and where they cancel, in balls at a rising precision from the powers of P - 1q.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq

from markov.analysis import balls, effort
from markov.analysis.effort import Budget
from markov.analysis.evolution import Evolution, Squares, multiply, require_in_range
from markov.arithmetic import difference, narrowed, normalized, objects, rounded
from markov.matrix import Matrix, dense, is_exact, nonzero
from markov.wide import Wide
from trees.common.errors import AccuracyError, TooLargeError
from trees.common.limits import require_memory
from trees.common.numbers import to_fmpq
from trees.common.progress import progress, track

TOLERANCE = 1e-11
LOOSEST = 1e-6
"""The relative error that is accepted, and stated, where balls would take too long."""

_LAW_ERROR = 2e-14


def exact_distances(P: Matrix, q: Any, starts: Any, times: Sequence[int]) -> Any:
    """d(t) in rationals."""
    return objects([max(np.abs(laws - q).sum(1)) / 2 for laws in Evolution(P, starts, times)])


def float_distances(P: Matrix, q: Wide, starts: Wide, times: Sequence[int]) -> tuple[Wide, float]:
    """d(t), and the largest relative error among them."""
    laws = Evolution(P, starts, times)
    found = {t: _distance(law, q, _LAW_ERROR + laws.error) for t, law in zip(times, laws, strict=True)}
    doubtful = [t for t in times if not balls.right_to(found[t], TOLERANCE)]
    will_do = all(balls.right_to(found[t], LOOSEST) for t in doubtful)
    allowance = effort.SPARE_SECONDS if will_do else effort.MOST_SECONDS
    for bits in balls.precisions():
        allowance -= _ball_cost(starts.shape, doubtful, bits)
        if not doubtful or allowance < 0:
            break
        with ctx.workprec(bits):
            level = _Balls(P, starts, bits)
            walk = track(level.squares.walk(level.start, doubtful), "Certifying distances", len(doubtful))
            found |= {
                t: ball
                for t, ball in zip(doubtful, map(level.distance, walk), strict=True)
                if ball.rad() < found[t].rad()
            }
        doubtful = [t for t in doubtful if not balls.right_to(found[t], TOLERANCE)]
        if doubtful and bits == 256 and (settled := _stationary_from(P, starts)) is not None:
            found |= {t: arb(0) for t in doubtful if t >= settled}
            doubtful = [t for t in doubtful if t < settled]
    for t in doubtful:
        if not balls.right_to(found[t], LOOSEST):
            raise AccuracyError(
                f"the distance after {t:,} steps is below {found[t].upper().str(2, radius=False)}, and its digits "
                "are lost to rounding: certifying them would pass the work limit. Ask for earlier times."
            )
    distances = Wide.from_balls(found.values())
    require_in_range(distances)
    return distances, max([TOLERANCE, *(float(found[t].rad() / found[t].mid()) for t in doubtful)])


def _distance(laws: Wide, q: Wide, error: float) -> Any:
    """A ball around d. The excess over q equals the shortfall, so the likeliest state, whose difference has the fewest
    digits, can be left out: d is the larger of the two without it."""
    others = np.arange(len(q)) != np.argmax(q.log10())
    laws, q = laws[:, others], q[None, others]
    gaps, mass = difference(laws, q), laws.sum(1)
    twice = gaps.sum(1) + difference(mass, q.sum())
    middle, size = (max(balls.to_balls(part)) for part in (twice * 0.5, mass + q.sum()))
    return middle + size * arb(0, error)


def _ball_cost(shape: tuple[int, ...], times: Sequence[int], bits: int) -> float:
    rows, size = shape
    squarings = max(times, default=0).bit_length()
    uses = min(len(times) * squarings, 2 * len(times) + squarings + max(times, default=0) - min(times, default=0))
    return (squarings + 5) * effort.ball_product(size, size, bits) + uses * effort.ball_product(rows, size, bits)


def _stationary_from(P: Matrix, starts: Wide) -> int | None:
    """The first time at which d is exactly 0, which no ball can show. If there is one, it is at most n."""
    size, data = P.shape[0], Wide.of(dense(P))
    spread = max(int(np.abs(part.exponent[nonzero(part)]).max()) for part in (data, starts)) + 53
    if size**3 * len(starts) * effort.exact_operation(size * size * spread / 20) > effort.MOST_SECONDS:
        return None
    moves, laws = (normalized(_rationals(part)) for part in (data, starts))
    for t in range(size + 1):
        laws, before = multiply(laws, moves), laws
        if (laws == before).all():
            return t
    return None


def _rationals(values: Wide) -> Any:
    parts = (ball.man_exp() for ball in balls.to_balls(values))
    return objects([mantissa * fmpq(2) ** int(exponent) for mantissa, exponent in parts]).reshape(values.shape)


class _Floats:
    """Powers of P in wide floats."""

    bits = 53

    def __init__(self, P: Matrix, q: Any, starts: Any, error: float) -> None:
        size = len(q)
        require_memory(100 * size**2, f"the powers of a matrix of {size:,} states")
        self.squares = Squares(narrowed(rounded(dense(normalized(P)))), multiply, 16 * size**2)
        self.start, self.cost = rounded(starts), 2 * effort.float_product(size, size)
        self._q, self._error = rounded(q), error

    def distance(self, laws: Wide) -> Any:
        return _distance(laws, self._q, self._error)


class _Balls:
    """Powers of P - 1q in balls: (p - q)(P - 1q)^t = p P^t - q, and these products have no large part to cancel."""

    def __init__(self, P: Matrix, starts: Any, bits: int) -> None:
        size = P.shape[0]
        moves, ones = balls.stochastic_balls(P), arb_mat(size, 1, [1] * size)
        # q (I - P + 11') = 1'. Too few bits give a ball of infinite radius.
        q = (ones * ones.transpose() + moves**0 - moves).transpose().solve(ones, nonstop=True).transpose()
        self.squares = Squares(moves - ones * q, arb_mat.__mul__, (64 + bits // 8) * size**2)
        self.start = balls.stochastic_balls(starts) - arb_mat(len(starts), 1, [1] * len(starts)) * q
        self.bits, self.cost = bits, 2 * effort.ball_product(size, size, bits)

    def distance(self, deviations: Any) -> Any:
        sums = [sum(map(abs, row)) / 2 for row in deviations.tolist()]
        if not all(value.is_finite() for value in sums):
            return arb(0, math.inf)
        return max(value.lower() for value in sums).union(max(value.upper() for value in sums))


def mixing_time(P: Matrix, q: Any, starts: Any, threshold: Fraction) -> Any:
    """The first t with d(t) <= threshold. From floats, a t too large to pin down is returned as a float."""
    budget = Budget(f"the mixing time of {P.shape[0]:,} states")
    for level in _levels(P, q, starts, budget):
        with ctx.workprec(max(level.bits, 64)), progress("Mixing time") as advance:
            limit = arb(to_fmpq(threshold))
            first = _first_below(level, limit, budget, advance, surely=False)
            last = _first_below(level, limit, budget, advance, surely=True, before=2 * first + 2)
        if first == last:
            return first
        if last is not None and not is_exact(P) and (last - first) * round(1 / TOLERANCE) <= first:
            return Wide.of(objects([(first + last) // 2])).item(0)
        if level.bits > 53 and (tie := _settle_tie(P, starts, threshold, first, last)) is not None:
            return tie
    raise AccuracyError(
        "the distance stays too close to the threshold to tell when it passes: move the threshold a little"
    )


def _levels(P: Matrix, q: Any, starts: Any, budget: Budget) -> Iterator[Any]:
    yield _Floats(P, q, starts, 1e-9 if is_exact(P) else _LAW_ERROR)  # An exact answer gets a wide margin.
    for bits in balls.precisions():
        budget.spend(5 * effort.ball_product(len(q), len(q), bits))
        with ctx.workprec(bits):
            level = _Balls(P, starts, bits)
        yield level


def _first_below(level: Any, limit: Any, budget: Budget, advance: Any, surely: bool, before: int | None = None) -> Any:
    """By doubling and halving, a time from which d is `surely` at most `limit`, or else one before which it surely is
    not. None if there is none `before` the given time."""

    def below(laws: Any) -> bool:
        budget.spend(level.cost)
        advance(1)
        distance = level.distance(laws)
        return bool(distance <= limit) if surely else not distance > limit

    if below(level.start):
        return 0
    top = 0
    while not below(level.squares.multiply(level.start, level.squares[top])):
        if before is not None and 2**top > before:
            return None
        top += 1
    t, laws, finest = 0, level.start, max(top - level.bits, 0)
    for k in range(top - 1, finest - 1, -1):
        later = level.squares.multiply(laws, level.squares[k])
        if not below(later):
            t, laws = t + 2**k, later
    return t + (2**finest if surely else 1)


def _settle_tie(P: Matrix, starts: Any, threshold: Fraction, first: int, last: int | None) -> int | None:
    """`first`, if rationals show that d has reached the threshold there. Balls cannot show an equality."""
    from markov.analysis.stationary import class_laws
    from markov.structure import Structure

    if (last is not None and last != first + 1) or P.shape[0] > 200:
        return None
    if not is_exact(P):
        data = Wide.of(dense(P))
        if min(int(part.exponent[nonzero(part)].min()) for part in (data, starts)) < -10_000:
            return None
        P, starts = (normalized(_rationals(part)) for part in (data, starts))
    try:
        distance = exact_distances(P, class_laws(P, Structure(P)), starts, [first])[0]
    except TooLargeError:
        return None
    return first if distance <= to_fmpq(threshold) else last
