"""A short cut to the slowest time scale of a chain, where that is like exp(10000) and squaring would take for ever.

Let Q = P^t have Q^2 close to Q, so that each eigenvalue is near 0 or near 1. Then R = s ((1 + s) I - Q)^-1 is Q run for
a geometric number of steps with mean 1/s. It takes one elimination, and has the eigenvalues s/(s + 1 - z). Where 1/s is
far below the slowest time scale, R^m and Q^(m/s) differ there by about 1/m.
"""

import math

import numpy as np
from flint import arb

from markov.analysis.evolution import Squares, multiply
from markov.analysis.structure import Structure
from markov.domains import FloatArray, Wide
from markov.elimination import solve
from markov.elimination.effort import SearchBudget
from markov.elimination.products import product_seconds
from markov.elimination.storage import Matrix, normalized

LEAST_BITS = 400
MARGIN_BITS = 110
"""The leap lands so far below the slowest mean hitting time, which is at most about n^2 relaxation times."""

_MOST_SQUARINGS = 200
_RARE_BITS = 150  # A rotation that only rarer moves disturb would outlast those squarings.
_NEGLIGIBLE = -(2**45)


def leap(P: Wide, q: Wide, budget: SearchBudget) -> tuple[Wide, arb]:
    """R and a ball t such that R stands for t steps of an aperiodic P with the one law q; (P, 1) if P is not slow."""
    size, period = len(P), math.lcm(*Structure(FloatArray(np.where(P.exponent > -_RARE_BITS, 1.0, 0.0))).periods)
    budget.spend(2 * (period - 1).bit_length() * product_seconds(size, size))
    Q = next(Squares(P, multiply).walk(P, [period - 1]))
    if slowest(Q, q) < LEAST_BITS:
        return P, arb(1)
    budget.foresee(0, 40 * product_seconds(size, size))
    for k in range(1, _MOST_SQUARINGS):
        budget.spend(product_seconds(size, size))
        before, Q = Q, multiply(Q, Q)
        if 2**k > size and np.abs(Q.to_floats() - before.to_floats()).sum(1).max() < 1e-6:
            break
    else:
        return P, arb(1)
    Q[(Q.exponent < _NEGLIGIBLE) & ~q.positive()] = 0.0  # What is left on transient states would overflow an exponent.
    bits = slowest(Q, q) - MARGIN_BITS
    if bits < MARGIN_BITS:
        return Q, arb((period, k))
    s, killed = Wide.scaled(1.0, -bits), Wide.zeros((size + 1, size + 1))
    killed[:size, :size], killed[:size, size] = Q, s
    R = Wide.of(normalized(solve(killed, np.arange(size), Wide.of(np.eye(size)))))
    return R, arb((period, k + bits))


def slowest(P: Matrix, q: Wide) -> int:
    """log2 of the longest mean time to reach the likeliest state."""
    others = np.flatnonzero(np.arange(len(q)) != np.argmax(q.log10()))
    return int(Wide.of(solve(P, others, Wide.of(np.ones(len(others))))).exponent.max(initial=0))


def squarings(P: Matrix, q: Wide) -> tuple[int, int]:
    """About the fewest and the most squarings after which P has forgotten its start, unless it is nearly periodic."""
    bits = slowest(P, q)
    return max(bits - len(q).bit_length() - 4, 0), bits + 4
