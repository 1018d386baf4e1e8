"""The files beside the page: figures, tables, and the record of the results and of what they came from."""

import base64
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evochain.cli.answers import Report
from evochain.files.csv_files import table_csv
from evochain.files.json_files import result_json
from evochain.files.text import MEGABYTE
from evochain.report.contents import Contents, Inquiry
from evochain.report.folder import RESULTS, digest
from trees.common.latex import ROWS_ON_A_PAGE, to_latex
from trees.common.tables import Table

MOST_COPIED_BYTES = 10 * MEGABYTE
_BINARY = (".npy", ".npz", ".gz")


def source(file: Path, home: Path) -> dict[str, Any]:
    """An input file: its name as seen from `home`, its hash, and its contents unless they are too long."""
    size = file.stat().st_size
    record = {"name": os.path.relpath(file, home), "bytes": size, "sha256": digest(file)}
    if size > MOST_COPIED_BYTES:
        return record | {"note": f"The file has more than {MOST_COPIED_BYTES // MEGABYTE} MB, so it is not copied."}
    data = file.read_bytes()
    return record | (
        {"base64": base64.b64encode(data).decode()} if file.suffix.lower() in _BINARY else {"text": data.decode()}
    )


def results(inquiry: Inquiry, contents: Contents, sources: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """What results.json holds. It is a saved result, so `evochain.load` reads it."""
    sections = contents.sections
    fields = {
        "version": version("evochain"),
        "title": inquiry.title or inquiry.path.name,
        "model": contents.description,
        "contradicted": contents.contradicted,
        "seed": contents.seed,
        "input": {"files": sources, "options": inquiry.options},
        "left_out": [asdict(gap) for section in sections for gap in section.gaps],
        "figures": [
            {"name": figure.name, "caption": figure.data.title, "notes": figure.data.notes}
            for section in sections
            for figure in section.figures
        ],
        "results": {section.key: section.found for section in sections if isinstance(section.found, Report)},
    }
    return dict(json.loads(result_json(Report(contents.verdict, (), fields))))


def files(contents: Contents, record: Mapping[str, Any]) -> dict[str, bytes]:
    """Every file but the page, by name."""
    made = {RESULTS: (json.dumps(record, indent=1, allow_nan=False) + "\n").encode()}
    for section in contents.sections:
        for figure in section.figures:
            made[f"{figure.name}.pdf"] = figure.pdf
            made[f"{figure.name}.csv"] = figure.data.to_csv().encode()
        for name, table in section.tables():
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
