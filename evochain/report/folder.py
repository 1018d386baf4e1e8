"""The folder of a report, in which only the report's own files are ever replaced or removed.

A file is the report's own if the manifest lists its name with the SHA-256 hash of its present contents. While files
are being exchanged the manifest lists the old hashes and the new, so a run that is cut short blocks no later one.
"""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from evochain.files.schema import FORMAT, Schema, require_format, validated
from evochain.files.text import MEGABYTE, parse_json, read_text
from trees.common.errors import InputError, located
from trees.common.machine.atomic import write_atomically
from trees.common.wording.text import listing

PAGE = "index.html"
RESULTS = "results.json"
MANIFEST = ".evochain-report.json"

# No other name is taken from a manifest, so none leads out of the folder or to a file that no report writes.
_NAME = rf"^({re.escape(PAGE)}|{re.escape(RESULTS)}|(figure|table)-[a-z0-9-]{{1,60}}\.(pdf|csv|tex))$"


class _Manifest(Schema):
    format: object
    files: dict[Annotated[str, Field(pattern=_NAME)], list[str]]


def digest(path: Path) -> str:
    """The SHA-256 hash of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Folder:
    """`inputs` are the files that the report is about, which it must not replace even if it once wrote them."""

    def __init__(self, path: Path, inputs: Sequence[Path] = ()) -> None:
        self.path = path.absolute()
        self._inputs = inputs

    def check(self, names: Collection[str] = (PAGE, RESULTS)) -> dict[str, list[str]]:
        """Refuse unless `names` can be written and the earlier report removed. Give that report's hashes."""
        with located(self.path):
            nearest = next(place for place in (self.path, *self.path.parents) if os.path.lexists(place))
            if not nearest.is_dir():
                raise InputError(f"a report needs a folder, and {listing([nearest.name])} is not one")
            if not os.access(nearest, os.W_OK | os.X_OK):
                raise InputError("there is no permission to write here")
            own = self._manifest()
            present = sorted(name for name in {*names, *own} if os.path.lexists(self.path / name))
            foreign = [name for name in present if name not in own]
            edited = [name for name in present if name in own and not self._holds(name, own[name])]
            _refuse(foreign, "evochain has no record of writing {}")
            _refuse(edited, "{} changed after the last report was written")
            read = [name for name in present if any(map((self.path / name).samefile, self._inputs))]
            _refuse(read, "the report would replace its own input, {}")
        return {name: own[name] for name in present}

    def replace(self, files: Mapping[str, bytes]) -> None:
        """Put `files` in the place of the earlier report. That stays whole until they are all on the disk."""
        self.check(files)
        self.path.mkdir(parents=True, exist_ok=True)
        self._remove_drafts()
        new = {name: [hashlib.sha256(data).hexdigest()] for name, data in files.items()}
        with tempfile.TemporaryDirectory(".part", ".evochain-", self.path) as drafts:
            for name, data in files.items():
                write_atomically(Path(drafts, name), data)
            old = self.check(files)  # Again, as the drafts may have taken a while.
            self._record({name: sorted({*old.get(name, ()), *new.get(name, ())}) for name in old | new})
            # Without its page, a folder that is half old and half new does not pass for a report.
            for name in old.keys() & {PAGE} | old.keys() - new.keys():
                (self.path / name).unlink()
            for name in sorted(files, key=lambda name: name == PAGE):
                Path(drafts, name).replace(self.path / name)
            self._record(new)

    def _remove_drafts(self) -> None:
        """A run that was killed has left its hidden folder."""
        for drafts in self.path.glob(".evochain-*.part"):
            if drafts.is_dir() and not drafts.is_symlink():
                names = (file.name for file in drafts.iterdir() if file.suffix != ".part")
                if all(re.fullmatch(_NAME, name) for name in names):
                    shutil.rmtree(drafts, ignore_errors=True)

    def _holds(self, name: str, hashes: Collection[str]) -> bool:
        file = self.path / name
        return file.is_file() and not file.is_symlink() and digest(file) in hashes

    def _manifest(self) -> dict[str, list[str]]:
        file = self.path / MANIFEST
        if not os.path.lexists(file):
            return {}
        try:
            data = None if file.is_symlink() else parse_json(read_text(file, MEGABYTE))
            manifest = validated(_Manifest, data)
            require_format({"format": manifest.format})
        except InputError:
            raise InputError(
                f"{MANIFEST} is not as evochain wrote it, so the files here cannot be told from yours. "
                "Nothing was written: choose another folder"
            ) from None
        return manifest.files

    def _record(self, hashes: Mapping[str, Sequence[str]]) -> None:
        text = json.dumps({"format": FORMAT, "files": hashes}, indent=1, sort_keys=True)
        write_atomically(self.path / MANIFEST, text + "\n")


def _refuse(names: Sequence[str], cause: str) -> None:
    if names:
        them = "them" if len(names) > 1 else "it"
        advice = f"Nothing was written: move {them} away, or choose another folder"
        raise InputError(f"{cause.format(listing(names))}. {advice}")
