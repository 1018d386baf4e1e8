"""Studies of UMDA and the compact GA: the commands, the report, and saving every kind of sampling model."""

from fractions import Fraction

import networkx
import pytest
import sympy

from evochain import load, load_study, save_study
from evochain.analyses.overview import Gap, overview
from markov.ce import AntColony, CompactGA, CrossEntropy, Flat, MaxCut, OneMax, Theorem6Schedule, Tour
from markov.problems import NK, Jump
from tests.evochain import EXAMPLES
from tests.markov.ce.models import four_cities, roads
from tests.reference import assert_close
from trees.common.errors import InputError


def test_the_compact_ga_in_the_command(answer, refusal):
    found = answer("hitting cga.toml --horizon 1")
    assert_close(Fraction(found["hitting_time"]["mean"]), 2.4103846097602966)
    assert found["distribution"]["cdf"][0] == "15/64"
    smaller = answer("hitting cga.toml -K 4 --margin 1/4 --length 2 --float")
    assert_close(smaller["hitting_time"]["mean"], 1.1861599876867053)
    simulated = answer("hitting cga.toml --runs 500 --horizon 80")["simulation"]["mean"]
    assert simulated["lower"] < 2.41 < simulated["upper"]
    assert_close(sum(row["probability"] for row in answer("stationary cga.toml --float")["law"]), 1)
    assert len(answer("stationary cga.toml --margin 0 -K 2")["freeze"]["probabilities"]) == 8
    assert "--runs" in refusal("hitting cga.toml --length 100")
    assert "--runs" not in refusal("stationary cga.toml --length 100")
    assert "not simulated" in refusal("hitting cga.toml --seed 1")
    assert "does not apply" in refusal("verify cga.toml")


def test_drift_in_the_command(answer, refusal):
    assert answer("fixation drift.toml --samples 2 --elite 2")["fixation"]["mean"] == "2"
    assert "locus 2" in answer("fixation cga.toml --locus 2")["fixation"]["title"]
    smoothed = answer("fixation ce.toml --locus ALL --border 0.1 --steps 50 --runs 30")
    assert (smoothed["simulation"]["steps"], smoothed["simulation"]["runs"]) == (50, 30)
    large = answer("fixation cga.toml --length 100 --locus any")
    assert "too large" in large["summary"][-1]
    assert "simulated" in large["simulation"]["notes"][0]
    assert "from 1 to 3" in refusal("fixation cga.toml --locus 4")
    assert "--border" in refusal("fixation ce.toml --smoothing 1/(t+1)")
    assert "does not apply" in refusal("fixation trap.toml")


def test_a_long_umda_in_the_command(answer):
    ce = CrossEntropy(OneMax(20), 20, 2, 1, margin=0.05)
    save_study(ce, "umda.toml")
    found = answer("hitting umda.toml --horizon 3 --float")
    assert_close(found["hitting_time"]["mean"], ce.runtime().mean)
    assert len(found["hitting_cdf"]["cdf"]) == 4
    assert len(answer("stationary umda.toml --float")["law"]) == 231


@pytest.mark.parametrize(
    ("example", "keys", "gaps", "last"),
    [
        ("cga.toml", {"length": 2}, [], "stationary"),
        ("cga.toml", {"length": 30, "k": 12, "margin": "1/30"}, ["hitting", "stationary"], "stationary"),
        ("drift.toml", {"samples": 6, "elite": 6}, ["verify"], "fixation"),
    ],
)
def test_the_contents_of_a_report(example, keys, gaps, last):
    found = overview(load_study(EXAMPLES / example, **keys), {})
    assert [part.key for part in found.sections if isinstance(part.found, Gap)] == gaps
    assert found.sections[-1].key == last
    assert "Steps until the frequency of locus 1" in " ".join(found.verdict)


COST = {"aa": 2, "ab": "1/2", "ba": "1/4", "bb": 2}
WORDS = {("red", "red"): 0, ("red", "blue"): 1, ("blue", "red"): 1, ("blue", "blue"): 3}


@pytest.mark.parametrize(
    "ce",
    [
        CrossEntropy(Jump(3, gap=3), 3, 2, 1, margin="1/8", subset="random"),
        CrossEntropy(NK(3, 2, 5), 2, 1, "1/(t+1)", {"0": "1/3", "1": "2/3"}),
        CrossEntropy(Flat(2), 2, 2, ["1/2", "1/3"]),
        CrossEntropy(COST, 3, 2, "alternate(1/2, 1/(t+1)^2)", [{"a": "1/5", "b": "4/5"}, {"a": "1/2", "b": "1/2"}]),
        CrossEntropy(COST, 3, 2, Theorem6Schedule("1/2", length=1), weight="1/(1+f^2)"),
        CrossEntropy(OneMax(2), 3, 2, "1/2", weight=lambda f: 3 - f, feasibility=lambda y: {"0": 1, "1": len(y) + 1}),
        CrossEntropy({"00": 0.3, "01": 0.1 + 0.2, "10": 1, "11": 2}, 2, 1, "1/2"),
        CrossEntropy(WORDS, 2, 1, "1/2"),
        CrossEntropy(MaxCut(networkx.path_graph(3)), 2, 1, "1/2"),
        CrossEntropy(Tour([[0, 1, 2, 4], [3, 0, 5, 2], [2, 1, 0, 3], [6, 4, 1, 0]], visibility=False), 2, 1, "1/2"),
        CrossEntropy(Tour([[0, 1, 5], [2, 0, 1], [1, 9, 0]], "ABC"), 2, 1, "1/2"),
        AntColony(roads(), 2, "1/2", target="t", pheromone="shared", margin="1/50"),
        AntColony(four_cities(), 2, "1/3", elite=1, weight=None, visibility=False),
    ],
    ids=repr,
)
def test_a_saved_model_comes_back(ce, tmp_path):
    save_study(ce, tmp_path / "mine.toml", horizon=1)
    copy = load(tmp_path / "mine.toml")
    assert (type(copy), set(copy.solutions), set(copy.optima)) == (type(ce), set(ce.solutions), set(ce.optima))
    assert copy.hitting_cdf(1) == ce.hitting_cdf(1)
    assert copy.mean_density(1) == ce.mean_density(1)
    assert copy.schedule.rate(2) == ce.schedule.rate(2)


@pytest.mark.parametrize(
    "model", [CompactGA(NK(2, 1, 3), "5/2", 0.1), CompactGA(COST, 4), CompactGA(WORDS, 2)], ids=repr
)
def test_a_saved_compact_ga_comes_back(model, tmp_path):
    save_study(model, tmp_path / "mine.toml", seed=3)
    copy = load(tmp_path / "mine.toml")
    assert (copy.K, copy.margin, copy.costs) == (model.K, model.margin, model.costs)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (CrossEntropy(OneMax(2), 2, 1, lambda t: "1/2"), "function"),
        (CrossEntropy(OneMax(2), 1, lambda sample, costs: [{a: 1} for a in sample[0]], 1), "update"),
        (CrossEntropy(OneMax(2), 2, 1, 1, margin=1 / sympy.sqrt(11)), "margin"),
        (CrossEntropy({(0,): 1, (1,): 0}, 2, 1, 1), "not text"),
        (CrossEntropy({"0": 0.3, "1": 0.1 + 0.2, "2": 1}, 2, 2, 1, weight="1/f"), "rounding"),
        (AntColony(roads(), 2, 1, target="t", cost=len), "your own"),
        (AntColony(networkx.cycle_graph(4), 2, 1), "not text"),
        (CompactGA(OneMax(2), sympy.sqrt(8)), "K"),
    ],
    ids=repr,
)
def test_what_a_study_cannot_hold(model, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        save_study(model, tmp_path / "mine.toml")
    assert not list(tmp_path.iterdir())
