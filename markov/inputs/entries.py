"""From users' values to an `Array` in the narrowest number system that loses nothing.

All entries rational: exact. Some formula among them: a field of rational functions. Otherwise floats, wide if need be.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from markov.domains import RATIONALS, Array, FloatArray, Wide, into_field, narrowed
from markov.domains.functions import checked_formula
from trees.common.containers.arrays import objects
from trees.common.errors import InputError
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value, is_mpf, is_sympy
from trees.numbers.scalars import as_number, public

Raw: TypeAlias = NDArray[np.generic]
"""Users' values as they came."""

EPSILON = float(np.finfo(float).eps)
_FLOATS = {float, np.float64, np.float32, np.float16}


def require_non_negative(values: Array, place: Callable[[int], str]) -> None:
    """Refuse a negative or NaN entry among plain floats. `read_numbers` has checked the other kinds."""
    if isinstance(values, FloatArray) and not values.raw.min(initial=0) >= 0:
        first = int(np.argmin(values.raw.ravel() >= 0))
        _checked(values.raw.flat[first], place(first))


def read_numbers(raw: Raw, place: Callable[[int], str]) -> tuple[Array, float]:
    """A copy of a vector of non-negative numbers, and their rounding unit. `place(k)` names entry k in messages."""
    if raw.dtype.kind == "f" and raw.dtype.itemsize <= 8:
        return FloatArray(raw.astype(np.float64)), _epsilon(raw)
    listed = raw.tolist()
    kinds = set(map(type, listed))
    epsilon = max([EPSILON, *(float(np.finfo(kind).eps) for kind in kinds & _FLOATS)])
    if kinds & _FLOATS and kinds <= _FLOATS | {int} and all(abs(v) < 2**1000 for v in listed if type(v) is int):
        return FloatArray(np.array(listed, dtype=np.float64)), epsilon
    if kinds <= {int, Fraction} and (rationals := _rationals(listed)) is not None:
        return rationals, epsilon
    values = [
        v if type(v) in (int, Fraction) and v.numerator >= 0 else _checked(v, place(k)) for k, v in enumerate(listed)
    ]
    if set(map(type, values)) <= {int, Fraction} and (rationals := _rationals(values)) is not None:
        return rationals, epsilon
    formulas = [value for value in values if is_sympy(value)]
    if formulas and (any(value.free_symbols for value in formulas) or not any(map(_is_float, values))):
        return into_field(values), epsilon
    return narrowed(Wide.of(objects(values))), epsilon


def read_logarithms(raw: Raw, place: Callable[[int], str]) -> tuple[Array, float]:
    """The same from natural logarithms, with -inf for 0."""
    epsilon = max(_epsilon(raw), EPSILON) if raw.dtype.kind == "f" else EPSILON
    if (raw.dtype.kind in "fiu" and raw.dtype.itemsize <= 8) or set(map(type, raw)) <= {float, np.float64}:
        logs, rests = raw.astype(np.float64, copy=False), 0.0
    else:
        logs, rests = np.array([_logarithm(value, place(k)) for k, value in enumerate(raw)]).T
    if not (finite := logs < np.inf).all():
        first = int(np.argmin(finite))
        raise InputError(f"the logarithm of {place(first)} is {'NaN' if np.isnan(logs[first]) else '+inf'}")
    return narrowed(Wide.from_log(logs, rests)), epsilon


def _epsilon(floats: Raw) -> float:
    return float(np.spacing(np.ones(1, floats.dtype))[0])


def is_zero_entry(value: object) -> bool:
    """Whether a user's value is 0. What is no number at all is refused later, with its place."""
    if isinstance(value, float | int | Fraction):
        return not value
    return isinstance(value, Hashable) and not isinstance(value, tuple) and _is_zero_in_disguise(value)


@lru_cache(maxsize=1024, typed=True)
def _is_zero_in_disguise(value: Hashable) -> bool:
    try:
        number = _checked(value, "")
        return bool((number.cancel() if is_sympy(number) else number) == 0)
    except InputError:
        return False


def _logarithm(value: Number, place: str) -> tuple[float, float]:
    """The nearest float, and what it leaves over: that rest is a relative error of the probability."""
    if isinstance(value, str) and value.strip().lower() in ("-inf", "-oo"):
        return -math.inf, 0.0
    try:
        number = public(as_number(value, f"the logarithm of {place}"))
        if is_sympy(number):
            number = number.evalf(40, maxn=100_000)
        elif isinstance(number, float) and not isinstance(value, str | Decimal):
            number = value  # Long floats of numpy, mpmath and sympy have more digits.
        near = float(number)
        if not math.isfinite(near):
            return near, 0.0
        return near, float(number - (Fraction(near) if isinstance(number, Fraction) else near))
    except (TypeError, OverflowError):
        raise InputError(
            f"the logarithm of {place} must be a number in the range of floats, not {quote(value)}"
        ) from None


def _rationals(values: Sequence[Value]) -> Array | None:
    """ints and Fractions as flint's rationals, unless one is negative."""
    ratios = [value.as_integer_ratio() for value in values]
    if min(ratios, default=(0, 1))[0] < 0:
        return None
    zero = fmpq(0)
    return RATIONALS.wrap(objects([fmpq(top, bottom) if top else zero for top, bottom in ratios]))


def _is_float(value: Value) -> bool:
    return not (isinstance(value, int | Fraction) or is_sympy(value))


def _checked(value: Number, what: str) -> Value:
    """One entry as a Fraction, a float, a formula, or an `mpmath.mpf` of any size."""
    if is_sympy(value) and value.is_Float:
        value = value.num
    if isinstance(value, np.longdouble) and np.isfinite(value):
        import mpmath

        mantissa, exponent = np.frexp(value)
        value = mpmath.ldexp(float(mantissa), int(exponent))
    number: Value = value if is_mpf(value) and value == value else public(as_number(value, what))
    if is_sympy(number):
        return checked_formula(number, what)
    if number < 0:
        raise InputError(f"{what} is negative: {quote(value)}")
    if number == math.inf:
        raise InputError(f"{what} is infinite")
    return number
