"""Where rounding adds up or eigenvalues collide, a result is right to the error that it states."""

import re
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import sparse

from markov import Chain
from tests.markov.chains import assert_same, precise


def stated(result):
    bounds = re.findall(r"up to (?:about )?([0-9.]+e-[0-9]+)", " ".join(result.tables()[0].notes))
    return sum(map(float, bounds)) or 1e-12


def line(size, up, down, stay):
    return sparse.diags_array([np.full(size - 1, down), stay, np.full(size - 1, up)], offsets=[-1, 0, 1]).tocsr()


def assert_geometric(law, ratio):
    assert stated(law) < 1e-9
    last = len(law) - 2
    assert_same(mpmath.mpf(law.precise(last)) / law.precise(1), ratio ** (last - 1), stated(law))


@pytest.mark.parametrize("size", [1000, 200_000])
def test_a_long_line_of_rounded_entries(size):
    stay = np.full(size, 0.4)
    stay[0], stay[-1] = 0.7, 0.7
    with mpmath.workprec(120):
        assert_geometric(Chain(line(size, 3.0, 7.0, 10 * stay), normalize=True).stationary(), mpmath.mpf(3) / 7)
        stay[0], stay[1:], stay[-1] = 0.69, 0.4, 0.71
        logs = line(size, 0.31, 0.29, stay)
        logs.data = np.log(logs.data)
        law = Chain.from_log(logs).stationary()
        assert_geometric(law, mpmath.exp(mpmath.mpf(logs[0, 1]) - logs[1, 0]))
    assert (stated(law) == 1e-12) == (size == 1000)


def test_a_long_exact_line_in_floats():
    chain = Chain.explore(0, lambda x: [(min(x + 1, 19_999), Fraction(3, 10)), (max(x - 1, 0), Fraction(7, 10))])
    with mpmath.workprec(120):
        assert_geometric(chain.to_float().stationary(), precise(Fraction(3, 7)))


def test_a_full_matrix_that_is_in_effect_a_line():
    stay = np.full(2400, 0.4)
    stay[0], stay[-1] = 0.69, 0.71
    chain = Chain(line(2400, 0.31, 0.29, stay).toarray() + 1e-200)
    law = chain.stationary()
    assert stated(chain.hitting_times({0})) == stated(law) > 1e-12
    with mpmath.workprec(120):
        assert_geometric(law, mpmath.mpf(0.31) / 0.29)


@pytest.mark.parametrize(
    "moves", [[1, 2, 3, 4, 5, 6, 6], [0, 0, 0, 1, 1, 2, 5], [1, 2, 3, 4, 5, 6, 4], [1, 2, 3, 4, 5, 6, 0]]
)
@pytest.mark.parametrize("noise", [1e-3, 1e-12, Fraction(1, 1000)])
def test_the_gap_of_a_nearly_deterministic_chain(moves, noise):
    chain = Chain([[noise + (y == target) for y in range(7)] for target in moves], normalize=True)
    with mpmath.workprec(600):
        rows = [[precise(p) for p in row] for row in chain.matrix.tolist()]
        P = mpmath.matrix([[p / sum(row) for p in row] for row in rows])
        expected = 1 - sorted(map(abs, mpmath.eig(P, right=False)))[-2]
        gap = chain.spectral_gap()
        assert getattr(gap, "error", 0) <= 1e-12
        assert_same(gap, expected)


def test_results_for_pairs_have_all_their_digits():
    tiny = Fraction(1, 10**400)
    chain = Chain([[1.0, 0, 0], [tiny, 0, 1.0], [0, 0, 1.0]])
    assert_same(chain.absorption_probabilities().precise(1, 0), tiny)
    times = Chain([[0.5, 0.5], [tiny, 1.0]]).passage_times()
    assert_same(times.precise((1, 0)), 1 / tiny)
    assert times.precise(0, 1) == 2
