"""The front door: study and matrix files, and the command."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evochain.files.formats import load_result, save
    from evochain.files.saved import SavedResult
    from evochain.grids import Sweep
    from evochain.loading import load, load_study
    from evochain.models.ce.study import CEStudy
    from evochain.models.ea.study import EAStudy
    from evochain.models.ga.study import GAStudy
    from evochain.report import write_report
    from evochain.saving import save_study
    from evochain.searching import load_search, search
    from evochain.sweeping import sweep

__all__ = [
    "CEStudy",
    "EAStudy",
    "GAStudy",
    "SavedResult",
    "Sweep",
    "load",
    "load_result",
    "load_search",
    "load_study",
    "save",
    "save_study",
    "search",
    "sweep",
    "write_report",
]

# Each name is imported at its first use, so that the command can catch Ctrl-C before the libraries load.
_HOMES = {
    "load": "loading",
    "sweep": "sweeping",
    "Sweep": "grids",
    "load_result": "files.formats",
    "SavedResult": "files.saved",
    "save": "files.formats",
    "write_report": "report",
    "load_search": "searching",
    "search": "searching",
    "CEStudy": "models.ce.study",
    "EAStudy": "models.ea.study",
    "GAStudy": "models.ga.study",
    "load_study": "loading",
    "save_study": "saving",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("evochain")
    if name == "figures":
        return import_module("evochain.figures")
    if name not in _HOMES:
        raise AttributeError(f"module 'evochain' has no attribute {name!r}")
    return getattr(import_module(f"evochain.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
