"""Matrices of flint balls, which certify what floats lose to cancellation. All work at the current precision."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from flint import arb, arb_mat

from markov.matrix import Matrix, Numbers, dense
from markov.wide import Wide
from trees.common.balls import precision

MOST_BITS = 2**17


def precisions() -> Iterator[int]:
    """128, 256, ... bits."""
    return (2**power for power in range(7, MOST_BITS.bit_length()))


def to_balls(values: Numbers) -> list[Any]:
    """Rationals or floats of any size, in a flat list."""
    if isinstance(values, np.ndarray):
        return [arb(value) for value in values.ravel().tolist()]
    parts = zip(values.mantissa.ravel().tolist(), values.exponent.ravel().tolist(), strict=True)
    return [arb((int(mantissa * 2**53), exponent - 53)) if mantissa else arb(0) for mantissa, exponent in parts]


def stochastic_balls(rows: Matrix) -> Any:
    """The rows, each divided by its sum, which in floats is 1 only up to rounding."""
    flat, width = to_balls(dense(rows)), rows.shape[1]
    listed = [flat[start : start + width] for start in range(0, len(flat), width)]
    return arb_mat([[value / whole for value in row] for row, whole in zip(listed, map(sum, listed), strict=True)])


def to_wide(balls: Iterable[Any]) -> Wide:
    """The midpoints. Unlike input, they may have any exponent: those below -2^57 are cut off there."""
    with precision(64):
        parts = [tuple(map(int, (+ball).mid().man_exp())) for ball in balls]
    return Wide.scaled([float(mantissa) for mantissa, _ in parts], [max(power, -(2**57)) for _, power in parts])


def relative_error(ball: Any) -> float:
    """The radius over the midpoint; 0 for an exact ball."""
    return 0.0 if ball.is_exact() else float(ball.rad() / abs(ball.mid()))


def right_to(ball: Any, relative: float) -> bool:
    """Whether the radius is within `relative` times the midpoint."""
    return bool(ball.is_finite() and ball.rad() <= abs(ball.mid()) * relative)
