"""Where a model spends its time, or where it ends."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from evochain.analyses.answers import Answer, labelled, records
from evochain.analyses.naming import named_start, named_states
from evochain.analyses.options import Option, setting
from evochain.analyses.precision import Precision, solved
from evochain.analyses.questions import Question
from evochain.analyses.subjects import HasChain, HasLongRun
from markov import Law
from markov.continuous import AnyChain
from trees.common.containers.rows import Rows
from trees.common.errors import InputError
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import listing
from trees.common.wording.values import Value


class StationarySettings(Precision):
    """The settings of `stationary`."""

    start: Annotated[
        str | None, Option("Give the long-run law from a state, a label or 'random'.", "NAME", (HasChain,), "-s")
    ] = None
    within: Annotated[
        list[str],
        Option("The quasi-stationary law on a label, states or 'transient'.", "NAME", (HasChain,)),
    ] = Field(default_factory=list)


def _asked(subject: HasLongRun | HasChain, settings: StationarySettings) -> Answer:
    if not isinstance(subject, HasChain) or (settings.start is None and not settings.within):
        return stationary(subject, settings)
    if settings.start is not None and settings.within:
        raise InputError(say("give {} or {}, not both", setting("start"), setting("within")))
    if settings.start is not None:
        return long_run(subject, settings, settings.start)
    chain, parameters = settings.chain_of(subject)
    subset = [x for name in settings.within for x in _subset(subject, chain, name)]
    return solved(chain, settings, partial(quasi_stationary, subset, subject.state_noun)).at(parameters)


def _subset(subject: HasChain, chain: AnyChain, name: str) -> list[State]:
    if name == "transient" and name not in chain.states and name not in chain.labels:
        return list(chain.transient)
    return named_states(chain, [name], subject.multisets, "within")


def long_run(subject: HasChain, settings: Precision, start: str) -> Answer:
    """The share of time in each state, from the start of that name."""
    chain, parameters = settings.chain_of(subject)
    first, noun = named_start(subject, chain, start), subject.state_noun

    def analysis(chain: AnyChain) -> Answer:
        law = chain.long_run(first.law)
        words = say("The long-run law gives the mean share of time in each {}, from {}.", noun, first.shown)
        fields = {"start": start, "unique": len(chain.structure.roots) == 1}
        return Answer([words]) + ranked(law, noun) + subject.measures(law) + Answer(fields=fields)

    return solved(chain, settings, analysis).at(parameters)


def quasi_stationary(subset: list[State], noun: str, chain: AnyChain) -> Answer:
    """The law of a chain that has long stayed in the subset, and its rate of leaving."""
    law = chain.quasi_stationary(subset)
    words = say("Given a long stay in these states, the rate of leaving them is {}.", labelled(law.rate))
    return Answer([words], fields={"rate": law.rate}) + ranked(law, noun)


def stationary(subject: HasLongRun | HasChain, settings: Precision) -> Answer:
    """The model's own answer, or else the stationary law of its chain, or one for each closed class."""
    if isinstance(subject, HasLongRun) and not (settings.exact and isinstance(subject, HasChain)):
        return subject.long_run(settings.floats)
    chain, parameters = settings.chain_of(subject)
    return solved(chain, settings, partial(_laws, subject)).at(parameters)


def _laws(subject: HasChain, chain: AnyChain) -> Answer:
    laws = chain.stationary_laws()
    if len(laws) == 1:  # A GA knows this without its matrix, which the classes would need.
        return ranked(laws[0], subject.state_noun) + subject.measures(laws[0])
    classes = chain.structure.closed_classes
    rows = [
        (state, law.precise(state), number)
        for number, (law, members) in enumerate(zip(laws, classes, strict=True), 1)
        for state in map(chain.states.__getitem__, members.tolist())
    ]
    if not chain.stored.domain.symbolic:
        rows.sort(key=lambda row: (row[2], -row[1]))
    words = (
        f"The stationary law is not unique: each of the {len(classes):,} closed classes has its own, and every mixture "
        "of these is stationary. "
    )
    words = say("{}With {}, the command gives the mixture that a start leads to.", words, setting("start"))
    columns = (subject.state_noun, "probability", "class")
    table = Table("Stationary law of each closed class", columns, rows, laws[0].tables()[0].notes)
    return Answer([words], [table], _fields(table, laws[0], unique=False))


def ranked(law: Law, heading: str = "state", noun: str = "") -> Answer:
    """A law with its likeliest states first. The table calls them `heading`, and the sentence `noun` if given."""
    symbolic = law.stored.domain.symbolic
    order = np.arange(len(law)) if symbolic else np.argsort(-np.asarray(law.log10), kind="stable")

    def row(rank: int) -> tuple[State, Value]:
        state = law.states[order[rank]]
        return state, law.precise(state)

    plain = law.tables()[0]
    table = Table(plain.title, (heading, "probability"), Rows(len(law), row), plain.notes)
    top, mass = row(0)
    words = say("No {} is likelier than {}, which has probability {}.", noun or heading, listing([top]), mass)
    return Answer([] if symbolic else [words], [table], _fields(table, law, unique=True))


def _fields(table: Table, law: Law, unique: bool) -> dict[str, object]:
    keys = ("state", "probability", "class")[: len(table.columns)]
    return {"exact": law.exact, "unique": unique, "notes": table.notes, "law": records(keys, table.rows)}


QUESTION = Question(
    "stationary",
    StationarySettings,
    (HasLongRun, HasChain),
    analysis=_asked,
    example="examples/counterexample.toml --beta 2",
)
