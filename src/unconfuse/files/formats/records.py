"""JSON Lines and JSON arrays of records, and what Parquet's records share with them."""

import codecs
import json
import mmap
import re
import shutil
from collections.abc import Callable, Sequence
from typing import Any, Literal

import duckdb

from unconfuse.count.engines.sql_expressions import identifier, literal
from unconfuse.count.written_numbers import as_float
from unconfuse.errors import InputError, quoted
from unconfuse.files import headings
from unconfuse.files.database import Result
from unconfuse.files.formats.field_paths import (
    FieldPath,
    dotted,
    flattened,
    named_paths,
    steps,
    value_at,
)
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.options import ReadOptions
from unconfuse.files.table import (
    MAX_LINE,
    SAMPLE_ROWS,
    FileTable,
    column,
    not_utf8,
    refuse_too_wide,
)
from unconfuse.tally.tally import ACTUAL, Tally, is_prediction

_JSON_START = re.compile(rb'\{\s*["}]|\[\s*[\[{\]]')
# An escaped backslash or a whole pair of surrogates is skipped; half a pair is the group.
_LONE_SURROGATE = re.compile(
    rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))"
)

_RAGGED = "lists of scores differ"
_LATER_RECORDS = 100

#: A field's path, its SQL and its kind.
NestedField = tuple[FieldPath, str, str]


class NestedTable(FileTable):
    """A nested field is a column with a dotted name, such as `result.label`."""

    def _rows_sql(self) -> str:
        """SQL for the records, with their fields as the file has them."""
        raise NotImplementedError

    def _select(self, fields: Sequence[NestedField]) -> None:
        refuse_too_wide(self.name, len(fields))
        self.names = [dotted(path) for path, _, _ in fields]
        self.kinds = [kind for _, _, kind in fields]
        self._columns = ", ".join(f"{sql} AS {column(at)}" for at, (_, sql, _) in enumerate(fields))

    def scan(self) -> str:
        return f"(SELECT {self._columns} FROM {self._rows_sql()})"

    def recover(self, error: duckdb.Error) -> None:
        if _RAGGED in str(error):
            raise InputError(
                f"The lists of scores in {self.name} differ in their length.",
                "Give every case a score for each class.",
            ) from None
        super().recover(error)


def lists_of_scores(
    fields: Sequence[NestedField], wanted: ReadOptions, has_fractions: Callable[[NestedField], bool]
) -> list[NestedField]:
    """The lists that the user names as class scores, or that are all that the model has said."""
    names = {field: dotted(field[0]) for field in fields}
    lists = [field for field in fields if field[2] in ("list", "array")]
    if wanted.class_scores:
        return [
            one
            for one in lists
            if any(headings.matches(name, [names[one]]) for name in wanted.class_scores)
        ]
    if any(headings.actual_rank(names[one]) == 2 or names[one] == wanted.actual for one in lists):
        # These are sets of labels.
        return []
    said = [one for one in fields if headings.predicted_rank(names[one]) == 2]
    scores = [
        one
        for one in lists
        if headings.is_score(names[one]) or (one in said and has_fractions(one))
    ]
    is_named = wanted.predicted or wanted.scores or wanted.lower_is_positive
    has_answer = is_named or not set(said) <= set(scores)
    return [] if has_answer and wanted.class_scores is None else scores


def each_score(field: NestedField, size: int, kind: str, name: str) -> list[NestedField]:
    """A field for each index in a list. A longer or a shorter list fails the query."""
    refuse_too_wide(name, size)
    path, sql, _ = field
    scores = [f"({sql})[{at + 1}]" for at in range(size)]
    scores[:1] = [
        f"CASE WHEN len({sql}) NOT IN (0, {size}) THEN error('{_RAGGED}') ELSE {one} END"
        for one in scores[:1]
    ]
    return [((*path, at), one, kind) for at, one in enumerate(scores)]


class JsonTable(NestedTable):
    """Every value is read as the text that the file has, so that no type is guessed."""

    def __init__(self, source: RawFile) -> None:
        super().__init__(source.engine, source.name)
        name, head = source.name, source.text_head
        self._is_repaired = False
        #: By name, the fields that hold one value in the first records.
        self._paths: dict[str, FieldPath] = {}
        by_line = re.match(rb"\{[^\r\n]*\}[ \t]*\r?\n", head)
        layout = "array" if head.startswith(b"[") else "unstructured"
        self._path = _without_byte_order_mark(source)
        self._options = (
            f"compression = 'uncompressed', format = '{'newline_delimited' if by_line else layout}'"
            f", hive_partitioning = false, maximum_object_size = {2 * MAX_LINE}"
        )
        records = self._first_records()
        if len(records) == 1 and {"schema", "checksum", "tallies"} <= records[0].keys():
            raise InputError(
                f"{name} is a saved result, which is read only from a plain file.",
                "Unpack it, and pass its path.",
            )
        records += self._later_records(records, source.wanted)
        flat = [dict(flattened((), record)) for record in records]
        paths = _readable({path: None for record in flat for path in record})
        known = set(map(dotted, paths))
        for path in (steps(one) for one in named_paths(source.wanted) if one not in known):
            if path and any(value_at(record, path) is not None for record in records):
                paths.append(path)
                for fields, record in zip(flat, records, strict=True):
                    fields[path] = value_at(record, path)
        if not paths:
            return
        lists = {path for record in flat for path in record if isinstance(record[path], list)}
        types = {str(path[0]): "VARCHAR[]" if path in lists else "VARCHAR" for path in paths}
        types |= {str(path[0]): "JSON" for path in paths if len(path) > 1}
        columns = ", ".join(f"{identifier(key)}: '{kind}'" for key, kind in types.items())
        self._layout = f"records = true, columns = {{{columns}}}"
        root: FieldPath = ()
        if len(set(map(str.lower, types))) < len(types):
            # DuckDB cannot have the columns `Y` and `y`, so each record is read as one value.
            self._layout, root = "records = false, columns = {record: 'JSON'}", ("record",)
        selected: list[NestedField] = []
        for path in paths:
            is_plain = not root and types[str(path[0])] != "JSON"
            sql = (
                identifier(str(path[0]))
                if is_plain
                else _extracted(root + path, "list" if path in lists else "text")
            )
            selected.append((path, sql, "list" if path in lists else "varchar"))
        self.sample = [[_text(record.get(path)) for path in paths] for record in flat]

        def has_fractions(field: NestedField) -> bool:
            lists = (value for one in flat if isinstance(value := one.get(field[0]), list))
            return any((as_float(_text(item)) or 0) % 1 > 0 for value in lists for item in value)

        for field in lists_of_scores(selected, source.wanted, has_fractions):
            values = [value if isinstance(value := one.get(field[0]), list) else [] for one in flat]
            size = max(map(len, values))
            selected += each_score(field, size, "varchar", name)
            for row, scores in zip(self.sample, values, strict=True):
                row += [*map(_text, scores), *[""] * (size - len(scores))]
        self._select(selected)
        self._paths = {dotted(path): path for path in paths if path not in lists}

    def _file_arguments(self) -> str:
        return f"{self.engine.file_literal(self._path)}, {self._options}"

    def _rows_sql(self) -> str:
        return f"read_json({self._file_arguments()}, {self._layout})"

    def _first_records(self) -> list[dict[str, Any]]:
        def fetch() -> list[str]:
            cursor = self.engine.connection.execute(
                f"SELECT json FROM read_json_objects({self._file_arguments()}) "
                f"LIMIT {SAMPLE_ROWS + 1}"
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
                records.append(parsed(text))
            except (ValueError, RecursionError):
                raise self.malformed(self.name, f", in record {number:,}") from None
            if not isinstance(records[-1], dict):
                raise InputError(
                    f"Record {number:,} of {self.name} is not a JSON object.",
                    'Each record needs named fields, as in {"actual": "cat", "predicted": "dog"}.',
                )
        return records

    def _later_records(self, first: list[dict[str, Any]], wanted: ReadOptions) -> list[Any]:
        """Some that have the fields which the user names, where the first records lack those."""
        known = {headings.folded(dotted(path)) for one in first for path, _ in flattened((), one)}
        names = (name for name in wanted.judged_columns() if headings.folded(name) not in known)
        lacking = [
            f"{_extracted(('json', *path), 'text')} IS NOT NULL"
            for path in filter(None, map(steps, () if self.is_whole else names))
            if all(value_at(record, path) is None for record in first)
        ]
        return [parsed(text) for (text,) in self._objects(" OR ".join(lacking))] if lacking else []

    def _objects(self, where: str) -> list[tuple[Any, ...]]:
        """The first records, as text in the column `json`, of which an SQL condition holds."""
        sql = f"FROM read_json_objects({{}}) WHERE {{}} LIMIT {_LATER_RECORDS}"
        return super().attempt(lambda: self.engine.rows(sql.format(self._file_arguments(), where)))

    def attempt(self, work: Callable[[], Result]) -> Result:
        result = super().attempt(work)
        if isinstance(result, Tally):
            self._refuse_nested_labels(result)
        return result

    def _refuse_nested_labels(self, tally: Tally) -> None:
        """DuckDB gives a later list or object as text, which is cheapest to notice once counted."""
        for part, name in tally.origin.columns:
            if name not in self._paths or not (part == ACTUAL or is_prediction(part)):
                continue
            kind = f"json_type({_extracted(('json', *self._paths[name]), 'json')})"
            is_suspect = any(str(one).startswith(("[", "{")) for one in tally.keys[part].labels)
            if is_suspect and self._objects(f"{kind} IN ('ARRAY', 'OBJECT')"):
                raise InputError(
                    f"The field {quoted(name)} of {self.name} holds one value in some records, "
                    "and a list or an object in others.",
                    "Write it the same way in all.",
                )

    def location(self, row: int) -> str:
        return f"in record {row:,} of {self.name}"

    def recover(self, error: duckdb.Error) -> None:
        if "surrogate" in str(error) and not self._is_repaired:
            self._copy_without_lone_surrogates()
            return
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
        # DuckDB's number may be one too high.
        if found := re.search(r"Malformed JSON.* in (line|record)\S* (\d+): ([^.\n]+)", str(error)):
            raise self.malformed(
                self.name, f", near {found[1]} {int(found[2]):,}: {found[3]}"
            ) from None
        super().recover(error)

    @staticmethod
    def malformed(name: str, detail: str) -> InputError:
        """The error for a file that is not JSON after all."""
        return InputError(
            f"{name} is not well-formed JSON{detail}.",
            "Remove any comment, trailing comma or text around the records. "
            "If the file was cut short, export it again.",
        )

    def _copy_without_lone_surrogates(self) -> None:
        """Text cut inside an emoji has half a pair, which JSON allows and DuckDB does not.

        The copy spells its escape out, so that different texts stay different.
        """
        copy = self.engine.scratch_file()
        with (
            open(self._path, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
            open(copy, "wb") as target,
        ):
            lone = [found.start() for found in _LONE_SURROGATE.finditer(text) if found[1]]
            for start in lone:
                while block := file.read(min(start - file.tell(), 1 << 20)):
                    target.write(block)
                target.write(b"\\")
            shutil.copyfileobj(file, target)
        self._path, self._is_repaired = copy, True


def _without_byte_order_mark(source: RawFile) -> str:
    with open(source.text_path, "rb") as file:
        is_marked = file.read(3) == codecs.BOM_UTF8
        return source.engine.scratch_copy(file) if is_marked else source.text_path


def parsed(text: str, make_object: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    """A JSON value, with each number as the text that spells it."""
    return json.loads(
        text, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=make_object
    )


def _readable(paths: dict[FieldPath, None]) -> list[FieldPath]:
    """The fields that DuckDB can name, without the objects that hold others."""
    holders = {path[:at] for path in paths for at in range(1, len(path)) if path[at] != 0}
    return [
        path
        for path in paths
        if path not in holders and all(str(key) and str(key).isprintable() for key in path)
    ]


def _extracted(path: FieldPath, form: Literal["text", "list", "json"]) -> str:
    """SQL for a value inside a column of JSON."""
    sql, pointer = identifier(str(path[0])), ""
    for step in path[1:]:
        if isinstance(step, int) and step < 0:
            # A pointer cannot count from the end.
            sql = f"json_extract({sql}, {literal(pointer)})" if pointer else sql
            sql, pointer = f"json_extract({sql}, '$[#{step}]')", ""
        else:
            pointer += "/" + str(step).replace("~", "~0").replace("/", "~1")
    function = "json_extract_string" if form == "text" else "json_extract"
    value = f"{function}({sql}, {literal(pointer or '$')})"
    return f"{value}::VARCHAR[]" if form == "list" else value


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else ""


def _is_json(source: RawFile) -> bool:
    head = source.text_head
    is_named = source.has_ending(*JSON.endings)
    return source.is_text and (bool(_JSON_START.match(head)) or (is_named and b'":' in head))


JSON: Reader = Reader("JSON", ("json", "jsonl", "ndjson"), _is_json, JsonTable)
