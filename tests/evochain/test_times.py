"""The times and the traps of a family, in the command, the report and the figures."""

import runpy
from fractions import Fraction
from pathlib import Path

import pytest

from evochain import figures, write_report
from markov import RareChain, RareRates, assert_energies_match
from tests.evochain import EXAMPLES

WELLS = str(EXAMPLES / "wells.csv")
GAMES = runpy.run_path(str(EXAMPLES / "games.py"))


def test_times_between_two_wells(answer):
    found = answer("times wells.csv -s ridge -t right --avoid left --gate")
    assert found["start"] == {"name": "ridge", "prefactor": "1/2", "exponent": "-2"}
    assert found["times"][0] == {"state": "left", "prefactor": "3/2", "exponent": "-2"}
    assert {"state": "ridge", "prefactor": "2/3", "exponent": "0"} in found["committor"]
    assert found["gate"]["states"] == ["ridge"]


@pytest.mark.parametrize("options", ["", "--mutation --beta 0"])
def test_a_ga_aims_at_its_optimum_from_a_random_start(answer, options):
    found = answer(f"times trap.toml --population 2 {options}")
    assert found["start"]["name"] == "random"
    assert sum(Fraction(row["prefactor"]) for row in found["arrival"] if row["exponent"] == "0") == 1


def test_metastability_of_youngs_resistances(answer):
    found = answer("metastability resistances.csv")
    assert [row["states"] for row in found["classes"] if row["decisive"]] == [["h2"]]
    assert found["metastable"] == ["h3"]


def test_a_family_with_two_ends(answer, refusal):
    Path("ends.csv").write_text("from,to,cost\na,b,1\na,c,2\n")
    assert "no stability levels" in answer("metastability ends.csv")["summary"][1]
    assert answer("times ends.csv -t b")["start"]["exponent"] == "-inf"
    assert "--target" in refusal("times ends.csv")


def test_a_report_needs_no_beta_for_times(tmp_path):
    results = write_report(WELLS, tmp_path / "report", targets="right", start="left").results
    assert results["results"]["times"]["start"]["prefactor"] == "3/2"
    assert "figure-arrhenius" in [figure["name"] for figure in results["figures"]]


def test_convergence_shows_the_conventions_of_a_game():
    game = GAMES["with_mistakes"](GAMES["THREE_WAYS"], 8)
    shown = {row[0] for row in figures.data(figures.convergence(game, [5, 9], ax=figures.column())).rows}
    assert {(8, 0, 0), (0, 8, 0), (0, 0, 8)} <= shown


def test_logit_dynamics_pick_the_risk_dominant_convention():
    assert GAMES["logit"](GAMES["STAG_HUNT"], 10).limit()[0, 10] == 1


@pytest.mark.parametrize("kind", [RareChain, RareRates])
def test_the_times_close_on_their_line(kind):
    ring = kind.metropolis([0, 3, 1, 5], lambda x: [(x - 1) % 4, (x + 1) % 4])
    first, *_, last = figures.data(figures.arrhenius(ring, 2, {0}, ax=figures.column())).rows
    assert last[1] == pytest.approx(last[2], abs=1e-8)
    assert first[1] != pytest.approx(first[2], abs=1e-3)
    assert_energies_match(ring)
