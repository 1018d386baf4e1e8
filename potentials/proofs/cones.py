"""Polyhedral cones of points, held as their extreme rays, and the orders of the genotypes that give the first ones."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations
from operator import mul
from typing import TypeAlias

from potentials.parametric.polytopes import divide
from potentials.proofs.questions import Model, Point, Ratios, as_point

Order: TypeAlias = tuple[int, ...]
"""The genotypes, from the fittest down."""


def dot(form: Sequence[int], point: Point) -> int:
    return sum(map(mul, form, point))


def added(points: Iterable[Point]) -> Point:
    return as_point([sum(column) for column in zip(*points, strict=True)])


def towards(ray: Point, inside: Point, weight: int) -> Point:
    """A point between the two, some `weight` times nearer to `ray`."""
    scale = weight * -(-max(inside) // max(ray))
    return as_point([scale * a + b for a, b in zip(ray, inside, strict=True)])


def classes_of_orders(model: Model) -> list[Order]:
    """One order of each class under the symmetries. They are shuffled, so that failures do not all come last."""
    symmetries, seen, orders = model.symmetries(), set[Order](), []
    for rest in permutations(range(1, model.kinds)):
        order = (0, *rest)
        if order not in seen:
            orders.append(order)
            seen.update(tuple(symmetry[i] for i in order) for symmetry in symmetries if symmetry[0] == 0)
    stream = random.Random(0)
    return sorted(orders, key=lambda _: stream.random())


def ratio_walls(order: Order, ratios: Ratios) -> list[Point]:
    """The forms lambda - low*Delta and high*Delta - lambda, of those that an admitted point makes positive."""
    Delta = [(i == order[0]) - (i == order[-1]) for i in range(len(order))]
    walls = [] if ratios.single else [as_point([*(-ratios.low * a for a in Delta), 1])]
    if walls and ratios.high is not None:
        walls.append(as_point([*(ratios.high * a for a in Delta), -1]))
    return walls


@dataclass(frozen=True)
class Cone:
    """`rays` gives each extreme ray a bit for every one of the `walls` on which it lies."""

    rays: dict[Point, int]
    walls: int

    @classmethod
    def of(cls, order: Order, ratios: Ratios) -> Cone:
        """The closure of the admitted points whose log-fitness falls along `order` to 0."""
        genotypes = range(len(order))
        walls = [tuple((k == i) - (k == j) for k in range(len(order) + 1)) for i, j in pairwise(order)]
        walls += ratio_walls(order, ratios)
        rays = [ray for top in genotypes for ray in ratios.corners([int(i in order[:top]) for i in genotypes])]
        return cls({ray: sum(1 << k for k, wall in enumerate(walls) if not dot(wall, ray)) for ray in rays}, len(walls))

    def centre(self) -> Point:
        """A point inside, to which the rays contribute about equally."""
        longest = max(map(max, self.rays))
        return added(tuple(longest // max(ray) * a for a in ray) for ray in self.rays)

    def cut(self, form: Point) -> tuple[Cone, Cone]:
        """The parts where `form` is at least 0 and at most 0, by a step of the double description method."""
        heights = {ray: dot(form, ray) for ray in self.rays}

        def crossing(high: Point, low: Point) -> Point:
            return as_point([heights[high] * b - heights[low] * a for a, b in zip(high, low, strict=True)])

        fewest = len(form) - 4  # An edge lies on all but two of a cone's dimensions, and two coordinates may be bound.
        above, below = divide(self.rays, heights, self.walls, fewest, crossing)
        return Cone(above, self.walls + 1), Cone(below, self.walls + 1)
