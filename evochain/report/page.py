"""The report as one HTML page, with no script and nothing to fetch. The template escapes all that enters it."""

import base64
import itertools
from collections.abc import Mapping, Sequence

import jinja2

from evochain.analyses.overview import Overview
from evochain.report.drawn import Part
from evochain.report.folder import RESULTS
from evochain.report.typography import typeset
from trees.common.showing.tables import ROWS_SHOWN
from trees.common.wording.text import for_reading, printable

ROWS_OF_A_LONG_TABLE = 10
LINES_OF_INPUT = 60
_LONGEST_LINE = 200
_LONGEST_UNBROKEN = 34
_OUTCOMES = {True: "contradicted", False: "upheld", None: "neutral"}


def page(
    heading: str, overview: Overview, parts: Sequence[Part], results: Mapping[str, object], every_row: bool
) -> str:
    """The whole document. `results` is what results.json holds."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evochain.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "typeset": typeset,
        "plain": lambda value: printable(for_reading(value)),
        "base64": lambda data: base64.b64encode(data).decode(),
        "excerpt": _excerpt,
        "style": lambda value: _style(value, overview.contradicted is not None),
        "shown": lambda count: count if every_row or count <= ROWS_SHOWN else ROWS_OF_A_LONG_TABLE,
    }
    return environment.get_template("page.html").render(
        heading=heading,
        overview=overview,
        outcome=_OUTCOMES[overview.contradicted],
        parts=parts,
        results=results,
        results_file=RESULTS,
        next_figure=itertools.count(1).__next__,
        next_table=itertools.count(1).__next__,
    )


def _style(value: object, marks_answers: bool) -> str:
    """The class of a cell. Answers are coloured only where claims were checked, since a state may be called "holds"."""
    text = for_reading(value)
    if any(len(word) > _LONGEST_UNBROKEN for word in text.split()):
        return "long unbroken"
    if len(text) > _LONGEST_UNBROKEN or (isinstance(value, str) and text.count(" ") > 3):
        return "long"
    return text if marks_answers and text in ("holds", "fails") else ""


def _excerpt(text: str) -> str:
    """The beginning of an input file."""
    lines = text.removeprefix("\ufeff").expandtabs().splitlines()
    shown = [line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…" for line in lines[:LINES_OF_INPUT]]
    if len(lines) > len(shown):
        shown.append(f"… and {len(lines) - len(shown):,} more lines")
    return "\n".join(map(printable, shown))
