"""The least population size from which only optima are stable."""

from typing import Annotated

from evochain.analyses.answers import Answer
from evochain.analyses.options import Option
from evochain.analyses.questions import Question, Settings
from evochain.analyses.subjects import HasCriticalPopulation
from evochain.studies.document import Whole


class PopulationSettings(Settings):
    """The settings of `critical-population`."""

    up_to: Annotated[Whole | None, Option("The largest M to check; by default what takes some seconds.", "M")] = None


def critical_population(subject: HasCriticalPopulation, settings: PopulationSettings) -> Answer:
    """The stable populations at every size within reach."""
    return Answer.of(subject.critical_population(settings.up_to))


QUESTION = Question(
    "critical-population",
    PopulationSettings,
    (HasCriticalPopulation,),
    analysis=critical_population,
    example="examples/counterexample.toml --up-to 5",
)
