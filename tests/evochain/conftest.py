"""The command, as the tests of the package run it."""

import json
import shlex
import shutil
from typing import NamedTuple

import pytest

from evochain.cli import main
from tests.evochain import EXAMPLES


class Ending(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The `Ending` of a command line, in a copy of the examples."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVOCHAIN_DEBUG", raising=False)

    def run(line):
        with pytest.raises(SystemExit) as ending:
            main(shlex.split(line))
        return Ending(ending.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def answer(run):
    """The JSON of a command line that ends with `code`."""

    def answer(line, code=0):
        found, out, err = run(f"{line} --json")
        assert (found, err) == (code, "")
        return json.loads(out)

    return answer


@pytest.fixture
def refusal(run):
    """The message of a command line that is bad input."""

    def refusal(line):
        code, out, err = run(line)
        assert (code, out) == (2, "")
        return err

    return refusal
