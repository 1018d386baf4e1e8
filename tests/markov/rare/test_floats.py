"""Floats in families must give the limit that they stand for, or a refusal."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy

import evochain
from markov.ga import GeneticAlgorithm
from markov.rare import RareChain
from potentials import check_suzuki, lambda_profile
from trees.common.errors import AccuracyError, TooLargeError

eps, beta = sympy.symbols("eps beta")


def two_states(there, back):
    return RareChain.from_sympy([[1 - there, there], [back, 1 - back]], eps)


def limit(family):
    return [float(mass) for mass in family.limit().values()]


@pytest.mark.parametrize(
    "costs", [np.float32([0.1, 0.2, 0.3]), np.log([2, 5, 10]), np.log(np.float32([2, 5, 10])), [1 / 3, 1 / 7, 10 / 21]]
)
def test_costs_tie(costs):
    family = RareChain({(0, 1): costs[0], (1, 2): costs[1], (2, 1): costs[2], (1, 0): 0.3 - 0.1 - 0.2}, "1/2")
    assert limit(family) == [0.5, 0, 0.5]


@pytest.mark.parametrize("costs", [(0, 0.0, 1.0, 1), (0.0, 0, 1, 1.0), (0, 0.0, "log(3)", math.log(3))])
def test_a_cost_may_stand_both_as_a_float_and_exactly(costs):
    moves = [(1, 0), (1, 2), (0, 1), (2, 1)]
    family = RareChain.explore(0, lambda x: {y: ("1/2", V) for (at, y), V in zip(moves, costs, strict=True) if at == x})
    assert limit(family) == [0.5, 0, 0.5]
    assert float(family.at("log(10)").probability(1, 0)) == 0.5


def test_a_remainder_in_a_sum_is_zero():
    stay = 0.7 + 0.2 + 0.1 * (1 - eps)
    assert limit(two_states(1 - stay, eps)) == pytest.approx([10 / 11, 1 / 11], rel=1e-14)


@pytest.mark.parametrize("small", [1e-9, 1e-20, 0.5**40, 0.5**70, math.pi * 1e-30])
def test_a_small_probability_stays(small):
    assert limit(two_states(small, eps)) == [0, 1]
    assert limit(two_states(small * eps, eps))[1] == pytest.approx(small, rel=1e-8)


@pytest.mark.parametrize(
    "there",
    [
        (1 - (0.7 + 0.2 + 0.1 * (1 - eps))) * 0.37,
        sympy.Float(1 - 0.7 - 0.2 - 0.1),
        (math.pi / 9 + eps) * (math.e / 9 + eps) - math.pi / 9 * math.e / 9 * (1 - 2**-50),
        eps ** math.log(2) * (eps ** math.log(5) + eps**3) / 4 + eps ** math.log(10) / 3,
    ],
)
def test_a_leading_term_that_rounding_decides_is_refused(there):
    with pytest.raises(AccuracyError, match="turns on the rounding"):
        two_states(there, eps)


def test_exponents_tie():
    two, five, ten = map(math.log, (2, 5, 10))
    assert limit(two_states(eps**ten, eps ** (two + five))) == [0.5, 0.5]
    assert limit(two_states(sympy.exp(-ten * beta), 10**-beta)) == [0.5, 0.5]
    assert limit(two_states(math.e**-beta, eps)) == [0.5, 0.5]
    assert limit(two_states(eps**ten, eps ** (two + five + 1e-9))) == [0, 1]
    a, b, c = eps**two / 2, eps**five / 2, eps**ten / 2
    rows = [[1 - a, a, 0], [0.5, 0.5 - b, b], [0, c, 1 - c]]
    assert limit(RareChain.from_sympy(rows, eps)) == pytest.approx([0.5, 0, 0.5])


@pytest.mark.parametrize(
    "text",
    [
        "from,to,cost\na,b,0.1\nb,c,0.19999999999999998\nc,b,0.3\nb,a,0\n",
        "from,to,cost\na,b,0.333333333333333\nb,c,0.333333333333333\nc,b,0.666666666666667\nb,a,0\n",
        "from,to,cost\na,b,0.693147180559945\nb,c,1.6094379124341\nc,b,2.30258509299405\nb,a,0\n",
        ",a,c\na,1-eps^2.302585092994046,eps^2.302585092994046\nc,eps^2.3025850929940455,1-eps^2.3025850929940455\n",
    ],
)
def test_floats_printed_in_a_file_tie(text, tmp_path):
    (tmp_path / "costs.csv").write_text(text)
    assert evochain.load(tmp_path / "costs.csv").energies().stable == {"a", "c"}


def trap(scale, key="log_fitness", form=float):
    table = {"111": form(10 * scale), "000": form(9 * scale), "001": form(5 * scale)}
    return GeneticAlgorithm(**{key: table}, default=form(0), population=3, crossover="one-point", crossover_rate="1/2")


@pytest.mark.parametrize("scale", [1 / 3, 0.1, math.log(3), math.pi, math.sqrt(2)])
@pytest.mark.parametrize(("key", "form"), [("log_fitness", float), ("fitness", math.exp)])
def test_a_ga_on_its_threshold(scale, key, form):
    ga = trap(scale, key, form)
    for lam in (15, 17):
        found, expected = check_suzuki(ga, lam * scale), check_suzuki(trap(1, form=Fraction), lam)
        assert (bool(found), found.stable, found.failed_steps) == (
            bool(expected),
            expected.stable,
            expected.failed_steps,
        )
        assert bool(found.hypothesis) == bool(expected.hypothesis)
    assert ga.family(17 * scale).limit()[("111",) * 3] == pytest.approx(45 / 71, rel=1e-12)
    assert check_suzuki(ga, 17 * scale + 1e-9).stable == {("111",) * 3}


def test_fitness_values_tie():
    table = {"00": math.log(10), "11": math.log(2) + math.log(5)}
    assert GeneticAlgorithm(log_fitness=table, default=0, population=2).optima == ("00", "11")
    assert GeneticAlgorithm(fitness={"0": 0.5**40, "1": 0.5**41}, population=2).optima == ("0",)


def test_a_profile_shows_no_sliver():
    assert lambda_profile(trap(1 / 3)).critical == 17 / 3
    assert len(lambda_profile(trap(math.log(3))).breakpoints) == len(lambda_profile(trap(1)).breakpoints)
    with pytest.raises(AccuracyError, match="within the rounding"):
        str(lambda_profile(GeneticAlgorithm(log_fitness=lambda x: x.count("1") * math.log(3), length=3, population=3)))


@pytest.mark.parametrize("pattern", ["eps/(1+{})", "(eps+{})^2"])
def test_a_deep_nest_is_refused(pattern):
    formula = "eps"
    for _ in range(20):
        formula = pattern.format(formula)
    with pytest.raises(TooLargeError, match="nests quotients"):
        RareChain.from_sympy([[f"1-{formula}", formula], ["eps", "1-eps"]])


def test_a_long_integer_is_not_tested_for_primality(monkeypatch):
    def guarded(number):
        assert abs(number) < 10**100
        return isprime(number)

    isprime = sympy.ntheory.primetest.isprime
    monkeypatch.setattr(sympy.ntheory.primetest, "isprime", guarded)
    for last in range(7, 47, 2):  # sympy tries its rules in a random order.
        ga = GeneticAlgorithm(log_fitness={"0": f"log(10^9999+{last})", "1": 1}, population=2)
        assert ga.log_fitness["0"] > 23000


@pytest.mark.parametrize("scale", [1 / 3, math.log(3), math.pi])
def test_a_saved_study_keeps_its_tie(scale, tmp_path):
    evochain.save_study(trap(scale), tmp_path / "ga.toml", lam=17 * scale)
    study = evochain.load_study(tmp_path / "ga.toml")
    assert check_suzuki(study.model, study.lam).stable == check_suzuki(trap(1), 17).stable != {("111",) * 3}
