"""UMDA and the compact GA: genetic drift beside a plain binomial matrix, and the rows of the reach benchmark."""

import math
from fractions import Fraction

import numpy as np
import scipy.linalg
from scipy.stats import binom

from benchmarks.harness import Case, Race
from markov.ce import CompactGA, CrossEntropy, Flat, OneMax

# E[tau] by L and N_b, computed without this code, as in tests/cases/eda.json.
KNOWN = {(100, 2): 53.2960302, (25, 3): 7.3143262, (12, 5): 2.72976985}


def neutral_bit(size: int) -> Race:
    def plain() -> float:
        counts = np.arange(1, size)
        moves = binom.pmf(counts, size, counts[:, None] / size)
        return float(scipy.linalg.solve(np.eye(size - 1) - moves, np.ones(size - 1))[size // 2 - 1])

    return Race(
        lambda: CrossEntropy(Flat(1), size, size, 1).fixation_time().mean,
        plain,
        lambda ours, theirs: math.isclose(ours, theirs, rel_tol=1e-9),
    )


def umda_runtime(L: int, N_b: int) -> None:
    mean = CrossEntropy(OneMax(L), 20, N_b, 1, margin=Fraction(1, L)).runtime().mean
    if not math.isclose(mean, KNOWN.get((L, N_b), mean), rel_tol=1e-8):
        raise AssertionError(f"E[tau] is {mean} at L = {L}, N_b = {N_b}, not {KNOWN[L, N_b]}")


def compact_runtime(L: int, K: int) -> None:
    _ = CompactGA(OneMax(L), K, Fraction(1, K)).runtime().mean


CASES = [Case("UMDA: one neutral bit, N = 1,000", "binomial matrix and scipy's solve", lambda: neutral_bit(1000), 5)]

ROWS = {
    "UMDA on OneMax, elite of 2: runtime": (lambda L: umda_runtime(L, 2), {"L": 100}, {"L": 125}),
    "UMDA on OneMax, elite of 3: runtime": (lambda L: umda_runtime(L, 3), {"L": 25}, {"L": 35}),
    "UMDA on OneMax, elite of 5: runtime": (lambda L: umda_runtime(L, 5), {"L": 12}, {"L": 13}),
    "Compact GA on OneMax: runtime": (compact_runtime, {"L": 16, "K": 6}, {"L": 21}),
}
