"""The commands and their options. Each body imports its work, so that start-up loads only what is used."""

from typing import Annotated

import typer

from evochain.cli import options as o
from evochain.cli.search import search

app = typer.Typer(
    help="Exact Markov chains of genetic algorithms, the cross-entropy method and your own matrices.",
    epilog="Exit codes: 0 done, 1 verify found a claim contradicted, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _start(version: o.Version = False) -> None:
    """Only here to carry --version."""


@app.command()
def verify(
    context: typer.Context,
    file: o.File,
    lam: o.Lambda = None,
    population: o.Population = None,
    crossover: o.Crossover = None,
    crossover_rate: o.CrossoverRate = None,
    order: o.Order = None,
    samples: o.Samples = None,
    elite: o.Elite = None,
    smoothing: o.Smoothing = None,
    ants: o.Ants = None,
    evaporation: o.Evaporation = None,
    margin: o.Margin = None,
    floats: o.Float = False,
    every_row: o.All = False,
    as_json: o.Json = False,
    output: o.Output = None,
    version: o.Version = False,
) -> None:
    """Check the papers' claims on a study. Exit with 1 if one is contradicted."""
    from evochain.cli import verdicts
    from evochain.cli.request import Request

    if Request("verify", context.params).answer(ga=verdicts.verify_ga, ce=verdicts.verify_ce).contradicted:
        raise typer.Exit(1)


@app.command()
def energies(
    context: typer.Context,
    file: o.File,
    lam: o.Lambda = None,
    population: o.Population = None,
    crossover: o.Crossover = None,
    crossover_rate: o.CrossoverRate = None,
    order: o.Order = None,
    costs: o.Costs = False,
    probabilities: o.Probabilities = False,
    normalize: o.Normalize = False,
    floats: o.Float = False,
    every_row: o.All = False,
    as_json: o.Json = False,
    output: o.Output = None,
    version: o.Version = False,
) -> None:
    """Give the Freidlin-Wentzell energy W of every state."""
    from evochain.cli.energies import energies, energies_of_chain
    from evochain.cli.request import Request

    Request("energies", context.params, explicit=True).answer(ga=energies, family=energies, chain=energies_of_chain)


@app.command()
def stationary(
    context: typer.Context,
    file: o.File,
    beta: o.Beta = None,
    mu: o.Mu = None,
    lam: o.Lambda = None,
    epsilon: o.Epsilon = None,
    eps: o.Eps = None,
    population: o.Population = None,
    crossover: o.Crossover = None,
    crossover_rate: o.CrossoverRate = None,
    order: o.Order = None,
    samples: o.Samples = None,
    elite: o.Elite = None,
    smoothing: o.Smoothing = None,
    ants: o.Ants = None,
    evaporation: o.Evaporation = None,
    margin: o.Margin = None,
    grid: o.Grid = None,
    width: o.Width = None,
    budget: o.Budget = None,
    runs: o.Runs = None,
    seed: o.Seed = None,
    costs: o.Costs = False,
    probabilities: o.Probabilities = False,
    normalize: o.Normalize = False,
    floats: o.Float = False,
    every_row: o.All = False,
    as_json: o.Json = False,
    output: o.Output = None,
    version: o.Version = False,
) -> None:
    """Give the stationary law; for cross-entropy without a margin, where the samples freeze."""
    from evochain.cli import ce
    from evochain.cli.request import Request
    from evochain.cli.stationary import of_chain, of_ga

    Request("stationary", context.params).answer(ga=of_ga, chain=of_chain, family=of_chain, ce=ce.stationary)


@app.command()
def limit(
    context: typer.Context,
    file: o.File,
    cycles: Annotated[bool, typer.Option("--cycles", help="Also give the cycle hierarchy.")] = False,
    mutation: Annotated[
        bool, typer.Option("--mutation", help="GA: let mu fall to 0 at a fixed beta; check Propositions 2.1 and 2.2.")
    ] = False,
    beta: o.Beta = None,
    lam: o.Lambda = None,
    epsilon: o.Epsilon = None,
    population: o.Population = None,
    crossover: o.Crossover = None,
    crossover_rate: o.CrossoverRate = None,
    order: o.Order = None,
    costs: o.Costs = False,
    floats: o.Float = False,
    every_row: o.All = False,
    as_json: o.Json = False,
    output: o.Output = None,
    version: o.Version = False,
) -> None:
    """Give the limit of the stationary law as beta grows, with every prefactor."""
    from evochain.cli.energies import limit
    from evochain.cli.request import Request

    Request("limit", context.params).answer(ga=limit, family=limit)


@app.command()
def threshold(
    context: typer.Context,
    file: o.File,
    derive: Annotated[bool, typer.Option("--derive", help="Also derive the published bounds in symbols.")] = False,
    population: o.Population = None,
    crossover: o.Crossover = None,
    crossover_rate: o.CrossoverRate = None,
    order: o.Order = None,
    floats: o.Float = False,
    every_row: o.All = False,
    as_json: o.Json = False,
    output: o.Output = None,
    version: o.Version = False,
) -> None:
    """Find every lambda at which a GA's stable populations are optimal."""
    from evochain.cli import verdicts
    from evochain.cli.request import Request

    Request("threshold", context.params).answer(ga=verdicts.threshold)


@app.command()
def hitting(
    context: typer.Context,
    file: o.File,
    targets: Annotated[
        list[str] | None, typer.Option("--target", "-t", help="A label or a state; repeat for more.", metavar="NAME")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--start", "-s", help="A state, a label, or 'random'.", metavar="NAME")
    ] = None,
    horizon: o.Horizon = None,
    beta: o.Beta = None,
    mu: o.Mu = None,
    lam: o.Lambda = None,
    epsilon: o.Epsilon = None,
    eps: o.Eps = None,
    population: o.Population = None,
    crossover: o.Crossover = None,
    crossover_rate: o.CrossoverRate = None,
    order: o.Order = None,
    samples: o.Samples = None,
    elite: o.Elite = None,
    smoothing: o.Smoothing = None,
    ants: o.Ants = None,
    evaporation: o.Evaporation = None,
    margin: o.Margin = None,
    grid: o.Grid = None,
    width: o.Width = None,
    budget: o.Budget = None,
    runs: o.Runs = None,
    seed: o.Seed = None,
    costs: o.Costs = False,
    probabilities: o.Probabilities = False,
    normalize: o.Normalize = False,
    floats: o.Float = False,
    every_row: o.All = False,
    as_json: o.Json = False,
    output: o.Output = None,
    version: o.Version = False,
) -> None:
    """Give the probability of reaching the targets, and the mean time."""
    from evochain.cli import ce
    from evochain.cli.hitting import of_chain
    from evochain.cli.request import Request

    Request("hitting", context.params).answer(ga=of_chain, chain=of_chain, family=of_chain, ce=ce.hitting)


app.command()(search)
