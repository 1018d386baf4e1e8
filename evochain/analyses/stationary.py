"""Where a model spends its time, or where it ends."""

from functools import partial

import numpy as np

from evochain.analyses.answers import Answer, records
from evochain.analyses.precision import Precision, solved
from evochain.analyses.questions import Question
from evochain.analyses.subjects import HasChain, HasLongRun
from markov import Chain, Law
from trees.common.containers.rows import Rows
from trees.common.showing.states import State
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import listing
from trees.common.wording.values import Value


def stationary(subject: HasLongRun | HasChain, settings: Precision) -> Answer:
    """The model's own answer, or else the stationary law of its chain, or one for each closed class."""
    if isinstance(subject, HasLongRun) and not (settings.exact and isinstance(subject, HasChain)):
        return subject.long_run(settings.floats)
    chain, parameters = subject.exact_chain() if settings.exact else subject.chain()
    return solved(chain, settings, partial(_laws, subject)).at(parameters)


def _laws(subject: HasChain, chain: Chain) -> Answer:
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
        "of these is stationary. The command 'hitting' tells how likely each class is from a start."
    )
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
    Precision,
    (HasLongRun, HasChain),
    analysis=stationary,
    example="examples/counterexample.toml --beta 2",
)
