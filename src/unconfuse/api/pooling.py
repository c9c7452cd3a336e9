"""Adding results up without keeping a guess that held for only one of them."""

from collections.abc import Sequence

from unconfuse.api.sources import without_unasked_score
from unconfuse.errors import InputError, option_name, quoted
from unconfuse.tally.adding import merge
from unconfuse.tally.ranking import has_one_cut
from unconfuse.tally.tally import CLASS_SCORES, PREDICTED, SCORE, Tally
from unconfuse.tally.view import View
from unconfuse.tally.viewing import view


def pooled(tallies: Sequence[Tally], *, of_score: bool) -> Tally:
    """Their sum. A score that was not asked for stays only if one cut gives every prediction."""
    if len({frozenset(tally.scores) for tally in tallies}) > 1:
        return merge(list(map(without_unasked_score, tallies)))
    whole = merge(tallies)
    if SCORE in whole.scores and PREDICTED in whole.keys and not of_score:
        return whole if _has_one_cut(view(whole)) else without_unasked_score(whole)
    if whole.scores and CLASS_SCORES not in whole.scores and _names_a_side(whole):
        _refuse_turning([tally for tally in tallies if not _names_a_side(tally)], whole)
    return whole


def _has_one_cut(result: View) -> bool:
    if (positive := result.classes.positive) is None:
        return False
    answers, score = result.predicted[PREDICTED], result.scores[SCORE]
    flagged, cleared = score[answers == positive], score[answers == 1 - positive]
    return has_one_cut(flagged, cleared, result.tally.declared)


def _names_a_side(tally: Tally) -> bool:
    return bool(tally.declared.positive or tally.declared.negative)


def _refuse_turning(unsaid: Sequence[Tally], whole: Tally) -> None:
    """A score belongs to its result's positive class, also where that was only inferred."""
    for tally in unsaid:
        own, shared = (
            classes.labels[classes.need_positive("A score")]
            for classes in (view(one).classes for one in (tally, tally.declaring(whole.declared)))
        )
        if own != shared:
            raise InputError(
                f"These results cannot be added: one has the score of {quoted(own)}, and another "
                f"of {quoted(shared)}.",
                f"Count both with the same {option_name('positive')}.",
            )
