from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from potentials import derive_bounds
from potentials.theorems.bounds import cerf_region
from potentials.theorems.derivation import _Algebra


@pytest.fixture(scope="module")
def derivation():
    return derive_bounds()


def test_every_step_is_proved(derivation):
    M, Delta = derivation.symbols["M"], derivation.symbols["Delta"]
    assert sympy.simplify(derivation.threshold - M * Delta / (M - 1)) == 0
    assert [step["holds"] for step in derivation.to_dict()["steps"]] == [True] * 7


def test_a_false_step_is_not_proved():
    algebra = _Algebra()
    M, Delta = algebra.symbols["M"], algebra.symbols["Delta"]
    assert algebra.step("", (M - 2) * Delta, "positive", "").holds is None
    assert algebra.step("", (1 - M) * Delta, "positive", "").holds is False


@pytest.mark.parametrize(("lam", "meet"), [(16, True), (15, True), (14, False)])
def test_the_bounds_meet_from_the_threshold_on(derivation, lam, meet):
    values = {derivation.symbols[name]: value for name, value in {"M": 3, "rho": 2, "d": 30, "lambda": lam}.items()}
    assert (derivation.lower.subs(values) == derivation.upper.subs(values)) == meet


@given(st.integers(1, 3), st.integers(2, 12), st.sets(st.integers(0, 4), min_size=2))
def test_cerfs_interval_is_his_inequality(L, M, values):
    region = cerf_region(L, M, [Fraction(value) for value in [*values, *values]])
    Delta, delta = max(values) - min(values), min(a - b for a in values for b in values if a > b)
    for lam in (Fraction(k, 6) for k in range(1, 80)):
        assert (lam in region) == ((lam * L + (L - 1) * Delta) / min(delta, lam) <= M)
