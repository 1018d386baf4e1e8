"""How a chain is built: its closed classes, the time to enter one, and the time to forget the start."""

from evochain.analyses.answers import Answer
from markov import Chain
from trees.common.containers.rows import Rows
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Value

MOST_CLASSES = 8


def classes(chain: Chain) -> Answer:
    """The closed classes with their periods, and what they mean for the long run."""
    closed, periods, transient = chain.structure.closed_classes, chain.periods, len(chain.transient)
    if len(closed) > 1:
        words = (
            f"Where the chain ends depends on its start: it has {len(closed):,} closed classes, which it never leaves."
        )
    elif periods[0] > 1:
        words = f"The chain has one stationary law, but need not converge to it: it cycles with period {periods[0]:,}."
    else:
        words = "The chain forgets its start: from every state it converges to the same stationary law."
    sentences = [words]
    if transient:
        verb = "is" if transient == 1 else "are"
        sentences.append(f"{transient:,} of its {len(chain.states):,} states {verb} transient.")
    elif chain.irreducible:
        sentences.append("Every state can reach every other.")

    def row(k: int) -> tuple[int, int, int, str]:
        return k + 1, len(closed[k]), periods[k], listing(map(chain.states.__getitem__, closed[k].tolist()))

    table = Table("The closed classes", ("class", "size", "period", "states"), Rows(len(closed), row))
    fields = {
        "irreducible": chain.irreducible,
        "closed_classes": len(closed),
        "periods": periods,
        "transient": transient,
    }
    return Answer(sentences, [table], fields)


def absorption(chain: Chain) -> Answer:
    """From each transient state, the mean time to a closed class and, if there are several, the chance of each."""
    recurrent = chain.structure.recurrent
    transient = [chain.states[position] for position in (~recurrent).nonzero()[0].tolist()]
    times = chain.hitting_times(recurrent)
    count = len(chain.structure.closed_classes)
    shown = range(count if 1 < count <= MOST_CLASSES else 0)
    chances = [chain.hitting_probabilities(chain.closed_classes[k]) for k in shown]
    rows = [(state, *(values.precise(state) for values in (times, *chances))) for state in transient]
    notes = [*times.tables()[0].notes]
    if count > MOST_CLASSES:
        notes.append(
            f"The chance of each class is left out, as there are more than {MOST_CLASSES}: make one the target."
        )
    columns = ("state", "mean time", *(f"P(class {k + 1})" for k in shown))
    table = Table("Entering a closed class", columns, rows, notes)
    if chain.stored.domain.symbolic:
        return Answer((), [table], table.to_dict())
    state = max(transient, key=times.precise)
    longest = times.precise(state)
    words = say("The mean time to a closed class is longest from the state {}, at {}.", quote(state), _steps(longest))
    return Answer([words], [table], table.to_dict())


def mixing(chain: Chain) -> Answer:
    """The mixing time and the spectral gap of an aperiodic chain with one closed class."""
    time, gap = chain.mixing_time(), chain.spectral_gap()
    words = say(
        "From any start, the law is within 1/4 of the stationary one in total variation after {}. "
        "The absolute spectral gap is {}.",
        _steps(time),
        _labelled(gap),
    )
    fields = {"mixing_time": time, "spectral_gap": gap}
    errors = {name: value.error for name, value in fields.items() if hasattr(value, "error")}
    return Answer([words], (), {**fields, "relative_errors": errors})


def _steps(count: Value) -> str:
    return _labelled(count, " step" if count == 1 else " steps")


def _labelled(value: Value, unit: str = "") -> str:
    """A number in a sentence, with the error that the library has attached to it, if any."""
    text = say("{}{}", value, unit)
    return say("about {} (relative error up to {:.0e})", text, value.error) if hasattr(value, "error") else text
