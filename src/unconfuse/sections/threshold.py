"""The threshold that was chosen for a goal, among its neighbours."""

from collections.abc import Iterator

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Facts, Heading, Paragraph, Table
from unconfuse.analysis.cells import OUTCOMES
from unconfuse.analysis.words import exact_percent, in_sentence, threshold_text
from unconfuse.metrics.query import Query
from unconfuse.sections.section import Section


class ChosenThreshold(Section):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        assert analysis.chosen
        self.chosen = analysis.chosen

    def blocks(self) -> Iterator[Block]:
        goal, is_met, verdict, assurance, curve, own = self.chosen[:6]
        if is_met:
            yield Heading(f"Threshold: {threshold_text(curve.thresholds[own])}")
        else:
            yield Heading("Goal not met")
        yield Paragraph(verdict, "" if is_met else "bad")
        yield Facts(
            {"goal": goal, "met": is_met, "verdict": verdict, "assurance": assurance}, "choice"
        )
        titles = self._titles()
        columns = [
            Column("threshold", curve.thresholds, "threshold", "threshold", "name", starred=[own]),
            *(
                Column(cell.upper(), counts, "amount", cell)
                for cell, counts in zip(OUTCOMES, curve.outcomes, strict=False)
                if cell != "tn" or "fpr" in curve.metrics
            ),
            *(
                Column(titles.get(key), values, "decimal", key)
                for key, values in curve.metrics.items()
            ),
        ]
        if "expected_fp" in curve.metrics:
            columns.append(Column("false alarms", curve.metrics["expected_fp"].round(), "amount"))
        yield Table(columns, "choice/neighbours", strong=[own])
        note = f"* The {'chosen' if is_met else 'nearest'} threshold."
        if "fpr" in curve.metrics:
            note += " FPR is the false positive rate."
        if self.settings.prevalence and len(columns) > len(curve.metrics) + 5:
            note += " False alarms are at the given prevalence."
        if self.settings.prevalence and self.settings.costs:
            note += " The cost is at the given prevalence."
        yield Paragraph(note, "quiet")

    def _titles(self) -> dict[str, str]:
        """The metrics that people are shown."""
        titles = {
            key: in_sentence(self.analysis.title(Query.parse(key)))
            for key in ("recall", "f1" if self.classes.has_nothing else "fpr", "precision")
        }
        if prevalence := self.settings.prevalence:
            titles["projected_precision"] = (
                f"{titles.pop('precision')} at {exact_percent(prevalence)}"
            )
        return titles | {"expected_cost": "cost"}
