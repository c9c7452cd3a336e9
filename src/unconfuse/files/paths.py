"""From what a user typed to the files that it names."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath

from unconfuse.errors import InputError, joined, quoted
from unconfuse.files.formats import archives, readers, titles
from unconfuse.files.formats.source import STANDARD_INPUT, unreadable
from unconfuse.output import PathLike

# Tables that keep their old files beside the current ones, by what marks their top folder.
_VERSIONED_TABLES = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "metadata/[v0-9][0-9]*.metadata.json*": "an Iceberg table",
}


def expand(paths: Iterable[PathLike]) -> list[str]:
    """The files of some paths, globs and folders, in order. A file named twice comes once."""
    files: dict[object, str] = {}
    typed = [os.fspath(path) for path in paths]
    for path in typed:
        for name in _matches(path):
            files.setdefault(_identity(name), name)
    if not files:
        raise InputError("No file was given.", "Name a file, a folder or a glob.")
    # Excel keeps a small file such as ~$run.xlsx beside each workbook that is open.
    names = [name for name in files.values() if not os.path.basename(name).startswith("~$")]
    if not names:
        raise InputError(
            f"{next(iter(files.values()))} is the lock file of an open workbook, and has no rows.",
            "Name the workbook itself, without the ~$.",
        )
    _refuse_parts_of_versioned_tables(names, typed)
    return names


def _refuse_parts_of_versioned_tables(names: Sequence[str], typed: Sequence[str]) -> None:
    """One file that is named alone is read. Several may be a glob that the shell has expanded."""
    parts = [name for name in names if name.endswith(".parquet")]
    if len(parts) == 1 and parts[0] in typed:
        return
    for folder in sorted({folder for name in parts for folder in Path(name).resolve().parents}):
        _refuse_versioned_table(str(folder))


def _refuse_versioned_table(folder: str) -> None:
    for marker, kind in _VERSIONED_TABLES.items():
        if glob.glob(marker, root_dir=folder):
            raise InputError(
                f"{folder} is {kind}, whose files may hold rows that were replaced or deleted.",
                "Export its current rows as Parquet, or pass its Spark frame as data= in Python.",
            )


def _identity(name: str) -> object:
    if name == STANDARD_INPUT:
        return name
    try:
        status = os.stat(name)
    except OSError as error:
        raise unreadable(name, error) from None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(name)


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


def walk(folder: str, hidden: tuple[str, ...] = (".",)) -> Iterator[tuple[str, list[str]]]:
    """Each folder within this one, in order, with its files' names. A locked one is an error."""

    def refuse(error: OSError) -> None:
        raise unreadable(error.filename, error)

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(hidden))
        yield parent, sorted(name for name in names if not name.startswith("."))


def _in_folder(folder: str) -> list[str]:
    endings = "|".join(ending for reader in readers() for ending in reader.endings)
    data_file = re.compile(
        rf"[^.~].*\.({endings})(\.({'|'.join(archives.ENDINGS)}))?", re.IGNORECASE | re.DOTALL
    )
    files = []
    for parent, names in walk(folder, hidden=(".", "_")):
        _refuse_versioned_table(parent)
        files += [os.path.join(parent, name) for name in names if data_file.fullmatch(name)]
    if not files:
        raise InputError(
            f"The folder {folder} holds no {joined(titles(), 'or')} file.",
            "Name the files themselves if they have other endings.",
        )
    return files


def partitions(name: str) -> dict[str, str]:
    """The `column=value` folders that a file lies in, as Spark and Hive write them."""
    from urllib.parse import unquote

    pairs = (part.partition("=") for part in PurePath(name).parent.parts)
    return {
        unquote(column): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for column, equals, value in pairs
        if column and equals
    }
