"""The sections of a report with their figures drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from evochain import figures
from evochain.analyses.overview import Drawing, Gap, Section
from trees.common.errors import EvochainError
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say


@dataclass(frozen=True)
class Figure:
    """`name` is the stem of its files. The title of `data` is the caption."""

    name: str
    svg: bytes
    pdf: bytes
    data: Table


@dataclass(frozen=True)
class Part:
    """A section, its figures, and all that is missing from either."""

    section: Section
    figures: Sequence[Figure]
    gaps: Sequence[Gap]


def drawn(section: Section) -> Part:
    """A figure that refuses to be drawn becomes a gap."""
    results = [_figure(drawing) for drawing in section.drawings]
    gaps = [found for found in (section.found, *results) if isinstance(found, Gap)]
    return Part(section, [found for found in results if isinstance(found, Figure)], gaps)


def _figure(drawing: Drawing) -> Figure | Gap:
    try:
        drawing.reach.check()
        ax = figures.column()
        drawing.draw(ax)
    except EvochainError as refusal:
        return Gap.of(say("The figure of {}", drawing.what), refusal)
    return Figure(f"figure-{drawing.name}", figures.render(ax, "svg"), figures.render(ax, "pdf"), figures.data(ax))
