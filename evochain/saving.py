"""Writing a model as a study, and only if the file gives the same model back."""

import inspect
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from evochain.files.schema import FORMAT
from evochain.files.text import PathLike
from evochain.models import MODELS
from evochain.models.specification import Specification, Written, as_keys
from evochain.studies.document import MOST_BYTES, Document, as_toml
from trees.common.errors import InputError, TooLargeError
from trees.common.machine.atomic import write_atomically
from trees.common.wording.text import listing
from trees.common.wording.values import Number

_ABSENT = object()


def save_study(ga: object, path: PathLike, *, title: str = "", **parameters: Number | None) -> None:
    """Write a model and its parameters as a study, atomically. What the file could not hold is refused.

    Args:
        ga: A `GeneticAlgorithm`, an `EA`, a `CrossEntropy`, a `CompactGA`, or another model
            whose specification can write it.
        path: The file, which should end in .toml.
        title: The study's title.
        **parameters: Its other keys, such as `lam`, `beta`, `mu` and `horizon`. A float is written as the
            short number that it means.

    >>> import tempfile
    >>> from evochain import load, load_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_study(load("examples/counterexample.toml"), f"{folder}/mine.toml", lam=17)
    ...     load_study(f"{folder}/mine.toml").lam
    Fraction(17, 1)
    """
    write_atomically(path, study_text(ga, title=title, **parameters))


def study_text(model: object, *, title: str = "", **parameters: Number | None) -> str:
    """What `save_study` writes."""
    specification, written = _written(model)
    given = as_keys({"title": title or None, **parameters})
    head = {"format": FORMAT, "model": specification.name}
    if fixed := given.keys() & {*head, *written.keys, *written.folded}:
        raise InputError(f"the model itself gives {listing(sorted(fixed))}")
    text = as_toml({**head, **given, **written.keys})
    if len(text.encode()) > MOST_BYTES:
        raise TooLargeError(f"the study would have more than the {MOST_BYTES:,} bytes that are read of one")
    document = replace(Document.parse(Path(), text, {}), text="")  # A refusal names no line of an unwritten file.
    copy = specification.load(document).model
    if type(copy) is not type(model):
        raise InputError(f"a study would turn this {type(model).__name__} into a {type(copy).__name__}")
    arguments = [name for name in inspect.signature(type(model)).parameters if name not in written.folded]
    if lost := [name for name in arguments if not _same(getattr(model, name, _ABSENT), getattr(copy, name, _ABSENT))]:
        raise InputError(f"a study cannot hold this model's {listing(lost)}, so nothing was written")
    return text


def _written(model: object) -> tuple[Specification, Written]:
    for specification in MODELS:
        written = specification.write(model)
        if written is not None:
            return specification, written
    raise InputError(f"save_study cannot write a {type(model).__name__}: write its study by hand")


def _same(ours: object, read: object) -> bool:
    """A float comes back as the fraction that it means."""
    if isinstance(ours, float) and isinstance(read, Fraction):
        return ours == float(read)
    return ours is not _ABSENT and ours == read
