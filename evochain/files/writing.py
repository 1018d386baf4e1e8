"""`save`: chains and results to files that are read back unchanged, or a refusal where the format cannot hold them."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from evochain.files import cells, explicit, market, names, saved
from evochain.files.layouts import RESERVED
from evochain.files.text import PathLike, located
from markov import Chain
from markov.arithmetic import item
from markov.matrix import Sparse, entries, is_symbolic
from markov.values import Values
from trees.common.atomic import write_atomically
from trees.common.errors import InputError
from trees.common.latex import to_latex
from trees.common.results import Result
from trees.common.text import in_full, is_sympy, listing, quote

CHAIN_FORMATS = (".csv", ".json", ".mtx", ".tra", ".tex")
RESULT_FORMATS = (".csv", ".json", ".tex")
VECTOR_FORMATS = (*RESULT_FORMATS, ".mtx")

_Labels = Mapping[str, Sequence[int]]


def save(thing: Result, path: PathLike, *, drop_names: bool = False, storm: bool = False, table: int = 0) -> None:
    """Write a chain or a result in the format that the ending of `path` names. The file is replaced atomically.

    `drop_names` allows the loss of the state names or labels for which the format has no place. `storm` writes .tra
    and .lab for Storm rather than PRISM. `table` chooses the table of a result that goes into a CSV file.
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
            files = _chain_files(thing, target, drop_names, storm)
        else:
            files = {target: _result_text(thing, suffix, table)}
    for file, text in files.items():
        write_atomically(file, text)


def require_format(path: Path, formats: Sequence[str]) -> str:
    """The ending of `path`, which must be one of `formats`."""
    if path.suffix.lower() not in formats:
        raise InputError(f"the file's ending must be one of {listing(formats)}")
    return path.suffix.lower()


def _result_text(result: Result, suffix: str, table: int) -> str:
    if suffix == ".json":
        from evochain.files.documents import result_json

        return result_json(result)
    tables = result.tables()
    if not 0 <= table < len(tables):
        raise InputError(f"there is no table {quote(table)}: the result has {len(tables)}, counted from 0")
    if suffix == ".mtx":
        return market.vector_text(tables[0], [_real(value) for _, value in tables[0].rows])
    return "\n".join(map(to_latex, tables)) if suffix == ".tex" else saved.table_csv(tables[table])


def _chain_files(chain: Chain, path: Path, drop_names: bool, storm: bool) -> dict[Path, str]:
    suffix = path.suffix.lower()
    labels = {name: sorted(map(chain.states.position, members)) for name, members in chain.labels.items()}
    if suffix == ".json":
        from evochain.files.documents import chain_json

        return {path: chain_json(chain, labels)}
    if is_symbolic(chain.stored):
        raise InputError("this format cannot hold a chain whose entries are formulas; use .json")
    if suffix == ".mtx":
        return {path: market.market_text(chain.states, _triples(chain, _decimal), labels)}
    if suffix == ".tra":
        return _explicit_files(chain, labels, path, drop_names, storm)
    if labels and not drop_names:
        raise InputError(f"CSV has no place for the labels ({listing(labels)}): use .json, or pass drop_names=True")
    return {path: _chain_csv(chain)}


def _triples(chain: Chain, exact: Callable[[Fraction], str]) -> list[tuple[int, int, str]]:
    """(row, column, text) of each entry that is not zero."""
    rows, columns, values = entries(chain.stored)
    text: Callable[[Any], str] = cache(exact) if chain.exact else cells.float_text
    return list(zip(rows.tolist(), columns.tolist(), (text(item(values, k)) for k in range(len(rows))), strict=True))


def _decimal(value: Fraction) -> str:
    text = cells.decimal_text(value)
    if text is None:
        raise InputError(
            f"this format holds only decimals, and no decimal equals {quote(value)}: "
            "use .json or .csv, or floats, from chain.to_float()"
        )
    return text


def _real(value: Any) -> str:
    if is_sympy(value):
        raise InputError("this format cannot hold formulas; use .json")
    return _decimal(value) if isinstance(value, Fraction) else cells.float_text(value)


def _chain_csv(chain: Chain) -> str:
    """A list of edges if the chain is sparse, and else a square with the names on both sides."""
    shown, triples = names.to_cells(chain.states, RESERVED), _triples(chain, in_full)
    if isinstance(chain.stored, Sparse):
        return saved.csv_rows([("from", "to", "probability"), *((shown[x], shown[y], p) for x, y, p in triples)])
    rows = [[name, *["0"] * len(shown)] for name in shown]
    for row, column, text in triples:
        rows[row][column + 1] = text
    return saved.csv_rows([["probability", *shown], *rows])


def _explicit_files(chain: Chain, labels: _Labels, path: Path, drop_names: bool, storm: bool) -> dict[Path, str]:
    if not (drop_names or names.are_numbered(chain.states)):
        raise InputError(
            "a .tra file numbers the states from 0 and has no place for their names: "
            "use .json, .csv or .mtx, or pass drop_names=True"
        )
    triples = _triples(chain, _decimal if storm else lambda value: cells.decimal_text(value) or in_full(value))
    files = {path: explicit.transitions_text(len(chain.states), triples, storm)}
    # An old .lab would otherwise be read as the labels of the new chain.
    if labels or explicit.labels_path(path).exists():
        files[explicit.labels_path(path)] = explicit.labels_text(labels, storm)
    return files
