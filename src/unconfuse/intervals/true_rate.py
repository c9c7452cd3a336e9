"""The true share of positives behind the share that an imperfect test flags."""

from math import isnan, sqrt

from unconfuse.intervals.distributions import normal_critical
from unconfuse.intervals.estimate import NAN, Estimate
from unconfuse.intervals.means import ONE_CLUSTER
from unconfuse.intervals.reasons import withheld_for_masks, within, without
from unconfuse.intervals.survey import cell_means
from unconfuse.tally.tally import PREDICTED
from unconfuse.tally.view import View

METHOD = "lang-reiczigel"


@withheld_for_masks
def true_rate(view: View, flagged: int, rows: int, level: float) -> Estimate:
    """Rogan and Gladen's estimate, with Lang and Reiczigel's interval, which allows for both
    samples. With weights or clusters, the test's rates count for their effective rows."""
    positive = view.classes.need_positive("A true rate")
    is_flagged, is_positive = view.predicted[PREDICTED] == positive, view.actual == positive
    sides = [cell_means(view, is_flagged, among) for among in (is_positive, ~is_positive)]
    (hit, hits_among), (alarm, alarms_among) = ((one.value[0], one.size[0]) for one in sides)
    if isnan(hit - alarm):
        return without(NAN, "the test was not tried on both classes")
    if hit <= alarm:
        return without(NAN, "the test flags positives no more often than negatives")
    value = min(max((flagged / rows - alarm) / (hit - alarm), 0), 1)
    if any(one.df == 0 for one in sides):
        return without(value, ONE_CLUSTER)

    def shrunk(share: float, size: float, added: float) -> tuple[float, float]:
        """A share with some rows of each kind added, and its variance."""
        share = (share * size + added) / (size + 2 * added)
        return share, share * (1 - share) / (size + 2 * added)

    z = normal_critical(level)
    seen, of_seen = shrunk(flagged / rows, rows, z * z / 2)
    (hit, of_hit), (alarm, of_alarm) = shrunk(hit, hits_among, 1), shrunk(alarm, alarms_among, 1)
    if hit <= alarm:
        return Estimate(value, 0, 1, METHOD)
    rate = (seen - alarm) / (hit - alarm)
    half = z * sqrt(of_seen + rate**2 * of_hit + (1 - rate) ** 2 * of_alarm) / (hit - alarm)
    centre = rate + 2 * z * z * (rate * of_hit - (1 - rate) * of_alarm)
    return within(value, centre - half, centre + half, METHOD, (0, 1))
