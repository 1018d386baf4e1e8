"""The canonical GA in studies, commands, searches and reports."""

import json
from fractions import Fraction as F

import pytest

from evochain import load, load_study, save_study, search
from markov.ga import GeneticAlgorithm, Plateau, Ranking, Tournament, Truncation
from potentials import Space
from tests.markov.ga.test_operators import Duel
from trees.common.errors import InputError

OPERATORS = {"crossover": "textbook-one-point", "crossover_rate": "7/10", "order": "selection-crossover-mutation"}


@pytest.mark.parametrize(
    ("selection", "fitness"),
    [
        (Tournament(3), {"fitness": {"0": -2, "1": 0}}),
        (Ranking(1.1), {"fitness": {"0": 0.1 + 0.2, "1": 0.3}}),
        (Truncation(2), {"fitness": {"0": "sqrt(2)", "1": "-log(3)"}}),
        (Tournament(2), {"log_fitness": {"0": "log(2)", "1": 0}}),
        ("proportional", {"fitness": {"0": 1, "1": 2}}),
    ],
)
def test_a_saved_study_gives_the_ga_back(tmp_path, selection, fitness):
    ga = GeneticAlgorithm(**fitness, population=2, selection=selection, elitism=True, **OPERATORS)
    save_study(ga, tmp_path / "ga.toml", mu=0)
    study = load_study(tmp_path / "ga.toml")
    assert (study.model.operators, study.model.levels, study.mu) == (ga.operators, ga.levels, 0)


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ("", {}),
        ("--no-elitism --selection 'Ranking 1.5'", {"elitism": False, "selection": Ranking("3/2")}),
        (
            "--elitism --selection truncation:1 --crossover 'Two Point'",
            {"selection": Truncation(1), "crossover": "two-point"},
        ),
    ],
)
def test_options_replace_the_operators(answer, options, changes):
    ga = GeneticAlgorithm(
        Plateau(3), population=2, **OPERATORS | {"selection": Tournament(2), "elitism": True} | changes
    )
    found = answer(f"hitting canonical.toml --population 2 {options}")
    assert F(found["start"]["mean_time"]) == ga.chain("1/10").time_to_optimum()


def test_selection_by_rank_needs_no_beta_and_takes_none(run, answer):
    assert answer("stationary canonical.toml --population 2")["optimum_held"] == "1"
    assert answer("limit canonical.toml --population 2 --mutation")["stable"] == [["111", "111"]]
    assert not answer("stationary canonical.toml --population 2 --mu 0")["unique"]
    assert "--beta does not apply" in run("hitting canonical.toml --beta 2")[2]
    assert "needs 'beta'" in run("hitting canonical.toml --selection proportional")[2]


@pytest.mark.parametrize(
    "options", ["--elitism", "--selection 'tournament(2)'", "--order selection-crossover-mutation"]
)
def test_verify_says_that_a_ga_is_outside(answer, options):
    assert answer(f"verify counterexample.toml {options}")["outcome"] == "outside"


def test_that_needs_no_lambda(answer):
    assert answer("verify canonical.toml")["outcome"] == "outside"


def test_the_critical_population(run, answer):
    found = answer("critical-population counterexample.toml --lambda 10 --up-to 5")
    assert (found["critical"], found["up_to"], found["failing"]) == (5, 5, [1, 2, 3, 4])
    assert "give --up-to in place of --population" in run("critical-population counterexample.toml --population 4")[2]
    assert "needs 'lambda'" in run("critical-population canonical.toml")[2]


def test_a_find_keeps_its_operators(tmp_path):
    space = Space(2, 2, selection=Tournament(2), elitism=[True, False], log_fitness=range(3), lam=1)
    report = search(space, "conclusion", output=tmp_path, workers=1, keep_going=True)
    assert report.finds
    for find in report.finds:
        ga = load(find.file)
        assert (ga.selection, ga.elitism) == (Tournament(2), False)
        assert not ga.family(1).energies().stable <= set(map(ga.uniform, ga.optima))
    with pytest.raises(InputError, match="no file can hold Duel"):
        Space(2, 2, selection=Duel())


def test_a_search_around_a_study_is_outside_the_theorem(answer):
    found = answer("search canonical.toml --samples 3 --workers 1 --selection 'ranking(2),tournament(3)' --no-elitism")
    assert (found["space"]["selection"], found["skipped"]) == (["ranking(2)", "tournament(3)"], 3)
    assert "elitism" not in found["space"]


@pytest.mark.parametrize("elitism", ["--elitism", "--no-elitism"])
def test_the_report(run, tmp_path, elitism):
    code, out, _ = run(f"report canonical.toml --length 2 --population 2 --lambda 1 --beta 2 {elitism} -o page")
    assert code == 0
    assert "outside its scope" in out
    left_out = json.loads((tmp_path / "page/results.json").read_text())["left_out"]
    assert [gap["what"] for gap in left_out] == (["Every lambda"] if elitism == "--elitism" else [])
