"""Which states survive as beta grows."""

from dataclasses import replace

from evochain.analyses.answers import Answer, records
from evochain.analyses.questions import Question, Settings
from evochain.analyses.subjects import HasCosts


def energies(subject: HasCosts, settings: Settings) -> Answer:
    """W of every state, the lowest first."""
    result, parameters = subject.energies()
    table = result.tables()[0]
    holders = {relative: state for state, _, relative, _ in table.rows}
    rising = sorted(holders, key=lambda relative: result.relative_cost(holders[relative]))
    ranks = {relative: rank for rank, relative in enumerate(rising)}
    rows = sorted(table.rows, key=lambda row: ranks[row[2]])
    fields = {
        "exact": result.exact,
        "minimum": result.minimum,
        "stable": [row[0] for row in rows if row[3]],
        "energies": records(("state", "W", "relative", "stable"), rows),
    }
    return Answer([*subject.cost_remarks(), *result.summary()], [replace(table, rows=rows)], fields).at(parameters)


QUESTION = Question(
    "energies", Settings, (HasCosts,), explicit=True, analysis=energies, example="examples/resistances.csv"
)
