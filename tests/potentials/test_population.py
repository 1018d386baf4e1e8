"""The critical population, and what is and is not claimed of it."""

import json

import pytest

from markov.ga import GeneticAlgorithm, OneMax, Trap, Truncation
from potentials import critical_population, population
from tests.potentials.instances import counterexample
from trees.common.errors import InputError, TooLargeError


def test_each_size_agrees_with_the_stationary_law_at_a_large_beta():
    ga = GeneticAlgorithm(log_fitness={"00": 3, "01": 0, "10": 0, "11": 4}, population=2, crossover="uniform")
    found = critical_population(ga, 5, up_to=6)
    for size, stable, only_optima in found.checked:
        law = ga.with_population(size).family(5).at(100.0).stationary()
        assert stable == {x for x in law if law[x] > 1e-9}
        assert only_optima == (law[("11",) * size] > 1 - 1e-9)
    assert found.failing[-1] + 1 == found.critical


def test_a_size_that_holds_before_one_that_fails_is_not_critical():
    found = critical_population(counterexample(), 18, up_to=4)
    assert (found.critical, found.failing) == (None, (1, 2, 4))
    for size in (2, 3, 4):
        law = counterexample().with_population(size).family(18).at(50.0).stationary()
        assert (law[("111",) * size] > 1 - 1e-9) == (size == 3)
    assert "at M = 3 too, but not at M = 4" in found.summary()[1]
    assert "nothing is established for a larger one" in found.summary()[-1]
    assert json.loads(json.dumps(found.to_dict()))["checked"][2]["stable"] == [["111"] * 3]


def test_the_sizes_begin_where_the_operators_allow():
    assert critical_population(GeneticAlgorithm(Trap(2), population=3, elitism=True), 1, 3).critical == 1
    ga = GeneticAlgorithm(OneMax(1), population=3, selection=Truncation(3))
    assert critical_population(ga, 1, 5).checked[0].population == 3
    with pytest.raises(InputError, match="at least 3, not 2"):
        critical_population(ga, 1, 2)


def test_the_default_reach_ends_before_a_size_that_is_refused(monkeypatch):
    ga, check = GeneticAlgorithm(OneMax(1), population=2), population._check
    assert critical_population(ga, 0.5).up_to == 30

    def refusing(ga, lam):
        if ga.population == 4:
            raise TooLargeError("too many")
        return check(ga, lam)

    monkeypatch.setattr(population, "_check", refusing)
    assert critical_population(ga, 1).up_to == 3
    with pytest.raises(TooLargeError):
        critical_population(ga, 1, up_to=5)


def test_sizes_out_of_reach_are_refused_at_once():
    with pytest.raises(TooLargeError, match="would fit"):
        critical_population(counterexample(), 18, up_to=500)
