import json
import os
import shutil
import signal
import subprocess
import sys
import time
from fractions import Fraction
from itertools import permutations, product
from pathlib import Path
from types import ModuleType

import joblib
import pytest
import sympy

from markov.ga import GeneticAlgorithm
from potentials import Space, check_suzuki, lambda_profile, search
from potentials.counterexamples import run
from potentials.counterexamples.rules import Rule
from potentials.counterexamples.symmetry import orbit_count, representative, representatives
from potentials.tasks import fingerprint
from tests.potentials.instances import counterexample
from trees.common.errors import InputError, TooLargeError
from trees.numbers.scalars import public

SMALL = Space(2, 2, log_fitness=range(6))


def gentle(ga, lam):
    return ga.log_fitness["10"] - ga.log_fitness["01"] < 3


def test_the_default_search_finds_and_shrinks_a_counterexample():
    report = search(Space(3, 3, "one-point", log_fitness=range(21)), workers=1)
    find = report.finds[0]
    verdict = check_suzuki(find.ga, find.lam)
    assert verdict.hypothesis
    assert not verdict.conclusion
    assert sorted(find.ga.log_costs) == [0, 0, 0, 0, 0, 4, 6, 7]
    assert sum(find.original.log_costs) > 17

    without = search(Space(3, 3, log_fitness=range(21)), samples=report.checked, workers=1)
    assert (without.finds, without.checked, without.complete) == ((), report.checked, False)
    assert "evidence, not proof" in without.summary()[0]


def test_the_weak_theorem_fails_only_where_no_optimum_is_stable():
    tie, loss = (counterexample(log_fitness={"100": top, "011": top - 1, "111": 4}) for top in (7, 8))
    conjecture = run.Conjecture("weak-theorem", Rule.read("> 0"))
    assert (conjecture.test(tie).mark, conjecture.test(loss)) == (".", ("x", Fraction(25, 2)))


@pytest.mark.parametrize(("crossover", "count"), [("none", 48), ("uniform", 48), ("one-point", 16), ({(2,): 1}, 16)])
def test_the_symmetries_are_exactly_those_of_the_chain(crossover, count):
    ga = GeneticAlgorithm(fitness=lambda _: 1, length=3, population=2, crossover=crossover)
    chain = ga.chain(mu="1/3", beta=1)
    Q = {(x, y): p for x, y, p in chain.transitions()}

    def is_respected(moved):
        image = {x: tuple(sorted(ga.genotypes[moved[int(genotype, 2)]] for genotype in x)) for x in chain.states}
        return all(Q[image[x], image[y]] == p for (x, y), p in Q.items())

    cube = [
        tuple(int("".join(genotype[locus] for locus in order), 2) ^ flips for genotype in ga.genotypes)
        for order in permutations(range(3))
        for flips in range(8)
    ]
    found = Space(3, 2, crossover).symmetries(0, True)
    assert set(found) == set(filter(is_respected, cube))
    assert len(found) == count


@pytest.mark.parametrize(("length", "levels"), [(1, 4), (2, 3), (3, 2), (2, 1)])
def test_the_enumeration_has_one_table_of_each_orbit(length, levels):
    symmetries = Space(length, 2, "one-point").symmetries(0, True)
    orbits = sorted({representative(table, symmetries) for table in product(range(levels), repeat=2**length)})
    assert list(representatives(levels, symmetries)) == orbits
    assert orbit_count(levels, symmetries) == len(orbits)


def test_a_predicate_is_not_taken_to_be_symmetric():
    def lopsided(ga, lam):
        """One table is special."""
        return list(ga.log_costs) != [1, 0, 0, 0]

    space = Space(2, 2, log_fitness=range(2))
    report = search(space, lopsided, workers=1)
    assert (report.checked, report.failed, report.complete) == (16, 1, True)
    assert report.statement == "the predicate lopsided: One table is special"
    assert repr(report.finds[0]).endswith("log-fitness {00: 1, 01: 0, 10: 0, 11: 0})")
    assert search(space, lopsided, symmetric=True, workers=1).checked == 6


def test_a_find_keeps_its_operators_and_names_them():
    space = Space([1, 2], 2, selection=["proportional", "tournament(2)"], elitism=[False, True], lam=1)
    report = search(space, lambda ga, lam: False, finds=8, samples=8, exhaustive=False, workers=1)
    assert all(find.ga.settings() == find.original.settings() for find in report.finds)
    operators = [(find["selection"], find["elitism"]) for find in report.to_dict()["finds"]]
    assert sorted(operators) == sorted(product(["proportional", "tournament(2)"], [False, True]))
    assert [tuple(row[-2:]) for row in report.tables()[0].rows] == operators
    assert "tournament(2) selection, elitism" in repr(report.finds)


def test_shrinking_reaches_the_least_shape_and_values():
    space = Space([2, 3], [2, 4], log_fitness=range(10**9))
    report = search(space, lambda ga, lam: max(ga.log_costs) - min(ga.log_costs) < 1000, finds=4, workers=1)
    for find in report.finds:
        assert (find.ga.length, find.ga.population, sorted(find.ga.log_costs)) == (2, 2, [0, 0, 0, 1000])


@pytest.mark.parametrize(
    ("rule", "lam"),
    [
        (16, 16),
        (0.1, Fraction(1, 10)),
        ("M*Delta/L + 1/2", Fraction(21, 2)),
        ("log(M)", sympy.log(3)),
        ("suzuki", Fraction(15001, 1000)),
        ("Albuquerque-Mazza", Fraction(30001, 1000)),
    ],
)
def test_rules_give_their_lambda(rule, lam):
    outcome = run.Conjecture(lambda ga, lam: False, Rule.read(rule)).test(counterexample())
    assert public(outcome.lam) == lam


def optimal(ga, lam):
    return check_suzuki(ga, lam).conclusion


@pytest.mark.parametrize("claim", ["conclusion", optimal])
@pytest.mark.parametrize(("rule", "mark"), [("> suzuki", "x"), ("> 16.999", "x"), ("> 17", "."), (">M*Delta", ".")])
def test_every_lambda_above_a_bound(claim, rule, mark):
    outcome = run.Conjecture(claim, Rule.read(rule)).test(counterexample())
    assert outcome.mark == mark
    assert mark == "." or Rule.read(rule).bound(counterexample()) < outcome.lam <= 17


@pytest.mark.parametrize("claim", ["potential", "formula", "energy-identity"])
def test_a_find_breaks_its_claim(claim):
    find = search(Space(2, 4, "uniform", fitness=range(1, 9), lam="> suzuki"), claim, finds=1, workers=1).finds[0]
    assert not getattr(check_suzuki(find.ga, find.lam), claim.replace("-", "_"))
    assert find.lam > lambda_profile(find.ga).printed_bound


def test_instances_outside_the_hypothesis_are_not_evidence():
    report = search(Space(1, 2, log_fitness=range(4), lam="Delta"), workers=1)
    assert report.skipped == report.checked == 10
    assert "Nothing was tested" in report.summary()[0]
    assert search(Space(1, 2, log_fitness=range(2), lam="9/Delta"), workers=1).skipped == 2


@pytest.mark.parametrize("options", [{"samples": 300}, {"samples": 300, "keep_going": True}, {"exhaustive": True}])
def test_results_do_not_depend_on_the_workers(options):
    alone = search(SMALL, gentle, workers=1, **options)
    assert alone.finds
    assert search(SMALL, gentle, workers=2, **options).to_dict() == alone.to_dict()


def test_the_same_search_runs_on_dask():
    from distributed import Client, LocalCluster

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        report = search(SMALL, gentle, samples=100, keep_going=True)
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 0
    assert report.to_dict() == search(SMALL, gentle, samples=100, keep_going=True, workers=1).to_dict()


def test_an_interrupted_search_resumes_without_repeating(tmp_path, monkeypatch):
    options = {"samples": 100, "keep_going": True, "workers": 1}
    whole, mark, calls = search(SMALL, **options), run._mark, []

    def counted(*arguments):
        calls.append(arguments)
        if len(calls) == 41:
            raise KeyboardInterrupt
        return mark(*arguments)

    monkeypatch.setattr(run, "_mark", counted)
    with pytest.raises(KeyboardInterrupt):
        search(SMALL, checkpoint=tmp_path, **options)
    assert search(SMALL, checkpoint=tmp_path, **options).to_dict() == whole.to_dict()
    assert len(calls) == 101
    assert search(SMALL, checkpoint=tmp_path, **options | {"samples": 30, "exhaustive": False}).checked == 30


def test_a_checkpoint_of_the_first_release_resumes(tmp_path, monkeypatch):
    frozen = Path(__file__).parents[1] / "evochain/frozen/search-d6bc411497564676.json"
    shutil.copy(frozen, tmp_path)
    space = Space(2, [2, 3], "one-point", log_fitness=range(5), lam="Delta + 1/2")
    options = {"samples": 40, "finds": 2, "keep_going": True, "workers": 1}
    afresh = search(space, "potential", **options)
    monkeypatch.setattr(run, "_mark", lambda *_: pytest.fail("an instance was tested again"))
    assert search(space, "potential", checkpoint=tmp_path, **options).to_dict() == afresh.to_dict()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [frozen.read_bytes()]


def test_a_killed_search_keeps_what_it_finished(tmp_path):
    path = tmp_path / "state.json"
    code = (
        "import sys; from potentials import Space, search\n"
        "search(Space(2, 2), samples=10**6, exhaustive=False, workers=2, checkpoint=sys.argv[1])"
    )
    with subprocess.Popen([sys.executable, "-c", code, path], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (path.exists() and json.loads(path.read_text())["marks"]):
            time.sleep(0.05)
        os.kill(process.pid, signal.SIGKILL)
        process.communicate(timeout=120)  # The pipe closes only when the workers have ended too.
    options = {"samples": len(json.loads(path.read_text())["marks"]) + 5, "workers": 1}
    assert search(Space(2, 2), checkpoint=path, **options).to_dict() == search(Space(2, 2), **options).to_dict()


def test_another_searchs_checkpoint_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "state.json"
    options = {"samples": 5, "workers": 1, "checkpoint": path}
    search(SMALL, lambda ga, lam: lam > 0, **options)
    saved = path.read_text()
    with pytest.raises(InputError, match="another claim"):
        search(SMALL, lambda ga, lam: lam > 1, **options)
    with pytest.raises(InputError, match="another space and sampling"):
        search(Space(2, 3), lambda ga, lam: lam > 0, seed=1, **options)
    assert path.read_text() == saved
    for text, words in [
        (saved.replace('"format": 1', '"format": 2'), "has format 2"),
        (saved.replace(".....", "..?.."), "damaged"),
        (saved[:50], "damaged"),
        ("[]", "not the checkpoint"),
    ]:
        path.write_text(text)
        with pytest.raises(InputError, match=words):
            search(SMALL, lambda ga, lam: lam > 0, **options)
        assert path.read_text() == text


def test_a_fingerprint_follows_what_a_predicate_refers_to(monkeypatch, tmp_path):
    library = ModuleType("library")
    library.__file__ = str(tmp_path / "library.py")

    def made(limit, helpers):
        return lambda ga, lam: all(helper(lam) < limit for helper in helpers) and gentle(ga, lam) and library.test(ga)

    first = fingerprint(made(1, [lambda x: x]))
    assert fingerprint(made(1, [lambda x: x])) == first
    others = [fingerprint(made(2, [lambda x: x])), fingerprint(made(1, [lambda x: -x]))]
    for source in ("test = bool", "test = len"):
        (tmp_path / "library.py").write_text(source)
        others.append(fingerprint(made(1, [lambda x: x])))
    monkeypatch.setitem(globals(), "gentle", optimal)
    assert len({first, *others, fingerprint(made(1, [lambda x: x]))}) == 6


def test_an_error_in_a_predicate_names_the_instance():
    with pytest.raises(ZeroDivisionError) as caught:
        search(SMALL, lambda ga, lam: 1 / 0, workers=1)
    assert "log-fitness" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"population": 1}, "at least 2"),
        ({"length": []}, "no values"),
        ({"length": 10**9}, "at most 8"),
        ({"population": range(2, 10**12)}, "more than"),
        ({"crossover": "three-point"}, "crossover must be"),
        ({"log_fitness": "5..1"}, "no values"),
        ({"log_fitness": 20}, "must be a range"),
        ({"log_fitness": range(10**30)}, "more than"),
        ({"log_fitness": [0, float("inf")]}, "inf"),
        ({"fitness": "0..3"}, "positive"),
        ({"fitness": [1], "log_fitness": [1]}, "not both"),
        ({"lam": "cerf"}, "named rules"),
        ({"lam": "open('x')"}, "lambda"),
        ({"lam": -1}, "positive"),
        ({"lam": float("inf")}, "lambda"),
    ],
)
def test_a_bad_space_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        Space(**{"length": 2, "population": 2} | keys)


def test_a_bad_search_is_refused():
    with pytest.raises(TooLargeError, match="sample it"):
        search(Space(3, 3), exhaustive=True)
    with pytest.raises(InputError, match="not one of"):
        search(SMALL, "lemma")
    with pytest.raises(InputError, match="rational combination"):
        search(Space(2, 2, lam="sqrt(Delta)"), workers=1)


def test_a_choice_that_is_listed_twice_is_counted_once():
    assert Space(2, [2, 2], ["none", "none"], log_fitness=[0, 1, 1, 2]).size() == 81
