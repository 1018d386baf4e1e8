"""State names in files.

In JSON, text and numbers stand for themselves, a list is a tuple, and {"fraction": "1/3"} and {"set": [...]} are a
Fraction and a frozenset. In cells, names are text unless all of them are written in that JSON: so 0, 1, 2 are
integers, and 00, 01, 10 are text.
"""

import json
import math
import numbers
import re
import unicodedata
from collections.abc import Sequence
from typing import cast

import numpy as np

from evochain.files.text import Json
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.states import State
from trees.common.showing.tables import csv_text
from trees.common.wording.text import in_full, quote
from trees.numbers.numerals import parse_rational

MOST_DEPTH = 20

_PLAIN = re.compile(r"[^\W\d][\w .+()-]*(?<! )|0[01]+|[01]+")
_WHOLE = re.compile(r"-?[0-9]{1,15}(\.0+)?|[0-9]\.[0-9]{15,18}e\+0[0-9]")
_JSON_START = re.compile(r'-?[0-9]|[\[{"]')


def to_json(name: State, depth: int = 0) -> Json:
    """`name` as data for `json.dumps`."""
    if depth > MOST_DEPTH:
        raise TooLargeError(f"a state's name is nested more than {MOST_DEPTH} deep")
    if name is None or isinstance(name, str | bool) or (isinstance(name, float) and math.isfinite(name)):
        return name
    if isinstance(name, numbers.Integral) and abs(int(name)) < 10**100:
        return int(name)
    if isinstance(name, numbers.Rational):
        return {"fraction": in_full(name)}
    if isinstance(name, tuple):
        return [to_json(part, depth + 1) for part in name]
    if isinstance(name, frozenset):
        return {"set": [to_json(part, depth + 1) for part in sorted(name, key=in_full)]}
    raise InputError(
        f"a file cannot hold the name {quote(name)} of type {type(name).__name__}; "
        "it holds text, numbers, and tuples and frozensets of those"
    )


def from_json(data: Json, depth: int = 0) -> State:
    """The name that `to_json` wrote as `data`."""
    if depth > MOST_DEPTH:
        raise TooLargeError(f"a state's name is nested more than {MOST_DEPTH} deep")
    match data:
        case list():
            return tuple(from_json(part, depth + 1) for part in data)
        case {"fraction": str(text)}:
            return parse_rational(text)
        case {"set": list(parts)}:
            return frozenset(from_json(part, depth + 1) for part in parts)
        case dict():
            raise InputError(f"{quote(json.dumps(data))} is not the name of a state")
    return cast(State, data)


def from_cells(cells: Sequence[str]) -> list[State]:
    """The names in a row or a column of cells.

    >>> from_cells(["0", "1"]), from_cells(["00", "10"]), from_cells(['["a",1]', '"1"'])
    ([0, 1], ['00', '10'], [('a', 1), '1'])
    """
    texts = [csv_text(cell) for cell in cells]
    try:
        return [_decoded(text) for text in texts]
    except TooLargeError:
        raise
    except (ValueError, RecursionError):
        return list(texts)


def whole(cell: str) -> int | None:
    """The integer in `cell`, also where it was printed as a float.

    >>> whole("12"), whole("12.0"), whole("1.200000000000000000e+01"), whole("1.2")
    (12, 12, 12, None)
    """
    return int(float(cell)) if _WHOLE.fullmatch(cell) and float(cell).is_integer() else None


def _decoded(text: str) -> State:
    if text.isascii() and text.isdigit() and (text[0] != "0" or text == "0"):
        return int(text)
    if "e" in text and (number := whole(text)) is not None:
        return number
    if not _JSON_START.match(text):
        raise ValueError(text)
    name = from_json(json.loads(text))
    if isinstance(name, float) and repr(name) != text:
        raise ValueError(text)  # Otherwise 1.1 and 1.10 would be one state.
    return name


def are_numbered(states: Sequence[State]) -> bool:
    """Whether the names are the integers 0..n-1, which a file need not spell out."""
    return all(isinstance(state, int | np.integer) and state == k for k, state in enumerate(states))


def likeness(name: str) -> str:
    """What names share that differ only by a slip of typing."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def to_cells(names: Sequence[State], reserved: frozenset[str] = frozenset()) -> list[str]:
    """Cells that `from_cells` reads as `names`. Text that is in `reserved`, in any letter case, is put in quotes."""
    texts = [name for name in names if isinstance(name, str) and _is_plain(name) and name.casefold() not in reserved]
    if len(set(map(likeness, texts))) == len(names) and from_cells(texts) == texts:
        return texts
    cells = [json.dumps(to_json(name), separators=(",", ":")) for name in names]
    if from_cells(cells) != list(names):
        raise InputError("a CSV file cannot hold True, False or None as the name of a state; use .json")
    return cells


def _is_plain(name: str) -> bool:
    return _PLAIN.fullmatch(name) is not None and unicodedata.is_normalized("NFC", name)
