import copy
import json
import math
import pickle
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import sparse

from markov import Chain
from tests.markov.chains import assert_same, build, every_form, random_matrix
from trees.common.errors import AccuracyError, InputError, TooLargeError

HALF, QUARTER = Fraction(1, 2), Fraction(1, 4)
EXACT = [[HALF, HALF], [QUARTER, 3 * QUARTER]]
FLOATS = [[0.5, 0.5], [0.25, 0.75]]
EDGES = {(x, y): EXACT[x][y] for x in range(2) for y in range(2)}


@pytest.mark.parametrize(
    "P",
    [
        EXACT,
        [["1/2", "0.5"], ["2.5e-1", "3/4"]],
        np.array(EXACT),
        np.array([["1/2", "1/2"], ["1/4", "3/4"]]),
        sympy.Matrix(EXACT),
        EDGES,
        {x: dict(enumerate(row)) for x, row in enumerate(EXACT)},
        nx.DiGraph([(x, y, {"weight": p}) for (x, y), p in EDGES.items()]),
    ],
)
def test_exact_forms_give_fractions(P):
    law = Chain(P).stationary()
    assert list(law.values()) == [Fraction(1, 3), Fraction(2, 3)]
    assert type(law[0]) is Fraction


@pytest.mark.parametrize(
    "P",
    [
        FLOATS,
        [[HALF, 0.5], ["1/4", 0.75]],
        *(np.array(FLOATS, dtype=dtype) for dtype in (np.float16, np.float32, np.float64, np.longdouble)),
        np.asfortranarray(FLOATS),
        sympy.Matrix(FLOATS),
        sparse.csc_matrix(FLOATS),
        sparse.coo_array(([0.5, 0.25, 0.25, 0.25, 0.75], ([0, 0, 0, 1, 1], [0, 1, 1, 0, 1]))),
        pd.DataFrame(FLOATS)[[1, 0]],
    ],
)
def test_float_forms_give_floats(P):
    law = Chain(P).stationary()
    assert type(law[0]) is float
    assert_same(law[0], Fraction(1, 3))


@pytest.mark.parametrize(
    ("P", "message"),
    [
        ([["0.333"] * 3] * 3, r"state 0 sums to 0\.999 .*normalize=True"),
        ([[0.333] * 3] * 3, r"state 0 sums to 0\.999,"),
        ([[0.2, 0.5], [0.8, 0.5]], "columns do sum to 1"),
        (sparse.csr_array([[0.2, 0.5], [0.8, 0.5]]), "columns do sum to 1"),
        ([[1, Fraction(1, 10**400)], [0, 1]], r"sums to 1 \+ 1e-400"),
        ([[0.5, 0.5 + 1e-10], [0, 1]], "sums to 1.0000000001"),
        (np.array([[0.5, 0.5001], [0, 1]], dtype=np.float32), "sums to 1.000"),
        ([[1, 0], [0, 0]], "state 1 sums to 0"),
        (sparse.csr_array((2, 2)), "state 0 sums to 0"),
        ([[1, 0], [-0.5, 1.5]], "from 1 to 0 is negative"),
        ([[1, 0], ["3/2", "-1/2"]], "from 1 to 1 is negative"),
        (sparse.csr_array([[1, 0], [-0.5, 1.5]]), "from 1 to 0 is negative"),
        (np.array([[1, 0], [np.nan, 1]]), "from 1 to 0 is NaN"),
        (np.array([[1, 0], [np.inf, 1]]), "from 1 to 0 is infinite"),
        ([[1, 0], [None, 1]], "from 1 to 0 must be a number"),
        ([[1, 0], [[0], 1]], "from 1 to 0 must be a number"),
        ([[1, 0], ["x", 1]], "from 1 to 0.*unknown name"),
        (np.eye(2, dtype=complex), "from 0 to 0 must be a number"),
        ([[1, 0], [1]], "row 1 has 1 entries"),
        (np.ones((2, 3)), r"shape is \(2, 3\)"),
        ([0.5, 0.5], "row 0 .* must be a list"),
        ([], "no states"),
        (nx.DiGraph(), "no states"),
        ("matrix.csv", "must be an array"),
    ],
)
def test_bad_matrices_are_refused_with_place_and_cause(P, message):
    with pytest.raises(InputError, match=message):
        Chain(P)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounded_rows_are_accepted(dtype):
    weights = np.random.default_rng(0).random((300, 300)).astype(dtype)
    assert_same(math.fsum(Chain(weights / weights.sum(1, keepdims=True)).matrix[7]), 1, 1e-14)


def test_normalize_scales_rows_of_any_size():
    assert Chain([["0.333"] * 3] * 3, normalize=True).probability(0, 1) == Fraction(1, 3)
    assert Chain([[1.5e308, 1.5e308], [5e-324, 5e-324]], normalize=True).matrix.tolist() == [[0.5, 0.5]] * 2
    assert Chain(nx.path_graph(3), normalize=True).stationary()[1] == HALF


def test_an_exact_entry_beside_floats_keeps_its_size():
    tiny = Fraction(1, 10**400)
    chain = Chain([[0.5, 0.5], [tiny, 1.0]])
    assert_same(chain.probability(1, 0), tiny)
    assert_same(chain.log10_matrix[1, 0], -400)
    assert_same(Chain(chain.to_networkx()).stationary().log10[0], math.log10(2) - 400)


def test_a_time_beyond_the_floats_never_reads_inf():
    times = Chain([[0.5, 0.5], [Fraction(1, 10**400), 1.0]]).hitting_times({0})
    assert_same(times[1], 10**400)
    assert_same(np.asarray(times)[1], 10**400)
    assert "1e+400" in str(times)
    with pytest.raises(AccuracyError, match="too large for a float"):
        np.asarray(times, dtype=float)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_a_chain_shares_nothing_with_its_user(convert):
    P = convert(FLOATS)
    chain = Chain(P)
    P[0, 0] = 7
    with pytest.raises(ValueError, match="read-only"):
        chain.matrix[0, 0] = 7
    np.asarray(chain.stationary())[0] = 7
    assert sparse.issparse(chain.matrix) == sparse.issparse(P)
    assert chain.matrix[0, 0] == 0.5


@every_form
def test_views_agree(form):
    P = random_matrix(1, orders=5)
    chain = build(P, form)
    graph = chain.to_networkx()
    for x, y in np.ndindex(6, 6):
        for value in (chain.probability(x, y), chain.matrix[x, y], graph.edges.get((x, y), {"weight": 0})["weight"]):
            assert_same(value, P[x][y])
    json.dumps([chain.to_dict(), chain.hitting_times({0}).to_dict(), chain.passage_times().to_dict()], allow_nan=False)


def test_from_log_checks_its_input():
    assert Chain.from_log([[0, "-inf"], ["log(1/4)", "log(3/4)"]]).probability(1, 0) == pytest.approx(0.25)
    assert Chain.from_log(np.full((2, 2), 5000.0), normalize=True).probability(0, 1) == 0.5
    with pytest.raises(InputError, match="logarithm of the entry from 1 to 0 is NaN"):
        Chain.from_log([[0, -math.inf], [math.nan, 0]])
    with pytest.raises(InputError, match="sums to 2"):
        Chain.from_log(np.zeros((2, 2)))


def test_chains_and_laws_can_be_sent_to_workers():
    chain = Chain(EXACT, labels={"first": {0}})
    law = chain.stationary()
    logs = dict(law.log10)
    chain, law = pickle.loads(pickle.dumps((chain, law)))  # noqa: S301
    assert (chain.hitting_times("first")[1], law.mass("first"), dict(law.log10)) == (4, Fraction(1, 3), logs)


def test_symbolic_chains_can_be_pickled_and_copied():
    a = sympy.Symbol("a")
    chain = Chain([[1 - a, a], [1, 0]])
    both = chain, chain.stationary()
    for other, law in (pickle.loads(pickle.dumps(both)), copy.deepcopy(both)):  # noqa: S301
        assert other.stationary()[1] == law[1] == a / (a + 1)


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
def test_every_sparse_format_of_scipy(layout, kind):
    assert_same(Chain(getattr(sparse, f"{layout}_{kind}")(np.array(FLOATS))).stationary()[0], Fraction(1, 3))


COLD = {(0, 0): 0.0, (0, 1): -800.0, (1, 0): -900.0, (1, 1): 0.0}
COLD_SPARSE = sparse.coo_array((list(COLD.values()), tuple(zip(*COLD, strict=True))))


def test_sparse_logarithms():
    graph = nx.DiGraph([(x, y, {"weight": value}) for (x, y), value in COLD.items()])
    for logs in (COLD, COLD_SPARSE, graph):
        chain = Chain.from_log(logs)
        assert sparse.issparse(chain.matrix)
        assert_same(chain.stationary()[0], math.exp(-100))
    with pytest.raises(InputError, match="scipy drops the logarithm 0"):
        Chain.from_log(sparse.csr_array([[0, -1.0], [-2.0, 0]]), normalize=True)
    with pytest.raises(InputError, match="leave out impossible moves"):
        Chain.from_log(sparse.csr_array([[0, -math.inf], [-2.0, 0]]))
    with pytest.raises(InputError, match="logarithm of the entry from 0 to 0 must be a number"):
        Chain.from_log(nx.DiGraph([(0, 0)]))


def test_a_rounded_matrix_never_passes_for_another_chain():
    full, thin = Chain.from_log(COLD_SPARSE.toarray()).matrix, Chain.from_log(COLD).matrix
    assert np.asarray(full).tolist() == thin.toarray().tolist() == [[1.0, 0.0], [0.0, 1.0]]
    assert type(full.sum(1)) is np.ndarray
    assert "below the float range" in str(full)
    for same in (full, np.asarray(full), thin):
        assert_same(Chain(same).stationary()[0], math.exp(-100))
    for derived in (full @ full, full.T, np.asarray(full).T, full[::-1, ::-1], full.copy(), thin @ thin):
        with pytest.raises(InputError, match="were rounded"):
            Chain(derived)


def test_probabilities_and_masks_do_not_pass_for_states():
    chain = Chain(np.eye(3))
    assert dict(chain.law(pd.Series([1, 0, 0]))) == {0: 1, 1: 0, 2: 0}
    assert chain.positions(np.array(2)).tolist() == [2]
    for start in (sympy.Matrix([[1, 0, 0]]), iter([1, 0, 0])):
        with pytest.raises(InputError, match="states or probabilities"):
            chain.law(start)
    for targets, message in [([0, 0, 1], "states or a mask"), ({0: False, 2: True}, "a mapping")]:
        with pytest.raises(InputError, match=message):
            chain.positions(targets)


def test_state_names_need_an_order():
    with pytest.raises(InputError, match="in the order of the rows"):
        Chain(EXACT, states={"a", "b"})


def test_ways_to_name_a_set():
    chain = Chain(np.eye(3), states=["a", "b", ("a", "c")], labels={"letters": lambda x: isinstance(x, str)})
    assert chain.labels == {"letters": {"a", "b"}}
    for targets in ({"a", "b"}, ["b", "a"], ("a", "b"), "letters", lambda x: len(x) == 1, np.array([1, 1, 0]) > 0):
        assert chain.positions(targets).tolist() == [0, 1]
    assert chain.positions(("a", "c")).tolist() == [2]
    for targets, message in [("c", "neither a state nor a label"), ({"c"}, "not a state"), (set(), "holds no state")]:
        with pytest.raises(InputError, match=message):
            chain.positions(targets)
    with pytest.raises(InputError, match="both a state and a collection"):
        Chain(np.eye(3), states=["a", "b", ("a", "b")]).positions(("a", "b"))


def test_ways_to_give_a_start():
    chain = Chain(EXACT, states="ab")
    other_order = Chain(EXACT, states="ba").law("uniform")
    for start in ("uniform", {"a", "b"}, {"a": "1/2", "b": HALF}, [HALF, HALF], np.array([0.5, 0.5]), other_order):
        assert_same(chain.law_after(1, start)["a"], Fraction(3, 8))
    for start, message in [({"a": 0.9}, "sums to 0.9"), ([1], "each of the 2"), ([1.5, -0.5], "of 'b' is negative")]:
        with pytest.raises(InputError, match=message):
            chain.law(start)


def test_explore_follows_only_possible_moves_and_stops_at_its_limit():
    assert Chain.explore(0, lambda x: {x + 1: "0", x: 1}).states == (0,)
    assert Chain.explore([0, 5], lambda x: {x: 1.0}).closed_classes == ({0}, {5})
    with pytest.raises(TooLargeError, match="more than 50 states"):
        Chain.explore(0, lambda x: {x + 1: 1}, limit=50)
    with pytest.raises(InputError, match="from 0 to 0 is negative"):
        Chain.explore(0, lambda x: [(0, 1.5), (0, -0.5)])
    with pytest.raises(InputError, match=r"step\(0\) must give"):
        Chain.explore(0, lambda x: 7)
    with pytest.raises(InputError, match="not hashable"):
        Chain.explore(0, lambda x: [([1], 1)])


def test_the_advice_to_normalize_names_its_setting():
    with pytest.raises(InputError) as refusal:
        Chain([["0.333"] * 3] * 3)
    assert [remedy.setting for remedy in refusal.value.remedies] == ["normalize"]
