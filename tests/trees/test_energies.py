import json
import math
import pickle
import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import sympy

from tests.reference import cases, published
from tests.trees.graphs import PALETTES, enumerated_energies, exact, forests, graph_of, random_graphs, tiny_logarithm
from trees import CycleHierarchy, Energies, check_certificate, cycle_hierarchy, virtual_energies
from trees.coding import Coding, Logarithms, Scale, encode
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.states import States
from trees.contraction import contract
from trees.energies import energies_of
from trees.numbers.scalars import as_cost

METHODS = ["contraction", "networkx"]
inf = math.inf


def compiled(graph):
    coding = encode(graph, compiled=True)
    assert coding.limbs is not None
    return energies_of(graph.states, contract(graph, coding))


def uncoded(graph):
    """The plain algorithm on the costs themselves."""
    costs = np.array([Fraction(c) if isinstance(c, int | float) else c for c in graph.meant.tolist()], dtype=object)
    return energies_of(graph.states, contract(graph, Coding(Scale(graph.exact), costs)))


def assert_same(W, expected):
    assert [W.cost(x) for x in W] == [expected.cost(x) for x in expected]
    assert [W.relative_cost(x) for x in W] == [expected.relative_cost(x) for x in expected]
    assert W.stable == expected.stable


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", cases("hard")["costs"], ids=lambda case: case["name"])
def test_hard_cases(case, method):
    W = virtual_energies({(x, y): cost for x, y, cost in case["edges"]}, method)
    assert [W.cost(x) for x in W] == [as_cost(value, "W") for value in case["W"]]
    assert W.stable == set(case.get("stable", [0]))


@pytest.mark.parametrize("method", METHODS)
def test_the_figure_of_edmonds(method):
    case = published("edmonds1967")
    costs = {(y, x): weight for x, y, weight in case["input"]["edges_from_to_weight"]}
    assert list(virtual_energies(costs, method).values()) == case["recomputed"]["min_per_root"]
    negated = virtual_energies({pair: -cost for pair, cost in costs.items()}, method)
    assert -negated.minimum == case["published"]["max_weight"]
    assert sum(1 for root in range(9) for _ in forests(costs, set(range(9)) - {root})) == case["published"]["count"]


@pytest.mark.parametrize("method", METHODS)
def test_the_game_of_young(method):
    case = published("young1993_example3")
    costs = {tuple(edge.split("->")): cost for edge, cost in case["published"]["resistances"].items()}
    W = virtual_energies(costs, method)
    assert list(W.values()) == [Fraction(value) for value in case["recomputed"]["W"]]
    assert (W.stable, W.minimum) == ({case["published"]["stable"]}, Fraction(case["published"]["min_potential"]))


@pytest.mark.parametrize("kind", PALETTES)
def test_every_method_equals_enumeration(kind):
    for n, costs in random_graphs(PALETTES[kind], 40, (1, 5)):
        graph, expected = graph_of(n, costs), enumerated_energies(n, costs)
        least, shown = min(expected), exact if graph.exact else float
        for W in virtual_energies(graph), virtual_energies(graph, "networkx"), compiled(graph), uncoded(graph):
            assert [W.cost(x) for x in W] == [shown(value) for value in expected]
            assert [W.relative_cost(x) for x in W] == [inf if v == inf else shown(v - least) for v in expected]
            assert W.stable == {x for x in range(n) if expected[x] == least != inf}
            assert all(check_certificate(graph, W.certificate(x)) for x in W.stable)


@pytest.mark.parametrize("kind", PALETTES)
def test_the_sparse_kernel_equals_the_plain_algorithm(kind):
    for n, costs in random_graphs(PALETTES[kind], 15, (10, 30)):
        graph = graph_of(n, costs)
        W = compiled(graph)
        assert_same(W, uncoded(graph))
        assert all(check_certificate(graph, W.certificate(x)) for x in (0, n - 1) if W.cost(x) != inf)


@pytest.mark.parametrize("symmetric", [False, True])
def test_the_sparse_kernel_on_heaps_that_outgrow_their_pool(symmetric):
    n, rng = 2048, random.Random(0)
    pairs = [(x, x ^ (1 << bit), bit) for x in range(n) for bit in range(11)]
    graph = graph_of(n, {(x, y): 2**bit if symmetric else rng.expovariate(1) for x, y, bit in pairs})
    assert_same(compiled(graph), energies_of(graph.states, contract(graph, encode(graph, compiled=False))))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, shape: rng.integers(0, 4, shape),
        lambda rng, shape: rng.integers(-(2**63), 2**63, shape),
        lambda rng, shape: rng.integers(0, 3, shape) + 2**62,
        lambda rng, shape: rng.normal(size=shape),
        lambda rng, shape: rng.choice([*PALETTES["wild floats"], inf], shape),
        lambda rng, shape: np.where(rng.random(shape) < 0.12, rng.integers(1, 9, shape) / 10, inf),
        lambda rng, shape: np.maximum(0, np.subtract.outer(*[rng.random(shape[0])] * 2)),
        lambda rng, shape: abs(np.subtract.outer(*[rng.random(shape[0])] * 2)),
        lambda rng, shape: np.full(shape, inf),
    ],
)
def test_the_dense_kernel_equals_the_plain_algorithm(draw):
    rng = np.random.default_rng(1)
    for n in range(18, 40, 2):
        V = draw(rng, (n, n))
        W = virtual_energies(V)
        assert_same(W, uncoded(graph_of(n, {pair: cost.item() for pair, cost in np.ndenumerate(V)})))
        assert W.exact == (V.dtype.kind == "i")
        assert all(check_certificate(V, W.certificate(x)) for x in W.stable | {0} if W[x] != inf)


def test_a_tree_leads_to_its_root_and_costs_w():
    for n, costs in random_graphs(PALETTES["fractions"], 40, (1, 12)):
        for method in METHODS:
            W = virtual_energies(costs, method, states=range(n))
            for root in (x for x in (0, n - 1) if W[x] != inf):
                tree = W.tree(root)
                assert nx.is_arborescence(tree.reverse())
                assert (len(tree), tree.out_degree(root)) == (n, 0)
                assert all(weight == costs[x, y] for x, y, weight in tree.edges(data="weight"))
                assert sum(weight for *_, weight in tree.edges(data="weight")) == W[root]


def test_logarithms_closer_than_their_codes_can_tell():
    tiny = tiny_logarithm()
    for sign in (1, -1):
        rivals = {(0, 1): 1, (1, 0): 2, (0, 2): 3, (1, 2): 4 + sign * tiny, (2, 0): 3}
        ties = {(0, 1): 1, (1, 0): 2, (1, 2): 5, (2, 1): 6 + sign * tiny}
        for costs in rivals, ties:
            graph = graph_of(3, costs)
            coding = encode(graph, compiled=True)
            W, expected = energies_of(graph.states, contract(graph, coding)), enumerated_energies(3, costs)
            assert [W.cost(x) for x in W] == expected
            assert W.stable == {expected.index(min(expected))}
        graph = graph_of(3, rivals)
        coding = encode(graph, compiled=True)
        assert isinstance(coding.scale, Logarithms)
        assert contract(graph, coding).scale is not coding.scale
        assert CycleHierarchy(graph, coding).cycles[3].main_exits == (((0, 2),) if sign > 0 else ((1, 2),))


def test_denominators_without_a_short_common_multiple():
    rng = random.Random(0)
    costs = {(x, y): Fraction(10**30, rng.randrange(1, 10**30)) for x in range(20) for y in range(20)}
    W = virtual_energies(costs)
    assert check_certificate(costs, W.certificate(3))
    assert W.certificate(3).cost == W[3]


def test_floats_keep_small_differences_beside_large_costs():
    W = virtual_energies({(0, 1): 3e-20, (1, 0): 1e-20, (1, 2): 1e20, (2, 1): 1.0})
    assert (W[0], W[1], W.relative[1], W.stable) == (1.0, 1.0, 2e-20, {0})


def test_a_sum_beyond_the_floats_is_refused():
    W = virtual_energies({(0, 1): 1e308, (1, 2): 1e308, (2, 0): 1.5e308})
    assert W.stable == {2}
    with pytest.raises(InputError, match="beyond the range of floats"):
        W[2]


def test_no_root():
    W = virtual_energies({(0, 1): 1, (0, 2): 1})
    assert (list(W.values()), list(W.relative.values()), W.minimum, W.stable) == ([inf] * 3, [inf] * 3, inf, set())
    with pytest.raises(InputError, match="no tree to 1"):
        W.tree(1)


def test_a_deep_hierarchy_over_several_kernel_calls():
    n = 30_000
    up, down = np.arange(1, n) * 2, np.ones(n - 1, dtype=int)
    W = virtual_energies(scipy.sparse.diags_array([up, down], offsets=[1, -1], format="csr", dtype=int))
    assert (W[0], W[n - 1]) == (n - 1, n * (n - 1))
    assert W.certificate(n - 1).cost == W[n - 1]


def test_output_types():
    assert type(virtual_energies(np.array([[0, 2], [1, 0]]))[0]) is Fraction
    assert type(virtual_energies([[inf, 2], [1, inf]])[0]) is Fraction
    assert type(virtual_energies([[0, 2.0], [1, 0]])[0]) is float
    W = virtual_energies({(0, 1): "log(2)", (1, 0): "log(6)"})
    assert (W[0], W.relative[0]) == (sympy.log(6), sympy.log(3))
    assert json.loads(json.dumps(W.to_dict()))["energies"][0] == {"state": 0, "W": "log(6)", "relative": "log(3)"}


def test_energies_from_known_values_are_read_only_where_asked():
    W = Energies(States("abc"), [Fraction(3), Fraction(1), None], lambda _: [], scale=Scale(exact=False), stable=[1])
    assert (W.stable, W.minimum, W.relative["a"]) == ({"b"}, 1.0, 2.0)


def test_results_can_be_sent_to_another_process():
    hierarchy = cycle_hierarchy({(0, 1): "log(2)", (1, 0): 1})
    copied = pickle.loads(pickle.dumps(hierarchy))  # noqa: S301
    assert (str(copied), copied.energies) == (str(hierarchy), hierarchy.energies)
    assert pickle.loads(pickle.dumps(hierarchy.energies)).certificate(0).cost == 1  # noqa: S301


def test_methods_are_checked():
    with pytest.raises(InputError, match="'contraction' or 'networkx'"):
        virtual_energies([[0]], "edmonds")
    with pytest.raises(TooLargeError, match="default method"):
        virtual_energies(np.ones((300, 300)), "networkx")
