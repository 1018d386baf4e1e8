"""The one reader of a model's parameters: a number of any library, text, or a formula in symbols."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Generic, Literal, TypeAlias, TypedDict, TypeVar, Unpack, overload

from trees.common.errors import InputError
from trees.common.wording.text import quote
from trees.common.wording.values import Value, is_sympy
from trees.logsum import Exact
from trees.numbers.floats import Rounding, as_meant
from trees.numbers.numerals import parse_rational
from trees.numbers.scalars import as_cost, as_number, exact_cost, public

if TYPE_CHECKING:
    import sympy

Kind: TypeAlias = Literal["rational", "cost", "real", "symbolic"]
Formula: TypeAlias = "Exact | sympy.Expr"
Held = TypeVar("Held", covariant=True)

_DIGITS = 60


class Range(TypedDict, total=False):
    """The ends of a parameter's range: `above` and `below` are open, `least` and `most` are closed."""

    above: Fraction | int
    least: Fraction | int
    below: Fraction | int
    most: Fraction | int


@dataclass(frozen=True)
class Parameter(Generic[Held]):
    """A parameter that has been read."""

    value: Held
    """What it means, which is never a float."""
    given: Value
    """What users get back for it: a float if they gave one."""
    exact: bool
    """False if it was a float, or had to be rounded. Results that rest on it are then floats."""
    radius: float = 0.0
    """The rounding that is left in a cost, for the tests of ties that follow."""


@overload
def read_parameter(
    given: object, name: str, kind: Literal["rational"] = "rational", **ends: Unpack[Range]
) -> Parameter[Fraction]: ...
@overload
def read_parameter(given: object, name: str, kind: Literal["cost"], **ends: Unpack[Range]) -> Parameter[Exact]: ...
@overload
def read_parameter(given: object, name: str, kind: Kind, **ends: Unpack[Range]) -> Parameter[Formula]: ...
def read_parameter(given: object, name: str, kind: Kind = "rational", **ends: Unpack[Range]) -> Parameter[Formula]:
    """A finite real parameter, checked against its range.

    A float means the short decimal or small fraction that rounds to it. Ties turn on a cost, so there it may also
    be off by the rounding that `trees.numbers.floats` allows.

    Args:
        given: What the user gave.
        name: What errors call it.
        kind: What the caller computes with. "rational": a Fraction, to which an irrational number is rounded at
            60 digits. "cost": a Fraction or a `LogSum`. "real": those, or a constant of sympy. "symbolic": those,
            or a formula in symbols that may lie in the range.
        **ends: `above` or `least`, and `below` or `most`.

    >>> read_parameter(1 / 3, "rho", above=0, most=1)
    Parameter(value=Fraction(1, 3), given=0.3333333333333333, exact=False, radius=0.0)
    >>> read_parameter("log(4) / 2", "lam", "cost", above=0).value
    log(2)
    >>> read_parameter("3/2", "mu", above=0, below=1)
    Traceback (most recent call last):
    trees.common.errors.InputError: mu must lie strictly between 0 and 1, not '3/2'
    """
    if isinstance(given, bool):
        raise InputError(f"{name} must be a number, not {given}")
    number = as_cost(given, name) if kind == "cost" else as_number(given, name)
    if is_sympy(number) and not number.is_number and kind != "symbolic":
        raise InputError(f"{name} must be a number, not {quote(given)}")
    if isinstance(number, float):
        for value, radius in _meanings(given, number, kind):
            if _is_inside(value, ends):
                return Parameter(value, number, False, radius)
    elif _is_inside(number, ends):
        return _of_kind(number, kind)
    raise InputError(f"{name} must {_demand(ends)}, not {quote(given)}")


def _meanings(given: object, number: float, kind: Kind) -> list[tuple[Exact, float]]:
    """What a float may mean, the likeliest first, each with the rounding that is left."""
    if math.isinf(number):
        return []
    if kind == "cost":
        return [Rounding.of([given], subtracted).read(number) for subtracted in (True, False)]
    return [(as_meant(number), 0.0)]


def _of_kind(number: Formula, kind: Kind) -> Parameter[Formula]:
    shown = public(number)
    if not is_sympy(shown):
        return Parameter(number, shown, True)
    if kind == "rational":
        return Parameter(parse_rational(str(shown.evalf(_DIGITS, maxn=10_000))), shown, False)
    cost = exact_cost(number) if is_sympy(number) and number.is_number else None
    exact = not any(atom.is_Float for atom in shown.atoms())
    return Parameter(number if cost is None else cost, shown, exact)


def _is_inside(number: Formula, ends: Range) -> bool:
    return (
        ("above" not in ends or _may_be_positive(number - ends["above"]))
        and ("below" not in ends or _may_be_positive(ends["below"] - number))
        and ("least" not in ends or not _is_negative(number - ends["least"]))
        and ("most" not in ends or not _is_negative(ends["most"] - number))
    )


def _may_be_positive(gap: Formula) -> bool:
    return gap.is_positive is not False if is_sympy(gap) and not gap.is_number else bool(gap > 0)


def _is_negative(gap: Formula) -> bool:
    return bool(gap.is_negative if is_sympy(gap) and not gap.is_number else gap < 0)


def _demand(ends: Range) -> str:
    """The range in words."""
    low, high = ends.get("above", ends.get("least")), ends.get("below", ends.get("most"))
    if low is not None and high is not None:
        if "above" in ends and "below" in ends:
            return f"lie strictly between {low} and {high}"
        if "least" in ends and "most" in ends:
            return f"lie between {low} and {high}"
        return f"lie in ({low}, {high}]" if "above" in ends else f"lie in [{low}, {high})"
    if ends.get("above") == 0:
        return "be positive and finite"
    if low is not None:
        return f"be finite and {'above' if 'above' in ends else 'at least'} {low}"
    if high is not None:
        return f"be finite and {'below' if 'below' in ends else 'at most'} {high}"
    return "be a finite number"
