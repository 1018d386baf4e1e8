"""Writing a certificate, with a copy of the checker beside it. docs/reference/proofs.md gives the format."""

import json
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from importlib.resources import files
from pathlib import Path

from markov.ga import GeneticAlgorithm
from markov.ga.operators import Crossover, Mutation, Proportional
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.atomic import write_together
from trees.logsum import Exact, LogSum, coprime_base, powers_on

CHECKER = "evochain_check.py"
# The checker states the format and these limits for itself, since it shares no code. A test holds the two equal.
FORMAT = 1
MOST_POPULATION = {1: 12, 2: 12, 3: 6, 4: 4, 5: 3}
"""The largest M for each L."""
MOST_DIGITS, MOST_LOGS = 100, 200


def require_certifiable(ga: GeneticAlgorithm) -> None:
    """Refuse a GA that the checker does not know, or that is too large for it."""
    if ga.population < 2:
        raise InputError("proofs and certificates need a population of at least 2")
    if ga.population > MOST_POPULATION.get(ga.length, 0):
        sizes = ", ".join(f"M <= {most} at L = {L}" for L, most in MOST_POPULATION.items())
        raise TooLargeError(f"proofs and certificates take {sizes}; not L = {ga.length} with M = {ga.population}")
    if any(type(part) not in (Mutation, Crossover, Proportional) for part in ga.operators):
        raise InputError("a certificate holds only a GA with proportional selection and no elitism")


def describe(ga: GeneticAlgorithm) -> dict[str, object]:
    """All of a GA but its fitness. A crossover whose name the checker does not know is given by its masks."""
    require_certifiable(ga)
    crossover: str | list[str] = ga.crossover.name
    if crossover not in ("none", "one-point", "uniform"):
        loci = range(1, ga.length + 1)
        crossover = sorted("".join(str(int(locus in mask)) for locus in loci) for mask in ga.crossover.masks)
    return {
        "length": ga.length,
        "population": ga.population,
        "crossover": crossover,
        "crossover_rate": numeral(ga.crossover.rate),
        "order": ga.order,
    }


def instance(ga: GeneticAlgorithm, lam: Exact) -> dict[str, object]:
    """One fitness function, with its lambda."""
    point = [*ga.log_costs, lam]
    *table, rate = spelled(point, point)
    return {"log_fitness": dict(zip(ga.genotypes, table, strict=True)), "lambda": rate}


def spelled(values: Sequence[Exact], point: Sequence[Exact]) -> list[str]:
    """Sums of multiples of the numbers in `point`, as in "1/2 - 3*log(2)".

    The logarithms have coprime arguments, since the checker knows a tie only by equal coefficients.
    """
    atoms = coprime_base(base for value in point if isinstance(value, LogSum) for base, _ in value.logs)
    if len(atoms) > MOST_LOGS:
        raise TooLargeError(f"a certificate holds at most {MOST_LOGS} different logarithms")
    return [_sum_of_logs(value, atoms) if isinstance(value, LogSum) else numeral(value) for value in values]


def _sum_of_logs(value: LogSum, atoms: Sequence[int]) -> str:
    weights = dict.fromkeys(atoms, Fraction(0))
    for base, weight in value.logs:
        for atom, power in powers_on(base, atoms).items():
            weights[atom] += weight * power
    terms = [numeral(value.rational)] if value.rational else []
    terms += [f"{numeral(weight)}*log({numeral(Fraction(atom))})" for atom, weight in weights.items() if weight]
    return " + ".join(terms).replace(" + -", " - ")


def numeral(value: Fraction) -> str:
    """A fraction as the checker reads it."""
    if max(abs(value.numerator), value.denominator) >= 10**MOST_DIGITS:
        raise TooLargeError(f"a certificate holds numbers of at most {MOST_DIGITS} digits")
    return str(value)


def write_certificate(path: str | os.PathLike[str], kind: str, body: Mapping[str, object]) -> None:
    """Write both files or neither. Each entry of a list gets a line of its own."""
    target = Path(path)
    if target.suffix.lower() != ".json":
        raise InputError(f"{target}: the name of a certificate must end in .json")
    lines = []
    for key, value in {"kind": f"evochain {kind}", "format": FORMAT, **body}.items():
        text = "[\n" + ",\n".join(map(json.dumps, value)) + "\n]" if isinstance(value, list) else json.dumps(value)
        lines.append(f'"{key}": {text}')
    checker = files("potentials.certificates").joinpath("checker.py").read_text(encoding="utf-8")
    write_together([(target, "{\n" + ",\n".join(lines) + "\n}\n"), (target.with_name(CHECKER), checker)])
