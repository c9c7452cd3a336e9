"""Telling a table of counts in long form from a row for each case."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from unconfuse.count.tables.histograms import would_repeat
from unconfuse.count.written_numbers import as_float
from unconfuse.errors import InputError, option, quoted
from unconfuse.files import headings
from unconfuse.files.columns.candidates import Candidates
from unconfuse.files.options import to_type, to_type_one_of
from unconfuse.files.plan import ReadPlan
from unconfuse.files.stack import Stack
from unconfuse.files.table import FileTable, column
from unconfuse.tally.tally import ACTUAL, is_prediction

_MOST_SITE_COLUMNS = 3


def with_count(plan: ReadPlan, found: Candidates) -> ReadPlan:
    """The plan with its count, if a column is one. A doubt stops the run."""
    table, names = found.table, found.table.names
    used = {at for _, at in plan.parts()}
    spare = [at for at in found.free if at not in used]
    pair = [at for name, at in plan.keys.items() if name == ACTUAL or is_prediction(name)]
    has_score = bool(plan.scores or plan.class_scores)
    is_wide = len(names) >= headings.WIDE
    # One cell of text does not make it a feature: counting will name that cell.
    named = [at for at in spare if headings.is_count(names[at]) and _has_digits(table, at)]
    sure = [at for at in named if headings.is_count(names[at], surely=True)]
    if named:
        _refuse_blank_repeats(table, found.actual)
    if named and not has_score and _never_repeat(table, pair):
        if is_wide or len(named) > 1 or not sure:
            raise _may_be_count(found, sure or named, "No pair of labels repeats")
        return plan._replace(counts=sure[0]).noting(
            f"Column {quoted(names[sure[0]])} was taken as a count of rows: "
            "no pair of labels repeats."
        )
    counts = [at for at in sure if not found.columns.is_fractional(at)]
    if counts and is_wide:
        return plan.noting(
            f"Column {quoted(names[counts[0]])} was taken for a feature, so each row counts once. "
            f"If it is a count, pass {option('counts', names[counts[0]])}."
        )
    if counts:
        why = "Each row has a score" if has_score else "Pairs of labels repeat"
        raise _may_be_count(found, counts, f"{why}, so it may as well be a feature")
    if not is_wide and plan.weights is None:
        _refuse_unnamed_count(plan, found, pair, spare)
        _refuse_histogram(plan, found, spare)
    return plan


def _has_digits(table: FileTable, at: int) -> bool:
    return any(digit in value for value in table.values(at) for digit in "123456789")


def _never_repeat(stack: Stack, columns: Sequence[int]) -> bool:
    """Whether no file has two rows that are alike in these columns."""
    for table, indices in stack.files:
        own = [indices[at] for at in columns]
        if len({tuple(row[at] for at in own) for row in table.sample}) < len(table.sample):
            return False
    return all(table.is_whole for table, _ in stack.files) or not stack.ask(
        lambda _, indices: ", ".join(column(indices[at]) for at in columns),
        "GROUP BY ALL HAVING count(*) > 1 LIMIT 1",
    )


def _refuse_blank_repeats(table: FileTable, actual: int) -> None:
    labels = [row[actual].strip() for row in table.sample]
    runs = sum(1 for is_filled, _ in groupby(labels, bool) if not is_filled)
    if runs > 1 and labels[0] and len(set(table.values(actual))) == len(table.values(actual)):
        raise InputError(
            f"{table.name} looks like a table of counts that leaves a repeated label blank in "
            f"{table.titles([actual])}.",
            "Write the label in every row. In Excel, choose Repeat All Item Labels.",
        )


def _refuse_unnamed_count(
    plan: ReadPlan, found: Candidates, pair: Sequence[int], spare: Sequence[int]
) -> None:
    """Several pairs for each class, once at each site, beside numbers, is a table by any name."""
    table = found.table
    others = [at for at in spare if not _numbers_rows(table, at)]
    if len(pair) != 2 or len(others) > _MOST_SITE_COLUMNS + 1:
        return
    classes = len(set(table.values(pair[0])))
    rates = [at for at in others if _holds_rates(found, at, classes)]
    given = [at for at in plan.keys.values() if at not in pair]
    for at in sorted(spare, key=rates.__contains__):
        values = _sizes(table, at)
        if not values or (at not in rates and headings.is_score(table.names[at])):
            continue
        rest = [one for one in others if one != at and one not in rates]
        sites = given + [one for one in rest if _may_be_site(table, one)]
        site_count = len({tuple(row[one] for one in sites) for row in table.sample})
        cells = len(values) / site_count / len(table.files)
        is_whole = all(value.is_integer() for value in values)
        is_full = len(values) > 3 and cells >= max(classes * classes // 2, 3)
        # Four rows beside some features may as well be four cases.
        is_bare = classes > 2 or site_count > 1 or set(rest) <= set(sites)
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
                "Export it without normalising. If each row is one case, say so"
                + to_type(found.wanted, counts=""),
            )
        across = f"Rows repeat only across {table.titles(sites)}"
        raise _may_be_count(found, [at], across if sites else "No pair of labels repeats")


def _refuse_histogram(plan: ReadPlan, found: Candidates, spare: Sequence[int]) -> None:
    """Scores on a grid that never repeat within a class, beside whole numbers, are a histogram."""
    table = found.table
    scores = list(plan.scores.values()) or found.scores[:1]
    others = [at for at in spare if at not in scores and not _numbers_rows(table, at)]
    if len(scores) != 1 or plan.class_scores or len(others) > _MOST_SITE_COLUMNS + 1:
        return
    for at in others:
        sites = [one for one in others if one != at and _may_be_site(table, one)]
        keys = [*plan.keys.values(), *sites]
        if (
            not found.columns.is_fractional(at)
            and max(_sizes(table, at), default=0) > 1
            and _would_repeat(table, keys, scores[0])
            and _never_repeat(table, [*keys, *scores])
        ):
            raise _may_be_count(found, [at], "No score repeats within a class, as in a histogram")


def _would_repeat(table: FileTable, keys: Sequence[int], score: int) -> bool:
    scores = np.array([as_float(text) for text in table.values(score)], float)
    sizes = Counter(tuple(row[at] for at in keys) for row in table.sample)
    return would_repeat(scores, np.array(list(sizes.values())))


def _sizes(table: FileTable, at: int) -> list[float]:
    """A column's numbers, or none if it is no column of sizes or only numbers the rows.

    A stray cell, such as `<5` or a unit under the header, counts as 0.
    """
    read = [as_float(row[at].rstrip("% ")) for row in table.sample]
    numbers = [value or 0.0 for value in read]
    if read.count(None) > max(1, len(read) // 10) or min(numbers) < 0 or not any(numbers):
        return []
    return [] if _numbers_rows(table, at) and max(numbers) <= len(numbers) else numbers


def _may_be_site(table: FileTable, at: int) -> bool:
    return 2 * len(set(table.values(at))) <= len(table.sample)


def _numbers_rows(table: FileTable, at: int) -> bool:
    return headings.is_index(table.names[at]) and not _may_be_site(table, at)


def _is_diagonal(table: FileTable, pair: Sequence[int], values: Sequence[float]) -> bool:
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
    if headings.is_score(name) or not found.columns.is_fractional(at):
        return False
    total = sum(as_float(value) or 0 for value in values)
    return any(abs(total / whole - 1) < 0.011 for whole in (1, 100, classes, 100 * classes))


def _may_be_count(found: Candidates, indices: Sequence[int], why: str) -> InputError:
    table = found.table
    names = [table.names[at] for at in indices]
    return InputError(
        f"In {table.name}, {table.titles(indices)} may say how many cases a row stands for. {why}.",
        "Name the count, or name none if each row is one case"
        + to_type_one_of(found.wanted, [{"counts": name} for name in [*names[:2], ""]]),
    )
