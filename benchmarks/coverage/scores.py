"""Trials of the intervals that come from scores, which are normal within each class."""

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks.coverage.trials import Trial
from unconfuse.inference.areas import class_auc_intervals, score_differences, score_intervals
from unconfuse.inference.estimate import Confidence
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.table import CLASS_SCORES, MODEL, SCORE

_QUANTILES = ndtri((np.arange(200_000) + 0.5) / 200_000)


def probability(source, separation, marks):
    return expit(separation * marks - separation**2 / 2 + logit(source.shares[1]))


def true_figures(source, design, separation):
    """ROC AUC, average precision and the Brier score."""
    others, share = source.true_shares(design)
    tp, fp = share * ndtr(-_QUANTILES), others * ndtr(-_QUANTILES - separation)
    missed = 1 - probability(source, separation, _QUANTILES + separation)
    brier = share * missed**2 + others * probability(source, separation, _QUANTILES) ** 2
    return np.array([ndtr(separation / np.sqrt(2)), (tp / (tp + fp)).mean(), brier.mean()])


def resampled_figures(positive, scores, mass):
    order = np.argsort(-scores)
    hits, alarms = (mass[order] * side[order, None] for side in (positive, ~positive))
    tp, fp = hits.cumsum(axis=0), alarms.cumsum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        auc = (alarms * tp).sum(axis=0) / tp[-1] / fp[-1]
        precision = np.nansum(hits * tp / (tp + fp), axis=0) / tp[-1]
    return np.array([auc, precision, (scores - positive) ** 2 @ mass / mass.sum(axis=0)])


class OneScore(Trial):
    two_classes_only = True
    keys = (
        ("ROC AUC", "roc_auc"),
        ("Average precision", "average_precision"),
        ("Brier score", "brier"),
    )

    def __init__(self, source, design):
        super().__init__(source, design)
        self.separation = source.separations[1]
        self.truths = true_figures(source, design, self.separation)

    def draw(self, sample):
        marks = ndtri(sample.luck()) + self.separation * sample.actual
        return probability(self.source, self.separation, marks)

    def ours(self, sample, scores, keys):
        view = sample.view(scores={SCORE: scores})
        found = score_intervals(view, Ranking.of(view), Confidence())
        return {key: found[key[1]] for key in keys}

    def resampled(self, sample, scores, mass):
        return resampled_figures(sample.actual == 1, scores, mass)


class TwoScores(Trial):
    """The second score separates the classes a fifth better, and its noise correlates by 0.8."""

    two_classes_only = True
    keys = (("Two scores: AUC and Brier", "roc_auc"), ("Two scores: AUC and Brier", "brier"))

    def __init__(self, source, design):
        super().__init__(source, design)
        self.separations = source.separations[1] * np.array([1, 1.2])
        first, second = (true_figures(source, design, one) for one in self.separations)
        self.truths = (second - first)[::2]

    def draw(self, sample):
        noise = ndtri(sample.luck())
        noises = noise, 0.8 * noise + 0.6 * ndtri(sample.luck())
        return [
            probability(self.source, separation, one + separation * sample.actual)
            for separation, one in zip(self.separations, noises, strict=True)
        ]

    def ours(self, sample, scores, keys):
        names = MODEL + "a", MODEL + "b"
        view = sample.view(scores=dict(zip(names, scores, strict=True)))
        found = score_differences(view, *names, Confidence())
        return {key: found[key[1]].estimate for key in keys}

    def resampled(self, sample, scores, mass):
        first, second = (resampled_figures(sample.actual == 1, one, mass) for one in scores)
        return (second - first)[::2]


class ClassScores(Trial):
    many_classes_only = True
    keys = tuple(("One-against-rest AUC", name) for name in ("last class", "macro", "weighted"))

    def __init__(self, source, design):
        super().__init__(source, design)
        areas = ndtr(source.separations / np.sqrt(2))
        self.truths = np.array([areas[-1], areas.mean(), areas @ source.true_shares(design)])

    def draw(self, sample):
        scores = sample.rng.normal(size=(sample.rows, self.source.size))
        own = ndtri(sample.luck()) + self.source.separations[sample.actual]
        scores[np.arange(sample.rows), sample.actual] = own
        return scores

    def ours(self, sample, scores, keys):
        each, averages = class_auc_intervals(
            sample.view(scores={CLASS_SCORES: scores}), Confidence()
        )
        return {key: averages.get(key[1], each.at(-1)) for key in keys}

    def resampled(self, sample, scores, mass):
        areas = np.full((self.source.size, mass.shape[1]), np.nan)
        shares = np.zeros(areas.shape)
        for place in np.unique(sample.actual):
            own = sample.actual == place
            beaten = scores[own, place, None] > scores[~own, place]
            shares[place], others = mass[own].sum(axis=0), mass[~own]
            wins = (mass[own] * (beaten @ others)).sum(axis=0)
            with np.errstate(invalid="ignore"):
                areas[place] = wins / shares[place] / others.sum(axis=0)
        macro = np.nansum(areas, axis=0) / np.count_nonzero(shares, axis=0)
        return np.array([areas[-1], macro, np.nansum(areas * shares, axis=0) / shares.sum(axis=0)])
