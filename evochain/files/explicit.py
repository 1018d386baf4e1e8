"""The explicit files of the model checkers PRISM and Storm: transitions in .tra, and labels in the .lab beside it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evochain.files.entries import Entries, numbered_states, read_triples, require_count, require_range, whole_number
from evochain.files.text import located, read_text, words_by_line
from trees.common.errors import InputError
from trees.common.text import quote

_OTHER_MODELS = ("ctmc", "mdp", "ma", "pomdp", "smg")
_PRISM_LABEL = re.compile(r'(\d+)="([^"]+)"')
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def labels_path(path: Path) -> Path:
    """The .lab file that belongs to a .tra file."""
    return path.with_suffix(".LAB" if path.suffix.isupper() else ".lab")


def read_transitions(path: Path) -> Entries:
    """The entries of a .tra file, with the labels of the .lab file beside it if there is one."""
    entries = _transitions(read_text(path))
    if not labels_path(path).exists():
        return entries
    with located(labels_path(path).name):
        return replace(entries, labels=_labels(read_text(labels_path(path)), len(entries.states)))


def _transitions(text: str) -> Entries:
    if other := re.match(r"#\s*Transitions \((?!DTMC)(\w+)\)", text):
        raise InputError(f"line 1: the model is of type {other[1]}; only discrete-time chains (DTMC) are read")
    lines = words_by_line(text, "#")
    top, header = next(lines, (1, [""]))
    kind = header[0].lower()
    if kind in _OTHER_MODELS:
        raise InputError(f"line {top}: the model is of type {kind}; only discrete-time chains (dtmc) are read")
    if kind != "dtmc" and len(header) != 2:
        raise InputError(
            f"line {top}: expected the word dtmc (Storm) or the numbers of states and transitions (PRISM), "
            f"not {quote(' '.join(header))}. PRISM writes three numbers for an MDP, which is not a Markov chain"
        )
    counts = [] if kind == "dtmc" else [whole_number(word, top, "a count") for word in header]
    triples, values = read_triples(lines, (3, 4) if counts else (3,))  # PRISM may add the name of an action.
    if counts:
        require_count(len(triples), counts[1], top)
    states = numbered_states(counts[0] if counts else int(triples[:, 1:].max(initial=-1)) + 1, len(triples))
    require_range(triples, 0, len(states) - 1)
    numbers, sources, targets = triples.T
    return Entries(states, sources, targets, values, numbers, "probabilities", additive=True)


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


def transitions_text(count: int, triples: Sequence[tuple[int, int, str]], storm: bool) -> str:
    """A .tra file."""
    header = "dtmc" if storm else f"{count} {len(triples)}"
    return "\n".join([header, *(f"{source} {target} {value}" for source, target, value in triples), ""])


def labels_text(labels: Mapping[str, Sequence[int]], storm: bool) -> str:
    """A .lab file."""
    marks: dict[int, list[str]] = {}
    for number, (name, members) in enumerate(labels.items()):
        if not _IDENTIFIER.fullmatch(name):
            raise InputError(f"a .lab file cannot hold the label {quote(name)}: use letters, digits and _, or .json")
        for state in members:
            marks.setdefault(state, []).append(name if storm else str(number))
    if storm:
        header = ["#DECLARATION", " ".join(labels), "#END"]
    else:
        header = [" ".join(f'{number}="{name}"' for number, name in enumerate(labels)) or "# No labels"]
    colon = "" if storm else ":"
    return "\n".join([*header, *(f"{state}{colon} {' '.join(marks[state])}" for state in sorted(marks)), ""])
