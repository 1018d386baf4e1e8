"""The sections on rare transitions, which a GA at one lambda and a matrix in eps or of costs have in common."""

from dataclasses import replace
from typing import Any

from evochain import figures
from evochain.cli import energies
from evochain.cli.answers import Report
from evochain.cli.request import Request
from evochain.report.contents import Gap, Inquiry, NoAnswer, Section, drawn, limited
from trees.common.tables import Table
from trees.common.text import in_full, listing

MOST_STATES = 2000
"""For the limit law and the cycles."""

_LIMIT, _ENERGIES, _CYCLES = "The limit law", "The virtual energies", "Cycles and timescales"


def sections(inquiry: Inquiry, family: Any, most_swept: int) -> list[Section]:
    """The limit law, the energies and the cycles. Figures that solve at many betas stop at `most_swept` states."""
    size, tree = len(family.states), drawn(figures.cheapest_tree, "a cheapest tree", family)
    if inquiry.kind == "family" and any(cost < 0 for cost in family.costs.values()):
        why = "A negative cost belongs to no chain, so there are only energies."
        return [
            Section("limit", _LIMIT, Gap(_LIMIT, why)),
            inquiry.section("energies", _ENERGIES, energies.energies, tree),
            Section("cycles", _CYCLES, Gap(_CYCLES, why)),
        ]

    def limit(request: Request) -> Report:
        if not family.energies().stable:
            raise NoAnswer("it depends on the start, since the family has several closed classes")
        return energies.limit(request)

    def cycles(_: Request) -> Report:
        hierarchy = family.hierarchy()
        return replace(Report.of(hierarchy), evidence=[_valleys(hierarchy)])

    return [
        inquiry.section(
            "limit",
            _LIMIT,
            limited(limit, size, MOST_STATES, "The command 'limit'"),
            drawn(figures.masses, "the stationary masses", family, (size, most_swept)),
        ),
        inquiry.section(
            "energies",
            _ENERGIES,
            energies.energies,
            drawn(figures.convergence, "the convergence to W", family, (size, most_swept)),
            tree,
        ),
        inquiry.section(
            "cycles",
            _CYCLES,
            limited(cycles, size, MOST_STATES, "The command 'limit --cycles'"),
            drawn(figures.disconnectivity, "the cycles", family, (size, MOST_STATES)),
        ),
    ]


def _valleys(hierarchy: Any) -> Table:
    """The table of all cycles, with their members and exits, is too wide for a page."""
    largest = {frozenset(cycle.bottom): cycle for cycle in hierarchy.cycles}  # Parents come after their children.
    deep = sorted((cycle for cycle in largest.values() if cycle.cost != 0), key=lambda cycle: cycle.cost, reverse=True)
    rows = [(listing(sorted(cycle.bottom, key=in_full), 3), len(cycle), cycle.exit_cost) for cycle in deep]
    notes = [
        "Each is the largest cycle with its bottom, and takes a time of the order exp(beta*cost) to leave.",
        "Those of cost 0 are not listed; results.json has every cycle.",
        *hierarchy.tables()[0].notes,
    ]
    return Table("The valleys, the deepest first", ("bottom", "states", "exit cost"), rows, notes)
