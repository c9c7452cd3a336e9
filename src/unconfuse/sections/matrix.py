"""The matrix itself: in a sentence, as a grid, and by its commonest confusions."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Counts, Heading, Paragraph, Table
from unconfuse.analysis.cells import OUTCOMES, Cells, Confusions
from unconfuse.analysis.pictures import MANY, MOST_ROWS, Bars, Matrices, Offer
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.words import (
    amount,
    class_word,
    decimal,
    error_word,
    headline,
    in_sentence,
    percent,
    threshold_label,
    threshold_text,
)
from unconfuse.errors import counted, listed, option
from unconfuse.metrics.query import Query
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.arrays import Codes
from unconfuse.tally.view import Classes

_FEWEST_ERRORS = 10


def cells_of(analysis: Analysis) -> Cells:
    return Cells.of(analysis.matrix)


def class_column(
    title: str | None, classes: Classes, indices: Codes, key: str | None = None
) -> Column:
    """Classes by their names for people or, with a key, by their labels for data formats."""
    if key is None:
        name = classes.answer_title if title == "predicted" else classes.title
        return Column(title, list(map(name, indices.tolist())))
    labels, size = classes.labels, len(classes.real)
    values = [labels[index] if index < size else None for index in indices.tolist()]
    return Column(None, values, "label", key, "predicted" if key == "predicted" else "actual")


def confusion_columns(classes: Classes, confusions: Confusions | Cells) -> list[Column]:
    return [
        class_column("actual", classes, confusions.actual),
        class_column("predicted", classes, confusions.predicted),
        *_cell_columns(classes, confusions),
    ]


def _cell_columns(classes: Classes, cells: Confusions | Cells) -> list[Column]:
    return [
        class_column(None, classes, cells.actual, "actual"),
        class_column(None, classes, cells.predicted, "predicted"),
        Column("rows", cells.rows, "amount", "count"),
    ]


class Headline(Section):
    """With a positive class, or of spans or boxes, the matrix in words."""

    def blocks(self) -> Iterator[Block]:
        analysis, declared = self.analysis, self.view.tally.declared
        if self.classes.has_nothing:
            tp, fn, fp = (part.item() for part in analysis.counts.pooled(analysis.table.joins)[:3])
            yield Paragraph(
                f"The model finds {amount(tp)} of the {amount(tp + fn)} that are there, and gives "
                f"{amount(fp)} more {'that is' if fp == 1 else 'that are'} wrong."
            )
            return
        positive = self.classes.need_positive("This sentence")
        text = headline(self.classes, analysis.counts.take(positive), weighted=analysis.is_weighted)
        if declared.threshold is not None:
            side = "below" if declared.lower_is_positive else "above"
            at, word = threshold_text(declared.threshold), class_word(self.classes, positive)
            text = f"A score at or {side} {at} counts as {word}. {text}"
        yield Paragraph(text)

    def data(self) -> Sequence[Block]:
        return ()


class Matrix(Section):
    draws: ClassVar = {
        "matrix": "one model's prediction of one class a row",
        "blocks": "one model's errors",
    }

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.cells = analysis.once(cells_of)

    def blocks(self) -> Iterator[Block]:
        yield Counts(self.classes, self.cells)
        yield from self.key()

    def key(self) -> Iterator[Block]:
        """What the four cells of a two-by-two table mean."""
        if (positive := self.classes.positive) is None or not self.classes.has_truth:
            return
        counts = [count.item() for count in self.analysis.counts.take(positive)[:4]]
        meanings = {cell: meaning for cell, (_, meaning) in OUTCOMES.items()}
        meanings["tp"] = f"{class_word(self.classes, positive)}, and found"
        meanings["tn"] = f"{class_word(self.classes, 1 - positive)}, and rightly left alone"
        if self.classes.uncounted is not None:
            counts[-1], meanings["tn"] = None, "not counted"
        names = [
            name if count == 1 else f"{name}s"
            for (name, _), count in zip(OUTCOMES.values(), counts, strict=True)
        ]
        yield Table(
            [
                Column("", [cell.upper() for cell in OUTCOMES]),
                Column("", counts, "amount"),
                Column("", names),
                Column("", list(meanings.values())),
            ]
        )

    def data(self) -> Iterator[Block]:
        columns = _cell_columns(self.classes, self.cells)
        if self.cells.weight is not None:
            columns.append(Column(None, self.cells.weight, "amount", "weight"))
        yield Table(columns, "cells", "cell")

    def findings(self) -> Iterator[Finding]:
        cells, answers = self.cells, self.view.unknown_answers
        if rows := int(cells.rows[cells.predicted == cells.size].sum()):
            verdict = "wrong" if self.classes.has_truth else "disagreeing"
            yield Finding(
                "no_answers",
                f"The model gave no answer for {counted(rows, 'row')}, counted as {verdict}.",
            )
        if answers:
            yield Finding("unknown_answers", self._unknown_answers())

    def _unknown_answers(self) -> str:
        answers = self.view.unknown_answers
        rows = counted(sum(rows for _, rows in answers), "row has", "rows have")
        text = (
            f"{rows} an answer that is no actual label: {listed([one for one, _ in answers], 3)}."
        )
        if self.view.tally.declared.unknown == "wrong":
            return f"{text} These count as no answer."
        if self.view.tally.declared.unknown == "keep":
            return f"{text} Each is kept as a class."
        return (
            f"{text} Each is a class of its own, which lowers the macro averages. To count them as "
            f"no answer, pass {option('unknown', 'wrong')}."
        )

    def pictures(self) -> Iterator[Offer]:
        cells, threshold = self.cells, self.view.tally.declared.threshold
        is_confused = (np.maximum(cells.actual, cells.predicted) < len(self.classes.real)) & (
            cells.actual != cells.predicted
        )

        def whole() -> Matrices:
            query = self.analysis.summing_up(
                Query.parse("accuracy" if self.classes.uncounted is None else "f1")
            )
            assert query
            kind = self.analysis.title(query)
            kind = f"Weighted {in_sentence(kind)}" if self.analysis.is_weighted else kind
            accuracy = decimal(self.analysis.value(query))
            at = "" if threshold is None else f" at threshold {threshold_label(threshold)}"
            return Matrices(
                f"{kind} {accuracy} on {counted(self.view.n, 'row')}{at}", self.classes, cells
            )

        def blocks(beside: Bars | None = None) -> Matrices:
            return Matrices("", self.classes, cells, only_blocks=True, beside=beside)

        yield Offer("matrix", whole, rank=3)
        if cells.weight_or_rows[is_confused].any():
            yield Offer("blocks", blocks)
            if cells.size > MANY:
                yield Offer("", lambda: blocks(self.analysis.once(TopConfusions).bars()), rank=4)


class TopConfusions(Section):
    draws: ClassVar = {"confusions": "one model's errors"}

    @cached_property
    def top(self) -> Confusions:
        return self.analysis.once(cells_of).confusions(self.settings.top)

    def blocks(self) -> Iterator[Block]:
        # A small grid shows its confusions at a glance.
        most, size = self.settings.top, self.view.size
        if most == Settings().top and size <= 10:
            most = 5 if size > 4 else 0
        return self._table(most)

    def in_full(self) -> Iterator[Block]:
        return self._table(self.settings.top)

    def _table(self, most: int) -> Iterator[Block]:
        top = Confusions._make(part[:most] for part in self.top)
        if len(top.rows):
            yield Heading("Top confusions")
            shares = Column("of the class", top.share, "percent")
            parts = Column(
                "of all errors" if self.classes.has_truth else "of all", top.part, "percent"
            )
            yield Table([*confusion_columns(self.classes, top), shares, parts])

    def data(self) -> Iterator[Block]:
        yield Table(_cell_columns(self.classes, self.top), "top_confusions")

    def findings(self) -> Iterator[Finding]:
        size = int(np.count_nonzero(self.analysis.present))
        if size < 3 or self.analysis.errors < _FEWEST_ERRORS:
            return
        actual, predicted, rows, _, _, part = (column[0].item() for column in self.top)
        # With few classes, any one confusion is a fair part of the error.
        if part >= max(0.25, 2.4 / (size * (size - 1))) and predicted < self.view.size:
            yield Finding(
                "dominant_confusion",
                f"One confusion makes up {percent(part)} of the errors: "
                f"{class_word(self.classes, actual)} taken for "
                f"{class_word(self.classes, predicted)} ({counted(rows, 'row')}).",
            )

    def pictures(self) -> Iterator[Offer]:
        if len(self.top.rows):
            yield Offer("confusions", self.bars)

    def bars(self) -> Bars:
        top = Confusions._make(part[:MOST_ROWS] for part in self.top)
        is_weighted, noun = self.analysis.is_weighted, error_word(self.classes)
        errors = counted(self.analysis.errors, noun)
        share = "weighted share" if is_weighted else "share"
        return Bars(
            "Top confusions",
            self.classes,
            top.actual.tolist(),
            top.predicted.tolist(),
            (100 * top.part if is_weighted else top.rows).tolist(),
            f"Share of all {noun}s by weight, %" if is_weighted else "Rows",
            [
                f"{rows:,} ({percent(share)})"
                for rows, share in zip(top.rows, top.share, strict=True)
            ],
            [
                f"Beside a bar: count and {share} of the actual class.",
                f"These are {top.rows.sum():,} of {errors}.",
            ],
        )
