"""One suite for every number system, against Python's fractions. A new domain gets a line in `DOMAINS`."""

import copy
import pickle
from fractions import Fraction

import numpy as np
import pytest
from sympy import Symbol

from markov import Chain
from markov.analysis import hitting, passage, stationary
from markov.analysis.structure import Structure
from markov.domains import (
    BALLS,
    EXPRESSIONS,
    FLOATS,
    LONG_FLOATS,
    RATIONALS,
    WIDE,
    ElementDomain,
    FloatArray,
    Leading,
    LeadingTerm,
    RationalFunctions,
    concatenate,
    side_by_side,
)
from markov.elimination import censor, product, solve, solve_left, stationary_vector
from markov.elimination.storage import as_sparse, dense, entry, normalized
from markov.elimination.systems import solve_rows
from tests.markov.chains import assert_same, fundamental, random_matrix


class Fractions(ElementDomain):
    """All that a new number system needs."""

    trust = "Exact."
    exact = subtracts = True

    def element(self, number):
        return Fraction(int(number.numerator), int(number.denominator))

    def value(self, element):
        return element


DOMAINS = {
    "floats": FLOATS,
    "wide floats": WIDE,
    "long floats": LONG_FLOATS,
    "balls": BALLS,
    "rationals": RATIONALS,
    "rational functions": RationalFunctions((Symbol("p"),)),
    "expressions": EXPRESSIONS,
    "leading terms": Leading(RATIONALS),
    "leading terms in floats": Leading(LONG_FLOATS),
    "a new one": Fractions(),
}
LAYOUTS = pytest.mark.parametrize("layout", [dense, as_sparse])

A = np.array([[Fraction(1, 3), Fraction(0), Fraction(5)], [Fraction(7, 2), Fraction(10**30), Fraction(0)]])
B = np.array([[Fraction(2, 7), Fraction(1, 10**20), Fraction(3)]])


@pytest.fixture(params=DOMAINS)
def domain(request):
    return DOMAINS[request.param]


def make(domain, numbers):
    return FloatArray(np.array(numbers, dtype=float)) if domain is FLOATS else domain.of(numbers)


def assert_holds(values, expected, domain):
    values, expected = dense(values), np.asarray(expected, dtype=object)
    assert values.shape == expected.shape
    assert values.domain == domain or (domain is FLOATS and values.domain is WIDE)
    assert np.array_equal(values.positive(), expected != 0)
    for index in np.ndindex(expected.shape):
        value = values.item(index)
        value = value.c if isinstance(value, LeadingTerm) else value
        assert isinstance(value, Fraction) == domain.exact
        assert_same(value, expected[index])


def test_constants(domain):
    mask = np.arange(60).reshape(6, 10) % 3 == 0
    assert_holds(domain.zeros((2, 1)), [[0], [0]], domain)
    assert_holds(domain.ones(2), [1, 1], domain)
    assert_holds(domain.indicator(mask), mask.astype(int), domain)
    assert_holds(domain.of(mask * 7), mask * 7, domain)
    assert_holds(domain.of([3**100, Fraction(1, 3)]), [3**100, Fraction(1, 3)], domain)
    assert_holds(domain.of(RATIONALS.of(A)), A, domain)
    assert domain.trust


def test_arithmetic_broadcasts_and_takes_plain_numbers(domain):
    a, b, counts = make(domain, A), make(domain, B), np.array([1, 2, 3])
    assert_holds((a + b) * a / b, (A + B) * A / B, domain)
    assert_holds(2 * a / 3 + Fraction(1, 2), 2 * A / 3 + Fraction(1, 2), domain)
    assert_holds(counts * a + 1 / b, counts * A + 1 / B, domain)
    assert_holds(a[0, 0] * a[1, 0], A[0, 0] * A[1, 0], domain)


def test_only_some_domains_subtract(domain):
    a, b = make(domain, A), make(domain, B)
    if domain.subtracts:
        assert_holds(a + b - b, A, domain)
    else:
        with pytest.raises(TypeError, match="would lose digits"):
            a - b


def test_sums(domain):
    a = make(domain, A)
    assert_holds(a.sum(), A.sum(), domain)
    assert_holds(a.sum(1), A.sum(1), domain)
    assert_holds(a[:, :0].sum(1), [0, 0], domain)
    assert_holds(a[0].sum_by(np.array([2, 0, 2]), 4), [0, 0, A[0].sum(), 0], domain)
    assert_holds(a[0, :0].sum_by(np.zeros(0, dtype=int), 1), [0], domain)


def test_rearranging(domain):
    a, b = make(domain, A), make(domain, B)
    changed = a.copy()
    changed[0], changed[1, 2] = b[0], b[0, 0]
    assert_holds(changed, [B[0], [*A[1, :2], B[0, 0]]], domain)
    assert_holds(a.T.reshape(-1), A.T.ravel(), domain)
    assert_holds(concatenate([a, b]), np.concatenate([A, B]), domain)
    assert_holds(side_by_side([a, a[:, 0]]), np.column_stack([A, A[:, 0]]), domain)
    assert_holds(as_sparse(a).T, A.T, domain)
    assert entry(as_sparse(a), 0, 1) == a.item((0, 1))


def test_comparing(domain):
    a = make(domain, A)
    assert np.array_equal(domain.differ(a, a * 2, 1e-10), A != 0)


@pytest.mark.parametrize("name", ["floats", "wide floats", "rationals", "rational functions", "leading terms"])
def test_a_copy_in_another_process_has_the_same_domain(name):
    a = make(DOMAINS[name], A)
    for other in (copy.deepcopy(a), pickle.loads(pickle.dumps(a))):  # noqa: S301
        assert_holds(other + a, 2 * A, DOMAINS[name])


def test_domains_are_not_mixed_unasked():
    with pytest.raises(TypeError, match="Rationals cannot be mixed with other Balls"):
        RATIONALS.ones(1) + BALLS.ones(1)
    with pytest.raises(TypeError, match="plain floats hold only plain floats"):
        FloatArray(np.ones(1))[0] = WIDE.ones(1)


@LAYOUTS
def test_products(domain, layout):
    P = np.array(random_matrix(1, orders=20))
    matrix = make(domain, P)
    assert_holds(product(layout(matrix), layout(matrix)), P @ P, domain)
    assert_holds(product(matrix[0], layout(matrix)), P[0] @ P, domain)
    assert_holds(product(layout(matrix), matrix[:, :2]), P @ P[:, :2], domain)
    assert_holds(normalized(layout(matrix * 3)), P, domain)


@LAYOUTS
@pytest.mark.parametrize("seed", range(3))
def test_the_elimination(domain, layout, seed):
    P, inner, kept = (
        np.array(random_matrix(seed, orders=20, irreducible=True)),
        np.array([4, 0, 3]),
        np.array([1, 2, 5]),
    )
    matrix, N = layout(make(domain, P)), fundamental(P, inner)
    assert_holds(solve(matrix, inner, make(domain, A.T)), N @ A.T, domain)
    assert_holds(solve_left(matrix, inner, make(domain, A)), A @ N, domain)
    assert_holds(solve_rows.dispatch(object)(domain, matrix, inner, domain.of(A), True), A @ N, domain)
    visits = np.append(1, P[0, 1:] @ fundamental(P, range(1, 6)))
    assert_holds(stationary_vector(matrix), visits / visits.sum(), domain)
    watched = P[np.ix_(kept, kept)] + P[np.ix_(kept, inner)] @ N @ P[np.ix_(inner, kept)]
    assert_holds(censor(matrix, kept), watched, domain)


@LAYOUTS
@pytest.mark.parametrize("seed", range(3))
def test_the_analyses_that_only_eliminate(domain, layout, seed):
    P = random_matrix(seed, orders=20, density=0.25)
    matrix, chain = layout(make(domain, P)), Chain(P)
    structure = Structure(matrix)
    targets = structure.mask(np.array([2]))
    hit, miss = hitting.probabilities(matrix, structure, targets)
    assert_holds(hit, chain.hitting_probabilities({2}), domain)
    assert_holds(miss, 1 - np.asarray(chain.hitting_probabilities({2})), domain)
    assert_holds(stationary.class_laws(matrix, structure), sum(map(np.asarray, chain.stationary_laws())), domain)
    times, infinite = passage.passage_times(matrix, structure)
    assert_holds(times, np.where(infinite, 0, np.asarray(chain.passage_times())), domain)
    times, infinite = hitting.mean_times(matrix, structure, targets)
    assert_holds(times, np.where(infinite, 0, np.asarray(chain.hitting_times({2}))), domain)
