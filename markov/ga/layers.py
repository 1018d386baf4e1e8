"""The costs of a GA as a layered graph, with one copy of the populations before each stage of a generation.

An edge costs flips * lam + its selection cost. The selection cost of x -> y is phi(y) - min phi(r) over the r that can
be drawn from x, where phi(y) = -sum log f(y_k). The cheapest path from x once through the layers to y therefore costs
V(x -> y) of Suzuki's (4.1), and the cheapest path of any number of rounds costs V-bar.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.ga.patterns import mutation_pattern, selection_pattern
from markov.ga.populations import Populations
from markov.ga.scheme import Scheme
from trees.common.arrays import Indices
from trees.common.progress import progress
from trees.common.states import States
from trees.graph import CostGraph
from trees.logsum import Exact, LogSum, combine

_ZERO = Fraction(0)


@dataclass(frozen=True, eq=False)
class Layers:
    """Edge e has `terms[labels[e]]` = (flips, selection cost). Nothing here depends on lam.

    The first n nodes are the populations, under their names. Node k*n + x, named by that number, is population x
    before stage k.
    """

    scheme: Scheme
    stage_labels: Sequence[Indices]
    terms: Sequence[tuple[int, Exact]]

    @property
    def states(self) -> States:
        return _skeleton(self.scheme)[0]

    @property
    def indptr(self) -> Indices:
        return _skeleton(self.scheme)[1]

    @property
    def indices(self) -> Indices:
        return _skeleton(self.scheme)[2]

    @cached_property
    def labels(self) -> Indices:
        return np.concatenate(self.stage_labels)

    def palette(self, lam: Exact) -> list[Exact]:
        """The cost of each label."""
        return [flips * lam if flips else cost for flips, cost in self.terms]

    def graph(self, lam: Exact) -> CostGraph:
        """The layered graph at one lam."""
        return CostGraph.from_palette(self.states, self.indptr, self.indices, self.labels, self.palette(lam))

    def free_targets(self, wanted: NDArray[np.bool_]) -> Indices:
        """For each population, a wanted one that it can reach in a generation at no cost; -1 if there is none."""
        target = np.where(wanted, np.arange(len(wanted), dtype=np.int32), np.int32(-1))
        for pattern, labels in zip(reversed(self.scheme.patterns), reversed(self.stage_labels), strict=True):
            target = np.maximum.reduceat(np.where(labels, np.int32(-1), target[pattern.indices]), pattern.indptr[:-1])
        return target


def layers(scheme: Scheme, gaps: Sequence[Exact]) -> Layers:
    """The layers for the fitness with max log f - log f = `gaps`. Label 0 is the only one that costs nothing."""
    size = scheme.space.size
    with progress("Building the GA's operators"):
        selection, costs = _selection_costs(scheme.space, gaps)
        flips, crossing = _fixed_labels(scheme)
    terms = [*((count, _ZERO) for count in range(size + 1)), *((0, cost) for cost in costs)]
    return Layers(scheme, scheme.arrange(flips, crossing, selection), terms)


def stack(stages: Sequence[Any]) -> tuple[Indices, Indices]:
    """The compressed rows of the graph in which each stage leads into the next, and the last into the first."""
    starts = np.cumsum([0, *(len(stage.indptr) - 1 for stage in stages)]).tolist()
    lengths = np.concatenate([np.diff(stage.indptr) for stage in stages])
    targets = [stage.indices.astype(np.int32) + start for stage, start in zip(stages, [*starts[1:-1], 0], strict=True)]
    return np.append(0, np.cumsum(lengths)), np.concatenate(targets)


def node_names(states: States, nodes: int) -> States:
    """The populations, then the numbers of the nodes inside a generation."""
    return States([*states, *range(len(states), nodes)])


def fitness_levels(gaps: Sequence[Exact]) -> Indices:
    """Each genotype's place among the distinct values of f, rising."""
    levels = np.zeros(len(gaps), dtype=np.int16)
    order = sorted(range(len(gaps)), key=gaps.__getitem__, reverse=True)
    levels[order[1:]] = np.cumsum([gaps[i] != gaps[j] for i, j in pairwise(order)])
    return levels


@lru_cache(maxsize=4)
def _skeleton(scheme: Scheme) -> tuple[States, Indices, Indices]:
    indptr, indices = stack(scheme.patterns)
    return node_names(scheme.space.states, len(indptr) - 1), indptr, indices


@lru_cache(maxsize=4)
def _fixed_labels(scheme: Scheme) -> tuple[Indices, Indices]:
    crossing = dict(zip(scheme.stages, scheme.patterns, strict=True)).get("crossover")
    return mutation_pattern(scheme.space).flips, np.zeros(len(crossing.indices) if crossing else 0, np.int32)


def _selection_costs(space: Populations, gaps: Sequence[Exact]) -> tuple[Indices, list[Exact]]:
    """The label of each entry of selection, and the positive costs, whose labels start after M.

    The cost of x -> y depends only on the best fitness in x and the fitnesses in y, so it is worked out once for each
    such pair that occurs, on integer coefficients.
    """
    pattern, n, levels = selection_pattern(space), len(space), fitness_levels(gaps)
    held = levels[space.members]
    pair = np.repeat(held.max(axis=1).astype(np.int32) * n, np.diff(pattern.indptr))
    pair += space.number(held).astype(np.int32)[pattern.indices]
    label = np.zeros((int(levels.max()) + 1) * n, dtype=np.int32)
    label[pair] = 1
    occurring = np.flatnonzero(label)
    best, drawn = np.divmod(occurring, n)
    bases, unit, coefficients = _coefficients([gaps[i] for i in np.unique(levels, return_index=True)[1].tolist()])
    vectors = coefficients[space.members[drawn]].sum(axis=1) - space.size * coefficients[best]
    known = {(0,) * (len(bases) + 1): 0}
    label[occurring] = [known.setdefault(vector, len(known) + space.size) for vector in map(tuple, vectors.tolist())]
    costs = [_cost(vector, bases, unit) for vector in list(known)[1:]]
    return label[pair], costs


def _coefficients(costs: Sequence[Exact]) -> tuple[list[int], int, NDArray[Any]]:
    """Bases b, a unit and integer rows (a_0, a_1, ...) with cost = (a_0 + a_1 log b_1 + ...) / unit."""
    parts = [{1: cost.rational, **dict(cost.logs)} if isinstance(cost, LogSum) else {1: cost} for cost in costs]
    bases = sorted({base for part in parts for base in part})
    unit = math.lcm(*(weight.denominator for part in parts for weight in part.values()))
    weights = [[part.get(base, _ZERO) for base in bases] for part in parts]
    rows = [[weight.numerator * (unit // weight.denominator) for weight in row] for row in weights]
    small = max(abs(a) for row in rows for a in row) < 2**50
    return bases[1:], unit, np.array(rows, dtype=np.int64 if small else object)


def _cost(vector: Sequence[int], bases: Sequence[int], unit: int) -> Exact:
    rational = Fraction(vector[0], unit)
    logs = [(base, Fraction(a, unit)) for base, a in zip(bases, vector[1:], strict=True) if a]
    return combine(rational, logs) if logs else rational
