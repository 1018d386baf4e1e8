"""From the forms in which users hold a matrix to a `Matrix` and its states. `entries` reads the values."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, Union

import numpy as np

from markov.elimination.storage import Matrix, Sparse, data_of
from markov.inputs.entries import EPSILON, Raw, read_logarithms, read_numbers, require_non_negative
from markov.inputs.frames import aligned
from markov.inputs.printed import spelled_digits
from trees.common.containers.arrays import Floats, Indices, Mask, objects
from trees.common.errors import InputError
from trees.common.machine.limits import require_memory
from trees.common.showing.states import State, States
from trees.common.wording.text import quote
from trees.common.wording.values import Number, is_frame, is_instance, is_mpf, is_scipy, is_sympy
from trees.numbers.scalars import as_number, as_rational, public

if TYPE_CHECKING:
    import networkx
    import pandas
    import scipy.sparse
    import sympy

MatrixLike: TypeAlias = Union[
    Raw,
    Sequence[Sequence[Number]],
    Mapping[State, Mapping[State, Number]],
    Mapping[tuple[State, State], Number],
    "scipy.sparse.sparray",
    "sympy.MatrixBase",
    "pandas.DataFrame",
    "networkx.Graph",
]
"""The forms in which users hold a matrix."""

Entries: TypeAlias = Literal["probabilities", "logarithms", "rates"]
"""What the entries are. Among rates, the diagonal is read with the opposite sign."""


class Intake(NamedTuple):
    """A copy of the user's matrix, its states, and the way in which its numbers came."""

    matrix: Matrix
    states: States
    epsilon: float = EPSILON
    """The rounding unit of the floats."""
    digits: int = 0
    """If every entry was decimal text or an int, the `spelled_digits` of the text."""
    below_zero: Floats | None = None
    """For each state, the size of a negative diagonal entry, for which `matrix` holds 0."""
    converted: bool = False
    """Whether the floats in `matrix` were rounded from the numbers that were given."""
    lines: Indices | None = None
    """For each state, the line of a file on which its row begins, or 0."""
    staying: Indices | None = None
    """Among rates, the states with a positive diagonal entry, for which `matrix` holds 0."""

    def line_of(self, row: int) -> str:
        """The beginning of a message about this row."""
        return f"line {self.lines[row]}: " if self.lines is not None and self.lines[row] else ""


def read_matrix(P: Any, names: Iterable[Hashable] | None, kind: Entries = "probabilities") -> Intake:
    """Any accepted form of a square matrix. Plain floats may yet be negative or NaN."""
    logarithms = kind == "logarithms"
    if is_instance(P, "networkx", "Graph"):
        graph = P if P.is_directed() else P.to_directed(as_view=True)
        _require_weights(graph)
        edges = graph.edges(data="weight", default=None if logarithms else 1)
        return _from_edges(list(edges), P.nodes if names is None else names, kind)
    if not logarithms and (source := _before_rounding(P)) is not None:
        return Intake(source, name_states(names, source.shape[0]))
    if is_scipy(P):
        return _from_scipy(P, names, kind)
    if isinstance(P, Mapping):  # After scipy, whose dok format is a mapping too.
        return _from_mapping(P, names, kind)
    if is_frame(P):
        P, names = aligned(P, names, -math.inf if logarithms else 0)
    array = square_array(P)
    size = len(array)
    states = name_states(names, size)

    def place(k: int) -> str:
        return entry_name(states, *divmod(k, size))

    diagonal = np.arange(size)
    found = _read(array.ravel(), states, kind, place, diagonal * (size + 1), diagonal)
    return found._replace(matrix=data_of(found.matrix).reshape(array.shape))


def _read(raw: Raw, states: States, kind: Entries, place: Callable[[int], str], loops: Indices, at: Indices) -> Intake:
    """The entries, still as a vector. `raw[loops]` are those on the diagonal, in the rows `at`."""
    if kind == "logarithms":
        values, epsilon = read_logarithms(raw, place)
        return Intake(values, states, epsilon, converted=True)
    listed = raw.tolist() if raw.dtype.kind in "OU" else []
    kinds = set(map(type, listed))
    is_text = kinds <= {str, np.str_, Decimal, int}
    digits = spelled_digits({str(value) for value in listed if type(value) is not int}) if is_text else 0
    below_zero = staying = None
    if kind == "rates":
        raw = raw.astype(object) if raw.dtype.kind == "U" else raw.copy()
        raw[loops], positive = _outflows(raw[loops], lambda k: place(loops[k]))
        staying = at[positive]
    elif (sizes := _negative_parts(raw[loops])).any():
        below_zero, raw = np.bincount(at, sizes, len(states)).astype(float), raw.copy()
        for k in loops[sizes > 0]:
            raw[k] = type(raw[k])(0) if isinstance(raw[k], float | np.floating) else 0
    values, epsilon = read_numbers(raw, place)
    converted = not values.domain.exact and not all(issubclass(one, int | float | np.number) for one in kinds)
    return Intake(values, states, epsilon, digits, below_zero, converted, staying=staying)


def _outflows(diagonal: Raw, place: Callable[[int], str]) -> tuple[Raw, Mask]:
    """Minus the diagonal of a generator, with 0 where that is positive; and those places."""
    if diagonal.dtype.kind in "fiub":
        above = np.greater(diagonal, 0)
        return np.where(above, 0, np.abs(diagonal)), above
    given = [v if is_mpf(v) else public(as_number(v, place(k))) for k, v in enumerate(diagonal.tolist())]
    positive = np.array([bool(v.is_positive if is_sympy(v) else v > 0) for v in given], dtype=bool)
    return objects([0 if stays else -v for v, stays in zip(given, positive, strict=True)]), positive


def _negative_parts(raw: Raw) -> Floats:
    """The sizes of the negative numbers, and 0 for anything else, which the reader judges."""
    if raw.dtype.kind in "fi":
        floats = raw.astype(float)
        return np.where((floats < 0) & np.isfinite(floats), -floats, 0.0)
    sizes = np.zeros(len(raw))
    for k, value in enumerate(raw.tolist()):
        with suppress(InputError, TypeError, ArithmeticError):
            if isinstance(value, str):
                negative = value.lstrip().startswith("-")
            else:
                negative = getattr(value, "is_Number", True) and value < 0
            if negative:
                sizes[k] = max(-float(as_rational(value, "")), 0.0)
    return sizes


def _require_weights(graph: networkx.DiGraph) -> None:
    """An edge without a weight counts as 1, unless it holds a number that may have been meant as one."""
    for x, y, data in graph.edges(data=True):
        if "weight" in data or graph.out_degree(x) == 1:
            continue
        for name, value in data.items():
            is_number = is_sympy(value) or (isinstance(value, numbers.Number) and not isinstance(value, bool))
            if is_number or (isinstance(value, str) and spelled_digits(value.split("/"))):
                raise InputError(
                    f"the edge from {quote(x)} to {quote(y)} has {quote(name)} but no 'weight', which is where a chain "
                    f"reads its probabilities. If {quote(name)} holds them, copy it to 'weight' on every edge. If all "
                    "edges count alike, set 'weight' to 1."
                )


def _before_rounding(P: MatrixLike) -> Matrix | None:
    """The true entries, if P is the `matrix` of a chain that floats cannot hold."""
    origin: Any = P
    while not is_instance(origin, "markov.inputs.remembered", "Rounded"):
        if not isinstance(origin, np.ndarray):
            return None
        origin = origin.base
    return origin.recall(P)  # type: ignore[no-any-return]


def name_states(names: Iterable[Hashable] | None, count: int) -> States:
    """The names of a matrix's rows. A set is refused, as its order would assign them by chance."""
    if names is not None and (isinstance(names, set | frozenset) or not isinstance(names, Iterable)):
        raise InputError(f"states must list the names in the order of the rows, not {quote(names)}")
    return States.named(names, count)


def entry_name(states: States, row: int, column: int) -> str:
    """An entry's place, for messages."""
    return f"the entry from {quote(states[row])} to {quote(states[column])}"


def square_array(P: Any) -> Raw:
    """`P` as a square array, with its entries as they are."""
    if is_instance(P, "sympy", "MatrixBase") or is_instance(P, "flint", "fmpq_mat"):
        P = P.tolist()
    if isinstance(P, np.ma.MaskedArray) and np.ma.is_masked(P):
        raise InputError("the matrix has masked entries: fill them first")
    if not isinstance(P, np.ndarray):
        P = _from_rows(P)
    _require_square(P.shape)
    require_memory(8 * P.size, f"a dense matrix of {len(P):,} states", "Give it as a sparse matrix.")
    return np.asarray(P)


def _from_rows(rows: object) -> Raw:
    if isinstance(rows, str | bytes) or not isinstance(rows, Sequence):
        raise InputError(f"the matrix must be an array or a list of rows, not a {type(rows).__name__}")
    for position, row in enumerate(rows):
        if isinstance(row, str | bytes) or not (isinstance(row, Sequence) or np.ndim(row) == 1):
            raise InputError(f"row {position} of the matrix must be a list of numbers, not {quote(row)}")
        if len(row) != len(rows):
            raise InputError(
                f"the matrix must be square: its height is {len(rows)}, and row {position} has {len(row)} entries"
            )
    if rows and all(isinstance(row, np.ndarray) and row.dtype == rows[0].dtype for row in rows):
        return np.array(rows)
    require_memory(16 * len(rows) ** 2, f"a dense matrix of {len(rows):,} states", "Give it as a sparse matrix.")
    return objects([value for row in rows for value in row]).reshape(len(rows), len(rows))


def _require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"the matrix must be square, but its shape is {shape}")
    if not shape[0]:
        raise InputError("the matrix has no states")


def _from_scipy(P: scipy.sparse.sparray, names: Iterable[Hashable] | None, kind: Entries) -> Intake:
    _require_square(P.shape)
    require_memory(150 * P.shape[0], f"a chain of {P.shape[0]:,} states")
    states = name_states(names, P.shape[0])
    compressed = P.tocsr(copy=True)
    compressed.sum_duplicates()
    if kind != "logarithms":  # Among logarithms, a stored 0 stands for 1.
        compressed.eliminate_zeros()
    elif (compressed.data == -math.inf).any():
        raise InputError("a sparse matrix of logarithms must leave out impossible moves, and store each logarithm 0")
    indptr, indices = compressed.indptr.astype(np.int64), compressed.indices.astype(np.int64)
    rows = np.repeat(np.arange(len(states)), np.diff(indptr))

    def place(k: int) -> str:
        return entry_name(states, rows[k], indices[k])

    loops = np.flatnonzero(rows == indices)
    found = _read(compressed.data, states, kind, place, loops, rows[loops])
    if found.below_zero is not None or kind == "rates":
        require_non_negative(data_of(found.matrix), place)
        return found._replace(matrix=Sparse.from_entries(rows, indices, data_of(found.matrix), P.shape))
    return found._replace(matrix=Sparse(indptr, indices, data_of(found.matrix), P.shape))


def _from_mapping(P: Mapping[Any, Any], names: Iterable[Hashable] | None, kind: Entries) -> Intake:
    if all(isinstance(row, Mapping) for row in P.values()):
        edges, sources = [(x, y, p) for x, row in P.items() for y, p in row.items()], list(P)
    elif all(isinstance(key, tuple) and len(key) == 2 for key in P):
        edges, sources = [(x, y, p) for (x, y), p in P.items()], [x for x, _ in P]
    else:
        raise InputError("a mapping must have the form {x: {y: probability}} or {(x, y): probability}")
    if names is None:
        names = dict.fromkeys([*sources, *(y for _, y, _ in edges)])
    return _from_edges(edges, names, kind)


def _from_edges(edges: Sequence[tuple[State, State, Number]], names: Iterable[Hashable], kind: Entries) -> Intake:
    listed = list(names)
    states = States.named(listed, len(listed))
    rows, columns = (np.array([states.position(edge[end]) for edge in edges], dtype=np.int64) for end in (0, 1))
    return read_entries(states, rows, columns, [edge[2] for edge in edges], kind)


def read_entries(
    states: States, rows: Indices, columns: Indices, raw: Sequence[Number], kind: Entries = "probabilities"
) -> Intake:
    """A sparse matrix from users' values at the given positions. Repeated entries are added."""
    _require_square((len(states), len(states)))

    def place(k: int) -> str:
        return entry_name(states, rows[k], columns[k])

    loops = np.flatnonzero(rows == columns)
    found = _read(objects(raw), states, kind, place, loops, rows[loops])
    values = data_of(found.matrix)
    require_non_negative(values, place)  # Before repeated entries can hide a negative one.
    return found._replace(matrix=Sparse.from_entries(rows, columns, values, (len(states), len(states))))
