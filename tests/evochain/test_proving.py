"""`prove`, `sharp-threshold` and `check` as commands: their files and their exit codes."""

from pathlib import Path

SMALL = "--length 2 --population 2 --workers 1"


def test_a_proof_is_checked_and_a_changed_one_rejected(run):
    assert run(f"prove {SMALL} -o out/proof.json")[0] == 0
    assert Path("out/evochain_check.py").is_file()
    assert run("check out/proof.json")[0] == 0
    Path("changed.json").write_text(Path("out/proof.json").read_text().replace('"low": "2"', '"low": "1"'))
    code, printed, _ = run("check changed.json")
    assert (code, printed.split(":")[0]) == (1, "Rejected")
    assert run("check absent.json")[0] == run("check search.toml")[0] == 2


def test_a_refutation_comes_with_a_study_that_verify_confirms(run, answer):
    found = answer(f"prove {SMALL} --lambda '> Delta' --claim conclusion", code=1)
    assert found["holds"] is False
    assert (run(f"check {found['certificate']}")[0], run(f"verify {found['study']}")[0]) == (0, 1)


def test_undecided_has_its_own_code_and_no_certificate(run):
    hard = "--population 3 --crossover uniform --lambda '> 0' --claim conclusion --cuts 0"
    code, printed, _ = run(f"prove {SMALL} {hard} -o proof.json")
    assert (code, printed.split(":")[0], Path("proof.json").exists()) == (4, "Undecided", False)


def test_a_table_of_thresholds(run, answer):
    rows = answer(f"sharp-threshold {SMALL} --population 2,3")["thresholds"]
    assert [(row["lower"], row["upper"]) for row in rows] == [("400/201", "2"), ("0", "0")]
    assert [run(f"check {row['certificate']}")[0] for row in rows] == [0, 0]
    assert (run(f"verify {rows[0]['study']}")[0], rows[1]["study"]) == (1, None)


def test_a_single_verdict(run):
    assert run("verify counterexample.toml --certificate verdict.json")[0] == 1
    assert '"stable": ["000"]' in run("check verdict.json")[1]
    assert run("verify ce.toml --certificate other.json")[0] == 2


def test_the_summit_of_a_climb_is_a_study(run, answer):
    found = answer(f"search {SMALL} --maximise --samples 60")
    assert run(f"verify {found['finds'][0]['file']}")[0] == 1
