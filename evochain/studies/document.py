"""The TOML of a study, and the kinds of value that all studies share. A decimal stays text, and so stays exact."""

import numbers
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

import tomli_w
from pydantic import BeforeValidator, PlainValidator

from evochain.files.schema import S, Schema, keys_of, require_format, validated
from evochain.files.text import MEGABYTE, read_text
from trees.common.errors import InputError, TooLargeError, located
from trees.common.wording.sentences import Text
from trees.common.wording.text import in_full, quote
from trees.common.wording.values import Number, is_sympy
from trees.numbers.floats import Rounding
from trees.numbers.scalars import as_integer, as_number, public

T = TypeVar("T")

MOST_BYTES = 2 * MEGABYTE
MOST_DEPTH = 20

_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{MOST_DEPTH}}}""")
_POSITION = re.compile(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)")


def _number(value: T) -> T:
    if isinstance(value, bool) or not (isinstance(value, str | numbers.Real | Decimal) or is_sympy(value)):
        raise ValueError("must be a number")
    return value


def _numbers(value: T) -> T:
    for each in value if isinstance(value, list | tuple) else [value]:
        _number(each)
    return value


def _whole(value: object) -> int:
    try:
        return as_integer(_number(value), "", 0)
    except InputError:
        raise ValueError("must be a whole number") from None


def _flag(value: T) -> T | bool:
    return {"true": True, "false": False}.get(value.lower(), value) if isinstance(value, str) else value


def word(value: T) -> T | str:
    """One of our fixed words as it is spelled inside.

    >>> word(" One Point")
    'one-point'
    """
    return "-".join(re.split(r"[\s_-]+", value.strip().lower())) if isinstance(value, str) else value


if TYPE_CHECKING:
    Numeral: TypeAlias = Number
else:
    Numeral = Annotated[object, PlainValidator(_number)]  # pydantic would load sympy to look at `Number`.
"""An integer, a decimal, or text such as "1/3" or "2*log(3)". The model checks its range."""

if TYPE_CHECKING:
    Numerals: TypeAlias = Number | list[Number]
else:
    Numerals = Annotated[object, PlainValidator(_numbers)]
"""One `Numeral`, or a list of them."""

Whole = Annotated[int, PlainValidator(_whole)]
Flag = Annotated[bool, BeforeValidator(_flag)]
Word = Annotated[str, BeforeValidator(word)]


class StudySchema(Schema):
    """The keys of every study."""

    format: object
    model: str
    title: str = ""


@dataclass(frozen=True)
class Document:
    """The keys of a study file, and those that the caller puts in their place."""

    path: Path
    text: str
    data: dict[str, object]
    overrides: Mapping[str, object]
    opened: list[Path] = field(default_factory=list)
    """The files beside the study that have been read."""

    @classmethod
    def read(cls, path: Path, overrides: Mapping[str, object]) -> "Document":
        """The file at `path`."""
        return cls.parse(path, read_text(path, MOST_BYTES), overrides)

    @classmethod
    def parse(cls, path: Path, text: str, overrides: Mapping[str, object]) -> "Document":
        """The file at `path` if it held `text`."""
        data = lower_keys(_parse(text))
        require_format(data)
        return cls(path, text, data, overrides)

    def changed(self, overrides: Mapping[str, object]) -> "Document":
        """With more keys replaced."""
        return replace(self, overrides={**self.overrides, **overrides}, opened=[])

    def keys(self, schema: type[S], kind: str) -> S:
        """The checked keys of a study of this `kind`. Its table [sweep] is no part of the model."""
        known = keys_of(schema)
        data = {key: value for key, value in self.data.items() if key != "sweep"}
        for key in self.overrides:
            if key not in known:
                raise InputError(f"{key.replace('_', '-')} does not apply to {kind}")
        for name, table in self.data.items():
            if isinstance(table, dict) and name in known:
                own = {"length", "gap", "visibility", *(("k", "seed") if "problem" in table else ())}
                if misplaced := [key for key in table if key in known and key not in own]:
                    key = misplaced[0]
                    raise InputError(f"{self.place(key)}{key} stands inside [{name}]; move it above the first table")
        return validated(schema, data | dict(self.overrides), self.place)

    def table(self, schema: type[S], name: str, table: Mapping[str, object]) -> S:
        """The checked keys of the table `name`."""
        return validated(schema, lower_keys(table), lambda key: f"{self.place(key)}in [{name}], ")

    def place(self, key: str) -> str:
        """The beginning of a message about `key`: its line, if it stands on one line only."""
        spelled = re.escape(key).replace("_", "[_-]")
        found = list(re.finditer(rf"""(?im)^[ \t]*+\[*["']?{spelled}["']?[ \t]*[=\]]""", self.text))
        if key in self.overrides or len(found) != 1:
            return ""
        return f"line {self.text.count(chr(10), 0, found[0].start()) + 1}: "

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        """Put the line of `key` in front of any refusal."""
        try:
            yield
        except InputError as error:
            error.args = (Text(self.place(key), error.message),)
            raise

    @contextmanager
    def beside(self, name: object) -> Iterator[Path]:
        """The file `name` in the study's folder. A refusal names it."""
        if not isinstance(name, str) or "\0" in name:
            raise InputError(f"{self.place('file')}file must be a name in quotes, not {quote(name)}")
        self.opened.append(self.path.parent / name)
        with located(name):
            yield self.opened[-1]


def lower_keys(table: Mapping[str, object]) -> dict[str, object]:
    """`table` with keys such as Crossover-Rate spelled crossover_rate."""
    lowered: dict[str, object] = {}
    for key, value in table.items():
        if (spelled := key.lower().replace("-", "_")) in lowered:
            raise InputError(f"the key {quote(spelled)} is given twice")
        lowered[spelled] = value
    return lowered


def _parse(text: str) -> dict[str, object]:
    too_deep = TooLargeError(f"keys or lists are nested more than {MOST_DEPTH} deep")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        data = tomllib.loads(text, parse_float=lambda decimal: decimal.replace("_", ""))
    except tomllib.TOMLDecodeError as error:
        raise InputError(_explain(str(error), text)) from None
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise TooLargeError("an integer has thousands of digits; put it in quotes") from None
    level: list[Any] = [data]
    for _ in range(MOST_DEPTH):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    if level:
        raise too_deep
    return data


def _explain(message: str, text: str) -> str:
    """The parser's message, with the line and the likely cause."""
    match = _POSITION.fullmatch(message)
    lines = text.rstrip("\n").split("\n")
    number = min(int(match[2]), len(lines)) if match and match[2] else len(lines)
    cause, line = match[1] if match else message, lines[number - 1].partition("  #")[0].strip(" \t")
    if re.search("overwrite|twice|Duplicate", cause):
        advice = "this key is given more than once"
    elif odd := re.search("[\xa0\u2018\u2019\u201c\u201d\u2212]", line):
        advice = f"retype the typographic character U+{ord(odd[0]):04X} as a plain space, quote or minus"
    elif re.fullmatch(r"[^=]*=\s*(#.*)?", line):
        advice = "the key has no value"
    elif re.match("Invalid statement|Expected '='", cause):
        advice = "not valid TOML: a line is a # comment, a [table], or key = value with a key in Latin letters"
    else:
        advice = f'not valid TOML ({cause}). Words and fractions need quotes, as in "1/3", and decimals a point: 0.5'
    return f"line {number}, {quote(line)}: {advice}"


def as_toml(keys: Mapping[str, object]) -> str:
    """The text of a study with these keys. Numbers keep every digit."""
    return tomli_w.dumps({key: _toml_value(value) for key, value in keys.items()})


def _toml_value(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(key): _toml_value(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_toml_value, value))
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # A file's name may hold what is no character.
    return value if isinstance(value, bool) else toml_number(value)


def toml_number(value: object) -> int | str:
    """A short integer as it is, and any other number as text. A float is the short number that it means.

    >>> toml_number(16.0), toml_number(0.1)
    (16, '1/10')
    """
    number = public(as_number(value, "a value of the study"))
    short = Rounding(subtracted=False).short(number) if isinstance(number, float) else None
    text = in_full(short if short is not None and float(short) == number else number)
    return int(text) if re.fullmatch("-?[0-9]{1,18}", text) else text
