"""The page uses the words of the report that was asked for."""

import html
import re

import numpy as np
import pytest

import unconfuse as uc

ACTUAL = [0, 0, 0, 1, 1, 1, 1, 0] * 10
SCORE = [0.1, 0.6, 0.3, 0.8, 0.4, 0.9, 0.7, 0.2] * 10


@pytest.fixture
def cut(csv_file):
    """A score with its threshold."""
    return uc.read(csv_file(actual=ACTUAL, score=SCORE), score="score", threshold=0.5)


def words(report):
    """All that a reader can be shown, with the slider's sentences and the cells' meanings."""
    body = report.to_html().partition("<main")[2].partition("</main>")[0]
    body = re.sub(r'<(?:[^>]*? title="([^"]*)")?[^>]*>', r" \1 ", body)
    return " ".join(html.unescape(body).split())


def test_agreement_calls_no_answer_wrong(cut):
    text = words(cut.report(metrics="agreement"))
    assert "Try another threshold" in text
    assert not re.findall(r"false|miss|sensitiv|recall|Type I|\bFPR\b|\berrors\b", text, re.I)


def test_a_diagnostic_page_says_sensitivity_and_ppv(cut):
    text = words(cut.report(metrics="diagnostic"))
    assert "Sensitivity 0.750 Specificity 0.750 False positive rate 0.250 PPV 0.750" in text
    assert not re.findall(r"recall|(?<!average )precision", text, re.I)


def test_each_precision_says_which_prevalence_it_is_for(cut):
    text = words(cut.report(prevalence=0.01))
    assert "Precision in these rows 0.750" in text
    assert (
        f"Precision at a prevalence of 1% {0.75 * 0.01 / (0.75 * 0.01 + 0.25 * 0.99):.3f}" in text
    )


def test_the_four_cells_have_a_key(cut):
    assert "FN 10 false negatives Type II" in words(cut.report())
    assert "FN: false negatives (Type II" in words(uc.sweep(ACTUAL, SCORE).report())


def test_fpr_is_spelled_out():
    text = words(uc.by_group(ACTUAL, ACTUAL[::-1], ["a", "b"] * 40).report())
    assert "FPR is the false positive rate." in text


def test_a_comparison_says_how_many_classes_it_lists():
    actual = np.arange(25).repeat(4)
    text = words(uc.compare(actual, {"old": np.roll(actual, 1), "new": actual}).report())
    assert "10 of the 25 classes" in text
