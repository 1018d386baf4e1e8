"""`write_report`: all that the commands can say about one file, as a page with its figures, tables and data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evochain.files.text import PathLike
from evochain.report import ce, exports, ga, matrices
from evochain.report.contents import Inquiry
from evochain.report.folder import PAGE, Folder
from evochain.report.page import page
from trees.common.progress import progress
from trees.common.results import Result
from trees.common.tables import Table

__all__ = ["WrittenReport", "write_report"]

_AUTHORS = {"ga": ga.contents, "ce": ce.contents, "chain": matrices.of_chain, "family": matrices.of_family}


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

    def to_dict(self) -> dict[str, Any]:
        return {"page": str(self.page), "files": [file.name for file in self.files], **self.results}


def write_report(path: PathLike, directory: PathLike, **options: Any) -> WrittenReport:
    """Write the report on a study or a matrix file into `directory`, in place of any earlier report there.

    The options are those of the command, with `lam` for --lambda, `targets` for --target, `floats` for --float and
    `every_row` for --all.
    A file that the report did not write, or that was edited since, is never replaced: the call is refused instead.
    """
    inquiry = Inquiry(Path(path), options)
    folder = Folder(Path(directory), inquiry.files)
    folder.check()  # Before the work, so that none is lost.
    sources = [exports.source(file, inquiry.path.parent) for file in inquiry.files]
    with progress("Writing the report"):
        contents = _AUTHORS[inquiry.kind](inquiry)
        if "floats" in inquiry.given:
            contents = contents.in_floats(but=inquiry.solved_in_floats)
        results = exports.results(inquiry, contents, sources)
        files = exports.files(contents, results) | {PAGE: page(inquiry, contents, results).encode()}
    folder.replace(files)
    return WrittenReport(folder.path / PAGE, tuple(folder.path / name for name in sorted(files)), results)
