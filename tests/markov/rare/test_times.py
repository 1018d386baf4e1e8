"""Leading terms of times, committors and exit laws, against solves at a large beta and the plain elimination."""

import math
import random
import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy

from markov import RareChain, RareRates
from markov.analysis import hitting
from markov.analysis.structure import Structure
from markov.domains import RATIONALS, Leading
from markov.elimination.storage import Sparse
from markov.ga import GeneticAlgorithm, OneMax, Tournament
from tests.reference import cases
from trees.common.errors import AccuracyError, InputError

ROOT = Path(__file__).parents[3]
CASES = cases("times")["families"]


def seeded(seed, most=12):
    """Sparse costs full of ties, often reducible."""
    rng = random.Random(seed)
    n = rng.randint(3, most)
    density = rng.choice([0.2, 0.35, 0.6])
    pairs = [(x, y) for x in range(n) for y in range(n) if x != y and rng.random() < density] or [(0, 1)]
    costs = {pair: rng.randint(0, 3) for pair in pairs}
    return costs, {pair: Fraction(rng.randint(1, 4), 4 * n) for pair in pairs}, range(n)


def assert_leads(terms, values, beta):
    for state, (c, v) in terms.items():
        expected = math.log10(c) - beta * float(v) / math.log(10) if 0 < c < math.inf else -v
        assert values.log10[state] == pytest.approx(expected, abs=1e-11), state


@pytest.mark.parametrize("case", CASES)
def test_reference_cases(case):
    moves = {(x, y): (c, v) for x, y, c, v in case["moves"]}
    family = RareChain({pair: v for pair, (_, v) in moves.items()}, {pair: c for pair, (c, _) in moves.items()})
    found = {"mean_time_to_0": family.hitting_times({0}), "last_state_before_0": family.committor(0, family.states[-1])}
    for name, terms in found.items():
        assert {x: terms[int(x)] for x in case[name]} == {x: (Fraction(c), v) for x, (c, v) in case[name].items()}


@pytest.mark.parametrize("seed", range(60))
def test_leading_terms_match_solves_at_a_large_beta(seed):
    costs, prefactors, states = seeded(seed)
    unit = [1, 1, 0.3, math.pi, sympy.log(3)][seed % 5]
    number = float if seed % 3 == 0 else Fraction
    kind = RareRates if seed % 4 == 0 else RareChain
    family = kind({m: v * unit for m, v in costs.items()}, {m: number(a) for m, a in prefactors.items()}, states)
    chain, last, inside = family.at(200.0), states[-1], set(states[: len(states) * 2 // 3])
    assert_leads(family.hitting_times({0}), chain.hitting_times({0}), 200)
    assert_leads(family.committor({0}, {last}), chain.committor({0}, {last}), 200)
    for start in (0, "uniform"):
        assert_leads(family.exit_law(inside, start), chain.absorption_law(start, set(states) - inside), 200)


@pytest.mark.parametrize("seed", range(100, 125))
def test_the_cycles_give_what_the_elimination_gives_exactly(seed):
    costs, prefactors, states = seeded(seed, most=25)
    domain, (rows, columns) = Leading(RATIONALS), np.array(list(costs)).T
    P = Sparse.from_entries(rows, columns, domain.terms([*prefactors.values()], [*costs.values()]), (len(states),) * 2)
    times, infinite = hitting.mean_times(P, Structure(P), np.array(states) == 0)
    expected = {x: (math.inf, -math.inf) if infinite[x] else times.item(x) for x in states}
    assert dict(RareChain(costs, prefactors, states).hitting_times({0})) == expected


@pytest.mark.parametrize(
    "family",
    [
        GeneticAlgorithm(log_fitness={"00": 1, "01": 0, "10": 0, "11": 2}, population=3).family(lam=2),
        GeneticAlgorithm(log_fitness=OneMax(2), population=2, crossover="uniform").family(lam=1.0, ordered=True),
        GeneticAlgorithm(log_fitness={"00": 1, "01": 0, "10": 1, "11": 2}, population=3, crossover="one-point").family(
            lam=1
        ),
        GeneticAlgorithm({"00": 2, "01": 1, "10": 1, "11": 3}, population=2).mutation_family(1),
        GeneticAlgorithm(
            {"00": 2, "01": 1, "10": 1, "11": 3}, population=3, selection=Tournament(2), elitism=True
        ).family(1),
    ],
)
def test_the_times_of_a_ga(family):
    chain, trap = family.at(60.0), family.ga.uniform("00")
    times = family.hitting_times("optimum")
    assert_leads(times, chain.hitting_times("optimum"), 60)
    assert_leads(family.committor([trap], "optimum"), chain.committor([trap], "optimum"), 60)
    assert_leads(family.exit_law([trap], trap), chain.absorption_law(trap, lambda x: x != trap), 60)
    c, v = times.average("uniform")
    mean = chain.law("uniform").expectation(chain.hitting_times("optimum"))
    assert mean == pytest.approx(c * math.exp(-60 * v), rel=1e-12)


def test_symbols_stay_in_the_prefactors():
    a, b = sympy.symbols("a b")
    family = RareChain({(0, 1): 2, (1, 0): 0, (1, 2): 0, (2, 1): 2}, {(0, 1): 1, (1, 0): a, (1, 2): b, (2, 1): 0.5})
    c, v = family.hitting_times({2})[0]
    assert (sympy.cancel(c - (a + b) / b), v) == (0, -2)
    assert sympy.cancel(family.limit()[0] - a / (a + 2 * b)) == 0
    with pytest.raises(InputError, match="substituted for a, b"):
        family.at(1)
    with pytest.raises(InputError, match="holds eps"):
        RareChain({(0, 1): 1}, 1 - sympy.Symbol("eps"))


def test_edge_cases():
    assert RareChain([[0]]).hitting_times({0})[0] == (0, math.inf)
    family = RareChain({(0, 1): 1, (0, 2): 1})
    assert family.hitting_times({1}).average("uniform") == (math.inf, -math.inf)
    assert family.exit_law({0}, start=2).limit()[2] == 1
    assert "may never be left" in family.exit_law({0, 1}, start=0).to_text()
    assert not family.exit_law({0}, start={0: 0.5, 1: 0.5}).exact
    with pytest.raises(InputError, match="holds no state"):
        family.hitting_times(set())
    with pytest.raises(InputError, match="in both"):
        family.committor({0, 1}, {1})
    with pytest.raises(AccuracyError, match="could hide"):
        RareChain({(0, 1): math.pi * 1e9, (1, 0): 1e-4 * math.e, (1, 2): 1.0}).hitting_times({2})


def test_the_ising_model():
    model = runpy.run_path(str(ROOT / "examples/ising.py"))
    ising = RareChain.metropolis(model["energy"], lambda s: [s ^ 1 << i for i in range(16)], start=0)
    assert ising.hitting_times({model["PLUS"]})[0] == (Fraction(1, 4), Fraction(-7, 2))
    gate = ising.gate({0}, {model["PLUS"]})
    assert (len(gate.states), gate.moves, {state.bit_count() for state in gate.states}) == (96, (), {3})
    assert ising.metastable_states() == {0}
