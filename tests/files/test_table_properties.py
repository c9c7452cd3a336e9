"""Random tables of counts, whose classes are named like metrics and totals.

Each gives the counts that it was made from or an InputError, in every form, and few are refused.
"""

import random
from collections import Counter

import pandas as pd
import polars as pl
import pytest

import unconfuse as uc

SIZE = 50
PLAIN = ["cat", "dog", "red-oak", "at risk", "F0", "F2"]
TEMPTING = ["average", "error", "F1", "Total", "All", "support", "correct", "mean"]
MARGINS = ["Total", "All", "Sum", "Grand Total", "Overall"]


def random_counts(draw, margin=None):
    """Counts by (actual, predicted). Some class may be only actual, or only predicted."""
    tempting = draw.sample([name for name in TEMPTING if name != margin], draw.randint(1, 2))
    classes = draw.sample(PLAIN, draw.randint(1, 3)) + tempting
    draw.shuffle(classes)
    sides = [classes, classes]
    if len(classes) > 2 and draw.random() < 0.5:
        sides[draw.randint(0, 1)] = classes[1:]
    counts = pd.DataFrame(
        [
            [draw.randint(10, 60) if a == p else draw.randint(1, 15) for p in sides[1]]
            for a in sides[0]
        ],
        *sides,
    )
    return counts.rename_axis("actual")


def with_margins(counts, draw, margin):
    """The counts with totals and metrics, which are worked out here from their definitions."""
    table = counts.astype(object)
    right = pd.Series({one: counts.loc[one, one] for one in counts.index if one in counts.columns})
    scale, digits = draw.choice([(1, 3), (100, 1), (100, 0)])

    def share(part, whole):
        return (scale * part.reindex(whole.index, fill_value=0) / whole).round(digits)

    actual, predicted = counts.sum(axis=1), counts.sum(axis=0)
    has_column, has_row = draw.choice([(True, True), (True, True), (True, False), (False, True)])
    if margin and has_column:
        table[margin] = actual
    if margin and has_row:
        table.loc[margin] = table.sum()
    if draw.random() < 0.4:
        table["Recall"] = share(right, actual)
    if draw.random() < 0.3:
        table["class.error"] = share(actual - right.reindex(actual.index, fill_value=0), actual)
    if draw.random() < 0.4:
        table.loc["Precision"] = share(right, predicted)
    return table


def shuffled(frame, draw):
    rows, columns = (draw.sample(range(size), size) for size in frame.shape)
    return frame.iloc[rows, columns]


def cells_or_none(read, *arguments, **options):
    """The counts that were read, or None for a refusal."""
    try:
        matrix = read(*arguments, **options)
    except uc.InputError:
        return None
    cells = matrix.to_pandas().stack()
    return {pair: count for pair, count in cells.items() if count}


def saved(frame, folder, seed, **options):
    """The frame as CSV and, since that is slower, now and then as xlsx."""
    frame.to_csv(folder / "table.csv", **options)
    yield folder / "table.csv"
    if seed % 5 == 0:
        frame.to_excel(folder / "table.xlsx", **options)
        yield folder / "table.xlsx"


def outcome(results, expected, table):
    assert results == [results[0]] * len(results), f"The forms disagree on\n{table}"
    assert results[0] in (None, expected), f"Misread:\n{table}"
    return "refused" if results[0] is None else "read"


def test_squares(tmp_path):
    outcomes = Counter()
    for seed in range(SIZE * 3):
        draw = random.Random(seed)
        margin = draw.choice([None, None, *MARGINS])
        counts = random_counts(draw, margin)
        table = shuffled(with_margins(counts, draw, margin), draw)
        in_polars = pl.DataFrame(table.astype(float).reset_index().to_dict("list"))
        results = [
            *(cells_or_none(uc.read, path) for path in saved(table, tmp_path, seed)),
            *(
                cells_or_none(uc.ConfusionMatrix.from_table, frame, "actual")
                for frame in (table, table.reset_index(), in_polars)
            ),
            cells_or_none(uc.ConfusionMatrix.from_table, table.T, "predicted"),
        ]
        outcomes[outcome(results, counts.stack().to_dict(), table)] += 1
    assert outcomes["refused"] <= 0.05 * outcomes.total()


def test_a_mistake_in_a_total_is_never_a_class():
    for seed in range(SIZE):
        draw = random.Random(seed)
        margin = draw.choice(MARGINS)
        counts = random_counts(draw, margin)
        table = counts.assign(**{margin: counts.sum(axis=1)})
        table.loc[margin] = table.sum()
        table.iloc[draw.randrange(len(table)), draw.randrange(table.shape[1])] += draw.randint(1, 9)
        with pytest.raises(uc.InputError):
            uc.ConfusionMatrix.from_table(shuffled(table, draw), "actual")


def test_long_forms(tmp_path):
    outcomes = Counter()
    for seed in range(SIZE):
        draw = random.Random(seed)
        margin = draw.choice([None, *MARGINS])
        counts = random_counts(draw, margin)
        table = counts.copy()
        if margin:
            table[margin] = table.sum(axis=1)
            table.loc[margin] = table.sum()
        rows = table.rename_axis(columns="predicted").stack().rename("count").reset_index()
        expected = counts.stack().to_dict()
        if has_sites := draw.random() < 0.4:
            sites = {"north": 1, "south": 2, draw.choice(MARGINS): 3}
            rows = pd.concat(
                rows.assign(site=site, count=rows["count"] * times) for site, times in sites.items()
            )
            expected = (3 * counts).stack().to_dict()
        rows = shuffled(rows, draw)
        results = [
            cells_or_none(uc.read, path, counts="count")
            for path in saved(rows, tmp_path, seed, index=False)
        ]
        if not has_sites:
            results.append(
                cells_or_none(uc.confusion_matrix, "actual", "predicted", data=rows, counts="count")
            )
        outcomes[outcome(results, expected, rows)] += 1
    assert outcomes["refused"] <= 0.05 * outcomes.total()


def test_four_counts(tmp_path):
    outcomes = Counter()
    for seed in range(SIZE):
        draw = random.Random(seed)
        margin = draw.choice([None, *MARGINS])
        names = [name for name in [*PLAIN, *TEMPTING] if name != margin]
        sites = draw.sample(names, draw.randint(2, 4))
        counts = pd.DataFrame(
            [[draw.randint(1, 60) for _ in range(4)] for _ in sites],
            sites,
            ["TP", "FP", "TN", "FN"],
        )
        table = counts.copy()
        if margin:
            table.loc[margin] = counts.sum()
        table["recall"] = (table.TP / (table.TP + table.FN)).round(2)
        table["n"] = table[counts.columns].sum(axis=1)
        table = shuffled(table.rename_axis("site").reset_index(), draw)
        results = []
        for path in saved(table, tmp_path, seed, index=False):
            try:
                groups = uc.read(path, groups="site")
                results.append({site: (m.tp, m.fp, m.tn, m.fn) for site, m in groups.items()})
            except uc.InputError:
                results.append(None)
        outcomes[outcome(results, {site: tuple(counts.loc[site]) for site in sites}, table)] += 1
    assert outcomes["refused"] <= 0.05 * outcomes.total()
