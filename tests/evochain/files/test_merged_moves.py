"""A family whose moves merge is saved whole, so it gives the same chain at every beta."""

import math

import numpy as np
import pytest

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


def test_a_lumped_ga_is_refused(tmp_path):
    family = GeneticAlgorithm({"0": 1, "1": 2}, population=2).family(lam=1).lumped(lambda population: population)
    with pytest.raises(InputError, match="save its study"):
        save(family, tmp_path / "ga.csv")
