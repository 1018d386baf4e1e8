"""Matrix files that describe a family of chains: costs, or probabilities that are formulas in eps or beta."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from evochain.files.entries import Column, Entries
from evochain.files.spelling import BETAS, EPSILONS, are_printed_floats, read_cost, read_number
from markov.rare import RareChain
from trees.common.errors import InputError
from trees.common.states import State


class CostsOnly(RareChain):
    """A family for which a file gives no prefactors."""

    def summary(self) -> Sequence[str]:
        return [*super().summary(), "The file gives only costs, so all moves are taken to have the same prefactor."]


def cost_family(entries: Entries) -> RareChain:
    """The family of a file of costs, with or without a column of prefactors."""

    def by_edge(column: Column, exact: Callable[[str], Any]) -> dict[tuple[State, State], Any]:
        palette = entries.read(column, _read_float if are_printed_floats(column.texts) else exact)
        return dict(zip(entries.edges(), map(palette.__getitem__, column.codes.tolist()), strict=True))

    if entries.loose:
        raise InputError("a square of costs without row names must have no empty cell: write inf or - for no edge")
    costs = by_edge(entries.values, read_cost)
    if entries.prefactors is None:
        return CostsOnly(costs, states=entries.states)
    return RareChain(costs, by_edge(entries.prefactors, read_number), entries.states)


def _read_float(text: str) -> Any:
    value = float(text)
    return value if 1e-300 < abs(value) < math.inf else read_cost(text)


def formula_family(entries: Entries, normalize: bool) -> RareChain:
    """The family of a stochastic matrix in eps = exp(-beta)."""
    import sympy

    from trees.common.expressions import parse_expression

    if normalize:
        raise InputError("entries in eps or beta are not normalized: write each diagonal as 1 minus the rest")
    eps, beta = sympy.symbols("eps beta", positive=True)
    symbols = dict.fromkeys(EPSILONS, eps) | dict.fromkeys(BETAS, beta)
    palette = entries.read(entries.values, lambda text: parse_expression(text.lower(), symbols))
    formulas = dict(zip(entries.edges(), map(palette.__getitem__, entries.values.codes.tolist()), strict=True))
    return RareChain.from_sympy(formulas, eps, entries.states, beta=beta)
