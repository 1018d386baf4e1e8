"""A short cut to the slowest time scale of a chain, where that is like exp(10000) and squaring would take for ever.

Let Q = P^t have Q^2 close to Q, so that each eigenvalue is near 0 or near 1. Then R = s ((1 + s) I - Q)^-1 is Q run for
a geometric number of steps with mean 1/s. It takes one elimination, and has the eigenvalues s/(s + 1 - z). Where 1/s is
far below the slowest time scale, R^m and Q^(m/s) differ there by about 1/m.
"""

from typing import Any

import numpy as np

from markov.analysis.effort import Budget, float_product
from markov.analysis.evolution import multiply
from markov.arithmetic import normalized
from markov.elimination import solve
from markov.matrix import nonzero
from markov.wide import Wide

LEAST_BITS = 400
MARGIN_BITS = 110
"""The leap lands so far below the slowest mean hitting time, which is at most about n^2 relaxation times."""

_NEGLIGIBLE = -(2**45)


def leap(P: Wide, q: Wide, budget: Budget) -> tuple[Wide, int]:
    """R and k such that R stands for 2^k steps of an aperiodic P with the one law q; or (P, 0) if P is not slow."""
    size = len(P)
    if size == 1 or _slowest(P, q) < LEAST_BITS:
        return P, 0
    Q = P
    for k in range(1, 200):
        budget.spend(float_product(size, size))
        before, Q = Q, multiply(Q, Q)
        if 2**k > size and np.abs(Q.to_floats() - before.to_floats()).sum(1).max() < 1e-6:
            break
    else:
        return P, 0  # Some states rotate with a period that no power of two divides.
    Q[(Q.exponent < _NEGLIGIBLE) & ~nonzero(q)] = 0.0  # What is left on transient states would overflow an exponent.
    bits = _slowest(Q, q) - MARGIN_BITS
    if bits < MARGIN_BITS:
        return Q, k
    s, killed = Wide.scaled(1.0, -bits), Wide.zeros((size + 1, size + 1))
    killed[:size, :size], killed[:size, size] = Q, s
    R: Any = normalized(solve(killed, np.arange(size), Wide.of(np.eye(size))))
    return R, k + bits


def _slowest(P: Wide, q: Wide) -> int:
    """log2 of the longest mean time to reach the likeliest state."""
    others = np.flatnonzero(np.arange(len(q)) != np.argmax(q.log10()))
    return int(Wide.of(solve(P, others, Wide.of(np.ones(len(others))))).exponent.max())
