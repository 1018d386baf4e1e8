"""The elimination of a reversible chain, fastest state first, which sorts its time scales.

The flows c[x, y] = q(x) P[x, y] are symmetric, and so is H = q^(1/2) (I - P) q^(-1/2). Eliminating states gives
H = L D L', where D holds each state's rate of leaving when its turn comes. Nothing is subtracted, so every entry of L
and D is accurate. As the fastest state always goes next, L is well conditioned, and D carries all the scales.
"""

import numpy as np

from markov.domains import Wide
from markov.domains.wide import square_root
from markov.elimination.accuracy import report_elimination
from markov.elimination.products import product
from markov.elimination.systems import SMALL
from trees.common.containers.arrays import Floats
from trees.common.machine.progress import progress

_BLOCK = 64
"""So many states are eliminated before the table is brought up to date."""

_SLACK = 0.3
"""A state whose rate is within so many decades of the fastest will do."""

_NEGLIGIBLE = 2.0**-80  # Smaller entries of L do not move an eigenvalue, and would slow LAPACK down by underflow.


def pivoted_seconds(size: int) -> float:
    """About the time of `pivoted_factors`."""
    return 5e-4 * size + 6e-10 * size**3


def pivoted_factors(flows: Wide, q: Wide) -> tuple[Floats, Wide]:
    """L and the diagonal of D, without the zeros of D, one for each class. `flows` is used up."""
    size = len(q)
    report_elimination(size)
    roots, alive = square_root(q), np.arange(size)
    columns, pivots, done = np.zeros((size, size)), Wide.zeros(size), 0
    with progress("Eliminating states", size) as advance:
        while True:
            np.fill_diagonal(flows.mantissa, 0.0)
            flows = Wide.scaled(flows.mantissa, flows.exponent)
            if not flows.positive().any():
                return columns[:done].T, pivots[:done]
            chosen, rows, shares = _next_block(flows, q[alive], size)
            block = slice(done, done + len(chosen))
            entries = (shares * roots[alive[chosen]][:, None] / roots[alive]).to_floats()
            entries[entries < _NEGLIGIBLE] = 0.0
            entries[np.arange(len(chosen)), chosen] = -1.0
            columns[block, alive], pivots[block] = -entries, rows.sum(1) / q[alive[chosen]]
            kept = np.setdiff1d(np.arange(len(alive)), chosen)
            flows = _plus_product(flows[np.ix_(kept, kept)], shares[:, kept].T, rows[:, kept], size)
            alive, done = alive[kept], block.stop
            advance(len(chosen))


def _next_block(flows: Wide, q: Wide, size: int) -> tuple[list[int], Wide, Wide]:
    """The next states, their flows to the states that are left at their turn, and those as shares of their sums.

    A state's rate only falls as others go. So its last known rate is a bound, and only the leader's is worked out anew.
    """
    weights = q.log10()
    bounds = flows.sum(1).log10() - weights
    rows, shares = Wide.zeros((_BLOCK, len(q))), Wide.zeros((_BLOCK, len(q)))
    chosen: list[int] = []
    while len(chosen) < _BLOCK and bounds.max() > -np.inf:
        s, k = int(bounds.argmax()), len(chosen)
        row = _plus_product(flows[s : s + 1].copy(), shares[:k, s : s + 1].T, rows[:k], size)[0]
        row[[*chosen, s]] = 0.0
        total = row.sum()
        bounds[s] = total.log10() - weights[s]
        if total.positive() and bounds[s] >= bounds.max() - _SLACK:
            rows[k], shares[k], bounds[s] = row, row / total, -np.inf
            chosen.append(s)
    return chosen, rows[: len(chosen)], shares[: len(chosen)]


def _plus_product(C: Wide, A: Wide, B: Wide, size: int) -> Wide:
    """C + A @ B, in place for a chain whose `size` pays for the kernel."""
    if size <= SMALL:
        return C + product(A, B)
    from markov.elimination.product_kernels import accumulate

    accumulate(C, A, B)
    return C
