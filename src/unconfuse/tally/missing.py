"""The rows that leave a view: those with a missing value, and those of an ignored class."""

from itertools import starmap

import numpy as np

from unconfuse.errors import Culprit, InputError, counted, option
from unconfuse.tally.arrays import Codes
from unconfuse.tally.clean import CleanLabels
from unconfuse.tally.spelling import blame
from unconfuse.tally.tally import ACTUAL, LeftOut
from unconfuse.tally.view import View

# After the first, these follow the fields of `LeftOut`.
KEPT, _MISSING_ACTUAL, _MISSING_PREDICTED, _IGNORED = range(4)


def reasons_to_leave(clean: CleanLabels) -> Codes | None:
    """Why each cell leaves, or None if all are kept."""
    tally = clean.tally
    unanswered = {
        name: clean.cells_with(name, {None})
        for name, column in clean.meanings.items()
        if name != ACTUAL and None in column
    }
    for name, score in tally.scores.items():
        if score.size and np.isnan(score.min()):
            unanswered[name] = np.isnan(score if score.ndim == 1 else score.max(axis=1))
    if not (unanswered or clean.ignored or None in clean.meanings[ACTUAL]):
        return None
    reasons = np.zeros(len(tally.measures.rows), np.int8)
    reasons[clean.cells_with(ACTUAL, clean.ignored)] = _IGNORED
    reasons[clean.cells_with(ACTUAL, {None})] = _MISSING_ACTUAL
    for name, cells in unanswered.items():
        cells &= reasons == KEPT
        if clean.declared.missing == "drop":
            reasons[cells] = _MISSING_PREDICTED
        elif clean.declared.missing is None and cells.any():
            raise _missing_predictions(clean, name, int(tally.measures.rows[cells].sum()))
    return reasons


def _missing_predictions(clean: CleanLabels, name: str, rows: int) -> InputError:
    culprit = Culprit(name, (None,))
    if name in clean.meanings:
        culprit = blame(clean.tally, name, clean.meanings[name], [None])[1]
    lack = f"no value for {clean.tally.origin.describe(name)}"
    if name in clean.meanings and (clean.declared.extract or clean.declared.extract_pattern):
        lack = f"an answer in {clean.tally.origin.describe(name)} in which no one class was found"
    return InputError(
        f"{counted(rows, 'row has', 'rows have')} {lack}. "
        "Dropping missing predictions flatters a model.",
        f"Pass {option('missing', 'wrong')} to count them as errors, "
        f"or {option('missing', 'drop')} to leave them out.",
        culprit,
    )


def leave_out(view: View, reasons: Codes) -> View:
    """The view without the cells that leave, which are counted by reason and by group."""
    leaves = reasons != KEPT
    if not leaves.any():
        return view
    leaving, why = view.take(leaves), reasons[leaves]
    left_out = LeftOut(*leaving.measures.summed(why, 4).rows[1:].tolist())
    by_group = {}
    if view.groups:
        groups, codes = leaving.group_codes()
        rows = leaving.measures.summed(codes * 4 + why, 4 * len(groups)).rows.reshape(-1, 4)
        by_group = dict(zip(groups, starmap(LeftOut, rows[:, 1:].tolist()), strict=True))
    return view.take(~leaves)._replace(
        left_out=view.left_out.plus(left_out), left_by_group=by_group
    )


def no_rows(left_out: LeftOut) -> InputError:
    """The error for a view that has no rows left."""
    reasons = left_out.phrases()
    why = f" (left out: {', '.join(reasons)})" if reasons else ""
    return InputError(
        f"There are no rows to judge{why}.", "Pass at least one row with an actual label."
    )
