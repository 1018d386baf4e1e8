"""Where the stable populations of a GA are optimal: the true values of lambda, beside three published conditions."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import ScaledTranslation, blended_transform_factory
from matplotlib.typing import LineStyleType

from evochain.figures.arguments import listed
from evochain.figures.canvas import HEIGHT, INCH, Entry, finished, prepared, size
from evochain.figures.families import by_fitness
from evochain.figures.lettering import equation, extent, lettered, shortened
from evochain.figures.scales import logarithmic, plain_ticks
from evochain.figures.series import BLUE, GREEN, ORANGE, RED, Curve, curves
from markov.combinatorics import multiset_count
from markov.ga import GeneticAlgorithm
from potentials.parametric.regions import End, Region, Span, shown
from potentials.profile import LambdaProfile, lambda_profile
from potentials.theorems.bounds import albuquerque_mazza_bound, cerf_region, spread, suzuki_bound
from trees.common.errors import InputError
from trees.common.machine.progress import track
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.values import Number, Value
from trees.energies import RELATIVE
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

_LAMBDA = say("$lambda$")
_TRUE = "true threshold"
_SCOPE = "The conditions of Albuquerque-Mazza and Cerf are stated for GAs without crossover."
_REPAIRED = say(
    "Albuquerque and Mazza's $lambda > M*Delta$ suffices for every fitness function, with crossover too, by an "
    "argument that is not refereed. Suzuki's smaller bound does not: with crossover, at $L = 3$ and $M$ from 3 to 5, "
    "some fitness function fails within $Delta/100$ of $M*Delta$."
)
_ROW = 10.0
_CHEAP_STATES, _CHEAP_POPULATION = 400, 6

# The name in a figure, the colour and the line of each condition.
_LOOKS: dict[str, tuple[str, str, LineStyleType]] = {
    _TRUE: ("True range", "black", "-"),
    "Suzuki": ("Suzuki", BLUE, (0, (4, 2))),
    "Albuquerque-Mazza": ("Albuquerque\N{EN DASH}Mazza", RED, (0, (1, 1.5))),
    "Cerf": ("Cerf", GREEN, (0, (5, 1.5, 1, 1.5))),
}


def energy_profile(ga: GeneticAlgorithm | LambdaProfile, upto: Number | None = None, *, ax: Axes | None = None) -> Axes:
    """W - W_min of each uniform population against lambda, with a marker at each breakpoint.

    Bars above show where every stable population is truly optimal, and where each paper says so.

    Args:
        ga: A GA, or its `lambda_profile`.
        upto: The largest lambda; by default one past every breakpoint.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> ga = GeneticAlgorithm(log_fitness={"0": 0, "1": 1}, population=2)
    >>> figures.data(energy_profile(ga, upto=4, ax=figures.column())).columns
    ('curve', 'lambda', 'W - W_min')
    """
    profile = _profile(ga)
    model, holds = profile.ga, profile.region("conclusion")
    conditions = {_TRUE: holds, **profile.published()}
    end = _last_lambda(profile) if upto is None else float(read_parameter(upto, "upto", "cost", above=0).value)
    # The optima come first, then the rivals that are stable somewhere, then those that come closest.
    lines = {genotype: profile.curve(model.uniform(genotype), end) for genotype in model.genotypes}
    order = sorted(lines, key=lambda i: (i not in model.optima, all(lines[i][1][1:]), np.trapezoid(*lines[i][::-1])))

    ax = prepared(ax, r"$\lambda$", r"$W(x) - W_{\min}$", HEIGHT + len(conditions) * _ROW)
    ax.set_xlim(0, end)
    ax.ticklabel_format(axis="x", useMathText=True)
    plain_ticks(ax.yaxis)  # A common factor would stand where the bars are.
    looks = by_fitness(model)
    drawn = [Curve(f"({i}), optimal" if model.optima == (i,) else f"({i})", *lines[i], looks.index(i)) for i in order]
    entries = curves(ax, drawn, corners=True)
    failures = [span for span in (holds.complement() & conditions.get("Suzuki", Region())).spans if span.low < end]
    bands = [ax.axvspan(float(low), float(high), color=ORANGE, alpha=0.3, linewidth=0) for low, high, _, _ in failures]
    _condition_bars(ax, conditions, model.exact)

    rows: list[Sequence[object]] = [
        (model.uniform(i), lam, value) for i in order for lam, value in zip(*lines[i], strict=True)
    ]
    rows.append((_TRUE, profile.critical, None))
    for name, region in profile.published().items():
        rows += [(f"{name}'s bound", shown(lam, model.exact), None) for lam in _ends(region)]
    notes = [*profile.summary(), "The curves are linear between these points, which are exact values rounded.", _SCOPE]
    title = say("$W - W_min$ of the uniform populations against $lambda$, with a marker at each breakpoint")
    table = Table(title, ("curve", _LAMBDA, RELATIVE), rows, notes)
    return finished(ax, table, [*entries, *((band, "Theorem 4.1 fails") for band in bands[:1])])


def _profile(ga: GeneticAlgorithm | LambdaProfile) -> LambdaProfile:
    return ga if isinstance(ga, LambdaProfile) else lambda_profile(ga)


def _ends(region: Region) -> list[End]:
    return [end for span in region.spans for end in span[:2] if end != math.inf]


def _last_lambda(profile: LambdaProfile) -> float:
    """Past every breakpoint, and past every bound that would not squeeze them into a corner."""
    marked = (*profile.breakpoints, profile.critical, profile.printed_bound)
    needed = max(float(lam or 0) for lam in marked if lam != math.inf)
    bounds = [float(end) for region in profile.published().values() for end in _ends(region)]
    return 1.15 * max([needed, *(bound for bound in bounds if bound <= 2.5 * needed)]) or 1.0


def _condition_bars(ax: Axes, conditions: dict[str, Region], exact: bool) -> None:
    """A row above the Axes for each condition, and a line down through the curves where it starts or ends."""
    inches = ax.figure.dpi_scale_trans + ScaledTranslation(0, 1.015, cast(Any, ax.transAxes))
    place = blended_transform_factory(ax.transAxes, inches)
    strip = ax.inset_axes((0, 0, 1, len(conditions) * _ROW / INCH), transform=place, sharex=ax)
    strip.set_axis_off()
    strip.set_ylim(len(conditions), 0)
    end, width = ax.get_xlim()[1], size(ax)[0]
    for row, (name, region) in enumerate(conditions.items()):
        title, colour, dashes = _LOOKS[name]
        spans = [(float(low), min(float(high), end)) for low, high, _, _ in region.spans if low < end]
        for low, high in spans:
            strip.add_patch(Rectangle((low, row + 0.06), high - low, 0.88, color=colour, alpha=0.16, linewidth=0))
        for lam in (float(lam) for lam in _ends(region) if 0 < lam < end):
            strip.plot([lam, lam], [row + 0.06, row + 0.94], color=colour, linewidth=1, solid_capstyle="butt")
            ax.axvline(lam, color=colour, linestyle=dashes, linewidth=0.6, zorder=1)
        text = f"{title}: {_in_symbols(region, exact)}"
        if region and not spans:
            text += r"$\ \rightarrow$"
        low, high = (lam / end for lam in (spans[-1] if spans else [end, end]))
        x, side = _place(extent(text)[0] / width, low, high)
        strip.text(x, row + 0.55, text, ha=side, va="center", transform=strip.get_yaxis_transform(), **lettered())


def _place(needed: float, low: float, high: float, pad: float = 0.015) -> tuple[float, str]:
    """A text's anchor and alignment, as shares of the width: in the bar from `low` to `high`, or else beside it."""
    if low + needed + 2 * pad <= high:
        return low + pad, "left"
    if needed + pad <= low:
        return low - pad, "right"
    return (high + pad if high + needed + pad <= 1 else pad), "left"


def _in_symbols(region: Region, exact: bool) -> str:
    if not region:
        return r"no $\lambda$"
    span = region.spans[-1]
    (low, low_rounded), (high, high_rounded) = (shortened(shown(end, exact), 4) for end in span[:2])
    words = [_inequality(span, low, high)]
    if low_rounded or high_rounded:
        words.append("(rounded)")
    if len(region.spans) > 1:
        words.append("and as shaded")
    return " ".join(words)


def _inequality(span: Span, low: str, high: str) -> str:
    if span.low == span.high:
        return rf"$\lambda = {low}$"
    if span.high == math.inf:
        sign = r"\geq" if span.low_closed else ">"
        return r"every $\lambda$" if span.low == 0 else rf"$\lambda {sign} {low}$"
    first, second = (r"\leq" if closed else "<" for closed in span[2:])
    return rf"${low} {first} \lambda {second} {high}$"


def regions(
    ga: GeneticAlgorithm | LambdaProfile, populations: Iterable[int] | None = None, *, ax: Axes | None = None
) -> Axes:
    """In the (M, lambda) plane: lambda > M*Delta, which always suffices, the papers' regions, and the true threshold.

    Args:
        ga: A GA, or its `lambda_profile`. Its own M is always marked.
        populations: Other sizes M whose threshold is shown; by default those that are quick to solve.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> ga = GeneticAlgorithm(log_fitness={"0": 0, "1": 1}, population=2)
    >>> figures.data(regions(ga, [3], ax=figures.column())).rows[0][:2]
    (2, Fraction(2, 1))
    """
    profile = _profile(ga)
    model = profile.ga
    if not profile.scope:
        raise InputError(f"no published region is stated for this GA. {profile.scope.reason}")
    Delta = spread(model.log_costs)
    if not Delta:
        raise InputError("the fitness is flat, so every population is optimal and there is no threshold to draw")
    truth = _thresholds(profile, populations)
    sizes = _sizes(model, truth)
    suzuki, mazza = ([bound(M, Delta) for M in sizes] for bound in (suzuki_bound, albuquerque_mazza_bound))
    cerf = {M: span for M in sizes for span in cerf_region(model.length, M, model.log_costs).spans}
    positive = [float(lam) for lam in (*truth.values(), *(end for span in cerf.values() for end in span[:2])) if lam]
    bottom, top = min(*positive, float(Delta)) / 2, float(Delta) * max(20, 2 * max(truth))
    top = max(top, 2 * max(positive))

    ax = prepared(ax, "population size $M$", r"$\lambda$")
    logarithmic(ax, "x", 1.85, sizes[-1])
    logarithmic(ax, "y", bottom, top)
    printed = _region(ax, "Suzuki", sizes, suzuki, mazza, "////")
    safe = _region(ax, "Albuquerque-Mazza", sizes, mazza, [max(2 * top, float(lam)) for lam in mazza], "")
    cerf_low = [max(float(span.low), bottom / 2) for span in cerf.values()]
    entries: list[Entry] = [
        (safe, r"$\lambda > M\Delta$: always suffices"),
        (printed, "Suzuki: unsafe with crossover"),
        (_region(ax, "Cerf", cerf, cerf_low, [span.high for span in cerf.values()], "\\\\\\\\"), "Cerf"),
        *_threshold_marks(ax, truth, model.population, bottom),
    ]

    columns = (say("$M$"), "Suzuki: above", "Albuquerque-Mazza: above", "Cerf: from", "Cerf: to", _TRUE)
    rows = [
        (M, *(shown(lam, model.exact) for lam in bounds), *_cells(cerf.get(M), model.exact), truth.get(M))
        for M, *bounds in zip(sizes, suzuki, mazza, strict=True)
    ]
    notes = [_REPAIRED, *profile.summary(), "A true threshold above Suzuki's curve contradicts Theorem 4.1.", _SCOPE]
    title = say("The values of $M$ and $lambda$ that each paper admits, and the true threshold")
    return finished(ax, Table(title, columns, rows, notes), entries)


def _cells(span: Span | None, exact: bool) -> list[Value | None]:
    return [shown(end, exact) for end in span[:2]] if span else [None, None]


def _thresholds(profile: LambdaProfile, populations: Iterable[int] | None) -> dict[int, Value]:
    """The critical lambda by population size."""
    ga = profile.ga
    if populations is None:
        cheap = range(2, _CHEAP_POPULATION + 1)
        sizes = {M for M in cheap if multiset_count(len(ga.genotypes), M) <= _CHEAP_STATES}
    else:
        sizes = {as_integer(M, "a population size", 2) for M in listed(populations, "populations", 100)}
    found = {ga.population: profile.critical}
    for M in track(sorted(sizes - {ga.population}), "Thresholds"):
        critical = lambda_profile(ga.with_population(M)).critical
        found[M] = critical if ga.exact else float(critical)
    return found


def _sizes(ga: GeneticAlgorithm, marked: Iterable[int]) -> list[int]:
    """Values of M that reach well into Cerf's region, the first one in it among them."""
    outside, inside = 1, 2
    while not cerf_region(ga.length, inside, ga.log_costs):
        outside, inside = inside, 2 * inside
    while inside - outside > 1:
        middle = (inside + outside) // 2
        outside, inside = (outside, middle) if cerf_region(ga.length, middle, ga.log_costs) else (middle, inside)
    last = max(8 * inside, 2 * max(marked), 30)
    return sorted({inside, *marked, *map(round, np.geomspace(2, float(last), 100).tolist())})


def _region(ax: Axes, name: str, sizes: Iterable[int], low: Iterable[End], high: Iterable[End], hatch: str) -> Artist:
    _, colour, _ = _LOOKS[name]
    x, lower, upper = ([float(value) for value in values] for values in (sizes, low, high))
    look: dict[str, Any] = {
        "facecolor": "none" if hatch else (colour, 0.2),
        "edgecolor": (colour, 0.55),
        "hatch": hatch,
    }
    area = ax.fill_between(x, lower, upper, linewidth=0, **look)
    ax.plot([*x[::-1], math.nan, *x], [*upper[::-1], math.nan, *lower], color=colour, linewidth=1, label=name)
    return area


def _threshold_marks(ax: Axes, truth: dict[int, Value], own: int, bottom: float) -> list[Entry]:
    """A threshold of 0 has no place on the scale, and is marked on the axis."""
    entries: dict[str, Line2D] = {}
    for M, critical in sorted(truth.items(), key=lambda item: (item[0] != own, item[0])):
        look: dict[str, Any] = {"color": "black", "markeredgewidth": 0.7}
        look["markerfacecolor"] = "black" if own == M else "white"
        height, marker = (float(critical), "o") if critical else (bottom, "v")
        [mark] = ax.plot(M, height, marker, markersize=4, clip_on=False, zorder=4, label=_TRUE, **look)
        other = "at other $M$" if critical else "0 at other $M$"
        entries.setdefault("true threshold " + equation(r"\lambda", critical) if own == M else other, mark)
    return [(mark, text) for text, mark in entries.items()]
