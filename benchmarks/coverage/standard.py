"""The textbook intervals that ours are measured against, written apart from the library's."""

import numpy as np
from scipy import special, stats

Z = stats.norm.ppf(0.975)


def wilson(share, n):
    half = Z * np.sqrt(share * (1 - share) / n + (Z / n / 2) ** 2)
    return (share + Z * Z / n / 2 + np.array([-half, half])) / (1 + Z * Z / n)


def wald(formula, counts, log=False):
    """The plain delta method, by forward differences. Counts are by cells and samples.

    It is Takahashi's interval for F1, Fleiss, Cohen and Everitt's for kappa, and with `log` the
    log method for a ratio.
    """
    scaled = (lambda cells: np.log(formula(cells))) if log else formula
    value, variance = scaled(counts * 1.0), 0
    for cell in counts.any(axis=1).nonzero()[0]:
        moved = counts * 1.0
        moved[cell] *= 1 + 1e-6
        variance += ((scaled(moved) - value) / 1e-6) ** 2 / np.maximum(counts[cell], 1)
    ends = value + Z * np.sqrt(variance) * np.array([[-1], [1]])
    return np.exp(ends) if log else ends


def linearised(formula, units):
    """A value and its standard error, from weights by cells and by clusters or rows."""
    totals = units.sum(axis=1)
    values = formula(totals[:, None] * (1 + 1e-6 * np.eye(len(totals), len(totals) + 1)))
    slopes = (values[:-1] - values[-1]) / 1e-6 / np.maximum(totals, 1e-300)
    return values[-1], np.sqrt(units.shape[1] * np.var(slopes @ units, ddof=1))


def losses(actual, given):
    """Each row's Brier score and log loss."""
    return (actual - given) ** 2, -np.log(np.where(actual, given, 1 - given))


def mean_wald(values):
    """From samples by rows."""
    return values.mean(axis=1) + Z * stats.sem(values, axis=1) * np.array([[-1], [1]])


def logistic(actual, given, weights=1.0, with_slope=True):
    """The calibration slope, or else the intercept, and its Wald error, from samples by rows."""
    logit = np.log(given / (1 - given))
    x = np.stack([np.ones_like(logit), logit][: 1 + with_slope], axis=-1)
    beta = np.zeros((len(x), x.shape[-1], 1))
    for _ in range(60):
        fitted = special.expit((x @ beta)[..., 0] + (0 if with_slope else logit))
        inverse = np.linalg.pinv(x.mT @ (x * (weights * fitted * (1 - fitted))[..., None]))
        beta += (inverse @ (x.mT @ (weights * (actual - fitted))[..., None])).clip(-1, 1)
    return beta[:, -1, 0], np.sqrt(inverse[:, -1, -1])


def korn_graubard(share, error, rows, df):
    n = np.fmin(share * (1 - share) / error**2, rows) * (Z / stats.t.ppf(0.975, df)) ** 2
    low = stats.beta.ppf(0.025, n * share, n * (1 - share) + 1)
    high = stats.beta.ppf(0.975, n * share + 1, n * (1 - share))
    return np.array([np.nan_to_num(low), np.nan_to_num(high, nan=1)])


def delong(wins):
    """From samples by positives by negatives: who wins each pair, or a difference in that."""
    sides = wins.mean(axis=2), wins.mean(axis=1)
    error = np.sqrt(sum(side.var(axis=1, ddof=1) / side.shape[1] for side in sides))
    return sides[0].mean(axis=1) + Z * error * np.array([[-1], [1]])


def obuchowski(actual, scores, cluster):
    """The AUC of untied scores, and its standard error from each cluster's DeLong components."""
    positives, negatives = np.sort(scores[actual == 1]), np.sort(scores[actual == 0])
    beats = negatives.searchsorted(scores) / len(negatives)
    beaten = 1 - positives.searchsorted(scores) / len(positives)
    auc = beats[actual == 1].mean()
    parts = np.where(actual == 1, (beats - auc) / len(positives), (beaten - auc) / len(negatives))
    sums = np.bincount(cluster, parts)
    return auc, np.sqrt(sums @ sums * len(sums) / (len(sums) - 1))
