"""The limits for rho = 1, where the densities form a finite chain.

They are exact where an exact solve is practical. Otherwise the law is carried forward in floats: each end has at least
the mass that has reached it, and at most that and the mass still on its way. As in `tree`, a count of the roundings
makes this a proof.
"""

from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from markov.ce.exact.chains import DensityChain
from markov.ce.exact.solving import carried
from markov.ce.model.definition import Model
from markov.ce.results import DEAD_END, OPTIMUM, dead_end_note
from markov.chain import Chain
from markov.domains import RATIONALS, WIDE
from markov.problems.problem import SIMULATE
from trees.common.containers.arrays import Floats, Indices
from trees.common.errors import TooLargeError
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.values import Value

_UNDERFLOW = Fraction(1, 2**974)
"""Fewer than 2^100 operations each lose less than 2^-1074."""
_NOTE = "Proven. Method: the finite chain in floats, with a bound on their rounding."


class Ends(NamedTuple):
    """Bounds on P(tau = inf) alone or on each freezing probability, and the mass of dead ends."""

    bounds: list[tuple[Fraction, Fraction]]
    dead_end: Value
    notes: tuple[str, ...]


def ends(ce: Model, missing: bool) -> Ends:
    """The bounds on P(tau = inf) if `missing`, and else on freezing."""
    if ce.exact:  # An irrational number has been rounded, and the slack of the floats covers that.
        with suppress(TooLargeError):
            chain = DensityChain(ce, RATIONALS)
            if missing:
                tau = chain.hitting_time()
                return Ends([(1 - Fraction(tau.probability),) * 2], tau.dead_end, tau.notes)
            frozen = chain.freezing()
            return Ends([(Fraction(value),) * 2 for value in frozen.values()], frozen.dead_end, frozen.notes)
    chain = DensityChain(ce, WIDE)
    walked = chain.stopped if missing else chain
    law, steps = _carried_forward(walked)
    closed = walked.structure.roots
    if missing:
        groups: list[Indices] = [np.array([x for x in closed if walked.states[x] != OPTIMUM], dtype=int)]
    else:
        drawn = chain.frozen_on()
        groups = [closed[: len(drawn)][drawn == s] for s in range(len(ce.solutions))]
    in_law = 2 * ce.length * (len(ce.alphabet) + 6) + len(ce.space.weights)
    in_step = ce.samples * in_law + ce.step_law(missing).roundings
    slack = Fraction((steps + 2) * (in_step + len(law)), 2**52)
    if slack > Fraction(1, 2):
        floats = Remedy("chain(floats=True)", "floats")
        raise TooLargeError(say("the rounding of so large a model cannot be bounded: use {} or {}", floats, SIMULATE))
    moving = Fraction(law[~walked.structure.recurrent].sum()) + _UNDERFLOW
    masses = [Fraction(law[group].sum()) for group in groups]
    lowers = [max(mass * (1 - slack) - _UNDERFLOW, Fraction(0)) for mass in masses]
    uppers = [min((mass + moving) * (1 + slack), Fraction(1)) for mass in masses]
    dead = float(law[walked.states.position(DEAD_END)]) if DEAD_END in walked.states else 0.0
    notes = _NOTE, *dead_end_note(dead, " before any optimum is sampled" if missing else "")
    return Ends(list(zip(lowers, uppers, strict=True)), dead, notes)


def _carried_forward(chain: Chain) -> tuple[Floats, int]:
    """The law once next to no mass is on its way, and the number of steps until then."""
    closed = chain.structure.recurrent
    start = np.eye(1, len(closed))[0]
    law, steps = start, 0
    for law in carried(chain.stored, start, "Proving bounds"):
        steps += 1
        reached = law[closed]
        if reached.all() and law[~closed].sum() <= 1e-15 * reached.min():
            break
    return law, steps
