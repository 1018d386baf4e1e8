"""What the long jobs share: their options, and the way to a cluster."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument

from evochain.cli.options import valued

_CLAIMS = (
    "theorem (the default), weak-theorem, proof, conclusion, weak-conclusion, potential, formula, energy-identity."
)

File = Annotated[Path | None, Argument(help="A search file or a GA study.", metavar="FILE", readable=False)]
Lengths = Annotated[str | None, valued("--length", "The bits L: 3, 2,3 or 1..3.", "L")]
Populations = Annotated[str | None, valued("--population", "The population sizes M, likewise.", "M")]
Crossovers = Annotated[str | None, valued("--crossover", "A name such as one-point or uniform, or a list.", "KIND")]
Rate = Annotated[str | None, valued("--crossover-rate", "The probability that a pair crosses.")]
Orders = Annotated[str | None, valued("--order", "The order of the operators, or a list.", "ORDER")]
Claim = Annotated[str | None, valued("--claim", _CLAIMS, "NAME")]
Cuts = Annotated[str | None, valued("--cuts", "The most cuts for one order of the fitness; 2000 by default.", "N")]
Workers = Annotated[str | None, valued("--workers", "How many processes; all cores by default.", "N")]
Scheduler = Annotated[str | None, valued("--scheduler", "Run on this Dask scheduler.", "ADDRESS")]


def listed(**options: str | None) -> dict[str, str | list[str] | None]:
    """The options, each as a list if it has commas."""
    return {key: text.split(",") if text and "," in text else text for key, text in options.items()}


@contextmanager
def running(job: str, scheduler: str | None, resumes: bool = True) -> Iterator[None]:
    """Run a job here or on a cluster. It `resumes` if it keeps a checkpoint."""
    try:
        with _cluster(scheduler):
            yield
    except KeyboardInterrupt:
        if resumes:
            print(f"evochain: stopped. The same command resumes the {job}.", file=sys.stderr)
        raise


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
