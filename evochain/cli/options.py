"""The options that commands share. Numbers stay text until the library reads them, exactly."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option


def valued(flag: str, text: str, metavar: str = "X") -> Any:
    """An option that takes a value."""
    return Option(flag, help=text, metavar=metavar, show_default=False)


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
Float = Annotated[bool, Option("--float", help="Give floats in place of exact values.")]
Exact = Annotated[bool, Option("--exact", help="GA or matrix: wait up to two minutes for exact values.")]

Normalize = Annotated[bool, Option("--normalize", help="Matrix: divide each row by its sum.")]
Costs = Annotated[bool, Option("--costs", help="Matrix: its numbers are costs.")]
Probabilities = Annotated[bool, Option("--probabilities", help="Matrix: its numbers are probabilities.")]
Eps = Annotated[str | None, valued("--eps", "Matrix in eps or of costs: eps = exp(-beta), in place of --beta.")]

Length = Annotated[str | None, valued("--length", "Study with a named problem: the number of bits L.", "L")]
Population = Annotated[str | None, valued("--population", "GA: the population size M.", "M")]
Crossover = Annotated[str | None, valued("--crossover", "GA: none, one-point or uniform.", "KIND")]
CrossoverRate = Annotated[str | None, valued("--crossover-rate", "GA: the probability that a pair crosses.")]
Order = Annotated[str | None, valued("--order", "GA: the operators, as in mutation-crossover-selection.", "ORDER")]
Lambda = Annotated[str | None, valued("--lambda", "GA: lambda in mu = epsilon*exp(-lambda*beta).")]
Epsilon = Annotated[str | None, valued("--epsilon", "GA: epsilon in the same formula; 1/2 by default.")]
Beta = Annotated[str | None, valued("--beta", "GA, or matrix in eps or of costs: the inverse temperature.")]
Mu = Annotated[str | None, valued("--mu", "GA: the mutation rate.")]

Samples = Annotated[str | None, valued("--samples", "CE: the sample size N.", "N")]
Elite = Annotated[str | None, valued("--elite", "CE or ants: the size N_b of the elite.", "N")]
Smoothing = Annotated[str | None, valued("--smoothing", "CE: rho, a number or a formula in t.", "RHO")]
Ants = Annotated[str | None, valued("--ants", "Ants: their number.", "N")]
Evaporation = Annotated[str | None, valued("--evaporation", "Ants: rho, a number or a formula in t.", "RHO")]
Margin = Annotated[str | None, valued("--margin", "CE or ants: the least probability of a symbol.")]
Grid = Annotated[str | None, valued("--grid", "CE or ants: approximate on densities in steps of 1/N.", "N")]
Width = Annotated[str | None, valued("--width", "CE or ants: the width wanted of proven intervals.")]
Budget = Annotated[str | None, valued("--budget", "CE or ants: the time allowed for proven intervals.", "SECONDS")]
Runs = Annotated[str | None, valued("--runs", "CE or ants: simulate this many runs.", "N")]
Seed = Annotated[str | None, valued("--seed", "CE or ants: the seed of the simulation.", "N")]
Horizon = Annotated[str | None, valued("--horizon", "Also give the probability of a hit within T steps.", "T")]

Targets = Annotated[
    list[str] | None, Option("--target", "-t", help="A label or a state; repeat for more.", metavar="NAME")
]
Start = Annotated[str | None, Option("--start", "-s", help="The start: a state, a label or 'random'.", metavar="NAME")]
Cycles = Annotated[bool, Option("--cycles", help="Also give the cycle hierarchy.")]
Mutation = Annotated[bool, Option("--mutation", help="GA: let mu fall to 0 at a fixed beta (Propositions 2.1, 2.2).")]
Claim = Annotated[str | None, valued("--claim", "GA: what sets the exit code: theorem, proof, potential, ...", "NAME")]
Derive = Annotated[bool, Option("--derive", help="Also derive the published bounds in symbols.")]

OUTPUT = {"floats": Float, "every_row": All, "as_json": Json, "output": Output, "version": Version}
HITTING = {"targets": Targets, "start": Start, "horizon": Horizon}
READING = {"costs": Costs, "probabilities": Probabilities, "normalize": Normalize}
GA = {
    "length": Length,
    "population": Population,
    "crossover": Crossover,
    "crossover_rate": CrossoverRate,
    "order": Order,
}
RATES = {"beta": Beta, "mu": Mu, "lam": Lambda, "epsilon": Epsilon, "eps": Eps}
CE = {"samples": Samples, "elite": Elite, "smoothing": Smoothing, "ants": Ants, "evaporation": Evaporation}
CE_ANALYSIS = {"margin": Margin, "grid": Grid, "width": Width, "budget": Budget, "runs": Runs, "seed": Seed}
