"""The front door: study and matrix files, and the command."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evochain.files.formats import load_result, save
    from evochain.files.saved import SavedResult
    from evochain.loading import load
    from evochain.report import write_report
    from evochain.searching import load_search, search
    from evochain.studies import CEStudy, GAStudy, load_study
    from evochain.studies.writing import save_study

__all__ = [
    "CEStudy",
    "GAStudy",
    "SavedResult",
    "load",
    "load_result",
    "load_search",
    "load_study",
    "save",
    "save_study",
    "search",
    "write_report",
]

# Each name is imported at its first use, so that the command can catch Ctrl-C before the libraries load.
_HOMES = {
    "load": "loading",
    "load_result": "files.formats",
    "SavedResult": "files.saved",
    "save": "files.formats",
    "write_report": "report",
    "load_search": "searching",
    "search": "searching",
    "CEStudy": "studies",
    "GAStudy": "studies",
    "load_study": "studies",
    "save_study": "studies.writing",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("evochain")
    if name == "figures":
        return import_module("evochain.figures")
    if name not in _HOMES:
        raise AttributeError(f"module 'evochain' has no attribute {name!r}")
    return getattr(import_module(f"evochain.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
