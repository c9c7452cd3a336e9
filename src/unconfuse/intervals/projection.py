"""Figures at another prevalence, where recall and specificity stay what they were."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from unconfuse.intervals import ratios
from unconfuse.intervals.against_rest import AgainstRest
from unconfuse.intervals.delta import pseudo_rows
from unconfuse.intervals.estimate import Confidence, Estimate
from unconfuse.intervals.matrix import intervals
from unconfuse.intervals.proportions import FN, FP, TN, TP, outcome_marks
from unconfuse.intervals.reasons import ONE_SIDED, undefined, withheld_for_masks, within, without
from unconfuse.intervals.whole_table import Smoothed
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.tally.arrays import Array, Codes, Floats, sum_by
from unconfuse.tally.view import Classes, View

_GIVEN = "it follows from the prevalence, which is given"


def projected_outcomes(outcomes: Outcomes, prevalence: float) -> Outcomes:
    """The shares of one row."""
    tp, fn, fp, tn, unanswered, own = outcomes
    with np.errstate(divide="ignore", invalid="ignore"):
        positives, negatives = outcomes.positives * 1.0, outcomes.negatives * 1.0
        return Outcomes(
            tp / positives * prevalence,
            fn / positives * prevalence,
            fp / negatives * (1 - prevalence),
            tn / negatives * (1 - prevalence),
            unanswered / negatives * (1 - prevalence) if np.any(unanswered) else 0.0,
            own / positives * prevalence if np.any(own) else 0.0,
        )


@withheld_for_masks
def projected(
    view: View, prevalence: float, queries: Sequence[Query], confidence: Confidence
) -> list[Estimate]:
    """Each figure where `prevalence` of the rows are of the positive class."""
    positive = view.classes.need_positive("A prevalence")
    shares = np.array([1 - prevalence, prevalence] if positive else [prevalence, 1 - prevalence])
    classes = AgainstRest(view)
    seen = classes.table
    unmoved = [at for at, query in enumerate(queries) if is_unmoved(query)]
    same = intervals(view, [queries[at] for at in unmoved], confidence)
    found = dict(zip(unmoved, same, strict=True))
    if not seen.outcomes.positives.all():
        return [found.get(at) or without(np.nan, ONE_SIDED) for at in range(len(queries))]
    table = seen.with_weight(_moved(seen.actual, seen.weight, shares))
    smoothed = Smoothed(classes, pseudo_rows(confidence))
    for at, query in enumerate(queries):
        if at in found:
            continue
        value = float(query.on(table))
        if value != value:
            found[at] = without(value, undefined(query))
        elif one := _predictive(query, value, classes, shares, confidence):
            found[at] = one
        elif query.metric.name in ("prevalence", "no_information_rate"):
            found[at] = without(value, _GIVEN)
        else:
            found[at] = smoothed.interval(query, value, confidence, partial(_moved, shares=shares))
    return [found[at] for at in range(len(queries))]


def _moved(actual: Codes, weight: Array, shares: Floats) -> Floats:
    """Cells' weights, scaled so that each class has its share."""
    totals = sum_by(actual, weight, 2)[actual]
    moved: Floats = weight / totals * shares[actual].reshape(-1, *[1] * (weight.ndim - 1))
    return moved


def is_unmoved(query: Query) -> bool:
    """Whether the figure is the same at any prevalence, as it is on a table with no symmetry."""
    if query.metric.needs_costs or not query.metric.is_of_matrix:
        return query.key == "roc_auc"
    actual, predicted = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    weight = np.array([71.0, 13, 5, 23])
    weights = np.stack([weight, _moved(actual, weight, np.array([0.03, 0.97]))], axis=1)
    table = SparseTable(Classes((0, 1), "numeric"), actual, predicted, weights)
    before, after = query.at(query.class_index and 1, query.average).on(table).tolist()
    return bool(abs(before - after) < 1e-12)


def _predictive(
    query: Query, value: float, classes: AgainstRest, shares: Floats, confidence: Confidence
) -> Estimate | None:
    """A share of the flagged rows, or of the others: a likelihood ratio through Bayes' rule."""
    marks = outcome_marks(query)
    if classes.view.cluster or query.class_index is None or not marks or marks.hits.sum() != 1:
        return None
    kinds = marks.among.nonzero()[0].tolist()
    if kinds not in ([TP, FP], [FN, TN]):
        return None
    ratio = lookup("lr_positive" if TP in kinds else "lr_negative").ratio
    assert ratio
    counts = np.array(ratio.counts(classes.as_counts(np.array([query.class_index]))))
    factors = ratios.risk_ratio(counts, confidence)
    with np.errstate(divide="ignore"):
        odds = np.concatenate(factors) * shares[query.class_index] / shares[1 - query.class_index]
        low, high = sorted((1 / (1 + (1 / odds if marks.hits[kinds[0]] else odds))).tolist())
    if confidence.is_classic and np.isnan(low):
        return without(value, ratios.EMPTY_CELL)
    # Mercaldo's logit interval is the log method's, carried through the same rule.
    return within(value, low, high, "mercaldo" if confidence.is_classic else ratios.METHOD, (0, 1))
