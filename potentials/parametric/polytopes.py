"""Closed convex sets of parameters, held both by their walls and by their corners, in exact arithmetic.

A wall has rational slopes, and its constant may hold logarithms. So a corner may hold logarithms too, but every edge
has a rational direction. A set may be flat, or unbounded; it then has directions among its corners.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeVar

from trees.logsum import Exact, LogSum, coprime_base, powers_on

ZERO, ONE = Fraction(0), Fraction(1)

P = TypeVar("P")


class Point(NamedTuple):
    """A value for each symbol. One that is not `finite` is a direction."""

    values: tuple[Exact, ...]
    finite: bool = True


@dataclass(frozen=True)
class Form:
    """An affine function of the symbols. As a wall, it stands for the side where it is at least 0."""

    slopes: tuple[Fraction, ...]
    constant: Exact = ZERO

    def __call__(self, point: Point) -> Exact:
        """Its value at a point, or its growth in a direction."""
        terms = (slope * value for slope, value in zip(self.slopes, point.values, strict=True) if slope)
        return sum(terms, self.constant if point.finite else ZERO)

    def __add__(self, other: Form) -> Form:
        slopes = tuple(a + b for a, b in zip(self.slopes, other.slopes, strict=True))
        return Form(slopes, self.constant + other.constant)

    def __mul__(self, factor: Fraction | int) -> Form:
        return Form(tuple(slope * factor for slope in self.slopes), self.constant * factor)

    def __neg__(self) -> Form:
        return self * -1

    def __sub__(self, other: Form) -> Form:
        return self + -other

    def reduced(self) -> Form:
        """The same wall with coprime whole slopes."""
        common = math.gcd(*(slope.numerator for slope in self.slopes)) or 1
        return self * Fraction(math.lcm(*(slope.denominator for slope in self.slopes)), common)


def total(forms: Iterable[Form], symbols: int) -> Form:
    """The sum of forms in so many symbols."""
    return sum(forms, Form((ZERO,) * symbols))


def divide(
    corners: Mapping[P, int], heights: Mapping[P, Exact | int], wall: int, fewest: int, crossing: Callable[[P, P], P]
) -> tuple[dict[P, int], dict[P, int]]:
    """A step of the double description method: the corners of the parts where the height is >= 0, and <= 0.

    Each corner has a bit for every wall on which it lies, and `wall` is the number of the new one. An edge lies on at
    least `fewest` walls, and `crossing(high, low)` is its point of height 0.
    """
    bit = 1 << wall
    above = {corner: walls for corner, walls in corners.items() if heights[corner] > 0}
    below = {corner: walls for corner, walls in corners.items() if heights[corner] < 0}
    level = {corner: walls | bit for corner, walls in corners.items() if heights[corner] == 0}
    for high, first in above.items():
        for low, second in below.items():
            shared = first & second
            if shared.bit_count() >= fewest and sum(shared & ~walls == 0 for walls in corners.values()) == 2:
                level[crossing(high, low)] = shared | bit
    return above | level, below | level


@dataclass(frozen=True, eq=False)
class Polytope:
    """Where all `walls` are at least 0. `corners` gives each a bit for every wall on which it lies.

    The first wall is the constant 1, on which just the directions lie.
    """

    walls: tuple[Form, ...]
    corners: Mapping[Point, int]

    @classmethod
    def box(cls, ranges: Sequence[tuple[Exact | None, Exact | None]]) -> Polytope:
        """The product of ranges, in each of which one end may be None for no end."""
        walls, directions = [Form((ZERO,) * len(ranges), ONE)], []
        for k, (low, high) in enumerate(ranges):
            for end, sign in ((low, 1), (high, -1)):
                inward = tuple(Fraction(sign * (i == k)) for i in range(len(ranges)))
                if end is not None:
                    walls.append(Form(inward, end * -sign))
                    if low is None or high is None:
                        directions.append(Point(inward, finite=False))
        ends = ([end for end in pair if end is not None] for pair in ranges)
        corners = [*map(Point, product(*ends)), *directions]
        return cls(tuple(walls), {c: sum(1 << k for k, wall in enumerate(walls) if wall(c) == 0) for c in corners})

    def centre(self) -> Point:
        """A point inside it, or for a flat set, inside it as seen within its own span."""
        share = Fraction(1, sum(corner.finite for corner in self.corners))
        parts = ([value * share if corner.finite else value for value in corner.values] for corner in self.corners)
        return Point(tuple(sum(column, ZERO) for column in zip(*parts, strict=True)))

    @cached_property
    def facets(self) -> list[Form]:
        """The walls but those that touch too few corners to matter, the latest first."""
        touched = [{c for c, walls in self.corners.items() if walls >> k & 1} for k in range(len(self.walls))]
        proper = [corners for corners in touched if len(corners) < len(self.corners)]
        pairs = zip(reversed(self.walls), reversed(touched), strict=True)
        return [wall for wall, corners in pairs if not any(corners < other for other in proper)]

    def __contains__(self, point: Point) -> bool:
        return all(wall(point) >= 0 for wall in self.facets)

    def obeys(self, wall: Form) -> bool:
        """Whether `wall` is at least 0 on all of it."""
        return all(wall(corner) >= 0 for corner in self.corners)

    def __and__(self, wall: Form) -> Polytope:
        """The part where `wall` is at least 0, which must not be empty."""
        heights = {corner: wall(corner) for corner in self.corners}
        if all(height >= 0 for height in heights.values()):
            return self

        def crossing(high: Point, low: Point) -> Point:
            start, end = (high, low) if high.finite else (low, high)
            step, rise = end.values, heights[end]
            if end.finite:
                step, rise = tuple(b - a for a, b in zip(start.values, step, strict=True)), rise - heights[start]
            values = (a - heights[start] * _ratio(d, rise) for a, d in zip(start.values, step, strict=True))
            return Point(tuple(values), start.finite)

        corners, _ = divide(self.corners, heights, len(self.walls), len(wall.slopes) - 1, crossing)
        return Polytope((*self.walls, wall.reduced()), corners)

    def faces(self) -> list[Polytope]:
        """Its largest proper faces."""
        finite = [corner for corner in self.corners if corner.finite]
        walls = (wall for wall in self.facets if not self.obeys(-wall))
        return [self & -wall for wall in walls if any(wall(corner) == 0 for corner in finite)]


def _ratio(a: Exact, b: Exact) -> Fraction:
    """a/b, which is known to be rational."""
    if not isinstance(a, LogSum):
        return ZERO if isinstance(b, LogSum) else a / b
    assert isinstance(b, LogSum)
    atoms = coprime_base(base for base, _ in (*a.logs, *b.logs))
    top, bottom = (sum((w * powers_on(base, atoms).get(atoms[0], 0) for base, w in x.logs), ZERO) for x in (a, b))
    return top / bottom
