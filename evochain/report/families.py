"""The sections on rare transitions, which a GA at one lambda and a matrix in eps or of costs have in common."""

from dataclasses import replace
from typing import Any

from evochain import figures
from evochain.cli import energies
from evochain.cli.report import Report
from evochain.report.contents import Inquiry, Section, drawn, require_small
from trees.common.tables import Table
from trees.common.text import in_full, listing

MOST_LEADING_STATES = 2000
MOST_CYCLE_STATES = 2000


def sections(inquiry: Inquiry, family: Any) -> list[Section]:
    """The limit law, the energies and the cycles of `family`."""
    size = len(family.states)

    def limit(_: object) -> Report:
        require_small(size, MOST_LEADING_STATES, "The command 'limit' goes further.")
        return energies.limit(inquiry)

    def cycles(_: object) -> Report:
        require_small(size, MOST_CYCLE_STATES, "The command 'limit --cycles' goes further.")
        hierarchy = family.hierarchy()
        return replace(Report.of(hierarchy), evidence=[_valleys(hierarchy)])

    def disconnectivity(ax: Any) -> None:
        require_small(size, MOST_CYCLE_STATES, "In Python, figures.disconnectivity goes further.")
        figures.disconnectivity(family, ax=ax)

    masses = drawn("masses", "the stationary masses", lambda ax: figures.masses(family, ax=ax))
    convergence = drawn("convergence", "the convergence to W", lambda ax: figures.convergence(family, ax=ax))
    tree = drawn("cheapest-tree", "a cheapest tree", lambda ax: figures.cheapest_tree(family, ax=ax))
    return [
        inquiry.section("limit", "The limit law", limit, masses),
        inquiry.section("energies", "The virtual energies", energies.energies, convergence, tree),
        inquiry.section("cycles", "Cycles and timescales", cycles, drawn("cycles", "the cycles", disconnectivity)),
    ]


def _valleys(hierarchy: Any) -> Table:
    """The table of all cycles, with their members and exits, is too wide for a page."""
    largest = {frozenset(cycle.bottom): cycle for cycle in hierarchy.cycles}  # Parents come after their children.
    deep = sorted((cycle for cycle in largest.values() if cycle.exit_cost != 0), key=lambda cycle: -cycle.exit_cost)
    rows = [(listing(sorted(cycle.bottom, key=in_full), 3), len(cycle.members), cycle.exit_cost) for cycle in deep]
    notes = [
        "Each is the largest cycle with its bottom, and takes a time of the order exp(beta*cost) to leave.",
        "Those of cost 0 are not listed; results.json has every cycle.",
        *hierarchy.tables()[0].notes,
    ]
    return Table("The valleys, the deepest first", ("bottom", "states", "exit cost"), rows, notes)
