"""Reversibility and lumpability as claims, each with the entries that break it."""

from dataclasses import dataclass

from markov.analysis import derived, stationary
from markov.surface.core import Core
from markov.views import entry
from trees.common.claims import Claim
from trees.common.states import State, States
from trees.common.text import for_reading, quote


@dataclass(frozen=True, repr=False)
class Comparison(Claim):
    """If the claim fails, `witness` holds the states that show it, and for lumpability the block that they enter."""

    witness: tuple[State, ...] | None = None


def reversibility(chain: Core, tolerance: float) -> Comparison:
    """Whether detailed balance holds."""
    statement = "The chain is reversible"
    if not (recurrent := chain.structure.recurrent).all():
        x = chain.states[recurrent.argmin()]
        return Comparison(statement, False, f"The state {quote(x)} is transient.", (x,))
    flow = derived.flows(chain.stored, stationary.class_laws(chain.stored, chain.structure))
    pair = derived.unbalanced_pair(flow, tolerance)
    if pair is None:
        return Comparison(statement, True, f"q(x) P[x, y] = q(y) P[y, x] for all x and y, {_within(chain, tolerance)}.")
    x, y = (chain.states[position] for position in pair)
    there, back = for_reading(entry(flow, *pair)), for_reading(entry(flow, *pair[::-1]))
    reason = f"The stationary flow from {quote(x)} to {quote(y)} is {there}, and the flow back is {back}."
    return Comparison(statement, False, reason, (x, y))


def lumpability(chain: Core, lumping: derived.Lumping, names: States, tolerance: float) -> Comparison:
    """Whether all states of a block move between blocks alike."""
    statement = "The partition is lumpable"
    found = lumping.dissenter(tolerance)
    if found is None:
        reason = f"All states of a block enter each block with one probability, {_within(chain, tolerance)}."
        return Comparison(statement, True, reason)
    row, target = found
    rows = int(lumping.speakers[lumping.block[row]]), row
    x, y = (chain.states[position] for position in rows)
    first, second = (for_reading(entry(lumping.into, position, target)) for position in rows)
    reason = (
        f"The states {quote(x)} and {quote(y)} share a block, but enter block {quote(names[target])} "
        f"with the probabilities {first} and {second}."
    )
    return Comparison(statement, False, reason, (x, y, names[target]))


def _within(chain: Core, tolerance: float) -> str:
    return "exactly" if chain.exact else f"to a relative error of {tolerance:g}"
