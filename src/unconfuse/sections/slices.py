"""The slices of the rows on which a rate is worse than elsewhere."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Bullets, Column, Facts, Heading, Paragraph, Table
from unconfuse.analysis.features import Condition
from unconfuse.analysis.pictures import Forest, Offer, Panel
from unconfuse.analysis.slices import MOST_SLICES, Search, Slice
from unconfuse.analysis.words import (
    brief,
    class_title,
    decimal,
    error_word,
    exact_percent,
    in_sentence,
    p_phrase,
    percent,
    with_interval,
)
from unconfuse.errors import counted, listed, option
from unconfuse.intervals.survey import is_plain
from unconfuse.sections.section import Finding, Section


class WorstSlices(Section):
    draws: ClassVar = {"slices": "a search for slices"}

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.search = search = analysis.once(Search)
        self.shown = search.slices[: self.settings.top]
        self.title, index = analysis.title(search.query), search.query.class_index
        if index is not None and index != self.classes.positive:
            self.title += f" of {class_title(self.classes, index)}"
        self.rate, self.errors = in_sentence(self.title), f"{error_word(self.classes)}s"

    def blocks(self) -> Iterator[Block]:
        return self._with(Bullets(list(map(self._in_words, self.shown))))

    def in_full(self) -> Iterator[Block]:
        return self._with(self._table(self.shown))

    def _with(self, listing: Block) -> Iterator[Block]:
        search = self.search
        if self.shown:
            level = exact_percent(self.settings.confidence.level)
            yield Heading(f"Slices with a worse {self.rate}, with {level} intervals")
            yield listing
        else:
            yield Heading("Slices")
            overall = with_interval(self.analysis.estimate(search.query))
            yield Paragraph(
                f"No slice has a worse {self.rate} than chance explains. On all rows it is "
                f"{overall}."
            )
        yield Paragraph(" ".join(self._notes()), "quiet")

    def _notes(self) -> Iterator[str]:
        search = self.search
        if search.features:
            yield (
                f"The search tried {counted(search.tried, 'slice')} of at least "
                f"{counted(search.fewest_rows, 'row')}, with up to "
                f"{counted(search.depth, 'condition')} on "
                f"{counted(len(search.features), 'feature')}."
            )
        if self.shown:
            yield (
                "The p values allow for all of them. The rates do not, and may be less extreme on "
                "new rows."
            )
        if search.is_cut_short:
            yield f"It stopped after the {MOST_SLICES} clearest, so there may be more."
        if len(self.shown) < len(search.slices):
            yield f"To list all that it found, pass {option('top', len(search.slices))}."
        if search.idle:
            yield f"Passed over {listed(search.idle)}: no value parts the rows into a slice."

    def _in_words(self, one: Slice) -> str:
        return (
            f"{one}: {counted(one.n, 'row')}, {self.rate} {with_interval(one.estimate)} against "
            f"{decimal(one.elsewhere)} elsewhere, {percent(one.share_of_errors)} of the "
            f"{self.errors}, {p_phrase(one.p_adjusted)}."
        )

    def _table(self, slices: Sequence[Slice]) -> Table:
        conditions = [list(map(_as_data, one.conditions)) for one in slices]
        columns = [
            Column("slice", list(map(str, slices)), key="text", field="group"),
            Column(None, conditions, "label", "conditions"),
            Column(None, [self.search.query.key] * len(slices), key="metric", field="metric"),
            Column("rows", [one.n for one in slices], "amount", "n"),
            Column(self.title, [one.estimate for one in slices], "figure", ""),
            Column("elsewhere", [one.elsewhere for one in slices], "decimal", "elsewhere"),
            Column(
                f"of {self.errors}",
                [one.share_of_errors for one in slices],
                "percent",
                "share_of_errors",
            ),
            Column("p", [one.p_adjusted for one in slices], "p", "p_adjusted"),
        ]
        return Table(columns, "slices", "slice")

    def data(self) -> Iterator[Block]:
        search = self.search
        yield self._table(search.slices)
        facts = {
            "metric": search.query.key,
            "features": [one.name for one in search.features],
            "depth": search.depth,
            "fewest_rows": search.fewest_rows,
            "tried": search.tried,
        }
        yield Facts(facts, "search")

    def findings(self) -> Iterator[Finding]:
        search = self.search
        if search.slices:
            size = len(search.slices)
            yield Finding(
                "worse_slices",
                f"{self.title} is worse than chance explains in {counted(size, 'slice')}, with "
                f"{percent(search.rows_covered / self.view.n)} of the rows and "
                f"{percent(search.errors_covered)} of the {self.errors}."
                + (f" It is worst where {search.slices[0]}." if size > 1 else ""),
            )

    def methods(self) -> Iterator[str]:
        search = self.search
        yield (
            f"Each of {counted(search.tried, 'slice')} was tested against all other rows with a "
            "one-sided likelihood-ratio test with Yates's correction, and the p values were "
            "adjusted by a weighted Bonferroni correction (Genovese, Roeder and Wasserman 2006)."
        )
        if not is_plain(self.view):
            yield "Each statistic was divided by its design effect (Rao and Scott 1981)."

    def pictures(self) -> Iterator[Offer]:
        yield Offer("slices", self._forest, rank=9)

    def _forest(self) -> Forest:
        overall = self.analysis.estimate(self.search.query)
        names = [*map(str, self.shown), "all rows"]
        rows = [*(one.n for one in self.shown), self.view.n]
        panel = Panel(self.title, [*(one.estimate for one in self.shown), overall], overall)
        title = f"{'Slices with' if self.shown else 'No slice has'} a worse {brief(self.rate)}"
        return Forest(title, "slice", names, rows, [panel], ["Dashed: all rows."], most_lines=4)


def _as_data(condition: Condition) -> dict[str, Any]:
    feature, values, low, high = condition
    return {"feature": feature} | ({"values": values} if values else {"low": low, "high": high})
