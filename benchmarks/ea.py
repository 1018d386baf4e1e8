"""Runtimes of evolutionary algorithms, each built from nothing, beside LAPACK's solve."""

from collections.abc import Callable

import numpy as np
from scipy.stats import binom

from benchmarks.ga import PEER, lapack
from benchmarks.harness import Case, Race
from markov.ea import EA, Jump, OneMax


def plain_one_max(n: int, offspring: int) -> float:
    """The mean runtime by back-substitution in float64, leaving out the offspring that lose or gain 40 ones or more."""
    times, flips = np.zeros(n + 41), np.arange(41)
    for ones in reversed(range(n)):
        gains = np.convolve(binom.pmf(flips, n - ones, 1 / n), binom.pmf(flips, ones, 1 / n)[::-1])[41:]
        at_least = -np.expm1(offspring * np.log1p(-gains[::-1].cumsum()[::-1]))
        times[ones] = (1 - np.diff(at_least, append=0) @ times[ones + 1 : ones + 41]) / at_least[0]
    return float(binom.pmf(np.arange(n + 1), n, 0.5) @ times[: n + 1])


def simulated_jump(n: int, runs: int = 2000) -> tuple[float, float]:
    """The mean runtime of the (2+1) GA on Jump with the gap 2 and the crossover rate 1/2, and its standard error."""
    random, jump = np.random.default_rng(0), Jump(n)
    parents = random.random((runs, 2, n)) < 0.5
    times, generation = [], 0
    while len(parents):
        generation, rows = generation + 1, np.arange(len(parents))
        first, second = (parents[rows, random.integers(2, size=len(rows))] for _ in range(2))
        crossed = (random.random((len(rows), 1)) < 0.5) & (random.random(first.shape) < 0.5)
        child = np.where(crossed, second, first) ^ (random.random(first.shape) < 1 / n)
        scores = jump.scores(parents.reshape(-1, n)).reshape(-1, 2)
        worst = (scores + random.random(scores.shape)).argmin(axis=1)
        enters = jump.scores(child) >= scores[rows, worst]
        parents[rows[enters], worst[enters]] = child[enters]
        done = child.all(axis=1)
        times += [generation] * done.sum()
        parents = parents[~done]
    return float(np.mean(times)), float(np.std(times) / runs**0.5)


def race(make: Callable[[], EA], is_right: Callable[[float], bool]) -> Race:
    return Race(lambda: make().runtime().mean, lapack(4000), lambda mean, _: is_right(mean))


def one_plus_lambda() -> Race:
    return race(lambda: EA(OneMax(2000), offspring=10), lambda mean: abs(mean / plain_one_max(2000, 10) - 1) < 1e-11)


def two_plus_one() -> Race:
    def is_right(mean: float) -> bool:
        estimate, error = simulated_jump(30)
        return abs(mean - estimate) < 4 * error

    return race(lambda: EA(Jump(30), parents=2, crossover_rate="1/2"), is_right)


CASES = [
    Case("(1+10) EA on OneMax, n = 2,000: the mean runtime", PEER, one_plus_lambda, 5, 2),
    Case("(2+1) GA on Jump, n = 30: the mean runtime", PEER, two_plus_one, None, 2),
]
