"""The proof that a column found unasked is what its name suggests."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from unconfuse.counting.request import Request
from unconfuse.counting.rows import from_cells
from unconfuse.errors import InputError, either, option, quoted
from unconfuse.files import headings
from unconfuse.files.advice import to_type
from unconfuse.files.finding import Candidates
from unconfuse.files.plan import Plan
from unconfuse.files.table import Table, column
from unconfuse.tally.arrays import Floats
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import MAX_LABELS, Text
from unconfuse.tally.table import ACTUAL, PREDICTED, Measures, Tally, is_prediction, merge
from unconfuse.tally.view import View
from unconfuse.tally.viewing import class_places, view

_MOST_SITE_COLUMNS = 3
_MOST_TRIED = 40


def binary_view(tally: Tally) -> View | None:
    """The view, if there is one and it has a positive class."""
    try:
        result = view(tally._replace(declared=tally.declared._replace(threshold=None)))
    except InputError:
        return None
    return None if result.classes.positive is None else result


class Evidence(NamedTuple):
    """A table's labels, and the range of some scores for each (actual, predicted) pair."""

    tally: Tally
    labels: list[tuple[str | None, ...]]
    #: Cells by scores by (lowest, highest, how many are missing).
    ranges: Floats


def gather(
    table: Table, keys: dict[str, int], scores: Sequence[int], declared: Declared
) -> Evidence:
    labels = list(map(table.label, keys.values()))
    sums = ["count(*)"]
    for at in scores:
        value = f"nullif({table.score(at, declared.na)}, 'nan'::DOUBLE)"
        sums += [f"min({value})", f"max({value})", f"count(*) - count({value})"]
    rows = table.query(", ".join(labels + sums), f"GROUP BY ALL LIMIT {MAX_LABELS}")
    columns = {name: [row[at] and Text(row[at]) for row in rows] for at, name in enumerate(keys)}
    counts = np.array([row[len(keys)] for row in rows], np.int64)
    tally = from_cells(Request(columns, declared=declared), Measures(counts))
    ranges = np.array([row[len(keys) + 1 :] for row in rows], float)
    return Evidence(
        tally, [row[: len(keys)] for row in rows], ranges.reshape(len(rows), len(scores), 3)
    )


def reproducing(
    plan: Plan, predicted: int, scores: Sequence[int], *, named: bool = False
) -> list[int] | None:
    """The scores on which one cut gives the predictions; None without a positive class."""
    keys = {ACTUAL: plan.keys[ACTUAL], PREDICTED: predicted}
    evidence = gather(plan.table, keys, scores, plan.declared)
    proven = proofs([evidence], named=named)
    return None if proven is None else list(compress(scores, proven))


def proofs(files: Sequence[Evidence], *, named: bool = False) -> list[bool] | None:
    """For each score, whether one cut on it gives every file's predictions.

    A score that the user has not `named` must also be complete, and be put to a real test.
    """
    tally = merge([evidence.tally for evidence in files])
    result = binary_view(tally)
    if result is None:
        return None
    places, positive = class_places(result), result.classes.need_positive("A score")
    sides = np.array(
        [
            None if places[ACTUAL][actual] is None else places[PREDICTED][answer]
            for evidence in files
            for actual, answer in evidence.labels
        ],
        float,
    )
    ranges = np.concatenate([evidence.ranges for evidence in files])
    higher, lower = ranges[sides == positive], ranges[sides == 1 - positive]
    if tally.declared.lower_is_positive:
        higher, lower = lower, higher
    lowest = np.fmin.reduce(higher[:, :, 0], initial=np.inf)
    proven = lowest > np.fmax.reduce(lower[:, :, 1], initial=-np.inf)
    if not named:
        is_complete = ranges[~np.isnan(sides), :, 2].sum(axis=0) == 0
        proven &= is_complete & (len(higher) > 0) & (len(lower) > 0)
    return list(map(bool, proven))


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
    others = [one for one in spare if one not in counts and not headings.is_index(table.names[one])]
    sites = [one for one in others if 2 * len(set(table.values(one))) <= len(table.sample)]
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


def _minding_unnamed_count(
    plan: Plan, found: Candidates, pair: Sequence[int], spare: Sequence[int]
) -> Plan:
    """Most pairs of classes once each, beside a column of numbers, is a table by any name."""
    table = plan.table
    size = len(set(table.values(pair[0])))
    numbers = [
        at for at in spare if not headings.is_index(table.names[at]) and found.is_numeric(at)
    ]
    if len(pair) != 2 or len(numbers) != 1 or len(table.sample) < max(size * size // 2, 4):
        return plan
    name = table.names[numbers[0]]
    if headings.is_score(name) or not _never_repeat(table, pair):
        return plan
    sizes = table.values(numbers[0])
    if (
        all(map(str.isdecimal, sizes))
        and (size > 2 or len(spare) == 1)
        and max(map(len, sizes), default=0) > 1
    ):
        raise _may_be_count(plan, found, numbers, "No pair of labels repeats")
    return plan


def _may_be_count(plan: Plan, found: Candidates, places: Sequence[int], why: str) -> InputError:
    table = plan.table
    none = either(command="--count ''", python="counts=''")
    return InputError(
        f"In {table.name}, {table.titles(places)} may say how many cases a row stands for. {why}.",
        f"Pass {none} if each row is one case. Otherwise name the count"
        + to_type(found.wanted, counts=table.names[places[0]]),
    )
