import json
from pathlib import Path

import pytest

import evochain
from evochain.cli import main
from evochain.searching import load_search, search
from potentials import Space

COUNTEREXAMPLE = Path(__file__).parents[2] / "examples" / "counterexample.toml"
QUICK = [
    "--length",
    "2",
    "--population",
    "4",
    "--crossover",
    "uniform",
    "--claim",
    "potential",
    "--finds",
    "1",
    "--workers",
    "1",
]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        return ending.value.code, "".join(capsys.readouterr())

    return command


def test_a_find_is_a_study_that_verify_reproduces(run):
    code, text = run("search", COUNTEREXAMPLE, "--log-fitness", "0..20", "--finds", 1, "--workers", 1, "--json")
    (find,) = json.loads(text)["finds"]
    assert code == 0
    code, text = run("verify", find["file"], "--json")
    verdict = json.loads(text)
    assert (code, verdict["hypothesis"]["holds"], verdict["conclusion"]["holds"]) == (1, True, False)


@pytest.mark.parametrize(("claim", "lam"), [("potential", "suzuki"), ("proof", "suzuki"), ("energy-identity", 1)])
def test_verify_reproduces_a_find_for_a_step_of_the_proof(run, claim, lam):
    run("search", *QUICK, "--claim", claim, "--lambda", lam)
    code, text = run("verify", "finds/find-1.toml", "--json")
    assert (code, json.loads(text)["claim"]) == (1, claim)
    assert run("verify", "finds/find-1.toml", "--claim", "theorem")[0] == 0


def test_other_files_are_never_overwritten_and_a_rerun_adds_none(run):
    Path("finds").mkdir()
    Path("finds/find-1.toml").write_text("mine")
    Path("finds/find-2.toml").symlink_to("nowhere")
    first = run("search", *QUICK)
    assert "find-3.toml" in first[1]
    assert run("search", *QUICK) == first
    assert len(list(Path("finds").glob("*.toml"))) == 3
    assert Path("finds/find-1.toml").read_text() == "mine"
    assert run("search", *QUICK, "--checkpoint", "finds/find-1.toml")[0] == 2
    assert Path("finds/find-1.toml").read_text() == "mine"


def test_logarithms_and_custom_crossover_survive_the_file(tmp_path):
    space = Space(2, 4, {(1,): 1}, fitness="1..9", lam="2*Delta")
    find = search(space, "potential", output=tmp_path, finds=1, workers=1, checkpoint=None).finds[0]
    study = evochain.load_study(find.file)
    assert (study.lam, study.model.log_costs, study.model.crossover) == (find.lam, find.ga.log_costs, find.ga.crossover)
    assert list(tmp_path.iterdir()) == [find.file]


def test_options_override_a_search_file(run):
    Path("s.toml").write_text(
        'format = 1\nmodel = "search"\nlength = 1\npopulation = [2, 3]\ncrossover = "One Point"\n'
        'log_fitness = [0, 0.5]\nlambda = "> suzuki"\nclaim = "formula"\n'
    )
    data = json.loads(run("search", "s.toml", "--workers", 1, "--json")[1])
    assert (data["claim"], data["complete"], data["checked"], data["finds"]) == ("formula", True, 6, [])
    data = json.loads(run("search", "s.toml", "--fitness", "1,2,5", "--population", 2, "--workers", 1, "--json")[1])
    assert (data["space"]["fitness"], data["checked"]) == (["1", "2", "5"], 6)


def test_a_study_gives_its_shape_and_range():
    space = load_search(COUNTEREXAMPLE)[0].to_dict()
    assert (space["length"], space["crossover_rate"], space["log_fitness"]) == ([3], "1/2", "0..10")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "needs length and population"),
        (["missing.toml"], "missing.toml"),
        (["typo.toml"], "did you mean 'samples'"),
        ([COUNTEREXAMPLE.with_name("ce.toml")], "'search' or 'ga'"),
        ([COUNTEREXAMPLE, "--exhaustive"], "sample it"),
        ([COUNTEREXAMPLE, "--samples", "0"], "at least 1"),
        ([COUNTEREXAMPLE, "--lambda", "N"], "unknown name"),
        ([COUNTEREXAMPLE, "-o", "typo.toml"], "need a folder"),
    ],
)
def test_bad_input_exits_2_and_leaves_nothing(run, arguments, words):
    Path("typo.toml").write_text('format = 1\nmodel = "search"\nsample = 5\n')
    code, text = run("search", *arguments)
    assert code == 2
    assert words in text
    assert not Path("finds").exists()
