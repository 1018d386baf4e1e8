import ast
import copy
import pickle
from fractions import Fraction
from pathlib import Path

import pytest

from trees.common.errors import TooLargeError, located
from trees.common.wording.sentences import Notation, Quantity, Remedy, Text, joined, say

ROOT = Path(__file__).parents[3]
FLOATS = Remedy("chain.to_float()", "floats")


def test_a_value_is_never_notation():
    text = say("$W - W_min = {}$ at {}", Fraction(1, 3), "$beta$ {}")
    assert text == "W - W_min = 1/3 at $beta$ {}"
    assert text.parts == (Notation("W - W_min = "), Quantity("1/3", Fraction(1, 3)), " at ", "$beta$ {}")


def test_formats_and_braces():
    assert say("{:,} states in $U = {{0, 1}}$, {}", 12345, True) == "12,345 states in U = {0, 1}, yes"


@pytest.mark.parametrize("values", [(), (1, 2)])
def test_slots_and_values_must_agree(values):
    with pytest.raises(ValueError, match="zip"):
        say("one {}", *values)


def test_sentences_keep_their_parts_inside_others():
    text = joined([say("$mu$"), "", say("use {}", FLOATS)], "; ")
    assert text.parts == (Notation("mu"), "; ", "use ", FLOATS)
    assert joined([]) == Text() == ""


def test_an_error_keeps_its_remedy_when_located_or_sent_to_another_process():
    with pytest.raises(TooLargeError) as caught, located("row 3"):
        raise TooLargeError(say("too long: use {}", FLOATS))
    for error in (caught.value, copy.deepcopy(caught.value), pickle.loads(pickle.dumps(caught.value))):  # noqa: S301
        assert (str(error), error.remedies) == ("row 3: too long: use chain.to_float()", (FLOATS,))


def test_every_template_is_a_literal_with_a_slot_for_each_value():
    """A type checker takes any str for a LiteralString, and a rare refusal may never be worded in another test."""
    calls = [
        (f"{path.relative_to(ROOT)}:{node.lineno}", node)
        for package in ("trees", "markov", "potentials", "evochain")
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "say"
    ]
    assert calls
    for place, call in calls:
        template, *values = call.args
        assert isinstance(template, ast.Constant), place
        assert template.value.count("$") % 2 == 0, place
        if not any(isinstance(value, ast.Starred) for value in values):
            say(template.value, *["x"] * len(values))
