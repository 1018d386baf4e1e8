"""Float costs must give the answers of the exact costs that they stand for."""

import math
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from potentials import find_potential
from tests.trees.graphs import random_graphs
from trees import check_certificate, cycle_hierarchy, shortest_paths, virtual_energies

TENTHS = {(0, 1): 0.1, (1, 2): 0.2, (2, 1): 0.3, (1, 0): 0}

# Each turns a whole cost into a float, by way of another whole number.
BLURS = {
    "tenths": lambda cost, other: (cost + other) / 10 - other / 10,
    "thirds above 1000": lambda cost, other: (1000 + (cost + other) / 3) - (1000 + other / 3),
    "logarithms": lambda cost, other: math.log(3 ** (cost + other)) - math.log(3**other),
    "pi above 10000": lambda cost, other: (1e4 + math.pi * cost + other * 0.1) - (1e4 + other * 0.1),
    "scaled": lambda cost, other: ((cost + other) * 0.1 + 7 - (other * 0.1 + 7)) / math.e,
    "remainders": lambda cost, other: (cost * math.e + other * 0.1 + 0.7) - (other + 7) / 10,
    "float32": lambda cost, other: np.float32((cost + other) * math.e) - np.float32(other * math.e),
}


def shape(hierarchy):
    return {c.members: (c.bottom, set(c.main_exits), c.cost == 0) for c in hierarchy.cycles}


def metropolis(energy):
    n = len(energy)
    return {(x, y): max(energy[y] - energy[x], 0) for x in range(n) for y in (x - 1, x + 1) if 0 <= y < n}


def matrix(costs, dtype):
    V = np.full((3, 3), np.inf, dtype=dtype)
    V[tuple(zip(*costs, strict=True))] = list(costs.values())
    return V


@pytest.mark.parametrize(
    "V",
    [
        TENTHS,
        {pair: np.float32(cost) for pair, cost in TENTHS.items()},
        matrix(TENTHS, np.float32),
        matrix(TENTHS, np.float16),
        matrix(TENTHS, np.float32).tolist(),
        pd.DataFrame(matrix(TENTHS, np.float32)),
    ],
)
def test_tenths_tie(V):
    for W in virtual_energies(V), virtual_energies(V, "networkx"), cycle_hierarchy(V).energies:
        assert (W.stable, W.minimum) == ({0, 2}, 0.3)
        assert check_certificate(V, W.certificate(2))


@pytest.mark.parametrize("offset", [0, 1, 1000, 1e5])
def test_metropolis(offset):
    costs = metropolis([offset + energy for energy in (0, 0.3, 0.1, 0.7, 0)])
    hierarchy = cycle_hierarchy(costs)
    assert (hierarchy.energies.stable, hierarchy.trap_depth) == ({0, 4}, 0.2)
    assert list(find_potential(costs).values()) == [0, 0.3, 0.1, 0.7, 0]


@pytest.mark.parametrize("blur", BLURS)
def test_rounding_changes_no_answer(blur):
    rng = random.Random(0)
    for n, exact in [*random_graphs([0, 1, 2, 3, 5], 40, (2, 9)), *random_graphs(range(1, 30), 4, (25, 40))]:
        costs = {pair: BLURS[blur](cost, rng.randrange(9)) for pair, cost in exact.items()}
        found, expected = cycle_hierarchy(costs, states=range(n)), cycle_hierarchy(exact, states=range(n))
        assert shape(found) == shape(expected)
        assert found.energies.stable == expected.energies.stable
        if n < 6:
            assert virtual_energies(costs, "networkx", states=range(n)).stable == expected.energies.stable
        paths, cheapest = (shortest_paths(V, [0], states=range(n)) for V in (costs, exact))
        for y in (y for y in range(n) if cheapest.cost(0, y) < math.inf):
            assert len(paths.path(0, y)) == len(cheapest.path(0, y))


@pytest.mark.parametrize("blur", BLURS)
def test_a_potential_has_its_minima(blur):
    rng, energy = random.Random(1), [0, 3, 1, 7, 0, 2, 5, 0]
    costs = {pair: BLURS[blur](cost, rng.randrange(9)) for pair, cost in metropolis(energy).items()}
    assert [x for x, phi in find_potential(costs).items() if phi == 0] == [0, 4, 7]


def test_a_float_beside_an_equal_integer():
    assert virtual_energies(metropolis([0.3, 0.0, 0.0, 0.1])).stable == {1, 2}


def test_floats_tie_with_exact_costs():
    costs = {(0, 1): "log(2)", (1, 2): math.log(5), (2, 1): "log(10)", (1, 0): 0}
    assert virtual_energies(costs).stable == cycle_hierarchy(costs).root.bottom == {0, 2}


@pytest.mark.parametrize("unit", [0.1, 1 / 3, math.pi, 1.0, 1000 * math.e])
@pytest.mark.parametrize("gap", [1e-9, 2.0**-30])
def test_a_small_gap_stays(unit, gap):
    costs = {(0, 1): unit, (1, 2): 2 * unit, (2, 1): 3 * unit + gap, (1, 0): 0}
    assert virtual_energies(costs).stable == cycle_hierarchy(costs).root.bottom == {2}
    assert find_potential(costs)[0] == pytest.approx(gap, rel=1e-2)


def test_a_large_cost_blurs_no_gap_elsewhere():
    costs = {(0, 1): math.pi * 1e-30, (1, 0): math.e * 1e-30, (1, 2): math.pi * 1e20, (2, 1): math.e}
    assert virtual_energies(costs).stable == cycle_hierarchy(costs).root.bottom == {0}


@pytest.mark.parametrize("offset", [1000, 1e6])
@pytest.mark.parametrize(("gap", "stable"), [(0, {0, 2999}), (1e-9, {0})])
def test_a_long_line_of_large_energies(offset, gap, stable):
    energy = np.random.default_rng(0).exponential(size=3000) + 0.01
    energy[[0, -1]] = 0, gap
    costs = metropolis((offset + energy).tolist())
    assert virtual_energies(costs).stable == cycle_hierarchy(costs).root.bottom == stable


@pytest.mark.parametrize(("gap", "stable"), [(0, {0, 5999}), (1e-9, {0})])
def test_a_long_line(gap, stable):
    energy = np.random.default_rng(0).exponential(size=6000) + 0.01
    energy[[0, -1]] = 0, gap
    up, down = (np.maximum(sign * np.diff(energy), 0) / 0.7 + 0.1 for sign in (1, -1))
    V = scipy.sparse.diags_array([up, down], offsets=[1, -1], format="csr")
    assert virtual_energies(V).stable == cycle_hierarchy(V).root.bottom == stable


def test_a_large_array_of_decimals():
    whole = np.random.default_rng(0).integers(1, 400, (150, 150))
    assert shape(cycle_hierarchy(whole / 10)) == shape(cycle_hierarchy(whole))
    assert virtual_energies(whole / 10).stable == virtual_energies(whole).stable
    assert virtual_energies({(0, 1): Fraction(1) + Fraction(1, 10**30), (1, 0): 1}).stable == {0}


def noisy(offset, unit):
    """Energies that are whole multiples of `unit`, each off in its last bits."""
    return lambda level, other: (offset + (level + other) * unit) - other * unit


@pytest.mark.parametrize(
    ("energy", "factor"),
    [
        *((noisy(offset, unit), 1) for offset in (1e6, 4e6, 1e7) for unit in (0.1, math.pi)),
        *((noisy(0, unit), 1) for unit in (1e-21, math.pi * 1e-9, 1e5 * math.e, 1e9 / 7)),
        *((noisy(offset, 0.1), 1 / 0.7) for offset in (0, 1000)),
        (lambda level, other: np.cumsum([0.0, *[math.e / 100] * (100 * level)])[-1], 1),
    ],
)
def test_large_energies_and_other_units(energy, factor):
    rng = random.Random(2)
    for _ in range(10):
        levels = [0, *(rng.randrange(6) for _ in range(6)), 0]
        blurred = metropolis([energy(level, rng.randrange(9)) for level in levels])
        costs = {pair: cost * factor for pair, cost in blurred.items()}
        found, expected = cycle_hierarchy(costs), cycle_hierarchy(metropolis(levels))
        assert shape(found) == shape(expected)
        assert (found.critical_depth == found.trap_depth) == (expected.critical_depth == expected.trap_depth)
        W = virtual_energies(costs)
        assert W.stable == expected.energies.stable
        assert all((W[x] == W[y]) == (levels[x] == levels[y]) for x in W for y in W)


@pytest.mark.parametrize("offset", [0, 1000, 1e5, 1e6])
def test_a_small_gap_stays_between_large_energies(offset):
    W = virtual_energies(metropolis([offset + energy for energy in (0, 0.3, 0.1, 0.7, 0.1 + 1e-9, 0.6, 1e-9)]))
    assert W.stable == {0}
    assert W[2] < W[4]


def test_a_tiny_cost_keeps_its_value():
    tiny = -math.log(1 - 1e-12)
    assert virtual_energies({(0, 1): tiny, (1, 0): 1.0})[1] == tiny
    assert virtual_energies({(0, 1): 2e-13, (1, 0): 3e-13, (1, 2): math.pi, (2, 1): 1.0}).stable == {1}
