"""Findings on how the rows were gathered, which no interval can allow for."""

from collections.abc import Iterator
from math import comb, log

import numpy as np

from unconfuse.analysis.words import class_word, decimal, error_word, percent
from unconfuse.errors import counted, joined, quoted
from unconfuse.intervals.distributions import normal_critical
from unconfuse.intervals.estimate import SMALL
from unconfuse.intervals.means import unseen_share
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.arrays import Array, Bools, Floats, Ints, sum_by
from unconfuse.tally.clean import CleanLabels
from unconfuse.tally.tally import ACTUAL, PREDICTED, SCORE
from unconfuse.tally.viewing import class_indices

# Clusters are a few if there are at most so many, and they are at most this share of all.
_MOST_NAMED, _MOST_SHARE = 10, 0.25


class Clustering(Section):
    """A cluster's errors come together, so a sample may hold too few clusters that make them."""

    def findings(self) -> Iterator[Finding]:
        view, positive = self.analysis.labelled, self.classes.positive
        assert view.cluster is not None
        kinds: dict[str, Bools | bool] = {f"{error_word(self.classes)}s": True}
        if positive is not None and self.classes.uncounted is None and self.classes.has_truth:
            kinds = {"false alarms": view.actual != positive, "misses": view.actual == positive}
        is_wrong, (labels, codes, *_) = view.actual != view.predicted[PREDICTED], view.cluster
        for kind, among in kinds.items():
            rows = sum_by(codes, view.measures.rows * among, len(labels))
            is_counted = is_wrong & among
            errors = sum_by(codes[is_counted], view.measures.rows[is_counted], len(labels))
            if finding := self._noisy(kind, errors, rows) or self._spotless(kind, errors, rows):
                yield finding

    def _noisy(self, kind: str, errors: Ints, rows: Ints) -> Finding | None:
        clusters, total = int(np.count_nonzero(rows)), int(errors.sum())
        most = min(_MOST_NAMED, int(clusters * _MOST_SHARE))
        if not total or most * errors.max() <= total / 2:
            return None
        if np.partition(errors, -most)[-most:].sum() <= total / 2:
            return None
        erring = errors.nonzero()[0]
        order = erring[np.lexsort((rows[erring], -errors[erring]))]
        few = order[: np.searchsorted(errors[order].cumsum(), total / 2, "right") + 1]
        held, expected = errors[few].sum() / total, rows[few].sum() / rows.sum()
        # Chernoff's bound on the chance that any so many clusters hold so many errors.
        surprise = total * _divergence(held, expected) - log(comb(clusters, len(few)))
        if held <= expected or surprise < -log(1 - self.settings.confidence.level):
            return None
        assert self.view.cluster is not None
        names = [f"{quoted(self.view.cluster.labels[at])} ({errors[at]:,})" for at in few.tolist()]
        return Finding(
            "noisy_clusters",
            f"{percent(held)} of the {total:,} {kind} come from {len(few)} of {clusters:,} "
            f"clusters: {joined(names)}. Another sample may hold more such clusters or none, so "
            "the intervals may be too narrow.",
        )

    def _spotless(self, kind: str, errors: Ints, rows: Ints) -> Finding | None:
        clusters = int(np.count_nonzero(rows))
        if errors.any() or not 1 < clusters < min(SMALL, rows.sum()):
            return None
        share = float(unseen_share(np.array(clusters), self.settings.confidence.level))
        return Finding(
            "few_clusters",
            f"There are no {kind} in these {clusters} clusters, yet up to {percent(share)} of "
            "clusters could have some. The intervals do not allow for that, and may be too narrow.",
        )


def _divergence(seen: float, expected: float) -> float:
    """Kullback and Leibler's, of two shares."""
    pairs = (seen, expected), (1 - seen, 1 - expected)
    return sum(one * log(one / other) for one, other in pairs if one and other)


class Selection(Section):
    """Where the model's own answers decided which rows were kept or labelled."""

    def findings(self) -> Iterator[Finding]:
        positive = self.classes.need_positive("This finding")
        view = self.analysis.matrix
        is_all_flagged = (view.predicted[PREDICTED] == positive).all()
        if is_all_flagged and view.n > 1 and not self.analysis.chosen:
            yield Finding(
                "all_flagged",
                "Every row is flagged. If these are only the alerts, and the other rows were not "
                f"kept or not labelled, then {self._rates} are unknown and only "
                f"{self.settings.word('precision')} holds.",
            )
        elif self.view.left_out.missing_actual and (finding := self._verification(positive)):
            yield finding

    @property
    def _rates(self) -> str:
        return f"{self.settings.word('recall')} and {self.settings.word('specificity')}"

    def methods(self) -> Iterator[str]:
        if any(finding.code == "partial_verification" for finding in self.findings()):
            yield (
                f"The {self._rates} were also corrected for partial verification (Begg and "
                "Greenes 1983)."
            )

    def _unverified(self, positive: int) -> tuple[Bools, Bools] | None:
        """The tally's cells that have no actual label: those flagged, and those cleared."""
        tally = self.view.tally
        unlabelled = CleanLabels(tally).cells_with(ACTUAL, {None})
        if tally.measures.rows[unlabelled].sum() != self.view.left_out.missing_actual:
            return None
        if tally.declared.threshold is not None and SCORE in tally.scores:
            sign = -1 if SCORE in tally.declared.lower_is_positive else 1
            scores, threshold = sign * tally.scores[SCORE], sign * tally.declared.threshold
            return unlabelled & (scores >= threshold), unlabelled & (scores < threshold)
        if PREDICTED not in tally.keys:
            return None
        indices, key = class_indices(self.view)[PREDICTED], tally.keys[PREDICTED]
        flagged, cleared = (
            unlabelled & np.array([indices.get(label) == side for label in key.labels])[key.codes]
            for side in (positive, 1 - positive)
        )
        return flagged, cleared

    def _verification(self, positive: int) -> Finding | None:
        if (cells := self._unverified(positive)) is None:
            return None
        view, measures = self.analysis.matrix, self.view.tally.measures
        answers = [view.predicted[PREDICTED] == side for side in (positive, 1 - positive)]
        verified = _sums(view.measures.rows, answers)
        every = verified + _sums(measures.rows, list(cells))
        if not verified.all() or not _differ(verified, every, self.settings.confidence.level):
            return None
        # Begg and Greenes: each answer's verified rows stand for all the rows with that answer.
        weight = view.measures.weight_or_rows
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = 1 + _sums(measures.weight_or_rows, list(cells)) / _sums(weight, answers)
            weight = weight * np.select(answers, scale, 1)
            recall, specificity = (
                weight[answer & (view.actual == side)].sum() / weight[view.actual == side].sum()
                for answer, side in zip(answers, (positive, 1 - positive), strict=True)
            )
        yes, no = (class_word(self.classes, side) for side in (positive, 1 - positive))
        first, second = map(percent, verified / every)
        return Finding(
            "partial_verification",
            f"Only some rows were verified: {first} of the {counted(int(every[0]), 'row')} called "
            f"{yes} have an actual label, and {second} of the {int(every[1]):,} called {no}. That "
            f"biases {self._rates}. If the answer alone decided which rows were verified, the "
            f"corrected {self.settings.word('recall')} is {decimal(recall)} and "
            f"{self.settings.word('specificity')} {decimal(specificity)} "
            "(Begg and Greenes).",
        )


def _sums(amounts: Array, cells: list[Bools]) -> Floats:
    return np.array([amounts[one].sum() for one in cells], float)


def _differ(part: Floats, whole: Floats, level: float) -> bool:
    """Pearson's test of two proportions."""
    pooled, (first, second) = part.sum() / whole.sum(), part / whole
    variance = pooled * (1 - pooled) * (1 / whole).sum()
    return bool((first - second) ** 2 > normal_critical(level) ** 2 * variance)
