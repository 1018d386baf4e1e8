"""The slow rates of Metropolis chains at a low temperature, beside LAPACK's eigenvalues, which lose them."""

import math
from collections import Counter
from functools import partial
from itertools import product

import numpy as np

from benchmarks.harness import Case, Race
from markov import Chain


def metropolis(energy, proposals, beta: float) -> np.ndarray:
    """The logarithms of the entries, from each state's list of equally likely proposals."""
    logs = np.full((len(energy), len(energy)), -np.inf)
    for x, targets in enumerate(proposals):
        staying = 0.0
        for y, times in Counter(targets).items():
            cost, share = beta * max(energy[y] - energy[x], 0), times / len(targets)
            logs[x, y] = math.log(share) - cost
            staying += -share * math.expm1(-cost) if y != x else share
        logs[x, x] = math.log(staying) if staying else -np.inf
    return logs


def cube() -> np.ndarray:
    energy = np.random.default_rng(9).integers(0, 10, 512).tolist()
    return metropolis(energy, [[x ^ 1 << k for k in range(9)] for x in range(512)], 200)


def ising() -> np.ndarray:
    """The 4 x 4 torus in the field 3/4, up to its translations, rotations and reflections."""
    spins = (np.arange(2**16)[:, None] >> np.arange(16) & 1).reshape(-1, 4, 4)
    least = np.arange(2**16)
    for turns, flip, shift in product(range(4), (1, -1), product(range(4), repeat=2)):
        image = np.roll(np.rot90(spins, turns, (1, 2))[:, ::flip], shift, (1, 2))
        least = np.minimum(least, image.reshape(-1, 16) @ 2 ** np.arange(16))
    classes, number = np.unique(least, return_inverse=True)
    s = 2 * spins[classes] - 1
    energy = -(s * (np.roll(s, 1, 1) + np.roll(s, 1, 2))).sum((1, 2)) / 2 - 0.75 * s.sum((1, 2))
    return metropolis(energy.tolist(), number[classes[:, None] ^ 1 << np.arange(16)].tolist(), 60)


def race(model, count: int | None) -> Race:
    logs = model()
    chain, P = Chain.from_log(logs), np.exp(logs)

    def agree(ours, eigenvalues) -> bool:
        """LAPACK sees only that the least rate is tiny. So it is held against the longest mean time T to the likeliest
        state x: it lies between 1/T and about 1/(T q(x))."""
        law, rates = chain.stationary(), [ours] if count is None else ours
        x = max(law, key=law.precise)
        ratio = rates[0] * max(chain.hitting_times({x}).values())
        near = np.sort(1 - eigenvalues.real)[1 : len(rates) + 1]
        return np.allclose(list(map(float, rates)), near, atol=1e-3) and 1 - 1e-9 < ratio < 2 / law[x]

    return Race(
        chain.spectral_gap if count is None else partial(chain.slow_rates, count), lambda: np.linalg.eigvals(P), agree
    )


CASES = [
    Case(f"{call}, {name}", "`numpy.linalg.eigvals`", partial(race, model, count), 10)
    for name, model in [("Metropolis, 512 states, beta = 200", cube), ("Ising, 805 classes, beta = 60", ising)]
    for call, count in [("`spectral_gap`", None), ("`slow_rates(10)`", 10)]
]
