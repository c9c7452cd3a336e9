"""Scores, thresholds, costs and base rates."""

from collections.abc import Iterator

from unconfuse.errors import either
from unconfuse.render.document import Block, Cell, Grid, Heading, Paragraph
from unconfuse.render.sections.figures import figure_table, interval_cell, interval_heading, reasons
from unconfuse.render.sections.matrix import confusion_rows
from unconfuse.summary.model import (
    ChoiceSummary,
    CostSummary,
    Figure,
    ProjectionSummary,
    ScoreSummary,
    Summary,
)
from unconfuse.summary.words import (
    amount,
    class_word,
    decimal,
    exact_percent,
    in_the_field,
    percent,
    threshold_text,
)

_BENEFIT_AT = (0.05, 0.1, 0.2, 0.3, 0.5)
_PROJECTED = ("precision", "npv", "accuracy", "f1", "expected_cost")
_IN_THE_FIELD = {"tp": "Caught", "fn": "Missed", "fp": "False alarms"}


def scores_section(summary: Summary, scores: ScoreSummary) -> Iterator[Block]:
    yield from score_figures_section(summary, scores)
    if scores.is_asked and not summary.choice:
        yield from reliability_section(summary, scores)
        yield from benefit_section(scores)
    if summary.matrix is None:
        yield Paragraph(
            "For a matrix, "
            + either(
                command="cut the score with --threshold, or choose one with `unconfuse threshold`.",
                python="cut the score with at(threshold), or pick a threshold with choose().",
            )
        )


def score_figures_section(summary: Summary, scores: ScoreSummary) -> Iterator[Block]:
    yield Heading("The score, over all thresholds")
    figures = [
        figure
        for name, figure in scores.figures.items()
        if name != "brier" or figure.estimate.value == figure.estimate.value
    ]
    yield from figure_table(figures, summary.basis.confidence)


def reliability_section(summary: Summary, scores: ScoreSummary) -> Iterator[Block]:
    confidence = summary.basis.confidence
    if scores.reliability:
        yield Heading("Reliability: are the probabilities what happens?")
        rows = [
            [
                Cell(f"{decimal(one.lowest)} to {decimal(one.highest)}"),
                Cell(f"{one.rows:,}"),
                Cell(decimal(one.predicted)),
                Cell(decimal(one.observed.value)),
                interval_cell(one.observed),
            ]
            for one in scores.reliability
        ]
        header = ["probability", "rows", "predicted", "observed", interval_heading(confidence)]
        yield Grid(header, rows, "lrrrr")


def benefit_section(scores: ScoreSummary) -> Iterator[Block]:
    if benefit := scores.benefit:
        yield Heading(
            "Net benefit: true positives a row, less the false ones at the threshold's odds"
        )
        places = [place for place, at in enumerate(benefit.thresholds) if at in _BENEFIT_AT]
        header = ["threshold", *(f"{benefit.thresholds[place]:g}" for place in places)]
        rows = [
            [Cell(title), *(Cell(decimal(values[place])) for place in places)]
            for title, values in (("the model", benefit.model), ("flag everyone", benefit.flag_all))
        ]
        yield Grid(header, rows, "l" + "r" * len(places))


def choice_section(choice: ChoiceSummary) -> Iterator[Block]:
    curve = choice.neighbours
    threshold = threshold_text(curve.thresholds[choice.chosen])
    if choice.is_met:
        yield Heading(f"Threshold: {threshold}")
        yield Paragraph(choice.verdict)
    else:
        yield Heading("Goal not met")
        yield Paragraph(choice.verdict, "bad")
    metrics = curve.metrics
    columns: dict[str, Iterator[str]] = {
        "TP": map(amount, curve.outcomes.tp),
        "FN": map(amount, curve.outcomes.fn),
        "FP": map(amount, curve.outcomes.fp),
        "TN": map(amount, curve.outcomes.tn),
        "recall": map(decimal, metrics["recall"]),
        "FPR": map(decimal, metrics["fpr"]),
        "precision": map(decimal, metrics.get("projected_precision", metrics["precision"])),
    }
    if "expected_cost" in metrics:
        columns["cost"] = map(decimal, metrics["expected_cost"])
    if "expected_fp" in metrics:
        columns["false alarms"] = (f"{alarms:,.0f}" for alarms in metrics["expected_fp"])
    rows = []
    for place, (at, *values) in enumerate(zip(curve.thresholds, *columns.values(), strict=True)):
        chosen = place == choice.chosen
        texts = [f"{threshold_text(at)}{' <' * chosen}", *values]
        rows.append([Cell(text, tone="strong" if chosen else "") for text in texts])
    yield Grid(["threshold", *columns], rows, "l" + "r" * len(columns))
    if "projected_precision" in metrics:
        yield Paragraph("From precision on, the columns are at the given prevalence.", "quiet")


def costs_section(summary: Summary, costs: CostSummary) -> Iterator[Block]:
    yield Heading("Costs at these rows' own prevalence" if summary.projection else "Costs")
    yield from figure_table(
        [Figure("Expected cost a row", costs.expected)], summary.basis.confidence
    )
    yield Paragraph(
        f"These rows cost {amount(costs.total)} in all. The best constant answer, always "
        f"{class_word(costs.classes, costs.best_constant)}, would cost "
        f"{decimal(costs.constant_cost)} a row."
    )
    if costs.dearest:
        rows = [
            [*row, Cell(amount(one.cost or 0)), Cell(percent(one.part))]
            for row, one in zip(
                confusion_rows(costs.classes, costs.dearest), costs.dearest, strict=True
            )
        ]
        yield Grid(["actual", "predicted", "rows", "cost", "of all cost"], rows, "llrrr")


def projection_section(summary: Summary, projection: ProjectionSummary) -> Iterator[Block]:
    confidence = summary.basis.confidence
    yield Heading(f"At a prevalence of {exact_percent(projection.prevalence)}")
    yield Paragraph(in_the_field(summary.classes, projection))
    chosen = summary.matrix and summary.matrix.is_chosen and not summary.matrix.is_diagnostic
    keys = dict.fromkeys(
        [*_PROJECTED, *(summary.matrix.shown if summary.matrix and chosen else ())]
    )
    figures = [projection.figures[key] for key in keys if key in projection.figures]
    is_diagnostic = bool(summary.matrix and summary.matrix.is_diagnostic)
    yield from figure_table(figures, confidence, methods=is_diagnostic)
    if projection.best_constant:
        best, cost = projection.best_constant
        yield Paragraph(
            f"The best constant answer at this prevalence, always "
            f"{class_word(summary.classes, best)}, would cost {decimal(cost)} a row."
        )
    if projection.volume:
        rows = []
        for cell, title in _IN_THE_FIELD.items():
            value, low, high, _ = projection.expected[cell]
            ends = f"{low:,.0f} to {high:,.0f}" if low == low else "none"
            rows.append(
                [Cell(title), Cell(f"{value:,.0f}" if value == value else "undefined"), Cell(ends)]
            )
        size, unit = projection.volume
        yield Grid([f"of {size:,} {unit}", "expected", interval_heading(confidence)], rows, "lrr")
        yield from reasons(
            (title, projection.expected[cell]) for cell, title in _IN_THE_FIELD.items()
        )
