"""`evochain prove`: decide a claim for every fitness function."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from evochain.cli import jobs
from evochain.cli import options as o

_EXIT_CODES = {True: 0, False: 1, None: 4}
_RULES = "A rule as for search, of the form a*Delta + b, such as '> M*Delta'. By default, above Suzuki's bound."
_OUTPUT = "The certificate's .json file, or a folder. The checker and a counterexample go beside it."


def command(
    file: jobs.File = None,
    length: Annotated[str | None, o.valued("--length", "The bits L.", "L")] = None,
    population: Annotated[str | None, o.valued("--population", "The population size M.", "M")] = None,
    crossover: Annotated[str | None, o.valued("--crossover", "none, one-point or uniform.", "KIND")] = None,
    crossover_rate: jobs.Rate = None,
    order: Annotated[str | None, o.valued("--order", "The order of the operators.", "ORDER")] = None,
    lam: Annotated[str | None, o.valued("--lambda", _RULES, "RULE")] = None,
    claim: jobs.Claim = None,
    cuts: jobs.Cuts = None,
    workers: jobs.Workers = None,
    scheduler: jobs.Scheduler = None,
    output: Annotated[Path, Option("--output", "-o", help=_OUTPUT, metavar="PATH")] = Path("proofs"),
    checkpoint: Annotated[Path | None, o.valued("--checkpoint", "Keep progress here instead.", "FILE")] = None,
    every_row: o.All = False,
    as_json: o.Json = False,
    version: o.Version = False,
) -> None:
    """Print the answer, and exit with 0 if the claim is proved, 1 if it is refuted, and 4 if it is undecided."""
    from evochain.cli.printing import deliver
    from evochain.proving import prove_into
    from evochain.searching import load_search
    from evochain.studies.document import word
    from potentials.proofs.run import CUTS, read_effort

    shape = jobs.listed(length=length, population=population, crossover=crossover, order=order)
    space, options = load_search(
        file, **shape, crossover_rate=crossover_rate, lam=lam, claim=word(claim), workers=workers
    )
    effort = read_effort(cuts or CUTS, options.get("workers"), checkpoint)
    with jobs.running("proof", scheduler):
        proof, filed = prove_into(output, space, options.get("claim", "theorem"), effort)
    deliver(filed, as_json, every_row)
    raise Exit(_EXIT_CODES[proof.holds])
