"""Input as programs hand it over: rounded, labelled in two ways, or of another kind than it seems."""

import io
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import mpmath
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import sparse

from markov import Chain
from tests.markov.chains import assert_same
from trees.common.errors import InputError, TooLargeError

BELOW = 1 - 0.9 - 0.1
WALK = [[BELOW, 0.9, 0.1], [1.0, 0, 0], [1.0, 0, 0]]


def spelled(P, form):
    return [[form % p for p in row] for row in P]


@pytest.mark.parametrize(
    "P",
    [
        WALK,
        np.array(WALK),
        sparse.csr_array(WALK),
        spelled(WALK, "%r"),
        [[BELOW, "9/10", Fraction(1, 10)], *WALK[1:]],
        {x: dict(enumerate(row)) for x, row in enumerate(WALK)},
    ],
)
def test_a_diagonal_that_rounding_made_negative_is_zero(P):
    chain = Chain(P)
    assert chain.periods == (2,)
    assert_same(chain.stationary()[1], 0.45)
    assert "was read as 0" in str(chain.stationary())


def test_float_parameters_may_round_a_diagonal_below_zero():
    a, b = sympy.symbols("a b")
    chain = Chain([[1 - a - b, a, b], [1, 0, 0], [1, 0, 0]]).subs({a: 0.1 + 0.2, b: 0.7})
    assert_same(chain.stationary()[1], 0.15)


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(
    "P",
    [
        [[-1e-9, 1 + 1e-9], [1, 0]],
        [[1.0, BELOW], [1, 0]],
        [[Fraction(-1, 10**20), 1 + Fraction(1, 10**20)], [1, 0]],
        [[-1e-20, 1e-20], [3e-20, -3e-20]],
    ],
)
def test_other_negative_entries_are_refused(P, normalize):
    with pytest.raises(InputError, match="is negative"):
        Chain(P, normalize=normalize)


@pytest.mark.parametrize("size", [3, 40])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", ["%.5g", "%.5f", "%.6e", "%.7g", "%.9f", "%.12g", "%.15g", "%s", "%.18e"])
def test_printed_rows_load_as_floats(form, dtype, size):
    weights = (np.random.default_rng(size).random((size, size)) + 0.2).astype(dtype)
    weights += weights.T
    texts = spelled(weights / weights.sum(1, keepdims=True), form)
    for P in (texts, np.array(texts, dtype=float).tolist()):
        chain = Chain(P)
        assert not chain.exact
        assert_same(chain.stationary()[0], float(weights[0].sum() / weights.sum()), 1e-4)
        assert np.allclose(chain.matrix.sum(1), 1, 0, 1e-12)
        if np.abs(np.array(texts, dtype=float).sum(1) - 1).max() > 1e-12:
            assert "scaled" in str(chain)
            assert "scaled" in str(chain.hitting_times({0}))


def test_a_rare_move_beside_a_printed_one():
    assert_same(Chain([[1, 1.2345e-7], [0.5, 0.5]]).hitting_times({1})[0], 1 / 1.2345e-7, 1e-6)


@pytest.mark.parametrize(
    "row", [[0.3333] * 3, [0.33333, 0.33333, 0.33332], [1, 1e-7, 0], [0.99999, 1e-6, 0], [0.5, 0.50001, 0]]
)
def test_rounding_explains_no_more_than_it_can(row):
    for P in ([row] * 3, spelled([row] * 3, "%r")):
        with pytest.raises(InputError, match="sums to"):
            Chain(P)


@pytest.mark.parametrize("form", ["%.5f", "%.7g", "%.9f", "%.15g"])
def test_printed_rows_that_sum_to_one_are_not_exact(form):
    weights = np.array([[0, 1, 2], [1, 0, 4], [2, 4, 0]])
    chain = Chain(spelled(weights / weights.sum(1, keepdims=True), form))
    assert not chain.exact
    assert chain.is_reversible()
    assert chain.reversed().is_reversible()


@pytest.mark.parametrize(
    "row",
    [
        ["0.12345", "0.87655"],
        ["0.999999999999999", "1e-15"],
        ["0.015625", "0.984375"],
        [Decimal("0.25"), Decimal("0.75")],
        [Fraction("0.333333333333333"), Fraction("0.666666666666667")],
    ],
)
def test_typed_decimals_stay_exact(row):
    assert Chain([row, row]).stationary()[0] == Fraction(row[0])


@pytest.mark.parametrize(
    ("P", "cause"),
    [
        ([[-1, 1], [2, -2]], "generator"),
        ([[0, 1000.0], [10.0, 0]], "rates"),
        ({(0, 1): 3, (1, 0): 1, (1, 2): 1, (2, 2): 1}, "rates"),
        ([[0.2, 0.5], [0.8, 0.5]], "transpose"),
        ([["0.333", "0.5"], ["0.666", "0.5"]], "transpose"),
    ],
)
def test_scaling_is_not_advised_where_it_gives_another_law(P, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        Chain(P)
    assert "normalize" not in str(refusal.value)


@pytest.mark.parametrize("value", [0.5, "1/2", Fraction(1, 2)])
@pytest.mark.parametrize("normalize", [False, True])
def test_a_graph_with_its_numbers_under_another_name(value, normalize):
    graph = nx.DiGraph([(x, y, {"probability": value}) for x in range(2) for y in range(2)])
    with pytest.raises(InputError, match="has 'probability' but no 'weight'"):
        Chain(graph, normalize=normalize)


def crosstab(path, **options):
    return pd.crosstab(np.array(path[:-1]), np.array(path[1:]), **options)


def test_frames_are_aligned_by_label():
    path = [3, 1, 2, 1, 1, 2, 2, 1, 2, 0]
    with pytest.raises(InputError, match="a column for 0 but no row"):
        Chain(crosstab(path, normalize="index"))
    assert Chain(crosstab(path[:-1], normalize="index")).closed_classes == ({1, 2},)
    absorbing = crosstab(path, normalize="index")
    absorbing.loc[0] = [1, 0, 0]
    assert Chain(absorbing).stationary()[0] == 1
    for states in (None, [3, 2, 1, 0]):
        chain = Chain(crosstab([*path, 0], normalize="index"), states)
        assert (chain.probability(1, 2), chain.probability(3, 1), chain.transient) == (0.75, 1, {1, 2, 3})
    assert Chain(crosstab([*path, 0]), normalize=True).probability(1, 2) == Fraction(3, 4)
    for options in ({}, {"normalize": "index"}):
        with pytest.raises(InputError, match="totals"):
            Chain(crosstab([*path, 0], margins=True, **options), normalize=True)


@pytest.mark.parametrize("states", [[1, 2], [1, 0], [0.5, 1.0], ["00", "01"], ["a", "b"]])
def test_a_frame_read_from_csv(states):
    frame = pd.DataFrame([[0.5, 0.5], [0.25, 0.75]], states, states)[states[::-1]]
    chain = Chain(pd.read_csv(io.StringIO(frame.to_csv()), index_col=0))
    assert (list(chain.states), chain.probability(*states[::-1])) == (states, 0.25)


@pytest.mark.parametrize("axis", ["index", "columns"])
def test_a_frame_labelled_on_one_side(axis):
    assert Chain(pd.DataFrame([[0.5, 0.5], [0.25, 0.75]], **{axis: ["a", "b"]})).probability("b", "a") == 0.25


@pytest.mark.parametrize("nothing", [None, {}, [], iter(())])
def test_a_step_that_gives_nothing_absorbs(nothing):
    chain = Chain.explore(0, lambda x: {x: "1/2", x + 1: "1/2"} if x < 3 else nothing)
    assert (chain.closed_classes, chain.hitting_times({3})[0]) == (({3},), 6)


@dataclass(frozen=True)
class Queue:
    jobs: str


@pytest.mark.parametrize(
    ("start", "grow"),
    [
        ((), lambda x: (*x, 0)),
        (1, lambda x: 2 * x),
        (2, lambda x: x * x),
        (Fraction(1), lambda x: x / 3),
        ((), lambda x: (x, x)),
        (Queue(""), lambda x: Queue(x.jobs + "job")),
    ],
)
def test_states_that_grow_without_end_are_refused(start, grow):
    with pytest.raises(TooLargeError, match="keep growing"):
        Chain.explore(start, lambda x: {grow(x): "1/2", start: "1/2"})


@pytest.mark.parametrize(
    "log",
    [
        -(10**11) - Fraction(1, 3),
        "-300000000001/3",
        "-10^11 + log(exp(-1/3))",
        sympy.Float("-100000000000." + "3" * 20, 40),
    ],
)
def test_a_huge_logarithm_keeps_its_digits(log):
    law = Chain.from_log([[0, log], [-(10**11), 0]]).stationary()
    assert_same(law[0], 1 / (1 + mpmath.exp(-1 / 3)), 1e-15)


def test_a_huge_logarithm_as_a_formula():
    assert_same(Chain.from_log([[0, "log(3) - 10^11"], [-(10**11), 0]]).stationary()[0], 0.25, 1e-15)


@pytest.mark.parametrize("name", ["Total", "Sum", "all"])
def test_margins_under_another_name_are_no_state(name):
    path = [3, 1, 2, 1, 1, 2, 2, 1, 2, 1]
    by_hand = crosstab(path).rename_axis(index=None, columns=None)
    by_hand[name] = by_hand.sum(axis=1)
    by_hand.loc[name] = by_hand.sum()
    for frame in (crosstab(path, margins=True, margins_name=name), by_hand):
        with pytest.raises(InputError, match=f"'{name}' of the data frame holds totals"):
            Chain(frame, normalize=True)
    states = ["none", name]
    assert Chain(pd.DataFrame([[0.5, 0.5], [0.5, 0.5]], states, states)).states == tuple(states)


@pytest.mark.parametrize("stay", [0.999999, 0.9999999, "0.999999"])
def test_a_missing_rare_move_does_not_make_its_state_absorbing(stay):
    with pytest.raises(InputError, match=r"state 0 sums to 0\.999999"):
        Chain([[stay, 0], ["0.5", "0.5"]])
    almost_one = float(np.nextafter(np.float32(1), np.float32(0)))
    assert Chain([[almost_one, 0], [0.5, 0.5]]).probability(0, 0) == 1
