"""The text of a file, within a limit of size, as lines of words or as JSON."""

import gzip
import io
import json
import os
import stat
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from trees.common.errors import InputError, TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.wording.text import quote

PathLike: TypeAlias = str | os.PathLike[str]
Json: TypeAlias = bool | int | float | str | Sequence["Json"] | Mapping[str, "Json"] | None

MEGABYTE = 10**6
MOST_BYTES = 200 * MEGABYTE
_MEMORY_PER_BYTE = 40  # A short cell such as "12," becomes a Python string in a list.


def file_size(path: Path) -> int:
    """The bytes in an ordinary file."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    if not stat.S_ISREG(status.st_mode):
        raise InputError("this is a folder or a device, not a file")
    return status.st_size


def read_text(path: Path, most: int = MOST_BYTES) -> str:
    """The UTF-8 text of a file of at most `most` bytes, with every line ending as "\\n". A .gz file is unpacked."""
    size = file_size(path)
    if size > most:
        raise TooLargeError(f"the file has {size / MEGABYTE:,.1f} MB, and the limit is {most / MEGABYTE:,.0f} MB")
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(most + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"this is not a sound .gz file ({quote(str(error), 100)})") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    if len(data) > most:
        raise TooLargeError(f"the file unpacks to more than the limit of {most / MEGABYTE:,.0f} MB")
    if len(data) > MEGABYTE:
        require_memory(len(data) * _MEMORY_PER_BYTE, "reading the file", "The .npz format needs less.")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: this is not UTF-8 text; save the file as UTF-8 (CSV UTF-8 in Excel)") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"line {line}: this holds a NUL character; save the file as plain UTF-8 text")
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text


def words_by_line(text: str, comment: str) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that is neither blank nor a comment."""
    for number, line in enumerate(text.split("\n"), 1):
        words = line.split()
        if words and not words[0].startswith(comment):
            yield number, words


def parse_json(text: str) -> Json:
    """The data in JSON text, in which no object may repeat a key."""
    try:
        data: Json = json.loads(text, object_pairs_hook=_distinct)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: this is not JSON ({error.msg})") from None
    except RecursionError:
        raise TooLargeError("the JSON is nested too deep") from None
    except InputError:
        raise
    except ValueError:
        raise TooLargeError("an integer has thousands of digits; put it in quotes") from None
    return data


def _distinct(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    data = dict(pairs)
    if len(data) < len(pairs):
        raise InputError(f"the key {quote(Counter(key for key, _ in pairs).most_common(1)[0][0])} is given twice")
    return data
