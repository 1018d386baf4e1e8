"""The study file of a genetic algorithm."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from evochain.analyses.options import Option
from evochain.analyses.subjects import (
    HasChain,
    HasClaims,
    HasCosts,
    HasCriticalPopulation,
    HasFamily,
    HasMutationLimit,
    HasRegions,
)
from evochain.files.schema import Schema, validated
from evochain.models.ga.study import GAStudy, shape_of
from evochain.models.specification import Specification, Written
from evochain.studies.document import Document, Flag, Numeral, StudySchema, Whole, Word, lower_keys, toml_number, word
from evochain.studies.tables import read_table
from trees.common.errors import InputError
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value, is_rational
from trees.numbers.floats import is_printed_float
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import public

if TYPE_CHECKING:
    from markov.ga import GeneticAlgorithm


class Keys(StudySchema):
    """The keys of a GA study."""

    length: Annotated[Whole | None, Option("with a named problem, the number of bits L.", "L")] = None
    population: Annotated[Whole, Option("the population size M.", "M")]
    crossover: Annotated[object, Option("none, one-point, textbook-one-point, two-point or uniform.", "KIND")] = "none"
    crossover_rate: Annotated[Numeral, Option("the probability that a pair crosses.")] = 1
    selection: Annotated[object, Option("proportional, tournament(k), ranking(s) or truncation(k).", "KIND")] = (
        "proportional"
    )
    elitism: Annotated[Flag, Option("whether a best parent returns when the best fitness would fall.")] = False
    order: Annotated[Word, Option("the operators, as in mutation-crossover-selection.", "ORDER")] = (
        "mutation-crossover-selection"
    )
    lam: Annotated[
        Numeral | None,
        Option(
            "lambda in mu = epsilon*exp(-lambda*beta).",
            used_by=(HasClaims, HasCosts, HasFamily, HasChain, HasCriticalPopulation, HasRegions),
        ),
    ] = Field(None, alias="lambda")
    epsilon: Annotated[Numeral, Option("epsilon in that formula; 1/2 by default.", used_by=(HasFamily, HasChain))] = (
        "1/2"
    )
    beta: Annotated[Numeral | None, Option("the inverse temperature.", used_by=(HasChain, HasMutationLimit))] = None
    mu: Annotated[Numeral | None, Option("the mutation rate.", used_by=(HasChain,))] = None
    horizon: Whole | None = None
    claim: Annotated[Word, Option("the claim to decide: theorem, proof, potential, ...", "NAME", (HasClaims,))] = (
        "theorem"
    )
    fitness: object = None
    log_fitness: object = None


class _Mask(Schema):
    loci: list[Whole]
    probability: Numeral


def _read(keys: Keys, document: Document) -> GAStudy:
    from markov.ga import GeneticAlgorithm
    from markov.ga.operators.names import read_selection
    from potentials.theorems.statements import read_claim

    if (keys.fitness is None) == (keys.log_fitness is None):
        raise InputError("the study needs one table, either [fitness] or [log_fitness]")
    if keys.model_fields_set & {"crossover", "crossover_rate"} == {"crossover_rate"}:
        raise InputError(f'{document.place("crossover_rate")}crossover_rate needs a crossover, such as "one-point"')
    name = "log_fitness" if keys.fitness is None else "fitness"
    with document.at("selection"):
        selection = read_selection(keys.selection)
    table = read_table(document, name, getattr(keys, name), keys.length, name == "fitness" and selection.uses_beta)
    values: Any = table.values if table.problem is None else table.named_problem(keys.length)
    with document.at("claim"):
        read_claim(keys.claim)
    with document.at("crossover"):
        crossover = _crossover(keys.crossover)
    given = {"lambda": keys.lam, "epsilon": keys.epsilon, "beta": keys.beta, "mu": keys.mu}
    parameters = []
    for key, value in given.items():
        with document.at(key):
            parameters.append(_parameter(key, value))
    lam, epsilon, beta, mu = parameters
    model = GeneticAlgorithm(
        **{name: values},
        default=table.default,
        length=keys.length,
        population=keys.population,
        crossover=crossover,
        crossover_rate=keys.crossover_rate,
        selection=selection,
        elitism=keys.elitism,
        order=keys.order,
    )
    return GAStudy(keys.title, model, lam, epsilon, beta, mu, keys.horizon, keys.claim)


def _parameter(key: str, value: Number | None) -> Value | None:
    """lambda, epsilon, beta or mu. A study with one out of range is refused even by a command that does not use it."""
    if value is None:
        return None
    if key == "beta":
        return read_parameter(value, key, "real", least=0).given
    if key == "mu":
        return read_parameter(value, key, "real", least=0, below=1).given
    if key == "epsilon":
        return read_parameter(value, key, "real", above=0, below=1).given
    printed = isinstance(value, str) and is_printed_float(value)
    return read_parameter(float(value) if printed else value, key, "cost", above=0).given


def _crossover(given: object) -> str | dict[tuple[int, ...], Number]:
    if not isinstance(given, list):
        if isinstance(given, str):
            return word(given)
        raise InputError("crossover must be a name, or a list such as [{ loci = [1, 3], probability = 1 }]")
    masks: dict[tuple[int, ...], Number] = {}
    for entry in given:
        mask = validated(_Mask, lower_keys(entry) if isinstance(entry, dict) else entry, lambda _: "in crossover, ")
        if tuple(mask.loci) in masks:
            raise InputError(f"crossover has the loci {quote(mask.loci)} more than once")
        masks[tuple(mask.loci)] = mask.probability
    return masks


def _write(ga: object) -> Written | None:
    from markov.ga import GeneticAlgorithm

    if not isinstance(ga, GeneticAlgorithm):
        return None
    keys = shape_of(ga)
    if ga.crossover.name == "custom":
        keys["crossover"] = [{"loci": sorted(loci), "probability": p} for loci, p in ga.crossover.masks.items()]
    # `ga.settings()` answers for the operators. A crossover whose rate was a float comes back exact.
    return Written(keys | _fitness(ga), folded=("fitness", "log_fitness", "default", "crossover", "replacement"))


def _fitness(ga: GeneticAlgorithm) -> dict[str, dict[str, int | str]]:
    """The table, as fitness where the GA takes no logarithm, or where f is rational and its logarithm is not."""
    landscape = ga.scheme.landscape
    name = "log_fitness" if landscape.logarithmic else "fitness"
    values = list(map(public, landscape.values))
    if landscape.radius:  # Written as floats, they keep their ties.
        values = list(map(float, landscape.values))
    elif landscape.logarithmic and not all(map(is_rational, values)):
        import sympy

        # Only short logarithms are undone: exp(10^9 log 2) is a rational too.
        powers = [sympy.exp(value) if abs(float(value)) < 200 else None for value in values]
        if all(map(is_rational, powers)):
            name, values = "fitness", powers
    table = dict(zip(ga.genotypes, map(toml_number, values), strict=True))
    default, count = Counter(table.values()).most_common(1)[0]
    if count >= 3:
        table = {"default": default} | {genotype: value for genotype, value in table.items() if value != default}
    return {name: table}


SPECIFICATION = Specification("ga", "GA", GAStudy.noun, Keys, GAStudy, _read, _write)
