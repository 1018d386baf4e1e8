"""What a search has finished, kept in a JSON file so that it can resume.

The instances of a search come in a fixed order, so its state is one mark for each instance of a prefix, and the
shrunk form of some of the failures.
"""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Any

from potentials.counterexamples.conjectures import FAILS, HOLDS, SKIPPED
from potentials.counterexamples.fingerprint import digest
from potentials.counterexamples.space import Instance, Space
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
        from importlib.metadata import version

        self.path = None if path is None else Path(path)
        # A later release may have mended an answer, so it does not trust this one's marks.
        self.identity = {**identity, "release": version("evochain")} if self.path else identity
        self.marks: list[str] = []
        self.shrunk: dict[int, Instance] = {}
        if self.path and (self.path.is_dir() or os.fspath(path or "").endswith(os.sep)):
            self.path.mkdir(parents=True, exist_ok=True)
            self.path /= f"search-{digest(json.dumps(self.identity, sort_keys=True).encode())}.json"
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
            written = data["format"]
            if written == FORMAT:
                changed = [key for key, value in self.identity.items() if data["search"][key] != value]
                self.marks = list(data["marks"])
                self.shrunk = {int(k): Instance(int(s), tuple(map(int, t))) for k, (s, t) in data["shrunk"].items()}
                if not changed and not self._is_sound(space):
                    raise ValueError
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
            raise InputError(f"{path} is not the checkpoint of a search, or is damaged. {advice}") from None
        if written != FORMAT:
            raise InputError(f"{path} has format {quote(written)}, and this version reads format {FORMAT}. {advice}")
        if changed:
            raise InputError(f"{path} is the checkpoint of a search with another {' and '.join(changed)}. {advice}")

    def _is_sound(self, space: Space) -> bool:
        return set(self.marks) <= {HOLDS, FAILS, SKIPPED} and all(map(space.holds, self.shrunk.values()))
