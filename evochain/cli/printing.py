"""A result's ways out of the command: the terminal, JSON and a file."""

import json
from pathlib import Path

from evochain.files.formats import save
from trees.common.showing.results import Result
from trees.common.showing.tables import ROWS_SHOWN, paragraph


def deliver(result: Result, as_json: bool, every_row: bool = False, output: Path | None = None) -> None:
    """Save `result` if there is an `output`, and print it."""
    if output is not None:
        save(result, output)
    if as_json:
        print(json.dumps(result.to_dict(), indent=1, allow_nan=False))
        return
    print(result.to_text(None if every_row else ROWS_SHOWN))
    tables, remarks = result.tables(), []
    if not every_row and any(len(table.rows) > ROWS_SHOWN for table in tables):
        remarks.append("Pass --all for every row.")
    if output is not None:
        partial = output.suffix.lower() == ".csv" and len(tables) > 1
        remarks.append(f"Saved the first table to {output}." if partial else f"Saved to {output}.")
    if remarks:
        print("\n" + paragraph(" ".join(remarks)))
