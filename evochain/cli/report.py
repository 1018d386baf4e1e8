"""`evochain report`: its own options, and what it prints."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evochain.analyses.overview import REPORT
from evochain.cli import options as o
from evochain.cli.asking import offering
from evochain.cli.printing import deliver
from trees.common.errors import InputError
from trees.common.showing.tables import paragraph
from trees.common.wording.text import printable

Folder = Annotated[Path | None, Option("--output", "-o", help="The folder to write into (required).", metavar="DIR")]


def _run(
    file: o.File,
    folder: Folder = None,
    every_row: o.All = False,
    as_json: o.Json = False,
    version: o.Version = False,
    **given: object,
) -> None:
    from evochain.report import write_report  # matplotlib is slow to load.

    if folder is None:
        raise InputError("name the folder of the report, as in -o report")
    written = write_report(file, folder, every_row=every_row, **given)
    if as_json:
        deliver(written, as_json)
    else:
        print(*map(paragraph, written.summary()), f"The report is {printable(str(written.page))}", sep="\n\n")


command = offering(_run, REPORT, "examples/counterexample.toml -o report")
