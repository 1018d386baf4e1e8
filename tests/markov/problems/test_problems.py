"""One problem serves every model."""

import itertools
import pickle
from fractions import Fraction

import networkx
import numpy as np
import pytest

import markov.ce
import markov.ga
from evochain import load_study
from markov.ce import CrossEntropy
from markov.ga import GeneticAlgorithm
from markov.problems import NK, CostTable, Jump, LeadingOnes, MaxCut, Needle, OneMax, Plateau, Tour, Trap
from trees.common.errors import InputError

PROBLEMS = [OneMax(3), LeadingOnes(3), Needle(3), Trap(3), Jump(3, 2), Jump(3, 3), Plateau(3, 2), NK(3, 1, seed=5)]
STRINGS = ["".join(bits) for bits in itertools.product("01", repeat=3)]


def test_both_models_name_the_same_classes():
    assert (markov.ga.OneMax, markov.ga.LeadingOnes) == (markov.ce.OneMax, markov.ce.LeadingOnes)


@pytest.mark.parametrize("problem", PROBLEMS, ids=str)
def test_both_models_seek_the_highest_score(problem):
    best = tuple(bits for bits in STRINGS if problem(bits) == max(map(problem, STRINGS)))
    assert GeneticAlgorithm(log_fitness=problem, population=2).optima == best
    assert CrossEntropy(problem, 4, 2, 1).optima == best
    assert CrossEntropy(problem, 4, 2, 1, alphabet="01", length=3).optima == best
    assert CrossEntropy(CostTable(problem, alphabet="01", length=3), 4, 2, 1).optima == best
    assert pickle.loads(pickle.dumps(problem)) == problem  # noqa: S301


@pytest.mark.parametrize("problem", PROBLEMS, ids=str)
def test_the_cost_is_what_the_score_lacks(problem):
    ceiling = 1 if isinstance(problem, NK) else max(map(problem, STRINGS))
    expected = [ceiling - problem(bits) for bits in STRINGS]
    assert list(CrossEntropy(problem, 2, 1, 1).costs.values()) == expected
    ranks, costs = problem.ranked_costs(np.array([list(map(int, bits)) for bits in STRINGS], dtype=np.int8))
    assert [costs[rank] for rank in ranks] == expected


def test_a_published_nk_instance_stays_the_same():
    assert NK(3, 1, seed=5)("011") == Fraction(1759, 3000)


def test_a_problem_on_bits_takes_constraints_and_an_optimum():
    ce = CrossEntropy(OneMax(3), 4, 2, 1, feasibility=lambda y: {"0": 1} if y.endswith("1") else {"0": 1, "1": 1})
    assert ce.optima == ("101",)
    smooth = NK(20, 0)
    best = "".join(str(int(smooth("0" * i + "1" + "0" * (19 - i)) > smooth("0" * 20))) for i in range(20))
    found = CrossEntropy(smooth, 100, 20, "1/2", optimum=1 - smooth(best)).simulate(25, 3)
    assert found.hitting_cdf[25].value > 0


@pytest.mark.parametrize(
    "problem", [MaxCut(networkx.path_graph(3)), Tour([[0, 1, 5], [2, 0, 1], [1, 9, 0]]), CostTable({"0": 1, "1": 0})]
)
@pytest.mark.parametrize("name", ["fitness", "log_fitness"])
def test_a_cost_is_not_taken_for_a_fitness(problem, name):
    with pytest.raises(InputError, match="cost to minimise"):
        GeneticAlgorithm(**{name: problem}, population=2)


@pytest.mark.parametrize(
    ("cost", "options", "message"),
    [
        (OneMax(3), {"alphabet": "ab"}, "own alphabet"),
        (OneMax(3), {"length": 4}, "own length"),
        (OneMax, {"alphabet": "01", "length": 3}, "the class OneMax"),
        (MaxCut(networkx.path_graph(3)), {"optimum": -2}, "takes optimum= itself"),
    ],
)
def test_what_contradicts_a_problem_is_refused(cost, options, message):
    with pytest.raises(InputError, match=message):
        CrossEntropy(cost, 4, 2, 1, **options)


def test_a_study_names_any_problem_on_bits(tmp_path):
    path = tmp_path / "jump.toml"
    keys = 'format = 1\nmodel = "ce"\nsamples = 2\nelite = 1\nsmoothing = 1\nlength = 3\n'
    path.write_text(keys + '[cost]\nproblem = "jump"\ngap = 3\n')
    assert load_study(path).model.costs == CrossEntropy(Jump(3, 3), 2, 1, 1).costs
