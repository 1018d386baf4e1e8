"""Models whose costs hold symbols. On a cell where every cost is affine, each finds a cheapest tree at any point."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cmp_to_key, partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

import numpy as np

from markov.ga import GeneticAlgorithm
from markov.ga.operators import Proportional
from potentials.parametric.polytopes import Form, Point, Polytope, total
from potentials.parametric.symbols import Bent, Kink, Symbols, compare
from trees.common.containers.arrays import Indices
from trees.common.errors import AccuracyError, InputError
from trees.common.showing.states import State, States
from trees.common.wording.text import quote
from trees.common.wording.values import Number, is_instance, is_scipy, is_sympy
from trees.energies import Energies, virtual_energies
from trees.graph import CostGraph, Costs, HasCostGraph, Names, by_pairs, by_rows
from trees.numbers.scalars import INFINITY
from trees.paths import shortest_paths

if TYPE_CHECKING:
    import networkx


class Cheapest(NamedTuple):
    """The `stable` states at a point, and the cost of a cheapest `tree` there; None if there is no tree."""

    stable: frozenset[State]
    tree: Form | None


Solver: TypeAlias = Callable[[Point], Cheapest]


class Model(ABC):
    """Only the `candidates` among the `states` can be stable, and only where each of `positive` is above 0."""

    states: States
    candidates: Sequence[State]
    positive: Sequence[Form] = ()
    edges: int

    @abstractmethod
    def on(self, cell: Polytope) -> Solver:
        """The solver for the points of `cell`. It raises a `Kink` if a cost bends there."""


def _at(shape: CostGraph, forms: Sequence[Form], point: Point) -> CostGraph:
    """The graph whose label k costs `forms[k]` at `point`."""
    palette = [form(point) for form in forms]
    return CostGraph.from_palette(shape.states, shape.indptr, shape.indices, shape.labels, palette)


def _label(shape: CostGraph, source: State, target: State) -> int:
    x, y = shape.states.position(source), shape.states.position(target)
    row = slice(shape.indptr[x], shape.indptr[x + 1])
    return int(shape.labels[row][shape.indices[row] == y][0])


def _cheapest_edges(energies: Energies) -> list[tuple[State, State]]:
    return list(energies.tree(min(energies.stable, key=energies.states.position)).edges)


class Graph(Model):
    """Any costs, as a dictionary, a matrix or a networkx graph."""

    def __init__(self, costs: Costs, names: Names, symbols: Symbols) -> None:
        self._symbols, self._given = symbols, dict[tuple[type, Number], int]()
        self._shape = self._numbered(costs, names)
        self.states = self.candidates = self._shape.states
        self.edges = len(self._shape.indices)
        given = [cost for _, cost in self._given]
        self._costs: list[Bent] = []
        for label, edge in zip(*np.unique(self._shape.labels, return_index=True), strict=True):
            x, y = self.states[self._shape.sources[edge]], self.states[self._shape.indices[edge]]
            cost = given[int(self._shape.palette[label])]
            self._costs.append(symbols.read(cost, f"the cost of {quote(x)} -> {quote(y)}"))

    def _numbered(self, costs: Costs, names: Names) -> CostGraph:
        """The graph in which a cost's number stands in its place."""
        if is_scipy(costs) or isinstance(costs, CostGraph | HasCostGraph):
            raise InputError(f"a {type(costs).__name__} holds no symbols: give a dictionary, a dense matrix or a GA")
        if is_instance(costs, "networkx", "Graph"):
            graph = cast("networkx.Graph", costs)
            if graph.is_multigraph():
                raise InputError("give parallel edges as one edge, whose cost is the Min of theirs")
            costs = {x: {y: edge.get("weight") for y, edge in row.items()} for x, row in graph.adjacency()}
        if isinstance(costs, Mapping):
            pairs, names = by_pairs(costs, names)
            return CostGraph.of({pair: self._number(cost) for pair, cost in pairs.items()}, names)
        rows, names = by_rows(costs, names)
        return CostGraph.of([list(map(self._number, row)) for row in rows], names)

    def _number(self, cost: Number) -> str:
        if not (isinstance(cost, str) or is_sympy(cost) or hasattr(cost, "__float__")):
            raise InputError(f"a cost must be a number or a formula, not {quote(cost)}")
        if cost == math.inf or (isinstance(cost, str) and INFINITY.fullmatch(cost.strip())):
            return str(cost)
        return str(self._given.setdefault((type(cost), cost), len(self._given)))

    def on(self, cell: Polytope) -> Solver:
        return partial(self._solve, [cost(cell) for cost in self._costs])

    def _solve(self, forms: Sequence[Form], point: Point) -> Cheapest:
        energies = virtual_energies(_at(self._shape, forms, point))
        if not energies.stable:
            return Cheapest(frozenset(), None)
        costs = (forms[_label(self._shape, x, y)] for x, y in _cheapest_edges(energies))
        return Cheapest(energies.stable, total(costs, len(self._symbols)))


class Genetic(Model):
    """A GA's layered graph. By Lemma 3.2, the cheapest paths between its uniform populations decide W."""

    def __init__(self, ga: GeneticAlgorithm, log_fitness: Mapping[str, Number], lam: Number, symbols: Symbols) -> None:
        _require_covered(ga, log_fitness)
        family = ga.family(1)
        if not family.reduction():
            raise AccuracyError("the conditions of Lemma 3.2 fail for this GA, and the regions rest on them")
        self._symbols, self._layers, self._size = symbols, family.layers(), ga.population
        self.states, self.candidates = family.states, [ga.uniform(genotype) for genotype in ga.genotypes]
        self.edges = len(self._layers.indices) * len(ga.genotypes)
        self._lam = _read_lambda(lam, symbols)
        self.positive = [self._lam] if any(self._lam.slopes) else []
        self._logs: list[Bent] = []
        if log_fitness:
            values = dict(zip(ga.genotypes, ga.log_costs, strict=True)) | dict(log_fitness)
            self._logs = [symbols.read(value, f"the log_fitness of {name}") for name, value in values.items()]

    def on(self, cell: Polytope) -> Solver:
        layers = self._layers
        forms = [self._lam * flips + self._symbols.constant(cost) for flips, cost in layers.terms]
        labels = layers.labels
        if self._logs:
            labels, forms = self._with_selection(cell, forms)
        # The costs that the GA's own fitness gave to selection are no longer in use.
        used, labels = np.unique(labels, return_inverse=True)
        shape = CostGraph.from_palette(layers.states, layers.indptr, layers.indices, labels, used)
        return partial(self._solve, shape, [forms[label] for label in used])

    def _with_selection(self, cell: Polytope, forms: list[Form]) -> tuple[Indices, list[Form]]:
        """Selecting y from x costs M * max log f(x) - sum log f(y), which is affine while the order stays."""
        logs, scheme = [log(cell) for log in self._logs], self._layers.scheme
        rising = sorted(dict.fromkeys(logs), key=cmp_to_key(partial(compare, cell)))
        held = np.sort(np.array([rising.index(log) for log in logs])[scheme.space.members], axis=1)
        stage = [part.role for part in scheme.stages].index("selection")
        pattern, stages = scheme.patterns[stage], list(self._layers.stage_labels)
        best = np.repeat(held[:, -1], np.diff(pattern.indptr))
        kinds, labels = np.unique(np.column_stack([best, held[pattern.indices]]), axis=0, return_inverse=True)
        stages[stage] = len(forms) + labels.ravel()
        count = len(self._symbols)
        costs = [rising[top] * self._size - total((rising[k] for k in drawn), count) for top, *drawn in kinds.tolist()]
        return np.concatenate(stages), forms + costs

    def _solve(self, shape: CostGraph, forms: Sequence[Form], point: Point) -> Cheapest:
        uniform = self.candidates
        paths = shortest_paths(_at(shape, forms, point), uniform)
        energies = virtual_energies({(x, y): paths.cost(x, y) for x in uniform for y in uniform})
        steps = (step for x, y in _cheapest_edges(energies) for step in pairwise(paths.path(x, y)))
        return Cheapest(energies.stable, total((forms[_label(shape, *step)] for step in steps), len(self._symbols)))


def _require_covered(ga: GeneticAlgorithm, log_fitness: Mapping[str, Number]) -> None:
    if not isinstance(log_fitness, Mapping):
        raise InputError(f'log_fitness must be a table such as {{"01": a}}, not {quote(log_fitness)}')
    for genotype in log_fitness:
        if genotype not in ga.genotypes:
            raise InputError(f"log_fitness has the key {quote(genotype)}, which is no string of {ga.length} bits")
    if log_fitness and (ga.scheme.replacement or not isinstance(ga.selection, Proportional)):
        raise InputError(
            "symbols in the log-fitness need proportional selection and no replacement step, since otherwise the "
            "costs jump where two values meet. lambda alone may be a symbol"
        )
    if ga.rounding().inherited:
        raise AccuracyError('exact boundaries need an exact fitness: give it as Fractions, or as text such as "log(3)"')


def _read_lambda(lam: Number, symbols: Symbols) -> Form:
    try:
        form = symbols.read(lam, "lambda")(symbols.box)
    except Kink:
        raise InputError(f"lambda must be affine in the symbols, not {quote(lam)}") from None
    if not symbols.box.obeys(form) or symbols.box.obeys(-form):
        raise InputError(f"lambda must be positive within the bounds, but for 0 at their edge, and {quote(lam)} is not")
    return form
