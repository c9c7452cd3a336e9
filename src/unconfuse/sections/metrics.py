"""The metrics of predictions: overall, and of each class with their averages."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Facts, Figures, Heading, Paragraph, Table
from unconfuse.analysis.pictures import Forest, Offer, Panel, drawn_rows
from unconfuse.analysis.scorecard import MetricValue, scorecard
from unconfuse.analysis.words import (
    class_title,
    class_word,
    decimal,
    exact_percent,
    in_sentence,
    p_phrase,
    percent,
    some,
)
from unconfuse.errors import counted, either, option
from unconfuse.intervals.binomial_tests import p_above_no_information
from unconfuse.intervals.estimate import SMALL
from unconfuse.intervals.survey import is_plain
from unconfuse.metrics.query import Query
from unconfuse.sections.basis import listed_indices
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.arrays import Floats

_HIGH, _LOW, _APART = 0.75, 0.65, 0.25
_AVERAGE_TITLES = {"samples": "per-row avg"}


class Overall(Section):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.card = analysis.once(scorecard)

    @cached_property
    def no_information(self) -> dict[str, float]:
        """The commonest class's share, and the one-sided p of an accuracy above it."""
        if self.classes.uncounted is not None:
            return {"rate": np.nan, "p": np.nan}
        rate = self.analysis.value(Query.parse("no_information_rate"))
        return {"rate": rate, "p": p_above_no_information(self.analysis.sampled)}

    def blocks(self) -> Iterator[Block]:
        known, positive = {**self.card.of_positive, **self.card.overall}, self.classes.positive
        shown = self.card.shown if self.analysis.has_matrix else self.card.overall
        figures = {key: known[key] for key in shown if key in known}
        if self.classes.has_nothing and not self.analysis.asked:
            queries = [
                Query.parse(name).at(None, "micro") for name in ("precision", "recall", "f1")
            ]
            figures = {
                query.full_key: MetricValue(
                    self.analysis.title(query), self.card.averages["micro"][query.key]
                )
                for query in queries
            }
        for query in self.analysis.asked_means:
            mean = self.card.averages[str(query.average)][query.key]
            figures[query.full_key] = MetricValue(self.analysis.title(query), mean)
        if not figures:
            return
        if self.settings.prevalence is not None:
            # The report gives these again at the real prevalence, where they may be far lower.
            for key in figures.keys() & {"precision", "npv"}:
                figures[key] = figures[key]._replace(title=f"{figures[key].title} in these rows")
        is_diagnostic = "diagnostic" in self.settings.metrics
        if not self.classes.has_truth:
            yield Heading("Agreement with the comparator")
        elif is_diagnostic:
            yield Heading("Diagnostic accuracy")
        elif positive is None:
            yield Heading("Overall")
        else:
            yield Heading(f"Metrics, with {class_title(self.classes, positive)} as positive")
        yield Figures(figures, with_methods=bool(self.settings.vocabulary))
        if is_diagnostic:
            rate, p = self.no_information.values()
            test = "no test is possible here" if np.isnan(p) else f"one-sided {p_phrase(p)}"
            yield Paragraph(f"Accuracy against the no-information rate of {decimal(rate)}: {test}.")

    def methods(self) -> Iterator[str]:
        if "diagnostic" in self.settings.metrics and not np.isnan(self.no_information["p"]):
            test = "binomial" if is_plain(self.analysis.sampled) else "paired"
            yield f"Accuracy was compared with the no-information rate by a one-sided {test} test."

    def data(self) -> Iterator[Block]:
        yield Figures(self.card.overall, "overall")
        if self.analysis.has_matrix:
            yield Facts(self.no_information, "no_information")

    def findings(self) -> Iterator[Finding]:
        classes = self.classes
        if not (self.analysis.has_matrix and classes.has_truth) or classes.uncounted is not None:
            return
        accuracy, (rate, p) = (
            self.card.overall["accuracy"].estimate.value,
            self.no_information.values(),
        )
        commonest = class_word(self.classes, int(self.analysis.counts.positives.argmax()))
        always = f"always answering {commonest}, the commonest class ({decimal(rate)})"
        if np.count_nonzero(self.analysis.support) == 1:
            yield Finding(
                "one_class",
                f"Every row is {commonest}, so these rows cannot show that the model tells classes "
                "apart.",
            )
        elif accuracy <= rate:
            yield Finding(
                "no_better_than_majority",
                f"Accuracy ({decimal(accuracy)}) is no better than {always}.",
            )
        elif self.view.n >= SMALL and p > 1 - self.settings.confidence.level:
            yield Finding(
                "near_majority",
                f"Accuracy ({decimal(accuracy)}) is not clearly better than {always}: "
                f"{p_phrase(p)}.",
            )


class ByClass(Section):
    draws: ClassVar = {"classes": "predictions, and in a comparison a class that changed"}

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.card = analysis.once(scorecard)
        self.size = len(self.classes.real)
        self.ranked_by = self.card.by_class[self.card.ranked_by]

    @cached_property
    def worst(self) -> list[int]:
        """The classes that have actual rows, worst first."""
        return self.ranked_by.worst_first(self.analysis.support[: self.size] > 0)

    def listed(self, top: int) -> Sequence[int]:
        size = self.size
        return range(size) if self.settings._replace(top=top).lists_all(size) else self.worst[:top]

    def _title(self, shown: int) -> str:
        plural, size = self.analysis.nouns[1], self.size
        if shown == size:
            return plural.capitalize()
        return f"The {shown:,} worst of {size:,} {plural} by {self.ranked_by.title}"

    def blocks(self) -> Iterator[Block]:
        # These reports are about the positive class, and long enough without the other.
        is_focused = self.analysis.chosen or self.view.groups or self.settings.prevalence
        is_focused = is_focused or self.classes.uncounted is not None
        if self.classes.positive is None or not (is_focused or self.settings.vocabulary):
            yield from self.in_full()

    def in_full(self) -> Iterator[Block]:
        indices = self.listed(self.settings.top)
        yield from self.table(indices, self.card.shown_by_class)
        if len(indices) < self.size and self.card.shown_by_class:
            yield Paragraph(
                f"For all {counted(self.size, *self.analysis.nouns)}, use "
                f"{option('top', self.size)} or "
                + either(command="--format csv.", python="class_table()."),
                "quiet",
            )

    def table(self, indices: Sequence[int], keys: Sequence[str]) -> Iterator[Block]:
        if not keys:
            return
        card, analysis, aside = self.card, self.analysis, self.classes.aside
        level = exact_percent(self.settings.confidence.level)
        yield Heading(f"{self._title(len(indices))}, with {level} intervals")
        # Where each row has one label, a micro average only repeats the accuracy.
        averages = [
            average
            for average in analysis.averages
            if (average != "micro" or not analysis.has_matrix or self.classes.has_nothing)
            and card.averages[average].keys() & keys
        ]
        names = [class_title(self.classes, index) for index in indices]
        names += [_AVERAGE_TITLES.get(average, f"{average} avg") for average in averages]
        starred = [row for row, index in enumerate(indices) if index in aside]
        columns = [
            Column(analysis.nouns[0], names, starred=starred),
            Column(
                "rows",
                [*analysis.class_counts(indices)["support"], *[None] * len(averages)],
                "amount",
            ),
        ]
        for key in keys:
            title, estimates, _ = card.by_class[key]
            means = [card.averages[average].get(key) for average in averages]
            columns.append(Column(title, [*map(estimates.at, indices), *means], "figure"))
        yield Table(columns, strong=range(len(indices), len(names)))
        if starred:
            yield Paragraph("* Ignored or background: in no average.", "quiet")

    def data(self) -> Iterator[Block]:
        analysis, classes, indices = self.analysis, self.classes, listed_indices(self.analysis)
        for average, estimates in self.card.averages.items():
            figures = {key: MetricValue("", estimate) for key, estimate in estimates.items()}
            yield Figures(figures, f"averages/{average}")
        columns = [
            Column(None, [classes.labels[index] for index in indices], "label", "label", "actual"),
            Column(None, list(map(classes.title, indices)), "text", "name", "name"),
            *(
                Column(None, values, "amount", key)
                for key, values in analysis.class_counts(indices).items()
            ),
            *(
                Column(None, one.estimates.take(indices), "figure", f"metrics/{key}")
                for key, one in self.card.by_class.items()
            ),
        ]
        yield Table(columns, "classes", "class")

    def findings(self) -> Iterator[Finding]:
        analysis, support = self.analysis, self.analysis.support
        never = (support > 0) & (analysis.counts.flagged == 0)
        never[list(self.classes.aside)] = False
        if self.classes.uncounted is not None:
            never[self.classes.uncounted] = False
        if indices := never.nonzero()[0].tolist():
            titles = [class_title(self.classes, index) for index in indices[:3]]
            undefined = (
                f" {self.card.by_class['precision'].title} is undefined there, and counts as 0 in "
                "averages."
            )
            yield Finding(
                "never_predicted",
                f"The model never predicts {some(titles, len(indices), *analysis.nouns)} "
                f"({counted(int(support[indices].sum()), 'row')})."
                + undefined
                * self.classes.has_truth,
            )
        # Precision on these rows would contradict a projection, which has its own sentence.
        if self.settings.prevalence is None and self.classes.has_truth:
            yield from self._lopsided()

    def _lopsided(self) -> Iterator[Finding]:
        classes, both = self.classes, [self.card.by_class[key] for key in ("recall", "precision")]
        recall, precision = (one.estimates.value for one in both)
        found, trusted = (in_sentence(one.title) for one in both)
        judged = self.analysis.support >= SMALL
        judged[list(classes.aside)] = False
        if classes.positive is not None:
            judged = np.arange(2) == classes.positive

        def furthest(high: Floats, low: Floats) -> int | None:
            apart = np.where(judged & (high >= _HIGH) & (low <= _LOW), high - low, 0)
            return int(apart.argmax()) if apart.max() >= _APART else None

        if (index := furthest(recall, precision)) is not None:
            word = class_word(classes, index)
            yield Finding(
                "high_recall_low_precision",
                f"High {found}, low {trusted}: the model finds {percent(recall[index])} of {word} "
                f"cases, but {percent(1 - precision[index])} of what it calls {word} is not.",
            )
        if (index := furthest(precision, recall)) is not None:
            word = class_word(classes, index)
            yield Finding(
                "high_precision_low_recall",
                f"High {trusted}, low {found}: when the model says {word} it is right "
                f"{percent(precision[index])} of the time, but it misses "
                f"{percent(1 - recall[index])} of {word} cases.",
            )

    def pictures(self) -> Iterator[Offer]:
        yield Offer("classes", self._forest, rank=1)

    def _forest(self) -> Forest:
        card, noun = self.card, self.analysis.nouns[0]
        indices = drawn_rows(self.size, self.worst, self.settings.top)
        panels = [
            Panel(title, list(map(estimates.at, indices)), card.averages["macro"].get(key))
            for key in card.shown_by_class or ("precision", "recall", "f1")
            for title, estimates, _ in [card.by_class[key]]
        ]
        return Forest(
            f"By {noun}" if len(indices) == self.size else self._title(len(indices)),
            noun.capitalize(),
            [class_title(self.classes, index) for index in indices],
            self.analysis.support[indices],
            panels,
            ["Dashed: the macro average."] if any(one.line for one in panels) else [],
            is_alike=True,
        )
