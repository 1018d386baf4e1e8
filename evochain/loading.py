"""From a path to what the file describes: the one place that tells studies from matrices, and models apart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evochain.analyses.options import options_of
from evochain.analyses.subjects import Subject
from evochain.files.entries import Meaning
from evochain.files.formats import read
from evochain.files.interpretation import Reading
from evochain.files.text import PathLike
from evochain.models import MODELS
from evochain.models.matrices import open_matrix
from evochain.models.specification import Specification, as_keys
from evochain.studies.document import Document, word
from trees.common.errors import InputError, located
from trees.common.wording.text import listing, quote

if TYPE_CHECKING:
    from potentials.parametric.symbols import Name


def load(
    path: PathLike, *, entries: Meaning | None = None, normalize: bool = False, symbols: Sequence[Name] = ()
) -> Any:
    """What a file holds: the model of a study, the chain or the family of a matrix, or a `SavedResult`.

    Args:
        path: The file. Its ending tells its kind.
        entries: "probabilities", "rates" or "costs", for a matrix whose file does not say which it holds.
        normalize: Whether to divide each row of probabilities by its sum.
        symbols: The symbols, or their names, that a matrix of costs holds. It then loads for `stability_regions`.

    >>> load("examples/weather.csv").stationary()["nice"]
    Fraction(1, 5)
    """
    if entries not in (None, "probabilities", "rates", "costs"):
        raise InputError(f"entries must be 'probabilities', 'rates' or 'costs', not {quote(entries)}")
    if not is_study(path):
        if symbols and entries not in (None, "costs"):
            raise InputError(f"only costs may hold symbols, not {entries}")
        names = [symbols] if isinstance(symbols, str) else list(map(str, symbols))
        return read(Path(path), Reading("costs" if names else entries, normalize, symbols=names))
    if entries or normalize or symbols:
        raise InputError("entries, normalize and symbols apply to a matrix file, not to a study")
    return load_study(path).model


def load_study(path: PathLike, **overrides: object) -> Any:
    """The study in a TOML file, of the kind that its key `model` names, such as a `GAStudy`.

    Args:
        path: The file.
        **overrides: Values that replace its keys. `lam` stands for lambda, and None changes nothing.

    >>> load_study("examples/counterexample.toml", population=4).model.population
    4
    """
    with located(path):
        document = Document.read(Path(path), as_keys(overrides))
        return specification_of(document).load(document)


def open_subject(path: Path, given: Mapping[str, object], explicit: bool = False) -> Subject:
    """The study or the matrix in a file, with those of the `given` options that are its own."""
    if not is_study(path):
        return open_matrix(path, given, explicit)
    with located(path):
        document = Document.read(path, {})
        specification = specification_of(document)
        own = {name: given[name] for name in given.keys() & options_of(specification.keys)}
        return specification.load(document.changed(as_keys(own)))


def specification_of(document: Document) -> Specification:
    """That of the model which the file names. No other key is taken for a hint."""
    model = word(document.data.get("model"))
    for specification in MODELS:
        if specification.name == model:
            return specification
    if model == "search":
        raise InputError("this file describes a search: use 'evochain search', or load_search in Python")
    cause = "the key 'model' is missing" if model is None else f"unknown model {quote(model)}"
    names = listing([specification.name for specification in MODELS], len(MODELS))
    raise InputError(f"{document.place('model')}{cause}; the models are {names}")


def is_study(path: PathLike) -> bool:
    """Whether the ending is that of a study."""
    return Path(path).suffix.lower() == ".toml"
