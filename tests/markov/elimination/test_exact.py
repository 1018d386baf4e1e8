import os
import signal
import threading

import numpy as np
import psutil
import pytest
from flint import fmpq
from sympy import QQ, ZZ, S, sqrt, symbols

from markov.domains import RATIONALS, ElementDomain, into_field, quotients
from markov.elimination import censor, effort, exact, integers, solve, solve_left, stationary_vector
from markov.elimination.plain import PlainFactors
from markov.elimination.storage import Sparse, as_sparse, dense
from tests.markov.systems import birth_death, random_rates, rational, same
from trees.common.errors import TooLargeError


@pytest.mark.parametrize("density", [0.02, 0.1, 1])
@pytest.mark.parametrize("long_seconds", [0, 100], ids=["own process", "this process"])
def test_flint_agrees_with_the_plain_elimination(density, long_seconds, monkeypatch):
    monkeypatch.setattr(integers, "LONG_SECONDS", long_seconds)
    P = rational(random_rates(1, 40, density, 5)) / np.array([fmpq(x + 3) for x in range(40)])[:, None]
    inner, B = np.arange(3, 40), rational(random_rates(2, 37, 0.5))[:, :2] / 7
    factors = PlainFactors(P[3:, 3:], P[3:, :3].sum(axis=1))
    for matrix in (P, as_sparse(P)):
        assert same(solve(matrix, inner, B), factors.solve(B))
        assert same(solve_left(matrix, inner, B.T), factors.solve_left(B.T))


def test_a_long_birth_death_chain_stays_sparse():
    n = 3000
    law = stationary_vector(birth_death(np.full(n - 1, fmpq(1, 3)), np.full(n - 1, fmpq(2, 3))))
    assert law.raw.tolist() == [fmpq(2 ** (n - 1 - x), 2**n - 1) for x in range(n)]


def test_small_digits_are_not_refused_for_their_bound():
    n = 20_000
    P = birth_death(*[np.full(n - 1, fmpq(1, 10**30 + 1))] * 2)
    assert set(stationary_vector(P).raw) == {fmpq(1, n)}


def test_impractical_solves_name_the_float_way(monkeypatch):
    monkeypatch.setattr(exact, "TRIAL_SECONDS", 0.05)
    digits = np.array([fmpq(1, 10**300 + x) for x in range(4000)])
    full = RATIONALS.wrap(digits[np.random.default_rng(0).integers(0, 4000, (300, 300))])
    for P in (full, as_sparse(full), birth_death(digits[:2000], digits[2000:])):
        with pytest.raises(TooLargeError, match=r"chain.to_float\(\)") as refusal:
            stationary_vector(P)
        assert [remedy.setting for remedy in refusal.value.remedies] == ["floats"]


def test_the_limit_can_be_lowered_for_a_while():
    P = rational(random_rates(1, 40, 1, 5))
    with effort.time_limit(1e-6), pytest.raises(TooLargeError, match="the limit is 1e-06 seconds"):
        stationary_vector(P)
    assert sum(stationary_vector(P).raw) == 1


def test_a_law_that_is_too_long_to_normalise_is_refused():
    with pytest.raises(TooLargeError, match="impractical"):
        exact.divided_by_sum(RATIONALS.wrap(np.full(5000, fmpq(2**10**6, 3))))


def test_ctrl_c_ends_flints_process():
    random = np.random.default_rng(0)
    P = np.array([fmpq(int(x), 2**60) ** 40 for x in random.integers(1, 2**60, 90 * 90)]).reshape(90, 90)
    others = psutil.Process().children()
    finished = threading.Event()

    def interrupt_once_it_runs():
        while not finished.wait(0.05):
            if psutil.Process().children() != others and not finished.wait(0.3):
                return os.kill(os.getpid(), signal.SIGINT)
        return None

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits "ignore".
    threading.Thread(target=interrupt_once_it_runs).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            stationary_vector(RATIONALS.wrap(P))
    finally:
        finished.set()
        signal.signal(signal.SIGINT, handler)
    assert psutil.Process().children() == others


class SympyField(ElementDomain):
    """sympy's own rational functions, over any coefficients."""

    trust = "Exact."
    exact = symbolic = subtracts = True

    def __init__(self, coefficients):
        self.field = coefficients.frac_field(*symbols("p q")).field

    def element(self, number):
        return self.field.from_expr(S.One * number)

    def value(self, element):
        return element.as_expr()


@pytest.mark.parametrize("coefficients", [None, QQ, ZZ, QQ.algebraic_field(sqrt(2))], ids=str)
@pytest.mark.parametrize("layout", [dense, as_sparse])
def test_formulas_agree_with_the_plain_elimination(coefficients, layout):
    p, q = symbols("p q")
    domain = into_field([p, q]).domain if coefficients is None else SympyField(coefficients)
    P = domain.of([[0, p / 3, 1 - p], [q / (1 - 2 * p), 0, p * q / 5], [0, 2 * q**2, 0]])
    inner, B = np.array([0, 1]), domain.of([[1], [p]])
    expected = PlainFactors(P[:2, :2], P[:2, 2]).solve(B)
    assert not (solve(layout(P), inner, B) - expected).positive().any()
    law = stationary_vector(layout(P))
    assert not (law.raw @ P.raw - law.raw * P.raw.sum(axis=1)).any()
    assert not (law.sum() - 1).positive()
    if coefficients in (None, QQ, ZZ):
        assert same(solve(layout(P), inner, B), expected)
    assert not (dense(censor(layout(P), np.array([2])))[0, 0] - 2 * q**2).positive()


@pytest.mark.parametrize("limit", ["MOST_TERMS", "MOST_PAIRS"])
def test_formulas_that_grow_without_end_are_refused(limit, monkeypatch):
    monkeypatch.setattr(quotients, limit, 100)
    with pytest.raises(TooLargeError, match="Give values to some of the parameters"):
        stationary_vector(into_field(symbols("p:36")).reshape((6, 6)))


def test_a_single_state():
    nothing = np.zeros(0, dtype=int)
    for P in (RATIONALS.ones((1, 1)), Sparse.from_entries(nothing, nothing, RATIONALS.zeros(0), (1, 1))):
        assert stationary_vector(P).raw.tolist() == [1]
    one = into_field(symbols("p,")).domain.ones(1)
    assert same(stationary_vector(one[None]), one)
