"""Counterexample search with files: a space read from TOML, and each find written as a study."""

from __future__ import annotations

import itertools
import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from pydantic import Field

import potentials
from evochain.files.text import PathLike
from evochain.studies.document import Document, Flag, Number, StudySchema, Whole, Word, word
from evochain.studies.ga import ga_study
from evochain.studies.writing import save_study
from markov.ga import GeneticAlgorithm
from potentials import SearchReport, Space
from potentials.counterexamples.conjectures import Predicate
from potentials.counterexamples.report import Find
from trees.common.atomic import write_atomically
from trees.common.errors import InputError, located
from trees.common.text import quote

_SPACE_KEYS = ("length", "population", "crossover", "crossover_rate", "order", "log_fitness", "fitness", "lam")


def search(
    space: Space, claim: str | Predicate = "theorem", *, output: PathLike = "finds", **options: Any
) -> SearchReport:
    """`potentials.search`, with each find written to the folder `output` as a study for `evochain verify`.

    The checkpoint goes there too, unless `checkpoint` names another place or is None. No file is overwritten: a find
    takes the first name find-1.toml, find-2.toml, ... that is free or already holds that very study.
    """
    folder = Path(output)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the finds need a folder")
    report = potentials.search(space, claim, **{"checkpoint": f"{folder}{os.sep}", **options})
    keys = {"title": f"A counterexample to the claim: {report.statement}"}
    if isinstance(claim, str):
        keys["claim"] = claim
    return replace(report, finds=tuple(replace(find, file=_keep(find, keys, folder)) for find in report.finds))


def _keep(find: Find, keys: Mapping[str, str], folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        save_study(find.ga, draft := Path(scratch, "find.toml"), lam=find.lam, **keys)
        study = draft.read_bytes()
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
    length: Any = None
    population: Any = None
    crossover: Any = None
    crossover_rate: Number = None
    order: Any = None
    log_fitness: Any = None
    fitness: Any = None
    lam: Number = Field(None, alias="lambda")
    claim: Word | None = None
    samples: Whole | None = None
    seed: Whole | None = None
    exhaustive: Flag | None = None
    finds: Whole | None = None
    keep_going: Flag | None = None


def load_search(path: PathLike | None = None, **overrides: Any) -> tuple[Space, dict[str, Any]]:
    """The space and the other arguments of `search`, from a search file or a GA study. Keywords replace its keys.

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


def _read(path: Path) -> dict[str, Any]:
    document = Document.read(path, {})
    model = word(document.data.get("model"))
    if model == "ga":
        return _around(ga_study(document).model)
    if model != "search":
        raise InputError(f"{document.place('model')}a search needs model = 'search' or 'ga', not {quote(model)}")
    keys = document.keys(_Keys, "a search")
    return {key: value for key, value in keys if value is not None and key not in StudySchema.model_fields}


def _around(ga: GeneticAlgorithm) -> dict[str, Any]:
    """The shape of `ga`, with the range of its log-fitness if that is whole, and otherwise with its values."""
    values = ga.log_costs
    whole = [int(value) for value in values if isinstance(value, Fraction) and value.denominator == 1]
    return {
        "length": ga.length,
        "population": ga.population,
        "crossover": ga.crossover.masks if ga.crossover.name == "custom" else ga.crossover.name,
        "crossover_rate": ga.crossover_rate,
        "order": ga.order,
        "log_fitness": range(min(whole), max(whole) + 1) if len(whole) == len(values) else values,
    }


def _divide(keys: Mapping[str, Any]) -> tuple[Space, dict[str, Any]]:
    if missing := [key for key in ("length", "population") if key not in keys]:
        raise InputError(f"a search needs {' and '.join(missing)}, from a file or as options")
    space = {key: value for key, value in keys.items() if key in _SPACE_KEYS}
    for key in space.keys() & {"crossover", "order"}:
        space[key] = list(map(word, space[key])) if isinstance(space[key], list) else word(space[key])
    return Space(**space), {key: value for key, value in keys.items() if key not in _SPACE_KEYS}
