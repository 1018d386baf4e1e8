"""Fixed-budget curves, drift, and the scaled steps behind them."""

import math
from fractions import Fraction as F
from itertools import islice

import numpy as np
import pytest
import sympy
from scipy.sparse import csr_array

from markov import Chain
from markov.analysis.evolution import multiply, single_steps
from markov.domains import Wide
from markov.elimination.storage import as_sparse, normalized
from tests.markov.chains import near, random_case
from trees.common.errors import InputError


@pytest.mark.parametrize("seed", range(15))
def test_curves_and_drift_agree_with_sums_of_fractions(seed):
    P, start, _ = random_case(seed)
    f = [F(x * x - 5, 1 + seed % 3) for x in range(len(P))]
    laws = [np.array(start)]
    for _ in range(30):
        laws.append(laws[-1] @ np.array(P))
    curve, drift = [law @ f for law in laws], list(f - np.array(P) @ f)
    assert list(Chain(P).mean_curve(f.__getitem__, 30, start).values()) == curve
    assert list(Chain(P).drift(dict(enumerate(f))).values()) == drift
    for chain in Chain(P).to_float(), Chain(csr_array(np.array(P, dtype=float))):
        assert list(chain.mean_curve(f.__getitem__, 30, start).values()) == pytest.approx(curve, rel=0, abs=1e-13)
        assert list(chain.drift(f.__getitem__).values()) == [near(value) for value in drift]


def test_local_search_on_onemax():
    n = 30
    zeros = Chain.explore(n, lambda k: {k: 1 - k / n, max(k - 1, 0): k / n} if k else {})
    curve = zeros.mean_curve(lambda k: k, [0, 100, 3000, 10**6], start=n)
    assert curve[3000] == near(n * (1 - F(1, n)) ** 3000)
    assert float(sympy.log(curve[10**6] / n)) == near(10**6 * math.log1p(-1 / n))
    assert dict(zeros.drift(zeros.hitting_times({0}))) == {k: near(k > 0) for k in zeros.states}
    assert list(curve.rescaled(1, 2, "evaluations"))[:2] == [1, 201]


@pytest.mark.parametrize("g", [lambda x: 10**30 + x, lambda x: F(1, 3) + F(x, 10**30), lambda x: sympy.log(10**20 + x)])
def test_a_potential_is_subtracted_before_it_is_rounded(g):
    assert Chain([[1, 0], [0.5, 0.5]]).drift(g)[1] == near(sympy.N((g(1) - g(0)) / sympy.S(2), 30))


def test_a_fair_game_has_no_drift_and_says_that_terms_cancel():
    drift = Chain([[1, 0, 0], [0.7, 0, 0.3], [0, 0, 1]]).drift({0: -0.3, 1: 0, 2: 0.7 + 1e-16})
    assert drift[1] == 0
    assert "cancel" in repr(drift)


def test_formulas():
    p, a = sympy.symbols("p a")
    chain = Chain([[1 - p, p], [0, 1]])
    assert sympy.expand(chain.mean_curve({0: -1, 1: a}, 1, start=0)[1]) == p - 1 + a * p
    assert sympy.expand(chain.drift({0: a, 1: 0})[0]) == a * p


def test_bad_functions():
    chain = Chain([[0, 1], [0, 1]])
    assert set(chain.to_float().mean_curve(lambda x: 0, 50, start=0).values()) == {0}
    for f, cause in ({0: 1}, "no value"), (lambda x: math.inf, "finite"), (3, "function"):
        with pytest.raises(InputError, match=cause):
            chain.drift(f)


@pytest.mark.parametrize("seed", range(12))
def test_scaled_steps_keep_every_entry(seed):
    rng, size = np.random.default_rng(seed), 12
    exponents = -rng.integers(0, [3, 60, 3000][seed % 3], (size, size))
    kept = np.triu(np.ones((size, size))) if seed % 2 else (rng.random((size, size)) < 0.3) + np.eye(size)[::-1]
    P = normalized(Wide.scaled(rng.random((size, size)) * kept, exponents))
    law = Wide.of(np.eye(size)[:1])
    steps = (row for block in single_steps(as_sparse(P) if seed % 4 < 2 else P, law[0]) for row in block)
    for found in islice(steps, 400):
        assert not P.domain.differ(found, law[0], 1e-13).any()
        law = multiply(law, P)


def test_scaled_steps_read_only_the_band_of_a_dense_matrix():
    size = 700
    jumps = np.arange(size) - np.arange(size)[:, None]
    mantissas = np.random.default_rng(0).random((size, size))
    P = normalized(Wide.scaled(mantissas, np.where(jumps < 0, 90 * jumps, -20 * jumps)))
    law = Wide.of(np.full((1, size), 1 / size))
    for found in islice((row for block in single_steps(P, law[0]) for row in block), 60):
        assert not P.domain.differ(found, law[0], 1e-13).any()
        law = multiply(law, P)
