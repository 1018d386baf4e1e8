"""A theorem is neither true nor false of a GA that it does not cover."""

import json
import math
from dataclasses import replace

import pytest

from markov.ga import GeneticAlgorithm, Selection
from potentials import Space, check_propositions, check_suzuki, lambda_profile, search
from potentials.counterexamples import conjectures
from potentials.theorems.scope import THEOREM
from potentials.theorems.statements import CLAIMS
from tests.markov.ga.test_operators import Duel, Fittest, NoStepBack
from tests.potentials.instances import counterexample
from trees.common.errors import InputError


class Blind(Selection):
    uses_beta = False

    def odds(self, pool):
        return pool.domain.of(pool.count)


class Copy(Selection):
    """The odds of proportional selection, which the theorem cannot know."""

    def odds(self, pool):
        return pool.weight * pool.count


def small(**operators):
    return GeneticAlgorithm({"00": 2, "01": -1, "10": 0, "11": 3}, population=3, **operators)


OUTSIDE = {
    "blind": lambda: small(selection=Blind()),
    "duel": lambda: small(selection=Duel(), crossover="uniform"),
    "fittest": lambda: small(selection=Fittest()),
    "copy": lambda: counterexample(selection=Copy()),
    "elitist": lambda: small(selection=Duel(), replacement=NoStepBack()),
}


@pytest.mark.parametrize("name", OUTSIDE)
def test_a_verdict_says_that_the_ga_is_outside(name):
    ga = OUTSIDE[name]()
    for claim in (claim for claim, asked in CLAIMS.items() if asked.conditional):
        verdict = check_suzuki(ga, 16, claim)
        assert (verdict.outcome, verdict.contradicted, verdict.failed_steps) == ("outside", False, ())
        assert "outside its scope" in str(verdict)
        assert json.loads(json.dumps(verdict.to_dict()))["hypothesis"]["holds"] is False
    assert bool(verdict.conclusion) == (name in ("fittest", "elitist"))
    assert check_suzuki(ga, 16, "conclusion").contradicted == (not verdict.conclusion)


@pytest.mark.parametrize("name", ["blind", "fittest", "elitist"])
def test_the_propositions_are_checked_but_not_contradicted(name):
    checked = check_propositions(OUTSIDE[name]())
    assert bool(checked.optimal) == (name != "blind")
    assert not checked.contradicted
    assert "only for GAs without" in checked.summary()[-1]


@pytest.mark.parametrize("name", ["blind", "duel", "fittest", "copy"])
def test_the_profile_is_compared_with_no_bound(name):
    ga = OUTSIDE[name]()
    profile = lambda_profile(ga)
    assert dict(profile.at(16)) == dict(ga.family(16).energies().relative)
    assert (bool(profile.contradicted), profile.printed_bound, dict(profile.bounds)) == (False, None, {})
    assert "says nothing of this GA" in profile.summary()[0]
    assert "Theorem 4.1 is false" not in str(profile)
    assert profile.to_dict()["in_scope"] is False


def test_a_population_that_no_selection_returns_has_infinite_energy():
    profile = lambda_profile(OUTSIDE["fittest"]())
    assert profile["00", "00", "11"] == math.inf
    with pytest.raises(InputError, match="infinite at every lambda"):
        profile.pieces(("00", "00", "11"))


def test_a_replacement_has_no_profile():
    with pytest.raises(InputError, match="offspring replace all parents"):
        lambda_profile(OUTSIDE["elitist"]())


def test_a_search_skips_an_order_that_the_theorem_does_not_name(monkeypatch):
    first, second, _ = THEOREM.orders
    monkeypatch.setattr(conjectures, "THEOREM", replace(THEOREM, orders=(first,)))
    space = Space(1, 2, order=[first, second], log_fitness=range(3))
    report = search(space, workers=1)
    assert (report.checked, report.skipped) == (12, 6)
    assert f"without the order {second}" in report.summary()[-1]
    assert search(space, "conclusion", workers=1).skipped == 0
