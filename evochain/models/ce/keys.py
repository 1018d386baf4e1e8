"""The study files of the cross-entropy method, of an ant colony and of the compact GA."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from evochain.analyses.options import Option
from evochain.analyses.subjects import HasFrequencies, HasLongRun, HasRuntime
from evochain.files.schema import Schema
from evochain.models.ce.compact import CompactStudy
from evochain.models.ce.study import CEStudy
from evochain.models.ce.writing import write_ants, write_ce, write_compact
from evochain.models.specification import Specification
from evochain.studies.document import Document, Flag, Numeral, Numerals, StudySchema, Whole, Word
from evochain.studies.graphs import read_distances, read_graph
from evochain.studies.tables import read_table
from trees.common.errors import InputError
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.numbers.scalars import as_rational

if TYPE_CHECKING:
    from markov.ce import CrossEntropy, Problem, Schedule

T = TypeVar("T")

_SOLVING = (HasRuntime, HasLongRun)
_RUNS, _SEED = "simulate this many runs.", "the seed of the simulation."
_MARGIN = Option("the least probability of a symbol.")
_LENGTH = Option("with a named problem, the number of bits L.", "L")
_HORIZON = "the last t of P(tau <= t), or the steps to simulate."
_ELITE = Option("the size N_b of the elite.", "N")
_RATE = Option("rho: a number, a formula in t, alternate(A, B) or a list [A, B, C].", "RHO")


class _Theorem6(Schema):
    rho: Numeral
    blocks: Numeral | None = None
    drifts: Numeral | None = None


class _Common(StudySchema):
    start: Any = None
    subset: Annotated[Word | None, Option("best or random: the solutions that a step learns from.", "KIND")] = None
    weight: Any = None
    margin: Annotated[Numeral | None, _MARGIN] = None
    horizon: Annotated[Whole | None, Option(_HORIZON, "T", _SOLVING)] = None
    grid: Annotated[Whole | None, Option("approximate on densities in steps of 1/N.", "N", _SOLVING)] = None
    width: Annotated[Numeral | None, Option("the width wanted of proven intervals.", "X", _SOLVING)] = None
    budget: Annotated[Numeral | None, Option("the time allowed for proven intervals.", "SECONDS", _SOLVING)] = None
    runs: Annotated[Whole | None, Option(_RUNS, "N", (*_SOLVING, HasFrequencies))] = None
    seed: Annotated[Whole | None, Option(_SEED, "N", (*_SOLVING, HasFrequencies))] = None

    def study(self, model: CrossEntropy) -> CEStudy:
        width, budget = (_positive(key, getattr(self, key)) for key in ("width", "budget"))
        return CEStudy(self.title, model, self.horizon, self.grid, width, budget, runs=self.runs, seed=self.seed)


class _CEKeys(_Common):
    samples: Annotated[Whole, Option("the sample size N.", "N")]
    elite: Annotated[Whole, _ELITE]
    smoothing: Annotated[Numerals | None, _RATE] = None
    theorem6: dict[str, object] | None = None
    length: Annotated[Whole | None, _LENGTH] = None
    alphabet: list[str] | None = None
    cost: object = None
    feasibility: dict[str, dict[str, Numeral]] | None = None
    tour: dict[str, object] | None = None
    maxcut: dict[str, object] | None = None


class _AntKeys(_Common):
    ants: Annotated[Whole, Option("their number.", "N")]
    evaporation: Annotated[Numerals | None, _RATE] = None
    theorem6: dict[str, object] | None = None
    elite: Annotated[Whole | None, _ELITE] = None
    pheromone: Word = "position"
    source: object = None
    target: object = None
    tour: Flag | None = None
    visibility: object = None
    graph: dict[str, object]


class _CompactKeys(StudySchema):
    k: Annotated[Numeral, Option("a frequency moves by 1/K.", "K", short="-K")]
    margin: Annotated[Numeral | None, _MARGIN] = None
    length: Annotated[Whole | None, _LENGTH] = None
    horizon: Annotated[Whole | None, Option(_HORIZON, "T", (HasRuntime,))] = None
    runs: Annotated[Whole | None, Option(_RUNS, "N", (HasRuntime, HasFrequencies))] = None
    seed: Annotated[Whole | None, Option(_SEED, "N", (HasRuntime, HasFrequencies))] = None
    alphabet: list[str] | None = None
    cost: object


def _read_compact(keys: _CompactKeys, document: Document) -> CompactStudy:
    from markov.ce import CompactGA

    model = CompactGA(_cost_problem(document, keys), keys.k, keys.margin)
    return CompactStudy(keys.title, model, keys.horizon, runs=keys.runs, seed=keys.seed)


def _read_ce(keys: _CEKeys, document: Document) -> CEStudy:
    from markov.ce import CrossEntropy

    problem = _problem(document, keys)
    smoothing = _schedule(document, "smoothing", keys.smoothing, keys.theorem6, problem.length)
    subset = "best" if keys.subset is None else keys.subset
    ce = CrossEntropy(
        problem, keys.samples, keys.elite, smoothing, keys.start, subset=subset, weight=keys.weight, margin=keys.margin
    )
    return keys.study(ce)


def _read_ants(keys: _AntKeys, document: Document) -> CEStudy:
    from markov.ce import AntColony

    graph = read_graph(document, "graph", keys.graph)
    evaporation = _schedule(document, "evaporation", keys.evaporation, keys.theorem6, len(graph))
    passed_on = "elite", "subset", "tour", "visibility", "weight", "start", "margin"
    given = {name: getattr(keys, name) for name in passed_on}
    given |= {name: str(node) for name, node in (("source", keys.source), ("target", keys.target)) if node is not None}
    options = {name: value for name, value in given.items() if value is not None}
    return keys.study(AntColony(graph, keys.ants, evaporation, pheromone=keys.pheromone, **options))


def _positive(key: str, value: Number | None) -> Fraction | float | None:
    number = None if value is None else as_rational(value, key)
    if number is not None and number <= 0:
        raise InputError(f"{key} must be positive, not {quote(value)}")
    return number


def _schedule(
    document: Document, key: str, rate: Numerals | None, theorem6: dict[str, object] | None, length: int
) -> Schedule:
    from markov.ce import Theorem6Schedule, as_schedule

    if key in document.overrides or (rate is not None and theorem6 is None):
        with document.at(key):
            return as_schedule(rate)
    if theorem6 is None or rate is not None:
        raise InputError(f"the study needs either the key {key} or a table [theorem6]")
    keys = document.table(_Theorem6, "theorem6", theorem6)
    return Theorem6Schedule(keys.rho, length if keys.blocks is None else None, keys.blocks, keys.drifts)


def _problem(document: Document, keys: _CEKeys) -> Problem:
    from markov.ce import MaxCut, Tour

    if sum(table is not None for table in (keys.cost, keys.tour, keys.maxcut)) != 1:
        raise InputError("the study needs one of the tables [cost], [tour] and [maxcut]")
    if keys.cost is not None:
        return _cost_problem(document, keys, keys.feasibility)
    _refuse_beside(document, "a tour or a max-cut", "length", "alphabet", "feasibility")
    if keys.tour is not None:
        return Tour(*read_distances(document, keys.tour))
    return MaxCut(read_graph(document, "maxcut", keys.maxcut or {}))


def _refuse_beside(document: Document, problem: str, *keys: str) -> None:
    for key in keys:
        if key in document.data or key in document.overrides:
            raise InputError(f"{document.place(key)}{key} does not apply to {problem}")


def _cost_problem(
    document: Document, keys: _CEKeys | _CompactKeys, feasibility: dict[str, dict[str, Numeral]] | None = None
) -> Problem:
    from markov.problems import CostTable

    table = read_table(document, "cost", keys.cost, keys.length)
    if table.problem is not None:
        _refuse_beside(document, "a named problem", "alphabet", "feasibility")
        if keys.length is not None and table.values.get("length", keys.length) != keys.length:
            raise InputError(f"{table.problem} needs one length, as in length = 3, but has two")
        return table.named_problem(keys.length)
    # Symbols longer than one character are written with spaces between them.
    spaced = any(len(symbol) != 1 for symbol in keys.alphabet or ())

    def by_symbols(given: dict[str, T]) -> dict[str | tuple[str, ...], T]:
        return {tuple(key.split()) if spaced else key: value for key, value in given.items()}

    costs, weights = by_symbols(table.values), None if feasibility is None else by_symbols(feasibility)
    if table.default is None:
        return CostTable(costs, weights, alphabet=keys.alphabet, length=keys.length)
    alphabet = keys.alphabet or (["0", "1"] if all(set(key) <= {"0", "1"} for key in costs) else None)
    if alphabet is None or not costs:
        raise InputError("a default cost needs at least one other cost, and the key alphabet unless that is 0 and 1")
    listed = CostTable(costs, alphabet=alphabet, length=keys.length)  # This checks the symbols and the lengths.
    return CostTable(
        lambda solution: costs.get(solution, table.default), weights, alphabet=alphabet, length=listed.length
    )


CROSS_ENTROPY = Specification("ce", "CE", "a cross-entropy study", _CEKeys, CEStudy, _read_ce, write_ce)
ANTS = Specification("ants", "ants", "an ant study", _AntKeys, CEStudy, _read_ants, write_ants)
COMPACT_GA = Specification(
    "cga", "compact GA", CompactStudy.noun, _CompactKeys, CompactStudy, _read_compact, write_compact
)
