"""Cross-entropy models, ant colonies and compact GAs as the keys of a study. What no key can say is refused."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from evochain.models.specification import Written
from evochain.studies.document import toml_number
from evochain.studies.tables import problem_table
from trees.common.errors import InputError
from trees.common.wording.values import is_sympy
from trees.numbers.scalars import public

if TYPE_CHECKING:
    from markov.ce import CompactGA, CrossEntropy, Problem, Schedule, Tour
    from markov.problems.paths import Paths

Keys = dict[str, object]

_LONGEST_DENOMINATOR = 10**40
"""A longer one, in a model that is not exact, comes from rounding an irrational number."""


def write_ce(ce: object) -> Written | None:
    """The keys of a `CrossEntropy`."""
    from markov.ce import AntColony, CrossEntropy

    if not isinstance(ce, CrossEntropy) or isinstance(ce, AntColony):
        return None
    keys = {"samples": ce.samples, **_update(ce), **_schedule(ce.schedule, "smoothing"), **_start(ce)}
    folded = "cost", "smoothing", "feasibility", "subset", "weight", "optimum"
    return Written(keys | _problem(ce.problem, ce.weighted), folded)


def write_ants(colony: object) -> Written | None:
    """The keys of an `AntColony`."""
    from markov.ce import AntColony
    from markov.problems.paths import Paths

    if not isinstance(colony, AntColony) or not isinstance(colony.problem, Paths):
        return None
    keys = {"ants": colony.samples, "weight": 1, **_update(colony), **_schedule(colony.schedule, "evaporation")}
    keys["pheromone"] = "shared" if colony.shared else "position"
    graph = "graph", "source", "target", "tour", "visibility", "cost", "optimum"
    return Written(keys | _paths(colony.problem), (*graph, "ants", "evaporation", "subset", "weight", "pheromone"))


def write_compact(model: object) -> Written | None:
    """The keys of a `CompactGA`."""
    from markov.ce import CompactGA

    if not isinstance(model, CompactGA):
        return None
    _require_rational(model.exact, [model.K], "K")
    return Written({"k": model.K, **_margin(model), **_problem(model.problem)}, ("cost", "optimum"))


def _cannot_hold(what: str) -> InputError:
    return InputError(f"a study cannot hold {what}, so nothing was written")


def _require_rational(exact: bool, values: Iterable[Fraction], what: str) -> None:
    if not exact and any(value.denominator > _LONGEST_DENOMINATOR for value in values):
        raise _cannot_hold(f"this model's {what}, of which only a rounded value is left")


def _margin(model: CrossEntropy | CompactGA) -> Keys:
    _require_rational(model.exact, [model.margin], "margin")
    return {"margin": model.margin} if model.margin else {}


def _update(ce: CrossEntropy) -> Keys:
    from markov.ce.model.rules import SUBSETS, SubsetRule

    rule, names = ce.rule, {kind: name for name, kind in SUBSETS.items()}
    if not isinstance(rule, SubsetRule) or type(rule) not in names:
        raise _cannot_hold("an update of your own")
    keys: Keys = {"elite": rule.size}
    if names[type(rule)] != "best":
        keys["subset"] = names[type(rule)]
    if is_sympy(rule.weight):
        keys["weight"] = str(rule.weight.subs(dict.fromkeys(rule.weight.free_symbols, "f")))
    elif rule.weighted:
        weights = {toml_number(cost): rule.deposit(cost)[0] for cost in ce.space.costs}
        _require_rational(ce.exact, weights.values(), "weight")
        keys["weight"] = weights
    return keys | _margin(ce)


def _schedule(schedule: Schedule, key: str) -> Keys:
    from markov.ce.model import schedules

    if type(schedule) is schedules.ConstantSchedule:
        return {key: schedule.constant}
    if type(schedule) is schedules.FormulaSchedule:
        return {key: str(schedule.formula)}
    if type(schedule) is schedules.AlternatingSchedule:
        return {key: f"alternate({', '.join(map(str, schedule.formulas))})"}
    if type(schedule) is schedules.ListSchedule:
        return {key: schedule.rates}
    if type(schedule) is schedules.Theorem6Schedule:
        return {"theorem6": {"rho": schedule.rho, "blocks": str(schedule.blocks), "drifts": str(schedule.drifts)}}
    raise _cannot_hold("a schedule that is a function, or a class of your own")


def _start(ce: CrossEntropy) -> Keys:
    if all(len(set(row)) == 1 for row in ce.start):
        return {}
    _require_rational(ce.exact, (p for row in ce.start for p in row), "start")
    _require_text(ce.alphabet, "symbols")
    rows = [dict(zip(ce.alphabet, row, strict=True)) for row in ce.start]
    return {"start": rows[0] if len(set(ce.start)) == 1 else rows}


def _require_text(names: Sequence[Hashable], what: str) -> None:
    if not all(isinstance(name, str) for name in names):
        raise _cannot_hold(f"{what} that are not text")


def _problem(problem: Problem, weighted: bool = False) -> Keys:
    from markov.problems import Tour

    if named := problem_table(problem):
        return {"length": problem.length, "cost": named}
    if weighted or type(problem) is Tour:
        _require_plain_ties(problem)
    return _tour(problem) if type(problem) is Tour else _table(problem)


def _require_plain_ties(problem: Problem) -> None:
    """A study's numbers are exact, so they tie only if they are equal."""
    if len(set(problem.space.costs)) > len(problem.space.levels):
        raise _cannot_hold("costs that tie only within the rounding of floats")


def _table(problem: Problem) -> Keys:
    """Every solution with its cost, and every prefix with its weights. Solutions that tie get one cost."""
    space, alphabet = problem.space, [str(symbol) for symbol in problem.alphabet]
    _require_text(problem.alphabet, "symbols")
    letters = all(len(symbol) == 1 for symbol in alphabet)
    if letters != problem.spelled or any(symbol.split() != [symbol] for symbol in alphabet):
        raise _cannot_hold("symbols with spaces, or solutions that are tuples of single letters")

    def spelled(word: Sequence[int]) -> str:
        return ("" if letters else " ").join(alphabet[symbol] for symbol in word)

    costs = {s: public(min(space.costs[s] for s in level)) for level in space.levels for s in level}
    keys: Keys = {"alphabet": alphabet, "cost": {spelled(word): costs[s] for s, word in enumerate(space.words)}}
    if problem.constrained:
        _require_rational(problem.exact, (w for row in space.weights.values() for w in row), "feasibility")
        keys["feasibility"] = {
            spelled(prefix): {symbol: weight for symbol, weight in zip(alphabet, row, strict=True) if weight}
            for prefix, row in space.weights.items()
        }
    return keys


def _tour(tour: Tour) -> Keys:
    _require_rational(tour.exact, (distance for row in tour.distances for distance in row), "distances")
    table: Keys = {"distances": tour.distances, "visibility": tour.visibility}
    if tour.cities != tuple(range(len(tour.cities))):
        _require_text(tour.cities, "cities")
        table["cities"] = tour.cities
    return {"tour": table}


def _paths(paths: Paths) -> Keys:
    """The arcs that an ant can take, as a directed graph."""
    _require_text(paths.nodes, "nodes")
    _require_rational(paths.exact, paths.arc_lengths.values(), "lengths")
    if not paths.plain:
        raise _cannot_hold("a cost or a visibility of your own")
    if {node for arc in paths.arc_lengths for node in arc} != set(paths.nodes):
        raise _cannot_hold("a node that no ant can enter or leave")
    _require_plain_ties(paths)
    keys: Keys = {"source": paths.source, "tour": paths.tour, "visibility": paths.visibility}
    if paths.target is not None:
        keys["target"] = paths.target
    return keys | {"graph": {"directed": True, "edges": [[*arc, length] for arc, length in paths.arc_lengths.items()]}}
