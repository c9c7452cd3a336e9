"""The order in which a report says things."""

from collections.abc import Iterator

from unconfuse.render.document import Block, Display, Paragraph
from unconfuse.render.sections.basis import checks_section, findings_section, opening, sources
from unconfuse.render.sections.matrix import (
    classes_section,
    confusions_section,
    counts_section,
    folded_section,
    metrics_section,
)
from unconfuse.summary.model import ComparisonSummary, Summary
from unconfuse.summary.words import class_word, headline, threshold_text


def report_blocks(summary: Summary, display: Display) -> Iterator[Block]:
    matrix, positive = summary.matrix, summary.classes.positive
    yield opening(summary.basis, summary.classes, matrix.errors if matrix else None)
    yield from sources(summary.basis)
    if summary.choice:
        from unconfuse.render.sections.decisions import choice_section

        yield from choice_section(summary.choice)
    if lead := lead_sentence(summary):
        yield Paragraph(lead)
    yield from findings_section(summary.findings)
    if matrix:
        counts = list(counts_section(summary, matrix, display))
        yield from counts
        yield from metrics_section(summary, matrix)
        # These reports are about the positive class, and long enough without the other.
        is_focused = matrix.is_diagnostic or summary.choice or summary.groups or summary.projection
        if positive is None or not is_focused:
            yield from classes_section(summary, matrix, display)
        yield from confusions_section(summary, matrix, display, has_grid=bool(counts))
    yield from optional_blocks(summary, display)
    yield from checks_section(summary.checks)


def lead_sentence(summary: Summary) -> str:
    """With a positive class, the matrix in words."""
    matrix, classes = summary.matrix, summary.classes
    if matrix is None or classes.positive is None:
        return ""
    lead = headline(
        classes, matrix.counts.take(classes.positive), weighted=summary.basis.is_weighted
    )
    if summary.threshold is None:
        return lead
    side = "below" if summary.scores and summary.scores.lower_is_positive else "above"
    word = class_word(classes, classes.positive)
    return f"A score at or {side} {threshold_text(summary.threshold)} counts as {word}. {lead}"


def optional_blocks(summary: Summary, display: Display) -> Iterator[Block]:
    """The sections that folding, scores, costs, a prevalence and groups add."""
    yield from folded_section(summary, display)
    if summary.scores or summary.costs or summary.projection:
        from unconfuse.render.sections import decisions

        if summary.projection:
            yield from decisions.projection_section(summary, summary.projection)
        if summary.costs:
            yield from decisions.costs_section(summary, summary.costs)
        if summary.scores:
            yield from decisions.scores_section(summary, summary.scores)
    if summary.groups:
        from unconfuse.render.sections.groups import groups_section

        yield from groups_section(summary, summary.groups, display)


def comparison_blocks(comparison: ComparisonSummary, display: Display) -> Iterator[Block]:
    from unconfuse.render.sections.comparison import models_section, pairs_section, verdicts_section

    yield opening(comparison.basis, comparison.classes)
    yield from sources(comparison.basis)
    yield from verdicts_section(comparison)
    yield from models_section(comparison)
    yield from pairs_section(comparison, display)
    yield from checks_section(comparison.checks)
