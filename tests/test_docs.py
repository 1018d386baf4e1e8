"""Every example in the manual runs: `python` blocks as doctests, and `console` blocks through the command."""

import doctest
import importlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page):
    return re.findall(r"^```(python|console)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run_python(block, namespace, page):
    test = doctest.DocTestParser().get_doctest(block, namespace, page.name, str(page), 0)
    assert test.examples, f"a python block without >>> is never run:\n{block}"
    report = []
    outcome = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
    assert not outcome.failed, "".join(report)
    namespace.update(test.globs)


def run_console(block):
    """Output shown under a command must be what it prints, with ... for what is left out."""
    for command, shown in re.findall(r"^\$ (evochain .*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        words = shlex.split(command, comments=True)
        done = subprocess.run([sys.executable, "-m", *words], capture_output=True, encoding="utf-8", check=False)
        allowed = (0, 1) if words[1] == "verify" else (0,)
        assert done.returncode in allowed or (shown.strip() and done.returncode == 2), f"{command}\n{done.stderr}"
        printed = done.stdout + done.stderr
        assert not shown.strip() or doctest.OutputChecker().check_output(shown, printed, FLAGS), f"{command}\n{printed}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, block in blocks(page):
        if language == "python":
            run_python(block, namespace, page)
        else:
            run_console(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_lists_every_public_name():
    sections = re.findall(
        r"^## `(.+)`\n((?:(?!## ).*\n)*)", (ROOT / "docs/reference/api.md").read_text("utf-8"), re.MULTILINE
    )
    assert len(sections) == 8
    for package, text in sections:
        first_column = " ".join(re.findall(r"^\| (`[^|]*)", text, re.MULTILINE))
        assert set(re.findall(r"`(\w+)`", first_column)) == set(importlib.import_module(package).__all__)
