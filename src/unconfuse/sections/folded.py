"""Where classes were folded into two: which of them the misses and false alarms come from."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Heading, Table
from unconfuse.analysis.pictures import Forest, Offer, Panel, drawn_rows
from unconfuse.analysis.settings import ALWAYS_LISTED
from unconfuse.analysis.words import error_word, positive_note
from unconfuse.intervals.gaps import group_rates
from unconfuse.metrics.query import Query
from unconfuse.sections.section import Section
from unconfuse.tally.arrays import sum_by, unique
from unconfuse.tally.tally import GROUP, PREDICTED, Key


class Folded(Section):
    draws: ClassVar = {"folded": "classes that were folded into a positive and a negative one"}

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        view = analysis.labelled.without_stretches()
        fine = view.unfolded
        assert fine is not None
        by_class = view._replace(groups={GROUP: Key(range(fine.size), fine.actual)})
        indices = unique(fine.actual)
        rates = group_rates(by_class, Query.parse("error_rate"), self.settings.confidence)
        is_wrong, is_positive = (
            view.actual != view.predicted[PREDICTED],
            view.actual == view.classes.positive,
        )
        rows, errors, positives = (
            sum_by(fine.actual, view.measures.rows * chosen, fine.size)[indices]
            for chosen in (True, is_wrong, is_positive)
        )
        order = np.argsort(-errors, kind="stable")
        self.fine, self.indices = fine.classes, indices[order]
        self.rows, self.errors, self.is_positive = rows[order], errors[order], positives[order] > 0
        self.rates = rates.take(order)
        self.noun = f"{error_word(self.classes)}s"

    def _table(self, shown: Sequence[int]) -> Table:
        indices, is_positive = self.indices[shown].tolist(), self.is_positive[shown].tolist()
        has_truth = self.classes.has_truth
        kinds = ["misses" if one else "false alarms" for one in is_positive]
        columns = [
            Column("actual", list(map(self.fine.title, indices))),
            Column(
                None, [self.fine.labels[index] for index in indices], "label", "label", "actual"
            ),
            Column("kind" if has_truth else None, kinds),
            Column(None, is_positive, "label", "positive"),
            Column(self.noun, self.errors[shown], "amount", "errors"),
            Column("rows", self.rows[shown], "amount", "support"),
            Column("rate", self.rates.take(shown), "interval", "error_rate"),
        ]
        return Table(columns, "folded")

    def blocks(self) -> Iterator[Block]:
        size = len(self.indices)
        shown = size if size <= ALWAYS_LISTED else min(size, self.settings.top)
        top = f": the top {shown:,} of {size:,}" if shown < size else ""
        yield Heading(f"{self.noun.capitalize()} by the original class{top}")
        yield self._table(range(shown))

    def data(self) -> Iterator[Block]:
        yield self._table(range(len(self.indices)))

    def pictures(self) -> Iterator[Offer]:
        yield Offer("folded", self._forest)

    def _forest(self) -> Forest:
        size = len(self.indices)
        shown = drawn_rows(size, range(size), self.settings.top)
        most = f"The {len(shown):,} of {size:,} classes with the most errors."
        return Forest(
            "Errors by original class",
            "Class",
            list(map(self.fine.title, self.indices[shown].tolist())),
            self.rows[shown],
            [Panel("Error rate", list(map(self.rates.at, shown)))],
            [most if len(shown) < size else "", positive_note(self.classes)],
        )
