"""The chain watched on a subset of its states: K + A N C, where N is the inverse of I - P[inner, inner].

K holds the moves between kept states, A those from kept to inner ones, and C those back.
"""

import numpy as np

from markov.domains import concatenate
from markov.elimination.products import product
from markov.elimination.storage import Matrix, Sparse, complement, dense, entries, submatrix
from markov.elimination.systems import solve
from trees.common.containers.arrays import Indices
from trees.common.machine.limits import require_memory


def censor(P: Matrix, keep: Indices) -> Matrix:
    """The chain watched on `keep`, sparse if P is. Its diagonal adds the excursions that return to P's own.

    >>> from markov.domains import WIDE
    >>> censor(WIDE.of([[0.5, 0.5, 0], [0.25, 0, 0.75], [0, 1, 0]]), np.array([0, 2])).to_floats()
    array([[0.625, 0.375],
           [0.25 , 0.75 ]])
    """
    inner = complement(keep, P.shape[0])
    direct, away, back = submatrix(P, keep, keep), submatrix(P, keep, inner), submatrix(P, inner, keep)
    if not (isinstance(direct, Sparse) and isinstance(back, Sparse)):
        return dense(direct) + product(away, solve(P, inner, dense(back)))
    parts = [entries(direct)]
    if len(inner):
        parts.append(entries(product(away, _arrivals(P, inner, back))))
    rows, columns, values = zip(*parts, strict=True)
    return Sparse.from_entries(np.concatenate(rows), np.concatenate(columns), concatenate(values), direct.shape)


def _arrivals(P: Matrix, inner: Indices, back: Sparse) -> Sparse:
    """N C. Inner regions that are not linked cannot disturb each other, so they share their right-hand sides."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    k, kept = back.shape
    rows, columns, _ = entries(submatrix(P, inner, inner))
    links = coo_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=(k, k))
    region = connected_components(links, directed=False)[1].astype(np.int64)
    doors, door = np.unique(region[back.rows()] * kept + back.indices, return_inverse=True)
    first_door = np.searchsorted(doors, region * kept)
    side = door - first_door[back.rows()]
    width = int(side.max()) + 1
    require_memory(64 * k * width, f"following {k:,} hidden states to {width:,} watched ones")
    B = back.data.blank((k, width))
    B[back.rows(), side] = back.data
    rows, side, values = entries(solve(P, inner, B))
    return Sparse.from_entries(rows, doors[first_door[rows] + side] % kept, values, back.shape)
