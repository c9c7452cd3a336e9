"""What a chosen threshold can be expected to do on new rows, by repeated cross-validation.

The threshold is chosen again without each tenth of the rows, and judged on that tenth. It works on
the counts between thresholds, so its cost does not grow with the rows.
"""

import numpy as np

from unconfuse.analysis.curves import spread_thresholds
from unconfuse.analysis.goals import Rule, best_index
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.thresholds import Chosen, candidates_of
from unconfuse.intervals.estimate import NAN, Estimate
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Array, Floats, Ints, unique
from unconfuse.tally.ranking import Ranking, Side
from unconfuse.tally.tally import SCORE
from unconfuse.tally.view import View

FOLDS = 10
#: With this many rows of each class, the optimism of Youden's index is about 0.004.
ENOUGH = 5000
_MOST_REPEATS, _WORK, _SEED = 50, 20_000, 0
_NO_INTERVAL = "it is the figure to expect on average, so read the width of the uncorrected one"


def validated(
    view: View, ranking: Ranking, chosen: Chosen, settings: Settings
) -> dict[str, Estimate]:
    """The recall and the specificity, corrected for optimism."""
    sides = ranking.positives, ranking.negatives
    if reason := _why_not(view, sides, chosen):
        return dict.fromkeys(("recall", "specificity"), Estimate(NAN, reason=reason))
    candidates = candidates_of(ranking)
    thresholds = [
        candidates[:: 1 + len(candidates) // ENOUGH],
        spread_thresholds(ranking, chosen.threshold),
    ]
    edges = unique(ranking.sign * np.concatenate(thresholds))[::-1]
    repeats = int(np.clip(_WORK // len(edges), 2, _MOST_REPEATS))
    random = np.random.default_rng(_SEED)
    if view.cluster is None:
        held = np.array([_rows_in_folds(side, edges, repeats, random) for side in sides])
    else:
        held = _clusters_in_folds(view, ranking.sign, edges, repeats, random)
    # By side, repeat, fold and edge: the flagged weight, then all with a score, then all.
    held = held.cumsum(axis=-1)
    indices = _chosen_in(
        held.sum(axis=2, keepdims=True) - held, Rule(view, chosen.wanted, settings)
    )
    tp, fp = np.take_along_axis(held, indices[None, ..., None], -1).sum(axis=(1, 2, 3))
    (_, positives), (answered, negatives) = held[..., -2:].sum(axis=(1, 2))
    rates = {"recall": tp / positives, "specificity": (answered - fp) / negatives}
    return {key: Estimate(rate, reason=_NO_INTERVAL) for key, rate in rates.items()}


def _why_not(view: View, sides: tuple[Side, Side], chosen: Chosen) -> str | None:
    fewest = min(side.rows for side in sides)
    if view.cluster is not None:
        fewest = min(fewest, len(view.cluster.pruned().labels))
    if not chosen.is_met:
        return "the goal is not met"
    if fewest >= ENOUGH:
        return "there are so many rows that the choice cannot flatter itself"
    return "there are too few rows to leave any out" if fewest < 2 else None


def _rows_in_folds(side: Side, edges: Floats, repeats: int, random: np.random.Generator) -> Floats:
    """By repeat, fold and bin. The last two bins hold lower scores, and the rows with none."""
    indices = np.append(side.indices(edges[::-1])[::-1], 0)

    def binned(of_scores: Array, unanswered: Array) -> Array:
        from_top = np.append(of_scores[::-1].cumsum()[::-1], 0)
        return np.append(np.diff(from_top[indices], prepend=0), unanswered.sum())

    rows = binned(side.measures.rows, side.unanswered.rows).astype(np.int64)
    weight = binned(side.measures.weight_or_rows, side.unanswered.weight_or_rows) / np.maximum(
        rows, 1
    )
    drawn = random.multinomial(rows, np.full(FOLDS, 1 / FOLDS), (repeats, len(rows)))
    amount: Floats = drawn.transpose(0, 2, 1) * weight
    return amount


def _clusters_in_folds(
    view: View, sign: int, edges: Floats, repeats: int, random: np.random.Generator
) -> Floats:
    """The same for both sides, where the rows of a cluster must stay together."""
    assert view.cluster is not None
    scores, size = sign * view.scores[SCORE], len(edges) + 2
    # A missing score sorts after every other, and after the infinite edge too.
    bins = np.searchsorted(np.append(-edges, np.inf), -scores)
    bins += (view.actual != view.classes.positive) * FOLDS * size
    # Clusters are ranked by what they hold, so that the order of the rows changes no fold.
    marks = random.random(2 * FOLDS * size)[bins] * view.measures.weight_or_rows
    rank = np.bincount(view.cluster.codes, marks).argsort().argsort()
    held = []
    for _ in range(min(repeats, max(2, 500 * _WORK // len(bins)))):
        folds = random.permutation(len(rank))[rank] % FOLDS
        sums = np.bincount(
            bins + folds[view.cluster.codes] * size, view.measures.weight_or_rows, 2 * FOLDS * size
        )
        held.append(sums.reshape(2, FOLDS, size))
    return np.stack(held, axis=1)


def _chosen_in(kept: Floats, rule: Rule) -> Ints:
    """The edge that the rule picks in each repeat and fold, from the weight that is kept there."""
    # The lowest edge flags every row, which is no choice.
    tp, fp = kept[..., : max(kept.shape[-1] - 3, 1)]
    scored, total = kept[..., -2:-1], kept[..., -1:]
    parts = tp, total[0] - tp, fp, scored[1] - fp, *(total - scored)[::-1]
    outcomes = Outcomes._make(np.broadcast_to(part, tp.shape).ravel() for part in parts)
    short, merit = (part.reshape(tp.shape) for part in rule.judge(outcomes))
    return best_index(short, tp + fp if rule.is_lenient else merit)
