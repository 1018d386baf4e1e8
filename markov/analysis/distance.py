"""The distance to stationarity, d(t) = max over the start laws p of sum_y |p P^t (y) - q(y)| / 2, which never rises.

A distance is a difference, so each is found with a measure of its error, in up to three ways: from the law at time t;
from products of deviations, (p - q)(P - 1q)^t, which have no large part to cancel; and from the same products in balls.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq

from markov.analysis import balls, effort
from markov.analysis.evolution import Evolution, Squares, multiply, require_in_range
from markov.arithmetic import difference, normalized, objects, rounded
from markov.elimination.effort import operation_seconds
from markov.matrix import Matrix, dense, nonzero
from markov.wide import Wide
from trees.common.errors import AccuracyError
from trees.common.limits import memory_budget
from trees.common.progress import track

TOLERANCE = 1e-11
LOOSEST = 1e-6
"""The relative error that is accepted, and stated, where balls would take long."""

LAW_ERROR = 2e-14


def exact_distances(P: Matrix, q: Any, starts: Any, times: Sequence[int]) -> Any:
    """d(t) in rationals."""
    return objects([max(np.abs(laws - q).sum(1)) / 2 for laws in Evolution(P, starts, times)])


def float_distances(P: Matrix, q: Wide, starts: Wide, times: Sequence[int]) -> tuple[Wide, float]:
    """d(t); and the largest relative error, if that is above `TOLERANCE`."""
    laws = Evolution(P, starts, times)
    found = {t: from_laws(law, q, LAW_ERROR + laws.drift(t)) for t, law in zip(times, laws, strict=True)}
    doubtful = _improve(found, times, found.values())
    if doubtful and _deviations_fit(starts.shape, doubtful):
        first, start = (_Deviation.of(rounded(dense(normalized(part))), q) for part in (P, starts))
        walk = Squares(first, _Deviation.times).walk(start, doubtful)
        doubtful = _improve(found, doubtful, (deviation.distance() for deviation in walk))
    will_do = all(balls.right_to(found[t], LOOSEST) for t in doubtful)
    doubtful = _certify(P, starts, found, doubtful, effort.SPARE_SECONDS if will_do else effort.MOST_SECONDS)
    for t in doubtful:
        if not balls.right_to(found[t], LOOSEST):
            raise AccuracyError(
                f"the distance after {t:,} steps is below {found[t].upper().str(2, radius=False)}, and its digits "
                "are lost to rounding: certifying them would pass the work limit. Ask for earlier times."
            )
    distances = Wide.from_balls(found.values())
    require_in_range(distances)
    return distances, max((float(found[t].rad() / found[t].mid()) for t in doubtful), default=0.0)


def _improve(found: dict[int, Any], times: Sequence[int], new: Iterable[Any]) -> list[int]:
    """Keep the narrower ball for each time, and list the times that are still in doubt."""
    for t, ball in zip(times, track(new, "Refining distances", len(times)), strict=True):
        found[t] = ball if ball.rad() < found[t].rad() else found[t]
    return [t for t in times if not balls.right_to(found[t], TOLERANCE)]


def from_laws(laws: Wide, q: Wide, error: float) -> Any:
    """A ball around d, from laws with the relative `error`.

    The excess over q equals the shortfall, so d is the larger of the two even with one state left out. That is the
    likeliest state, whose difference has the fewest digits.
    """
    others = np.arange(len(q)) != np.argmax(q.log10())
    laws, q = laws[:, others], q[None, others]
    gaps, mass = difference(laws, q), laws.sum(1)
    twice = gaps.sum(1) + difference(mass, q.sum())
    middle, size = (max(balls.to_balls(part[part.exponent == part.exponent.max()])) for part in (twice, mass + q.sum()))
    return middle / 2 + size * arb(0, error)


@dataclass(frozen=True)
class _Deviation:
    """laws - 1q as 2^unit times `copies[0]`. `laws` stays until the deviation is small enough to be multiplied alone.

    Two more copies start from laws shaken by many times their rounding error. How far they stray measures the error:
    bounds by norms would overstate it by many orders of magnitude.
    """

    copies: Any
    unit: int
    q: Wide
    laws: Wide | None = None

    @staticmethod
    def of(laws: Wide, q: Wide) -> "_Deviation":
        p, limit = laws.to_floats(), q.to_floats()
        noise = np.random.default_rng(0).normal(0, LAW_ERROR, (2, *p.shape)) * (p + limit)
        return _Deviation(p - limit + np.concatenate([np.zeros((1, *p.shape)), noise]), 0, q, laws)

    def distance(self) -> Any:
        error = _norm(self.copies[1:] - self.copies[0]) + LAW_ERROR * _norm(self.copies) + 1e-300
        return arb(_norm(self.copies[0]), error) * arb((1, self.unit - 1))

    def times(self, other: "_Deviation") -> "_Deviation":
        if self.laws is not None and other.laws is not None and _norm(other.copies[0]) > 0.25:
            return _Deviation.of(multiply(self.laws, other.laws), self.q)
        copies = self.copies @ other.copies
        shift = math.frexp(_norm(copies))[1]
        return _Deviation(np.ldexp(copies, -shift), self.unit + other.unit + shift, self.q)


def _norm(rows: Any) -> float:
    return float(np.abs(rows).sum(-1).max())


def _products(times: Sequence[int]) -> tuple[int, int]:
    """How many squares `Squares.walk` makes for `times`, and about how often it applies one."""
    squarings = times[-1].bit_length()
    return squarings, min(len(times) * squarings, times[-1] - times[0] + squarings)


def _deviations_fit(shape: tuple[int, ...], times: Sequence[int]) -> bool:
    (rows, size), (squarings, uses) = shape, _products(times)
    seconds = squarings * effort.float_product(size, size) + uses * effort.float_product(rows, size)
    return 3 * seconds < effort.MOST_SECONDS and 40 * (squarings + 4) * size * (size + rows) < memory_budget()


class BallPowers:
    """The powers of P - 1q, and the start laws less q, in balls at the current precision."""

    def __init__(self, P: Matrix, starts: Any) -> None:
        size = P.shape[0]
        moves, ones = balls.stochastic_balls(P), arb_mat(size, 1, [1] * size)
        # q (I - P + 11') = 1'. Too few bits give a ball of infinite radius.
        q = (ones * ones.transpose() + moves**0 - moves).transpose().solve(ones, nonstop=True).transpose()
        self.squares = Squares(moves - ones * q, arb_mat.__mul__, (64 + ctx.prec // 8) * size**2)
        self.start = balls.stochastic_balls(starts) - arb_mat(len(starts), 1, [1] * len(starts)) * q
        self.bits, self.cost = ctx.prec, 2 * effort.ball_product(size, size, ctx.prec)

    def distance(self, deviations: Any) -> Any:
        sums: list[Any] = [sum(map(abs, row)) / 2 for row in deviations.tolist()]
        if not all(value.is_finite() for value in sums):
            return arb(0, math.inf)
        return max(value.lower() for value in sums).union(max(value.upper() for value in sums))


def _certify(P: Matrix, starts: Wide, found: dict[int, Any], doubtful: list[int], allowance: float) -> list[int]:
    rows, size = starts.shape
    for bits in balls.precisions():
        if not doubtful:
            break
        squarings, uses = _products(doubtful)
        allowance -= (squarings + 5) * effort.ball_product(size, size, bits) + uses * effort.ball_product(
            rows, size, bits
        )
        if allowance < 0:
            break
        with ctx.workprec(bits):
            level = BallPowers(P, starts)
            doubtful = _improve(found, doubtful, map(level.distance, level.squares.walk(level.start, doubtful)))
        if bits == 256 and any(found[t].contains(0) for t in doubtful):
            settled = _stationary_from(P, starts)
            found |= {t: arb(0) for t in doubtful if t >= settled}
            doubtful = [t for t in doubtful if t < settled]
    return doubtful


def _stationary_from(P: Matrix, starts: Wide) -> float:
    """The time from which d is exactly 0, which no ball can show; inf if none is found. There is none after n."""
    moves, laws, size = in_rationals(P), in_rationals(starts), P.shape[0]
    allowance = effort.SPARE_SECONDS
    for t in range(size + 1):
        if moves is None or laws is None or allowance < 0:
            break
        laws, before = multiply(laws, moves), laws
        if (laws == before).all():
            return t
        allowance -= size * laws.size * operation_seconds(max(value.q.bit_length() for value in laws.flat))
    return math.inf


def in_rationals(rows: Matrix) -> Any:
    """Float rows as the exact laws that they stand for; None if those would be too long to work with."""
    values = Wide.of(dense(rows))
    if values.mantissa.size * (53 - values.exponent[nonzero(values)].min().item()) > 3 * 10**6:
        return None
    parts = (ball.man_exp() for ball in balls.to_balls(values))
    return normalized(objects([mantissa * fmpq(2) ** int(power) for mantissa, power in parts]).reshape(values.shape))
