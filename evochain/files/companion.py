"""What a .csv or .tra file has no place for stands in a companion: the JSON file with `.evochain` added to its name.

Other programs read the main file alone, and lose only what their format never held.
"""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from evochain.files import names
from evochain.files.entries import Entries
from evochain.files.schema import FORMAT, Schema, require_format, validated
from evochain.files.text import parse_json, read_text
from trees.common.errors import InputError, located
from trees.common.showing.states import State, States
from trees.common.wording.text import quote

UNFINISHED = json.dumps({"format": FORMAT, "unfinished": True}) + "\n"
"""What the companion holds while `save` exchanges the files of a chain."""


class _Companion(Schema):
    format: object
    states: list[Any] = Field(default_factory=list)
    moves: int | None = None
    labels: dict[str, list[Any]] = Field(default_factory=dict)
    exact: dict[str, str] = Field(default_factory=dict)
    ground: str | None = None


def companion_path(path: Path) -> Path:
    """The file that holds what the format of `path` has no place for."""
    return path.with_name(f"{path.name}.evochain")


def require_finished(path: Path) -> None:
    """Refuse the file `path` if the process that saved it was killed between two of its files."""
    companion = companion_path(path)
    with located(companion.name):
        if companion.is_file() and read_text(companion) == UNFINISHED:
            raise InputError("a save was cut short, so the files may be parts of two chains: save the chain again")


def with_companion(entries: Entries, path: Path) -> Entries:
    """The `entries` of the file `path`, with what its companion holds, if it has one."""
    companion = companion_path(path)
    if not companion.exists():
        return entries
    with located(companion.name):
        data = parse_json(read_text(companion))
        require_format(data if isinstance(data, dict) else {})
        found = validated(_Companion, data)
        labels = {name: list(map(names.from_json, members)) for name, members in found.labels.items()}
        strangers = [state for members in labels.values() for state in members if state not in entries.states]
        if strangers or found.moves not in (None, checksum(entries.rows, entries.columns)):
            cause = f"has no state {quote(strangers[0])}" if strangers else "has other moves than it had"
            raise InputError(f"the file {cause}, so this companion is out of date: delete it, or save the chain again")
        entries = replace(entries, labels={**entries.labels, **labels}, ground=found.ground, is_ours=True)
        entries = entries.with_exact(found.exact)
        if not found.states:
            return entries
        return entries.renamed(States.named(map(names.from_json, found.states), len(entries.states)))


def checksum(rows: ArrayLike, columns: ArrayLike) -> int:
    """It ties a companion to the moves, so that its names or its ground are never put on another chain."""
    return zlib.crc32(np.array([rows, columns], dtype="<i8").tobytes())


def companion_text(
    labels: Mapping[str, Sequence[State]],
    exact: Mapping[str, str] | None = None,
    states: Sequence[State] = (),
    moves: int | None = None,
    ground: str | None = None,
) -> str | None:
    """The companion, or None if it would hold nothing."""
    fields = {
        "states": [names.to_json(state) for state in states],
        "labels": {name: [names.to_json(state) for state in members] for name, members in labels.items()},
        "exact": exact,
        "ground": ground,
    }
    held = {key: value for key, value in fields.items() if value}
    return json.dumps({"format": FORMAT, "moves": moves, **held}) + "\n" if held else None
