"""Adding tallies, so that batches, files and saved results pool exactly."""

from collections.abc import Sequence

import numpy as np

from unconfuse.errors import InputError, joined
from unconfuse.tally.tally import CLASS_SCORES, CLUSTER, SCORE, Key, Measures, Tally


def merge(tallies: Sequence[Tally]) -> Tally:
    """The tally of all their rows."""
    first = tallies[0]
    if len(tallies) == 1:
        return first
    declared, origin, left_out = first.declared, first.origin, first.left_out
    for other in tallies[1:]:
        if _shape(other) != _shape(first):
            raise InputError(
                f"These results cannot be added: one holds {joined(_shape(first))}, "
                f"and another holds {joined(_shape(other))}.",
                "Count both with the same columns.",
            )
        declared = declared.shared_with(other.declared)
        origin = origin.plus(other.origin)
        left_out = left_out.plus(other.left_out)
    boxes = None
    if first.boxes:
        from unconfuse.tally.boxes import added_boxes

        tallies, boxes = added_boxes(tallies)
    if origin.numbered and CLUSTER in first.keys:
        tallies = _numbered_apart(tallies)
    measures = Measures.stacked([tally.measures for tally in tallies])
    keys = {name: Key.stacked([tally.keys[name] for tally in tallies]) for name in first.keys}
    scores = {
        name: np.concatenate([tally.scores[name] for tally in tallies]) for name in first.scores
    }
    return Tally(keys, measures, scores, declared, origin, left_out, boxes).compact()


def _numbered_apart(tallies: Sequence[Tally]) -> list[Tally]:
    """With the numbers of each tally's clusters going on from those of the one before."""
    if not all(tally.origin.numbered for tally in tallies):
        raise InputError(
            "These results cannot be added: only some have ids for their sentences or documents.",
            "Give the clusters of all of them, or of none.",
        )
    apart, start = [], 0
    for tally in tallies:
        key = tally.keys[CLUSTER]
        numbers = range(start, start := start + len(key.labels))
        apart.append(tally._replace(keys={**tally.keys, CLUSTER: Key(numbers, key.codes)}))
    return apart


def _shape(tally: Tally) -> list[str]:
    scores = [name if name in (SCORE, CLASS_SCORES) else f"{name} scores" for name in tally.scores]
    weights = [] if tally.measures.weight is None else ["weights"]
    return [*sorted(tally.keys), *sorted(scores), *weights, *(["boxes"] if tally.boxes else [])]
