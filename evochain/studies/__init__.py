"""Studies: short TOML files that describe a model and the parameters at which to analyse it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from evochain.files.text import PathLike
from evochain.studies.ce import CEStudy, ants_study, ce_study
from evochain.studies.document import Document, word
from evochain.studies.ga import GAStudy, ga_study
from trees.common.errors import InputError, located
from trees.common.text import listing, quote

__all__ = ["CEStudy", "GAStudy", "Study", "load_study"]

Study: TypeAlias = GAStudy | CEStudy

_MODELS: dict[str, Callable[[Document], Study]] = {"ga": ga_study, "ce": ce_study, "ants": ants_study}


def load_study(path: PathLike, **overrides: Any) -> Study:
    """The study in a TOML file. Keywords replace its keys; `lam` stands for lambda, and None changes nothing."""
    given = {"lambda" if key == "lam" else key: value for key, value in overrides.items() if value is not None}
    with located(path):
        document = Document.read(Path(path), given)
        model = word(document.data.get("model"))
        if model == "search":
            raise InputError("this file describes a search: use 'evochain search', or load_search in Python")
        if not isinstance(model, str) or model not in _MODELS:
            cause = "the key 'model' is missing" if model is None else f"unknown model {quote(model)}"
            raise InputError(f"{document.place('model')}{cause}; the models are {listing(_MODELS)}")
        return replace(_MODELS[model](document), files=(document.path, *document.opened))
