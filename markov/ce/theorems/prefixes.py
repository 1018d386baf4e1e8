"""Lemma 11: how the next position evolves while every draw begins with the prefix y.

G is the mass of the symbols that may follow y, Q' a symbol's share of it, and rho^y_t = rho_t/G(Pi_t). The lemma
assumes that all draws share y from a time T on, which no finite run can show. But by (V.36) its statements for m steps
need that only during those steps. So they are checked in fractions on such stretches, from T = 0 and from T = 1.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from markov.ce.model.definition import Model, next_row
from markov.ce.model.step import Row
from markov.ce.theorems.comparisons import Comparison
from markov.problems.words import Word
from trees.common.wording.sentences import say
from trees.common.wording.text import quote

MISPRINT = "(V.35)"
"""The inequality of part d for w < Q', where it fails under constraints. The paper uses it for w = 1."""


def shared_prefixes(ce: Model, words: Sequence[Word], rates: Sequence[Fraction]) -> Iterator[Comparison]:
    """Parts a to d after each prefix of these solutions, for rates below 1."""
    size, seen = len(ce.alphabet), set()
    for word in words:
        for i, a in reversed(list(enumerate(word))):
            feasible = tuple(b for b, weight in enumerate(ce.space.weights[word[:i]]) if weight)
            if (ce.start[i], feasible, a) in seen:
                continue
            seen.add((ce.start[i], feasible, a))
            moved = next_row(ce.start[i], _even(size, [words[-1][i]]), rates[0], Fraction(0))
            for w in dict.fromkeys(_even(size, symbols) for symbols in ([a], feasible, feasible[:1], feasible[-1:])):
                for first, row in enumerate([ce.start[i], moved][: len(rates)]):
                    yield from _stretch(ce, word[: i + 1], feasible, row, w, rates, first)


def _even(size: int, symbols: Sequence[int]) -> Row:
    return tuple(Fraction(a in symbols, len(symbols)) for a in range(size))


def _stretch(
    ce: Model, word: Word, feasible: Sequence[int], row: Row, w: Row, rates: Sequence[Fraction], first: int
) -> Iterator[Comparison]:
    """From `row` at the time `first`, with the frequencies w in every step. `word` is y and the symbol to follow."""
    a, prefix = word[-1], quote(ce.problem.name(word[:-1]))
    mass = first_mass = sum((row[b] for b in feasible), Fraction(0))
    share = first_share = row[a] / mass
    kept = kept_after_y = Fraction(1)
    for t, rate in enumerate(rates[first:], first + 1):
        row, earlier_mass, earlier_share = next_row(row, w, rate, Fraction(0)), mass, share
        mass = sum((row[b] for b in feasible), Fraction(0))
        share, rate_after_y = row[a] / mass, rate / mass
        kept, kept_after_y = kept * (1 - rate), kept_after_y * (1 - rate_after_y)
        where = say("after {} at $t = {}$", prefix, t)
        name = say("$Q'$ of {} {}, with $w = {}$", quote(ce.alphabet[a]), where, w[a])
        closed = 1 - (1 - first_mass) * kept
        yield Comparison("11a", say("$G$ {}", where), max(closed, earlier_mass), mass, closed)
        yield Comparison("11b", say("$rho^y$ {}", where), rate, rate_after_y, Fraction(1), strict=True)
        recursion = (1 - rate_after_y) * earlier_share + rate_after_y * w[a]
        yield Comparison("11c", name, recursion, share, recursion)
        closed = w[a] - (w[a] - first_share) * kept_after_y
        yield Comparison("11d", name, closed, share, closed)
        bound = w[a] - (w[a] - first_share) * kept
        yield Comparison("11d" if w[a] >= first_share else MISPRINT, name, bound, share, None)
