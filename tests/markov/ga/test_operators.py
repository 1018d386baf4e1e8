"""New operators, each defined here in a few lines, against a GA that is built by brute force."""

import itertools
import math
import pickle
from collections import defaultdict
from fractions import Fraction
from functools import partial

import networkx
import numpy as np
import pytest
import sympy

from markov import Chain
from markov.domains import RATIONALS, WIDE, Wide
from markov.ga import GeneticAlgorithm, OneMax, Proportional, Selection
from markov.ga.operators import Mutation, Operator, Replacement
from markov.rare import RareChain
from tests.markov.ga.definitions import ORDERS, listed_matrix, masks_of, strings
from tests.reference import assert_close
from trees.common.errors import InputError

# Each operator as the toolkit takes it, and then from its definition in words, on a tuple of strings.


class Duel(Selection):
    """Two individuals are drawn, and a fitter one wins."""

    uses_beta = False

    def odds(self, pool):
        own, other = pool.level[:, :, None], pool.level[:, None, :]
        wins = 2 * (own > other) + (own == other)
        return pool.domain.of(pool.count * (wins * pool.count[:, None, :]).sum(axis=2))

    @staticmethod
    def draws(x, f, weight):
        for a, b in itertools.product(x, x):
            yield (a if f[a] >= f[b] else b), Fraction(1, len(x) ** 2)


class Fittest(Selection):
    """Only the fittest are drawn, so some populations never come out."""

    uses_beta = False

    def odds(self, pool):
        level = np.where(pool.count > 0, pool.level, -1)
        return pool.domain.of(pool.count * (level == level.max(axis=1, keepdims=True)))

    @staticmethod
    def draws(x, f, weight):
        best = [a for a in x if f[a] == max(map(f.get, x))]
        return [(a, Fraction(1, len(best))) for a in best]


class SoftDuel(Selection):
    """Two individuals are drawn, and each wins in proportion to f^beta."""

    def odds(self, pool):
        own, other = pool.weight[:, :, None], pool.weight[:, None, :]
        return (own / (own + other) * pool.count[:, None, :]).sum(axis=2) * pool.count

    @staticmethod
    def draws(x, f, weight):
        for a, b in itertools.product(x, x):
            yield a, 2 * weight[a] / (weight[a] + weight[b]) / len(x) ** 2


class NoStepBack(Replacement):
    """The parents stay if the best of them is fitter than all the offspring."""

    def survivors(self, memory, offspring, levels):
        worse = max(levels[i] for i in offspring) < max(levels[i] for i in memory)
        return {memory if worse else offspring: 1}

    @staticmethod
    def outcomes(x, y, f):
        return [(x if max(map(f.get, y)) < max(map(f.get, x)) else y, 1)]


class Heir(Replacement):
    """A random parent takes the place of a random child, so one parent is all that must be remembered."""

    def memory(self, parents, levels):
        return {(i,): Fraction(parents.count(i), len(parents)) for i in parents}

    def survivors(self, memory, offspring, levels):
        law = defaultdict(Fraction)
        for k in range(len(offspring)):
            law[offspring[:k] + memory + offspring[k + 1 :]] += Fraction(1, len(offspring))
        return law

    @staticmethod
    def outcomes(x, y, f):
        return [((*y[:k], a, *y[k + 1 :]), Fraction(1, len(x) ** 2)) for a in x for k in range(len(y))]


FITNESS = {"00": 4, "01": 1, "10": 2, "11": 4}
RUGGED = {"00": 4, "01": 1, "10": 2, "11": 8}
RATE = Fraction(1, 3)
CASES = pytest.mark.parametrize(
    ("selection", "replacement", "f", "size", "order"),
    [
        *[(Duel(), None, RUGGED, 3, order) for order in ORDERS],
        (Duel(), None, FITNESS, 2, ORDERS[0]),
        (Fittest(), None, FITNESS, 3, ORDERS[0]),
        (Fittest(), None, RUGGED, 3, ORDERS[2]),
        (SoftDuel(), None, FITNESS, 3, ORDERS[0]),
        (SoftDuel(), None, RUGGED, 2, ORDERS[2]),
        (Duel(), NoStepBack(), FITNESS, 2, ORDERS[0]),
        (SoftDuel(), NoStepBack(), RUGGED, 2, ORDERS[1]),
        (SoftDuel(), Heir(), RUGGED, 3, ORDERS[0]),
    ],
    ids=lambda value: type(value).__name__ if isinstance(value, Selection | Replacement) else None,
)


def make(selection, replacement, f, size, order):
    crossing = {"crossover": "one-point", "crossover_rate": RATE}
    return GeneticAlgorithm(f, population=size, selection=selection, replacement=replacement, order=order, **crossing)


def brute_force(selection, replacement, f, size, order, mu, weight):
    draws = partial(selection.draws, f=f, weight=weight)
    replace = partial(replacement.outcomes, f=f) if replacement else None
    return listed_matrix(2, size, draws, replace, masks_of("one-point", 2), RATE, order, mu)


def powers_of(f, beta):
    return {genotype: Fraction(value) ** beta for genotype, value in f.items()}


@CASES
def test_the_chain_in_rationals_and_floats(selection, replacement, f, size, order):
    ga, mu = make(selection, replacement, f, size, order), Fraction(1, 7)
    beta = [2] if selection.uses_beta else []
    expected = brute_force(selection, replacement, f, size, order, mu, powers_of(f, 2))
    exact, floats = ga.chain(mu, *beta), ga.chain(1 / 7, *beta)
    plain = Chain(expected, exact.states)
    assert {(x, y): p for x, y, p in exact.transitions()} == expected
    assert dict(exact.stationary()) == dict(plain.stationary())
    assert not floats.exact
    for x, p in plain.stationary().items():
        assert_close(floats.stationary()[x], p, 1e-13)
    assert [(x, y) for x, y, _ in floats.transitions()] == [(x, y) for x, y, _ in exact.transitions()]
    for x, y, p in floats.transitions():
        assert_close(p, expected[x, y], 1e-13)
    times = plain.hitting_times(lambda x: any(genotype in x for genotype in ga.optima))
    assert exact.time_to_optimum() == ga.random_start().expectation(dict(times))


@CASES
def test_floats_below_their_range(selection, replacement, f, size, order):
    ga, mu = make(selection, replacement, f, size, order), Fraction(1, 2**600)
    exact, floats = Wide.of(ga.chain(mu, 1).stored), Wide.of(ga.chain(mu, 1, exact=False).stored)
    assert (exact.positive() == floats.positive()).all()
    assert np.abs((floats[exact.positive()] / exact[exact.positive()]).to_floats() - 1).max() < 1e-13


@CASES
@pytest.mark.parametrize("beta_grows", [True, False])
def test_the_limits(selection, replacement, f, size, order, beta_grows):
    """f is a power of 2. At t = 2^-beta so small that the orders cannot mix, each entry shows its leading term."""
    ga, bits = make(selection, replacement, f, size, order), 200
    t, unit = Fraction(1, 2**bits), sympy.log(2) if beta_grows else 1
    family = ga.family("3*log(2)", "1/3") if beta_grows else ga.mutation_family(1)
    mu, weight = (t**3 / 3, powers_of(f, bits)) if beta_grows else (t, powers_of(f, 1))

    def leading(p):
        exponent = round((p.denominator.bit_length() - p.numerator.bit_length()) / bits)
        return (p / t**exponent).limit_denominator(10**20), exponent * unit

    terms = {pair: leading(p) for pair, p in brute_force(selection, replacement, f, size, order, mu, weight).items()}
    pairs = itertools.product(family.states, repeat=2)
    assert dict(family.costs) == {pair: terms[pair][1] if pair in terms else math.inf for pair in pairs}
    moves = {pair: term for pair, term in terms.items() if pair[0] != pair[1]}
    costs, prefactors = {pair: v for pair, (_, v) in moves.items()}, {pair: c / 100 for pair, (c, _) in moves.items()}
    plain = RareChain(costs, prefactors, family.states)
    assert dict(family.energies()) == dict(plain.energies())
    assert family.energies().stable == plain.energies().stable
    assert dict(family.leading()) == dict(plain.leading())
    assert dict(family.limit()) == dict(plain.limit())
    assert family.hierarchy().critical_depth == plain.hierarchy().critical_depth
    for root in [x for x in family.states if family.energies()[x] != math.inf][-3:]:
        tree = family.energies().tree(root)
        assert networkx.is_arborescence(tree.reverse())
        assert sum(costs[edge] for edge in tree.edges) == family.energies()[root]
    for (i, j), cost in family.path_costs().items():
        if i != j and cost != math.inf:
            steps = family.cheapest_path(i, j)
            assert [ga.uniform(i), *(step.after for step in steps)] == [*(step.before for step in steps), ga.uniform(j)]
            assert sum(step.cost for step in steps) == cost


def test_float_prefactors_and_a_symbolic_mu():
    ga = make(SoftDuel(), None, FITNESS, 2, ORDERS[0])
    exact, floats = ga.family(1, "1/4").leading(), ga.family(1, 0.25).leading()
    for x, (c, v) in exact.items():
        assert_close(floats[x].c, c, 1e-13)
        assert floats[x].v == v
    mu, small = sympy.Symbol("mu"), GeneticAlgorithm(OneMax(1), population=3, selection=Duel())
    law = small.chain(mu).stationary()
    assert {x: p.subs(mu, sympy.Rational(1, 7)) for x, p in law.items()} == dict(small.chain("1/7").stationary())


def test_a_large_chain_with_a_new_selection_does_without_its_matrix():
    chain = GeneticAlgorithm(OneMax(4), population=4, selection=Duel()).chain(0.001)
    law = chain.stationary().stored
    assert "_on_multisets" not in vars(chain)
    assert np.abs((chain._generation.advance(law[:, None])[:, 0] / law).to_floats() - 1).max() < 1e-14


@pytest.mark.parametrize("operator", [Mutation(), Proportional()], ids=str)
@pytest.mark.parametrize("domain", [RATIONALS, WIDE], ids=["rationals", "floats"])
def test_the_closed_forms_are_the_entries_in_leading_terms(operator, domain):
    f = dict(zip(strings(3), [3, 1, 6, 6, "1/2", 2, 3, 5], strict=True))
    setting, epsilon = GeneticAlgorithm(f, population=3).scheme.setting, domain.of([Fraction(2, 7)])
    fast, plain = operator.costs(setting), Operator.costs(operator, setting)
    assert [fast.terms[label] for label in fast.labels] == [plain.terms[label] for label in plain.labels]
    fast, plain = operator.prefactors(setting, epsilon), Operator.prefactors(operator, setting, epsilon)
    assert not domain.differ(fast.data, plain.data, 1e-14).any()


@pytest.mark.parametrize(
    "values",
    [(0, -5, "-1/2", 0), (0.1 + 0.2, -1e300, 1e-300, 0.3), ("sqrt(2)", -sympy.pi, "1 + log(3/2)", "sqrt(2)")],
)
def test_a_selection_without_beta_takes_any_real_fitness(values):
    ga = make(Duel(), None, FITNESS, 2, ORDERS[0])
    other = pickle.loads(pickle.dumps(ga.with_fitness(dict(zip(FITNESS, values, strict=True)))))  # noqa: S301
    assert (other.levels, other.optima) == ((2, 0, 1, 2), ("00", "11"))
    for x, p in ga.chain("1/9").stationary().items():
        assert_close(other.chain("1/9").stationary()[x], p, 1e-13)
    assert dict(other.family(2).energies()) == dict(ga.family(2).energies())
    assert_close(float(other.mean_fitness(other.random_start())), sum(float(sympy.S(v)) for v in values) / 4)
    assert "Duel selection" in other.summary()[0]
    with pytest.raises(InputError, match="not positive everywhere"):
        other.mean_fitness(other.random_start(), log=True)


def test_only_named_operators_are_written_down():
    ga = make("proportional", None, FITNESS, 2, ORDERS[1])
    assert GeneticAlgorithm(FITNESS, population=2, **ga.settings()).operators == ga.operators

    class Impostor(Duel):
        name = "proportional"

    for selection, replacement in [(Duel(), None), (Impostor(), None), (Proportional(), Heir())]:
        other = make(selection, replacement, FITNESS, 2, ORDERS[0]).with_population(3)
        assert other.selection is selection
        with pytest.raises(InputError, match="a file cannot hold this GA"):
            other.settings()


@pytest.mark.parametrize(
    ("odds", "message"),
    [
        (lambda self, pool: pool.weight, "must leave uses_beta true"),
        (lambda self, pool: pool.count * pool.level, r"not all 0, but not so in \('01', '01'\)"),
        (lambda self, pool: 2 * pool.level - 1, "at least 0"),
        (lambda self, pool: pool.count[0], "have the shape"),
    ],
)
def test_faulty_odds_are_named(odds, message):
    faulty = type("Faulty", (Selection,), {"odds": odds, "uses_beta": False})()
    for mu in ("1/9", 0.1):
        with pytest.raises(InputError, match=message):
            make(faulty, None, FITNESS, 2, ORDERS[0]).chain(mu).matrix  # noqa: B018


@pytest.mark.parametrize(
    ("survivors", "message"),
    [({(0, 0): Fraction(1, 2)}, "sum to 1"), ({(0, 0): 1.0}, "must be Fractions"), ({(0,): 1}, "2 numbers of geno")],
)
def test_faulty_survivors_are_named(survivors, message):
    faulty = type("Faulty", (Replacement,), {"survivors": lambda *_: survivors})()
    with pytest.raises(InputError, match=message):
        make(Duel(), faulty, FITNESS, 2, ORDERS[0]).chain("1/9").stationary()


def test_an_optimum_that_is_never_kept_takes_forever():
    frozen = type("Frozen", (Replacement,), {"survivors": lambda self, memory, *_: {memory: 1}})()
    ga = make(Duel(), frozen, RUGGED, 2, ORDERS[0])
    assert ga.chain("1/9").time_to_optimum() == math.inf
    assert len(ga.chain("1/9").stationary_laws()) == 10
    assert not ga.family(1).energies().stable
