"""In what proportions the states survive as transitions become rare."""

from dataclasses import replace
from typing import Annotated

from evochain.analyses.answers import Answer, Parameters, records
from evochain.analyses.options import Option
from evochain.analyses.questions import Question, Settings
from evochain.analyses.subjects import HasFamily, HasMutationLimit
from markov.rare import Family
from trees.common.wording.sentences import joined, say
from trees.common.wording.text import listing

_SHARES_SAID = 6


class MutationSettings(Settings):
    """Which family of a GA is meant."""

    mutation: Annotated[bool, Option("GA: let mu fall to 0 at a fixed beta.", used_by=(HasMutationLimit,))] = False


class LimitSettings(MutationSettings):
    """The settings of `limit`."""

    cycles: Annotated[bool, Option("Also give the cycle hierarchy.")] = False


def chosen_family(subject: HasFamily | HasMutationLimit, settings: MutationSettings) -> tuple[Family, Parameters, str]:
    """The family, the parameters that chose it, and what happens along it."""
    if isinstance(subject, HasFamily) and not settings.mutation:
        return *subject.family(), say("$beta$ grows")
    assert isinstance(subject, HasMutationLimit)
    return *subject.mutation_family(), say("$mu$ falls to 0")


def limit(subject: HasFamily | HasMutationLimit, settings: LimitSettings) -> Answer:
    """The limit law and the leading term of every state, and on request the cycles."""
    family, parameters, when = chosen_family(subject, settings)
    answer = _leading(family, when)
    if isinstance(subject, HasMutationLimit) and (settings.mutation or not isinstance(subject, HasFamily)):
        answer += Answer.of(subject.propositions(), "propositions")
    if settings.cycles:
        answer += Answer.of(family.hierarchy(), "hierarchy")
    return answer.at(parameters)


def _leading(family: Family, when: str) -> Answer:
    terms = family.leading().tables()[0]
    law = family.limit()
    rows = [(state, law.precise(state), c, v) for state, c, v in terms.rows]
    survivors = sorted((row for row in rows if row[3] == 0), key=lambda row: -law.log10[row[0]])
    rows = [*survivors, *(row for row in rows if row[3] != 0)]
    shares = joined([say("{}: {}", listing([state]), share) for state, share, _, _ in survivors[:_SHARES_SAID]], ", ")
    if len(survivors) > _SHARES_SAID:
        shares = say("{} and {:,} more", shares, len(survivors) - _SHARES_SAID)
    table = replace(terms, columns=("state", "limit", *terms.columns[1:]), rows=rows)
    fields = {
        "exact": law.exact,
        "stable": [row[0] for row in survivors],
        "limit": records(("state", "probability", "prefactor", "exponent"), rows),
    }
    return Answer([say("As {}, the stationary law tends to {}.", when, shares)], [table], fields)


QUESTION = Question(
    "limit", LimitSettings, (HasFamily, HasMutationLimit), analysis=limit, example="examples/wells.csv --cycles"
)
