"""How soon a chain forgets its start: the mixing time, the spectral gap, and the slow rates."""

from functools import partial
from typing import Annotated

from evochain.analyses.answers import Answer, duration, labelled
from evochain.analyses.options import Option
from evochain.analyses.precision import Precision, solved
from evochain.analyses.questions import Question
from evochain.analyses.structure import periods_of
from evochain.analyses.subjects import HasChain
from markov.continuous import AnyChain
from trees.common.errors import InputError
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.numbers.scalars import as_integer


class MixingSettings(Precision):
    """The settings of `mixing`."""

    slow: Annotated[
        int | str | None, Option("Give only the K slowest rates, of a reversible chain.", "K", (HasChain,))
    ] = None


def _asked(subject: HasChain, settings: MixingSettings) -> Answer:
    chain, parameters = settings.chain_of(subject)
    if settings.slow is not None:
        count = as_integer(settings.slow, "the number of rates", 1)
        return slow_rates(chain, settings, count).at(parameters)
    if periods_of(chain) != (1,):
        raise InputError("this chain does not forget its start: it is periodic, or has several closed classes")
    return mixing(chain, settings).at(parameters)


def mixing(chain: AnyChain, precision: Precision) -> Answer:
    """The mixing time and the spectral gap of an aperiodic chain with one closed class."""
    found = solved(chain, _possible(chain, precision), _mixing, "computation")
    if chain.stored.domain.symbolic:
        return found + Answer(["Both are computed in floats, as the entries are irrational."])
    return found


def slow_rates(chain: AnyChain, precision: Precision, count: int) -> Answer:
    """The least non-zero eigenvalues of I - P, or of -Q, for a reversible chain."""
    return solved(chain, _possible(chain, precision), partial(_slow_rates, count), "computation")


def _possible(chain: AnyChain, precision: Precision) -> Precision:
    return Precision(floats=True) if chain.stored.domain.symbolic else precision


def _mixing(chain: AnyChain) -> Answer:
    time, gap = chain.mixing_time(), chain.spectral_gap()
    words = say(
        "From any start, the law is within 1/4 of the stationary one in total variation after {}. The {} is {}.",
        duration(time, chain.continuous),
        "spectral gap" if chain.continuous else "absolute spectral gap",
        labelled(gap),
    )
    fields = {"mixing_time": time, "spectral_gap": gap}
    errors = {name: value.error for name, value in fields.items() if hasattr(value, "error")}
    return Answer([words], (), {**fields, "relative_errors": errors})


def _slow_rates(count: int, chain: AnyChain) -> Answer:
    rates = chain.slow_rates(count)
    error = max(getattr(rate, "error", 0.0) for rate in rates)
    trust = say("Floats, each with a relative error of up to {:.0e}.", error) if error else chain.stored.domain.trust
    matrix = say("$-Q$") if chain.continuous else say("$I - P$")
    notes = [say("They are the least non-zero eigenvalues of {}.", matrix), trust, *chain.notes]
    rows = [(k, 1 * rate, 1 / rate) for k, rate in enumerate(rates, 1)]  # The product has no error attached.
    table = Table("The slowest rates", ("number", "rate", "relaxation time"), rows, notes)
    return Answer((), [table], {"slow_rates": [rate for _, rate, _ in rows], "notes": notes})


QUESTION = Question("mixing", MixingSettings, (HasChain,), analysis=_asked, example="examples/machine.csv --slow 2")
