import csv
import io
import json
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

from trees.common.errors import InputError, TooLargeError
from trees.common.machine.atomic import write_atomically
from trees.common.machine.limits import require_memory
from trees.common.showing import latex
from trees.common.showing.claims import Claim
from trees.common.showing.states import StateMap, States
from trees.common.showing.tables import Table, csv_text
from trees.common.wording.sentences import Notation, Text, say
from trees.common.wording.text import for_reading, in_full
from trees.numbers.numerals import parse_rational

LONG = Fraction(3**20000, 7**20000)
NAMES = ["<b>x</b>", "=1+1", "'=2", r"\input{a}$_", "a\x1b[2Jb"]
VALUES = [Fraction(-1, 3), LONG, math.inf, mpmath.mpf("1e-400"), sympy.log(2)]


@pytest.fixture
def result():
    return StateMap(States(NAMES), VALUES.__getitem__, "value", "50% <i>")


def test_names_stay_text(result):
    assert "<b>" not in result.to_html()
    assert "<i>" not in result.to_html()
    assert "\x1b" not in result.to_text()
    assert r"\textbackslash{}input\{a\}\$\_" in result.to_latex()


def test_csv_is_whole_and_runs_nothing(result):
    names, values = zip(*list(csv.reader(io.StringIO(result.to_csv())))[1:], strict=True)
    assert not any(name.startswith("=") for name in names)
    assert list(map(csv_text, names)) == NAMES
    assert list(map(parse_rational, values[:2])) == VALUES[:2]


def test_json_is_strict_and_whole(result):
    rows = json.loads(json.dumps(result.to_dict(), allow_nan=False))["tables"][0]["rows"]
    assert [value for _, value in rows] == ["-1/3", in_full(LONG), "inf", "9.9999999999999993e-401", "log(2)"]


def test_long_exact_values_are_marked_as_rounded():
    formula = sympy.Rational(LONG) * sympy.log(2) / 5 + 1
    assert len(in_full(formula)) > 20000
    assert for_reading(formula) == "~1"
    assert latex.cell(LONG).startswith(r"$\approx 2.91")


def test_a_state_map_is_a_read_only_mapping(result):
    assert np.asarray(result).tolist() == VALUES
    with pytest.raises(KeyError, match="'z' is not a state"):
        result["z"]
    with pytest.raises(TypeError):
        result["=1+1"] = 0


def test_an_undecided_claim_passes_for_neither_answer():
    with pytest.raises(InputError, match="undecided"):
        bool(Claim("it converges", None, "No test applies."))


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    target = tmp_path / "law.csv"
    target.write_text("old")
    with pytest.raises(UnicodeEncodeError):
        write_atomically(target, "\ud800")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("law.csv", "old")]


def test_a_size_of_any_magnitude_is_refused_in_words():
    with pytest.raises(TooLargeError, match=r"1e\+4991 GB"):
        require_memory(10**5000, "this")


def test_latex_spells_what_its_fonts_lack():
    assert latex.escape("Zürich β") == r"Zürich \ensuremath{\beta}"
    assert latex.escape("日") == r"\ifdefined\Umathchar 日\else{[}U+65E5{]}\fi{}"


def test_wide_tables_wrap_their_text_but_not_their_numbers(monkeypatch):
    table = Table("", ("cause", "value"), [("word " * 40, Fraction(10**25, 3))])
    assert len(table.to_text().splitlines()) == 3
    assert r"\parbox" in latex.to_latex(table)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "60")
    assert max(map(len, table.to_text().splitlines())) <= 60
    assert table.to_text().count("word") == 40
    assert f"{10**25}/3" in table.to_text()


def test_latex_needs_no_other_fonts_and_opens_no_option():
    assert latex.escape("[a]* |`'\" <--") == (
        r"{[}a{]}{*} \textbar{}\textasciigrave{}\textquotesingle{}\texttt{" '"' r"} \ensuremath{<}-{}-"
    )
    assert all("Umathchar" in latex.escape(letter) for letter in "ąþ«я")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (say("$W - W_min$"), r"$W - W_{\min}$"),
        (say("$E[tau | tau < inf]$"), r"$E[\tau \mid \tau < \infty]$"),
        (say("$inf rho_t > 0$ and $sum P_t^L = inf$"), r"$\inf \rho_t > 0$ and $\sum P_t^L = \infty$"),
        (say("$log10 q$, $V-bar$, $a*b^(L-1)$"), r"$\log_{10} q$, $\bar V$, $a\cdot b^{L-1}$"),
        (say("$2^{}$ of {:,} ({:.0%})", 10, 5000, 0.25), r"$2^{10}$ of $5{,}000$ ($25\%$)"),
        (say("$beta$ of {}", "beta_$"), r"$\beta$ of beta\_\$"),
        (say("$from lambda to x$"), r"from $\lambda$ to $x$"),
        (Text(Notation(r"\input{")), r"$\textrm{\textbackslash{}}$input$\textrm{\{}$"),
    ],
)
def test_notation_is_typeset_and_names_are_not(text, expected):
    assert latex.cell(text) == expected


def test_a_sentence_keeps_its_parts_until_it_is_shown():
    claim = Claim(say("$mu < {}$", 1), True, "Why not.")
    assert Notation("mu < ") in claim.summary()[0].parts
    assert claim.to_dict()["statement"].parts == claim.statement.parts


def test_a_table_writes_its_csv_as_a_result_does(tmp_path, result):
    text = result.tables()[0].to_csv(tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().decode() == text == result.to_csv()
