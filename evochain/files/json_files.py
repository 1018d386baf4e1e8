"""Chains, families and results as JSON, the one format that holds all of each."""

from __future__ import annotations

import json
import math
import numbers
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import numpy as np
from pydantic import Field

from evochain.files import names
from evochain.files.entries import Column, Entries, Meaning
from evochain.files.families import ground_text
from evochain.files.interpretation import Model, Reading, from_entries
from evochain.files.numerals import FLOAT, float_text, read_float
from evochain.files.saved import SavedResult
from evochain.files.schema import FORMAT, Schema, require_format, validated
from evochain.files.text import Json, parse_json, read_text
from evochain.files.writing import Files, Saving, chain_moves, family_moves, is_listed, label_positions
from markov import Chain, ContinuousChain
from markov.continuous import AnyChain
from markov.inputs.matrices import read_entries
from markov.inputs.rates import checked_rates
from markov.inputs.stochastic import PRINTED_NOTE, Checked, checked
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, located
from trees.common.showing.latex import cell
from trees.common.showing.results import Result
from trees.common.showing.states import State, States
from trees.common.showing.tables import Table
from trees.common.wording.sentences import Notation, Text
from trees.common.wording.text import in_full, quote
from trees.common.wording.values import Value, is_mpf, is_rational, is_sympy

if TYPE_CHECKING:
    import sympy

_ASSUMPTIONS = ("positive", "nonnegative", "integer", "real")
_CONTINUOUS = "continuous chain"
_Position = Annotated[int, Field(ge=0, lt=2**62)]


class _ChainDocument(Schema):
    format: object
    kind: str
    states: list[Any]
    transitions: list[Annotated[tuple[_Position, _Position, Any], Field(strict=False)]]
    labels: dict[str, list[_Position]] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)


class _FamilyDocument(Schema):
    format: object
    kind: str
    states: list[Any]
    values: Literal["probability", "rate", "cost", "cost, prefactor", "cost, rate prefactor"]
    moves: list[Annotated[tuple[_Position, _Position, list[str]], Field(strict=False)]]
    ground: str | None = None


class _Table(Schema):
    title: str
    columns: Annotated[list[str], Field(min_length=1)]
    latex: list[str]
    rows: list[list[Any]]
    notes: list[str]


class _Contents(Schema):
    summary: list[str]
    tables: list[_Table]


def read(path: Path, reading: Reading) -> Model | SavedResult:
    """The chain, the family or the result in a .json file."""
    data = parse_json(read_text(path))
    if not isinstance(data, dict):
        raise InputError("this JSON was not written by evochain.save; give a matrix as CSV")
    require_format(data)
    if data.get("kind") not in ("chain", _CONTINUOUS, "family", "result"):
        kinds = f"'chain', '{_CONTINUOUS}', 'family' or 'result'"
        raise InputError(f"'kind' must be {kinds}, not {quote(data.get('kind'))}")
    if data["kind"] == "result":
        return _result(data)
    if data["kind"] == "family":
        return _family(validated(_FamilyDocument, data), reading)
    return _chain(validated(_ChainDocument, data), reading)


def _places(given: list[Json], moves: Sequence[tuple[int, int, Json]], *others: int) -> tuple[States, Indices, Indices]:
    """The states, and the two ends of each move. `others` are further positions to be checked."""
    states = States.named([names.from_json(name) for name in given], len(given))
    rows, columns = (np.array([move[end] for move in moves], dtype=np.int64) for end in (0, 1))
    last = max(rows.max(initial=0), columns.max(initial=0), *others)
    if last >= len(states):
        raise InputError(f"the position {last} is used, but there are {len(states):,} states, counted from 0")
    return states, rows, columns


def _family(document: _FamilyDocument, reading: Reading) -> Model:
    width = len(document.values.split(","))
    if any(len(texts) != width for _, _, texts in document.moves):
        raise InputError(f"each move needs these values and no others: {document.values}")
    values, *prefactors = (Column.of(move[2][k] for move in document.moves) for k in range(width))
    meanings: dict[str, Meaning] = {"probability": "probabilities", "rate": "rates"}
    states, rows, columns = _places(document.states, document.moves)
    entries = Entries(
        states,
        rows,
        columns,
        values,
        meaning=meanings.get(document.values, "costs"),
        prefactors=prefactors[0] if prefactors else None,
        rate_prefactors=document.values == "cost, rate prefactor",
        ground=document.ground,
    )
    return from_entries(entries, reading)


def _chain(document: _ChainDocument, reading: Reading) -> AnyChain:
    labelled = (max(members, default=0) for members in document.labels.values())
    states, rows, columns = _places(document.states, document.transitions, *labelled)
    labels = {name: [states[position] for position in members] for name, members in document.labels.items()}
    values = [entry[2] for entry in document.transitions]
    meaning = reading.settle("rates" if document.kind == _CONTINUOUS else "probabilities")
    kind = ContinuousChain if meaning == "rates" else Chain
    found = Entries(states, rows, columns, Column.of(map(_text, values)), None, meaning, labels=labels)
    if any(isinstance(value, dict) and "formula" in value for value in values):
        found.refuse_repeats()
        noun: Literal["rates", "probabilities"] = "rates" if meaning == "rates" else "probabilities"
        intake = read_entries(states, rows, columns, [_from_json(value) for value in values], noun)
        matrix, _, _ = checked_rates(intake) if meaning == "rates" else checked(intake, reading.normalize)
        return kind.from_stored(matrix, states, labels, document.notes)
    chain = from_entries(found, reading)
    if not isinstance(chain, AnyChain):
        raise InputError("the entries of a chain cannot hold eps or beta; the kind of a family is 'family'")
    notes = document.notes or [note for note in chain.notes if note != PRINTED_NOTE]
    return kind.from_checked(Checked(chain.stored, tuple(notes), chain.rounding), states, labels)


def _text(value: Json) -> str:
    match value:
        case float():
            return float_text(value)
        case {"float": str(text)}:
            return text
    return value if isinstance(value, str) else json.dumps(value)


def _result(data: Mapping[str, Json]) -> SavedResult:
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
    return Table(table.title, columns, tuple(tuple(map(_from_json, row)) for row in table.rows), tuple(table.notes))


def write(thing: Result, saving: Saving) -> Files:
    """In a chain, exact entries are text, and floats are numbers."""
    if isinstance(thing, AnyChain):
        text = _dump(
            kind=_CONTINUOUS if thing.continuous else "chain",
            states=list(map(names.to_json, thing.states)),
            labels=label_positions(thing),
            notes=[note for note in thing.notes if note != PRINTED_NOTE],
            transitions=chain_moves(thing, _probability),
        )
    elif is_listed(thing):
        headings, moves = family_moves(thing)
        fields: dict[str, Json] = {"states": list(map(names.to_json, thing.states)), "values": ", ".join(headings)}
        if ground := ground_text(thing):
            fields["ground"] = ground
        text = _dump(kind="family", **fields, moves=moves)
    else:
        text = result_json(thing)
    return {saving.path: text}


def _probability(value: Value) -> Json:
    if isinstance(value, float):
        return value
    if is_rational(value) and not is_sympy(value):
        return in_full(value)
    data = _to_json(value)
    if isinstance(data, str):
        raise InputError(f"a file cannot hold the entry {quote(value)}: formulas have + - * / ^, log, exp and sqrt")
    return data


def result_json(result: Result) -> str:
    """A result: the fields of `to_dict`, for scripts, and under "contents" the tables with the type of each cell."""
    tables: list[Json] = [
        {
            "title": table.title,
            "columns": list(table.columns),
            "latex": [_latex(column) for column in table.columns],
            "rows": [_to_json(tuple(row)) for row in table.rows],
            "notes": list(table.notes),
        }
        for table in result.tables()
    ]
    contents: Json = {"summary": list(result.summary()), "tables": tables}
    return _dump(**(result.to_dict() | {"kind": "result", "contents": contents}))


def _latex(heading: str) -> str:
    """It tells the reader that the heading is notation, which is then typeset anew: no LaTeX is taken from a file."""
    is_notation = isinstance(heading, Text) and any(isinstance(part, Notation) for part in heading.parts)
    return cell(heading) if is_notation else ""


def _dump(**fields: Json) -> str:
    """One field a line."""
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in ({"format": FORMAT} | fields).items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _to_json(value: object) -> Json:
    """As `names.to_json`, and also {"float" | "decimal" | "formula": text}. Any other object becomes its text."""
    if is_sympy(value) and not is_rational(value):
        return _formula(value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(float(value))}
    if is_mpf(value):
        return {"float": float_text(value)}
    if isinstance(value, Decimal):
        return {"decimal": str(value).lower()}
    if isinstance(value, tuple | list):
        return [_to_json(part) for part in value]
    if value is None or isinstance(value, str | float | numbers.Rational | frozenset):
        return names.to_json(cast(State, value))
    return in_full(value)


def _from_json(data: Json, depth: int = 0) -> Value | Decimal | State:
    """The value that `_to_json` wrote as `data`."""
    match data:
        case {"float": str(text)}:
            return read_float(text)
        case {"decimal": str(text)} if FLOAT.fullmatch(text):
            return Decimal(text)
        case {"formula": str(text), "symbols": dict(symbols)}:
            import sympy

            from trees.numbers.expressions import parse_expression

            known = {
                name: sympy.Symbol(name, **{word: True for word in _ASSUMPTIONS if word in str(assumed).split()})
                for name, assumed in symbols.items()
            }
            return parse_expression(text, {"E": sympy.E} | known)
        case list() if depth < names.MOST_DEPTH:
            return tuple(_from_json(part, depth + 1) for part in data)
    return names.from_json(data, depth)


def _formula(value: sympy.Expr) -> Json:
    """The formula if the reader of formulas gives it back, and else its text."""
    symbols = {
        str(symbol): " ".join(word for word in _ASSUMPTIONS if symbol.assumptions0.get(word))
        for symbol in sorted(value.free_symbols, key=str)
    }
    data: Json = {"formula": in_full(value), "symbols": symbols}
    try:
        same = _from_json(data) - value
    except (InputError, TypeError):
        return in_full(value)
    return data if same == 0 or same.cancel() == 0 else in_full(value)
