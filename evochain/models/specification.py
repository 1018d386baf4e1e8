"""What a model declares: its keys, how they become a study, and how it is written back."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from evochain.analyses.options import Option, options_of, setting, spelled
from evochain.analyses.subjects import MissingParameter, Subject
from evochain.studies.document import Document, StudySchema
from trees.common.errors import InputError, located
from trees.common.wording.sentences import say
from trees.common.wording.values import Value


class Written(NamedTuple):
    """A model as the keys of its study: numbers, text, lists and tables.

    `folded` names the arguments of its class that these keys give in another form. Every other argument must come
    back from the file as an equal attribute, or the model is not saved.
    """

    keys: Mapping[str, object]
    folded: Collection[str] = ()


@dataclass(frozen=True)
class Specification:
    """One kind of study file.

    Attributes:
        name: The value of the key `model`.
        label: What the command's help calls the model.
        noun: What a message calls the study.
        keys: The keys with their types. Those annotated with an `Option` are also options.
        study: The class of its studies, whose bases say what the model can do.
        read: Makes a study from the checked keys and their document, which knows lines and neighbouring files.
        write: Gives the keys of a model, and None for a model of another kind.
    """

    name: str
    label: str
    noun: str
    keys: type[StudySchema]
    study: type[Study]
    read: Callable[..., Study]
    write: Callable[[object], Written | None] = lambda model: None

    def load(self, document: Document) -> Study:
        """The study that `document` describes."""
        study = self.read(document.keys(self.keys, self.noun), document)
        return replace(study, files=(document.path, *document.opened), source=Source(self, document))


class Source(NamedTuple):
    """What a study was made from."""

    specification: Specification
    document: Document


@dataclass(frozen=True)
class Study(Subject):
    """A model and its parameters, as a file gave them. A subclass adds its parameters, and its abilities as bases."""

    model: object
    source: Source | None = field(default=None, kw_only=True, repr=False, compare=False)

    def changed(self, **keys: object) -> Study:
        """The study that its file describes once these keys are replaced too, as by `load_study`.

        Args:
            **keys: The new values. `lam` stands for lambda, and None changes nothing.
        """
        if self.source is None:
            raise InputError("only a study that was read from a file has keys to change")
        specification, document = self.source
        with located(document.path):
            return specification.load(document.changed(as_keys(keys)))

    def options(self) -> Mapping[str, Option]:
        return {} if self.source is None else options_of(self.source.specification.keys)

    def given(self, *names: str) -> bool:
        """Whether the caller, not the file, has set one of these keys.

        Args:
            *names: Keys, by their names in Python.
        """
        return self.source is not None and any(spelled(name) in self.source.document.overrides for name in names)

    def need(self, name: str) -> Value:
        """A parameter that the file or an option must give.

        Args:
            name: The attribute that holds it.
        """
        value: Value | None = getattr(self, name)
        if value is None:
            raise MissingParameter(
                say("this needs '{}': put it in the study, or pass {}", spelled(name), setting(name))
            )
        return value


def as_keys(keywords: Mapping[str, object]) -> dict[str, object]:
    """Keywords as the keys of a file: `lam` stands for lambda, and None changes nothing."""
    return {spelled(name): value for name, value in keywords.items() if value is not None}


class HasSearchSpace(Study):
    """A search for counterexamples can start from its shape."""

    @abstractmethod
    def search_space(self) -> dict[str, object]:
        """The keys of a search around the model."""
