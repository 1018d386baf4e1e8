"""Runtimes against reference values and published formulas."""

import math
import pickle
from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import fmpz_poly

from markov.ea import EA, NK, Flip, HeavyTailed, Jump, LeadingOnes, Needle, OneMax, Standard, Trap, Unitation, algorithm
from markov.ea.tuning import unit_roots
from markov.problems import named_problem
from tests.reference import assert_close, cases
from trees.common.errors import InputError, TooLargeError

MUTATIONS = {"standard": Standard, "flip": Flip, "heavy-tailed": HeavyTailed}
p = sympy.Symbol("p")


def of_case(case):
    problem = named_problem(case["problem"], **{key: case[key] for key in ("length", "gap") if key in case})
    kind, parameter = case["mutation"]
    shape = case["parents"], case["offspring"], case["selection"]
    return EA(problem, *shape, MUTATIONS[kind](parameter), case.get("crossover_rate", 0))


def leading_ones(n, rate):
    """Boettcher, Doerr and Neumann (2010)."""
    return ((1 - rate) ** (1 - n) - (1 - rate)) / (2 * rate**2)


@pytest.mark.parametrize("case", cases("ea")["small"])
def test_small_cases_are_exact(case):
    ea, mean = of_case(case), Fraction(case["mean_generations"])
    generations, evaluations = ea.runtime(), ea.runtime(unit="evaluations")
    assert generations.mean == mean == ea.chain().hitting_time("optimum", ea.random_start()).mean
    assert evaluations.mean == ea.parents + ea.offspring * mean
    assert_close(generations.variance, case["variance"])
    assert evaluations.variance == ea.offspring**2 * generations.variance
    assert_close(ea.runtime(exact=False).mean, mean)


@pytest.mark.parametrize("case", cases("ea")["large"])
def test_large_cases_are_accurate(case):
    assert_close(of_case(case).runtime(exact=False).mean, case["mean_generations"], 1e-13)


def test_the_leading_ones_formula():
    assert EA(LeadingOnes(30)).runtime().mean == leading_ones(30, Fraction(1, 30))
    assert sympy.cancel(EA(LeadingOnes(6), mutation=Standard(p)).runtime().mean - leading_ones(6, p)) == 0
    assert_close(EA(LeadingOnes(500), mutation=Standard(0.003)).runtime().mean, leading_ones(500, Fraction(3, 1000)))
    assert EA(LeadingOnes(40), mutation=Flip(1)).runtime().mean == 40**2 // 2


def test_rls_collects_coupons():
    n = 300
    harmonic = [sum(Fraction(1, k) for k in range(1, zeros + 1)) for zeros in range(n + 1)]
    expected = n * sum(math.comb(n, zeros) * harmonic[zeros] for zeros in range(n + 1)) / 2**n
    assert EA(OneMax(n), mutation=Flip(1)).runtime().mean == expected


@pytest.mark.parametrize("n", [100, 200])
def test_a_trap_takes_n_to_the_n(n):
    """Nearly every run ends at the string of zeros, from which all bits must flip."""
    T = EA(Trap(n), mutation=Standard(1 / n)).runtime()
    with mpmath.workdps(30):
        assert abs(T.mean / mpmath.mpf(n) ** n - 1) < 1e-13
        assert abs(T.variance / mpmath.mpf(n) ** (2 * n) - 1) < 1e-12


def test_a_needle_at_the_rate_one_half_is_random_search():
    assert_close(EA(Needle(764), mutation=Standard(0.5)).runtime("evaluations").mean, 2**764)


def test_an_optimum_that_may_be_missed():
    T = EA(Jump(4), mutation=Flip(1)).runtime()
    assert (T.mean, T.probability) == (math.inf, Fraction(1, 16) + Fraction(4, 16) / 4)


def test_a_formula_agrees_with_numbers():
    formula = EA(Jump(3), 2, 1, mutation=Standard(p), crossover_rate="1/2").runtime().mean
    assert formula.subs(p, sympy.Rational(1, 3)) == EA(Jump(3), 2, 1, crossover_rate="1/2").runtime().mean
    assert EA(OneMax(2), mutation=Standard(p / sympy.Symbol("n"))).runtime().mean.subs(p, 1) == 3


def test_floats_and_irrational_rates_give_floats():
    for mutation in (Standard(0.25), Standard("log(n)/n"), HeavyTailed(2.0), HeavyTailed("3/2")):
        assert isinstance(EA(OneMax(4), mutation=mutation).runtime().mean, float)
        with pytest.raises(InputError, match="exact values need"):
            EA(OneMax(4), mutation=mutation).chain(exact=True)
    assert isinstance(EA(OneMax(3), 2, crossover_rate=0.5).runtime().mean, float)
    with mpmath.workdps(30):
        weights = {a: mpmath.mpf(a) ** -1.5 for a in range(1, 31)}
        jump = sum(w * (mpmath.mpf(a) / 60) ** 60 for a, w in weights.items()) / sum(weights.values())
    assert_close(EA(Trap(60), mutation=HeavyTailed(1.5)).chain().probability(0, 60), jump)


def test_the_result_names_its_lumping():
    ea = pickle.loads(pickle.dumps(EA(Jump(3), 2, crossover_rate="1/2")))  # noqa: S301
    T = ea.runtime("evaluations")
    assert (T.lumping, T.to_dict()["lumping"], T.to_dict()["unit"]) == ("columns", "columns", "evaluations")
    assert "(2+1) GA" in str(T)
    assert "The lumping is 'columns'" in str(T)


def test_a_flat_fitness_is_solved_at_once():
    assert EA(Unitation([1, 1, 1]), 2, 3).runtime("evaluations").mean == 2


def test_the_optimal_rate_is_proven_for_short_strings():
    best = EA(LeadingOnes(5)).optimal_rate()
    right = sympy.nsolve(leading_ones(5, p).diff(p), p, 0.3, prec=30)
    assert best.proven
    assert "proven" in str(best)
    assert_close(best.rate, right, 1e-15)
    assert_close(best.runtime.mean, leading_ones(5, right))
    assert EA(OneMax(1)).optimal_rate().rate == 1


def test_every_critical_point_is_found():
    zeros = [Fraction(1, 10**9), Fraction(1, 4), Fraction(333, 1000), Fraction(1, 3), Fraction(1, 2), Fraction(99, 100)]
    factors = [fmpz_poly([-x.numerator, x.denominator]) for x in [*zeros, *zeros[1:3], 0, 1, -2]]
    found = unit_roots(math.prod(factors, start=fmpz_poly([1, -2, 2])))
    for root, zero in zip(found, zeros, strict=True):
        assert_close(root, zero, 1e-23)


@pytest.mark.parametrize("ea", [EA(Trap(6), 1, 2), EA(Jump(7, 3)), EA(NK(4, 2, seed=3)), EA(Unitation([1, 0, 1]))])
def test_the_search_finds_what_is_proven(monkeypatch, ea):
    proven = ea.optimal_rate()
    monkeypatch.setattr(algorithm, "_PROOF_SECONDS", 0)
    searched = ea.optimal_rate()
    assert (proven.proven, searched.proven) == (True, False)
    assert_close(searched.rate, proven.rate, 1e-5)


def test_the_optimal_rate_is_an_estimate_for_long_strings():
    best = EA(LeadingOnes(40), mutation=Flip(1)).optimal_rate("evaluations")
    right = sympy.nsolve(leading_ones(40, p).diff(p), p, 0.04, prec=30)
    assert not best.proven
    assert "estimate" in str(best)
    assert_close(best.rate, right, 1e-5)
    assert_close(best.runtime.mean, 1 + leading_ones(40, right), 1e-11)


def test_the_search_looks_at_high_rates_too():
    best = EA(Trap(30)).optimal_rate()
    assert best.rate > 0.5
    assert all(best.runtime.mean <= EA(Trap(30), mutation=Standard(k / 20)).runtime().mean for k in range(1, 21))


@pytest.mark.parametrize(
    "make",
    [
        lambda n: EA(OneMax(n), offspring=10),
        lambda n: EA(Jump(n), 2, crossover_rate="1/2"),
        lambda n: EA(OneMax(n), 5, 10, "comma"),
        lambda n: EA(LeadingOnes(n), 2),
    ],
)
def test_a_refusal_names_a_length_that_fits(make):
    with pytest.raises(TooLargeError, match=r"A length of up to ([\d,]+) would fit") as refusal:
        make(30_000).runtime()
    length = int(str(refusal.value).split("up to ")[1].split()[0].replace(",", ""))
    assert len(make(length).states) > length
    with pytest.raises(TooLargeError):
        make(length + 2).runtime()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: EA(OneMax(2000)).runtime(exact=True), "use floats"),
        (lambda: EA(OneMax(200), mutation=Standard(p)).runtime(), "give the rate a value"),
        (lambda: EA(OneMax(50), 1000, 10**6).runtime(), "No length would fit"),
        (lambda: EA(OneMax(6000)).optimal_rate(), "rates would take more work"),
        (lambda: EA(NK(40)), "up to 14 bits"),
        (lambda: EA(OneMax(3), 3, 2, "comma"), "at least as many offspring"),
        (lambda: EA(OneMax(3), selection="best"), "plus"),
        (lambda: EA(OneMax(3), 0), "at least 1"),
        (lambda: EA(OneMax(3), mutation=0.1), "Standard"),
        (lambda: EA(OneMax(3), mutation=Flip(4)), "cannot flip"),
        (lambda: EA(OneMax(1), mutation=HeavyTailed()), "at least 2 bits"),
        (lambda: EA(OneMax(3), mutation=Standard("4/n")), "must lie in"),
        (lambda: Standard(0), "must lie in"),
        (lambda: EA(OneMax(3), crossover_rate=2), "between 0 and 1"),
        (lambda: EA(OneMax(3), length=4), "length 3"),
        (lambda: EA(OneMax(3)).runtime("seconds"), "generations"),
        (lambda: EA(OneMax(3)).state_of("012"), "string of 3 bits"),
        (lambda: EA(Unitation([0, "much"])), "1 ones"),
        (lambda: Unitation(abs), "needs length"),
        (lambda: Unitation([0, 1], length=2), "not 2 values"),
        (lambda: EA(Unitation([1, 1])).optimal_rate(), "every string is optimal"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_needle_by_its_eigenvalues():
    """The parent walks freely, with the eigenvalues (1 - 2p)^k. So does that of the (1,1) EA, whatever the fitness."""
    n = 1100
    with mpmath.workdps(30):
        right = sum(math.comb(n, k) / (1 - (1 - mpmath.mpf(2) / n) ** k) for k in range(1, n + 1))
        for ea in (EA(Needle(n)), EA(Jump(n, 7), selection="comma")):
            assert abs(ea.runtime().mean / right - 1) < 1e-12


def test_the_fixed_budget_curve_of_rls():
    """Each zero is still there after t steps with the chance (1 - 1/n)^t."""
    rls = EA(OneMax(20), mutation=Flip(1))
    assert dict(rls.fixed_budget(5)) == {t: 20 - 10 * Fraction(19, 20) ** t for t in range(6)}
    assert rls.fixed_budget([4], "evaluations")[4] == rls.fixed_budget([3])[3]
    assert_close(rls.fixed_budget([10**9])[10**9], 20)


def test_a_budget_counts_whole_generations():
    ea = EA(Unitation([-2, 0, -1, 3]), 2, 3, "comma")
    curve = ea.fixed_budget(3)
    assert dict(ea.fixed_budget(9, "evaluations")) == {2: curve[0], 5: curve[1], 8: curve[2]}
    assert dict(ea.fixed_budget([4, 5, 7], "evaluations")) == {4: curve[0], 5: curve[1], 7: curve[1]}
    assert curve[0] == Fraction(-2 * 1 - 1 * 15 + 3 * 15, 64)
    with pytest.raises(InputError, match="take 2 evaluations"):
        ea.fixed_budget([1], "evaluations")


def test_the_drift():
    assert dict(EA(OneMax(5), mutation=Flip(1)).drift()) == {k: Fraction(5 - k, 5) for k in range(6)}
    ea = EA(Jump(6), 2, crossover_rate="1/2")
    falls = ea.drift(ea.chain().hitting_times("optimum"))
    assert all(fall == (state not in ea.chain().labels["optimum"]) for state, fall in falls.items())
    assert_close(EA(Trap(200)).drift()[0], Fraction(1, 200**200))
