"""A result as a notebook shows it: compact, with no script, in the colours of any theme."""

from collections.abc import Iterator

from unconfuse.render.document import Display, Heading
from unconfuse.render.formats import AnySummary, blocks_of
from unconfuse.render.outline import optional_blocks
from unconfuse.render.page.arrangement import head
from unconfuse.render.page.heatmap import heatmap
from unconfuse.render.page.parts import Beside, Fold, Part
from unconfuse.render.page.templating import asset, filled
from unconfuse.render.sections.matrix import (
    ALWAYS_LISTED,
    classes_section,
    confusion_table,
    metrics_section,
)
from unconfuse.summary.model import Summary


def as_fragment(summary: AnySummary, display: Display) -> str:
    parts = (
        _parts(summary, display) if isinstance(summary, Summary) else blocks_of(summary, display)
    )
    return filled("fragment.html", parts=list(parts), style=asset("tables.css"))


def _parts(summary: Summary, display: Display) -> Iterator[Part]:
    yield from head(summary)
    if matrix := summary.matrix:
        cells: list[Part] = (
            [heatmap(summary, matrix, display)]
            if len(matrix.support) <= ALWAYS_LISTED
            else list(confusion_table(summary, matrix.confusions))
        )
        yield Beside([cells, list(metrics_section(summary, matrix))])
        match list(classes_section(summary, matrix, display)):
            case [Heading(title), *table]:
                yield Fold(title, table)
    # The score's figures show, but not its long tables of calibration.
    scores = summary.scores and summary.scores._replace(is_asked=False)
    yield from optional_blocks(summary._replace(scores=scores), display)
