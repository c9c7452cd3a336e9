"""How good a score is where few false alarms can be afforded."""

from typing import NamedTuple

import numpy as np

from unconfuse.errors import InputError
from unconfuse.metrics.query import SLACK
from unconfuse.metrics.registry import of_scores
from unconfuse.metrics.scores import Fitted, Scores
from unconfuse.tally.arrays import Floats, Ints


class _Corner(NamedTuple):
    """The ROC curve from its origin, and where each cell lies on it."""

    fpr: Floats
    recall: Floats
    #: The cell's rows are flagged on the way to this point. Past the end are those with no score.
    steps: Ints
    #: How many negative rows the limit allows.
    within: float

    @classmethod
    def of(cls, s: Scores, max_fpr: float) -> "_Corner | None":
        if not 0 < max_fpr <= 1:
            raise InputError(f"max_fpr is {max_fpr}.", "Pass a share above 0, such as 0.1.")
        ranking = s.ranking
        positives, negatives = ranking.positives.total, ranking.negatives.total
        if not (positives and negatives):
            return None
        thresholds, tp, fp = ranking.cuts
        # A negative row with no score is wrong at every threshold.
        unanswered = negatives - ranking.negatives.from_top[0]
        fpr = np.concatenate([[0, 0], fp]) + unanswered * (np.arange(len(fp) + 2) > 0)
        steps = 2 + np.searchsorted(-ranking.sign * thresholds, -ranking.sign * s.values)
        steps[np.isnan(s.values) & ~s.positive] = 1
        return cls(
            fpr / negatives,
            np.concatenate([[0, 0], tp]) / positives,
            steps,
            max_fpr * ranking.negatives.rows,
        )

    def attained(self, fpr: float) -> int:
        """The last point within a false positive rate."""
        return int(np.searchsorted(self.fpr, fpr * (1 + SLACK), "right")) - 1

    def fitted(self, s: Scores, value: float, of_positive: Floats, of_negative: Floats) -> Fitted:
        """From what a row of each class adds to the value, for each step."""
        influence = np.empty(len(self.steps))
        for cells, worth in ((s.positive, of_positive), (~s.positive, of_negative)):
            own, weight = (
                np.append(worth, 0)[self.steps[cells].clip(max=len(worth))],
                s.weight[cells],
            )
            influence[cells] = (own - np.average(own, weights=weight)) / weight.sum()
        return Fitted(value, influence, among=s.positive, deciding=self.within)


@of_scores("Partial AUC", aliases=("pauc",))
def partial_auc(s: Scores, max_fpr: float = 0.1) -> Fitted:
    """How well does the score rank, counting only thresholds with few false alarms?

    Formula: (1 + (A - f^2 / 2) / (f - f^2 / 2)) / 2, where A is the area under the ROC curve up to
    an FPR of f; chance gets 0.5 and a perfect score 1
    Undefined: one side has no rows
    Misleads: It rests on the few negative cases that score highest. pROC prints A itself unless it
    is asked to correct.
    Source: McClish 1989
    Example: Two positive cases score 0.9 and 0.4, and two negative ones 0.6 and 0.1. Up to an FPR
    of 0.5 the area is 0.25, so it is 0.6667.
    """
    if (roc := _Corner.of(s, max_fpr)) is None:
        return Fitted(np.nan, s.values[:0])
    stop = roc.attained(max_fpr) + 2
    fpr, recall = roc.fpr[:stop], roc.recall[:stop]
    # Each step runs straight, as it does through tied scores. Only its part in the limit counts.
    start, rise, run = fpr[:-1], np.diff(recall), np.diff(fpr)
    inside = np.divide(max_fpr - start, run, out=np.ones(len(run)), where=run > 0).clip(0, 1)
    of_positive = inside * (max_fpr - start - inside * run / 2) / max_fpr
    reached = recall[0] + inside @ rise
    of_negative = inside * (recall[:-1] + inside * rise / 2 - reached) / max_fpr
    found = roc.fitted(
        s, float(of_positive @ rise), *np.pad([of_positive, of_negative], [(0, 0), (1, 0)])
    )
    # What no area and the whole area come to, once they are standardised.
    low = (1 - max_fpr) / (2 - max_fpr)
    value, influence = low + (1 - low) * found.value, (1 - low) * found.influence
    return found._replace(value=value, influence=influence, least=low)


@of_scores("Recall at FPR", aliases=("tpr_at_fpr", "sensitivity_at_fpr"))
def recall_at_fpr(s: Scores, max_fpr: float = 0.1) -> Fitted:
    """How many positive cases can be found within a limit on the false positive rate?

    Formula: the highest recall of any threshold whose FPR is at most f; nothing is interpolated
    Undefined: one side has no rows
    Misleads: The threshold comes from these rows, so its FPR on new ones may pass the limit.
    Example: Two positive cases score 0.9 and 0.4, and two negative ones 0.6 and 0.1. Within an FPR
    of 0.25 only the first is found: 0.5.
    """
    if (roc := _Corner.of(s, max_fpr)) is None:
        return Fitted(np.nan, s.values[:0])
    last = roc.attained(max_fpr)
    # The threshold is as uncertain as the FPR, and moves the recall by the curve's slope there.
    rows = s.ranking.negatives.rows
    reach = 2 * np.sqrt(max_fpr * (1 - max_fpr) / rows) + 1 / rows
    ends = np.clip([max_fpr - reach, max_fpr + reach], 0, 1)
    slope = np.diff(roc.recall[list(map(roc.attained, ends))]) / np.diff(ends)
    flagged = np.ones(last + 1)
    over = np.ones(min(last + 2, len(roc.fpr)))
    return roc.fitted(s, float(roc.recall[last]), flagged, -slope * over)
