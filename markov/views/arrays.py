"""Read-only arrays and single entries of a stored matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from markov.arithmetic import item, narrowed, rounded
from markov.matrix import Matrix, Sparse, data_of, dense, is_exact, nonzero
from markov.wide import Wide
from trees.common.arrays import objects, read_only
from trees.common.limits import require_memory
from trees.common.numbers import public


def public_matrix(matrix: Matrix) -> Any:
    """A read-only array, or a scipy `csr_array` of floats. scipy cannot hold exact numbers, so those are dense."""
    data = data_of(matrix)
    if is_exact(data):
        size = matrix.shape[0]
        require_memory(16 * size**2, f"the exact matrix of {size:,} states as an array", "Use chain.transitions().")
        full: Any = dense(matrix)
        array, filled = np.full(full.shape, public(full.flat[0] * 0), dtype=object), nonzero(full)
        array[filled] = objects([public(value) for value in full[filled]])
        return read_only(array)
    floats = _laid_out(matrix, data.to_floats() if isinstance(data, Wide) else data)
    if not isinstance(narrowed(data), Wide):
        return floats
    from markov.views.rounded import remembering

    return remembering(floats, matrix)


def log10_matrix(matrix: Matrix) -> Any:
    """The decimal logarithms, as a dense read-only array with -inf for 0."""
    size = matrix.shape[0]
    require_memory(48 * size**2, f"the logarithms of {size:,} states as an array", "Use chain.transitions().")
    return read_only(rounded(dense(matrix)).log10())


def entry(matrix: Matrix, row: int, column: int) -> Any:
    """One entry with all its digits."""
    if not isinstance(matrix, Sparse):
        return item(matrix, (row, column))
    start, end = matrix.indptr[row : row + 2]
    index = start + np.searchsorted(matrix.indices[start:end], column)
    if index < end and matrix.indices[index] == column:
        return item(matrix.data, index)
    return public(matrix.data[0] * 0) if is_exact(matrix) else 0.0


def _laid_out(matrix: Matrix, floats: NDArray[np.float64]) -> Any:
    if not isinstance(matrix, Sparse):
        return read_only(floats)
    from scipy.sparse import csr_array

    return csr_array((read_only(floats), read_only(matrix.indices), read_only(matrix.indptr)), matrix.shape)
