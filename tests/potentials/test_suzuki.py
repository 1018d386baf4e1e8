import json
import subprocess
import sys
from fractions import Fraction
from itertools import pairwise

import pytest
import sympy
from hypothesis import given, settings

from markov.ga import GeneticAlgorithm
from potentials import check_propositions, check_suzuki, find_potential
from potentials.theorems.statements import CLAIMS
from tests.potentials.instances import TABLE, algorithms, counterexample, lambdas, of_case
from tests.reference import assert_close, cases
from trees.common.errors import InputError
from trees.numbers.scalars import public


@pytest.mark.parametrize("case", cases("ga")["family"], ids=lambda case: case["name"])
def test_verdicts_follow_from_the_reference_costs(case):
    M, lam = case["population"], Fraction(case["lambda"])
    phi = {genotype: -M * Fraction(value) for genotype, value in case["log_fitness"].items()}
    V = {(i, j): Fraction(cost) for i, row in case["path_cost"].items() for j, cost in row.items()}
    gap = {tuple(state.split()): Fraction(v) for state, (_, v) in case["leading"].items()}
    least = min(phi.values())

    verdict = check_suzuki(of_case(case), case["lambda"])
    assert bool(verdict.hypothesis) == (lam > (max(phi.values()) - least) / (M - 1))
    assert verdict.reduction
    assert set(verdict.formula.pairs) == {
        (i, j) for i, j in V if V[i, j] != lam * sum(map(str.__ne__, i, j)) + max(0, phi[j] - phi[i])
    }
    assert bool(verdict.potential) == all(V[i, j] - V[j, i] == phi[j] - phi[i] for i, j in V)
    assert bool(verdict.energy_identity) == all(gap[(i,) * M] == phi[i] - least for i in phi)
    assert verdict.stable == {state for state in gap if gap[state] == 0}
    assert bool(verdict.conclusion) == all(phi[state[0]] == least for state in verdict.stable)


def test_the_counterexample_is_told_with_its_path():
    verdict = check_suzuki(counterexample(), 16)
    broken = verdict.potential
    assert (broken.pair, broken.cost, broken.claimed, broken.back) == (("111", "001"), 42, 47, 32)
    steps = [(move.operator, move.cost) for move in broken.path]
    assert steps == [("mutation", 32), ("selection", 10), ("crossover", 0), ("selection", 0)]
    assert verdict.conclusion.witnesses == (("000",) * 3,)
    assert verdict.energies.relative["111", "111", "111"] == 1
    assert "the hypothesis holds and the conclusion fails" in verdict.summary()[0]
    assert "crossover destroys the best individual" in verdict.summary()[-1]
    data = json.loads(json.dumps(verdict.to_dict()))
    assert [data[name]["holds"] for name in ("hypothesis", "potential", "conclusion")] == [True, False, False]
    assert (data["stable"], data["potential"]["path"][0]["flips"]) == ([["000"] * 3], 2)


@pytest.mark.parametrize(
    ("crossover", "lam", "contradicted", "words"),
    [
        ("one-point", 15, False, "its hypothesis is not met. The conclusion fails"),
        ("one-point", 17, True, "Theorem 4.1 is false"),
        ("one-point", 18, False, "the conclusion holds. A step of its proof is false"),
        ("none", 13, False, "holds all the same"),
        ("none", 16, False, "Theorem 4.1 is true"),
    ],
)
def test_the_words_say_what_fails(crossover, lam, contradicted, words):
    verdict = check_suzuki(counterexample(crossover=crossover), lam)
    assert verdict.contradicted is contradicted
    assert bool(verdict) is not contradicted
    assert words in verdict.summary()[0]


@pytest.mark.parametrize(
    ("lam", "broken"),
    [
        (15, {"conclusion", "weak-conclusion", "potential", "formula", "energy-identity"}),
        (16, set(CLAIMS)),
        (17, set(CLAIMS) - {"weak-theorem", "weak-conclusion"}),
        (18, {"proof", "potential", "formula", "energy-identity"}),
        (20, {"proof", "potential", "formula"}),
    ],
)
def test_contradicted_is_about_the_claim_asked(lam, broken):
    verdicts = {claim: check_suzuki(counterexample(), lam, claim) for claim in CLAIMS}
    assert {claim for claim, verdict in verdicts.items() if verdict.contradicted} == broken
    assert {step.replace("_", "-") for step in verdicts["theorem"].failed_steps} == broken & {
        "potential",
        "formula",
        "energy-identity",
    }
    assert "asked about is contradicted: phi is a potential" in verdicts["potential"].summary()[0]


@settings(max_examples=30)
@given(algorithms(), lambdas)
def test_each_step_implies_the_next_and_the_evidence_adds_up(ga, lam):
    verdict = check_suzuki(ga, lam)
    steps = verdict.formula, verdict.potential, verdict.energy_identity, verdict.conclusion, verdict.weak_conclusion
    assert all(bool(first) <= bool(second) for first, second in pairwise(steps))
    assert not verdict.potential or find_potential(ga.family(lam).path_costs())
    for claim in filter(lambda claim: not claim, steps[:2]):
        assert sympy.expand_log(sympy.S.One * sum(move.cost for move in claim.path) - claim.cost, factor=True) == 0
        assert claim.cost < claim.claimed
        assert (claim.path[0].before, claim.path[-1].after) == tuple(map(ga.uniform, claim.pair))
        assert all(first.after == second.before for first, second in pairwise(claim.path))
    assert json.dumps(verdict.to_dict(), allow_nan=False)


def test_flat_fitness_makes_every_uniform_population_stable():
    verdict = check_suzuki(counterexample(log_fitness={"000": 0}), "1/1000")
    assert (verdict.hypothesis.bound, len(verdict.stable), verdict.contradicted) == (0, 8, False)


def test_floats_tie_as_typed_and_come_back_as_floats():
    ga = counterexample(log_fitness={genotype: value / 10 for genotype, value in TABLE.items()})
    assert not check_suzuki(ga, 1.5).hypothesis
    verdict = check_suzuki(ga, 1.7)
    assert len(verdict.stable) == 2
    assert verdict.potential.cost == 4.4
    assert check_suzuki(ga, 2.1).energy_identity


def test_an_irrational_bound_is_compared_exactly():
    ga = counterexample(log_fitness=None, fitness={"111": 2**10, "000": 2**9, "001": 2**5}, default=1)
    assert not check_suzuki(ga, "15*log(2)").hypothesis
    verdict = check_suzuki(ga, "15*log(2) + 1e-40")
    assert verdict.contradicted
    assert verdict.hypothesis.bound == 15 * sympy.log(2)


@pytest.mark.parametrize("lam", [0, -1, "inf", float("nan"), "x", None])
def test_a_bad_lambda_is_refused(lam):
    with pytest.raises(InputError, match="lam"):
        check_suzuki(counterexample(), lam)


def test_only_a_ga_is_checked():
    with pytest.raises(InputError, match="takes a GeneticAlgorithm"):
        check_suzuki(counterexample().family(16), 16)


def test_a_rational_verdict_loads_neither_sympy_nor_joblib():
    code = (
        "import sys, potentials, markov.ga\n"
        "table = {'00': 9, '01': 0, '10': 0, '11': 10}\n"
        "ga = markov.ga.GeneticAlgorithm(log_fitness=table, population=3, crossover='uniform')\n"
        "verdict = potentials.check_suzuki(ga, 16); str(verdict); verdict.to_dict()\n"
        "print({'sympy', 'joblib', 'networkx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@settings(max_examples=15)
@given(algorithms())
def test_both_propositions_hold_even_with_crossover(ga):
    checked = check_propositions(ga)
    assert checked.uniform
    assert checked.optimal
    assert not checked.contradicted
    assert set(checked.mutation_limit.support) == set(map(ga.uniform, ga.genotypes))
    assert sum(map(public, checked.limit.values())) == 1


def test_the_iterated_limit_is_that_of_the_first_limit_at_large_beta():
    ga = GeneticAlgorithm(fitness={"000": 4, "001": 4, "010": 2, "111": 4, "110": 3}, default=1, population=3)
    checked = check_propositions(ga, beta=200)
    assert checked.hypothesis
    assert len(checked.limit.support) == 3
    for state in checked.limit.support:
        assert_close(float(checked.mutation_limit[state]), checked.limit[state], 1e-9)
    assert json.dumps(checked.to_dict())


def test_the_propositions_say_nothing_of_crossover():
    assert not check_propositions(counterexample()).hypothesis
    assert check_propositions(counterexample(crossover_rate=0)).hypothesis
