"""The float matrix of a chain with entries outside the float range.

Those entries read 0.0 or lose digits, which can change the stationary law altogether. So the matrix remembers the true
entries: `Chain` takes them from it, and refuses a matrix that was copied or computed from it.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from markov.elimination.storage import Matrix, Sparse, for_scipy
from trees.common.containers.arrays import Floats
from trees.common.errors import InputError

_NOTE = "Entries below the float range, or above it, are rounded here: see chain.log10_matrix."


class Rounded:
    """`source` holds the true entries. Whatever NumPy or scipy derive from such a matrix has none."""

    source: Matrix | None = None

    def recall(self, P: Floats | csr_array) -> Matrix:
        """The true entries behind P, which is this matrix or a view of it."""
        if self.source is None or not self._is_intact(P):
            raise InputError(
                "this matrix comes from a chain's floats, in which entries outside the float range were rounded, "
                "perhaps to 0. Work with chain.log10_matrix and Chain.from_log, or with chain.transitions()."
            )
        return self.source

    def _is_intact(self, P: Floats | csr_array) -> bool:
        raise NotImplementedError


class RoundedArray(Rounded, np.ndarray[Any, Any]):
    """A dense one, read-only."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Sums and comparisons are plain."""
        if array.shape == self.shape and array.dtype == self.dtype:
            return super().__array_wrap__(array, context, return_scalar)
        return array[()] if return_scalar else array

    def _is_intact(self, P: Floats | csr_array) -> bool:
        return (P.shape, P.strides, P.flags.writeable) == (self.shape, self.strides, False)

    def __repr__(self) -> str:
        return self._noted(repr(np.asarray(self)))

    def __str__(self) -> str:
        return self._noted(str(np.asarray(self)))

    def _noted(self, text: str) -> str:
        return f"{text}\n{_NOTE}" if self.ndim == 2 else text


class RoundedSparse(Rounded, csr_array):
    """A sparse one."""

    source: Sparse

    def _is_intact(self, P: Floats | csr_array) -> bool:
        return P.shape == self.source.shape and np.array_equal(P.data, for_scipy(self.source.data))

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n{_NOTE}"


def remembering(source: Matrix) -> Floats | csr_array:
    """The rounded entries of `source`, in a form that remembers it."""
    floats = for_scipy(source)
    if isinstance(source, Sparse):
        sparse = RoundedSparse(floats)
        sparse.source = source
        return sparse
    array = floats.view(RoundedArray).copy()  # As it owns its data, it stays the base of `numpy.asarray(array)`.
    array.flags.writeable = False
    array.source = source
    return array
