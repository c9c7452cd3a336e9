"""The threshold slider, against counting the rows."""

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

import unconfuse as uc

RANDOM = np.random.default_rng(0)
ACTUAL = RANDOM.integers(0, 2, 900)
SCORE = (RANDOM.random(900) + ACTUAL * 0.5) / 1.5


def counts(page):
    return {
        cell.get_attribute("data-count"): int(cell.text_content())
        for cell in page.locator("[data-count]").all()
    }


def counted(flagged, weights=1):
    positive = ACTUAL == 1
    cells = {"tp": positive & flagged, "fn": positive & ~flagged, "fp": ~positive & flagged}
    cells["tn"] = ~positive & ~flagged
    return {name: (rows * weights).sum() for name, rows in cells.items()}


def threshold(page):
    return float(page.inner_text(".threshold"))


def metric(page, title):
    return page.locator(f"dt:text-is('{title}') + dd").text_content()


def test_the_matrix_the_metrics_and_the_points_follow(show):
    page = show(uc.sweep(ACTUAL, SCORE))
    slider, seen = page.get_by_role("slider", name="Threshold"), []
    last = int(slider.get_attribute("max"))
    assert 100 < last < 500
    for position in (0, 90, 200, last):
        slider.fill(str(position))
        seen.append(threshold(page))
        flagged = seen[-1] <= SCORE
        assert counts(page) == counted(flagged)
        recall, precision = recall_score(ACTUAL, flagged), precision_score(ACTUAL, flagged)
        assert float(metric(page, "Recall")) == pytest.approx(recall, abs=5e-4)
        marks = [
            float(mark.get_attribute(axis))
            for mark in page.locator(".mark").all()
            for axis in ("cx", "cy")
        ]
        fpr = flagged[ACTUAL == 0].mean()
        assert marks == pytest.approx([fpr, recall, recall, precision], abs=1e-4)
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (SCORE.min(), SCORE.max())


def test_it_starts_at_the_chosen_threshold_and_leaves_the_report_alone(show):
    choice = uc.sweep(ACTUAL, SCORE).choose(min_recall=0.9)
    page = show(choice)
    report = page.inner_text(".matrix")
    assert threshold(page) == choice.threshold
    page.get_by_role("slider", name="Threshold").press("ArrowRight")
    assert threshold(page) > choice.threshold
    assert counts(page) == counted(threshold(page) <= SCORE)
    assert page.inner_text(".matrix") == report
    page.get_by_text("Reset").click()
    assert counts(page) == counted(choice.threshold <= SCORE)


def test_a_lower_score_may_be_positive_and_rows_may_have_weights(show):
    weights = np.arange(900) % 2 + 1
    page = show(uc.sweep(ACTUAL, -SCORE, lower_is_positive=True, weights=weights))
    assert "at or below" in page.inner_text(".slider")
    before = threshold(page)
    page.get_by_role("slider", name="Threshold").press("ArrowRight")
    assert threshold(page) > before
    assert counts(page) == counted(threshold(page) >= -SCORE, weights)


@pytest.mark.parametrize(
    ("layout", "order"),
    [("actual-rows", ["tn", "fp", "fn", "tp"]), ("predicted-rows", ["tn", "fn", "fp", "tp"])],
)
def test_its_matrix_lies_as_asked(show, layout, order):
    page = show(uc.sweep(ACTUAL, SCORE).report(layout=layout))
    assert list(counts(page)) == order
    assert page.locator(".slider .axis").last.text_content() == layout.removesuffix("-rows")


def test_costs_and_a_prevalence_follow(show):
    page = show(uc.sweep(ACTUAL, SCORE).choose(cost_fn=9, cost_fp=1, prevalence=0.1, volume=1000))
    page.get_by_role("slider", name="Threshold").fill("0")
    # Everyone is flagged: 900 false alarms in 1,000 cases, at a cost of 1 each.
    assert metric(page, "False alarms in 1,000 cases") == "900"
    assert metric(page, "Precision at a prevalence of 10%") == "0.100"
    assert metric(page, "Expected cost a row at a prevalence of 10%") == "0.900"


def test_the_point_follows_a_log_axis_to_its_edge(show):
    # The chosen threshold flags 1 of 1,000 negatives, so the axis runs from 0.0001 to 1.
    scores = [*range(1000), 998.5, 2000]
    page = show(uc.sweep([0] * 1000 + [1, 1], scores).choose(max_fpr=0.001))
    mark, places = page.locator(".mark").first, []
    for key in ("Shift", "End", "Home"):
        page.get_by_role("slider", name="Threshold").press(key)
        places.append(float(mark.get_attribute("cx")))
    assert places == [0.25, 0, 1]


def test_an_undefined_point_is_not_drawn(show):
    page = show(uc.sweep([1, 1], [0.2, 0.9]))
    assert [mark.is_visible() for mark in page.locator(".mark").all()] == [False, True]


def test_reliability_is_drawn_only_for_probabilities(show):
    sweep = uc.sweep(ACTUAL, SCORE)
    dots = show(sweep).get_by_label("Reliability").locator("circle").all()
    lowest = np.argsort(SCORE)[:90]
    assert len(dots) == 10
    assert float(dots[0].get_attribute("cx")) == pytest.approx(SCORE[lowest].mean(), abs=0.005)
    assert float(dots[0].get_attribute("cy")) == pytest.approx(ACTUAL[lowest].mean(), abs=0.02)
    assert show(uc.sweep(ACTUAL, SCORE * 10)).get_by_label("Reliability").count() == 0
