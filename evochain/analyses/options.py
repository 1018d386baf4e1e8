"""How a key of a study, or a setting of a question, declares itself an option, and how options are spelled."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import get_origin

from evochain.files.schema import Schema
from trees.common.wording.sentences import Remedy, Text

_SPELLINGS = {"lam": "lambda", "targets": "target", "floats": "float", "every_row": "all", "as_json": "json"}


@dataclass(frozen=True)
class Option:
    """Annotates a field of a schema that the command, `write_report` and a changed study may set.

    `used_by` has the abilities on whose answers it bears. Without any it bears on all, as a key that defines the model
    does. A field of type bool is a flag, and a list may be given several times. One that `writes` names a file to be
    written.
    """

    help: str
    metavar: str = "X"
    used_by: tuple[type, ...] = ()
    short: str = ""
    writes: bool = False

    def bears_on(self, abilities: Collection[type]) -> bool:
        """Whether it can change an answer that comes from one of these."""
        return not self.used_by or any(ability in abilities for ability in self.used_by)


def options_of(schema: type[Schema]) -> dict[str, Option]:
    """The fields that are options, by their names in Python."""
    fields = schema.model_fields.items()
    return {name: mark for name, field in fields for mark in field.metadata if isinstance(mark, Option)}


def is_repeatable(schema: type[Schema], name: str) -> bool:
    """Whether the field is a list, and so an option that may be given several times."""
    return get_origin(schema.model_fields[name].annotation) is list


def spelled(name: str) -> str:
    """The word that a file or the command has for a name in Python."""
    return _SPELLINGS.get(name, name)


def python_name(word: str) -> str:
    """The name in Python of a key or an option as users type it.

    >>> python_name("Crossover-Rate"), python_name("lambda")
    ('crossover_rate', 'lam')
    """
    plain = word.strip().lstrip("-").lower().replace("-", "_")
    return next((name for name, other in _SPELLINGS.items() if other == plain), plain)


def flag(name: str) -> str:
    """The command's option for a key or a setting."""
    return "--" + spelled(name).replace("_", "-")


def setting(name: str) -> Remedy:
    """A key or a setting inside a sentence: a keyword in Python, and an option in the command."""
    return Remedy(name, name)


def with_options(sentence: str) -> Text:
    """`sentence` with each remedy that is a setting spelled as its option.

    >>> with_options(Text("Use ", Remedy("chain.to_float()", "floats"), "."))
    'Use --float.'
    """
    parts = Text(sentence).parts
    return Text(*(flag(part.setting) if isinstance(part, Remedy) and part.setting else part for part in parts))
