"""Writing files so that readers see the old contents or the new, never a part."""

import os
import platform
import re
import secrets
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_DRAFT = re.compile(rf"\.{_HOST}-([0-9]{{1,9}})-[0-9a-f]{{16}}\.part")


def write_atomically(path: str | os.PathLike[str], contents: str | bytes) -> None:
    """Replace `path` by `contents`; text is written as UTF-8."""
    target = Path(path).resolve()
    _remove_orphans(target.parent)
    with _blamed_on(path), _draft(target, contents) as draft:
        _put(draft, target)


def write_together(steps: Sequence[tuple[Path, str | None]]) -> None:
    """Give each file its contents in turn, where None removes it. After a failure, all are as they were.

    No file changes until all contents are on the disk. Only a killed process stops between two steps.
    """
    for folder in {path.resolve().parent for path, _ in steps}:
        _remove_orphans(folder)
    with ExitStack() as drafts:
        moves = []
        held: dict[Path, str | bytes | None] = {}
        for path, contents in steps:
            target = path.absolute() if contents is None else path.resolve()
            with _blamed_on(path):
                before = held.get(target, target.read_bytes() if target.exists() else None)
                old, new = (drafts.enter_context(_draft(target, data)) for data in (before, contents))
            moves.append((target, old, new))
            held[target] = contents
        _put_all(moves)


def _put_all(moves: Sequence[tuple[Path, Path | None, Path | None]]) -> None:
    """Steps are taken back in reverse, so the files pass only through states that the steps themselves lead to."""
    done = []
    try:
        for target, old, new in moves:
            done.append((old, target))
            with _blamed_on(target):
                _put(new, target)
    except BaseException as failure:
        # The step that the system refused has changed nothing.
        for old, target in reversed(done[:-1] if isinstance(failure, OSError) else done):
            _put(old, target)
        raise


def _put(draft: Path | None, target: Path) -> None:
    if draft is None:
        target.unlink(missing_ok=True)
    else:
        draft.replace(target)


@contextmanager
def _draft(target: Path, contents: str | bytes | None) -> Iterator[Path | None]:
    """A hidden file beside `target` that holds `contents`, if there are any. Its name tells which process wrote it."""
    if contents is None:
        yield None
        return
    draft = target.with_name(f".{_HOST}-{os.getpid()}-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            file.write(contents.encode() if isinstance(contents, str) else contents)
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _blamed_on(path: str | os.PathLike[str]) -> Iterator[None]:
    """The name of a draft would tell the user nothing."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _remove_orphans(folder: Path) -> None:
    """Remove the drafts of this machine's processes that were killed. Only POSIX can ask for a process unharmed."""
    if os.name != "posix":
        return
    for draft in folder.glob(f".{_HOST}-*.part"):
        if match := _DRAFT.fullmatch(draft.name):
            with suppress(OSError):  # The draft of another user stays.
                try:
                    os.kill(int(match[1]), 0)
                except ProcessLookupError:
                    draft.unlink()
