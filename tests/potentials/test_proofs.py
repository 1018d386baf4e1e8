"""Proofs against single verdicts and profiles, which share neither their cones nor their paths."""

import random
from fractions import Fraction as F
from itertools import product

import pytest

from markov.ga import GeneticAlgorithm
from markov.ga.scheme import ORDERS
from potentials import Space, check_suzuki, lambda_profile, prove, search, sharp_threshold
from potentials.certificates import checker
from potentials.proofs.cones import Cone, dot
from potentials.proofs.deciding import Effort, decide
from potentials.proofs.questions import Model, Question, Ratios, as_point
from potentials.theorems.bounds import spread
from potentials.theorems.statements import STATEMENTS
from trees.common.errors import InputError, TooLargeError


def tables(flat, count, seed=0):
    """Narrow ranges give ties, and wide ones near ties over deep valleys."""
    stream = random.Random(seed)
    for _ in range(count):
        values = stream.choice([[0, 1], [0, 1, 2, 3], [0, 0, 0, 50, 98, 99, 100], range(30)])
        yield flat.with_fitness(log_fitness={genotype: stream.choice(values) for genotype in flat.genotypes})


def assert_sound(proof, folder, draws=6):
    part, ratios = proof.question.part, proof.question.ratios
    assert proof.holds is not None
    proof.save(folder / "proof.json")
    assert checker.check_file(folder / "proof.json").startswith("Valid proof" if proof else "Valid refutation")
    if not proof:
        ga, lam = proof.counterexample
        assert ratios.admits(as_point([*ga.log_costs, lam]))
        assert not getattr(check_suzuki(ga, lam), part)
        return
    for ga in tables(proof.ga, draws):
        region = lambda_profile(ga).region(part)
        for lam in (ratios.low * spread(ga.log_costs) + step for step in (0, F(1, 1000), 1, 1000)):
            assert lam in region or not lam or not ratios.admits(as_point([*ga.log_costs, lam]))


@pytest.mark.parametrize("part", STATEMENTS)
@pytest.mark.parametrize(("population", "crossover"), [(2, "none"), (3, "uniform"), (2, {(1,): 1})])
def test_every_claim_and_kind_of_rule_at_two_bits(part, population, crossover, tmp_path):
    for rule in ("> 0", "> Delta", "> M*Delta", "M*Delta", "3*Delta - 1"):
        assert_sound(prove(2, population, crossover, lam=rule, claim=part.replace("_", "-"), workers=1), tmp_path, 2)


@pytest.mark.parametrize("order", ORDERS[1:])
@pytest.mark.parametrize("crossover", ["one-point", "textbook-one-point", "two-point"])
def test_other_orders_and_crossovers(order, crossover, tmp_path):
    assert_sound(prove(2, 3, crossover, order=order, lam="> 0", claim="conclusion", workers=1), tmp_path)


def test_with_crossover_the_bound_is_m_delta(tmp_path):
    above = prove(3, 3, "uniform", lam="> M*Delta", claim="conclusion", workers=1)
    below = prove(3, 3, "uniform", lam="> (M - 1/4)*Delta", claim="conclusion", workers=1)
    assert (above.holds, above.method, len(above.decision.cones), below.holds) == (True, "cells", 840, False)
    assert_sound(above, tmp_path, 25)
    assert_sound(below, tmp_path)


@pytest.mark.parametrize("population", [2, 3])
def test_without_crossover_the_theorem_is_true(population, tmp_path):
    proof = prove(3, population, workers=1)
    assert (proof.holds, proof.method) == (True, "formula")
    assert_sound(proof, tmp_path, 15)


def test_the_neighbours_prove_what_the_cones_prove(tmp_path, monkeypatch):
    monkeypatch.setattr("potentials.proofs.deciding.LONGEST_BY_CONES", 2)
    proof = prove(3, 3, "uniform", lam="> M*Delta", claim="energy-identity", workers=1)
    assert proof.method == "neighbours"
    assert_sound(proof, tmp_path)


def test_ties_separate_the_conclusion_from_the_weak_one():
    """At L = M = 2 a rival ties with the optimum for small lambda, and never beats it."""
    assert prove(2, 2, lam="> 0", claim="weak-conclusion", workers=1).holds is True
    ga, lam = prove(2, 2, lam="> 0", claim="conclusion", workers=1).counterexample
    assert check_suzuki(ga, lam).stable > check_suzuki(ga, lam).optimal


@pytest.mark.parametrize(
    ("rule", "admits"),
    [
        ("5", lambda lam, Delta: lam == 5),
        ("1/1000", lambda lam, Delta: lam == F(1, 1000)),
        ("> 1000", lambda lam, Delta: lam > 1000),
        ("Delta + 7", lambda lam, Delta: lam == Delta + 7),
        ("9*Delta - 1", lambda lam, Delta: lam == 9 * Delta - 1),
        ("> 9*Delta - 1", lambda lam, Delta: lam > 9 * Delta - 1),
        ("3 - Delta", lambda lam, Delta: lam == 3 - Delta),
    ],
)
def test_a_counterexample_obeys_the_rule_itself(rule, admits):
    ga, lam = prove(2, 2, lam=rule, claim="conclusion", workers=1).counterexample
    assert admits(lam, spread(ga.log_costs))
    assert not check_suzuki(ga, lam).conclusion


def test_cuts_leave_no_point_out():
    """The solver's and the checker's rays are the same, and are all the vertices that brute force finds."""
    start = Cone.of((0, 1, 2, 3), Ratios(F(1)))
    cuts = [(1, -2, 0, 0, 0), (3, 0, 1, 0, -2), (0, 2, -3, 0, 0)]
    walls = [(1, -1, 0, 0, 0), (0, 1, -1, 0, 0), (0, 0, 1, -1, 0), (-1, 0, 0, 1, 1), *cuts]
    cone, checkers = start, checker.Cone(walls[:4], list(start.rays))
    for cut in cuts:
        cone, checkers = cone.cut(cut)[0], checkers.cut(cut)[0]
    grid = {as_point((*g, 0, lam)) for *g, lam in product(range(11), repeat=4) if lam}
    inside = {p: {w for w in walls if not dot(w, p)} for p in grid if all(dot(w, p) >= 0 for w in walls)}
    vertices = {p for p in inside if not any(inside[p] < tight for tight in inside.values())}
    assert set(cone.rays) == vertices == set(checkers.rays)


def test_too_few_cuts_leave_it_undecided(tmp_path):
    proof = prove(2, 3, "uniform", lam="> 0", claim="conclusion", cuts=0, workers=1)
    assert (proof.holds, bool(proof), proof.counterexample) == (None, False, None)
    assert "of the 3 orders" in proof.summary()[1]
    with pytest.raises(InputError, match="undecided"):
        proof.save(tmp_path / "proof.json")


def test_a_checkpoint_resumes_and_workers_change_nothing(tmp_path, monkeypatch):
    flat = GeneticAlgorithm(log_fitness={"00": 0}, default=0, population=3, crossover="uniform")
    question = Question(Model.of(flat), "conclusion", Ratios(F(0)))
    first = decide(question, Effort(100, 2, tmp_path))
    assert first == decide(question, Effort(100, 1, None))
    monkeypatch.setattr("potentials.proofs.deciding.decide_cone", lambda *_: pytest.fail("worked again"))
    resumed = prove(2, 3, "uniform", lam="> 0", claim="conclusion", cuts=100, workers=1, checkpoint=tmp_path)
    assert_sound(resumed, tmp_path, 0)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"lam": "> Delta**2"}, InputError, "a\\*Delta \\+ b"),
        ({"lam": "> Max(Delta, 2)"}, InputError, "lambda"),
        ({"lam": "> Piecewise((2*Delta, Delta < 1), (2*Delta - 3, True))"}, InputError, "a\\*Delta \\+ b"),
        ({"lam": "log(2)*Delta"}, InputError, "in fractions"),
        ({"lam": "Delta"}, InputError, "no lambda"),
        ({"claim": lambda ga, lam: True}, InputError, "predicate"),
        ({"population": [2, 3]}, InputError, "one length"),
        ({"lam": "> 1.9999999999999*Delta", "claim": "conclusion"}, TooLargeError, "fewer digits"),
        ({"lam": "> 1.999999*Delta", "claim": "formula"}, TooLargeError, "fewer digits"),
        ({"length": 4, "population": 5}, TooLargeError, "M <= 4 at L = 4"),
    ],
)
def test_refusals(arguments, error, words):
    with pytest.raises(error, match=words):
        prove(**{"length": 2, "population": 2, "workers": 1} | arguments)


@pytest.mark.parametrize(("length", "population", "upper"), [(1, 2, 0), (2, 2, 2), (2, 3, 0), (3, 3, F(3, 2))])
def test_sharp_thresholds(length, population, upper):
    found = sharp_threshold(length, population, workers=1)
    assert found.upper == upper
    assert 0 <= found.upper - found.lower <= F(1, 100)
    assert (found.witness is None) == (upper == 0)
    if found.witness:
        ga, lam = found.witness
        assert lam == found.lower * spread(ga.log_costs)
        assert not check_suzuki(ga, lam).conclusion
    assert all(lambda_profile(ga).critical <= upper * spread(ga.log_costs) for ga in tables(found.ga, 10))


def test_climbing_comes_close_to_the_sharp_threshold():
    report = search(Space(2, 2, log_fitness=range(1001)), maximise=True, samples=250, workers=1)
    best = report.finds[0]
    assert F(19, 10) < report.lower_bound == best.lam / spread(best.ga.log_costs) < 2
    assert not check_suzuki(best.ga, best.lam).conclusion
    with pytest.raises(InputError, match="no other claim"):
        search(Space(2, 2), "potential", maximise=True)
