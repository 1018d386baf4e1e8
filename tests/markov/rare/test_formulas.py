import math
from fractions import Fraction

import pytest
from sympy import E, Float, Matrix, Max, Min, Rational, S, cos, cosh, erfc, exp, log, simplify, sqrt, symbols, tanh

from markov.rare import RareChain
from trees.common.errors import InputError, TooLargeError

eps, beta, b, p = symbols("eps beta b p")


def two_states(up, down=S.Half):
    return Matrix([[1 - up, up], [down, 1 - down]])


@pytest.mark.parametrize(
    ("entry", "c", "v"),
    [
        (eps**2 / 3, Rational(1, 3), 2),
        (eps ** (1 / 2), 1, Rational(1, 2)),
        (eps ** (1 / 3), 1, Rational(1, 3)),
        (exp(-3 * beta), 1, 3),
        (eps * exp(1 - beta), E, 2),
        (2**-beta, 1, log(2)),
        (1 / (1 + exp(2 * beta)), 1, 2),
        (exp(beta) / (exp(beta) + exp(3 * beta)), 1, 2),
        (1 - (1 - eps) ** 30, 30, 1),
        (1 - (1 - eps) ** 3 - 3 * eps * (1 - eps) ** 2, 3, 2),
        (1 - 1 / (1 + 3**-beta), 1, log(3)),
        (1 - exp(-eps), 1, 1),
        (log(1 + eps**2), 1, 2),
        (sqrt(1 + eps) - 1, Rational(1, 2), 1),
        (sqrt(eps / 2), sqrt(2) / 2, Rational(1, 2)),
        (eps / 2 + exp(-1 / eps), Rational(1, 2), 1),
        (eps / cosh(beta), 2, 2),
        (eps * (1 - tanh(beta)), 2, 3),
        (Min(1, 2 * eps), 2, 1),
        (Max(eps**2, Min(eps / 3, S.Half)), Rational(1, 3), 1),
        (abs(eps**2 - eps), 1, 1),
        (eps**0.1 * eps**0.2, 1, Rational(3, 10)),
    ],
)
def test_entries_have_their_leading_terms(entry, c, v):
    family = RareChain.from_sympy(two_states(entry), eps)
    assert family.leading()[1] == (2 * c, v)
    if not entry.has(exp(-1 / eps)):
        expected = math.log10(2 * c) - 1000 * float(v) / math.log(10)
        assert family.at(1000).stationary().log10[1] == pytest.approx(expected, rel=1e-13)


def test_the_symbol_may_be_beta():
    assert RareChain.from_sympy(two_states(exp(-3 * beta)), beta).leading()[1] == (2, 3)
    assert RareChain.from_sympy(two_states(exp(-3 * b)), beta=b).leading()[1] == (2, 3)
    assert RareChain.from_sympy(two_states(b**3), b).leading()[1] == (2, 3)


def test_other_symbols_are_parameters():
    limit = RareChain.from_sympy(two_states(p * eps, eps), eps).limit()
    assert simplify(limit[1] - p / (1 + p)) == 0


def test_float_factors_give_floats():
    matrix = Matrix([[1 - 0.1 * eps - 0.2 * eps, 0.1 * eps, 0.2 * eps], [eps, 1 - eps, 0], [1, 0, 0]])
    limit = RareChain.from_sympy(matrix, eps).limit()
    assert isinstance(limit[1], float)
    assert limit[1] == pytest.approx(1 / 11, rel=1e-14)


def test_rational_entries_stay_exact():
    family = RareChain.from_sympy(two_states(sqrt(eps), eps), eps)
    assert family.at(log(4)).probability(0, 1) == Fraction(1, 2)
    assert family.at(0).probability(0, 0) == 0
    assert family.at(0.0).probability(0, 0) == 0
    assert RareChain.from_sympy(two_states(2**-beta), beta).at(3).probability(0, 1) == Fraction(1, 8)
    assert not family.at(1).exact


@pytest.mark.parametrize(
    ("matrix", "symbol", "message"),
    [
        (Matrix([[1, eps], [1, 0]]), eps, r"row of 0 sums to eps \+ 1"),
        (two_states(eps).T, eps, "transpose"),
        (two_states(-eps), eps, "from 0 to 1 is not positive"),
        (two_states(1 / eps), eps, "not positive|without bound"),
        (two_states(beta * exp(-beta)), beta, "does not behave like"),
        (two_states(exp(-1 / eps)), eps, "does not behave like"),
        (two_states(exp(-3 * b)), b, "beta=b"),
        (two_states(p), eps, "stands in no entry"),
        (two_states(eps**p), eps, "order of"),
    ],
)
def test_bad_matrices_are_refused(matrix, symbol, message):
    with pytest.raises(InputError, match=message):
        RareChain.from_sympy(matrix, symbol)


def test_an_entry_that_is_negative_at_small_beta_is_named():
    with pytest.raises(InputError, match=r"from 0 to 0.*larger beta"):
        RareChain.from_sympy(two_states(3 * eps), eps).at(1)


@pytest.mark.parametrize("entry", [beta * exp(-beta), exp(-beta) / (1 + beta), erfc(beta)])
def test_a_growing_beta_is_not_taken_for_a_constant(entry):
    with pytest.raises(InputError, match="does not behave like"):
        RareChain.from_sympy(two_states(entry, eps), eps)


def test_beside_eps_a_factor_named_beta_is_a_constant():
    limit = RareChain.from_sympy(two_states(beta * eps, eps), eps).limit()
    assert simplify(limit[1] - beta / (1 + beta)) == 0


def test_metropolis_with_float_energies_has_the_gibbs_law():
    energy = [0.1, 0.3, 0.7, 0.4, 0.1]
    moves = {
        (x, y): Min(1, exp(-beta * (energy[y] - energy[x]))) / 2 for x in range(5) for y in (x - 1, x + 1) if 0 <= y < 5
    }
    stays = {(x, x): 1 - sum(move for (source, _), move in moves.items() if source == x) for x in range(5)}
    family = RareChain.from_sympy(moves | stays)
    assert list(family.leading().values()) == [(Fraction(1, 2), Fraction(k, 10)) for k in (0, 2, 6, 3, 0)]
    law = family.at(3).stationary()
    assert law[2] / law[0] == pytest.approx(math.exp(-1.8), rel=1e-13)


def test_an_entry_that_vanishes_only_for_small_eps_is_kept_in_the_chain():
    family = RareChain.from_sympy(two_states(Max(0, eps - S.Half)), eps)
    assert family.leading()[1] == (0, math.inf)
    assert family.at("log(4/3)").probability(0, 1) == Fraction(1, 4)
    assert family.at(5).stationary()[1] == 0
    with pytest.raises(InputError, match="which branch"):
        RareChain.from_sympy(two_states(Min(p * eps, eps)), eps)


def test_a_constant_named_eps_is_not_the_small_parameter():
    constant = symbols("eps", positive=True)
    assert RareChain.from_sympy(two_states(constant * exp(-3 * beta)), beta).leading()[1] == (2 * constant, 3)


def test_the_formulas_give_the_family_back():
    family = RareChain.from_sympy(two_states(exp(-3 * beta) / 2), states="ab")
    assert family.formulas["a", "b"] == eps**3 / 2
    assert RareChain.from_sympy(family.formulas).leading() == family.leading()
    assert RareChain([[0, 1], [1, 0]]).formulas is None
    with pytest.raises(TooLargeError, match="at most"):
        family.at("1e99999")


def test_an_irrational_power_may_stand_outside_the_leading_term():
    family = RareChain.from_sympy(two_states(eps * exp(-(eps ** sqrt(2)))), eps)
    assert family.at(1).probability(0, 1) == pytest.approx(math.exp(-1 - math.exp(-math.sqrt(2))), rel=1e-14)


def nested(function, depth, formula):
    for _ in range(depth):
        formula = function(formula)
    return formula


@pytest.mark.parametrize(
    "formula",
    [
        nested(tanh, 8, eps / 3),
        nested(lambda f: log(1 + f / 2), 12, eps**2),
        nested(lambda f: 1 - exp(-f), 8, sqrt(eps) / 5),
        nested(lambda f: 1 - cos(f), 4, eps),
        nested(lambda f: tanh(f + eps) / 4, 5, eps),
        log(2) - log(1 + cos(tanh(eps))),
    ],
)
def test_nested_functions_have_the_term_that_their_values_show(formula):
    c, v = RareChain.from_sympy([[0, 1], [formula, 1 - formula]], eps).leading()[0]
    small = Rational(1, 10**30)
    value = formula.xreplace({eps: Float(small, 600)})
    assert float(value / small ** Rational(v)) == pytest.approx(float(c), rel=1e-12, abs=0)


def test_deep_functions_that_cancel_are_refused():
    formula = eps - nested(tanh, 5, eps)
    with pytest.raises(TooLargeError, match="nested more than 3 deep"):
        RareChain.from_sympy([[0, 1], [formula, 1 - formula]], eps)
