"""Which kind of result a tally makes. Each is imported when it is made, for a quick start."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from unconfuse.api.matrix import ConfusionMatrix, Projection
from unconfuse.tally.ranges import is_feature
from unconfuse.tally.tally import CLASS_SCORES, PREDICTED, Tally, detail_key, is_group, is_model

if TYPE_CHECKING:
    from unconfuse.api.comparison import Comparison
    from unconfuse.api.groups import Groups
    from unconfuse.api.multilabel import SetResult
    from unconfuse.api.slices import Slices
    from unconfuse.api.sweeps import Sweep

AnyResult: TypeAlias = (
    "ConfusionMatrix | Groups | Sweep | Comparison | SetResult | Projection | Slices"
)


def result_of(
    tally: Tally, *, of_score: bool = False, options: Mapping[str, Any] = {}
) -> AnyResult:
    """The kind of result that a tally's keys make. `of_score`: the score was asked for."""
    if options.get("features") or any(map(is_feature, tally.keys)):
        from unconfuse.api.slices import Slices

        return Slices(tally, options)
    if any(map(is_model, (*tally.keys, *tally.scores))):
        from unconfuse.api.comparison import Comparison

        return Comparison(tally)
    if CLASS_SCORES in tally.scores:
        from unconfuse.api.class_scores import ClassScores

        if (result := ClassScores(tally))._view.scores:
            return result
    elif (
        tally.scores
        and tally.declared.threshold is None
        and (of_score or PREDICTED not in tally.keys)
    ):
        from unconfuse.api.sweeps import Sweep

        return Sweep(tally)
    if any(map(is_group, tally.keys)):
        from unconfuse.api.groups import Groups

        return Groups(tally)
    if tally.boxes:
        from unconfuse.api.boxes import BoxMatrix

        return BoxMatrix(tally)
    if not tally.keys.keys().isdisjoint(map(detail_key, ("time", "event"))):
        from unconfuse.api.over_time import OverTime

        return OverTime(tally)
    return ConfusionMatrix(tally)
