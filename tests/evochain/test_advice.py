"""The library's advice reaches the users of the command as options."""

import ast
import re
from pathlib import Path

import pytest

import markov
from evochain.analyses import QUESTIONS
from evochain.analyses.options import options_of, with_options
from evochain.analyses.overview import REPORT
from evochain.analyses.questions import question
from evochain.models import MODELS
from evochain.models.matrices import FamilyKeys
from trees.common.errors import InputError, TooLargeError, located
from trees.common.wording.sentences import Remedy, say

CALL = re.compile(r"floats=True|simulate\(\)|discretize\(\)|to_float\(\)|exact=False|--(float|runs|grid|normalize)")


def library():
    """The arguments of every `Remedy` in the library, and every other string that is no docstring."""
    remedies, others = [], []
    for file in Path(markov.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        calls = [node.args for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "Remedy"]
        known = {node.value for node in nodes if isinstance(node, ast.Expr)}.union(*calls)
        remedies += [[node.value for node in call] for call in calls if all(type(x) is ast.Constant for x in call)]
        others += [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in known]
    return remedies, others


def test_no_advice_of_the_library_names_a_call_that_has_an_option():
    remedies, others = library()
    settings = [remedy[1] for remedy in remedies if len(remedy) == 2]
    schemas = [REPORT.settings, FamilyKeys, *(model.keys for model in MODELS)]
    schemas += [question(name).settings for name in QUESTIONS]
    assert len(settings) > 5
    assert set(settings) <= {name for schema in schemas for name in options_of(schema)}
    assert [text for text in others if CALL.search(text)] == []


def test_a_remedy_is_spelled_as_its_option_wherever_the_error_passed():
    advice = say("use {} or {}", Remedy("simulate()", "runs"), Remedy("chain.subs(...)"))
    with pytest.raises(TooLargeError) as refusal, located("a.toml"):
        raise TooLargeError(advice)
    assert str(refusal.value) == "a.toml: use simulate() or chain.subs(...)"
    assert with_options(refusal.value.message) == "a.toml: use --runs or chain.subs(...)"


def test_a_users_text_is_not_reworded():
    assert with_options(InputError("'simulate()' is not a state").message) == "'simulate()' is not a state"
