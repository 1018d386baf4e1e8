"""Simulated runs of the cross-entropy method: the paths of its density, and its success on LeadingOnes."""

from collections.abc import Hashable, Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.transforms import Affine2D

from evochain.figures.canvas import HEIGHT, Entry, finished, prepared
from evochain.figures.lettering import SMALL, equation, extent, label, lettered, names
from evochain.figures.reaching import draw_estimates, probability_scale
from evochain.figures.series import PALE, listed, require, round_ticks, style
from markov.ce import CrossEntropy, Interval
from markov.ce.estimates import Estimate
from markov.ce.model.schedules import (
    FormulaSchedule,
    FunctionSchedule,
    ListSchedule,
    Schedule,
    Smoothing,
    Theorem6Schedule,
    as_schedule,
)
from markov.ce.theorems import RuntimeTable, check_theorem2
from markov.ce.theorems.runtime import LENGTHS, RUNS
from trees.common.containers.rows import Rows
from trees.common.errors import InputError
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import in_full, listing, quote
from trees.common.wording.values import Number
from trees.numbers.scalars import as_integer

MOST_SCHEDULES = 6
_SCHEDULES = ("1/2", "1/(t+1)", "1/(t+1)^2")
_STEPS = 60
_PANEL, _HEADING, _AXIS = 48, 15, 30
"""The least height of a panel with its heading, that of the heading, and that of the time axis, in points."""


def density_paths(
    ce: CrossEntropy,
    schedules: Iterable[Smoothing] | None = None,
    steps: int | None = None,
    *,
    position: int = 1,
    symbol: Hashable = None,
    runs: int = 25,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Pi_t(symbol; position) in a few runs, with a panel for each schedule.

    Args:
        ce: The model.
        schedules: Up to 6 schedules in any form; by default the model's own above three usual ones.
        steps: The length of each run; by default 60, or that of a shorter list of rates.
        position: The position in the string, counted from 1.
        symbol: The symbol whose probability is shown; by default that of an optimum.
        runs: How many runs each panel shows.
        seed: The seed of the simulation.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> from markov.ce import OneMax
    >>> ce = CrossEntropy(OneMax(1), samples=2, elite=1, smoothing="1/2")
    >>> figures.data(density_paths(ce, ["1/2"], steps=3, runs=2, ax=figures.column())).rows[0]
    ('1/2', 1, 0, 0.5)
    """
    require(ce, CrossEntropy, "density_paths")
    given = (ce.schedule, *_SCHEDULES) if schedules is None else listed(schedules, "schedules", MOST_SCHEDULES)
    rules = _by_name(map(as_schedule, given))
    steps = min(rule.within(_STEPS) for rule in rules.values()) if steps is None else steps
    steps, (row, column) = as_integer(steps, "the number of steps", 1), _entry(ce, position, symbol)
    simulations = [ce.replace(smoothing=rule).simulate(steps, runs, seed, paths=runs) for rule in rules.values()]
    paths = [simulation.paths[:, :, row, column] for simulation in simulations]

    [name], count = names([ce.alphabet[column]], 14), len(paths[0])
    where = "" if ce.shared else f" at position {row + 1}"
    share = max(_PANEL, (HEIGHT - _AXIS) / len(rules))
    ax = prepared(ax, "step $t$", f"probability of {name}{where}", _AXIS + share * len(rules))
    pitch = share / (share - _HEADING)
    floors = [pitch * k for k in reversed(range(len(rules)))]
    for index, (rule, panel, floor) in enumerate(zip(rules.values(), paths, floors, strict=True)):
        lifted = Affine2D().translate(0, floor) + ax.transData
        ax.hlines([floor, floor + 1], 0, steps, color=PALE, linewidth=0.4, zorder=1)
        ax.plot(panel.T, color=style(index)["color"], linewidth=0.6, alpha=0.8, transform=lifted)
        ax.text(
            0.02,
            floor + 1 + (pitch - 1) / 8,
            _heading(rule, index),
            transform=ax.get_yaxis_transform(),
            va="bottom",
            **lettered(),
        )
    ax.set(xlim=(0, steps), ylim=((1 - pitch) / 4, floors[0] + pitch))
    ax.set_yticks([floor + end for floor in floors for end in (0, 1)], ["0", "1"] * len(floors))
    round_ticks(ax.xaxis)
    ax.spines["left"].set_visible(False)
    ax.vlines([0] * len(floors), floors, [floor + 1 for floor in floors], "black", linewidth=0.6, clip_on=False)

    def cells(k: int) -> tuple[str, int, int, float]:
        (index, run), t = divmod(k // (steps + 1), count), k % (steps + 1)
        return list(rules)[index], run + 1, t, float(paths[index][run, t])

    title = f"The probability of {in_full(ce.alphabet[column])}{where} under different smoothing schedules"
    notes = [f"{count:,} simulated runs for each schedule (seed {seed}). A path stops if its run meets a dead end."]
    columns = ("schedule", "run", say("$t$"), say("$Pi_t$"))
    return finished(ax, Table(title, columns, Rows(len(rules) * count * (steps + 1), cells), notes))


def _by_name(schedules: Iterable[Schedule]) -> dict[str, Schedule]:
    """A formula that is repeated counts once. Lists and functions may differ although their texts agree."""
    named: dict[str, Schedule] = {}
    for number, schedule in enumerate(schedules, 1):
        clashes = str(schedule) in named and isinstance(schedule, ListSchedule | FunctionSchedule)
        named[f"{schedule}, schedule {number}" if clashes else str(schedule)] = schedule
    return named


def _entry(ce: CrossEntropy, position: int, symbol: Hashable) -> tuple[int, int]:
    """The row and the column of the density."""
    place = as_integer(position, "the position", 1) - 1
    if place >= ce.length:
        raise InputError(f"the position must be at most L = {ce.length}, not {quote(position)}")
    row = 0 if ce.shared else place
    if symbol is None:
        return row, ce.space.words[ce.solutions.position(ce.optima[0])][place] if ce.problem.is_small() else -1
    if symbol not in ce.alphabet:
        raise InputError(f"{quote(symbol)} is not a symbol; they are {listing(ce.alphabet)}")
    return row, ce.alphabet.index(symbol)


def _heading(schedule: Schedule, index: int) -> str:
    if isinstance(schedule, Theorem6Schedule):
        return "Theorem 6, " + equation(r"\rho", schedule.rho)
    if schedule.constant is not None:
        return equation(r"\rho_t", schedule.constant)
    if not isinstance(schedule, FormulaSchedule):
        return names([str(schedule)], 36)[0]
    rate = label(schedule.formula)
    width, height = extent(rate)
    return rf"$\rho_t =${rate}" if width < 170 and height < 2 * SMALL else f"schedule {index + 1}"


def success_rate(
    rho: Number | RuntimeTable = "1/2",
    lengths: Iterable[int] | None = None,
    *,
    runs: int = RUNS,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Theorem 2's P(tau < L) on LeadingOnes against L.

    Args:
        rho: The constant smoothing rate, or a result of `check_theorem2`.
        lengths: The values of L; by default 3 to 30.
        runs: How many runs are simulated where the probability cannot be computed.
        seed: The seed of the simulation.
        ax: The Axes to draw on; by default a new figure, one journal column wide.

    >>> from evochain import figures
    >>> len(figures.data(success_rate("1/2", [8], runs=20, ax=figures.column())).rows)
    1
    """
    chosen = LENGTHS if lengths is None else listed(lengths, "lengths", 1000)
    found = rho if isinstance(rho, RuntimeTable) else check_theorem2(rho, chosen, runs=runs, seed=seed)
    rows = sorted(found.rows, key=lambda row: row.length)
    if not any(row.elite for row in rows):
        raise InputError(say("there is no success rate to draw. {}", found.summary()[-1]))

    ax = prepared(ax, "length $L$", r"$P(\tau < L)$")
    round_ticks(ax.xaxis)
    entries: list[Entry] = []
    estimates = [(row.length, *row.probability.cells()) for row in rows if isinstance(row.probability, Estimate)]
    exact = {
        row.length: float(row.probability)
        for row in rows
        if row.probability is not None and not isinstance(row.probability, Estimate | Interval)
    }
    proven = {row.length: float(row.probability.lower) for row in rows if isinstance(row.probability, Interval)}
    if exact:
        entries.append(
            (ax.plot(list(exact), list(exact.values()), label="exact", **style(0, linestyle=""))[0], "exact")
        )
    if estimates:
        entries.append(draw_estimates(ax, estimates, found.runs))
    if proven:
        [line] = ax.plot(list(proven), list(proven.values()), label="proven", **style(2, linestyle=""))
        entries.append((line, "proven lower bound"))
    if found.hypothesis.holds:
        entries.append((ax.axhline(1, color="black", linewidth=0.6, zorder=1), "the limit in Theorem 2"))
    probability_scale(ax)
    if empty := [row.length for row in rows if not row.elite]:
        look: dict[str, Any] = {"color": "black", "markersize": 4.5, "markeredgewidth": 0.9}
        [marks] = ax.plot(empty, [0] * len(empty), "x", clip_on=False, transform=ax.get_xaxis_transform(), **look)
        entries.append((marks, "not defined, since $N_b = 0$"))
    table = found.tables()[0]
    title = say(
        "{}: the probability of solving LeadingOnes within $L$ steps, at the theorem's own $N$ and $N_b$", table.title
    )
    return finished(ax, Table(title, table.columns, table.rows, [*found.summary(), *table.notes]), entries)
