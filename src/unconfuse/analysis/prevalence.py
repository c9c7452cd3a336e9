"""Figures in a population of another make-up, where recall and specificity stay as they are."""

from collections.abc import Sequence

from unconfuse.analysis.analysis import Analysis, needs_predictions
from unconfuse.errors import InputError, option
from unconfuse.intervals.estimate import Estimate
from unconfuse.intervals.projection import projected, projected_outcomes
from unconfuse.metrics.query import Query

#: The rate that gives each count of cases.
_RATES = {"tp": "recall", "fn": "fnr", "fp": "fpr", "tn": "specificity"}


def projected_estimates(analysis: Analysis, queries: Sequence[Query]) -> list[Estimate]:
    """Figures at the settings' prevalence, of metrics that do not grow with the cases."""
    settings, priced = analysis.settings, list(map(analysis.priced, queries))
    assert settings.prevalence is not None
    if not analysis.has_predictions:
        raise needs_predictions("A prevalence")
    analysis.classes.need_positive("A prevalence")
    analysis.need_true_negatives("A prevalence")
    if any(view is not analysis.labelled for view, _ in priced):
        raise InputError(
            "A prevalence projects two classes, and the costs are of finer ones.",
            f"Price the two with {option('cost_fn')} and {option('cost_fp')}.",
        )
    asked = [query for _, query in priced]
    return projected(analysis.labelled, settings.prevalence, asked, settings.confidence)


def projected_estimate(analysis: Analysis, query: Query) -> Estimate:
    """Any one figure at the settings' prevalence. A count is of the settings' volume."""
    if query.metric.scale_free:
        return projected_estimates(analysis, [query])[0]
    cell = next((cell for cell in _RATES if Query.parse(cell).metric is query.metric), None)
    if not (analysis.settings.volume and cell and query.class_index == analysis.classes.positive):
        raise InputError(
            f"{query.metric.name} grows with the number of cases, which a prevalence leaves open.",
            f"Use a rate, or the positive class's tp, fn, fp or tn with {option('volume')}.",
        )
    return analysis.once(expected_cases)[cell]


def expected_cases(analysis: Analysis) -> dict[str, Estimate]:
    """The "tp", "fn", "fp" and "tn" to expect in the settings' volume."""
    prevalence, volume = analysis.settings.prevalence, analysis.settings.volume
    assert prevalence is not None
    assert volume is not None
    positive = analysis.classes.need_positive("A prevalence")
    shares = projected_outcomes(analysis.table.outcomes.take(positive), prevalence)
    rates = analysis.estimates([Query.parse(rate).at(positive) for rate in _RATES.values()])
    expected = {}
    for cell, rate in zip(_RATES, rates, strict=True):
        cases = volume.size * (prevalence if cell in ("tp", "fn") else 1 - prevalence)
        value = float(getattr(shares, cell)) * volume.size
        # A row with no answer counts in the false-alarm rate, but raises no alarm.
        if abs(value - rate.value * cases) <= 1e-9 * cases:
            ends = rate.low * cases, rate.high * cases
            expected[cell] = Estimate(value, *ends, rate.method, rate.reason)
        else:
            expected[cell] = Estimate(value, reason=rate.reason or "some rows have no answer")
    return expected
