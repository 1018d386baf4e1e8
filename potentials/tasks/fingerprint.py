"""Telling whether a predicate has changed, so that an edited one does not resume from the answers of the old one."""

import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

from trees.common.machine.bytecode import names_used


def fingerprint(predicate: object) -> str:
    """A digest of a function's code and of the values and functions that it refers to, the same in every process.

    Functions of the predicate's own module are followed. Any other module counts by the contents of its file.
    """
    target = predicate.func if isinstance(predicate, partial) else predicate
    return digest("\n".join(_parts(predicate, getattr(target, "__module__", None), set())).encode())


def digest(data: bytes) -> str:
    """A short name for `data`."""
    return hashlib.sha256(data).hexdigest()[:16]


def _parts(value: object, home: str | None, seen: set[int]) -> Iterator[str]:
    if isinstance(value, FunctionType | type | list | dict):
        if id(value) in seen:
            return
        seen.add(id(value))
    text, inner = _contents(value, home)
    yield text
    for part in inner:
        yield from _parts(part, home, seen)


def _contents(value: object, home: str | None) -> tuple[str, list[object]]:
    """What `value` is by itself, and the things that it refers to."""
    match value:
        case FunctionType() | type() if value.__module__ != home:
            return value.__name__, [sys.modules.get(value.__module__)]
        case FunctionType():
            used = [value.__globals__[name] for name in names_used(value.__code__) if name in value.__globals__]
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            return value.__name__, [value.__code__, value.__defaults__, value.__kwdefaults__, *closure, *used]
        case type():
            members = [item for name, item in vars(value).items() if name == "__call__" or not name.startswith("__")]
            return value.__name__, members
        case CodeType():
            return f"{value.co_code.hex()} {value.co_names}", list(value.co_consts)
        case ModuleType():
            file = Path(getattr(value, "__file__", None) or "")
            return digest(file.read_bytes()) if file.is_file() else value.__name__, []
        case partial():
            return "partial", [value.func, value.args, value.keywords]
        case MethodType():
            return "method", [value.__func__, value.__self__]
        case list() | tuple() | dict():
            return f"{type(value).__name__} {len(value)}", list(value.items() if isinstance(value, dict) else value)
        case _ if hasattr(value, "__wrapped__"):
            return "wrapper", [value.__wrapped__]
    return _data_digest(value), [type(value)] if type(value).__module__ == home else []


def _data_digest(value: object) -> str:
    import joblib

    try:
        return str(joblib.hash(sorted(map(repr, value)) if isinstance(value, frozenset) else value))
    except (pickle.PicklingError, TypeError, AttributeError):
        # What cannot be digested cannot be shown to be unchanged, so this matches no other run.
        return os.urandom(8).hex()
