"""Matrix files that describe a family of chains: costs, or probabilities or rates that are formulas in eps or beta."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from evochain.files.entries import Column, Entries
from evochain.files.numerals import BETAS, DECIMAL, EPSILONS, are_printed_floats, read_cost, read_number
from markov.rare import RareChain, RareRates, moves
from trees.common.errors import InputError
from trees.common.showing.states import State, StateMap
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import in_full, quote
from trees.common.wording.values import Value
from trees.graph import CostGraph, Costs, inner
from trees.numbers.floats import is_printed_float
from trees.numbers.numerals import parse_rational
from trees.numbers.scalars import as_cost, public

if TYPE_CHECKING:
    import sympy


class CostsOnly(RareChain):
    """A family for which a file gives no prefactors. Its costs may be negative, and then it has only energies."""

    def __init__(self, costs: Costs, states: Iterable[State] | None = None) -> None:
        self._graph = CostGraph.of(costs, states)
        self.states = self._graph.states

    def cost_graph(self) -> CostGraph:
        return self._graph

    @cached_property
    def _costs(self) -> dict[tuple[State, State], Value]:
        graph, name = self._graph, self.states
        edges = enumerate(zip(graph.sources.tolist(), graph.indices.tolist(), strict=True))
        show = float if graph.given.inherited else public  # What holds rounding must not pass for exact.
        palette, labels = [show(inner(cost)) for cost in graph.palette], graph.labels.tolist()
        return {(name[x], name[y]): palette[labels[e]] for e, (x, y) in edges if x != y}

    @cached_property
    def _entries(self) -> moves.Entries:  # type: ignore[override]
        return RareChain(self._graph)._entries

    @property
    def formulas(self) -> None:
        return None

    def tables(self) -> Sequence[Table]:
        return [Table("Moves", ("from", "to", say("$V$")), [(*move, V) for move, V in self.costs.items()])]

    def summary(self) -> Sequence[str]:
        return [*super().summary(), "The file gives only costs, so all moves are taken to have the same prefactor."]


class SymbolicCosts(StateMap[Mapping[State, Value]]):
    """`costs[x][y]` is the cost of x -> y, which may hold symbols. `stability_regions` takes it."""

    def __init__(self, entries: Entries, symbols: Sequence[str]) -> None:
        if entries.prefactors is not None:
            raise InputError("costs with symbols take no column of prefactors, on which stability does not depend")
        rows: list[dict[State, Value]] = [{} for _ in entries.states]
        for (x, y), cost in entries.by_edge(entries.values, partial(_read_symbolic, symbols)).items():
            rows[entries.states.position(x)][y] = cost
        super().__init__(entries.states, rows.__getitem__, "cost")

    def tables(self) -> Sequence[Table]:
        rows = [(x, y, cost) for x, row in self.items() for y, cost in row.items()]
        return [Table("Moves", ("from", "to", "cost"), rows)]


def _read_symbolic(names: Sequence[str], text: str) -> Value:
    import sympy

    from trees.numbers.expressions import parse_in_symbols

    if set(re.findall(r"\w+", text)).isdisjoint(names):
        return read_cost(text)
    return parse_in_symbols(text, map(sympy.Symbol, names))


def cost_family(entries: Entries) -> RareChain | RareRates:
    """The family of a file of costs, with or without a column of prefactors."""
    costs = _exact_or_floats(entries, entries.values, read_cost)
    if entries.prefactors is None:
        return _at_ground(CostsOnly(costs, states=entries.states), entries)
    kind = RareRates if entries.rate_prefactors else RareChain
    prefactors = _exact_or_floats(entries, entries.prefactors, read_number)
    return _at_ground(kind(costs, prefactors, entries.states), entries)


def _at_ground(family: RareChain | RareRates, entries: Entries) -> RareChain | RareRates:
    if entries.ground is not None:
        ground = as_cost(entries.ground, "the ground")
        if isinstance(ground, float):
            raise InputError(f"the ground must be a finite, exact number, not {quote(entries.ground)}")
        family.ground = ground
    return family


def ground_text(family: RareChain | RareRates) -> str | None:
    """The height from which the family counts its heights, and which its moves do not tell; None for 0."""
    return None if family.ground == 0 else in_full(public(family.ground))


def _exact_or_floats(
    entries: Entries, column: Column, exact: Callable[[str], Value]
) -> dict[tuple[State, State], Value]:
    """A decimal is exact, unless it is as long as programs print floats."""
    if are_printed_floats(column.texts):
        return entries.by_edge(column, _read_float)
    return entries.by_edge(column, lambda text: float(text) if is_printed_float(text) else exact(text))


def _read_float(text: str) -> Value:
    value = float(text)
    return value if 1e-300 < abs(value) < math.inf else read_cost(text)


def formula_family(entries: Entries, kind: type[RareChain | RareRates] = RareChain) -> RareChain | RareRates:
    """The family of a stochastic matrix, or of rates, in eps = exp(-beta)."""
    eps, beta = _symbols()
    formulas = entries.by_edge(entries.values, read_formula)
    return _at_ground(kind.from_sympy(formulas, eps, entries.states, beta=beta), entries)


def _symbols() -> tuple[sympy.Symbol, sympy.Symbol]:
    import sympy

    return sympy.Symbol("eps", positive=True), sympy.Symbol("beta", positive=True)


def read_formula(text: str) -> sympy.Expr:
    """A probability in eps or beta."""
    import sympy

    from trees.numbers.expressions import parse_expression

    eps, beta = _symbols()
    formula = parse_expression(text.lower(), dict.fromkeys(EPSILONS, eps) | dict.fromkeys(BETAS, beta))
    printed = [match[0] for match in DECIMAL.finditer(text) if is_printed_float(match[0])]
    numbers = [sympy.Rational(parse_rational(number)) for number in printed]
    return formula.xreplace({sign * r: sympy.Float(float(sign * r)) for r in numbers for sign in (1, -1)})
