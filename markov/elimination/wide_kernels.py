"""The compiled loops of the table with wide exponents."""

from typing import Any

from markov.kernel_tools import normalised, power_of_two
from markov.wide import ZERO_EXPONENT
from trees.common.jit import helper, kernel


@helper
def _add_multiple(Cm: Any, Ce: Any, mantissa: float, exponent: int, Bm: Any, Be: Any) -> None:
    """C += mantissa * 2**exponent * B, for vectors."""
    if mantissa > 0:
        for j in range(len(Cm)):
            unit = Be[j] + exponent
            top = max(Ce[j], unit)
            total = Cm[j] * power_of_two(Ce[j] - top) + mantissa * Bm[j] * power_of_two(unit - top)
            Cm[j], Ce[j] = normalised(total, top)


@kernel
def leaf(mantissas: Any, exponents: Any, start: int, stop: int) -> None:
    """Eliminate these states from each other's rows."""
    for s in range(start, stop):
        Um, Ue = mantissas[s, s + 1 :], exponents[s, s + 1 :]
        top, total, lost = ZERO_EXPONENT, 0.0, 0.0
        for y in range(len(Um)):
            top = max(top, Ue[y])
        for y in range(len(Um)):
            term = Um[y] * power_of_two(Ue[y] - top)
            larger, smaller = max(total, term), min(total, term)
            total += term
            lost += smaller - (total - larger)
        pivot, unit = normalised(total + lost, top)
        mantissas[s, s], exponents[s, s] = pivot, unit
        for y in range(len(Um)):
            Um[y], Ue[y] = normalised(Um[y] / pivot, Ue[y] - unit)
        for x in range(s + 1, stop):
            _add_multiple(mantissas[x, s + 1 :], exponents[x, s + 1 :], mantissas[x, s], exponents[x, s], Um, Ue)


@kernel
def pass_on(Xm: Any, Xe: Any, Tm: Any, Te: Any, divide: bool) -> None:
    """`wide.pass_on` for a small triangle, with X transposed so that the loops run along its many rows."""
    for s in range(len(Xm)):
        mantissas, exponents = Xm[s], Xe[s]
        if divide:
            for j in range(len(mantissas)):
                mantissas[j], exponents[j] = normalised(mantissas[j] / Tm[s, s], exponents[j] - Te[s, s])
        for y in range(s + 1, len(Xm)):
            _add_multiple(Xm[y], Xe[y], Tm[s, y], Te[s, y], mantissas, exponents)
