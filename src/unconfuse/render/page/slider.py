"""What the matrix and its metrics would be at other thresholds."""

from collections.abc import Iterator

import numpy as np

from unconfuse.metrics.registry import lookup
from unconfuse.output import visible
from unconfuse.render.document import Cell, Display, Grid, Heading, Paragraph
from unconfuse.render.page.charts import curve_charts, curve_points
from unconfuse.render.page.parts import Part, Slider, Stop
from unconfuse.render.sections.matrix import cell_name
from unconfuse.summary.model import Curve, ScoreSummary, Summary
from unconfuse.summary.words import (
    CELLS,
    amount,
    class_title,
    class_word,
    decimal,
    exact_percent,
    headline,
    threshold_text,
)


def slider_parts(summary: Summary, scores: ScoreSummary, display: Display) -> Iterator[Part]:
    curve, classes = scores.curve(), summary.classes
    if not len(curve.thresholds):
        return
    positive = classes.need_positive("A score")
    metrics, points = _metrics(summary, curve), curve_points(curve)
    stops = []
    for place, threshold in enumerate(curve.thresholds):
        counts = curve.outcomes.take(place)
        stops.append(
            Stop(
                threshold=threshold_text(threshold),
                sentence=visible(headline(classes, counts, weighted=summary.basis.is_weighted)),
                counts={name: amount(getattr(counts, name).item()) for name in CELLS},
                metrics=[texts[place] for texts in metrics.values()],
                points=[chart[place] for chart in points],
            )
        )
    start = _start(summary, curve, positive)
    if not scores.lower_is_positive:
        stops, start = stops[::-1], len(stops) - 1 - start
    side = "below" if scores.lower_is_positive else "above"
    yield Heading("Try another threshold" if summary.matrix else "Try a threshold")
    yield Slider(
        stops,
        start,
        rule=f"Predict {class_word(classes, positive)} at or {side}",
        matrix=_matrix(summary, display),
        metric_titles=list(metrics),
        charts=curve_charts({"": scores}),
    )
    yield Paragraph(
        "Only this section follows the slider. Its figures have no intervals, and a threshold "
        "that is picked on these rows tends to do worse on new ones.",
        "quiet",
    )
    if (summary.matrix and summary.matrix.has_no_answers) or np.any(curve.outcomes.unanswered):
        yield Paragraph(
            "A row with no score is a false negative here if it is positive, and otherwise in no "
            "cell.",
            "quiet",
        )


def _start(summary: Summary, curve: Curve, positive: int) -> int:
    """The report's threshold; else the nearest to its matrix, or to flagging the true number."""
    if summary.threshold is not None:
        return int((curve.thresholds == summary.threshold).argmax())
    wanted = summary.matrix.counts.flagged[positive] if summary.matrix else curve.outcomes.positives
    return int(np.abs(curve.outcomes.flagged - wanted).argmin())


def _metrics(summary: Summary, curve: Curve) -> dict[str, list[str]]:
    """Each metric's text at each threshold, by title."""
    field = summary.projection
    at = f" at a prevalence of {exact_percent(field.prevalence)}" if field else ""
    per = f" in {field.volume.size:,} {field.volume.unit}" if field and field.volume else ""
    figures = {"projected_precision": f"Precision{at}", "expected_cost": f"Expected cost a row{at}"}
    cases = {"expected_tp": f"Caught{per}", "expected_fp": f"False alarms{per}"}
    texts = {}
    for name, values in curve.metrics.items():
        if name in cases:
            texts[cases[name]] = [f"{value:,.0f}" for value in values.tolist()]
        else:
            texts[figures.get(name) or lookup(name).title] = list(map(decimal, values.tolist()))
    return texts


def _matrix(summary: Summary, display: Display) -> Grid:
    classes, is_turned = summary.classes, display.layout == "predicted-rows"
    titles = [class_title(classes, place) for place in (0, 1)]
    step = -1 if is_turned else 1
    rows = [
        [Cell(titles[row]), *(Cell(cell_name(classes, *(row, one)[::step])) for one in (0, 1))]
        for row in (0, 1)
    ]
    on_rows, on_columns = ("actual", "predicted")[::step]
    return Grid([on_rows, *titles], rows, "lrr", on_columns)
