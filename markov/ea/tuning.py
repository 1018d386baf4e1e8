"""Finding the mutation rate p with the least mean runtime.

The mean grows without bound as p falls to 0, and is continuous on (0, 1], where it may be inf at 1. So it has a least
value. It may have several local minima, and nothing here assumes that it has one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from flint import fmpq, fmpz_poly

from markov.domains import Wide
from trees.common.containers.arrays import objects
from trees.common.machine.progress import track
from trees.common.wording.values import Value

if TYPE_CHECKING:
    import sympy

_STEP = 0.5
"""The spacing of the scan, in log(p / (1 - p))."""
_REFINING = 20


def proven_minimum(mean: sympy.Expr) -> float:
    """Where a rational function of one symbol is least in (0, 1]; of points that tie to 30 digits, the first."""
    (symbol,) = mean.free_symbols
    top, bottom = (fmpz_poly(list(map(int, part.as_poly(symbol).all_coeffs()[::-1]))) for part in mean.as_numer_denom())
    slope = top.derivative() * bottom - top * bottom.derivative()
    points = unit_roots(slope) + ([fmpq(1)] if bottom(1) else [])
    values = [top(point) / bottom(point) for point in points]
    least = min(values)
    return min(float(point) for point, value in zip(points, values, strict=True) if value <= least + least / 10**30)


def unit_roots(polynomial: fmpz_poly) -> list[fmpq]:
    """Each zero in (0, 1), to within 2^-80 of its size.

    By Descartes' rule, q has no zero in (0, 1) if the coefficients of (x + 1)^degree q(1/(x + 1)) never change sign,
    and one if they do so once. Any other interval is halved, and stretched to (0, 1) again.

    >>> [float(root) for root in unit_roots(fmpz_poly([-1, 2]) * fmpz_poly([-1, 3]) ** 2)]
    [0.3333333333333333, 0.5]
    """
    simple, shift = polynomial // polynomial.gcd(polynomial.derivative()), fmpz_poly([1, 1])
    roots, waiting = [], [(simple, fmpq(0), fmpq(1))]
    while waiting:
        q, low, width = waiting.pop()
        signs = [c > 0 for c in fmpz_poly(q.coeffs()[::-1])(shift).coeffs() if c]
        changes = sum(a != b for a, b in pairwise(signs))
        if changes == 1:
            roots.append(low + width * _only_root(q))
        elif changes:
            left = fmpz_poly([c << (q.degree() - power) for power, c in enumerate(q.coeffs())])
            waiting += [(left, low, width / 2), (left(shift), low + width / 2, width / 2)]
            if not left(1):
                roots.append(low + width / 2)
    return sorted(roots)


def _only_root(q: fmpz_poly) -> fmpq:
    """The one simple zero in (0, 1), by bisection."""
    positive_before = next(c for c in q.coeffs() if c) > 0
    low, high = fmpq(0), fmpq(1)
    while (high - low) * 2**80 > low:
        middle = (low + high) / 2
        low, high = (middle, high) if (q(middle) > 0) == positive_before else (low, middle)
    return (low + high) / 2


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
