"""Running the command, and turning every way that it can end into an exit status."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from unconfuse.cli.commands import unconfuse
from unconfuse.errors import InputError, speaking_as_command
from unconfuse.output import visible

BAD_INPUT = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def process() -> int:
    """`main` for a process that does nothing else, where start and exit are most of the time."""
    # Nothing here multiplies large matrices, and idle BLAS threads spin while NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Registered first, this runs after every other exit handler, and skips unloading modules.
    statuses: list[int] = []
    atexit.register(lambda: statuses and os._exit(statuses[0]))
    statuses.append(main())
    return statuses[0]


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    given = list(sys.argv[1:] if arguments is None else arguments)
    if "_UNCONFUSE_COMPLETE" in os.environ:
        unconfuse.main(given, "unconfuse")
    # Click's own `main` ends with status 1 on a closed pipe, which would read as a failed gate.
    try:
        with speaking_as_command(), unconfuse.make_context("unconfuse", [*given], obj=given) as ctx:
            status = unconfuse.invoke(ctx)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except InputError as error:
        return _fail(error.cause, error.remedy)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.ClickException as error:
        command = (
            error.ctx.command_path if isinstance(error, click.UsageError) and error.ctx else ""
        )
        return _fail(error.format_message(), f"See `{command or 'unconfuse'} --help`.")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except MemoryError:
        return _fail("There is not enough memory.", "For scores, count on a grid with --grid.")
    except OSError as error:
        _discard_output()
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        return _fail(f"Cannot write or read: {error.strerror or error}.", "Check the disk.")
    return int(status or 0)


def _discard_output() -> None:
    """Python flushes once more on leaving, and would print that second failure."""
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(cause: str, remedy: str) -> int:
    lines = [visible(line) for part in (cause, remedy) for line in part.split("\n") if line]
    print("error: " + "\n       ".join(lines), file=sys.stderr)
    return BAD_INPUT
