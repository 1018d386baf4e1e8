"""The three ways in which the toolkit declines to answer."""

from collections.abc import Iterator
from contextlib import contextmanager

from trees.common.wording.sentences import Remedy, Text, say
from trees.common.wording.text import printable


class EvochainError(Exception):
    """A refusal whose message is meant for the user."""

    @property
    def message(self) -> Text:
        """The message, in its parts."""
        return Text(*self.args[:1])

    @property
    def remedies(self) -> tuple[Remedy, ...]:
        """The ways out that the message names."""
        return tuple(part for part in self.message.parts if isinstance(part, Remedy))


class InputError(EvochainError, ValueError):
    """The input is malformed, or the question has no answer for it."""


class TooLargeError(InputError):
    """The input is past a limit of size, memory or nesting."""


class AccuracyError(EvochainError, ArithmeticError):
    """The method cannot vouch for its answer."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` before the message of an `InputError` that is raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(say("{}: {}", printable(str(place)), error.message)) from None
