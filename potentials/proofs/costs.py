"""V-bar and W of a GA at very many points, and the paths and trees that attain them.

The graph is the GA's own. Its costs here are whole numbers, which floats add exactly below 2^53.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from markov.ga import GeneticAlgorithm
from potentials.proofs.questions import Model, Point
from trees.energies import virtual_energies

Whole: TypeAlias = NDArray[np.int64]
Path: TypeAlias = tuple[int, ...]
"""The nodes of the layered graph, from one uniform population to another."""
Goal: TypeAlias = tuple[int, ...]
"""The root of a tree, or the two ends of a path."""

LARGEST = 2**40
"""A cheapest tree has fewer than 2^13 flips and selected individuals, so up to this coordinate its cost is exact."""


class OutOfReach(Exception):
    """The work would pass a limit, so the question stays open."""


class Steps(NamedTuple):
    """A path as a certificate spells it, its flips, and the two populations of each selection."""

    text: str
    flips: int
    selections: list[tuple[list[int], list[int]]]


class Costs:
    """The costs of one model. Genotypes go by number."""

    def __init__(self, model: Model) -> None:
        self._model = model
        ga = GeneticAlgorithm(
            log_fitness={},
            default=0,
            length=model.length,
            population=model.population,
            crossover=model.law,
            order=model.order,
        )
        layers = ga.family(1).layers()
        space = layers.scheme.space
        self._names, self._members, self._uniform = ga.genotypes, space.members, space.uniform
        self._roles = [stage.role for stage in layers.scheme.stages]
        self._indptr, self._indices = layers.indptr.astype(np.int32), layers.indices.astype(np.int32)
        self._flips = np.array([term.flips for term in layers.terms], dtype=float)[layers.labels]
        stage, source = np.divmod(np.repeat(np.arange(len(self._indptr) - 1), np.diff(self._indptr)), len(space))
        self._selecting = np.flatnonzero(stage == self._roles.index("selection"))
        self._pool, self._drawn = source[self._selecting], self._indices[self._selecting] % len(space)
        self._distance = np.bitwise_count(np.arange(model.kinds)[:, None] ^ np.arange(model.kinds)).astype(np.int64)
        self.at = lru_cache(20_000)(self._at)
        self._search = lru_cache(8)(self._searched)
        self.steps = lru_cache(20_000)(self._steps)

    def _searched(self, point: Point) -> tuple[Whole, NDArray[np.int32]]:
        """V-bar, and the node before each node on a cheapest path from each uniform population."""
        if max(point) > LARGEST:
            raise OutOfReach
        held = np.array(point[:-1], dtype=float)[self._members]
        weights = self._flips * point[-1]
        weights[self._selecting] = self._model.population * held.max(axis=1)[self._pool] - held.sum(axis=1)[self._drawn]
        graph = csr_array((weights, self._indices, self._indptr), shape=(len(self._indptr) - 1,) * 2)
        costs, before = dijkstra(graph, indices=self._uniform, return_predecessors=True)
        return costs[:, self._uniform].astype(np.int64), before

    def _at(self, point: Point) -> tuple[Whole, Whole]:
        """V-bar and W."""
        V, _ = self._search(point)
        return V, energies(V)

    def formula(self, point: Point) -> Whole:
        """V-bar by (4.2) and (4.3)."""
        costs: Whole = self._distance * point[-1] + np.maximum(self.rises(point), 0)
        return costs

    def rises(self, point: Point) -> Whole:
        """phi(j) - phi(i), at [i, j]."""
        g = np.array(point[:-1], dtype=np.int64)
        return self._model.population * (g[:, None] - g)

    def neighbour_energies(self, point: Point) -> Whole:
        """W if only the formula's paths between neighbours were allowed."""
        formula = self.formula(point)
        return energies(np.where(self._distance == 1, formula, formula.sum() + 1))

    def holds(self, part: str, point: Point) -> bool:
        """Whether a part of the verdict is true at one point."""
        if part == "formula":
            V, _ = self._search(point)
            return np.array_equal(V, self.formula(point))
        (V, W), rises = self.at(point), self.rises(point)
        if part == "potential":
            return np.array_equal(V - V.T, rises)
        if part == "energy_identity":
            return np.array_equal(W - W[0], rises[0])
        optimal = np.array(point[:-1])[W.min() == W] == max(point[:-1])
        return bool(optimal.all() if part == "conclusion" else optimal.any())

    def cheapest(self, goal: Goal, point: Point) -> list[Path]:
        """The paths of a cheapest tree into a root, or a cheapest path between two ends."""
        V, before = self._search(point)
        paths = []
        pairs = [goal] if len(goal) == 2 else virtual_energies(V).tree(goal[0]).edges
        for i, j in pairs:
            nodes = [int(self._uniform[j])]
            while nodes[-1] != self._uniform[i]:
                nodes.append(int(before[i, nodes[-1]]))
            paths.append(tuple(reversed(nodes)))
        return paths

    def _steps(self, path: Path) -> Steps:
        operators = self._model.order.split("-")
        states, flips, selections = [self._members[path[0]].tolist()], 0, []
        for role, population in self._outcomes(path):
            while operators[(len(states) - 1) % 3] != role:  # An idle crossover has no stage.
                states.append(states[-1])
            x, y = states[-1], self._members[population]
            if role == "mutation":  # Line the mutants up with their parents.
                distances = self._distance[np.ix_(x, y)]
                rows, columns = linear_sum_assignment(distances)
                flips += int(distances[rows, columns].sum())
                y = y[columns]
            elif role == "selection":
                selections.append((x, y.tolist()))
            states.append(y.tolist())
        while len(states) % 3 != 1:
            states.append(states[-1])
        return Steps(" > ".join(" ".join(self._names[i] for i in state) for state in states), flips, selections)

    def _outcomes(self, path: Path) -> list[tuple[str, int]]:
        """Each operator on the path, with the population after the last of its stages."""
        outcomes = {}
        for step, node in enumerate(path[1:]):
            generation, stage = divmod(step, len(self._roles))
            outcomes[generation, self._roles[stage]] = node % len(self._members)
        return [(role, population) for (_, role), population in outcomes.items()]

    def form(self, paths: Sequence[Path], order: Sequence[int]) -> Point:
        """The coefficients of the cost of `paths`, where fitness falls along `order`."""
        form = [0] * (len(order) + 1)
        for _, flips, selections in map(self.steps, paths):
            form[-1] += flips
            for pool, drawn in selections:
                form[min(pool, key=order.index)] += len(drawn)
                for genotype in drawn:
                    form[genotype] -= 1
        return tuple(form)


def energies(V: Whole) -> Whole:
    """W on a complete graph."""
    found = virtual_energies(V)
    return np.array([found.cost(i) for i in range(len(V))], dtype=np.int64)


@lru_cache(maxsize=2)
def costs_of(model: Model) -> Costs:
    """Each worker builds a model's graph once, and keeps the costs at the corners that its cones share."""
    return Costs(model)
