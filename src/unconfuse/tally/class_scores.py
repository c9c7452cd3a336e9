"""A score for each class: the class that it predicts, and whether the scores are logits.

The prediction and the top k are the same before and after a softmax. One class's score against
the rest is not, since a softmax takes each row's other scores into account.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from unconfuse.errors import InputError, either, listed, option
from unconfuse.tally.arrays import Codes, Floats
from unconfuse.tally.labels import Label
from unconfuse.tally.tally import CLASS_SCORES, Tally

#: Models and files round probabilities, sometimes to just outside their range.
PROBABILITY_SLACK = 1e-3
#: How far from 1 a row of rounded probabilities may sum.
_ROUNDING = 0.01
_LOGIT = r"(?i)(?<![a-z])logits?(?-i:(?![a-z]))"
# `exp` gives 0 under about -745.
_DEEP = -600.0


class ScoredClasses(NamedTuple):
    """What a view takes from the scores."""

    #: The index of the class with the highest score, or of no answer.
    predicted: Codes
    #: A column for each class, in the classes' order. Logits have become probabilities.
    scores: Floats
    notes: tuple[str, ...]
    #: Why figures that compare one class's score across rows must wait, if they must.
    unsettled: str | None


def scored_classes(
    tally: Tally, score_classes: Sequence[Label], indices: Mapping[Label, int]
) -> ScoredClasses:
    """Reads a tally's scores, given the class of each column and the index of each class."""
    if outside := [label for label in score_classes if label not in indices]:
        raise InputError(
            f"There are scores for {listed(outside)}, which {option('labels')} lacks.",
            "List every class that has a score.",
        )
    scores, logits = tally.scores[CLASS_SCORES], tally.declared.logits
    columns = [indices[label] for label in score_classes]
    highest = scores.argmax(axis=1)
    answered = ~np.isnan(scores[np.arange(len(scores)), highest])
    predicted = np.where(answered, np.array(columns)[highest], len(indices))
    known = scores if answered.all() else scores[answered]
    adds = _add_up(known, 1) or _add_up(known, 100)
    notes: tuple[str, ...] = ()
    unsettled = None
    if logits or (logits is None and not adds and _named_as_logits(tally)):
        scores, adds = softmax(scores), True
        notes = ("The class scores were read as logits, and a softmax made them probabilities.",)
    elif logits is None and not (adds or _are_probabilities(known)):
        unsettled = (
            "the class scores are not probabilities: pass "
            + either(command="--logits", python="logits=True")
            + " if they are logits, or "
            + either(command="--no-logits", python="logits=False")
            + " to use them as they are"
        )
    return ScoredClasses(
        predicted, _by_class(scores, columns, len(indices), adds), notes, unsettled
    )


def softmax(logits: Floats) -> Floats:
    """Each row's probabilities, which keep the order of its logits."""
    top = logits.max(axis=1, keepdims=True)
    gaps = np.subtract(logits, top, out=np.zeros(logits.shape), where=logits != top)
    # Scores far under the top would all become 0 and tie, which would change the top k.
    deep = gaps < _DEEP
    gaps[deep] = _DEEP - np.log1p(_DEEP - gaps[deep])
    shares: Floats = np.exp(gaps, out=gaps)
    # Summed in order of size, so that rounding splits no tie between rows.
    shares /= np.sort(shares, axis=1).sum(axis=1, keepdims=True)
    return shares


def _named_as_logits(tally: Tally) -> bool:
    names = [column for part, column in tally.origin.columns if part == CLASS_SCORES]
    return bool(names) and all(re.search(_LOGIT, name) for name in names)


def _add_up(scores: Floats, whole: int) -> bool:
    """Whether each row shares out `whole`, as probabilities or percentages do."""
    if scores.min(initial=0) < -PROBABILITY_SLACK:
        return False
    return bool((np.abs(scores.sum(axis=1) / whole - 1) <= _ROUNDING).all())


def _are_probabilities(scores: Floats) -> bool:
    """Whether each score is a probability, or each row holds the logarithms of a whole's shares."""
    if scores.max(initial=0) > 1 + PROBABILITY_SLACK:
        return False
    return bool(scores.min(initial=0) >= -PROBABILITY_SLACK) or _add_up(np.exp(scores), 1)


def _by_class(scores: Floats, columns: list[int], size: int, adds: bool) -> Floats:
    """Where several columns have become one class, probabilities add; else the highest stands."""
    if columns == list(range(size)):
        return scores
    joined = np.full((len(scores), size), 0.0 if adds else -np.inf)
    for source, column in enumerate(columns):
        (np.add if adds else np.maximum)(
            joined[:, column], scores[:, source], out=joined[:, column]
        )
    return joined
