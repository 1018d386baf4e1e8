"""The selections that text stands for, in a call, a file or an option."""

import re
from collections.abc import Callable, Mapping

from markov.ga.operators.proportional import Proportional
from markov.ga.operators.ranking import Ranking
from markov.ga.operators.selection import Selection
from markov.ga.operators.tournament import Tournament
from markov.ga.operators.truncation import Truncation
from trees.common.errors import InputError
from trees.common.wording.text import quote

_KINDS: Mapping[str, Callable[..., Selection]] = {
    "proportional": Proportional,
    "tournament": Tournament,
    "ranking": Ranking,
    "truncation": Truncation,
}
_FORMS = "proportional, tournament(k), ranking(s) or truncation(k)"
_TEXT = re.compile(r"([a-z]++)\s*+(?:\((.*)\)|:?(.*))")


def read_selection(given: object) -> Selection:
    """A `Selection` as it is, or the one that text names. A space or a colon may stand for the brackets.

    >>> read_selection("Tournament 3"), read_selection("ranking(1.5)").name
    (Tournament(k=3), 'ranking(3/2)')
    """
    if isinstance(given, Selection):
        return given
    match = _TEXT.fullmatch(given.strip().lower()) if isinstance(given, str) else None
    if match is None or match[1] not in _KINDS:
        raise InputError(f"selection must be {_FORMS}, or in Python a Selection object, not {quote(given)}")
    kind, number = _KINDS[match[1]], (match[2] or match[3] or "").strip()
    if kind is Proportional and number:
        raise InputError(f"proportional selection takes no number, as its pressure is beta: {quote(given)}")
    if kind in (Ranking, Truncation) and not number:
        raise InputError(f"{match[1]} selection needs its number, as in {match[1]}(2)")
    return kind(number) if number else kind()


def has_name(selection: Selection) -> bool:
    """Whether `read_selection` gives it back from its `name`. A subclass is another selection."""
    return type(selection) in _KINDS.values()
