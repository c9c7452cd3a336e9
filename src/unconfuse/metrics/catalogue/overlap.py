"""How far a class's actual and flagged rows overlap. True negatives play no part."""

from unconfuse.metrics.registry import Share, per_class
from unconfuse.metrics.table import Outcomes


@per_class(
    "Jaccard",
    aliases=("iou", "intersection_over_union", "jaccard_index", "threat_score"),
    peers={"pycm": "J"},
)
def jaccard(c: Outcomes) -> Share:
    """Of the cases that are positive or flagged, what share is both?

    Formula: TP / (TP + FP + FN)
    Undefined: the class has no rows and is never predicted
    Misleads: It ranks models exactly as F1 does, only with lower numbers. Pooled over images it
    differs from the mean of each image's own value.
    """
    return Share(c.tp, c.tp + c.fp + c.fn)
