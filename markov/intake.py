"""From the forms in which users hold a matrix to a `Matrix` in the narrowest number system that loses nothing.

All entries rational: exact. Some formula among them: a field of rational functions. Otherwise floats, wide if need be.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq

from markov.arithmetic import from_binary, narrowed, objects
from markov.matrix import Indices, Matrix, Numbers, Sparse
from markov.wide import Wide
from trees.common.errors import InputError
from trees.common.limits import require_memory
from trees.common.numbers import as_number, public
from trees.common.states import States
from trees.common.text import is_instance, is_mpf, is_sympy, quote

EPSILON = float(np.finfo(float).eps)
_FLOATS = {float, np.float64, np.float32, np.float16}

Reader: TypeAlias = Callable[[np.ndarray[Any, Any], Callable[[int], str]], tuple[Numbers, float]]


class Intake(NamedTuple):
    """A copy of the user's matrix, its states, and the rounding unit of the floats in which it came."""

    matrix: Matrix
    states: States
    epsilon: float = EPSILON


def read_matrix(P: Any, names: Iterable[Hashable] | None, logarithms: bool = False) -> Intake:
    """Any accepted form of a square matrix, or of its `logarithms`. Plain floats may yet be negative or NaN."""
    read = read_logarithms if logarithms else read_numbers
    if is_instance(P, "networkx", "Graph"):
        graph = P if P.is_directed() else P.to_directed(as_view=True)
        edges = graph.edges(data="weight", default=None if logarithms else 1)
        return _from_edges(list(edges), P.nodes if names is None else names, read)
    if not logarithms and (source := _before_rounding(P)) is not None:
        return Intake(source, name_states(names, source.shape[0]))
    if is_scipy(P):
        return _from_scipy(P, names, read)
    if isinstance(P, Mapping):  # After scipy, whose dok format is a mapping too.
        return _from_mapping(P, names, read)
    if is_instance(P, "pandas", "DataFrame"):
        if set(P.index) == set(P.columns):
            P = P[list(P.index)]
        elif list(P.columns) != list(range(len(P.columns))):
            raise InputError("the rows and the columns of the data frame name different states")
        return read_matrix(P.to_numpy(), P.index if names is None else names, logarithms)
    array = square_array(P)
    states = name_states(names, len(array))
    values, epsilon = read(array.ravel(), lambda k: entry_name(states, *divmod(k, len(states))))
    return Intake(values.reshape(array.shape), states, epsilon)


def is_scipy(P: Any) -> bool:
    """Whether P is a sparse matrix of scipy."""
    return is_instance(P, "scipy.sparse", "sparray") or is_instance(P, "scipy.sparse", "spmatrix")


def _before_rounding(P: Any) -> Matrix | None:
    """The true entries, if P is the `matrix` of a chain that floats cannot hold."""
    origin = P
    while not is_instance(origin, "markov.views.rounded", "Rounded"):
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


def square_array(P: Any) -> np.ndarray[Any, Any]:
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


def _from_rows(rows: Any) -> np.ndarray[Any, Any]:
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


def _from_scipy(P: Any, names: Iterable[Hashable] | None, read: Reader) -> Intake:
    _require_square(P.shape)
    require_memory(150 * P.shape[0], f"a chain of {P.shape[0]:,} states")
    states = name_states(names, P.shape[0])
    compressed = P.tocsr(copy=True)
    compressed.sum_duplicates()
    if read is read_numbers:  # Among logarithms, a stored 0 stands for 1.
        compressed.eliminate_zeros()
    elif (compressed.data == -math.inf).any():
        raise InputError("a sparse matrix of logarithms must leave out impossible moves, and store each logarithm 0")
    indptr, indices = compressed.indptr.astype(np.int64), compressed.indices.astype(np.int64)
    values, epsilon = read(
        compressed.data, lambda k: entry_name(states, int(np.searchsorted(indptr, k, "right")) - 1, indices[k])
    )
    return Intake(Sparse(indptr, indices, values, P.shape), states, epsilon)


def _from_mapping(P: Mapping[Any, Any], names: Iterable[Hashable] | None, read: Reader) -> Intake:
    if all(isinstance(row, Mapping) for row in P.values()):
        edges, sources = [(x, y, p) for x, row in P.items() for y, p in row.items()], list(P)
    elif all(isinstance(key, tuple) and len(key) == 2 for key in P):
        edges, sources = [(x, y, p) for (x, y), p in P.items()], [x for x, _ in P]
    else:
        raise InputError("a mapping must have the form {x: {y: probability}} or {(x, y): probability}")
    return _from_edges(edges, dict.fromkeys([*sources, *(y for _, y, _ in edges)]) if names is None else names, read)


def _from_edges(edges: Sequence[tuple[Any, Any, Any]], names: Iterable[Hashable], read: Reader) -> Intake:
    listed = list(names)
    states = States.named(listed, len(listed))
    rows, columns = (np.array([states.position(edge[end]) for edge in edges], dtype=np.int64) for end in (0, 1))
    return read_entries(states, rows, columns, [edge[2] for edge in edges], read)


def read_entries(
    states: States, rows: Indices, columns: Indices, raw: Sequence[Any], read: Reader | None = None
) -> Intake:
    """A sparse matrix from users' values at the given positions. Repeated entries are added."""
    _require_square((len(states), len(states)))

    def place(k: int) -> str:
        return entry_name(states, rows[k], columns[k])

    values, epsilon = (read or read_numbers)(objects(raw), place)
    require_non_negative(values, place)  # Before repeated entries can hide a negative one.
    return Intake(Sparse.from_entries(rows, columns, values, (len(states), len(states))), states, epsilon)


def require_non_negative(values: Numbers, place: Callable[[int], str]) -> None:
    """Refuse a negative or NaN entry among plain floats. `read_numbers` has checked the other kinds."""
    if isinstance(values, np.ndarray) and values.dtype != object and not values.min(initial=0) >= 0:
        first = int(np.argmin(values.ravel() >= 0))
        _checked(values.flat[first], place(first))


def read_numbers(raw: np.ndarray[Any, Any], place: Callable[[int], str]) -> tuple[Numbers, float]:
    """A copy of a vector of non-negative numbers, and their rounding unit. `place(k)` names entry k in messages."""
    if raw.dtype.kind == "f" and raw.dtype.itemsize <= 8:
        return raw.astype(np.float64), float(np.finfo(raw.dtype).eps)
    listed = raw.tolist()
    kinds = set(map(type, listed))
    epsilon = max([EPSILON, *(float(np.finfo(kind).eps) for kind in kinds & _FLOATS)])
    if kinds & _FLOATS and kinds <= _FLOATS | {int} and all(abs(v) < 2**1000 for v in listed if type(v) is int):
        return np.array(listed, dtype=np.float64), epsilon
    if kinds <= {int, Fraction} and (rationals := _rationals(listed)) is not None:
        return rationals, epsilon
    values = [
        v if type(v) in (int, Fraction) and v.numerator >= 0 else _checked(v, place(k)) for k, v in enumerate(listed)
    ]
    if set(map(type, values)) <= {int, Fraction} and (rationals := _rationals(values)) is not None:
        return rationals, epsilon
    formulas = [value for value in values if is_sympy(value)]
    if formulas and (any(value.free_symbols for value in formulas) or not any(map(_is_float, values))):
        from markov.symbolic import into_field

        return into_field(values), epsilon
    return narrowed(_widened(values)), epsilon


def read_logarithms(raw: np.ndarray[Any, Any], place: Callable[[int], str]) -> tuple[Numbers, float]:
    """The same from natural logarithms, with -inf for 0."""
    epsilon = max(float(np.finfo(raw.dtype).eps), EPSILON) if raw.dtype.kind == "f" else EPSILON
    if raw.dtype.kind in "fiu" or set(map(type, raw)) <= {float, np.float64}:
        logs = raw.astype(np.float64, copy=False)
    else:
        logs = np.array([_logarithm(value, place(k)) for k, value in enumerate(raw)])
    if not (finite := logs < np.inf).all():
        first = int(np.argmin(finite))
        raise InputError(f"the logarithm of {place(first)} is {'NaN' if np.isnan(logs[first]) else '+inf'}")
    return narrowed(Wide.from_log(logs)), epsilon


def _logarithm(value: Any, place: str) -> float:
    if isinstance(value, str) and value.strip().lower() in ("-inf", "-oo"):
        return -math.inf
    try:
        return float(public(as_number(value, f"the logarithm of {place}")))
    except (TypeError, OverflowError):
        raise InputError(
            f"the logarithm of {place} must be a number in the range of floats, not {quote(value)}"
        ) from None


def _rationals(values: list[Any]) -> Numbers | None:
    """ints and Fractions as flint's rationals, unless one is negative."""
    ratios = [value.as_integer_ratio() for value in values]
    if min(ratios, default=(0, 1))[0] < 0:
        return None
    zero = fmpq(0)
    return objects([fmpq(top, bottom) if top else zero for top, bottom in ratios])


def _is_float(value: Any) -> bool:
    return not (isinstance(value, int | Fraction) or is_sympy(value))


def _widened(values: list[Any]) -> Wide:
    """Floats and exact numbers together, each rounded once whatever its size."""
    plain = np.array([isinstance(value, int | Fraction | float) for value in values])
    wide, array = Wide.zeros(len(values)), objects(values)
    wide[plain] = Wide.of(array[plain])
    if not plain.all():
        wide[~plain] = from_binary([v.evalf(25, maxn=100_000) if is_sympy(v) else v for v in array[~plain]])
    return wide


def _checked(value: Any, what: str) -> Any:
    """One entry as a Fraction, a float, a formula, or an `mpmath.mpf` of any size."""
    if is_sympy(value) and value.is_Float:
        value = value.num
    if isinstance(value, np.longdouble) and np.isfinite(value):
        import mpmath

        mantissa, exponent = np.frexp(value)
        value = mpmath.ldexp(float(mantissa), int(exponent))
    unbounded = is_mpf(value) and value == value
    number = value if unbounded else public(as_number(value, what))
    if is_sympy(number):
        from markov.symbolic import checked_formula

        return checked_formula(number, what)
    if number < 0:
        raise InputError(f"{what} is negative: {quote(value)}")
    if number == math.inf:
        raise InputError(f"{what} is infinite")
    return number


def is_zero_entry(value: Any) -> bool:
    """Whether a user's value is 0. What is no number at all is refused later, with its place."""
    if isinstance(value, float | int | Fraction):
        return not value
    try:
        number = _checked(value, "")
        return bool((number.cancel() if is_sympy(number) else number) == 0)
    except InputError:
        return False
