"""What is saved is read back unchanged, or is refused."""

import itertools
import json
import math
import os
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction as F
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io as scipy_io

from evochain import SavedResult, load, load_result, save
from markov import Chain, RareChain
from markov.ga import GeneticAlgorithm
from trees import virtual_energies
from trees.common.errors import InputError
from trees.common.showing.tables import Table

LONG = F(3**20_000 + 1, 7**12_000)
EVERY_FORMAT = [("m.csv", False), ("m.json", False), ("m.mtx", False), ("m.tra", False), ("m.tra", True)]

atoms = st.text(max_size=5) | st.integers(-20, 20) | st.fractions(0, 1, max_denominator=9) | st.floats(-2, 2)
tricky = st.sampled_from(
    ["001", "1", 1, "a", "A", "e\u0301", "10", "=1+1", "from", "to", "#", " a", "eps", "a;b", "1e3", "inf", "(0, 1)"]
)
names = st.recursive(
    atoms | tricky, lambda inner: st.tuples(inner, inner) | st.frozensets(inner, max_size=2), max_leaves=3
)


def again(thing, path, **options):
    save(thing, path, **options)
    return load(path)


def assert_same(copy, chain):
    assert copy.states == chain.states
    assert list(map(type, copy.states)) == list(map(type, chain.states))
    assert copy.exact == chain.exact
    assert list(copy.transitions()) == list(chain.transitions())
    assert copy.labels == chain.labels


@settings(max_examples=30)
@given(st.lists(names, min_size=1, max_size=5, unique=True), st.booleans(), st.booleans())
def test_any_names_survive(tmp_path_factory, states, is_sparse, exact):
    count, half = len(states), F(1, 2) if exact else 0.5
    matrix = [[half * ((y == x) + (y == (x + 1) % count)) for y in range(count)] for x in range(count)]
    rows = {(states[x], states[y]): p for x, row in enumerate(matrix) for y, p in enumerate(row)}
    chain = Chain(rows if is_sparse else matrix, states)
    folder = tmp_path_factory.mktemp("names")
    for name in ("m.csv", "m.json", "m.mtx", "m.tra"):
        assert_same(again(chain, folder / name), chain)
    for name in ("law.csv", "law.json", "law.mtx"):
        assert dict(again(chain.stationary(), folder / name)) == dict(chain.stationary())


@pytest.mark.parametrize("suffix", [".csv", ".json", ".mtx", ".tra"])
def test_floats_of_any_size_survive(tmp_path, suffix):
    rows = np.random.default_rng(0).dirichlet([0.05] * 6, 6)
    logs = [[0, -800, -np.inf], [-3e7, 0, -1e11], [-744.3, -np.inf, 0]]
    for chain in (Chain(rows), Chain([[0.5, 0.5], [1.0, 0.0]]), Chain.from_log(logs), Chain([[1, 5e-324], [1, 0]])):
        assert_same(again(chain, tmp_path / f"m{suffix}"), chain)


@pytest.mark.parametrize(("name", "storm"), EVERY_FORMAT)
def test_exact_values_of_any_length_survive_also_where_they_round_alike(tmp_path, name, storm):
    chain = Chain([[1 - LONG, LONG, 0], [F(1, 3), F(2, 3), 0], [0, LONG / 3, 1 - LONG / 3]])
    assert_same(again(chain, tmp_path / name, storm=storm), chain)


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_results_survive(tmp_path, suffix):
    path = tmp_path / f"result{suffix}"
    law = Chain([[1 - LONG, LONG], [1, 0]], [("0", "1"), ("1", "1")]).stationary()
    assert isinstance(again(law, path), SavedResult)
    assert dict(load(path)) == dict(law)
    times = Chain.from_log([[0, -2000, -np.inf], [0, -np.inf, -np.inf], [-np.inf, -np.inf, 0]]).hitting_times({1})
    assert dict(again(times, path)) == {0: times[0], 1: 0.0, 2: math.inf}
    assert isinstance(load(path)[0], mpmath.mpf)
    energies = virtual_energies({("a", "b"): "log(3) + 1/2", ("b", "a"): 2})
    assert list(again(energies, path).tables()[0].rows) == list(energies.tables()[0].rows)


def test_json_keeps_the_fields_the_notes_and_the_typeset_headings(tmp_path):
    energies = virtual_energies({("a", "b"): 1, ("b", "a"): 2})
    copy = again(energies, tmp_path / "w.json")
    assert (copy.to_dict(), str(copy), copy.to_latex()) == (energies.to_dict(), str(energies), energies.to_latex())
    assert json.loads((tmp_path / "w.json").read_text())["format"] == 1


def test_a_table_with_other_headings_is_read_by_load_result(tmp_path):
    table = Chain([["1/3", "2/3"], [1, 0]]).tables()[0]
    save(SavedResult([table]), tmp_path / "t.csv")
    assert list(load_result(tmp_path / "t.csv").tables()[0].rows) == list(table.rows)


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_values_by_pair_and_the_bounds_of_intervals_survive(tmp_path, suffix):
    path = tmp_path / f"result{suffix}"
    times = Chain([["1/3", "2/3"], [1, 0]], ["10", ("0", "1")]).passage_times()
    save(times, path)
    assert dict(load_result(path)) == dict(times)
    bound = Decimal("0.12345678901234567890123")
    save(SavedResult([Table("", ("solution", "lower"), [("01", bound)])]), path)
    assert dict(load(path)) == {"01": bound}


def test_formulas_survive_json_and_no_other_format(tmp_path):
    p = sympy.Symbol("p", positive=True)
    chain = Chain(sympy.Matrix([[1 - p, p], [1 / (1 + p), p / (1 + p)]]))
    assert_same(again(chain, tmp_path / "m.json"), chain)
    with pytest.raises(InputError, match="formulas"):
        save(chain, tmp_path / "m.csv")


@pytest.mark.parametrize(("name", "storm"), EVERY_FORMAT)
def test_labels_survive(tmp_path, name, storm):
    chain = Chain([["0.025", "0.975"], [0, 1]], labels={"init": {0}, "none": set(), "all": {0, 1}})
    assert_same(again(chain, tmp_path / name, storm=storm), chain)
    assert again(Chain([[1]]), tmp_path / name, storm=storm).labels == {}


def test_scipy_reads_our_matrix_market(tmp_path):
    save(Chain([["1/8", "7/8"], [1, 0]], [("a", 1), "b"], {"goal": {"b"}}), tmp_path / "m.mtx")
    assert scipy_io.mmread(tmp_path / "m.mtx").toarray().tolist() == [[0.125, 0.875], [1, 0]]
    tiny = F(1, 3**50)
    save(Chain([[1 - tiny, tiny], [tiny / 2, 1 - tiny / 2]]), tmp_path / "m.mtx")
    assert scipy_io.mmread(tmp_path / "m.mtx").toarray().tolist() == [
        [1, float(tiny)],
        [float(tiny / 2), 1],
    ]
    times = Chain([[0.5, 0.5, 0], [0, 1, 0], [0, 0, 1]]).hitting_times({1})
    assert dict(again(times, tmp_path / "t.mtx")) == dict(times)
    assert scipy_io.mmread(tmp_path / "t.mtx").tolist() == [[2], [0], [math.inf]]


@pytest.mark.parametrize(
    ("thing", "name", "message"),
    [
        (Chain([[1]], labels={"a b": {0}}), "m.tra", "label 'a b'"),
        (Chain([[1]], [b"bytes"]), "m.json", "bytes"),
        (Chain([[1]], [None]), "m.csv", "None"),
        (Chain([[1]]), "m.xlsx", "ending"),
        (Chain([[1]]).stationary(), "m.tra", "ending"),
        ([[1]], "m.csv", "list"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_nothing_is_written(tmp_path, thing, name, message):
    with pytest.raises(InputError, match=message):
        save(thing, tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "storm"), EVERY_FORMAT)
def test_the_chain_of_a_ga_survives(tmp_path, name, storm):
    ga = GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2)
    for chain in (ga.chain("1/7", 1), ga.chain(0.1, 2000)):
        assert_same(again(chain, tmp_path / name, storm=storm), chain)


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_families_survive(tmp_path, suffix):
    costs = {("a", ("b", 1)): "log(3)", (("b", 1), "a"): "1/2", ("a", "c"): 0}
    (tmp_path / "costs.csv").write_text("from,to,cost\na,b,1\nb,a,log(2)\nb,c,3\n")
    for family in (
        RareChain(costs, "1/3", ["lonely", "c", "a", ("b", 1)]),
        RareChain({(0, 1): 0.1, (1, 0): 2.0}, 0.25),
        RareChain.from_sympy([["1 - eps - eps^2/3", "eps + eps^2/3"], ["1/(2 + eps)", "1 - 1/(2 + eps)"]]),
        load(tmp_path / "costs.csv"),
    ):
        copy = again(family, tmp_path / f"family{suffix}")
        assert (type(copy), copy.states, copy.costs) == (type(family), family.states, family.costs)
        assert_same(copy.at("log(4)"), family.at("log(4)"))


def test_a_family_with_a_parameter_is_refused(tmp_path):
    a, eps = sympy.symbols("a eps", positive=True)
    with pytest.raises(InputError, match="cannot hold"):
        save(RareChain.from_sympy(sympy.Matrix([[1 - a * eps, a * eps], [1, 0]]), eps), tmp_path / "m.csv")


def test_a_companion_is_never_put_on_another_chain(tmp_path):
    path, chain = tmp_path / "m.tra", Chain([["1/2", "1/2"], [1, 0]], ["a", "b"], {"goal": {"b"}})
    save(chain, path)
    path.write_text(path.read_text().replace("0 0.5", "0 0.25").replace("1 0.5", "1 0.75"))
    assert load(path).probability("a", "b") == F(3, 4)
    path.write_text("2 2\n0 1 1\n1 0 1\n")
    with pytest.raises(InputError, match=r"m\.tra\.evochain: .* out of date"):
        load(path)
    save(chain, tmp_path / "m.csv")
    (tmp_path / "m.csv").write_text("x,y\n0,1\n1,0\n")
    with pytest.raises(InputError, match=r"no state 'b', .* out of date"):
        load(tmp_path / "m.csv")
    for name in ("m.tra", "m.csv"):
        assert again(Chain([[1]]), tmp_path / name).states == (0,)
    assert not list(tmp_path.glob("*.evochain"))


def test_names_stay_text_in_a_spreadsheet_and_in_latex(tmp_path):
    law = Chain([[1]], ["=cmd&\\input"]).stationary()
    save(law, tmp_path / "law.csv")
    save(law, tmp_path / "law.tex")
    assert "\n=" not in (tmp_path / "law.csv").read_text()
    assert r"=cmd\&\textbackslash{}input" in (tmp_path / "law.tex").read_text()


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save(Chain([[1]]), tmp_path / "m.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("m.csv", "old")]


OLD = Chain([["1/3", "2/3"], [1, 0]], ["a", "b"], {"goal": {"a"}})
NEW = [Chain([["1/7", "6/7"], [1, 0]], ["b", "a"], {"goal": {"b"}}), Chain([["1/2", "1/2"], [1, 0]])]


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["m.csv", "m.tra"])
@pytest.mark.parametrize("new", NEW)
@pytest.mark.parametrize(("owner", "call"), [(os, "fsync"), (Path, "replace")])
def test_a_save_that_fails_at_any_step_leaves_the_old_chain(tmp_path, monkeypatch, name, new, owner, call):
    save(OLD, tmp_path / name)
    before, real = held(tmp_path), getattr(owner, call)
    for failing in itertools.count():
        calls = itertools.count(-failing)

        def full(*arguments, calls=calls):
            if next(calls) == 0:
                raise OSError(28, "No space left on device")
            return real(*arguments)

        monkeypatch.setattr(owner, call, full)
        try:
            save(new, tmp_path / name)
            break
        except OSError:
            assert held(tmp_path) == before
    assert failing > 1
    assert_same(load(tmp_path / name), new)


@pytest.mark.parametrize("name", ["m.csv", "m.tra"])
@pytest.mark.parametrize("new", NEW)
def test_between_two_steps_of_a_save_the_files_are_refused(tmp_path, monkeypatch, name, new):
    save(OLD, tmp_path / name)
    real, seen = Path.replace, []

    def watched(draft, target):
        real(draft, target)
        try:
            assert_same(load(tmp_path / name), new)
        except InputError as error:
            seen.append("cut short" in str(error))

    monkeypatch.setattr(Path, "replace", watched)
    save(new, tmp_path / name)
    assert len(seen) > 1
    assert all(seen)


@pytest.mark.skipif(os.name != "posix", reason="only there can a dead process be told")
def test_the_draft_of_a_killed_process_is_removed_by_the_next_save(tmp_path):
    script = (
        "import os, sys, trees.common.machine.atomic as a; os.fsync = os._exit; a.write_atomically(sys.argv[1], 'text')"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "other.csv"], check=False)
    (orphan,) = tmp_path.iterdir()
    host, _, token = orphan.name.split("-")
    living = tmp_path / f"{host}-{os.getpid()}-{token}"
    living.touch()
    save(Chain([[1]]), tmp_path / "m.csv")
    assert held(tmp_path).keys() == {"m.csv", living.name}


@pytest.mark.parametrize("storm", [False, True])
@pytest.mark.parametrize(("labels", "start"), [({}, 0), ({"init": set()}, 0), ({"goal": {0}, "init": {1}}, 1)])
def test_model_checkers_get_decimals_and_a_start(tmp_path, storm, labels, start):
    chain = Chain([["1/3", "2/3"], [1, 0]], labels=labels)
    assert_same(again(chain, tmp_path / "m.tra", storm=storm), chain)
    assert np.loadtxt(tmp_path / "m.tra", skiprows=1)[:, 2].tolist() == [1 / 3, 2 / 3, 1]
    lines = (tmp_path / "m.lab").read_text().splitlines()
    assert f"{start} init" in lines if storm else lines[0].startswith('0="init"') and f"{start}: 0" in lines


def test_the_states_of_an_earlier_model_are_not_put_on_a_saved_chain(tmp_path):
    (tmp_path / "m.sta").write_text("(x)\n0:(5)\n1:(6)\n")
    assert_same(again(NEW[1], tmp_path / "m.tra"), NEW[1])


@pytest.mark.parametrize(("name", "storm"), EVERY_FORMAT)
@pytest.mark.parametrize("p", [F(33333, 10**5), F(333333333333333, 10**15), F(9, 10) ** 15])
def test_exact_decimals_that_look_rounded_survive(tmp_path, name, storm, p):
    chain = Chain([[p, 1 - p], [1, 0]])
    assert_same(again(chain, tmp_path / name, storm=storm), chain)
