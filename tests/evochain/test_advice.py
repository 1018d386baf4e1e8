"""The library's advice reaches the users of the command as options."""

import ast
import re
from pathlib import Path

import markov
from evochain.cli.advice import worded
from trees.common.errors import InputError, TooLargeError

CALL = re.compile(r"floats=True|simulate\(\)|discretize\(\)|to_float\(\)|exact=False")


def messages():
    """Every string in the library that is no docstring."""
    for file in Path(markov.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        yield from (str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)


def test_no_advice_of_the_library_names_a_call_that_has_an_option():
    advice = [worded(TooLargeError(text)) for text in messages() if CALL.search(text)]
    assert len(advice) > 5
    assert [text for text in advice if CALL.search(text) or "(--" in text or text.count("--float") > 1] == []


def test_a_users_text_is_not_reworded():
    assert worded(InputError("'simulate()' is not a state")) == "'simulate()' is not a state"
