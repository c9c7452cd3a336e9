"""Formats whose records name their fields: Parquet, JSON Lines and a JSON array."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import duckdb

from unconfuse.counting.sql import identifier, label_text, literal
from unconfuse.errors import InputError
from unconfuse.files.engine import Engine
from unconfuse.files.table import MAX_COLUMNS, MAX_LINE, SAMPLE_ROWS, Table, column, not_utf8

MAX_NESTING = 4

_SAMPLE_CELLS = 100_000
_Path = tuple[str, ...]


class _Records(Table):
    """A nested field is a column with a dotted name, such as `result.label`."""

    def _select(self, source: str, fields: Sequence[tuple[_Path, str, str]]) -> None:
        """Takes each field's path, its SQL and its kind."""
        if len(fields) > MAX_COLUMNS:
            raise InputError(
                f"{self.name} has more than {MAX_COLUMNS:,} columns, the limit for a file.",
                "Keep only the columns that are judged, with a record for each case.",
            )
        self.names = [".".join(path) for path, _, _ in fields]
        self.kinds = [kind for _, _, kind in fields]
        chosen = ", ".join(f"{sql} AS {column(at)}" for at, (_, sql, _) in enumerate(fields))
        self._scan = f"(SELECT {chosen} FROM {source})"

    def scan(self) -> str:
        return self._scan


class Parquet(_Records):
    def __init__(self, engine: Engine, name: str, path: str) -> None:
        super().__init__(engine, name)
        source = f"read_parquet({engine.file_literal(path)}, hive_partitioning = false)"
        relation = self.attempt(lambda: engine.connection.sql(f"FROM {source}"))
        self._select(source, list(_fields((), zip(relation.columns, relation.types, strict=True))))
        most = max(min(SAMPLE_ROWS, _SAMPLE_CELLS // len(self.names)), 20)
        # Only a glimpse is taken of a long value, such as an image or an embedding.
        shown = ", ".join(
            "NULL"
            if kind in ("list", "array", "map", "struct")
            else f"left({label_text(column(at), kind)}, 200)"
            for at, kind in enumerate(self.kinds)
        )
        rows = self.attempt(
            lambda: engine.rows(f"SELECT {shown} FROM {self.scan()} LIMIT {most + 1}")
        )
        self.sample = [[cell or "" for cell in row] for row in rows[:most]]
        self.is_whole = len(rows) <= most


def _fields(parent: _Path, children: Any) -> Iterator[tuple[_Path, str, str]]:
    for name, kind in children:
        path = (*parent, name)
        if kind.id == "struct" and len(path) < MAX_NESTING and not _is_spark_vector(kind):
            yield from _fields(path, kind.children)
        else:
            inner = "".join(f"[{literal(part)}]" for part in path[1:])
            yield path, identifier(path[0]) + inner, kind.id


def _is_spark_vector(kind: Any) -> bool:
    return [name for name, _ in kind.children] == ["type", "size", "indices", "values"]


class Json(_Records):
    """Every value is read as the text that the file has, so that no type is guessed."""

    def __init__(self, engine: Engine, name: str, path: str, head: bytes) -> None:
        super().__init__(engine, name)
        by_line = re.match(rb"\{[^\r\n]*\}[ \t]*\r?\n", head)
        layout = "array" if head.startswith(b"[") else "unstructured"
        options = (
            f"{engine.file_literal(path)}, compression = 'uncompressed', "
            f"format = '{'newline_delimited' if by_line else layout}', "
            f"hive_partitioning = false, maximum_object_size = {2 * MAX_LINE}"
        )
        records = self._first_records(options)
        flat = [dict(_flattened((), record)) for record in records]
        if len(records) == 1 and {"schema", "checksum", "tallies"} <= records[0].keys():
            raise InputError(
                f"{name} is a saved result, which is read only from a plain file.",
                "Unpack it, and pass its path.",
            )
        is_lines = re.search(r"\.(jsonl|ndjson)\b", name, re.IGNORECASE)
        if len(flat) == 1 and layout != "array" and not is_lines and _holds_columns(records[0]):
            raise InputError(
                f"{name} is one JSON object with lists or objects in it, not a record a case.",
                "Save it as JSON Lines or as an array of records: in pandas, orient='records'.",
            )
        paths = _readable({path: None for record in flat for path in record})
        if not paths:
            return
        lists = {path for record in flat for path in record if isinstance(record[path], list)}
        types = {path[0]: "JSON" if len(path) > 1 else "VARCHAR" for path in paths}
        types |= {path[0]: "VARCHAR[]" for path in paths if path in lists and len(path) == 1}
        columns = ", ".join(f"{identifier(key)}: '{kind}'" for key, kind in types.items())
        self._select(
            f"read_json({options}, records = true, columns = {{{columns}}})",
            [
                (path, _extracted(path, path in lists), "list" if path in lists else "varchar")
                for path in paths
            ],
        )
        self.sample = [[_text(record.get(path)) for path in paths] for record in flat]

    def _first_records(self, options: str) -> list[dict[str, Any]]:
        def fetch() -> list[str]:
            cursor = self.engine.connection.execute(
                f"SELECT json FROM read_json_objects({options}) LIMIT {SAMPLE_ROWS + 1}"
            )
            texts, size = [], 0
            while size <= MAX_LINE and (row := cursor.fetchone()):
                texts.append(row[0] or "null")
                size += len(texts[-1])
            self.is_whole = size <= MAX_LINE and len(texts) <= SAMPLE_ROWS
            return texts

        records = []
        for number, text in enumerate(self.attempt(fetch), 1):
            try:
                records.append(json.loads(text, parse_int=str, parse_float=str, parse_constant=str))
            except (ValueError, RecursionError):
                records.append(None)
            if not isinstance(records[-1], dict):
                raise InputError(
                    f"Record {number:,} of {self.name} is not a well-formed JSON object.",
                    'Each record needs named fields, as in {"actual": "cat", "predicted": "dog"}.',
                )
        return records

    def place(self, row: int) -> str:
        return f"in record {row:,} of {self.name}"

    def recover(self, error: duckdb.Error) -> None:
        if "maximum_object_size" in str(error):
            raise InputError(
                f"A record of {self.name} is longer than {2 * MAX_LINE >> 20} MB, the limit.",
                "Save the file with one record for each case, and leave long fields out.",
            ) from None
        if "Expected ARRAY" in str(error):
            raise InputError(
                f"A field of {self.name} holds a list in some records and one value in others.",
                "Write a lone label as a list too, as in [2].",
            ) from None
        if re.search("utf-?8", str(error), re.IGNORECASE):
            raise not_utf8(self.name) from None
        super().recover(error)


def _flattened(parent: _Path, record: dict[str, Any]) -> Iterator[tuple[_Path, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(parent) + 1 < MAX_NESTING:
            yield from _flattened((*parent, key), value)
        else:
            yield (*parent, key), value


def _readable(paths: dict[_Path, None]) -> list[_Path]:
    """The fields that DuckDB can name, without the objects that hold others."""
    holders = {path[:depth] for path in paths for depth in range(1, len(path))}
    spellings: dict[str, str] = {}
    return [
        path
        for path in paths
        if path not in holders
        and all(key and key.isprintable() for key in path)
        and spellings.setdefault(path[0].lower(), path[0]) == path[0]
    ]


def _holds_columns(record: dict[str, Any]) -> bool:
    nested = [value for value in record.values() if isinstance(value, list | dict)]
    return len(nested) > 1 or len(nested) == len(record) > 0


def _extracted(path: _Path, is_list: bool) -> str:
    if len(path) == 1:
        return identifier(path[0])
    pointer = literal("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path[1:]))
    if is_list:
        return f"json_extract({identifier(path[0])}, {pointer})::VARCHAR[]"
    return f"json_extract_string({identifier(path[0])}, {pointer})"


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else ""
