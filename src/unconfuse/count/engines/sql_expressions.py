"""SQL expressions for one column: its labels, scores and counts."""

from collections.abc import Iterable

import numpy as np

from unconfuse.count.arrays.columns import (
    LARGEST_EXACT_FLOAT,
)
from unconfuse.count.written_numbers import missing_numbers
from unconfuse.tally.ranges import LARGEST, MARK, SMALLEST
from unconfuse.tally.spelling import MISSING_AMONG_NUMBERS

NAN = "'nan'::DOUBLE"
SMALL_INTEGERS = ("tinyint", "smallint", "integer", "utinyint", "usmallint", "uinteger", "boolean")
WIDE_INTEGERS = ("bigint", "ubigint", "hugeint", "uhugeint")
_FRACTIONS = ("float", "double", "decimal")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "('" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "')"


def one_of(value: str, texts: Iterable[str]) -> str:
    return f"{value} IN ({', '.join(map(literal, texts))})"


def label_text(column: str, kind: str) -> str:
    """SQL for a label as text, which is NULL where the label is missing."""
    if kind == "varchar":
        return f"nullif({column}, '')"
    if kind == "blob":
        return f"nullif(coalesce(try(decode({column})), {column}::VARCHAR), '')"
    return f"nullif({column}::VARCHAR, 'nan')" if kind in _FRACTIONS else f"{column}::VARCHAR"


def native(column: str, kind: str) -> str:
    # A float32 0.1 means the label 0.1, not its nearest double.
    return f"{column}::VARCHAR::DOUBLE" if kind == "float" else column


def as_double(column: str, kind: str, *, decimal_comma: bool = False) -> str:
    """SQL for a column's numbers, which is NULL where it holds anything else."""
    if kind == "varchar" and decimal_comma:
        return f"try_cast(translate({column}, ',.', '.,') AS DOUBLE)"
    if kind in ("varchar", *SMALL_INTEGERS, *WIDE_INTEGERS, *_FRACTIONS):
        return f"try_cast({column} AS DOUBLE)"
    return "NULL::DOUBLE"


def score_value(column: str, kind: str, na: Iterable[str], *, decimal_comma: bool) -> str:
    """SQL for a score, which is NaN where it is missing and NULL where it is no number."""
    double = as_double(column, kind, decimal_comma=decimal_comma)
    text = f"coalesce(trim({column}::VARCHAR), '')"
    missing = one_of(f"lower({text})", ["", *sorted(MISSING_AMONG_NUMBERS)])
    value = f"coalesce({double}, CASE WHEN {missing} THEN {NAN} END)"
    if not na:
        return value
    tests = [one_of(text, na), *(f"{double} = '{one!r}'::DOUBLE" for one in missing_numbers(na))]
    return f"CASE WHEN {' OR '.join(tests)} THEN {NAN} ELSE {value} END"


def count_value(column: str, kind: str, *, decimal_comma: bool) -> str:
    """SQL for a count of rows, which is NULL where it is none."""
    double = as_double(column, kind, decimal_comma=decimal_comma)
    if kind in (*SMALL_INTEGERS, *WIDE_INTEGERS):
        return f"CASE WHEN {column}::DOUBLE >= 0 THEN try_cast({column} AS BIGINT) END"
    whole = f"WHEN {double} BETWEEN 0 AND {LARGEST_EXACT_FLOAT} AND {double} = floor({double})"
    if kind != "varchar":
        return f"CASE {whole} THEN {double}::BIGINT END"
    digits = "[0-9]+" if decimal_comma else "([0-9]+|[1-9][0-9]{0,2}(,[0-9]{3})+)"
    # 1.000 is one in some countries and a thousand in others.
    return (
        f"CASE WHEN regexp_full_match({column}, ' *{digits} *') "
        f"THEN try_cast(replace({column}, ',', '') AS BIGINT) "
        f"WHEN regexp_full_match({column}, ' *[1-9][0-9]{{0,2}}[.,]000 *') THEN NULL "
        f"{whole} THEN {double}::BIGINT END"
    )


def shortened_sql(number: str, digits: int, na: Iterable[str]) -> str:
    """SQL, for DuckDB and Spark alike, that does what `tally.ranges.shortened` does.

    It is NULL wherever a value is to stay as it is.
    """
    shift = f"({digits - 1} - floor(log10(abs({number}))))"
    up, down = (f"pow(10, greatest({sign}{shift}, 0))" for sign in "+-")
    nearest = f"round({number} * {up} / {down})"
    steps = f"({nearest} - CAST({nearest} * {down} / {up} > {number} AS INTEGER))"
    tests = [f"abs({number}) BETWEEN {SMALLEST:e} AND {LARGEST:e}"]
    tests += [f"{number} <> CAST('{one!r}' AS DOUBLE)" for one in missing_numbers(na)]
    return (
        f"CASE WHEN {' AND '.join(tests)} "
        f"THEN {steps} * {down} / {up} + least({down} / {up}, 1) * {MARK:e} END"
    )


def grid_index(score: str, grid: tuple[float, ...], *, lower: bool) -> str:
    """SQL for how many of the grid's thresholds flag a score, or -1 if it is NaN."""
    points = [-point for point in reversed(grid)] if lower else list(grid)
    turned = f"(-{score})" if lower else score

    def halving(low: int, high: int) -> str:
        if low == high:
            return str(low)
        middle = (low + high) // 2
        return (
            f"CASE WHEN {turned} >= '{points[middle]!r}'::DOUBLE "
            f"THEN {halving(middle + 1, high)} ELSE {halving(low, middle)} END"
        )

    steps = len(grid) - 1
    if steps and grid == tuple((np.arange(steps + 1) / steps).tolist()):
        # The nearest threshold is found by rounding, and then compared with the score exactly.
        nearest = f"floor(least(greatest({score}, 0), 1) * {steps} + 0.5)"
        flags = f"({score} {'<=' if lower else '>='} {nearest} / {steps})::INTEGER"
        index = f"({f'{steps} - {nearest}' if lower else nearest})::INTEGER + {flags}"
    else:
        index = halving(0, len(points))
    return f"CASE WHEN isnan({score}) THEN -1 ELSE {index} END"
