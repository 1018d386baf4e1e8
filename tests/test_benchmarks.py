"""The harness of `make bench`, on a clock that only the raced calls move."""

from collections import Counter
from types import SimpleNamespace

import pytest

from benchmarks import harness
from benchmarks.__main__ import HEADER, misses, row
from benchmarks.harness import Case, Race, Timing
from tests.manual import ROOT


@pytest.mark.parametrize(
    ("ours", "peer", "small", "runs"),
    [
        (0.125, 0.25, False, {"ours": 8, "peer": 7}),
        (0.125, 30, False, {"ours": 8, "peer": 1}),
        (30, 0.75, False, {"ours": 2, "peer": 3}),
        (30, 0.75, True, {"small": 1, "ours": 1, "peer": 3}),
    ],
)
def test_a_slow_side_is_timed_once(ours, peer, small, runs, monkeypatch):
    calls, seconds = Counter(), {"ours": ours, "peer": peer, "small": 5}
    clock = SimpleNamespace(perf_counter=lambda: sum(seconds[name] * count for name, count in calls.items()))
    monkeypatch.setattr(harness, "time", clock)

    def side(name):
        return lambda: calls.update([name]) or name

    race = Race(side("ours"), side("peer"), lambda *both: both == ("ours", "peer"), side("small") if small else None)
    timing = harness.run_race(race)
    assert (calls, timing.ours, timing.peer, timing.agree) == (runs, ours, peer, True)


def test_rows_have_the_form_of_the_manual():
    assert HEADER in (ROOT / "docs" / "reference" / "performance.md").read_text(encoding="utf-8")
    assert row("law | solve", Timing(0.08654, 2.75, 0.361, True)) == "| law | solve | 0.0865 | 2.75 | 1/32 | 0.36 |"


def test_each_missed_target_is_named():
    case = Case("law", "solve", None, 2, 1)
    assert misses(case, Timing(2, 1, 1, True)) == []
    assert misses(case, Timing(3, 1, 1.5, True)) == [
        "Missed a ratio of at most 2: law, beside solve",
        "Missed a peak of at most 1 GB: law",
    ]


def test_every_module_with_cases_is_in_a_table():
    files = (ROOT / "benchmarks").glob("*.py")
    with_cases = {file.stem for file in files if "Case(" in file.read_text(encoding="utf-8")}
    assert with_cases == {name for names in harness.TABLES.values() for name in names}
