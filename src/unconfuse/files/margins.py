"""How sure a model was of each error. The surest errors are the likeliest to have a wrong label."""

from collections.abc import Mapping

import numpy as np

from unconfuse.errors import InputError, option
from unconfuse.files.columns.candidates import Candidates, Columns
from unconfuse.files.columns.detect_class_scores import find_family
from unconfuse.files.columns.headings import is_confidence, is_probability
from unconfuse.files.options import ReadOptions
from unconfuse.files.plan import Plan
from unconfuse.files.stack import Stack
from unconfuse.tally.labels import Label
from unconfuse.tally.spelling import tidy
from unconfuse.tally.tally import ACTUAL, CLASS_SCORES, PREDICTED, SCORE
from unconfuse.tally.view import View

#: For each label key, the index of the class that each label belongs to.
Places = Mapping[str, Mapping[Label, int | None]]


def margin_sql(plan: Plan, view: View, indices: Places, wanted: ReadOptions) -> str:
    """SQL for a row's margin, given its actual class `p0` and its predicted class `p1`.

    With a score for each class, that is the predicted class's score less the actual class's. With
    one score, it is how far that lies on the wrong side of the cut. With only the model's
    confidence in its answer, it is that. It is NaN with no answer.
    """
    if list(view.predicted) != [PREDICTED]:
        raise InputError(
            f"{option('errors_by', 'confidence')} is for one model, and there are several.",
            "Judge one at a time.",
        )
    if boxes := view.tally.boxes:
        score = plan.table.score(plan.scores[SCORE], ())
        return f"{score} - '{boxes.threshold!r}'::DOUBLE"
    if SCORE in plan.scores:
        return _from_cut(plan, view)
    found = Candidates(Columns(Stack([plan.table]), wanted), plan.keys[ACTUAL])
    scores = _class_scores(plan, indices, found)
    if len(scores) < 2:
        names = plan.table.names
        # Among several classes, a lone probability can only be that of the answer.
        is_lone = not scores and len((view.unfolded or view).classes.labels) > 2
        fits = [is_confidence, is_probability] if is_lone else [is_confidence]
        sure = [at for at in found.scores if any(test(names[at]) for test in fits)]
        if len(sure) == 1:
            return plan.table.score(sure[0], plan.declared.na)
        raise InputError(
            f"{option('errors_by', 'confidence')} needs the model's scores, and none is used.",
            f"Name the positive class's score with {option('score').rstrip('=')}, or a score for "
            f"each class with {option('class_scores').rstrip('=')}.",
        )
    best = (f"greatest({', '.join(scores.get(index, ['NULL']))})" for index in range(view.size))
    listed = f"[{', '.join(best)}]"
    return f"coalesce({listed}[p1 + 1] - {listed}[p0 + 1], 'nan'::DOUBLE)"


def _from_cut(plan: Plan, view: View) -> str:
    declared, positive = view.tally.declared, view.classes.need_positive("A margin")
    sign = -1 if SCORE in declared.lower_is_positive else 1
    cut = declared.threshold
    if cut is None:
        # The model's own cut lies between the scores of the rows that it flags and clears.
        scores, answers = sign * view.scores[SCORE], view.predicted[PREDICTED]
        flagged, cleared = (scores[answers == side] for side in (positive, 1 - positive))
        ends = [np.fmin.reduce(flagged, initial=np.nan), np.fmax.reduce(cleared, initial=np.nan)]
        cut = sign * np.nanmean(ends)
    score = plan.table.score(plan.scores[SCORE], declared.na)
    return f"({score} - '{float(cut)!r}'::DOUBLE) * if(p0 = {positive}, {-sign}, {sign})"


def _class_scores(plan: Plan, indices: Places, found: Candidates) -> dict[int, list[str]]:
    """SQL for the scores of each class. Beside a column of predictions, they are found by name."""
    if plan.class_scores:
        classes = map(indices[CLASS_SCORES].get, plan.declared.score_classes)
        columns = dict(zip(plan.class_scores, classes, strict=True))
    else:
        known = {tidy(one): at for key in (ACTUAL, PREDICTED) for one, at in indices[key].items()}
        columns = {at: known.get(label) for at, label in find_family(found).items()}
    scores: dict[int, list[str]] = {}
    for at, index in columns.items():
        if index is not None:
            scores.setdefault(index, []).append(plan.table.score(at, plan.declared.na))
    return scores
