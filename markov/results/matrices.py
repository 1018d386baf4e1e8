"""A chain's matrix as a read-only array."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from markov.domains import Elements, Wide
from markov.domains.elements import each
from markov.domains.floats import passes_float_range
from markov.elimination.storage import Matrix, data_of, dense, for_scipy, row_sums
from trees.common.containers.arrays import Floats, read_only
from trees.common.machine.limits import require_memory
from trees.common.wording.sentences import Remedy, say

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ADVICE = say("Use {}.", Remedy("chain.transitions()"))


def public_matrix(matrix: Matrix) -> NDArray[np.float64 | np.object_] | csr_array:
    """An array, or a scipy `csr_array` of floats. scipy cannot hold exact numbers, so those are dense."""
    data = data_of(matrix)
    if isinstance(data, Elements):
        size, domain = matrix.shape[0], data.domain
        require_memory(16 * size**2, f"the exact matrix of {size:,} states as an array", _ADVICE)
        full = domain.operand(dense(matrix))
        array, filled = np.full(full.shape, domain.zeros(1).item(0), dtype=object), domain.positive(full)
        array[filled] = each(domain.value, full[filled])
        return read_only(array)
    if not passes_float_range(data):
        return for_scipy(matrix)
    from markov.inputs.remembered import remembering  # It loads scipy.

    return remembering(matrix)


def log10_matrix(matrix: Matrix) -> Floats:
    """The decimal logarithms, as a dense read-only array with -inf for 0."""
    size = matrix.shape[0]
    require_memory(48 * size**2, f"the logarithms of {size:,} states as an array", _ADVICE)
    return read_only(Wide.of(dense(matrix)).log10())


def public_generator(rates: Matrix) -> NDArray[np.float64 | np.object_] | csr_array:
    """The same with minus the sums of the rows on the diagonal."""
    moves, totals = public_matrix(rates), row_sums(rates)
    if isinstance(moves, np.ndarray):
        generator = moves.copy()
        np.fill_diagonal(generator, -public_matrix(totals) if rates.domain.exact else -Wide.of(totals).to_floats())
        return read_only(generator)
    from scipy.sparse import dia_array

    return moves - dia_array((Wide.of(totals).to_floats(), 0), moves.shape)
