"""The operators that text and plain data stand for, in a call, a file or an option."""

import re
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import TypeVar

from markov.ga.operators.crossover import CROSSOVERS, Crossover, MaskLaw, named_law
from markov.ga.operators.proportional import Proportional
from markov.ga.operators.ranking import Ranking
from markov.ga.operators.selection import Selection
from markov.ga.operators.tournament import Tournament
from markov.ga.operators.truncation import Truncation
from trees.common.errors import InputError
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

Loci = TypeVar("Loci", bound=Iterable[int])

_KINDS: Mapping[str, Callable[..., Selection]] = {
    "proportional": Proportional,
    "tournament": Tournament,
    "ranking": Ranking,
    "truncation": Truncation,
}
_FORMS = "proportional, tournament(k), ranking(s) or truncation(k)"
_TEXT = re.compile(r"([a-z]++)\s*+(?:\((.*)\)|:?(.*))")
_FLOAT_SLACK = Fraction(1, 10**12)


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


def read_crossover(given: str | Mapping[Loci, Number] | Crossover | None, rate: Number, length: int) -> Crossover:
    """From a name, from {set of loci: probability}, or with the masks of another GA's crossover.

    >>> read_crossover("one-point", 1, 2).masks
    {frozenset({1}): Fraction(1, 2), frozenset({1, 2}): Fraction(1, 2)}
    """
    chance = read_parameter(rate, "crossover_rate", least=0, most=1)
    if isinstance(given, Mapping):
        return Crossover("custom", *_custom_law(given, length), length, chance.value, chance)
    if isinstance(given, Crossover) and given.name not in CROSSOVERS:
        law, _ = _custom_law(given.masks, length)
        return Crossover(given.name, law, given.exact_law, length, chance.value, chance)
    name = given.name if isinstance(given, Crossover) else "none" if given is None else given
    if not isinstance(name, str) or name not in CROSSOVERS:
        raise InputError(
            f"crossover must be one of {listing(CROSSOVERS)}, or probabilities of sets of loci such as "
            f"{{(1,): 0.5, (1, 3): 0.5}}, not {quote(given)}"
        )
    return Crossover(name, named_law(name, length), True, length, chance.value, chance)


def _custom_law(given: Mapping[Loci, Number], length: int) -> tuple[MaskLaw, bool]:
    """The checked law, and whether it was given exactly."""
    law: dict[frozenset[int], Fraction] = {}
    exact = True
    for key, value in given.items():
        if isinstance(key, str) or not isinstance(key, Iterable):
            raise InputError(f"crossover has the key {quote(key)}, but a key is a set of loci such as (1,) or (1, 3)")
        loci = frozenset(as_integer(locus, f"a locus of the crossover set {quote(key)}", 1) for locus in key)
        if max(loci, default=0) > length:
            raise InputError(f"the crossover set {quote(key)} is outside the loci 1 to {length}")
        if loci in law:
            raise InputError(f"crossover has the set {quote(loci)} more than once")
        probability = read_parameter(value, f"the probability of the crossover set {quote(key)}")
        if probability.value < 0:
            raise InputError(f"the probability of the crossover set {quote(key)} is negative: {quote(value)}")
        exact = exact and probability.exact
        law[loci] = probability.value
    total = sum(law.values(), Fraction(0))
    if abs(total - 1) > (0 if exact else _FLOAT_SLACK):
        raise InputError(f"the crossover probabilities sum to {quote(total if exact else float(total))}, not 1")
    return tuple((loci, share / total) for loci, share in law.items() if share), exact
