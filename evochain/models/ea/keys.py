"""The study file of a (mu+lambda) or (mu,lambda) EA."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from evochain.analyses.options import Option
from evochain.analyses.subjects import HasTimedChain
from evochain.models.ea.study import EAStudy
from evochain.models.specification import Specification, Written
from evochain.studies.document import Document, Flag, Numeral, StudySchema, Whole, Word
from evochain.studies.tables import problem_table, read_table
from trees.common.errors import InputError
from trees.common.wording.text import in_full, listing, quote
from trees.common.wording.values import Number, is_sympy

if TYPE_CHECKING:
    from markov.ea import EA
    from markov.ea.landscape import Objective
    from markov.ea.mutation import Mutation

_PARAMETER_OF = {"standard": "mutation_rate", "flip": "flips", "heavy-tailed": "exponent"}


class Keys(StudySchema):
    """The keys of an EA study."""

    length: Annotated[Whole | None, Option("with a named problem, the number of bits L.", "L")] = None
    gap: Annotated[Whole | None, Option("the gap of jump or plateau.", "K")] = None
    parents: Annotated[Whole, Option("the number mu of parents.", "N")] = 1
    offspring: Annotated[Whole, Option("the number lambda of offspring.", "N")] = 1
    selection: Annotated[Word, Option("plus or comma.", "KIND")] = "plus"
    mutation: Word | None = None
    mutation_rate: Annotated[Numeral | None, Option("flip each bit at this rate, such as 0.01 or 2/n.", "P")] = None
    flips: Annotated[Whole | None, Option("flip exactly K bits.", "K")] = None
    exponent: Annotated[Numeral | None, Option("heavy-tailed mutation with this exponent.", "B")] = None
    crossover_rate: Annotated[Numeral, Option("the probability of uniform crossover.")] = 0
    lumping: Annotated[Word | None, Option("ones, leading-ones, columns or none.", "NAME")] = None
    unit: Annotated[Word, Option("generations or evaluations.", "UNIT", (HasTimedChain,))] = "generations"
    budget: Annotated[
        Whole | None, Option("also give the mean best fitness after this time.", "T", (HasTimedChain,))
    ] = None
    optimal_rate: Annotated[Flag, Option("also find the best mutation rate.", used_by=(HasTimedChain,))] = False
    horizon: Whole | None = None
    fitness: object = None
    by_ones: list[Numeral] | None = None


def _read(keys: Keys, document: Document) -> EAStudy:
    from markov.ea import EA

    problem, default = _problem(keys, document)
    shape = keys.parents, keys.offspring, keys.selection, _mutation(keys, document), keys.crossover_rate
    ea = EA(problem, *shape, length=keys.length, default=default, lumping=keys.lumping)
    with document.at("unit"):
        ea.clock(keys.unit)
    return EAStudy(keys.title, ea, keys.unit, keys.budget, keys.horizon, keys.optimal_rate)


def _problem(keys: Keys, document: Document) -> tuple[Objective, Number | None]:
    from markov.ea import Unitation

    if (keys.fitness is None) == (keys.by_ones is None):
        raise InputError("the study needs either a table [fitness] or a list by_ones")
    table = None if keys.fitness is None else read_table(document, "fitness", keys.fitness, keys.length)
    if table is not None and table.problem is not None:
        if keys.gap is not None and "gap" in table.values and "gap" not in document.overrides:
            raise InputError("gap is given twice, above [fitness] and in it")
        given = {name: getattr(keys, name) for name in ("length", "gap") if name in document.overrides}
        gap = {} if keys.gap is None else {"gap": keys.gap}
        return replace(table, values=gap | table.values | given).named_problem(keys.length), None
    if keys.gap is not None:
        raise InputError(f"{document.place('gap')}gap goes with the problem jump or plateau")
    with document.at("by_ones"):
        return (Unitation(keys.by_ones or ()), None) if table is None else (table.values, table.default)


def _mutation(keys: Keys, document: Document) -> Mutation:
    """The key `mutation` or a parameter names it. If options do, the file's mutation is set aside."""
    from markov.ea import Flip, HeavyTailed, Standard

    if keys.mutation not in (None, *_PARAMETER_OF):
        known = listing(_PARAMETER_OF)
        raise InputError(f"{document.place('mutation')}the mutations are {known}, not {quote(keys.mutation)}")
    kinds = {"mutation": keys.mutation} | {key: kind for kind, key in _PARAMETER_OF.items()}
    given = [key for key in kinds if getattr(keys, key) is not None]
    deciding = [key for key in given if key in document.overrides] or given
    kind, *others = list(dict.fromkeys(kinds[key] or "" for key in deciding)) or ["standard"]
    if others:
        raise InputError(f"{' and '.join(deciding)} name different mutations")
    key = _PARAMETER_OF[kind]
    parameters = [getattr(keys, key)] if key in given else []
    with document.at(key):
        if kind == "flip":
            return Flip(*parameters)
        return Standard(*parameters) if kind == "standard" else HeavyTailed(*parameters)


def _write(ea: object) -> Written | None:
    from markov.ea import EA

    if not isinstance(ea, EA):
        return None
    keys = {name: getattr(ea, name) for name in ("length", "parents", "offspring", "selection", "crossover_rate")}
    if ea.lumping_given:
        keys["lumping"] = ea.lumping
    return Written(keys | _mutation_keys(ea.mutation) | _fitness_keys(ea), folded=("problem", "default", "mutation"))


def _mutation_keys(mutation: Mutation) -> dict[str, object]:
    from markov.ea import Flip, HeavyTailed, Standard

    if type(mutation) is Flip:
        return {"mutation": "flip", "flips": mutation.bits}
    if type(mutation) is HeavyTailed:
        return {"mutation": "heavy-tailed", "exponent": mutation.exponent}
    if type(mutation) is Standard:
        rate = mutation.rate
        return {"mutation": "standard", "mutation_rate": in_full(rate) if is_sympy(rate) else rate}
    raise InputError(f"a study has no name for the mutation {type(mutation).__name__}")


def _fitness_keys(ea: EA) -> dict[str, object]:
    from markov.problems.fitness import genotypes

    if named := problem_table(ea.problem):
        return {"fitness": named}
    landscape = ea.landscape
    if landscape.by_ones is not None:
        return {"by_ones": [landscape.values[level] for level in landscape.by_ones]}
    levels = dict(zip(genotypes(ea.length), landscape.by_string.tolist(), strict=True))
    [(usual, _)] = Counter(levels.values()).most_common(1)
    others = {string: landscape.values[level] for string, level in levels.items() if level != usual}
    return {"fitness": {"default": landscape.values[usual], **others}}


SPECIFICATION = Specification("ea", "EA", EAStudy.noun, Keys, EAStudy, _read, _write)
