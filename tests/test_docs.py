"""Every example in the manual runs, every link leads somewhere, and the API page is complete.

A page's blocks run in order, in one folder that starts with a copy of `examples/`.
"""

import doctest
import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import evochain
from benchmarks.harness import all_cases
from tests.manual import DOCS, PAGES, ROOT, anchors, api_names, blocks, links, prose

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# The benchmarks take minutes, so one quick row of each stands for the rest.
QUICK_ROWS = {"benchmarks": "exact law", "benchmarks.reach": "symbolic mu", "benchmarks.proofs": "M = 2"}
SHORT_SEARCH = ["--random", "--samples", "10"]


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def run(words, cwd=None):
    return subprocess.run(words, cwd=cwd, capture_output=True, encoding="utf-8", check=False)


def run_python(block, namespace, page):
    test = doctest.DocTestParser().get_doctest(block, namespace, page.name, str(page), 0)
    assert test.examples, f"a python block without >>> is never run:\n{block}"
    report = []
    outcome = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
    assert not outcome.failed, "".join(report)
    namespace.update(test.globs)


def run_evochain(words, shown=""):
    """Output shown under a command must be what it prints, with ... for what is left out."""
    done = run([sys.executable, "-m", *words])
    printed = done.stdout + done.stderr
    allowed = (0, 1) if words[1] in ("verify", "prove") else (0,)
    assert done.returncode in allowed or (shown and done.returncode == 2), f"{words}\n{printed}"
    assert not shown or doctest.OutputChecker().check_output(shown, printed, FLAGS), f"{words}\n{printed}"


def run_console(block):
    commands = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    assert commands, f"a console block without $ is never run:\n{block}"
    for command, shown in commands:
        assert command.startswith("evochain "), f"no test runs {command}"
        run_evochain(shlex.split(command, comments=True), shown if shown.strip() else "")


def shortened(words):
    """A search that asks for its own coverage takes minutes. It runs on a few draws, and thresholds at L = 2."""
    if "sharp-threshold" in words:
        return [*words, "--length", "2"]
    if "--exhaustive" in words or "--samples" in words:
        return [word for word in words if word != "--exhaustive"] + SHORT_SEARCH
    return words


def check_make(target):
    """These targets install, or run all tests or benchmarks. Make plans each, and CI runs it."""
    planned = run(["make", "--dry-run", target], cwd=ROOT)
    assert planned.returncode == 0, planned.stderr
    if target == "bench":
        assert "python -m benchmarks\n" in planned.stdout
    else:
        assert f"make {target}" in (ROOT / ".ci" / "run").read_text(encoding="utf-8").splitlines()


def check_benchmark(module, *filters):
    for words in filters:
        assert any(words in name for name in all_cases()), f"no row holds {words!r}"
    done = run([sys.executable, "-m", module, QUICK_ROWS[module]], cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert QUICK_ROWS[module] in done.stdout
    assert "NOT REFUSED" not in done.stdout


def run_sh(block):
    for line in block.splitlines():
        match shlex.split(line, comments=True):
            case []:
                pass
            case ["evochain", *_] as words:
                run_evochain(shortened(words))
            case ["make", target]:
                check_make(target)
            case [".venv/bin/python", "-m", module, *filters] if module in QUICK_ROWS:
                check_benchmark(module, *filters)
            case _:
                pytest.fail(f"no test runs {line}")


def load_toml(block):
    Path("shown.toml").write_text(block, encoding="utf-8")
    load = evochain.load_search if tomllib.loads(block)["model"] == "search" else evochain.load_study
    load("shown.toml")


def check_csv(block):
    assert block in [path.read_text(encoding="utf-8") for path in Path("examples").glob("*.csv")]


def check_latex(block):
    for path in re.findall(r"\\(?:input|includegraphics)\{(.*?)\}", block):
        assert Path(path).is_file(), f"no earlier example writes {path}"


CHECKS = {"console": run_console, "sh": run_sh, "toml": load_toml, "csv": check_csv, "latex": check_latex}


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=page_id)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    namespace = {}
    for language, block in blocks(page):
        if language == "python":
            run_python(block, namespace, page)
        elif language != "text":
            assert language in CHECKS, f"no test reads a block of {language!r}; mark a mere picture as text"
            CHECKS[language](block)


def broken_links(page, text):
    broken = []
    for path, anchor in links(text):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    return broken


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=page_id)
def test_links_lead_somewhere(page):
    assert broken_links(page, prose(page)) == []


@pytest.mark.parametrize("notebook", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=page_id)
def test_the_notebooks_links_to_the_manual_lead_somewhere(notebook):
    to_the_manual = re.findall(r"\]\(\.\./docs/.*?\)", notebook.read_text(encoding="utf-8"))
    assert broken_links(notebook, " ".join(to_the_manual)) == []


def test_the_map_lists_every_page():
    listed = {DOCS / path for path, _ in links(prose(DOCS / "README.md"))}
    assert set(DOCS.rglob("*.md")) - listed == {DOCS / "README.md"}


def test_the_api_page_lists_every_public_name():
    listed = api_names()
    assert len(listed) == 10
    for package, names in listed.items():
        assert names == set(importlib.import_module(package).__all__), package
