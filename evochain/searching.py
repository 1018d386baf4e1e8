"""Counterexample search with files: a space read from TOML, and each find written as a study."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from pydantic import Field

import potentials
from evochain.files.text import PathLike
from evochain.models import MODELS
from evochain.models.specification import HasSearchSpace
from evochain.saving import study_text
from evochain.studies.document import Document, Flag, Numeral, StudySchema, Whole, Word, word
from markov.ga import GeneticAlgorithm
from potentials import SearchReport, Space
from potentials.counterexamples.conjectures import Predicate
from trees.common.errors import InputError, located
from trees.common.machine.atomic import write_atomically
from trees.common.wording.text import quote
from trees.common.wording.values import Value

_SPACE_KEYS = (
    "length",
    "population",
    "crossover",
    "crossover_rate",
    "order",
    "selection",
    "elitism",
    "log_fitness",
    "fitness",
    "lam",
)


def search(
    space: Space, claim: str | Predicate = "theorem", *, output: PathLike = "finds", **options: Any
) -> SearchReport:
    """`potentials.search`, with each find written to the folder `output` as a study for `evochain verify`.

    No file is overwritten: a find takes the first name find-1.toml, find-2.toml, ... that is free or already holds
    that very study.

    Args:
        space: The GAs to try.
        claim: The name of a claim, or a function that says whether it holds.
        output: The folder of the finds. The checkpoint goes there too, unless `checkpoint` is given.
        **options: The other arguments of `potentials.search`, such as `samples`, `seed` and `checkpoint`.

    >>> search(Space(1, 2, log_fitness=[0, 1]), workers=1, checkpoint=None).finds
    ()
    """
    folder = Path(output)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the finds need a folder")
    report = potentials.search(space, claim, **{"checkpoint": f"{folder}{os.sep}", **options})
    keys = {"title": f"A counterexample to the claim: {report.statement}"}
    if isinstance(claim, str):
        keys["claim"] = report.claim
    finds = (replace(find, file=keep_study(find.ga, find.lam, keys, folder)) for find in report.finds)
    return replace(report, finds=tuple(finds))


def keep_study(ga: GeneticAlgorithm, lam: Value, keys: Mapping[str, str], folder: Path) -> Path:
    """Write a counterexample under the first name in `folder` that is free or already holds it."""
    study = study_text(ga, lam=lam, **keys).encode()
    folder.mkdir(parents=True, exist_ok=True)
    paths = (folder / f"find-{number}.toml" for number in itertools.count(1))
    return next(path for path in paths if _store(study, path))


def _store(study: bytes, path: Path) -> bool:
    """Whether `path` now holds `study`, having been free or having held it before."""
    try:
        path.touch(exist_ok=False)  # Claims the name, even against another search that is writing here.
    except FileExistsError:
        return path.is_file() and path.stat().st_size == len(study) and path.read_bytes() == study
    try:
        write_atomically(path, study)
    except BaseException:
        path.unlink()
        raise
    return True


class _Keys(StudySchema):
    length: object = None
    population: object = None
    crossover: object = None
    crossover_rate: Numeral | None = None
    order: object = None
    selection: object = None
    elitism: Flag | list[Flag] | None = None
    log_fitness: object = None
    fitness: object = None
    lam: Numeral | None = Field(None, alias="lambda")
    claim: Word | None = None
    samples: Whole | None = None
    seed: Whole | None = None
    exhaustive: Flag | None = None
    finds: Whole | None = None
    keep_going: Flag | None = None
    maximise: Flag | None = None


def load_search(path: PathLike | None = None, **overrides: object) -> tuple[Space, dict[str, Any]]:
    """The space and the other arguments of `search`, from a search file or a GA study.

    Args:
        path: The file. Without one, the keywords say all.
        **overrides: Values that replace its keys. `lam` stands for lambda, and None changes nothing.

    >>> space, options = load_search(length=3, population=3, claim="potential")
    >>> space.size(), options
    (37822859361, {'claim': 'potential'})
    """
    given = {key: value for key, value in overrides.items() if value is not None}
    if path is None:
        return _divide(given)
    with located(path):
        keys = _read(Path(path))
        if given.keys() & {"fitness", "log_fitness"}:
            keys = {key: value for key, value in keys.items() if key not in ("fitness", "log_fitness")}
        return _divide(keys | given)


def _read(path: Path) -> dict[str, object]:
    document = Document.read(path, {})
    model = word(document.data.get("model"))
    searchable = [specification for specification in MODELS if issubclass(specification.study, HasSearchSpace)]
    for specification in searchable:
        if specification.name == model:
            return cast(HasSearchSpace, specification.load(document)).search_space()
    if model != "search":
        choices = " or ".join(map(quote, ["search", *(specification.name for specification in searchable)]))
        raise InputError(f"{document.place('model')}a search needs model = {choices}, not {quote(model)}")
    keys = document.keys(_Keys, "a search")
    return {key: value for key, value in keys if value is not None and key not in StudySchema.model_fields}


def _divide(keys: Mapping[str, Any]) -> tuple[Space, dict[str, Any]]:
    if missing := [key for key in ("length", "population") if key not in keys]:
        raise InputError(f"a search needs {' and '.join(missing)}, from a file or as options")
    space = {key: value for key, value in keys.items() if key in _SPACE_KEYS}
    for key in space.keys() & {"crossover", "order"}:
        space[key] = list(map(word, space[key])) if isinstance(space[key], list) else word(space[key])
    return Space(**space), {key: value for key, value in keys.items() if key not in _SPACE_KEYS}
