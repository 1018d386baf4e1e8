"""`help()` on anything public says what it is and what each argument takes; each listed name has an example."""

import importlib
import inspect
import re

import pytest

from tests.manual import api_names

OURS = ("trees", "markov", "potentials", "evochain")


def public_callables():
    """Each function and class of the API page, once, under the first name that lists it."""
    found = {}
    for package, names in api_names().items():
        for name in sorted(names):
            thing = getattr(importlib.import_module(package), name)
            if inspect.isclass(thing) or inspect.isroutine(thing):
                found.setdefault(thing, f"{package}.{name}")
    return found


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").split(".")[0] in OURS


def public_methods():
    """The methods of those classes. An override may leave its arguments to the method that it overrides."""
    found = {}
    for cls in filter(inspect.isclass, public_callables()):
        first_defined = {}
        for base in filter(is_ours, cls.__mro__):
            first_defined |= dict.fromkeys(vars(base), base)
        for name, base in first_defined.items():
            member = getattr(base, name, None)
            if not name.startswith("_") and callable(member) and inspect.isroutine(member):
                found[member] = f"{base.__module__}.{base.__name__}.{name}"
    return found


def help_text(thing):
    if not inspect.isclass(thing):
        return inspect.getdoc(thing) or ""
    text = inspect.cleandoc(thing.__doc__ or "")
    if is_ours(thing.__init__):
        text += "\n\n" + inspect.cleandoc(thing.__init__.__doc__ or "")
    return text


def arguments(thing):
    names = inspect.signature(thing).parameters
    return [name for name in names if name not in ("self", "cls") and not name.startswith("_")]


def documented(thing):
    """The names under `Args:`. A class may list the fields that it is made from under `Attributes:`."""
    headings = "Args|Attributes" if inspect.isclass(thing) else "Args"
    sections = re.findall(rf"^(?:{headings}):\n((?: +.*\n|\n)*)", help_text(thing) + "\n", re.MULTILINE)
    entries = re.findall(r"^ {4}([\w*, ]+?)(?: \(.*?\))?:\s+\S", "".join(sections), re.MULTILINE)
    return set(re.findall(r"\w+", " ".join(entries)))


def cases(found):
    return [pytest.param(thing, id=name) for thing, name in found.items()]


@pytest.mark.parametrize("thing", cases(public_callables() | public_methods()))
def test_help_describes_every_argument(thing):
    assert help_text(thing).strip(), "no docstring"
    missing = [name for name in arguments(thing) if name not in documented(thing)]
    assert not missing, f"Args: lacks {', '.join(missing)}"


@pytest.mark.parametrize("thing", cases(public_callables()))
def test_help_has_an_example(thing):
    has_example = ">>> " in help_text(thing)
    assert has_example, "no example"
