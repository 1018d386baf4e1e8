"""`evochain sharp-threshold`: the least c for which lambda > c*Delta always suffices."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evochain.cli import jobs
from evochain.cli import options as o

_OUTPUT = "Where the certificates, the witnesses and the progress go."


def command(
    file: jobs.File = None,
    length: jobs.Lengths = None,
    population: jobs.Populations = None,
    crossover: jobs.Crossovers = None,
    crossover_rate: jobs.Rate = None,
    order: jobs.Orders = None,
    cuts: jobs.Cuts = None,
    workers: jobs.Workers = None,
    scheduler: jobs.Scheduler = None,
    output: Annotated[Path, Option("--output", "-o", help=_OUTPUT, metavar="DIR")] = Path("proofs"),
    every_row: o.All = False,
    as_json: o.Json = False,
    version: o.Version = False,
) -> None:
    """Print the threshold of each kind of GA."""
    from evochain.cli.printing import deliver
    from evochain.proving import thresholds_into
    from evochain.searching import load_search
    from potentials.proofs.run import CUTS, read_effort

    shape = jobs.listed(length=length, population=population, crossover=crossover, order=order)
    space, options = load_search(file, **shape, crossover_rate=crossover_rate, workers=workers)
    effort = read_effort(cuts or CUTS, options.get("workers"), None)
    with jobs.running("work", scheduler):
        found = thresholds_into(output, space, effort)
    deliver(found, as_json, every_row)
