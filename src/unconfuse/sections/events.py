"""How many events, such as attacks, the model catches, and how soon."""

from collections.abc import Iterator

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Facts, Figures, Heading, Paragraph
from unconfuse.analysis.events import events_of
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.analysis.words import class_word, decimal, with_interval
from unconfuse.errors import counted
from unconfuse.metrics.query import Query
from unconfuse.sections.section import Finding, Section

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
#: Recall by event must lie this far from recall by row to be a finding.
_NOTABLE = 0.05


def duration(seconds: float) -> str:
    """In the largest unit of which it is at least two."""
    unit, length = next((pair for pair in _UNITS if seconds >= 2 * pair[1]), ("second", 1))
    number = f"{seconds / length:,.1f}".removesuffix(".0")
    return f"{number} {unit}{'' if number == '1' else 's'}"


class CaughtEvents(Section):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.events = analysis.once(events_of)
        self.recall = Query.parse("recall").at(self.classes.positive)

    def blocks(self) -> Iterator[Block]:
        events, delay = self.events, self.events.time_to_detect
        yield Heading("Events")
        by_event = MetricValue("Recall by event", events.recall, (events.caught, events.n))
        analysis = self.analysis
        by_row = MetricValue(
            "Recall by row", analysis.estimate(self.recall), analysis.share(self.recall)
        )
        yield Figures({"by_event": by_event, "by_row": by_row})
        word = class_word(self.classes, self.classes.need_positive("An event"))
        text = f"An event is caught if any of its {word} rows is flagged."
        if delay.value == delay.value:
            ends = f" ({duration(delay.low)} to {duration(delay.high)})" if delay.method else ""
            text += (
                f" The median time to detect, among those caught, is {duration(delay.value)}{ends}."
            )
        yield Paragraph(text)
        if events.rows_outside:
            rows = counted(events.rows_outside, f"{word} row has", f"{word} rows have")
            yield Paragraph(f"{rows} no event, and only recall by row counts them.", "quiet")

    def data(self) -> Iterator[Block]:
        events = self.events
        counts = {"n": events.n, "caught": events.caught, "rows_outside": events.rows_outside}
        yield Facts(counts, "events")
        figures = {"recall": events.recall, "time_to_detect": events.time_to_detect}
        yield Figures({key: MetricValue("", one) for key, one in figures.items()}, "events")

    def methods(self) -> Iterator[str]:
        yield "An event counted as caught if any of its positive rows was flagged."

    def findings(self) -> Iterator[Finding]:
        events, by_row = self.events, self.analysis.value(self.recall)
        share = events.recall
        is_apart = by_row > share.high or by_row < share.low
        if is_apart and abs(by_row - share.value) >= _NOTABLE:
            why = (
                "The caught events hold most of the rows."
                if by_row > share.value
                else "One flagged row is enough to catch an event."
            )
            yield Finding(
                "event_recall",
                f"Recall by row is {decimal(by_row)}, but the model catches {events.caught:,} of "
                f"{counted(events.n, 'event')}, a recall of {with_interval(share)}. {why}",
            )
