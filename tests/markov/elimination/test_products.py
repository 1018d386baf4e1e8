import itertools

import numpy as np
import pytest
from sympy import Symbol

from markov.domains import FloatArray, Wide, into_field
from markov.elimination import product
from markov.elimination.storage import Sparse, as_sparse, dense
from tests.markov.systems import assert_accurate, rational

LAYOUTS = list(itertools.product([dense, as_sparse], repeat=2))


def random_matrix(seed, shape, density, octaves):
    random = np.random.default_rng(seed)
    return Wide.scaled(random.random(shape) * (random.random(shape) < density), -random.integers(0, octaves + 1, shape))


def by_definition(A, B):
    return sum((A[:, k : k + 1] * B[k : k + 1] for k in range(len(B))), Wide.zeros((len(A), B.shape[1])))


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 5, 2), (1, 70, 90), (90, 70, 1), (61, 131, 270)])
@pytest.mark.parametrize("density", [0, 0.03, 1])
@pytest.mark.parametrize("octaves", [0, 1000, 30_000])
def test_float_products_are_accurate_in_every_entry(shape, density, octaves):
    A, B = random_matrix(1, shape[:2], density, octaves), random_matrix(2, shape[1:], density, octaves)
    expected = by_definition(A, B)
    pairs = [(A, B)]
    if octaves <= 1000:
        pairs = itertools.product([A, FloatArray(A.to_floats())], [B, FloatArray(B.to_floats())])
    for (left, right), (first, second) in itertools.product(pairs, LAYOUTS):
        result = product(first(left), second(right))
        assert isinstance(result, Sparse) == (first is second is as_sparse)
        assert_accurate(result, expected)


@pytest.mark.parametrize(("first", "second"), LAYOUTS)
def test_exact_products(first, second):
    A, B = rational(random_matrix(3, (6, 7), 0.4, 5)), rational(random_matrix(4, (7, 5), 0.4, 5))
    assert (dense(product(first(A), second(B))).raw == A.raw @ B.raw).all()
    assert (product(A[2], second(B)).raw == A.raw[2] @ B.raw).all()
    assert (product(first(A), B[:, 1]).raw == A.raw @ B.raw[:, 1]).all()


@pytest.mark.parametrize(("first", "second"), LAYOUTS)
def test_products_of_formulas(first, second):
    p = Symbol("p")
    A = into_field([p, 1 - p, 0, 0]).reshape((2, 2))
    assert dense(product(first(A), second(A))).export().tolist() == [[p**2, p - p**2], [0, 0]]


def test_large_floats_neither_overflow_nor_magnify_a_lost_entry():
    huge = FloatArray(np.full((60, 60), 1e300))
    assert_accurate(product(huge, huge), Wide.of(huge) * 1e300 * 60)
    A = Wide.scaled(np.ones((60, 60)), np.where(np.arange(60) == 0, 0, -1100))
    huge.raw[0] = 1e-100
    assert_accurate(product(A, huge), by_definition(A, Wide.of(huge)))


def test_a_million_equal_terms_do_not_pile_up_rounding_errors():
    n = 10**6
    ones = FloatArray(np.ones(n))
    tenths, nothing = FloatArray(np.full(n, 0.1)), np.zeros(n, dtype=int)
    column = Sparse(np.arange(n + 1), nothing, tenths, (n, 1))
    assert_accurate(product(ones, column), [1e5], 1e-15)
    assert_accurate(product(column.T, ones), [1e5], 1e-15)
    assert_accurate(product(ones, FloatArray(np.full((n, 3), 0.1))), [1e5] * 3)
    assert_accurate(Wide.of(tenths.sum_by(nothing, 1)), [1e5], 1e-15)
