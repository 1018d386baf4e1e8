"""The values of some symbols at which each state is stable."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from evochain.analyses.answers import Answer
from evochain.analyses.options import Option, setting
from evochain.analyses.questions import Question, Settings
from evochain.analyses.subjects import HasRegions
from trees.common.errors import InputError
from trees.common.wording.sentences import say
from trees.common.wording.text import quote


class RegionsSettings(Settings):
    """The settings of `regions`."""

    between: Annotated[
        list[str],
        Option("A symbol and its bounds, as in a=0:2. For a GA: lambda, or a genotype for its log-fitness.", "X=A:B"),
    ] = Field(default_factory=list)


def read_bounds(texts: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The two ends under each name.

    >>> read_bounds(["a = 0:1/2"])
    {'a': ('0', '1/2')}
    """
    if not texts:
        raise InputError(say("give each symbol its bounds with {}, as in a=0:2", setting("between")))
    bounds: dict[str, tuple[str, str]] = {}
    for text in texts:
        name, _, ends = (part.strip() for part in text.partition("="))
        if not name or ends.count(":") != 1:
            raise InputError(
                say("{} takes a name and two bounds, as in a=0:2, not {}", setting("between"), quote(text))
            )
        if name in bounds:
            raise InputError(f"{quote(name)} has bounds twice")
        low, high = ends.split(":")
        bounds[name] = low.strip(), high.strip()
    return bounds


def regions(subject: HasRegions, settings: RegionsSettings) -> Answer:
    """The region of each state."""
    result, parameters = subject.regions(read_bounds(settings.between))
    return Answer.of(result).at(parameters)


QUESTION = Question(
    "regions",
    RegionsSettings,
    (HasRegions,),
    analysis=regions,
    example="examples/coordination.csv --between a=1:5 --between b=1:5",
)
