"""The command. Exit codes: 0 done, 1 a claim is contradicted, 2 bad input, 3 a fault of the program, 4 undecided."""

import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

BAD_INPUT = 2
CRASHED = 3
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command on `arguments`, by default those of the process, and exit."""
    try:
        code = _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
        code = PIPE_CLOSED
    except Exception as error:
        code = _report(error)
    sys.exit(code)


def _run(arguments: Sequence[str]) -> int:
    from evochain.cli.app import application

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal need not know the letters of a state's name.
    try:
        application(arguments)(arguments, prog_name="evochain")
    except SystemExit as ending:
        # typer exits with 1 on a closed pipe, which would read as "contradicted".
        return PIPE_CLOSED if isinstance(ending.__context__, BrokenPipeError) else int(ending.code or 0)
    return 0


def _report(error: Exception) -> int:
    from evochain.analyses.options import with_options
    from trees.common.errors import EvochainError
    from trees.common.wording.text import printable

    code = BAD_INPUT
    if isinstance(error, EvochainError):
        message: str = with_options(error.message)
    elif isinstance(error, OSError):
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    elif isinstance(error, MemoryError):
        message = "the machine ran out of memory"
    else:
        code = CRASHED
        message = f"internal fault, please report it ({type(error).__name__}: {error}). EVOCHAIN_DEBUG=1 shows where"
    if os.environ.get("EVOCHAIN_DEBUG"):
        import traceback

        traceback.print_exception(error)
    print("evochain:", printable(message), file=sys.stderr)
    return code
