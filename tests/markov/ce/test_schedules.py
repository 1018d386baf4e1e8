import math
from fractions import Fraction

import pytest
import sympy

from markov.ce import CrossEntropy, OneMax
from markov.ce.model.schedules import Theorem6Schedule, as_schedule
from trees.common.errors import InputError

t = sympy.Symbol("t")


@pytest.mark.parametrize("given", [Fraction(1, 4), "1/4", "0.25", "2.5e-1", sympy.Rational(1, 4), "t/(4*t)"])
def test_an_exact_constant(given):
    schedule = as_schedule(given)
    assert schedule.constant == schedule.rate(7) == Fraction(1, 4)
    assert isinstance(schedule.rate(1), Fraction)
    assert schedule.exact


def test_floats_give_floats():
    assert as_schedule(0.25).rate(3) == 0.25
    assert not as_schedule(0.25).exact
    assert as_schedule(0.3 / t).rate(3) == 0.1
    assert not as_schedule(0.3 / t).exact


@pytest.mark.parametrize("given", ["1/(t+1)", 1 / (t + 1), 1 / (sympy.Symbol("t", positive=True) + 1)])
def test_a_formula(given):
    schedule = as_schedule(given)
    assert schedule.constant is None
    assert [schedule.rate(time) for time in (1, 2, 10**30)] == [Fraction(1, n) for n in (2, 3, 10**30 + 1)]
    assert as_schedule(schedule) is schedule


def test_an_irrational_rate_stays_exact():
    assert as_schedule("1/log(t+2)").rate(1) == 1 / sympy.log(3)
    assert as_schedule("1/sqrt(2)").constant == 1 / sympy.sqrt(2)


@pytest.mark.parametrize(
    "given",
    [0, -0.5, "3/2", math.inf, math.nan, None, True, [], "2/t", "1/(t-1)", "log(3)", "s", sympy.Symbol("s") * t, t > 1],
)
def test_bad_schedules_are_refused(given):
    with pytest.raises(InputError, match="smoothing rate"):
        as_schedule(given)


def test_text_is_not_run():
    with pytest.raises(InputError):
        as_schedule("__import__('math').pi/4")


def test_each_rate_is_checked():
    schedule = as_schedule("t/5")
    assert schedule.rate(5) == 1
    with pytest.raises(InputError, match="at t = 6"):
        schedule.rate(6)
    with pytest.raises(InputError, match="at least 1"):
        schedule.rate(0)


def test_a_block_of_theorem_6_keeps_the_stated_share():
    schedule = Theorem6Schedule("1/3", length=2)
    assert [schedule.block_length(k) for k in (1, 2, 3)] == [3, 6, 12]  # (9/4)^k, rounded up.
    assert [schedule.block_start(k) for k in (1, 2, 3, 4)] == [1, 4, 10, 22]
    for k in 1, 2, 3:
        first, following = schedule.block_start(k), schedule.block_start(k + 1)
        assert schedule.rate(first) == Fraction(1, 3)
        kept = sympy.prod(1 - schedule.rate(time) for time in range(first + 1, following))
        assert sympy.simplify(kept) == 1 - sympy.Rational(1, 2**k)


def test_blocks_of_one_step_are_empty():
    schedule = Theorem6Schedule("1/2", blocks="k/2", drifts="1/(k+1)^2")
    assert [schedule.rate(time) for time in range(1, 6)] == [*[Fraction(1, 2)] * 3, Fraction(1, 16), Fraction(1, 2)]


def test_a_late_rate_of_theorem_6_keeps_its_digits():
    expected = -math.expm1(math.log1p(-(2.0**-14)) / (8**14 - 1))
    assert Theorem6Schedule(0.5, length=3).rate(10**12) == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    "arguments",
    [
        {"rho": 1, "length": 2},
        {},
        {"length": 0},
        {"length": 2, "blocks": 3},
        {"blocks": "-k"},
        {"blocks": "t"},
        {"length": 1, "drifts": "1/k"},
    ],
)
def test_bad_arguments_of_theorem_6_are_refused(arguments):
    with pytest.raises(InputError):
        Theorem6Schedule(**{"rho": "1/2"} | arguments)


@pytest.mark.parametrize(
    "schedule", [["1/2", "1/3", "1/4"], "[1/2, 1/3, 1/4]", lambda t: Fraction(1, t + 1), "alternate(1/(t+1), 1/3)"]
)
def test_a_list_or_a_function_serves_every_finite_analysis(schedule):
    given, formula = (CrossEntropy(OneMax(2), 2, 1, rates) for rates in (schedule, "1/(t+1)"))
    assert given.hitting_cdf(3) == formula.hitting_cdf(3)
    assert given.mean_density(3) == formula.mean_density(3)
    assert (given.simulate(3, 50).paths == formula.simulate(3, 50).paths).all()
    assert given.verify().checks["Lemma 11"].conclusion.holds


def test_a_list_has_no_rate_past_its_end():
    ce = CrossEntropy(OneMax(2), 2, 1, [0.5, 0.25])
    assert not ce.hitting_cdf(2).exact
    for call in ce.hitting_cdf, ce.simulate:
        with pytest.raises(InputError, match="ends at t = 2"):
            call(3)


@pytest.mark.parametrize(
    "schedule", [[], "[]", [0.5, 2], "[1/2,,1/3]", "alternate()", "alternate(1/2, 2)", lambda t: 0]
)
def test_bad_lists_and_functions_are_refused(schedule):
    with pytest.raises(InputError):
        as_schedule(schedule)


def test_a_function_with_a_float_among_its_rates_is_not_exact():
    assert not as_schedule(lambda t: Fraction(1, 2) if t % 2 else 1 / (t + 1) ** 2).exact
    with pytest.raises(InputError, match="floats throughout"):
        as_schedule(lambda t: Fraction(1, 2) if t < 99 else 0.1).rate(99)
