"""Genetic drift: how long a frequency takes to freeze, or to reach its margin."""

from dataclasses import replace
from typing import Annotated

from evochain.analyses.answers import Answer
from evochain.analyses.hitting import spread
from evochain.analyses.options import Option
from evochain.analyses.questions import Question, Settings
from evochain.analyses.subjects import HasFrequencies
from evochain.studies.document import Numeral, Whole
from markov.results.times import HittingTime
from trees.common.errors import AccuracyError, TooLargeError
from trees.common.wording.sentences import say

DEFAULT_STEPS = 1000


class FixationSettings(Settings):
    """The settings of `fixation`."""

    locus: Annotated[int | str, Option("The locus, counted from 1, or 'any' or 'all'. By default the first.", "I")] = 1
    border: Annotated[Numeral | None, Option("A distance from 0 and 1 that counts instead of the margin.")] = None
    steps: Annotated[Whole, Option("How long a simulation follows its runs; 1,000 by default.", "T")] = DEFAULT_STEPS


def fixation(subject: HasFrequencies, settings: FixationSettings) -> Answer:
    """The time on the finite chain, or from a simulation if there is none within reach."""
    why = []
    try:
        time = subject.fixation_time(settings.locus, settings.border, settings.floats)
        if time is not None:
            words = say("{}: {} on average.", time.title, time.mean)
            return Answer([words]) + timed(time, "fixation")
    except TooLargeError:
        why = ["The chain is too large to be solved, so the time is simulated."]
    runs = subject.simulate_fixation(settings.locus, settings.border, settings.steps)
    return Answer.of(runs, "simulation") + Answer(why)


def timed(time: HittingTime, name: str) -> Answer:
    """A time as it stands, with its quantiles if they are quick."""
    answer = replace(Answer.of(time, name), solved_in_floats=not time.exact)
    try:
        return answer + spread(time)
    except (TooLargeError, AccuracyError):
        return answer  # Its notes say why it has no variance.


QUESTION = Question("fixation", FixationSettings, (HasFrequencies,), analysis=fixation, example="examples/drift.toml")
