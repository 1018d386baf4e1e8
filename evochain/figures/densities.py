"""The paths of the density in simulated runs of the cross-entropy method."""

from collections.abc import Hashable, Iterable

from matplotlib.axes import Axes
from matplotlib.transforms import Affine2D

from evochain.figures.arguments import listed, require
from evochain.figures.canvas import HEIGHT, finished, prepared
from evochain.figures.lettering import SMALL, equation, extent, label, lettered, names
from evochain.figures.scales import round_ticks
from evochain.figures.series import PALE, style
from markov.ce import CrossEntropy
from markov.ce.model.schedules import (
    FormulaSchedule,
    FunctionSchedule,
    ListSchedule,
    Schedule,
    Smoothing,
    Theorem6Schedule,
    as_schedule,
)
from trees.common.containers.rows import Rows
from trees.common.errors import InputError
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import in_full, listing, quote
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
