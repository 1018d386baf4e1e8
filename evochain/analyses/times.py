"""How long a family takes to reach its targets as transitions become rare, and where it arrives."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

from pydantic import Field

from evochain.analyses.answers import Answer, records
from evochain.analyses.limit import MutationSettings, chosen_family
from evochain.analyses.naming import Start, named_start, named_states
from evochain.analyses.options import Option, setting
from evochain.analyses.questions import Question
from evochain.analyses.subjects import HasChain, HasFamily, HasMutationLimit
from markov.rare import Family, LeadingTerm, LeadingValues
from trees.common.errors import InputError
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.sentences import Notation, say
from trees.common.wording.text import listing
from trees.common.wording.values import Value
from trees.landscape import Gate

_KEYS = ("state", "prefactor", "exponent")


class TimesSettings(MutationSettings):
    """The settings of `times`."""

    targets: Annotated[
        list[str],
        Option("A label or a state; repeat for more. By default the optimum or the stable states.", "NAME", short="-t"),
    ] = Field(default_factory=list)
    start: Annotated[str | None, Option("The start: a state, a label or 'random'.", "NAME", short="-s")] = None
    avoid: Annotated[list[str], Option("Also give the chance of reaching the targets before this.", "NAME")] = Field(
        default_factory=list
    )
    gate: Annotated[bool, Option("Also give the saddles that the way from the start must pass.")] = False


class Aim(NamedTuple):
    """The targets, as a sentence shows them and as states; and the start."""

    shown: str
    targets: list[State]
    start: Start


def aim(subject: HasFamily | HasMutationLimit, family: Family, settings: TimesSettings) -> Aim:
    """What the settings name, or else the subject's own targets and start, or else the stable states."""
    chain = subject if isinstance(subject, HasChain) else None
    names = settings.targets or list(chain.targets if chain else ())
    targets = _states(subject, family, names, "targets")
    if not names:
        targets = sorted(family.energies().stable, key=family.states.position)
        if not targets:
            raise InputError(say("no state is stable, so name the targets with {}", setting("targets")))
    return Aim(listing(names or targets), targets, named_start(chain, family, settings.start))


def _states(subject: HasFamily | HasMutationLimit, family: Family, names: Sequence[str], option: str) -> list[State]:
    multisets = isinstance(subject, HasChain) and subject.multisets
    return named_states(family, names, multisets, option)


def times(subject: HasFamily | HasMutationLimit, settings: TimesSettings) -> Answer:
    """The leading terms of the mean time from every state, and of the law of the arrival from the start."""
    family, parameters, when = chosen_family(subject, settings)
    shown, targets, start = aim(subject, family, settings)
    found = family.hitting_times(targets)
    table = replace(found.tables()[0], title=say("Mean time to reach {}: {}", shown, _scale(family)))
    slowest = table.rows[0][0]
    source, law = (start.shown, start.law) if start.law else (listing([slowest]), slowest)
    time = found.average(law)
    words: list[str] = [say("As {}, the mean time from {} to {} is {}.", when, source, shown, _in_words(time, family))]
    if time.v == -math.inf:
        words.append("The chain may never arrive.")
    if not start.law:
        words.append("No start takes a time of a higher order.")
    elif set(start.law) != {slowest} and found[slowest].v < time.v:
        words.append(say("From {}, a slowest start, it is {}.", listing([slowest]), _in_words(found[slowest], family)))
    begun = {"name": start.name or slowest, "prefactor": time.c, "exponent": time.v}
    fields = {"targets": targets, "exact": found.exact, "start": begun, "times": records(_KEYS, table.rows)}
    answer = Answer(words, [table], fields)

    if others := set(family.states).difference(targets):
        entered = _positive(family.exit_law(others, law), say("Where the run from {} ends: {}", source, _scale(family)))
        answer += Answer((), [entered], {"arrival": records(_KEYS, entered.rows)})
    if settings.avoid:
        chances = family.committor(_states(subject, family, settings.avoid, "avoid"), targets)
        table, chance = chances.tables()[0], _in_words(chances.average(law), family)
        words = [say("From {}, it arrives before {} with probability {}.", source, listing(settings.avoid), chance)]
        answer += Answer(words, [table], {"committor": records(_KEYS, table.rows)})
    if settings.gate:
        if start.is_random:
            raise InputError(say("a gate lies between two sets of states: give {}", setting("start")))
        answer += gate_answer(family.gate(list(start.law or [slowest]), targets))
    return answer.at(parameters)


def gate_answer(gate: Gate) -> Answer:
    """A gate, with its fields under `gate`."""
    fields = {"height": gate.height, "barrier": gate.barrier, "states": gate.states, "moves": gate.moves}
    return Answer(gate.summary(), gate.tables(), {"gate": fields})


def _scale(family: Family) -> str:
    return say("$c*${}", Notation(family.scale))


def _positive(terms: LeadingValues, title: str) -> Table:
    table = terms.tables()[0]
    return replace(table, title=title, rows=[row for row in table.rows if row[2] != math.inf])


def _in_words(term: LeadingTerm, family: Family) -> str:
    if term.v in (math.inf, -math.inf):
        return "0" if term.v == math.inf else "infinite"
    if term.v == 0:
        return say("$~ {}$", term.c)
    if family.parameter == "beta":
        return say("$~ {} * exp({}*beta)$", _bracketed(term.c), _bracketed(-term.v))
    return say("$~ {} * mu^({})$", _bracketed(term.c), _bracketed(term.v))


def _bracketed(factor: Value) -> Value | str:
    return say("$({})$", factor) if getattr(factor, "is_Add", False) else factor


QUESTION = Question(
    "times", TimesSettings, (HasFamily, HasMutationLimit), analysis=times, example="examples/wells.csv -s left -t right"
)
