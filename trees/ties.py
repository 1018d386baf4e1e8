"""Which differences in a contraction are no more than the rounding of float costs.

Let D(x, y) = W(y) - W(x), and let A and B be the largest sets that hold x and y apart. With exits that cost c(A) and
c(B) and start at a and b,

    D(x, y) = c(A) - c(B) + D(x, a) - D(y, b).

Unfolding this finds just the costs that a difference is made of, so a large cost elsewhere blurs no small gap.
"""

import math
import operator
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from trees.coding import Code
from trees.common.containers.arrays import Floats, Indices, Mask, Objects, objects
from trees.common.errors import AccuracyError
from trees.contraction import Contraction
from trees.graph import CostGraph, Palette
from trees.nesting import Nesting
from trees.numbers.floats import Rounding, rounded_sizes

_MOST_LEVELLED = 10_000
"""Of more states, only those that tie with the least W are sought, which needs no sorting."""
_MOST_WORK = 10**8
_WORK_OF_A_ROUND = 300


class Ties:
    """The ties of a contraction whose costs have this `rounding`. Each method marks differences that count as 0."""

    def __init__(self, sets: Contraction, rounding: Rounding) -> None:
        self._sets, self._rounding = sets, rounding
        self._radii = rounding.radii(sets.costs)
        self._sizes = rounded_sizes(sets.costs, self._radii)
        self._leeway = float(rounding.allowed(0, self._sizes.max()))
        self.bound = float(rounding.allowed(2 * self._radii.sum(), self._sizes.max()))
        """No difference between states that is larger than this can be rounding."""
        self._work = 0

    @cached_property
    def nesting(self) -> Nesting:
        """All sets of the contraction."""
        return Nesting(np.array(self._sets.parent), self._sets.size)

    def between(self, gaps: Objects, first: Indices, second: Indices) -> Mask:
        """For the codes `gaps` of D(first, second)."""
        tied: Mask = gaps == 0
        if len(near := self._sets.scale.near_zero(gaps, self.bound)):
            nothing = np.zeros(len(near))
            tied[near] = self._unfold(gaps[near], first[near], second[near], nothing, nothing.copy())
        return tied

    def levelled(self, energies: list[Code]) -> list[Code]:
        """W, with each value that only rounding keeps above another made equal to it."""
        scale, least = self._sets.scale, self._sets.scale.least(energies)
        all_levels = len(energies) <= _MOST_LEVELLED
        if all_levels:
            distinct = sorted(set(energies) - {math.inf})
            closest = min(map(operator.sub, distinct[1:], distinct), default=math.inf)
        else:
            rival = scale.least([math.inf, *(code for code in energies if code != least)])
            closest = rival if rival == math.inf else rival - least
        if closest == math.inf or scale.value(closest) > self.bound:
            return energies
        codes = objects(energies)
        finite = np.flatnonzero(codes != math.inf)
        tied = self.between(codes[finite] - least, finite, np.full(len(finite), energies.index(least)))
        codes[finite[tied]] = least
        if all_levels:
            self._level(codes, finite[~tied])
        return list(codes.tolist())

    def _level(self, codes: Objects, positions: Indices) -> None:
        """Give each run of tied neighbours its lowest value, except those that lie too far above that."""
        rising = positions[np.argsort(codes[positions], kind="stable")]
        lower, upper = rising[:-1], rising[1:]
        continues = np.zeros(len(rising), dtype=bool)
        continues[1:] = self.between(codes[upper] - codes[lower], upper, lower)
        lowest = rising[np.maximum.accumulate(np.where(continues, 0, np.arange(len(rising))))]
        tied = self.between(codes[rising] - codes[lowest], rising, lowest)
        codes[rising[tied]] = codes[lowest[tied]]

    def weights(self) -> Mask:
        """For the weight of each set, which is the reduced cost of its exit."""
        sets = self._sets
        weights = objects(sets.weight)
        tied: Mask = weights == 0
        near = sets.scale.near_zero(weights, self.bound)
        single, larger = near[near < sets.size], near[near >= sets.size]
        tied[single] = self._rounding.vanishes(sets.costs[single])
        if len(larger):
            tied[larger] = self._exits(weights[larger], sets.costs[larger], sets.source[larger], larger)
        return tied

    def edges(self, graph: CostGraph, edges: Indices, reduced: Objects) -> Mask:
        """For what these edges cost beyond the weights of the sets that they leave."""
        tied: Mask = reduced == 0
        costs = graph.palette[graph.labels[edges]]
        radii = self._rounding.radii(costs)
        widest = float(self._rounding.allowed(radii, rounded_sizes(costs, radii)).max(initial=0))
        near = self._sets.scale.near_zero(reduced, self.bound + widest)
        if len(near):
            sources = graph.sources[edges[near]]
            above = self.nesting.meeting(sources, graph.indices[edges[near]])
            tied[near] = self._exits(reduced[near], costs[near], sources, above)
        return tied

    def _exits(self, reduced: Objects, costs: Palette, sources: Indices, above: Indices) -> Mask:
        """Compare edges with the exit of the child of `above` that they start in."""
        left = self.nesting.child_holding(above, sources)
        differ, radii = costs != self._sets.costs[left], self._rounding.radii(costs)
        total, largest = radii + self._radii[left], np.maximum(rounded_sizes(costs, radii), self._sizes[left])
        return self._unfold(reduced, sources, self._sets.source[left], differ * total, differ * largest)

    def _unfold(self, codes: Objects, x: Indices, y: Indices, total: Floats, largest: Floats) -> Mask:
        """Add the rounding of D(x, y) to `total`, a level at a time, until it covers the gap or plainly cannot."""
        gaps, owner, sets = self._floats(codes), np.arange(len(codes)), self._sets
        while True:
            open_ = (x != y) & (gaps[owner] > self._rounding.allowed(total[owner], largest[owner]))
            owner, x, y = owner[open_], x[open_], y[open_]
            if not len(owner):
                return gaps <= self._rounding.allowed(total, largest)
            self._charge(len(owner))
            above = self.nesting.meeting(x, y)
            one, other = self.nesting.child_holding(above, x), self.nesting.child_holding(above, y)
            differ = sets.costs[one] != sets.costs[other]  # Equal floats mean equal numbers.
            np.add.at(total, owner, differ * (self._radii[one] + self._radii[other]))
            np.maximum.at(largest, owner, differ * np.maximum(self._sizes[one], self._sizes[other]))
            group = np.unique(owner, return_inverse=True)[1]
            to_come = np.bincount(group, self._inside[one] + self._inside[other])[group]
            open_ = np.tile(gaps[owner] <= total[owner] + to_come + self._leeway, 2)
            starts = sets.source[np.concatenate([one, other])]
            owner, x, y = np.tile(owner, 2)[open_], np.concatenate([x, y])[open_], starts[open_]

    def _charge(self, pairs: int) -> None:
        self._work += pairs + _WORK_OF_A_ROUND
        if self._work > _MOST_WORK:
            raise AccuracyError(
                "too many sums of these float costs are nearly equal to tell ties from gaps: give the costs as "
                "integers, Fractions or text"
            )

    def _floats(self, codes: Sequence[Code] | Objects) -> Floats:
        sizes = {code: abs(float(self._sets.scale.value(code))) for code in set(codes)}
        return np.array([sizes[code] for code in codes], dtype=float)

    @cached_property
    def _inside(self) -> Floats:
        """For each set, the rounding of all exits of the sets strictly inside it."""
        inside = [0.0] * (len(self._radii) + 1)
        for number, (parent, radius) in enumerate(zip(self._sets.parent, self._radii.tolist(), strict=True)):
            inside[parent] += inside[number] + radius
        return np.array(inside)


def ties_of(sets: Contraction) -> Ties | None:
    """None if no cost is rounded."""
    return None if sets.rounding is None else Ties(sets, sets.rounding)
