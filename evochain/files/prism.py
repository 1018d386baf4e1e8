"""The explicit files of the model checkers PRISM and Storm: transitions in .tra, labels in .lab, states in .sta."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evochain.files import names
from evochain.files.companion import checksum, companion_path, companion_text, with_companion
from evochain.files.entries import (
    Entries,
    Meaning,
    numbered_states,
    read_triples,
    require_count,
    require_range,
    whole_number,
)
from evochain.files.interpretation import Model, Reading, from_entries
from evochain.files.numerals import Decimals
from evochain.files.text import parse_json, read_text, words_by_line
from evochain.files.writing import Files, Saving, label_positions, numeric_moves, with_every_state
from markov.continuous import AnyChain
from trees.common.errors import InputError, located
from trees.common.showing.states import State, States
from trees.common.wording.text import quote

_MEANINGS: dict[str, Meaning] = {"dtmc": "probabilities", "ctmc": "rates"}
_OTHER_MODELS = ("mdp", "ma", "pomdp", "smg")
_PRISM_LABEL = re.compile(r'(\d+)="([^"]+)"')
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_VALUATION = re.compile(r"(\d+):\(([-+.,\w]*)\)")
_NO_START = "evochain_default_init"
"""Both tools need the label init. This label, of no state, says that the chain had none, and state 0 was given it."""


def read(path: Path, reading: Reading) -> Model:
    """The chain in a .tra file, with the labels and the names in the files beside it."""
    entries = _transitions(read_text(path), reading.meaning)
    labels, states = beside(path, ".lab"), beside(path, ".sta")
    if labels.exists():
        entries = _with_labels(entries, labels)
    if states.exists() and not companion_path(path).exists():
        entries = _with_states(entries, states)
    return from_entries(with_companion(entries, path), reading)


def beside(path: Path, suffix: str) -> Path:
    """The .lab or .sta file that belongs to a .tra file."""
    return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)


def _with_labels(entries: Entries, path: Path) -> Entries:
    with located(path.name):
        labels = _labels(read_text(path), len(entries.states))
    is_ours = labels.pop(_NO_START, None) is not None
    if is_ours and labels.get("init") == [0]:
        del labels["init"]
    return replace(entries, labels=labels, is_ours=is_ours)


def _with_states(entries: Entries, path: Path) -> Entries:
    """Each state is named by the tuple of its variables' values."""
    with located(path.name):
        lines = words_by_line(read_text(path), "#")
        top, header = next(lines, (1, [""]))
        if not header[0].startswith("("):
            raise InputError(f"line {top}: expected the names of the variables, as in (x,y)")
        width = "".join(header).count(",") + 1
        found: list[State] = []
        for line, words in lines:
            match = _VALUATION.fullmatch("".join(words))
            if match is None or match[1] != str(len(found)) or match[2].count(",") + 1 != width:
                raise InputError(f"line {line}: expected {len(found)}:(...) with a value for each variable")
            with located(f"line {line}"):
                found.append(names.from_json(parse_json(f"[{match[2].lower()}]")))
        return entries.renamed(States.named(found, len(entries.states)))


def _transitions(text: str, asked: Meaning | None) -> Entries:
    """Where PRISM does not name the kind of model, it is a DTMC unless rates are `asked` for."""
    comment = re.match(r"#\s*Transitions \((\w+)\)", text)
    if comment and comment[1].lower() not in _MEANINGS:
        raise InputError(f"line 1: the model is of type {comment[1]}; only Markov chains (DTMC and CTMC) are read")
    lines = words_by_line(text, "#")
    top, header = next(lines, (1, [""]))
    kind = header[0].lower()
    if kind in _OTHER_MODELS:
        raise InputError(f"line {top}: the model is of type {kind}; only Markov chains (dtmc and ctmc) are read")
    if kind not in _MEANINGS and len(header) != 2:
        raise InputError(
            f"line {top}: expected the word dtmc or ctmc (Storm) or the numbers of states and transitions (PRISM), "
            f"not {quote(' '.join(header))}. PRISM writes three numbers for an MDP, which is not a Markov chain"
        )
    counts = [] if kind in _MEANINGS else [whole_number(word, top, "a count") for word in header]
    # PRISM may add the name of an action.
    triples, values = read_triples(_one_move_each(lines), (3, 4)) if counts else read_triples(lines, (3,))
    if counts:
        require_count(len(triples), counts[1], top)
    states = numbered_states(counts[0] if counts else int(triples[:, 1:].max(initial=-1)) + 1, len(triples))
    require_range(triples, 0, len(states) - 1)
    numbers, sources, targets = triples.T
    stated = _MEANINGS.get(comment[1].lower() if comment else kind)
    meaning = stated or ("rates" if asked == "rates" else "probabilities")
    entries = Entries(states, sources, targets, values, numbers, meaning)
    return replace(entries, additive=True, lists_moves=True, only_decimals=True, may_be_rates=not stated)


def _one_move_each(lines: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    """PRISM's row form, "source value:target value:target:action ...", as lines of "source target value"."""
    for line, words in lines:
        if len(words) < 2 or ":" not in words[1]:
            yield line, words
            continue
        for move in words[1:]:
            value, _, rest = move.partition(":")
            yield line, [words[0], rest.partition(":")[0], value]


def _labels(text: str, count: int) -> dict[str, list[int]]:
    storm = text.lstrip().upper().startswith("#DECLARATION")
    lines = words_by_line(text, "//" if storm else "#")
    declared = _storm_declarations(lines) if storm else _prism_declarations(lines)
    labels: dict[str, list[int]] = {name: [] for name in declared.values()}
    for line, words in lines:
        first, *marks = " ".join(words).replace(":", " ", 0 if storm else 1).split() or [""]
        state = whole_number(first, line, "a state")
        if state >= count:
            raise InputError(f"line {line}: the state {state} is outside the states 0 to {count - 1}")
        for mark in marks:
            if mark not in declared:
                raise InputError(f"line {line}: the label {quote(mark)} is not declared at the top of the file")
            labels[declared[mark]].append(state)
    return labels


def _storm_declarations(lines: Iterator[tuple[int, list[str]]]) -> dict[str, str]:
    declared: dict[str, str] = {}
    for _, words in lines:
        declared |= {word: word for word in words if not word.startswith("#")}
        if words[-1].upper() == "#END":
            return declared
    raise InputError("line 1: #DECLARATION is not closed by #END")


def _prism_declarations(lines: Iterator[tuple[int, list[str]]]) -> dict[str, str]:
    line, words = next(lines, (1, [""]))
    text = " ".join(words)
    if _PRISM_LABEL.sub("", text).strip():
        raise InputError(f'line {line}: expected #DECLARATION (Storm) or 0="init" 1="deadlock" ... (PRISM)')
    return dict(_PRISM_LABEL.findall(text))


def write(chain: AnyChain, saving: Saving) -> Files:
    """The .tra, the .lab, and the companion that holds the names and the fractions."""
    path, decimals, labels = saving.path, Decimals(), label_positions(chain)
    moves = numeric_moves(chain, decimals)
    if chain.continuous:  # Both tools give a state that is never left a move to itself.
        moves = with_every_state(chain, moves, "1")
        if chain.exact:  # A long decimal would pass for a printed float.
            decimals.exact |= {text: text for _, _, text in moves if len(text) > 10 and text not in decimals.exact}
    if saving.storm:
        header = "ctmc" if chain.continuous else "dtmc"
    else:
        header = ("# Transitions (CTMC)\n" if chain.continuous else "") + f"{len(chain.states)} {len(moves)}"
    # Names in the companion also keep the .sta of an earlier chain from being read.
    unnamed = names.are_numbered(chain.states) and not beside(path, ".sta").exists()
    empty: dict[str, list[State]] = {"init": []} if labels.get("init") == [] else {}
    places = checksum([move[0] for move in moves], [move[1] for move in moves])
    return {
        path: "\n".join([header, *(f"{x} {y} {text}" for x, y, text in moves), ""]),
        beside(path, ".lab"): _labels_text(labels, saving.storm),
        companion_path(path): companion_text(empty, decimals.exact, () if unnamed else chain.states, places),
    }


def _labels_text(labels: Mapping[str, Sequence[int]], storm: bool) -> str:
    """A .lab file, with init as its first label."""
    if _NO_START in labels:
        raise InputError(f"a .lab file cannot hold the label {quote(_NO_START)}: rename it, or use .json")
    start = {"init": labels["init"]} if labels.get("init") else {"init": [0], _NO_START: []}
    labels = start | {name: members for name, members in labels.items() if name != "init"}
    marks: dict[int, list[str]] = {}
    for number, (name, members) in enumerate(labels.items()):
        if not _IDENTIFIER.fullmatch(name):
            raise InputError(f"a .lab file cannot hold the label {quote(name)}: use letters, digits and _, or .json")
        for state in members:
            marks.setdefault(state, []).append(name if storm else str(number))
    if storm:
        header = ["#DECLARATION", " ".join(labels), "#END"]
    else:
        header = [" ".join(f'{number}="{name}"' for number, name in enumerate(labels))]
    colon = "" if storm else ":"
    return "\n".join([*header, *(f"{state}{colon} {' '.join(marks[state])}" for state in sorted(marks)), ""])
