"""Counting inside DuckDB: one pass over a relation, of which only the cells come back."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import duckdb
import numpy as np
from duckdb import DuckDBPyRelation as Relation

from unconfuse.count.arrays.columns import (
    COUNTS_REMEDY,
    LARGEST_EXACT_FLOAT,
    LARGEST_WEIGHT,
    WEIGHTS_REMEDY,
)
from unconfuse.count.arrays.rows import count_rows, from_cells
from unconfuse.count.engines.limits import cell_limit, refuse_excess
from unconfuse.count.engines.sql_expressions import (
    NAN,
    SMALL_INTEGERS,
    WIDE_INTEGERS,
    as_double,
    count_value,
    grid_index,
    identifier,
    label_text,
    native,
    one_of,
    score_value,
    shortened_sql,
)
from unconfuse.count.request import COUNTS, WEIGHTS, Request
from unconfuse.errors import InputError, counted, listed, quoted
from unconfuse.tally.arrays import Array
from unconfuse.tally.labels import Text
from unconfuse.tally.tally import (
    ACTUAL,
    CLASS_SCORES,
    CLUSTER,
    MAX_ROWS,
    Key,
    Measures,
    Tally,
    detail_key,
    is_prediction,
    refuse_overflow,
)

_BAD_VALUE = "unconfuse: bad value"
_MANY_SCORES = 50
NESTED = ("list", "array", "struct", "map", "union")
# NumPy holds these without changing a value.
_PLAIN = ("varchar", "double", "bigint", "ubigint", *SMALL_INTEGERS)


class BadValue(InputError):
    """A score, count or weight that cannot be one."""


class FileRules(NamedTuple):
    """How a file's columns differ from those of a user's own relation."""

    #: Where a row, counted from 1, lies in the file.
    location: Callable[[int], str]
    #: The columns whose numbers have a decimal comma.
    decimal_commas: frozenset[str] = frozenset()
    #: Whether scores are so seldom equal that grouping by them would cost more than it saves.
    scattered: bool = False
    #: Whether some key has so many labels that the cells may be millions.
    has_many_labels: bool = False
    #: The relation's connection and SQL. Querying these spares DuckDB planning it five times.
    source: tuple[duckdb.DuckDBPyConnection, str] | None = None


class _NumberColumn(NamedTuple):
    """A column of numbers in SQL: `value` is NULL wherever the column breaks its rule."""

    part: str
    column: str
    value: str
    expected: str
    remedy: str

    def checked(self) -> str:
        return f"coalesce({self.value}, error('{_BAD_VALUE}'))"


def count_relation(relation: Relation, request: Request, rules: FileRules | None = None) -> Tally:
    """The tally of a request that names a relation's columns.

    With `rules`, labels are Text, except for ids of clusters that are all whole numbers.
    """
    kinds = _kinds(relation, request)
    if len(set(map(str.lower, kinds))) < len(kinds):
        return count_relation(*_by_position(relation, request), rules)
    if rules and (detail_key("time") in request.keys or request.digits):
        # The relation is about to gain columns that its source lacks.
        rules = rules._replace(source=None)
    if detail_key("time") in request.keys:
        from unconfuse.count.engines.times import with_rounded_times

        relation, request, kinds = with_rounded_times(relation, request, kinds)
    if request.digits:
        relation, request = _with_short_numbers(relation, request, kinds, rules)
    numbers = _numbers(request, kinds, rules.decimal_commas if rules else frozenset())
    scores = [number for number in numbers if number.part not in (COUNTS, WEIGHTS)]
    try:
        if rules and rules.scattered and scores and not request.declared.grid:
            tally = _count_fetched(relation, request, kinds, numbers, rules)
        else:
            tally = _count_grouped(relation, request, kinds, numbers, rules)
    except duckdb.InvalidInputException as error:
        if not str(error).startswith(f"Invalid Input Error: {_BAD_VALUE}"):
            raise
        raise _bad_value(relation, request, numbers, rules) from None
    keys = {}
    for name, key in tally.keys.items():
        if rules:
            if not isinstance(next(iter(key.labels), None), int):
                key = key._replace(labels=[label and Text(label) for label in key.labels])
        elif kinds[request.keys[name]] == "enum":
            kind = relation.types[relation.columns.index(request.keys[name])]
            key = Key(key.labels, key.codes, tuple(kind.children[0][1]))  # type: ignore[arg-type]
        keys[name] = key
    return tally._replace(keys=keys)


def _by_position(relation: Relation, request: Request) -> tuple[Relation, Request]:
    """Both with numbered columns, since SQL cannot tell the name `y` from `Y`."""
    aliases = {name: f"c{index}" for index, name in enumerate(relation.columns, 1)}
    numbered = relation.project(", ".join(f"#{alias[1:]} AS {alias}" for alias in aliases.values()))
    return numbered, request._replace(
        keys={part: aliases[name] for part, name in request.keys.items()},
        scores={
            part: [aliases[name] for name in named] if part == CLASS_SCORES else aliases[named]
            for part, named in request.scores.items()
        },
        counts=aliases.get(request.counts),
        weights=aliases.get(request.weights),
    )


def _named(request: Request) -> list[tuple[str, str]]:
    """Each (part, column); the per-class scores are one part with many columns."""
    return [
        (part, column)
        for part, columns in request.columns().items()
        for column in (columns if part == CLASS_SCORES else [columns])
    ]


def _kinds(relation: Relation, request: Request) -> dict[str, str]:
    kinds = dict(zip(relation.columns, (str(kind.id) for kind in relation.types), strict=True))
    for part, column in _named(request):
        if not isinstance(column, str) or column not in kinds:
            raise InputError(
                f"There is no column {quoted(column)}.", f"The columns are {listed(kinds, 20)}."
            )
        if kinds[column] in NESTED:
            raise InputError(
                f"Each row of {request.origin.describe(part)} holds several values.",
                "Name a column with one value a row; sets of labels are for multilabel reports.",
            )
    return kinds


def _numbers(
    request: Request, kinds: Mapping[str, str], commas: frozenset[str]
) -> list[_NumberColumn]:
    numbers = []
    for part, name in _named(request):
        if part in request.keys:
            continue
        column, kind = identifier(name), kinds[name]
        double = as_double(column, kind, decimal_comma=name in commas)
        if part == COUNTS:
            value = count_value(column, kind, decimal_comma=name in commas)
            rule = value, "a whole number of rows, 0 or more", COUNTS_REMEDY
        elif part == WEIGHTS:
            value = f"CASE WHEN {double} BETWEEN 0 AND {LARGEST_WEIGHT} THEN {double} END"
            rule = value, "a finite weight, 0 or more", WEIGHTS_REMEDY
        elif kind in WIDE_INTEGERS:
            exact = f"{column} BETWEEN {-LARGEST_EXACT_FLOAT} AND {LARGEST_EXACT_FLOAT}"
            value = f"CASE WHEN {exact} THEN {double} WHEN {column} IS NULL THEN {NAN} END"
            rule = value, "within 2**53, past which floats tie", "Subtract the lowest from them."
        else:
            value = score_value(column, kind, request.declared.na, decimal_comma=name in commas)
            rule = value, "a number", "Mend those values, or name another column as the score."
        numbers.append(_NumberColumn(part, name, *rule))
    return numbers


def _with_short_numbers(
    relation: Relation, request: Request, kinds: dict[str, str], rules: FileRules | None
) -> tuple[Relation, Request]:
    """Both with a further column for each key that is shortened, whose kind joins `kinds`."""
    keys, added = dict(request.keys), []
    for at, (part, digits) in enumerate(request.digits.items()):
        name, keys[part] = keys[part], f"unconfuse_short_{at}"
        column, kind = identifier(name), kinds[name]
        has_commas = rules is not None and name in rules.decimal_commas
        number = as_double(native(column, kind), kind, decimal_comma=has_commas)
        short = shortened_sql(number, digits, request.declared.na)
        if request.declared.na:
            is_missing = one_of(f"trim({column}::VARCHAR)", request.declared.na)
            short = f"CASE WHEN NOT {is_missing} THEN {short} END"
        own = (f"({short})::VARCHAR", label_text(column, kind)) if rules else (short, number)
        kinds[keys[part]] = "varchar" if rules else "double"
        added.append(f"coalesce({', '.join(own)}) AS {keys[part]}")
    return relation.project(f"*, {', '.join(added)}"), request._replace(keys=keys)


def _count_grouped(
    relation: Relation,
    request: Request,
    kinds: Mapping[str, str],
    numbers: list[_NumberColumn],
    rules: FileRules | None,
) -> Tally:
    declared, as_text = request.declared, rules is not None
    keys = {f"k{at}": column for at, column in enumerate(request.keys.values())}
    aliases = [
        number.part if number.part in (COUNTS, WEIGHTS) else f"s{at}"
        for at, number in enumerate(numbers)
    ]
    inputs = [f"{identifier(column)} AS {alias}" for alias, column in keys.items()]
    inputs += [f"{one.checked()} AS {alias}" for alias, one in zip(aliases, numbers, strict=True)]
    scores = {
        alias: grid_index(alias, declared.grid, lower=one.part in declared.lower_is_positive)
        if declared.grid
        else alias
        for alias, one in zip(aliases, numbers, strict=True)
        if alias != one.part
    }
    sums = ["count(*) AS n"]
    if COUNTS in aliases:
        sums = [f"coalesce(try_cast(sum({COUNTS}) AS BIGINT), -1) AS n"]
    if WEIGHTS in aliases:
        weight = f"{WEIGHTS} * {COUNTS}" if COUNTS in aliases else WEIGHTS
        sums += [f"sum({weight}) AS weight", f"sum({weight} * {WEIGHTS}) AS squares"]
    labels = [
        f"{(label_text if as_text else native)(alias, kinds[column])} AS {alias}"
        for alias, column in keys.items()
    ]
    by = ", ".join([*keys, *(f"{score} AS {alias}" for alias, score in scores.items())])
    grouped = (
        f"SELECT * REPLACE ({', '.join(labels)}) FROM (SELECT {by}, {', '.join(sums)} "
        f"FROM (SELECT {', '.join(inputs)} FROM unconfuse_rows) GROUP BY ALL) "
        f"LIMIT {cell_limit(request) + 1}"
    )
    numbered: dict[str, Array] = {}
    if rules and (rules.has_many_labels or CLUSTER in request.keys):
        cells, numbered = _numbered(relation, grouped, dict(zip(request.keys, keys, strict=True)))
    else:
        cells = _fetched(relation, grouped, rules)
    rows = np.asarray(cells["n"], np.int64)
    if len(rows) > cell_limit(request) and as_text and request.scores:
        return _count_fetched(relation, request, kinds, numbers, rules)
    refuse_excess(len(rows), request)
    if len(rows) and rows.min() < 0:
        refuse_overflow(np.array([MAX_ROWS, 1]))
    if declared.grid:
        for alias, number in zip(aliases, numbers, strict=True):
            if alias in scores:
                lower = number.part in declared.lower_is_positive
                ladder = [np.inf, *declared.grid[::-1]] if lower else [-np.inf, *declared.grid]
                cells[alias] = np.array([*ladder, np.nan])[np.asarray(cells[alias], np.intp)]
    weights = [np.asarray(cells[name], float) for name in ("weight", "squares") if name in cells]
    filled = _filled(request, [cells[alias] for alias in (*keys, *aliases) if alias in cells])
    tally = from_cells(filled, Measures(rows, *weights))
    named = {
        part: key._replace(labels=numbered[part][np.array(key.labels, np.intp)].tolist())
        for part, key in tally.keys.items()
        if part in numbered
    }
    return tally._replace(keys={**tally.keys, **named})


def _numbered(
    relation: Relation, cells: str, aliases: Mapping[str, str]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The cells with numbers for classes and clusters, and by part the text of each number.

    The engine numbers millions of cells far sooner than Python, and each text is then fetched
    only once. This makes tables, so it is only for a private connection.
    """
    run = partial(relation.query, "unconfuse_rows")
    run(f"CREATE OR REPLACE TEMP TABLE cells AS {cells}")
    numbers, joins, texts = [], [], {}
    for part, alias in aliases.items():
        if part == CLUSTER and _are_whole_numbers(relation, alias):
            numbers.append(f"{alias}::BIGINT AS {alias}")
        elif part in (ACTUAL, CLUSTER) or is_prediction(part):
            # In order, so that sums over the cells come out the same in every run.
            distinct = f"SELECT DISTINCT {alias} FROM cells ORDER BY 1"
            run(f"CREATE OR REPLACE TEMP TABLE {alias}s AS {distinct}")
            numbers.append(f"{alias}s.rowid::INTEGER AS {alias}")
            joins.append(f"JOIN {alias}s ON cells.{alias} IS NOT DISTINCT FROM {alias}s.{alias}")
            texts[part] = _fetched(relation, f"FROM {alias}s")[alias]
    chosen = f"SELECT cells.* REPLACE ({', '.join(numbers)}) FROM cells {' '.join(joins)}"
    fetched = _fetched(relation, chosen)
    for table in ("cells", *(f"{aliases[part]}s" for part in texts)):
        run(f"DROP TABLE {table}")
    return fetched, texts


def _are_whole_numbers(relation: Relation, alias: str) -> bool:
    """Whether all of a key's texts in `cells` are written so that as numbers they lose nothing."""
    is_whole = f"try_cast({alias} AS BIGINT)::VARCHAR = {alias}"
    return not _query(relation, f"FROM cells WHERE ({is_whole}) IS NOT true LIMIT 1").fetchall()


def _count_fetched(
    relation: Relation,
    request: Request,
    kinds: Mapping[str, str],
    numbers: list[_NumberColumn],
    rules: FileRules | None,
) -> Tally:
    columns = [label_text(identifier(column), kinds[column]) for column in request.keys.values()]
    as_list = _class_scores_as_list(numbers)
    columns += [as_list] if as_list else [number.checked() for number in numbers]
    chosen = ", ".join(f"{column} AS v{at}" for at, column in enumerate(columns))
    fetched = _fetched(relation, f"SELECT {chosen} FROM unconfuse_rows", rules)
    values = list(fetched.values())
    if as_list:
        values += list(np.array(list(values.pop()), float).reshape(-1, len(numbers)).T)
    weights = None if request.weights is None else values.pop()
    counts = None if request.counts is None else values.pop()
    return count_rows(_filled(request, values)._replace(counts=counts, weights=weights))


def _class_scores_as_list(numbers: list[_NumberColumn]) -> str:
    """One expression for many columns that share a rule, which DuckDB plans far sooner. Or ''."""
    rules = {(one.part, one.checked().replace(identifier(one.column), "score")) for one in numbers}
    part, rule = min(rules)
    if len(rules) > 1 or part != CLASS_SCORES or len(numbers) < _MANY_SCORES:
        return ""
    columns = ", ".join(identifier(one.column) for one in numbers)
    return f"list_transform([{columns}], lambda score: {rule})"


def _query(relation: Relation, sql: str) -> Relation:
    result = relation.query("unconfuse_rows", sql)
    assert result is not None
    return result


def _fetched(relation: Relation, sql: str, rules: FileRules | None = None) -> dict[str, Any]:
    """Each column of a query's result as an array or a list, with None for NULL."""
    if rules and rules.source:
        # A file's labels are fetched as text, so every column is of a plain type.
        connection, source = rules.source
        named = f"WITH unconfuse_rows AS NOT MATERIALIZED ({source})"
        columns = connection.execute(f"{named} {sql}").fetchnumpy()
    else:
        result = _query(relation, sql)
        if not all(kind.id in _PLAIN or kind == "DOUBLE[]" for kind in result.types):
            rows = result.fetchall()
            return {name: [row[at] for row in rows] for at, name in enumerate(result.columns)}
        columns = result.fetchnumpy()
    return {name: _unmasked(column) for name, column in columns.items()}


def _unmasked(column: Any) -> Array:
    if not hasattr(column, "mask"):
        return np.asarray(column)
    values: Array = column.data.astype(object)
    values[column.mask] = None
    return values


def _filled(request: Request, values: list[Any]) -> Request:
    """The request with values, which come in its own order, in the place of names."""
    columns = iter(values)
    keys = {name: next(columns) for name in request.keys}
    scores = {
        name: np.column_stack([next(columns) for _ in named])
        if name == CLASS_SCORES
        else next(columns)
        for name, named in request.scores.items()
    }
    return request._replace(keys=keys, scores=scores, counts=None, weights=None)


def _bad_value(
    relation: Relation, request: Request, numbers: list[_NumberColumn], rules: FileRules | None
) -> BadValue:
    faults = ", ".join(
        f"CASE WHEN ({one.value}) IS NULL THEN coalesce({identifier(one.column)}::VARCHAR, '') END "
        f"AS f{at}"
        for at, one in enumerate(numbers)
    )
    found = ", ".join(
        f"(count(f{at}), arg_min(f{at}, position), min(position) FILTER (f{at} IS NOT NULL))"
        for at in range(len(numbers))
    )
    (tallies,) = _query(
        relation,
        f"SELECT {found} FROM "
        f"(SELECT row_number() OVER () AS position, {faults} FROM unconfuse_rows)",
    ).fetchall()
    for number, (count, value, row) in zip(numbers, tallies, strict=True):
        if count:
            return BadValue(
                f"Each value of {request.origin.describe(number.part)} must be {number.expected}, "
                f"but {counted(count, 'is', 'are')} not. The first is "
                f"{quoted(value) if value else 'missing'}, "
                f"{rules.location(row) if rules else f'at position {row - 1:,}'}.",
                number.remedy,
            )
    return BadValue("A score, count or weight is not a fit number.", "Mend or leave out its row.")
