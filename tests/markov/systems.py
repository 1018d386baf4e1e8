"""Random chains whose entries are exact in every number system, and the comparison of wide floats with rationals."""

import numpy as np
from flint import fmpq

from markov.domains import RATIONALS, FloatArray, Wide
from markov.elimination.storage import Sparse, dense


def random_rates(seed, n, density=1.0, octaves=0):
    """An irreducible `Wide` matrix of 6-bit mantissas, spread over `octaves` powers of two."""
    random = np.random.default_rng(seed)
    present = random.random((n, n)) < density
    cycle = random.permutation(n)
    present[cycle, np.roll(cycle, 1)] = True
    return Wide.scaled(present * random.integers(32, 64, (n, n)), -6 - random.integers(0, octaves + 1, (n, n)))


def stored(values):
    """A NumPy array of floats or of `fmpq`, with its domain."""
    return RATIONALS.wrap(values) if values.dtype == object else FloatArray(values)


def birth_death(up, down):
    n = len(up) + 1
    low = np.arange(n - 1)
    return Sparse.from_entries(np.r_[low, low + 1], np.r_[low + 1, low], stored(np.concatenate([up, down])), (n, n))


def rational(values):
    """The same numbers as `fmpq`."""
    wide = Wide.of(values)
    convert = np.frompyfunc(lambda m, e: fmpq(int(m * 2**53)) * fmpq(2) ** (int(e) - 53) if m else fmpq(0), 2, 1)
    return RATIONALS.wrap(convert(wide.mantissa, wide.exponent))


def same(a, b):
    """Whether two exact matrices are equal."""
    return a.shape == b.shape and (dense(a).raw == dense(b).raw).all()


def assert_accurate(values, expected, tolerance=1e-12):
    """Zeros are the same, and every other entry has a small relative error."""
    values, expected = dense(values), Wide.of(dense(expected))
    assert isinstance(values, Wide)
    assert values.shape == expected.shape
    positive = expected.mantissa > 0
    assert np.array_equal(values.mantissa != 0, positive)
    assert np.abs((values[positive] / expected[positive]).to_floats() - 1).max(initial=0) <= tolerance
