"""`evochain report` and `write_report`: what the page and the files beside it hold."""

import base64
import csv
import json
import shutil
import subprocess
from fractions import Fraction as F
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import evochain
from evochain import load, write_report
from evochain.models import matrices
from evochain.models.ga import study as ga
from evochain.report.typography import typeset
from markov import Chain
from trees.common.wording.sentences import say
from trees.common.wording.text import in_full

EXAMPLES = Path(__file__).parents[2] / "examples"
ONE_BIT = 'format = 1\nmodel = "ce"\nsamples = 2\nelite = 1\nsmoothing = 0.5\n[cost]\n0 = 1\n1 = 0\n'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.ids, self.text = [], [], set(), ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]
        self.ids |= {value for name, value in attributes if name == "id"}

    def handle_data(self, data):
        self.text += data


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.fixture
def run(run):
    """The `Ending` of `evochain report`."""
    return lambda line: run(f"report {line}")


@pytest.fixture
def results(run):
    def results(line):
        code, out, err = run(f"{line} -o out --json")
        assert (code, err) == (0, "")
        return json.loads(out)

    return results


@pytest.fixture(scope="module")
def counterexample(tmp_path_factory):
    return write_report(EXAMPLES / "counterexample.toml", tmp_path_factory.mktemp("report"))


def test_the_verdict_comes_before_the_evidence(counterexample):
    text = Page(counterexample.page).text
    assert text.index("Theorem 4.1 is false") < text.index("critical λ is 17") < text.index("Table 1.")
    assert text.index("Table 1.") < text.index("Figure 1.")
    assert counterexample.results["contradicted"] is True
    assert counterexample.results["left_out"] == []


def test_the_page_needs_nothing_else_and_links_every_file(counterexample):
    page = Page(counterexample.page)
    images = [address for address in page.addresses if address.startswith("data:image/svg+xml;base64,")]
    anchors = {address[1:] for address in page.addresses if address.startswith("#")}
    linked = {address for address in page.addresses if not address.startswith(("data:", "#"))}
    assert linked | {"index.html"} == {file.name for file in counterexample.files}
    assert anchors <= page.ids
    assert not {"script", "link", "iframe", "object"} & set(page.tags)
    assert "url(" not in page.text
    assert len(images) == len(counterexample.results["figures"]) == 8
    assert all(b"<svg" in base64.b64decode(image.partition(",")[2]) for image in images)


def test_each_figure_has_a_pdf_and_its_data(counterexample):
    for figure in counterexample.results["figures"]:
        stem = counterexample.page.with_name(figure["name"])
        assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert len(rows(stem.with_suffix(".csv"))) > 2


def test_the_record_holds_the_results_and_what_they_came_from(counterexample):
    record = load(counterexample.page.with_name("results.json")).to_dict()
    assert record["version"] == evochain.__version__
    assert record["input"]["files"][0]["text"] == (EXAMPLES / "counterexample.toml").read_text()
    assert F(record["results"]["threshold"]["critical"]) == 17
    assert record["results"]["limit"]["stable"] == [["000", "000", "000"]]


def test_a_long_table_is_whole_in_csv_and_visibly_cut_elsewhere(counterexample):
    table = counterexample.page.with_name("table-energies.csv")
    assert len(rows(table)) == 121
    assert "and 81 more" in table.with_suffix(".tex").read_text()
    assert "The first 10 of 120 rows" in Page(counterexample.page).text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_compile_with_booktabs_alone(counterexample, tmp_path):
    body = "\n\n".join(file.read_text() for file in counterexample.files if file.suffix == ".tex")
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-1000:]


def test_the_command_says_where_the_page_is_and_repeats_itself_exactly(run, tmp_path):
    code, out, _ = run("weather.csv -o out")
    first = {file: file.read_bytes() for file in Path("out").iterdir()}
    assert (code, out.splitlines()[-1]) == (0, f"The report is {tmp_path / 'out' / 'index.html'}")
    assert run("weather.csv -o out")[0] == 0
    assert {file: file.read_bytes() for file in Path("out").iterdir()} == first
    assert dict(load("out/table-stationary.csv")) == {"rain": F(2, 5), "nice": F(1, 5), "snow": F(2, 5)}
    Path("out/table-stationary.tex").write_text("mine")
    code, out, err = run("ruin.tra -o out")
    assert (code, out) == (2, "")
    assert "table-stationary.tex changed" in err


def test_gamblers_ruin(results):
    found = results("ruin.tra -t rich --horizon 2")
    assert [file["name"] for file in found["input"]["files"]] == ["ruin.tra", "ruin.lab"]
    assert found["results"]["hitting"]["start"]["probability"] == "4/13"
    odds = F(3, 2)
    for state, time, ruined, rich in rows("out/table-absorption.csv")[1:]:
        assert F(rich) == 1 - F(ruined) == (odds ** int(state) - 1) / (odds**4 - 1)
        assert F(time) == 5 * (int(state) - 4 * F(rich))


@pytest.mark.parametrize(
    ("edges", "verdict"),
    [
        ("probability\na,b,1\nb,a,1", "period 2"),
        ("probability\na,a,1", "forgets its start"),
        ("cost\na,b,1\na,c,2", "no state is stable"),
    ],
)
def test_degenerate_matrices_have_a_verdict(results, edges, verdict):
    Path("m.csv").write_text(f"from,to,{edges}\n")
    assert verdict in results("m.csv")["summary"][0]


def test_negative_costs_still_have_their_energies(results):
    Path("m.csv").write_text("from,to,cost\na,b,1\nb,a,-2\n")
    found = results("m.csv")
    assert (found["results"]["energies"]["stable"], found["results"]["energies"]["minimum"]) == (["a"], "-2")
    assert ["negative cost" in gap["why"] for gap in found["left_out"]] == [True, True]
    assert found["summary"] == ["W is least at a, where it is -2."]


def test_a_gap_that_is_not_exact_keeps_its_error(results):
    Path("m.csv").write_text(",a,b,c\na,1/2,1/2,0\nb,1/3,1/3,1/3\nc,0,1/5,4/5\n")
    mixing = results("m.csv")["results"]["mixing"]
    second = sorted(abs(np.linalg.eigvals([[1 / 2, 1 / 2, 0], [1 / 3] * 3, [0, 1 / 5, 4 / 5]])))[1]
    assert mixing["spectral_gap"] == pytest.approx(1 - second, rel=1e-12)
    assert mixing["relative_errors"] == {"spectral_gap": 1e-12}
    assert "gap is about 0." in mixing["summary"][0]
    assert "relative error up to 1e-12" in mixing["summary"][0]


def test_irrational_entries_mix_in_floats(results):
    Path("m.csv").write_text("from,to,probability\na,b,log(2)\na,a,1-log(2)\nb,a,1\n")
    mixing = results("m.csv")["results"]["mixing"]
    assert mixing["spectral_gap"] == pytest.approx(1 - np.log(2), rel=1e-12)
    assert "in floats" in mixing["summary"][1]


def test_the_record_holds_a_companion_file(results):
    evochain.save(Chain([[0, 1], [1, 0]], labels={"home": [0]}), "m.csv")
    assert [file["name"] for file in results("m.csv")["input"]["files"]] == ["m.csv", "m.csv.evochain"]


def test_a_true_verdict_names_its_lambda_once(results):
    found = results("table.toml --lambda 50")
    assert found["summary"][0].startswith("At lambda = 50, Theorem 4.1 is true")
    assert Page("out/index.html").text.count("Theorem 4.1 is true in this case:") == 1


def test_a_model_too_large_to_list_is_described_in_words_and_advised_in_options(results):
    Path("s.toml").write_text(ONE_BIT.partition("[cost]")[0] + 'length = 30\n[cost]\nproblem = "onemax"\n')
    found = results("s.toml")
    assert found["model"].startswith("Solutions have the length L = 30")
    assert all(gap["why"].endswith("use --runs.") for gap in found["left_out"])
    assert len(found["left_out"]) == 4
    assert "simulate()" not in Page("out/index.html").text


def test_a_family_with_a_member_in_floats(results):
    found = results("wells.csv --eps 1/10 --float")
    assert found["input"]["options"] == {"eps": "1/10", "floats": True}
    assert found["results"]["limit"]["limit"][0]["probability"] == pytest.approx(8 / 11, rel=1e-15)
    assert found["results"]["stationary"]["exact"] is False
    assert sorted(row[0] for row in rows("out/table-cycles.csv")[1:]) == ["left", "left, right", "right"]


def test_what_is_out_of_reach_is_named_and_the_rest_is_given(results, monkeypatch):
    monkeypatch.setattr(ga, "MOST_STATES", 5)
    monkeypatch.setattr(ga, "MOST_SWEPT_STATES", 5)
    found = results("table.toml")
    gaps = {gap["what"]: gap["why"] for gap in found["left_out"]}
    assert "up to 5 states, not 10. The command 'hitting'" in gaps["Hitting times"]
    assert Page("out/index.html").text.count("Left out:") == len(gaps) == 7
    assert {"verify", "stationary", "limit"} <= found["results"].keys()
    assert found["input"]["files"][1]["text"] == Path("table.csv").read_text()


def test_a_large_exact_chain_is_solved_in_floats_and_says_so(results, monkeypatch):
    monkeypatch.setattr(matrices, "MOST_EXACT_STATES", 2)
    found = results("weather.csv")
    assert "solves chains in floats" in found["model"]
    assert found["results"]["stationary"]["law"][2] == {"state": "nice", "probability": pytest.approx(0.2, rel=1e-14)}


def test_a_study_without_parameters_says_what_it_needs(results):
    Path("s.toml").write_text('format = 1\nmodel = "ga"\npopulation = 2\n[log_fitness]\n0 = 0\n1 = 1\n')
    found = results("s.toml")
    assert "critical lambda" in found["summary"][0]
    assert found["contradicted"] is None
    assert all(any(word in gap["why"] for gap in found["left_out"]) for word in ("'lambda'", "'beta'"))


def test_cross_entropy_with_a_simulation(run):
    Path("s.toml").write_text(ONE_BIT)
    found = write_report("s.toml", "out", runs=50, seed=7, horizon=0).results
    assert found["summary"][0].startswith("A run can miss the optimum")
    assert found["seed"] == 7
    assert found["input"]["options"] == {"horizon": "0", "runs": "50", "seed": "7"}
    assert rows("out/table-hitting-cdf.csv")[1:3] == [["0", "3/4"], ["1", "55/64"]]
    assert {"verify", "hitting", "stationary", "simulation"} <= found["results"].keys()


def test_a_changing_rate_has_no_long_run(results):
    found = results("theorem6.toml")
    assert found["summary"][0].startswith("A run finds an optimum with probability 1")
    assert sum("not constant" in gap["why"] for gap in found["left_out"]) == 2


def test_users_text_stays_text(run):
    names = ["<script>alert(1)</script>", '"><img src=x> &amp;', "beta", "a_1 <= 1e-5"]
    with Path("<i>&.csv").open("w", newline="") as file:
        moves = [(name, names[k - 1], 1) for k, name in enumerate(names)]
        csv.writer(file).writerows([("from", "to", "probability"), *moves])
    page = Page(write_report("<i>&.csv", "out").page)
    assert not {"script", "i", "sub", "sup"} & set(page.tags)
    assert "x" not in page.addresses
    evidence = page.text[page.text.index("Stationary law") : page.text.rindex("The input")]
    assert all(name in evidence for name in names)
    assert "<i>&.csv" in page.text


def test_a_binary_input_is_kept_in_the_record(results):
    np.save("m.npy", np.full((2, 2), 0.5))
    assert base64.b64decode(results("m.npy")["input"]["files"][0]["base64"]) == Path("m.npy").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("weather.csv", "name the folder"),
        ("absent.csv -o out", "cannot be read"),
        ("weather.csv -o table.csv", "needs a folder"),
        ("weather.csv -o out --lambda 3", "--lambda does not apply"),
        ("weather.csv -o out -t fog", "'fog' is not a label or a state"),
        ("wells.csv -o out -t left --horizon 5", "--beta or --eps"),
        ("wells.csv -o out --eps 2", "--eps must lie"),
        ("counterexample.toml -o out -t 2", "not a label or a state"),
        ("counterexample.toml -o out --lambda -1", "lambda must be positive"),
        ("theorem6.toml -o out --grid 8", "--grid does not apply"),
        ("ce.toml -o out --smoothing 1 --width 0.1", "--width does not apply"),
    ],
)
def test_bad_input_writes_nothing(run, line, message):
    code, out, err = run(line)
    assert (code, out) == (2, "")
    assert message in err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (say("$P(tau < inf)$ and $inf rho_t$"), "P(τ &lt; ∞) and inf \N{GREEK SMALL LETTER RHO}<sub>t</sub>"),
        (say("$P_t^L$"), "P<sub>t</sub><sup>L</sup>"),
        (say("$2**(2*k)$"), "2<sup>2·k</sup>"),
        (say("$2^{}$ or {}", 3, -1e-30), "2<sup>3</sup> or \u22121\xd710<sup>\u221230</sup>"),
        (
            "'beta', --beta, alphabeta, mixing_time, one-point",
            "&#39;beta&#39;, --beta, alphabeta, mixing_time, one-point",
        ),
    ],
)
def test_notation_is_set_and_words_are_left(text, expected):
    assert typeset(text) == expected


@pytest.mark.parametrize("name", ["rain", "left-right", "mu", "x_1", "1e-5", "a*b", "-", ("tau", 1), ("00", "01")])
def test_a_name_is_never_typeset_and_the_notation_beside_it_is(name):
    assert typeset(name) == in_full(name)
    assert typeset(say("$mu$ at {}", name)) == f"μ at {in_full(name)}"


def test_the_report_says_that_rounded_rows_were_scaled(tmp_path):
    third = "0.33333,0.33333,0.33333\n"
    (tmp_path / "m.csv").write_text(third * 3)
    written = write_report(tmp_path / "m.csv", tmp_path / "out")
    assert "scaled to sum to 1" in written.page.read_text(encoding="utf-8")
    assert "scaled to sum to 1" in written.results["results"]["stationary"]["notes"][0]
