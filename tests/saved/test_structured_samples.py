"""Saved entities and masks. Every later release must open them, so never write them again."""

import math
from pathlib import Path

import pytest

import unconfuse as uc

SAMPLES = Path(__file__).parent / "structured"
ACTUAL = [["B-PER", "I-PER", "O", "B-LOC"], ["B-ORG", "I-ORG"]]
PREDICTED = [["B-PER", "I-PER", "O", "B-ORG"], ["B-ORG", "O"]]


def test_spans():
    cm = uc.load(SAMPLES / "spans.json")
    assert cm == uc.spans(ACTUAL, PREDICTED)
    assert cm.metric("micro.f1") == pytest.approx(1 / 3)
    assert math.isnan(cm.specificity("PER"))
    kinds = cm.report().to_dict()["span_errors"]
    assert [one["actual_spans"] for one in kinds] == [1, 1, 1, 0, 0]


def test_strict_spans():
    """Read strictly, an I- tag with no B- before it is no entity."""
    cm = uc.load(SAMPLES / "strict_spans.json")
    assert cm == uc.spans(ACTUAL, [PREDICTED[0], ["I-ORG", "I-ORG"]], strict=True)
    assert cm.metric("micro.f1") == pytest.approx(2 * 1 / (3 + 2))


def test_spans_of_two_models():
    both = uc.load(SAMPLES / "span_models.json")
    assert both == uc.spans(ACTUAL, {"old": PREDICTED, "new": ACTUAL})
    assert both.difference("micro.f1").value == pytest.approx(2 / 3)


def test_masks():
    """0 1 1 255 and 2 2 0 0, against 0 1 0 0 and 2 2 0 2, with 255 ignored."""
    cm = uc.load(SAMPLES / "masks.json")
    assert (cm.n, cm.left_out["ignored"]) == (7, 1)
    assert cm.metric("macro.jaccard") == pytest.approx((2 / 4 + 1 / 2 + 2 / 3) / 3)
