import math

import pytest

from markov.rare import RareChain, assert_energies_match

COSTS = {(0, 1): 2, (1, 0): 1, (1, 2): 3, (2, 1): 1}


def floats(beta, prefactor=0.5):
    rows = [[prefactor * math.exp(-beta * COSTS.get((x, y), math.inf)) for y in range(3)] for x in range(3)]
    return [[1 - sum(row) if x == y else entry for y, entry in enumerate(row)] for x, row in enumerate(rows)]


@pytest.mark.parametrize("family", [floats, lambda beta: floats(beta, 3), RareChain(COSTS)])
def test_right_costs_pass_and_a_wrong_one_is_named(family):
    assert_energies_match(family, COSTS)
    with pytest.raises(AssertionError, match=r"(?s)1 of 3 states.*\n2 +3.01 +3\n.*\n1 +2 +3.01 +3$"):
        assert_energies_match(family, COSTS | {(1, 2): 3.01})


def test_claimed_energies_count_up_to_a_constant():
    assert_energies_match(RareChain(COSTS), energies={0: 10, 1: 11, 2: 13})
    with pytest.raises(AssertionError, match="2 of 3 states"):
        assert_energies_match(RareChain(COSTS), energies={0: 1, 1: 0, 2: 3})


def test_a_transient_state_has_infinite_energy():
    family = RareChain(COSTS | {(3, 0): 1})
    assert_energies_match(family)
    with pytest.raises(AssertionError, match="1 of 4 states"):
        assert_energies_match(family, COSTS | {(3, 0): 1, (0, 3): 5})


def on_a_line(energy, accept):
    def chain(beta):
        n = range(len(energy))
        rows = [[accept(beta * (energy[y] - energy[x])) / 2 if abs(x - y) == 1 else 0 for y in n] for x in n]
        return [[1 - sum(row) if x == y else entry for y, entry in enumerate(row)] for x, row in enumerate(rows)]

    return chain


@pytest.mark.parametrize("accept", [lambda rise: math.exp(-max(rise, 0)), lambda rise: 1 / (1 + math.exp(rise))])
@pytest.mark.parametrize("energy", [[0, 12, 0.05, 8, 0.01], [0, 0.01, 12, 1e-4, 0]])
def test_slopes_that_have_not_settled_fail_only_a_wrong_model(energy, accept):
    model = on_a_line(energy, accept)
    costs = {(x, y): max(energy[y] - energy[x], 0) for x in range(5) for y in range(5) if abs(x - y) == 1}
    assert_energies_match(model, costs)
    assert_energies_match(model, energies=dict(enumerate(energy)))
    with pytest.raises(AssertionError, match="do not have the cost"):
        assert_energies_match(model, costs | {(2, 1): costs[2, 1] + 0.001} if energy[1] == 12 else costs | {(1, 2): 12})
    with pytest.raises(AssertionError, match="does not match"):
        assert_energies_match(model, energies=dict(enumerate(energy)) | {2: 1})


def test_a_family_with_a_full_row_is_checked():
    family = RareChain(COSTS | {(1, 0): 0}, 1)
    assert_energies_match(family)
    with pytest.raises(AssertionError, match="does not match"):
        assert_energies_match(family, COSTS)


def test_a_family_whose_least_beta_is_huge_is_checked_above_it():
    costs = COSTS | {(0, 1): "1e-7"}
    family = RareChain(costs, 1000)
    assert_energies_match(family)
    with pytest.raises(AssertionError, match="does not match"):
        assert_energies_match(family, COSTS)
