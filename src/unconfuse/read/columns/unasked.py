"""What is decided about a score only once the rows of all files are counted."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from unconfuse.errors import listed, option, quoted
from unconfuse.read.columns.detect_score import MOST_PROVED, binary_view, gather, proofs
from unconfuse.read.plan import Plan
from unconfuse.tally.tally import ACTUAL, PREDICTED, SCORE, Origin, Tally, score_note

#: Past this many rows a score is read only on request, since it is kept row by row.
MOST_ROWS_FOR_UNASKED_SCORE = 1_000_000

_USUAL_CUT = 0.5
#: Rounding may put a probability a little outside 0 to 1.
_ROUNDING = 0.01


def with_unasked_score(
    plans: Sequence[Plan], names: Sequence[str], tally: Tally
) -> tuple[list[Plan] | None, str]:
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


def with_usual_cut(tally: Tally, plans: Sequence[Plan]) -> Tally:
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


def _range(plan: Plan) -> tuple[float | None, ...]:
    score = f"nullif({plan.table.score(plan.scores[SCORE], plan.declared.na)}, 'nan'::DOUBLE)"
    return plan.table.query(f"min({score}), max({score})")[0]
