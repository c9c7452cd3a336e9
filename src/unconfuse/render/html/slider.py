"""What the matrix and its metrics would be at other thresholds."""

from collections.abc import Iterator

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Heading, Paragraph
from unconfuse.analysis.cells import OUTCOMES, outcome_name
from unconfuse.analysis.curves import Curve
from unconfuse.analysis.words import (
    amount,
    class_title,
    class_word,
    decimal,
    exact_percent,
    headline,
    threshold_text,
)
from unconfuse.metrics.query import Query
from unconfuse.output import visible
from unconfuse.render.grid import Cell, Grid
from unconfuse.render.html.charts import scales, spots, svg_chart
from unconfuse.render.html.parts import Part, Slider, Stop
from unconfuse.sections.matrix import cells_of
from unconfuse.sections.scores import ScoreQuality

#: What lies across and up in each of the slider's charts.
_AXES = ("fpr", "recall"), ("recall", "precision")


def slider_parts(section: ScoreQuality) -> Iterator[Part]:
    analysis, curve, classes = section.analysis, section.curve, section.classes
    if not len(curve.thresholds):
        return
    positive, is_turned = classes.need_positive("A score"), section.ranking.sign < 0
    # Both curves take the actual labels for the truth.
    charts = [section.roc(), section.precision_recall()] if classes.has_truth else []
    metrics, points = _metrics(analysis, curve), []
    for chart, (x, y) in zip(charts, _AXES, strict=False):
        across, up = scales(chart)
        # A log axis has no 0, so such a point stands on its edge, as the curve does.
        points.append(spots(across(curve.metrics[x]).clip(0, 1), up(curve.metrics[y])))
    stops = []
    for index, threshold in enumerate(curve.thresholds):
        counts = curve.outcomes.take(index)
        stops.append(
            Stop(
                threshold=threshold_text(threshold),
                sentence=visible(headline(classes, counts, weighted=analysis.is_weighted)),
                counts={name: amount(getattr(counts, name).item()) for name in OUTCOMES},
                metrics=[texts[index] for texts in metrics.values()],
                points=[chart[index] for chart in points],
            )
        )
    start = _start(analysis, curve, positive)
    if not is_turned:
        stops, start = stops[::-1], len(stops) - 1 - start
    side = "below" if is_turned else "above"
    yield Heading("Try another threshold" if analysis.has_matrix else "Try a threshold")
    yield Slider(
        stops,
        start,
        rule=f"Predict {class_word(classes, positive)} at or {side}",
        matrix=_matrix(analysis),
        has_truth=classes.has_truth,
        metric_titles=list(metrics),
        charts=list(map(svg_chart, charts)),
    )
    if classes.has_truth and not analysis.has_matrix:
        key = (f"{cell.upper()}: {name}s ({what})." for cell, (name, what) in OUTCOMES.items())
        yield Paragraph(" ".join(key), "quiet")
    yield Paragraph(
        "Only this section follows the slider. Its figures have no intervals, and a threshold "
        "that is picked on these rows tends to do worse on new ones.",
        "quiet",
    )
    if (analysis.has_matrix and analysis.once(cells_of).has_no_answers) or np.any(
        curve.outcomes.unanswered
    ):
        yield Paragraph(
            "A positive row with no score counts here as not flagged. A negative one is in no "
            "cell.",
            "quiet",
        )


def _start(analysis: Analysis, curve: Curve, positive: int) -> int:
    """The report's threshold; else the nearest to its matrix, or to flagging the true number."""
    if (threshold := analysis.view.tally.declared.threshold) is not None:
        return int((curve.thresholds == threshold).argmax())
    wanted = analysis.counts.flagged[positive] if analysis.has_matrix else curve.outcomes.positives
    return int(np.abs(curve.outcomes.flagged - wanted).argmin())


def _metrics(analysis: Analysis, curve: Curve) -> dict[str, list[str]]:
    """Each metric's text at each threshold, by title."""
    prevalence, volume = analysis.settings.prevalence, analysis.settings.volume
    at = f" at a prevalence of {exact_percent(prevalence)}" if prevalence else ""
    per = f" in {volume.size:,} {volume.unit}" if volume else ""
    precision = analysis.title(Query.parse("precision"))
    figures = {
        "fpr": "False positive rate",
        "projected_precision": f"{precision}{at}",
        "projected_npv": f"NPV{at}",
        "expected_cost": f"Expected cost a row{at}",
    }
    if prevalence:
        figures |= {"precision": f"{precision} in these rows", "npv": "NPV in these rows"}
    cases = {"expected_tp": f"Caught{per}", "expected_fp": f"False alarms{per}"}
    texts = {}
    for name, values in curve.metrics.items():
        if not (analysis.classes.has_truth or name in analysis.settings.vocabulary):
            continue
        if name in cases:
            texts[cases[name]] = [f"{value:,.0f}" for value in values.tolist()]
        else:
            title = figures.get(name) or analysis.title(Query.parse(name))
            texts[title] = list(map(decimal, values.tolist()))
    return texts


def _matrix(analysis: Analysis) -> Grid:
    classes, is_turned = analysis.classes, analysis.settings.layout == "predicted-rows"
    titles = [class_title(classes, index) for index in (0, 1)]
    step = -1 if is_turned else 1
    rows = [
        [Cell(titles[row]), *(Cell(outcome_name(classes, *(row, one)[::step])) for one in (0, 1))]
        for row in (0, 1)
    ]
    on_rows, on_columns = ("actual", "predicted")[::step]
    return Grid([on_rows, *titles], rows, "lrr", on_columns)
