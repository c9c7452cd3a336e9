"""The order in which a page says things."""

from collections.abc import Iterator

from unconfuse.errors import counted
from unconfuse.render.document import Block, Display, Heading, Paragraph
from unconfuse.render.formats import AnySummary, blocks_of
from unconfuse.render.outline import lead_sentence, optional_blocks
from unconfuse.render.page.charts import curve_charts, reliability_chart
from unconfuse.render.page.classes import class_parts
from unconfuse.render.page.heatmap import heatmap
from unconfuse.render.page.parts import Beside, Fold, Part
from unconfuse.render.page.slider import slider_parts
from unconfuse.render.sections.basis import checks_section, findings_section, opening, sources
from unconfuse.render.sections.decisions import (
    benefit_section,
    choice_section,
    reliability_section,
    score_figures_section,
)
from unconfuse.render.sections.matrix import (
    ALWAYS_LISTED,
    classes_section,
    confusion_table,
    metrics_section,
)
from unconfuse.summary.model import (
    ComparisonSummary,
    GroupsSummary,
    MatrixSummary,
    ScoreSummary,
    Summary,
)
from unconfuse.summary.neighbourhoods import worst_blocks
from unconfuse.summary.words import group_title

_LARGEST_GRID = 30
_LARGEST_GROUP_GRID = 10
_IN_BLOCKS = 20
#: The classes that a page lists. The models of a comparison share them.
MOST_CLASSES = 2_000
#: The models that a comparison draws and reports one by one. page.css has a colour for each.
MOST_MODELS = 6


def page_title(summary: AnySummary) -> str:
    return "Models compared" if isinstance(summary, ComparisonSummary) else "Classifier report"


def page_parts(summary: AnySummary, display: Display) -> Iterator[Part]:
    if isinstance(summary, Summary):
        yield from head(summary)
        yield from _body(summary, display, MOST_CLASSES)
        return
    yield from blocks_of(summary, display)
    if isinstance(summary, ComparisonSummary):
        yield from _models(summary, display)


def head(summary: Summary) -> Iterator[Block]:
    """What was counted, and what a reader must not miss."""
    yield opening(summary.basis, summary.classes, summary.matrix.errors if summary.matrix else None)
    yield from sources(summary.basis)
    yield from _upshot(summary)
    yield from checks_section(summary.checks)
    if summary.choice:
        yield from choice_section(summary.choice)


def _upshot(summary: Summary) -> Iterator[Block]:
    if lead := lead_sentence(summary):
        yield Paragraph(lead)
    yield from findings_section(summary.findings)


def _body(summary: Summary, display: Display, most_classes: int) -> Iterator[Part]:
    if summary.matrix:
        yield from _matrix(summary, summary.matrix, display, most_classes)
    yield from optional_blocks(summary._replace(scores=None), display)
    if summary.matrix and (groups := summary.groups):
        size = len(summary.classes.labels)
        if len(groups.groups) <= ALWAYS_LISTED and size <= _LARGEST_GROUP_GRID:
            yield _group_matrices(groups, display)
    if summary.scores:
        yield from _scores(summary, summary.scores, display)


def _matrix(
    summary: Summary, matrix: MatrixSummary, display: Display, most_classes: int
) -> Iterator[Part]:
    size, metrics = len(matrix.support), list(metrics_section(summary, matrix))
    confusions = list(confusion_table(summary, matrix.confusions)) if size > 2 else []
    if size <= _LARGEST_GRID:
        grid: list[Part] = [Heading("Confusion matrix"), heatmap(summary, matrix, display)]
        yield Beside([grid, metrics, confusions])
    else:
        yield Beside([metrics, confusions])
        yield from _worst_blocks(summary, matrix, display)
    if size > 2:
        yield from class_parts(summary, matrix, display._replace(top=most_classes))
    else:
        yield from classes_section(summary, matrix, display)


def _group_matrices(groups: GroupsSummary, display: Display) -> Fold:
    columns: list[list[Part]] = []
    for place, group in enumerate(groups.groups):
        report = groups.report(place)
        if report.matrix:
            grid = heatmap(report, report.matrix, display, fixed_scale=True)
            columns.append([Heading(group_title(group)), grid])
    return Fold("The matrix of each group", [Beside(columns)])


def _worst_blocks(summary: Summary, matrix: MatrixSummary, display: Display) -> Iterator[Part]:
    size = len(matrix.support)
    blocks = worst_blocks(matrix.cells, size, _IN_BLOCKS)
    if places := [place for block in blocks for place in block.places]:
        yield Heading("Classes that are confused with each other")
        yield Paragraph(
            f"The worst blocks of the matrix: {len(places)} of its {size:,} classes. Shares count "
            "the other classes too."
        )
        yield heatmap(summary, matrix, display, places)


def _scores(summary: Summary, scores: ScoreSummary, display: Display) -> Iterator[Part]:
    yield from slider_parts(summary, scores, display)
    yield from score_figures_section(summary, scores)
    if scores.reliability:
        heading, *table = reliability_section(summary, scores)
        yield heading
        yield Beside([table, [reliability_chart(scores.reliability)]])
    yield from benefit_section(scores)


def _models(comparison: ComparisonSummary, display: Display) -> Iterator[Part]:
    models = dict(list(comparison.models.items())[:MOST_MODELS])
    yield Heading("Model by model")
    if scored := {name: model.scores for name, model in models.items() if model.scores}:
        yield Beside([[chart] for chart in curve_charts(scored)])
    for name, model in models.items():
        yield Fold(name, [*_upshot(model), *_body(model, display, MOST_CLASSES // len(models))])
    if more := len(comparison.models) - len(models):
        yield Paragraph(f"Only the tables above hold the other {counted(more, 'model')}.", "quiet")
