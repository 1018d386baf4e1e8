"""Sentences that keep their parts, so that each way of showing them can set each part, and none reads the prose.

A `Text` is the `str` that a terminal shows. Its parts are plain words, which include all that a user wrote,
`Notation`, which a page sets as mathematics, `Quantity` for a number, and `Remedy` for a way out of a refusal.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from string import Formatter
from typing import LiteralString, TypeAlias

from trees.common.wording.text import for_reading
from trees.common.wording.values import is_number


@dataclass(frozen=True)
class Notation:
    """Mathematics of our own, in plain letters: "W - W_min <= lambda"."""

    text: str


@dataclass(frozen=True)
class Quantity:
    """A number or a formula, as `text` shows it."""

    text: str
    value: object


@dataclass(frozen=True)
class Remedy:
    """What to change after a refusal. `text` says it in Python.

    `setting` names the same choice among the settings of an analysis, for the command to spell as its option. It is
    None where only Python offers the choice.
    """

    text: str
    setting: str | None = None


Part: TypeAlias = str | Notation | Quantity | Remedy


class Text(str):
    """Its parts, one after another. Build it with `say`: `+`, `join` and f-strings give a plain `str`."""

    parts: tuple[Part, ...]

    def __new__(cls, *pieces: Part) -> Text:
        parts = tuple(part for piece in pieces for part in (piece.parts if isinstance(piece, Text) else [piece]))
        text = super().__new__(cls, "".join(part if isinstance(part, str) else part.text for part in parts))
        text.parts = parts
        return text


def say(template: LiteralString, *values: object) -> Text:
    """`template` with a value at each {}, and with notation between dollar signs.

    The template is always a literal, so that nothing that a user wrote is taken for notation. A slot may hold a
    format, such as {:,}; without one, a value is shown as in a table.

    >>> text = say("It fails at $lambda = {}$ for {}.", 16, "my $file")
    >>> text
    'It fails at lambda = 16 for my $file.'
    >>> text.parts[:3]
    ('It fails at ', Notation(text='lambda = '), Quantity(text='16', value=16))
    """
    runs = [
        (Notation(words) if number % 2 and words else words, spec)
        for number, run in enumerate(template.split("$"))
        for words, _, spec, _ in Formatter().parse(run)
    ]
    specs = [spec for _, spec in runs if spec is not None]
    shown = iter([_part(value, spec) for value, spec in zip(values, specs, strict=True)])
    parts: list[Part] = []
    for words, spec in runs:
        parts.append(words)
        if spec is not None:
            parts.append(next(shown))
    return Text(*filter(None, parts))


def _part(value: object, spec: str) -> Part:
    if isinstance(value, str | Notation | Quantity | Remedy):
        return value
    text = format(value, spec) if spec else for_reading(value)
    return Quantity(text, value) if is_number(value) else text


def joined(pieces: Iterable[Part], separator: str = " ") -> Text:
    """The pieces that are not empty, with `separator` between them.

    >>> joined([say("$mu = {}$", 0.5), "", "no crossover"], ", ")
    'mu = 0.5, no crossover'
    """
    parts = [part for piece in pieces if piece for part in (separator, piece)]
    return Text(*parts[1:])
