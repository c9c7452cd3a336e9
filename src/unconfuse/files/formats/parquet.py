"""Parquet files, whose columns keep their types and may be nested."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from unconfuse.count.engines.sql_expressions import identifier, literal
from unconfuse.files.formats.field_paths import (
    MAX_NESTING,
    FieldPath,
    named_paths,
    steps,
)
from unconfuse.files.formats.records import NestedField, NestedTable, each_score, lists_of_scores
from unconfuse.files.formats.source import RawFile, Reader

#: The names of a Parquet file's fields, each with those of the fields inside it.
_NameTree = list[tuple[str, "_NameTree"]]


class Parquet(NestedTable):
    """A Parquet file, whose columns keep their types."""

    def __init__(self, source: RawFile) -> None:
        engine = source.engine
        super().__init__(engine, source.name)
        self._file = engine.file_literal(source.path)
        relation = self.attempt(lambda: engine.connection.sql(f"FROM {self._rows_sql()}"))
        # DuckDB renames `y` if there is a `Y`, so users' names are taken from the file's schema.
        schema = f"SELECT name, num_children FROM parquet_schema({self._file})"
        ((_, names),) = _name_tree(iter(self.attempt(lambda: engine.rows(schema))), 1)
        columns = zip(relation.columns, relation.types, strict=True)
        fields = list(_fields((), "", columns, names))
        known = {path for path, _, _ in fields}
        named = [
            path for path in map(steps, named_paths(source.wanted)) if path and path not in known
        ]
        fields += [
            inner for path in named for field in fields if (inner := self._inside(field, path))
        ]
        for field in lists_of_scores(fields, source.wanted, self._has_fractions):
            sizes = f"SELECT len({field[1]}) AS size FROM {self._rows_sql()} WHERE size > 0 LIMIT 1"
            for (size,) in self.attempt(partial(engine.rows, sizes)):
                fields += each_score(field, size, self._type_of(f"({field[1]})[1]").id, self.name)
        self._select(fields)
        self.take_sample()

    def _inside(self, field: NestedField, path: FieldPath) -> NestedField | None:
        """The field at a path that leads into a list or a struct, if the file has one."""
        start, sql, _ = field
        if path[: len(start)] != start:
            return None
        kind = self._type_of(sql)
        for step in path[len(start) :]:
            if isinstance(step, int) and kind.id in ("list", "array"):
                sql = f"({sql})[{step + 1 if step >= 0 else step}]"
            elif kind.id == "struct" and step in dict(kind.children):
                sql = f"({sql})[{literal(str(step))}]"
            else:
                return None
            kind = self._type_of(sql)
        return path, sql, kind.id

    def _has_fractions(self, field: NestedField) -> bool:
        return self._type_of(f"({field[1]})[1]").id in ("float", "double", "decimal")

    def _type_of(self, sql: str) -> Any:
        return self.engine.connection.sql(f"SELECT {sql} FROM {self._rows_sql()}").types[0]

    def _rows_sql(self) -> str:
        return f"read_parquet({self._file}, hive_partitioning = false)"


def _name_tree(schema: Iterator[tuple[Any, ...]], count: int) -> _NameTree:
    """The next `count` fields of a schema, which lists each field just before its children."""
    return [(name, _name_tree(schema, children or 0)) for name, children in islice(schema, count)]


def _fields(
    parent: FieldPath, parent_sql: str, children: Any, names: _NameTree
) -> Iterator[NestedField]:
    for (alias, kind), (name, inner_names) in zip(children, names, strict=True):
        path = (*parent, name)
        sql = f"{parent_sql}[{literal(alias)}]" if parent else identifier(alias)
        if kind.id == "struct" and len(path) < MAX_NESTING and not _is_spark_vector(kind):
            yield from _fields(path, sql, kind.children, inner_names)
        else:
            yield path, sql, kind.id


def _is_spark_vector(kind: Any) -> bool:
    return [name for name, _ in kind.children] == ["type", "size", "indices", "values"]


PARQUET = Reader("Parquet", ("parquet", "pq"), lambda file: file.head.startswith(b"PAR1"), Parquet)
