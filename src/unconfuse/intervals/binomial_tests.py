"""Exact binomial tests: accuracy against the commonest class, and limits that are assured."""

from bisect import bisect_left
from math import ceil, log1p, sqrt

import numpy as np

from unconfuse.intervals.distributions import normal_tail
from unconfuse.intervals.estimate import NAN, Confidence
from unconfuse.intervals.paired_proportions import paired_shares
from unconfuse.intervals.reasons import withheld_for_masks
from unconfuse.intervals.survey import is_plain
from unconfuse.metrics.table import SparseTable
from unconfuse.tally.tally import PREDICTED
from unconfuse.tally.view import View

# Beyond this standard deviation the binomial is normal to more digits than anyone reads.
_WIDEST_SUMMED = 2000


@withheld_for_masks
def p_above_no_information(view: View) -> float:
    """One-sided. It is the binomial test that caret prints, or a paired one for other designs."""
    table = SparseTable.of(view)
    actual = table.counts.positives
    if not table.n:
        return NAN
    if is_plain(view):
        return _binomial_tail(int(table.counts.tp.sum()), view.n, int(actual.max()))
    constant, model = view.actual == actual.argmax(), view.actual == view.predicted[PREDICTED]
    gain, p = paired_shares(view, constant, model, None, Confidence())
    return float(p[0] / 2 if gain.value[0] > 0 else 1 - p[0] / 2)


def _binomial_tail(least: int, trials: int, expected: int) -> float:
    """The chance of `least` successes or more, where `expected` is their mean."""
    others = trials - expected
    if not others or not least:
        return 1.0
    deviation = sqrt(expected * others / trials)
    if deviation > _WIDEST_SUMMED:
        return normal_tail((least - expected - 0.5) / deviation)
    # Every term farther from the mean than this underflows.
    span = int(40 * deviation) + 200
    start, stop = max(expected - span, 0), min(expected + span, trials)
    if not start < least <= stop:
        return float(least <= start)
    steps = np.arange(stop - start, dtype=float)
    ratios = (float(trials - start) - steps) / (float(start + 1) + steps) * (expected / others)
    logs = np.append(0, np.log(ratios).cumsum())
    terms = np.exp(logs - logs.max())
    return float(terms[least - start :].sum() / terms.sum())


def assured_count(trials: int, limit: float, assurance: float) -> int | None:
    """The most errors whose one-sided Clopper-Pearson bound is within the limit, if any is."""
    from scipy.special import betainc

    if limit >= 1:
        return trials

    def too_many(errors: int) -> bool:
        return bool(betainc(errors + 1.0, float(trials - errors), limit) < assurance)

    first = bisect_left(range(trials), True, key=too_many)
    return first - 1 if first else None


def rows_needed(limit: float, assurance: float) -> int:
    """The fewest rows that assure a limit above 0, which they do only if none is an error."""
    return 0 if limit >= 1 else ceil(log1p(-assurance) / log1p(-limit))
