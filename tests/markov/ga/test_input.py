import math
import pickle
from fractions import Fraction

import pytest
import sympy

from markov.elimination.effort import time_limit
from markov.ga import NK, GeneticAlgorithm, Jump, LeadingOnes, Needle, OneMax, Plateau, Trap, named_problem
from markov.ga.operators import Elitism
from markov.ga.reduction import require_paths
from markov.ga.sizes import edge_count
from trees.coding import encode
from trees.common.errors import InputError, TooLargeError
from trees.logsum import log

TABLE = {"00": 1, "01": 2, "10": 3, "11": 4}


def make(**changes):
    return GeneticAlgorithm(**{"fitness": TABLE, "population": 2} | changes)


@pytest.mark.parametrize(
    ("problem", "scores"),
    [
        (OneMax(3), [0, 1, 1, 2, 1, 2, 2, 3]),
        (LeadingOnes(3), [0, 0, 0, 0, 1, 1, 2, 3]),
        (Needle(3), [0, 0, 0, 0, 0, 0, 0, 1]),
        (Plateau(3, 2), [0, 1, 1, 1, 1, 1, 1, 3]),
        (Trap(3), [2, 1, 1, 0, 1, 0, 0, 3]),
        (Jump(3, 2), [2, 3, 3, 1, 3, 1, 1, 5]),
    ],
)
def test_named_problems(problem, scores):
    ga = GeneticAlgorithm(log_fitness=problem, population=2)
    assert (list(ga.log_fitness.values()), ga.optima) == (scores, ("111",))
    assert list(ga.with_fitness(problem).log_costs) == [log(1 + score) for score in scores]


def test_nk_is_set_by_its_seed_and_is_additive_without_neighbours():
    assert NK(3, 1, seed=5)("011") == named_problem("NK", length=3, k=1, seed=5)("011") != NK(3, 1, seed=6)("011")
    smooth, rugged = NK(2, 0), NK(2, 1)
    assert smooth("00") + smooth("11") == smooth("01") + smooth("10")
    assert rugged("00") + rugged("11") != rugged("01") + rugged("10")


def test_every_form_of_fitness_gives_the_same_ga():
    forms = [
        {"log_fitness": {"11": 1}, "default": 0},
        {"log_fitness": [("11", "1")], "default": 0, "length": 2},
        {"log_fitness": lambda bits: int(bits == "11"), "length": 2},
        {"log_fitness": "needle", "length": 2},
        {"fitness": {"11": sympy.E}, "default": 1},
    ]
    assert {GeneticAlgorithm(**form, population=2).log_costs for form in forms} == {(0, 0, 0, 1)}


def test_another_fitness_or_lam_inherits_no_result():
    ga, upside_down = make(), dict(zip(TABLE, [4, 3, 2, 1], strict=True))
    assert ga.family(5).path_costs()["00", "11"] == 10
    assert ga.family(6).path_costs()["00", "11"] == 12
    assert ga.with_fitness(upside_down).family(6).energies().stable == {("00", "00")}
    assert pickle.loads(pickle.dumps(ga)).family(6).energies().stable == {("11", "11")}  # noqa: S301


def test_later_changes_leave_a_ga_alone():
    table, masks = dict(TABLE), {(1,): 1}
    ga = make(fitness=table, crossover=masks)
    assert ga.optima == ("11",)
    table["00"], masks[(1,)] = 9, 0
    assert (ga.with_fitness(table).optima, ga.optima, ga.crossover.masks) == (("00",), ("11",), {frozenset({1}): 1})
    with pytest.raises(AttributeError):
        ga.population = 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fitness": TABLE | {"01": 0}}, "fitness of 01 must be positive"),
        ({"fitness": TABLE | {"01": -1.5}}, "fitness of 01 must be positive, not -1.5"),
        ({"fitness": TABLE | {"01": math.nan}}, "fitness of 01 is NaN"),
        ({"fitness": TABLE | {"01": math.inf}}, "fitness of 01 must be finite"),
        ({"fitness": TABLE | {"01": None}}, "fitness of 01 must be a number"),
        ({"fitness": TABLE | {"01": sympy.Symbol("s")}}, "fitness of 01 must be a number"),
        ({"fitness": {"00": 1, "01": 1, "11": 1}}, "missing the genotype 10"),
        ({"fitness": [*TABLE.items(), ("01", 5)]}, "'01' more than once"),
        ({"fitness": TABLE | {"1": 1}}, "'1' of length 1, not 2"),
        ({"fitness": TABLE | {"0x": 1}}, "key '0x'"),
        ({"fitness": {0: 1, 1: 2}}, "key 0, but a genotype is a string"),
        ({"fitness": [1, 2, 3, 4]}, "must be a table"),
        ({"fitness": {}}, "give length"),
        ({"fitness": len}, "give length"),
        ({"fitness": None}, "either fitness or log_fitness"),
        ({"fitness": OneMax}, "such as OneMax"),
        ({"fitness": OneMax(2), "length": 3}, "length is 3"),
        ({"fitness": OneMax(2), "default": 1}, "default goes with a table"),
        ({"fitness": "twomax", "length": 2}, "no problem called 'twomax'"),
        ({"log_fitness": TABLE}, "not both"),
        ({"default": 0}, "default fitness must be positive"),
        ({"population": 0}, "must be at least 1"),
        ({"population": 2.5}, "whole number"),
        ({"crossover": "three-point"}, "not 'three-point'"),
        ({"crossover": {(3,): 1}}, "outside the loci 1 to 2"),
        ({"crossover": {(0,): 1}}, "must be at least 1"),
        ({"crossover": {"1": 1}}, "a key is a set of loci"),
        ({"crossover": {(1,): "1/3"}}, "sum to 1/3"),
        ({"crossover": {(1,): 2, (2,): -1}}, "negative"),
        ({"crossover": {(1, 2): 0.5, (2, 1): 0.5}}, "more than once"),
        ({"crossover_rate": 2}, "between 0 and 1"),
        ({"selection": "roulette"}, "selection must be proportional, tournament"),
        ({"selection": "ranking"}, "needs its number"),
        ({"selection": "proportional(2)"}, "takes no number"),
        ({"selection": "ranking(5/2)"}, "between 1 and 2"),
        ({"selection": "tournament(0)"}, "at least 1"),
        ({"selection": "tournament(1.5)"}, "whole number"),
        ({"selection": "truncation(3)"}, "a population of at least 3, not 2"),
        ({"elitism": "no"}, "True or False"),
        ({"elitism": True, "replacement": Elitism()}, "not both"),
        ({"replacement": True}, "must be a Replacement"),
        ({"order": "selection"}, "order must be one of"),
    ],
)
def test_a_bad_description_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        make(**changes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ga: ga.chain(-0.1, 1), r"mu must lie in \[0, 1\)"),
        (lambda ga: ga.chain(1.0, 1), r"mu must lie in \[0, 1\)"),
        (lambda ga: ga.chain(0.1), "needs a selective pressure"),
        (lambda ga: ga.mutation_family(), "needs a selective pressure"),
        (lambda ga: ga.chain(0.1, -1), "beta must be finite and at least 0"),
        (lambda ga: ga.chain(0.1, math.inf), "beta must be finite and at least 0"),
        (lambda ga: ga.chain(0.1, 1e300), "beta is too large"),
        (lambda ga: ga.chain(0.1, sympy.Symbol("b")), "beta must be a number"),
        (lambda ga: ga.chain(0.1, 1, exact=True), "an input is a float"),
        (lambda ga: ga.chain("0.1", "1/2", exact=True), "irrational"),
        (lambda ga: ga.chain(sympy.Symbol("mu"), 0.5), "exact numbers only"),
        (lambda ga: ga.chain(sympy.Symbol("mu"), 1).to_float(), "give mu a value"),
        (lambda ga: ga.family(0), "lam must be positive"),
        (lambda ga: ga.family(1, epsilon=1), "epsilon must lie strictly between 0 and 1"),
        (lambda ga: ga.family(1).cheapest_path("00", "2"), "'2' is not a genotype"),
        (lambda ga: ga.mutation_family(1).at(0), "beta must be positive"),
        (lambda ga: ga.diversity({("00", "00"): "1/2"}), "sum"),
        (lambda ga: named_problem("jump", length=2, gap=3), "gap of Jump must be at most 2"),
        (lambda ga: named_problem("nk", length=2, depth=3), "no parameter 'depth'"),
        (lambda ga: named_problem("trap"), "needs its length"),
    ],
)
def test_a_bad_parameter_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(make())


@pytest.mark.parametrize(
    ("length", "size", "count"), [(40, 2, r"6\.04e\+23"), (1, 10**9, "1,000,000,001"), (10**9, 10**9, "more than")]
)
def test_a_model_too_large_to_write_down_is_refused_before_its_fitness_is_read(length, size, count):
    with pytest.raises(TooLargeError, match=f"{count}.* states. L <= 16"):
        GeneticAlgorithm(lambda bits: 1 / 0, length=length, population=size)


@pytest.mark.parametrize(
    ("length", "size", "call", "count"),
    [
        (10, 20, lambda ga: ga.family(1), r"7\.94e\+41"),
        (10, 20, lambda ga: ga.mutation_family(1), r"7\.94e\+41"),
        (10, 20, lambda ga: ga.random_start(), r"7\.94e\+41"),
        (5, 7, lambda ga: ga.family(1), "12,620,256"),
        (4, 7, lambda ga: ga.chain(0.1, 1), "170,544"),
        (4, 7, lambda ga: ga.family(1).limit(), "170,544"),
        (4, 7, lambda ga: ga.family(1).hierarchy(), "170,544"),
        (4, 7, lambda ga: ga.family(1).at(1), "170,544"),
    ],
)
def test_a_large_model_is_refused_by_the_call_that_cannot_be_done(length, size, call, count):
    ga = GeneticAlgorithm(OneMax(length), population=size)
    assert f"M = {size}" in ga.to_text()
    with pytest.raises(TooLargeError, match=f"{count}.* states. These would fit: .*L = 3 with M <= "):
        call(ga)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make(population=12).chain(0.1, 1, ordered=True), "16,777,216 states.*ordered=False"),
        (lambda: make(population=9).chain(0.1, 1, ordered=True).matrix, "ordered matrix on 262,144 states"),
        (lambda: make(fitness=OneMax(4), population=4).chain("1/9", 1).stationary(), "impractical.*exact=False"),
        (lambda: make(fitness=OneMax(4), population=4).chain("1/9", 1).matrix, "impractical.*exact=False"),
        (lambda: make().chain("1/9", 10**10).stationary(), "impractical.*exact=False"),
        (lambda: make().mutation_family(10**10).limit(), "give beta as a float"),
        (lambda: make(population=9).chain(sympy.Symbol("mu"), 1).stationary(), "give mu a value"),
        (lambda: make(fitness=OneMax(4), population=6).chain(0.1, 1).matrix, "54,264 states"),
        (lambda: make(fitness=OneMax(3), population=10).chain(0.1, 1).time_to_optimum(), "19,448 states"),
        (lambda: make(fitness=OneMax(1), population=501).family(1).limit(), "give epsilon as a float"),
        (lambda: list(make(fitness=OneMax(7)).family(1).costs), "all 8,256 populations"),
    ],
)
def test_an_impractical_question_is_refused(call, message):
    with pytest.raises(TooLargeError, match=message):
        call()


def test_paths_in_costs_too_long_for_the_kernel_are_refused():
    graph = make(fitness=OneMax(4), population=4).family(1).layers().graph(Fraction(1))
    require_paths(graph, encode(graph), 16)
    with pytest.raises(TooLargeError, match="log_fitness as decimals"):
        require_paths(graph, encode(graph, compiled=False), 256)


def test_an_impractical_exact_limit_names_the_float_way_of_a_family():
    ga = make(fitness=Needle(3), population=4, crossover="uniform")
    with time_limit(1e-9), pytest.raises(TooLargeError, match="give epsilon as a float"):
        ga.family(1).limit()
    assert ga.family(1, 0.5).limit()[ga.uniform("111")] == 1


def test_a_mean_fitness_beyond_wide_floats_is_refused_and_its_logarithm_is_not():
    ga = GeneticAlgorithm(log_fitness={"0": 10**30, "1": 10**30 + 1}, population=2)
    law = ga.chain(0.1, 1).stationary()
    assert ga.mean_fitness(law, log=True) == pytest.approx(1e30)
    with pytest.raises(TooLargeError, match="outside exp"):
        ga.mean_fitness(law)


def test_the_float_way_answers_what_the_exact_way_refuses():
    chain = make().chain(Fraction(1, 9), 10**10)
    assert chain.to_float().stationary()["11", "11"] == pytest.approx(make().chain(1 / 9, 1e3).stationary()["11", "11"])


@pytest.mark.parametrize(("length", "size"), [(1, 7), (2, 5), (3, 4), (5, 2)])
def test_the_size_is_known_beforehand(length, size):
    patterns = GeneticAlgorithm(OneMax(length), population=size).scheme.patterns
    assert edge_count(length, size) == sum(len(pattern.indices) for pattern in patterns)


def test_every_value_of_the_longest_table_has_its_own_level():
    ga = GeneticAlgorithm(lambda bits: int(bits, 2), length=16, population=1, selection="tournament")
    assert (ga.optima, ga.levels) == (("1" * 16,), tuple(range(2**16)))


@pytest.mark.parametrize("ordered", [False, True])
def test_a_family_has_its_labels_where_no_chain_fits_the_floats(ordered):
    family = GeneticAlgorithm(OneMax(1), population=2).family(10**30, ordered=ordered)
    assert family.labels == {"U": {("0", "0"), ("1", "1")}, "optimum": {x for x in family.states if "1" in x}}
    assert family.hitting_times("optimum")["0", "0"].v == -(10**30)
