"""The values of a parameter at which a claim holds."""

from typing import Annotated

from evochain.analyses.answers import Answer
from evochain.analyses.options import Option
from evochain.analyses.questions import Question, Settings
from evochain.analyses.subjects import HasThreshold


class ThresholdSettings(Settings):
    """The settings of `threshold`."""

    derive: Annotated[bool, Option("Also derive the published bounds in symbols.")] = False


def threshold(subject: HasThreshold, settings: ThresholdSettings) -> Answer:
    """The truth of the claim at every value, and on request the derivation of its bounds."""
    answer = Answer.of(subject.profile())
    return answer + Answer.of(subject.derivation(), "derivation") if settings.derive else answer


QUESTION = Question(
    "threshold", ThresholdSettings, (HasThreshold,), analysis=threshold, example="examples/counterexample.toml"
)
