"""The law under a schedule: one chain after another, each for some steps or for some time."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TypeAlias

from markov.analysis.evolution import STEP_ERROR, Evolution, report_steps, require_in_range, require_numbers
from markov.analysis.exponential import laws_at
from markov.base import BaseChain
from markov.elimination.accuracy import PROMISE, noting, report_error
from markov.elimination.effort import Budget
from markov.inputs.arguments import read_duration, read_time
from markov.results.law import Law, Start
from trees.common.errors import InputError
from trees.common.machine.progress import track
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Number

Stage: TypeAlias = BaseChain[object] | tuple[BaseChain[object], Number]
"""A chain for one step, or a chain and its time."""


def law_under(schedule: Iterable[Stage], start: Start) -> Law:
    """The law after one step of each chain in `schedule`, in turn.

    In steps, the result is exact if the chains and the start all are.

    Args:
        schedule: Chains on the same states, with one kind of time. A pair (chain, t) stands for t steps, or for the
            time t of a `ContinuousChain`, which always needs one.
        start: A state, or anything else that `Chain.law` takes.

    >>> from markov import Chain
    >>> cooling = (Chain([[1 - Fraction(1, t), Fraction(1, t)], [0, 1]]) for t in range(2, 11))
    >>> law_under(cooling, start=0)[0]
    Fraction(1, 10)
    """
    budget = Budget("following the law for so many steps")
    law, error, elapsed = None, 0.0, Fraction(0)
    standing: dict[str, None] = {}  # The chains' notes, each once.
    with noting() as notes:
        for chain, t in _stages(schedule):
            P, values = chain._started(start if law is None else law)
            if chain.continuous:
                require_numbers(P)
                [after] = laws_at(P, values[None], [t])
                law, error = Law(chain.states, after[0]), error + PROMISE
            else:
                evolution = Evolution(P, values[None], [int(t)], budget)
                law, error = Law(chain.states, next(iter(evolution))[0]), error + evolution.error + STEP_ERROR
            elapsed += t
            standing |= dict.fromkeys(chain.notes)
        if law is None:
            raise InputError("the schedule holds no chain")
        if chain.continuous:
            report_error(error)
            title: str = say("Law at time {}", elapsed)
        else:
            require_in_range(law.stored)
            if not law.exact:
                report_steps(law.stored, int(elapsed), error)
            title = "Law after 1 step" if elapsed == 1 else f"Law after {quote(int(elapsed))} steps"
    return Law(law.states, law.stored, [*standing, *notes], title=title, labels=chain.labels)


def _stages(schedule: Iterable[Stage]) -> Iterator[tuple[BaseChain[object], Fraction]]:
    """Each chain with its time, checked against the one before it."""
    if not isinstance(schedule, Iterable):
        raise InputError("a schedule is a list of chains or of pairs (chain, time); for one chain, use law_after")
    before = None
    for number, given in enumerate(track(schedule, "Following the schedule"), 1):
        chain, t = given if isinstance(given, tuple | list) and len(given) == 2 else (given, 1)
        if not isinstance(chain, BaseChain):
            raise InputError(f"a schedule holds chains or pairs (chain, time), not {quote(given)}")
        if chain.continuous and chain is given:
            raise InputError(f"chain {number} of the schedule is in continuous time, so give it as (chain, time)")
        if before is not None and before.continuous != chain.continuous:
            raise InputError(f"chain {number} of the schedule has another kind of time than the one before it")
        if before is not None and before.states != chain.states and set(before.states) != set(chain.states):
            raise InputError(f"chain {number} of the schedule has other states than the one before it")
        yield chain, read_duration(t) if chain.continuous else Fraction(read_time(t))
        before = chain
