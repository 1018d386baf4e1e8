"""A matrix from a file as a subject: a chain, or a family of chains in eps or of costs."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from evochain.analyses import structure
from evochain.analyses.answers import Answer, Parameters
from evochain.analyses.energies import energies
from evochain.analyses.hitting import HittingSettings
from evochain.analyses.mixing import mixing, slow_rates
from evochain.analyses.options import Option, options_of, setting
from evochain.analyses.overview import (
    CYCLES,
    ENERGIES,
    LIMIT,
    Gap,
    HasOverview,
    Overview,
    Reach,
    Section,
    drawing,
    family_sections,
    hitting_section,
    section,
    stationary_section,
    time_sections,
)
from evochain.analyses.precision import Precision, solved
from evochain.analyses.regions import read_bounds
from evochain.analyses.stationary import long_run, quasi_stationary
from evochain.analyses.subjects import HasChain, HasCosts, HasFamily, HasRegions, Subject
from evochain.files.entries import Meaning
from evochain.files.families import SymbolicCosts
from evochain.files.formats import files_of, read
from evochain.files.interpretation import Reading
from evochain.files.saved import SavedResult
from evochain.files.schema import Schema, validated
from evochain.studies.document import Numeral
from markov import RareChain, RareRates
from markov.continuous import AnyChain
from trees.common.errors import InputError
from trees.common.wording.sentences import Text, joined, say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import is_sympy
from trees.numbers.floats import Rounding
from trees.numbers.scalars import as_number, public

if TYPE_CHECKING:
    from trees import Energies
    from trees.common.showing.results import Result

MOST_MIXING_STATES = 500
SLOW_RATES = 5
MOST_SWEPT_STATES = 5000
MOST_EXACT_STATES = 2000


class ChainKeys(Schema):
    """What the caller says of any matrix file."""

    costs: Annotated[bool, Option("its numbers are costs.")] = False
    probabilities: Annotated[bool, Option("its numbers are probabilities.")] = False
    rates: Annotated[bool, Option("its numbers are rates in continuous time.")] = False
    normalize: Annotated[bool, Option("divide each row by its sum.")] = False


class FamilyKeys(ChainKeys):
    """That, and the member of a family."""

    beta: Annotated[Numeral | None, Option("in eps or of costs, the inverse temperature.", used_by=(HasChain,))] = None
    eps: Annotated[Numeral | None, Option("likewise exp(-beta), in place of --beta.", used_by=(HasChain,))] = None


class SymbolKeys(ChainKeys):
    """What the caller says of costs that hold symbols."""

    between: Annotated[list[str], Option("a symbol of its costs, with its bounds.", "X=A:B")] = Field(
        default_factory=list
    )


def open_matrix(path: Path, given: Mapping[str, object], explicit: bool) -> Subject:
    """The subject in a matrix file. With `explicit`, plain numbers must be declared costs or probabilities."""
    keys = validated(FamilyKeys, {name: given[name] for name in given.keys() & options_of(FamilyKeys)})
    meanings: list[Meaning] = ["costs", "probabilities", "rates"]
    stated = [meaning for meaning in meanings if getattr(keys, meaning)]
    if len(stated) > 1:
        raise InputError(say("give {} or {}, not both", *map(setting, stated[:2])))
    reading = Reading(stated[0] if stated else None, keys.normalize, explicit)
    bounds = {}
    if "between" in given:
        bounds = read_bounds(validated(SymbolKeys, {"between": given["between"]}).between)
        if reading.meaning not in (None, "costs"):
            raise InputError(f"only costs may hold symbols, not {reading.meaning}")
        reading = replace(reading, meaning="costs", symbols=list(bounds))
    found, files = read(path, reading), tuple(files_of(path))
    if isinstance(found, SavedResult):
        raise InputError(
            f"{path}: this is a table of values, not a model. A study names a fitness table as its file, "
            "and evochain.load reads a saved result in Python"
        )
    if isinstance(found, SymbolicCosts):
        return SymbolicFile("", found, bounds, files=files)
    if isinstance(found, RareChain | RareRates):
        return FamilyFile("", found, keys, files=files)
    return (DeclaredChainFile if explicit and not found.continuous else ChainFile)("", found, files=files)


@dataclass(frozen=True)
class ChainFile(HasChain, HasOverview):
    """A matrix of probabilities or of rates."""

    noun = "a chain"
    hint = say("limit needs entries in eps or beta, or {}", setting("costs"))

    model: AnyChain

    def describe(self) -> str:
        return joined(self.model.summary())

    def heading(self) -> str:
        return "Markov chain in continuous time" if self.model.continuous else "Markov chain"

    def options(self) -> Mapping[str, Option]:
        return options_of(ChainKeys)

    def chain(self) -> tuple[AnyChain, Parameters]:
        return self.model, {}

    def overview(self, settings: HittingSettings) -> Overview:
        """The verdict says whether the chain forgets its start, where it settles and how soon."""
        chain = self.model
        settings, remark = _affordable(settings, len(chain.states) if chain.exact else 0)
        reaching = [hitting_section(self, settings)] if settings.aimed else []  # First, as it finds a misspelt target.
        drawings = drawing("state_diagram", "the states", chain), drawing("heat_map", "the matrix", chain)
        classes = section("classes", "The moves and the classes", partial(structure.classes, chain), *drawings)
        sections = [replace(classes, said=len(classes.sentences)), stationary_section(self, settings), *reaching]
        if settings.start is not None and len(chain.structure.roots) > 1:
            sections.append(section("long-run", "The long run", partial(long_run, self, settings, settings.start)))
        if chain.transient:
            sections.append(section("absorption", "Absorption", partial(solved, chain, settings, structure.absorption)))
        if structure.periods_of(chain) == (1,):
            sections.append(self._mixing(settings))
        verdict = list(dict.fromkeys(sentence for part in sections for sentence in part.sentences))
        return Overview(joined([self.describe(), remark]), verdict, [*sections, *self._before_absorption(settings)])

    def _before_absorption(self, precision: Precision) -> list[Section]:
        """The quasi-stationary law, if the transient states are one class."""
        chain, graph = self.model, self.model.structure
        if (~graph.closed).sum() != 1 or len(chain.transient) < 2 or chain.stored.domain.symbolic:
            return []
        analysis = partial(solved, chain, precision, partial(quasi_stationary, list(chain.transient), "state"))
        reach = Reach(len(chain.transient), MOST_MIXING_STATES, "The command 'stationary --within transient'")
        return [section("quasi-stationary", "Before absorption", analysis, reach=reach)]

    def _mixing(self, precision: Precision) -> Section:
        chain = self.model

        def analysis() -> Answer:
            found, count = mixing(chain, precision), min(SLOW_RATES, len(chain.states) - 1)
            if count and chain.to_float().is_reversible():
                return found + slow_rates(chain, precision, count)
            return found

        if chain.stored.domain.symbolic and any(getattr(p, "free_symbols", ()) for _, _, p in chain.transitions()):
            return Section("mixing", "Mixing", Gap("Mixing", "It needs numbers, and the entries have symbols."))
        reach = Reach(len(chain.states), MOST_MIXING_STATES, "The command 'mixing'")
        return section("mixing", "Mixing", analysis, reach=reach)


class DeclaredChainFile(ChainFile, HasCosts):
    """A matrix that the user or the file has declared to hold probabilities, and which so has the costs -log P."""

    def energies(self) -> tuple[Energies, Parameters]:
        import mpmath

        from trees import CostGraph, virtual_energies
        from trees.logsum import log

        chain = self.model
        if any(is_sympy(p) for _, _, p in chain.transitions()):
            raise InputError("the costs -log P need rational or float probabilities")
        costs = {
            (x, y): -log(p) if isinstance(p, Fraction) else -float(mpmath.log(p)) for x, y, p in chain.transitions()
        }
        graph = CostGraph.of(costs, chain.states)
        if not chain.exact:  # The relative rounding of P is the absolute rounding of its logarithm.
            graph.given = Rounding(subtracted=False, inherited=max(chain.rounding, 4 * sys.float_info.epsilon))
        return virtual_energies(graph), {}

    def cost_remarks(self) -> Sequence[str]:
        words = say("The costs are $V = -log P$, so $exp(-W(x))$ is the probability of the likeliest tree to $x$.")
        return [words, *self.model.notes]


@dataclass(frozen=True)
class FamilyFile(HasFamily, HasChain, HasOverview):
    """A matrix of costs, or of probabilities in eps or beta. Its chain is the member at the given beta or eps."""

    noun = "a family of chains"
    hint = say("stationary and hitting need {}", setting("beta"))

    model: RareChain | RareRates
    keys: FamilyKeys

    def describe(self) -> str:
        return joined(self.model.summary())

    def heading(self) -> str:
        return "Rare transitions"

    def options(self) -> Mapping[str, Option]:
        return options_of(FamilyKeys)

    def family(self) -> tuple[RareChain | RareRates, Parameters]:
        return self.model, {}

    def chain(self) -> tuple[AnyChain, Parameters]:
        if (self.keys.beta is None) == (self.keys.eps is None):
            advice = say(
                "choose one with either {} or {}, or use limit, times or energies", setting("beta"), setting("eps")
            )
            raise InputError(Text(f"{self.files[0]} holds a family of chains: ", advice))
        if self.keys.beta is not None:
            beta = public(as_number(self.keys.beta, "beta"))
            return self.model.at(beta), {"beta": beta}
        eps = public(as_number(self.keys.eps, "eps"))
        if not 0 < eps <= 1:
            raise InputError(say("{} must lie in (0, 1], not {}", setting("eps"), quote(self.keys.eps)))
        return self.model.at(eps=eps), {"eps": eps}

    def overview(self, settings: HittingSettings) -> Overview:
        """The verdict says which states keep their probability as beta grows, and how slowly the chain finds them."""
        family = self.model
        chosen = self.keys.beta is not None or self.keys.eps is not None
        settings, remark = _affordable(settings, len(family.states) if chosen else 0)
        aimed = settings.aimed if chosen else settings.needs_chain
        member = [hitting_section(self, settings)] if aimed else []  # First, as it finds a misspelt target.
        if chosen:
            member.insert(0, stationary_section(self, settings))
        if any(cost < 0 for cost in family.costs.values()):
            if settings.aimed:
                raise InputError("a negative cost belongs to no chain, so there are no times to reach a target")
            why = "A negative cost belongs to no chain, so there are only energies."
            tree = drawing("cheapest_tree", "a cheapest tree", family)
            limit, cycles = Section("limit", LIMIT, Gap(LIMIT, why)), Section("cycles", CYCLES, Gap(CYCLES, why))
            least = section("energies", ENERGIES, partial(energies, self, settings), tree)
        else:
            member = [*time_sections(self, settings, MOST_SWEPT_STATES), *member]
            limit, least, cycles = family_sections(self, MOST_SWEPT_STATES)
        diagram = drawing("state_diagram", "the states", family)
        moves = section("moves", "The moves", lambda: Answer((), family.tables()), diagram)
        return Overview(
            joined([self.describe(), remark, say("Here $eps = exp(-beta)$.")]),
            [*limit.sentences, *least.sentences, *cycles.sentences[:1]] or ["The limit is out of reach."],
            [replace(limit, said=len(limit.sentences)), least, cycles, *member, moves],
        )


@dataclass(frozen=True)
class SymbolicFile(HasRegions, HasOverview):
    """A matrix of costs that hold symbols, and the bounds of those."""

    noun = "costs with symbols"

    model: SymbolicCosts
    bounds: Mapping[str, tuple[str, str]]

    def describe(self) -> str:
        return f"Costs between {len(self.model):,} states, in {listing(self.bounds)}."

    def heading(self) -> str:
        return "Regions of stability"

    def options(self) -> Mapping[str, Option]:
        return options_of(SymbolKeys)

    def regions(self, bounds: Mapping[str, tuple[str, str]]) -> tuple[Result, Parameters]:
        from potentials import stability_regions

        return stability_regions(self.model, bounds), {}

    def overview(self, settings: HittingSettings) -> Overview:
        """The verdict says which states are stable somewhere."""
        found, _ = self.regions(self.bounds)
        diagram = drawing("phase_diagram", "the regions", found)
        regions = Section("regions", "Where each state is stable", Answer.of(found), [diagram], said=1)
        moves = Section("moves", "The moves", Answer((), self.model.tables()))
        return Overview(self.describe(), found.summary(), [regions, moves])


def _affordable(settings: HittingSettings, states: int) -> tuple[HittingSettings, str]:
    """Turn to floats, and say so, where exact laws on so many states, whose digits grow like n^2, fill gigabytes."""
    if states <= MOST_EXACT_STATES or settings.exact:
        return settings, ""
    remark = f"Above {MOST_EXACT_STATES:,} states, a report solves chains in floats; the commands go further."
    return settings.model_copy(update={"floats": True}), remark
