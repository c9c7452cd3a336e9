"""From what a user typed to the files that it names."""

import glob
import os
import re
from collections.abc import Iterable, Iterator

from unconfuse.errors import InputError, quoted
from unconfuse.output import PathLike

STANDARD_INPUT = "-"

_DATA_FILE = re.compile(
    r"[^.~].*\.(csv|tsv|jsonl?|ndjson|parquet|pq|xls[xmb]?|ods)(\.(gz|bz2|xz|zst|zip))?",
    re.IGNORECASE | re.DOTALL,
)


def expand(paths: Iterable[PathLike]) -> list[str]:
    """The files of some paths, globs and folders, in order. A file named twice comes once."""
    files: dict[object, str] = {}
    for path in paths:
        for name in _matches(os.fspath(path)):
            files.setdefault(_identity(name), name)
    if not files:
        raise InputError("No file was given.", "Name a file, a folder or a glob.")
    return list(files.values())


def _identity(name: str) -> object:
    if name == STANDARD_INPUT:
        return name
    try:
        status = os.stat(name)
    except OSError as error:
        raise unreadable(name, error) from None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(name)


def unreadable(name: str, error: OSError) -> InputError:
    return InputError(
        f"Cannot read {name}: {error.strerror or error}.", "Check the file and its permissions."
    )


def _matches(typed: str) -> Iterator[str]:
    if typed == STANDARD_INPUT:
        yield typed
        return
    path = typed if os.path.lexists(typed) else os.path.expanduser(typed)
    if os.path.lexists(path):
        found = [path]
    elif re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", path):
        raise InputError(f"{quoted(typed)} is an address, not a file.", "Download it first.")
    else:
        found = [] if "\0" in path else sorted(glob.glob(path, recursive=True))
    if not found:
        what = "No file matches" if re.search(r"[*?]", path) else "There is no file"
        raise InputError(f"{what} {typed!r}.", "Check the name and the folder.")
    for one in found:
        yield from _in_folder(one) if os.path.isdir(one) else [one]


def _in_folder(folder: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise unreadable(error.filename, error)

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        if "_delta_log" in folders:
            raise InputError(
                f"{parent} is a Delta table, whose files may hold rows that were deleted.",
                "Export it as Parquet, or pass its Spark frame as data= in Python.",
            )
        folders[:] = sorted(name for name in folders if not name.startswith((".", "_")))
        files += [
            os.path.join(parent, name) for name in sorted(names) if _DATA_FILE.fullmatch(name)
        ]
    if not files:
        raise InputError(
            f"The folder {folder} holds no CSV, TSV, Parquet, JSON or Excel file.",
            "Name the files themselves if they have other endings.",
        )
    return files


def partitions(name: str) -> dict[str, str]:
    """The `column=value` folders that a file lies in, as Spark and Hive write them."""
    from urllib.parse import unquote

    pairs = (part.partition("=") for part in os.path.dirname(name).split(os.sep))
    return {
        unquote(column): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for column, equals, value in pairs
        if column and equals
    }
