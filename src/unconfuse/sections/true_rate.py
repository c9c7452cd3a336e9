"""What a test's flags on unlabelled cases say of their true rate, given its known errors."""

from collections.abc import Iterator

from unconfuse.analysis.analysis import Analysis, needs_predictions
from unconfuse.analysis.blocks import Block, Figures, Heading, Paragraph
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.analysis.words import class_word, percent
from unconfuse.errors import InputError, option
from unconfuse.intervals.true_rate import true_rate
from unconfuse.sections.section import Finding, Section


class TrueRate(Section):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        if analysis.is_comparison:
            raise InputError(
                f"{option('flagged')} is what one model flagged.", "Report on that one."
            )
        if not analysis.has_predictions:
            raise needs_predictions(option("flagged"))
        analysis.need_true_negatives("A true rate")
        self.word = class_word(self.classes, self.classes.need_positive("A true rate"))
        self.flagged, self.rows = self.settings.options["flagged"]
        level = self.settings.confidence.level
        self.estimate = true_rate(analysis.sampled, self.flagged, self.rows, level)

    def blocks(self) -> Iterator[Block]:
        yield Heading("The true rate among the unlabelled cases")
        yield Paragraph(
            f"The model calls {self.flagged:,} of {self.rows:,} {self.word}, which is "
            f"{percent(self.flagged / self.rows)}. The corrected share assumes that its "
            f"{self.settings.word('recall')} and {self.settings.word('specificity')} are the same "
            "there as on the labelled rows."
        )
        figure = MetricValue(f"Share truly {self.word}", self.estimate)
        yield Figures({"true_rate": figure}, "", "true_rate")

    def methods(self) -> Iterator[str]:
        yield "The flagged share was corrected for misclassification (Rogan and Gladen 1978)."

    def findings(self) -> Iterator[Finding]:
        if self.estimate.low == self.estimate.high:
            yield Finding(
                "true_rate_out_of_reach",
                f"No mix of cases would make it flag {percent(self.flagged / self.rows)} of "
                "them, so the model must behave differently there. Label some of them.",
            )
