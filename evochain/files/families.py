"""Matrix files that describe a family of chains: costs, or probabilities that are formulas in eps or beta."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, TypeGuard

from evochain.files.entries import Column, Entries
from evochain.files.numerals import BETAS, DECIMAL, EPSILONS, are_printed_floats, float_text, read_cost, read_number
from markov import Chain
from markov.rare import RareChain
from markov.rare.graph import LeadingGraph
from trees.common.errors import InputError
from trees.common.floats import is_printed_float
from trees.common.numbers import public
from trees.common.numerals import parse_rational
from trees.common.states import State
from trees.common.tables import Label, Table
from trees.common.text import in_full, is_rational, is_sympy, quote
from trees.graph import CostGraph


class CostsOnly(RareChain):
    """A family for which a file gives no prefactors. Its costs may be negative, and then it has only energies."""

    def __init__(self, costs: Any, states: Iterable[State] | None = None) -> None:
        self._graph = CostGraph.of(costs, states)
        self.states = self._graph.states

    def cost_graph(self) -> CostGraph:
        return self._graph

    @cached_property
    def _costs(self) -> dict[tuple[State, State], Any]:
        graph, name = self._graph, self.states
        moves = enumerate(zip(graph.sources.tolist(), graph.indices.tolist(), strict=True))
        return {(name[x], name[y]): public(graph.cost(e)) for e, (x, y) in moves if x != y}

    @cached_property
    def _family(self) -> RareChain:
        return RareChain(self._graph)

    def leading_graph(self) -> LeadingGraph:
        return self._family.leading_graph()

    @property
    def least_beta(self) -> float:
        return self._family.least_beta

    def at(self, beta: Any) -> Chain:
        return self._family.at(beta)

    def tables(self) -> Sequence[Table]:
        return [Table("Moves", ("from", "to", Label("V", "V")), [(*move, V) for move, V in self.costs.items()])]

    def summary(self) -> Sequence[str]:
        return [*super().summary(), "The file gives only costs, so all moves are taken to have the same prefactor."]


def cost_family(entries: Entries) -> RareChain:
    """The family of a file of costs, with or without a column of prefactors."""

    def by_edge(column: Column, exact: Callable[[str], Any]) -> dict[tuple[State, State], Any]:
        read = _read_float if are_printed_floats(column.texts) else partial(_read_printed, exact)
        palette = entries.read(column, read)
        return dict(zip(entries.edges(), map(palette.__getitem__, column.codes.tolist()), strict=True))

    if entries.doubt:
        raise InputError(entries.doubt)
    costs = by_edge(entries.values, read_cost)
    if entries.prefactors is None:
        return CostsOnly(costs, states=entries.states)
    return RareChain(costs, by_edge(entries.prefactors, read_number), entries.states)


def _read_printed(exact: Callable[[str], Any], text: str) -> Any:
    """A decimal is exact, unless it is as long as programs print floats."""
    return float(text) if is_printed_float(text) else exact(text)


def _read_float(text: str) -> Any:
    value = float(text)
    return value if 1e-300 < abs(value) < math.inf else read_cost(text)


def formula_family(entries: Entries, normalize: bool) -> RareChain:
    """The family of a stochastic matrix in eps = exp(-beta)."""
    if normalize:
        raise InputError("entries in eps or beta are not normalized: write each diagonal as 1 minus the rest")
    eps, beta = _symbols()
    palette = entries.read(entries.values, _read_formula)
    formulas = dict(zip(entries.edges(), map(palette.__getitem__, entries.values.codes.tolist()), strict=True))
    return RareChain.from_sympy(formulas, eps, entries.states, beta=beta)


def _symbols() -> Any:
    import sympy

    return sympy.symbols("eps beta", positive=True)


def _read_formula(text: str) -> Any:
    import sympy

    from trees.common.expressions import parse_expression

    eps, beta = _symbols()
    formula = parse_expression(text.lower(), dict.fromkeys(EPSILONS, eps) | dict.fromkeys(BETAS, beta))
    printed = [match[0] for match in DECIMAL.finditer(text) if is_printed_float(match[0])]
    numbers = [sympy.Rational(parse_rational(number)) for number in printed]
    return formula.xreplace({sign * r: sympy.Float(float(sign * r)) for r in numbers for sign in (1, -1)})


def is_listed(thing: object) -> TypeGuard[RareChain]:
    """Whether `thing` is a family that its moves describe in full. That of a GA is described by its study."""
    return type(thing) in (RareChain, CostsOnly)


def family_moves(family: RareChain) -> tuple[tuple[str, ...], list[tuple[Any, ...]]]:
    """The headings of a family's values, and for each move (source, target, *texts), with states by position."""
    rows: Sequence[Sequence[Any]]
    if isinstance(family, CostsOnly):
        readers, rows = {"cost": read_cost}, [(*move, cost) for move, cost in family.costs.items()]
    elif family.formulas is None:
        readers = {"cost": read_cost, "prefactor": read_number}
        rows = [(x, y, cost, prefactor) for x, y, prefactor, cost in family.tables()[0].rows]
    else:
        readers, rows = {"probability": _read_formula}, [(*move, entry) for move, entry in family.formulas.items()]
    spell, position = lru_cache(None, typed=True)(_spelled), family.states.position
    moves = [(position(x), position(y), *map(spell, values, readers.values())) for x, y, *values in rows]
    # A state that nothing leaves gets a line too, or it would lose its place among the states.
    stuck = set(range(len(family.states))) - {move[0] for move in moves}
    return tuple(readers), sorted([*moves, *((x, x, "inf", "0")[: 2 + len(readers)] for x in stuck)])


def _spelled(value: Any, reader: Callable[[str], Any]) -> str:
    if not (is_rational(value) or is_sympy(value)):
        return float_text(value)
    try:
        reader(text := in_full(value))
    except InputError as error:
        raise InputError(f"a file cannot hold {quote(value)}: {error}") from None
    # A spreadsheet would run a formula that begins with a minus.
    return f"({text})" if text.startswith("-") and not is_rational(value) else text
