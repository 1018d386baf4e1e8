"""An EA as a study file: reading, the commands, the report and saving."""

import json
from fractions import Fraction as F
from pathlib import Path

import pytest
import sympy

from evochain import figures, load, load_study, save_study
from markov.ea import EA, NK, Flip, HeavyTailed, Jump, LeadingOnes, OneMax, Standard, Unitation
from tests.evochain import FROZEN
from tests.reference import assert_close
from trees.common.errors import InputError

JUMP = 'length = 5\nmutation_rate = "1/n"\n[fitness]\nproblem = "jump"\ngap = 2\n'


def write(keys):
    Path("ea.toml").write_text(f'format = 1\nmodel = "ea"\n{keys}')
    return "ea.toml"


@pytest.fixture(autouse=True)
def _in_a_folder(run):
    write(JUMP)


def test_the_frozen_studies():
    study = load_study(FROZEN / "ea.toml")
    assert (study.title, study.unit, study.budget, study.horizon) == ("Format 1", "evaluations", 20, 5)
    assert (study.optimal_rate, study.model.lumping) == (True, "columns")
    assert study.model.runtime().mean == EA(Jump(4, 3), 2, 3, "comma", Standard("1/2"), "1/4").runtime().mean
    ones = load(FROZEN / "ea-ones.toml")
    assert list(ones.best_fitness().values()) == [1, F(-1, 2), F(1, 3), 0, 2]
    assert ones.mutation == HeavyTailed(2)


@pytest.mark.parametrize(
    ("options", "ea"),
    [
        ("", EA(Jump(5))),
        ("--length 6 --gap 3 --offspring 2", EA(Jump(6, 3), 1, 2)),
        ("--parents 2 --offspring 2 --selection Comma --crossover-rate 0.5", EA(Jump(5), 2, 2, "comma", None, "1/2")),
        ("--exponent 2", EA(Jump(5), mutation=HeavyTailed(2))),
        ("--flips 1 --gap 1 --lumping none", EA(OneMax(5), mutation=Flip(1))),
    ],
)
def test_hitting_gives_the_runtime(answer, options, ea):
    found, T = answer(f"hitting ea.toml {options}"), ea.runtime()
    assert F(found["start"]["mean_time"]) == F(found["mean_generations"]) == T.mean
    assert F(found["mean_evaluations"]) == ea.runtime("evaluations").mean
    assert F(found["spread"]["variance"]) == T.variance


def test_hitting_gives_what_the_keys_ask_for(answer):
    write("horizon = 8\n" + JUMP)
    found = answer("hitting ea.toml --offspring 2 --unit evaluations --budget 7 --optimal-rate")
    ea = EA(Jump(5), 1, 2)
    assert F(found["start"]["mean_time"]) == ea.runtime("evaluations").mean
    assert F(found["horizon"]["probability"]) == ea.runtime().cdf(3)[3]
    assert F(found["budget"]["mean_fitness"]) == ea.fixed_budget(3)[3]
    assert (found["optimal_rate"]["rate"], found["lumping"]) == (ea.optimal_rate().rate, "ones")


@pytest.mark.parametrize("options", ["", "--exact", "--start random", "--target optimum --exact"])
def test_every_way_to_ask_counts_in_the_unit(answer, options):
    write('unit = "evaluations"\noffspring = 3\nbudget = 7\n' + JUMP)
    found = answer(f"hitting ea.toml {options} --quantile 0.99 --horizon 12")
    ea = EA(Jump(5), 1, 3)
    T = ea.runtime("evaluations")
    assert (found["unit"], F(found["start"]["mean_time"])) == ("evaluations", T.mean)
    assert F(found["spread"]["variance"]) == T.variance
    assert found["spread"]["quantiles"] == {"99/100": T.quantile("0.99")}
    assert (found["horizon"]["steps"], F(found["horizon"]["probability"])) == (3, T.cdf([12])[12])
    assert F(found["budget"]["mean_fitness"]) == ea.fixed_budget(2)[2]


def test_the_times_from_each_state_are_in_the_unit(run, answer, refusal):
    found = answer("hitting ea.toml --flips 1 --gap 1 --start 4 --unit evaluations --float")
    times = {record["state"]: record["mean_time"] for record in found["states"]}
    assert (times[4], times[5]) == pytest.approx((6, 1))
    assert "infinite" in run("hitting ea.toml --flips 1 --start 3 --unit evaluations")[1]
    assert "cannot be 0" in refusal("hitting ea.toml --horizon 0 --unit evaluations")
    assert run("stationary ea.toml --unit evaluations")[0] == 2


def test_hitting_from_a_state_and_in_floats(run, answer):
    found = answer("hitting ea.toml --start 3 --exact")
    assert F(found["start"]["mean_time"]) == 1 / (F(1, 5) ** 2 * F(4, 5) ** 3)
    found = answer("hitting ea.toml --length 120")
    assert not found["exact"]
    assert_close(found["mean_generations"], EA(Jump(120)).runtime(exact=False).mean)
    assert "the mean runtime is infinite" in run("hitting ea.toml --flips 1")[1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("length = 3", "either a table"),
        ("by_ones = [0, 1]\nfitness = 'onemax'", "either a table"),
        ("by_ones = [0, 1]\nlength = 3", "has the length 1"),
        ("by_ones = [0, 1]\ngap = 1", "gap goes with"),
        ("by_ones = [0, 1]\nunit = 'hours'", "line 4: the unit"),
        ("by_ones = [0, 1]\nmutation = 'swap'", "line 4: the mutations are"),
        ("by_ones = [0, 1]\nmutation_rate = 2", "line 4: the mutation rate"),
        ("by_ones = [0, 1]\nmutation_rate = 'p'", "unknown name 'p'"),
        ("flips = 1\n" + JUMP, "name different mutations"),
        ("gap = 3\n" + JUMP, "gap is given twice"),
        ("lumping = 'leading ones'\n" + JUMP, "would be wrong"),
        ("length = 20000\nfitness = 'onemax'", "would fit"),
    ],
)
def test_refusals(refusal, keys, message):
    assert message in refusal(f"hitting {write(keys)}")


@pytest.mark.parametrize(
    "ea",
    [
        EA(Jump(7, 3), 2, 3, "comma", Standard(2 / sympy.Symbol("n")), "1/3"),
        EA("leadingones", length=4, mutation=Flip(2), lumping="none"),
        EA(NK(3, 2, seed=5), mutation=HeavyTailed(2)),
        EA(Unitation([0, -1, "1/3", 2]), mutation=Standard("1/7")),
        EA({"110": 2, "001": -1}, default=0),
        EA(lambda bits: 1, length=2),
    ],
)
def test_a_saved_study_gives_the_same_chain(ea):
    save_study(ea, "saved.toml", title="Saved", unit="evaluations")
    study = load_study("saved.toml")
    assert (study.title, study.unit) == ("Saved", "evaluations")
    assert list(study.model.chain().transitions()) == list(ea.chain().transitions())
    assert dict(study.model.best_fitness()) == dict(ea.best_fitness())


def test_floats_are_saved_as_they_were_meant_and_a_symbol_is_refused():
    save_study(EA(OneMax(30), 2, mutation=Standard(1 / 30), crossover_rate=0.1), "saved.toml")
    assert (load("saved.toml").mutation.rate_at(30), load("saved.toml").crossover_rate) == (F(1, 30), F(1, 10))
    with pytest.raises(InputError, match="unknown name 'p'"):
        save_study(EA(OneMax(3), mutation=Standard(sympy.Symbol("p"))), "symbol.toml")
    assert not Path("symbol.toml").exists()


def test_a_sweep(run):
    run("sweep ea.toml --vary length=4,6,40000 --vary mutation=standard,flip --gap 1 --value mean_generations -o t.csv")
    rows = [line.split(",") for line in Path("t.csv").read_text().splitlines()]
    means = {(row[0], row[1]): row[2] for row in rows}
    assert F(means["4", "standard"]) == EA(OneMax(4)).runtime().mean
    assert F(means["6", "flip"]) == EA(OneMax(6), mutation=Flip(1)).runtime().mean
    assert means["40000", "standard"] == ""


def test_a_sweep_says_that_an_optimal_rate_is_an_estimate(run):
    text = run("sweep ea.toml --vary length=25 --optimal-rate --value optimal_rate.rate")[1]
    assert "An estimate" in text
    assert "Exact" not in text


def test_the_report(run):
    code, text, _ = run("report ea.toml -o report")
    assert code == 0
    assert "The mean runtime is" in text
    assert json.loads(Path("report/results.json").read_text())["left_out"] == []
    drawn = {path.stem.removeprefix("figure-") for path in Path("report").glob("*.pdf")}
    assert drawn == {"runtime-distribution", "mean-curve", "drift", "runtime-by-rate"}


def test_the_figure_of_the_rates():
    best = EA(LeadingOnes(6)).optimal_rate("evaluations")
    rows = figures.data(figures.runtime_by_rate(best, ax=figures.column())).rows
    assert min(rows, key=lambda row: row[1])[0] == best.rate
    for p, mean in rows:
        assert_close(mean, 1 + ((1 - p) ** -5 - (1 - p)) / (2 * p**2))
