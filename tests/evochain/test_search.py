from pathlib import Path

import pytest

import evochain
from evochain.searching import load_search, search
from potentials import Space
from tests.evochain import EXAMPLES

QUICK = "--length 2 --population 4 --crossover uniform --claim potential --finds 1 --workers 1"


def test_a_find_is_a_study_that_verify_reproduces(answer):
    (find,) = answer("search counterexample.toml --log-fitness 0..20 --finds 1 --workers 1")["finds"]
    verdict = answer(f"verify {find['file']}", code=1)
    assert (verdict["hypothesis"]["holds"], verdict["conclusion"]["holds"]) == (True, False)


@pytest.mark.parametrize(("claim", "lam"), [("potential", "suzuki"), ("proof", "suzuki"), ("energy-identity", 1)])
def test_verify_reproduces_a_find_for_a_step_of_the_proof(run, answer, claim, lam):
    run(f"search {QUICK} --claim {claim} --lambda {lam}")
    assert answer("verify finds/find-1.toml", code=1)["claim"] == claim
    assert run("verify finds/find-1.toml --claim theorem")[0] == 0


def test_other_files_are_never_overwritten_and_a_rerun_adds_none(run):
    Path("finds").mkdir()
    Path("finds/find-1.toml").write_text("mine")
    Path("finds/find-2.toml").symlink_to("nowhere")
    first = run(f"search {QUICK}")
    assert "find-3.toml" in first[1]
    assert run(f"search {QUICK}") == first
    assert len(list(Path("finds").glob("*.toml"))) == 3
    assert Path("finds/find-1.toml").read_text() == "mine"
    assert run(f"search {QUICK} --checkpoint finds/find-1.toml")[0] == 2
    assert Path("finds/find-1.toml").read_text() == "mine"


def test_logarithms_and_custom_crossover_survive_the_file(tmp_path):
    space = Space(2, 4, {(1,): 1}, fitness="1..9", lam="2*Delta")
    find = search(space, "potential", output=tmp_path, finds=1, workers=1, checkpoint=None).finds[0]
    study = evochain.load_study(find.file)
    assert (study.lam, study.model.log_costs, study.model.crossover) == (find.lam, find.ga.log_costs, find.ga.crossover)
    assert list(tmp_path.iterdir()) == [find.file]


def test_options_override_a_search_file(answer):
    Path("s.toml").write_text(
        'format = 1\nmodel = "search"\nlength = 1\npopulation = [2, 3]\ncrossover = "One Point"\n'
        'log_fitness = [0, 0.5]\nlambda = "> suzuki"\nclaim = "formula"\n'
    )
    data = answer("search s.toml --workers 1")
    assert (data["claim"], data["complete"], data["checked"], data["finds"]) == ("formula", True, 6, [])
    data = answer("search s.toml --fitness 1,2,5 --population 2 --workers 1")
    assert (data["space"]["fitness"], data["checked"]) == (["1", "2", "5"], 6)


def test_a_study_gives_its_shape_and_range():
    space = load_search(EXAMPLES / "counterexample.toml")[0].to_dict()
    assert (space["length"], space["crossover_rate"], space["log_fitness"]) == ([3], "1/2", "0..10")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "needs length and population"),
        ("missing.toml", "missing.toml"),
        ("typo.toml", "did you mean 'samples'"),
        ("ce.toml", "'search' or 'ga'"),
        ("counterexample.toml --exhaustive", "sample it"),
        ("counterexample.toml --samples 0", "at least 1"),
        ("counterexample.toml --lambda N", "unknown name"),
        ("counterexample.toml -o typo.toml", "need a folder"),
    ],
)
def test_bad_input_exits_2_and_leaves_nothing(refusal, arguments, words):
    Path("typo.toml").write_text('format = 1\nmodel = "search"\nsample = 5\n')
    assert words in refusal(f"search {arguments}")
    assert not Path("finds").exists()
