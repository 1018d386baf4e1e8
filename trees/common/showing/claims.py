"""A statement that has been checked, with the evidence for the answer."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say


@dataclass(frozen=True, repr=False)
class Claim(Result):
    """True or false in an `if`. A subclass adds its evidence as fields, and shows it in `tables`.

    `holds` is None where nothing decides the statement; such a claim refuses to pass for either.
    """

    statement: str
    holds: bool | None
    reason: str

    def __bool__(self) -> bool:
        if self.holds is None:
            raise InputError(say("undecided, so neither true nor false: {}. {}", self.statement, self.reason))
        return self.holds

    @property
    def answer(self) -> str:
        """One word: holds, fails or undecided."""
        return "undecided" if self.holds is None else "holds" if self.holds else "fails"

    def summary(self) -> Sequence[str]:
        return [say("{}: {}. {}", self.statement, self.answer, self.reason)]

    def tables(self) -> Sequence[Table]:
        return [Table("", ("claim", "answer"), [(self.statement, self.answer)])]

    def to_dict(self) -> dict[str, Any]:
        return {field.name: jsonable(getattr(self, field.name)) for field in fields(self)}
