"""The part of a report that says what the model would do in a population of another make-up."""

from unconfuse.errors import InputError, option
from unconfuse.inference.estimate import Estimate
from unconfuse.inference.intervals import intervals
from unconfuse.inference.projection import projected, projected_outcomes
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Table
from unconfuse.summary.matrix import asked_metrics
from unconfuse.summary.model import Figure, ProjectionSummary
from unconfuse.summary.settings import Named, Settings
from unconfuse.tally.view import View

_ALWAYS = (
    *("precision", "npv", "accuracy", "f1", "mcc", "kappa"),
    *("recall", "specificity", "fpr", "fnr", "error_rate", "balanced_accuracy"),
)
_RATES = {"tp": "recall", "fn": "fnr", "fp": "fpr", "tn": "specificity"}


def summarise_projection(view: View, prevalence: float, settings: Settings) -> ProjectionSummary:
    positive = view.classes.need_positive("A prevalence")
    asked = [one for one in asked_metrics(view, settings.metrics) if one.metric.scale_free]
    wanted = {one.key: one for one in (*map(Named.parse, _ALWAYS), *asked)}
    titles = {key: one.title for key, one in wanted.items()}
    if "diagnostic" in settings.metrics:
        titles["precision"] = "PPV"
    queries = {
        key: one.query(positive if one.metric.scope == "class" else None)
        for key, one in wanted.items()
    }
    constant = None
    if settings.costs:
        priced, cost = settings.costs.priced(view)
        if priced is not view:
            raise InputError(
                "A prevalence projects two classes, and the costs are of finer ones.",
                f"Price the two with {option('cost_fn')} and {option('cost_fp')}.",
            )
        queries["expected_cost"], titles["expected_cost"] = cost, "Expected cost"
        mix = (1 - prevalence, prevalence) if positive else (prevalence, 1 - prevalence)
        always = mix @ cost.parameters["costs"].grid
        constant = int(always.argmin()), float(always.min())
    estimates = projected(view, prevalence, list(queries.values()), settings.confidence)
    figures = {key: Figure(titles[key], one) for key, one in zip(queries, estimates, strict=True)}

    expected = {}
    if settings.volume:
        shares = projected_outcomes(Table.of(view).outcomes.take(positive), prevalence)
        rates = intervals(view, [queries[rate] for rate in _RATES.values()], settings.confidence)
        for cell, rate in zip(_RATES, rates, strict=True):
            cases = settings.volume.size * (prevalence if cell in ("tp", "fn") else 1 - prevalence)
            value = float(getattr(shares, cell)) * settings.volume.size
            ends = (rate.low * cases, rate.high * cases)
            # A row with no answer counts in the false-alarm rate, but raises no alarm.
            same = abs(value - rate.value * cases) <= 1e-9 * cases
            expected[cell] = (
                Estimate(value, *ends, rate.method, rate.reason)
                if same
                else Estimate(value, reason=rate.reason or "some rows have no answer")
            )
    return ProjectionSummary(prevalence, figures, settings.volume, expected, constant)


def projected_figure(view: View, query: Query, settings: Settings) -> Estimate:
    """One figure at the settings' prevalence. A count is of the settings' volume."""
    assert settings.prevalence is not None
    if query.metric.scale_free:
        return projected(view, settings.prevalence, [query], settings.confidence)[0]
    cell = next((cell for cell in _RATES if lookup(cell) is query.metric), None)
    if not (settings.volume and cell and query.place == view.classes.positive):
        raise InputError(
            f"{query.metric.name} grows with the number of cases, which a prevalence leaves open.",
            f"Use a rate, or the positive class's tp, fn, fp or tn with {option('volume')}.",
        )
    return summarise_projection(view, settings.prevalence, settings._replace(metrics=())).expected[
        cell
    ]
