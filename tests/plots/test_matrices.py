import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from plots.looking import (
    cancer,
    caption,
    cell_texts,
    cells,
    frame,
    imagenet,
    names,
    noisy,
    pixels,
    shade,
    subplot,
)
from sklearn.metrics import confusion_matrix

import unconfuse as uc

pytestmark = pytest.mark.filterwarnings("error")


def number(text):
    return float(text.replace(",", "").replace("−", "-").rstrip("%"))


def luminance(colour):
    parts = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour]
    return np.dot(parts, (0.2126, 0.7152, 0.0722))


def test_cells_name_the_errors_whatever_the_order():
    for labels in ([0, 1], [1, 0]):
        actual, predicted = [1] * 8 + [0] * 20, [1] * 6 + [0] * 2 + [1] * 3 + [0] * 17
        ax = uc.confusion_matrix(actual, predicted, labels=labels).plot()
        assert (ax.get_ylabel(), ax.get_xlabel()) == ("Actual", "Predicted")
        assert cells(ax) == {
            ("1", "1"): ["TP", "6", "75%"],
            ("1", "0"): ["FN (Type II)", "2", "25%"],
            ("0", "1"): ["FP (Type I)", "3", "15%"],
            ("0", "0"): ["TN", "17", "85%"],
        }
        assert "Positive class: 1." in caption(ax)


def test_layout_turns_cells_and_names_together():
    upright, turned = cancer().plot(), cancer().plot(layout="predicted-rows")
    assert (turned.get_ylabel(), turned.get_xlabel()) == ("Predicted", "Actual")
    assert cells(turned) == {cell[::-1]: lines for cell, lines in cells(upright).items()}


@pytest.mark.parametrize(
    ("ours", "theirs"), [(None, "true"), ("actual", "true"), ("predicted", "pred"), ("all", "all")]
)
def test_figures_are_those_of_scikit_learn(ours, theirs):
    rows = frame("models/cifar10.csv")
    sides, labels = (rows.actual, rows.predicted), sorted(set(rows.actual))
    counts, shares = confusion_matrix(*sides), confusion_matrix(*sides, normalize=theirs)
    shown = cells(uc.confusion_matrix(*sides).plot(normalize=ours))
    for (row, column), count in np.ndenumerate(counts):
        lines = shown[labels[row], labels[column]][:: -1 if ours else 1]
        assert number(lines[0]) == count
        if count:
            expected = 100 * shares[row, column]
            assert number(lines[1]) == pytest.approx(expected, abs=0.51 if expected > 9 else 0.051)


def test_weights_no_answers_and_rows_left_out():
    ax = uc.confusion_matrix(
        ["a", "a", "a", "b", None],
        ["a", "b", None, "b", "b"],
        weights=[2.5, 1.5, 1, 4, 1],
        missing="wrong",
        names={"a": "Alder"},
    ).plot()
    assert names(ax.yaxis) == ["Alder", "b"]
    row = [cells(ax)["Alder", column] for column in ("Alder", "b", "no answer")]
    assert row == [["2.5", "50%"], ["1.5", "30%"], ["1", "20%"]]
    assert "summed weight" in caption(ax)
    assert "Left out: 1 row" in caption(ax)


def test_a_share_of_nothing_is_not_zero():
    shown = cells(uc.confusion_matrix(list("abc"), list("abb")).plot(normalize="predicted"))
    assert shown["a", "c"] == ["–"]
    assert shown["a", "b"] == ["0"]


def test_text_has_contrast_on_every_shade():
    # Recalls from 0 to 1, and so errors from 1 to 0.
    size = 51
    table = np.diag(np.arange(size)) + np.roll(np.diag(np.arange(size)[::-1]), 1, axis=1)
    ax = uc.ConfusionMatrix.from_table(table, rows="actual").plot("matrix")
    image, texts = pixels(ax.figure), cell_texts(ax)
    assert len(texts) == np.count_nonzero(table)
    for cell, (text,) in texts.items():
        light = sorted(map(luminance, (shade(ax, image, *cell), to_rgb(text.get_color()))))
        assert (light[1] + 0.05) / (light[0] + 0.05) >= 4.5


def test_a_large_class_hides_no_error():
    table = [[1_000_000, 1, 0], [30, 10, 0], [0, 0, 5]]
    ax = uc.ConfusionMatrix.from_table(table, rows="actual").plot()
    image = pixels(ax.figure)
    lone, empty, most = (shade(ax, image, *cell) for cell in [(0, 1), (0, 2), (1, 0)])
    assert luminance(empty) == pytest.approx(1)
    assert luminance(most) < 0.2 < luminance(lone) < 0.95
    assert np.array_equal(shade(ax, image, 0, 0), shade(ax, image, 2, 2))


def test_quick_numerals_lie_where_ordinary_text_would():
    ax = cancer().plot()
    ax.figure.set_dpi(200)
    quick = pixels(ax.figure)
    count = cell_texts(ax)[0, 0][1]
    count.set_visible(False)
    blank = pixels(ax.figure)
    plain = Text(*count.get_position(), count.get_text())
    plain.update_from(count)
    ax.add_artist(plain).set_visible(True)
    ours, theirs = (np.argwhere((one != blank).any(axis=2)) for one in (quick, pixels(ax.figure)))
    assert np.abs(ours.min(axis=0) - theirs.min(axis=0)).max() <= 3
    assert np.abs(ours.max(axis=0) - theirs.max(axis=0)).max() <= 3


def test_imagenet_shows_true_blocks_and_the_top_confusions():
    name = dict(frame("models/imagenet_class_names.csv").to_numpy().tolist())
    rows = frame("models/imagenet_val.csv")
    pairs = rows.replace(name).value_counts()
    blocks, bars = imagenet().plot().figure.axes
    order, shown = names(blocks.yaxis), cells(blocks)
    assert abs(order.index("tiger cat") - order.index("tabby cat")) == 1
    for actual in order:
        row = {column: int(lines[0]) for (one, column), lines in shown.items() if one == actual}
        assert sum(row.values()) == 50
        row.pop("(any other)", None)
        assert row == {one: n for one, n in pairs[actual].items() if one in order}
    commonest = rows[rows.actual != rows.predicted].value_counts().head(10)
    assert [bar.get_width() for bar in bars.patches] == commonest.tolist()
    assert names(bars.yaxis)[0] == " → ".join(name[one] for one in commonest.index[0])


def test_top_sets_how_much_is_shown():
    assert len(imagenet().plot("confusions", top=25).patches) == 25
    assert len(names(imagenet().plot("blocks", top=4).yaxis)) <= 12


def test_a_declared_order_stays_and_empty_classes_go():
    labels = list(range(50_000))[::-1]
    ax = noisy(range(40), labels=labels).plot("matrix")
    assert names(ax.yaxis) == [str(label) for label in labels[-40:]]
    assert "49,960 classes with no rows" in caption(ax)


def test_a_huge_matrix_is_drawn_in_few_spots():
    random = np.random.default_rng(0)
    actual = np.arange(200_000) % 100_000
    predicted = np.where(random.random(200_000) < 0.9, actual, random.permutation(actual))
    ax = uc.confusion_matrix(actual, predicted).plot("matrix")
    assert ax.get_ylabel() == "Actual (100,000 classes)"
    assert max(len(one.get_paths()) for one in ax.collections) < 25_000


def test_difference_is_the_last_minus_the_first():
    rows = frame("intrusion/nsl_kdd_predictions.csv")
    ax = uc.compare("actual", ["forest", "linear"], data=rows).plot()
    change = confusion_matrix(rows.actual, rows.linear) - confusion_matrix(rows.actual, rows.forest)
    image, texts = pixels(ax.figure), cell_texts(ax)
    assert ax.get_title().startswith("linear minus forest")
    for cell, expected in np.ndenumerate(change):
        assert number(texts[cell][0].get_text()) == expected
        red, _, blue = shade(ax, image, *cell)
        assert np.sign(blue - red) == np.sign(expected) * (1 if cell[0] == cell[1] else -1)


def test_difference_of_many_classes_shows_those_that_changed():
    actual = pd.Series(np.arange(500) % 100)
    ax = uc.compare(actual, {"old": actual, "new": actual.replace(70, 7)}).plot()
    changed = {cell: lines[0] for cell, lines in cells(ax).items() if lines != ["0"]}
    assert changed == {("70", "70"): "−5", ("70", "7"): "+5"}


def test_equal_models_differ_nowhere():
    actual = np.arange(500) % 100
    ax = uc.compare(actual, {"old": actual, "new": actual}).plot(ax=subplot())
    assert not cells(ax)
    assert "fixes 0 rows, breaks 0" in ax.get_title()
