"""Entities in Python: against seqeval, against a plain count, and by hand."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from support import need

import unconfuse as uc

TYPES = ("LOC", "ORG", "PER", "creative-work")
FIGURES = {"precision": "precision", "recall": "recall", "f1": "f1-score"}
ACTUAL = [["B-PER", "I-PER", "O", "B-LOC"], ["B-ORG", "I-ORG", "I-ORG", "O"], ["B-PER", "O", "O"]]
PREDICTED = [["B-PER", "I-PER", "O", "B-ORG"], ["B-ORG", "O", "B-ORG", "O"], ["O", "O", "B-LOC"]]


def random_tags(seed, prefixes):
    """Any tag may follow any other, so that many spans are ill-formed."""
    draw = random.Random(seed)
    kinds = TYPES[: draw.randint(1, 4)]
    tags = ["O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in kinds)]
    actual = [draw.choices(tags, k=draw.randint(0, 9)) for _ in range(40)] + [tags]
    predicted = [[draw.choice(tags) if draw.random() < 0.3 else t for t in one] for one in actual]
    return actual, predicted


def assert_as_seqeval(cm, actual, predicted, **mode):
    report = need("seqeval.metrics").classification_report(
        actual, predicted, output_dict=True, zero_division=0, **mode
    )
    assert set(cm.labels) == {name for name in report if not name.endswith(" avg")}
    for ours, theirs in FIGURES.items():
        for label, value in cm.per_class(ours).items():
            assert np.nan_to_num(value) == pytest.approx(report[label][theirs])
        for average in ("micro", "macro", "weighted"):
            expected = report[f"{average} avg"][theirs]
            assert cm.metric(ours, average=average) == pytest.approx(expected)


def kinds(result):
    rows = result.report().to_dict()["span_errors"]
    return {row["kind"]: (row["actual_spans"], row["predicted_spans"]) for row in rows}


@pytest.mark.parametrize("prefixes", ["BI", "BIES", "IE", "I"])
def test_the_default_is_that_of_seqeval(prefixes):
    for seed in range(25):
        actual, predicted = random_tags(seed, prefixes)
        assert_as_seqeval(uc.spans(actual, predicted), actual, predicted)


@pytest.mark.parametrize(
    ("scheme", "prefixes"), [("IOB2", "BI"), ("IOBES", "BIES"), ("BILOU", "BILU"), ("IOE2", "IE")]
)
def test_strict_is_the_strict_mode_of_seqeval(scheme, prefixes):
    mode = {"mode": "strict", "scheme": getattr(need("seqeval.scheme"), scheme)}
    for seed in range(25):
        actual, predicted = random_tags(seed, prefixes)
        assert_as_seqeval(uc.spans(actual, predicted, strict=True), actual, predicted, **mode)


def test_bilou_is_iobes_in_other_letters():
    assert uc.spans(*random_tags(0, "BILU")) == uc.spans(*random_tags(0, "BIES"))


def test_each_kind_of_error():
    cm = uc.spans(ACTUAL, PREDICTED)
    assert kinds(cm) == {
        "right": (1, 1),
        "wrong_type": (1, 1),
        "wrong_boundary": (1, 2),
        "missed": (1, 0),
        "spurious": (0, 1),
    }
    report = cm.report().to_dict()
    cells = {(one["actual"], one["predicted"]): one["count"] for one in report["cells"]}
    assert cells == {
        ("PER", "PER"): 1,
        ("LOC", "ORG"): 1,
        ("ORG", None): 1,
        ("PER", None): 1,
        (None, "ORG"): 2,
        (None, "LOC"): 1,
    }
    assert {one["tn"] for one in report["classes"]} == {None}
    assert kinds(uc.spans(ACTUAL, PREDICTED, relabel={"LOC": "ORG"}))["right"] == (2, 2)


@pytest.mark.parametrize("seed", range(15))
def test_nested_and_repeated_offsets_are_each_counted_once(seed):
    draw = random.Random(seed)

    def drawn():
        starts = draw.choices(range(6), k=draw.randint(0, 5))
        return [(start, start + draw.randint(1, 3), draw.choice("ab")) for start in starts]

    actual, old, new = ([drawn() for _ in range(30)] for _ in range(3))
    expected = Counter()
    for truth, found in zip(map(Counter, actual), map(Counter, new), strict=True):
        left, extra = (
            Counter(span[:2] for span in some.elements()) for some in (truth - found, found - truth)
        )
        expected["right"] += (truth & found).total()
        expected["wrong_type"] += (left & extra).total()
        for alone, own, other in (("missed", left, extra), ("spurious", extra, left)):
            for start, end in (own - other).elements():
                expected[alone, any(start < b and a < end for a, b in other - own)] += 1
    for result in (uc.spans(actual, new), uc.spans(actual, {"old": old, "new": new}).models["new"]):
        assert kinds(result) == {
            "right": (expected["right"],) * 2,
            "wrong_type": (expected["wrong_type"],) * 2,
            "wrong_boundary": (expected["missed", True], expected["spurious", True]),
            "missed": (expected["missed", False], 0),
            "spurious": (0, expected["spurious", False]),
        }
        assert result.n == uc.spans(actual, new).n


def test_offsets_may_be_mappings():
    found = [[{"entity_group": "PER", "score": 0.9, "start": 0, "end": 5}], []]
    assert uc.spans([[(0, 5, "PER")], [(3, 4, "PER")]], found).recall("PER") == 0.5


def test_a_perfect_model_still_has_no_true_negatives(tmp_path):
    cm = uc.spans(ACTUAL, ACTUAL)
    cm.save(tmp_path / "saved.json")
    for one in (cm, cm + cm, uc.load(tmp_path / "saved.json"), cm.relabel({"LOC": "ORG"})):
        assert one.metric("micro.f1") == 1
        assert math.isnan(one.specificity("PER"))


def test_a_model_that_finds_nothing():
    assert uc.spans([["B-PER", "O"]], [["O", "O"]]).metric("micro.recall") == 0
    assert uc.spans([[(0, 1, "PER")]], [[]]).metric("micro.recall") == 0
    assert uc.spans([["O"]], [["B-PER"]]).metric("micro.precision") == 0


def test_ill_formed_spans_are_counted():
    actual, predicted = [["B-PER", "I-PER", "B-LOC"]], [["I-PER", "I-PER", "B-LOC"]]
    for strict, recall in ((False, 1), (True, 0.5)):
        cm = uc.spans(actual, predicted, strict=strict)
        assert cm.metric("micro.recall") == recall
        assert "1 of the 2 spans of predicted" in cm.report().to_dict()["notes"][0]


def test_ids_and_padding_as_a_trainer_has_them():
    actual = np.array([[-100, 1, -100, 2, 0], [-100, 1, 0, -100, -100]])
    predicted = np.array([[1, 1, 0, 2, 0], [0, 0, 0, 1, 1]])
    tags = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC"]))
    cm = uc.spans(actual, predicted, relabel=tags, ignore=-100)
    assert (cm.labels, cm.precision("PER"), cm.recall("PER")) == (["PER"], 1, 0.5)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_with_a_row_for_each_token_or_sentence(library):
    frame, expected = need(library).DataFrame, uc.spans(ACTUAL, PREDICTED)
    assert uc.spans("a", "p", data=frame({"a": ACTUAL, "p": PREDICTED})) == expected
    ids = [at for at, tags in enumerate(ACTUAL) for _ in tags]
    flat = {"a": [t for one in ACTUAL for t in one], "p": [t for one in PREDICTED for t in one]}
    assert uc.spans("a", "p", data=frame(flat | {"id": ids}), clusters="id") == expected


def test_copies_of_a_document_do_not_narrow_the_interval():
    actual, predicted = random_tags(1, "BI")
    once = uc.spans(actual, predicted).interval("micro.f1")
    copies = uc.spans(actual * 9, predicted * 9, clusters=list(range(len(actual))) * 9)
    interval = copies.interval("micro.f1")
    assert interval.high - interval.low > 0.8 * (once.high - once.low)


def test_a_group_never_cuts_an_entity_in_two():
    tags = ["B-PER", "I-PER", "O"]
    with pytest.raises(uc.InputError, match="changes within a sentence, at position 1"):
        uc.spans(tags, tags, clusters=[1, 1, 1], groups=["noun", "verb", "verb"])


def test_groups():
    groups = uc.spans(ACTUAL, PREDICTED, groups=["news", "web", "web"])
    assert {name: cm.metric("micro.recall") for name, cm in groups.items()} == {
        "news": 0.5,
        "web": 0,
    }


@pytest.mark.parametrize(
    ("actual", "predicted", "message"),
    [
        ([["O"], ["B-X", "O"]], [["O"], ["B-X"]], r"2 tags in actual\[1\], but 1 in predicted\[1"),
        ([["B-X"], ["O"]], [["B-X"]], "actual has 2 sentences, but predicted has 1"),
        ([["O"], ["B-X"]], [["O"], ["PER"]], r"'PER' in predicted\[1\] is not a tag"),
        ([["B-X"]], [[None]], "A tag is missing"),
        ([["B-X"], ["O"]], [["B-X"], "O"], "not a list of tags"),
        ([[1, 0]], [[1, 0]], "relabel="),
        ([["O"]], [["O"]], "Neither side has a span"),
        ([], [], "Neither side has a span"),
        ([[(3, 3, "X")]], [[]], "does not end after its start"),
        ([[(0, 1.5, "X")]], [[]], "not two whole numbers and a label"),
        ([[("X", 0, 1)]], [[]], "not two whole numbers and a label"),
        ([[(0, 1, None)]], [[]], "has no label"),
        ([[(0, 1, "X")]], [["B-X"]], "in one way"),
    ],
)
def test_bad_input(actual, predicted, message):
    with pytest.raises(uc.InputError, match=message):
        uc.spans(actual, predicted)


def test_batches_keep_their_sentences_apart(tmp_path):
    draw = random.Random(0)
    actual, predicted = (
        [["B-PER", *draw.choices(["O", "B-PER", "B-LOC"], k=4)] for _ in range(40)] for _ in "ab"
    )
    batches = [uc.spans(actual[at : at + 4], predicted[at : at + 4]) for at in range(0, 40, 4)]
    batches[0].save(tmp_path / "first.json")
    added = sum(batches[1:], uc.load(tmp_path / "first.json"))
    whole = uc.spans(actual, predicted).report().to_dict()["averages"]["micro"]["f1"]
    assert whole["low"] is not None
    assert added.report().to_dict()["averages"]["micro"]["f1"] == pytest.approx(whole)
    with pytest.raises(uc.InputError, match="only some have ids"):
        added + uc.spans(actual, predicted, clusters=range(40))


def test_label_studio_writes_each_label_in_a_list():
    span = {"start": 0, "end": 3, "text": "Ann", "labels": ["PER"]}
    assert uc.spans([[span]], [[(0, 3, "PER")]]).metric("recall[PER]") == 1
