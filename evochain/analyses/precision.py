"""The choice between exact values and floats."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from evochain.analyses.answers import Answer, Parameters
from evochain.analyses.options import Option, setting
from evochain.analyses.questions import Settings
from evochain.analyses.subjects import HasChain, HasTimedChain
from markov.continuous import AnyChain
from markov.elimination.effort import time_limit
from trees.common.errors import InputError, TooLargeError
from trees.common.wording.sentences import joined, say

PATIENCE = 5.0
"""The estimated seconds that an exact solve may take unasked. Beyond them, its digits are too many to read."""

TRY_LONGER = say("With {}, the command tries for longer.", setting("exact"))

CHAINS = (HasTimedChain, HasChain)
"""The abilities on which the settings of a chain bear."""


class Precision(Settings):
    """The settings of a question that solves a chain."""

    exact: Annotated[bool, Option("For a chain, wait up to two minutes for exact values.", used_by=CHAINS)] = False

    def chain_of(self, subject: HasChain) -> tuple[AnyChain, Parameters]:
        """The subject's chain, exact if the caller waits for that; and the parameters that chose it."""
        return subject.exact_chain() if self.exact else subject.chain()

    def wanted(self, possible: bool) -> bool | None:
        """True for exact values, which must be `possible`; False for floats; None if the caller leaves it open."""
        if not self.exact:
            return False if self.floats else None
        if self.floats:
            raise InputError(say("give {} or {}, not both", setting("exact"), setting("floats")))
        if not possible:
            cause = "needs a chain whose entries are rational, and this one has floats"
            raise InputError(say("{} {}", setting("exact"), cause))
        return True


def solved(
    chain: AnyChain, precision: Precision, analysis: Callable[[AnyChain], Answer], what: str = "solve"
) -> Answer:
    """`analysis` of the chain if that is exact and quick or the settings insist, and otherwise of its floats."""
    if precision.wanted(chain.exact):
        return analysis(chain)
    with time_limit(PATIENCE):
        answer = exact_or_float(
            chain.exact and not precision.floats,
            lambda floats: analysis(chain.to_float() if floats else chain),
            what,
            TRY_LONGER,
        )
    return replace(answer, solved_in_floats=precision.floats)


def exact_or_float(exact: bool, analysis: Callable[[bool], Answer], what: str, advice: str = "") -> Answer:
    """`analysis(floats)`: exact where that is wanted and practical, and otherwise in floats, and saying so."""
    if not exact:
        return analysis(True)
    try:
        return analysis(False)
    except TooLargeError:
        words = say("An exact {} is impractical at this size, so it is done in floats.", what)
        return analysis(True) + Answer([joined([words, advice])])
