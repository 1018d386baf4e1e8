import json
import math
from fractions import Fraction
from itertools import pairwise

import pytest
import sympy
from hypothesis import given, settings

from markov.ga import GeneticAlgorithm, OneMax
from potentials import check_suzuki, lambda_profile
from potentials.theorems.statements import STATEMENTS
from tests.potentials.instances import TABLE, algorithms, counterexample, lambdas, of_case
from tests.reference import cases
from trees import virtual_energies
from trees.common.errors import InputError, TooLargeError
from trees.numbers.scalars import as_cost, public


@pytest.mark.parametrize("case", cases("ga")["threshold"], ids=lambda case: case["name"])
def test_reference_thresholds(case):
    profile = lambda_profile(of_case(case))
    assert profile.critical == Fraction(case["critical_lambda"])
    assert profile.printed_bound == Fraction(case["printed_bound"])
    for lam, gaps in case["gap"].items():
        for state, gap in gaps.items():
            assert profile[tuple(state.split())].subs(profile.symbol, sympy.Rational(lam)) == sympy.Rational(gap)


@settings(max_examples=30)
@given(algorithms(), lambdas)
def test_the_profile_equals_a_direct_solve(ga, lam):
    assert dict(lambda_profile(ga).at(lam)) == dict(ga.family(lam).energies().relative)


@settings(max_examples=10)
@given(algorithms(shapes=[(2, 3)]), lambdas)
def test_the_sympy_functions_equal_the_energies_of_the_whole_cost_matrix(ga, lam):
    profile, W = lambda_profile(ga), virtual_energies(ga.family(lam).cost_graph())
    for state, function in profile.items():
        assert as_cost(function.subs(profile.symbol, sympy.Rational(lam)), "W") == W.relative_cost(state)


@settings(max_examples=12)
@given(algorithms(shapes=[(2, 2), (2, 4), (3, 2), (3, 3)]))
def test_the_sets_agree_with_verdicts_at_their_ends_and_between(ga):
    profile = lambda_profile(ga)
    spans = [span for claim in STATEMENTS for span in profile.region(claim).spans]
    ends = sorted({Fraction(0), Fraction(10**9), *(end for span in spans for end in span[:2] if end != math.inf)})
    for lam in [Fraction(1, 10**9), *ends[1:], *((low + high) / 2 for low, high in pairwise(ends))]:
        verdict = check_suzuki(ga, public(lam))
        assert {claim: lam in profile.region(claim) for claim in STATEMENTS} == {
            claim: bool(getattr(verdict, claim)) for claim in STATEMENTS
        }


def test_the_counterexample_beside_the_published_bounds():
    profile = lambda_profile(counterexample())
    assert profile.conclusion_set == sympy.Interval.open(17, sympy.oo)
    assert profile.potential_set == sympy.EmptySet
    assert [region.inf for region in profile.bounds.values() if region] == [15, 30]
    assert "false for this GA at 15 < lambda <= 17" in profile.summary()[0]
    assert r"$0 < \lambda \le 10$ or $\lambda \ge 17$" in profile.to_latex(table=1)
    assert profile.curve(("000",) * 3, 25) == ([0, 17, 20, 25], [0, 0, 3, 3])
    data = json.loads(json.dumps(profile.to_dict(), allow_nan=False))
    assert data["holds_for"]["conclusion"] == [{"low": "17", "high": "inf", "low_closed": False, "high_closed": False}]
    assert lambda_profile(counterexample(crossover="none")).potential_set == sympy.Interval(15, sympy.oo)


def test_breakpoints_hold_logarithms():
    profile = lambda_profile(counterexample(log_fitness=None, fitness={"111": 1000, "000": 500, "001": 30}, default=1))
    assert profile.critical.has(sympy.log)
    assert profile.critical in profile.breakpoints
    assert not check_suzuki(profile.ga, profile.critical).conclusion
    assert check_suzuki(profile.ga, profile.critical + sympy.Rational(1, 10**50)).conclusion


def test_floats_give_floats():
    profile = lambda_profile(counterexample(log_fitness={genotype: value / 10 for genotype, value in TABLE.items()}))
    assert profile.critical == 1.7
    assert profile["000", "000", "000"].subs(profile.symbol, 5) == pytest.approx(0.3)
    assert "rounded" in str(profile)


def test_flat_fitness_has_no_threshold():
    profile = lambda_profile(counterexample(log_fitness={"000": 0}))
    assert (profile.critical, profile.breakpoints, profile["111", "111", "111"]) == (0, (), 0)
    assert profile.conclusion_set == profile.potential_set == sympy.Interval.open(0, sympy.oo)


def test_refusals():
    with pytest.raises(TooLargeError, match="L <= "):
        lambda_profile(GeneticAlgorithm(log_fitness=OneMax(8), population=2))
    with pytest.raises(InputError, match="not one of"):
        lambda_profile(counterexample()).region("lemma")
