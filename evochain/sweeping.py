"""`sweep`: one question at every point of a grid of parameters, on all workers and with a checkpoint."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Literal, TypeAlias, cast

from pydantic import Field, TypeAdapter

from evochain.analyses import QUESTIONS
from evochain.analyses.columns import Leaf, chosen_columns, is_beyond_floats, notes_on, usual_columns
from evochain.analyses.options import is_repeatable, options_of, python_name, setting, spelled
from evochain.analyses.questions import Question, Settings, question
from evochain.analyses.subjects import Subject
from evochain.files.schema import Schema
from evochain.files.text import PathLike
from evochain.grids import Axis, Cell, Given, Point, Sweep, read_grid, shown, spelling
from evochain.loading import is_study, specification_of
from evochain.models.matrices import open_matrix
from evochain.models.specification import Study, as_keys
from evochain.studies.document import Document, lower_keys, word
from potentials.tasks import Job, Stage
from potentials.tasks.fingerprint import digest
from trees.common.errors import AccuracyError, EvochainError, InputError, TooLargeError, located
from trees.common.showing.tables import ExactText
from trees.common.wording.sentences import Remedy, Text, joined
from trees.common.wording.text import in_full, listing, quote
from trees.numbers.scalars import as_number, public

_Note: TypeAlias = list[str | list[str]]
"""A sentence in a checkpoint: its words, and for each remedy its text and its setting."""


class _Outcome(Schema):
    """What one point gave, as a checkpoint holds it. `exact` names the values whose text is an exact number."""

    values: dict[str, Leaf] = Field(default_factory=dict)
    exact: list[str] = Field(default_factory=list)
    refused: Literal["", "too large", "inaccurate", "invalid"] = ""
    notes: list[_Note] = Field(default_factory=list)


def sweep(
    study: PathLike | Study,
    vary: Mapping[str, Axis] | None = None,
    ask: str | None = None,
    *,
    values: str | Iterable[str] | None = None,
    workers: int | None = None,
    checkpoint: PathLike | None = None,
    **options: object,
) -> Sweep:
    """The answer of a command at every point of a grid, as one table. A point that is refused is marked.

    The study's own table [sweep] gives `vary`, `ask` and `values` where they are left out.

    Args:
        study: A study or a matrix file, or what `load_study` gives.
        vary: {key: values}. A key is one of the study, such as "mu" or "fitness.gap", or an option of the command. The
            values are a list, or text such as "1/10,1/5", "2..8", "0..1:0.25" or "10..1000:*10".
        ask: The command; "hitting" by default.
        values: The columns, by their paths in the command's JSON, such as "start.mean_time". By default, its single
            numbers and truth values.
        workers: The number of processes, on which the table does not depend. By default all usable cores, or the
            whole cluster under `joblib.parallel_config(backend="dask")`.
        checkpoint: A file or a folder in which to keep the progress, so that the same call resumes.
        **options: Those of the command, with `lam` for --lambda, `targets` for --target and `floats` for --float.

    >>> found = sweep("examples/counterexample.toml", {"lambda": "16..18"}, "verify", workers=1)
    >>> found.column("contradicted")
    [True, True, False]
    """
    return plan(study, vary, ask, values, options).run(workers, checkpoint)


@dataclass(frozen=True)
class Plan:
    """A sweep that is yet to be run. It holds the text of its study, so that a worker need not see the file."""

    path: Path
    document: Document | None
    grid: Mapping[str, Sequence[Given]]
    ask: str
    values: Sequence[str]
    options: Mapping[str, object]

    def points(self) -> Iterable[dict[str, Given]]:
        """The parameters at each point."""
        return (dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values()))

    def first_subject(self) -> Subject:
        """The first model that can be asked the question. If there is none, the sweep is refused before any work."""
        refusals = []
        for point in self.points():
            try:
                subject, given = self._opened(point)
                question(self.ask).read_settings(subject, given)
            except InputError as refusal:
                if self.document is None:  # A matrix is the same at every point.
                    raise
                refusals.append(refusal)
            else:
                return subject
        with located(self.path.name):
            raise refusals[0]

    def run(self, workers: int | None, checkpoint: PathLike | None) -> Sweep:
        """The table."""
        subject = self.first_subject()
        stage = Stage[_Outcome]("points", "Sweeping", _dumped, TypeAdapter(list[_Outcome]).validate_python)
        job = Job("sweep", self._identity(subject), [stage], workers=workers, checkpoint=checkpoint)
        outcomes = job.run(stage, self._outcome, self.points(), math.prod(map(len, self.grid.values())))
        if outcomes[0].refused == "invalid" and all(outcome == outcomes[0] for outcome in outcomes):
            raise InputError(_sentence(outcomes[0].notes[0]))
        points = [_point(point, outcome) for point, outcome in zip(self.points(), outcomes, strict=True)]
        over = f"{self.ask} over {listing(map(spelled, self.grid))}"
        return Sweep(joined([subject.title, over], ": "), points)

    def _identity(self, subject: Subject) -> dict[str, object]:
        varied = (in_full(file) for name, files in self.grid.items() if name.endswith(".file") for file in files)
        files = [
            *(subject.files if self.document is None else subject.files[1:]),
            *map(self.path.parent.joinpath, varied),
        ]
        contents = [file.read_bytes() for file in files if file.is_file()]
        keys = {} if self.document is None else {**self.document.data, **self.document.overrides, "sweep": None}
        return {
            "study": [_plain(keys), *map(digest, contents)],
            "grid": [[spelled(name), *map(spelling, values)] for name, values in self.grid.items()],
            "question": self.ask,
            "choice of values": self.values,
            "choice of options": _plain(self.options),
        }

    def _opened(self, point: Mapping[str, Given]) -> tuple[Subject, dict[str, object]]:
        """The model at a point, and the options of its question."""
        given: dict[str, object] = {**self.options, **point}
        asked = question(self.ask)
        settings = options_of(asked.settings)
        for name in given.keys() & settings:
            if is_repeatable(asked.settings, name):
                given[name] = _several(given[name])
        if isinstance(given.get("start"), int):
            given["start"] = in_full(given["start"])
        if self.document is None:
            return open_matrix(self.path, given, asked.explicit), given
        specification = specification_of(self.document)
        own = options_of(specification.keys)
        keys = {name: value for name, value in given.items() if name in own or name not in settings}
        subject = specification.load(_changed(self.document, keys))
        return subject, {name: value for name, value in given.items() if name in own or name in settings}

    def _outcome(self, point: Mapping[str, Given]) -> _Outcome:
        try:
            answer = question(self.ask).ask(*self._opened(point))
            data = answer.to_dict()
            values = chosen_columns(data, self.values) if self.values else usual_columns(data)
        except MemoryError:
            return _Outcome(refused="too large", notes=[["the machine ran out of memory"]])
        except TooLargeError as refusal:
            return _Outcome(refused="too large", notes=[_stored(refusal.message)])
        except AccuracyError as refusal:
            return _Outcome(refused="inaccurate", notes=[_stored(refusal.message)])
        except EvochainError as refusal:
            return _Outcome(refused="invalid", notes=[_stored(refusal.message)])
        notes = notes_on(data, values, [note for table in answer.tables() for note in table.notes])
        exact = [name for name, value in values.items() if isinstance(value, ExactText)]
        return _Outcome(values=values, exact=exact, notes=list(map(_stored, notes)))


def plan(
    study: PathLike | Study,
    grid: Mapping[str, Axis] | None,
    ask: str | None,
    values: str | Iterable[str] | None,
    options: Mapping[str, object],
) -> Plan:
    """The checked arguments of `sweep`, filled in from the study."""
    path, document = _source(study)
    table = {} if document is None else document.data.get("sweep", {})
    if not isinstance(table, dict):
        raise InputError(f"{path}: sweep must be a table: [sweep], and under it lines such as population = [2, 3]")
    stated = lower_keys(table)
    stated_ask, stated_values = stated.pop("ask", "hitting"), stated.pop("values", ())
    if grid is not None and not (isinstance(grid, Mapping) and all(isinstance(name, str) for name in grid)):
        raise InputError(f"the grid must map names of keys to their values, not {quote(grid)}")
    axes = dict(grid) if grid else dict(_flattened(stated))
    if not axes:
        raise InputError(Text("there is nothing to vary: give ", setting("vary"), ", or a table [sweep]"))
    name = word(stated_ask if ask is None else ask)
    if not isinstance(name, str) or name not in QUESTIONS:
        raise InputError(f"unknown question {quote(name)}; the questions are {listing(QUESTIONS, len(QUESTIONS))}")
    named = {python_name(key): axis for key, axis in axes.items()}
    fixed = _fixed(options, question(name), of_study=document is not None)
    if len(named) < len(axes) or named.keys() & fixed.keys():
        raise InputError("a key is given twice: vary it once, and do not fix it too")
    if not values and name == word(stated_ask):
        values = _several(stated_values)
    return Plan(path, document, read_grid(named), name, _several(values or ()), fixed)


def _fixed(options: Mapping[str, object], asked: Question[Settings], of_study: bool) -> dict[str, object]:
    """The options that hold at every point. A flag that is off was not given, but False replaces a study's key."""
    flags = options_of(asked.settings) if of_study else options
    off = [name for name in flags if options.get(name) is False]
    fixed = {name: value for name, value in options.items() if value is not None and name not in off}
    if written := asked.files_written(fixed):
        raise InputError(Text(setting(min(written)), " does not apply to a sweep: every point would write that file"))
    return fixed


def _source(study: PathLike | Study) -> tuple[Path, Document | None]:
    if isinstance(study, Study) and study.source is not None:
        document = study.source.document
    elif not isinstance(study, str | os.PathLike):
        raise InputError(f"a sweep needs a file, not a {type(study).__name__}: save_study writes one from a model")
    elif is_study(study):
        with located(study):
            document = Document.read(Path(study), {})
    else:
        return Path(study).absolute(), None
    return document.path.absolute(), replace(document, path=document.path.absolute())  # Workers outlive a chdir.


def _flattened(table: Mapping[str, object]) -> Iterable[tuple[str, Axis]]:
    """TOML reads fitness.gap as a table in a table."""
    for name, axis in table.items():
        if isinstance(axis, dict):
            yield from ((f"{name}.{key}", values) for key, values in axis.items())
        else:
            yield name, cast(Axis, axis)


def _several(given: object) -> list[str]:
    return list(map(in_full, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]))


def _changed(document: Document, keys: Mapping[str, object]) -> Document:
    """With `keys` replaced, where "fitness.gap" is a key of the table [fitness]."""
    changes = as_keys({name: value for name, value in keys.items() if "." not in name})
    for dotted in sorted(name for name in keys if "." in name):
        name, _, key = dotted.partition(".")
        table = {**document.data, **document.overrides, **changes}.get(name)
        if not isinstance(table, dict):
            raise InputError(f"the study has no table [{quote(name)[1:-1]}]")
        changes[name] = {old: value for old, value in table.items() if old.lower() != key.lower()} | {key: keys[dotted]}
    return document.changed(changes)


def _plain(value: object) -> object:
    """Keys and options as data that is equal only if they are."""
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if value is None or isinstance(value, bool):
        return value
    return spelling(value) if isinstance(value, float) else in_full(value)


def _dumped(outcomes: list[_Outcome]) -> object:
    return [outcome.model_dump(exclude_defaults=True) for outcome in outcomes]


def _stored(sentence: str) -> _Note:
    return [
        [part.text, part.setting] if isinstance(part, Remedy) and part.setting else str(Text(part))
        for part in Text(sentence).parts
        if part
    ]


def _sentence(note: _Note) -> Text:
    return Text(*(part if isinstance(part, str) else Remedy(*part[:2]) for part in note))


def _point(parameters: Mapping[str, Given], outcome: _Outcome) -> Point:
    varied = {spelled(name): shown(value) for name, value in parameters.items()}
    values = {name: _cell(leaf, name in outcome.exact) for name, leaf in outcome.values.items() if name not in varied}
    return Point(varied, values, outcome.refused, list(map(_sentence, outcome.notes)))


def _cell(leaf: Leaf, exact: bool) -> Cell:
    """The number that JSON had to spell as text."""
    if exact:
        with suppress(InputError):  # A formula that is too long to read back stays text.
            return public(as_number(leaf, "a value"))
    elif isinstance(leaf, str) and is_beyond_floats(leaf):
        import mpmath

        return float(leaf) if leaf.endswith("inf") else mpmath.mpf(leaf)
    return leaf
