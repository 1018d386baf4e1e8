"""Leading terms from the elimination, against the lowest powers of the exact formulas in eps = exp(-beta)."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy

from markov.analysis import hitting
from markov.analysis.structure import Structure
from markov.domains import RATIONALS, WIDE, Leading, into_field
from markov.elimination import stationary_vector
from markov.elimination.storage import as_sparse
from tests.markov.chains import assert_same
from trees.logsum import log

EPS = sympy.Symbol("eps")


def lowest_term(formula):
    if formula == 0:
        return 0, math.inf
    top, bottom = (sympy.Poly(part, EPS).terms()[-1] for part in sympy.fraction(sympy.together(formula)))
    return Fraction(str(top[1] / bottom[1])), top[0][0] - bottom[0][0]


def quantities(P):
    structure = Structure(P)
    first, last = structure.mask(np.array([0])), structure.mask(np.array([5]))
    committor, complement = hitting.probabilities(P, structure, last, first)
    return [stationary_vector(P), hitting.mean_times(P, structure, last)[0], committor, complement]


@pytest.mark.parametrize("seed", range(12))
def test_laws_times_and_committors_of_families_full_of_ties(seed):
    random = np.random.default_rng(seed)
    c = random.integers(1, 5, (6, 6)) * ((random.random((6, 6)) < 0.4) | np.roll(np.eye(6, dtype=bool), 1, 1))
    v = random.integers(0, 3, (6, 6))
    formulas = into_field([int(a) * EPS ** int(b) for a, b in zip(c.flat, v.flat, strict=True)]).reshape((6, 6))
    exact, floats = Leading(RATIONALS).terms(c, v), Leading.over(WIDE.of(c)).terms(WIDE.of(c), v)
    for whole, terms, rounded in zip(*map(quantities, (formulas, as_sparse(exact), floats)), strict=True):
        for x in range(6):
            assert terms.item(x) == lowest_term(whole.item(x))
            assert rounded.item(x).v == terms.item(x).v
            assert_same(rounded.item(x).c, terms.item(x).c)


def test_logarithms_tie_exactly():
    domain = Leading(RATIONALS)
    a, b, c = domain.terms([1, 1, 5], [log(2), log(3), log(6)])
    assert (a * b + c).item() == (6, sympy.log(6))


def test_prefactors_may_be_formulas_or_below_the_float_range():
    prefactors = into_field([EPS, 1 - EPS])
    assert Leading.over(prefactors).terms(prefactors, [2, 2]).sum().item() == (1, 2)
    tiny = WIDE.of([1e-300])
    terms = Leading.over(tiny).terms(tiny, [1])
    assert_same((terms * terms).item(0).c, Fraction(1, 10**600))


def test_terms_come_apart_again():
    domain = Leading(RATIONALS)
    c, v = domain.parts(domain.terms([2, 0, 3], [Fraction(1, 2), 1, math.inf]))
    assert (c.raw.tolist(), v.tolist()) == ([2, 0, 0], [Fraction(1, 2), math.inf, math.inf])


def test_a_rounded_cost_is_refused():
    with pytest.raises(TypeError, match="exact cost"):
        Leading(RATIONALS).terms([1], [0.1])
