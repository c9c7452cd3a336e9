"""Every family of intervals in every population. The numbers of samples are fixed here."""

from functools import partial
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy import stats
from scipy.special import ndtr

from benchmarks.coverage import populations, standard
from benchmarks.coverage.populations import scored_view, table_of, view_of
from unconfuse.count.arrays.rows import count_rows
from unconfuse.count.request import Request
from unconfuse.intervals.areas import AREAS, area_interval, auc_difference, group_aucs, scored
from unconfuse.intervals.estimate import Confidence
from unconfuse.intervals.gaps import gaps, group_rates, with_errors
from unconfuse.intervals.groups import group_intervals
from unconfuse.intervals.matrix import intervals
from unconfuse.intervals.paired import pair_differences
from unconfuse.intervals.projection import projected
from unconfuse.intervals.scores import ScoreFigures
from unconfuse.metrics.core import Prices
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.scores import Scores
from unconfuse.tally import viewing
from unconfuse.tally.declared import Declared
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.tally import ACTUAL, CLUSTER, GROUP, MODEL, PREDICTED, SCORE

SAMPLES = 2000
SIZES = (30, 100, 1000)
USUAL = Confidence()
A, B = MODEL + "a", MODEL + "b"


class Result(NamedTuple):
    """Of one metric in one population. A sample with no interval counts only in `given`."""

    family: str
    metric: str
    population: str
    given: float
    coverage: float
    #: The median width, over the standard method's on the same samples.
    width: float
    standard_coverage: float
    #: How often the test rejects, where its null is true.
    size: float = np.nan


def judged(names, truth, ours, theirs, p=None):
    """`ours` and `theirs` are the two ends, by samples. Where theirs is undefined, it misses."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    given = ~np.isnan(ours).any(axis=0)
    if not given.any():
        return Result(*names, 0, np.nan, np.nan, np.nan)
    ends = np.array([ours, theirs])[..., given]
    held = ((ends[:, 0] <= truth + 1e-12) & (truth - 1e-12 <= ends[:, 1])).mean(axis=1)
    widths = np.median(np.nan_to_num(ends[:, 1] - ends[:, 0], nan=np.inf, posinf=np.inf), axis=1)
    size = np.mean(np.asarray(p)[given] < 0.05) if p is not None and abs(truth) < 1e-9 else np.nan
    return Result(*names, given.mean(), held[0], widths[0] / widths[1], held[1], size)


def asked(family, names, index=None, average=None):
    return {
        (family, f"{average or ''} {name}".strip()): Query(lookup(name), index, average)
        for name in names.split()
    }


def formula_of(query, size):
    return lambda cells: query.on(table_of(cells.reshape(size, size, *cells.shape[1:])))


def one_model(name, rows, rng, samples):
    """All the samples go through the library at once, as groups."""
    shares = populations.MATRICES[name]
    size, last = len(shares), len(shares) - 1
    queries = (
        asked("Proportions", "accuracy")
        | asked("Proportions", "precision recall specificity", last)
        | asked("F1 of a class", "f1", last)
        | asked("Likelihood and odds ratios", "lr+ lr- dor", last)
        | asked("MCC, kappa", "mcc kappa")
        | asked("Other metrics of a class", "informedness f2 g_mean", last)
        | asked("Averages over classes", "balanced_accuracy")
        | asked("Averages over classes", "precision f1", average="macro")
        | asked("Averages over classes", "f1", average="weighted")
    )
    counts = rng.multinomial(rows, shares.ravel(), samples)
    view = view_of(counts.reshape(-1, size, size), [GROUP + "sample", ACTUAL, PREDICTED], size)
    found = group_intervals(view, list(queries.values()), USUAL)
    for (key, query), ours in zip(queries.items(), found, strict=True):
        formula = formula_of(query, size)
        if key[0] == "Proportions":
            theirs = standard.wilson(ours.value, ours.rows)
        elif size > 5:
            theirs = _wald_of_each(query, counts, size)
        else:
            theirs = standard.wald(formula, counts.T, log=key[0].startswith("Likelihood"))
        yield judged((*key, f"{name}, {rows} rows"), formula(shares.ravel()), ours[1:3], theirs)


def _wald_of_each(query, counts, size):
    """With many classes it is quicker to move only the cells that each sample has."""
    ends, whole = [], table_of(np.zeros((size, size)))
    log = np.isinf(query.metric.bounds[1])
    for sample in counts:
        cells = sample.nonzero()[0]
        moved = sample[cells, None] * (1 + 1e-6 * np.eye(len(cells), len(cells) + 1))
        values = query.on(type(whole)(whole.classes, cells // size, cells % size, moved))
        values = np.log(values) if log else values
        error = np.sqrt((((values[:-1] - values[-1]) / 1e-6) ** 2 / sample[cells]).sum())
        ends.append(values[-1] + standard.Z * error * np.array([-1, 1]))
    return np.exp(ends).T if log else np.transpose(ends)


def at_another_prevalence(name, rows, rng, samples):
    shares, family = populations.MATRICES[name], "At a prevalence of 1%"
    queries = asked(family, "precision f1", 1) | asked(family, "accuracy mcc")
    counts = rng.multinomial(rows, shares.ravel(), samples)
    views = (view_of(one.reshape(2, 2), [ACTUAL, PREDICTED], 2) for one in counts)
    found = np.array(
        [[one[1:3] for one in projected(view, 0.01, [*queries.values()], USUAL)] for view in views]
    )

    def formula(query, cells):
        cells = cells.reshape(2, 2, -1)
        return query.on(table_of(cells / cells.sum(axis=1, keepdims=True) * [[[0.99]], [[0.01]]]))

    for at, (key, query) in enumerate(queries.items()):
        truth, theirs = formula(query, shares)[0], standard.wald(partial(formula, query), counts.T)
        yield judged((*key, f"{name}, {rows} rows"), truth, found[:, at].T, theirs)


def designed(name, rng, samples):
    design = (populations.DESIGNS | populations.BEYOND_REACH)[name]
    kind = "Weights" if design.spread else "Clusters"
    kind = "A few noisy clusters" if name in populations.BEYOND_REACH else kind
    queries = (
        asked(f"{kind}: proportions", "accuracy")
        | asked(f"{kind}: proportions", "recall fpr precision", 1)
        | asked(f"{kind}: other metrics", "mcc balanced_accuracy")
        | asked(f"{kind}: other metrics", "f1 lr+", 1)
    )
    ours, theirs = [], []
    for _ in range(samples):
        counts, weights = design.sample(rng), rng.lognormal(0, design.spread, design.clusters)
        keys = [None if design.spread else CLUSTER, ACTUAL, PREDICTED]
        view = view_of(counts, keys, 2, weights if design.spread else None)
        ours.append([one[1:3] for one in intervals(view, list(queries.values()), USUAL)])
        units = counts.reshape(-1, 4).T * weights
        theirs.append([standard.linearised(formula_of(one, 2), units) for one in queries.values()])
    for at, (key, query) in enumerate(queries.items()):
        (value, error), df = np.array(theirs)[:, at].T, design.clusters - 1
        half = stats.t.ppf(0.975, df) * error * np.array([[-1], [1]])
        ends = value * np.exp(half / value) if key[1] == "lr+" else value + half
        if key[0].endswith("proportions"):
            share = query.share(table_of(design.shares())).whole
            ends = standard.korn_graubard(value, error, design.clusters * design.rows * share, df)
        truth = query.on(table_of(design.shares()))
        yield judged((*key, name), truth, np.array(ours)[:, at].T, ends)


def sampled_by(side, rows, prevalence, kept, rng, samples):
    """Two equal models. Of the negatives, or of the rows that the first clears, few are kept."""
    shares = populations.two_models(prevalence, (0.97, 0.85), (0.97, 0.85), 0.5)
    chance = np.where(np.indices(shares.shape)[("class", "answer").index(side)], 1, kept)
    prices = Prices(np.array([[0, 1], [100.0, 0]]))
    queries = asked("Weights by stratum", "recall precision npv specificity", 1)
    queries["Weights by stratum", "expected_cost"] = Query(
        lookup("cost"), None, None, {"costs": prices}
    )
    recall, ours, theirs, changes = Query(lookup("recall"), 1), [], [], []
    cells = dict(zip((ACTUAL, A, B), np.indices(shares.shape).reshape(3, -1), strict=True))
    for counts in rng.poisson(rows * (shares * chance).ravel(), (samples, 8)):
        request = Request(cells, {}, counts, 1 / chance.ravel(), Declared(labels=(0, 1)))
        both = viewing.view(count_rows(request))
        ours.append([one[1:3] for one in intervals(both.model(A), [*queries.values()], USUAL)])
        change = pair_differences(both, [(A, B)], [recall], USUAL)[A, B][0]
        changes.append([*change.estimate[1:3], change.p])
        weight, own = 1 / chance[..., 0].ravel(), counts.reshape(4, 2).sum(axis=1)
        units = (np.eye(4) * weight).repeat(own, axis=1)
        theirs.append([standard.linearised(formula_of(one, 2), units) for one in queries.values()])
    name = f"{rows:,} rows, {prevalence:.0%} positive, {kept:.0%} kept by {side}"
    for at, (key, query) in enumerate(queries.items()):
        value, error = np.array(theirs)[:, at].T
        truth, ends = (
            query.on(table_of(shares.sum(axis=2))),
            value + standard.Z * error * [[-1], [1]],
        )
        yield judged((*key, name), truth, np.array(ours)[:, at].T, ends)
    *ends, p = np.transpose(changes)
    names = "Weights by stratum: two models", "recall", name
    yield judged(names, 0, ends, np.array(ends) * np.nan, p)


def paired(name, rows, rng, samples):
    shares = populations.PAIRS[name]
    queries = (
        asked("Two models: proportions", "accuracy")
        | asked("Two models: proportions", "recall", 1)
        | asked("Two models: PPV, NPV", "precision npv", 1)
        | asked("Two models: other metrics", "f1 lr+", 1)
        | asked("Two models: other metrics", "mcc balanced_accuracy")
    )
    counts = rng.multinomial(rows, shares.ravel(), samples)
    views = (view_of(one.reshape(2, 2, 2), [ACTUAL, A, B], 2) for one in counts)
    each = (pair_differences(view, [(A, B)], [*queries.values()], USUAL)[A, B] for view in views)
    found = np.array([[[*one.estimate[1:3], one.p] for one in sample] for sample in each])

    def change(query, cells):
        cells = cells.reshape(2, 2, 2, -1)
        return query.on(table_of(cells.sum(axis=1))) - query.on(table_of(cells.sum(axis=2)))

    for at, (key, query) in enumerate(queries.items()):
        theirs, (*ours, p) = standard.wald(partial(change, query), counts.T), found[:, at].T
        yield judged((*key, f"{name}, {rows} rows"), change(query, shares)[0], ours, theirs, p)


def areas(positives, negatives, separation, rng, samples):
    """The second score has the first one's AUC, though its positives are twice as spread."""
    actual = np.repeat([1, 0], [positives, negatives])
    noise = rng.normal(size=(2, samples, len(actual)))
    first = noise[0] + separation * actual
    second = (0.6 * noise[0] + 0.8 * noise[1]) * (1 + actual) + separation * 2.5**0.5 * actual
    alone, both = [], []
    for a, b in zip(first, second, strict=True):
        view = scored_view(actual, {SCORE: a})
        alone.append(area_interval(view, Ranking.of(view), AREAS["roc_auc"], USUAL)[1:3])
        pair = scored_view(actual, {A: a, B: b})
        change = auc_difference(
            *(scored(pair, Ranking.of(pair, one), one) for one in (A, B)), USUAL
        )
        both.append([*change.estimate[1:3], change.p])
    wins = [
        (one[:, :positives, None] > one[:, None, positives:]).astype(np.int8)
        for one in (first, second)
    ]
    auc, (*ours, p) = ndtr(separation / 2**0.5), np.transpose(both)
    name = f"AUC {auc:.3f}, {positives} and {negatives} rows"
    yield judged(("ROC AUC", "roc_auc", name), auc, np.transpose(alone), standard.delong(wins[0]))
    yield judged(
        ("Two scores: AUC", "roc_auc", name), 0, ours, standard.delong(wins[1] - wins[0]), p
    )


def clustered_areas(clusters, rows, correlation, separation, rng, samples):
    """Each cluster has one luck for its positives' scores, and another for its negatives'."""
    cluster, found, theirs = np.arange(clusters).repeat(rows), [], []
    t = stats.t.ppf(0.975, clusters - 1)
    for _ in range(samples):
        actual = (rng.random(len(cluster)) < 0.3).astype(int)
        luck = correlation**0.5 * rng.normal(size=(2, clusters))[actual, cluster]
        scores = separation * actual + luck + (1 - correlation) ** 0.5 * rng.normal(size=len(luck))
        view = scored_view(actual, {SCORE: scores}, {CLUSTER: cluster})
        ranking = Ranking.of(view)
        found.append([area_interval(view, ranking, area, USUAL)[1:3] for area in AREAS.values()])
        value, error = standard.obuchowski(actual, scores, cluster)
        theirs.append([value - t * error, value + t * error])
    name = f"{clusters} clusters of {rows} rows, correlation {correlation}, {separation} apart"
    auc, precision = np.transpose(found, (1, 2, 0))
    truth = ndtr(separation / 2**0.5)
    yield judged(("Clusters: ROC AUC", "roc_auc", name), truth, auc, np.transpose(theirs))
    cuts = separation + stats.norm.ppf((np.arange(4000) + 0.5) / 4000)
    hits, alarms = 0.3 * ndtr(separation - cuts), 0.7 * ndtr(-cuts)
    names = "Clusters: average precision", "average_precision", name
    yield judged(names, np.mean(hits / (hits + alarms)), precision, precision * np.nan)


def equal_groups_in_clusters(clusters, groups, rows, spread, own, rng, samples):
    """Each cluster holds every group. Its luck is `spread` for all, and `own` for each group."""
    ends = []
    for _ in range(samples):
        luck = spread * rng.normal(size=(clusters, 1)) + own * rng.normal(size=(clusters, groups))
        sizes = rng.poisson(rows, luck.shape)
        found = rng.binomial(sizes, ndtr(0.8 + luck))
        counts = np.zeros((clusters, groups, 2, 2), int)
        counts[:, :, 1] = np.stack([sizes - found, found], axis=-1)
        view = view_of(counts, [CLUSTER, GROUP + "sex", ACTUAL, PREDICTED], 2)
        rates = group_rates(view, Query(lookup("recall"), 1), USUAL)
        ends.append(gaps(rates, None, USUAL)[0].estimate[1:3])
    name = f"{groups} groups of {rows} rows in each of {clusters} clusters, luck {spread} and {own}"
    ours = np.transpose(ends)
    yield judged(
        ("Widest gap: shared clusters", "recall", name), 0, ours, ours * np.nan, ours[0] <= 0
    )


def equal_groups(sizes, recall, rng, samples):
    """No group differs, so any gap that is shown is a false one."""
    ends = []
    for _ in range(samples):
        found = rng.binomial(sizes, recall)
        counts = np.zeros((len(sizes), 2, 2), int)
        counts[:, 1] = np.column_stack([sizes - found, found])
        view = view_of(counts, [GROUP + "site", ACTUAL, PREDICTED], 2)
        rates = group_rates(view, Query(lookup("recall"), 1), USUAL)
        ends.append(gaps(rates, None, USUAL)[0].estimate[1:3])
    ours, name = np.transpose(ends), f"{len(sizes)} groups from {min(sizes)} rows, recall {recall}"
    yield judged(
        ("Widest gap of equal groups", "recall", name), 0, ours, ours * np.nan, ours[0] <= 0
    )


def equal_groups_figures(groups, positives, negatives, separation, rng, samples):
    """The same for the AUC of a score, and for other figures of that score once it is cut."""
    actual = np.tile(np.repeat([1, 0], [positives, negatives]), groups)
    site = {GROUP + "site": np.arange(groups).repeat(positives + negatives)}
    queries = asked("", "mcc") | asked("", "lr+", 1) | asked("", "f1", average="macro")
    found = []
    for _ in range(samples):
        scores = rng.normal(size=len(actual)) + separation * actual
        view = scored_view(actual, {SCORE: scores}, site)
        cut = group_intervals(view.cut(separation / 2).without_scores(), [*queries.values()], USUAL)
        rows = np.full(groups, positives + negatives)
        each = [with_errors(one._replace(rows=rows), 0.95) for one in cut]
        each.append(group_aucs(view, USUAL))
        found.append([gaps(one, None, USUAL, span=np.inf)[0].estimate[1:3] for one in each])
    name = f"{groups} groups of {positives} and {negatives} rows, {separation} apart"
    metrics = [*(metric for _, metric in queries), "roc_auc"]
    for metric, ours in zip(metrics, np.transpose(found, (1, 2, 0)), strict=True):
        family = f"Widest gap: {'AUC' if metric == 'roc_auc' else 'other metrics'}"
        yield judged((family, metric, name), 0, ours, ours * np.nan, ours[0] <= 0)


def probabilities(name, rows, rng, samples):
    risks = populations.RISKS[name]
    true, given = risks.at(rng.normal(size=(samples, rows)))
    actual = (rng.random(true.shape) < true).astype(int)
    given = given.clip(1e-15, 1 - 1e-15)
    queries = asked("Brier score, log loss", "brier log_loss") | asked(
        "Calibration slope, intercept", "calibration_slope calibration_intercept"
    )
    found = []
    for outcomes, scores in zip(actual, given, strict=True):
        figures = ScoreFigures(Scores(scored_view(outcomes, {SCORE: scores})), USUAL)
        found.append([figures.estimate(query)[1:3] for query in queries.values()])
    # The population is 4,000 evenly spaced quantiles, each with both outcomes.
    chance, said = risks.at(stats.norm.ppf((np.arange(4000) + 0.5) / 4000))
    every = np.repeat([[1, 0]], 4000, axis=1), np.tile(said, 2)[None].clip(1e-15, 1 - 1e-15)
    shares = np.append(chance, 1 - chance) / 4000
    truths = [(loss @ shares).item() for loss in standard.losses(*every)]
    theirs = list(map(standard.mean_wald, standard.losses(actual, given)))
    for with_slope in (True, False):
        truths.append(standard.logistic(*every, shares, with_slope)[0].item())
        value, error = standard.logistic(actual, given, with_slope=with_slope)
        theirs.append(value + standard.Z * error * np.array([[-1], [1]]))
    for at, key in enumerate(queries):
        yield judged(
            (*key, f"{name}, {rows} rows"), truths[at], np.array(found)[:, at].T, theirs[at]
        )


def scenarios():
    """Each is a function and its arguments."""
    binary = [name for name, shares in populations.MATRICES.items() if len(shares) == 2]
    groups = (100,) * 10, (200, 200, *range(1, 29)), (1000, 1000, *(1, 2, 3) * 30)
    return [
        *((one_model, name, rows) for name in populations.MATRICES for rows in SIZES),
        *((at_another_prevalence, name, rows) for name in binary for rows in SIZES[1:]),
        *((designed, name) for name in populations.DESIGNS | populations.BEYOND_REACH),
        *(
            (sampled_by, side, *design)
            for side in ("class", "answer")
            for design in ((30_000, 0.01, 0.02), (8000, 0.04, 0.1))
        ),
        *((paired, name, rows) for name in populations.PAIRS for rows in SIZES),
        *(
            (areas, *rows, separation)
            for rows in ((9, 100), (15, 15), (50, 50), (100, 300))
            for separation in (0.8, 2.3)
        ),
        *(
            (clustered_areas, *design, separation)
            for design in ((10, 200, 0), (10, 200, 0.1), (6, 50, 0.3), (30, 10, 0.5), (60, 3, 0.8))
            for separation in (0.8, 2.3)
        ),
        *(
            (equal_groups_in_clusters, *design, *luck)
            for design in ((6, 2, 200), (12, 4, 50), (100, 2, 3))
            for luck in ((0.5, 0), (0.5, 0.2), (0, 0.3))
        ),
        *((equal_groups, sizes, recall) for sizes in groups for recall in (0.8, 0.98)),
        *(
            (equal_groups_figures, *sizes, separation)
            for sizes in ((2, 20, 22), (2, 8, 100), (6, 40, 60), (12, 3, 12))
            for separation in (0.8, 2.3)
        ),
        *((probabilities, name, rows) for name in populations.RISKS for rows in SIZES),
    ]


@np.errstate(all="ignore")
def results_of(scenario, samples=SAMPLES, seed=0):
    run, *arguments = scenario
    rng = np.random.default_rng([seed, crc32(repr(arguments).encode())])
    return list(run(*arguments, rng, samples))
