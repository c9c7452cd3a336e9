"""The threshold that was chosen for a goal, among its neighbours. A grey zone has two."""

from collections.abc import Iterator
from functools import cached_property
from math import isnan

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Facts, Figures, Heading, Paragraph, Table
from unconfuse.analysis.cells import OUTCOMES
from unconfuse.analysis.figures import own_estimate
from unconfuse.analysis.optimism import FOLDS, validated
from unconfuse.analysis.thresholds import Chosen
from unconfuse.analysis.words import class_word, decimal, exact_percent, threshold_text
from unconfuse.intervals.estimate import Estimate
from unconfuse.metrics.query import Query
from unconfuse.sections.section import Section
from unconfuse.tally.arrays import Bools
from unconfuse.tally.tally import PREDICTED, SCORE


def _key_and_section(key: str, name: str) -> tuple[str, str]:
    """The key in JSON, and the section in CSV, which must tell a grey zone's two choices apart."""
    path = f"{key}/{name}"
    return path, path.removeprefix("choice/").replace("/", "_")


class ChosenThreshold(Section):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        assert analysis.chosen
        self.chosen = analysis.chosen

    @cached_property
    def _validated(self) -> dict[str, dict[str, Estimate]]:
        """By each choice's key in JSON. A detector has no ranking, and so gets no correction."""
        choices = {"choice": self.chosen, "choice/rule_in": self.chosen.rule_in}
        ranking = self.analysis.ranking
        return {
            key: validated(self.view, ranking, chosen, self.settings)
            for key, chosen in choices.items()
            if chosen and ranking
        }

    def blocks(self) -> Iterator[Block]:
        if rule_in := self.chosen.rule_in:
            yield from self._of(self.chosen, "Rule-out threshold", "choice")
            yield from self._of(rule_in, "Rule-in threshold", "choice/rule_in")
        else:
            yield from self._of(self.chosen, "Threshold", "choice")

    def methods(self) -> Iterator[str]:
        rule_in = self.chosen.rule_in
        kinds = {"rule-out ": self.chosen, "rule-in ": rule_in} if rule_in else {"": self.chosen}
        for kind, chosen in kinds.items():
            yield f"A {kind}threshold was chosen on the same cases, for {chosen.goal}."
            if assurance := chosen.wanted.assure:
                yield (
                    f"The limit holds for its one-sided {exact_percent(assurance)} exact bound "
                    "(Clopper and Pearson 1934)."
                )
        if any(not isnan(rates["recall"].value) for rates in self._validated.values()):
            yield (
                f"The {self.settings.word('recall')} and {self.settings.word('specificity')} there "
                f"were corrected for optimism by repeated {FOLDS}-fold cross-validation of the "
                "choice (Stone 1974)."
            )

    def _of(self, chosen: Chosen, title: str, key: str) -> Iterator[Block]:
        goal, is_met, verdict, wanted = chosen[:4]
        yield Heading(f"{title}: {threshold_text(chosen.threshold)}" if is_met else "Goal not met")
        yield Paragraph(verdict, "" if is_met else "bad")
        facts = {"goal": goal, "met": is_met, "verdict": verdict, "assurance": wanted.assure}
        yield Facts(facts | {"threshold": chosen.threshold}, key)
        yield from self._corrected(key)
        yield from self._neighbours(chosen, key)

    def _corrected(self, key: str) -> Iterator[Block]:
        if (rates := self._validated.get(key)) is None:
            return
        yield Figures(rates, *_key_and_section(key, "validated"))
        if not isnan(rates["recall"].value):
            recall, specificity = (
                f"{self.settings.a(name)} of {decimal(rate.value)}" for name, rate in rates.items()
            )
            yield Paragraph(
                f"Corrected for optimism by {FOLDS}-fold cross-validation, expect {recall} and "
                f"{specificity}."
            )

    def _neighbours(self, chosen: Chosen, key: str) -> Iterator[Block]:
        curve, own, titles = chosen.neighbours, chosen.chosen, self._titles(chosen)
        columns = [
            Column("threshold", curve.thresholds, "threshold", "threshold", "name", starred=[own]),
            *(
                Column(cell.upper() if self.classes.has_truth else None, counts, "amount", cell)
                for cell, counts in zip(OUTCOMES, curve.outcomes, strict=False)
                if cell != "tn" or not self.classes.has_nothing
                if cell != "tn" or "fpr" in curve.metrics
            ),
            *(
                Column(titles.get(name), values, "decimal", name)
                for name, values in curve.metrics.items()
            ),
        ]
        if "expected_fp" in curve.metrics:
            columns.append(Column("false alarms", curve.metrics["expected_fp"].round(), "amount"))
        yield Table(columns, *_key_and_section(key, "neighbours"), strong=[own])
        note = f"* The {'chosen' if chosen.is_met else 'nearest'} threshold."
        note += " FPR is the false positive rate." * ("fpr" in titles)
        if "expected_fp" in curve.metrics:
            note += " False alarms are at the given prevalence."
        if self.settings.prevalence and self.settings.costs:
            note += " The cost is at the given prevalence."
        yield Paragraph(note, "quiet")

    def _titles(self, chosen: Chosen) -> dict[str, str]:
        """The metrics that people are shown."""
        if self.classes.has_nothing:
            return {key: self.settings.word(key) for key in chosen.neighbours.metrics}
        is_clinical = self.settings.vocabulary or chosen.wanted.min_specificity is not None
        keys = (
            "recall",
            "specificity" if is_clinical and chosen.wanted.max_fpr is None else "fpr",
            worth := "precision" if chosen.wanted.min_npv is None else "npv",
        )
        titles = {key: self.settings.word(key) for key in keys}
        is_goal = chosen.wanted.min_precision is not None or chosen.wanted.min_npv is not None
        if not (self.classes.has_truth or is_goal or self.settings.prevalence):
            del titles[worth]
        if prevalence := self.settings.prevalence:
            titles[f"projected_{worth}"] = f"{titles.pop(worth)} at {exact_percent(prevalence)}"
        return titles | {"expected_cost": "cost"}


class GreyZone(Section):
    """The rows on either side of two thresholds, and between them."""

    def blocks(self) -> Iterator[Block]:
        chosen, ranking = self.analysis.chosen, self.analysis.ranking
        assert chosen
        assert chosen.rule_in
        assert ranking
        low, high = chosen.threshold, chosen.rule_in.threshold
        yield Heading("The three zones")
        if ranking.sign * high <= ranking.sign * low:
            yield Paragraph("The two thresholds meet or cross, so no score lies in a grey zone.")
            high = low
        scores, ends = ranking.sign * self.view.scores[SCORE], ranking.sign * np.array([low, high])
        out, into = scores < ends[0], scores >= ends[1]
        zones = list(map(self._flagging, (out, (scores >= ends[0]) & ~into, into)))
        before, beyond = ("<", ">=") if ranking.sign > 0 else (">", "<=")
        first, second = threshold_text(low), threshold_text(high)
        positive = self.classes.need_positive("A grey zone")
        yes, no = (class_word(self.classes, index) for index in (positive, 1 - positive))
        share = f"share {yes}"
        if prevalence := self.settings.prevalence:
            share += f" at {exact_percent(prevalence)}"

        def figures(name: str) -> list[object]:
            return [own_estimate(zone, Query.parse(name).at(positive)) for zone in zones]

        counts = [zone.counts.take(positive) for zone in zones]
        names = Column("zone", ["rule out", "grey", "rule in"], key="zone", field="name")
        sizes = [
            Column("score", [f"{before} {first}", "between", f"{beyond} {second}"]),
            Column(yes, [one.tp.item() for one in counts], "amount", "positives"),
            Column(no, [one.fp.item() for one in counts], "amount", "negatives"),
            Column("share of all", figures("positive_rate"), "figure", "share"),
        ]
        worth = [
            Column(share, figures("precision"), "figure", "share_positive"),
            Column("likelihood ratio", figures("lr_positive"), "figure", "likelihood_ratio"),
        ]
        yield Table([one._replace(title=None) for one in (names, *sizes, *worth)], "choice/zones")
        yield Table([names, *sizes])
        yield Table([names, *worth])
        yield Paragraph("The matrix below is at the rule-out threshold.", "quiet")

    def _flagging(self, cells: Bools) -> Analysis:
        """The analysis of a model that flags some cells, and no others."""
        positive = self.classes.need_positive("A grey zone")
        answers = np.where(cells, positive, 1 - positive).astype(self.view.actual.dtype)
        view = self.view._replace(predicted={PREDICTED: answers}, groups={})
        return Analysis(view.without_scores(), self.settings)
