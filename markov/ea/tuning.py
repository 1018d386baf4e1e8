"""Finding the mutation rate p with the least mean runtime.

The mean grows without bound as p falls to 0, and is continuous on (0, 1], where it may be inf at 1. So it has a least
value. It may have several local minima, and nothing here assumes that it has one.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from flint import arb, fmpz_poly

from trees.common.balls import precision
from trees.common.errors import AccuracyError
from trees.common.machine.progress import track

if TYPE_CHECKING:
    import sympy

_STEP = 0.5
"""The spacing of the scan, in log(p / (1 - p))."""
_BITS = 256
REFINING = 20
"""About how many more rates a search tries after its scan."""


def proven_minimum(mean: sympy.Expr) -> float:
    """Where a rational function of one symbol is least in (0, 1]; of points that tie to 30 digits, the first."""
    (symbol,) = mean.free_symbols
    top, bottom = (fmpz_poly(list(map(int, part.as_poly(symbol).all_coeffs()[::-1]))) for part in mean.as_numer_denom())
    slope = top.derivative() * bottom - top * bottom.derivative()
    slope //= slope.gcd((bottom * fmpz_poly([0, -1, 1])) ** 2 * fmpz_poly([0, -1, 1]) ** slope.degree())
    with precision(_BITS + slope.height_bits()):
        roots = [root.real for root, _ in slope.complex_roots() if root.imag.is_zero()]
        points = [root for root in roots if not (root < 0 or root > 1)] + ([arb(1)] if bottom(1) else [])
        values = [top(point) / bottom(point) for point in points]
        if any(value.rel_accuracy_bits() < 110 for value in values):
            raise AccuracyError("the critical points of the mean runtime cannot be compared")
        least = min(value.mid() for value in values)
        return min(float(point) for point, value in zip(points, values, strict=True) if value < least + least / 10**30)


def scan(length: int) -> list[float]:
    """The log-odds at which a search begins: the rates from about 1/(10 n) to 1 - 1/(10 n)."""
    steps = math.ceil(math.log(10 * length) / _STEP)
    return [step * _STEP for step in range(-steps, steps + 1)]


def rate_of(odds: float) -> float:
    """The rate with these log-odds."""
    return 1 / (1 + math.exp(-odds))


def searched_minimum(log_mean: Callable[[float], float], length: int) -> tuple[float, list[float]]:
    """The best rate that a scan and Brent's method in each of its dips find, and the rates of the scan."""
    from scipy.optimize import minimize_scalar

    points = scan(length)
    values = [log_mean(rate_of(odds)) for odds in track(points, "Scanning the rates")]
    while values[0] < values[1]:
        points.insert(0, points[0] - _STEP)
        values.insert(0, log_mean(rate_of(points[0])))
    found = [(log_mean(1.0), 1.0), *zip(values, map(rate_of, points), strict=True)]
    rates = sorted(rate for _, rate in found)
    padded, ends = np.array([math.inf, *values, math.inf]), [points[0], *points, 3 * points[-1]]
    for dip in np.flatnonzero((padded[1:-1] < padded[:-2]) & (padded[1:-1] <= padded[2:])):
        bounds = ends[dip], ends[dip + 2]
        best = minimize_scalar(lambda odds: log_mean(rate_of(odds)), bounds=bounds, options={"xatol": 1e-6})
        found.append((best.fun, rate_of(best.x)))
    return min(found)[1], rates
