"""Tables that are stored in DuckDB: copies of files, and joins of such copies.

Each file is read once, into a copy. Its ids are checked there, so that a repeated one cannot
multiply rows in the join. What does not fit the memory goes to the scratch folder.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from unconfuse.count.engines.sql_expressions import label_text, literal
from unconfuse.errors import InputError, counted, joined, quoted
from unconfuse.files.options import ReadOptions
from unconfuse.files.stack import Stack
from unconfuse.files.table import SAMPLE_CELLS, SAMPLE_ROWS, FileTable, column

#: Past this many rows a join is long. It is not sorted, and equal rows may be stored once.
_MOST_SORTED = 1_000_000
_MOST_CELLS = 100_000
_SOURCES = ("source_file", "source_row")


class Stored(FileTable):
    """A table in DuckDB's own storage."""

    def __init__(self, like: FileTable, name: str, *, has_sources: bool) -> None:
        super().__init__(like.engine, name)
        self.engine.spill()
        self.relation = self.engine.table_name()
        self.size = 0
        #: Whether SQL has `source_file` and `source_row` beside the table's own columns.
        self.has_sources = has_sources
        #: For each column, the table and the index that it came from.
        self.origins: list[tuple[FileTable, int]] = []

    def scan(self) -> str:
        return self._scan([])

    def _scan(self, more: Sequence[str]) -> str:
        sources = _SOURCES if self.has_sources else ()
        chosen = ", ".join([*map(column, range(len(self.origins))), *sources, *more])
        return f"(SELECT {chosen} FROM {self.relation})"

    def has_decimal_comma(self, at: int) -> bool:
        table, index = self.origins[at]
        return table.has_decimal_comma(index)

    def check_labels(self, at: int) -> None:
        table, index = self.origins[at]
        table.check_labels(index)

    def fetch(self, select: str, rest: str = "") -> list[tuple[Any, ...]]:
        """The result of SQL that may also name `rowid` and the columns that are not shown."""
        return self._run(f"SELECT {select} FROM {self.relation} {rest}")

    def _run(self, sql: str) -> list[tuple[Any, ...]]:
        return self.attempt(partial(self.engine.rows, sql))


class Copy(Stored):
    """The rows of some files with the same columns, one file after another."""

    def __init__(self, stack: Stack, wanted: ReadOptions) -> None:
        names = [table.name for table, _ in stack.files]
        name = joined(names if len(names) < 4 else [*names[:2], f"{len(names) - 2:,} more files"])
        super().__init__(stack, name, has_sources="errors" in wanted.options)
        self.names, self.sample, self.is_whole = stack.names, stack.sample, stack.is_whole
        self.origins = [(stack.files[0][0], at) for at in range(len(self.names))]
        each = [[table.kinds[at] for at in indices] for table, indices in stack.files]
        self.kinds = [
            one[0] if len(set(one)) == 1 else "varchar" for one in zip(*each, strict=True)
        ]
        #: How many rows each file has.
        self.sizes: dict[str, int] = {}
        for table, indices in stack.files:
            self.sizes[table.name] = table.attempt(partial(self._append, table, indices, wanted))
        self.size = sum(self.sizes.values())

    def _append(self, table: FileTable, indices: Sequence[int], wanted: ReadOptions) -> int:
        values = [
            column(at) if table.kinds[at] == kind else table.label(at)
            for at, kind in zip(indices, self.kinds, strict=True)
        ]
        if wanted.label_separator and table.separator:
            # An empty cell is a set of no labels, which a row that the join lacks is not.
            values = [f"coalesce({value}, '')" for value in values]
        chosen = [f"{value} AS {column(at)}" for at, value in enumerate(values)]
        if self.has_sources:
            chosen += [
                f"{literal(table.name)} AS source_file",
                "row_number() OVER () AS source_row",
            ]
        into = f"INSERT INTO {self.relation}" if self.sizes else f"CREATE TABLE {self.relation} AS"
        ((rows,),) = self.engine.rows(f"{into} SELECT {', '.join(chosen)} FROM {table.sql()}")
        return int(rows)


def stored(table: FileTable, wanted: ReadOptions) -> Stored:
    """The table itself if it is stored already, or else its copy."""
    return table if isinstance(table, Stored) else Copy(Stack([table]), wanted)


class JoinSide(NamedTuple):
    """A table to join, and the index of its ids. With none, its rows pair by position."""

    table: Stored
    id: int | None
    #: Whether the ids are known to have no spaces around them, which spares the join trimming them.
    is_tidy: bool = False

    def key(self) -> str:
        """SQL for what pairs the rows. Ids are text, so 007 is not 7."""
        if self.id is None:
            return "rowid"
        if self.is_tidy and self.table.kinds[self.id] == "varchar":
            return column(self.id)
        return f"nullif(trim({self.table.label(self.id)}, ' '), '')"

    @property
    def seems_tidy(self) -> bool:
        """Whether the first ids have no spaces around them."""
        at = self.id
        return at is not None and all(row[at] == row[at].strip() for row in self.table.sample)

    def checked(self, remedy: str) -> "JoinSide":
        """Refuses an id that is missing or repeated. `remedy` adds to the advice for the second."""
        table, key = self.table, self.key()
        if self.id is None:
            return self
        text = table.label(self.id)
        if self._all_differ(f"CASE WHEN {text} >= '!' AND NOT suffix({text}, ' ') THEN {text} END"):
            return self._replace(is_tidy=True)
        if self._all_differ(key):
            return self
        where = f"column {table.titles([self.id])} of {table.name}"
        ((rows, first),) = table.fetch("count(*), min(rowid)", f"WHERE {key} IS NULL")
        if rows:
            raise InputError(
                f"{counted(rows, 'row has', 'rows have')} no id in {where}. "
                f"The first is row {first + 1:,}.",
                "Give every row its id.",
            )
        repeated = table.fetch(
            f"{key}, count(*), count(*) OVER ()",
            "GROUP BY 1 HAVING count(*) > 1 ORDER BY min(rowid) LIMIT 1",
        )
        for value, rows, ids in repeated:
            more = (
                f", and {counted(ids - 1, 'other id is', 'other ids are')} too" if ids > 1 else ""
            )
            raise InputError(
                f"The id {quoted(value)} is repeated in {where}, in {rows:,} rows{more}.",
                f"Keep one row for each id. {remedy}",
            )
        return self

    def _all_differ(self, value: str) -> bool:
        """True only if no value is NULL or repeated. Sorting hashes is quicker than grouping."""
        table = self.table
        # DuckDB's hash of a text alone is often the same for ids such as 16 digits.
        sql = f"SELECT hash(v, '....' || v) AS h FROM (SELECT {value} AS v FROM {table.relation})"
        hashes = table.attempt(lambda: table.engine.connection.execute(sql).fetchnumpy())["h"]
        hashes.sort()
        ((of_null,),) = table.engine.rows("SELECT hash(NULL::VARCHAR, NULL::VARCHAR)")
        return not ((hashes[1:] == hashes[:-1]).any() or (hashes == of_null).any())


class Taken(NamedTuple):
    """A column of a join. It has the value of the first of its sides that has one."""

    name: str
    #: The column's index in each side that has it, by the side's index.
    indices: Mapping[int, int]
    #: SQL over its one side, for a label that is computed and not copied.
    computed: str = ""


class Joined(Stored):
    """The rows of the first side, each beside its match in the others.

    `every_id` also keeps the rows that the first side lacks, and `where` is SQL that keeps only
    some of that side's. `fetch` can also read the `hidden` columns, as h0, h1 and so on, and the
    index of each side's own row, as position0, position1 and so on.
    """

    def __init__(
        self,
        name: str,
        sides: Sequence[JoinSide],
        columns: Sequence[Taken],
        *,
        hidden: Sequence[Taken] = (),
        every_id: bool = False,
        where: str = "true",
    ) -> None:
        first = sides[0].table
        super().__init__(first, name, has_sources=first.has_sources)
        self.sides, self._columns = sides, columns
        self.names = [one.name for one in columns]
        self.kinds = list(map(self._kind, columns))
        firsts = (next(iter(one.indices.items())) for one in columns)
        self.origins = [(sides[side].table, at) for side, at in firsts]
        #: The indices of the columns that hold the id.
        self.ids = [at for at, one in enumerate(columns) if self._is_id(one)]
        aliases = [*map(column, range(len(columns))), *(f"h{at}" for at in range(len(hidden)))]
        is_ordered = sides[0].id is None or self.has_sources
        is_long = first.size > _MOST_SORTED and not is_ordered
        rows = self._sql(dict(zip(aliases, [*columns, *hidden], strict=True)), every_id, where)
        if is_long and not (every_id or self.ids) and self._has_few_cells():
            self._store_cells(rows)
        else:
            order = "" if is_long else f"ORDER BY {', '.join(self._positions)}"
            self._run(f"CREATE TABLE {self.relation} AS {rows} {order}")
            self._count(self.relation, "1")
            self._take_sample(self.relation)
        if is_long:
            self.order = "position0"

    def _has_few_cells(self) -> bool:
        """Whether the samples promise that rows repeat, as they do where all columns are labels."""
        cells = 1
        for number, side in enumerate(self.sides):
            taken = [one.indices[number] for one in self._columns if number in one.indices]
            cells *= len({tuple(row[at] for at in taken) for row in side.table.sample})
        return cells <= _MOST_CELLS

    def _store_cells(self, rows: str) -> None:
        """Stores equal rows once, since storing every row takes half as long again as the join.

        Each keeps the position of its first, and of the other sides only whether they have it.
        """
        cells, values = self.engine.table_name(), ", ".join(map(column, range(len(self.names))))
        others = "".join(f", 0 * {position} AS {position}" for position in self._positions[1:])
        self._run(
            f"CREATE TABLE {cells} AS SELECT {values}, min(position0) AS position0{others}, "
            f"count(*) AS n FROM ({rows}) GROUP BY ALL ORDER BY position0"
        )
        self._run(f"CREATE VIEW {self.relation} AS SELECT *, unnest(range(n)) FROM {cells}")
        self._count(cells, "n")
        copies = f"unnest(range(n * {SAMPLE_ROWS} // {max(min(self.matched), 1)} + 1)) AS copy"
        self._take_sample(f"(SELECT *, {copies} FROM {cells} ORDER BY hash(position0, copy))")

    def _count(self, relation: str, rows: str) -> None:
        sums = [f"coalesce(sum({rows}) FILTER ({one} IS NOT NULL), 0)" for one in self._positions]
        ((self.size, *matched),) = self._run(
            f"SELECT coalesce(sum({rows}), 0), {', '.join(sums)} FROM {relation}"
        )
        #: How many of the rows each side has.
        self.matched: Sequence[int] = matched

    @property
    def _positions(self) -> list[str]:
        return [f"position{n}" for n in range(len(self.sides))]

    def scan(self) -> str:
        return self._scan(self._positions)

    def lacks_row(self, at: int) -> str:
        return " AND ".join(f"position{side} IS NULL" for side in self._columns[at].indices)

    def _kind(self, taken: Taken) -> str:
        kinds = {self.sides[side].table.kinds[at] for side, at in taken.indices.items()}
        return kinds.pop() if len(kinds) == 1 and not taken.computed else "varchar"

    def _is_id(self, taken: Taken) -> bool:
        return any(self.sides[side].id == at for side, at in taken.indices.items())

    def _sql(self, columns: Mapping[str, Taken], every_id: bool, where: str) -> str:
        own = [[f"{side.key()} AS id", "rowid AS position"] for side in self.sides]
        chosen = []
        for alias, taken in columns.items():
            for side, at in taken.indices.items():
                kind = self.sides[side].table.kinds[at]
                value = column(at) if kind == self._kind(taken) else label_text(column(at), kind)
                own[side].append(f"{taken.computed or value} AS {alias}")
            chosen.append(
                f"coalesce({', '.join(f's{n}.{alias}' for n in taken.indices)}) AS {alias}"
            )
        numbers = range(len(self.sides))
        chosen += [f"s{n}.position AS position{n}" for n in numbers]
        for source in _SOURCES if self.has_sources else ():
            # A row is traced to its prediction, and to the truth only where it has none.
            order = numbers if every_id else reversed(numbers)
            chosen.append(f"coalesce({', '.join(f's{n}.{source}' for n in order)}) AS {source}")
            own = [[*values, source] for values in own]
        first, *others = (
            f"(SELECT {', '.join(own[n])} FROM {side.table.relation} WHERE {where}) AS s{n}"
            for n, side in enumerate(self.sides)
        )
        joins = [f"{'FULL' if every_id else 'LEFT'} JOIN {other} USING (id)" for other in others]
        return f"SELECT {', '.join(chosen)} FROM {first} {' '.join(joins)}"

    def _take_sample(self, rows: str) -> None:
        """Rows that every side has come first, since the others show nothing of some columns."""
        most = min(SAMPLE_ROWS, max(SAMPLE_CELLS // len(self.names), 100))
        labels = ", ".join(f"coalesce({self.label(at)}, '')" for at in range(len(self.names)))
        is_matched = " AND ".join(f"{position} IS NOT NULL" for position in self._positions)
        self.is_whole = self.size <= most
        found = self._run(f"SELECT {labels} FROM {rows} WHERE {is_matched} LIMIT {most}")
        if self.is_whole or not found:
            found += self._run(f"SELECT {labels} FROM {rows} WHERE NOT ({is_matched}) LIMIT {most}")
        self.sample = list(map(list, found))

    def location(self, row: int) -> str:
        if self.sides[0].id is None:
            return super().location(row)
        (indices,) = self.fetch(", ".join(self._positions), f"LIMIT 1 OFFSET {row - 1}")
        each = list(zip(self.sides, indices, strict=True))
        side, own = next(pair for pair in each if pair[1] is not None)
        ((value,),) = side.table.fetch(side.key(), f"WHERE rowid = {own}")
        lacking = [side.table.name for side, own in each if own is None]
        which = f", which is not in {joined(lacking, 'or')}" if lacking else ""
        return f"at the id {quoted(value)}{which}"
