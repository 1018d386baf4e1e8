"""What a command found, put together from the library's results, and its ways out: the terminal, JSON and a file."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from evochain.files.formats import save
from markov.domains import Wide
from trees.common.arrays import objects
from trees.common.results import Result
from trees.common.rows import Rows
from trees.common.tables import ROWS_SHOWN, Table, jsonable, paragraph
from trees.common.text import is_rational, is_sympy


@dataclass(frozen=True, repr=False)
class Report(Result):
    """Sentences and tables for people, and `fields` for scripts."""

    sentences: Sequence[str] = ()
    evidence: Sequence[Table] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    contradicted: bool = False

    @classmethod
    def of(cls, result: Result, name: str = "") -> Report:
        """A result as it stands; its fields go under `name` if one is given."""
        return cls(result.summary(), result.tables(), {name: result} if name else {"": result})

    def __add__(self, other: Report) -> Report:
        return Report(
            [*self.sentences, *other.sentences],
            [*self.evidence, *other.evidence],
            {**self.fields, **other.fields},
            self.contradicted or other.contradicted,
        )

    def titled(self, title: str) -> Report:
        return Report([title], (), {"title": title}) + self if title else self

    def in_floats(self) -> Report:
        """With the exact values in the tables and the fields rounded. Names, counts and sentences stay."""
        tables = [_rounded_table(table) for table in self.evidence]
        return replace(self, evidence=tables, fields=_rounded_data(self.to_dict()))

    def summary(self) -> Sequence[str]:
        return self.sentences

    def tables(self) -> Sequence[Table]:
        return self.evidence

    def to_dict(self) -> dict[str, Any]:
        fields = dict(jsonable(self.fields))
        return {"summary": [], **fields.pop("", {}), **fields} | {"summary": list(self.sentences)}


def records(keys: Sequence[str], rows: Sequence[Sequence[Any]]) -> Sequence[Any]:
    """Rows as JSON objects, each made only if it is asked for."""

    def record(position: int) -> Any:
        return dict(zip(keys, rows[position], strict=True))

    return Rows(len(rows), record)


def rounded(value: Any) -> Any:
    """An exact number as the nearest float, or as an `mpmath.mpf` outside their range. All else stays."""
    if isinstance(value, int) or not (is_rational(value) or (is_sympy(value) and getattr(value, "is_number", False))):
        return value
    import sympy

    number = sympy.S.One * value
    return Wide.of(objects([number])).item(0) if number.is_finite else float(number)


def _rounded_table(table: Table) -> Table:
    rows = Rows(len(table.rows), lambda k: [table.rows[k][0], *map(rounded, table.rows[k][1:])])
    return replace(table, rows=rows, notes=[*table.notes, "The exact values are shown rounded."])


def _rounded_data(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _rounded_data(value) for name, value in data.items()}
    if isinstance(data, list):
        return list(map(_rounded_data, data))
    return rounded(getattr(data, "value", data))  # The text of an exact number carries its value.


def deliver(result: Result, as_json: bool, every_row: bool = False, output: Path | None = None) -> None:
    """Save `result` if there is an `output`, and print it."""
    if output is not None:
        save(result, output)
    if as_json:
        print(json.dumps(result.to_dict(), indent=1, allow_nan=False))
        return
    print(result.to_text(None if every_row else ROWS_SHOWN))
    tables = result.tables()
    remarks = ["Pass --all for every row."] * (not every_row and any(len(table.rows) > ROWS_SHOWN for table in tables))
    if output is not None:
        partial = output.suffix.lower() == ".csv" and len(tables) > 1
        remarks.append(f"Saved {'the first table ' * partial}to {output}.")
    if remarks:
        print("\n" + paragraph(" ".join(remarks)))
