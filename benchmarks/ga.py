"""Large genetic algorithms, each built from nothing, beside LAPACK's solve."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg

from benchmarks.harness import Case, Race
from markov.domains import Wide
from markov.ga import NK, GeneticAlgorithm, layers, populations
from markov.ga.operators import crossover, patterns
from potentials import check_suzuki, lambda_profile
from potentials.theorems.suzuki import SuzukiVerdict

LAM = Fraction(1, 2)
PEER = "scipy.linalg.solve, n = 4,000"


def fresh(length: int, size: int, K: int = 2) -> GeneticAlgorithm:
    """An NK landscape, with no operator left over from an earlier round."""
    for module in (crossover, layers, patterns, populations):
        for function in vars(module).values():
            getattr(function, "cache_clear", lambda: None)()
    problem = NK(length, K, seed=1)  # No two genotypes tie at L = 4, which keeps the check at huge beta short.
    return GeneticAlgorithm(log_fitness=problem, population=size, crossover="one-point", crossover_rate="1/2")


def lapack(n: int) -> Callable[[], Any]:
    A = np.random.default_rng(0).random((n, n))
    return lambda: scipy.linalg.solve(A, np.ones(n))


def close(ours: Wide, other: Wide) -> bool:
    return bool(np.abs((ours / other).to_floats() - 1).max() < 1e-12)


def build_and_solve() -> Race:
    """The matrix is built and solved in full. `stationary()` alone would do without it."""

    def ours() -> Any:
        chain = fresh(4, 4).chain(0.05, 1)
        return chain.matrix, chain.stationary()

    system = np.asarray(fresh(4, 4).chain(0.05, 1).matrix, dtype=float).T - np.eye(3876)
    system[-1] = 1
    last = np.eye(1, 3876, 3875)[0]
    return Race(ours, lambda: scipy.linalg.solve(system, last), lambda a, b: np.allclose(a[1], b, 1e-6, 1e-14))


def energies_and_verdict() -> Race:
    def ours(size: int = 6) -> Any:
        ga = fresh(4, size)
        verdict = check_suzuki(ga, 1)
        verdict.to_text()  # A verdict works its claims out when they are read.
        return ga, verdict, dict(ga.family(1).energies().relative)

    def agree(answer: Any, _: Any) -> bool:
        """Against the law at a beta so large that the prefactors hardly show."""
        ga, verdict, relative = answer
        limits = -np.asarray(ga.family(1).at(1e7).stationary().log10) * math.log(10) / 1e7
        optimal = all(state[0] in ga.optima for state, value in relative.items() if value == 0)
        return np.allclose(limits, list(map(float, relative.values())), 0, 1e-4) and bool(verdict.conclusion) == optimal

    return Race(ours, lapack(4000), agree, warm_up=lambda: ours(3))


def large_verdict(times_delta: Fraction, K: int) -> Race:
    """lambda is 1% above this multiple of Delta."""

    def ours(length: int = 5, size: int = 6) -> SuzukiVerdict:
        ga = fresh(length, size, min(K, length - 1))
        verdict = check_suzuki(ga, max(ga.gaps) * times_delta * Fraction(101, 100))
        verdict.to_dict()
        return verdict

    def agree(verdict: SuzukiVerdict, _: object) -> bool:
        """No other method reaches this size. Above M*Delta, W - W_min is proven to be phi - min phi."""
        return bool(verdict.hypothesis and (verdict.energy_identity or times_delta < 6))

    return Race(ours, lapack(4000), agree, warm_up=lambda: ours(3, 3))


def large_law(beta: float) -> Race:
    def ours(size: int = 5) -> Any:
        chain = fresh(4, size).family(LAM, Fraction(1, 10)).at(beta)
        return chain, chain.stationary().stored

    def agree(answer: Any, _: Any) -> bool:
        chain, law = answer
        return close(chain._generation.advance(law[:, None])[:, 0], law)

    return Race(ours, lapack(4000), agree, warm_up=lambda: ours(3))


def profile() -> Race:
    def agree(found: Any, _: Any) -> bool:
        ga = fresh(3, 6)
        return ga.family(found + Fraction(1, 10**6)).energies().stable <= set(map(ga.uniform, ga.optima))

    return Race(lambda: lambda_profile(fresh(3, 6)).critical, lapack(4000), agree)


def leading() -> Race:
    def agree(terms: Any, _: Any) -> bool:
        logs, beta = fresh(3, 6).family(LAM).at(10**5).stationary().log10, 10**5
        return all(abs(math.log10(c) - beta * v / math.log(10) - logs[x]) < 1e-8 for x, (c, v) in terms.items())

    return Race(lambda: fresh(3, 6).family(LAM).leading(), lapack(4000), agree)


CASES = [
    Case("GA, L = 4, M = 4: build and solve", "scipy.linalg.solve, n = 3,876", build_and_solve, 10),
    Case("GA, L = 4, M = 6: every W - W_min, and the verdict", PEER, energies_and_verdict, 60, 4),
    *(
        Case(f"GA, L = 5, M = 6, K = {K}: the verdict above {name}", PEER, partial(large_verdict, bound, K), 300, 8)
        for K in (4, 2)
        for name, bound in [("Suzuki's bound", Fraction(6, 5)), ("M*Delta", Fraction(6))]
    ),
    Case("GA, L = 4, M = 5: the law at beta = 1", PEER, lambda: large_law(1), None, 8),
    Case("GA, L = 4, M = 5: the law at beta = 1000", PEER, lambda: large_law(1000), None, 8),
    Case("GA, L = 3, M = 6: lambda_profile", PEER, profile, None),
    Case("GA, L = 3, M = 6: leading", PEER, leading, None),
]
