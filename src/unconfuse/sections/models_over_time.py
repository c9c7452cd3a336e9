"""Several models side by side, period by period and event by event."""

from collections.abc import Iterator

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Heading, Paragraph, Table
from unconfuse.sections.events import CaughtEvents, duration
from unconfuse.sections.periods import ByPeriod
from unconfuse.sections.section import Finding, Section


class ModelsByPeriod(Section):
    """Each model's own report holds its periods for JSON and CSV, and its line of the chart."""

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.models = {name: model.once(ByPeriod) for name, model in analysis.models.items()}

    def blocks(self) -> Iterator[Block]:
        first = next(iter(self.models.values()))
        for key in first.shown if first.timeline.asked else first.shown[:1]:
            columns = [
                Column(name, model.timeline.rate(key).take(first.listed), "figure")
                for name, model in self.models.items()
            ]
            yield from first.table(f"{first.title(first.timeline.queries[key])} by", columns)
        yield Paragraph(" ".join(first.notes()), "quiet")

    def data(self) -> Iterator[Block]:
        return iter(())

    def methods(self) -> Iterator[str]:
        return next(iter(self.models.values())).methods()

    def findings(self) -> Iterator[Finding]:
        for name, model in self.models.items():
            is_first = name == next(iter(self.models))
            for code, text in model.findings():
                if code == "model_change" or is_first:
                    yield Finding(code, f"{name}: {text}")


class ModelsByEvent(Section):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.models = {name: model.once(CaughtEvents) for name, model in analysis.models.items()}

    def blocks(self) -> Iterator[Block]:
        each = [model.events for model in self.models.values()]
        columns = [
            Column("", list(self.models)),
            Column("recall by event", [one.recall for one in each], "figure"),
            Column("caught", [(one.caught, one.n) for one in each], "counts"),
        ]
        if "time" in self.view.details:
            delays = [one.time_to_detect.value for one in each]
            texts = [duration(delay) if delay == delay else "" for delay in delays]
            columns.append(Column("median time to detect", texts))
        yield Heading("Events")
        yield Table(columns)

    def methods(self) -> Iterator[str]:
        return next(iter(self.models.values())).methods()

    def findings(self) -> Iterator[Finding]:
        for name, model in self.models.items():
            yield from (Finding(code, f"{name}: {text}") for code, text in model.findings())
