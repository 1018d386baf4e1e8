"""A sharper bound on P(tau >= L) for short strings, by a recursion that lets a step gain several bits or none.

In the state (t, i, u, p), a draw of step t begins with i ones with probability at least u, and the next frequency is at
least p. F bounds the chance of failure from there, and is the better of two choices:

    take the bit    F(t, i + 1, u p, q) on average over q, the frequency at time t of a bit without selection;
    draw            P(Bin(N, u) < N_b) + F(t + 1, i, u^d, d p + rho min(1, Bin(N, u p)/N_b)) on average.

docs/proofs/wu-kolonko.md has the proof. States are rounded down to a grid, and chances up, from balls to floats.
"""

import math
from fractions import Fraction

import numpy as np
from flint import arb

from markov.domains.balls import ends, probability_ball
from trees.common.balls import precision
from trees.common.containers.arrays import Floats, Indices
from trees.common.wording.values import Value

MOST_LENGTH = 40
MOST_ELITE = 500

_PER_HALVING = 8
_LOST = 12 * _PER_HALVING
"""The place k of the grid stands for 2^(-k/8), and this last one for 0."""
_FINE = 256
"""A frequency without selection moves in steps of 1/256."""
_SAFETY = 2.0**-20
"""Far more than the relative rounding of a result, all of whose terms are positive. `_TINY` covers underflow."""
_TINY = 1e-290


def is_short(length: int, elite: int) -> bool:
    """Whether the recursion is quick."""
    return length <= MOST_LENGTH and elite <= MOST_ELITE


def recursive_bound(length: int, samples: int, elite: int, rate: Value) -> Fraction:
    """An upper bound on P(tau >= L)."""
    places = np.arange(_LOST + 1)
    product = np.minimum(np.add.outer(places, places), _LOST)
    with precision(128 + samples.bit_length()):
        rho = probability_ball(rate)
        grid = [*(arb(2) ** (arb(-k) / _PER_HALVING) for k in range(_LOST)), arb(0)]
        counts = np.array([_binomial(samples, chance, elite) for chance in grid])
        neutral = _neutral_laws(length, elite, rho)
        decay = min(ends(1 - rho)[1], Fraction(1))
        moved = _place(_moved(np.array(grid, dtype=float), elite, rho))
    healed = np.array([*(math.ceil(k * decay) for k in range(_LOST)), _LOST])
    too_few, no_hit = counts[:, :-1].sum(1)[:, None], counts[product, 0]
    moves = np.zeros((len(places),) * 3)
    for count in range(elite + 1):
        moves[:, places, moved[:, count]] += counts[product, count]

    failure = np.ones((len(places), len(places), length))
    for t in reversed(range(length)):
        later = failure[healed]
        failure = np.minimum(too_few[:, :, None] + moves @ later, 1)
        failure[:, :, -1] = np.minimum(too_few + no_hit * later[:, moved[:, 0], -1], no_hit)
        for i in reversed(range(length - 1)):
            failure[:, :, i] = np.minimum(failure[:, :, i], (failure[:, :, i + 1] @ neutral[t])[product])
        failure += _TINY
    return min(Fraction(failure[0, _PER_HALVING, 0] * (1 + _SAFETY)), Fraction(1))


def _binomial(trials: int, chance: arb, most: int) -> list[float]:
    """The law of the smaller of `most` and a binomial number."""
    if chance == 1:
        return [0.0] * most + [1.0]
    odds, masses = chance / (1 - chance), [(1 - chance) ** trials]
    for count in range(1, most):
        masses.append(masses[-1] * odds * (trials - count + 1) / count)
    return [float(mass.upper()) for mass in (*masses, 1 - sum(masses, arb(0)))]


def _moved(frequencies: Floats, elite: int, rho: arb) -> Floats:
    """The next frequency, rounded down, for each number of ones in the elite."""
    return np.add.outer(float(1 - rho) * frequencies, float(rho) * np.arange(elite + 1) / elite) * (1 - _SAFETY)


def _place(values: Floats) -> Indices:
    """That of the next point below."""
    return np.asarray(np.minimum(np.ceil(-_PER_HALVING * np.log2(values + _TINY)), _LOST), dtype=int)


def _neutral_laws(length: int, elite: int, rho: arb) -> list[Floats]:
    """For each t, the law on the grid of a frequency that moves towards Bin(N_b, q)/N_b, rounded down."""
    points = np.arange(_FINE + 1) / _FINE
    chances = np.array([_binomial(elite, arb(point), elite) for point in points.tolist()])
    targets = np.floor(_moved(points, elite, rho) * _FINE).astype(int)
    laws = [np.asarray(points == 0.5, dtype=float)]
    while len(laws) < length:
        laws.append(np.bincount(targets.ravel(), (laws[-1][:, None] * chances).ravel(), len(points)))
    return [np.bincount(_place(points * (1 - _SAFETY)), law, _LOST + 1).astype(float) for law in laws]
