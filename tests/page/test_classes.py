"""Searching, sorting and picking classes, and what a page leaves out of very many."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from support import data_file

import unconfuse as uc
from unconfuse.render.html.arrangement import MOST_CLASSES
from unconfuse.render.html.classes import MOST_MISTAKES

BIRDS = uc.ConfusionMatrix.from_table(
    [[900, 100, 200, 0], [1, 3, 0, 0], [25, 0, 75, 0], [0, 20, 0, 0]],
    rows="actual",
    labels=["Crow", "dove", "owl", "barn owl"],
)


def listed(page):
    return page.locator(".list tbody th").all_text_contents()


def panel(page):
    """The picked class's name, what it is mistaken for, and what is mistaken for it."""
    sides = [
        [row.split("\t") for row in side.locator("tbody tr").all_inner_texts()]
        for side in page.locator(".picked section").all()
    ]
    return page.inner_text(".picked .name"), *sides


def press(page, name):
    page.locator(".list button", has_text=name).first.press("Enter")


def test_the_worst_class_is_picked_at_first(show):
    assert panel(show(BIRDS)) == ("barn owl", [["dove", "20", "100%"]], [])


@pytest.mark.parametrize("action", ["click", "keyboard"])
def test_picking_shows_the_errors_in_both_directions(show, action):
    page = show(BIRDS)
    if action == "click":
        page.locator(".list tbody td").first.click()
    else:
        press(page, "Crow")
    assert panel(page) == (
        "Crow",
        [["owl", "200", "17%"], ["dove", "100", "8.3%"]],
        [["owl", "25", "2.7%"], ["dove", "1", "0.1%"]],
    )
    assert "Of 1,200 rows of this class, 300 are wrong." in page.inner_text(".picked")
    assert "Of 926 rows predicted as this class, 26 are wrong." in page.inner_text(".picked")


def test_searching(show):
    page = show(BIRDS)
    page.get_by_label("Search").fill(" OWL")
    assert listed(page) == ["owl", "barn owl"]
    page.get_by_label("Search").fill("crow")
    assert panel(page)[0] == "Crow"
    page.get_by_label("Search").fill("(")
    assert listed(page) == []
    assert "No listed class" in page.inner_text(".found")
    assert page.locator(".picked").is_hidden()


def test_a_search_finds_labels_and_plain_spellings(show):
    names = {7: "Crème brûlée", 17: "ice_cream", 27: "pie"}
    page = show(uc.confusion_matrix(list(names), [7, 7, 27], names=names))
    for wanted, name in {
        "creme BRU": names[7],
        "27": "pie",
        "ice c": names[17],
        "7": names[7],
    }.items():
        page.get_by_label("Search").fill(wanted)
        assert panel(page)[0] == name


def test_sorting(show):
    page = show(BIRDS)
    # The precisions are 900/926, 3/123, 75/275 and undefined, which stays last.
    for column, order in [
        ("class", ["barn owl", "Crow", "dove", "owl"]),
        ("rows", ["dove", "barn owl", "owl", "Crow"]),
        ("Precision", ["dove", "owl", "Crow", "barn owl"]),
        ("Precision", ["Crow", "owl", "dove", "barn owl"]),
    ]:
        press(page, column)
        assert listed(page) == order
    assert page.locator("[aria-sort=descending]").all_text_contents() == ["Precision"]
    assert page.locator(".list tfoot th").first.text_content() == "macro avg"


def test_a_long_list_is_leafed_through(show):
    page = show(uc.confusion_matrix(range(35), range(35)))
    previous, onward = (page.get_by_role("button", name=name) for name in ("Previous", "Next"))
    assert previous.is_disabled()
    onward.click()
    assert listed(page) == ["30", "31", "32", "33", "34"]
    assert onward.is_disabled()
    previous.click()
    assert listed(page) == list(map(str, range(30)))
    onward.click()
    page.get_by_label("Search").fill("4")
    assert listed(page) == ["4", "14", "24", "34"]


def test_a_large_matrix_shows_its_worst_block_with_shares_of_whole_classes(show):
    actual = [*range(40), 7, 7, 7, 21, 21, 7]
    page = show(uc.confusion_matrix(actual, [*range(40), 21, 21, 21, 7, 7, None], missing="wrong"))
    assert page.locator(".matrix tbody th").all_text_contents() == ["7", "21"]
    page.get_by_label("Show").select_option("actual")
    assert page.locator("[data-shade]").all_text_contents() == ["20%", "60%", "67%", "33%"]


def test_classes_are_listed_when_only_overall_metrics_are_asked_for(show):
    assert len(listed(show(BIRDS.report(metrics="mcc")))) == 4


def test_errors_past_the_limit_are_summed(show):
    others = MOST_MISTAKES + 5
    everyone = list(range(others + 1))
    page = show(uc.confusion_matrix([0] * others + everyone, everyone[1:] + everyone))
    name, mistaken_for, _ = panel(page)
    assert (name, len(mistaken_for)) == ("0", MOST_MISTAKES + 1)
    assert mistaken_for[-1][:2] == ["(5 more)", "5"]


def test_imagenet(show):
    rows = pd.read_csv(data_file("models/imagenet_val.csv"))
    names = pd.read_csv(data_file("models/imagenet_class_names.csv"), index_col="id")["name"]
    html = uc.confusion_matrix(rows.actual, rows.predicted, names=dict(names)).report().to_html()
    assert len(html.encode()) < 3_000_000
    page = show(html)
    assert listed(page)[0] == names[f1_score(rows.actual, rows.predicted, average=None).argmin()]
    assert page.inner_text(".found") == "1 to 30 of 1,000"

    page.get_by_label("Search").fill("tiger cat")
    label = names[names == "tiger cat"].index[0]
    wrong = rows[rows.actual != rows.predicted]
    expected = (
        wrong[wrong.actual == label].predicted.map(names).value_counts(),
        wrong[wrong.predicted == label].actual.map(names).value_counts(),
    )
    for side, counts in zip(panel(page)[1:], expected, strict=True):
        assert {name: int(count) for name, count, _ in side} == dict(counts)


def test_a_hundred_thousand_classes_list_the_worst_and_say_so(show):
    actual = np.arange(100_000).repeat(2)
    predicted = actual.copy()
    predicted[-2:] = 7
    html = uc.confusion_matrix(actual, predicted).report().to_html()
    assert len(html) < 3_000_000
    page = show(html)
    assert listed(page)[:2] == ["99999", "7"]
    assert page.inner_text(".found") == f"1 to 30 of {MOST_CLASSES:,}"
    assert f"leaves out the other {100_000 - MOST_CLASSES:,} classes" in page.inner_text("main")
