"""Telling a table of counts in long form from a row for each case."""

import re
from collections.abc import Sequence
from itertools import groupby

from unconfuse.errors import InputError, either, option, quoted
from unconfuse.files import headings
from unconfuse.files.advice import to_type
from unconfuse.files.finding import Candidates, as_float
from unconfuse.files.plan import Plan
from unconfuse.files.table import Table, column
from unconfuse.tally.table import ACTUAL, is_prediction

_MOST_SITE_COLUMNS = 3
_MOST_TRIED = 40
#: A per cent sign, or a comma between thousands.
_WRITTEN_OUT = re.compile(r"%|(?<!^0),(?=\d{3}\b)")


def with_count(plan: Plan, found: Candidates) -> Plan:
    """The plan with its count, if a column is one. A doubt that matters stops the run."""
    table = plan.table
    used = {at for _, at in plan.parts()}
    spare = [at for at in found.free if at not in used]
    counts = [at for at in spare if headings.is_count(table.names[at]) and found.is_numeric(at)]
    pair = [at for name, at in plan.keys.items() if name == ACTUAL or is_prediction(name)]
    if not counts:
        return _minding_unnamed_count(plan, found, pair, spare)
    at, name = counts[0], table.names[counts[0]]
    _refuse_blank_repeats(table, found.actual)
    has_score = bool(plan.scores or plan.class_scores)
    if not has_score and _never_repeat(table, pair):
        if len(counts) > 1 or not headings.is_count(name, surely=True):
            raise _may_be_count(plan, found, counts, "No pair of labels repeats")
        return plan._replace(counts=at).noting(
            f"Column {quoted(name)} was taken as a count of rows: no pair of labels repeats."
        )
    if name == "Freq":
        raise _may_be_count(plan, found, [at], "R gives that name to counts, but pairs repeat")
    pair += plan.scores.values()
    given = [one for part, one in plan.keys.items() if one not in pair]
    others = [one for one in spare if one not in counts and not _numbers_rows(table, one)]
    sites = [one for one in others if _may_be_site(table, one)]
    trials = [[*given, one] for one in sites[:_MOST_TRIED]] + [given] * bool(given or not others)
    if len(sites) == len(others) <= _MOST_SITE_COLUMNS:
        trials.append([*given, *sites])
    for trial in sorted(trials, key=len):
        if _never_repeat(table, pair + trial):
            across = f"only across {table.titles(trial)}" if trial else "nowhere"
            raise _may_be_count(plan, found, [at], f"Rows repeat {across}")
    return plan.noting(
        f"Column {quoted(name)} was passed over as a count, since pairs of labels repeat: "
        f"each row counts once. If it is one, pass {option('counts', name)}."
    )


def _never_repeat(table: Table, places: Sequence[int]) -> bool:
    if len({tuple(row[at] for at in places) for row in table.sample}) < len(table.sample):
        return False
    joint = ", ".join(map(column, places))
    return table.is_whole or not table.query(joint, "GROUP BY ALL HAVING count(*) > 1 LIMIT 1")


def _refuse_blank_repeats(table: Table, actual: int) -> None:
    labels = [row[actual].strip() for row in table.sample]
    runs = sum(1 for is_filled, _ in groupby(labels, bool) if not is_filled)
    if runs > 1 and labels[0] and len(set(table.values(actual))) == len(table.values(actual)):
        raise InputError(
            f"{table.name} looks like a table of counts that leaves a repeated label blank in "
            f"{table.titles([actual])}.",
            "Write the label in every row. In Excel, choose Repeat All Item Labels.",
        )


def _minding_unnamed_count(
    plan: Plan, found: Candidates, pair: Sequence[int], spare: Sequence[int]
) -> Plan:
    """Several pairs for each class, once at each site, beside numbers, is a table by any name."""
    table = plan.table
    others = [at for at in spare if not _numbers_rows(table, at)]
    if len(pair) != 2 or len(others) > _MOST_SITE_COLUMNS + 1 or plan.weights is not None:
        return plan
    classes = len(set(table.values(pair[0])))
    rates = [at for at in others if _holds_rates(found, at, classes)]
    given = [at for at in plan.keys.values() if at not in pair]
    for at in sorted(spare, key=rates.__contains__):
        values = _sizes(table, at)
        if not values or (at not in rates and headings.is_score(table.names[at])):
            continue
        rest = [one for one in others if one != at and one not in rates]
        sites = given + [one for one in rest if _may_be_site(table, one)]
        places = len({tuple(row[one] for one in sites) for row in table.sample})
        cells, is_whole = len(values) / places, all(value.is_integer() for value in values)
        is_full = len(values) > 3 and cells >= max(classes * classes // 2, 3)
        # Four rows beside some features may as well be four cases.
        is_bare = classes > 2 or places > 1 or set(rest) <= set(sites)
        by_shape = is_full and is_bare and (at in rates or (is_whole and max(values) > 9))
        by_values = cells >= 1.5 * classes and _is_diagonal(table, pair, values)
        if not ((by_shape and at in others) or by_values):
            continue
        if not _never_repeat(table, [*pair, *sites]):
            continue
        if at in rates or not is_whole:
            raise InputError(
                f"{table.name} holds rates in {table.titles([at])}, not counts. Without the number "
                "of cases, precision, accuracy and every interval would be wrong.",
                f"Export it without normalising, or pass {_no_count()} if each row is one case.",
            )
        across = f"Rows repeat only across {table.titles(sites)}"
        raise _may_be_count(plan, found, [at], across if sites else "No pair of labels repeats")
    return plan


def _sizes(table: Table, at: int) -> list[float]:
    """A column's numbers, or none if it holds anything else or only numbers the rows."""
    numbers = []
    for row in table.sample:
        if (value := as_float(_WRITTEN_OUT.sub("", row[at]))) is None or value < 0:
            return []
        numbers.append(value)
    return [] if _numbers_rows(table, at) and max(numbers) <= len(numbers) else numbers


def _may_be_site(table: Table, at: int) -> bool:
    return 2 * len(set(table.values(at))) <= len(table.sample)


def _numbers_rows(table: Table, at: int) -> bool:
    return headings.is_index(table.names[at]) and not _may_be_site(table, at)


def _is_diagonal(table: Table, pair: Sequence[int], values: Sequence[float]) -> bool:
    """Whether the numbers are much larger where the answer is right, as counts of cases are."""
    sides: tuple[list[float], list[float]] = [], []
    for row, value in zip(table.sample, values, strict=True):
        sides[row[pair[0]] == row[pair[1]]].append(value)
    wrong, right = sides
    return bool(wrong) and len(right) > 1 and min(right) > 2 * sum(wrong) / len(wrong)


def _holds_rates(found: Candidates, at: int, classes: int) -> bool:
    """By its name or its signs, or because it adds up to one whole, or to one for each class."""
    name, values = found.table.names[at], found.table.values(at)
    if headings.is_rate(name) or (values and all(value.endswith("%") for value in values)):
        return True
    if headings.is_score(name) or not found.is_fractional(at):
        return False
    total = sum(as_float(value) or 0 for value in values)
    return any(abs(total / whole - 1) < 0.011 for whole in (1, 100, classes, 100 * classes))


def _no_count() -> str:
    return either(command="--count ''", python="counts=''")


def _may_be_count(plan: Plan, found: Candidates, places: Sequence[int], why: str) -> InputError:
    table = plan.table
    return InputError(
        f"In {table.name}, {table.titles(places)} may say how many cases a row stands for. {why}.",
        f"Pass {_no_count()} if each row is one case. Otherwise name the count"
        + to_type(found.wanted, counts=table.names[places[0]]),
    )
