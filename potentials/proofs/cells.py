"""Deciding a claim on the cone of one order of the fitness values.

The claim is a list of inequalities between V-bar or W, which are concave on the cone. The left side of each, its
*goal*, is at most the linear cost of any one tree or path. If that cost meets the inequality on the rays of a cell, it
does so on all of it. If not, the cell is cut where that tree and a better one cost the same.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, permutations, product
from typing import NamedTuple, TypeAlias, TypedDict

from potentials.proofs.cones import Cone, Order, added, dot, ratio_walls, towards
from potentials.proofs.costs import Goal, OutOfReach, costs_of
from potentials.proofs.questions import Point, Question, as_point

MOST_RAYS, MOST_WALLS = 1000, 150


class Cut(TypedDict):
    """A cell in two parts: where the linear form `cut` is at least 0, and where it is at most 0."""

    cut: Point
    above: Cell
    below: Cell


Cell: TypeAlias = Cut | list[str]
"""A cut, or the paths that prove the claim on the whole cell."""


class Finding(NamedTuple):
    """The `cells` of each goal if the claim is proved, or a point of `failure`, or neither."""

    cells: list[Cell] | None = None
    failure: Point | None = None


class _Sides(NamedTuple):
    """The inequalities of a goal at one point: its `value` may exceed none of the `bounds`, nor so their `least`."""

    value: int
    bounds: list[int]
    least: int


class _Refuted(Exception):
    def __init__(self, point: Point) -> None:
        self.point = point


def decide_cone(question: Question, cuts: int, order: Order) -> Finding:
    """Decide the claim where fitness falls along `order`, with at most so many cuts."""
    cone = Cone.of(order, question.ratios)
    goals = [order[:1]]
    if question.part in ("energy_identity", "potential"):
        goals = list(permutations(range(len(order)), 2 if question.part == "potential" else 1))
    allowance = iter(range(cuts))  # The goals share it, and each cut takes one item.
    try:
        provers = [_Prover(question, order, goal, allowance) for goal in goals]
        for prover in provers:
            prover.try_rays(cone)
        return Finding(cells=[prover.cells(cone) for prover in provers])
    except _Refuted as refuted:
        return Finding(failure=refuted.point)
    except OutOfReach:
        return Finding()


def failure_near(question: Question, ray: Point, cone: Cone) -> Point:
    """A point inside the cone at which the claim fails, given that one of its inequalities is broken on `ray`."""
    costs, centre = costs_of(question.model), cone.centre()
    nearer = (towards(ray, centre, 2**power) for power in count())
    return next(point for point in nearer if not costs.holds(question.part, point))


class _Prover:
    """Proves the inequalities of one goal."""

    def __init__(self, question: Question, order: Order, goal: Goal, allowance: Iterator[int]) -> None:
        self._question, self._order, self._goal, self._allowance = question, order, goal, allowance
        self._costs = costs_of(question.model)
        self._strict = ratio_walls(order, question.ratios)
        self._known: dict[Point, _Sides] = {}

    def _sides(self, point: Point) -> _Sides:
        if point not in self._known:
            value, bounds = self._inequalities(point)
            self._known[point] = _Sides(value, bounds, min(bounds))
        return self._known[point]

    def _inequalities(self, point: Point) -> tuple[int, list[int]]:
        V, W = self._costs.at(point)
        if self._question.part == "potential":
            i, j = self._goal
            return int(V[i, j]), [int(V[j, i] + self._costs.rises(point)[i, j])]
        (root,) = self._goal
        if self._question.part == "energy_identity":
            return int(W[root]), (W - self._costs.rises(point)[root]).tolist()
        return int(W[root]), W.tolist()

    def try_rays(self, cone: Cone) -> None:
        """Refute the claim if an inequality is broken on a ray."""
        for ray in cone.rays:
            sides = self._sides(ray)
            if sides.value > sides.least:
                raise _Refuted(failure_near(self._question, ray, cone))

    def cells(self, cone: Cone) -> Cell:
        """Cut `cone` until the paths that are cheapest at the centre of each part prove the claim on all of it."""
        if len(cone.rays) > MOST_RAYS or cone.walls > MOST_WALLS:
            raise OutOfReach
        self.try_rays(cone)
        centre = cone.centre()
        paths = self._costs.cheapest(self._goal, centre)
        form = self._costs.form(paths, self._order)
        weak = self._weak_point(cone, form)
        if weak is None:
            return [self._costs.steps(path).text for path in paths]
        if next(self._allowance, None) is None:
            raise OutOfReach
        cut = as_point([a - b for a, b in zip(self._better(weak, centre, form), form, strict=True)])
        above, below = cone.cut(cut)
        self.try_rays(below)
        return {"cut": cut, "above": self.cells(above), "below": self.cells(below)}

    def _weak_point(self, cone: Cone, form: Point) -> Point | None:
        """A point at which the cost `form` is too high to show the claim, though the goal's own value is not."""
        cost = {ray: dot(form, ray) for ray in cone.rays}
        worst = max(cone.rays, key=lambda ray: (cost[ray] - self._sides(ray).least) / max(ray))
        if cost[worst] > self._sides(worst).least:
            return worst
        if self._question.part != "conclusion":
            return None
        # A rival that is not optimal must lose strictly. A concave slack that is 0 at a point is 0 at each sum of the
        # rays that make it up, and among those is one on which each strict inequality holds.
        for rival in self._order[1:]:
            tied = [ray for ray in cone.rays if self._sides(ray).bounds[rival] == cost[ray]]
            worse = [ray for ray in tied if ray[rival] < ray[self._order[0]]]
            off_the_walls = [[ray for ray in tied if dot(wall, ray) > 0] for wall in self._strict]
            for rays in product(worse, *off_the_walls):
                point = added(rays)
                if self._sides(point).bounds[rival] > dot(form, point):
                    continue
                if not self._costs.holds("conclusion", point):
                    raise _Refuted(point)
                return point
        return None

    def _better(self, weak: Point, centre: Point, form: Point) -> Point:
        """The cost of a tree that is cheaper at `weak`. One that is cheapest just inside the cell saves cuts."""
        better = self._costs.form(self._costs.cheapest(self._goal, towards(weak, centre, 64)), self._order)
        if dot(better, weak) < dot(form, weak):
            return better
        return self._costs.form(self._costs.cheapest(self._goal, weak), self._order)
