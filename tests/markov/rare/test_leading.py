import itertools
import math
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from markov.rare import RareChain
from tests.reference import assert_close, published
from trees.common.errors import InputError

eps = sympy.Symbol("eps")


@st.composite
def families(draw, most=5):
    """Costs full of ties, with state 0 within everyone's reach."""
    n = draw(st.integers(2, most))
    pairs = [(x, y) for x in range(n) for y in range(n) if x != y and (y == x - 1 or draw(st.integers(0, 3)))]
    costs = {pair: draw(st.integers(0, 3)) for pair in pairs}
    return costs, {pair: Fraction(draw(st.integers(1, 4)), 4 * n) for pair in pairs}, n


def tree_term(costs, prefactors, n, root):
    """The leading term of the sum over all trees to the root."""
    others = [x for x in range(n) if x != root]
    terms = {}
    for targets in itertools.product(*([y for y in range(n) if (x, y) in costs] for x in others)):
        tree = dict(zip(others, targets, strict=True))
        ends = others
        for _ in range(n):
            ends = [tree.get(x, x) for x in ends]
        if set(ends) == {root}:
            cost = sum(costs[edge] for edge in tree.items())
            terms[cost] = terms.get(cost, 0) + math.prod(prefactors[edge] for edge in tree.items())
    return (terms[min(terms)], min(terms)) if terms else (0, math.inf)


@given(families())
def test_leading_terms_equal_those_of_the_tree_formula(family):
    costs, prefactors, n = family
    terms = [tree_term(costs, prefactors, n, root) for root in range(n)]
    least = min(v for _, v in terms)
    total = sum(c for c, v in terms if v == least)
    found = RareChain(costs, prefactors)
    assert dict(found.leading()) == {x: (c / total, v - least) for x, (c, v) in enumerate(terms)}
    assert dict(found.limit()) == {x: c / total if v == least else 0 for x, (c, v) in enumerate(terms)}


@given(families(most=12), st.sampled_from([Fraction, float]))
def test_leading_terms_match_the_law_at_large_beta(family, kind):
    costs, prefactors, _ = family
    found = RareChain(costs, {pair: kind(a) for pair, a in prefactors.items()})
    law = found.at(300).stationary()
    for state, (c, v) in found.leading().items():
        assert isinstance(c, kind)
        assert law.log10[state] == pytest.approx(math.log10(c) - 300 * v / math.log(10) if c else -math.inf, rel=1e-12)


@given(families(most=7))
def test_exit_costs_are_the_growth_rates_of_exact_exit_times(family):
    found = RareChain(*family[:2])
    chains = [found.at(f"{power}*log(10)") for power in (40, 41)]
    for cycle in found.hierarchy().cycles:
        if outside := set(found.states) - cycle.members:
            before, after = (chain.hitting_times(outside) for chain in chains)
            for state in cycle.members:
                if cycle.exit_cost == math.inf:
                    assert after[state] == math.inf
                else:
                    assert_close(after[state] / before[state], 10**cycle.exit_cost, 1e-30)


def test_four_state_case():
    case = published("openspiel_ssd_4state")
    family = RareChain.from_sympy(case["input"]["P"], eps)
    expected = [tuple(map(Fraction, term)) for term in case["recomputed"]["leading_terms_coef_order"]]
    assert list(family.leading().values()) == expected
    assert list(family.limit().values()) == list(map(Fraction, case["published"]["limit"]))


def test_young_case():
    case = published("young1993_example3")
    family = RareChain({tuple(move.split("->")): cost for move, cost in case["published"]["resistances"].items()})
    assert family.limit()[case["published"]["stable"]] == 1
    assert [family.energies()[state] for state in ("h1", "h2", "h3")] == list(map(Fraction, case["recomputed"]["W"]))


def test_kandori_mailath_rob_case():
    case, N = published("kmr_sequential_N27"), 27

    def step(n):
        def reply(share):
            return sympy.Rational(1 + (share > Fraction(1, 3)) - (share < Fraction(1, 3)), 2)

        up = sympy.Rational(N - n, N) * (eps / 2 + (1 - eps) * reply(Fraction(n, N - 1)))
        down = sympy.Rational(n, N) * (eps / 2 + (1 - eps) * (1 - reply(Fraction(n - 1, N - 1))))
        return {n + 1: up, n - 1: down, n: 1 - up - down}

    family = RareChain.explore(0, step, eps)
    assert list(family.energies().values()) == case["recomputed"]["W"]
    assert family.limit()[case["published"]["stable_state"]] == 1
    assert list(family.at("log(100)").stationary().values()) == list(map(Fraction, case["recomputed"]["stationary"]))


def test_a_deep_hierarchy_needs_no_recursion():
    n = 3000
    costs = {(x, x + 1): 1 for x in range(n)} | {(x + 1, x): 0 for x in range(n)}
    family = RareChain(costs, {pair: Fraction(1, 2 if cost else 4) for pair, cost in costs.items()})
    assert family.leading()[n] == (2**n, n)


def test_logarithms_and_typed_floats_tie():
    for costs in (["log(2)", "log(5)", "log(10)"], [0.1, 0.2, 0.3]):
        family = RareChain({(0, 1): costs[0], (1, 2): costs[1], (2, 1): costs[2], (1, 0): 0}, "1/2")
        assert dict(family.limit()) == {0: Fraction(1, 2), 1: 0, 2: Fraction(1, 2)}
        assert family.energies().stable == {0, 2}
        assert isinstance(family.energies()[0], float) == isinstance(costs[0], float)


def test_rounding_breaks_no_tie_in_the_limit():
    assert dict(RareChain([[0, 0.1 + 0.2], [0.3, 0]]).limit()) == {0: 0.5, 1: 0.5}
    assert dict(RareChain([[0, 0.4], [0.3, 0]]).limit()) == {0: 1, 1: 0}


def test_a_beta_at_which_a_row_overflows_is_refused():
    family = RareChain({("a", "b"): 1, ("b", "a"): 1}, {("a", "b"): 1000, ("b", "a"): 10})
    for beta in (2.0, "log(999)", 6.90775):
        with pytest.raises(InputError, match=r"the least is 6\.90776"):
            family.at(beta)
    for beta in (family.least_beta, "log(1000)", math.log(1000)):
        assert float(family.at(beta).stationary()["a"]) == pytest.approx(1 / 101, rel=1e-13)


FULL = {"ab": 0, "ac": 0, "ad": 1, "ba": 0, "ca": 0, "cd": 2, "da": 1}


def full_rows(number):
    """The moves of cost 0 fill the rows of a, b and c."""
    prefactors = {"ab": Fraction(1, 3), "ac": Fraction(2, 3), "ad": 2, "ba": 1, "ca": 1, "cd": 1, "da": 1}
    return RareChain({tuple(move): V for move, V in FULL.items()}, {tuple(m): number(a) for m, a in prefactors.items()})


def test_moves_of_cost_0_that_fill_a_row_share_what_the_rare_ones_leave():
    family = full_rows(Fraction)
    chain = family.at("log(10)")
    assert [chain.probability("a", y) for y in "abcd"] == [0, Fraction(4, 15), Fraction(8, 15), Fraction(1, 5)]
    assert [chain.probability("c", y) for y in "abcd"] == [Fraction(99, 100), 0, 0, Fraction(1, 100)]
    with pytest.raises(InputError, match=r"the least is 0\.693148"):
        family.at("1/2")


@pytest.mark.parametrize("number", [Fraction, float, np.float32, lambda a: float(a) * (1 - 2**-52)])
def test_the_laws_of_full_rows_tend_to_the_limit(number):
    family = full_rows(number)
    assert family.least_beta == 0.693148
    law = family.at(40).stationary()
    for state, mass in family.limit().items():
        assert float(law[state]) == pytest.approx(float(mass), rel=1e-6 if number is np.float32 else 1e-13)


def test_costs_alone_give_a_chain_at_every_beta():
    family = RareChain({tuple(move): V for move, V in FULL.items()})
    assert family.least_beta == 0
    assert family.at(0).probability("a", "d") == Fraction(1, 3)


def test_a_long_family_says_what_rounding_its_entries_can_add():
    family = RareChain({(x + i, x + 1 - i): 1 + i for x in range(6000) for i in (0, 1)})
    assert "The entries were rounded" in family.at(0.01).stationary().to_text(1)


def test_formulas_name_their_least_beta():
    family = RareChain.from_sympy([["1 - 1000*eps", "1000*eps"], ["eps", "1 - eps"]])
    with pytest.raises(InputError, match=r"the least is 6\.90776"):
        family.at(2)


def test_a_single_state():
    assert RareChain([[0]]).leading()[0] == (1, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RareChain({(0, 1): -1, (1, 0): 1}), "from 0 to 1 is negative"),
        (lambda: RareChain({(0, 1): 1, (1, 0): 1}, {(0, 1): 1}), "no prefactor"),
        (lambda: RareChain({(0, 1): 0, (0, 2): 0}, 1), "sum to 2"),
        (lambda: RareChain({(0, 1): 0, (0, 2): 0}).limit(), "closed classes"),
        (lambda: RareChain({(0, 1): 1}).at(-1), "beta must be"),
    ],
)
def test_bad_families_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_prefactor_without_a_cost_is_refused():
    with pytest.raises(InputError, match="prefactor but no cost"):
        RareChain({(0, 1): 1, (1, 0): 1}, {(0, 1): 1, (1, 0): 1, (0, 2): 3})


def test_what_is_left_of_a_row_is_accurate_however_much_cancels():
    assert RareChain([[0, 1], [2, 0]]).at("1e-100").probability(0, 0) == pytest.approx(1e-100, rel=1e-14, abs=0)
    assert RareChain([[0, "log(3)"], [1, 0]], [[0, 3], [1, 0]]).at(1).probability(0, 0) == 0


def test_whole_roots_of_long_numbers_are_exact():
    root = (2**89 - 1) * (2**107 - 1)
    beta = sympy.log(root**2 * (2**127 - 1), evaluate=False) - sympy.log(2**127 - 1)
    assert RareChain({(0, 1): "1/2", (1, 0): 1}).at(beta).probability(0, 1) == Fraction(1, root)
    assert not RareChain({(0, 1): "1/3", (1, 0): 1}).at(beta).exact


def test_a_float_cost_gives_floats_at_every_beta():
    assert not RareChain({(0, 1): 1.5, (1, 0): 1}).at(0).exact


def test_irrational_and_symbolic_prefactors_survive_copies_and_other_processes():
    # Each process starts afresh, since one symbolic chain anywhere in it would hide the fault.
    make = """
import copy, pickle, sys, sympy
from markov import RareChain
a, eps = sympy.symbols("a eps")
irrational = RareChain({(0, 1): 1, (1, 0): 1}, {(0, 1): "sqrt(2)/2", (1, 0): 1})
symbolic = RareChain.from_sympy([[1 - a * eps, a * eps], [eps, 1 - eps]], eps)
pickle.dump(copy.deepcopy([irrational, irrational.limit(), symbolic]), sys.stdout.buffer)
"""
    relay = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    data = b""
    for script in (make, relay):
        data = subprocess.run([sys.executable, "-c", script], input=data, capture_output=True, check=True).stdout
    irrational, law, symbolic = pickle.loads(data)  # noqa: S301
    assert irrational.limit()[0] == law[0] == 2 / (2 + sympy.sqrt(2))
    assert symbolic.limit()[0] == 1 / (1 + sympy.Symbol("a"))
