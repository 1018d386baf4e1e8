"""`load`: from a path to the object that the file describes."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from evochain.files import matrix_market as market
from evochain.files import names, saved
from evochain.files import numerals as cells
from evochain.files import numpy_files as arrays
from evochain.files import prism as explicit
from evochain.files.companion import (
    UNFINISHED,
    checksum,
    companion_path,
    companion_text,
    require_finished,
    with_companion,
)
from evochain.files.delimited import read_sheet
from evochain.files.entries import Entries
from evochain.files.families import family_moves, is_listed
from evochain.files.interpretation import Reading, from_array, from_entries
from evochain.files.json_files import chain_json, family_json, read_document, result_json
from evochain.files.layouts import RESERVED, matrix_entries
from evochain.files.text import PathLike, file_size, located
from markov import Chain, RareChain
from markov.arithmetic import item
from markov.matrix import Sparse, entries, is_symbolic
from markov.values import Values
from trees.common.atomic import write_atomically, write_together
from trees.common.errors import InputError
from trees.common.latex import to_latex
from trees.common.results import Result
from trees.common.tables import Table
from trees.common.text import in_full, is_sympy, listing, quote

DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".dat")


def load_result(path: PathLike) -> saved.SavedResult:
    """The result in a file that `save` wrote. Unlike `load`, it takes a CSV table with any headings."""
    with located(path):
        found = saved.from_sheet(read_sheet(Path(path))) if Path(path).suffix.lower() in DELIMITED else None
    found = read(Path(path), Reading()) if found is None else found
    if not isinstance(found, saved.SavedResult):
        raise InputError(f"{path}: this file holds a model, not a result; use load")
    return found


def read(path: Path, reading: Reading) -> Any:
    """What any file but a study holds."""
    with located(path):
        suffix = ".mtx" if path.name.lower().endswith(".mtx.gz") else path.suffix.lower()
        require_finished(path)
        if suffix in DELIMITED:
            sheet = read_sheet(path)
            if saved.is_result(sheet):
                return saved.from_sheet(sheet)
            return from_entries(_completed(matrix_entries(sheet), path), reading)
        if suffix == ".mtx":
            found = market.read_market(path)
            return found if isinstance(found, saved.SavedResult) else from_entries(found, reading)
        if suffix == ".tra":
            return from_entries(_completed(explicit.read_transitions(path), path), reading)
        if suffix in (".npy", ".npz"):
            return from_array(*arrays.read_array(path), reading)
        if suffix == ".json":
            return read_document(path, reading)
        file_size(path)
        if suffix in (".lab", ".sta"):
            raise InputError(f"this file holds no moves: give the .tra file, and the {suffix} beside it is read too")
        raise InputError(
            "the file's ending tells its kind, and must be .toml (a study), .csv, .tsv, .txt, .mtx, .mtx.gz, "
            ".npy, .npz, .tra or .json. Save a spreadsheet as CSV"
        )


def files_of(path: Path) -> list[Path]:
    """A matrix file, and those beside it that are read with it."""
    labels = [explicit.beside(path, ".lab")] if path.suffix.lower() == ".tra" else []
    return [path, *filter(Path.exists, [_names_path(path), *labels])]


def _names_path(path: Path) -> Path:
    """The companion, or the .sta of a .tra file that has none."""
    companion = companion_path(path)
    return explicit.beside(path, ".sta") if path.suffix.lower() == ".tra" and not companion.exists() else companion


def _completed(entries: Entries, path: Path) -> Entries:
    file = _names_path(path)
    if not file.exists():
        return entries
    return with_companion(entries, file) if file == companion_path(path) else explicit.with_states(entries, file)


CHAIN_FORMATS = (".csv", ".json", ".mtx", ".tra", ".tex")
RESULT_FORMATS = (".csv", ".json", ".tex")
VECTOR_FORMATS = (*RESULT_FORMATS, ".mtx")

_Labels = Mapping[str, Sequence[int]]
_Files = dict[Path, str | None]
"""The text of each file to be written, and None for a companion that has nothing to hold."""


def save(thing: Result, path: PathLike, *, storm: bool = False, table: int = 0) -> None:
    """Write a chain, a family or a result in the format that the ending of `path` names.

    A save that fails leaves the old files as they were. One that is killed leaves the old chain, the new one, or files
    that `load` refuses.

    What a .csv or .tra file has no place for goes into a companion, `path` + ".evochain". `storm` writes .tra and .lab
    for Storm rather than PRISM. `table` chooses the table of a result that goes into a CSV file.
    """
    target = Path(path)
    with located(target):
        if not isinstance(thing, Result):
            raise InputError(f"only chains and results are saved, not a {type(thing).__name__}; a GA has save_study")
        others = VECTOR_FORMATS if isinstance(thing, Values) else RESULT_FORMATS
        suffix = require_format(target, CHAIN_FORMATS if isinstance(thing, Chain) else others)
        if storm and suffix != ".tra":
            raise InputError("storm=True applies to .tra files only")
        if isinstance(thing, Chain) and suffix != ".tex":
            files = _chain_files(thing, target, storm)
        elif is_listed(thing) and suffix != ".tex":
            files = _family_files(thing, target)
        else:
            files = {target: _result_text(thing, suffix, table)}
    _write(files, target)


def _write(files: _Files, target: Path) -> None:
    """Where several files change, the companion changes first and last, and says in between that they do not fit."""
    companion = companion_path(target)
    held = files.pop(companion, None)
    if len(files) == 1 and held is None and not companion.exists():
        write_atomically(target, files[target] or "")
    else:
        write_together([(companion, UNFINISHED), *files.items(), (companion, held)])


def require_format(path: Path, formats: Sequence[str]) -> str:
    """The ending of `path`, which must be one of `formats`."""
    if path.suffix.lower() not in formats:
        raise InputError(f"the file's ending must be one of {listing(formats)}")
    return path.suffix.lower()


def _result_text(result: Result, suffix: str, table: int) -> str:
    if suffix == ".json":
        return result_json(result)
    tables = result.tables()
    if not 0 <= table < len(tables):
        raise InputError(f"there is no table {quote(table)}: the result has {len(tables)}, counted from 0")
    if suffix == ".mtx":
        return _vector_text(tables[0])
    return "\n".join(map(to_latex, tables)) if suffix == ".tex" else saved.table_csv(tables[table])


def _chain_files(chain: Chain, path: Path, storm: bool) -> _Files:
    suffix = path.suffix.lower()
    labels = {name: sorted(map(chain.states.position, members)) for name, members in chain.labels.items()}
    if suffix == ".json":
        return {path: chain_json(chain, labels)}
    if is_symbolic(chain.stored):
        raise InputError("this format cannot hold a chain whose entries are formulas; use .json")
    if suffix == ".mtx":
        decimals = cells.Decimals()
        triples = _triples(chain, decimals)
        return {path: market.market_text(chain.states, triples, labels, decimals.exact)}
    if suffix == ".tra":
        return _explicit_files(chain, labels, path, storm)
    members = {name: [chain.states[position] for position in positions] for name, positions in labels.items()}
    return {path: _chain_csv(chain), companion_path(path): companion_text(members, {}, (), None)}


def _family_files(family: RareChain, path: Path) -> _Files:
    headings, moves = family_moves(family)
    if path.suffix.lower() == ".json":
        return {path: family_json(family.states, headings, moves)}
    shown = names.to_cells(family.states, RESERVED)
    rows = [("from", "to", *headings), *((shown[x], shown[y], *texts) for x, y, *texts in moves)]
    return {path: saved.csv_rows(rows)}


def _triples(chain: Chain, exact: Callable[[Fraction], str]) -> list[tuple[int, int, str]]:
    """(row, column, text) of each entry that is not zero."""
    rows, columns, values = entries(chain.stored)
    text: Callable[[Any], str] = cache(exact) if chain.exact else cells.float_text
    return list(zip(rows.tolist(), columns.tolist(), (text(item(values, k)) for k in range(len(rows))), strict=True))


def _vector_text(table: Table) -> str:
    if any(is_sympy(value) for _, value in table.rows):
        raise InputError("this format cannot hold formulas; use .json")
    decimals = cells.Decimals()
    values = [decimals(value) if isinstance(value, Fraction) else cells.float_text(value) for _, value in table.rows]
    return market.vector_text(table, values, decimals.exact)


def _chain_csv(chain: Chain) -> str:
    """A list of edges if the chain is sparse, and else a square with the names on both sides."""
    shown, triples = names.to_cells(chain.states, RESERVED), _triples(chain, in_full)
    if isinstance(chain.stored, Sparse):
        return saved.csv_rows([("from", "to", "probability"), *((shown[x], shown[y], p) for x, y, p in triples)])
    rows = [[name, *["0"] * len(shown)] for name in shown]
    for row, column, text in triples:
        rows[row][column + 1] = text
    return saved.csv_rows([["probability", *shown], *rows])


def _explicit_files(chain: Chain, labels: _Labels, path: Path, storm: bool) -> _Files:
    decimals = cells.Decimals()
    triples = _triples(chain, decimals)
    # Names in the companion also keep the .sta of an earlier chain from being read.
    unnamed = names.are_numbered(chain.states) and not explicit.beside(path, ".sta").exists()
    empty: dict[str, list[int]] = {"init": []} if labels.get("init") == [] else {}
    moves = checksum(*entries(chain.stored)[:2])
    return {
        path: explicit.transitions_text(len(chain.states), triples, storm),
        explicit.beside(path, ".lab"): explicit.labels_text(labels, storm),
        companion_path(path): companion_text(empty, decimals.exact, () if unnamed else chain.states, moves),
    }
