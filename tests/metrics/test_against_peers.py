"""The catalogue against PyCM, imbalanced-learn, statsmodels and SciPy."""

from numbers import Real

import numpy as np
import pytest
from metrics.tables import close, figure, from_grid, per_class, random_rows, table_of
from scipy.stats import contingency
from support import need

from unconfuse.metrics.registry import matrix_metrics
from unconfuse.render.explain import peer_names

pycm = need("pycm")
imblearn = need("imblearn.metrics")
tables = need("statsmodels.stats.contingency_tables")
inter_rater = need("statsmodels.stats.inter_rater")

IN_PYCM = {
    peer.name: (metric.name, peer.keyword)
    for metric in matrix_metrics()
    for peer in peer_names(metric)
    if peer.tool == "pycm"
}


def random_grid(seed, least=1):
    random = np.random.default_rng(seed)
    classes = 2 + seed % 5
    grid = random.integers(least, 30, (classes, classes))
    return np.maximum(grid, 0) + np.diag(random.integers(1, 90, classes))


def as_pycm_s(table, name, label=None):
    """Our figure, asked for as the registry says that a user of PyCM should."""
    ours, keyword = IN_PYCM[name]
    if keyword == "within=":
        return figure(table, ours, within=label)
    if keyword.startswith("average="):
        return figure(table, ours, average=keyword.split('"')[1])
    if keyword == "alpha=1":
        return figure(table, ours, label, alpha=1)
    return figure(table, ours, label)


@pytest.mark.parametrize(("seed", "least"), [*((n, 1) for n in range(10)), (3, -20), (14, -20)])
def test_every_number_in_pycm_s_lists(seed, least):
    grid = random_grid(seed, least)
    table, theirs = from_grid(grid), pycm.ConfusionMatrix(matrix=grid.tolist())
    overall = {**theirs.overall_stat, "Overall J": theirs.overall_stat["Overall J"][1]}
    # The test against the no-information rate is a matter for inference.
    del overall["P-Value"]
    expected = {(name, None): value for name, value in overall.items()} | {
        (name, label): value
        for name, values in theirs.class_stat.items()
        for label, value in values.items()
    }
    expected = {key: value for key, value in expected.items() if isinstance(value, Real)}
    assert {key: as_pycm_s(table, *key) for key in expected} == close(expected)
    if least > 0:
        assert set(IN_PYCM) - {name for name, _ in expected} == {"F_beta()"}
    assert per_class(table, "fbeta", beta=3) == close(list(theirs.F_beta(3).values()))


@pytest.mark.parametrize(
    "name",
    [
        *("scott_pi", "krippendorff_alpha", "pooled_chance_agreement", "kappa", "kappa_se_cohen"),
        *("mcc", "joint_entropy", "predicted_entropy", "mutual_information", "adjusted_rand"),
        *("lambda_a", "lambda_b"),
    ],
)
def test_no_answer_is_one_more_column(name):
    grid = [[16, 1, 0, 2], [0, 7, 3, 0], [1, 1, 5, 4]]
    theirs = pycm.ConfusionMatrix(matrix=[*grid, [0, 0, 0, 0]]).overall_stat
    their_name = next(one for one, ours in IN_PYCM.items() if ours == (name, ""))
    assert figure(from_grid(grid), name) == close(theirs[their_name])


@pytest.mark.parametrize("seed", range(8))
def test_imbalanced_learn(seed):
    actual, predicted = random_rows(seed, rows=1000)
    weights = np.random.default_rng(seed).uniform(0.1, 5, 1000) if seed % 2 else None
    table = table_of(actual, predicted, weights=weights)

    def peer(function, **options):
        return close(function(actual, predicted, sample_weight=weights, **options))

    g_mean = imblearn.geometric_mean_score
    assert per_class(table, "sensitivity") == peer(imblearn.sensitivity_score, average=None)
    assert figure(table, "recall_g_mean") == peer(g_mean)
    assert figure(table, "macro_mae") == peer(imblearn.macro_averaged_mean_absolute_error)
    # With weights, imbalanced-learn's true negatives are a number of rows less some weights.
    if weights is None:
        iba = imblearn.make_index_balanced_accuracy()(g_mean)
        assert per_class(table, "iba") == peer(iba, average=None)
        assert per_class(table, "g_mean") == peer(g_mean, average=None)
        assert figure(table, "g_mean", average="micro") == peer(g_mean, average="micro")
        assert per_class(table, "specificity") == peer(imblearn.specificity_score, average=None)
        means = [figure(table, name, average="macro") for name in ("recall", "specificity")]
        assert np.sqrt(np.prod(means)) == peer(g_mean, average="macro")


@pytest.mark.parametrize("seed", range(10))
def test_statsmodels(seed):
    grid = random_grid(seed)
    table = from_grid(grid)
    if len(grid) == 2:
        symmetry = tables.mcnemar(grid, exact=False, correction=True)
    else:
        symmetry = tables.SquareTable(grid, shift_zeros=False).symmetry()
    assert figure(table, "mcnemar_p") == close(symmetry.pvalue)
    assert figure(table, "kappa_se") == close(inter_rater.cohens_kappa(grid).std_kappa)


@pytest.mark.parametrize("scale", [[0, 1, 2, 10], [7, -3, 4, 5], [0.5, 1, 1.5, 4]])
def test_weighted_kappas_take_their_distances_from_numeric_labels(scale):
    grid = random_grid(2)
    actual, predicted = grid.nonzero()
    points = np.array(scale)
    table = table_of(points[actual], points[predicted], counts=grid.ravel(), labels=scale)
    distances = abs(points[:, None] - points)
    for name, power in (("linear_kappa", 1), ("quadratic_kappa", 2)):
        expected = inter_rater.cohens_kappa(grid, weights=distances**power).kappa
        assert figure(table, name) == close(expected)


@pytest.mark.parametrize(
    "grid",
    [
        [[9, 0, 0, 1], [3, 0, 0, 0], [0, 0, 0, 0], [2, 0, 4, 6]],
        [[6, 1, 0, 2], [0, 7, 3, 0], [1, 1, 5, 4]],
        [[5, 2, 0], [1, 4, 0], [3, 3, 0]],
    ],
)
def test_association_is_that_of_the_rows_and_columns_in_use(grid):
    grid = np.array(grid)
    used = grid[grid.any(axis=1)][:, grid.any(axis=0)]
    test = contingency.chi2_contingency(used, correction=False)
    expected = {
        "chi_squared": test.statistic,
        "chi_squared_df": test.dof,
        "cramers_v": contingency.association(used, "cramer"),
        "pearson_c": contingency.association(used, "pearson"),
    }
    assert {name: figure(from_grid(grid), name) for name in expected} == close(expected)
