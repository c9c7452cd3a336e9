"""The files of a run that have the same columns, seen as one table.

Columns are chosen once for a stack, so no file decides anything alone.
"""

from collections.abc import Callable, Sequence
from typing import Any

from unconfuse.files.table import SAMPLE_ROWS, FileTable

_FEWEST_SAMPLED = 20


class Stack(FileTable):
    """It has the first file's name and order of columns, and some rows of every file."""

    def __init__(self, tables: Sequence[FileTable]) -> None:
        first = tables[0]
        super().__init__(first.engine, first.name)
        self.names, self.kinds, self.separator = first.names, first.kinds, first.separator
        #: Each file, with the index that it gives to each of the stack's columns.
        self.files = [(table, _indices(first, table)) for table in tables]
        if len(tables) == 1:
            self.sample, self._values = first.sample, first._values
        else:
            share = max(SAMPLE_ROWS // len(tables), _FEWEST_SAMPLED)
            self.sample = [
                [row[at] for at in indices]
                for table, indices in self.files
                for row in table.sample[:share]
            ]
        sampled = sum(len(table.sample) for table in tables)
        self.is_whole = len(self.sample) == sampled and all(table.is_whole for table in tables)

    def ask(
        self, select: Callable[[FileTable, list[int]], str], rest: str = "", *, sifted: bool = True
    ) -> list[tuple[Any, ...]]:
        """The rows of one query on each file. `select` gets the file and its columns' indices."""
        return [
            row
            for table, indices in self.files
            for row in table.query(select(table, indices), rest, sifted=sifted)
        ]


def stacks_of(tables: Sequence[FileTable]) -> list[Stack]:
    """One stack for each set of column names, whatever their case and order."""
    alike: dict[tuple[str, ...], list[FileTable]] = {}
    for table in tables:
        alike.setdefault(tuple(sorted(map(_plain, table.names))), []).append(table)
    return list(map(Stack, alike.values()))


def _plain(name: str) -> str:
    return name.strip().casefold()


def _indices(first: FileTable, table: FileTable) -> list[int]:
    def by_name(names: list[str]) -> list[int]:
        return sorted(range(len(names)), key=lambda at: (_plain(names[at]), names[at]))

    pairs = sorted(zip(by_name(first.names), by_name(table.names), strict=True))
    return [index for _, index in pairs]
