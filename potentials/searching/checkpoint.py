"""What a search has finished, kept in a JSON file so that it can resume.

The instances of a search come in a fixed order, so its state is one mark for each instance of a prefix, and the
shrunk form of some of the failures.
"""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from potentials.searching.conjectures import FAILS, HOLDS, SKIPPED
from potentials.searching.space import Instance, Space
from trees.common.atomic import write_atomically
from trees.common.errors import InputError
from trees.common.text import quote

KIND = "evochain search checkpoint"
FORMAT = 1
PAUSE = 0.5
"""The seconds between two writes, and so the most finished work that a kill can lose."""


class Checkpoint:
    """The `marks` and the `shrunk` failures of the search that `identity` describes. Without a path, in memory only.

    If `path` is a folder, or ends in a slash, the file in it is named after the search, so that searches can share it.
    """

    def __init__(self, path: str | os.PathLike[str] | None, identity: dict[str, Any], space: Space) -> None:
        self.path = None if path is None else Path(path)
        self.identity = identity
        self.marks: list[str] = []
        self.shrunk: dict[int, Instance] = {}
        if self.path and (self.path.is_dir() or os.fspath(path or "").endswith(os.sep)):
            self.path.mkdir(parents=True, exist_ok=True)
            self.path /= f"search-{_digest(json.dumps(identity, sort_keys=True))}.json"
        if self.path and self.path.exists():
            self._load(self.path, space)
        self.save()

    def save(self) -> None:
        """Write the file."""
        if self.path:
            state = {"search": self.identity, "marks": "".join(self.marks), "shrunk": self.shrunk}
            write_atomically(self.path, json.dumps({"kind": KIND, "format": FORMAT, **state}) + "\n")
        self._saved = time.monotonic()

    def add(self, mark: str) -> None:
        """Record the next instance's mark."""
        self.marks.append(mark)
        if time.monotonic() - self._saved > PAUSE:
            self.save()

    def _load(self, path: Path, space: Space) -> None:
        advice = "It is left as it is: name another file, or delete this one to start afresh"
        try:
            data = json.loads(path.read_bytes())
            if data["kind"] != KIND:
                raise ValueError
            version = data["format"]
            if version == FORMAT:
                changed = [key for key, value in self.identity.items() if data["search"][key] != value]
                self.marks = list(data["marks"])
                self.shrunk = {int(k): Instance(int(s), tuple(map(int, t))) for k, (s, t) in data["shrunk"].items()}
                if not changed and not self._is_sound(space):
                    raise ValueError
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
            raise InputError(f"{path} is not the checkpoint of a search, or is damaged. {advice}") from None
        if version != FORMAT:
            raise InputError(f"{path} has format {quote(version)}, and this version reads format {FORMAT}. {advice}")
        if changed:
            raise InputError(f"{path} is the checkpoint of a search with another {' and '.join(changed)}. {advice}")

    def _is_sound(self, space: Space) -> bool:
        return set(self.marks) <= {HOLDS, FAILS, SKIPPED} and all(map(space.holds, self.shrunk.values()))


def fingerprint(predicate: object) -> str:
    """A digest of a function's code and of the values and functions that it refers to, the same in every process.

    A name alone would let an edited predicate resume from the answers of the old one.
    """
    return _digest("\n".join(_parts(predicate, getattr(predicate, "__module__", None), set())))


def _parts(value: Any, home: str | None, seen: set[int]) -> Iterator[str]:
    inner: list[Any] = []
    if isinstance(value, FunctionType | type):
        yield value.__name__
        # Library code is known by its name. Only the predicate's own module is followed.
        if id(value) not in seen and (not seen or value.__module__ == home):
            seen.add(id(value))
            inner = _members(value)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names}"
        inner = list(value.co_consts)
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, partial):
        inner = [value.func, value.args, value.keywords]
        home = getattr(value.func, "__module__", home)
    elif isinstance(value, MethodType):
        inner = [value.__func__, value.__self__]
    elif hasattr(value, "__wrapped__"):
        inner = [value.__wrapped__]
    else:
        yield _data_digest(value)
        inner = [type(value)] if callable(value) else []
    for part in inner:
        yield from _parts(part, home, seen)


def _members(value: FunctionType | type) -> list[Any]:
    if isinstance(value, type):
        return [member for member in vars(value).values() if isinstance(member, FunctionType)]
    used = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
    closure = [cell.cell_contents for cell in value.__closure__ or ()]
    return [value.__code__, *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values(), *closure, *used]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _data_digest(value: object) -> str:
    import pickle

    import joblib

    try:
        return str(joblib.hash(sorted(map(repr, value)) if isinstance(value, frozenset) else value))
    except (pickle.PicklingError, TypeError, AttributeError):
        # What cannot be digested cannot be shown to be unchanged, so this matches no other run.
        return os.urandom(8).hex()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
