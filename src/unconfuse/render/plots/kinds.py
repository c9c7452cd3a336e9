"""Which pictures a report can give, and which of them comes first."""

from collections.abc import Callable
from typing import Any

from unconfuse.errors import InputError, joined, quoted
from unconfuse.render.document import Display
from unconfuse.render.formats import AnySummary
from unconfuse.render.plots import confusions, curves, intervals, matrices
from unconfuse.render.plots.sheet import Sheet
from unconfuse.summary.model import ComparisonSummary, Summary
from unconfuse.summary.sets_model import SetsSummary

Picture = Callable[[Sheet, Any, Display], None]

#: What each kind needs, to say when it is missing.
NEEDS = {
    "matrix": "one model's prediction of one class a row",
    "blocks": "one model's errors",
    "confusions": "one model's errors",
    "classes": "predictions, and in a comparison a class that changed",
    "folded": "classes that were folded into a positive and a negative one",
    "groups": "groups",
    "roc": "one score for each row, and rows of both classes",
    "precision-recall": "one score for each row, and rows of both classes",
    "thresholds": "one model's scores, and rows of both classes",
    "cost": "one model's errors and their costs",
    "reliability": "probabilities, and rows of both classes",
    "net-benefit": "probabilities, and rows of both classes",
    "difference": "two models' predictions",
    "models": "several models",
    "pairs": "several models",
}


def picture_of(summary: AnySummary, kind: str | None) -> Picture:
    own: dict[str, Picture] = {"classes": intervals.labels}
    if not isinstance(summary, SetsSummary):
        own = _of_report(summary) if isinstance(summary, Summary) else _of_comparison(summary)
    possible = {name: own[name] for name in NEEDS if name in own}
    if not possible:
        raise InputError("There is nothing to draw.", "Scores need rows of both classes.")
    if kind is None:
        return _natural(summary, possible)
    if isinstance(kind, str) and kind in possible:
        return possible[kind]
    remedy = f"This result can draw {joined([*possible], 'or')}."
    if not isinstance(kind, str):
        raise InputError(f"{quoted(kind)} is not a picture's name.", f"Pass Axes as ax=. {remedy}")
    if kind in NEEDS:
        raise InputError(f"The picture {quoted(kind)} needs {NEEDS[kind]}.", remedy)
    raise InputError(f"There is no picture {quoted(kind)}.", remedy)


def _natural(summary: AnySummary, possible: dict[str, Picture]) -> Picture:
    first = ["roc", "difference", "models", "classes"]
    if isinstance(summary, Summary):
        first = ["thresholds"] * bool(summary.choice) + ["groups", "matrix", "roc"]
    kind = next(kind for kind in first if kind in possible)
    is_many = len(summary.classes.labels) > matrices.MANY_CLASSES
    return _overview if kind == "matrix" and is_many and "blocks" in possible else possible[kind]


def _overview(sheet: Sheet, summary: Summary, display: Display) -> None:
    """The worst blocks and, where the figure is ours to fill, the top confusions."""
    matrices.blocks(sheet, summary, display)
    if sheet.is_ours:
        confusions.commonest(sheet.beside(), summary, display, sheet.height)


def _of_report(summary: Summary) -> dict[str, Picture]:
    found = _of_scores(summary)
    if summary.matrix:
        found |= {"matrix": matrices.matrix, "classes": intervals.classes}
        if summary.matrix.confusions:
            found["confusions"] = confusions.commonest
        if matrices.has_blocks(summary):
            found["blocks"] = matrices.blocks
    if summary.folded:
        found["folded"] = intervals.folded
    if summary.groups:
        found["groups"] = intervals.groups
    if summary.costs and summary.costs.dearest:
        found["cost"] = confusions.dearest
    if summary.scores and "roc" in found:
        found["thresholds"] = curves.thresholds
        if summary.costs and "expected_cost" in summary.scores.curve().metrics:
            found["cost"] = curves.cost
    return found


def _of_comparison(comparison: ComparisonSummary) -> dict[str, Picture]:
    found = _of_scores(comparison) | {"models": intervals.models, "pairs": intervals.pairs}
    pair = matrices.outer_pair(comparison)
    if pair.fixed is not None:
        found["difference"] = matrices.difference
    if pair.classes:
        found["classes"] = intervals.changed_classes
    if pair.groups:
        found["groups"] = intervals.changed_groups
    return found


def _of_scores(summary: curves.Scored) -> dict[str, Picture]:
    scores = [one for _, one in curves.scored(summary).values() if 0 < one.prevalence < 1]
    found: dict[str, Picture] = {}
    if scores:
        found |= {"roc": curves.roc, "precision-recall": curves.precision_recall}
    if any(one.reliability for one in scores):
        found |= {"reliability": curves.reliability, "net-benefit": curves.net_benefit}
    return found
