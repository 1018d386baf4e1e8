import math
from fractions import Fraction

import mpmath
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from markov import Chain
from tests.markov.chains import assert_all_same, assert_same, build, completed, every_form, random_matrix
from tests.reference import cases
from trees.common.errors import AccuracyError, InputError

HARD = [case for case in cases("hard")["chains"] if "moves" in case]


@every_form
@pytest.mark.parametrize("case", HARD, ids=lambda case: case["name"])
def test_hard_cases(case, form):
    P = completed(case["states"], case["moves"])
    floats = np.array(P, dtype=float)
    chain = build(P, form) if "exact" in form else Chain(floats if "dense" in form else sparse.csr_array(floats))
    if "log10_stationary" in case:
        assert list(chain.stationary().log10.values()) == pytest.approx(case["log10_stationary"], rel=1e-13, abs=2e-13)
    elif "stationary_laws" in case:
        for law, expected in zip(chain.stationary_laws(), case["stationary_laws"], strict=True):
            assert_all_same(law, map(Fraction, expected))
        with pytest.raises(InputError, match=r"2 closed classes, \{0\}, \{2\}"):
            chain.stationary()
    elif "targets" in case:
        assert_all_same(chain.hitting_probabilities(case["targets"]), case["hitting_probabilities"])
    else:
        assert_same(chain.spectral_gap(), Fraction(str(case["spectral_gap"])))


def test_hard_case_in_logarithms():
    (case,) = (case for case in cases("hard")["chains"] if "log_moves" in case)
    logs = np.zeros((2, 2))
    for x, y, log in case["log_moves"]:
        logs[x, y] = log
    assert list(Chain.from_log(logs).stationary().log10.values()) == pytest.approx(case["log10_stationary"], abs=1e-12)


@every_form
@pytest.mark.parametrize("seed", range(12))
def test_laws_are_invariant_and_classes_match_networkx(seed, form):
    P = random_matrix(seed, size=9, density=0.17)
    chain, exact = build(P, form), build(P, "exact dense").stationary_laws()
    graph = chain.to_networkx()
    assert set(chain.classes) == set(map(frozenset, nx.strongly_connected_components(graph)))
    assert set(chain.closed_classes) == set(map(frozenset, nx.attracting_components(graph)))
    for law, q, members, period in zip(
        chain.stationary_laws(), exact, chain.closed_classes, chain.periods, strict=True
    ):
        assert list(np.asarray(q) @ np.array(P)) == list(q.values())
        assert (law.support, sum(q.values())) == (members, 1)
        assert period == math.gcd(*map(len, nx.simple_cycles(graph.subgraph(members))))
        assert_all_same(law, q.values())


def test_a_law_shows_what_floats_cannot_hold():
    law = Chain([[1.0, 1e-200, 0], [0.5, 0.5, 1e-200], [0, 0.5, 0.5]]).stationary()
    assert law[2] == 0.0
    assert "4e-400" in str(law)
    assert_same(law.log10[0], -2e-200 / math.log(10))
    assert_same(law.mass({2}), Fraction(4, 10**400))
    assert_same(law.expectation({0: 0, 1: 0, 2: -(10**400)}), -4)


@every_form
def test_expectation_and_mass(form):
    law = build(completed(3, [(0, 1, "1/2"), (1, 0, "1/4"), (2, 0, 1)]), form).stationary()
    assert_same(law.expectation(lambda x: [-3, "3/4", math.inf][x]), Fraction(-1, 2))
    assert_same(law.expectation(lambda x: np.float64(x) > 0), Fraction(2, 3))
    assert_same(law.expectation(lambda x: mpmath.mpf("3e400") * x), 2 * 10**400)
    assert_same(law.mass(lambda x: x > 0), Fraction(2, 3))
    assert law.mass(set()) == 0
    assert law.expectation(lambda x: math.inf) == math.inf
    with pytest.raises(InputError, match="value at 0 is NaN"):
        law.expectation(lambda x: math.nan)


def test_spsolve_is_right_or_refuses():
    easy = build(random_matrix(0, orders=0, irreducible=True), "float sparse")
    assert_all_same(easy.stationary(method="spsolve"), easy.stationary().values(), 1e-9)
    (wells,) = (case for case in HARD if case["name"] == "two wells")
    with pytest.raises(AccuracyError):
        build(completed(5, wells["moves"]), "float sparse").stationary(method="spsolve")
    with pytest.raises(InputError, match="unknown method 'lu'"):
        easy.stationary(method="lu")


def test_very_many_closed_classes():
    chain = Chain(sparse.kron(sparse.eye(20_000), [[0.5, 0.5], [0.25, 0.75]]))
    assert_same(chain.stationary_laws()[-1][39_999], Fraction(2, 3))
    with pytest.raises(InputError, match=r"20,000 closed classes, \{0, 1\}.* and 19,994 more"):
        chain.stationary()


def test_a_law_that_is_cut_for_display_shows_its_mass():
    law = Chain.explore(0, lambda x: {min(x + 1, 99): 1}).stationary()
    assert str(law).splitlines()[3].split() == ["99", "1"]
    assert "<td>99</td>" in law.to_html()
    assert law.to_csv().splitlines()[1] == "0,0"


def test_a_rescaled_law_keeps_its_transient_states_in_place():
    law = Chain([[0, 1, 0], [0, "1/2", "1/2"], [0, 1, 0]]).stationary()
    assert dict(law.rescaled(0, 300)) == {0: 0, 1: 200, 2: 100}
