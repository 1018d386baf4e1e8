"""Reversibility and lumpability as claims, each with the entries that break it."""

from dataclasses import dataclass

from markov.analysis import derived, stationary
from markov.analysis.structure import Structure
from markov.domains import Domain
from markov.elimination.storage import Matrix, entry
from trees.common.showing.claims import Claim
from trees.common.showing.states import State, States
from trees.common.wording.sentences import say
from trees.common.wording.text import quote

TOLERANCE = 1e-10
"""Entries given as logarithms of size 1e5 are only this accurate."""


@dataclass(frozen=True, repr=False)
class Comparison(Claim):
    """If the claim fails, `witness` holds the states that show it, and for lumpability the block that they enter."""

    witness: tuple[State, ...] | None = None


def reversibility(P: Matrix, structure: Structure, states: States, tolerance: float) -> Comparison:
    """Whether detailed balance holds."""
    statement = "The chain is reversible"
    if not structure.recurrent.all():
        x = states[structure.recurrent.argmin()]
        return Comparison(statement, False, f"The state {quote(x)} is transient.", (x,))
    flow = derived.flows(P, stationary.class_laws(P, structure))
    pair = derived.first_difference(flow, flow.T, tolerance)
    if pair is None:
        reason = say("$q(x) P[x, y] = q(y) P[y, x]$ for all $x$ and $y$, {}.", _within(P.domain, tolerance))
        return Comparison(statement, True, reason)
    x, y = (states[position] for position in pair)
    there, back = entry(flow, *pair), entry(flow, *pair[::-1])
    reason = say("The stationary flow from {} to {} is {}, and the flow back is {}.", quote(x), quote(y), there, back)
    return Comparison(statement, False, reason, (x, y))


def lumpability(lumping: derived.Lumping, states: States, names: States, tolerance: float) -> Comparison:
    """Whether all states of a block move between blocks alike."""
    statement = "The partition is lumpable"
    found = lumping.dissenter(tolerance)
    if found is None:
        within = _within(lumping.into.domain, tolerance)
        alike = "other block at one rate" if lumping.rates else "block with one probability"
        reason = say("All states of a block enter each {}, {}.", alike, within)
        return Comparison(statement, True, reason)
    row, target = found
    rows = int(lumping.speakers[lumping.block[row]]), row
    x, y = (states[position] for position in rows)
    reason = say(
        "The states {} and {} share a block, but enter block {} {} {} and {}.",
        quote(x),
        quote(y),
        quote(names[target]),
        "at the rates" if lumping.rates else "with the probabilities",
        *(entry(lumping.into, position, target) for position in rows),
    )
    return Comparison(statement, False, reason, (x, y, names[target]))


def _within(domain: Domain, tolerance: float) -> str:
    return "exactly" if domain.exact else say("to a relative error of {:g}", tolerance)
