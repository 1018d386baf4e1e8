"""A cost graph: a digraph on named states in which the edge x -> y has a finite cost V(x, y).

A cost of 0 is an edge like any other, an infinite cost is no edge, and an edge from a state to itself is ignored.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeAlias, Union, cast, runtime_checkable

import numpy as np

from trees.common.containers.arrays import Indices, Mask, Objects, objects
from trees.common.errors import InputError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import track
from trees.common.showing.states import State, States, frame_labels
from trees.common.wording.text import quote
from trees.common.wording.values import Number, is_frame, is_instance, is_scipy
from trees.numbers.floats import Rounding, narrowest
from trees.numbers.scalars import Cost, as_cost

if TYPE_CHECKING:
    import networkx
    import pandas
    import scipy.sparse
    import sympy


@runtime_checkable
class HasCostGraph(Protocol):
    """A model that knows its costs, such as a family of chains."""

    def cost_graph(self) -> CostGraph: ...


Costs: TypeAlias = Union[
    "CostGraph",
    HasCostGraph,
    Mapping[State, Mapping[State, Number]],
    Sequence[Sequence[Number]],
    Mapping[tuple[State, State], Number],
    np.ndarray,
    "scipy.sparse.sparray",
    "networkx.Graph",
    "pandas.DataFrame",
    "sympy.MatrixBase",
]
"""The forms in which users give costs."""

Names: TypeAlias = Iterable[State] | None
Palette: TypeAlias = np.ndarray
"""Costs as int64, as float64 or as `Cost` objects."""

_FORMS = "a square matrix, a dictionary {(x, y): cost}, a networkx graph or a family"
_BYTES_PER_STATE, _BYTES_PER_EDGE = 600, 100
_MOST_ENTRIES_READ, _MOST_VALUES_READ = 10_000, 1_000
"""Beyond these, floats keep their binary values, and their rounding alone makes the ties."""


class CostGraph:
    """The validated form of costs, in compressed rows.

    The edges out of the state at position i are numbered `indptr[i]` to `indptr[i + 1] - 1`. Edge e leads to position
    `indices[e]` and costs `palette[labels[e]]`. The palette is an array of int64, of float64 or of `Cost` objects.
    Users make one with `CostGraph.of`.

    Args:
        states: The names of the states.
        indptr: The number of the first edge out of each position, then the number of edges.
        indices: The position that each edge leads to.
        labels: Where each edge's cost stands in the palette.
        palette: The costs that occur, all finite.

    >>> graph = CostGraph.of({("a", "b"): "1/2", ("b", "a"): 0})
    >>> graph.states, graph.exact, graph.cost(0)
    (('a', 'b'), True, Fraction(1, 2))
    """

    given = Rounding()
    """The rounding of the costs as they were given."""

    def __init__(self, states: States, indptr: Indices, indices: Indices, labels: Indices, palette: Palette):
        self.states = states
        self._rows = indptr, indices, labels, palette

    @staticmethod
    def of(V: Costs, states: Names = None) -> CostGraph:
        """Check and copy costs once, to pass them to several calls.

        Args:
            V: A square matrix (nested lists, numpy, pandas or sympy) with inf for no edge; a scipy sparse matrix,
                whose stored entries are the edges; a dictionary {(x, y): cost} or {x: {y: cost}}; a networkx graph
                with `weight`; or a family. A cost is a number of any library, or text such as "1/3" or "2*log(3)".
            states: The names of a matrix's rows, or all the states of a dictionary or a graph, in order.

        >>> CostGraph.of([[0, 2], [1, 0]], states=["low", "high"]).states
        ('low', 'high')
        """
        if isinstance(V, CostGraph | HasCostGraph):
            if states is not None:
                raise InputError(f"a {type(V).__name__} has its states already: leave out states=")
            return V if isinstance(V, CostGraph) else V.cost_graph()
        graph = _read(V, states)
        kinds = V.dtypes if is_frame(V) else [getattr(V, "dtype", None)]
        if not graph.exact and graph.given.kind is np.float64:
            values = graph.matrix.ravel() if isinstance(graph, DenseGraph) else graph.palette
            if values.dtype == object:
                values = np.array([cost for cost in values if isinstance(cost, float)])
            graph.given = Rounding.of_array(values, (getattr(kind, "type", None) for kind in kinds))
        return graph

    @staticmethod
    def from_palette(
        states: States, indptr: Indices, indices: Indices, labels: Indices, palette: Sequence[Cost] | Palette
    ) -> CostGraph:
        """A graph from arrays that are trusted: nothing is checked, sorted or renumbered.

        Args:
            states: The names of the states.
            indptr: The number of the first edge out of each position, then the number of edges.
            indices: The position that each edge leads to.
            labels: Where each edge's cost stands in the palette.
            palette: The costs that occur, all finite.

        >>> CostGraph.from_palette(States("ab"), [0, 1, 2], [1, 0], [0, 0], [0.5]).cost(1)
        0.5
        """
        if not isinstance(palette, np.ndarray):
            floats = len(palette) > 0 and all(isinstance(cost, float) for cost in palette)
            palette = np.fromiter(palette, dtype=float if floats else object, count=len(palette))
        return CostGraph(states, np.asarray(indptr), np.asarray(indices), np.asarray(labels), palette)

    @property
    def indptr(self) -> Indices:
        """The number of the first edge out of each position, then the number of edges."""
        return self._rows[0]

    @property
    def indices(self) -> Indices:
        """The position that each edge leads to."""
        return self._rows[1]

    @property
    def labels(self) -> Indices:
        """Where each edge's cost stands in the palette."""
        return self._rows[2]

    @property
    def palette(self) -> Palette:
        """The costs that occur."""
        return self._rows[3]

    @cached_property
    def sources(self) -> Indices:
        """The position that each edge leaves."""
        return np.repeat(np.arange(len(self.states), dtype=np.int32), np.diff(self.indptr))

    @cached_property
    def exact(self) -> bool:
        """Whether no cost is a float."""
        if self.palette.dtype == object:
            return not any(isinstance(cost, float) for cost in self.palette)
        return self.palette.dtype.kind != "f"

    @cached_property
    def short_palette(self) -> Objects | None:
        """The short numbers that the palette means, if it has floats and all of them are short."""
        if self.exact or self.given.inherited or len(self.palette) > _MOST_ENTRIES_READ:
            return None
        costs = self.palette.tolist()
        distinct = list(dict.fromkeys(cost for cost in costs if isinstance(cost, float)))
        numbers = self.given.read_all(distinct) if 0 < len(distinct) <= _MOST_VALUES_READ else None
        if numbers is None:
            return None
        meaning = dict(zip(distinct, numbers, strict=True))
        return objects([meaning[cost] if isinstance(cost, float) else cost for cost in costs])

    @property
    def meant(self) -> Palette:
        """The palette that sums are formed from."""
        return self.palette if self.short_palette is None else self.short_palette

    @property
    def rounding(self) -> Rounding | None:
        """The rounding that is left in `meant`, if any."""
        rounded = self.given.inherited or not (self.exact or self.short_palette is not None)
        return self.given if rounded else None

    def cost(self, edge: int) -> Cost:
        """The cost of an edge.

        Args:
            edge: Its number, counted row by row.

        >>> CostGraph.of([[0, 2], [1, 0]]).cost(1)
        Fraction(1, 1)
        """
        return inner(self.palette[self.labels[edge]])


class DenseGraph(CostGraph):
    """Costs in a square array of int64 or float64. The compressed rows are built only if they are asked for."""

    def __init__(self, states: States, matrix: Palette) -> None:
        self.states = states
        self.matrix = matrix
        self.exact = matrix.dtype.kind != "f"

    @cached_property
    def short_palette(self) -> Objects | None:
        return None if self.matrix.size > _MOST_ENTRIES_READ else super().short_palette

    @cached_property
    def _rows(self) -> tuple[Indices, Indices, Indices, Palette]:  # type: ignore[override]
        present = np.isfinite(self.matrix)
        np.fill_diagonal(present, False)
        indptr = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
        require_memory(int(indptr[-1]) * _BYTES_PER_EDGE, f"a cost graph of {indptr[-1]:,} edges")
        indices = np.broadcast_to(np.arange(len(present), dtype=np.int32), present.shape)[present]
        return indptr, indices, np.arange(len(indices), dtype=np.int32), self.matrix[present]


def inner(entry: Cost | int | np.integer) -> Cost:
    """An entry of a palette as a `Cost`."""
    if isinstance(entry, int | np.integer):
        return Fraction(int(entry))
    return float(entry) if isinstance(entry, float) else entry


def _read(V: Costs, names: Names) -> CostGraph:
    if is_instance(V, "networkx", "Graph"):
        return _from_networkx(V, names)
    if is_scipy(V):
        return _from_sparse(V, names)
    if isinstance(V, Mapping):
        return _from_dictionary(*by_pairs(V, names))
    if isinstance(V, np.ndarray) and not isinstance(V, np.ma.MaskedArray):
        return _from_array(np.asarray(V), names)
    return _from_rows(*by_rows(V, names))


def by_rows(V: object, names: Names) -> tuple[Sequence[Sequence[Number]], States]:
    """A dense square matrix of any library as rows of entries that are yet to be read, and its states."""
    if is_frame(V):
        rows, columns = frame_labels(V)
        if set(rows) != set(columns):
            raise InputError("a DataFrame of costs needs the same states as rows and as columns")
        V = V.astype(object).to_numpy()[:, [columns.position(state) for state in rows]]
        names = rows if names is None else names
    if isinstance(V, np.ma.MaskedArray):
        V = np.ma.filled(V.astype(object), math.inf)
    if isinstance(V, np.ndarray) or is_instance(V, "sympy", "MatrixBase") or is_instance(V, "flint", "fmpq_mat"):
        V = cast("sympy.MatrixBase", V).tolist()
    if not isinstance(V, list | tuple):
        raise InputError(f"the costs must be {_FORMS}, not {quote(V)}")
    for number, row in enumerate(V):
        if not isinstance(row, list | tuple) and not (isinstance(row, np.ndarray) and row.ndim == 1):
            raise InputError(f"row {number} of the costs must be a list of numbers, not {quote(row)}")
        if len(row) != len(V):
            raise InputError(f"a matrix of costs must be square, and row {number} has {len(row)} entries, not {len(V)}")
    return V, _states(names, len(V))


def _square(shape: tuple[int, ...], names: Names) -> States:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"a matrix of costs must be square, and this one has the shape {shape}")
    require_memory(shape[0] * _BYTES_PER_STATE, f"a cost graph of {shape[0]:,} states")
    return _states(names, shape[0])


def _states(names: Names, count: int) -> States:
    if not count:
        raise InputError("the costs have no states")
    return States.named(names, count)


def _machine_type(values: np.ndarray) -> type | None:
    """int64 or float64, whichever holds `values` without loss."""
    if values.dtype.kind == "f":
        return np.float64 if values.itemsize <= 8 else None
    if values.dtype.kind == "u" and values.max(initial=0) >= 2**63:
        return None
    return np.int64 if values.dtype.kind in "biu" else None


def _from_array(V: np.ndarray, names: Names) -> CostGraph:
    states = _square(V.shape, names)
    dtype = _machine_type(V)
    if dtype is None:
        return _from_rows([list(row) for row in V], states)
    require_memory(8 * V.size, f"a dense cost matrix of {len(V):,} states", "Give it as a scipy sparse matrix.")
    matrix: Palette = np.array(V, dtype=dtype, order="C")
    if dtype is np.float64 and not matrix.min() > -math.inf:
        row, column = divmod(int(np.argmin(matrix > -math.inf)), len(matrix))
        _checked(matrix[row, column], states[row], states[column])
    return DenseGraph(states, matrix)


def _from_sparse(V: scipy.sparse.sparray, names: Names) -> CostGraph:
    states = _square(V.shape, names)
    if V.format in ("dia", "bsr") and _stores_zeros(V):
        raise InputError(f"a zero stored in the {V.format} format may be padding or an edge of cost 0: use csr or coo")
    entries = V.tocoo()
    rows, columns, values = entries.row, entries.col, entries.data
    if not entries.has_canonical_format:
        keys = np.sort(rows.astype(np.int64) * len(states) + columns)
        if len(repeated := keys[1:][keys[1:] == keys[:-1]]):
            row, column = divmod(int(repeated[0]), len(states))
            raise InputError(f"{_place(states[row], states[column])} is stored more than once")
    dtype = _machine_type(values)
    if dtype is None:
        return _from_entries(states, rows, columns, list(values))
    if len(bad := np.flatnonzero(~(values > -math.inf))):
        _checked(values[bad[0]], states[rows[bad[0]]], states[columns[bad[0]]])
    indptr, kept = _compress(len(states), rows, (rows != columns) & (values < math.inf))
    return CostGraph(states, indptr, columns[kept], np.arange(len(kept), dtype=np.int32), values[kept].astype(dtype))


def _stores_zeros(V: scipy.sparse.sparray) -> bool:
    """Whether a zero is stored off the diagonal."""
    marks = V.copy()
    marks.data = marks.data == 0
    rows, columns = marks.nonzero()
    return bool((rows != columns).any())


def _from_rows(V: Sequence[Sequence[Number]], states: States) -> CostGraph:
    rows, columns = np.divmod(np.arange(len(V) ** 2), len(V))
    return _from_entries(states, rows, columns, [entry for row in V for entry in row])


def by_pairs(given: object, names: Names = None) -> tuple[Mapping[tuple[State, State], Number], Names]:
    """A mapping as {(x, y): value}, and its states. Only {x: {y: value}} has states of its own, if none are named."""
    assert isinstance(given, Mapping)
    if not given or not all(isinstance(row, Mapping) for row in given.values()):
        return given, names
    pairs = {(x, y): value for x, row in given.items() for y, value in row.items()}
    return pairs, dict.fromkeys([*given, *(y for _, y in pairs)]) if names is None else names


def _from_dictionary(V: Mapping[tuple[State, State], Number], names: Names) -> CostGraph:
    for key in V:
        if not isinstance(key, tuple) or len(key) != 2:
            raise InputError(f"each key of the costs must be a pair of states (x, y), not {quote(key)}")
    if names is None:
        found = dict.fromkeys(state for pair in V for state in pair)
        numbered = [state for state in found if type(state) is int]
        names = sorted(numbered) if len(numbered) == len(found) else found
    return _from_pairs(list(names), list(V), list(V.values()))


def _from_networkx(V: networkx.Graph, names: Names) -> CostGraph:
    pairs, values = [], []
    for source, target, weight in V.edges(data="weight"):
        if weight is None and source != target:
            raise InputError(f"the edge {quote(source)} -> {quote(target)} has no weight=")
        if weight is not None:
            pairs.append((source, target))
            values.append(weight)
    if not V.is_directed():
        pairs, values = pairs + [(target, source) for source, target in pairs], values * 2
    given = Rounding.of(values)
    if V.is_multigraph():
        cheapest: dict[tuple[State, State], Cost] = {}
        for pair, value in zip(pairs, values, strict=True):
            cheapest[pair] = min(_checked(value, *pair), cheapest.get(pair, math.inf))
        pairs, values = list(cheapest), list(cheapest.values())
    graph = _from_pairs(list(V if names is None else names), pairs, values)
    graph.given = given
    for node in V:
        graph.states.position(node)  # It refuses a node without edges that the names leave out.
    return graph


def _from_pairs(names: Sequence[State], pairs: Sequence[tuple[State, State]], values: Sequence[object]) -> CostGraph:
    states = _states(names, len(names))
    ends = np.fromiter((states.position(state) for pair in pairs for state in pair), np.int32, 2 * len(pairs))
    return _from_entries(states, ends[0::2], ends[1::2], values)


def _from_entries(states: States, rows: Indices, columns: Indices, values: Sequence[object]) -> CostGraph:
    """From Python objects, each distinct one being read once."""
    costs: list[Cost] = []
    seen: dict[tuple[type, object] | int, int] = {}
    found = []
    for entry, value in enumerate(track(values, "Reading costs") if len(values) > 10**4 else values):
        # The type keeps 1 apart from 1.0, which makes the result a float.
        key = (type(value), value) if isinstance(value, int | float | str | np.number) else id(value)
        label = seen.setdefault(key, len(costs))
        if label == len(costs):
            if type(value) is float and value > -math.inf:
                costs.append(value)
            else:
                costs.append(_checked(value, states[rows[entry]], states[columns[entry]]))
        found.append(label)
    labels: Indices = np.array(found, dtype=np.int32)
    finite = np.array([not isinstance(cost, float) or cost < math.inf for cost in costs], dtype=bool)
    indptr, kept = _compress(len(states), rows, (rows != columns) & finite[labels])
    used, labels = np.unique(labels[kept], return_inverse=True)
    graph = CostGraph.from_palette(states, indptr, columns[kept], labels, [costs[label] for label in used.tolist()])
    graph.given = Rounding(narrowest({key[0] for key in seen if isinstance(key, tuple)}, np.zeros(0)))
    return graph


def _compress(count: int, rows: Indices, present: Mask) -> tuple[Indices, Indices]:
    """The row pointers of the entries that are present, and those entries in the order of their rows."""
    kept = np.flatnonzero(present)
    rows = rows[kept]
    return np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=count))]), kept[np.argsort(rows, kind="stable")]


def _checked(value: object, source: State, target: State) -> Cost:
    try:
        cost = as_cost(value, "")
    except InputError:
        cost = as_cost(value, _place(source, target))  # Spelling the place takes longer than reading a good number.
    if isinstance(cost, float) and cost == -math.inf:
        raise InputError(f"{_place(source, target)} is -inf; write inf for no edge")
    return cost


def _place(source: State, target: State) -> str:
    return f"the cost of {quote(source)} -> {quote(target)}"
