"""How a chain is built: its closed classes, and the time to enter one."""

from evochain.analyses.answers import Answer, duration
from markov import Chain
from markov.continuous import AnyChain
from trees.common.containers.rows import Rows
from trees.common.showing.tables import Table
from trees.common.wording.sentences import say
from trees.common.wording.text import listing, quote

MOST_CLASSES = 8


def periods_of(chain: AnyChain) -> tuple[int, ...]:
    """Of each closed class. Nothing cycles in continuous time."""
    return chain.periods if isinstance(chain, Chain) else (1,) * len(chain.structure.roots)


def classes(chain: AnyChain) -> Answer:
    """The closed classes with their periods, and what they mean for the long run."""
    closed, periods, transient = chain.structure.closed_classes, periods_of(chain), len(chain.transient)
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

    def row(k: int) -> tuple[int | str, ...]:
        period = () if chain.continuous else (periods[k],)
        return k + 1, len(closed[k]), *period, listing(map(chain.states.__getitem__, closed[k].tolist()))

    columns = ("class", "size", "states") if chain.continuous else ("class", "size", "period", "states")
    table = Table("The closed classes", columns, Rows(len(closed), row))
    fields = {
        "irreducible": chain.irreducible,
        "closed_classes": len(closed),
        **({} if chain.continuous else {"periods": periods}),
        "transient": transient,
    }
    return Answer(sentences, [table], fields)


def absorption(chain: AnyChain) -> Answer:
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
    words = say(
        "The mean time to a closed class is longest from the state {}, at {}.",
        quote(state),
        duration(longest, chain.continuous),
    )
    return Answer([words], [table], table.to_dict())
