"""What only a detector has: the terms of its matching, its kinds of false alarm, and its AP."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from unconfuse.align.boxes.matching import KINDS, NEAR, WRONG_CLASS
from unconfuse.align.boxes.rows import ALARM
from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Facts, Figures, Heading, Paragraph, Table
from unconfuse.analysis.boxes import BoxAnalysis
from unconfuse.analysis.scorecard import MetricValue, metric_values
from unconfuse.analysis.words import threshold_text
from unconfuse.errors import counted
from unconfuse.metrics.boxes import MOST_RANKED, Ranked
from unconfuse.metrics.query import Query
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.arrays import Ints, sum_by
from unconfuse.tally.tally import PREDICTED

_PRECISIONS = {"ap50": Query.parse("ap50"), "ap": Query.parse("coco_ap")}
_MEANINGS = (
    "on an object of another class",
    "on an object that another box took",
    "near an object: an IoU from {near:g} to {iou:g}",
    "near no object",
)


class _OfBoxes(Section):
    analysis: BoxAnalysis

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.boxes = self.analysis.boxes


class HowMatched(_OfBoxes):
    """How boxes became rows."""

    def blocks(self) -> Iterator[Block]:
        boxes = self.boxes
        text = (
            f"Boxes in {counted(len(boxes.images), 'image')} were matched at an IoU of "
            f"{boxes.iou:g} or more, with a score of {threshold_text(boxes.threshold)} or more. "
            "A row is an object or a spurious box."
        )
        if crowds := len(boxes.crowds.image):
            text += (
                f" The truth marks {counted(crowds, 'crowd')}, where a box of the same class is "
                "ignored and nothing is missed."
            )
        yield Paragraph(text, "quiet")

    def methods(self) -> Iterator[str]:
        yield (
            f"Detections with a score of {threshold_text(self.boxes.threshold)} or more were "
            f"matched to objects by COCO's rule, at an IoU of {self.boxes.iou:g} or more (Lin and "
            "others 2014)."
        )

    def data(self) -> Iterator[Block]:
        boxes = self.boxes
        facts = {"images": len(boxes.images), "iou": boxes.iou, "crowds": len(boxes.crowds.image)}
        yield Facts({"threshold": boxes.threshold}, section="rows")
        yield Facts(facts, "boxes")

    def findings(self) -> Iterator[Finding]:
        view = self.analysis.labelled
        if self.analysis.is_comparison or self.analysis.is_group:
            return
        best = self.boxes.detections[PREDICTED].score.max(initial=-np.inf)
        if -np.inf < best < self.boxes.threshold:
            yield Finding(
                "no_detections",
                f"No detection reaches the threshold: the highest score is {threshold_text(best)}.",
            )
        elif best > -np.inf and self.analysis.errors == view.n:
            yield Finding(
                "no_matches",
                "No detection is right. Check that both sides write boxes in the same format and "
                "units, and number the classes alike.",
            )


def _false_alarms(analysis: Analysis) -> Ints:
    """The number of each of `KINDS`. They add up to the false positives of the averaged classes."""
    view = analysis.view
    answers, detail = view.predicted[PREDICTED], view.details[ALARM]
    moves = [KINDS.index(one) if one in KINDS else WRONG_CLASS for one in detail.labels]
    is_alarm = (answers != view.actual) & ~np.isin(answers, view.classes.aside)
    return sum_by(np.array(moves)[detail.codes], view.measures.rows * is_alarm, len(KINDS))


class FalseAlarms(_OfBoxes):
    """Each false alarm is of one kind."""

    def blocks(self) -> Iterator[Block]:
        if self.analysis.is_comparison:
            models = self.analysis.models
            counts = np.array([_false_alarms(model) for model in models.values()]).T
            yield Heading("False alarms by kind")
            yield Table(
                [
                    Column("model", list(models)),
                    *(Column(kind, own, "amount") for kind, own in zip(KINDS, counts, strict=True)),
                ]
            )
        elif (counts := _false_alarms(self.analysis)).any():
            meanings = [one.format(near=NEAR, iou=self.boxes.iou) for one in _MEANINGS]
            yield Heading("False alarms by kind")
            yield Table(
                [
                    Column("kind", KINDS),
                    Column("boxes", counts, "amount"),
                    Column("share", counts / counts.sum(), "percent"),
                    Column("the box lies", meanings),
                ]
            )

    def data(self) -> Iterator[Block]:
        if not self.analysis.is_comparison:
            keys = [kind.replace(" ", "_") for kind in KINDS]
            counts = _false_alarms(self.analysis).tolist()
            yield Facts(dict(zip(keys, counts, strict=True)), "false_alarms")


class AveragePrecision(_OfBoxes):
    """COCO's two figures, which rank every detection."""

    @cached_property
    def figures(self) -> dict[str, MetricValue]:
        found = metric_values(self.analysis, list(_PRECISIONS.values()))
        return dict(zip(_PRECISIONS, found.values(), strict=True))

    def blocks(self) -> Iterator[Block]:
        yield Heading("The boxes, over all thresholds")
        yield Figures(self.figures, "scores")

    def data(self) -> Iterator[Block]:
        yield Figures(self.figures, "scores")

    def findings(self) -> Iterator[Finding]:
        if unranked := Ranked.of(self.boxes).unranked:
            yield Finding(
                "unranked_boxes",
                f"As in COCO, AP ranks only the best {MOST_RANKED} boxes of a class in an image, "
                f"which leaves out {unranked:,}. The matrix has no such limit.",
            )
