"""The largest instance of each analysis, and the refusal of the next: `python -m benchmarks.reach [WORD...]`."""

import multiprocessing
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import sympy

from benchmarks import eda
from benchmarks.harness import peak_gigabytes
from markov import Chain
from markov.ce import CrossEntropy, OneMax
from markov.ga import NK, GeneticAlgorithm, LeadingOnes
from potentials import check_suzuki, lambda_profile
from trees import virtual_energies
from trees.common.errors import TooLargeError


def rugged(L: int, M: int) -> GeneticAlgorithm:
    return GeneticAlgorithm(log_fitness=NK(L, L - 1, 1), population=M, crossover="one-point", crossover_rate="1/2")


def rational(L: int, M: int) -> GeneticAlgorithm:
    return GeneticAlgorithm(fitness=LeadingOnes(L), population=M, crossover="one-point", crossover_rate="1/2")


def verdict(L: int, M: int) -> object:
    return check_suzuki(rugged(L, M), 2).to_dict()


def dense(n: int) -> Any:
    P = np.random.default_rng(0).random((n, n))
    P /= P.sum(axis=1, keepdims=True)
    return P


# The analysis, its call, the largest arguments and the next.
ROWS: dict[str, tuple[Callable[..., Any], dict[str, int], dict[str, int]]] = {
    "GA: verdict": (verdict, {"L": 5, "M": 6}, {"M": 7}),
    "GA: verdict, four bits": (verdict, {"L": 4, "M": 9}, {"M": 10}),
    "GA: verdict, three bits": (verdict, {"L": 3, "M": 24}, {"M": 25}),
    "GA: verdict, two bits": (verdict, {"L": 2, "M": 260}, {"M": 261}),
    "GA: every energy": (lambda L, M: dict(rugged(L, M).family(2).energies()), {"L": 4, "M": 6}, {"M": 7}),
    "GA: `lambda_profile`": (lambda L, M: lambda_profile(rugged(L, M)).critical, {"L": 4, "M": 6}, {"M": 7}),
    "GA: float law": (lambda L, M: rugged(L, M).chain(0.01, 1).stationary(), {"L": 4, "M": 6}, {"M": 7}),
    "GA: `leading`": (lambda L, M: rugged(L, M).family(2).leading(), {"L": 4, "M": 5}, {"M": 6}),
    "GA: runtime": (lambda L, M: rugged(L, M).chain(0.01, 1).time_to_optimum(), {"L": 4, "M": 5}, {"M": 6}),
    "GA: cycles": (lambda L, M: rugged(L, M).family(2).hierarchy(), {"L": 4, "M": 4}, {"M": 5}),
    "GA: exact law": (lambda L, M: rational(L, M).chain("1/10", 1).stationary(), {"L": 3, "M": 5}, {"M": 6}),
    "GA: law in symbolic mu": (
        lambda L, M: rational(L, M).chain(sympy.Symbol("mu"), 1).stationary(),
        {"L": 2, "M": 3},
        {"M": 4},
    ),
    "Dense chain: law": (lambda n: Chain(dense(n)).stationary(), {"n": 22_000}, {"n": 23_000}),
    "Dense chain: passage times": (lambda n: Chain(dense(n)).passage_times(), {"n": 6_000}, {"n": 7_000}),
    "Dense chain: spectral gap": (lambda n: Chain(dense(n)).spectral_gap(), {"n": 4_000}, {"n": 5_000}),
    "Dense costs: W": (lambda n: virtual_energies(dense(n)), {"n": 20_000}, {"n": 21_000}),
    "Cross-entropy, N_b = 5: exact P(tau <= T)": (
        lambda L, N, T: CrossEntropy(OneMax(L), N, 5, "1/2").hitting_cdf(T),
        {"L": 4, "N": 50, "T": 3},
        {"T": 4},
    ),
    **eda.ROWS,
}


def spelled(arguments: dict[str, int]) -> str:
    return ", ".join(f"{name} = {value:,}" for name, value in arguments.items())


def row(name: str) -> str:
    """Times and memory include making the input."""
    call, largest, step = ROWS[name]
    start = time.perf_counter()
    gigabytes = peak_gigabytes(lambda: call(**largest))
    seconds = time.perf_counter() - start
    try:
        call(**largest | step)
        beyond = f"NOT REFUSED: {spelled(step)}"
    except TooLargeError:
        beyond = spelled(step)
    return f"| {name} | {spelled(largest)} | {seconds:.0f} | {gigabytes:.1f} | {beyond} |"


if __name__ == "__main__":
    print("| Analysis | Largest | Seconds | Peak GB | Refused |\n" + "|---" * 5 + "|")
    for name in ROWS:
        if len(sys.argv) == 1 or any(word.lower() in name.lower() for word in sys.argv[1:]):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                print(pool.submit(row, name).result(), flush=True)
