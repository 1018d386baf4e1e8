import pytest

from markov.domains import RATIONALS, WIDE
from markov.elimination import effort
from markov.elimination.effort import Budget, OverBudgetError, SearchBudget


def test_a_refused_piece_is_not_spent():
    budget = Budget("the job", 10, "Ask for less.")
    budget.spend(7)
    with pytest.raises(OverBudgetError, match=r"the job .* about 10 seconds. Ask for less."):
        budget.spend(4)
    assert budget.left == 3


def test_a_part_is_bound_by_the_whole_and_charges_it():
    whole = Budget("the job", 10)
    first, second = whole.part(6), whole.part(6)
    first.spend(5)
    assert (first.left, second.left, whole.left) == (1, 5, 5)
    with pytest.raises(OverBudgetError):
        second.spend(6)


def test_a_search_may_spend_what_it_has_foreseen():
    budget = SearchBudget("the search", 0)
    assert not budget.affords(100)
    budget.foresee(50, 100)
    budget.spend(100)
    budget.foresee(1, 1000)
    with pytest.raises(OverBudgetError):
        budget.foresee(50, 1000)


def test_the_time_limit_binds_only_rationals():
    with effort.time_limit(1):
        assert (effort.most_seconds(RATIONALS), effort.most_seconds(WIDE)) == (1, effort.MOST_SECONDS)


def test_the_way_out_of_exact_work_is_data():
    assert [remedy.setting for remedy in effort.impractical(10, 1e6).remedies] == ["floats"]
