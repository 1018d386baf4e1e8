"""Where a family gets stuck as transitions become rare, and how firmly: what its costs alone say."""

import math
from dataclasses import replace

from evochain.analyses.answers import Answer, records
from evochain.analyses.limit import MutationSettings, chosen_family
from evochain.analyses.questions import Question
from evochain.analyses.subjects import HasFamily, HasMutationLimit
from evochain.analyses.times import gate_answer
from markov.rare import Family
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import listing
from trees.landscape import ReducibleError

MOST_CLASSES = 64
"""Each class takes a search among all pairs of classes."""


def metastability(subject: HasFamily | HasMutationLimit, settings: MutationSettings) -> Answer:
    """The stability levels with the gate from the metastable states, then the resistances and Ellison's measures."""
    family, parameters, _ = chosen_family(subject, settings)
    try:
        heights = _levels(family)
    except ReducibleError as refusal:
        heights = Answer([say("There are no stability levels: {}.", refusal.message)])
    return (heights + _classes(family)).at(parameters)


def _levels(family: Family) -> Answer:
    levels, order = family.stability_levels(), family.states.position
    deep = sorted((x for x in levels if levels[x] != 0), key=levels.__getitem__, reverse=True)
    table = replace(levels.tables()[0], rows=[(x, levels[x]) for x in deep])
    table = replace(table, notes=["The states of level 0 are not listed.", *table.notes])
    metastable = sorted(family.metastable_states(), key=order)
    fields = {"metastable": metastable, "levels": records(("state", "level"), table.rows)}
    if not metastable:
        return Answer(["No state is metastable: from each, a stable one is reached without a climb."], [table], fields)
    stable = [x for x in deep if levels[x] == math.inf]
    words = say(
        "Metastable: {}, with the stability level {}. The way on to the stable states is through a gate.",
        listing(metastable),
        levels[metastable[0]],
    )
    return Answer([words], [table], fields) + gate_answer(family.gate(metastable, stable))


def _classes(family: Family) -> Answer:
    resistances = family.resistances()
    count = len(resistances.classes)
    if count > MOST_CLASSES:
        words = f"There are {count:,} recurrent classes, too many to list. In Python, resistances and basin go further."
        return Answer([words])
    classes = [sorted(members, key=family.states.position) for members in resistances.classes]
    basins = [family.basin(members) for members in classes]
    rows = [
        (members[0], len(members), len(b.states), b.radius, b.coradius, b.modified_coradius, b.decisive)
        for members, b in zip(classes, basins, strict=True)
    ]
    columns = ("class of", "states", "basin", "radius", "coradius", "modified coradius", "decisive")
    note = "Decisive: the radius exceeds the modified coradius, so by Ellison's theorem the class is the stable one."
    keys = ("states", "basin", "radius", "coradius", "modified_coradius", "decisive")
    pairs = resistances.tables()[0]
    fields = {
        "classes": records(keys, [(members, *row[2:]) for members, row in zip(classes, rows, strict=True)]),
        "resistances": records(("from", "to", "resistance"), pairs.rows),
    }
    tables = [Table("Recurrent classes", columns, rows, [note]), *([pairs] if pairs.rows else [])]
    return Answer(resistances.summary(), tables, fields)


QUESTION = Question(
    "metastability",
    MutationSettings,
    (HasFamily, HasMutationLimit),
    analysis=metastability,
    example="examples/resistances.csv",
)
