"""What the writers of all formats share: their options, and the moves of a chain or a family as text."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeGuard, TypeVar

from evochain.files.families import CostsOnly, read_formula
from evochain.files.numerals import float_text, read_cost, read_number
from markov import RareChain, RareRates
from markov.continuous import AnyChain
from markov.elimination.storage import entries
from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.showing.states import State
from trees.common.wording.text import in_full, quote
from trees.common.wording.values import Value, is_rational, is_sympy

T = TypeVar("T")

Files: TypeAlias = dict[Path, str | None]
"""The text of each file to be written, and None for a companion that has nothing to hold."""


class Saving(NamedTuple):
    """The arguments of `save`."""

    path: Path
    storm: bool = False
    table: int = 0


def chain_moves(chain: AnyChain, spell: Callable[[Value], T]) -> list[tuple[int, int, T]]:
    """(row, column, spelled value) of each entry that is not zero."""
    rows, columns, values = entries(chain.stored)
    places = enumerate(zip(rows.tolist(), columns.tolist(), strict=True))
    return [(x, y, spell(values.item(k))) for k, (x, y) in places]


def numeric_moves(chain: AnyChain, exact: Callable[[Value], str]) -> list[tuple[int, int, str]]:
    """The same for a format that holds no formulas. `exact` spells each distinct fraction."""
    if chain.stored.domain.symbolic:
        raise InputError("this format cannot hold a chain whose entries are formulas; use .json")
    return chain_moves(chain, cache(exact) if chain.exact else float_text)


def with_every_state(chain: AnyChain, moves: list[tuple[int, int, str]], text: str) -> list[tuple[int, int, str]]:
    """With a move to itself for each state that has no rate, or it would lose its place among the states."""
    stuck = set(range(len(chain.states))) - {move[0] for move in moves}
    return sorted([*moves, *((x, x, text) for x in stuck)]) if stuck else moves


def label_positions(chain: AnyChain) -> dict[str, list[int]]:
    """The members of each label, by position."""
    return {name: sorted(map(chain.states.position, members)) for name, members in chain.labels.items()}


def is_listed(thing: Result) -> TypeGuard[RareChain | RareRates]:
    """Whether `thing` is a family that its moves describe in full. That of a GA is described by its study."""
    return type(thing) in (RareChain, RareRates, CostsOnly)


def family_moves(family: RareChain | RareRates) -> tuple[list[str], list[tuple[int, int, list[str]]]]:
    """The headings of a family's values, and (row, column, texts) of each move."""
    readers: dict[str, Callable[[str], Value]]
    rows: Sequence[tuple[State, State, Sequence[Value]]]
    if isinstance(family, CostsOnly):
        readers = {"cost": read_cost}
        rows = [(x, y, [cost]) for (x, y), cost in family.costs.items()]
    elif (formulas := family.needed_formulas()) is None:
        readers = {"cost": read_cost, "rate prefactor" if family.continuous else "prefactor": read_number}
        rows = [(x, y, [cost, prefactor]) for x, y, prefactor, cost in family.tables()[0].rows]
    else:
        readers = {"rate" if family.continuous else "probability": read_formula}
        rows = [(x, y, [entry]) for (x, y), entry in formulas.items()]
    spell, position = lru_cache(None, typed=True)(_spelled), family.states.position
    moves = [(position(x), position(y), list(map(spell, values, readers.values()))) for x, y, values in rows]
    # A state that nothing leaves gets a line too, or it would lose its place among the states.
    stuck = set(range(len(family.states))) - {move[0] for move in moves}
    moves += [(x, x, ["inf" if heading == "cost" else "0" for heading in readers]) for x in stuck]
    return list(readers), sorted(moves)


def _spelled(value: Value, reader: Callable[[str], Value]) -> str:
    if not (is_rational(value) or is_sympy(value)):
        return float_text(value)
    text = in_full(value)
    try:
        reader(text)
    except InputError as error:
        raise InputError(f"a file cannot hold {quote(value)}: {error}") from None
    # A spreadsheet would run a formula that begins with a minus.
    return f"({text})" if text.startswith("-") and not is_rational(value) else text
