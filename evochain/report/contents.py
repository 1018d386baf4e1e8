"""What a report holds, and how a command's analysis or a figure becomes a part of it.

A part that is out of reach becomes a `Gap`, which says why. Bad input is no gap: it stops the report.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from evochain import figures
from evochain.cli.advice import worded
from evochain.cli.answers import Report
from evochain.cli.models import described
from evochain.cli.request import Request
from trees.common.errors import AccuracyError, EvochainError, TooLargeError
from trees.common.tables import Table
from trees.common.text import in_full

T = TypeVar("T")
Analysis: TypeAlias = Callable[[Request], Report]


class NoAnswer(EvochainError):
    """The input is sound, but this question has no answer for it."""


@dataclass(frozen=True)
class Gap:
    """Something that the report leaves out."""

    what: str
    why: str

    @classmethod
    def of(cls, what: str, refusal: EvochainError) -> Gap:
        why = worded(refusal).rstrip(".")
        return cls(what, f"{why[:1].upper()}{why[1:]}.")


@dataclass(frozen=True)
class Figure:
    """`name` is the stem of its files. The title of `data` is the caption."""

    name: str
    svg: bytes
    pdf: bytes
    data: Table


@dataclass(frozen=True)
class Section:
    """One analysis, with its figures. `key` names it in the JSON and in the names of files."""

    key: str
    heading: str
    found: Report | Gap
    drawings: Sequence[Figure | Gap] = ()
    parameters: str = ""

    @property
    def sentences(self) -> Sequence[str]:
        return () if isinstance(self.found, Gap) else self.found.sentences

    @property
    def figures(self) -> list[Figure]:
        return [drawing for drawing in self.drawings if isinstance(drawing, Figure)]

    @property
    def gaps(self) -> list[Gap]:
        return [part for part in (self.found, *self.drawings) if isinstance(part, Gap)]

    def tables(self) -> Iterator[tuple[str, Table]]:
        """Each table, after the stem of its files."""
        for number, table in enumerate(() if isinstance(self.found, Gap) else self.found.evidence, 1):
            yield f"table-{self.key}" + f"-{number}" * (number > 1), replace(table, title=table.title or self.heading)


@dataclass(frozen=True)
class Contents:
    """`verdict` has the headline first. `names` are the user's words that the sentences and tables may hold."""

    subject: str
    description: str
    verdict: Sequence[str]
    sections: Sequence[Section]
    names: Sequence[Any] = ()
    seed: int | None = None

    @property
    def contradicted(self) -> bool | None:
        """Whether a paper's claim is contradicted; None if none was checked."""
        checks = [section.found for section in self.sections if section.key == "verify"]
        return next((check.contradicted for check in checks if isinstance(check, Report)), None)

    def in_floats(self, but: Sequence[str]) -> Contents:
        """With the exact values rounded, except in the sections `but`, which were solved in floats."""
        sections = [
            replace(part, found=part.found.in_floats())
            if isinstance(part.found, Report) and part.key not in but
            else part
            for part in self.sections
        ]
        return replace(self, sections=sections)


class Inquiry(Request):
    """The request that all the analyses of a report share."""

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        given = sorted(name for name, value in options.items() if value is not None and value is not False)
        self.options = {name: _as_typed(name, options[name]) for name in given}
        super().__init__("report", {"floats": False, **self.options, "file": path, "output": None})
        self._shared: tuple[str, ...] = ()

    def share(self, *options: str) -> None:
        """Let every analysis pass over these options, since another one uses them."""
        self._shared = options

    def allow(self, *options: str, when: str = "") -> None:
        super().allow(*options, *self._shared, when=when)

    def with_study(self, **settings: Any) -> Inquiry:
        """The same request on a study with other settings."""
        changed = copy.copy(self)
        changed.subject = replace(self.subject, **settings)
        return changed

    def section(self, key: str, heading: str, analysis: Analysis, *drawings: Figure | Gap) -> Section:
        """The answer of `analysis`, less the description of the model, which the page gives once."""
        try:
            found = analysis(self)
        except (TooLargeError, AccuracyError, NoAnswer) as refusal:
            return Section(key, heading, Gap.of(heading, refusal), drawings)
        model = described(self).sentences[0]
        sentences = [rest for sentence in found.sentences if (rest := sentence.removeprefix(model).strip())]
        parameters = sentences.pop(0) if "parameters" in found.fields else ""
        return Section(key, heading, replace(found, sentences=sentences), drawings, parameters)


def _as_typed(name: str, value: Any) -> Any:
    """An option as the command line would give it, so that Python and the command write the same report."""
    if name == "targets":
        return list(map(in_full, value if isinstance(value, list | set | frozenset) else [value]))
    return value if value is True else in_full(value)


def limited(call: Callable[[Any], T], states: int, most: int, instead: str) -> Callable[[Any], T]:
    """`call`, refused above `most` states, where it would keep the whole report waiting. `instead` runs it alone."""

    def guarded(argument: Any) -> T:
        if states > most:
            raise TooLargeError(f"a report does this for up to {most:,} states, not {states:,}. {instead} goes further")
        return call(argument)

    return guarded


def drawn(
    figure: Callable[..., object], what: str, subject: Any, size: tuple[int, int] = (0, 0), **options: Any
) -> Figure | Gap:
    """One of `evochain.figures`, under its own name. `size` is the number of states and the most that are allowed."""
    ax, name = figures.column(), figure.__name__
    try:
        limited(lambda ax: figure(subject, ax=ax, **options), *size, f"In Python, figures.{name}")(ax)
    except EvochainError as refusal:
        return Gap.of(f"The figure of {what}", refusal)
    svg, pdf = figures.render(ax, "svg"), figures.render(ax, "pdf")
    return Figure(f"figure-{name.replace('_', '-')}", svg, pdf, figures.data(ax))
