"""Sweeps, against the same question asked point by point."""

import json
import math
import shutil
from fractions import Fraction as F
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy

from evochain import figures, load, load_study, sweep, sweeping
from evochain.grids import read_grid
from tests.evochain import EXAMPLES, FROZEN
from trees.common.errors import InputError, TooLargeError

SWEPT = FROZEN / "swept.toml"


def runtime(path, mu, **keys):
    ga = load_study(path, **keys).model
    return ga.chain(mu, 1).hitting_time("optimum", ga.random_start())


def test_each_point_is_the_answer_there_and_a_refusal_is_marked():
    found = sweep(EXAMPLES / "trap.toml", {"Population": [400, 2], "mu": ["0.1", 0.1, 2]}, length=2, workers=1)
    assert [point.refused for point in found.points] == ["too large"] * 2 + [found.points[2].refused, "", "", "invalid"]
    T = runtime(EXAMPLES / "trap.toml", 0.1, length=2, population=2)
    assert found.column("start.mean_time")[3:] == [pytest.approx(T.mean, rel=1e-12)] * 2 + [None]
    assert found.column("spread.quantiles.1/2")[4] == T.quantile(0.5)
    assert found.column("mu")[3:] == [F(1, 10), 0.1, 2]
    assert "6: mu must lie" in repr(found)
    assert found.to_csv().splitlines()[-1].endswith(",invalid")
    assert r"\frac{1}{10}" in found.to_latex()
    assert found.to_pandas().shape[0] == 6


def test_the_study_states_its_sweep_and_the_frozen_checkpoint_resumes(tmp_path, monkeypatch):
    fresh = sweep(SWEPT, workers=1)
    assert fresh.column("start.mean_time")[0] == runtime(SWEPT, "1/4").mean
    assert fresh.column("start.mean_time")[3] == F(9, 16) / (F(1, 16) + F(6, 16) * F(8, 9))
    monkeypatch.setattr(sweeping.Plan, "_outcome", None)
    resumed = sweep(SWEPT, workers=1, checkpoint=shutil.copy(FROZEN / "sweep.json", tmp_path))
    assert [point[:3] for point in resumed.points] == [point[:3] for point in fresh.points]


def test_an_interrupted_sweep_goes_on_and_another_is_refused(tmp_path, monkeypatch):
    asked, outcome = [], sweeping.Plan._outcome

    def stopping(plan, point):
        asked.append(point)
        if len(asked) == 3:
            raise KeyboardInterrupt
        return outcome(plan, point)

    whole, kept = sweep(SWEPT, workers=1), tmp_path / "kept.json"
    monkeypatch.setattr(sweeping.Plan, "_outcome", stopping)
    with pytest.raises(KeyboardInterrupt):
        sweep(SWEPT, workers=1, checkpoint=kept)
    assert sweep(SWEPT, workers=1, checkpoint=kept).to_dict() == whole.to_dict()
    assert len(asked) == 7
    for other, change in (load_study(SWEPT, beta=2), {}), (SWEPT, {"floats": True}), (SWEPT, {"vary": {"mu": 0.25}}):
        with pytest.raises(InputError, match="with another"):
            sweep(other, workers=1, checkpoint=kept, **change)
    kept.write_text(kept.read_text().replace('"invalid"', "7"))
    with pytest.raises(InputError, match="damaged"):
        sweep(SWEPT, workers=1, checkpoint=kept)


def test_workers_and_a_cluster_give_the_same_table():
    from joblib import parallel_config

    whole = sweep(SWEPT, workers=1).to_dict()
    assert sweep(SWEPT, workers=2).to_dict() == whole
    distributed = pytest.importorskip("distributed")
    with (
        distributed.Client(processes=False, n_workers=1, protocol="tcp", host="127.0.0.1", dashboard_address=None),
        parallel_config(backend="dask"),
    ):
        assert sweep(SWEPT).to_dict() == whole


def test_values_by_state_formulas_and_numbers_beyond_floats():
    wells = load(EXAMPLES / "wells.csv")
    found = sweep(EXAMPLES / "wells.csv", {"beta": [1, 2000]}, targets="right", start="left", floats=True, workers=1)
    assert found.column("start.mean_time")[1] / wells.at(2000.0).hitting_times({"right"})["left"] == pytest.approx(1)
    assert isinstance(found.column("spread.variance")[1], mpmath.mpf)
    assert figures.sweep(found, ax=figures.column()).lines[0].get_ydata()[1] > 800
    study, path = EXAMPLES / "counterexample.toml", "energies.(111, 111, 111).relative"
    found = sweep(study, {"lambda": ["16", "15 + log(2)"]}, "energies", values=[path, "stable"], workers=1)
    assert found.column(path) == [1, 2 - sympy.log(2)]
    assert found.column("stable")[0] == "(000, 000, 000)"


def test_an_estimate_is_labelled_and_drawn_with_its_interval():
    found = sweep(EXAMPLES / "ce.toml", {"samples": [2, 3]}, grid=8, workers=1)
    assert found.values == ("reach.value", "reach.lower", "reach.upper")
    assert "Exact" not in repr(found)
    ax = figures.sweep(found, ax=figures.column())
    assert np.allclose([bar[0, 1] for bar in ax.collections[0].get_segments()], found.column("reach.lower"))


def test_grids():
    axes = {"a": "0..1:0.25", "b": "2..20:*3, f(1,2),True,2", "c": np.arange(2), "d": 5}
    assert read_grid(axes) == {
        "a": [0, "1/4", "1/2", "3/4", 1],
        "b": ["2", 6, 18, "f(1,2)", True],
        "c": [0, 1],
        "d": [5],
    }
    for text in "5..1", "0..1:0", "0..9:*2", "0.1..0.5", "a..b", " , ":
        with pytest.raises(InputError):
            read_grid({"a": text})
    for axes in {"a": "1..1e30"}, {"a": "1..200", "b": "1..200"}, {"a": "1..2:*1.000001"}:
        with pytest.raises(TooLargeError):
            read_grid(axes)


def test_the_command_writes_the_table_and_the_figure(run, answer):
    line = "sweep trap.toml --length 2 --vary mu=0.1,0.2 --vary population=2,900 --workers 1"
    assert run(f"{line} -o table.csv --figure figure.pdf")[0] == 0
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
    assert len(Path("table.csv").read_text().splitlines()) == 5
    assert [point["refused"] for point in answer(line)["points"]] == [None, "too large"] * 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "nothing to vary: give --vary"),
        ("--vary mu", "KEY=VALUES"),
        ("--vary muu=1", "muu does not apply"),
        ("--vary mu=0.1 --mu 0.2", "twice"),
        ("--vary mu=0.1,0.2 --ask verify", "--mu does not apply"),
        ("--vary mu=0.1 --ask nothing", "unknown question"),
        ("--vary mu=0.1,0.2 --value mean", "it has start.probability"),
        ("--vary mu=0.1,0.2 --target nowhere", "not a label"),
        ("--vary mu=0.1 --figure figure.jpg", "ending"),
        ("--vary cost.gap=1", "no table"),
        ("--vary mu=0.1 --checkpoint a.json -o a.json", "replace the checkpoint"),
    ],
)
def test_bad_input(run, words, cause):
    code, _, error = run(f"sweep trap.toml --length 2 --population 2 --workers 1 {words}")
    assert code == 2
    assert cause in error


def test_hitting_gives_the_variance_and_quantiles_from_the_start(run, answer):
    T = load("weather.csv").hitting_time({"snow"}, "uniform")
    spread = answer("hitting weather.csv -t snow -s random -q 0.99")["spread"]
    assert (F(spread["variance"]), spread["quantiles"]) == (T.variance, {"99/100": T.quantile(0.99)})
    assert answer("hitting ruin.tra -t rich")["spread"]["quantiles"]["1/2"] == str(math.inf)
    assert "needs a start" in run("hitting weather.csv -t snow -q 0.5")[2]
    assert run("report weather.csv -t snow -s rain -o page")[0] == 0
    assert Path("page/figure-runtime-distribution.csv").read_text().splitlines()[2] == "1,0.25"
    assert json.loads(Path("page/results.json").read_text())["results"]["hitting"]["spread"]["variance"] == "62/9"


def test_a_key_that_is_turned_off_replaces_that_of_the_study(answer):
    Path("elitist.toml").write_text("elitism = true\n" + Path("trap.toml").read_text())
    line = "sweep elitist.toml --length 2 --population 2 --vary mu=1/10 --workers 1"
    means = [answer(f"{line} {flag}")["points"][0]["values"]["start.mean_time"] for flag in ("", "--no-elitism")]
    plain = answer("hitting trap.toml --length 2 --population 2 --mu 1/10")["start"]["mean_time"]
    assert means[0] != means[1] == plain


def test_any_option_that_repeats_may_be_varied():
    path = "committor.ridge.prefactor"
    found = sweep(EXAMPLES / "wells.csv", {"avoid": "left"}, "times", values=path, targets="right", workers=1)
    assert found.column(path) == [F(2, 3)]


def test_no_certificate_is_written_over(refusal):
    assert "every point" in refusal("sweep counterexample.toml --ask verify --vary lambda=16,18 --certificate v.json")
    assert "replace the certificate" in refusal("verify counterexample.toml --certificate v.json -o ./v.json")
    assert not Path("v.json").exists()
