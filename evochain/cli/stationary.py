"""`evochain stationary`: where a chain spends its time, or where a cross-entropy run ends."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evochain.cli.answers import Report, records
from evochain.cli.models import chain_of, solved
from evochain.cli.request import Request
from markov import Chain, Law
from trees.common.rows import Rows
from trees.common.tables import Table
from trees.common.text import for_reading, is_sympy, listing


def of_chain(request: Request) -> Report:
    """The stationary law, or one for each closed class."""
    chain, description = chain_of(request)
    return description + solved(request, chain, _laws)


def of_ga(request: Request) -> Report:
    """The stationary law, with what it says of the GA."""
    chain, description = chain_of(request)
    ga = request.subject.model

    def analysis(chain: Chain) -> Report:
        law = chain.stationary()
        measures = {
            "optimal_uniform_mass": law.mass([ga.uniform(genotype) for genotype in ga.optima]),
            "optimum_held": law.mass("optimum"),
            "mean_log_fitness": _plain(ga.mean_fitness(law, log=True)),
            "diversity": ga.diversity(law),
        }
        uniform, held, fitness, diversity = map(for_reading, measures.values())
        words = (
            f"The population holds an optimum with probability {held}, and is uniform and optimal with probability "
            f"{uniform}. The mean of log f is {fitness}, and two individuals differ in {diversity} bits on average."
        )
        return law_report(law, "population") + Report([words], (), measures)

    return description + solved(request, chain, analysis)


def _plain(value: Any) -> Any:
    """A sum of logarithms with the law's long fractions in front is no use to a reader."""
    return float(value) if is_sympy(value) else value


def _laws(chain: Chain) -> Report:
    classes = chain.structure.closed_classes
    if len(classes) == 1:
        return law_report(chain.stationary())
    laws = chain.stationary_laws()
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
    table = Table("Stationary law of each closed class", ("state", "probability", "class"), rows, _notes(laws[0]))
    return Report([words], [table], _fields(table, laws[0], unique=False))


def law_report(law: Law, heading: str = "state", noun: str = "") -> Report:
    """A law with its likeliest states first. The table calls them `heading`, and the sentence `noun` if given."""
    symbolic = law.stored.domain.symbolic
    order = np.arange(len(law)) if symbolic else np.argsort(-np.asarray(law.log10), kind="stable")

    def row(rank: int) -> Sequence[Any]:
        state = law.states[order[rank]]
        return state, law.precise(state)

    table = Table(law.tables()[0].title, (heading, "probability"), Rows(len(law), row), _notes(law))
    top, mass = row(0)
    words = f"No {noun or heading} is likelier than {listing([top])}, which has probability {for_reading(mass)}."
    return Report([] if symbolic else [words], [table], _fields(table, law, unique=True))


def _notes(law: Law) -> Sequence[str]:
    return law.tables()[0].notes


def _fields(table: Table, law: Law, unique: bool) -> dict[str, Any]:
    keys = ("state", "probability", "class")[: len(table.columns)]
    return {"exact": law.exact, "unique": unique, "notes": table.notes, "law": records(keys, table.rows)}
