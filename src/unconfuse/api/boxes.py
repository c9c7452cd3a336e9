"""Object detection: the public function, and a detector's matrix."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.settings import Settings
from unconfuse.api.keywords import Labels, Order, takes_options
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.sources import group_keys, read_options
from unconfuse.errors import InputError, joined, option
from unconfuse.options import given
from unconfuse.output import PathLike
from unconfuse.tally.declared import declare
from unconfuse.tally.labels import Label
from unconfuse.tally.tally import CLUSTER, PREDICTED, Tally

if TYPE_CHECKING:
    from unconfuse.api.comparison import Comparison
    from unconfuse.api.groups import Groups


@takes_options()
def boxes(
    truth: Any,
    detections: Any,
    iou: float = 0.5,
    threshold: float = 0.25,
    *,
    box_format: Literal["xyxy", "xywh", "cxcywh"] | None = None,
    groups: Any = None,
    clusters: Any = None,
    errors: PathLike | None = None,
    errors_by: Literal["confusion", "confidence"] | None = None,
    labels: Order = None,
    names: Mapping[Any, str] | PathLike | None = None,
    relabel: Mapping[Any, Label] | PathLike | None = None,
    ignore: Labels = None,
    background: Labels = None,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    encoding: str | None = None,
) -> "BoxMatrix | Groups | Comparison":
    """The confusion matrix of an object detector, with its boxes matched as COCO matches them.

    Args:
        truth: A COCO data set or its file's path, a folder of YOLO's text files, or a list with a
            dict for each image that holds "boxes", "labels" and perhaps "iscrowd".
        detections: The same for the detector, whose dicts also hold "scores". To compare
            detectors, pass a dict of them by name.
        iou: The least overlap at which two boxes match.
        threshold: The least score of a detection that the matrix counts. AP uses them all.
        box_format: How arrays write a box: "xyxy" for its corners, "xywh" for its left, top, width
            and height, or "cxcywh" for its centre, width and height. Arrays need it.
        groups: A value for each image, or the name of a field of COCO's images.
        clusters: The same for what several images share, such as a video.
        errors: A file to write each missed object and each false alarm to.

    Returns:
        A `BoxMatrix`. With `groups` it is `Groups`, and for several detectors a `Comparison`.

    Example:
        >>> import unconfuse as uc
        >>> truth = [{"boxes": [[0, 0, 10, 10], [20, 0, 30, 10]], "labels": ["cat", "dog"]}]
        >>> found = [{"boxes": [[0, 0, 10, 9]], "labels": ["cat"], "scores": [0.8]}]
        >>> result = uc.boxes(truth, found, box_format="xyxy")
        >>> result.metric("micro.recall"), result.metric("ap50")
        (0.5, 0.5)
    """
    options = given(locals())
    from unconfuse.align.boxes.reading import read_boxes
    from unconfuse.api.loading import result_of

    options["truth"] = "truth"
    is_coco = isinstance(truth, str | os.PathLike | Mapping) or hasattr(truth, "dataset")
    columns = group_keys(options.pop("groups", None), truth if is_coco else None)
    if clusters is not None:
        columns[CLUSTER] = options.pop("clusters")
    detectors = {PREDICTED: detections}
    if isinstance(detections, Mapping) and not {"annotations", "boxes"} & set(detections):
        from unconfuse.api.comparison import model_columns

        detectors = model_columns(detections)
    each = {key: [own] for key, own in detectors.items()}
    reading = read_boxes(truth, each, read_options(options), box_format, columns)
    result: Any = result_of(reading.tally)
    if errors is not None:
        reading.write_errors(result._view, errors)
    found: BoxMatrix | Groups | Comparison = result
    return found


class BoxMatrix(ConfusionMatrix):
    """A detector's matrix, with a row for spurious boxes and a column for missed objects.

    It keeps its boxes, so it has `metric("ap50")` and `metric("ap")`, and can be cut anew.
    """

    __slots__ = ()

    @property
    def threshold(self) -> float:
        """The least score of the detections that are counted."""
        assert self._tally.boxes
        return self._tally.boxes.threshold

    def at(self, threshold: float) -> "BoxMatrix":
        """The matrix of the same boxes at another threshold."""
        return BoxMatrix(_cut(self._tally, threshold))

    @takes_options()
    def choose(
        self,
        *,
        maximize: str | None = None,
        min_recall: float | None = None,
        min_precision: float | None = None,
        max_false_alarms: float | None = None,
    ) -> "BoxChoice":
        """The matrix at the best threshold for a goal. The classes' counts are pooled.

        Args:
            maximize: The name of a metric to make as good as it gets, such as "f1".
            min_recall: Find at least this share of the objects.
            min_precision: At least this share of the boxes is right.
            max_false_alarms: At most this many false alarms in these images.

        Raises:
            GoalNotMet: No threshold meets the goal. Its `nearest` is the closest choice.
        """
        choice = BoxChoice(self._tally, given(locals()))
        if not choice.is_met:
            from unconfuse.api.sweeps import GoalNotMet

            raise GoalNotMet(choice)
        return choice


def _cut(tally: Tally, threshold: float) -> Tally:
    from unconfuse.align.boxes.rows import realigned

    return realigned(tally.declaring(declare(threshold=threshold)))


class BoxChoice(BoxMatrix):
    """A detector's matrix at a chosen threshold. Its report shows the neighbouring ones too."""

    __slots__ = ("_choice", "_goal")
    _kind = "choice"

    def __init__(self, tally: Tally, goal: Mapping[str, Any]) -> None:
        from unconfuse.analysis.confidence import GOALS, choose_confidence
        from unconfuse.analysis.goals import Goal
        from unconfuse.tally.viewing import view

        if others := [keyword for keyword in goal if keyword not in GOALS]:
            raise InputError(
                f"{option(others[0]).rstrip('=')} does not apply to a detector's threshold.",
                f"Use {joined(list(map(option, GOALS)), 'or')}.",
            )
        self._goal = dict(goal)
        self._choice = chosen = choose_confidence(view(tally), Goal(**goal))
        super().__init__(_cut(tally, chosen.threshold))

    @property
    def is_met(self) -> bool:
        """False only for the `nearest` choice that `GoalNotMet` carries."""
        return self._choice.is_met

    def __float__(self) -> float:
        return self.threshold

    def _saved_settings(self) -> Mapping[str, Any]:
        return self._goal

    def _analysed(self, settings: Settings) -> Analysis:
        analysis = super()._analysed(settings)
        analysis.chosen = self._choice
        return analysis

    def __add__(self, other: Self) -> Self:
        raise InputError("Choices do not add.", "Add the matrices, and choose again.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally, self._goal)
