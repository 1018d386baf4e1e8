"""The public intervals, against the reference cases, closed forms and the simulator."""

import itertools
import json
from fractions import Fraction

import mpmath
import networkx
import pytest

from markov.ce import AntColony, CrossEntropy, OneMax
from markov.ce.certified import Interval, limits, search
from tests.markov.ce.models import model
from tests.reference import cases
from trees.common.errors import InputError, TooLargeError

ENCLOSED = {case["name"]: case for kind in ("cases", "enclosure_cases") for case in cases("ce")[kind]}
ENCLOSED = {name: case for name, case in ENCLOSED.items() if "enclosures" in case}


def build(case):
    arguments = case["N"], case["N_b"], case["smoothing"]["value"], case["p0"], case["feasibility"]
    return CrossEntropy(case["cost"], *arguments)


def promised(case):
    return 1e-3 if len(case["alphabet"]) > 2 else 1e-9 if case["L"] <= 2 else 1e-7


@pytest.fixture
def little_work(monkeypatch):
    monkeypatch.setattr(limits, "DEFAULT_WORK", 0.4)
    monkeypatch.setattr(limits, "WORK_FOR_A_WIDTH", 0.4)


@pytest.mark.parametrize("name", ENCLOSED)
def test_the_default_reach_is_narrow_and_overlaps_the_reference(name):
    case = ENCLOSED[name]
    reach = build(case).reach_probability()
    assert reach.overlaps(Interval(*case["enclosures"]["P_tau_finite"]))
    assert reach.width <= promised(case)
    assert reach.met


@pytest.mark.parametrize("name", ENCLOSED)
def test_freezing_overlaps_the_reference(name):
    case = ENCLOSED[name]
    # One case of each slow kind shows the default width; the rest ask for less.
    width = None if case["L"] * len(case["alphabet"]) <= 4 or name == "onemax_L3" else 3e-3
    freezing = build(case).freeze_probabilities(width)
    for solution, ends in case["enclosures"]["freeze"].items():
        assert freezing[solution].overlaps(Interval(*ends))
        assert freezing[solution].width <= (width or promised(case))
    assert freezing.met


@pytest.mark.parametrize("rho", ["1/2", "1/50", "99/100", "1/sqrt(3)"])
@pytest.mark.parametrize(("samples", "elite"), [(1, 1), (3, 2), (500, 20)])
def test_one_bit_contains_the_closed_form(rho, samples, elite):
    ce = CrossEntropy({"0": 1, "1": 0}, samples, elite, rho, start={"0": "4/5", "1": "1/5"})
    with mpmath.workdps(80):
        rate = 1 / mpmath.sqrt(3) if "sqrt" in rho else mpmath.mpmathify(rho)
        closed = Fraction(str(mpmath.qp(mpmath.mpf(1) / 5, 1 - rate, maxterms=10**5) ** samples))
    miss = ce.reach_probability().complement()
    assert closed in miss
    assert miss.width <= closed * Fraction(1, 10**20)


def test_one_position_with_three_letters_contains_the_closed_form():
    miss = CrossEntropy({"a": 0, "b": 1, "c": 2}, 2, 1, "1/4").reach_probability().complement()
    with mpmath.workdps(60):
        assert Fraction(str(mpmath.qp(mpmath.mpf(1) / 3, 0.75) ** 2)) in miss
    assert miss.width < 1e-20


def test_without_selection_the_density_is_a_martingale():
    start = [{"0": "1/3", "1": "2/3"}, {"0": "4/5", "1": "1/5"}]
    freezing = CrossEntropy(OneMax(2), 2, 2, "1/3", start).freeze_probabilities()
    for solution, interval in freezing.items():
        assert Fraction(start[0][solution[0]]) * Fraction(start[1][solution[1]]) in interval
        assert interval.width <= 1e-10


def test_a_width_far_below_floats_is_met():
    ce = model("onemax_L2")
    narrow = ce.reach_probability(width="1e-40")
    assert narrow.met
    assert narrow.width <= Fraction(1, 10**40)
    assert narrow in ce.reach_probability()


@pytest.mark.parametrize(("samples", "elite", "rho"), [(3, 1, "1/20"), (20, 4, "1/2")])
def test_a_tiny_miss_probability_has_digits(samples, elite, rho):
    miss = CrossEntropy(OneMax(2), samples, elite, rho).reach_probability().complement()
    assert 0 < miss.upper < 1e-6
    assert miss.width <= miss.upper / 1000


@pytest.mark.usefixtures("little_work")
@pytest.mark.parametrize(
    ("length", "samples", "elite", "rho"), [(2, 1500, 2, "9/10"), (2, 3, 1, "1e-3"), (8, 40, 9, 0.5)]
)
def test_hard_models_still_get_a_positive_miss_probability(length, samples, elite, rho):
    miss = CrossEntropy(OneMax(length), samples, elite, rho).reach_probability().complement()
    assert 0 < miss.lower <= miss.upper < 1


def colony(pheromone):
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from([("s", "a", 1), ("s", "b", 2), ("a", "b", 2), ("a", "t", 5), ("b", "t", 1)])
    return AntColony(graph, 2, "2/3", target="t", pheromone=pheromone)


OTHER_MODELS = {
    "shared pheromone": lambda: colony("shared"),
    "pheromone by position": lambda: colony("position"),
    "weighted": lambda: CrossEntropy(OneMax(2), 3, 2, "1/2", weight="1/(f+1)"),
    "two optima": lambda: CrossEntropy({"00": 1, "01": 0, "10": 0, "11": 2}, 1, 1, 0.7),
    "a forced bit": lambda: CrossEntropy({"00": 1, "01": 0}, 2, 1, "1/2", None, {"": {"0": 1}, "0": {"0": 3, "1": 1}}),
}


@pytest.mark.usefixtures("little_work")
@pytest.mark.parametrize("name", OTHER_MODELS)
def test_other_models_agree_with_the_simulator(name):
    ce = OTHER_MODELS[name]()
    simulation = ce.simulate(40, runs=8_000, confidence=0.99999)
    reach, estimate = ce.reach_probability(), simulation.hitting_cdf[40]
    assert reach.overlaps(Interval(estimate.lower, estimate.upper))
    assert reach.width < 1e-3
    for solution, interval in ce.freeze_probabilities().items():
        estimate = simulation.freeze_probabilities[solution]
        assert interval.overlaps(Interval(estimate.lower, estimate.upper))
        assert interval.width < 0.05


@pytest.mark.usefixtures("little_work")
def test_limited_work_ignores_the_clock(monkeypatch):
    first = model("atsp4").reach_probability(width=1e-12)
    monkeypatch.setattr(search.time, "monotonic", itertools.count(step=1000.0).__next__)
    assert model("atsp4").reach_probability(width=1e-12) == first
    assert not first.met
    assert "was not met" in first.notes[-1]


@pytest.mark.parametrize("name", ["onemax_L3", "atsp4"])
@pytest.mark.parametrize("budget", [0, 0.05, 0.5])
def test_a_budget_stops_the_work_and_the_interval_stays_right(monkeypatch, name, budget):
    clock = itertools.count(step=0.001)
    monkeypatch.setattr(search.time, "monotonic", clock.__next__)
    reach = model(name).reach_probability(width=1e-30, budget=budget)
    assert next(clock) <= budget + 0.02
    assert reach.overlaps(Interval(*ENCLOSED[name]["enclosures"]["P_tau_finite"]))
    assert reach.width < 1
    assert not reach.met


def test_a_margin_makes_the_limits_exact():
    ce = CrossEntropy(OneMax(2), 2, 1, "1/(t+1)", margin="1/10")
    assert ce.reach_probability() == Interval(1, 1)
    assert set(ce.freeze_probabilities().values()) == {Interval(0, 0)}


@pytest.mark.parametrize(
    "arguments", [{"width": 0}, {"width": "x"}, {"width": "1e-999"}, {"budget": -1}, {"budget": True}]
)
def test_bad_requests_are_refused(arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        model("onemax_L1").reach_probability(**arguments)


def test_a_changing_rate_is_refused():
    with pytest.raises(InputError, match="constant smoothing rate"):
        model("onemax_L1_harmonic").freeze_probabilities()


@pytest.mark.parametrize(
    ("lower", "upper", "shown"),
    [
        ("1/3", "2/3", "[0.333, 0.667]"),
        ("1/3", "1/3", "[0.333333333333333, 0.333333333333334]"),
        ("-1/3", 0, "[-0.334, 0]"),
        ("1e-400", "1/3 * 1e-399", "[1e-400, 3.34e-400]"),
        ("1 - 2e-20", "1 - 1e-20", "[0.99999999999999999998, 0.99999999999999999999]"),
    ],
)
def test_an_interval_prints_outwards(lower, upper, shown):
    interval = Interval(lower, upper)
    assert str(interval) == shown
    assert interval in Interval(*interval.rounded())


def test_results_export():
    ce = model("onemax_L1")
    reach, freezing = ce.reach_probability(), ce.freeze_probabilities()
    assert Fraction(json.loads(json.dumps(reach.to_dict()))["lower"]) == reach.lower
    assert Fraction(json.loads(json.dumps(freezing.to_dict()))["probabilities"]["1"]["upper"]) == freezing["1"].upper
    assert freezing["0"] in Interval(*freezing.to_csv().splitlines()[1].split(",")[1:3])
    with pytest.raises(InputError, match="empty"):
        Interval(1, 0)


def test_solutions_too_many_to_list_are_refused():
    ce = CrossEntropy(OneMax(30), 9, 2, "1/2")
    for call in ce.reach_probability, ce.freeze_probabilities:
        with pytest.raises(TooLargeError, match="too many"):
            call(budget=1)


def test_a_float_means_the_same_fraction_as_everywhere():
    floats = CrossEntropy(OneMax(1), 2, 1, 1 / 3, {"0": 6 / 7, "1": 1 / 7}).reach_probability("1e-30")
    assert floats == CrossEntropy(OneMax(1), 2, 1, "1/3", {"0": "6/7", "1": "1/7"}).reach_probability("1e-30")
