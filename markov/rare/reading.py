"""From the forms in which users give prefactors, costs and formulas to lists of moves."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np

from markov.domains.functions import may_vanish
from markov.inputs.entries import is_zero_entry
from markov.inputs.frames import aligned
from markov.inputs.matrices import MatrixLike, name_states, square_array
from markov.rare.graph import Column, distinct, value_key
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.states import State, States
from trees.common.wording.text import quote
from trees.common.wording.values import Number, is_frame, is_instance, is_scipy, is_sympy
from trees.graph import CostGraph, Costs, Names, by_pairs, inner
from trees.numbers.scalars import Cost

if TYPE_CHECKING:
    import networkx

Weight: TypeAlias = Number | tuple[Number, Number]
"""What a step function gives for a move: a formula, or a pair (prefactor, cost)."""

ABSENT: Weight = (0, math.inf)

_PAIRS = (tuple, list)
_MOST_ADDRESSES = 4096


def read_costs(graph: CostGraph) -> Column[Cost]:
    """The cost of each edge."""
    palette = distinct(graph.palette.tolist())
    return Column(palette.labels[graph.labels], [inner(cost) for cost in palette.values])


def read_prefactors(given: Number | MatrixLike, graph: CostGraph, costs: Costs) -> Column[Number]:
    """The prefactor of each edge of `graph`, which was read from `costs`."""
    states, pairs = graph.states, list(zip(graph.sources.tolist(), graph.indices.tolist(), strict=True))
    if (named := _by_name(given, None)) is not None:
        listed = named[0]
        if isinstance(costs, Mapping) and not is_scipy(costs):
            priced = by_pairs(costs)[0]
            for pair, prefactor in listed.items():
                if pair not in priced and not is_zero_entry(prefactor):
                    raise InputError(f"the move {quote(pair)} has a prefactor but no cost")
        moves = [(states[x], states[y]) for x, y in pairs]
        if missing := [move for move in moves if move not in listed and move[0] != move[1]]:
            raise InputError(f"the move {quote(missing[0])} has a cost but no prefactor")
        return distinct([listed.get(move, 0) for move in moves])
    if isinstance(given, str) or not (getattr(given, "shape", ()) or isinstance(given, Sequence)):
        return Column(np.zeros(len(pairs), dtype=np.int64), [given])
    if is_frame(given):
        given = aligned(given, states, 0)[0]
    array = given.tocsr().todok() if is_scipy(given) else square_array(given)
    if array.shape != (len(states), len(states)):
        raise InputError(f"the prefactors have the shape {array.shape}, but there are {len(states)} states")
    return distinct([array[pair] for pair in pairs])


def read_formulas(
    matrix: MatrixLike, states: Iterable[Hashable] | None
) -> tuple[States, Indices, Indices, list[Number]]:
    """The states, and the row, the column and the value of each entry."""
    if (named := _by_name(matrix, states)) is not None:
        entries, states = named
        if not entries or not all(isinstance(key, tuple) and len(key) == 2 for key in entries):
            raise InputError("a mapping must have the form {(x, y): entry} or {x: {y: entry}}")
        listed = list(dict.fromkeys(state for move in entries for state in move) if states is None else states)
        names = States.named(listed, len(listed))
        rows, columns = (np.array([names.position(move[end]) for move in entries]) for end in (0, 1))
        return names, rows, columns, list(entries.values())
    if is_frame(matrix):
        matrix, states = aligned(matrix, states, 0)
    array = square_array(matrix.toarray() if is_scipy(matrix) else matrix)
    rows, columns = np.nonzero(array != 0)
    return name_states(states, len(array)), rows, columns, array[rows, columns].tolist()


def _by_name(given: Number | MatrixLike, names: Names) -> tuple[Mapping[tuple[State, State], Number], Names] | None:
    """A mapping or a networkx graph as {(x, y): value}, with its states; None for any other form."""
    if is_instance(given, "networkx", "Graph"):
        graph = cast("networkx.Graph", given)
        if graph.is_multigraph():
            raise InputError("a family takes no parallel edges: give a networkx DiGraph")
        edges = graph.to_directed(as_view=True).edges(data="weight")
        return {(x, y): weight for x, y, weight in edges}, graph.nodes if names is None else names
    return by_pairs(given, names) if isinstance(given, Mapping) and not is_scipy(given) else None


def weight_reader() -> Callable[[Weight], Weight]:
    """A function that gives `ABSENT` for a move that cannot be made, and one object for all pairs that are equal.

    It is called for every move. Most step functions give the same few objects again and again, so it looks for those
    first. Each table keeps the objects whose addresses it holds.
    """
    by_address: dict[tuple[int, int], tuple[Weight, Weight]] = {}
    by_value: dict[Hashable, tuple[Weight, Weight]] = {}

    def read(value: Weight) -> Weight:
        if not isinstance(value, _PAIRS):
            return ABSENT if not _is_surely_not_zero(value) and is_zero_entry(value) else value
        if len(value) != 2:
            raise InputError(f"a move must be a probability or a pair (prefactor, cost), not {quote(value)}")
        prefactor, cost = value
        known = by_address.get((id(prefactor), id(cost)))
        if known is None:
            key, pair = (value_key(prefactor), value_key(cost)), (prefactor, cost)
            known = by_value.get(key)
            if known is None:
                impossible = is_zero_entry(prefactor) or cost == math.inf
                known = by_value[key] = (ABSENT if impossible else pair), pair
            if len(by_address) < _MOST_ADDRESSES:
                by_address[id(prefactor), id(cost)] = known[0], pair
        return known[0]

    return read


def _is_surely_not_zero(value: Number) -> bool:
    """One value of a formula shows this long before sympy has simplified it."""
    with suppress(TooLargeError):
        return is_sympy(value) and bool(value.free_symbols) and not may_vanish(value)
    return False


def as_terms(values: Sequence[Weight]) -> tuple[Column[Number], Column[Number]] | None:
    """The prefactors and the costs, if any move is a pair. Beside pairs, a plain number has the cost 0."""
    if not any(isinstance(value, tuple) for value in values):
        return None
    moves = distinct(values)
    pairs = [value if isinstance(value, tuple) else (value, 0) for value in moves.values]
    return distinct([pair[0] for pair in pairs])[moves.labels], distinct([pair[1] for pair in pairs])[moves.labels]
