"""Operations on `Numbers` and `Matrix` that read alike in every number system."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

from markov.matrix import (
    Matrix,
    Numbers,
    Sparse,
    concatenate,
    data_of,
    entries,
    is_exact,
    is_symbolic,
    safe,
    sum_by,
    zeros,
)
from markov.wide import Wide
from trees.common.arrays import Indices
from trees.common.errors import InputError
from trees.common.numbers import public
from trees.common.text import listing


def with_data(matrix: Matrix, data: Numbers) -> Matrix:
    """The matrix of the same layout with other entries."""
    return Sparse(matrix.indptr, matrix.indices, data, matrix.shape) if isinstance(matrix, Sparse) else data


def narrowed(values: Numbers) -> Numbers:
    """`values` as plain floats if that loses nothing."""
    if isinstance(values, Wide) and not (values.mantissa.astype(bool) & (np.abs(values.exponent) > 1020)).any():
        return values.to_floats()
    return values


def indicator(mask: NDArray[np.bool_], like: Matrix) -> Any:
    """1 where `mask` holds and 0 elsewhere, in the `safe` form of the number system of `like`."""
    if not is_exact(like):
        return Wide.of(mask)
    values: Any = zeros(mask.shape, like)
    values[mask] = constant(1, like)
    return values


def ones(count: int, like: Matrix) -> Any:
    """A vector of ones, likewise."""
    return indicator(np.ones(count, dtype=bool), like)


def constant(value: Any, like: Matrix) -> Any:
    """A rational as an element of the exact field of `like`."""
    zero = zeros(1, like)[0]
    lift = getattr(zero, "field", zero.__add__)  # In sympy's fields, zero + 1 is the int 1.
    return lift(int(value.numerator)) / int(value.denominator)


def total(values: Numbers) -> Any:
    """The sum of a vector, as a `safe` vector of length 1."""
    return safe(values).sum().reshape(1) if not is_exact(values) else sum_by(values, np.zeros(len(values), int), 1)


def joined(parts: Sequence[Numbers]) -> Any:
    """Arrays end to end along their first axis, in `safe` form."""
    return concatenate([safe(part) for part in parts])


def stack(parts: Sequence[Numbers]) -> Any:
    """Vectors and matrices side by side, in `safe` form."""
    return joined([part.reshape((len(part), -1)).T for part in parts]).T


def row_sums(matrix: Matrix) -> Any:
    """The sum of each row."""
    if isinstance(matrix, Sparse):
        return sum_by(matrix.data, matrix.rows(), matrix.shape[0])
    return matrix.sum(1)


def mass_into(matrix: Matrix, rows: Indices, columns: NDArray[np.bool_]) -> Any:
    """For each of `rows`, the sum of its entries in the marked columns, in `safe` form."""
    if isinstance(matrix, Sparse):
        kept = columns[matrix.indices]
        if not kept.any():
            return safe(zeros(len(rows), matrix))
        return safe(sum_by(matrix.data[kept], matrix.rows()[kept], matrix.shape[0])[rows])
    if not columns.any():
        return safe(zeros(len(rows), matrix))
    return safe(matrix[np.ix_(rows, np.flatnonzero(columns))].sum(1))


def normalized(matrix: Matrix) -> Matrix:
    """Each row divided by its sum, in `safe` form."""
    data = safe(data_of(matrix))
    sums = row_sums(with_data(matrix, data))
    return with_data(matrix, data / (sums[matrix.rows()] if isinstance(matrix, Sparse) else sums[:, None]))


def unit_rows(matrix: Matrix) -> Matrix:
    """The same in plain floats, if that loses nothing."""
    return with_data(matrix, narrowed(data_of(normalized(matrix))))


def rounded(values: Numbers) -> Wide:
    """The nearest wide floats. Formulas must be free of parameters."""
    if isinstance(values, Wide) or not is_symbolic(values):
        return Wide.of(values)
    formulas = [value.as_expr() for value in values.flat]
    if parameters := set().union(*(formula.free_symbols for formula in formulas)):
        raise InputError(f"this needs numbers, so give a value to {listing(sorted(map(str, parameters)))} first")
    return from_binary([formula.evalf(25, maxn=100_000) for formula in formulas]).reshape(values.shape)


def in_floats(matrix: Matrix) -> Matrix:
    """The matrix of the nearest floats, wide if need be."""
    return with_data(matrix, narrowed(rounded(data_of(matrix))))


def from_binary(values: Sequence[Any]) -> Wide:
    """From numbers of mpmath or sympy, which have any exponent."""
    import mpmath

    parts = [mpmath.frexp(mpmath.mpf(value)) for value in values]
    return Wide.scaled([float(mantissa) for mantissa, _ in parts], [exponent for _, exponent in parts])


def item(values: Numbers, index: Any) -> Any:
    """One entry as users get it, with all its digits: outside the float range it is an `mpmath.mpf`."""
    return values.item(index) if isinstance(values, Wide) else public(values[index])


def denominator_bits(values: NDArray[Any]) -> int:
    """The length of the common denominator of some rationals."""
    common = fmpz(1)
    for denominator in {value.q for value in values.flat}:
        common = common.lcm(denominator)
    return int((common - 1).bit_length())


def difference(a: Wide, b: Wide) -> Wide:
    """|a - b|, whose error is small beside a + b only."""
    top = np.maximum(a.exponent, b.exponent)
    return Wide.scaled(np.abs(a.to_floats(top) - b.to_floats(top)), top)


def at_most(a: Wide, b: Wide) -> NDArray[np.bool_]:
    """Where a <= b."""
    top = np.maximum(a.exponent, b.exponent)
    return a.to_floats(top) <= b.to_floats(top)


def differ(a: Any, b: Any, tolerance: float) -> NDArray[np.bool_]:
    """Where two vectors are unequal: exactly, or for floats by more than `tolerance` relative to their size."""
    if not is_exact(a):
        a, b = Wide.of(a), Wide.of(b)
        return ~at_most(difference(a, b), (a + b) * (tolerance / 2))
    if is_symbolic(a):
        from markov.symbolic import is_zero

        return np.array([not is_zero(gap) for gap in a - b], dtype=bool)
    return np.asarray(a != b, dtype=bool)


def alike(P: Matrix, values: Numbers) -> tuple[Matrix, Any]:
    """Both in one number system, `values` in its `safe` form. Floats on either side make floats."""
    data: Any = data_of(P)
    if not (is_exact(P) and is_exact(values)):
        return in_floats(P) if is_exact(P) else P, rounded(values)
    if not (is_symbolic(P) or is_symbolic(values)):
        return P, values
    from markov.symbolic import into_field

    both = into_field([public(value) for part in (data, safe(values)) for value in part.flat])
    return with_data(P, both[: data.size].reshape(data.shape)), both[data.size :].reshape(values.shape)


def as_sparse(matrix: Matrix) -> Sparse:
    """`matrix` in compressed rows; itself if it is."""
    if isinstance(matrix, Sparse):
        return matrix
    rows, columns, values = entries(matrix)
    height, width = matrix.shape
    return Sparse(np.searchsorted(rows, np.arange(height + 1)), columns, values, (height, width))


def merged_columns(matrix: Matrix, group: Indices, count: int) -> Sparse:
    """The columns added up within each of `count` groups."""
    rows, columns, values = entries(matrix)
    return Sparse.from_entries(rows, group[columns], values, (matrix.shape[0], count))
