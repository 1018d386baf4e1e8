"""The arguments that commands share, beside those which models and questions declare."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option
from typer.models import OptionInfo


def valued(flag: str, text: str, metavar: str = "X") -> OptionInfo:
    """An option that takes a value. Numbers stay text until the library reads them, exactly."""
    option: OptionInfo = Option(flag, help=text, metavar=metavar, show_default=False)
    return option


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("evochain", version("evochain"))
        raise Exit


Version = Annotated[bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")]
File = Annotated[
    Path,
    Argument(
        help="A study (.toml), or a matrix (.csv, .tsv, .mtx, .npy, .npz, .tra, .json).", metavar="FILE", readable=False
    ),
]

Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else.")]
All = Annotated[bool, Option("--all", help="Print every row of each table.")]
Output = Annotated[Path | None, Option("--output", "-o", help="Also save as .csv, .json or .tex.", metavar="FILE")]
