import io
import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas
import pytest
import scipy.sparse
import sympy

from trees import CostGraph, cycle_hierarchy, virtual_energies
from trees.common.errors import InputError, TooLargeError

inf = math.inf
ROWS = [[inf, 4, inf], [1, inf, 0], [inf, 2, 7]]
EDGES = {(0, 1): 4, (1, 0): 1, (1, 2): 0, (2, 1): 2, (2, 2): 7}
SPARSE = scipy.sparse.coo_array((list(EDGES.values()), tuple(zip(*EDGES, strict=True))))


@pytest.mark.parametrize(
    "V",
    [
        ROWS,
        np.array(ROWS),
        np.array(ROWS, dtype=np.float32),
        np.array(ROWS, dtype=np.longdouble),
        np.array(ROWS, dtype=object),
        np.array(ROWS, order="F"),
        np.array([[str(cost) for cost in row] for row in ROWS]),
        np.ma.masked_equal([[9, 4, 9], [1, 9, 0], [9, 2, 7]], 9),
        sympy.Matrix(ROWS),
        pandas.DataFrame(ROWS),
        EDGES | {(0, 2): "inf"},
        SPARSE,
        SPARSE.tocsc().astype(np.uint8),
        scipy.sparse.csr_matrix(SPARSE).astype(float),
        nx.DiGraph([(*pair, {"weight": cost}) for pair, cost in EDGES.items()]),
        nx.MultiDiGraph([(*pair, {"weight": cost + extra}) for pair, cost in EDGES.items() for extra in (1, 0, 2)]),
    ],
    ids=lambda V: type(V).__name__,
)
def test_every_form_gives_the_same(V):
    assert dict(virtual_energies(V)) == {0: 3, 1: 6, 2: 4}


def test_an_undirected_edge_leads_both_ways_and_a_lone_node_is_a_state():
    graph = nx.Graph([("a", "b", {"weight": "1/3"})])
    assert dict(virtual_energies(graph)) == {"a": Fraction(1, 3), "b": Fraction(1, 3)}
    graph.add_node("c")
    assert list(virtual_energies(graph).values()) == [inf] * 3


def test_integers_of_any_size_stay_exact():
    assert virtual_energies(np.array([[0, 2**64 - 1], [1, 0]], dtype=np.uint64))[1] == 2**64 - 1
    W = virtual_energies([[inf, 10**5000 + 1], [10**5000, inf]], states="ab")
    assert (W.relative["b"], W.stable) == (1, {"a"})
    assert "1e+5000" in str(W)


def test_later_changes_to_the_argument_change_nothing():
    V = np.random.default_rng(0).random((30, 30))
    original = V.copy()
    W, hierarchy = virtual_energies(V), cycle_hierarchy(V)
    assert (original == V).all()
    V[:] = 0
    assert nx.utils.graphs_equal(W.tree(3), virtual_energies(original).tree(3))
    assert str(hierarchy) == str(cycle_hierarchy(original))


@pytest.mark.parametrize(
    ("V", "message"),
    [
        (np.array([[0, math.nan], [1, 0]]), "the cost of 0 -> 1 is NaN"),
        (np.array([[0, 1], [-inf, 0]]), "the cost of 1 -> 0 is -inf"),
        (scipy.sparse.csr_array([[0, 1], [math.nan, 0]]), "the cost of 1 -> 0 is NaN"),
        (scipy.sparse.coo_array(([1, 2], ([0, 0], [1, 1])), shape=(2, 2)), "0 -> 1 is stored more than once"),
        (scipy.sparse.dia_array([[0, 0, 0], [1, 0, 1], [0, 1, 0]]), "may be padding"),
        (scipy.sparse.bsr_array([[0, 1], [0, 0]], blocksize=(2, 2)), "may be padding"),
        ({("a", "b"): -inf}, "'a' -> 'b' is -inf"),
        ({("a", "b"): "sqrt(2)"}, "'a' -> 'b' must be a float or a rational combination"),
        ({"a": 1}, "pair of states"),
        ([[0, None], [1, 0]], "0 -> 1 must be a number"),
        (np.array([[0, 1j], [1, 0]]), "must be a number"),
        ([[0, 1], [1]], "row 1 has 1 entries"),
        ([1, 2], "row 0"),
        (np.zeros((2, 3)), "square"),
        (nx.DiGraph([("a", "b")]), "'a' -> 'b' has no weight"),
        (pandas.DataFrame(ROWS, columns=[3, 1, 0]), "same states"),
        ({}, "no states"),
        ("costs.csv", "must be a square matrix"),
    ],
)
def test_bad_costs_are_named(V, message):
    with pytest.raises(InputError, match=message):
        virtual_energies(V)


def test_state_names_are_checked():
    with pytest.raises(InputError, match="2 state names for 3 states"):
        virtual_energies(ROWS, states="ab")
    with pytest.raises(InputError, match="2 is not a state"):
        virtual_energies(EDGES, states=[0, 1])


def test_too_many_states_are_refused_at_once():
    with pytest.raises(TooLargeError):
        virtual_energies(scipy.sparse.coo_array((10**9, 10**9)))
    with pytest.raises(TooLargeError):
        virtual_energies(np.broadcast_to(1.0, (10**5, 10**5)))


@pytest.mark.parametrize("form", ["dia", "bsr"])
def test_padded_formats_are_read_where_no_zero_is_in_doubt(form):
    V = scipy.sparse.diags_array([[1, 5], [2, 3]], offsets=[1, -1], dtype=int).asformat(form)
    assert dict(virtual_energies(V)) == {0: 5, 1: 4, 2: 6}


@pytest.mark.parametrize("states", [(10, 20), ("00", "01")])
def test_costs_read_from_csv_keep_their_numbered_states(states):
    text = pandas.DataFrame([[0, 2], [1, 0]], list(states), list(states)).to_csv()
    graph = CostGraph.of(pandas.read_csv(io.StringIO(text), index_col=0))
    assert (graph.states, graph.cost(0), graph.cost(1)) == (states, 2, 1)
