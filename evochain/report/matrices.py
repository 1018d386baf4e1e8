"""The report on a matrix: a chain, or a family of chains in eps or of costs."""

from functools import partial
from typing import Any

from evochain import figures
from evochain.cli import hitting, stationary
from evochain.cli.answers import Report
from evochain.cli.models import described, solved
from evochain.cli.options import HITTING
from evochain.report import families
from evochain.report.contents import Contents, Figure, Gap, Inquiry, Section, drawn, limited
from markov import Chain
from trees.common.rows import Rows
from trees.common.tables import Table
from trees.common.text import for_reading, listing, quote

MOST_MIXING_STATES = 500
MOST_SWEPT_STATES = 5000
MOST_EXACT_STATES = 2000
MOST_CLASSES = 8


def of_chain(inquiry: Inquiry) -> Contents:
    """The verdict says whether the chain forgets its start, where it settles and how soon."""
    inquiry.share(*HITTING)
    inquiry.allow()
    chain = inquiry.subject
    description = _settle_precision(inquiry)
    reaching = _hitting(inquiry)
    heat_map = drawn(figures.heat_map, "the matrix", chain)
    sections = [
        inquiry.section("classes", "The moves and the classes", lambda _: _classes(chain), _diagram(chain), heat_map),
        inquiry.section("stationary", "The stationary law", stationary.of_chain),
        *reaching,
    ]
    if chain.transient:
        sections.append(inquiry.section("absorption", "Absorption", lambda _: solved(inquiry, chain, _absorption)))
    if list(chain.periods) == [1]:
        sections.append(_mixing(inquiry, chain))
    verdict = list(dict.fromkeys(sentence for section in sections for sentence in section.sentences))
    names = [*chain.states, *chain.labels]
    return Contents("Markov chain", description, verdict, sections, names)


def of_family(inquiry: Inquiry) -> Contents:
    """The verdict says which states keep their probability as beta grows, and how slowly the chain finds them."""
    inquiry.share("beta", "eps", *HITTING)
    inquiry.allow()
    family = inquiry.subject
    description = _settle_precision(inquiry) + " Here eps = exp(-beta)."
    member = _hitting(inquiry)
    if inquiry.given.keys() & {"beta", "eps"}:
        member.insert(0, inquiry.section("stationary", "The stationary law", stationary.of_chain))
    limit, energies, cycles = families.sections(inquiry, family, MOST_SWEPT_STATES)
    moves = inquiry.section("moves", "The moves", lambda _: Report((), family.tables()), _diagram(family))
    verdict = [*limit.sentences, *energies.sentences, *cycles.sentences[:1]] or ["The limit is out of reach."]
    return Contents("Rare transitions", description, verdict, [limit, energies, cycles, *member, moves], family.states)


def _settle_precision(inquiry: Inquiry) -> str:
    """Turn to floats where exact laws, whose digits grow like n^2, could fill gigabytes. Give the description."""
    model, words = inquiry.subject, described(inquiry).sentences[0]
    solves_exactly = model.exact if inquiry.kind == "chain" else inquiry.given.keys() & {"beta", "eps"}
    if not solves_exactly or len(model.states) <= MOST_EXACT_STATES:
        return words
    inquiry.floats = True
    return f"{words} Above {MOST_EXACT_STATES:,} states, a report solves chains in floats; the commands go further."


def _diagram(model: Any) -> Figure | Gap:
    return drawn(figures.state_diagram, "the states", model)


def _hitting(inquiry: Inquiry) -> list[Section]:
    asked = inquiry.given.keys() & HITTING.keys()
    return [inquiry.section("hitting", "Hitting times", hitting.of_chain)] if asked else []


def _classes(chain: Chain) -> Report:
    classes, periods, transient = chain.structure.closed_classes, chain.periods, len(chain.transient)
    if len(classes) > 1:
        words = (
            f"Where the chain ends depends on its start: it has {len(classes):,} closed classes, which it never leaves."
        )
    elif periods[0] > 1:
        words = f"The chain has one stationary law, but need not converge to it: it cycles with period {periods[0]:,}."
    else:
        words = "The chain forgets its start: from every state it converges to the same stationary law."
    rest = f"{transient:,} of its {len(chain.states):,} states {'is' if transient == 1 else 'are'} transient."

    def row(k: int) -> tuple[Any, ...]:
        return k + 1, len(classes[k]), periods[k], listing(map(chain.states.__getitem__, classes[k].tolist()))

    table = Table("The closed classes", ("class", "size", "period", "states"), Rows(len(classes), row))
    fields = {
        "irreducible": chain.irreducible,
        "closed_classes": len(classes),
        "periods": periods,
        "transient": transient,
    }
    return Report(
        [words, rest if transient else "Every state can reach every other." * chain.irreducible], [table], fields
    )


def _absorption(chain: Chain) -> Report:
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
        notes.append(f"The chance of each class is left out, as there are more than {MOST_CLASSES}: use --target.")
    columns = ("state", "mean time", *(f"P(class {k + 1})" for k in shown))
    table = Table("Entering a closed class", columns, rows, notes)
    if chain.stored.domain.symbolic:
        return Report((), [table], table.to_dict())
    state, longest, *_ = max(rows, key=lambda row: row[1])
    words = f"The mean time to a closed class is longest from the state {quote(state)}, at {_steps(longest)}."
    return Report([words], [table], table.to_dict())


def _steps(count: Any) -> str:
    return _labelled(count, " step" if count == 1 else " steps")


def _labelled(value: Any, unit: str = "") -> str:
    """A number in a sentence, with the error that the library has attached to it, if any."""
    text = for_reading(value) + unit
    return f"about {text} (relative error up to {value.error:.0e})" if hasattr(value, "error") else text


def _mixing(inquiry: Inquiry, chain: Chain) -> Section:
    irrational = chain.stored.domain.symbolic

    def analysis(chain: Chain) -> Report:
        time, gap = chain.mixing_time(), chain.spectral_gap()
        words = (
            f"From any start, the law is within 1/4 of the stationary one in total variation after {_steps(time)}. "
            f"The absolute spectral gap is {_labelled(gap)}."
        )
        fields = {"mixing_time": time, "spectral_gap": gap}
        errors = {name: value.error for name, value in fields.items() if hasattr(value, "error")}
        remarks = ["Both are computed in floats, as the entries are irrational."] * irrational
        return Report([words, *remarks], (), fields | {"relative_errors": errors})

    if irrational:
        if any(getattr(entry, "free_symbols", ()) for _, _, entry in chain.transitions()):
            return Section("mixing", "Mixing", Gap("Mixing", "It needs numbers, and the entries have symbols."))
        chain = chain.to_float()
    mixing = partial(solved, chain=chain, analysis=analysis, what="computation")
    return inquiry.section(
        "mixing", "Mixing", limited(mixing, len(chain.states), MOST_MIXING_STATES, "In Python, mixing_time")
    )
