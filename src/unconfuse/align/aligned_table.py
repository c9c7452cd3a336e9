"""Aligned rows that are held in arrays, as a table whose misclassified rows can be written."""

from collections.abc import Iterable, Mapping

import numpy as np

from unconfuse.files.database import Engine
from unconfuse.files.plan import ReadPlan
from unconfuse.files.table import FileTable, column
from unconfuse.tally.arrays import Array, Ints
from unconfuse.tally.labels import NOTHING
from unconfuse.tally.tally import ACTUAL, Key, is_prediction, name_of


class _AlignedTable(FileTable):
    numbering = "source_row"

    def __init__(
        self, engine: Engine, name: str, rows: Ints, columns: Iterable[tuple[str, Key | Array]]
    ) -> None:
        super().__init__(engine, name)
        self._table = f"aligned_{id(self)}"
        arrays, values, joins = {"source_row": rows}, [], []
        for at, (title, given) in enumerate(columns):
            self.names.append(title)
            self.kinds.append("varchar" if isinstance(given, Key) else "double")
            if not isinstance(given, Key):
                arrays[f"a{at}"] = np.ascontiguousarray(given)
                values.append(f"a{at} AS {column(at)}")
                continue
            arrays[f"a{at}"] = given.codes.astype(np.int64)
            texts = [None if one is None or one is NOTHING else str(one) for one in given.labels]
            engine.connection.execute(
                f"CREATE TEMP TABLE {self._table}_{at} AS SELECT unnest($1::VARCHAR[]) AS "
                f"{column(at)}, unnest(range({len(texts)})) AS a{at}",
                [texts],
            )
            values.append(column(at))
            joins.append(f"JOIN {self._table}_{at} USING (a{at})")
        engine.connection.register(self._table, arrays)
        self._sql = f"(SELECT source_row, {', '.join(values)} FROM {self._table} {' '.join(joins)})"

    def scan(self) -> str:
        return self._sql


def plan_of_aligned(
    engine: Engine,
    file: str,
    rows: Ints,
    keys: Mapping[str, Key],
    carried: Mapping[str, Key | Array],
) -> ReadPlan:
    """What `write_mistakes` takes, for aligned rows.

    Args:
        file: What the column `source_file` says.
        rows: What the column `source_row` says of each row.
        keys: The rows' keys before they were summed into a tally.
        carried: More columns by their headings, each a key or an array of numbers.
    """
    sides = {name: key for name, key in keys.items() if name == ACTUAL or is_prediction(name)}
    columns = [*carried.items(), *((name_of(name), key) for name, key in sides.items())]
    table = _AlignedTable(engine, file, rows, columns)
    return ReadPlan(table, {name: len(carried) + at for at, name in enumerate(sides)})
