import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markov import Chain
from markov.domains import Wide
from markov.elimination import product
from markov.ga import NK, GeneticAlgorithm, Trap
from markov.ga.excursions import stationary_by_excursions
from markov.ga.generation_kernels import stage_times
from tests.markov.ga.definitions import ORDERS, descriptions


def assert_equals_plain_law(law, chain):
    plain = Chain.from_stored(chain.stored, chain.states).stationary().stored
    assert np.abs((law / plain).to_floats() - 1).max() < 1e-13


def by_excursions(ga, chain, steps):
    return stationary_by_excursions(chain._generation, ga.scheme.space.uniform, steps)


@settings(max_examples=25)
@given(
    descriptions([(3, 3), (2, 4), (3, 2), (1, 5)]),
    st.sampled_from([1e-300, 1e-9, 0.01, 0.2, 0.5, 0.9]),
    st.sampled_from([0.0, 1.0, 30.0, 1000.0]),
)
def test_excursions_give_the_plain_law(given, mu, beta):
    ga = GeneticAlgorithm(**given)
    chain = ga.chain(mu, beta)
    assert_equals_plain_law(by_excursions(ga, chain, 3000), chain)


@pytest.mark.parametrize(("length", "size", "mu", "beta"), [(2, 9, 0.2, 0.1), (2, 9, 0.5, 0.1), (1, 36, 0.3, 0.01)])
def test_long_excursions_are_summed_without_walking_them(length, size, mu, beta):
    ga = GeneticAlgorithm(log_fitness=Trap(length), population=size, crossover="one-point")
    chain = ga.chain(mu, beta)
    law = by_excursions(ga, chain, 300)
    assert 1 / chain.stationary().mass("U") > 100  # The mean length of an excursion.
    assert_equals_plain_law(law, chain)


def test_a_sum_that_has_not_converged_gives_no_law():
    ga = GeneticAlgorithm(log_fitness=Trap(2), population=4)
    assert by_excursions(ga, ga.chain(0.01, 0.1), 20) is None


def test_the_kernel_equals_the_general_product():
    chain = GeneticAlgorithm(log_fitness=NK(3), population=3, crossover="uniform").chain(1e-200, 5000)
    columns = Wide.from_log(np.random.default_rng(1).uniform(-2000, 0, (120, 5)))
    columns[::3, 1] = 0.0
    for stage in chain._generation.stages:
        ours, general = stage_times(stage, columns), product(stage, columns)
        assert ((ours.mantissa == 0) == (general.mantissa == 0)).all()
        assert np.abs((ours[ours.mantissa > 0] / general[ours.mantissa > 0]).to_floats() - 1).max() < 1e-14


def test_a_large_chain_does_without_its_matrix():
    ga = GeneticAlgorithm(log_fitness=NK(4), population=4, crossover="one-point")
    chain = ga.chain(0.01, 3)
    law = chain.stationary().stored
    assert "3,876 states" in repr(chain)
    assert "_on_multisets" not in vars(chain)
    assert np.abs((chain._generation.advance(law[:, None])[:, 0] / law).to_floats() - 1).max() < 1e-14


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("mu", [0.02, 1e-200])
def test_several_blocks_of_excursions_give_the_plain_law(order, mu):
    ga = GeneticAlgorithm(log_fitness=NK(5), population=2, crossover="one-point", order=order)
    chain = ga.chain(mu, 40)
    assert_equals_plain_law(by_excursions(ga, chain, 320), chain)


def test_equal_terms_do_not_pile_up_their_rounding():
    """With mu = 1/2 and no selective pressure, the next M draws are from M random strings."""
    ga = GeneticAlgorithm(log_fitness=Trap(4), population=5)
    space = ga.scheme.space
    start = Wide.zeros((len(space), 1))
    start[5] = 1.0
    expected = sum(math.comb(5, k) * 15 ** (5 - k) * k**5 for k in range(6)) / (16**5 * 5**5)
    found = ga.chain(0.5, 0)._generation.advance(start).to_floats()[space.uniform]
    assert np.abs(found / expected - 1).max() < 5e-15
