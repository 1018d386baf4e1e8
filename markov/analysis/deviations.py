"""Small distances in floats, from the deviation p P^t - q = (p - q)(P - 1q)^t, which has no large part to cancel.

Beside the deviation run two copies that are shaken by many times its rounding and its underflow. How far they stray
measures the error. Bounds by norms would overstate it by many orders of magnitude.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from flint import arb

from markov.analysis.evolution import LAW_ERROR, Squares, multiply
from markov.domains import Wide
from markov.elimination.storage import Matrix, dense, for_scipy, normalized
from trees.common.containers.arrays import Floats

_UNDERFLOW = 1e-140  # Its square is still a normal float.


@dataclass(frozen=True)
class _Deviation:
    """2^unit times `copies[0]`. The `laws` behind it are kept until it is small enough to be multiplied alone."""

    copies: Floats
    unit: int
    noise: Floats
    laws: Wide | None = None

    @staticmethod
    def of(laws: Wide, q: Wide, noise: Floats | None = None) -> _Deviation:
        if noise is None:
            noise = np.random.default_rng(0).normal(size=(3, *laws.shape))
            noise[0] = 0
        p, limit = laws.to_floats(), q.to_floats()
        return _Deviation(p - limit + noise * (LAW_ERROR * (p + limit) + _UNDERFLOW), 0, noise, laws)

    def replaced(self, copies: Floats, unit: int = 0) -> _Deviation:
        """The deviation after a product that gave 2^unit times `copies`."""
        copies = copies + self.noise * _UNDERFLOW
        shift = math.frexp(_norm(copies))[1]
        return _Deviation(np.ldexp(copies, -shift), self.unit + unit + shift, self.noise)

    def distance(self) -> arb:
        error = _norm(self.copies[1:] - self.copies[0]) + LAW_ERROR * _norm(self.copies)
        return arb(_norm(self.copies[0]), error) * arb((1, self.unit - 1))


def _norm(rows: Floats) -> float:
    return float(np.abs(rows).sum(-1).max())


def by_squares(P: Matrix, q: Wide, starts: Wide, times: Sequence[int]) -> Iterator[arb]:
    """A ball around the distance at each time."""

    def times_power(a: _Deviation, power: _Deviation) -> _Deviation:
        if a.laws is not None and power.laws is not None and _norm(power.copies[0]) > 0.25:
            return _Deviation.of(multiply(a.laws, power.laws), q, a.noise)
        return a.replaced(a.copies @ power.copies, power.unit)

    squares = Squares(_Deviation.of(Wide.of(dense(normalized(P))), q), times_power, 40 * len(q) ** 2)
    return (deviation.distance() for deviation in squares.walk(_Deviation.of(starts, q), times))


def by_steps(P: Matrix, q: Wide, starts: Wide, times: Sequence[int]) -> Iterator[arb]:
    """The same for a chain that is too large to square."""
    moves, limit = for_scipy(normalized(P)), q.to_floats()
    deviation, wanted = _Deviation.of(starts, q), set(times)
    shake = 1 + LAW_ERROR * deviation.noise
    for t in range(times[-1] + 1):
        if t in wanted:
            yield deviation.distance()
        moved = ((deviation.copies * shake).reshape(-1, len(q)) @ moves).reshape(shake.shape)
        deviation = deviation.replaced(moved - moved.sum(-1, keepdims=True) * limit)
