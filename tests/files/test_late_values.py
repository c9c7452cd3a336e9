"""Files whose first thousand rows are unlike the rest."""

import json

import pytest

ROWS, LATE = 2000, 1200


def lines(answer):
    """Every fifth answer is wrong. `answer` makes the other fields from the row and label."""
    labels = ["cat", "dog"]
    records = (
        {"actual": labels[row % 2], **answer(row, labels[(row + (row % 5 == 0)) % 2])}
        for row in range(ROWS)
    )
    return "\n".join(map(json.dumps, records))


def test_a_score_whose_first_cells_are_empty_is_found(write, judge):
    rows = (f"{row % 2},{'' if row < LATE else 0.2 + 0.6 * (row % 2)}\n" for row in range(ROWS))
    report = judge(write("label,prob\n" + "".join(rows)), "--missing", "drop")
    assert (report["n"], report["errors"]) == (ROWS - LATE, 0)


def test_a_named_field_may_first_come_late(write, judge):
    log = lines(lambda row, label: {"reply": None if row < LATE else {"texts": [label]}})
    report = judge(write(log, "log.jsonl"), "--predicted", "reply.texts[0]", "--missing", "wrong")
    assert (report["n"], report["errors"]) == (ROWS, LATE + (ROWS - LATE) // 5)


@pytest.mark.parametrize("nested", [lambda label: [label], lambda label: {"label": label}])
def test_a_label_that_later_becomes_a_list_or_an_object_stops_the_run(write, refusal, nested):
    log = lines(lambda row, label: {"pred": label if row < LATE else nested(label)})
    assert "a list or an object in others" in refusal(write(log, "log.jsonl"))


def test_text_that_only_looks_like_a_list_is_a_label(write, judge):
    log = lines(lambda row, label: {"pred": label if row < ROWS - 1 else "[unsure]"})
    assert judge(write(log, "log.jsonl"))["unknown_answers"] == [{"answer": "[unsure]", "count": 1}]
