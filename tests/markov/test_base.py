"""`BaseChain` assumes no steps: on a matrix of rates, all its answers are those of continuous time."""

from fractions import Fraction

import numpy as np

from markov import Chain, ContinuousChain


def uniformized(rates, clock):
    return Chain((np.diag(clock - rates.sum(1)) + rates) * Fraction(1, clock))


def test_rates_give_the_answers_of_the_uniformized_chain_in_its_units_of_time():
    rates = np.array([[0, 7, 0, 2], [3, 0, 5, 0], [0, 0, 0, 0], [1, 4, 0, 0]])
    chain, steps = ContinuousChain(rates), uniformized(rates, 20)
    assert (chain.classes, chain.transient) == (steps.classes, steps.transient)
    assert chain.hitting_probabilities({3}) == steps.hitting_probabilities({3})
    assert chain.committor({0}, {2}) == steps.committor({0}, {2})
    assert chain.absorption_law(0, {3}) == steps.absorption_law(0, {3})
    assert (np.asarray(chain.hitting_times({2})) * 20 == np.asarray(steps.hitting_times({2}))).all()
    assert (np.asarray(chain.passage_times()) * 20 == np.asarray(steps.passage_times())).all()
    rates[2, 1] = 6
    assert ContinuousChain(rates).stationary() == uniformized(rates, 20).stationary()
    assert ContinuousChain([[0, 7], [3, 0]]).is_reversible()
    assert not ContinuousChain(rates).is_reversible()


def test_nothing_that_counts_steps_is_inherited():
    assert not any(hasattr(ContinuousChain, name) for name in ("periods", "probability"))
