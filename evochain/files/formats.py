"""From the ending of a file to the module that reads and writes it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evochain.files import csv_files, json_files, matrix_market, numpy_files, prism
from evochain.files.companion import UNFINISHED, companion_path, require_finished
from evochain.files.delimited import read_sheet
from evochain.files.families import CostsOnly
from evochain.files.interpretation import Model, Reading
from evochain.files.saved import SavedResult
from evochain.files.text import PathLike, file_size
from evochain.files.writing import Files, Saving
from markov import Chain, ContinuousChain
from markov.results.values import Values
from trees.common.errors import InputError, located
from trees.common.machine.atomic import write_atomically, write_together
from trees.common.showing.latex import to_latex
from trees.common.showing.results import Result
from trees.common.wording.text import listing
from trees.graph import CostGraph


class Format(NamedTuple):
    """A reader, and a writer that takes the results of the classes in `holds`."""

    read: Callable[[Path, Reading], Model | SavedResult] | None
    write: Callable[[Any, Saving], Files] | None = None
    holds: tuple[type[Result], ...] = ()


def _write_latex(thing: Result, saving: Saving) -> Files:
    return {saving.path: "\n".join(map(to_latex, thing.tables()))}


DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".dat")
FORMATS = {
    **dict.fromkeys(DELIMITED, Format(csv_files.read)),
    ".csv": Format(csv_files.read, csv_files.write, (Result,)),
    ".json": Format(json_files.read, json_files.write, (Result,)),
    ".mtx": Format(matrix_market.read, matrix_market.write, (Chain, ContinuousChain, Values)),
    ".mtx.gz": Format(matrix_market.read),
    ".npy": Format(numpy_files.read),
    ".npz": Format(numpy_files.read),
    ".tra": Format(prism.read, prism.write, (Chain, ContinuousChain)),
    ".tex": Format(None, _write_latex, (Result,)),
}
RESULT_FORMATS = tuple(ending for ending, format in FORMATS.items() if Result in format.holds)


def read(path: Path, reading: Reading) -> Model | SavedResult:
    """What any file but a study holds."""
    with located(path):
        require_finished(path)
        readers = {ending: format.read for ending, format in FORMATS.items() if format.read}
        for ending, reader in readers.items():
            if path.name.lower().endswith(ending):
                return reader(path, reading)
        file_size(path)
        suffix = path.suffix.lower()
        if suffix in (".lab", ".sta"):
            raise InputError(f"this file holds no moves: give the .tra file, and the {suffix} beside it is read too")
        raise InputError(
            f"the file's ending tells its kind, and must be .toml (a study), {', '.join(readers)}. "
            "Save a spreadsheet as CSV"
        )


def files_of(path: Path) -> list[Path]:
    """A matrix file, and those beside it that belong to it."""
    suffixes = (".sta", ".lab") if path.suffix.lower() == ".tra" else ()
    others = [companion_path(path), *(prism.beside(path, suffix) for suffix in suffixes)]
    return [path, *filter(Path.exists, others)]


def load_result(path: PathLike) -> SavedResult:
    """The result in a file that `save` wrote. Unlike `load`, it takes a CSV table with any headings.

    Args:
        path: A .csv, .json or .mtx file.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save(Chain([["1/2", "1/2"], [1, 0]]).passage_times(), f"{folder}/times.csv")
    ...     load_result(f"{folder}/times.csv")[0, 1]
    Fraction(2, 1)
    """
    file = Path(path)
    if file.suffix.lower() in DELIMITED:
        with located(path):
            return csv_files.from_sheet(read_sheet(file))
    found = None if file.suffix.lower() == ".toml" else read(file, Reading())
    if not isinstance(found, SavedResult):
        raise InputError(f"{path}: this file holds a model, not a result; use load")
    return found


def save(thing: Result | CostGraph, path: PathLike, *, storm: bool = False, table: int = 0) -> None:
    """Write a chain, a family or a result, so that it is read back unchanged, or refuse.

    A save that fails leaves the old files as they were. One that is killed leaves the old chain, the new one, or files
    that `load` refuses. What a .csv or .tra file has no place for goes into a companion, `path` + ".evochain".

    Args:
        thing: A `Chain`, a `ContinuousChain`, a `RareChain`, costs such as a GA's `family.costs`, or any result.
        path: The file, whose ending names the format: .csv, .json or .tex; for a chain also .mtx or .tra, and for a
            result by state .mtx.
        storm: Whether a .tra and its .lab are written for Storm rather than PRISM.
        table: The number of the table of a result that goes into a CSV file.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save(Chain([["1/4", "3/4"], [1, 0]]), f"{folder}/chain.tra")
    ...     Path(folder, "chain.tra").read_text().splitlines()
    ['2 3', '0 0 0.25', '0 1 0.75', '1 0 1']
    """
    target = Path(path)
    with located(target):
        if isinstance(thing, CostGraph):
            thing = CostsOnly(thing)
        if not isinstance(thing, Result):
            raise InputError(f"only chains and results are saved, not a {type(thing).__name__}; a GA has save_study")
        writers = {ending: write for ending, (_, write, holds) in FORMATS.items() if write and isinstance(thing, holds)}
        suffix = require_ending(target, list(writers))
        if storm and suffix != ".tra":
            raise InputError("storm=True applies to .tra files only")
        files = writers[suffix](thing, Saving(target, storm, table))
    _put(files, target)


def _put(files: Files, target: Path) -> None:
    """Where several files change, the companion changes first and last, and says in between that they do not fit."""
    companion = companion_path(target)
    held = files.pop(companion, None)
    if len(files) == 1 and held is None and not companion.exists():
        write_atomically(target, files[target] or "")
    else:
        write_together([(companion, UNFINISHED), *files.items(), (companion, held)])


def require_ending(path: Path, formats: Sequence[str]) -> str:
    """The ending of `path`, which must be one of `formats`."""
    if path.suffix.lower() not in formats:
        raise InputError(f"the file's ending must be one of {listing(formats)}")
    return path.suffix.lower()
