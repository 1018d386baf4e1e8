"""`evochain check`: run the checker that stands beside each certificate."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from evochain.cli import options as o


def command(
    file: Annotated[Path, Argument(help="A certificate (.json).", metavar="FILE", readable=False)],
    version: o.Version = False,
) -> None:
    """Exit with 0 if it is valid, 1 if it is rejected, and 2 if it cannot be read."""
    from potentials.certificates import checker

    raise Exit(checker.main([str(file)]))
