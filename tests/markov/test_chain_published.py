import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy

from markov import Chain
from tests.markov.chains import assert_all_same, assert_same, build, completed, every_form
from tests.reference import published

EXAMPLES = Path(__file__).parents[2] / "examples" / "chains"
both = pytest.mark.parametrize("convert", [lambda chain: chain, Chain.to_float], ids=["exact", "float"])


def model(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))[name]


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        ("one_plus_one", "10505/512"),
        ("metropolis", "Spectral gap: 4.51212847"),  # exp(-80)/4
        ("moran", "r**4/(r**4 + r**3 + r**2 + r + 1)"),
        ("wright_fisher", "Mean frequency: 0.97"),
        ("kandori_mailath_rob", "0.873420096025"),
    ],
)
def test_examples_run(name, finding, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert finding in capsys.readouterr().out


@both
def test_kandori_mailath_rob(convert):
    chain = convert(model("kandori_mailath_rob")(27, Fraction(1, 3), Fraction(1, 100)))
    assert_all_same(chain.stationary(), map(Fraction, published("kmr_sequential_N27")["recomputed"]["stationary"]))


@every_form
def test_land_of_oz(form):
    case = published("land_of_oz")
    chain = build([list(map(Fraction, row)) for row in case["input"]["P"]], form)
    assert_all_same(chain.stationary(), map(Fraction, case["recomputed"]["stationary"]))
    for x, row in enumerate(case["recomputed"]["mean_first_passage"]):
        assert_all_same(chain.passage_times().row(x), map(Fraction, row))


@every_form
def test_knuth_yao_die(form):
    tosses = [(1, 2), (3, 4), (5, 6), (1, 7), (8, 9), (10, 11), (2, 12)]
    chain = build(completed(13, [(x, y, "1/2") for x, pair in enumerate(tosses) for y in pair]), form)
    case = published("knuth_yao_die")
    assert len(chain.transitions()) == case["input"]["transitions"]
    assert_all_same(chain.absorption_probabilities().row(0), map(Fraction, case["recomputed"]["faces"]))
    assert_same(chain.hitting_times(range(7, 13))[0], Fraction(case["recomputed"]["flips"]))


@every_form
@pytest.mark.parametrize("N", [20, 100])
def test_haddad_monmege(N, form):
    moves = [(N, N - 1, "7/10"), (N, N + 1, "3/10")]
    moves += [(x, y, "1/2") for x in range(1, 2 * N) if x != N for y in (N, x + (1 if x > N else -1))]
    chain, expected = build(completed(2 * N + 1, moves), form), published("haddad_monmege")["published"][str(N)]
    assert_same(chain.hitting_probabilities({0})[N], Fraction(expected["target"]))
    assert_same(chain.hitting_times({0, 2 * N})[N], int(expected["exp_steps"]))


@both
def test_moran_fixation(convert):
    hit = convert(model("moran")(10, Fraction(2))).hitting_probabilities({10})
    for i, expected in enumerate(published("moran_fixation")["recomputed"]["fixation"]):
        assert_same(hit[i], Fraction(expected))


def test_moran_fixation_as_a_formula():
    r = sympy.Symbol("r", positive=True)
    hit = model("moran")(6, r).hitting_probabilities({6})
    assert all(sympy.cancel(hit[i] - (1 - r**-i) / (1 - r**-6)) == 0 for i in range(7))


@both
@pytest.mark.parametrize("n", [3, 4, 5, 6])
def test_one_plus_one_on_leading_ones(n, convert):
    chain = convert(model("one_plus_one")(n))
    runtime = chain.law("uniform").expectation(chain.hitting_times("optimum"))
    assert_same(runtime, Fraction(published("one_plus_one_leadingones")["recomputed"][str(n)]))


def test_metropolis_has_the_gibbs_law():
    energy = np.array([0, 2, 5, 3, 1, 4])
    chain = model("metropolis")(energy, 100)
    assert chain.is_reversible()
    assert_all_same(chain.stationary(), np.exp(-100.0 * energy))


def test_neutral_wright_fisher_fixes_in_proportion():
    chain = model("wright_fisher")(6, Fraction(0), Fraction(1, 10**9))
    assert chain.stationary().expectation(lambda i: i) == 3
    assert_same(chain.committor({0}, {6})[1], 1 / 6, 1e-6)
