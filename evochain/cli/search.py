"""`evochain search`: hunt for a GA that breaks a claim."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evochain.cli import options as o

_CLAIMS = (
    "theorem (the default), weak-theorem, proof, conclusion, weak-conclusion, potential, formula, energy-identity."
)
_RULES = (
    "A number; a formula in M, L and Delta; suzuki (the default) or albuquerque-mazza for just above that bound; "
    "or '>' before any of these for every lambda above it."
)


def command(
    file: Annotated[Path | None, Argument(help="A search file or a GA study.", metavar="FILE", readable=False)] = None,
    length: Annotated[str | None, o.valued("--length", "The bits L: 3, 2,3 or 1..3.", "L")] = None,
    population: Annotated[str | None, o.valued("--population", "The population sizes M, likewise.", "M")] = None,
    crossover: Annotated[str | None, o.valued("--crossover", "none, one-point, uniform, or a list.", "KIND")] = None,
    crossover_rate: Annotated[str | None, o.valued("--crossover-rate", "The probability that a pair crosses.")] = None,
    order: Annotated[str | None, o.valued("--order", "The order of the operators, or a list.", "ORDER")] = None,
    log_fitness: Annotated[str | None, o.valued("--log-fitness", "Values of log f (default 0..20).", "VALUES")] = None,
    fitness: Annotated[str | None, o.valued("--fitness", "Values of f instead: 1..8 or 1,2,10.", "VALUES")] = None,
    lam: Annotated[str | None, o.valued("--lambda", _RULES, "RULE")] = None,
    claim: Annotated[str | None, o.valued("--claim", _CLAIMS, "NAME")] = None,
    samples: Annotated[str | None, o.valued("--samples", "How many instances to draw; 2000 by default.", "N")] = None,
    seed: Annotated[str | None, o.valued("--seed", "The seed of the draws; 0 by default.", "N")] = None,
    exhaustive: Annotated[bool | None, o.valued("--exhaustive/--random", "Cover the space, or sample it.", "")] = None,
    finds: Annotated[str | None, o.valued("--finds", "How many failures to shrink; 3 by default.", "N")] = None,
    keep_going: Annotated[bool, Option("--keep-going", help="Do not stop at those failures: count all.")] = False,
    workers: Annotated[str | None, o.valued("--workers", "How many processes; all cores by default.", "N")] = None,
    scheduler: Annotated[str | None, o.valued("--scheduler", "Run on this Dask scheduler.", "ADDRESS")] = None,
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
    lists |= {"log_fitness": log_fitness, "fitness": fitness}
    space, options = searching.load_search(
        file,
        **{key: text.split(",") if text and "," in text else text for key, text in lists.items()},
        crossover_rate=crossover_rate,
        lam=lam,
        claim=word(claim),
        samples=samples,
        seed=seed,
        exhaustive=exhaustive,
        finds=finds,
        keep_going=keep_going or None,
        workers=workers,
        checkpoint=checkpoint,
    )
    try:
        with _cluster(scheduler):
            report = searching.search(space, output=output, **options)
    except KeyboardInterrupt:
        print("evochain: stopped. The same command resumes the search.", file=sys.stderr)
        raise
    deliver(report, as_json, every_row)


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    """Send joblib's work to a Dask scheduler, if there is an address."""
    if address is None:
        yield
        return
    from joblib import parallel_config

    from trees.common.errors import InputError

    try:
        from distributed import Client

        client = Client(address)
    except ImportError:
        raise InputError("--scheduler needs Dask: install evochain[dask]") from None
    except ValueError as error:
        raise InputError(f"--scheduler: {error}") from None
    with client, parallel_config(backend="dask"):
        yield
