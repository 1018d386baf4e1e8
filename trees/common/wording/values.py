"""The types of what users hand in and get back, and how each is recognised."""

from __future__ import annotations

import numbers
import sys
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, Union

from flint import fmpq, fmpz

if TYPE_CHECKING:
    import mpmath
    import numpy as np
    import pandas
    import scipy.sparse
    import sympy

Number: TypeAlias = Union[int, float, Fraction, Decimal, str, "np.integer", "np.floating", "sympy.Expr"]
"""What users give for a number. Text may be a fraction, a decimal or a formula."""

Value: TypeAlias = Union[Fraction, float, "sympy.Expr", "mpmath.mpf"]
"""What users get: a Fraction if it is rational, a formula if it is otherwise exact, and else a float of any size."""

Rational: TypeAlias = Union[int, Fraction, numbers.Rational, fmpz, fmpq, "sympy.Rational"]
"""An integer or a fraction of any library."""


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance`, without loading a heavy library for the question."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_sympy(value: object) -> TypeGuard[sympy.Expr]:
    """Whether `value` is a sympy object."""
    return is_instance(value, "sympy", "Basic")


def is_mpf(value: object) -> TypeGuard[mpmath.mpf]:
    """Whether `value` is a float of mpmath, which has any exponent."""
    return is_instance(value, "mpmath", "mpf")


def is_scipy(value: object) -> TypeGuard[scipy.sparse.sparray]:
    """Whether `value` is a sparse matrix of scipy."""
    return is_instance(value, "scipy.sparse", "sparray") or is_instance(value, "scipy.sparse", "spmatrix")


def is_frame(value: object) -> TypeGuard[pandas.DataFrame]:
    """Whether `value` is a DataFrame of pandas."""
    return is_instance(value, "pandas", "DataFrame")


def is_rational(value: object) -> TypeGuard[numbers.Rational | fmpq | fmpz]:
    """Whether `value` is an integer or a fraction of any library."""
    return isinstance(value, numbers.Rational | fmpq | fmpz) and not isinstance(value, bool)


def is_number(value: object) -> bool:
    """Whether `value` is a number or a formula of any library."""
    if isinstance(value, bool):
        return False
    return isinstance(value, numbers.Number | fmpq | fmpz) or is_mpf(value) or is_sympy(value)
