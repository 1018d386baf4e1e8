"""Finding the mutation rate p with the least mean runtime.

The mean grows without bound as p falls to 0, and is continuous on (0, 1], where it may be inf at 1. So it has a least
value. It may have several local minima, and nothing here assumes that it has one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, cast

import numpy as np
from flint import acb, arb, fmpz_poly

from markov.domains import Wide
from trees.common.balls import precision
from trees.common.containers.arrays import objects
from trees.common.errors import AccuracyError
from trees.common.machine.progress import track
from trees.common.wording.values import Value

if TYPE_CHECKING:
    import sympy

_STEP = 0.5
"""The spacing of the scan, in log(p / (1 - p))."""
_BITS = 256
_REFINING = 20


def proven_minimum(mean: sympy.Expr) -> float:
    """Where a rational function of one symbol is least in (0, 1]; of points that tie to 30 digits, the first."""
    (symbol,) = mean.free_symbols
    top, bottom = (fmpz_poly(list(map(int, part.as_poly(symbol).all_coeffs()[::-1]))) for part in mean.as_numer_denom())
    slope = top.derivative() * bottom - top * bottom.derivative()
    while (poles := slope.gcd(bottom)).degree() > 0:
        slope //= poles
    with precision(_BITS + slope.height_bits()):
        isolated = cast("list[tuple[acb, int]]", slope.complex_roots())  # Its stub omits the multiplicities.
        roots = [root.real for root, _ in isolated if root.imag.is_zero()]
        points = [root for root in roots if not (root < 0 or root > 1)] + ([arb(1)] if bottom(1) else [])
        values = [top(point) / bottom(point) for point in points]
        if any(value.rel_accuracy_bits() < 110 for value in values):
            raise AccuracyError("the critical points of the mean runtime cannot be compared")
        least = min(value.mid() for value in values)
        return min(float(point) for point, value in zip(points, values, strict=True) if value < least + least / 10**30)


def _steps(length: int) -> int:
    """To each side of 1/2, for the rates from about 1/(10 n) to 1 - 1/(10 n)."""
    return math.ceil(math.log(10 * length) / _STEP)


def trials(length: int) -> int:
    """About how many rates a search tries."""
    return 2 * _steps(length) + _REFINING


def scan(mean_at: Callable[[float], Value], length: int) -> dict[float, Value]:
    """The mean at rising rates, the last of which is 1. The scan goes lower for as long as that helps."""
    step = -_steps(length)
    rates = [*(_rate(_STEP * k) for k in range(step, 1 - step)), 1.0]
    means = [mean_at(rate) for rate in track(rates, "Scanning the rates")]
    while means[0] < means[1]:
        step -= 1
        rates.insert(0, _rate(_STEP * step))
        means.insert(0, mean_at(rates[0]))
    return dict(zip(rates, means, strict=True))


def searched_minimum(mean_at: Callable[[float], Value], scanned: Mapping[float, Value]) -> float:
    """The best rate that Brent's method finds in the dips of a scan."""
    from scipy.optimize import minimize_scalar

    rates, logs = list(scanned), np.array([_log(mean) for mean in scanned.values()])
    ends = [math.log(rate / (1 - rate)) for rate in rates[:-1]]
    ends += [2 * ends[-1]] * 2  # In place of the rate 1.
    found = list(zip(logs.tolist(), rates, strict=True))
    for dip in np.flatnonzero((logs[1:] < logs[:-1]) & (logs[1:] <= np.append(logs[2:], math.inf))) + 1:
        bounds = ends[dip - 1], ends[dip + 1]
        best = minimize_scalar(lambda odds: _log(mean_at(_rate(odds))), bounds=bounds, options={"xatol": 1e-6})
        found.append((best.fun, _rate(best.x)))
    return min(found)[1]


def _rate(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def _log(mean: Value) -> float:
    return math.inf if mean == math.inf else float(Wide.of(objects([mean])).log10()[0])
