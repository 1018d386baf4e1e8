"""The types of the numbers that users hand in and get back."""

from __future__ import annotations

import numbers
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias, Union

from flint import fmpq, fmpz

from trees.common.wording.text import is_mpf, is_sympy

if TYPE_CHECKING:
    import mpmath
    import numpy as np
    import sympy

Number: TypeAlias = Union[int, float, Fraction, Decimal, str, "np.integer", "np.floating", "sympy.Expr"]
"""What users give for a number. Text may be a fraction, a decimal or a formula."""

Value: TypeAlias = Union[Fraction, float, "sympy.Expr", "mpmath.mpf"]
"""What users get: a Fraction if it is rational, a formula if it is otherwise exact, and else a float of any size."""

Rational: TypeAlias = Union[int, Fraction, numbers.Rational, fmpz, fmpq, "sympy.Rational"]
"""An integer or a fraction of any library."""


def is_number(value: object) -> bool:
    """Whether `value` is a number or a formula of any library."""
    if isinstance(value, bool):
        return False
    return isinstance(value, numbers.Number | fmpq | fmpz) or is_mpf(value) or is_sympy(value)
