"""What standard output can show."""

import os
import shutil
import sys


def terminal_width() -> int:
    """80 in a pipe or a file, so that saved output is the same everywhere."""
    # Unlike os, shutil allows for a terminal with no size, such as NUL on Windows.
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else 80
    return min(max(columns, 40), 160)


def has_colour() -> bool:
    return (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )
