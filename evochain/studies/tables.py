"""A study's table of values by string: inline, in a CSV file beside the study, or a named problem."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from evochain.files.delimited import Sheet, heading, is_number, read_sheet
from evochain.files.formats import DELIMITED
from evochain.studies.document import Document
from trees.common.errors import InputError, located
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.numbers.floats import is_printed_float
from trees.numbers.scalars import as_number

if TYPE_CHECKING:
    from markov.problems import BitProblem

_KEY_HEADINGS = frozenset({"genotype", "genotypes", "solution", "string", "bits", "bit string", "individual", "x"})
_QUANTITIES = {
    "fitness": {"fitness", "f"},
    "log_fitness": {"log fitness", "logfitness", "log f", "logf", "ln f", "log(f)", "log(fitness)"},
    "cost": {"cost", "costs", "f"},
}
_KEPT_AS_TEXT = re.compile(r"""'(.*)|="(.*)\"""")


@dataclass(frozen=True)
class ValueTable:
    """The values by key and the default, or else the name of a problem with its parameters as `values`."""

    values: dict[str, Number]
    default: Number | None = None
    problem: str | None = None

    def named_problem(self, length: int | None) -> BitProblem:
        """The problem that the table names, of the study's `length` unless it has its own."""
        from markov.problems import named_problem

        parameters: dict[str, Any] = {} if length is None else {"length": length}
        parameters.update(self.values)
        return named_problem(str(self.problem), **parameters)


def problem_table(problem: object) -> dict[str, object] | None:
    """The table that names `problem`, without its length; None if it has no name."""
    from markov.problems import BitProblem
    from markov.problems.bits import PROBLEMS

    names = {kind: name for name, kind in PROBLEMS.items()}
    if not isinstance(problem, BitProblem) or type(problem) not in names:
        return None
    parameters = {name: value for name, value in asdict(problem).items() if name != "length"}
    return {"problem": names[type(problem)], **parameters}


def read_table(document: Document, name: str, given: object, length: int | None, positive: bool = False) -> ValueTable:
    """The table `name` of a study, with keys of `length` symbols if that is known, and `positive` values if asked."""
    if isinstance(given, str):
        given = {"file" if given.lower().endswith(DELIMITED) else "problem": given}
    if not isinstance(given, dict):
        raise InputError(f"{document.place(name)}{name} must be a table, a file's name or a problem's name")
    special = {key.lower(): value for key, value in given.items() if key.lower() in ("default", "file", "problem")}
    values = {key: value for key, value in given.items() if key.lower() not in special}
    if "problem" in special:
        if len(special) > 1 or not isinstance(special["problem"], str):
            raise InputError(f"{document.place('problem')}problem takes a name in quotes, and no default or file")
        for key, value in values.items():
            with document.at(key):
                _checked(value, key, "value", positive=False)
        return ValueTable({key.lower(): value for key, value in values.items()}, problem=special["problem"].strip())
    if "default" in special:
        with document.at("default"):
            _checked(special["default"], None, name, positive)
    for key, value in values.items():
        with document.at(key):
            _require_key(key, name, ", nor default, file or problem. Other keys stand above the first table")
            _checked(value, key, name, positive)
    if "file" in special:
        with document.beside(special["file"]) as path:
            read = _file_values(read_sheet(path), name, length, positive, complete="default" not in special)
            if repeated := sorted(read.keys() & values.keys()):
                raise InputError(f"{quote(repeated[0])} is given both here and in the study")
        values |= read
    return ValueTable(values, special.get("default"))


def _require_key(key: str, name: str, advice: str = "") -> None:
    if name != "cost" and not re.fullmatch("[01]+", key):
        raise InputError(f"{quote(key)} is not a genotype such as 001{advice}")


def _checked(value: object, key: str | None, name: str, positive: bool) -> Number:
    """The model checks its values too, but it cannot name their lines."""
    what = f"the default {name}" if key is None else f"the {name} of {quote(key)}"
    if isinstance(value, bool):
        raise InputError(f"{what} must be a number, not {str(value).lower()}")
    if name != "cost" and isinstance(value, str) and is_printed_float(value):
        value = float(value)
    number = as_number(value, what)
    if positive and number <= 0:
        raise InputError(f"{what} must be positive, not {quote(number)}; for its logarithm, use [log_fitness]")
    return number


def _file_values(sheet: Sheet, name: str, length: int | None, positive: bool, complete: bool) -> dict[str, Number]:
    sheet = sheet.from_header(_KEY_HEADINGS) or sheet
    start, key_column, value_column = _columns(sheet, name)
    sheet.require_width(len(sheet.rows[0]))
    rows, lines = sheet.rows[start:], sheet.lines[start:]
    if not rows:
        raise InputError(f"line {sheet.lines[0]}: there are no rows below the header")
    keys = [_as_text(row[key_column]) for row in rows]
    if all(re.fullmatch("[01]+", key) for key in keys):
        keys = _with_zeros(keys, lines, length, complete)
    first_lines: dict[str, int] = {}
    values = {}
    for key, row, line in zip(keys, rows, lines, strict=True):
        with located(f"line {line}"):
            _require_key(key, name)
            if first_lines.setdefault(key, line) != line:
                raise InputError(f"{quote(key)} is given twice, first on line {first_lines[key]}")
            if not key or not row[value_column]:
                raise InputError("a cell is empty")
            values[key] = _checked(sheet.number_text(row[value_column]), key, name, positive)
    return values


def _as_text(cell: str) -> str:
    """Without the marks by which spreadsheets keep leading zeros: '001 and ="001"."""
    match = _KEPT_AS_TEXT.fullmatch(cell)
    return cell if match is None else match[1] or match[2] or ""


def _columns(sheet: Sheet, name: str) -> tuple[int, int, int]:
    """The first row of data, and the columns of the keys and of the values."""
    top, line = sheet.rows[0], sheet.lines[0]
    key, value = sheet.column(_KEY_HEADINGS), sheet.column(_QUANTITIES[name])
    if value is None and (other := _other_quantity(top)):
        raise InputError(f"line {line}: the column {quote(other)} is not the {name} that the study asks for")
    if key is not None and value is not None:
        return 1, key, value
    if len(top) != 2:
        keys = "solution" if name == "cost" else "genotype"
        raise InputError(f"line {line}: expected two columns, or a header that names {keys} and {name}")
    if key is not None or value is not None:
        return (1, 1, 0) if key == 1 or value == 0 else (1, 0, 1)
    if top == ("", "0"):  # pandas heads a Series that has no name so.
        return 1, 0, 1
    # An unknown header is two words. With a number in it, it is a row of data, and a slip in it must not hide it.
    return int(not any(is_number(_as_text(cell)) or "(" in cell for cell in top)), 0, 1


def _other_quantity(top: Collection[str]) -> str | None:
    return next((cell for cell in top if any(heading(cell) in known for known in _QUANTITIES.values())), None)


def _with_zeros(keys: list[str], lines: list[int], length: int | None, complete: bool) -> list[str]:
    """Bit strings with the leading zeros back that a spreadsheet strips, where their length is beyond doubt."""
    if any(key.startswith("0") and key != "0" for key in keys):
        expected = length or len(keys[0])
        for key, line in zip(keys, lines, strict=True):
            if len(key) != expected:
                raise InputError(f"line {line}: {quote(key)} has {len(key)} bits where {expected} are expected")
        return keys
    longest = max(map(len, keys))
    if length is None and not (complete and (len(set(keys)) == 2**longest or longest == min(map(len, keys)))):
        raise InputError(
            f"line {lines[0]} and below: no string begins with 0, so a spreadsheet may have stripped leading zeros. "
            "Put the number of bits in the study, as in length = 3"
        )
    return [key.zfill(length or longest) for key in keys]
