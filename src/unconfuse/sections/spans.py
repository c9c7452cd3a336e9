"""Of entities and other spans: what kind each error is, and how several models rank."""

import re
from collections.abc import Iterator

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Facts, Heading, Paragraph, Table
from unconfuse.analysis.comparison import Compared
from unconfuse.analysis.words import in_sentence
from unconfuse.errors import either, joined
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.arrays import sum_by
from unconfuse.tally.span_errors import KINDS, WRONG_BOUNDARY, error_kinds
from unconfuse.tally.tally import PREDICTED

_MEANINGS = (
    "the same ends and type",
    "the same ends, another type",
    "overlaps a span with other ends",
    "overlaps no predicted span",
    "overlaps no actual span",
)


class SpanErrors(Section):
    """Each span of either side is counted once, so the columns add up to the sides' totals."""

    def blocks(self) -> Iterator[Block]:
        yield Heading("Kinds of error")
        yield from self.data()
        yield Paragraph(
            "In the matrix, a wrong boundary makes the actual span missed and the predicted one "
            "spurious.",
            "quiet",
        )

    def data(self) -> Iterator[Block]:
        view = self.view
        sides = view.actual, view.predicted[PREDICTED]
        kinds = error_kinds(*sides, view.details[WRONG_BOUNDARY], self.classes)
        actual, predicted = (
            sum_by(kinds, view.measures.rows * (side != self.classes.uncounted), len(KINDS) + 1)
            for side in sides
        )
        columns = [
            Column("", KINDS),
            Column(None, [kind.replace(" ", "_") for kind in KINDS], key="kind", field="name"),
            Column("actual", actual[:-1], "amount", "actual_spans"),
            Column("predicted", predicted[:-1], "amount", "predicted_spans"),
            Column("", _MEANINGS),
        ]
        yield Table(columns, "span_errors")


class Tokens(Section):
    """Says so where tags were judged one by one, which flatters a tagger."""

    def findings(self) -> Iterator[Finding]:
        tags = [str(label) for label in self.classes.labels if label != "O"]
        if tags and all(re.match("[BIESLU]-.", tag) for tag in tags):
            way = either(command="pass --spans", python="use uc.spans")
            yield Finding(
                "tags_as_classes",
                "The classes look like tags of entities, and each token was judged on its own. To "
                f"judge whole entities, as published figures do, {way}.",
            )


class Leaderboard(Section):
    """The models from best to worst in the leading figure, and which differences are real."""

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.compared = analysis.once(Compared)

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"Ranking by {in_sentence(self.analysis.title(self.compared.lead))}")
        yield self._table()
        test = "a paired" if self.compared.is_paired else "an unpaired"
        yield Paragraph(
            f"A model is clearly better than another if {test} test says so, allowing for all "
            f"{len(self.compared.pairs)} pairs (Holm). The order of any others may be chance.",
            "quiet",
        )

    def data(self) -> Iterator[Block]:
        yield Facts({"paired": self.compared.is_paired}, section="rows")
        yield self._table()

    def _table(self) -> Table:
        compared, models = self.compared, self.analysis.models
        figures = {name: model.estimate(compared.lead) for name, model in models.items()}
        sign = 1 if compared.lead.metric.better == "lower" else -1
        costs = {name: np.nan_to_num(sign * one.value, nan=np.inf) for name, one in figures.items()}
        names = sorted(models, key=costs.__getitem__)
        ranks = {name: 1 + sum(costs[other] < costs[name] for other in names) for name in names}
        clear = {frozenset(pair) for pair in compared.pairs if compared.standing(pair)}
        beaten = [
            [other for other in names[at + 1 :] if frozenset((name, other)) in clear]
            for at, name in enumerate(names)
        ]
        shown = [joined([str(ranks[other]) for other in some]) or "none" for some in beaten]
        columns = [
            Column("rank", [ranks[name] for name in names], "amount", "rank"),
            Column("model", names, key="model", field="model"),
            Column(self.analysis.title(compared.lead), [figures[name] for name in names], "figure"),
            Column("clearly better than ranks", shown),
            Column(None, beaten, "label", "better_than"),
        ]
        return Table(columns, "ranking")
