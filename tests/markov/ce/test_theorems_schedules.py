"""The symbolic verdicts on schedules."""

import math

import pytest
import sympy

from evochain import load_study
from markov.ce import Theorem6Schedule, as_schedule
from markov.ce.theorems import check_theorem6, classify_schedule
from markov.ce.theorems.growth import asymptotics, expansions
from markov.ce.theorems.series import analyse
from trees.common.errors import InputError, TooLargeError

t = sympy.Symbol("t")
YES, NO, OPEN, UNKNOWN = "holds", "fails", "undecided", "unclassified"


def answers(smoothing, length=3, **options):
    verdict = classify_schedule(smoothing, length, **options)
    return verdict.reach.answer, verdict.samples.answer, verdict.density.answer


TABLE = [
    (["1/2", 0.01, "1/sqrt(2)"], (NO, YES, YES)),
    (["1/(2*sqrt(t))", "0.9/t^0.999", "(3/2)/(t+1)", "1.001/(t+1)"], (NO, OPEN, OPEN)),
    (["1/(t+1)", "0.334/(t+1)"], (OPEN, NO, OPEN)),
    (["1/(3*(t+1))", 0.1 / (t + 1), "1/((t+1)*log(t+1))"], (YES, NO, OPEN)),
    (["1/(2*t^2)", "0.9/t^1.001"], (YES, NO, NO)),
]


@pytest.mark.parametrize(("smoothing", "expected"), [(each, row) for group, row in TABLE for each in group])
def test_the_table_of_schedules(smoothing, expected):
    assert answers(smoothing) == expected


def test_one_position_leaves_no_gap():
    assert answers("1/(t+1)", length=1) == (YES, NO, OPEN)


@pytest.mark.parametrize(
    ("smoothing", "expected"),
    [
        ("1/(3*t+3) + 1/(3*(t+1)*log(t+3))", (YES, NO, OPEN)),  # P_t^3 is of order 1/(t log t).
        ("1/(3*t+3) + 1/(2*(t+1)*log(t+3))", (OPEN, NO, OPEN)),
        ("1/(t+2) + 2/((t+2)*log(t+9))", (NO, OPEN, OPEN)),
        ("1/((t+2)*log(t+2)^2)", (YES, NO, NO)),
        ("1 - (t/(t+1))^(1/3)", (YES, NO, OPEN)),  # P_t^3 is 1/(t + 1) exactly.
        ("log(2)/(log(8)*t)", (YES, NO, OPEN)),
        ("log(t+1)/(t+1)", (NO, OPEN, OPEN)),
        ("1/10^9 + 1/(t+1)^2", (NO, YES, YES)),  # Partial sums would point the other way.
        ("(t+1)^(-1+1/(2*log(t+1)))", (NO, OPEN, OPEN)),  # This is sqrt(e)/(t + 1).
        ("(t+1)^(-1-1/(2*log(t+1)))", (OPEN, NO, OPEN)),
        ("(t+1)^(-1-log(3)/log(t+1))", (YES, NO, OPEN)),
        ("(1/3 + 10^-40)/(t+1)", (OPEN, NO, OPEN)),
        ("sqrt(2)/(3*sqrt(2*t^2+1))", (YES, NO, OPEN)),
        ("Max(1/100, 1/(t+1))", (NO, YES, YES)),
        ("Min(1/100, 1/(t+1))", (OPEN, NO, OPEN)),
        ("1/(2+sqrt((1+exp((t+1)/3))^(1/(1+t))))", (NO, YES, YES)),  # It tends to 1/(2 + e^(1/6)).
        ("exp(-t/(1+log(t)))", (YES, NO, NO)),
        ("tanh(1/t)", (OPEN, NO, OPEN)),
        ("1 - 2^(-t)", (NO, YES, YES)),
        ("exp(-sqrt(t))", (YES, NO, NO)),
        (sympy.Max(sympy.Rational(1, 10), 1 / (t + 1)), (NO, YES, YES)),
        ((2 + sympy.sin(t)) / (10 * (t + 1)), (YES, NO, OPEN)),
        (sympy.tanh(t), (NO, YES, YES)),
        (1 / sympy.factorial(t + 1), (YES, NO, NO)),
        ((1 + abs(sympy.sin(t))) / (3 * t**2), (YES, NO, NO)),
        (2 ** -(2**t), (YES, NO, NO)),
        (1 / (2 + sympy.floor(t / 10)), (NO, OPEN, OPEN)),
        (sympy.Piecewise((sympy.S.Half, t < 10), (1 / t**2, True)), (YES, NO, NO)),
    ],
)
def test_finer_scales_and_irregular_formulas(smoothing, expected):
    assert answers(smoothing) == expected


def test_what_the_toolkit_cannot_classify_is_not_blamed_on_the_paper():
    rarely = sympy.Piecewise((sympy.S.Half, sympy.Eq(sympy.Mod(t, 101), 0)), (1 / (t + 1) ** 2, True))
    assert answers(rarely) == (UNKNOWN,) * 3
    assert answers((2 + sympy.sin(t)) / (5 * (t + 1))) == (UNKNOWN, NO, OPEN)
    assert answers((2 + (-1) ** t) / (5 * (t + 1))) == (OPEN, NO, OPEN)  # P_t is about t^(-2/5).
    assert "could not classify" in classify_schedule(rarely, 3).reach.reason
    assert "paper does not decide this" in classify_schedule("1/(t+1)", 3).reach.reason
    with pytest.raises(InputError, match="undecided"):
        bool(classify_schedule("1/(t+1)", 3).reach)


@pytest.mark.parametrize(
    ("smoothing", "time"),
    [(1, 1), ("1/t^2", 1), ("log(4)/(2*log(t+1))", 1), ("2/(t+1)", 1), ("1/(1+(t-70000)^2)", 70_000)],
)
def test_a_single_rate_of_one_loses_the_guarantee(smoothing, time):
    assert analyse(as_schedule(smoothing), 3).first_one == time
    assert answers(smoothing) == (NO, OPEN, OPEN)


@pytest.mark.parametrize(("smoothing", "time"), [("1/2 - t/1000", 500), ("1/2 + t/10^9", 500_000_001)])
def test_a_rate_that_leaves_the_interval_late_is_found(smoothing, time):
    with pytest.raises(InputError, match=f"at t = {time} "):
        classify_schedule(smoothing, 2)


@pytest.mark.parametrize("smoothing", ["t/10^30", "1/2 - t/10^30", Theorem6Schedule("1/2", 2, drifts="k/10^30")])
def test_a_rate_that_leaves_the_interval_beyond_any_search_is_refused(smoothing):
    with pytest.raises(InputError, match="in the long run"):
        classify_schedule(smoothing, 2)


def test_a_verdict_that_takes_too_much_work_is_unclassified(monkeypatch):
    monkeypatch.setattr(expansions, "MOST_SECONDS", 1e-4)
    assert answers("1/(t+7)^(5/7)") == (UNKNOWN,) * 3
    monkeypatch.undo()
    assert answers("1/(t+7)^(5/7)") == (NO, OPEN, OPEN)


def test_a_very_long_formula_is_unclassified():
    assert answers(sum(1 / (t + n) ** 2 for n in range(200, 400))) == (UNKNOWN,) * 3


def test_hypotheses_that_exclude_each_other_never_both_hold(monkeypatch):
    monkeypatch.setattr(asymptotics, "products_diverge", lambda rate, power: power > 1)
    assert answers("1/(t+1)") == (UNKNOWN,) * 3


@pytest.mark.parametrize(
    "schedule",
    [Theorem6Schedule("1/2", 3), Theorem6Schedule(0.9, 5), Theorem6Schedule("1/5", None, "2^(3*k)", "1/(k+1)^2")],
)
def test_theorem_6(schedule):
    verdict = check_theorem6(schedule, 3)
    assert verdict.hypothesis
    assert all(verdict.conditions)
    assert answers(schedule) == (YES, NO, YES)
    assert answers(schedule, unrestricted=False) == (YES, NO, OPEN)


def test_theorem_6_without_its_hypotheses():
    assert not check_theorem6(Theorem6Schedule("1/2", 2), 3).hypothesis
    assert answers(Theorem6Schedule("1/2", 2)) == (OPEN, NO, YES)
    assert answers(Theorem6Schedule("1/2", blocks="k")) == (NO, OPEN, YES)
    assert answers(Theorem6Schedule("1/2", blocks=1)) == (NO, YES, YES)
    assert not check_theorem6(Theorem6Schedule("1/2", 3, drifts="1/(k+1)"), 3).density


def test_each_block_of_theorem_6_adds_as_much_as_its_proof_says():
    schedule, kept = Theorem6Schedule(0.5, length=2), 1.0
    least = math.prod(1 - 2.0**-k for k in range(1, 60)) ** 2
    for k in range(1, 5):
        total = 0.0
        for time in range(schedule.block_start(k), schedule.block_start(k + 1)):
            kept *= 1 - schedule.rate(time)
            total += kept**2
        assert least <= total <= 1


@pytest.mark.parametrize(
    ("text", "first_rate", "expected"),
    [("Max(1/100, 1/(t+1))", 0.5, (NO, YES, YES)), ("tanh(1/t)", math.tanh(1), (OPEN, NO, OPEN))],
)
def test_a_study_takes_the_functions_of_schedules_as_text(tmp_path, text, first_rate, expected):
    path = tmp_path / "study.toml"
    keys = f'format = 1\nmodel = "ce"\nsamples = 1\nelite = 1\nsmoothing = "{text}"\n'
    path.write_text(keys + '[cost]\nproblem = "onemax"\nlength = 2\n')
    ce = load_study(path).model
    found = ce.verify().schedule
    assert (found.reach.answer, found.samples.answer, found.density.answer) == expected
    kept = (1 - first_rate) / 2
    assert float(ce.hitting_cdf(1)[1]) == pytest.approx(1 / 4 + (kept**2 + 2 * kept * (1 - kept)) / 4, rel=1e-12)


def test_a_long_continued_fraction_is_refused_as_text_and_as_a_formula():
    formula = t
    for _ in range(22):
        formula = 1 / (2 + t * formula)
    for given in (formula, "1/(2+t*" * 22 + "t" + ")" * 22):
        with pytest.raises(TooLargeError, match="deep"):
            classify_schedule(given, 3)


@pytest.mark.parametrize(("factor", "length"), [(1 / 11, 11), (0.1 * 3 / 3, 10)])
def test_a_float_on_the_border_of_theorem_1a_is_read_as_meant(factor, length):
    assert classify_schedule(factor / (t + 1), length).reach.holds is True
    assert classify_schedule((factor + 1e-9) / (t + 1), length).reach.holds is None


ALTERNATING = [
    "alternate(1/2, 1/(t+1)^2)",
    "(1 - (-1)^t)/4 + (1 + (-1)^t)/(2*(t+1)^2)",
    sympy.Piecewise((sympy.S.Half, sympy.Eq(sympy.Symbol("t") % 2, 1)), ((sympy.Symbol("t") + 1) ** -2, True)),
]


@pytest.mark.parametrize("schedule", ALTERNATING)
def test_lemma_13_decides_rates_that_alternate(schedule):
    found = classify_schedule(schedule, 3)
    assert [str(found.schedule.rate(t)) for t in (1, 2, 3, 4)] == ["1/2", "1/9", "1/2", "1/25"]
    assert (found.reach.answer, found.samples.answer, found.density.answer) == ("fails", "undecided", "holds")
    assert "Lemma 13" in found.density.reason
    assert classify_schedule(schedule, 3, unrestricted=False).density.answer == "undecided"


@pytest.mark.parametrize(
    ("turns", "answers"),
    [
        ("1/2, 1/(t+1)", ("fails", "undecided", "undecided")),
        ("1/2, 1/3", ("fails", "holds", "holds")),
        ("2^-t, 1/(t+1)^2, 1/3", ("fails", "undecided", "holds")),
        ("2^-t, 1/(t+1)^2", ("holds", "fails", "fails")),
        ("1/(t+1), 1/(t+1)^2", ("holds", "fails", "undecided")),  # P_t is about t^(-1/2), and L = 2.
        ("3/(t+3), 1/(t+1)^2", ("fails", "undecided", "undecided")),
        ("1/2, 1", ("fails", "undecided", "undecided")),
        ("1/2, 4/t^2", ("fails", "undecided", "undecided")),
    ],
)
def test_other_rates_that_take_turns(turns, answers):
    found = classify_schedule(f"alternate({turns})", 2)
    assert (found.reach.answer, found.samples.answer, found.density.answer) == answers
