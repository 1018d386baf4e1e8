from fractions import Fraction

import pytest

from potentials.tasks import Job, Stage
from trees.common.errors import InputError


def halves():
    def read(texts):
        return [text and Fraction(text) for text in texts]

    return Stage("halves", "Halving", lambda answers: [answer and str(answer) for answer in answers], read)


def half_if_odd(number):
    return Fraction(number, 2) if number % 2 else None


@pytest.mark.parametrize("workers", [1, 2])
def test_answers_come_in_order_and_may_be_none(workers):
    stage = halves()
    answers = Job("trial", {}, [stage], workers=workers).run(stage, half_if_odd, range(99), 30)
    assert answers == [half_if_odd(number) for number in range(30)]


def test_a_job_resumes_with_the_tasks_that_are_left(tmp_path):
    done = []

    def run(count, **options):
        stage = halves()
        job = Job("trial", {"grid": (1, 2)}, [stage], workers=1, checkpoint=tmp_path)
        return job.run(stage, lambda number: done.append(number) or half_if_odd(number), range(99), count, **options)

    first = run(4)
    assert run(6) == [*first, None, Fraction(5, 2)]
    assert run(6, stop=bool, after=2) == first
    assert done == list(range(6))


def test_the_checkpoint_of_another_kind_of_job_is_refused(tmp_path):
    path = tmp_path / "state.json"
    Job("trial", {}, [halves()], checkpoint=path)
    with pytest.raises(InputError, match="not the checkpoint of a sweep"):
        Job("sweep", {}, [halves()], checkpoint=path)
