"""The value of a formula in ball arithmetic, at whatever precision its cancellations need."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

from flint import arb

from trees.common.balls import precision
from trees.common.errors import AccuracyError, InputError
from trees.common.numbers import to_fmpq, to_fraction
from trees.common.text import quote
from trees.logsum import LogSum

ACCURATE_BITS = 64
MOST_BITS = 2**22

_FUNCTIONS = {"exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma"}
_OF_SEVERAL = {"Min": arb.min, "Max": arb.max}


def enclose(value: Any, symbols: Mapping[Any, Any] | None = None) -> Any:
    """A ball around a number or a sympy expression, with 64 bits right. `symbols` gives each symbol's exact value."""
    return refine(lambda: ball(value, symbols or {}), quote(value))


def refine(compute: Callable[[], Any], what: str) -> Any:
    """Repeat `compute` at a rising precision until its ball has 64 bits right."""
    bits = 2 * ACCURATE_BITS
    while bits <= MOST_BITS:
        with precision(bits):
            result = compute()
        if result.is_finite() and result.rel_accuracy_bits() >= ACCURATE_BITS:
            return result
        bits *= 4
    raise AccuracyError(f"{what} has no real value here, or cancels in more than {MOST_BITS:,} bits")


def ball(value: Any, symbols: Mapping[Any, Any]) -> Any:
    """A ball around `value` at the current precision."""
    if isinstance(value, float):
        return arb(value)
    if isinstance(value, LogSum):
        return value.ball()
    if isinstance(value, Fraction) or value.is_Rational:
        return arb(to_fmpq(to_fraction(value)))
    if value in symbols:
        return ball(symbols[value], {})
    arguments = [ball(argument, symbols) for argument in value.args]
    name = type(value).__name__
    if value.is_Add:
        return sum(arguments)
    if value.is_Mul:
        return math.prod(arguments)
    if value.is_Pow:
        return arguments[0] ** arguments[1]
    if name in _FUNCTIONS:
        return getattr(arguments[0], name)()
    if name in _OF_SEVERAL:
        return reduce(_OF_SEVERAL[name], arguments)
    if name == "Abs":
        return abs(arguments[0])
    if name in ("Exp1", "Pi"):
        return arb.const_e() if name == "Exp1" else arb.pi()
    if value.args:
        raise InputError(f"{quote(value)} cannot be evaluated, as {name} is not among the known functions")
    raise InputError(f"{quote(value)} has no numerical value: substitute a number for it first")
