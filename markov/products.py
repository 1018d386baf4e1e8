"""Products of non-negative vectors and matrices, accurate in every entry."""

from typing import Any

from markov.matrix import Matrix, Sparse, dense, entries, is_exact, zeros
from markov.wide import Wide


def product(A: Matrix, B: Matrix) -> Matrix:
    """A @ B. It is `Sparse` if both are. Floats give `Wide`."""
    left: Any = dense(A) if is_exact(A) else Wide.of(dense(A))
    right: Any = dense(B) if is_exact(B) else Wide.of(dense(B))
    shape = left.shape[:-1] + right.shape[1:]
    left, right = (left[None] if left.ndim == 1 else left), (right[:, None] if right.ndim == 1 else right)
    total: Any = zeros((len(left), right.shape[1]), left)
    for k in range(len(right)):
        total = total + left[:, k : k + 1] * right[k : k + 1]
    if isinstance(A, Sparse) and isinstance(B, Sparse):
        return Sparse.from_entries(*entries(total), total.shape)
    return total.reshape(shape)  # type: ignore[no-any-return]
