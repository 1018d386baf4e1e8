"""Writing a GA as a study."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from evochain.files.schema import FORMAT
from evochain.files.text import PathLike
from evochain.studies.ga import parameter
from trees.common.atomic import write_atomically
from trees.common.errors import InputError
from trees.common.floats import Rounding
from trees.common.numbers import public
from trees.common.text import in_full, is_rational

if TYPE_CHECKING:
    from markov.ga import GeneticAlgorithm


def save_study(
    ga: GeneticAlgorithm,
    path: PathLike,
    *,
    lam: Any = None,
    epsilon: Any = None,
    beta: Any = None,
    mu: Any = None,
    claim: str = "theorem",
    title: str = "",
) -> None:
    """Write `ga` and its parameters as a study, atomically. A float is written as the short number that it means."""
    from markov.ga import GeneticAlgorithm
    from potentials.theorems.statements import read_claim

    read_claim(claim)
    if not isinstance(ga, GeneticAlgorithm):
        raise InputError(f"save_study writes a GeneticAlgorithm, not a {type(ga).__name__}")
    ga.settings()  # It refuses an operator that a file cannot name.
    given = {"lambda": lam, "epsilon": epsilon, "beta": beta, "mu": mu}
    lines = [
        f"format = {FORMAT}",
        'model = "ga"',
        *([f"title = {_string(title)}"] if title else []),
        "",
        f"length = {ga.length}",
        f"population = {ga.population}",
        f"crossover = {_crossover(ga)}",
        f"crossover_rate = {_number(ga.crossover_rate)}",
        f"order = {_string(ga.order)}",
        *(f"{key} = {_number(parameter(key, value))}" for key, value in given.items() if value is not None),
        *([] if claim == "theorem" else [f"claim = {_string(claim)}"]),
        "",
        *_fitness(ga),
    ]
    write_atomically(path, "\n".join(lines) + "\n")


def _fitness(ga: GeneticAlgorithm) -> list[str]:
    """The table, as fitness where that is rational and its logarithm is not."""
    name, values = "log_fitness", list(map(public, ga.log_costs))
    if ga.rounding().inherited:  # Written as floats, they keep their ties.
        values = list(ga.log_fitness.values())
    elif not all(map(is_rational, values)):
        import sympy

        # Only short logarithms are undone: exp(10^9 log 2) is a rational too.
        powers = [sympy.exp(value) if abs(value) < 200 else None for value in values]
        if all(map(is_rational, powers)):
            name, values = "fitness", powers
    texts = list(map(_number, values))
    default, count = Counter(texts).most_common(1)[0]
    listed = [f"{key} = {text}" for key, text in zip(ga.genotypes, texts, strict=True) if count < 3 or text != default]
    return [f"[{name}]", *([f"default = {default}"] if count >= 3 else []), *listed]


def _crossover(ga: GeneticAlgorithm) -> str:
    if ga.crossover.name != "custom":
        return _string(ga.crossover.name)
    masks = ga.crossover.masks.items()
    return "[\n" + "".join(f"  {{ loci = {sorted(loci)}, probability = {_number(p)} }},\n" for loci, p in masks) + "]"


def _number(value: Any) -> str:
    if isinstance(value, float) and (short := Rounding(subtracted=False).short(value)) is not None:
        value = short if float(short) == value else value
    text = in_full(value)
    return text if text.removeprefix("-").isdigit() and len(text) < 19 else _string(text)


def _string(text: str) -> str:
    """A TOML string."""
    plain = text.encode(errors="replace").decode()
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08X}" for c in plain) + '"'
