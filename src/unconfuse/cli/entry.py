"""Running the command, and turning every way that it can end into an exit status."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

BAD_INPUT = 2
# By convention, a program that a signal has stopped ends with 128 and the signal's number.
_SIGNALLED = 128
_INTERRUPTED = 130
_PIPE_CLOSED = 141
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def process() -> int:
    """`main` for a process that does nothing else, where start and exit are most of the time."""
    signals = _unwind_on_signals()
    # Nothing here multiplies large matrices, and idle BLAS threads spin while NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pictures go only to files. Jupyter passes on a backend that may not be installed here.
    os.environ["MPLBACKEND"] = "agg"
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Registered first, this runs after every other exit handler, and skips unloading modules.
    statuses: list[int] = []
    atexit.register(lambda: statuses and os._exit(statuses[0]))
    try:
        status = main()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except Exception as error:
        # Python's own status would be 1, which reads as a failed gate. An import that a signal
        # has interrupted may end here too.
        if sys.flags.dev_mode:
            raise
        status = _INTERRUPTED if signals else _fail_unexpectedly(error)
    statuses.append(_SIGNALLED + signals[0] if signals else status)
    return statuses[0]


def _unwind_on_signals() -> list[int]:
    """Treat a request to end like Ctrl-C, so that scratch files and drafts are removed.

    The list that is returned gains each signal as it arrives.
    """
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and nohup has asked for it to be ignored.
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    return received


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    # Imported here, so that Ctrl-C while they load is handled like any other.
    import click

    from unconfuse.cli.commands import unconfuse
    from unconfuse.errors import InputError

    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            # The stream was closed, as by `>&-`, so its output is not wanted.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        if hasattr(stream := getattr(sys, name), "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    given = list(sys.argv[1:] if arguments is None else arguments)
    if "_UNCONFUSE_COMPLETE" in os.environ:
        unconfuse.main(given, "unconfuse")
    # Click's own `main` ends with status 1 on a closed pipe, which would read as a failed gate.
    try:
        with unconfuse.make_context("unconfuse", [*given], obj=given) as ctx:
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


def _fail_unexpectedly(error: Exception) -> int:
    return _fail(
        f"Unexpected {type(error).__name__}: {error}",
        "This is a fault in unconfuse or its installation. Set PYTHONDEVMODE=1 to see where.",
    )


def _fail(cause: str, remedy: str) -> int:
    from unconfuse.output import visible

    lines = [visible(line) for part in (cause, remedy) for line in part.split("\n") if line]
    with suppress(OSError):
        print("error: " + "\n       ".join(lines), file=sys.stderr)
    return BAD_INPUT
