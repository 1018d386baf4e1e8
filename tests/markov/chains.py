"""Random exact chains, their other forms, and plain linear algebra in rationals to check against."""

import math
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from markov import Chain

FORMS = ["exact dense", "exact sparse", "float dense", "float sparse"]
every_form = pytest.mark.parametrize("form", FORMS)


def completed(size, moves):
    """The matrix with the given moves, and the rest of each row on its diagonal."""
    P = [[Fraction(0)] * size for _ in range(size)]
    for x, y, p in moves:
        P[x][y] += Fraction(p)
    for x, row in enumerate(P):
        row[x] += 1 - sum(row)
    return P


def build(P, form, kind=Chain):
    moves = {(x, y): p for x, row in enumerate(P) for y, p in enumerate(row) if p}
    chain = kind(P) if "dense" in form else kind(moves, states=range(len(P)))
    return chain if "exact" in form else chain.to_float()


def random_matrix(seed, size=6, orders=600, density=0.4, irreducible=False):
    """Entries between 10^-orders and 1, on the diagonal as well."""
    rng = random.Random(seed)
    P = []
    for x in range(size):
        targets = {y for y in range(size) if rng.random() < density} | ({(x + 1) % size} if irreducible else set())
        row = [Fraction(0)] * size
        for y in targets or {x}:
            row[y] = Fraction(rng.randint(1, 9), 10 ** rng.choice([0, rng.randint(0, orders)]))
        P.append([weight / sum(row) for weight in row])
    return P


def flint_matrix(rows):
    return fmpq_mat([[fmpq(Fraction(p).numerator, Fraction(p).denominator) for p in row] for row in rows])


def fractions(matrix):
    return np.array([[Fraction(int(p.p), int(p.q)) for p in row] for row in matrix.tolist()])


def fundamental(P, inner):
    """(I - P)^-1 on `inner`."""
    return fractions(flint_matrix([[(x == y) - P[x][y] for y in inner] for x in inner]).inv())


def power(P, t):
    return fractions(flint_matrix(P) ** t)


def precise(value):
    return mpmath.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else mpmath.mpf(value)


def assert_same(value, expected, tolerance=1e-12):
    """Equal if both are exact, and else within the relative `tolerance` at any magnitude."""
    if expected == math.inf or (isinstance(value, Fraction) and isinstance(expected, Fraction | int)):
        assert value == expected
    else:
        value, expected = precise(value), precise(expected)
        assert abs(value - expected) <= tolerance * abs(expected), f"{value} is not {expected}"


def assert_all_same(result, expected, tolerance=1e-12):
    for state, value in zip(result, expected, strict=True):
        assert_same(result.precise(state), value, tolerance)


def near(value, rel=1e-12):
    return pytest.approx(float(value), rel=rel, abs=0)


def random_case(seed):
    """A small matrix, a start law and some targets."""
    rng = random.Random(seed)
    size = rng.randint(1, 6)

    def law():
        weights = [rng.choice([0, 0, 1, 2, 4]) for _ in range(size)]
        weights[rng.randrange(size)] += 1
        return [Fraction(weight, sum(weights)) for weight in weights]

    return [law() for _ in range(size)], law(), set(rng.sample(range(size), min(size, rng.randint(1, 2))))
