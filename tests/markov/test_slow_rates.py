"""Slow rates and quasi-stationary laws, against mpmath's eigenvectors at several hundred digits and known spectra."""

import math
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from markov import Chain, ContinuousChain
from tests.markov.chains import assert_all_same, assert_same, build, completed, every_form, precise, random_matrix
from trees.common.errors import InputError


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(750):
        yield


def metropolis(seed, size, decades, levels):
    """On a ring with chords. With few `levels`, many energies tie."""
    rng = random.Random(seed)
    energy = [rng.randrange(levels) for _ in range(size)]
    pairs = {(x, (x + 1) % size) for x in range(size)} | {tuple(rng.sample(range(size), 2)) for _ in range(3)}
    pairs |= {pair[::-1] for pair in pairs}
    return completed(size, [(x, y, Fraction(1, 6 * 10 ** (decades * max(energy[y] - energy[x], 0)))) for x, y in pairs])


def true_rates(P):
    H = mpmath.matrix([[-mpmath.sqrt(precise(P[x][y] * P[y][x])) for y in range(len(P))] for x in range(len(P))])
    return sorted(mpmath.eigsy(H + mpmath.eye(len(P)), eigvals_only=True))[1:]


@pytest.mark.parametrize(("decades", "levels"), [(0, 1), (1, 60), (7, 30), (30, 3), (200, 4)])
@pytest.mark.parametrize("seed", range(2))
def test_every_rate_has_its_digits(seed, decades, levels):
    P = metropolis(seed, 12, decades, levels)
    expected = true_rates(P)
    rates = ContinuousChain([[p if x != y else 0 for y, p in enumerate(row)] for x, row in enumerate(P)])
    for chain in build(P, "float dense"), build(P, "exact sparse"), rates.to_float():
        for k in (2, 11):
            for found, rate in zip(chain.slow_rates(k), expected[:k], strict=True):
                assert_same(found, rate)
        assert_same(chain.spectral_gap(), expected[0])


def test_multiplicities_near_1e_minus_60_on_a_large_product():
    """The rates of independent switches add up."""
    switches = [1e-60] * 3 + [3e-60, 1e-200, 1.0, 1.0, 1e-5]
    moves = {(x, x ^ 1 << k): r * (3 if x >> k & 1 else 1) / 4 for x in range(256) for k, r in enumerate(switches)}
    expected = sorted(sum(r for k, r in enumerate(switches) if x >> k & 1) for x in range(1, 256))
    assert ContinuousChain(moves).slow_rates(255) == pytest.approx(expected, rel=1e-12, abs=0)


def test_a_long_path():
    size = 400
    chain = ContinuousChain({(x + a, x + 1 - a): 1.0 for x in range(size - 1) for a in (0, 1)})
    expected = 4 * np.sin(np.arange(1, size) * math.pi / (2 * size)) ** 2
    for k in (5, size - 1):
        assert chain.slow_rates(k) == pytest.approx(expected[:k], rel=1e-12, abs=0)


def test_rational_rates_classes_and_refusals():
    ehrenfest = Chain.explore(0, lambda x: {x + 1: Fraction(6 - x, 6), x - 1: Fraction(x, 6)})
    assert ehrenfest.slow_rates(6) == tuple(Fraction(k, 3) for k in range(1, 7))
    apart = ContinuousChain({(0, 1): 1.0, (1, 0): 2.0, (2, 3): 1e-9, (3, 2): 1e-9}, states=range(5))
    assert apart.slow_rates(2) == pytest.approx([2e-9, 3], rel=1e-13)
    with pytest.raises(InputError, match="has 2 non-zero rates"):
        apart.slow_rates(3)
    for P in [[0, 0.75, 0.25], [0.25, 0, 0.75], [0.75, 0.25, 0]], [[0.5, 0.5], [0, 1]]:
        with pytest.raises(InputError, match="needs a reversible chain"):
            Chain(P).slow_rates(1)


def moran(N):
    return completed(N + 1, [(x, x + d, Fraction(x * (N - x), N * N)) for x in range(1, N) for d in (-1, 1)])


@every_form
def test_the_neutral_moran_model(form):
    N = 30
    chain = build(moran(N), form)
    assert_same(chain.conditional_hitting_times({N})[1], N * (N - 1))
    law = chain.quasi_stationary(range(1, N))
    assert law.exact == chain.exact
    assert_all_same(law, [0, *[Fraction(1, N - 1)] * (N - 1), 0])
    assert_same(law.rate, Fraction(2, N * N))


def true_law(P, subset):
    A = mpmath.matrix([[precise((x == y) - Fraction(P[x][y])) for y in subset] for x in subset])
    values, vectors = mpmath.eig(A.T)
    k = min(range(len(subset)), key=lambda k: values[k].real)
    law = dict(zip(subset, vectors[:, k] / sum(vectors[:, k]), strict=True))
    return values[k].real, [law[x].real if abs(law.get(x, 0)) > mpmath.mpf("1e-500") else 0 for x in range(len(P))]


@pytest.mark.parametrize("seed", [0, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11])
def test_quasi_stationary_laws_of_stiff_chains(seed):
    P = random_matrix(seed, size=7, orders=60, density=0.3, irreducible=True)
    rate, expected = true_law(P, range(6))
    for form in "exact dense", "float sparse":
        law = build(P, form).quasi_stationary(range(6))
        assert_same(law.rate, rate)
        assert_all_same(law, expected)


def test_two_wells_that_hardly_communicate_share_by_their_tiny_difference():
    link = Fraction(1, 10**40)
    P = completed(3, [(0, 1, link), (1, 0, link), (0, 2, "1/3"), (1, 2, Fraction(1, 3) + link)])
    assert_all_same(Chain(P).quasi_stationary({0, 1}), true_law(P, [0, 1])[1])


def test_a_large_subset():
    N = 1200
    rates = {(x, x + d): float(x * (N - x)) for x in range(1, N) for d in (-1, 1)}
    law = ContinuousChain(rates).quasi_stationary(range(1, N))
    assert_same(law.rate, 2)
    assert np.asarray(law)[: N - 1] == pytest.approx(1 / (N - 1), rel=1e-12, abs=0)
    deep = ContinuousChain.explore(1, lambda x: {x + 1: 1.0 * (x < 1500), x - 1: 0.25 if x < 100 else 4.0} if x else {})
    law = deep.quasi_stationary(range(1, 1501))
    assert_same(law.rate * deep.hitting_times({0})[99], 1)


@pytest.mark.parametrize("number", [Fraction, float])
def test_subsets_of_several_classes(number):
    def law(rates, subset):
        return ContinuousChain({move: number(rate) for move, rate in rates.items()}).quasi_stationary(subset)

    assert_all_same(law({(0, 1): 1, (1, 2): 3}, {0, 1}), [Fraction(2, 3), Fraction(1, 3), 0])
    assert_all_same(law({(0, 1): 3, (1, 2): 1}, {0, 1}), [0, 1, 0])
    assert_all_same(law({(0, 1): 1, (1, 2): 1}, {0, 1}), [0, 1, 0])
    closed = law({(0, 1): 1, (1, 2): 1, (2, 1): 3}, {0, 1, 2})
    assert (closed.rate, closed[1]) == (0, 0.75)
    with pytest.raises(InputError, match="not determined"):
        law({(0, 2): 1, (1, 2): 1}, {0, 1})
    with pytest.raises(InputError, match="no run stays"):
        Chain([[0, 1], [0, 1]]).quasi_stationary({0})


def two_states(kind, first, second, in_a_row=False):
    """States 0 and 1 leave the pair by the moves `first` and `second`. In a row, the first move goes to state 1."""
    rows = [[0] * 6 for _ in range(6)]
    for state, moves in enumerate((first, second)):
        rows[state][2 : 2 + len(moves)] = moves
    if in_a_row:
        rows[0][1], rows[0][2] = rows[0][2], 0
    if kind is Chain:
        for state, row in enumerate(rows):
            row[state] = 1 - sum(row)
    return kind(rows)


def assert_not_determined(chain):
    with pytest.raises(InputError, match="not determined"):
        chain.quasi_stationary({0, 1})


@pytest.mark.parametrize("kind", [Chain, ContinuousChain])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([0.3], [0.1, 0.2]),
        ([0.1, 0.2], [0.3]),
        ([0.1, 0.1, 0.1], [0.3]),
        ([1e-7], [1 - 0.9999999]),
        ([3e-200], [1e-200, 2e-200 * (1 + 2**-52)]),
    ],
)
def test_rounding_does_not_choose_between_states_side_by_side(kind, first, second):
    assert_not_determined(two_states(kind, first, second))


def test_short_printed_and_wide_floats_tie_within_their_own_rounding():
    short = np.zeros((4, 4), dtype=np.float32)
    short[0, 2], short[1, 2:] = 0.3, (0.1, 0.2)
    assert_not_determined(ContinuousChain(short))
    assert_not_determined(ContinuousChain(short.tolist()))
    assert_not_determined(ContinuousChain.from_log({(0, 2): -1e6 + math.log(2), (1, 2): -1e6, (1, 3): -1e6}))
    stay = np.float32(0.999)
    assert_not_determined(Chain(np.array([[stay, 0, 0.001], [0, stay, 1 - stay], [0, 0, 1]], dtype=np.float32)))
    printed = [[0.993333, 0, 0.006667, 0], [0, 0.993333, 0.003333, 0.003333], [0, 0, 1, 0], [0, 0, 0, 1]]
    assert_not_determined(Chain(printed))


@pytest.mark.parametrize("kind", [Chain, ContinuousChain])
def test_a_true_gap_between_states_side_by_side_stays(kind):
    exact = [Fraction(3, 10)], [Fraction(3, 10), Fraction(1, 10**30)]
    for first, second in ([0.3], [0.30001]), ([2.0**-42], [2.0**-40]), ([1e-300], [1e-200]), exact:
        assert two_states(kind, first, second).quasi_stationary({0, 1})[0] == 1


@pytest.mark.parametrize("kind", [Chain, ContinuousChain])
@pytest.mark.parametrize("link", [1e-7, math.exp(-30), 2.0**-40, 1e-18])
@pytest.mark.parametrize("leave", [0.3, 0.9])
def test_states_in_a_row_share_by_their_gap_over_their_link(kind, link, leave):
    law = two_states(kind, [link, leave], [leave, 2 * link], in_a_row=True).quasi_stationary({0, 1})
    assert_same(law[0], 0.5)
    assert_same(law[1], 0.5)


def test_tiny_chances_of_staying_tell_states_in_a_row_apart():
    assert_same(Chain([[3e-20, 1.0, 0], [0, 1e-20, 1.0], [0, 0, 1.0]]).quasi_stationary({0, 1})[0], 2e-20)
    assert_not_determined(Chain([[0, 0, 1.0], [0, 1e-20, 1.0], [0, 0, 1.0]]))
