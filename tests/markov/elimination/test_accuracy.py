import pytest

from markov import Chain
from markov.elimination import accuracy, systems
from markov.elimination.accuracy import noting, report


def test_the_worst_report_of_each_cause_reaches_every_block_around_it():
    with noting(["standing"]) as outer:
        report("a", "small", 1e-9)
        with noting() as inner:
            report("a", "large", 1e-6)
            report("b", "other")
            report("c", "within the promise", 1e-13)
        report("a", "middling", 1e-7)
    assert (outer, inner) == (["standing", "large", "other"], ["large", "other"])


@pytest.mark.parametrize(
    "question",
    [
        Chain.stationary,
        Chain.passage_times,
        lambda chain: chain.hitting_times(0),
        lambda chain: chain.total_variation(1),
    ],
)
def test_the_rounding_of_a_solve_follows_whatever_rests_on_it(question, monkeypatch):
    monkeypatch.setattr(systems, "SMALL", 0)
    monkeypatch.setattr(accuracy, "_STATE_ERROR", 1e-9)
    result = question(Chain([[0.5, 0.5], [0.25, 0.75]]))
    assert "Rounding in a dense elimination" in result.tables()[0].notes[0]
