"""`write_report`: all that the commands can say about one file, as a page with its figures, tables and data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evochain.analyses.options import options_of
from evochain.analyses.overview import overview
from evochain.files.text import PathLike
from evochain.loading import open_subject
from evochain.models import MODELS
from evochain.report.drawn import drawn
from evochain.report.exports import files, results, source
from evochain.report.folder import PAGE, Folder
from evochain.report.page import page
from trees.common.machine.progress import progress
from trees.common.showing.results import Result
from trees.common.showing.tables import Table
from trees.common.wording.text import in_full

__all__ = ["WrittenReport", "write_report"]


@dataclass(frozen=True, repr=False)
class WrittenReport(Result):
    """`page` is the HTML file, `files` are all that were written, and `results` is what results.json holds."""

    page: Path
    files: tuple[Path, ...]
    results: Mapping[str, Any]

    def summary(self) -> Sequence[str]:
        missing = [f"Left out: {gap['what']}. {gap['why']}" for gap in self.results["left_out"]]
        return [self.results["summary"][0], *missing]

    def tables(self) -> Sequence[Table]:
        return [Table("", ("file",), [(str(file),) for file in self.files])]

    def to_dict(self) -> dict[str, object]:
        return {"page": str(self.page), "files": [file.name for file in self.files], **self.results}


def write_report(path: PathLike, directory: PathLike, **options: object) -> WrittenReport:
    """Write the report on a study or a matrix file, in place of any earlier report in the same folder.

    A file that the report did not write, or that was edited since, is never replaced: the call is refused instead.

    Args:
        path: The study or the matrix.
        directory: The folder of the report, which is made if need be.
        **options: Those of the command, with `lam` for --lambda, `targets` for --target, `floats` for --float and
            `every_row` for --all.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report("examples/ruin.tra", folder, targets="rich").results["results"]["hitting"]["start"]
    {'name': 'init', 'probability': '4/13', 'mean_time': 'inf'}
    """
    recorded = {name: _as_text(name, value) for name, value in sorted(options.items()) if _is_given(name, value)}
    given = {name: value for name, value in recorded.items() if name != "every_row"}
    subject = open_subject(Path(path), given)
    folder = Folder(Path(directory), subject.files)
    folder.check()  # Before the work, so that none is lost.
    origin = {"files": [source(file, Path(path).parent) for file in subject.files], "options": recorded}
    with progress("Writing the report"):
        found = overview(subject, given)
        parts = [drawn(section) for section in found.sections]
        record = results(subject.title or Path(path).name, found, parts, origin)
        made = files(parts, record)
        made[PAGE] = page(subject.heading(), found, parts, record, "every_row" in recorded).encode()
    folder.replace(made)
    return WrittenReport(folder.path / PAGE, tuple(folder.path / name for name in sorted(made)), record)


def _is_given(name: str, value: object) -> bool:
    """A flag that is off was not given, but False for a study's key overrides the file."""
    if value is False:
        return any(name in options_of(model.keys) for model in MODELS)
    return value is not None


def _as_text(name: str, value: object) -> bool | str | list[str]:
    """The record holds an option as text, so that Python and the command write the same report."""
    if name in ("quantile", "between"):
        return list(map(in_full, value if isinstance(value, list | tuple) else [value]))
    if name == "targets":
        return list(map(in_full, value if isinstance(value, list | set | frozenset) else [value]))
    return value if isinstance(value, bool) else in_full(value)
