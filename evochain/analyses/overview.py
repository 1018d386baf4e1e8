"""All that can be said of a subject, in sections under a verdict: what a report shows.

A part that is out of reach becomes a `Gap`, which says why. Bad input is no gap: it stops the report.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from evochain.analyses.answers import Answer
from evochain.analyses.energies import energies
from evochain.analyses.hitting import HittingSettings, hitting
from evochain.analyses.limit import LimitSettings, MutationSettings, limit
from evochain.analyses.metastability import metastability
from evochain.analyses.options import setting, with_options
from evochain.analyses.precision import PATIENCE
from evochain.analyses.questions import Inquiry, Settings
from evochain.analyses.stationary import stationary
from evochain.analyses.subjects import (
    HasChain,
    HasClaims,
    HasCosts,
    HasFamily,
    HasLongRun,
    HasRuntime,
    HasThreshold,
    HasTimedChain,
    MissingParameter,
    Subject,
)
from evochain.analyses.threshold import ThresholdSettings, threshold
from evochain.analyses.times import TimesSettings, aim, times
from evochain.analyses.verify import verify
from trees.common.errors import AccuracyError, EvochainError, TooLargeError
from trees.common.showing.tables import Table
from trees.common.wording.sentences import Text, say
from trees.common.wording.text import in_full, listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from trees import CycleHierarchy

MOST_STATES = 2000
"""For the limit law and the cycles."""

MOST_SWEPT_STATES = 1000
"""For the figures that solve a chain at many betas, unless the subject knows better."""

LIMIT, ENERGIES, CYCLES = "The limit law", "The virtual energies", "Cycles and timescales"


class NoAnswer(EvochainError):
    """The input is sound, but this question has no answer for it."""


@dataclass(frozen=True)
class Gap:
    """Something that the report leaves out."""

    what: str
    why: str

    @classmethod
    def of(cls, what: str, refusal: EvochainError) -> Gap:
        """With the message as a sentence: a capital, and a full stop."""
        first, *rest = with_options(refusal.message).parts
        why = Text(first[:1].upper() + first[1:] if isinstance(first, str) else first, *rest)
        return cls(what, why if why.endswith(".") else Text(why, "."))


class Reach(NamedTuple):
    """Above `most` states a part would keep the whole report waiting. `instead` runs it alone."""

    states: int = 0
    most: int = 0
    instead: str = ""

    def check(self) -> None:
        """Refuse what is beyond it."""
        if self.states > self.most:
            cause = f"a report does this for up to {self.most:,} states, not {self.states:,}"
            raise TooLargeError(f"{cause}. {self.instead} goes further")


@dataclass(frozen=True)
class Drawing:
    """A figure yet to be drawn. `name` is the stem of its files, and `what` says what it shows."""

    name: str
    what: str
    draw: Callable[[Axes], object]
    reach: Reach = field(default_factory=Reach)


def drawing(name: str, what: str, subject: object, size: tuple[int, int] = (0, 0), **options: object) -> Drawing:
    """The function `name` of `evochain.figures`. `size` is the number of states and the most that are allowed."""

    def draw(ax: Axes) -> object:
        from evochain import figures  # matplotlib is slow to load.

        return getattr(figures, name)(subject, ax=ax, **options)

    return Drawing(name.replace("_", "-"), what, draw, Reach(*size, f"In Python, figures.{name}"))


@dataclass(frozen=True)
class Section:
    """One analysis, with its figures. `key` names it in the JSON and in the names of files.

    Its first `said` sentences stand in the verdict just above it, and the page does not repeat them.
    """

    key: str
    heading: str
    found: Answer | Gap
    drawings: Sequence[Drawing] = ()
    said: int = 0

    @property
    def sentences(self) -> Sequence[str]:
        """Those of the answer, if there is one."""
        return () if isinstance(self.found, Gap) else self.found.sentences

    @property
    def where(self) -> str:
        """The parameters of the answer, if it has any."""
        return "" if isinstance(self.found, Gap) else self.found.where

    def tables(self) -> Iterator[tuple[str, Table]]:
        """Each table, after the stem of its files."""
        for number, table in enumerate(() if isinstance(self.found, Gap) else self.found.evidence, 1):
            stem = f"table-{self.key}" if number == 1 else f"table-{self.key}-{number}"
            yield stem, replace(table, title=table.title or self.heading)


def section(
    key: str, heading: str, analysis: Callable[[], Answer], *drawings: Drawing, reach: Reach | None = None
) -> Section:
    """The answer of `analysis`, or the gap where it has none."""
    try:
        (reach or Reach()).check()
        return Section(key, heading, analysis().with_options(), drawings)
    except (TooLargeError, AccuracyError, NoAnswer, MissingParameter) as refusal:
        return Section(key, heading, Gap.of(heading, refusal), drawings)


@dataclass(frozen=True)
class Overview:
    """`verdict` has the headline first. `seed` is that of whatever was simulated."""

    description: str
    verdict: Sequence[str]
    sections: Sequence[Section]
    seed: int | None = None

    @property
    def contradicted(self) -> bool | None:
        """Whether a paper's claim is contradicted; None if none was checked."""
        checks = [part.found for part in self.sections if part.key == "verify"]
        return next((check.contradicted for check in checks if isinstance(check, Answer)), None)

    def rounded(self) -> Overview:
        """With the exact values rounded."""
        sections = [
            replace(part, found=part.found.rounded()) if isinstance(part.found, Answer) else part
            for part in self.sections
        ]
        return replace(self, sections=sections)


class HasOverview(Subject):
    """It chooses the verdict and the sections of its report. Any other subject gets a section for each ability."""

    @abstractmethod
    def overview(self, settings: HittingSettings) -> Overview:
        """The contents of the report.

        Args:
            settings: The targets, the start, the horizon and the precision that were asked for.
        """


class HasFigures(Subject):
    """It adds figures to the report that its other abilities give it."""

    @abstractmethod
    def figures(self) -> Sequence[Drawing]:
        """The figures of the model."""


REPORT = Inquiry(
    "report",
    HittingSettings,
    (HasOverview, HasClaims, HasThreshold, HasCosts, HasFamily, HasTimedChain, HasChain, HasRuntime, HasLongRun),
)


def overview(subject: Subject, given: Mapping[str, object]) -> Overview:
    """The contents of the report. An option is refused only if it bears on no part."""
    used = [ability for ability in REPORT.abilities if isinstance(subject, ability)]
    settings = REPORT.settle(subject, given, used or [Subject])
    found = subject.overview(settings) if isinstance(subject, HasOverview) else _by_ability(subject, settings)
    return found.rounded() if settings.floats else found


def _by_ability(subject: Subject, settings: HittingSettings) -> Overview:
    sections = []
    if isinstance(subject, HasClaims):
        sections.append(section("verify", "The claims", partial(verify, subject, settings)))
    if isinstance(subject, HasThreshold):
        sections.append(section("threshold", "The threshold", partial(threshold, subject, ThresholdSettings())))
    if isinstance(subject, HasRuntime) or (isinstance(subject, HasChain) and (subject.targets or settings.aimed)):
        sections.append(hitting_section(subject, settings))
    if isinstance(subject, HasChain | HasLongRun):
        sections.append(stationary_section(subject, settings))
    if isinstance(subject, HasFamily):
        sections += family_sections(subject, MOST_SWEPT_STATES)
        sections += time_sections(subject, settings, MOST_SWEPT_STATES)
    verdict = [sentence for part in sections for sentence in part.sentences[:1]]
    if isinstance(subject, HasFigures):
        sections.append(Section("figures", "Figures", Answer(), subject.figures()))
    return Overview(subject.describe(), verdict or ["The results are in the tables below."], sections)


def hitting_section(subject: HasRuntime | HasChain, settings: HittingSettings, reach: Reach | None = None) -> Section:
    """The answer of `hitting`, and the distribution of the time from the start."""
    return with_its_law(section("hitting", "Hitting times", partial(hitting, subject, settings), reach=reach))


def with_its_law(part: Section) -> Section:
    """A section on a time, with the figure of its distribution if it has one."""
    if isinstance(part.found, Gap) or part.found.runtime is None:
        return part
    law = drawing("runtime_distribution", "the law of the hitting time", part.found.runtime, seconds=2 * PATIENCE)
    return replace(part, drawings=[*part.drawings, law])


def stationary_section(subject: HasLongRun | HasChain, settings: HittingSettings) -> Section:
    """The answer of `stationary`."""
    return section("stationary", "The stationary law", partial(stationary, subject, settings))


def family_sections(subject: HasFamily, most_swept: int) -> list[Section]:
    """The limit law, the energies and the cycles. Figures that solve at many betas stop at `most_swept` states."""
    try:
        family, _ = subject.family()
    except MissingParameter as refusal:
        return [Section("limit", LIMIT, Gap.of("The limit law, the energies and the cycles", refusal))]
    size = len(family.states)

    def limit_law() -> Answer:
        if not family.energies().stable:
            raise NoAnswer("it depends on the start, since the family has several closed classes")
        return limit(subject, LimitSettings())

    def cycles() -> Answer:
        hierarchy = family.hierarchy()
        return replace(Answer.of(hierarchy), evidence=[_valleys(hierarchy)])

    masses = drawing("masses", "the stationary masses", family, (size, most_swept))
    convergence = drawing("convergence", say("the convergence to $W$"), family, (size, most_swept))
    tree = drawing("cheapest_tree", "a cheapest tree", family)
    valleys = drawing("disconnectivity", "the cycles", family, (size, MOST_STATES))
    return [
        section("limit", LIMIT, limit_law, masses, reach=Reach(size, MOST_STATES, "The command 'limit'")),
        section("energies", ENERGIES, partial(energies, subject, Settings()), convergence, tree),
        section("cycles", CYCLES, cycles, valleys, reach=Reach(size, MOST_STATES, "The command 'limit --cycles'")),
    ]


def time_sections(subject: HasFamily, settings: HittingSettings, most_swept: int) -> list[Section]:
    """The times in the limit, with the targets and the start of `settings`, and where the family gets stuck."""
    try:
        family, _ = subject.family()
    except MissingParameter:  # The section on the limit law says so.
        return []
    size, asked = len(family.states), TimesSettings(targets=settings.targets, start=settings.start)

    def limit_times() -> Answer:
        if not (asked.targets or family.energies().stable):
            raise NoAnswer(say("no state is stable, so the targets must be named with {}", setting("targets")))
        return times(subject, asked)

    timed = section("times", "Times in the limit", limit_times, reach=Reach(size, MOST_STATES, "The command 'times'"))
    if isinstance(timed.found, Answer):
        _, targets, start = aim(subject, family, asked)
        found = family.hitting_times(targets)
        law = start.law or found.tables()[0].rows[0][0]
        if abs(found.average(law).v) != math.inf:
            line = drawing("arrhenius", "the mean time", family, (size, most_swept), start=law, targets=targets)
            timed = replace(timed, drawings=[line])
    reach = Reach(size, MOST_SWEPT_STATES, "The command 'metastability'")
    stuck = section("metastability", "Metastability", partial(metastability, subject, MutationSettings()), reach=reach)
    return [timed, stuck]


def _valleys(hierarchy: CycleHierarchy) -> Table:
    """The table of all cycles, with their members and exits, is too wide for a page."""
    largest = {frozenset(cycle.bottom): cycle for cycle in hierarchy.cycles}  # Parents come after their children.
    deep = sorted((cycle for cycle in largest.values() if cycle.cost != 0), key=lambda cycle: cycle.cost, reverse=True)
    rows = [(listing(sorted(cycle.bottom, key=in_full), 3), len(cycle), cycle.exit_cost) for cycle in deep]
    notes = [
        say("Each is the largest cycle with its bottom, and takes a time of the order $exp(beta*cost)$ to leave."),
        "Those of cost 0 are not listed; results.json has every cycle.",
        *hierarchy.tables()[0].notes,
    ]
    return Table("The valleys, the deepest first", ("bottom", "states", "exit cost"), rows, notes)
