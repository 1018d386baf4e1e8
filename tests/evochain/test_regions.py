"""Costs in files: those with symbols, through the command and the report; and a GA's, with their certificates."""

from fractions import Fraction as F
from pathlib import Path

import pytest
import sympy

from evochain import figures, load, save
from evochain.analyses.questions import question
from evochain.files.formats import load_result
from evochain.loading import open_subject
from evochain.report import write_report
from markov.ga import GeneticAlgorithm
from potentials import lambda_profile, stability_regions
from tests.evochain import FROZEN
from trees import Certificate, check_certificate, virtual_energies
from trees.common.errors import InputError

GAME = "examples/coordination.csv"


def ask(path, *between):
    given = {"between": list(between)}
    return question("regions").ask(open_subject(Path(path), given), given).to_dict()


def test_the_command(answer):
    stags, split, _ = answer("regions coordination.csv --between a=2:5 --between b=1:3")["regions"]
    assert stags == {
        "state": "stags",
        "where": "a >= b + 2",
        "parts": [[{"slopes": {"a": 1, "b": -1}, "constant": "-2"}]],
    }
    assert split["where"] == "nowhere"


def test_a_study(tmp_path):
    (tmp_path / "ga.toml").write_text(
        'format = 1\nmodel = "ga"\npopulation = 2\nlambda = 3\n[log_fitness]\n0 = 1\n1 = 0\n'
    )
    assert [part["where"] for part in ask(tmp_path / "ga.toml", "1=0:2")["regions"]] == ["g_1 <= 1", "g_1 >= 1"]
    assert [part["where"] for part in ask(tmp_path / "ga.toml", "lambda=0:inf")["regions"]] == ["everywhere", "nowhere"]


@pytest.mark.parametrize(
    "text", ["cost,x,y\nx,0,beta\ny,1,0\n", "x;y\n0;beta\n1;0\n", "From,To,Cost\nx,y,beta\ny,x,1\n"]
)
def test_layouts(text, tmp_path):
    (tmp_path / "costs.csv").write_text(text)
    assert ask(tmp_path / "costs.csv", "beta=0:2")["regions"][0]["where"] == "beta >= 1"


@pytest.mark.parametrize(
    ("between", "words"), [(["a=0:1"], "unknown name 'b'"), (["a=0"], "two bounds"), (["a=0:1"] * 2, "twice")]
)
def test_bad_bounds(between, words):
    with pytest.raises(InputError, match=words):
        ask(GAME, *between)


def test_lambda_cannot_have_both_a_value_and_bounds():
    given = {"between": ["lambda=1:2"], "lam": "3"}
    with pytest.raises(InputError, match="lambda has bounds"):
        question("regions").ask(open_subject(Path("examples/counterexample.toml"), given), given)


def test_the_report(tmp_path):
    written = write_report(GAME, tmp_path, between=["a=1:5", "b=1:3"])
    assert written.results["left_out"] == []
    assert tmp_path / "figure-phase-diagram.pdf" in written.files


def test_the_map_has_the_corners_of_each_phase():
    regions = stability_regions({(0, 1): "a", (1, 0): "b"}, {"a": (0, 1), "b": (0, 1)})
    rows = figures.data(figures.phase_diagram(regions, ax=figures.column())).rows
    assert {(a, b) for phase, _, a, b in rows if phase == (0,)} == {(0, 0), (1, 0), (1, 1)}


def test_frozen_symbols_load_and_save(tmp_path):
    a, lam = sympy.symbols("a lambda")
    costs = load(FROZEN / "symbols.csv", symbols=[a, lam])
    assert dict(costs) == {"x": {"y": sympy.Min(a, 2 * lam) + sympy.log(2)}, "y": {"x": F(1, 2)}}
    save(costs, tmp_path / "again.csv")
    assert load(tmp_path / "again.csv", symbols=[a, lam]) == costs


def test_frozen_costs_and_certificate():
    costs, saved = load(FROZEN / "ga-costs.json"), load(FROZEN / "tree-certificate.json")
    assert costs.costs[("1", "1"), ("0", "1")] == F(3, 2) + sympy.log(3)
    assert check_certificate(costs, saved)
    assert Certificate.of(saved).root == ("0", "0")
    assert not check_certificate({**costs.costs, (("1", "1"), ("0", "0")): 0}, saved)


@pytest.mark.parametrize("ending", ["csv", "json"])
@pytest.mark.parametrize("lam", ["3/2", 1.5, 2**0.5])
def test_a_gas_costs_come_back(lam, ending, tmp_path):
    family = GeneticAlgorithm({"00": 2, "11": 3}, default=1, population=2, crossover="one-point").family(lam)
    save(family.costs, tmp_path / f"costs.{ending}")
    loaded = load(tmp_path / f"costs.{ending}")
    assert list(loaded.states) == list(family.states)
    assert all(float(V) == pytest.approx(float(family.costs[move]), rel=1e-15) for move, V in loaded.costs.items())
    assert loaded.energies().stable == family.energies().stable


@pytest.mark.parametrize("V", [[[0, "log(2)", 3], [1, 0, 1], [2, "1/3", 0]], [[0, 0.1], [2**0.5, 0]], [[0]]])
def test_a_certificate_comes_back(V, tmp_path):
    proof = virtual_energies(V).certificate(0)
    save(proof, tmp_path / "proof.json")
    assert Certificate.of(load(tmp_path / "proof.json")) == proof
    save(proof, tmp_path / "proof.csv", table=2)
    with pytest.raises(InputError, match=r"save one as \.json"):
        check_certificate(V, load_result(tmp_path / "proof.csv"))


def test_the_profile_groups_equal_functions():
    profile = lambda_profile(GeneticAlgorithm(log_fitness={"11": 1}, default=0, population=2))
    assert list(dict.fromkeys(row[0] for row in profile.tables()[0].rows))[-1] == ("11", "11")
    assert any("(01), (10)" in row[0] for row in profile.tables()[0].rows)


def test_a_profile_with_no_critical_lambda_says_so():
    profile = lambda_profile(GeneticAlgorithm({"0": 1, "1": 2}, population=1))
    assert profile.critical == float("inf")
    assert profile.summary()[0].startswith("No lambda is large enough")
