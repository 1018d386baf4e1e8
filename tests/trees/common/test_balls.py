import threading

import mpmath
import pytest
from flint import ctx

from trees.common.balls import change_precision, current_precision, extra_precision, mpmath_precision, precision


@pytest.mark.parametrize(
    ("block", "read"),
    [
        (precision, lambda: ctx.prec),
        (extra_precision, lambda: ctx.prec - 53),
        (mpmath_precision, lambda: mpmath.mp.prec),
    ],
)
def test_threads_keep_their_own_precision_and_leave_it_as_it_was(block, read):
    before, seen = read(), {}
    second_entered, first_left = threading.Event(), threading.Event()

    def second():
        with block(200):
            second_entered.set()
            first_left.wait()
            seen[200] = read()

    thread = threading.Thread(target=second)
    with block(100):
        thread.start()
        second_entered.wait(0.2)  # The second thread would enter now if it could.
        seen[100] = read()
    first_left.set()
    thread.join()
    assert seen == {100: 100, 200: 200}
    assert read() == before


def test_a_change_of_precision_ends_with_its_block_even_on_an_error():
    def fail():
        with precision(100):
            change_precision(300)
            raise ArithmeticError(current_precision())

    with precision(64):
        with pytest.raises(ArithmeticError, match="300"):
            fail()
        assert current_precision() == 64


def test_mpmath_never_drops_below_a_float():
    with mpmath_precision(10):
        assert mpmath.mpf(0.1) == 0.1
