"""The distance to stationarity, d(t) = max over the start laws p of sum_y |p P^t (y) - q(y)| / 2, which never rises.

A distance is a difference, so each is found with a measure of its error, in up to three ways: from the law at time t;
from products of deviations, (p - q)(P - 1q)^t, which have no large part to cancel; and from the same products in balls.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat

from markov.analysis import deviations
from markov.analysis.evolution import LAW_ERROR, Evolution, Squares, multiply, require_in_range
from markov.domains import RATIONALS, Array, Wide, balls
from markov.domains.rationals import operation_seconds
from markov.domains.wide import difference
from markov.elimination import effort
from markov.elimination.accuracy import report_error
from markov.elimination.products import product_seconds
from markov.elimination.storage import Matrix, dense, normalized
from trees.common.balls import current_precision, precision
from trees.common.errors import AccuracyError
from trees.common.machine.progress import track
from trees.common.wording.text import approximate

TOLERANCE = 1e-11
"""The relative error that is aimed at."""

LOOSEST = 1e-6
"""The relative error that is accepted where balls would take long."""


class Origin(NamedTuple):
    """What a P in floats was rounded from, if it is the skeleton of a chain in continuous time."""

    duration: Fraction
    step: Callable[[], arb_mat]
    """P in balls, at the current precision."""
    starts: Array


def distances(P: Matrix, q: Array, starts: Array, times: Sequence[int], origin: Origin | None = None) -> Array:
    """d(t), in rationals or in floats."""
    if P.domain.exact:
        gaps = (RATIONALS.operand(laws - q) for laws in Evolution(P, starts, times))
        return RATIONALS.of([max(np.abs(gap).sum(1)) / 2 for gap in gaps])
    return _in_floats(P, Wide.of(q), Wide.of(starts), times, origin)


def _in_floats(P: Matrix, q: Wide, starts: Wide, times: Sequence[int], origin: Origin | None) -> Wide:
    laws = Evolution(P, starts, times)
    found = {t: from_laws(Wide.of(law), q, LAW_ERROR + laws.drift(t)) for t, law in zip(times, laws, strict=True)}
    doubtful = _improve(found, times, found.values())
    if doubtful:
        walk = deviations.by_squares if laws.squaring or _squares_are_cheap(P, doubtful) else deviations.by_steps
        doubtful = _improve(found, doubtful, walk(P, q, starts, doubtful))
    will_do = all(balls.right_to(found[t], LOOSEST) for t in doubtful)
    allowance = effort.SPARE_SECONDS if will_do else effort.UNFORESEEN_SECONDS
    doubtful = _certify(P, starts, found, doubtful, allowance, origin)
    for t in doubtful:
        if not balls.right_to(found[t], LOOSEST):
            when = f"after {t:,} steps" if origin is None else f"at time {approximate(t * origin.duration)}"
            raise AccuracyError(
                f"the distance {when} is below {found[t].upper().str(2, radius=False)}, and its digits "
                "are lost to rounding: certifying them would pass the work limit. Ask for earlier times."
            )
    result = balls.to_wide(found.values())
    require_in_range(result)
    report_error(max(map(balls.relative_error, found.values())))
    return result


def _improve(found: dict[int, arb], times: Sequence[int], new: Iterable[arb]) -> list[int]:
    """Keep the narrower ball for each time, and list the times that are still in doubt."""
    for t, ball in zip(times, track(new, "Refining distances", len(times)), strict=True):
        if ball.rad() < found[t].rad():
            found[t] = ball
    return [t for t in times if not balls.right_to(found[t], TOLERANCE)]


def from_laws(laws: Wide, q: Wide, error: float) -> arb:
    """A ball around d, from laws with the relative `error`.

    The excess over q equals the shortfall, so d is the larger of the two even with one state left out. That is the
    likeliest state, whose difference has the fewest digits.
    """
    others = np.arange(len(q)) != np.argmax(q.log10())
    laws, q = laws[:, others], q[None, others]
    gaps, mass = difference(laws, q), laws.sum(1)
    twice = gaps.sum(1) + difference(mass, q.sum())
    return _largest(twice) / 2 + _largest(mass + q.sum()) * arb(0, error)


def _largest(values: Wide) -> arb:
    return max(balls.to_balls(values[values.exponent == values.exponent.max()]))


def _squares_are_cheap(P: Matrix, times: Sequence[int]) -> bool:
    return 4 * times[-1].bit_length() * product_seconds(P.shape[0], P.shape[0]) < effort.SPARE_SECONDS


class BallPowers:
    """The powers of P - 1q, and the start laws less q, in balls at the current precision."""

    def __init__(self, P: Matrix, starts: Array, origin: Origin | None = None) -> None:
        size = P.shape[0]
        moves, starts = (balls.stochastic_balls(dense(P)), starts) if origin is None else (origin.step(), origin.starts)
        ones = arb_mat(size, 1, [1] * size)
        # q (I - P + 11') = 1'. Too few bits give a ball of infinite radius.
        q = (ones * ones.transpose() + moves**0 - moves).transpose().solve(ones, nonstop=True).transpose()
        self.squares = Squares(moves - ones * q, arb_mat.__mul__, (64 + current_precision() // 8) * size**2)
        self.start = balls.stochastic_balls(starts) - arb_mat(len(starts), 1, [1] * len(starts)) * q
        self.bits = current_precision()

    def distance(self, deviations: arb_mat) -> arb:
        sums: list[arb] = [sum(map(abs, row), arb(0)) / 2 for row in deviations.tolist()]
        if not all(value.is_finite() for value in sums):
            return arb(0, math.inf)
        return max(value.lower() for value in sums).union(max(value.upper() for value in sums))


def _certify(
    P: Matrix, starts: Wide, found: dict[int, arb], doubtful: list[int], allowance: float, origin: Origin | None
) -> list[int]:
    rows, size = starts.shape
    for bits in balls.precisions():
        if not doubtful:
            break
        squarings = doubtful[-1].bit_length()
        uses = min(len(doubtful) * squarings, doubtful[-1] - doubtful[0] + squarings)
        allowance -= (squarings + (5 if origin is None else 40)) * balls.product_seconds(size, size, bits)
        allowance -= uses * balls.product_seconds(rows, size, bits)
        if allowance < 0:
            break
        with precision(bits):
            level = BallPowers(P, starts, origin)
            doubtful = _improve(found, doubtful, map(level.distance, level.squares.walk(level.start, doubtful)))
        if bits == 256 and origin is None and any(found[t].contains(0) for t in doubtful):
            settled = _stationary_from(P, starts)
            found |= {t: arb(0) for t in doubtful if t >= settled}
            doubtful = [t for t in doubtful if t < settled]
    return doubtful


def _stationary_from(P: Matrix, starts: Wide) -> float:
    """The time from which d is exactly 0, which no ball can show; inf if none is found. There is none after n."""
    moves, laws, size = in_rationals(P), in_rationals(starts), P.shape[0]
    if moves is None or laws is None:
        return math.inf
    allowance = effort.SPARE_SECONDS
    for t in range(size + 1):
        laws, before = multiply(laws, moves), laws
        if not RATIONALS.differ(laws, before, 0).any():
            return t
        fractions = RATIONALS.operand(laws).ravel().tolist()
        allowance -= size * len(fractions) * operation_seconds(max(value.q.bit_length() for value in fractions))
        if allowance < 0:
            break
    return math.inf


def in_rationals(rows: Matrix) -> Array | None:
    """Float rows as the exact laws that they stand for; None if those would be too long to work with."""
    values = Wide.of(dense(rows))
    if values.mantissa.size * (53 - values.exponent[values.positive()].min().item()) > 3 * 10**6:
        return None
    return normalized(RATIONALS.of(values))
