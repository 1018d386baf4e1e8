import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def names(requirements):
    return {re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-") for requirement in requirements}


def test_every_imported_library_is_declared():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    packages = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    extras = settings["project"]["optional-dependencies"]
    declared = names(settings["project"]["dependencies"] + extras["dask"] + extras["pandas"])
    modules = {module for package in packages for file in (ROOT / package).rglob("*.py") for module in imported(file)}
    libraries = modules - set(packages) - sys.stdlib_module_names
    providers = packages_distributions()
    assert "numpy" in libraries
    assert {library for library in libraries if not names(providers.get(library, [])) & declared} == set()
