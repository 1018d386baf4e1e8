"""A sharper bound on P(tau >= L) up to a moderate L, by a recursion that lets a step gain several bits or none.

In the state (t, i, u, p), a draw of step t begins with i ones with probability at least u, and the next frequency is at
least p. F bounds the chance of failure from there, and is the better of two choices:

    take the bit    F(t, i + 1, u p, q) on average over q, the frequency at time t of a bit without selection;
    draw            P(Bin(N, u) < N_b) + F(t + 1, i, u^d, d p + rho min(1, Bin(N, u p)/N_b)) on average.

docs/proofs/wu-kolonko.md has the proof. States are rounded down to a grid. The sums are in floats and have positive
terms only, so a count of their roundings bounds their error.
"""

import math
from fractions import Fraction

import numpy as np
from flint import arb

from markov.domains.balls import ends, probability_ball
from trees.common.balls import precision
from trees.common.containers.arrays import Floats, Indices
from trees.common.wording.values import Value

MOST_LENGTH = 100
MOST_ELITE = 4_000

_MOST_SAMPLES = 2**52
"""Counts up to this are exact floats. Fewer draws have fewer successes, so a bound for them holds for more."""
_PER_HALVING = 8
_LOST = 12 * _PER_HALVING
"""The place k of the grid stands for 2^(-k/8), and this last one for 0."""
_FINE = 512
"""A frequency without selection moves in steps of 1/512."""
_DOWN = 1 - 2.0**-20
"""Takes a state that floats computed in a few operations below its true value."""
_TINY = 1e-150
"""Every chance is raised to this at least, so that no product of two underflows."""


def is_short(length: int, elite: int) -> bool:
    """Whether the recursion is quick."""
    return length <= MOST_LENGTH and elite <= MOST_ELITE


def recursive_bound(length: int, samples: int, elite: int, rate: Value) -> Fraction:
    """An upper bound on P(tau >= L)."""
    places = np.arange(_LOST + 1)
    product = np.minimum(np.add.outer(places, places), _LOST)
    with precision(192):
        rho = probability_ball(rate)
        grid = [*(arb(2) ** (arb(-k) / _PER_HALVING) for k in range(_LOST)), arb(0)]
        counts = np.array([_binomial(min(samples, _MOST_SAMPLES), chance, elite) for chance in grid])
        neutral = _neutral_laws(length, elite, rho)
        decay = min(ends(1 - rho)[1], Fraction(1))
        moved = _place(_moved(np.array(grid, dtype=float), elite, rho))
    healed = np.array([*(math.ceil(k * decay) for k in range(_LOST)), _LOST])
    too_few, no_hit = counts[:, :-1].sum(1)[:, None], counts[product, 0]
    moves = np.zeros((len(places),) * 3)
    for p, targets in enumerate(moved):
        firsts = np.flatnonzero(np.diff(targets, prepend=-1))
        np.add.at(moves[:, p].T, targets[firsts], np.add.reduceat(counts, firsts, axis=1)[product[p]].T)

    failure = np.ones((length, len(places), len(places)))  # By i, u and p.
    for t in reversed(range(length)):
        later = failure[:, healed]
        drawn = later.swapaxes(0, 1) @ moves.swapaxes(1, 2)
        failure = np.clip(too_few + drawn.swapaxes(0, 1), _TINY, 1, order="C")
        failure[-1] = np.clip(too_few + no_hit * later[-1][:, moved[:, 0]], _TINY, no_hit)
        for i in reversed(range(length - 1)):
            taken = np.maximum(failure[i + 1] @ neutral[t], _TINY)
            np.minimum(failure[i], taken[product], out=failure[i])
    slack = Fraction(_roundings(length, elite), 2**52)
    return min(Fraction(failure[0, 0, _PER_HALVING]) * (1 + slack), Fraction(1))


def _roundings(length: int, elite: int) -> int:
    """The most in one term of the result, which draws L times and takes L bits, each with a law after L steps."""
    in_step = _in_a_mass(elite) + elite + 2 * (_FINE + 1)
    return length * (length + 2) * in_step


def _in_a_mass(most: int) -> int:
    """The most roundings in an entry of `_binomial`."""
    return 5 * most + 4


def _binomial(trials: int, chance: arb, most: int) -> Floats:
    """The law of the smaller of `most` and a binomial number, or more, up to `_in_a_mass` roundings.

    The largest mass comes from balls. The others fall from there, so what underflows is below `_TINY`.
    """
    masses = np.zeros(most)
    if chance != 1:
        mode = min(math.floor((trials + 1) * float(chance)), most - 1)
        ways = arb(trials + 1).lgamma() - arb(mode + 1).lgamma() - arb(trials - mode + 1).lgamma()
        largest = float((ways.exp() * chance**mode * (1 - chance) ** (trials - mode)).upper())
        counts = np.arange(1.0, most)
        ratios = float(chance / (1 - chance)) * (trials - counts + 1) / counts
        masses[mode:] = np.cumprod(np.append(largest, ratios[mode:]))
        masses[mode::-1] = np.cumprod(np.append(largest, 1 / ratios[:mode][::-1]))
    rest = 1 - masses.sum() * (1 - (_in_a_mass(most) + most) * 2.0**-52)
    return np.maximum(np.append(masses, rest), _TINY)


def _moved(frequencies: Floats, elite: int, rho: arb) -> Floats:
    """The next frequency, rounded down, for each number of ones in the elite."""
    return np.add.outer(float(1 - rho) * frequencies, float(rho) * np.arange(elite + 1) / elite) * _DOWN


def _place(values: Floats) -> Indices:
    """That of the next point below."""
    return np.asarray(np.minimum(np.ceil(-_PER_HALVING * np.log2(values + _TINY)), _LOST), dtype=int)


def _neutral_laws(length: int, elite: int, rho: arb) -> list[Floats]:
    """For each t, the law on the grid of a frequency that moves towards Bin(N_b, q)/N_b, rounded down."""
    points = np.arange(_FINE + 1) / _FINE
    step = np.zeros((len(points), len(points)))
    for row, point in zip(step, points, strict=True):
        targets = np.floor(_moved(point, elite, rho) * _FINE).astype(int)
        row[:] = np.bincount(targets, _binomial(elite, arb(point), elite), len(points))
    laws = [np.asarray(points == 0.5, dtype=float)]
    while len(laws) < length:
        laws.append(np.maximum(laws[-1] @ step, _TINY))
    return [np.bincount(_place(points * _DOWN), law, _LOST + 1).astype(float) for law in laws]
