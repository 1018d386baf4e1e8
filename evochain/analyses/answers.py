"""What an analysis finds: sentences and tables for people, and fields for scripts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from evochain.analyses.options import spelled, with_options
from markov.domains import Wide
from markov.results.times import HittingTime
from trees.common.containers.arrays import objects
from trees.common.containers.rows import Rows
from trees.common.showing.results import Result
from trees.common.showing.tables import ExactText, Table, jsonable
from trees.common.wording.sentences import Notation, joined, say
from trees.common.wording.values import Value, is_rational, is_sympy

Parameters: TypeAlias = Mapping[str, Value]
"""The values, by their names in Python, at which a model gave its chain, its family or its verdict."""


@dataclass(frozen=True, repr=False)
class Answer(Result):
    """A finding. Answers add up, in the order in which they are to be read.

    The fields of `result` count as the answer's own. `introduction` says what it is an answer to.
    """

    sentences: Sequence[str] = ()
    evidence: Sequence[Table] = ()
    fields: Mapping[str, object] = field(default_factory=dict)
    result: Result | None = None
    parameters: Parameters = field(default_factory=dict)
    introduction: Sequence[str] = ()
    contradicted: bool = False
    solved_in_floats: bool = False
    runtime: HittingTime | None = None
    """A hitting time whose distribution a report can draw."""

    @classmethod
    def of(cls, result: Result, name: str = "") -> Answer:
        """A result of the library as it stands; its fields go under `name` if one is given."""
        if name:
            return cls(result.summary(), result.tables(), {name: result})
        return cls(result.summary(), result.tables(), result=result)

    def __add__(self, other: Answer) -> Answer:
        return Answer(
            [*self.sentences, *other.sentences],
            [*self.evidence, *other.evidence],
            {**self.fields, **other.fields},
            other.result if self.result is None else self.result,
            {**self.parameters, **other.parameters},
            [*self.introduction, *other.introduction],
            self.contradicted or other.contradicted,
            self.solved_in_floats or other.solved_in_floats,
            other.runtime if self.runtime is None else self.runtime,
        )

    def at(self, parameters: Parameters) -> Answer:
        """With the parameters for which it holds."""
        return replace(self, parameters=parameters)

    @property
    def where(self) -> str:
        """The parameters as a sentence, if there are any."""
        values = [say("{}$ = {}$", Notation(spelled(name)), value) for name, value in self.parameters.items()]
        return say("At {}.", joined(values, ", ")) if values else ""

    def rounded(self) -> Answer:
        """With the exact values in the tables and the fields rounded. Names, counts and sentences stay."""
        if self.solved_in_floats:
            return self
        fields = {name: _rounded_data(value) for name, value in self.to_dict().items()}
        return replace(self, evidence=[_rounded_table(table) for table in self.evidence], fields=fields, result=None)

    def with_options(self) -> Answer:
        """With the settings that its sentences advise spelled as the command's options."""
        return replace(self, sentences=[with_options(sentence) for sentence in self.sentences])

    def summary(self) -> Sequence[str]:
        return [*self.introduction, *self.sentences]

    def tables(self) -> Sequence[Table]:
        return self.evidence

    def to_dict(self) -> dict[str, object]:
        fields: dict[str, object] = {"summary": []}  # It stands first.
        if self.result is not None:
            fields |= self.result.to_dict()
        if self.parameters:
            fields["parameters"] = jsonable({spelled(name): value for name, value in self.parameters.items()})
        return {**fields, **jsonable(self.fields), "summary": list(self.summary())}


def labelled(value: Value, unit: str = "") -> str:
    """A number in a sentence, with the error that the library has attached to it, if any."""
    text = say("{}{}", value, unit)
    return say("about {} (relative error up to {:.0e})", text, value.error) if hasattr(value, "error") else text


def duration(time: Value, continuous: bool) -> str:
    """The same for a time, with its unit."""
    if continuous:
        return labelled(time, " unit of time" if time == 1 else " units of time")
    return labelled(time, " step" if time == 1 else " steps")


def records(keys: Sequence[str], rows: Sequence[Sequence[object]]) -> Sequence[Mapping[str, object]]:
    """Rows as JSON objects, each made only if it is asked for."""
    return Rows(len(rows), lambda position: dict(zip(keys, rows[position], strict=True)))


def _rounded(value: object) -> object:
    """An exact number as the nearest float, or as an `mpmath.mpf` outside their range. All else stays."""
    if isinstance(value, int) or not (is_rational(value) or (is_sympy(value) and getattr(value, "is_number", False))):
        return value
    import sympy

    number = sympy.S.One * value
    return Wide.of(objects([number])).item(0) if number.is_finite else float(number)


def _rounded_table(table: Table) -> Table:
    rows = Rows(len(table.rows), lambda k: [table.rows[k][0], *map(_rounded, table.rows[k][1:])])
    return replace(table, rows=rows, notes=[*table.notes, "The exact values are shown rounded."])


def _rounded_data(data: object) -> object:
    if isinstance(data, dict):
        return {name: _rounded_data(value) for name, value in data.items()}
    if isinstance(data, list):
        return list(map(_rounded_data, data))
    return _rounded(data.value) if isinstance(data, ExactText) else data
