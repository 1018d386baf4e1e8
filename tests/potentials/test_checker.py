"""The checker accepts what is proved, says why it rejects the rest, and stands alone."""

import ast
import copy
import json
import random
import subprocess
import sys
from fractions import Fraction as F
from pathlib import Path

import pytest

from markov.ga import GeneticAlgorithm
from potentials import check_suzuki, prove
from potentials.certificates import checker, writing
from potentials.certificates.checker import Rejected, Unreadable, check
from trees.common.errors import InputError

FROZEN = Path(__file__).parent.parent / "evochain" / "frozen"
KINDS = ["proof-cells", "proof-formula", "proof-neighbours", "refutation", "verdict", "verdict-logarithms"]


def frozen(kind):
    return json.loads((FROZEN / f"{kind}.json").read_text(encoding="utf-8"))


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def holder(data, path):
    for key in path[:-1]:
        data = data[key]
    return data


@pytest.mark.parametrize("kind", KINDS)
def test_format_1_stays_valid(kind):
    assert check(frozen(kind)).startswith(f"Valid {kind.split('-')[0]}")


def test_the_copy_runs_without_evochain(tmp_path):
    prove(2, 2, workers=1).save(tmp_path / "proof.json")
    words = [sys.executable, "-I", "-S", "evochain_check.py", "proof.json"]
    assert subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.startswith("Valid")
    nodes = list(ast.walk(ast.parse((tmp_path / "evochain_check.py").read_text(encoding="utf-8"))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    assert {name.split(".")[0] for name in modules} <= sys.stdlib_module_names


@pytest.mark.parametrize("name", ["FORMAT", "MOST_POPULATION", "MOST_DIGITS", "MOST_LOGS"])
def test_the_writer_keeps_the_checkers_limits(name):
    assert getattr(writing, name) == getattr(checker, name)


@pytest.mark.parametrize(
    ("kind", "path", "value", "reason"),
    [
        ("proof-cells", ("claim", "statement"), "energy_identity", "needs 4"),
        ("proof-cells", ("claim", "statement"), "formula", "do not prove"),
        ("proof-cells", ("ga", "population"), 2, "not of size 2"),
        ("proof-cells", ("ga", "crossover"), "none", "is no crossover|too dear"),
        ("proof-cells", ("cones", 1, "order"), "00 01 10 10", "each string once"),
        ("proof-cells", ("paths", 0), "01 01 01 > 01 01 01 > 01 01 01 > 00 00 00", "is no selection"),
        ("proof-cells", ("paths", 0), "01 01 01 > 01 01 01 > 00 00 00 > 00 00 00", "is no crossover"),
        ("proof-cells", ("paths", 0), "01 01 01 > 00 00 00", "whole generations"),
        ("proof-formula", ("claim", "low"), "149/100", "differs from the formula"),
        ("proof-formula", ("ga", "crossover"), "uniform", "differs from the formula"),
        ("proof-formula", ("ga", "crossover"), "one-point", "table is missing"),
        ("proof-formula", ("tables", 1), "00000000", "repeats"),
        ("proof-neighbours", ("claim", "low"), "2", "a tree is cheaper"),
        ("proof-neighbours", ("claim", "statement"), "potential", "do not prove"),
        ("refutation", ("lambda",), "100", "is true of the counterexample"),
        ("refutation", ("claim", "low"), "3", "does not speak"),
        ("verdict", ("verdict", "conclusion"), True, "wrong about 'conclusion'"),
        ("verdict", ("log_fitness", "000"), "8", "wrong about"),
        ("verdict", ("verdict", "energies", 1), "13", "energy of 001"),
        ("verdict", ("lambda",), "0", "not positive"),
        ("verdict-logarithms", ("lambda",), "1 - 1*log(3)", "not positive"),
        ("verdict-logarithms", ("lambda",), f"1/{10**90} + 17*log(2)", "wrong about 'conclusion'"),
        ("verdict-logarithms", ("lambda",), f"-1/{10**90} + 17*log(2)", "wrong about 'weak_conclusion'"),
    ],
)
def test_a_change_is_rejected_with_its_reason(kind, path, value, reason):
    data = frozen(kind)
    holder(data, path)[path[-1]] = value
    with pytest.raises(Rejected, match=reason):
        check(data)


def test_missing_cells_and_wrong_trees():
    def rejected(change, reason):
        data = frozen("proof-cells")
        change(data, holder(data, next(path for path in places(data) if path[-1:] == ("cut",))))
        with pytest.raises(Rejected, match=reason):
            check(data)

    def leaf(cell):
        return cell if isinstance(cell, list) else leaf(cell["above"])

    rejected(lambda data, cut: data["cones"].pop(), "cone is missing.* 16 of 24")
    rejected(lambda data, cut: cut.pop("below"), "cell is missing")
    rejected(lambda data, cut: cut.update(below=leaf(cut)), "too dear|may be stable")
    rejected(lambda data, cut: leaf(cut).pop(), "no tree into 00")
    rejected(lambda data, cut: leaf(cut).__setitem__(0, leaf(cut)[1]), "no tree into 00")
    rejected(lambda data, cut: leaf(cut).__setitem__(0, -1), "no listed path")


def test_a_path_must_join_the_ends_of_its_goal(tmp_path):
    prove(2, 3, {(1,): 1}, lam="> 0", claim="weak-conclusion", workers=1).save(tmp_path / "proof.json")
    data = json.loads((tmp_path / "proof.json").read_text(encoding="utf-8"))
    data["claim"]["statement"] = "potential"
    for cone in data["cones"]:
        cone["cells"] = [[0]] * 12
    with pytest.raises(Rejected, match=r"wrong ends"):
        check(data)


def test_a_weak_proof_does_not_pass_for_a_strict_one(tmp_path):
    prove(2, 2, lam="> 0", claim="weak-conclusion", workers=1).save(tmp_path / "weak.json")
    data = json.loads((tmp_path / "weak.json").read_text(encoding="utf-8"))
    data["claim"]["statement"] = "conclusion"
    with pytest.raises(Rejected, match="may be stable too"):
        check(data)


@pytest.mark.parametrize("kind", ["proof-cells", "proof-formula", "refutation", "verdict"])
def test_no_junk_anywhere_is_accepted_or_crashes(kind):
    original, stream = frozen(kind), random.Random(1)
    paths = list(places(original))[1:]
    for path in stream.sample(paths, min(len(paths), 15)):
        for junk in ({"a": []}, [[]], "1e999999999", "\ud800", 0.5, 10**30):
            data = copy.deepcopy(original)
            holder(data, path)[path[-1]] = junk
            with pytest.raises((Rejected, Unreadable)):
                check(data)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "not JSON"),
        ("[" * 10**5, "not JSON|more than"),
        ("[]", "type dict"),
        ('{"kind": "evochain proof", "format": 2}', "format 1 only"),
        ('{"kind": "evochain proof", "kind": "x"}', "twice"),
        (json.dumps(frozen("verdict") | {"note": "true of all GAs"}), "just the keys"),
        (json.dumps(frozen("refutation")).replace('"length": 3', '"length": 99'), "at most"),
        (" " * 10**6, "more than"),
    ],
    ids=range(8),
)
def test_unreadable_files(text, reason, tmp_path, monkeypatch):
    monkeypatch.setattr(checker, "MOST_BYTES", 10**5)
    (tmp_path / "bad.json").write_text(text, encoding="utf-8")
    with pytest.raises(Unreadable, match=reason):
        checker.check_file(tmp_path / "bad.json")


@pytest.mark.parametrize("seed", range(15))
def test_the_checkers_ga_is_the_librarys(seed, tmp_path):
    stream = random.Random(seed)
    length, population = stream.choice([(2, 2), (2, 4), (2, 5), (3, 2), (3, 3)])
    ga = GeneticAlgorithm(
        log_fitness={f"{i:0{length}b}": F(stream.randrange(-5, 9), 2) for i in range(2**length)},
        population=population,
        crossover=["none", "one-point", "uniform", {(2,): 1}, {(1,): "1/3", (2,): "2/3"}][seed % 5],
        crossover_rate=stream.choice([0, "1/2", 1, 1]),
        order=["mutation-crossover-selection", "crossover-mutation-selection", "mutation-selection-crossover"][
            seed % 3
        ],
    )
    check_suzuki(ga, F(stream.randrange(1, 40), 3)).save(tmp_path / "verdict.json")
    assert checker.check_file(tmp_path / "verdict.json").startswith("Valid verdict")


BIG, BIGGER = 2**89 - 1, 2**107 - 1


@pytest.mark.parametrize(
    ("fitness", "lam"),
    [
        ({"fitness": [6, 2, 3, 12]}, 3),
        ({"fitness": [4, 1, 1, 2]}, "log(2)"),
        ({"fitness": ["1/3", 5, "7/2", 5]}, "log(9/2) - 1/2"),
        ({"fitness": [BIG, BIGGER, BIG * BIGGER, 1]}, f"log({BIG})"),
        ({"fitness": [0.1, 2.5, 1.0, 0.3]}, 0.7),
        ({"log_fitness": [0.1, 0.2, 0.3, 0], "crossover_rate": 0.7}, 0.1),
        ({"log_fitness": [2**0.5, 3**0.5, 0, 5**0.5]}, 7**0.5),
    ],
)
def test_logarithms_and_floats_are_certified(fitness, lam, tmp_path):
    names = ["00", "01", "10", "11"]
    given = {key: dict(zip(names, value, strict=True)) if "fitness" in key else value for key, value in fitness.items()}
    check_suzuki(GeneticAlgorithm(**given, population=3, crossover="uniform"), lam).save(tmp_path / "verdict.json")
    assert checker.check_file(tmp_path / "verdict.json").startswith("Valid verdict")


def test_a_tie_that_the_coefficients_do_not_show_is_not_guessed():
    with pytest.raises(Unreadable, match="too close"):
        check(frozen("verdict-logarithms") | {"lambda": "17/2*log(4)"})


@pytest.mark.parametrize(
    ("fitness", "name", "reason"),
    [
        ({"log_fitness": {"0": 2**0.5, "1": 2**0.5 + 1.5 - 4e-16}}, "v.json", "rounding of floats"),
        ({"log_fitness": {"0": 1, "1": 2}}, "evochain_check.py", "end in .json"),
    ],
)
def test_what_cannot_be_certified_leaves_no_file(fitness, name, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        check_suzuki(GeneticAlgorithm(**fitness, population=2), 3).save(tmp_path / name)
    assert not list(tmp_path.iterdir())
