"""`prove`, `sharp-threshold` and `check` as commands: their files and their exit codes."""

import json
from pathlib import Path

import pytest

from evochain.cli import main

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
SMALL = ["--length", "2", "--population", "2", "--workers", "1"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, words)))
        return ending.value.code, "".join(capsys.readouterr())

    return run


def test_a_proof_is_checked_and_a_changed_one_rejected(run):
    assert run("prove", *SMALL, "-o", "out/proof.json")[0] == 0
    assert Path("out/evochain_check.py").is_file()
    assert run("check", "out/proof.json")[0] == 0
    Path("changed.json").write_text(Path("out/proof.json").read_text().replace('"low": "2"', '"low": "1"'))
    code, printed = run("check", "changed.json")
    assert (code, printed.split(":")[0]) == (1, "Rejected")
    assert run("check", "absent.json")[0] == run("check", EXAMPLES / "search.toml")[0] == 2


def test_a_refutation_comes_with_a_study_that_verify_confirms(run):
    code, printed = run("prove", *SMALL, "--lambda", "> Delta", "--claim", "conclusion", "--json")
    found = json.loads(printed)
    assert (code, found["holds"]) == (1, False)
    assert (run("check", found["certificate"])[0], run("verify", found["study"])[0]) == (0, 1)


def test_undecided_has_its_own_code_and_no_certificate(run):
    hard = ["--population", "3", "--crossover", "uniform", "--lambda", "> 0", "--claim", "conclusion", "--cuts", "0"]
    code, printed = run("prove", *SMALL, *hard, "-o", "proof.json")
    assert (code, printed.split(":")[0], Path("proof.json").exists()) == (4, "Undecided", False)


def test_a_table_of_thresholds(run):
    rows = json.loads(run("sharp-threshold", *SMALL, "--population", "2,3", "--json")[1])["thresholds"]
    assert [(row["lower"], row["upper"]) for row in rows] == [("400/201", "2"), ("0", "0")]
    assert [run("check", row["certificate"])[0] for row in rows] == [0, 0]
    assert (run("verify", rows[0]["study"])[0], rows[1]["study"]) == (1, None)


def test_a_single_verdict(run):
    assert run("verify", EXAMPLES / "counterexample.toml", "--certificate", "verdict.json")[0] == 1
    assert '"stable": ["000"]' in run("check", "verdict.json")[1]
    assert run("verify", EXAMPLES / "ce.toml", "--certificate", "other.json")[0] == 2


def test_the_summit_of_a_climb_is_a_study(run):
    found = json.loads(run("search", *SMALL, "--maximise", "--samples", "60", "--json")[1])
    assert run("verify", found["finds"][0]["file"])[0] == 1
