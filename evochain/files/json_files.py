"""Chains, families and results as JSON, the one format that holds all of each."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from evochain.files import names
from evochain.files import numerals as cells
from evochain.files.entries import Column, Entries, Meaning
from evochain.files.interpretation import Reading, from_entries
from evochain.files.saved import SavedResult
from evochain.files.schema import FORMAT, Schema, require_format, validated
from evochain.files.text import located, parse_json, read_text
from markov import Chain, RareChain
from markov.arithmetic import item
from markov.inputs.matrices import read_entries
from markov.inputs.stochastic import PRINTED_NOTE, Checked, checked
from markov.matrix import entries
from trees.common.arrays import Indices
from trees.common.errors import InputError
from trees.common.latex import cell
from trees.common.results import Result
from trees.common.sentences import Notation, Text
from trees.common.states import States
from trees.common.tables import Table
from trees.common.text import in_full, is_sympy, quote

_Position = Annotated[int, Field(ge=0, lt=2**62)]


class _ChainDocument(Schema):
    format: Any
    kind: str
    states: list[Any]
    transitions: list[Annotated[tuple[_Position, _Position, Any], Field(strict=False)]]
    labels: dict[str, list[_Position]] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)


class _FamilyDocument(Schema):
    format: Any
    kind: str
    states: list[Any]
    values: Literal["probability", "cost", "cost, prefactor"]
    moves: list[Annotated[tuple[_Position, _Position, list[str]], Field(strict=False)]]


class _Table(Schema):
    title: str
    columns: Annotated[list[str], Field(min_length=1)]
    latex: list[str]
    rows: list[list[Any]]
    notes: list[str]


class _Contents(Schema):
    summary: list[str]
    tables: list[_Table]


def read_document(path: Path, reading: Reading) -> Any:
    """The chain, the family or the result in a .json file."""
    data = parse_json(read_text(path))
    if not isinstance(data, dict):
        raise InputError("this JSON was not written by evochain.save; give a matrix as CSV")
    require_format(data)
    if data.get("kind") not in ("chain", "family", "result"):
        raise InputError(f"'kind' must be 'chain', 'family' or 'result', not {quote(data.get('kind'))}")
    if data["kind"] == "result":
        return _result(data)
    if data["kind"] == "family":
        return _family(validated(_FamilyDocument, data), reading)
    return _chain(validated(_ChainDocument, data), reading)


def _places(given: list[Any], moves: Sequence[Sequence[Any]], *others: int) -> tuple[States, Indices, Indices]:
    """The states, and the two ends of each move. `others` are further positions to be checked."""
    states = States.named([names.from_json(name) for name in given], len(given))
    rows, columns = (np.array([move[end] for move in moves], dtype=np.int64) for end in (0, 1))
    if (last := max(rows.max(initial=0), columns.max(initial=0), *others)) >= len(states):
        raise InputError(f"the position {last} is used, but there are {len(states):,} states, counted from 0")
    return states, rows, columns


def _family(document: _FamilyDocument, reading: Reading) -> Chain | RareChain:
    width = len(document.values.split(","))
    if any(len(texts) != width for _, _, texts in document.moves):
        raise InputError(f"each move needs these values and no others: {document.values}")
    values, *prefactors = (Column.of(move[2][k] for move in document.moves) for k in range(width))
    meaning: Meaning = "probabilities" if document.values == "probability" else "costs"
    states, rows, columns = _places(document.states, document.moves)
    return from_entries(Entries(states, rows, columns, values, None, meaning, next(iter(prefactors), None)), reading)


def _chain(document: _ChainDocument, reading: Reading) -> Chain:
    labelled = (max(members, default=0) for members in document.labels.values())
    states, rows, columns = _places(document.states, document.transitions, *labelled)
    labels = {name: [states[position] for position in members] for name, members in document.labels.items()}
    values = [entry[2] for entry in document.transitions]
    reading.settle("probabilities")
    found = Entries(states, rows, columns, Column.of(map(_text, values)), None, "probabilities", labels=labels)
    if any(isinstance(value, dict) and "formula" in value for value in values):
        found.refuse_repeats()
        intake = read_entries(states, rows, columns, [cells.from_json(value) for value in values])
        return Chain.from_stored(checked(intake, reading.normalize).matrix, states, labels, document.notes)
    chain = from_entries(found, reading)
    if not isinstance(chain, Chain):
        raise InputError("the entries of a chain cannot hold eps or beta; the kind of a family is 'family'")
    notes = document.notes or [note for note in chain.notes if note != PRINTED_NOTE]
    return Chain.from_checked(Checked(chain.stored, tuple(notes), chain.rounding), states, labels)


def _text(value: Any) -> str:
    match value:
        case float():
            return cells.float_text(value)
        case {"float": str(text)}:
            return text
    return value if isinstance(value, str) else json.dumps(value)


def _result(data: Mapping[str, Any]) -> SavedResult:
    with located("contents"):
        contents = validated(_Contents, data.get("contents"))
        tables = [_table(table) for table in contents.tables]
    fields = {key: value for key, value in data.items() if key not in ("format", "kind", "contents")}
    return SavedResult(tables, contents.summary, fields)


def _table(table: _Table) -> Table:
    if any(len(row) != len(table.columns) for row in (table.latex, *table.rows)):
        raise InputError(f"a row of the table {quote(table.title)} does not have {len(table.columns)} cells")
    columns = tuple(
        Text(Notation(text)) if latex else text for text, latex in zip(table.columns, table.latex, strict=True)
    )
    return Table(
        table.title, columns, tuple(tuple(map(cells.from_json, row)) for row in table.rows), tuple(table.notes)
    )


def chain_json(chain: Chain, labels: Mapping[str, Sequence[int]]) -> str:
    """A chain: exact entries are text, and floats are numbers."""
    rows, columns, values = entries(chain.stored)
    probabilities = [_probability(item(values, k), chain.exact) for k in range(len(rows))]
    return _dump(
        kind="chain",
        states=[names.to_json(state) for state in chain.states],
        labels=labels,
        notes=[note for note in chain.notes if note != PRINTED_NOTE],
        transitions=list(zip(rows.tolist(), columns.tolist(), probabilities, strict=True)),
    )


def family_json(states: States, headings: Sequence[str], moves: Sequence[Sequence[Any]]) -> str:
    """A family, from `family_moves`."""
    listed = [(x, y, texts) for x, y, *texts in moves]
    return _dump(kind="family", states=list(map(names.to_json, states)), values=", ".join(headings), moves=listed)


def _probability(value: Any, exact: bool) -> Any:
    if exact and not is_sympy(value):
        return in_full(value)
    data = cells.to_json(value)
    if isinstance(data, str):
        raise InputError(f"a file cannot hold the entry {quote(value)}: formulas have + - * / ^, log, exp and sqrt")
    return data


def result_json(result: Result) -> str:
    """A result: the fields of `to_dict`, for scripts, and under "contents" the tables with the type of each cell."""
    tables = [
        {
            "title": table.title,
            "columns": list(table.columns),
            "latex": [_latex(column) for column in table.columns],
            "rows": [cells.to_json(tuple(row)) for row in table.rows],
            "notes": list(table.notes),
        }
        for table in result.tables()
    ]
    contents = {"summary": list(result.summary()), "tables": tables}
    return _dump(**(result.to_dict() | {"kind": "result", "contents": contents}))


def _latex(heading: str) -> str:
    """It tells the reader that the heading is notation, which is then typeset anew: no LaTeX is taken from a file."""
    is_notation = isinstance(heading, Text) and any(isinstance(part, Notation) for part in heading.parts)
    return cell(heading) if is_notation else getattr(heading, "latex", "")


def _dump(**fields: Any) -> str:
    """One field a line."""
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in ({"format": FORMAT} | fields).items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
