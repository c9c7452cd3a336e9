"""Phones, long names and tables that are wider than the screen."""

import numpy as np
import pytest

import unconfuse as uc

PHONE = {"viewport": {"width": 360, "height": 700}}
NAMES = ["balance_not_updated_after_cheque_or_cash_deposit", "x" * 60, "card"]
WIDE = uc.ConfusionMatrix.from_table(np.full((30, 30), 50), rows="actual", labels=range(30))


def right(element):
    box = element.bounding_box()
    return box["x"] + box["width"]


@pytest.mark.parametrize("width", [360, 1280])
def test_long_names_wrap_and_leave_room_for_the_figures(show, width):
    result = uc.confusion_matrix(NAMES * 3, NAMES + NAMES[::-1] + NAMES[1:] + NAMES[:1])
    page = show(result, viewport={"width": width, "height": 700})
    spills = "cells => cells.filter(one => one.scrollWidth > one.clientWidth + 1).length"
    assert page.locator("th, td, .picked").evaluate_all(spills) == 0
    for table in (".matrix", ".list"):
        assert right(page.locator(f"{table} tbody td").first) < width * 0.6
    assert right(page.locator(".picked td").last) < right(page.locator(".picked"))


def test_a_wide_table_says_that_it_goes_on_and_keeps_its_row_titles_clear(show):
    page = show(WIDE, **PHONE)
    frame, title = page.locator(".matrix .goes-on"), page.locator(".matrix tbody th").first
    assert "Scroll sideways" in frame.evaluate("one => getComputedStyle(one, '::before').content")
    frame.evaluate("one => (one.scrollLeft = one.scrollWidth)")
    frame.wait_for(state="detached")
    corner = page.locator(".matrix thead .axis").last
    assert corner.evaluate("""one => {
        const { x, y, width, height } = one.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === one;
    }""")
    page.locator("[data-shade]").nth(29).focus()
    for _ in range(12):
        page.keyboard.press("ArrowLeft")
        assert page.locator(":focus").bounding_box()["x"] >= right(title)


def test_picking_a_class_shows_its_errors_and_stays_in_the_list(show):
    page = show(WIDE, has_touch=True, **PHONE)
    name = page.locator(".list tbody button").nth(1)
    name.evaluate("one => one.scrollIntoView({ block: 'end' })")
    name.tap()
    row, panel = name.bounding_box(), page.locator(".picked").bounding_box()
    assert 0 <= row["y"] <= panel["y"] - row["height"]
    assert panel["y"] + panel["height"] <= 701
    page.get_by_role("button", name="Close").tap()
    assert name.bounding_box() == row
    assert page.locator(".picked").bounding_box()["y"] > 700
