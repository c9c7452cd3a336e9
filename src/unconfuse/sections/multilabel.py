"""What only a report on sets of labels says."""

from collections.abc import Iterator

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Facts, Heading, Paragraph, Table
from unconfuse.analysis.multilabel import SetAnalysis
from unconfuse.analysis.words import amount, percent, some
from unconfuse.errors import counted
from unconfuse.sections.matrix import class_column
from unconfuse.sections.metrics import ByClass
from unconfuse.sections.section import Finding, Section


class _SetSection(Section):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        assert isinstance(analysis, SetAnalysis)
        self.sets = analysis.sets


class LabelHeadline(_SetSection):
    def blocks(self) -> Iterator[Block]:
        tp, fn, fp = (part.sum().item() for part in self.analysis.counts[:3])
        subject = "By weight, the model" if self.analysis.is_weighted else "The model"
        yield Paragraph(
            f"{subject} finds {amount(tp)} of {amount(tp + fn)} actual labels, and adds "
            f"{amount(fp)} spurious {'one' if fp == 1 else 'ones'}."
        )
        yield Facts({"multilabel": True})


class LabelErrors(_SetSection):
    def blocks(self) -> Iterator[Block]:
        indices = list(self.analysis.once(ByClass).listed(self.settings.top))
        titles = "TP found", "FN missed", "FP spurious", "TN"
        counts = zip(titles, self.analysis.counts, strict=False)
        labels = Column("label", list(map(self.classes.title, indices)))
        yield Table(
            [labels, *(Column(title, np.asarray(one)[indices], "amount") for title, one in counts)]
        )
        missed, spurious, rows, shares = self.sets.top_pairs(self.settings.top)
        if len(rows):
            yield Heading("Missed labels, and the spurious ones in the same rows")
        columns = [
            class_column("actual, missed", self.classes, missed),
            class_column("predicted, spurious", self.classes, spurious),
            class_column(None, self.classes, missed, "missed"),
            class_column(None, self.classes, spurious, "spurious")._replace(field="predicted"),
            Column("rows", rows, "amount", "count"),
            Column("of its misses", shares, "percent"),
        ]
        yield Table(columns, "missed_with_spurious")

    def findings(self) -> Iterator[Finding]:
        sets, rows = self.sets, self.view.measures.rows
        spurious = sets.by_label.rows[2] * (self.analysis.support == 0)
        if count := int((spurious > 0).sum()):
            titles = list(map(self.classes.title, (-spurious).argsort(stable=True)[:count][:3]))
            labels = some(titles, count, *self.analysis.nouns)
            yield Finding("never_actual", f"The model predicts {labels}, which no row has.")
        found, missed, added = sets.sizes
        if blank := int(rows[sets.answered & (missed > 0) & (found + added == 0)].sum()):
            yield Finding(
                "empty_predictions",
                f"The model gives no label to {counted(blank, 'row')} "
                f"({percent(blank / self.view.n)}) with actual labels.",
            )
        if silent := int(rows[~sets.answered].sum()):
            yield Finding(
                "no_answers",
                f"{counted(silent, 'row has', 'rows have')} no answer, which counts as wrong for "
                "every label.",
            )
