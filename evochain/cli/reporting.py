"""`evochain report`: its options, and what it prints."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from evochain.cli import options as o

Folder = Annotated[Path | None, Option("--output", "-o", help="The folder to write into (required).", metavar="DIR")]

OPTIONS: dict[str, Any] = {"output": Folder} | o.HITTING | o.RATES | o.GA | o.CE | o.CE_ANALYSIS | o.READING


def report(options: Mapping[str, Any]) -> None:
    """Write a page with the verdict, the evidence and the figures."""
    from evochain.report import write_report
    from trees.common.errors import InputError
    from trees.common.tables import paragraph
    from trees.common.text import printable

    given = dict(options)
    file, folder, as_json = map(given.pop, ("file", "output", "as_json"))
    if folder is None:
        raise InputError("name the folder of the report, as in -o report")
    written = write_report(file, folder, **given)
    if as_json:
        print(json.dumps(written.to_dict(), indent=1, allow_nan=False))
    else:
        print(*map(paragraph, written.summary()), f"The report is {printable(str(written.page))}", sep="\n\n")
