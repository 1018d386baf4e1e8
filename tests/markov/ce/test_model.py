import itertools
import math
import pickle
from fractions import Fraction

import networkx
import numpy as np
import pytest
import sympy

from markov.ce import STOP, AntColony, CrossEntropy, LeadingOnes, MaxCut, OneMax, Tour
from markov.ce.theorems import check_wu_kolonko
from tests.markov.ce.models import CASES, draws, four_cities, model, roads
from trees.common.errors import InputError

COST = {"00": 2, "01": 1, "10": 1, "11": 0}
BOTH = {"0": 1, "1": 1}


def reference(name):
    return list(map(Fraction, CASES[name]["exact"]["tau_cdf"]))


def test_ready_problems_equal_their_tables():
    distances = [[CASES["atsp4"]["distances"].get(a + b, 0) for b in "ABCD"] for a in "ABCD"]
    assert CrossEntropy(OneMax(3), 3, 2, "1/2").hitting_cdf(3) == reference("onemax_L3")
    assert CrossEntropy(LeadingOnes(2), 3, 1, "1/5").hitting_cdf(3) == reference("leadingones_L2")
    assert CrossEntropy(Tour(distances, "ABCD"), 2, 1, "1/2").hitting_cdf(3) == reference("atsp4")
    assert CrossEntropy(Tour(np.array(distances), visibility=False), 1, 1, 1).hitting_cdf(0) == [Fraction(1, 6)]


def test_max_cut_costs_minus_the_cut():
    graph = networkx.gnp_random_graph(6, 0.6, seed=1)
    networkx.set_edge_attributes(graph, {edge: Fraction(sum(edge), 3) for edge in graph.edges}, "weight")
    for bits, cost in CrossEntropy(MaxCut(graph), 2, 1, 1).costs.items():
        assert cost == -networkx.cut_size(graph, [i for i in graph if bits[i] == "1"], weight="weight")


def test_a_tour_and_its_reverse_tie_in_floats_too():
    points = np.random.default_rng(0).random((6, 2))
    costs = CrossEntropy(Tour(np.linalg.norm(points[:, None] - points, axis=2)), 2, 1, 1).costs
    assert all(cost == costs[tour[::-1]] for tour, cost in costs.items())


def test_functions_and_tuples_equal_tables_and_strings():
    def allowed(prefix):
        return {False: 2} if prefix[-1:] == (True,) else {False: 2, True: 1 + len(prefix)}

    def cost(bits):
        return 5 - 2 * bits[0] - 3 * bits[1] - 2 * bits[2]

    start = [{False: row["0"], True: row["1"]} for row in CASES["no_adjacent_ones"]["p0"]]
    ce = CrossEntropy(cost, 3, 2, "1/4", start, allowed)
    assert ce.optima == ((True, False, True),)
    assert ce.hitting_cdf(3) == reference("no_adjacent_ones")


def test_the_start_may_hold_a_symbol_that_no_solution_uses():
    start = dict.fromkeys("abc", "1/3")
    ce = CrossEntropy({"a": 0, "b": 1}, 1, 1, "1/2", start, feasibility=lambda prefix: {"a": 1, "b": 1, "c": 0})
    assert ce.hitting_cdf(1)[1] == 1 - Fraction(1, 2) * Fraction(4, 5)


def test_a_table_may_omit_only_what_is_infeasible():
    partial = {"00": 2, "01": 1, "10": 0}
    assert CrossEntropy(partial, 1, 1, 1, feasibility={"": BOTH, "0": BOTH, "1": {"0": 1}}).solutions == tuple(partial)
    with pytest.raises(InputError, match="'11' is missing"):
        CrossEntropy(partial, 1, 1, 1)


@pytest.mark.parametrize("weight", ["1/(1+f)", lambda f: 1 / (1 + f), {0: 6, 1: 3}, 1 / (1 + sympy.Symbol("c"))])
def test_the_weighted_update(weight):
    # The mixed sample, of probability 1/2, gives the ones a share of 1/(1 + 1/2).
    law = CrossEntropy(OneMax(1), 2, 2, 1, weight=weight).density_law(1)
    assert law[(Fraction(1, 3), Fraction(2, 3)),] == Fraction(1, 2)


@pytest.mark.parametrize(
    "changes",
    [{"smoothing": 0.5}, {"start": {"0": 0.5, "1": 0.5}}, {"weight": lambda f: math.exp(-f)}, {"weight": "exp(-f)"}],
)
def test_float_in_float_out(changes):
    cdf = model("onemax_L2", **changes).hitting_cdf(3)
    assert all(type(value) is float for value in cdf)
    assert list(cdf) == pytest.approx(reference("onemax_L2"), rel=1e-14)


def test_the_margin_clamps_bits_and_shares_the_cost_among_letters():
    assert model("onemax_L1", smoothing=1, margin="1/10").density_law(1).states[0] == (
        (Fraction(1, 10), Fraction(9, 10)),
    )
    ce = model("ternary_L2", margin="1/10")
    row = (Fraction(0), Fraction(3, 10), Fraction(7, 10))
    assert ce.update([row], [row], 1)[0] == (Fraction(1, 10), Fraction(11, 40), Fraction(5, 8))


def test_a_model_keeps_its_own_copy_and_pickles():
    cost, start = dict(COST), [{"0": "1/2", "1": "1/2"} for _ in range(2)]
    ce = CrossEntropy(cost, 3, 1, "1/2", start, weight="1/(1+f)")
    cost["00"], start[0]["0"] = -1, 0
    with pytest.raises(AttributeError, match="cannot be changed"):
        ce.samples = 4
    assert pickle.loads(pickle.dumps(ce)).hitting_cdf(3) == reference("onemax_L2")  # noqa: S301


def test_the_theorems_are_reached_from_the_model_and_the_package():
    ce = model("onemax_L1")
    assert ce.verify().to_dict() == check_wu_kolonko(ce).to_dict()


def test_ants_walk_the_right_paths():
    graph = roads()
    to_target = AntColony(graph, 2, 1, target="t")
    assert set(to_target.solutions) == set(map(tuple, networkx.all_simple_paths(graph, "s", "t")))
    assert all(cost == networkx.path_weight(graph, path, "weight") for path, cost in to_target.costs.items())
    maximal = AntColony(graph, 2, 1, tour=False, cost=lambda path: 6 - len(path))
    assert all(set(graph[path[-1]]) <= set(path) for path in maximal.solutions)
    assert maximal.optima == (("s", "b", "t", "a", "x"), ("s", "t", "b", "a", "x"))
    tours = AntColony(four_cities(), 2, 1)
    assert {"".join(tour[1:-1]): cost for tour, cost in tours.costs.items()} == model("atsp4").costs
    assert tours.hitting_cdf(0) == reference("atsp4")[:1]


def test_shared_pheromone_is_that_of_real_ants():
    graph, rho = four_cities(), Fraction(1, 3)
    tours = [("A", *middle, "A") for middle in itertools.permutations("BCD")]
    length = {tour: networkx.path_weight(graph, tour, "weight") for tour in tours}

    def chance(tour, pheromone):
        def pull(k, l):
            return pheromone[k, l] / graph[k][l]["weight"]

        return math.prod(pull(*tour[i : i + 2]) / sum(pull(tour[i], l) for l in tour[i + 1 : 4]) for i in range(3))

    def miss(pheromone, steps):
        total = 0
        for pair in itertools.product([tour for tour in tours if length[tour] > 6], repeat=2):
            laid = {arc: (1 - rho) * amount for arc, amount in pheromone.items()}
            for tour in pair:
                for arc in itertools.pairwise(tour):
                    laid[arc] += rho / length[tour] / sum(Fraction(1, length[other]) for other in pair)
            total += math.prod(chance(tour, pheromone) for tour in pair) * (miss(laid, steps - 1) if steps else 1)
        return total

    shared = AntColony(graph, 2, rho, pheromone="shared").hitting_cdf(1)
    assert shared[1] == 1 - miss(dict.fromkeys(graph.edges, Fraction(4, 12)), 1)
    assert shared[1] != AntColony(graph, 2, rho).hitting_cdf(1)[1]


@pytest.mark.parametrize("visibility", ["eta", lambda k, l: 3 if l == "t" else 1, "table"])
def test_visibility(visibility):
    graph = networkx.DiGraph([("s", "t", {"eta": 3}), ("s", "a", {"eta": 1}), ("a", "t", {"eta": 3})])
    visibility = networkx.get_edge_attributes(graph, "eta") if visibility == "table" else visibility
    colony = AntColony(graph, 1, 1, target="t", visibility=visibility)
    assert draws(colony, colony.start)[0, colony.alphabet.index(STOP)] == colony.hitting_cdf(0)[0] == Fraction(3, 4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"elite": 4}, "N_b = 4"),
        ({"elite": 0}, "at least 1"),
        ({"samples": 2.5}, "whole number"),
        ({"smoothing": 0}, r"\(0, 1\]"),
        ({"smoothing": "3/2"}, r"\(0, 1\]"),
        ({"start": [{"0": 0, "1": 1}] * 2}, "position 1 gives '0' the probability 0"),
        ({"start": {"1": 1}}, "gives '0' the probability 0"),
        ({"start": {"0": "1/2", "1": "1/3"}}, "sums to 5/6"),
        ({"start": {0: 0.5, 1: 0.5}}, "alphabet"),
        ({"start": [{"0": 0.5, "1": 0.5}]}, "list of 2"),
        ({"feasibility": {"": BOTH, "0": BOTH, "1": {"0": 0}}}, "'1' has no continuation"),
        ({"feasibility": {"": BOTH, "0": BOTH}}, "'1' has no continuation"),
        ({"feasibility": lambda y: {} if y == "0" else BOTH}, "'0' has no continuation"),
        ({"feasibility": lambda y: {"0": 2, "1": -1}}, "negative"),
        ({"feasibility": lambda y: {"2": 1}}, "not in the alphabet"),
        ({"feasibility": {"00": BOTH}}, "shorter"),
        ({"feasibility": lambda y: {"1": 1}}, "the only feasible solution"),
        ({"weight": "1 - f"}, r"g\(2\) is -1"),
        ({"weight": lambda f: f}, r"g\(0\) is 0"),
        ({"weight": lambda f: 1 / f}, r"g\(0\) has no value"),
        ({"weight": "1/f"}, r"g\(0\)"),
        ({"weight": "1/x"}, "unknown name"),
        ({"cost": COST | {"1": 0}}, "has 1 symbols"),
        ({"cost": COST | {"11": math.nan}}, "NaN"),
        ({"cost": {}}, "empty"),
        ({"cost": [1, 2]}, "must be a table"),
        ({"cost": len}, "alphabet= and length="),
        ({"cost": {"00": 1}.get, "alphabet": "01", "length": 2}, "'01' is missing"),
        ({"cost": OneMax(2), "length": 3}, "ready problem"),
        ({"optimum": 1}, "least cost is 0"),
        ({"margin": "1/2"}, "margin must lie"),
        ({"shared": True}, "AntColony"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(InputError, match=message):
        CrossEntropy(**{"cost": COST, "samples": 3, "elite": 1, "smoothing": "1/2"} | changes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Tour([[0, 1, 1], [1, 0], [1, 1, 0]]), "row 2"),
        (lambda: Tour([[0, 0, 1], [1, 0, 1], [1, 1, 0]]), "from 0 to 1"),
        (lambda: Tour(np.ones((3, 3)), cities="AB"), "2 cities"),
        (lambda: MaxCut([(0, 1)]), "networkx"),
        (lambda: AntColony(roads(), 2, 1), "no continuation"),
        (lambda: AntColony(roads(), 2, 1, target="z"), "not a node"),
        (lambda: AntColony(roads(), 2, 1, target="t", visibility="eta"), "is missing"),
        (lambda: AntColony(roads(), 2, 1, target="t", pheromone="both"), "pheromone"),
        (lambda: AntColony(networkx.DiGraph([(0, 1), (2, 1)]), 2, 1, target=2), "no continuation"),
        (lambda: model("onemax_L1").hitting_cdf(-1), "at least 0"),
        (lambda: model("onemax_L1").discretize(0), "at least 1"),
        (lambda: model("onemax_L1").simulate(3, confidence=95), "confidence"),
    ],
)
def test_bad_problems_and_requests(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("half", "whole"), [("sqrt(2)", "sqrt(8)"), ("sqrt(7)/3", "sqrt(28/9)"), ("log(6)", "log(36)")]
)
def test_irrational_lengths_keep_their_ties(half, whole):
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from([("s", "a", half), ("a", "t", half), ("s", "t", whole), ("s", "b", 9), ("b", "t", 9)])
    assert set(AntColony(graph, 2, "1/2", target="t").optima) == {("s", "t"), ("s", "a", "t")}


def test_results_can_be_sent_to_another_process():
    ce = CrossEntropy(OneMax(1), 2, 1, 1)
    for result in (ce.hitting_cdf(1), ce.mean_density(1), ce.absorption(), ce.freeze_probabilities(), ce.verify()):
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()  # noqa: S301


def test_rounding_does_not_decide_which_solutions_are_optimal():
    ce = CrossEntropy({"a": 0.1 + 0.2, "b": 0.3, "c": 0.3 + 1e-9, "d": 1.0}, 1, 1, 1)
    assert (ce.optima, ce.hitting_cdf(0)[0]) == (("a", "b"), Fraction(1, 2))
    assert 0.5 in ce.simulate(0).hitting_cdf[0]
    assert CrossEntropy({"a": 1e15, "b": 1e15 + 1, "c": 2.0**-70, "d": 2.0**-71}, 1, 1, 1).space.levels == (
        (3,), (2,), (0,), (1,),
    )  # fmt: skip


def test_round_trips_along_a_line_tie_in_floats():
    points = np.arange(5)[:, None] * np.ones(2)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    exact = CrossEntropy(Tour(abs(np.arange(5)[:, None] - np.arange(5)), visibility=False), 1, 1, 1)
    rounded = CrossEntropy(Tour(distances, visibility=False), 1, 1, 1)
    assert rounded.space.levels == exact.space.levels
    assert Fraction(8, 24) in rounded.simulate(0).hitting_cdf[0]


def test_a_model_describes_itself_and_its_variants():
    ce = CrossEntropy(OneMax(2), 3, 1, "1/2")
    other = ce.replace(samples=5, smoothing="1/(t+1)", margin="1/10")
    assert ce.summary()[1] == "Each step draws N = 3 and learns from the best N_b = 1, at the rate rho = 1/2."
    assert "N = 5" in other.summary()[1]
    assert other.summary()[2] == "No symbol's probability falls below 1/10."
    assert other.hitting_cdf(2) == CrossEntropy(OneMax(2), 5, 1, "1/(t+1)", margin="1/10").hitting_cdf(2)
    assert not ce.replace(margin=0.1).exact
