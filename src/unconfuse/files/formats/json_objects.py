"""JSON with one object at the top, which holds its table somewhere inside.

The table may be columns of arrays, pandas' columns or rows by their ids, a list of records, or a
matrix. Each such place in the object is a candidate, and the names of its fields choose among them.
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

from unconfuse.count.tables.headings import outcome
from unconfuse.count.written_numbers import is_number
from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.files.columns import headings
from unconfuse.files.formats.field_paths import MAX_NESTING, dotted, flattened
from unconfuse.files.formats.label_lists import unnamed_column
from unconfuse.files.formats.named_arrays import (
    case_columns,
    classes_beside,
    holds_cases,
    square_table,
)
from unconfuse.files.formats.records import JSON, Json, parsed
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.options import to_type_one_of
from unconfuse.files.table import MAX_LINE, SAMPLE_ROWS, FileTable, refuse_too_wide

#: The object is held in memory, at about ten times its size.
MAX_OBJECT = 256 << 20
#: The path of the object itself.
TOP = "."

_MOST_OFFERED = 4
_MOST_SEARCHED = 200
_Record = dict[str, Any]


class _Place(NamedTuple):
    """A part of the object that can be read as a table."""

    path: str
    #: 2 if it names both judged columns, or is named as a confusion matrix; 1 if it has less.
    evidence: float
    open: Callable[[], FileTable]


def _recognises(source: RawFile) -> bool:
    head = source.text_head
    if not head.startswith(b"{") or source.has_ending("jsonl", "ndjson"):
        return False
    return JSON.recognises(source) and not re.match(rb"\{[^\r\n]*\}[ \t]*\r?\n\s*\{", head)


def _lone_object(source: RawFile) -> _Record | None:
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
        found: _Record = parsed(source.text())
    except RecursionError:
        raise InputError(
            f"{source.name} is nested too deeply to be read.",
            "Save it as JSON Lines, with a flat record for each case.",
        ) from None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        raise Json.malformed(source.name, f", in line {error.lineno:,}: {error.msg}") from None
    return found


def _open(source: RawFile) -> FileTable:
    top = _lone_object(source)
    if top is None or {"schema", "checksum", "tallies"} <= top.keys():
        return Json(source)
    places = list(_places((), top, source))
    if not places:
        return _of_plain_values(top, source)
    place = _chosen(places, source)
    table = place.open()
    if place.path != TOP:
        table.notes += (f"Read what {source.name} holds under {quoted(place.path)}.",)
    return table


def _chosen(places: Sequence[_Place], source: RawFile) -> _Place:
    asked = source.wanted.options.get("records")
    ranked = sorted(places, key=lambda place: (-place.evidence, place.path == TOP))
    if named := [place for place in ranked if asked and place.path == (asked.strip("$.") or TOP)]:
        return named[0]
    best = [place for place in ranked if place.evidence == ranked[0].evidence]
    paths = list(dict.fromkeys(place.path for place in best))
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
        f"Name one with {option('records').rstrip('=')}" + to_type_one_of(source.wanted, offers),
    )


def _of_plain_values(top: _Record, source: RawFile) -> FileTable:
    """An object with no table in it is one record, or gives each id its label."""
    is_joined = source.wanted.options.get("truth") or source.wanted.options.get("on")
    if not (is_joined and top) or _evidence(list(top), source) == 2:
        return Json(source)
    name = unnamed_column([str(value or "") for value in islice(top.values(), SAMPLE_ROWS)])
    return _records(source, [{_id_name(source): key, name: value} for key, value in top.items()])


def _places(path: tuple[str | int, ...], value: Any, source: RawFile) -> Iterator[_Place]:
    """Every table in a value, down to the limit of nesting."""
    name = dotted(path) or TOP
    if _is_list_of(dict, value):
        evidence = _evidence(_usual_fields(value), source)
        yield _Place(name, evidence, partial(_records, source, value))
        # A list of a few runs or folds may hold a table in each.
        if evidence < 2 and len(value) <= _MOST_SEARCHED and len(path) < MAX_NESTING:
            for at, item in enumerate(value):
                inside = _places((*path, at), item, source)
                yield from (place for place in inside if place.evidence == 2)
    elif isinstance(value, dict):
        own = list(_layouts(path, value, source))
        yield from own
        is_table = len(value) > _MOST_SEARCHED and bool(own)
        if len(path) < MAX_NESTING and not is_table:
            for key, inner in value.items():
                yield from _places((*path, key), inner, source)


def _layouts(path: tuple[str | int, ...], value: _Record, source: RawFile) -> Iterator[_Place]:
    """The ways in which one object is itself a table, or has a matrix among its own keys."""
    name = dotted(path) or TOP
    lists = {
        key: one
        for key, one in value.items()
        if isinstance(one, list) and one and not isinstance(one[0], dict)
    }
    if _is_list_of(str, value.get("columns")) and _is_list_of(list, value.get("data")):
        yield _Place(name, _evidence(value["columns"], source), partial(_of_split, source, value))
        return
    if lists and not holds_cases(list(lists), source.wanted):
        squares = [key for key, one in lists.items() if _is_square(one)]
        for key in squares:
            is_named = not {"confusion", "cm", "matrix"}.isdisjoint(headings.words(key))
            has_rates = not all(float(cell).is_integer() for row in lists[key] for cell in row)
            # The cases say more than their matrix, and counts say more than rates.
            evidence = 1 + is_named / 2 - has_rates / 4
            yield _Place(dotted((*path, key)), evidence, partial(_of_square, source, lists, key))
        lists = {} if squares else lists
    if lists:
        yield _Place(name, _evidence(list(lists), source), partial(_of_arrays, source, lists))
    if len(value) > 1 and _is_list_of(dict, list(value.values())):
        as_columns = _evidence(list(islice(value, SAMPLE_ROWS)), source)
        as_records = _evidence(_usual_fields(list(value.values())), source)
        is_flat = all(_is_plain(cell) for one in value.values() for cell in islice(one.values(), 9))
        ids = [one.keys() for one in islice(value.values(), 2)]
        is_long = len(ids[0]) > len(value)
        if ids[0] & ids[1] and (as_columns, is_long and is_flat) > (as_records, False):
            yield _Place(name, as_columns, partial(_of_columns, source, value))
        else:
            yield _Place(name, as_records, partial(_of_rows, source, value))
    plain = {key: one for key, one in value.items() if _is_plain(one)}
    if sum(outcome(key) is not None for key in islice(plain, _MOST_SEARCHED)) > 2:
        yield _Place(name, 1.1, partial(_records, source, [plain]))
    elif not path and len(plain) < len(value) and _evidence(list(plain), source) == 2:
        yield _Place(name, 0.5, partial(_records, source, [value]))


def _is_plain(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, kind) for one in value)


def _is_square(rows: list[Any]) -> bool:
    return len(rows) > 1 and all(
        _is_list_of(str, row) and len(row) == len(rows) and all(map(is_number, row)) for row in rows
    )


def _usual_fields(records: Sequence[_Record]) -> list[str]:
    """The fields that most of the first records have."""
    first = records[:_MOST_SEARCHED]
    times = Counter(path for record in first for path, _ in flattened((), record))
    return [dotted(path) for path, seen in times.items() if 2 * seen > len(first)]


def _evidence(names: Sequence[str], source: RawFile) -> int:
    names = names[:SAMPLE_ROWS]
    stems = [name.partition("[")[0] for name in source.wanted.judged_columns()]
    asked = [name for name in stems if headings.matches(name, names)]
    if asked and len(asked) == len(stems) > 1:
        return 2
    if headings.is_header(names, asked):
        return 2 if len(asked) == len(stems) else 1
    return int(
        bool(asked)
        or any(headings.actual_rank(n) == 2 or headings.predicted_rank(n) for n in names)
    )


def _id_name(source: RawFile) -> str:
    return str(source.wanted.options.get("on") or "id")


def _records(source: RawFile, records: Sequence[_Record]) -> FileTable:
    copy = source.engine.scratch_file()
    with open(copy, "w", encoding="ascii") as file:
        file.write(json.dumps(records))
    return Json(RawFile(source.engine, source.name, copy, source.wanted._replace(encoding=None)))


def _of_arrays(source: RawFile, lists: dict[str, list[Any]]) -> FileTable:
    refuse_too_wide(source.name, len(lists))
    names = case_columns({name: len(values) for name, values in lists.items()}, source)
    rows = zip(*(lists[name] for name in names), strict=True)
    return _records(source, [dict(zip(names, row, strict=True)) for row in rows])


def _of_split(source: RawFile, value: _Record) -> FileTable:
    """pandas' orient='split'."""
    names = value["columns"]
    if len(set(names)) < len(names) or any(len(row) != len(names) for row in value["data"]):
        raise InputError(
            f"The rows of {source.name} do not each have one value for each of its columns, "
            f"{listed(names, 12)}.",
            "Give each column a name of its own, and export it again.",
        )
    return _records(source, [dict(zip(names, row, strict=True)) for row in value["data"]])


def _of_columns(source: RawFile, columns: dict[str, _Record]) -> FileTable:
    """pandas' default: each column maps the rows' ids to its values."""
    refuse_too_wide(source.name, len(columns))
    rows: dict[str, _Record] = {}
    for name, cells in columns.items():
        for key, cell in cells.items():
            rows.setdefault(key, {})[name] = cell
    return _of_rows(source, rows)


def _of_rows(source: RawFile, rows: dict[str, _Record]) -> FileTable:
    """Records by their ids. Keys that only count the rows from 0 are no ids."""
    fields = {field for row in islice(rows.values(), SAMPLE_ROWS) for field in row}
    has_ids = any(
        field == _id_name(source) or headings.words(field)[-1:] == ("id",) for field in fields
    )
    is_counted = all(key == str(at) for at, key in enumerate(rows))
    if has_ids or (is_counted and not source.wanted.options.get("on")):
        return _records(source, list(rows.values()))
    return _records(source, [{_id_name(source): key, **row} for key, row in rows.items()])


def _of_square(source: RawFile, lists: dict[str, list[Any]], key: str) -> FileTable:
    plain = {name: values for name, values in lists.items() if all(map(_is_plain, values))}
    return square_table(source, lists[key], classes_beside(len(lists[key]), plain, source))


JSON_OBJECT = Reader("", (), _recognises, _open)
