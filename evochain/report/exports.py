"""The files beside the page: figures, tables, and the record of the results and of what they came from."""

import base64
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from evochain.analyses.answers import Answer
from evochain.analyses.overview import Overview
from evochain.files.csv_files import table_csv
from evochain.files.json_files import result_json
from evochain.files.text import MEGABYTE
from evochain.report.drawn import Part
from evochain.report.folder import RESULTS, digest
from trees.common.showing.latex import ROWS_ON_A_PAGE, to_latex
from trees.common.showing.tables import Table

MOST_COPIED_BYTES = 10 * MEGABYTE
_BINARY = (".npy", ".npz", ".gz")


def source(file: Path, home: Path) -> dict[str, object]:
    """An input file: its name as seen from `home`, its hash, and its contents unless they are too long."""
    size = file.stat().st_size
    record: dict[str, object] = {"name": os.path.relpath(file, home), "bytes": size, "sha256": digest(file)}
    if size > MOST_COPIED_BYTES:
        return record | {"note": f"The file has more than {MOST_COPIED_BYTES // MEGABYTE} MB, so it is not copied."}
    data = file.read_bytes()
    return record | (
        {"base64": base64.b64encode(data).decode()} if file.suffix.lower() in _BINARY else {"text": data.decode()}
    )


def results(title: str, overview: Overview, parts: Sequence[Part], given: Mapping[str, object]) -> dict[str, object]:
    """What results.json holds, with `given` as its input. It is a saved result, so `evochain.load` reads it."""
    fields = {
        "version": version("evochain"),
        "title": title,
        "model": overview.description,
        "contradicted": overview.contradicted,
        "seed": overview.seed,
        "input": given,
        "left_out": [{"what": gap.what, "why": gap.why} for part in parts for gap in part.gaps],
        "figures": [
            {"name": figure.name, "caption": figure.data.title, "notes": figure.data.notes}
            for part in parts
            for figure in part.figures
        ],
        "results": {section.key: section.found for section in overview.sections if isinstance(section.found, Answer)},
    }
    return dict(json.loads(result_json(Answer(overview.verdict, (), fields))))


def files(parts: Sequence[Part], record: Mapping[str, object]) -> dict[str, bytes]:
    """Every file but the page, by name."""
    made = {RESULTS: (json.dumps(record, indent=1, allow_nan=False) + "\n").encode()}
    for part in parts:
        for figure in part.figures:
            made[f"{figure.name}.pdf"] = figure.pdf
            made[f"{figure.name}.csv"] = figure.data.to_csv().encode()
        for name, table in part.section.tables():
            made[f"{name}.tex"] = to_latex(_on_one_page(table)).encode()
            made[f"{name}.csv"] = table_csv(table).encode()
    return made


def _on_one_page(table: Table) -> Table:
    """A paper has no room for thousands of rows. The cut shows in the table itself, as a comment could be missed."""
    if len(table.rows) <= ROWS_ON_A_PAGE:
        return table
    kept = ROWS_ON_A_PAGE - 1
    last = [f"and {len(table.rows) - kept:,} more", *[None] * (len(table.columns) - 1)]
    return replace(table, rows=[*table.rows[:kept], last], notes=[*table.notes, "The CSV file has every row."])
