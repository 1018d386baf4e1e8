"""How the figures look and are written: labels in place, users' text as text, and no change of style."""

import subprocess
import sys
from itertools import combinations

import matplotlib
import numpy as np
import pytest
import sympy
from matplotlib.figure import Figure
from matplotlib.text import Text

from evochain import figures
from markov import Chain, RareChain
from markov.ce import CrossEntropy, OneMax
from markov.ea import EA
from markov.ga import NK, GeneticAlgorithm
from potentials import stability_regions
from tests.evochain.figures.test_drawn import COIN, PAIR, TRAP, draw, legend
from trees.common.errors import InputError

TINY = GeneticAlgorithm(fitness={"0": 1, "1": 3}, population=2)
WIDE = GeneticAlgorithm(log_fitness=NK(4, 2), population=2)
CLIMBER = EA(OneMax(4))
ODD = ["$x^2$", "_hidden", r"a\b \$ $", "Zürich 50%", "a very long name that goes on and on"]
ROW = RareChain({(ODD[i], ODD[j]): 1 + (3 * i + j) % 4 for i in range(5) for j in range(5) if abs(i - j) == 1})
RING = RareChain({(x, (x + step) % 300): 1 + (x * x + 7 * step) % 11 for x in range(300) for step in (1, -1)})

CASES = {
    "convergence": (figures.convergence, WIDE.family(1), [1, 10, 100]),
    "masses": (figures.masses, RING, [0, 1, 2]),
    "smallest profile": (figures.energy_profile, TINY),
    "profile": (figures.energy_profile, TRAP),
    "huge energies": (figures.energy_profile, TINY.with_fitness(log_fitness={"0": 0, "1": 10**9})),
    "large profile": (figures.energy_profile, WIDE),
    "regions": (figures.regions, WIDE),
    "smallest tree": (figures.cheapest_tree, TINY.family(1)),
    "tesseract": (figures.cheapest_tree, WIDE.family("1/3")),
    "one state": (figures.state_diagram, [[1]]),
    "complete diagram": (figures.state_diagram, np.random.default_rng(0).dirichlet(np.ones(5), 5)),
    "formulas": (figures.state_diagram, TINY.chain(sympy.Symbol("mu"), 1)),
    "heat map": (figures.heat_map, RING.at(300.0)),
    "disconnectivity": (figures.disconnectivity, RING),
    "hitting": (figures.hitting_cdf, CrossEntropy(OneMax(2), 3, 2, 1)),
    "nearly sure": (figures.hitting_cdf, CrossEntropy(OneMax(1), 60, 1, "1/2"), 3),
    "misses": (figures.miss_probability, COIN),
    "paths": (figures.density_paths, CrossEntropy(OneMax(2), 2, 1, "1/((t+1)*log(t+2))"), None, 10),
    "failure": (figures.failure_probability, "1/2", [3, 10, 120, 300]),
    "success": (figures.success_rate, "1/2", [3, 4, 8]),
    "arrhenius": (figures.arrhenius, TINY.mutation_family(1), ("0", "0"), "optimum"),
    "phase bars": (figures.phase_diagram, stability_regions({("x", "y"): "a", ("y", "x"): 1}, {"a": (0, 2)})),
    "phase map": (
        figures.phase_diagram,
        stability_regions({("x", "y"): "a", ("y", "x"): "b"}, {"a": (0, 2), "b": (0, 1)}),
    ),
    "runtime": (figures.runtime_distribution, CLIMBER.runtime()),
    "budget": (figures.mean_curve, {"one parent": CLIMBER.fixed_budget(range(20))}),
    "drift": (figures.drift, CLIMBER.drift()),
    "rates": (figures.runtime_by_rate, CLIMBER.optimal_rate()),
}


def painted(ax, monkeypatch):
    """The texts that a rendering paints, with their boxes."""
    texts, paint = {}, Text.draw

    def record(text, renderer):
        paint(text, renderer)
        if text.get_visible() and text.get_text():
            texts[text] = text.get_window_extent(renderer)

    ax.figure.set_dpi(300)
    ax.figure.draw_without_rendering()
    ax.figure.set_layout_engine("none")
    monkeypatch.setattr(Text, "draw", record)
    ax.figure.draw_without_rendering()
    return texts


def assert_tidy(ax, monkeypatch):
    texts, page = painted(ax, monkeypatch), ax.figure.bbox
    assert page.width == pytest.approx(3.4 * 300)
    for text, box in texts.items():
        assert page.contains(*box.min), text
        assert page.contains(*box.max), text
        assert text.get_fontsize() >= 7
    for (first, one), (second, other) in combinations(texts.items(), 2):
        assert not one.padded(-1).overlaps(other.padded(-1)), (first, second)
    return texts


@pytest.mark.parametrize("case", CASES)
def test_labels_lie_inside_and_apart_and_the_style_is_unchanged(case, monkeypatch):
    before, ax = matplotlib.rcParams.copy(), figures.column()
    figure, *arguments = CASES[case]
    assert figure(*arguments, ax=ax) is ax
    assert_tidy(ax, monkeypatch)
    assert ax.get_legend() is None or len(legend(ax)) <= 9
    assert figures.data(ax).to_csv().count("\n") == len(figures.data(ax).rows) + 1
    assert dict.items(matplotlib.rcParams) == dict.items(before)


@pytest.mark.parametrize("figure", ["masses", "cheapest_tree", "state_diagram", "heat_map", "disconnectivity"])
def test_odd_names_stay_text(figure, monkeypatch):
    with matplotlib.rc_context({"text.parse_math": False}):
        ax = draw(getattr(figures, figure), ROW.at(2.0) if figure == "heat_map" else ROW)
    shown = {text._preprocess_math(text.get_text()) for text in assert_tidy(ax, monkeypatch)}
    assert {(name, False) for name in ODD[:4]} <= shown
    assert ODD[4] in figures.data(ax).to_csv()


def test_a_second_panel_is_lettered_like_the_first(monkeypatch):
    panels = Figure(figsize=(7, 3), layout="constrained").subplots(1, 2)
    for ax in panels:
        figures.masses(PAIR, [1, 10, 100], log=True, ax=ax)
    assert {text.get_math_fontfamily() for text in painted(panels[0], monkeypatch)} == {"stix"}


def test_names_that_are_cut_stay_distinct():
    states = [f"a long beginning {k} and a long end" for k in "xy"]
    ax = draw(figures.heat_map, Chain(np.eye(2), states=states))
    assert len({text.get_text() for text in ax.get_yticklabels()}) == 2


def test_named_curves_differ_without_colour():
    ladder = RareChain({(x, y): 1 + (y > x) for x in range(12) for y in (x - 1, x + 1) if 0 <= y < 12})
    ax = draw(figures.masses, ladder, [0, 1, 2])
    assert len(ax.lines) == len({line.get_marker() for line in ax.lines}) == 8
    assert len({str(line._unscaled_dash_pattern) for line in ax.lines}) == 8


def test_a_users_figure_keeps_its_size_and_its_other_axes():
    figure = Figure(figsize=(7, 3))
    left, right = figure.subplots(1, 2)
    figures.energy_profile(TINY, ax=left)
    assert figure.get_size_inches().tolist() == [7, 3]
    assert right.spines["top"].get_visible()
    assert not right.has_data()


@pytest.mark.parametrize(("suffix", "mark"), [("pdf", b"/FontFile2"), ("SVG", b"<svg"), ("png", b"\x89PNG")])
def test_files_are_reproducible_and_hold_no_type_3_font(suffix, mark, tmp_path):
    before, path = matplotlib.rcParams.copy(), tmp_path / f"figure.{suffix}"
    figures.save(draw(figures.convergence, PAIR, [1, 2]), path)
    assert mark in path.read_bytes()
    assert b"/Type3" not in path.read_bytes()
    assert path.read_bytes() == figures.render(draw(figures.convergence, PAIR, [1, 2]), suffix.lower())
    assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    ax, path = draw(figures.state_diagram, [[1]]), tmp_path / "figure.pdf"
    path.write_text("old")
    with pytest.raises(InputError, match="pdf, svg, png"):
        figures.save(ax, tmp_path / "figure.docx")
    ax.set_title(r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        figures.save(ax, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_matplotlib_loads_only_with_the_figures_and_a_new_figure_is_pyplots():
    script = """
import sys, evochain
assert "matplotlib" not in sys.modules
from evochain import figures
from matplotlib import pyplot
pyplot.switch_backend("agg")
assert figures.state_diagram([[1]]).figure is pyplot.gcf()
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.filterwarnings("error")
def test_a_letter_that_no_font_has_is_spelled_out():
    ax = draw(figures.state_diagram, Chain(np.eye(2), states=["日本", "Ωж"]))
    figures.render(ax, "pdf")
    assert [text.get_text() for text in ax.texts[:2]] == [r"\u65e5\u672c", "Ωж"]
