"""The commands and their options. Each body imports its work, so that start-up loads only what is used."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any, TypeAlias, get_args

import typer

from evochain.cli import options as o
from evochain.cli import reporting
from evochain.cli.search import search

Options: TypeAlias = Mapping[str, Any]

_KINDS = (
    "GA is a study of a genetic algorithm, and CE one of the cross-entropy method. Their options replace the study's "
    "keys. Numbers are read exactly: 0.1, 1/3, '2*log(3)'."
)

app = typer.Typer(
    help="Exact Markov chains of genetic algorithms, the cross-entropy method and your own matrices.",
    epilog="FILE is a study (.toml) or a matrix. 'evochain COMMAND --help' lists the options.\n\n"
    "Exit codes: 0 done, 1 verify found a claim contradicted, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _start(version: o.Version = False) -> None:
    """Only here to carry --version."""


def _first_line(function: Callable[..., None]) -> str:
    """In full: typer would cut it to the width of one line."""
    return (function.__doc__ or "").partition("\n")[0]


def command(**options: Any) -> Callable[[Callable[[Options], None]], None]:
    """Register a function of the given values as a command with a FILE, these options and those of the output."""
    kinds = options | o.OUTPUT | options  # Its own come first, and win.
    defaults = {name: False if get_args(kind)[0] is bool else None for name, kind in kinds.items()}
    parameters = [
        Parameter("file", Parameter.KEYWORD_ONLY, annotation=o.File),
        *(Parameter(name, Parameter.KEYWORD_ONLY, annotation=kinds[name], default=defaults[name]) for name in kinds),
    ]

    def register(function: Callable[[Options], None]) -> None:
        def run(**values: Any) -> None:
            function(values)

        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        app.command(function.__name__, help=function.__doc__, short_help=_first_line(function), epilog=_KINDS)(run)

    return register


@command(lam=o.Lambda, claim=o.Claim, **o.GA, **o.CE, margin=o.Margin)
def verify(options: Options) -> None:
    """Check the papers' claims on a study. Exit with 1 if one is contradicted.

    Example: evochain verify examples/counterexample.toml --lambda 18
    """
    from evochain.cli import verdicts
    from evochain.cli.request import Request

    if Request("verify", options).answer(ga=verdicts.verify_ga, ce=verdicts.verify_ce).contradicted:
        raise typer.Exit(1)


@command(lam=o.Lambda, **o.GA, **o.READING)
def energies(options: Options) -> None:
    """Give the Freidlin-Wentzell energy W of every state. The states of least W survive as beta grows.

    Example: evochain energies examples/resistances.csv
    """
    from evochain.cli.energies import energies, energies_of_chain
    from evochain.cli.request import Request

    Request("energies", options, explicit=True).answer(ga=energies, family=energies, chain=energies_of_chain)


@command(**o.RATES, **o.GA, **o.CE, **o.CE_ANALYSIS, horizon=o.Horizon, **o.READING, exact=o.Exact)
def stationary(options: Options) -> None:
    """Give the stationary law, or where cross-entropy samples freeze.

    Example: evochain stationary examples/counterexample.toml --beta 2
    """
    from evochain.cli import ce
    from evochain.cli.request import Request
    from evochain.cli.stationary import of_chain, of_ga

    Request("stationary", options).answer(ga=of_ga, chain=of_chain, family=of_chain, ce=ce.stationary)


@command(cycles=o.Cycles, mutation=o.Mutation, beta=o.Beta, lam=o.Lambda, epsilon=o.Epsilon, **o.GA, costs=o.Costs)
def limit(options: Options) -> None:
    """Give the limit of the stationary law as beta grows, with every prefactor.

    Example: evochain limit examples/wells.csv --cycles
    """
    from evochain.cli.energies import limit
    from evochain.cli.request import Request

    Request("limit", options).answer(ga=limit, family=limit)


@command(derive=o.Derive, **o.GA)
def threshold(options: Options) -> None:
    """Find every lambda at which a GA's stable populations are optimal.

    Example: evochain threshold examples/counterexample.toml
    """
    from evochain.cli import verdicts
    from evochain.cli.request import Request

    Request("threshold", options).answer(ga=verdicts.threshold)


@command(**o.HITTING, **o.RATES, **o.GA, **o.CE, **o.CE_ANALYSIS, **o.READING, exact=o.Exact)
def hitting(options: Options) -> None:
    """Give the probability of reaching the targets, and the mean time.

    Example: evochain hitting examples/weather.csv --target snow --start rain
    """
    from evochain.cli import ce
    from evochain.cli.hitting import of_chain
    from evochain.cli.request import Request

    Request("hitting", options).answer(ga=of_chain, chain=of_chain, family=of_chain, ce=ce.hitting)


app.command(short_help=_first_line(search))(search)
command(**reporting.OPTIONS)(reporting.report)
