"""The studies of the cross-entropy method and of an ant colony."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evochain.files.schema import Schema
from evochain.studies.document import Document, Flag, Number, StudySchema, Whole, Word
from evochain.studies.graphs import read_distances, read_graph
from evochain.studies.tables import read_table
from trees.common.errors import InputError
from trees.common.numbers import as_rational
from trees.common.text import quote

if TYPE_CHECKING:
    from markov.ce import CrossEntropy


@dataclass(frozen=True)
class CEStudy:
    """A cross-entropy model or an ant colony, and the settings of its analyses, None where the study gives none.

    `horizon` is the last t of P(tau <= t), `grid` the steps of `discretize`, and `width` and `budget` (in seconds)
    are those of the proven intervals. `runs` and `seed` ask for a simulation.
    """

    title: str
    model: CrossEntropy
    horizon: int | None
    grid: int | None
    width: Any
    budget: Any
    runs: int | None
    seed: int | None
    files: tuple[Path, ...] = ()
    """The study file and the tables that it names."""


class _Theorem6(Schema):
    rho: Number
    blocks: Number = None
    drifts: Number = None


class _Common(StudySchema):
    start: Any = None
    weight: Any = None
    margin: Number = None
    horizon: Whole | None = None
    grid: Whole | None = None
    width: Number = None
    budget: Number = None
    runs: Whole | None = None
    seed: Whole | None = None

    def study(self, model: CrossEntropy) -> CEStudy:
        width, budget = (_positive(key, getattr(self, key)) for key in ("width", "budget"))
        return CEStudy(self.title, model, self.horizon, self.grid, width, budget, self.runs, self.seed)


class _CEKeys(_Common):
    samples: Whole
    elite: Whole
    smoothing: Number = None
    theorem6: dict[str, Any] | None = None
    length: Whole | None = None
    alphabet: list[str] | None = None
    cost: Any = None
    feasibility: dict[str, dict[str, Number]] | None = None
    tour: dict[str, Any] | None = None
    maxcut: dict[str, Any] | None = None


class _AntKeys(_Common):
    ants: Whole
    evaporation: Number = None
    theorem6: dict[str, Any] | None = None
    elite: Whole | None = None
    pheromone: Word = "position"
    source: Any = None
    target: Any = None
    tour: Flag | None = None
    visibility: Any = None
    graph: dict[str, Any]


def ce_study(document: Document) -> CEStudy:
    """The study that `document` describes."""
    from markov.ce import CrossEntropy

    keys = document.keys(_CEKeys, "a cross-entropy study")
    problem = _problem(document, keys)
    smoothing = _schedule(document, "smoothing", keys.smoothing, keys.theorem6, problem.length)
    options = {"start": keys.start, "weight": keys.weight, "margin": keys.margin}
    return keys.study(CrossEntropy(problem, keys.samples, keys.elite, smoothing, **options))


def ants_study(document: Document) -> CEStudy:
    """The study that `document` describes."""
    from markov.ce import AntColony

    keys = document.keys(_AntKeys, "an ant study")
    graph = read_graph(document, "graph", keys.graph)
    evaporation = _schedule(document, "evaporation", keys.evaporation, keys.theorem6, len(graph))
    given = {name: getattr(keys, name) for name in ("elite", "tour", "visibility", "weight", "start", "margin")}
    given |= {name: str(node) for name, node in (("source", keys.source), ("target", keys.target)) if node is not None}
    options = {name: value for name, value in given.items() if value is not None}
    return keys.study(AntColony(graph, keys.ants, evaporation, pheromone=keys.pheromone, **options))


def _positive(key: str, value: Any) -> Any:
    number = None if value is None else as_rational(value, key)
    if number is not None and number <= 0:
        raise InputError(f"{key} must be positive, not {quote(value)}")
    return number


def _schedule(document: Document, key: str, rate: Any, theorem6: dict[str, Any] | None, length: int) -> Any:
    from markov.ce import Theorem6Schedule, as_schedule

    if key in document.overrides or (rate is not None and theorem6 is None):
        with document.at(key):
            return as_schedule(rate)
    if theorem6 is None or rate is not None:
        raise InputError(f"the study needs either the key {key} or a table [theorem6]")
    keys = document.table(_Theorem6, "theorem6", theorem6)
    return Theorem6Schedule(keys.rho, length if keys.blocks is None else None, keys.blocks, keys.drifts)


def _problem(document: Document, keys: _CEKeys) -> Any:
    from markov.ce import MaxCut, Tour

    if sum(table is not None for table in (keys.cost, keys.tour, keys.maxcut)) != 1:
        raise InputError("the study needs one of the tables [cost], [tour] and [maxcut]")
    if keys.cost is not None:
        return _cost_problem(document, keys)
    _refuse_beside(document, "a tour or a max-cut", "length", "alphabet", "feasibility")
    if keys.tour is not None:
        return Tour(*read_distances(document, keys.tour))
    return MaxCut(read_graph(document, "maxcut", keys.maxcut or {}))


def _refuse_beside(document: Document, problem: str, *keys: str) -> None:
    for key in keys:
        if key in document.data or key in document.overrides:
            raise InputError(f"{document.place(key)}{key} does not apply to {problem}")


def _cost_problem(document: Document, keys: _CEKeys) -> Any:
    from markov.problems import CostTable, named_problem

    table = read_table(document, "cost", keys.cost, keys.length)
    if table.problem is not None:
        _refuse_beside(document, "a named problem", "alphabet", "feasibility")
        if keys.length is not None and table.values.get("length", keys.length) != keys.length:
            raise InputError(f"{table.problem} needs one length, as in length = 3, but has two")
        return named_problem(table.problem, **({} if keys.length is None else {"length": keys.length}) | table.values)
    # Symbols longer than one character are written with spaces between them.
    spaced = any(len(symbol) != 1 for symbol in keys.alphabet or ())

    def by_symbols(given: dict[str, Any]) -> dict[Any, Any]:
        return {tuple(key.split()) if spaced else key: value for key, value in given.items()}

    costs, weights = by_symbols(table.values), None if keys.feasibility is None else by_symbols(keys.feasibility)
    if table.default is None:
        return CostTable(costs, weights, alphabet=keys.alphabet, length=keys.length)
    alphabet = keys.alphabet or (["0", "1"] if all(set(key) <= {"0", "1"} for key in costs) else None)
    if alphabet is None or not costs:
        raise InputError("a default cost needs at least one other cost, and the key alphabet unless that is 0 and 1")
    listed = CostTable(costs, alphabet=alphabet, length=keys.length)  # This checks the symbols and the lengths.
    return CostTable(
        lambda solution: costs.get(solution, table.default), weights, alphabet=alphabet, length=listed.length
    )
