"""Matrix Market files. Names, labels and fractions have no place in the format, so they stand in comments."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from evochain.files import names
from evochain.files.entries import (
    Column,
    Entries,
    Meaning,
    numbered_states,
    read_triples,
    require_count,
    require_range,
    whole_number,
)
from evochain.files.interpretation import Model, Reading, from_entries
from evochain.files.numerals import Decimals, read_float
from evochain.files.saved import SavedResult
from evochain.files.text import Json, parse_json, read_text, words_by_line
from evochain.files.writing import Files, Saving, label_positions, numeric_moves
from markov.continuous import AnyChain
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError, located
from trees.common.showing.results import Result
from trees.common.showing.states import State, States
from trees.common.showing.tables import Table
from trees.common.wording.text import quote
from trees.common.wording.values import is_sympy
from trees.numbers.numerals import parse_rational

_BANNER = re.compile(
    r"\s*%%?MatrixMarket[ \t]+matrix[ \t]+(coordinate|array)[ \t]+"
    r"(real|double|integer|unsigned-integer|pattern)[ \t]+(general|symmetric)\b",
    re.IGNORECASE,
)
_HUGE = re.compile(r"^([-+]?)1(\.[0-9]*)?[eE]\+?308$")
"""How R's writeMM and SuiteSparse spell infinity."""
_OUR_COMMENT = re.compile(r"^% evochain (state|label|exact|result|entries) (.*)$", re.MULTILINE)


def read(path: Path, reading: Reading) -> Model | SavedResult:
    """The model whose states 0..n-1 are the rows 1..n, or a vector that `write` wrote."""
    text = read_text(path)
    comments = _OUR_COMMENT.findall(text)
    if comments and comments[0][0] == "result":
        return _vector(text, comments)
    return from_entries(_matrix(text, comments), reading)


def _matrix(text: str, comments: Sequence[tuple[str, str]]) -> Entries:
    banner = _BANNER.match(text)
    if banner is None:
        raise InputError(
            "line 1: expected '%%MatrixMarket matrix', then coordinate or array, then real, integer or pattern, "
            f"then general or symmetric; not {quote(text.partition(chr(10))[0])}"
        )
    layout, field, symmetry = (word.lower() for word in banner.groups())
    lines = words_by_line(text, "%")
    top, header = next(lines, (2, []))
    sizes = [whole_number(word, top, "a size") for word in header]
    if len(sizes) != (2 if layout == "array" else 3):
        raise InputError(f"line {top}: expected the numbers of rows, columns{'' if layout == 'array' else ', entries'}")
    if sizes[0] != sizes[1]:
        raise InputError(f"line {top}: the matrix is {sizes[0]:,} by {sizes[1]:,}, not square")
    if layout == "array":
        triples, values = _array(lines, sizes[0], symmetry == "symmetric", top)
    else:
        triples, values = read_triples(lines, (2,) if field == "pattern" else (3,))
        require_count(len(triples), sizes[2], top)
        require_range(triples, 1, sizes[0])
    values = Column(values.codes, [_HUGE.sub(r"\1inf", text) for text in values.texts])
    if symmetry == "symmetric":
        mirrored = triples[:, 1] != triples[:, 2]
        values = Column(np.concatenate([values.codes, values.codes[mirrored]]), values.texts)
        triples = np.concatenate([triples, triples[mirrored][:, [0, 2, 1]]])
    numbers, rows, columns = triples.T
    states = numbered_states(sizes[0], len(triples))
    entries = Entries(
        states, rows - 1, columns - 1, values, numbers, additive=symmetry == "general", only_decimals=True
    )
    with located("the comments that begin with '% evochain'"):
        return _with_comments(entries, comments)


def _array(lines: Iterator[tuple[int, list[str]]], count: int, symmetric: bool, top: int) -> tuple[Indices, Column]:
    """The entries of a full matrix, which is written column by column."""
    found = [(line, word) for line, words in lines for word in words]
    require_count(len(found), count * (count + 1) // 2 if symmetric else count * count, top)
    columns, rows = np.triu_indices(count) if symmetric else np.divmod(np.arange(count * count), max(count, 1))
    numbers = np.array([line for line, _ in found], dtype=np.int64)
    return np.column_stack([numbers, rows + 1, columns + 1]), Column.of(word for _, word in found)


def _with_comments(entries: Entries, comments: Sequence[tuple[str, str]]) -> Entries:
    given = [names.from_json(parse_json(text)) for kind, text in comments if kind == "state"]
    states = States.named(given, len(entries.states)) if given else entries.states
    labels: dict[str, list[State]] = {}
    for text in (text for kind, text in comments if kind == "label"):
        match parse_json(text):
            case [str(name), *members]:
                labels.setdefault(name, []).extend(map(names.from_json, members))
            case _:
                raise InputError(f"{quote(text)} is not a label followed by states")
    meaning: Meaning | None = "rates" if any(kind == "entries" and "rates" in text for kind, text in comments) else None
    entries = replace(entries, states=states, labels=labels, meaning=meaning, is_ours=bool(comments))
    return entries.with_exact(_exact(comments))


def _exact(comments: Sequence[tuple[str, str]]) -> dict[str, str]:
    """The fraction that each rounded decimal stands for."""
    pairs = (text.strip().partition(" ") for kind, text in comments if kind == "exact")
    return {decimal: fraction for decimal, _, fraction in pairs}


def write(thing: Result, saving: Saving) -> Files:
    """A chain, or a result by state as one column. A comment names one state, as lines must be short."""
    decimals = Decimals()
    if isinstance(thing, AnyChain):
        layout, count, written = "coordinate", len(thing.states), list(map(names.to_json, thing.states))
        comments = [] if names.are_numbered(thing.states) else [_comment("state", name) for name in written]
        if thing.continuous:
            comments.insert(0, _comment("entries", "rates"))
        for label, members in label_positions(thing).items():
            comments += [_comment("label", [label, written[x]]) for x in members] or [_comment("label", [label])]
        values = [f"{x + 1} {y + 1} {text}" for x, y, text in numeric_moves(thing, decimals)]
        sizes = f"{count} {count} {len(values)}"
    else:
        layout, table = "array", thing.tables()[0]
        if any(is_sympy(value) for _, value in table.rows):
            raise InputError("this format cannot hold formulas; use .json")
        comments = [_comment("result", table.columns), *(_comment("state", names.to_json(x)) for x, _ in table.rows)]
        values = [decimals(value) for _, value in table.rows]
        sizes = f"{len(values)} 1"
    comments += [f"% evochain exact {decimal} {fraction}" for decimal, fraction in decimals.exact.items()]
    return {saving.path: "\n".join([f"%%MatrixMarket matrix {layout} real general", *comments, sizes, *values, ""])}


def _comment(kind: str, data: Json) -> str:
    return f"% evochain {kind} {json.dumps(data)}"


def _vector(text: str, comments: Sequence[tuple[str, str]]) -> SavedResult:
    headings, *states = (names.from_json(parse_json(data)) for kind, data in comments if kind != "exact")
    exact = _exact(comments)
    texts = [exact.get(word, word) for _, words in words_by_line(text, "%") for word in words][2:]
    if len(texts) != len(states) or not (isinstance(headings, tuple) and len(headings) == 2):
        raise InputError("a saved result needs two headings, and one value for each state that its comments name")
    values = [read_float(text) if "e" in text or text == "inf" else parse_rational(text) for text in texts]
    return SavedResult([Table("", tuple(map(str, headings)), tuple(zip(states, values, strict=True)))])
