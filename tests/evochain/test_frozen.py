"""Files of format 1, one of each kind. They are never edited: every later release must read them to these values."""

from fractions import Fraction as F

import pytest
import sympy

from evochain import load, load_study
from evochain.searching import load_search
from markov.ce import CrossEntropy
from markov.ga import Jump, Ranking
from tests.evochain import FROZEN


def test_ga():
    study = load_study(FROZEN / "ga.toml")
    ga = study.model
    assert (study.title, study.epsilon, study.beta, study.mu, study.horizon) == ("Format 1", F(1, 4), 2, F(1, 1000), 5)
    assert study.lam == 2 * sympy.log(3)
    assert (ga.population, ga.crossover_rate, ga.order) == (2, F(1, 10), "crossover-mutation-selection")
    assert ga.crossover.masks == {frozenset({1}): F(3, 10), frozenset(): F(7, 10)}
    assert [sympy.exp(value) for value in ga.log_fitness.values()] == [F(11, 10), F(5, 2), F(11, 10), 3]


def test_named_problem():
    ga = load(FROZEN / "problem.toml")
    assert dict(ga.log_fitness) == {genotype: Jump(3, gap=3)(genotype) for genotype in ga.genotypes}


def test_cross_entropy():
    study = load_study(FROZEN / "ce.toml")
    direct = CrossEntropy(
        {"aa": 2, "ab": F(1, 2), "ba": 2},
        samples=3,
        elite=2,
        smoothing="1/(t+1)",
        start=[{"a": F(1, 5), "b": F(4, 5)}, {"a": F(1, 3), "b": F(2, 3)}],
        feasibility={"": {"a": 1, "b": 2}, "a": {"a": 1, "b": 1}, "b": {"a": 1}},
        weight=lambda f: 1 / (1 + f),
        margin=F(1, 10),
    )
    assert (study.horizon, study.grid, study.runs, study.seed) == (2, 10, 100, 7)
    assert (study.width, study.budget) == (F(1, 10_000), 5)
    assert study.model.hitting_cdf(2) == direct.hitting_cdf(2)


def test_listed_rates_and_a_random_subset():
    direct = CrossEntropy({"0": 1, "1": 0}, 3, 2, ["1/2", "1/3"], subset="random")
    assert load(FROZEN / "rates.toml").hitting_cdf(2) == direct.hitting_cdf(2)
    assert load_study(FROZEN / "rates.toml", smoothing="alternate(1/2, 1/t^2)").model.schedule.rate(4) == F(1, 16)


def test_graphs():
    cut, tour, ants = (load(FROZEN / f"{name}.toml") for name in ("maxcut", "tour", "ants"))
    assert max(cut.costs.values()) - min(cut.costs.values()) == 3
    assert (cut.schedule.block_length(2), cut.schedule.drift(2)) == (9, F(1, 16))
    assert sorted(tour.costs.values()) == [6, 15]
    assert tour.hitting_cdf(0)[0] == F(3, 4)
    assert ants.optima == (("nest", "left", "food"),)
    assert ants.hitting_cdf(0)[0] == 1 - F(2, 3) ** 2


@pytest.mark.parametrize("suffix", ["json", "mtx", "csv"])
def test_chain(suffix):
    assert list(load(FROZEN / f"chain.{suffix}").transitions())[:2] == [
        (("001", 1), ("001", 1), F(1, 4)),
        (("001", 1), "b", F(3, 4)),
    ]


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_result(suffix):
    assert dict(load(FROZEN / f"law.{suffix}")) == {("001", 1): F(4, 7), "b": F(3, 7)}


@pytest.mark.parametrize("name", ["labelled.csv", "prism.tra", "storm.tra", "started.tra"])
def test_chain_with_a_companion(name):
    chain = load(FROZEN / name)
    assert list(chain.transitions()) == [("a", "a", F(1, 3)), ("a", ("b", 1), F(2, 3)), (("b", 1), "a", 1)]
    assert chain.labels == {"goal": {("b", 1)}}


@pytest.mark.parametrize("name", ["decimals.mtx", "decimals.tra"])
def test_exact_decimals_that_look_rounded(name):
    assert load(FROZEN / name).probability("a", "a") == F(33333, 10**5)


def test_canonical_ga():
    study = load_study(FROZEN / "canonical.toml")
    ga = study.model
    assert (ga.selection, ga.elitism, ga.order, study.mu) == (Ranking("3/2"), True, "selection-crossover-mutation", 0)
    assert (ga.crossover.masks, ga.crossover_rate) == ({frozenset({2}): 1}, F(7, 10))
    assert ga.mean_fitness(ga.random_start()) == F(-7, 8)


def test_search_of_canonical_gas():
    space, options = load_search(FROZEN / "canonical-search.toml")
    fields = space.to_dict()
    assert (fields["selection"], fields["elitism"]) == (["tournament(2)", "truncation(1)"], [False, True])
    assert (space.size(), options) == (8 * 3**4, {"claim": "conclusion"})


@pytest.mark.parametrize("name", ["rates.csv", "rates.json", "rates.mtx", "rates-prism.tra", "rates-storm.tra"])
def test_chain_in_continuous_time(name):
    chain = load(FROZEN / name)
    assert list(chain.transitions()) == [("a", ("b", 1), F(7, 3)), ("a", "end", F(1, 4)), (("b", 1), "a", 1000)]
    assert (chain.continuous, chain.labels) == (True, {"goal": {"end"}})


@pytest.mark.parametrize("name", ["rare-rates.csv", "rare-rates.json", "rates-in-eps.json"])
def test_family_of_rates(name):
    assert load(FROZEN / name).at(eps="1/10").rate("b", "a") == F(3, 10)


def test_compact_ga():
    study = load_study(FROZEN / "cga.toml")
    assert (study.title, study.horizon, study.runs, study.seed) == ("Format 1", 40, 100, 7)
    assert (study.model.K, study.model.margin) == (6, F(1, 6))
    assert float(study.model.runtime().mean) == pytest.approx(3.1936876390872833, rel=1e-14)
