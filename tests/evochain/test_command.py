"""The command, as a user or a script runs it."""

import json
import os
import signal
import subprocess
import sys
from fractions import Fraction as F
from pathlib import Path

import pytest

import potentials
from evochain import load, save_study
from evochain.analyses import precision
from tests.evochain import EXAMPLES
from tests.reference import assert_close, cases, published


def column(records, key):
    return {tuple(row["state"]) if isinstance(row["state"], list) else row["state"]: row[key] for row in records}


def test_verify_says_that_the_theorem_fails_and_exits_with_1(run, answer):
    code, out, _ = run("verify counterexample.toml")
    assert code == 1
    assert "the hypothesis holds and the conclusion fails" in " ".join(out.split())
    assert answer("verify counterexample.toml", code=1)["stable"] == [["000"] * 3]


def test_verify_exits_with_0_where_nothing_is_contradicted(answer):
    assert not answer("verify counterexample.toml --crossover none")["contradicted"]
    assert not answer("verify ce.toml")["contradicted"]


def test_the_claim_decides_the_exit_code(run):
    assert run("verify counterexample.toml --lambda 18")[0] == 0
    assert run("verify counterexample.toml --lambda 18 --claim proof")[0] == 1
    save_study(load("counterexample.toml"), "s.toml", lam=18, claim="potential")
    assert run("verify s.toml")[0] == 1
    assert run("verify s.toml --claim nonsense")[0] == run("verify ce.toml --claim proof")[0] == 2


def test_threshold_and_the_limit_at_it(answer):
    assert answer("threshold counterexample.toml")["critical"] == "17"
    assert answer("threshold counterexample.toml --crossover none --float")["critical"] == 12.0
    limit = answer("limit counterexample.toml --lambda 17")["limit"]
    assert list(column(limit[:3], "probability").values()) == ["45/71", "26/71", "0"]


def test_the_limit_in_mu_is_the_published_one(answer):
    case = published("simple_ga_zero_mutation_limit")
    table = "".join(f"{genotype} = {value}\n" for genotype, value in case["input"]["fitness"].items())
    Path("s.toml").write_text(f'format = 1\nmodel = "ga"\npopulation = 3\n[fitness]\n{table}')
    found = answer("limit s.toml --mutation --beta 1 --cycles")
    direct = load("s.toml").mutation_family(1).limit()
    assert column(found["limit"], "probability") == {state: str(p) for state, p in direct.items()}
    assert {"propositions", "hierarchy"} <= found.keys()


def test_a_study_of_792_states(answer):
    energies, law = answer("energies trap.toml")["energies"], answer("stationary trap.toml --beta 1000")["law"]
    assert len(energies) == len(law) == 792
    assert [F(row["relative"]) for row in energies] == sorted(F(row["relative"]) for row in energies)
    assert energies[0]["state"] == law[0]["state"] == ["111"] * 5
    assert 0 < F(law[-1]["probability"]) < F(1, 10**400)


def test_mu_or_lambda_whichever_the_option_names(answer):
    ga = load("table.toml")
    for options, chain in [("", ga.chain("0.1", 1)), ("--lambda 'log(3)'", ga.family("log(3)").at(1))]:
        found = answer(f"stationary table.toml {options}")
        assert column(found["law"], "probability") == {state: str(p) for state, p in chain.stationary().items()}


def test_an_impractical_exact_solve_gives_floats_and_says_so(answer):
    found = answer("stationary table.toml --mu 1e-20000 --population 4")
    assert not found["exact"]
    assert any("impractical" in line for line in found["summary"])


def test_the_law_of_a_ga_does_without_its_matrix(answer, monkeypatch):
    monkeypatch.setattr("markov.ga.chain.GeneticChain.stored", property(lambda _: pytest.fail("the matrix was built")))
    assert answer("stationary table.toml")["exact"]
    assert not answer("stationary table.toml --float")["exact"]


def test_a_slow_exact_solve_is_done_only_on_request(answer, monkeypatch):
    monkeypatch.setattr(precision, "PATIENCE", 1e-9)
    quick, exact = answer("stationary table.toml"), answer("stationary table.toml --exact")
    assert (quick["exact"], exact["exact"]) == (False, True)
    assert any("--exact" in line for line in quick["summary"])
    assert_close(quick["law"][0]["probability"], exact["law"][0]["probability"])


def test_a_law_of_thousands_of_digits_is_printed_in_full(answer):
    found = answer("stationary table.toml --mu 1e-600")
    assert len(found["law"][0]["probability"]) > 2 * 4300
    assert 1 < found["mean_log_fitness"] < 1.4


def test_energies_of_youngs_game(answer):
    energies = column(answer("energies resistances.csv")["energies"], "W")
    assert [energies[state] for state in ("h1", "h2", "h3")] == published("young1993_example3")["recomputed"]["W"]
    assert answer("energies resistances.csv --float")["energies"][0] == {
        "state": "h2",
        "W": 0.5,
        "relative": 0.0,
        "stable": True,
    }


def test_energies_never_guess_what_numbers_are(run, answer):
    Path("m.csv").write_text("0.5,0.5\n0.25,0.75\n")
    assert run("energies m.csv")[0] == 2
    assert answer("energies m.csv --costs")["minimum"] == "1/4"
    assert answer("energies m.csv --probabilities")["minimum"] == "log(2)"


def test_stationary_and_hitting_of_a_matrix(answer):
    oz = published("land_of_oz")["recomputed"]
    assert column(answer("stationary weather.csv")["law"], "probability") == {
        "rain": "2/5",
        "snow": "2/5",
        "nice": "1/5",
    }
    assert_close(answer("stationary weather.csv --float")["law"][2]["probability"], "1/5")
    assert answer("hitting weather.csv -t snow -s rain")["start"]["mean_time"] == oz["mean_first_passage"][0][2]
    assert answer("hitting weather.csv -t snow -s random")["start"]["mean_time"] == "2"
    assert answer("hitting weather.csv -t snow -t nice -s rain --horizon 3")["horizon"]["probability"] == "7/8"


def test_labels_are_targets_and_init_is_the_start(answer):
    found = answer("hitting ruin.tra -t rich --horizon 2")
    assert found["start"] == {"name": "init", "probability": "4/13", "mean_time": "inf"}
    assert found["horizon"]["probability"] == "4/25"
    assert found["states"][0]["state"] == 2
    assert column(found["horizon"]["states"], "probability") == {2: "4/25", 3: "2/5", 0: "0", 1: "0", 4: "1"}
    assert not answer("stationary ruin.tra")["unique"]


def test_a_long_horizon_falls_back_to_floats_alone(answer):
    found = answer("hitting wells.csv --eps 1e-6 -t left -s right --horizon 1e12")
    assert found["exact"]
    assert not found["horizon"]["exact"]
    assert 0.2 < found["horizon"]["probability"] < 0.25


def test_a_name_that_is_a_label_and_a_state_needs_a_prefix(run, answer):
    chain = {"states": ["a", "b"], "labels": {"a": [1]}, "transitions": [[0, 1, 1], [1, 1, 1]]}
    Path("m.json").write_text(json.dumps({"format": 1, "kind": "chain", **chain}))
    assert "label:a or state:a" in run("hitting m.json -t a")[2]
    assert answer("hitting m.json -t label:a -s state:a")["start"]["mean_time"] == "1"


def test_a_state_that_a_program_printed_as_a_float_is_found(answer):
    Path("m.csv").write_text("from,to,probability\n0.0,0.0,0.5\n0.0,1.0,0.5\n1.0,0.0,1.0\n")
    assert answer("hitting m.csv -t 1 -s 0")["start"]["mean_time"] == "2"


def test_the_length_of_a_named_problem_is_an_option(answer):
    assert answer("energies trap.toml --length 2 --population 2")["stable"] == [["11", "11"]]


def test_hitting_for_a_ga(answer):
    expected = load("table.toml").chain("0.1", 1).time_to_optimum()
    assert F(answer("hitting table.toml")["start"]["mean_time"]) == expected
    assert answer("hitting table.toml -t 11,00 -s '(00, 11)'")["start"]["mean_time"] == "0"


def test_cross_entropy(answer):
    case = next(case for case in cases("ce")["cases"] if case["name"] == "onemax_L2")
    found = answer("hitting ce.toml")
    assert found["hitting_cdf"]["cdf"] == case["exact"]["tau_cdf"]
    low, high = map(F, case["enclosures"]["P_tau_finite"])
    assert F(str(found["reach"]["lower"])) <= high
    assert F(str(found["reach"]["upper"])) >= low
    assert abs(answer("hitting ce.toml --grid 16")["reach"]["value"] - low) < 0.01
    assert answer("hitting ce.toml --smoothing 1")["hitting_time"]["probability"] == "37/64"


@pytest.mark.parametrize(
    ("line", "field"),
    [
        ("stationary ce.toml --width 1e-3", "freeze"),
        ("stationary ce.toml --smoothing 1 --float", "freeze"),
        ("stationary ce.toml --grid 8", "freeze"),
        ("stationary ce.toml --margin 0.1 --grid 10", "mean_density"),
        ("stationary ce.toml --margin 0.1 --smoothing 1", "mean_density"),
        ("hitting ce.toml --margin 0.1 --grid 10", "runtime"),
        ("hitting ce.toml --runs 50 --seed 1", "simulation"),
        ("hitting theorem6.toml", "hitting_cdf"),
        ("hitting ants.toml --ants 3 --width 0.01", "reach"),
        ("hitting tour.toml --width 0.01", "reach"),
        ("limit wells.csv --cycles --float", "hierarchy"),
        ("threshold table.toml --derive", "derivation"),
    ],
)
def test_each_analysis_prints_and_is_saved(run, answer, line, field):
    assert field in answer(f"{line} -o out.json")
    assert field in load("out.json").to_dict()
    assert run(f"{line} -o out.csv")[0] == 0
    assert Path("out.csv").read_text().count("\n") > 1


def test_output_files_and_all_rows(run):
    assert "Pass --all" in run("energies counterexample.toml")[1]
    assert run("energies counterexample.toml --all -o w.csv")[1].count("\n(") == 120
    assert load("w.csv")["111", "111", "111"] - load("w.csv")["000", "000", "000"] == 1
    assert run("stationary weather.csv -o law.tex")[0] == 0
    assert r"rain & $\frac{2}{5}$" in Path("law.tex").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("verify gone.toml", "No such file"),
        ("verify weather.csv", "Use stationary, hitting or mixing"),
        ("threshold ce.toml", "Use verify, hitting, stationary or fixation"),
        ("limit weather.csv", "eps or beta"),
        ("verify counterexample.toml --lambda x", "unknown name 'x'"),
        ("verify counterexample.toml --samples 3", "samples does not apply"),
        ("verify counterexample.toml --population 1000", "would fit"),
        ("limit counterexample.toml --beta 3", "--beta does not apply"),
        ("limit wells.csv --mutation", "--mutation does not apply"),
        ("stationary table.toml --mu 0.1 --lambda 2", "--lambda does not apply"),
        ("stationary table.toml --normalize", "--normalize does not apply"),
        ("stationary table.toml --exact --float", "not both"),
        ("stationary counterexample.toml --exact", "this one has floats"),
        ("stationary table.toml --mu 1", "mu must lie"),
        ("stationary weather.csv --beta 0", "--beta does not apply"),
        ("stationary weather.csv --population 3", "--population does not apply"),
        ("stationary wells.csv", "--beta or --eps"),
        ("stationary wells.csv --eps 2", "--eps must lie"),
        ("stationary theorem6.toml", "not constant"),
        ("stationary weather.csv -o weather.csv", "replace the input"),
        ("stationary table.toml -o table.csv", "replace the input"),
        ("stationary weather.csv -o law.xlsx", "ending"),
        ("stationary weather.csv -o no/law.csv", "folder"),
        ("hitting weather.csv", "--target"),
        ("hitting weather.csv -t hail", "not a label or a state"),
        ("hitting weather.csv -t snow -s rain --horizon -1", "at least 0"),
        ("hitting ce.toml -t 11", "--target does not apply"),
        ("hitting ce.toml --seed 1", "--seed does not apply"),
        ("hitting ce.toml --grid 8 --width 0.1", "--width does not apply"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(run, line, message):
    code, out, err = run(f"{line} --json")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_refusal_blames_the_method_only_for_an_option_that_another_method_takes(run):
    assert run("hitting ce.toml --seed 1")[2].endswith("ant study that is not simulated\n")
    for line in ("hitting ce.toml -t 11", "hitting ce.toml --exact", "report ce.toml -o out --claim proof"):
        assert run(line)[2].endswith("on a cross-entropy or ant study\n")


def test_usage(run):
    assert run("verify")[0] == run("verify ce.toml --nope")[0] == 2
    assert run("--version")[1] == run("limit --version")[1] != ""
    assert "stationary" in run("--help")[1]


@pytest.mark.parametrize(
    ("error", "expected"), [(RuntimeError("oops"), 3), (MemoryError(), 2), (KeyboardInterrupt(), 130)]
)
def test_no_accident_looks_like_a_contradiction(run, monkeypatch, error, expected):
    def fail(*_):
        raise error

    monkeypatch.setattr(potentials, "check_suzuki", fail)
    code, _, err = run("verify counterexample.toml")
    assert code == expected
    assert "Traceback" not in err


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    for arguments in (["stationary", EXAMPLES / "weather.csv"], ["--help"]):
        done = subprocess.run([sys.executable, "-m", "evochain", *arguments], stdout=writer, stderr=subprocess.PIPE)
        assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")
    os.close(writer)


def test_the_rounding_of_probabilities_breaks_no_tie(run):
    Path("thirds.csv").write_text("0.33333,0.33333,0.33333\n0.33333,0.66667,0\n0.33333,0,0.66667\n")
    printed = run("energies thirds.csv --probabilities")[1]
    assert "The numbers are rounded" in printed
    assert "W is least at 0, 1, 2," in printed


def test_the_advice_of_the_library_is_given_in_options(run):
    Path("counts.csv").write_text("1,2\n3,4\n")
    assert "--normalize" in run("stationary counts.csv")[2]
    assert "--costs" in run("energies counts.csv")[2]


def test_the_list_of_commands_loads_no_library():
    script = "import sys, evochain.cli.app as a; a.application([]); print({'numpy', 'pydantic'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_a_state_called_random_is_no_random_start(answer, refusal):
    Path("walk.csv").write_text("from,to,probability\nrandom,b,1\nb,random,1\n")
    found = answer("hitting walk.csv -t b -s random")
    assert found["start"]["mean_time"] == "1"
    assert found["summary"][1].startswith("From random,")
    assert "--target" not in refusal("hitting walk.csv -t b -s c")
