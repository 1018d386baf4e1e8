"""Following the fitness levels of the (1+1) EA on OneMax through time, beside a loop of NumPy products."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, logsumexp

from benchmarks.harness import Case, Race
from markov import Chain

BITS, STEPS = 1000, 3000


def log_binomial(n: int, p: float) -> np.ndarray:
    k = np.arange(n + 1)
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1) + k * np.log(p) + (n - k) * np.log1p(-p)


def levels(n: int) -> Chain:
    """From k ones, a gain of d flips b ones and b + d zeros. Terms with b above 12 are below rounding."""
    logs = np.full((n + 1, n + 1), -np.inf)
    for k in range(n + 1):
        lose, gain = log_binomial(k, 1 / n), np.append(log_binomial(n - k, 1 / n), np.full(13, -np.inf))
        logs[k, k + 1 :] = logsumexp([lose[b] + gain[b + 1 : b + 1 + n - k] for b in range(min(k, 12) + 1)], axis=0)
        logs[k, k] = np.log1p(-np.exp(logs[k, k + 1 :]).sum())
    return Chain.from_log(logs)


def following(ours: Callable[[Chain, list[float]], ArrayLike], read: Callable[[np.ndarray], np.ndarray]) -> Race:
    chain, start = levels(BITS), np.exp(log_binomial(BITS, 0.5))
    P, start = np.array(chain.matrix), start / start.sum()

    def loop() -> np.ndarray:
        laws = np.empty((STEPS + 1, BITS + 1))
        laws[0] = start
        for t in range(STEPS):
            laws[t + 1] = laws[t] @ P
        return laws

    def agree(found: ArrayLike, laws: np.ndarray) -> bool:
        return np.allclose(np.asarray(found), read(laws), rtol=1e-10, atol=1e-290)

    return Race(lambda: ours(chain, start.tolist()), loop, agree)


CALLS = {
    "hitting_distribution": (
        lambda chain, start: chain.hitting_distribution({BITS}, STEPS, start).cdf,
        lambda laws: laws[:, -1],
    ),
    "mean_curve": (lambda chain, start: chain.mean_curve(int, STEPS, start), lambda laws: laws @ np.arange(BITS + 1)),
    "law_after": (lambda chain, start: chain.law_after(STEPS, start), lambda laws: laws[-1]),
}
CASES = [
    Case(f"(1+1) EA, 1,001 levels, 3,000 steps: {name}", "a NumPy loop of v @ P", partial(following, *calls), 3)
    for name, calls in CALLS.items()
]
