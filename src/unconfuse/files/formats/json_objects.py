"""JSON with one object at the top, which holds its table somewhere inside.

The table may be columns of arrays, pandas' columns or rows by their ids, a list of records, or a
matrix. Each such table in the object is a candidate, and the names of its fields choose among them.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from unconfuse.count.tables.headings import axes, outcome
from unconfuse.count.written_numbers import as_float, is_number
from unconfuse.errors import InputError, listed, option, option_name, quoted
from unconfuse.files import headings
from unconfuse.files.formats.field_paths import MAX_NESTING, FieldPath, dotted, flattened
from unconfuse.files.formats.label_lists import unnamed_column
from unconfuse.files.formats.named_arrays import (
    case_columns,
    classes_beside,
    holds_cases,
    square_table,
)
from unconfuse.files.formats.records import JSON, JsonTable, parsed
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.options import to_type_one_of
from unconfuse.files.table import MAX_LINE, SAMPLE_ROWS, FileTable, refuse_too_wide

#: The object is held in memory, at about ten times its size.
MAX_OBJECT = 256 << 20
#: The path of the object itself.
TOP = "."

_MOST_OFFERED = 4
_MOST_SEARCHED = 200
_JsonObject = dict[str, Any]
_Lists = dict[str, list[Any]]


class _Candidate(NamedTuple):
    """A part of the object that can be read as a table."""

    path: str
    #: 2 if it names both judged columns, or is named as a confusion matrix; less if it says less.
    evidence: float
    open: Callable[[], FileTable]
    #: How many cases it holds.
    size: float = 0
    is_matrix: bool = False


def _recognises(source: RawFile) -> bool:
    head = source.text_head
    if not head.startswith(b"{") or source.has_ending("jsonl", "ndjson"):
        return False
    return JSON.recognises(source) and not re.match(rb"\{[^\r\n]*\}[ \t]*\r?\n\s*\{", head)


def _lone_object(source: RawFile) -> _JsonObject | None:
    """The object, or None if the file holds several, or is not well formed."""
    if os.path.getsize(source.text_path) > 2 * MAX_LINE:
        with open(source.text_path, encoding="utf-8-sig", errors="replace") as file:
            start = file.read(2 * MAX_LINE).lstrip()
        with suppress(ValueError, RecursionError):
            if start[json.JSONDecoder().raw_decode(start)[1] :].strip():
                return None
    if os.path.getsize(source.text_path) > MAX_OBJECT:
        raise InputError(
            f"{source.name} is one JSON object of more than {MAX_OBJECT >> 20} MB, the limit.",
            "Save it as JSON Lines, with a record for each case.",
        )
    try:
        found: _JsonObject = parsed(source.text(), partial(_without_repeats, source.name))
    except RecursionError:
        raise InputError(
            f"{source.name} is nested too deeply to be read.",
            "Save it as JSON Lines, with a flat record for each case.",
        ) from None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        raise JsonTable.malformed(source.name, f", in line {error.lineno:,}: {error.msg}") from None
    return found


def _without_repeats(name: str, pairs: list[tuple[str, Any]]) -> _JsonObject:
    """An object. A key that came twice, such as an id, would otherwise lose a value."""
    found = dict(pairs)
    if len(found) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(
            f"An object in {name} has the key {quoted(key)} more than once.",
            "Keep one, or save the cases as a list of records.",
        )
    return found


def _open(source: RawFile) -> FileTable:
    top = _lone_object(source)
    if top is None or {"schema", "checksum", "tallies"} <= top.keys():
        return JsonTable(source)
    locations = list(_locations((), top, source, {}))
    if not locations:
        return _of_plain_values(top, source)
    location = _chosen(locations, source)
    table = location.open()
    if location.path != TOP:
        table.notes += (f"Read what {source.name} holds under {quoted(location.path)}.",)
    return table


def _chosen(locations: Sequence[_Candidate], source: RawFile) -> _Candidate:
    asked = source.wanted.options.get("records")
    ranked = sorted(locations, key=lambda location: (-location.evidence, location.path == TOP))
    if named := [
        location for location in ranked if asked and location.path == (asked.strip("$.") or TOP)
    ]:
        return named[0]
    best = [location for location in ranked if location.evidence == ranked[0].evidence]
    # Cases say more than the matrix that was made from them.
    sizes = {location.size for location in best if not location.is_matrix}
    best = [location for location in best if not (location.is_matrix and location.size in sizes)]
    paths = list(dict.fromkeys(location.path for location in best))
    # With a file of truth, the path may be meant for the other file.
    if len(paths) == 1 and (not asked or "truth" in source.wanted.options):
        return best[0]
    offers = [{"records": path} for path in paths[:_MOST_OFFERED]]
    if asked:
        raise InputError(
            f"{source.name} holds no table under {quoted(asked)}, but under {listed(paths)}.",
            f"Pass {option('records', paths[0])} instead.",
        )
    raise InputError(
        f"{source.name} holds several tables, under {listed(paths, 12)}.",
        f"Name one with {option_name('records')}" + to_type_one_of(source.wanted, offers),
    )


def _of_plain_values(top: _JsonObject, source: RawFile) -> FileTable:
    """An object with no table in it is one record, or gives each id its label."""
    is_joined = source.wanted.options.get("truth") or source.wanted.options.get("on")
    if not (is_joined and top) or _evidence(list(top), source) == 2:
        return JsonTable(source)
    name = unnamed_column([str(value or "") for value in islice(top.values(), SAMPLE_ROWS)])
    return _records(source, [{_id_name(source): key, name: value} for key, value in top.items()])


def _locations(path: FieldPath, value: Any, source: RawFile, above: _Lists) -> Iterator[_Candidate]:
    """Every table in a value. `above` are the lists of the objects round it."""
    if isinstance(value, list) and any(isinstance(one, dict) for one in value[:_MOST_SEARCHED]):
        evidence = _evidence(_usual_fields(value), source)
        yield _Candidate(dotted(path), evidence, partial(_records, source, value), len(value))
        # A list of a few runs or folds may hold a table in each.
        if evidence < 2 and len(value) <= _MOST_SEARCHED and len(path) < MAX_NESTING:
            for at, item in enumerate(value):
                inside = _locations((*path, at), item, source, above)
                yield from (location for location in inside if location.evidence == 2)
    elif isinstance(value, dict):
        lists = {
            key: one
            for key, one in value.items()
            if isinstance(one, list) and one and not isinstance(one[0], dict)
        }
        own = [*_of_lists(path, value, lists, source, above), *_of_fields(path, value, source)]
        yield from own
        if len(path) < MAX_NESTING and not (own and len(value) > _MOST_SEARCHED):
            around = lists | above
            for key, inner in value.items():
                yield from _locations((*path, key), inner, source, around)


def _of_lists(
    path: FieldPath, value: _JsonObject, lists: _Lists, source: RawFile, above: _Lists
) -> Iterator[_Candidate]:
    """The tables that an object's lists make: its matrices, and its columns."""
    name = dotted(path) or TOP
    if _is_list_of(str, lists.get("columns")) and _is_list_of(list, lists.get("data")):
        evidence = _evidence(lists["columns"], source)
        yield _Candidate(name, evidence, partial(_of_split, source, value), len(lists["data"]))
        return
    has_cases = holds_cases(list(lists), source.wanted)
    columns = dict(lists)
    for key, rows in lists.items():
        is_named = not {"confusion", "cm", "matrix"}.isdisjoint(headings.words(key))
        if (is_named or not has_cases) and _is_square(rows):
            del columns[key]
            cells = [as_float(str(cell)) or 0.0 for row in rows for cell in row]
            is_meant = is_named and not source.wanted.judged_columns()
            as_matrix = 1 + is_meant if all(map(float.is_integer, cells)) else 0.5
            opening = partial(_of_square, source, rows, lists, above, value.get("rows"))
            yield _Candidate(dotted((*path, key)), as_matrix, opening, sum(cells), is_matrix=True)
    if columns and (has_cases or len(columns) == len(lists)):
        evidence, size = _evidence(list(columns), source), max(map(len, columns.values()))
        yield _Candidate(name, evidence, partial(_of_arrays, source, columns), size)


def _of_fields(path: FieldPath, value: _JsonObject, source: RawFile) -> Iterator[_Candidate]:
    """The tables that an object's other fields make: objects by id, or a single record."""
    name = dotted(path) or TOP
    objects = {key: one for key, one in value.items() if isinstance(one, dict)}
    if len(objects) > 1 and 2 * len(objects) > len(value):
        as_columns = _evidence(list(islice(objects, SAMPLE_ROWS)), source)
        as_records = _evidence(_usual_fields(list(objects.values())), source)
        first, second = islice(objects.values(), 2)
        is_long = len(first) > len(objects) and all(map(_is_plain, first.values()))
        if len(first.keys() & objects.keys()) > 1 and _is_list_of(str, list(first.values())):
            yield _Candidate(name, 0.5, partial(_refuse_nested_counts, source))
        elif first.keys() & second.keys() and (as_columns, is_long) > (as_records, False):
            yield _Candidate(name, as_columns, partial(_of_columns, source, objects), len(first))
        else:
            # An id with no record, as after a failed call, is counted among the rows left out.
            rows = {key: objects.get(key, {}) for key in value}
            yield _Candidate(name, as_records, partial(_of_rows, source, rows), len(rows))
    plain = {key: one for key, one in value.items() if _is_plain(one)}
    if sum(outcome(key) is not None for key in islice(plain, _MOST_SEARCHED)) > 2:
        yield _Candidate(name, 1.5, partial(_records, source, [plain]))
    elif not path and len(plain) < len(value) and _evidence(list(plain), source) == 2:
        yield _Candidate(name, 0.5, partial(_records, source, [value]))


def _refuse_nested_counts(source: RawFile) -> FileTable:
    raise InputError(
        f"{source.name} holds a table as objects within objects, and tools differ on whether the "
        "outer keys are its rows or its columns.",
        "Save it as CSV, or as a list of rows beside a list named labels.",
    )


def _is_plain(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, kind) for one in value)


def _is_square(rows: list[Any]) -> bool:
    """Whether lists make a square of numbers. The reader of tables names a stray cell."""
    if len(rows) < 2 or not all(isinstance(row, list) and len(row) == len(rows) for row in rows):
        return False
    return 2 * sum(is_number(str(cell)) for row in rows for cell in row) > len(rows) ** 2


def _usual_fields(records: Sequence[Any]) -> list[str]:
    """The fields that most of the first records have."""
    first = [one for one in records[:_MOST_SEARCHED] if isinstance(one, dict)]
    times = Counter(path for record in first for path, _ in flattened((), record))
    return [dotted(path) for path, seen in times.items() if 2 * seen > len(first)]


def _evidence(names: Sequence[str], source: RawFile) -> int:
    names = names[:SAMPLE_ROWS]
    stems = [name.partition("[")[0] for name in source.wanted.judged_columns()]
    asked = [name for name in stems if headings.matches(name, names)]
    if asked and len(asked) == len(stems) > 1:
        return 2
    # A list of each class's `f1_score` beside its `label` holds no cases.
    fields = [one for one in names if one in asked or not headings.is_metric(one)]
    if headings.is_header(fields, asked):
        return 2 if len(asked) == len(stems) else 1
    return int(
        bool(asked)
        or any(headings.actual_rank(n) == 2 or headings.predicted_rank(n) for n in names)
    )


def _id_name(source: RawFile) -> str:
    return str(source.wanted.options.get("on") or "id")


def _records(source: RawFile, records: Sequence[_JsonObject]) -> FileTable:
    copy = source.engine.scratch_file()
    with open(copy, "w", encoding="ascii") as file:
        file.write(json.dumps(records))
    return JsonTable(
        RawFile(source.engine, source.name, copy, source.wanted._replace(encoding=None))
    )


def _of_arrays(source: RawFile, lists: _Lists) -> FileTable:
    refuse_too_wide(source.name, len(lists))
    names = case_columns({name: len(values) for name, values in lists.items()}, source)
    rows = zip(*(lists[name] for name in names), strict=True)
    return _records(source, [dict(zip(names, row, strict=True)) for row in rows])


def _of_split(source: RawFile, value: _JsonObject) -> FileTable:
    """pandas' orient='split'."""
    names = value["columns"]
    if len(set(names)) < len(names) or any(len(row) != len(names) for row in value["data"]):
        raise InputError(
            f"The rows of {source.name} do not each have one value for each of its columns, "
            f"{listed(names, 12)}.",
            "Give each column a name of its own, and export it again.",
        )
    rows = [dict(zip(names, row, strict=True)) for row in value["data"]]
    ids = list(map(str, value.get("index") or ()))
    if len(set(ids)) == len(ids) == len(rows):
        return _of_rows(source, dict(zip(ids, rows, strict=True)))
    return _records(source, rows)


def _of_columns(source: RawFile, columns: dict[str, _JsonObject]) -> FileTable:
    """pandas' default: each column maps the rows' ids to its values."""
    refuse_too_wide(source.name, len(columns))
    rows: dict[str, _JsonObject] = {}
    for name, cells in columns.items():
        for key, cell in cells.items():
            rows.setdefault(key, {})[name] = cell
    return _of_rows(source, rows)


def _of_rows(source: RawFile, rows: dict[str, _JsonObject]) -> FileTable:
    """Records by their ids. Keys that only count the rows from 0 are no ids."""
    fields = {field for row in islice(rows.values(), SAMPLE_ROWS) for field in row}
    has_ids = any(
        field == _id_name(source) or headings.words(field)[-1:] == ("id",) for field in fields
    )
    is_counted = all(key == str(at) for at, key in enumerate(rows))
    if has_ids or (is_counted and not source.wanted.options.get("on")):
        return _records(source, list(rows.values()))
    return _records(source, [{_id_name(source): key, **row} for key, row in rows.items()])


def _of_square(
    source: RawFile, rows: list[Any], beside: _Lists, above: _Lists, axis: object
) -> FileTable:
    """A matrix. The object may say what lies on its rows, as in `"rows": "actual"`."""
    size, rows = len(rows), [["null" if cell is None else cell for cell in row] for row in rows]
    near = {name: values for name, values in beside.items() if all(map(_is_plain, values))}
    far = {
        name: one for name, one in above.items() if len(one) == size and all(map(_is_plain, one))
    }
    labels = classes_beside(size, near, source) or classes_beside(size, far, source)
    if isinstance(axis, str) and axes(axis):
        return square_table(source, rows, labels or range(size), corner=axis)
    return square_table(source, rows, labels)


JSON_OBJECT = Reader("", (), _recognises, _open)
