"""`evochain search`: hunt for a GA that breaks a claim."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evochain.cli import jobs
from evochain.cli import options as o

_SELECTIONS = "proportional (the default), tournament(k), ranking(s), truncation(k), or a list."
_RULES = (
    "A number; a formula in M, L and Delta; suzuki (the default) or albuquerque-mazza for just above that bound; "
    "or '>' before any of these for every lambda above it."
)


def command(
    file: jobs.File = None,
    length: jobs.Lengths = None,
    population: jobs.Populations = None,
    crossover: jobs.Crossovers = None,
    crossover_rate: jobs.Rate = None,
    order: jobs.Orders = None,
    selection: Annotated[str | None, o.valued("--selection", _SELECTIONS, "KIND")] = None,
    elitism: Annotated[bool | None, o.valued("--elitism/--no-elitism", "Whether the best is kept.", "")] = None,
    log_fitness: Annotated[str | None, o.valued("--log-fitness", "Values of log f (default 0..20).", "VALUES")] = None,
    fitness: Annotated[str | None, o.valued("--fitness", "Values of f instead: 1..8 or 1,2,10.", "VALUES")] = None,
    lam: Annotated[str | None, o.valued("--lambda", _RULES, "RULE")] = None,
    claim: jobs.Claim = None,
    samples: Annotated[str | None, o.valued("--samples", "How many instances to draw; 2000 by default.", "N")] = None,
    seed: Annotated[str | None, o.valued("--seed", "The seed of the draws; 0 by default.", "N")] = None,
    exhaustive: Annotated[bool | None, o.valued("--exhaustive/--random", "Cover the space, or sample it.", "")] = None,
    finds: Annotated[str | None, o.valued("--finds", "How many failures to shrink; 3 by default.", "N")] = None,
    keep_going: Annotated[bool, Option("--keep-going", help="Do not stop at those failures: count all.")] = False,
    maximise: Annotated[bool, Option("--maximise", help="Climb to the highest critical lambda/Delta.")] = False,
    workers: jobs.Workers = None,
    scheduler: jobs.Scheduler = None,
    output: Annotated[Path, Option("--output", "-o", help="Where the finds go.", metavar="DIR")] = Path("finds"),
    checkpoint: Annotated[Path | None, o.valued("--checkpoint", "Keep progress here, not in DIR.", "FILE")] = None,
    every_row: o.All = False,
    as_json: o.Json = False,
    version: o.Version = False,
) -> None:
    """Search, and print what was found."""
    from evochain import searching
    from evochain.cli.printing import deliver
    from evochain.studies.document import word

    lists = {"length": length, "population": population, "crossover": crossover, "order": order}
    lists |= {"selection": selection, "log_fitness": log_fitness, "fitness": fitness}
    space, options = searching.load_search(
        file,
        **jobs.listed(**lists),
        crossover_rate=crossover_rate,
        elitism=elitism,
        lam=lam,
        claim=word(claim),
        samples=samples,
        seed=seed,
        exhaustive=exhaustive,
        finds=finds,
        keep_going=keep_going or None,
        maximise=maximise or None,
        workers=workers,
        checkpoint=checkpoint,
    )
    with jobs.running("search", scheduler):
        report = searching.search(space, output=output, **options)
    deliver(report, as_json, every_row)
