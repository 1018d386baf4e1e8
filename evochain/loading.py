"""`load`: from a path to the object that the file describes."""

from pathlib import Path
from typing import Any

from evochain.files.entries import Meaning
from evochain.files.formats import read
from evochain.files.interpretation import Reading
from evochain.files.text import PathLike
from trees.common.errors import InputError
from trees.common.text import quote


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
