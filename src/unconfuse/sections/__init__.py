"""The sections of a report, in the order in which every format gives them."""

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.span_errors import WRONG_BOUNDARY

#: Each section's path under this package, and when a report has it. A module is imported only
#: then, which keeps the command's start quick.
_SECTIONS: dict[str, Callable[[Analysis], object]] = {
    "basis.Opening": lambda a: True,
    "boxes.HowMatched": lambda a: a.view.tally.boxes,
    "threshold.ChosenThreshold": lambda a: a.chosen,
    "threshold.GreyZone": lambda a: a.chosen and a.chosen.rule_in,
    "spans.Leaderboard": lambda a: _is_ranked(a),
    "comparison.Verdicts": lambda a: a.is_comparison and not _is_ranked(a),
    "matrix.Headline": lambda a: (
        a.has_matrix and (a.classes.positive is not None or a.classes.has_nothing)
    ),
    "multilabel.LabelHeadline": lambda a: a.has_predictions and not a.has_matrix,
    "slices.WorstSlices": lambda a: _is_search(a),
    "findings.Findings": lambda a: True,
    "sampling.Selection": lambda a: (
        a.has_matrix
        and a.classes.positive is not None
        and a.classes.uncounted is None
        and not a.is_group
    ),
    "matrix.Matrix": lambda a: a.has_matrix,
    "metrics.Overall": lambda a: a.has_predictions,
    "metrics.ByClass": lambda a: a.has_predictions,
    "spans.SpanErrors": lambda a: a.has_matrix and WRONG_BOUNDARY in a.view.details,
    "spans.Tokens": lambda a: a.has_matrix and not a.is_group and "O" in a.classes.labels,
    "matrix.TopConfusions": lambda a: a.has_matrix,
    "extraction.ExtractedAnswers": lambda a: a.view.raw_answers,
    "multilabel.LabelErrors": lambda a: a.has_predictions and not a.has_matrix,
    "folded.Folded": lambda a: a.has_matrix and a.view.unfolded and not a.is_group,
    "comparison.Models": lambda a: a.is_comparison,
    "comparison.Differences": lambda a: a.is_comparison,
    "boxes.FalseAlarms": lambda a: a.view.tally.boxes,
    "boxes.AveragePrecision": lambda a: a.view.tally.boxes and not a.is_comparison,
    "prevalence.AtPrevalence": lambda a: a.settings.prevalence and not a.is_comparison,
    "true_rate.TrueRate": lambda a: a.settings.options.get("flagged"),
    "costs.ErrorCosts": lambda a: a.settings.costs and not a.is_comparison,
    "scores.ScoreQuality": lambda a: a.has_scores,
    "calibration.Calibration": lambda a: a.has_scores,
    "benefit.NetBenefit": lambda a: a.has_one_score,
    "groups.ByGroup": lambda a: a.view.groups and not a.is_comparison,
    "sampling.Clustering": lambda a: a.has_matrix and a.view.cluster and not a.view.has_stretches,
    "periods.ByPeriod": lambda a: _has_periods(a) and not a.is_comparison,
    "models_over_time.ModelsByPeriod": lambda a: _has_periods(a) and a.is_comparison,
    "events.CaughtEvents": lambda a: "event" in a.view.details and not a.is_comparison,
    "models_over_time.ModelsByEvent": lambda a: "event" in a.view.details and a.is_comparison,
    "basis.SampleSize": lambda a: not a.is_comparison,
    "requirements.Requirements": lambda a: a.settings.require,
    "methods.Methods": lambda a: a.settings.options.get("methods"),
}
_USUAL_FIGURES = ("matrix", "metrics", "folded", "scores", "calibration", "benefit")


def _is_ranked(analysis: Analysis) -> bool:
    return analysis.is_comparison and analysis.classes.has_nothing and len(analysis.models) > 2


def _has_periods(analysis: Analysis) -> bool:
    return "time" in analysis.view.details or analysis.view.tally.declared.every is not None


def _is_search(analysis: Analysis) -> bool:
    return "depth" in analysis.settings.options


@cache
def _loaded(name: str) -> type[Section]:
    module, _, section = name.partition(".")
    found: type[Section] = getattr(import_module(f"{__name__}.{module}"), section)
    return found


def _sections(analysis: Analysis) -> list[Section]:
    return [analysis.once(_loaded(name)) for name, has in _SECTIONS.items() if has(analysis)]


def sections_of(analysis: Analysis) -> list[Section]:
    return analysis.once(_sections)


def shown_sections(analysis: Analysis) -> list[Section]:
    """Those that are printed. Beside slices, the usual figures are printed only on request."""
    sections, settings = sections_of(analysis), analysis.settings
    is_asked = analysis.asked or settings.normalize or settings.layout != "actual-rows"
    if is_asked or not _is_search(analysis):
        return sections
    return [one for one in sections if one.__module__.rpartition(".")[2] not in _USUAL_FIGURES]


def findings_of(analysis: Analysis) -> list[Finding]:
    return analysis.once(_findings)


def _findings(analysis: Analysis) -> list[Finding]:
    return [finding for section in sections_of(analysis) for finding in section.findings()]


def data_of(analysis: Analysis) -> Iterator[Block]:
    """Everything that data formats hold."""
    return (block for section in sections_of(analysis) for block in section.data())


def all_pictures() -> dict[str, str]:
    """Every kind of picture, with what it needs."""
    return {kind: needs for name in _SECTIONS for kind, needs in _loaded(name).draws.items()}
