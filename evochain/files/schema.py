"""The format version of studies and JSON files, and pydantic's findings as one plain message."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from trees.common.errors import InputError
from trees.common.wording.text import listing, quote

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

FORMAT = 1

_SPELLED_ELSEWHERE = {
    "lambda": ("lam",),
    "length": ("l", "bits"),
    "population": ("m", "n", "size", "pop_size"),
    "mu": ("mutation", "mutation_rate"),
    "samples": ("n", "population"),
    "elite": ("n_b", "nb"),
    "smoothing": ("rho",),
    "evaporation": ("rho",),
}
"""Keys as the papers and other programs call them, which likeness of spelling would not find."""


class Schema(BaseModel):
    """Keys with their types. No other key is allowed, and nothing is converted."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


S = TypeVar("S", bound=Schema)


def require_format(data: Mapping[str, object]) -> None:
    """Refuse a file that has no format version, or one that this release does not know."""
    if "format" not in data:
        raise InputError(f"the key 'format' is missing; begin the file with format = {FORMAT}")
    version = str(data["format"]).removesuffix(".0")
    if version.isdecimal() and (len(version), version) > (1, str(FORMAT)):
        raise InputError(
            f"the file has format {quote(data['format'])}, and this release reads format {FORMAT}: upgrade evochain"
        )
    if version != str(FORMAT):
        raise InputError(f"the format must be {FORMAT}, not {quote(data['format'])}")


def keys_of(schema: type[Schema]) -> list[str]:
    """The keys as a file spells them."""
    return [field.alias or name for name, field in schema.model_fields.items()]


def validated(schema: type[S], data: object, place: Callable[[str], str] = lambda key: "") -> S:
    """`data` as `schema`. `place(key)` begins a message about that key."""
    try:
        return schema.model_validate(data)
    except ValidationError as failure:
        # A misspelt key also leaves one missing, and the spelling is the cause.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        key = str(error["loc"][0]) if error["loc"] else ""
        raise InputError(place(key) + _explain(error, keys_of(schema))) from None


def _hint(unknown: str, keys: Sequence[str]) -> str:
    if "model" in keys and (unknown in ("default", "file", "problem") or unknown.isdigit()):
        return "it belongs below the heading of a table, such as [log_fitness] or [cost]"
    close = [key for key in keys if unknown in _SPELLED_ELSEWHERE.get(key, ())]
    close = close or difflib.get_close_matches(unknown, keys, 1)
    return f"did you mean '{close[0]}'?" if close else f"the keys are {listing(keys, len(keys))}"


def _explain(error: "ErrorDetails", keys: Sequence[str]) -> str:
    key = quote(".".join(map(str, error["loc"])))
    if error["type"] == "missing":
        return f"the key {key} is missing"
    if error["type"] == "extra_forbidden":
        return f"unknown key {key}" + (f"; {_hint(str(error['loc'][0]), keys)}" if len(error["loc"]) == 1 else "")
    cause = error["msg"].removeprefix("Value error, ").replace("Input should", "must").replace("a valid ", "a ")
    cause = cause.replace("a integer", "an integer").replace("dictionary", "table").partition(" or instance of")[0]
    return f"{key if error['loc'] else 'this'} {cause}, not {quote(error['input'])}"
