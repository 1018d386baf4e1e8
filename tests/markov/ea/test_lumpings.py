"""Every lumping against the unlumped chain, and that against the definition."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations_with_replacement, product

import numpy as np
import pytest

from markov.domains import Wide
from markov.ea import (
    EA,
    NK,
    Flip,
    HeavyTailed,
    Jump,
    LeadingOnes,
    Needle,
    OneMax,
    Plateau,
    Standard,
    Trap,
    Unitation,
    survival,
)
from markov.ea.lumpings import multisets
from markov.elimination.storage import dense
from tests.markov.ea import definitions
from tests.reference import assert_close
from trees.common.errors import InputError

MUTATIONS = {
    "standard": (Standard("2/7"), definitions.standard(Fraction(2, 7))),
    "all": (Standard(1), definitions.standard(Fraction(1))),
    "one": (Flip(1), definitions.flip(1)),
    "two": (Flip(2), definitions.flip(2)),
    "heavy": (HeavyTailed(2), definitions.heavy_tailed(2)),
}


def tied(bits):
    return int(bits, 2) * 5 % 3


def assert_same_matrix(floats, exact, tolerance=1e-13):
    ours, right = Wide.of(dense(floats.stored)), Wide.of(dense(exact.stored))
    assert (ours.positive() == right.positive()).all()
    assert np.abs((ours[right.positive()] / right[right.positive()]).to_floats() - 1).max() < tolerance


@pytest.mark.parametrize(
    ("problem", "n", "mu", "lam", "selection", "mutation", "rate", "lumping"),
    [
        (Jump(4), 4, 1, 3, "plus", "heavy", 0, "ones"),
        (Plateau(4), 4, 1, 2, "comma", "two", 0, "ones"),
        (Trap(3), 3, 1, 1, "plus", "all", 1, "ones"),
        (Needle(3), 3, 3, 2, "plus", "one", 0, "ones"),
        (Plateau(3), 3, 2, 4, "plus", "one", 0, "ones"),
        (Plateau(2, 1), 2, 3, 5, "comma", "standard", 0, "ones"),
        (Jump(4), 4, 2, 1, "plus", "heavy", "1/3", "columns"),
        (Plateau(3), 3, 2, 3, "plus", "standard", "1/3", "columns"),
        (Jump(3), 3, 2, 3, "comma", "two", 1, "columns"),
        (Jump(3), 3, 3, 2, "plus", "one", "1/2", "columns"),
        (Needle(2), 2, 3, 4, "plus", "standard", "2/3", "columns"),
        (OneMax(2), 2, 3, 3, "comma", "one", 1, "columns"),
        (Needle(2), 2, 4, 1, "plus", "standard", "1/2", "columns"),
        (tied, 3, 1, 3, "plus", "standard", 0, "none"),
        (tied, 3, 2, 3, "plus", "one", "1/3", "none"),
        (tied, 2, 4, 3, "plus", "standard", "1/3", "none"),
        (NK(3), 3, 2, 2, "comma", "two", "1/2", "none"),
        (LeadingOnes(3), 3, 1, 2, "comma", "standard", 0, "none"),
        (LeadingOnes(3), 3, 2, 1, "plus", "standard", 0, "none"),
    ],
)
def test_every_population_moves_as_its_state_does(problem, n, mu, lam, selection, mutation, rate, lumping):
    ours, plain = MUTATIONS[mutation]
    step = definitions.generation(problem, n, mu, lam, selection == "plus", plain, Fraction(rate))
    laws = {parents: step(parents) for parents in combinations_with_replacement(definitions.strings(n), mu)}
    best = max(map(problem, definitions.strings(n)))
    assert EA(problem, mu, lam, selection, ours, rate, length=n).lumping == lumping
    for name in {lumping, "none"}:
        ea = EA(problem, mu, lam, selection, ours, rate, length=n, lumping=name)
        chain, rows = ea.chain(exact=True), defaultdict(dict)
        state = {parents: ea.state_of(*parents) for parents in laws}
        for x, y, chance in chain.transitions():
            rows[x][y] = chance
        for parents, law in laws.items():
            lumped = defaultdict(Fraction)
            for after, chance in law.items():
                lumped[state[after]] += chance
            assert rows[state[parents]] == lumped
            assert (state[parents] in chain.labels["optimum"]) == (max(map(problem, parents)) == best)
        start = defaultdict(Fraction)
        for parents in product(definitions.strings(n), repeat=mu):
            start[state[tuple(sorted(parents))]] += Fraction(1, 2 ** (n * mu))
        assert dict(ea.random_start()) == start
        assert_same_matrix(ea.chain(exact=False), chain)


@pytest.mark.parametrize("mutation", [Standard("9/10"), *(ours for ours, _ in MUTATIONS.values())])
@pytest.mark.parametrize("offspring", [1, 2, 5])
def test_leading_ones_keeps_the_law_of_the_fitness_at_every_time(mutation, offspring):
    lumped, whole = (EA(LeadingOnes(4), 1, offspring, mutation=mutation, lumping=name) for name in (None, "none"))
    assert lumped.lumping == "leading-ones"
    for time in range(4):
        ours, right = (ea.chain(exact=True).law_after(time, ea.random_start()) for ea in (lumped, whole))
        assert dict(ours) == {k: right.mass(lambda bits, k=k: lumped.state_of(bits) == k) for k in range(5)}
    assert lumped.runtime().mean == whole.runtime().mean
    assert_same_matrix(lumped.chain(exact=False), lumped.chain())


@pytest.mark.parametrize(
    ("problem", "parents", "offspring", "selection", "mutation"),
    [
        (Jump(12, 3), 1, 7, "plus", Standard("1/12")),
        (Plateau(11, 4), 1, 30, "comma", Standard(Fraction(1, 10**40))),
        (Trap(9), 1, 1, "comma", HeavyTailed(3)),
        (Needle(7), 1, 3, "plus", Standard(1)),
        (Jump(9), 1, 4, "plus", Flip(3)),
        (OneMax(2), 1, 300, "plus", Standard("999/1000")),
        (OneMax(6), 2, 2, "plus", Standard("1/6")),
        (NK(4), 1, 3, "plus", Standard("1/4")),
    ],
)
def test_compiled_loops_agree_with_fractions(monkeypatch, problem, parents, offspring, selection, mutation):
    exact = EA(problem, parents, offspring, selection, mutation).chain(exact=True)
    monkeypatch.setattr(multisets, "COMPILED_KINDS", 0)
    assert_same_matrix(EA(problem, parents, offspring, selection, mutation).chain(exact=False), exact)


@pytest.mark.parametrize("rate", [0, "1/2"])
def test_batches_change_nothing(monkeypatch, rate):
    whole = EA(Jump(4), 2, 2, crossover_rate=rate).chain()
    monkeypatch.setattr(survival, "BATCH_TERMS", 50)
    assert list(EA(Jump(4), 2, 2, crossover_rate=rate).chain().transitions()) == list(whole.transitions())


def test_a_symmetry_is_read_off_the_values():
    class Weighted(OneMax):
        def scores(self, words):
            return words @ np.arange(1, self.length + 1)

    assert EA(Weighted(3)).lumping == "none"
    assert EA(lambda bits: -abs(bits.count("1") - 2), length=5).lumping == "ones"
    assert EA(lambda bits: 2.5 ** LeadingOnes(4)(bits), length=4).lumping == "leading-ones"
    assert EA({"111": 1}, default=0).runtime().mean == EA(Needle(3)).runtime().mean
    assert EA({"110": 1}, default=0).lumping == "none"
    assert EA({"110": 1}, default=0).runtime().mean == EA(Needle(3)).runtime().mean
    assert EA(Unitation([0, 0.1 + 0.2, 0.3, 1])).runtime().mean == EA(Plateau(3)).runtime().mean


@pytest.mark.parametrize(
    ("problem", "keywords", "lumping"),
    [
        (OneMax(3), {"parents": 2, "crossover_rate": "1/2"}, "ones"),
        (LeadingOnes(3), {}, "ones"),
        (LeadingOnes(3), {"parents": 2}, "leading-ones"),
        (LeadingOnes(3), {"offspring": 2, "selection": "comma"}, "leading-ones"),
        (NK(3), {"parents": 2, "crossover_rate": 1}, "columns"),
    ],
)
def test_a_wrong_lumping_is_refused(problem, keywords, lumping):
    with pytest.raises(InputError, match="would be wrong here"):
        EA(problem, **keywords, lumping=lumping)


def test_many_parents_on_few_bits_stay_strings():
    ea = EA(OneMax(2), parents=9, crossover_rate=0.5)
    assert ea.lumping == "none"
    assert_close(ea.runtime().probability, 1)
