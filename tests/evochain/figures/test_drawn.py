"""The numbers that the figures draw, against closed forms and brute force."""

import math
from fractions import Fraction
from itertools import product

import networkx
import numpy as np
import pytest
import sympy

from evochain import figures
from evochain.figures import lettering
from markov import Chain, RareChain
from markov.ce import CrossEntropy, LeadingOnes, OneMax
from markov.ce.certified import Interval
from markov.ce.theorems import MissTable, check_theorem2
from markov.ce.theorems.trend import Miss
from markov.ga import NK, GeneticAlgorithm
from markov.ga.operators import Replacement
from trees.common.errors import InputError, TooLargeError

TRAP = GeneticAlgorithm(
    log_fitness={"111": 10, "000": 9, "001": 5}, default=0, population=3, crossover="one-point", crossover_rate="1/2"
)
PAIR = RareChain({("a", "b"): 3, ("b", "a"): 1}, {("a", "b"): "1/2", ("b", "a"): "1/4"})
"""q(b)/q(a) = 2 exp(-2 beta)."""
COIN = CrossEntropy({"0": 1, "1": 0}, samples=2, elite=1, smoothing="1/2")


def draw(figure, *arguments, **options):
    return figure(*arguments, ax=figures.column(), **options)


def curve(ax, label):
    return np.concatenate([line.get_xydata() for line in ax.lines if line.get_label() == label]).T


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def log_mass_of_b(beta):
    return math.log(2) - 2 * beta - np.log1p(2 * np.exp(-2 * beta))


def coin_misses(samples, rho, steps=2000):
    """While no 1 is drawn, its probability falls by the factor 1 - rho in each step."""
    return math.prod((1 - (1 - rho) ** t / 2) ** samples for t in range(steps))


def test_convergence_draws_the_rate_and_ends_near_the_energy():
    ax = draw(figures.convergence, PAIR)
    beta, rate = curve(ax, "b")
    assert rate == pytest.approx(-log_mass_of_b(beta) / beta, rel=1e-11)
    assert abs(rate[-1] - 2) < 0.05 < abs(rate[0] - 2)
    rows = [row for row in figures.data(ax).rows if row[0] == "b"]
    assert [(row[1], row[3], row[4]) for row in rows] == list(zip(beta, rate, [2] * len(beta), strict=True))


def test_convergence_of_a_ga_shows_the_stable_population_and_the_optimum():
    rows = figures.data(draw(figures.convergence, TRAP.family(16), [50, 2000])).rows
    ends = {state[0]: (rate, limit) for state, beta, _, rate, limit in rows if beta == 2000}
    assert (ends["000"][1], ends["111"][1]) == (0, 1)
    assert all(rate == pytest.approx(limit, abs=0.01) for rate, limit in ends.values())


def test_masses_below_the_float_range_are_drawn_from_logarithms():
    ax = draw(figures.masses, PAIR, [0, 10, 5000], log=True)
    beta, logs = curve(ax, "b")
    assert logs == pytest.approx(log_mass_of_b(beta) / math.log(10), rel=1e-11)
    assert ax.get_ylim()[0] <= logs[-1] < -4000
    assert figures.data(ax).rows[-1][2:] == (None, logs[-1])


def test_masses_of_a_ga_match_the_exact_law():
    ga = GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2)
    ax = draw(figures.masses, ga.family("log(5)"), [1, 2])
    law = ga.chain(mu="1/10", beta=1).stationary()
    for label, state in {"(0)": ("0", "0"), "(1)": ("1", "1"), "mixed populations": ("0", "1")}.items():
        assert curve(ax, label)[1][0] == pytest.approx(law[state], rel=1e-12)


def test_masses_with_elitism_are_not_called_those_of_uniform_populations():
    family = GeneticAlgorithm(OneMax(2), population=3, elitism=True).family(3)
    table, law = figures.data(draw(figures.masses, family, [1, 2])), family.at(1.0).stationary()
    *shown, (rest, mass) = [(state, q) for state, beta, q, _ in table.rows if beta == 1]
    assert ("uniform" not in table.title, len(shown), rest) == (True, 7, "all other states")
    assert mass == pytest.approx(law.mass(set(law.states) - dict(shown).keys()), rel=1e-12)


def test_a_diagram_has_no_arrow_for_an_impossible_move():
    family = GeneticAlgorithm(OneMax(1), population=2, elitism=True).family(3)
    drawn = {(x, y) for x, y, _ in figures.data(draw(figures.state_diagram, family)).rows}
    assert drawn == {(x, y) for x, y, _ in family.at(1.0).transitions() if x != y}


class OnlyNews(Replacement):
    """The parents stay unless a child is new, so a mixed population cannot become uniform for nothing."""

    def survivors(self, memory, offspring, levels):
        return {offspring if set(offspring) - set(memory) else memory: 1}


def test_a_tree_joins_all_populations_where_the_uniform_ones_do_not_tell_w():
    family = GeneticAlgorithm(OneMax(2), population=2, replacement=OnlyNews()).family(3)
    assert not family.reduction()
    rows = figures.data(draw(figures.cheapest_tree, family, ("11", "11"))).rows
    assert (len(rows), sum(cost for _, _, cost in rows)) == (9, family.energies()["11", "11"])


def test_masses_run_on_past_a_plateau_to_the_limit():
    slow = RareChain({(0, 1): 2, (1, 0): 1}, {(0, 1): 1, (1, 0): "1e-30"})
    mass = curve(draw(figures.masses, slow), "0")[1]
    assert mass[0] < 1e-20 < 0.99 < mass[-1]


def looks(ax):
    return {line.get_label().removesuffix(", optimal"): (line.get_color(), line.get_marker()) for line in ax.lines}


def test_a_state_keeps_its_look_whichever_state_wins():
    plain = GeneticAlgorithm(log_fitness=TRAP.log_fitness, population=3)
    assert TRAP.family(16).energies().stable != plain.family(16).energies().stable
    drawn = [draw(figures.energy_profile, TRAP), draw(figures.convergence, TRAP.family(16), [1, 2])]
    drawn += [draw(figures.masses, ga.family(16), [1, 2]) for ga in (TRAP, plain)]
    for state in ("(111)", "(000)"):
        assert len({looks(ax)[state] for ax in drawn}) == 1
    assert looks(drawn[2])["mixed populations"] == looks(drawn[3])["mixed populations"]
    turned = RareChain({("a", "b"): 1, ("b", "a"): 3})
    assert looks(draw(figures.masses, PAIR, [1, 2])) == looks(draw(figures.masses, turned, [1, 2]))
    assert legend(draw(figures.masses, PAIR, [1, 2], ["b", "a"])) == ["b", "a"]


def test_many_curves_never_share_a_look():
    ga = GeneticAlgorithm(log_fitness=NK(4, 2), population=2)
    handles = draw(figures.masses, ga.family(1), [1, 2]).get_legend().legend_handles
    assert len({(line.get_color(), line.get_marker()) for line in handles}) == len(handles) == 7


def test_masses_start_where_they_begin_to_move():
    slow = RareChain({(0, 1): 2, (1, 0): 1}, {(0, 1): 1, (1, 0): "1e-30"})
    beta, mass = curve(draw(figures.masses, slow), "0")
    assert beta[-1] / beta[0] < 40
    assert ((mass > 0.001) & (mass < 0.999)).sum() >= 3


def test_no_estimates_follow_values_that_have_reached_the_limit():
    ce = CrossEntropy(OneMax(2), 2, 1, "9/10")
    *computed, limit = figures.data(draw(figures.hitting_cdf, ce)).rows
    assert {row[4] for row in computed} == {"computed"}
    assert 0 <= float(limit[3]) - computed[-1][1] < 0.002
    assert figures.data(draw(figures.hitting_cdf, ce, 20, runs=50)).rows[20][4] == "simulated"


def test_a_quotient_cannot_be_read_into_its_logarithm():
    assert lettering.number(3 * sympy.log(18) / 2).replace(" ", "") == r"(3\,\mathrm{log}\,18)/2"
    assert lettering.number(sympy.log(18) / 2) == r"(\mathrm{log}\,18)/2"


def test_the_profile_agrees_with_energies_at_each_corner():
    ax = draw(figures.energy_profile, TRAP)
    rows = figures.data(ax).rows
    for state, lam, value in rows:
        if value is not None and lam:
            assert value == pytest.approx(float(TRAP.family(lam).energies().relative[state]), abs=1e-12)
    marks = {name: lam for name, lam, value in rows if value is None}
    assert marks == {"true threshold": 17, "Suzuki's bound": 15, "Albuquerque-Mazza's bound": 30}
    assert curve(ax, "(000)")[:, :3].tolist() == [[0, 17, 20], [0, 0, 3]]
    [failure] = ax.patches
    assert (failure.get_x(), failure.get_width()) == (15, 2)
    assert [text.get_text() for text in ax.child_axes[0].texts] == [
        r"True range: $\lambda > 17$",
        r"Suzuki: $\lambda > 15$",
        "Albuquerque\N{EN DASH}Mazza: " + r"$\lambda > 30$",
        r"Cerf: no $\lambda$",
    ]


def test_regions_follow_the_three_conditions():
    ax = draw(figures.regions, TRAP, [3])
    for M, suzuki, mazza, low, high, truth in figures.data(ax).rows:
        assert (suzuki, mazza, truth) == (Fraction(10 * M, M - 1), 10 * M, 17 if M == 3 else None)
        assert (low, high) == ((Fraction(20, M - 3), Fraction(M - 20, 3)) if M >= 23 else (None, None))
    assert curve(ax, "true threshold").tolist() == [[3], [17]]
    assert np.nanmin(curve(ax, "Cerf")[0]) == 23


def test_the_threshold_at_another_size_is_where_the_stable_set_changes():
    [critical] = [row[-1] for row in figures.data(draw(figures.regions, TRAP, [2])).rows if row[0] == 2]
    pair = GeneticAlgorithm(log_fitness=TRAP.log_fitness, population=2, crossover="one-point", crossover_rate="1/2")
    optimal = [pair.family(critical + step).energies().stable == {("111", "111")} for step in (0, Fraction(1, 100))]
    assert optimal == [False, True]


@pytest.mark.parametrize(("root", "total"), [(None, 138), ("111", 139), (("111",) * 3, 139)])
def test_the_tree_on_the_hypercube_is_cheapest(root, total):
    ax = draw(figures.cheapest_tree, TRAP.family(16), root)
    rows = figures.data(ax).rows
    assert networkx.is_arborescence(networkx.DiGraph([(y, x) for x, y, _ in rows]))
    assert (len(rows), sum(cost for _, _, cost in rows)) == (7, total)
    assert sorted(text.get_text() for text in ax.texts[8:]) == sorted(f"${cost}$" for _, _, cost in rows)


def test_each_arrow_runs_between_its_states_and_carries_its_label():
    P = {("a", "b"): "1/3", ("a", "a"): "2/3", ("b", "a"): "1/5", ("b", "c"): "4/5", ("c", "a"): "1"}
    ax = draw(figures.state_diagram, Chain([[P.get((x, y), 0) for y in "abc"] for x in "abc"], states="abc"))
    places = {text.get_text(): np.array(text.get_position()) for text in ax.texts[:3]}

    def nearest(point):
        return min(places, key=lambda state: np.linalg.norm(places[state] - point))

    paths = [arrow.get_path().vertices for arrow in ax.patches[3:]]
    drawn = {(nearest(p[0]), nearest(p[-2])): text.get_text() for p, text in zip(paths, ax.texts[3:], strict=True)}
    assert drawn == {move: f"${value}$" for move, value in P.items()}


def test_a_probability_near_one_is_not_shown_as_certain():
    tiny = Fraction(1, 10**400)
    labels = {text.get_text() for text in draw(figures.state_diagram, [[1 - tiny, tiny], [1, 0]]).texts}
    assert {r"${\approx}1$", r"${\approx}10^{-400}$", "$1$"} <= labels


def test_the_heat_map_tells_a_tiny_entry_from_zero():
    [image] = draw(figures.heat_map, Chain.from_log([[0, -5000], [0, -math.inf]])).images
    assert image.get_array().mask.tolist() == [[False, False], [False, True]]
    assert image.norm.vmin <= image.get_array()[0, 1] == pytest.approx(-5000 / math.log(10))


def test_a_large_heat_map_keeps_the_largest_entry_of_each_block():
    P = np.random.default_rng(0).random((402, 402)) ** 30
    P /= P.sum(axis=1, keepdims=True)
    [image] = draw(figures.heat_map, P).images
    assert image.get_array().data == pytest.approx(np.log10(P.reshape(134, 3, 134, 3).max(axis=(1, 3))), rel=1e-10)


def branches(ax):
    return {state: (low, high) for _, state, _, low, high in figures.data(ax).rows if state is not None}


def test_a_landscape_has_its_wells_and_saddles():
    energy = [1, 4, 0, 6, 2]
    V = {(x, y): max(energy[y] - energy[x], 0) for x, y in product(range(5), repeat=2) if abs(x - y) == 1}
    assert branches(draw(figures.disconnectivity, V)) == {0: (1, 4), 1: (4, 4), 2: (0, 4), 3: (6, 6), 4: (2, 6)}


def test_a_long_landscape_keeps_its_deepest_wells():
    energy = [x // 2 if x % 2 == 0 else 1000 for x in range(1001)]
    V = {(x, y): max(energy[y] - energy[x], 0) for x in range(1001) for y in (x - 1, x + 1) if 0 <= y < 1001}
    assert branches(draw(figures.disconnectivity, V)) == {2 * k: (k, 1000) for k in range(20)}


def test_the_tree_of_uniform_populations_is_that_of_the_whole_chain():
    family = TRAP.family(16)
    whole = branches(draw(figures.disconnectivity, family.hierarchy()))
    assert {state[0]: ends for state, ends in whole.items()} == branches(draw(figures.disconnectivity, family))


def test_closed_classes_stand_apart():
    ax = draw(figures.disconnectivity, {(1, 0): "log(2)", (1, 2): 3})
    assert [float(high) for _, high in branches(ax).values()] == pytest.approx([math.inf, math.log(2), math.inf])
    assert legend(ax) == ["closed class"]


def test_the_hitting_law_and_its_limit_match_the_product():
    ax = draw(figures.hitting_cdf, COIN, 20)
    *finite, limit = figures.data(ax).rows
    assert {row[4] for row in finite} == {"computed", "simulated"}
    for t, value, lower, upper, method in finite:
        truth = 1 - coin_misses(2, 0.5, t + 1)
        assert value == pytest.approx(truth, rel=1e-12) if method == "computed" else lower < truth < upper
    assert curve(ax, "computed")[1].tolist() == [row[1] for row in finite if row[4] == "computed"]
    assert float(limit[2]) - 1e-14 <= 1 - coin_misses(2, 0.5) <= float(limit[3]) + 1e-14
    assert curve(ax, "limit")[1] == pytest.approx(1 - coin_misses(2, 0.5), abs=1e-5)
    assert "confidence interval" in legend(ax)[1]


@pytest.mark.parametrize("ce", [CrossEntropy(OneMax(2), 3, 1, "1/(t+1)"), CrossEntropy(LeadingOnes(30), 9, 2, "1/2")])
def test_no_limit_is_drawn_without_a_proof(ce):
    table = figures.data(draw(figures.hitting_cdf, ce, 2, runs=10))
    assert "proven" not in [row[4] for row in table.rows]
    assert table.notes[-1].startswith("No limit is drawn")


def test_miss_probabilities_match_the_product_and_lie_below_the_bound():
    ax = draw(figures.miss_probability, COIN, [2, 4], ["1/2"], against="N")
    assert 10 ** curve(ax, "upper end")[1] == pytest.approx([coin_misses(2, 0.5), coin_misses(4, 0.5)], rel=1e-3)
    assert (curve(ax, "bound")[1] >= curve(ax, "upper end")[1]).all()


def test_wide_intervals_are_not_joined_and_tiny_ones_keep_their_place():
    rows = [Miss(3, Fraction(k, 4), Interval(Fraction(0), Fraction(1, 10 ** (900 * k))), None) for k in (1, 2)]
    ax = draw(figures.miss_probability, MissTable(tuple(rows)))
    assert curve(ax, "upper end")[1] == pytest.approx([-900, -1800])
    assert np.isnan(ax.lines[-1].get_ydata()).all()
    assert ax.get_xlim()[0] < 0.25 < 0.5 < ax.get_xlim()[1]


def test_density_paths_obey_their_schedules():
    ax = draw(figures.density_paths, COIN, ["1/2", "1/(t+1)"], 6, runs=3)
    paths = np.array([line.get_ydata() for line in ax.lines])
    rates = np.repeat([np.full(6, 0.5), 1 / np.arange(2, 8)], 3, axis=0)
    elites = (paths[:, 1:] - (1 - rates) * paths[:, :-1]) / rates
    assert elites == pytest.approx(elites.round().clip(0, 1), abs=1e-12)
    assert [row[3] for row in figures.data(ax).rows] == paths.ravel().tolist()


def test_the_failure_probability_falls_far_below_the_float_range():
    ax = draw(figures.failure_probability, "1/2", [3, 50, 200, 1000])
    ours, papers, sharper = ax.lines
    assert list(ours.get_xdata()) == [50, 200, 1000]
    assert list(ours.get_ydata() < [-5, -50, -550]) == [True] * 3
    assert list(sharper.get_xdata()) == [50]
    assert sharper.get_ydata()[0] < -38
    assert list(papers.get_ydata()) == [0, 0, 0]
    assert ax.get_ylim()[0] < min(ours.get_ydata())


def test_the_success_rate_keeps_exact_estimated_and_undefined_apart():
    ax = draw(figures.success_rate, "1/2", [3, 4, 12], runs=50)
    assert curve(ax, "exact")[:, 0] == pytest.approx([4, 0.99988], abs=1e-5)
    [bars] = ax.containers[0][2]
    assert bars.get_segments()[0] == pytest.approx(np.array([[12, 0.025 ** (1 / 50)], [12, 1]]))
    assert [row[-1] for row in figures.data(ax).rows] == ["N_b is 0", "exact", "simulated"]


def test_theorem_2_claims_no_limit_outside_its_hypothesis():
    assert legend(draw(figures.success_rate, check_theorem2("1/2", [2], beta="1/2"))) == ["exact"]


@pytest.mark.parametrize(
    ("figure", "arguments", "error", "words"),
    [
        (figures.convergence, [TRAP], InputError, "takes a RareChain"),
        (figures.convergence, [PAIR, [0, 1]], InputError, "positive"),
        (figures.convergence, [RareChain({(0, 1): 1}), None, [0]], InputError, "no stationary mass"),
        (figures.masses, [PAIR, 3], InputError, "must be a list"),
        (figures.masses, [PAIR, None, ["c"]], InputError, "not a state"),
        (figures.masses, [RareChain({(0, 1): 1, (0, 2): 1})], InputError, "closed classes"),
        (figures.regions, [GeneticAlgorithm(fitness={"0": 1, "1": 1}, population=2)], InputError, "flat"),
        (figures.state_diagram, [np.eye(13)], TooLargeError, "heat_map"),
        (figures.state_diagram, [np.full((8, 8), 1 / 8)], TooLargeError, "64 moves"),
        (figures.cheapest_tree, [np.ones((65, 65))], TooLargeError, "at most 64"),
        (figures.miss_probability, [COIN, None, ["1/(t+1)"]], InputError, "constants"),
        (figures.success_rate, ["1/10"], InputError, "N_b"),
        (figures.data, [], InputError, "no figure"),
    ],
)
def test_refusals(figure, arguments, error, words):
    with pytest.raises(error, match=words):
        draw(figure, *arguments)


def test_a_ga_of_floats_gets_floats():
    family = GeneticAlgorithm(fitness={"0": 1.0, "1": 2.5}, population=2).family(3)
    [(_, _, cost)] = figures.data(draw(figures.cheapest_tree, family, "0")).rows
    assert isinstance(cost, float)
    assert cost == pytest.approx(3 + 2 * math.log(2.5))


@pytest.mark.parametrize("figure", [figures.masses, figures.convergence])
def test_the_betas_start_where_the_family_has_a_chain(figure):
    costs = RareChain({(0, 1): 1, (1, 0): 2}, {(0, 1): 10**60, (1, 0): 10})
    formulas = RareChain.from_sympy([["1 - 1000*eps", "1000*eps"], ["eps^2", "1 - eps^2"]])
    for family in costs, formulas:
        assert min(row[1] for row in figures.data(figure(family)).rows) >= family.least_beta > 6
