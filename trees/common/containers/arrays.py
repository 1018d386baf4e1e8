"""The kinds of array that every package passes around."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Indices: TypeAlias = NDArray[np.integer]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Objects: TypeAlias = NDArray[np.object_]

Entry = TypeVar("Entry", bound=np.generic)


def objects(values: Sequence[object]) -> Objects:
    """A vector of dtype object."""
    return np.fromiter(values, dtype=object, count=len(values))


def read_only(array: NDArray[Entry]) -> NDArray[Entry]:
    """A view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def adjacency(sources: Indices, targets: Indices, size: int, weights: Floats | None = None) -> "csr_array":
    """The graph with these edges, for scipy's csgraph, whose older releases take only 32-bit indices."""
    from scipy.sparse import csr_array

    weights = np.ones(len(sources)) if weights is None else weights
    return csr_array((weights, (sources.astype(np.int32), targets.astype(np.int32))), (size, size))
