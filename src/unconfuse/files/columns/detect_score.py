"""Whether a column that was not named is the score: one cut on it must give the predictions."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from unconfuse.count.arrays.rows import from_cells
from unconfuse.count.request import Request
from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.files.columns.candidates import Candidates
from unconfuse.files.plan import ReadPlan
from unconfuse.files.table import FileTable
from unconfuse.tally.adding import merge
from unconfuse.tally.arrays import Floats
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import MAX_LABELS, Text
from unconfuse.tally.ranking import has_one_cut
from unconfuse.tally.tally import ACTUAL, PREDICTED, SCORE, Measures, Origin, Tally, score_note
from unconfuse.tally.view import View
from unconfuse.tally.viewing import class_indices, view

MOST_PROVED = 16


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
    table: FileTable, keys: dict[str, int], scores: Sequence[int], declared: Declared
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


def gather_all(found: Candidates, keys: dict[str, int], scores: Sequence[int]) -> list[Evidence]:
    """The evidence of each file in a stack."""
    lower = (SCORE,) if found.wanted.lower_is_positive else ()
    declared = found.wanted.declared._replace(lower_is_positive=lower)
    return [
        gather(
            table,
            {part: indices[at] for part, at in keys.items()},
            [indices[at] for at in scores],
            declared,
        )
        for table, indices in found.table.files
    ]


def reproducing(
    found: Candidates, predicted: int, scores: Sequence[int], *, named: bool = False
) -> list[int] | None:
    """The scores on which one cut gives the predictions; None without a positive class."""
    scores = scores[:MOST_PROVED]
    evidence = gather_all(found, {ACTUAL: found.actual, PREDICTED: predicted}, scores)
    proven = proofs(evidence, named=named)
    return None if proven is None else list(compress(scores, proven))


def proofs(files: Sequence[Evidence], *, named: bool = False) -> list[bool] | None:
    """For each score, whether one cut on it gives every file's predictions.

    A score that the user has not `named` must also be complete, and be put to a real test.
    """
    tally = merge([evidence.tally for evidence in files])
    result = binary_view(tally)
    if result is None:
        return None
    indices, positive = class_indices(result), result.classes.need_positive("A score")
    sides = np.array(
        [
            None if indices[ACTUAL][actual] is None else indices[PREDICTED][answer]
            for evidence in files
            for actual, answer in evidence.labels
        ],
        float,
    )
    ranges = np.concatenate([evidence.ranges for evidence in files])
    flagged, cleared = ranges[sides == positive, :, :2], ranges[sides == 1 - positive, :, :2]
    proven = [
        has_one_cut(flagged[:, at], cleared[:, at], tally.declared) for at in range(ranges.shape[1])
    ]
    if named:
        return proven
    is_complete = ranges[~np.isnan(sides), :, 2].sum(axis=0) == 0
    is_tested = len(flagged) > 0 and len(cleared) > 0
    return [bool(is_tested and both) for both in is_complete & np.array(proven, bool)]


#: Past this many rows a score is read only on request, since it is kept row by row.
MOST_ROWS_FOR_UNASKED_SCORE = 1_000_000

_USUAL_CUT = 0.5
#: Rounding may put a probability a little outside 0 to 1.
_ROUNDING = 0.01


def with_unasked_score(
    plans: Sequence[ReadPlan], names: Sequence[str], tally: Tally
) -> tuple[list[ReadPlan] | None, str]:
    """The plans with the score that reproduces every file's predictions, and what to say of it."""
    passed, to_name = f"Passed over {listed(names, 3)}", option("score", names[0])
    if binary_view(tally) is None:
        if len(names) > 2:
            return None, f"{passed}: AUC and top-k need {option('class_scores', True)}."
        return None, f"{passed}: a score needs a positive class ({option('positive')})."
    if any(plan.counts is not None for plan in plans):
        return None, (
            f"{passed}: beside a count it may be a mean. If it is each case's own score, "
            f"pass {to_name}."
        )
    if tally.measures.rows.sum() > MOST_ROWS_FOR_UNASKED_SCORE:
        return None, (
            f"{passed}: past {MOST_ROWS_FOR_UNASKED_SCORE:,} rows a score is read only "
            f"with {to_name}."
        )
    everywhere = [
        name for name in names[:MOST_PROVED] if all(name in plan.table.names for plan in plans)
    ]
    evidence = [
        gather(
            plan.table,
            {part: plan.keys[part] for part in (ACTUAL, PREDICTED)},
            list(map(plan.table.names.index, everywhere)),
            plan.declared,
        )
        for plan in plans
    ]
    proven = list(compress(everywhere, proofs(evidence) or ()))
    if not proven:
        return None, (
            f"Passed over {listed(names)} as a score: no cut on it gives every prediction, or a "
            f"value is missing. If it is the positive class's, pass {to_name}."
        )
    scored = [plan._replace(scores={SCORE: plan.table.names.index(proven[0])}) for plan in plans]
    return scored, score_note(proven[0])


def with_usual_cut(tally: Tally, plans: Sequence[ReadPlan]) -> Tally:
    """Cuts a column that is named as a probability at 0.5, if every value in it is one."""
    grid = tally.declared.grid
    if not plans or not all(plan.may_be_cut for plan in plans) or (grid and _USUAL_CUT not in grid):
        return tally
    # A grid has moved the scores, so only the files still know their range.
    scores = np.array(list(map(_range, plans)), float) if grid else tally.scores[SCORE]
    if (scores < -_ROUNDING).any() or (scores > 1 + _ROUNDING).any():
        return tally
    name = plans[0].table.names[plans[0].scores[SCORE]]
    note = (
        f"With no column of predictions, the probability {quoted(name)} was cut at {_USUAL_CUT}. "
        f"Choose another cut with {option('threshold')}."
    )
    return tally._replace(
        declared=tally.declared._replace(threshold=_USUAL_CUT),
        origin=tally.origin.plus(Origin(notes=(note,))),
    )


def _range(plan: ReadPlan) -> tuple[float | None, ...]:
    score = f"nullif({plan.table.score(plan.scores[SCORE], plan.declared.na)}, 'nan'::DOUBLE)"
    return plan.table.query(f"min({score}), max({score})")[0]
