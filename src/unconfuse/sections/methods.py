"""A paragraph for a paper, which names the methods behind the figures that are shown."""

from collections.abc import Iterable, Iterator
from typing import Any

from unconfuse.analysis.blocks import Block, Facts, Figures, Heading, Paragraph, Table
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.analysis.words import exact_percent, in_sentence
from unconfuse.errors import joined
from unconfuse.intervals.estimate import CORRECTED, Difference, Estimate, Estimates
from unconfuse.intervals.methods import METHODS
from unconfuse.sections import shown_sections
from unconfuse.sections.section import Section
from unconfuse.version import VERSION


class Methods(Section):
    def blocks(self) -> Iterator[Block]:
        others = [one for one in shown_sections(self.analysis) if one is not self]
        sentences = [f"The analysis used unconfuse {VERSION}."]
        sentences += (sentence for section in others for sentence in section.methods())
        sentences += self._of_intervals(block for one in others for block in one.blocks())
        text = " ".join(dict.fromkeys(sentences))
        yield Heading("Methods")
        yield Paragraph(text)
        yield Facts({"methods": text}, section="methods")

    def _of_intervals(self, blocks: Iterable[Block]) -> Iterator[str]:
        names: dict[str, dict[str, None]] = {}
        corrected, tested = set(), set()
        for name, figure in _figures(blocks):
            estimate = figure if isinstance(figure, Estimate) else figure.estimate
            if estimate.method and estimate.low == estimate.low:
                plain = estimate.method.removesuffix(CORRECTED)
                names.setdefault(plain, {})[name] = None
                corrected |= {plain} - {estimate.method}
                tested |= {plain} if isinstance(figure, Difference) else set()
        if names:
            yield f"Intervals are two-sided, at {exact_percent(self.settings.confidence.level)}."
        # "Other figures" makes sense only after the rest.
        for key in sorted(
            names, key=lambda key: "" in names[key] and "other" in METHODS[key].usual_use
        ):
            titles = names[key]
            method = METHODS[key]
            text = f"Those for {method.usual_use if '' in titles else joined([*titles])} are "
            text += method.description + f", {method.correction}" * (key in corrected)
            yield text + f", and p comes from {method.test}" * (key in tested) + "."
        if names and (self.view.cluster or self.analysis.is_weighted):
            design = ["sampling weights"] * self.analysis.is_weighted
            if self.view.cluster:
                stretches = "stretches of time, taken as clusters (Schmeiser 1982)"
                design.append(stretches if self.view.has_stretches else "clusters")
            yield (
                f"They allow for the {joined(design)}, by linearised variances and effective "
                "sample sizes (Dean and Pagano 2015)."
            )


def _figures(blocks: Iterable[Block]) -> Iterator[tuple[str, Any]]:
    """Every figure that people are shown, with its name if it has one of its own."""
    for block in blocks:
        if isinstance(block, Figures):
            shown = (one for one in block.figures.values() if isinstance(one, MetricValue))
            kind = "projected " * (block.section == "projection")
            yield from ((kind + in_sentence(one.title), one) for one in shown)
        for column in block.columns if isinstance(block, Table) else ():
            values = column.values
            if column.title is not None:
                each = values.each() if isinstance(values, Estimates) else values
                yield from (("", one) for one in each if isinstance(one, Estimate | Difference))
