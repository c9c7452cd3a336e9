"""One line on a terminal that says what long work is doing, and is erased when it ends.

    with progress("Reading"):
        ...

Steps may nest. The line names the innermost, and counts the seconds since the outermost began.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_UPDATES = 0.2


class _Step(NamedTuple):
    title: str
    percent: Callable[[], float]


_steps: list[_Step] = []
# Held while a step is asked for its percentage, so that it cannot end and close its database then.
_lock = threading.Lock()


def is_shown() -> bool:
    """Whether standard error is a terminal. Logs and pipes get no progress."""
    return bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def progress(title: str, percent: Callable[[], float] = lambda: 0) -> Iterator[None]:
    """Names a step of the work. `percent` says how far it has come, or 0 if that is unknown."""
    if not is_shown():
        yield
        return
    step = _Step(title, percent)
    with _lock:
        is_outermost = not _steps
        _steps.append(step)
    try:
        with _line() if is_outermost else nullcontext():
            yield
    finally:
        with _lock:
            _steps.remove(step)


@contextmanager
def _line() -> Iterator[None]:
    done = threading.Event()
    thread = threading.Thread(target=_draw_until, args=(done,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _draw_until(done: threading.Event) -> None:
    start, width = time.monotonic(), 0
    done.wait(_QUIET_SECONDS)
    # A terminal that has gone away is no reason to stop the work.
    with suppress(OSError):
        while not done.is_set():
            with _lock:
                title, percent = _steps[-1].title, _steps[-1].percent()
            share = f" {percent:.0f}%" if percent > 0 else ""
            text = f"{title}...{share} ({time.monotonic() - start:.0f} s)"
            width = max(width, len(text))
            print(f"\r{text:{width}}", end="", file=sys.stderr, flush=True)
            done.wait(_SECONDS_BETWEEN_UPDATES)
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
