"""Noticing two stray quotes that pair up, so that CSV's rules make one row of several."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from unconfuse.count.engines.sql import literal, one_of
from unconfuse.read.table import Table, column
from unconfuse.tally.spelling import number_in


class RowShape(NamedTuple):
    """What a line must look like to be taken for a row of its own."""

    separator: str
    width: int
    #: The index of the actual labels, and those that the first rows hold.
    at: int
    labels: Collection[str]

    @property
    def _is_numbered(self) -> bool:
        return all(label.isdigit() for label in self.labels)

    def joined_lines(self, cells: Sequence[str]) -> int:
        """How many rows stray quotes have joined in a record; 0 if it is a single row."""
        record = self.separator.join(cells)
        if "\n" not in record:
            return 0
        lines = [line.split(self.separator) for line in record.split("\n")]
        if any(len(line) != self.width for line in lines):
            return 0
        labels = [line[self.at].strip() for line in lines]
        known = sum(one in self.labels or (self._is_numbered and one.isdigit()) for one in labels)
        return len(lines) if known > 1 else 0

    def check_sql(self, table: Table) -> str:
        """An SQL condition that fails the query where `joined_lines` should have a look."""
        tests = [self._suspect(at) for at in range(self.width) if self._may_be_prose(table, at)]
        return f"CASE {' '.join(tests)} ELSE true END" if tests else "true"

    def _may_be_prose(self, table: Table, at: int) -> bool:
        values = table.values(at)
        return not values or any(
            one not in self.labels and number_in(one) is None for one in values
        )

    def _suspect(self, at: int) -> str:
        """Reads this one column alone, by padding its text to whole lines."""
        separator = literal(self.separator)
        before, after = (f"repeat({separator}, {count})" for count in (at, self.width - at - 1))
        padded = f"{before} || {column(at)} || {after}"
        lines = f"[string_split(line, {separator}) FOR line IN string_split({padded}, chr(10))]"
        label = f"trim(cells[{self.at + 1}], ' ' || chr(13))"
        known = f"{label} ~ '[0-9]+'" if self._is_numbered else one_of(label, self.labels)
        return (
            f"WHEN contains({column(at)}, chr(10)) "
            f"AND list_bool_and([len(cells) = {self.width} FOR cells IN {lines}]) "
            f"AND list_bool_or([{known} FOR cells IN {lines}]) THEN error('stray quotes')"
        )
