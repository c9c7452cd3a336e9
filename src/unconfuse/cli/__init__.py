"""The `unconfuse` command: a thin adapter over the library."""

from unconfuse.cli.entry import main as main
from unconfuse.cli.entry import process as process
