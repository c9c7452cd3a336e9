"""From a path to a table, through the reader that recognises what the file holds."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import duckdb

from unconfuse.errors import InputError, joined, option
from unconfuse.files.database import Engine
from unconfuse.files.formats import archives, readers, titles
from unconfuse.files.formats.source import STANDARD_INPUT, RawFile, unreadable
from unconfuse.files.options import ReadOptions
from unconfuse.files.table import FileTable

MAX_ARCHIVE_DEPTH = 3


def open_table(engine: Engine, path: str, wanted: ReadOptions) -> FileTable:
    """Open a file, a pipe or standard input, in any format that has a reader."""
    with _raw_file(engine, path, wanted) as source:
        return _open(source)


def unpacked(engine: Engine, path: str, wanted: ReadOptions) -> RawFile:
    """A file that holds no table, taken out of any archive."""
    with _raw_file(engine, path, wanted) as source:
        for reader in (archives.ZIP, archives.COMPRESSED):
            if reader.recognises(source) and isinstance(inner := reader.open(source), RawFile):
                source = inner
        source.text_head  # noqa: B018
        return source


@contextmanager
def _raw_file(engine: Engine, path: str, wanted: ReadOptions) -> Iterator[RawFile]:
    name = "standard input" if path == STANDARD_INPUT else path
    try:
        yield RawFile(engine, name, _on_disk(engine, path), wanted)
    except (InputError, MemoryError, ImportError, duckdb.Error):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise unreadable(name, error) from None
        # Each format's library has errors of its own, with no base class in common.
        reason = str(error).split("\n")[0][:200].rstrip(".") or "it ends too soon"
        raise InputError(
            f"Cannot read {name}: {reason}.",
            "The file may be damaged or cut short: export it again.",
        ) from error


def _open(source: RawFile) -> FileTable:
    for _ in range(MAX_ARCHIVE_DEPTH + 1):
        reader = next((reader for reader in readers() if reader.recognises(source)), None)
        if reader is None:
            raise InputError(
                f"{source.name} is not {joined(titles(), 'or')}.",
                f"Save it as one of those, or name its encoding with {option('encoding')}."
                if source.has_ending("csv", "tsv", "txt")
                else "Save it as one of those.",
            )
        opened = reader.open(source)
        if isinstance(opened, FileTable):
            return opened
        source = opened
    raise InputError(
        f"{source.name} is packed more than {MAX_ARCHIVE_DEPTH} times over, the limit.",
        "Unpack it first.",
    )


def _on_disk(engine: Engine, path: str) -> str:
    """The path itself, or a copy of a pipe, which can be read only once."""
    if path == STANDARD_INPUT:
        return engine.scratch_copy(_standard_input())
    if os.path.isfile(path):
        return path
    with open(path, "rb") as pipe:
        return engine.scratch_copy(pipe)


def _standard_input() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("'-' reads standard input, but nothing is piped in.", "Name a file.")
    return getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode())
