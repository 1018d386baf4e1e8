"""The study of a genetic algorithm."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from evochain.files.schema import Schema, validated
from evochain.studies.document import Document, Number, StudySchema, Whole, Word, lower_keys, word
from evochain.studies.tables import read_table
from trees.common.errors import InputError
from trees.common.floats import is_printed_float
from trees.common.numbers import as_cost, public
from trees.common.parameters import read_parameter
from trees.common.text import quote

if TYPE_CHECKING:
    from markov.ga import GeneticAlgorithm


@dataclass(frozen=True)
class GAStudy:
    """A GA and the parameters at which to analyse it, None where the study gives none.

    The mutation rate is `mu`, or else `epsilon * exp(-lam * beta)`. `horizon` is a number of generations, and
    `claim` names the claim on which `verify` gives its verdict.
    """

    title: str
    model: GeneticAlgorithm
    lam: Any
    epsilon: Any
    beta: Any
    mu: Any
    horizon: int | None
    claim: str
    files: tuple[Path, ...] = ()
    """The study file and the tables that it names."""


class _Mask(Schema):
    loci: list[Whole]
    probability: Number


class _Keys(StudySchema):
    length: Whole | None = None
    population: Whole
    crossover: Any = "none"
    crossover_rate: Number = 1
    order: Word = "mutation-crossover-selection"
    lam: Number = Field(None, alias="lambda")
    epsilon: Number = "1/2"
    beta: Number = None
    mu: Number = None
    horizon: Whole | None = None
    claim: Word = "theorem"
    fitness: Any = None
    log_fitness: Any = None


def ga_study(document: Document) -> GAStudy:
    """The study that `document` describes."""
    from markov.ga import GeneticAlgorithm
    from markov.problems import named_problem
    from potentials.theorems.statements import read_claim

    keys = document.keys(_Keys, "a GA study")
    if (keys.fitness is None) == (keys.log_fitness is None):
        raise InputError("the study needs one table, either [fitness] or [log_fitness]")
    if keys.model_fields_set & {"crossover", "crossover_rate"} == {"crossover_rate"}:
        raise InputError(f'{document.place("crossover_rate")}crossover_rate needs a crossover, such as "one-point"')
    name = "log_fitness" if keys.fitness is None else "fitness"
    table = read_table(document, name, getattr(keys, name), keys.length)
    values: Any = table.values
    if table.problem is not None:
        values = named_problem(table.problem, **({} if keys.length is None else {"length": keys.length}) | values)
    with document.at("claim"):
        read_claim(keys.claim)
    with document.at("crossover"):
        crossover = _crossover(keys.crossover)
    given = {"lambda": keys.lam, "epsilon": keys.epsilon, "beta": keys.beta, "mu": keys.mu}
    parameters = []
    for key, value in given.items():
        with document.at(key):
            parameters.append(parameter(key, value))
    lam, epsilon, beta, mu = parameters
    model = GeneticAlgorithm(
        **{name: values},
        default=table.default,
        length=keys.length,
        population=keys.population,
        crossover=crossover,
        crossover_rate=keys.crossover_rate,
        order=keys.order,
    )
    return GAStudy(keys.title, model, lam, epsilon, beta, mu, keys.horizon, keys.claim)


def parameter(key: str, value: Any) -> Any:
    """lambda, epsilon, beta or mu. A study with one out of range is refused even by a command that does not use it."""
    if value is None:
        return None
    if key == "beta":
        return read_parameter(value, key, "real", least=0).given
    if key != "lambda":
        return read_parameter(value, key, "real", above=0, below=1).given
    if isinstance(value, str) and is_printed_float(value):
        value = float(value)
    if not 0 < (lam := as_cost(value, key)) < math.inf:
        raise InputError(f"lambda must be positive and finite, not {quote(value)}")
    return public(lam)


def _crossover(given: Any) -> Any:
    if not isinstance(given, list):
        if isinstance(given, str):
            return word(given)
        raise InputError("crossover must be a name, or a list such as [{ loci = [1, 3], probability = 1 }]")
    masks: dict[tuple[int, ...], Any] = {}
    for entry in given:
        mask = validated(_Mask, lower_keys(entry) if isinstance(entry, dict) else entry, lambda _: "in crossover, ")
        if tuple(mask.loci) in masks:
            raise InputError(f"crossover has the loci {quote(mask.loci)} more than once")
        masks[tuple(mask.loci)] = mask.probability
    return masks
