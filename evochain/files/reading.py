"""`load`: from a path to the object that the file describes."""

from pathlib import Path
from typing import Any

from evochain.files import arrays, explicit, market, saved
from evochain.files.companion import companion_path, require_finished, with_companion
from evochain.files.delimited import read_sheet
from evochain.files.documents import read_document
from evochain.files.entries import Entries, Meaning
from evochain.files.layouts import matrix_entries
from evochain.files.meaning import Reading, from_array, from_entries
from evochain.files.text import PathLike, file_size, located
from trees.common.errors import InputError
from trees.common.text import quote

DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".dat")


def load(path: PathLike, *, entries: Meaning | None = None, normalize: bool = False) -> Any:
    """The `GeneticAlgorithm` or `CrossEntropy` of a study, the `Chain` or `RareChain` of a matrix, or a `SavedResult`.

    `entries="costs"` reads a matrix as costs where the file does not say so itself. `normalize` divides each row of
    probabilities by its sum.
    """
    if entries not in (None, "probabilities", "costs"):
        raise InputError(f"entries must be 'probabilities' or 'costs', not {quote(entries)}")
    if Path(path).suffix.lower() != ".toml":
        return read(Path(path), Reading(entries, normalize))
    if entries or normalize:
        raise InputError("entries and normalize apply to a matrix file, not to a study")
    from evochain.studies import load_study

    return load_study(path).model


def load_result(path: PathLike) -> saved.SavedResult:
    """The result in a file that `save` wrote. Unlike `load`, it takes a CSV table with any headings."""
    with located(path):
        found = saved.from_sheet(read_sheet(Path(path))) if Path(path).suffix.lower() in DELIMITED else None
    found = load(path) if found is None else found
    if not isinstance(found, saved.SavedResult):
        raise InputError(f"{path}: this file holds a model, not a result; use load")
    return found


def read(path: Path, reading: Reading) -> Any:
    """What any file but a study holds."""
    with located(path):
        suffix = ".mtx" if path.name.lower().endswith(".mtx.gz") else path.suffix.lower()
        require_finished(path)
        if suffix in DELIMITED:
            sheet = read_sheet(path)
            if saved.is_result(sheet):
                return saved.from_sheet(sheet)
            return from_entries(_completed(matrix_entries(sheet), path), reading)
        if suffix == ".mtx":
            found = market.read_market(path)
            return found if isinstance(found, saved.SavedResult) else from_entries(found, reading)
        if suffix == ".tra":
            return from_entries(_completed(explicit.read_transitions(path), path), reading)
        if suffix in (".npy", ".npz"):
            return from_array(*arrays.read_array(path), reading)
        if suffix == ".json":
            return read_document(path, reading)
        file_size(path)
        if suffix in (".lab", ".sta"):
            raise InputError(f"this file holds no moves: give the .tra file, and the {suffix} beside it is read too")
        raise InputError(
            "the file's ending tells its kind, and must be .toml (a study), .csv, .tsv, .txt, .mtx, .mtx.gz, "
            ".npy, .npz, .tra or .json. Save a spreadsheet as CSV"
        )


def files_of(path: Path) -> list[Path]:
    """A matrix file, and those beside it that are read with it."""
    labels = [explicit.beside(path, ".lab")] if path.suffix.lower() == ".tra" else []
    return [path, *filter(Path.exists, [_names_path(path), *labels])]


def _names_path(path: Path) -> Path:
    """The companion, or the .sta of a .tra file that has none."""
    companion = companion_path(path)
    return explicit.beside(path, ".sta") if path.suffix.lower() == ".tra" and not companion.exists() else companion


def _completed(entries: Entries, path: Path) -> Entries:
    file = _names_path(path)
    if not file.exists():
        return entries
    return with_companion(entries, file) if file == companion_path(path) else explicit.with_states(entries, file)
