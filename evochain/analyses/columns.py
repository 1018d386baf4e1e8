"""The single values in the JSON form of an answer, each named by its path, as in "start.mean_time".

A list of records is indexed by their states, as in "law.rain.probability", and any other list by position.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from trees.common.errors import InputError
from trees.common.showing.tables import ExactText
from trees.common.wording.sentences import say
from trees.common.wording.text import in_full, listing, quote

Leaf: TypeAlias = bool | int | float | str | None

_UNLISTED = {"summary", "title", "notes", "exact", "unique", "parameters", "seed", "steps", "runs", "confidence"}
_DEEPEST_NUMBER, _DEEPEST_TRUTH = 3, 2
_FEW_RECORDS = 12
_IGNORED = re.compile(r"""[\s()\[\]'"]""")
_BEYOND_FLOATS = re.compile(r"-?(inf|[0-9](\.[0-9]+)?e[-+][0-9]{3,15})")


def is_beyond_floats(leaf: Leaf) -> bool:
    """Whether it is the text that JSON has for inf, or for a float outside the range of doubles."""
    return isinstance(leaf, str) and bool(_BEYOND_FLOATS.fullmatch(leaf))


def usual_columns(data: Mapping[str, object]) -> dict[str, Leaf]:
    """The numbers and truth values outside lists, and the stable states. Failing those, the numbers of a few states."""
    found = dict(_leaves(data, (), lists=False))
    if "stable" in data:
        found["stable"] = _leaf(data["stable"])
    found = found or dict(_leaves(data, (), lists=True))
    if not found:
        example = next((f"{name}.STATE.FIELD" for name, node in data.items() if _is_records(node)), "FIELD")
        raise InputError(f"this answer has no single numbers: name the values, as in {example}")
    return found


def chosen_columns(data: Mapping[str, object], paths: Sequence[str]) -> dict[str, Leaf]:
    """The value at each path, and None where the answer has none. It must have one of them."""
    nodes = {path: list(_at(data, _IGNORED.sub("", path))) for path in paths}
    if not any(nodes.values()):
        usual = [path for path, _ in _leaves(data, (), lists=False)] or [name for name in data if name not in _UNLISTED]
        raise InputError(f"the answer has no value {quote(paths[0])}; it has {listing(usual, 12)}")
    found: dict[str, Leaf] = {}
    for path, matches in nodes.items():
        node = matches[0] if matches else None
        inner = dict(_leaves(node, (path,), lists=False)) if isinstance(node, dict) else {}
        found |= inner or {path: None if isinstance(node, dict) else _leaf(node)}
    return found


def notes_on(data: Mapping[str, object], paths: Iterable[str], otherwise: Sequence[str]) -> list[str]:
    """How far those values can be trusted: what their part of the answer says, or else the whole, or `otherwise`."""
    general = list(_notes({"notes": data.get("notes", ())})) or otherwise
    parts = dict.fromkeys(path.partition(".")[0] for path in paths)
    owners: dict[str, list[str]] = {}
    for part in parts:
        for note in dict.fromkeys(list(_notes(data.get(part))) or general):
            owners.setdefault(note, []).append(part)
    return [note if len(at) == len(parts) else say("For {}: {}", listing(at), note) for note, at in owners.items()]


def _notes(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        yield from node.get("notes", ())
        for child in node.values():
            yield from _notes(child)


def _is_records(node: object) -> bool:
    return isinstance(node, list) and bool(node) and all(isinstance(item, dict) and "state" in item for item in node)


def _is_few_records(node: object) -> bool:
    return isinstance(node, list) and len(node) <= _FEW_RECORDS and _is_records(node)


def _children(node: object) -> Iterator[tuple[str, object]]:
    if isinstance(node, dict):
        yield from node.items()
    elif isinstance(node, list) and _is_records(node):
        for record in node:
            yield _IGNORED.sub("", in_full(record["state"])), {k: v for k, v in record.items() if k != "state"}
    elif isinstance(node, list):
        yield from ((str(position), item) for position, item in enumerate(node))


def _at(node: object, path: str) -> Iterator[object]:
    """What stands at `path`. A name may itself hold a dot."""
    for name, child in _children(node):
        bare = _IGNORED.sub("", name)
        if path == bare:
            yield child
        elif path.startswith(bare + "."):
            yield from _at(child, path[len(bare) + 1 :])


def _leaves(node: object, path: tuple[str, ...], lists: bool) -> Iterator[tuple[str, Leaf]]:
    if isinstance(node, bool):
        if len(path) <= _DEEPEST_TRUTH:
            yield ".".join(path), node
    elif isinstance(node, int | float | ExactText) or (isinstance(node, str) and is_beyond_floats(node)):
        yield ".".join(path), node
    elif path and isinstance(node, dict) and "holds" in node:  # The other fields of a claim are its evidence.
        yield from _leaves(node["holds"], (*path, "holds"), lists)
    elif len(path) < _DEEPEST_NUMBER and (isinstance(node, dict) or (lists and _is_few_records(node))):
        for name, child in _children(node):
            if name not in _UNLISTED:
                yield from _leaves(child, (*path, name), lists)


def _leaf(node: object) -> Leaf:
    if node is None or isinstance(node, bool | int | float | str):
        return node
    return listing(node, _FEW_RECORDS) if isinstance(node, list) else in_full(node)
