"""The heatmap: its views, its cells' meanings and the keyboard."""

import pytest

import unconfuse as uc

# Rows are actual.
PETS = uc.ConfusionMatrix.from_table(
    [[6, 2, 0], [1, 3, 0], [3, 0, 5]], rows="actual", labels=["cat", "dog", "owl"]
)


def cells(page):
    return page.locator(".matrix [data-shade] span").all_text_contents()


def totals(page):
    return page.locator(".matrix td.total").all_text_contents()


def meaning(page):
    return "".join(page.get_by_role("tooltip").all_text_contents())


def test_counts_and_shares_are_switched(show):
    page = show(PETS)
    counts = ["6", "2", "0", "1", "3", "0", "3", "0", "5"]
    assert cells(page) == counts
    assert totals(page) == ["8", "4", "8", "10", "5", "5", "20"]
    for view, first_row in {
        "shares of each actual class": ["75%", "25%", "0%"],
        "shares of each predicted class": ["60%", "40%", "0%"],
        "shares of all rows": ["30%", "10%", "0%"],
        "counts": counts[:3],
    }.items():
        page.get_by_label("Show").select_option(label=view)
        assert cells(page)[:3] == first_row
        assert f"Cells are {view}." in page.inner_text("figcaption")


def test_the_asked_shares_show_first(show):
    page = show(PETS.report(normalize="predicted"))
    assert cells(page)[::3] == ["60%", "10%", "30%"]
    assert page.get_by_label("Show").input_value() == "predicted"


def test_a_share_of_nothing_is_not_zero(show):
    page = show(uc.confusion_matrix(list("abc"), list("aaa")).report(normalize="predicted"))
    assert cells(page)[:3] == ["33%", "-", "-"]


def test_the_layout_turns_the_cells_and_their_axes_but_not_their_meaning(show):
    page = show(PETS.report(layout="predicted-rows"))
    assert page.locator(".matrix .axis").all_text_contents() == ["actual", "predicted"]
    assert cells(page)[:3] == ["6", "1", "3"]
    assert totals(page) == ["10", "5", "5", "8", "4", "8", "20"]
    page.locator("[data-shade]").nth(2).hover()
    assert meaning(page).startswith("Actual owl, predicted cat: 3 rows.")


def test_hovering_tells_what_a_cell_means(show):
    page = show(PETS)
    page.locator("[data-shade]").nth(1).hover()
    assert meaning(page) == (
        "Actual cat, predicted dog: 2 rows. That is 25% of actual cat, 40% of those predicted dog "
        "and 10% of all."
    )


def test_the_keyboard_reaches_every_cell(show):
    page = show(uc.confusion_matrix(list("abcde"), list("abcdd")))
    for key, cell in [
        ("Tab", None),
        ("Tab", "a, predicted a"),
        ("ArrowUp", "a, predicted a"),
        ("ArrowRight", "a, predicted b"),
        ("ArrowDown", "b, predicted b"),
        ("ArrowLeft", "b, predicted a"),
        ("Escape", None),
    ]:
        page.keyboard.press(key)
        assert meaning(page).partition(":")[0] == (f"Actual {cell}" if cell else "")
    page.keyboard.press("Tab")
    assert page.locator(".matrix :focus").count() == 0


@pytest.mark.parametrize("labels", [[0, 1], [1, 0]])
def test_errors_are_named_whatever_the_order(show, labels):
    page = show(uc.confusion_matrix([1] * 7 + [0] * 3, [1] * 4 + [0] * 5 + [1], labels=labels))
    assert sorted(page.locator("[data-shade]").all_text_contents()) == [
        "FN (Type II) 3",
        "FP (Type I) 1",
        "TN 2",
        "TP 4",
    ]
    page.get_by_text("FN (Type II)").hover()
    assert "false negatives (Type II errors: misses)" in meaning(page)


def test_weights_names_and_no_answers(show):
    result = uc.confusion_matrix(
        [0, 0, 1, 2, 2],
        [0, None, 1, 2, 0],
        weights=[3, 1, 2, 2, 2],
        missing="wrong",
        names={0: "ant", 1: "bee", 2: "cow"},
    )
    page = show(result)
    headings = page.locator(".matrix [scope=col]").all_text_contents()
    assert headings == ["ant", "bee", "cow", "no answer", "total"]
    assert cells(page)[:4] == ["3", "0", "0", "1"]
    page.locator("[data-shade]").nth(3).hover()
    assert meaning(page).startswith(
        "Actual ant, with no answer: 1 row of weight 1. By weight, that is 25% of actual ant"
    )


def test_the_same_error_rate_has_the_same_shade_in_every_group(show):
    actual = ([0] * 5 + [1] * 5) * 2
    # Both groups raise one false alarm in five, but only the second misses cases.
    predicted = [1, 0, 0, 0, 0] + [1] * 5 + [1, 0, 0, 0, 0] + [0] * 5
    page = show(uc.by_group(actual, predicted, ["a"] * 10 + ["b"] * 10))
    first, second = page.locator("details [data-shade]", has_text="FP").all()
    assert first.get_attribute("data-shade") == second.get_attribute("data-shade") != "0"


def test_a_large_class_does_not_wash_out_the_errors(show):
    page = show(uc.ConfusionMatrix.from_counts(tp=5, fn=5, fp=1, tn=1_000_000))
    shades = {
        cell.text_content()[:2]: int(cell.get_attribute("data-shade"))
        for cell in page.locator("[data-shade]").all()
    }
    assert shades["FN"] == shades["TN"] > shades["TP"] > shades["FP"] > 0
