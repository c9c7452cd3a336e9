"""Sequences of tags, which read as sets would be right in any order."""

import json

import pytest

import unconfuse as uc


def test_shuffled_tags_stop_and_name_spans(tmp_path, command):
    rows = [
        {"labels": ["B-PER", "O", "B-LOC", "O"], "predictions": ["O", "B-LOC", "O", "B-PER"]},
        {"labels": ["O", "B-ORG", "I-ORG"], "predictions": ["B-ORG", "I-ORG", "O"]},
    ]
    file = tmp_path / "tags.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    done = command("report", file)
    assert done.status == 2
    assert "--spans" in done.prose


@pytest.mark.parametrize(
    ("actual", "predicted"),
    [
        ([["B-PER", "O"]], [["O", "B-PER"]]),
        ([["B-PER", "O", "O"]], [["O", "B-PER"]]),
        ([[-100, 3, 0, -100], [-100, 0, 5, 0]], [[0, 0, 3, 0], [0, 5, 0, 0]]),
        ([["DET", "NOUN", "NOUN"], ["VERB"]], [["NOUN", "DET", "DET"], ["VERB"]]),
    ],
)
def test_sequences_of_any_tags_stop(actual, predicted):
    with pytest.raises(uc.InputError, match="sequences"):
        uc.multilabel(actual, predicted)


def test_sets_of_equal_sizes_or_with_a_repeat_are_still_sets():
    assert uc.multilabel([["a", "b"], ["c"]], [["b", "a"], ["c"]]).n == 2
    assert uc.multilabel([["a", "a", "b"], ["c"]], [["b", "a"], ["c"]]).n == 2
