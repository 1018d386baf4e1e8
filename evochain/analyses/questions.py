"""A question: the abilities that can answer it, its settings, and the check that every given option has an effect."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Annotated, Generic, TypeVar

from evochain.analyses import QUESTIONS
from evochain.analyses.answers import Answer
from evochain.analyses.options import Option, options_of, setting
from evochain.analyses.subjects import Subject
from evochain.files.schema import Schema, validated
from trees.common.errors import InputError
from trees.common.wording.sentences import joined, say


class Settings(Schema):
    """What every question can be told. A question's own settings derive from it."""

    floats: Annotated[bool, Option("Give floats in place of exact values.")] = False


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Inquiry(Generic[S]):
    """What takes a subject and options. Its options are its `settings`, and the keys that bear on its `abilities`.

    With `explicit`, a matrix of plain numbers must be declared to hold costs or probabilities.
    """

    name: str
    settings: type[S]
    abilities: tuple[type[Subject], ...]
    explicit: bool = False

    def files_written(self, given: Mapping[str, object]) -> dict[str, Path]:
        """The files that the `given` options have it write, by option."""
        options = options_of(self.settings)
        return {name: Path(str(given[name])) for name in given.keys() & options if options[name].writes}

    def settle(self, subject: Subject, given: Mapping[str, object], used: Sequence[type[Subject]]) -> S:
        """The settings among the `given` options. One that has no effect on the abilities `used` is refused."""
        own = [name for name, option in options_of(self.settings).items() if option.bears_on(used)]
        defining = [name for name, option in subject.options().items() if not option.used_by]
        uses = [subject.uses(ability) for ability in used]
        unused = given.keys() - {*own, *defining, *(name for use in uses for name in use.names)}
        if unused:
            name = min(unused)
            refusal = say("{} does not apply to '{}' on {}", setting(name), self.name, subject.noun)
            # No other circumstance would make an option apply that is not the subject's own.
            raise InputError(joined([refusal, uses[0].when]) if name in subject.options() else refusal)
        return validated(self.settings, {name: given[name] for name in own if name in given})


@dataclass(frozen=True, kw_only=True)
class Question(Inquiry[S]):
    """`analysis` answers for a subject with any one of the abilities. `example` is a file and options for the help."""

    analysis: Callable[..., Answer]
    example: str

    def ask(self, subject: Subject, given: Mapping[str, object]) -> Answer:
        """The answer, introduced by what it is an answer to. `given` has all options, those of the subject too."""
        settings = self.read_settings(subject, given)
        answer = self.analysis(subject, settings)
        introduction: list[str] = []
        if answer.parameters or not self.explicit:
            introduction = [joined([subject.describe(), answer.where])]
        if subject.title:
            introduction.insert(0, subject.title)
            answer = Answer(fields={"title": subject.title}) + answer
        answer = replace(answer, introduction=introduction)
        return answer.rounded() if settings.floats else answer

    def read_settings(self, subject: Subject, given: Mapping[str, object]) -> S:
        """The settings among the `given` options, if the subject can answer and every option has an effect."""
        return self.settle(subject, given, [self._ability(subject, given)])

    def _ability(self, subject: Subject, given: Collection[str]) -> type[Subject]:
        """The first that the subject has, unless a given setting belongs to another."""
        able = [ability for ability in self.abilities if isinstance(subject, ability)]
        if not able:
            refusal = f"{subject.files[0]} holds {subject.noun}, to which '{self.name}' does not apply"
            raise InputError(say("{}. Use {}", refusal, joined([_suited(subject), subject.hint], "; ")))
        wanted = [option.used_by for name, option in options_of(self.settings).items() if name in given]
        return next((ability for ability in able if any(ability in used_by for used_by in wanted)), able[0])


def question(name: str) -> Question[Settings]:
    """One of `QUESTIONS`."""
    found: Question[Settings] = import_module(f"evochain.analyses.{name.replace('-', '_')}").QUESTION
    return found


def _suited(subject: Subject) -> str:
    """The questions that `subject` can answer, in the order of its abilities."""
    abilities = type(subject).__mro__
    names = [name for ability in abilities for name in QUESTIONS if ability in question(name).abilities]
    *first, last = list(dict.fromkeys(names)) or ["report"]
    return f"{', '.join(first)} or {last}" if first else last
