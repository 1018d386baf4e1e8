"""A refusal in the terms of the command: the library's advice names Python calls, and here options do the same."""

from trees.common.errors import AccuracyError, EvochainError, TooLargeError

# A phrase stands before any that is a part of it.
_OPTIONS = {
    "A CrossEntropy has chain(floats=True) and absorption(floats=True)": "Use --float",
    "chain.to_float(), or --float in the command": "--float",
    "exact=False": "--float",
    "chain.to_float()": "--float",
    "chain(floats=True)": "--float",
    "floats=True": "--float",
    "discretize()": "--grid",
    "simulate()": "--runs",
}


def worded(refusal: EvochainError) -> str:
    """The message, with options in place of calls. That of bad input stays, since it quotes the user's own text.

    >>> worded(TooLargeError("too many solutions: use simulate()"))
    'too many solutions: use --runs'
    """
    message = str(refusal)
    if isinstance(refusal, TooLargeError | AccuracyError):
        for call, option in _OPTIONS.items():
            message = message.replace(call, option)
    return message
