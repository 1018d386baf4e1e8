"""A saved family comes back whole: the same chain at every beta, and the same heights."""

import math

import numpy as np
import pytest
import sympy

from evochain import load, save
from markov import RareChain, RareRates
from markov.ga import GeneticAlgorithm
from trees.common.errors import InputError


def twice(kind, cost=3):
    return kind.explore(0, lambda x: [(1 - x, ("1/2", 1 + x)), (1 - x, ("1/3", cost))])


def with_a_full_row():
    """The free moves from a and b give way to the rare one, and one of them stays in the block."""
    costs = {"ab": 0, "ba": 0, "ac": 0, "bc": 0, "ad": 1, "bd": 1, "ca": 1, "da": 2}
    return RareChain({tuple(move): cost for move, cost in costs.items()}, "1/2").lumped([{"a", "b"}, {"c"}, {"d"}])


@pytest.mark.parametrize("ending", ["csv", "json"])
@pytest.mark.parametrize(
    "family",
    [twice(RareChain), twice(RareRates), twice(RareChain, math.pi), twice(RareRates, "log(30)"), with_a_full_row()],
)
def test_every_term_is_kept(family, ending, tmp_path):
    save(family, tmp_path / f"family.{ending}")
    back = load(tmp_path / f"family.{ending}")
    assert (type(back), back.states) == (type(family), family.states)
    np.testing.assert_allclose(back.at(1.0).matrix, family.at(1.0).matrix, rtol=1e-13)


def test_moves_of_one_cost_are_still_saved_as_costs(tmp_path):
    square = RareChain.metropolis(int.bit_count, lambda x: [x ^ 1, x ^ 2], start=0)
    save(square.lumped(int.bit_count), tmp_path / "square.csv")
    assert load(tmp_path / "square.csv").formulas is None


def line(x):
    return [y for y in (x - 1, x + 1) if 0 <= y < 3]


@pytest.mark.parametrize("ending", ["csv", "json"])
@pytest.mark.parametrize("kind", [RareChain, RareRates])
@pytest.mark.parametrize(
    ("energy", "height"),
    [
        ([1, 4, -2], 4),
        (["log(3)", "log(7)", "log(2)"], sympy.log(7)),
        ([1000.1, 1000.7, 1000.3], 1000.7),
        ([1, 4, 0], 4),
    ],
)
def test_heights_still_count_from_the_energy(kind, energy, height, ending, tmp_path):
    save(kind.metropolis([5, 9, 7], line), tmp_path / f"wells.{ending}")  # It leaves nothing behind.
    save(kind.metropolis(energy, line), tmp_path / f"wells.{ending}")
    back = load(tmp_path / f"wells.{ending}")
    assert back.communication_height(0, 2) == back.gate(0, 2).height == height


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_a_family_that_is_saved_as_formulas_keeps_its_heights(ending, tmp_path):
    save(RareChain.metropolis([8, 7, 9], line).lumped([{1}, {0, 2}]), tmp_path / f"family.{ending}")
    back = load(tmp_path / f"family.{ending}")
    assert back.formulas is not None
    assert back.communication_height(0, 1) == 8


def test_a_ground_is_not_put_on_other_moves(tmp_path):
    save(RareChain.metropolis([1, 4, -2], line), tmp_path / "wells.csv")
    (tmp_path / "wells.csv").write_text("from,to,cost\n0,1,1\n1,0,2\n")
    with pytest.raises(InputError, match="out of date"):
        load(tmp_path / "wells.csv")


def test_a_lumped_ga_is_refused(tmp_path):
    family = GeneticAlgorithm({"0": 1, "1": 2}, population=2).family(lam=1).lumped(lambda population: population)
    with pytest.raises(InputError, match="save its study"):
        save(family, tmp_path / "ga.csv")
