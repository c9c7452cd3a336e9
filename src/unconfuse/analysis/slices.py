"""The search for slices: rows that meet a few conditions, and on which a rate is worse.

Every combination of features is cross-tabulated, and every slice in it is scored. The strongest
one that survives an allowance for the whole search is kept. Its rows are set aside and the search
runs again, so that no slice is found merely because it overlaps an earlier one. Last, each slice
is searched for a part that is worse still.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from unconfuse.analysis.analysis import Analysis, needs_predictions
from unconfuse.analysis.features import Condition, Feature, Run, features_of
from unconfuse.errors import InputError, joined, option
from unconfuse.intervals.contrasts import Contrasts, deviance
from unconfuse.intervals.distributions import normal_tail
from unconfuse.intervals.estimate import Estimate
from unconfuse.intervals.proportions import cell_marks
from unconfuse.intervals.survey import is_plain
from unconfuse.metrics.query import FigureName, Query
from unconfuse.tally.arrays import Array, Bools, Floats, combine, distinct
from unconfuse.tally.tally import PREDICTED, Key, Measures, group_key
from unconfuse.tally.view import View

#: The search stops after this many slices, not counting the worse parts of them.
MOST_SLICES = 10
#: Limits on the slices that can be formed, in all and from one combination of features.
MOST_CANDIDATES, MOST_IN_TABLE = 500_000_000, 4_000_000
#: The limit on combinations of features times the cells of the tally.
MOST_STEPS = 20_000_000_000

#: Where a combination has more slices than this, ranges are single or reach an end.
_MOST_WITH_ALL_RUNS = 20_000
_MOST_TESTED = 500
_LARGEST_BLOCK_TABLE = 1 << 16

Combination = tuple[int, ...]
#: The run of bins that each of some features, by index, must lie in.
Runs = Mapping[int, Run]


class Slice(NamedTuple):
    """The rows that meet some conditions, and how much worse a rate is on them."""

    conditions: tuple[Condition, ...]
    #: All the rows that meet the conditions, whether or not the rate counts them.
    n: int
    #: The rate on these rows, with its interval.
    estimate: Estimate
    #: The rate on all other rows.
    elsewhere: float
    #: Of the errors that the rate counts, the share that lies here.
    share_of_errors: float
    #: The p value against all other rows, allowing for the whole search.
    p_adjusted: float

    @property
    def value(self) -> float:
        """The rate on these rows."""
        return self.estimate.value

    @property
    def low(self) -> float:
        """The low end of the rate's interval."""
        return self.estimate.low

    @property
    def high(self) -> float:
        """The high end of the rate's interval."""
        return self.estimate.high

    def __str__(self) -> str:
        return joined(list(map(str, self.conditions)))


class _Candidate(NamedTuple):
    deviance: float
    weight: float
    rule: Runs


class _Scan(NamedTuple):
    """The best slices of each combination, and the weight of all that were tried at each depth."""

    candidates: list[_Candidate]
    weights: Mapping[int, float]
    tried: int

    def allowance(self, depth: int, weight: float) -> float:
        """Bonferroni's factor. Each depth gets twice the share of the one before it."""
        total = self.weights.get(depth, 0)
        return total / weight * sum(2.0 ** (one - depth) for one in self.weights) or math.inf

    def promising(self, alpha: float) -> list[Runs]:
        """Those that would pass if rows were independent, the strongest first."""
        scored = []
        for statistic, weight, rule in self.candidates:
            allowance = self.allowance(len(rule), weight)
            if normal_tail(math.sqrt(statistic)) * allowance < alpha:
                scored.append((math.log(allowance) - statistic / 2, rule))
        return [rule for _, rule in sorted(scored, key=lambda pair: pair[0])]


class Search:
    """The slices of an analysis whose settings hold `metric`, `depth` and `min_share`."""

    def __init__(self, analysis: Analysis) -> None:
        options, view = analysis.settings.options, analysis.labelled
        if not analysis.has_predictions:
            raise needs_predictions("A search for slices")
        self._analysis, self._view = analysis, view
        self._alpha = 1 - analysis.settings.confidence.level
        self.query, counted, wrong = _rate(analysis, options["metric"] or "error_rate")
        self.fewest_rows = math.ceil(round(options["min_share"] * view.n, 6))
        every = features_of(view, self.fewest_rows)
        self.features = [one for one in every if one.varies and one.runs]
        #: The features that have one value, or none that is common enough for a slice.
        self.idle = [one.name for one in every if one not in self.features]
        self.depth = min(options["depth"], len(self.features))
        self._combinations = [
            combination
            for depth in range(1, self.depth + 1)
            for combination in combinations(range(len(self.features)), depth)
        ]
        self._refuse_excess()
        self._outcomes = counted.astype(np.uint8) + wrong
        self._contrasts = Contrasts(view, counted, wrong)
        self._everything = np.ones(len(wrong), bool)
        self._whole = self._scan(self._everything, self._combinations)
        self.tried = self._whole.tried
        rules, covered = self._apart()
        self.is_cut_short = len(rules) == MOST_SLICES
        rules += [part for part in map(self._worst_part, rules) if part]
        sign = 1 if self.query.metric.better == "higher" else -1
        distinct = {tuple(sorted(rule.items())): rule for rule in rules}.values()
        self.slices = sorted(map(self._described, distinct), key=lambda one: sign * one.value)
        #: The rows that lie in any slice, and their share of the errors.
        self.rows_covered = int(view.measures.rows[covered].sum())
        self.errors_covered = self._share_of_errors(covered) if rules else 0.0

    def as_counted(self, condition: Condition) -> Condition:
        """A condition with its values spelled in every way that the rows spell them."""
        if condition.values is None:
            return condition
        feature = next(one for one in self.features if one.name == condition.feature)
        return condition._replace(values=tuple(feature.as_counted(condition.values)))

    def _refuse_excess(self) -> None:
        sizes = [math.prod(self._widths(one)) for one in self._combinations]
        steps = len(sizes) * len(self._view.actual)
        if sum(sizes) > MOST_CANDIDATES or max(sizes, default=0) > MOST_IN_TABLE:
            cause = (
                f"These features form {sum(sizes):,} slices, {max(sizes):,} of them in one "
                f"combination. The limits are {MOST_CANDIDATES:,} and {MOST_IN_TABLE:,}."
            )
        elif steps > MOST_STEPS:
            cause = (
                f"There are {len(sizes):,} combinations of features and {len(self._view.actual):,} "
                f"different rows. The limit on their product is {MOST_STEPS:,}."
            )
        else:
            return
        raise InputError(
            cause, f"Pass {option('depth', self.depth - 1)}, or fewer {option('features')}."
        )

    def _widths(self, combination: Combination) -> list[int]:
        """How many of each feature's conditions are tried in a combination."""
        features = [self.features[at] for at in combination]
        widths = [len(one.runs) for one in features]
        is_small = math.prod(widths) <= _MOST_WITH_ALL_RUNS
        return widths if is_small else [one.basic for one in features]

    # Scoring every slice

    def _scan(self, scope: Bools, chosen: Sequence[Combination]) -> _Scan:
        cells = slice(None) if scope is self._everything else scope
        tables = _cross_tables(
            self.features, chosen, cells, self._outcomes[cells], self._view.measures.take(cells)
        )
        candidates: list[_Candidate] = []
        weights: dict[int, float] = defaultdict(float)
        tried = 0
        for combination, table in tables:
            features, widths = [self.features[at] for at in combination], self._widths(combination)
            whole, sums = table.reshape(len(table), -1).sum(axis=1), table
            for feature, width in zip(features, widths, strict=True):
                sums = sums.reshape(len(table), feature.size, -1).mT @ feature.holds[:, :width]
            sums = sums.reshape(len(table), -1)
            parts = (one.weights[:width] for one, width in zip(features, widths, strict=True))
            weight = reduce(np.multiply.outer, parts).ravel()
            is_tried = (sums[0] >= self.fewest_rows) & (sums[0] < whole[0])
            if not (size := np.count_nonzero(is_tried)):
                continue
            tried += int(size)
            weights[len(combination)] += weight @ is_tried
            positions, statistics = _strongest(sums, whole, is_tried, len(combination))
            best = np.argsort(-statistics / 2 - np.log(weight[positions]), kind="stable")
            # With weights or clusters the best may yet fail its test, so two more stand by.
            for at in best[: 1 if is_plain(self._view) else 3].tolist():
                indices = np.unravel_index(positions[at], widths)
                runs = (one.runs[index] for one, index in zip(features, indices, strict=True))
                rule = dict(zip(combination, runs, strict=True))
                candidates.append(_Candidate(statistics[at], weight[positions[at]], rule))
        return _Scan(candidates, weights, tried)

    # Choosing among them

    def _apart(self) -> tuple[list[Runs], Bools]:
        """Slices that each stand out among the rows that earlier ones leave; and all their rows."""
        rules: list[Runs] = []
        rest, promising = self._everything, self._whole.promising(self._alpha)
        chosen = list(dict.fromkeys(map(tuple, promising)))
        while rule := next((one for one in self._passing(promising, rest, self._whole)), None):
            rules.append(rule)
            rest = rest & ~self._cells(rule)
            if len(rules) == MOST_SLICES:
                break
            again = self._scan(rest, chosen)._replace(weights=self._whole.weights)
            promising = again.promising(self._alpha)
        return rules, ~rest

    def _worst_part(self, outer: Runs) -> Runs | None:
        """A slice within another, which is worse than the rest of that one and at most half."""
        scope = self._cells(outer)
        chosen = [one for one in self._combinations if len({*one, *outer}) <= self.depth]
        scan = self._scan(scope, chosen)
        return next(self._passing(scan.promising(self._alpha), scope, scan, outer), None)

    def _passing(
        self, rules: Sequence[Runs], scope: Bools, scan: _Scan, outer: Runs | None = None
    ) -> Iterator[Runs]:
        """The rules that pass every test within a scope, without the conditions that do nothing."""
        for rule in islice(rules, _MOST_TESTED):
            if self._adjusted(rule, scope, scan) >= self._alpha:
                continue
            needed = self._needed(rule, scope)
            if needed != rule and self._adjusted(needed, scope, scan) >= self._alpha:
                continue
            if scope is self._everything:
                yield needed
                continue
            whole = self._needed(_both(outer or {}, needed), self._everything)
            cells = self._cells(whole)
            rows, shared, around = map(self._rows, (cells, cells & scope, scope))
            is_new = shared == rows <= around / 2 if outer else 2 * shared >= rows
            if is_new and self._adjusted(whole, self._everything, self._whole) < self._alpha:
                yield whole

    def _needed(self, rule: Runs, scope: Bools) -> Runs:
        """A condition matters if the rows that fail only that one are better than the slice."""
        choices = sum(len(feature.runs) for feature in self.features)
        while len(rule) > 1:
            inside = self._cells(rule) & scope
            wider = [{at: run for at, run in rule.items() if at != left} for left in rule]
            ps = [self._contrasts.p(inside, self._cells(one) & scope & ~inside) for one in wider]
            if max(ps) * choices < self._alpha:
                break
            rule = wider[ps.index(max(ps))]
        return rule

    def _adjusted(self, rule: Runs, scope: Bools, scan: _Scan) -> float:
        inside, features = self._cells(rule), self.features
        weights = (features[at].weights[features[at].runs.index(run)] for at, run in rule.items())
        p = self._contrasts.p(inside & scope, ~inside & scope)
        return min(1, p * scan.allowance(len(rule), math.prod(weights)))

    def _cells(self, rule: Runs) -> Bools:
        return reduce(np.logical_and, (self.features[at].cells(run) for at, run in rule.items()))

    def _rows(self, cells: Bools) -> int:
        return int(self._view.measures.rows[cells].sum())

    def _share_of_errors(self, cells: Bools) -> float:
        return self._contrasts.totals(cells)[0] / self._contrasts.totals(self._everything)[0]

    def _described(self, rule: Runs) -> Slice:
        cells = self._cells(rule)
        rates = Analysis(_parted(self._view, cells), self._analysis.settings).group_estimates(
            self.query
        )
        return Slice(
            tuple(self.features[at].condition(rule[at]) for at in sorted(rule)),
            self._rows(cells),
            rates.at(1),
            float(rates.value[0]),
            self._share_of_errors(cells),
            float(self._adjusted(rule, self._everything, self._whole)),
        )


def _rate(analysis: Analysis, metric: str) -> tuple[Query, Bools, Bools]:
    """The figure that a name means, the cells that it counts, and those that count against it."""
    name, view = FigureName.parse(metric), analysis.labelled
    query = analysis.ask(name)
    marks = None
    if query.metric.better and not (name.across or name.end) and analysis.is_rate(query):
        marks = cell_marks(query, view.actual, view.predicted[PREDICTED], view.present())
    if marks is None:
        raise InputError(
            f"{option('metric', metric)} is not a share of rows that are right or wrong.",
            "Use a rate such as error_rate, recall, fpr or precision.",
        )
    is_wrong = ~marks.hits if query.metric.better == "higher" else marks.hits
    return query, marks.among, marks.among & is_wrong


def _parted(view: View, inside: Bools) -> View:
    """The view without its features, in two groups: the cells outside, and those inside."""
    sides = Key([False, True], inside.view(np.int8))
    keys = [sides, *filter(None, [view.cluster])]
    columns = [view.actual, view.predicted[PREDICTED], *(key.codes for key in keys)]
    sizes = [view.size + 1] * 2 + [len(key.labels) for key in keys]
    cell, holders = distinct(*combine(columns, sizes))
    parted = view._replace(groups={group_key("slice"): sides}, details={}, unfolded=None)
    return parted.take(holders)._replace(measures=view.measures.summed(cell, len(holders)))


def _both(outer: Runs, inner: Runs) -> Runs:
    rule = {**outer, **inner}
    for at in outer.keys() & inner.keys():
        rule[at] = max(outer[at][0], inner[at][0]), min(outer[at][1], inner[at][1])
    return rule


@np.errstate(divide="ignore", invalid="ignore")
def _strongest(sums: Floats, whole: Floats, is_tried: Bools, depth: int) -> tuple[Array, Floats]:
    """The slices that are clearly worse than the rest, with their G statistics."""
    rate, excess = whole[2] / whole[1], sums[2] - sums[1] * (whole[2] / whole[1])
    # No slice of this depth could pass with a z of less than its depth, which is quick to see.
    least = depth**2 * rate * (1 - rate) * (1 - sums[1] / whole[1]) * sums[3] * 0.5
    indices = (is_tried & (excess > 0) & (excess * excess > least)).nonzero()[0]
    inside = sums[:, indices]
    sides = (inside, np.maximum(whole[:, None] - inside, 0))
    terms = (term for one in sides for term in (one[1] ** 2 / one[3], one[2] / one[1]))
    return indices, deviance(*terms)


def _cross_tables(
    features: Sequence[Feature],
    chosen: Sequence[Combination],
    cells: Bools | slice,
    outcomes: Array,
    measures: Measures,
) -> Iterator[tuple[Combination, Floats]]:
    """For each bin of each combination: rows, the weight that counts, the wrong weight, squares.

    Neighbouring features are packed into blocks, so that one pass over the cells gives the tables
    of many combinations.
    """
    depth = max(map(len, chosen), default=1)
    widest = min(len(outcomes) / 8, _LARGEST_BLOCK_TABLE) ** (1 / depth)
    blocks: list[list[int]] = []
    for at in sorted({at for combination in chosen for at in combination}):
        if blocks and math.prod(features[one].size for one in [*blocks[-1], at]) <= widest:
            blocks[-1].append(at)
        else:
            blocks.append([at])
    homes = {at: index for index, block in enumerate(blocks) for at in block}
    sizes = [math.prod(features[at].size for at in block) for block in blocks]
    codes = [
        _joint([(features[at].bins[cells], features[at].size) for at in block]) for block in blocks
    ]
    passes: dict[Combination, list[Combination]] = defaultdict(list)
    for combination in chosen:
        touched = {homes[at] for at in combination}
        spare = (one for one, size in enumerate(sizes) if one not in touched and size <= widest)
        touched.update(list(islice(spare, depth - len(touched))))
        passes[tuple(sorted(touched))].append(combination)
    parts = [part.astype(float, copy=False) for part in measures if part is not None]
    for touched_blocks, served in passes.items():
        joint = _joint([(outcomes, 3), *((codes[one], sizes[one]) for one in touched_blocks)])
        members = [at for one in touched_blocks for at in blocks[one]]
        shape = [features[at].size for at in members]
        sums = [np.bincount(joint, one, 3 * math.prod(shape)).reshape(3, -1) for one in parts]
        rows, weight, squares = sums if len(sums) > 1 else sums * 3
        table = np.array(
            [rows.sum(axis=0), weight[1] + weight[2], weight[2], squares[1] + squares[2]]
        ).reshape(4, *shape)
        for combination in served:
            axes = [axis for axis, at in enumerate(members, 1) if at in combination]
            yield combination, np.einsum(table, list(range(table.ndim)), [0, *axes])


def _joint(columns: Sequence[tuple[Array, int]]) -> Array:
    """One code for each combination of codes, in the narrowest type that holds it."""
    joint = columns[0][0].astype(np.min_scalar_type(math.prod(size for _, size in columns)))
    for codes, size in columns[1:]:
        joint *= size
        joint += codes
    return joint
