"""The report on a matrix: a chain, or a family of chains in eps or of costs."""

from typing import Any

from evochain import figures
from evochain.cli import hitting, stationary
from evochain.cli.models import described, solved
from evochain.cli.report import Report
from evochain.report import families
from evochain.report.contents import Contents, Figure, Gap, Inquiry, Section, drawn, require_small
from markov import Chain
from markov.arithmetic import is_symbolic
from markov.values import Rows
from trees.common.tables import Table
from trees.common.text import for_reading, listing, quote

MOST_MIXING_STATES = 500
MOST_CLASSES = 8

_HITTING = ("targets", "start", "horizon")


def of_chain(inquiry: Inquiry) -> Contents:
    """The verdict says whether the chain forgets its start, where it settles and how soon."""
    inquiry.share(*_HITTING)
    inquiry.allow()
    chain = inquiry.subject
    reaching = _hitting(inquiry)
    heat_map = drawn("heat-map", "the matrix", lambda ax: figures.heat_map(chain, ax=ax))
    sections = [
        inquiry.section("classes", "The moves and the classes", lambda _: _classes(chain), _diagram(chain), heat_map),
        inquiry.section("stationary", "The stationary law", stationary.of_chain),
        *reaching,
    ]
    if chain.transient:
        sections.append(inquiry.section("absorption", "Absorption", lambda _: solved(inquiry, chain, _absorption)))
    if list(chain.periods) == [1]:
        sections.append(_mixing(inquiry, chain))
    verdict = [sentence for section in sections for sentence in section.sentences]
    names = [*chain.states, *chain.labels]
    return Contents("Markov chain", described(inquiry).sentences[0], verdict, sections, names)


def of_family(inquiry: Inquiry) -> Contents:
    """The verdict says which states keep their probability as beta grows, and how slowly the chain finds them."""
    inquiry.share("beta", "eps", *_HITTING)
    inquiry.allow()
    family = inquiry.subject
    member = _hitting(inquiry)
    if inquiry.given.keys() & {"beta", "eps"}:
        member.insert(0, inquiry.section("stationary", "The stationary law", stationary.of_chain))
    limit, energies, cycles = families.sections(inquiry, family)
    moves = inquiry.section("moves", "The moves", lambda _: Report((), family.tables()), _diagram(family))
    verdict = [*limit.sentences, *energies.sentences, *cycles.sentences[:1]] or ["The limit is out of reach."]
    description = f"{described(inquiry).sentences[0]} Here eps = exp(-beta)."
    return Contents("Rare transitions", description, verdict, [limit, energies, cycles, *member, moves], family.states)


def _diagram(model: Any) -> Figure | Gap:
    return drawn("states", "the states", lambda ax: figures.state_diagram(model, ax=ax))


def _hitting(inquiry: Inquiry) -> list[Section]:
    asked = inquiry.given.keys() & set(_HITTING)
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
    transient = [state for state in chain.states if state in chain.transient]
    times = chain.hitting_times(set(chain.states) - chain.transient)
    count = len(chain.structure.closed_classes)
    shown = range(count if 1 < count <= MOST_CLASSES else 0)
    chances = [chain.hitting_probabilities(chain.closed_classes[k]) for k in shown]
    rows = [(state, *(values.precise(state) for values in (times, *chances))) for state in transient]
    notes = [*times.tables()[0].notes]
    if count > MOST_CLASSES:
        notes.append(f"The chance of each class is left out, as there are more than {MOST_CLASSES}: use --target.")
    columns = ("state", "mean time", *(f"P(class {k + 1})" for k in shown))
    table = Table("Entering a closed class", columns, rows, notes)
    if is_symbolic(chain.stored):
        return Report((), [table], table.to_dict())
    state, longest, *_ = max(rows, key=lambda row: row[1])
    words = (
        f"The mean time to a closed class is longest from the state {quote(state)}, at {for_reading(longest)} steps."
    )
    return Report([words], [table], table.to_dict())


def _mixing(inquiry: Inquiry, chain: Chain) -> Section:
    def analysis(chain: Chain) -> Report:
        require_small(len(chain.states), MOST_MIXING_STATES, "In Python, mixing_time and spectral_gap go further.")
        time, gap = chain.mixing_time(), chain.spectral_gap()
        words = (
            f"From any start, the law is within 1/4 of the stationary one in total variation after {for_reading(time)} "
            f"step{'s' * (time != 1)}. The spectral gap is {for_reading(gap)}."
        )
        return Report([words], (), {"mixing_time": time, "spectral_gap": gap})

    if is_symbolic(chain.stored):
        return Section("mixing", "Mixing", Gap("Mixing", "It needs numbers, and the entries are formulas."))
    return inquiry.section("mixing", "Mixing", lambda _: solved(inquiry, chain, analysis, "computation"))
