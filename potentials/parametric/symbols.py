"""Symbols with their bounds, and the reading of costs that are affine in them but for Min and Max."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, TypeAlias

from potentials.parametric.polytopes import ZERO, Form, Point, Polytope, total
from trees.common.errors import AccuracyError, InputError, TooLargeError, located
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, is_sympy
from trees.logsum import Exact
from trees.numbers.floats import Rounding
from trees.numbers.scalars import as_cost, public

if TYPE_CHECKING:
    import sympy

MOST_SYMBOLS = 6

Name: TypeAlias = "sympy.Symbol | str"
Bounds: TypeAlias = Mapping[Name, tuple[Number, Number]]
Bent: TypeAlias = Callable[[Polytope], Form]
"""A piecewise-affine function. It gives its form on a cell, or raises the `Kink` at which to cut the cell."""


class Kink(Exception):
    """`wall` changes its sign inside the cell."""

    def __init__(self, wall: Form) -> None:
        self.wall = wall


def compare(cell: Polytope, first: Form, second: Form) -> int:
    """1 if `first` is at least `second` on all of `cell`, and else -1 if it is at most that."""
    difference = first - second
    if cell.obeys(difference):
        return 1
    if cell.obeys(-difference):
        return -1
    raise Kink(difference)


class Symbols:
    """The parameters, in the order of their bounds, and the `box` that these span. Symbols go by their names."""

    def __init__(self, bounds: Bounds) -> None:
        import sympy

        if not isinstance(bounds, Mapping) or not bounds:
            raise InputError(f"the bounds must be a dictionary such as {{a: (0, 2)}}, not {quote(bounds)}")
        if len(bounds) > MOST_SYMBOLS:
            raise TooLargeError(f"there are {len(bounds)} symbols, and the limit is {MOST_SYMBOLS}: fix some of them")
        for name in bounds:
            if not isinstance(name, str | sympy.Symbol):
                raise InputError(f"each key of the bounds must be a sympy symbol or its name, not {quote(name)}")
        self.symbols = tuple(sympy.Symbol(name) if isinstance(name, str) else name for name in bounds)
        self.names = [symbol.name for symbol in self.symbols]
        if len(set(self.names)) < len(bounds):
            raise InputError(f"two symbols of the bounds have the same name: {listing(self.names)}")
        self.ranges = [_range(name, ends) for name, ends in zip(self.names, bounds.values(), strict=True)]
        self.box = Polytope.box(self.ranges)

    def __len__(self) -> int:
        return len(self.symbols)

    def constant(self, value: Exact) -> Form:
        """The form that is `value` everywhere."""
        return Form((ZERO,) * len(self), value)

    def point(self, values: Mapping[Name, Number]) -> Point:
        """The point with these values, which must lie within the bounds."""
        named = {str(name): value for name, value in values.items()}
        if named.keys() != set(self.names):
            raise InputError(f"give a value for each of {listing(self.names)}, and for nothing else")
        point = Point(tuple(_exact(named[name], name) for name in self.names))
        if point not in self.box:
            raise InputError(f"{quote(named)} lies outside the bounds")
        return point

    def read(self, value: Number, what: str) -> Bent:
        """A number, a sympy expression or its text. `what` names it in errors."""
        from trees.numbers.expressions import parse_in_symbols

        with located(what):
            return self._bent(parse_in_symbols(value, self.symbols) if isinstance(value, str) else value)

    def _bent(self, value: sympy.Expr) -> Bent:
        import sympy

        if not (is_sympy(value) and (value.free_symbols or value.has(sympy.Min, sympy.Max, sympy.Float))):
            constant = self.constant(_exact(value, "a number"))
            return lambda cell: constant
        if value.is_Float:
            return self._bent(float(value))
        if value.is_Symbol:
            if value.name not in self.names:
                raise InputError(f"the symbol {quote(value.name)} has no bounds")
            symbol = Form(tuple(Fraction(name == value.name) for name in self.names))
            return lambda cell: symbol
        if value.is_Add:
            terms = list(map(self._bent, value.args))
            return lambda cell: total((term(cell) for term in terms), len(self))
        if isinstance(value, sympy.Abs):
            return self._extreme([value.args[0], -value.args[0]], 1)
        if isinstance(value, sympy.Min | sympy.Max):
            return self._extreme(value.args, 1 if isinstance(value, sympy.Max) else -1)
        number, rest = value.as_coeff_Mul() if value.is_Mul else (1, value)
        factor = _exact(number, "a factor")
        if rest == value or not isinstance(factor, Fraction):
            raise InputError(
                f"{quote(value)} is not affine: a cost may hold sums, rational multiples of symbols, Min, Max and Abs"
            )
        scaled = self._bent(rest)
        return lambda cell: scaled(cell) * factor

    def _extreme(self, arguments: Sequence[sympy.Expr], sign: int) -> Bent:
        parts = list(map(self._bent, arguments))
        return lambda cell: reduce(lambda a, b: a if compare(cell, a, b) == sign else b, [part(cell) for part in parts])

    def inequalities(self, walls: Sequence[Form]) -> list[sympy.Rel]:
        """Each wall with its positive terms on one side. Two opposite walls make an equation."""
        import sympy

        found = []
        for k, wall in enumerate(walls):
            if -wall in walls[:k]:
                continue
            flipped = next(slope for slope in wall.slopes if slope) < 0
            form = -wall if flipped else wall
            terms = list(zip(form.slopes, self.symbols, strict=True))
            left = sympy.Add(*(slope * symbol for slope, symbol in terms if slope > 0))
            right = sympy.Add(*(-slope * symbol for slope, symbol in terms if slope < 0), public(-form.constant))
            if len(left.free_symbols) == 1 and right.is_number:
                factor, left = left.as_coeff_Mul()
                right /= factor
            relation = sympy.Eq if -wall in walls else sympy.Le if flipped else sympy.Ge
            found.append(relation(left, right, evaluate=False))
        return found


def _exact(value: Number, what: str) -> Exact:
    cost = as_cost(value, what)
    if isinstance(cost, float) and math.isinf(cost):
        raise InputError(f"{what} must be finite, not {quote(value)}")
    meant, radius = Rounding.of([value]).read(cost)
    if radius:
        raise AccuracyError(f"exact boundaries need exact numbers: give {quote(value)} as a Fraction or as text")
    return meant


def _range(name: str, ends: tuple[Number, Number]) -> tuple[Exact | None, Exact | None]:
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise InputError(f"the bounds of {name} must be a pair (low, high), not {quote(ends)}")
    what = f"a bound of {name}"
    low, high = (
        None if as_cost(end, what) == endless else _exact(end, what)
        for end, endless in zip(ends, (-math.inf, math.inf), strict=True)
    )
    if low is None and high is None:
        raise InputError(f"at least one bound of {name} must be finite")
    if low is not None and high is not None and low >= high:
        raise InputError(f"the lower bound of {name} must be below the upper one, not {quote(tuple(ends))}")
    return low, high
