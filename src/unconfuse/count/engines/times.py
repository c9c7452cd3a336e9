"""Rounding times down inside DuckDB, as `count/arrays/times.py` does in memory."""

from collections.abc import Mapping

from duckdb import DuckDBPyRelation as Relation

from unconfuse.count.arrays.times import HOUR, TEXT_ROUNDING
from unconfuse.count.engines.sql_expressions import as_double, identifier, literal, one_of
from unconfuse.count.request import Request
from unconfuse.tally.times import ABSENT, EARLIEST, EVENT, LATEST, TICKS, TIME

_ROUNDED = "unconfuse_time"


def with_rounded_times(
    relation: Relation, request: Request, kinds: Mapping[str, str]
) -> tuple[Relation, Request, dict[str, str]]:
    """All three with a column of rounded times, as text, in the place of the user's."""
    name = request.keys[TIME]
    column, kind = identifier(name), kinds[name]
    rounded = _rounded(column, kind, HOUR)
    if EVENT in request.keys:
        event = f"lower(trim(coalesce({identifier(request.keys[EVENT])}::VARCHAR, '')))"
        is_outside = one_of(event, sorted(ABSENT))
        rounded = f"CASE WHEN {is_outside} THEN {rounded} ELSE {_rounded(column, kind, 1)} END"
    if na := request.declared.na:
        rounded = f"CASE WHEN {one_of(f'trim({column}::VARCHAR)', na)} THEN NULL ELSE {rounded} END"
    return (
        relation.project(f"*, {rounded} AS {_ROUNDED}"),
        request._replace(keys={**request.keys, TIME: _ROUNDED}),
        {**kinds, _ROUNDED: "varchar"},
    )


def _rounded(column: str, kind: str, step: int) -> str:
    unit = "'hour'" if step == HOUR else "'second'"
    if kind == "timestamp with time zone":
        # DuckDB would round and write it in the zone of the machine.
        return f"date_trunc({unit}, make_timestamp(epoch_us({column})))::VARCHAR || 'Z'"
    if kind.startswith("timestamp"):
        return f"date_trunc({unit}, {column}::TIMESTAMP)::VARCHAR"
    number, text = as_double(column, kind), f"{column}::VARCHAR"
    pattern, replacement = map(literal, TEXT_ROUNDING[step])
    cases = [
        f"WHEN {number} >= {EARLIEST * ticks} AND {number} < {LATEST * ticks} "
        f"THEN (floor({number} / {ticks * step})::BIGINT * {step})::VARCHAR"
        for ticks in TICKS
    ]
    if kind == "varchar" and step == HOUR:
        # The commonest forms are spared the slower replacement.
        plain = literal(r"\d{4}-\d\d-\d\d[T ]\d\d:[0-5]\d:[0-5]\d(\.\d+)?Z?")
        zone = f"CASE WHEN suffix({text}, 'Z') THEN ':00Z' ELSE ':00' END"
        cases.insert(0, f"WHEN regexp_full_match({text}, {plain}) THEN left({text}, 13) || {zone}")
    return f"CASE {' '.join(cases)} ELSE regexp_replace(trim({text}), {pattern}, {replacement}) END"
