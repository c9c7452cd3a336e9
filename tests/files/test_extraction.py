"""Answers in free text: the class that each names, or the part that a pattern takes."""

import pandas as pd
import polars as pl
import pytest

import unconfuse as uc


def read_as(answer, classes, **options):
    """The class that one answer becomes, beside a right answer for each class."""
    matrix = uc.confusion_matrix(
        [*classes, classes[0]], [*classes, answer], missing="wrong", **({"extract": True} | options)
    )
    first = matrix.to_numpy()[list(matrix.labels).index(classes[0])].tolist()
    first[list(matrix.labels).index(classes[0])] -= 1
    found = [label for label, count in zip(matrix.labels, first, strict=False) if count]
    return found[0] if found else None


@pytest.mark.parametrize(
    ("classes", "answer", "expected"),
    [
        (["spam", "ham"], "Verdict: **HAM**.", "ham"),
        (["spam", "ham"], "'ham', so _ham_!", "ham"),
        (["spam", "ham"], "a hamster", None),
        (["spam", "ham"], "spam or ham", None),
        (["spam", "ham"], "This is not spam", None),
        (["spam", "ham"], "It isn't a spam", None),
        (["spam", "ham"], "I don't think this is spam", None),
        (["spam", "ham"], "No sign of spam here.", None),
        (["spam", "ham"], "I'm not sure, it may be spam", "spam"),
        (["spam", "ham"], "I cannot be sure but it is spam", "spam"),
        (["spam", "ham"], "The sender is not known\nSpam", "spam"),
        (["spam", "ham"], "non-spam", None),
        (["spam", "ham"], "N/A", None),
        (["spam", "ham"], "", None),
        (["spam", "not spam"], "It is NOT  **spam**", "not spam"),
        (["spam", "not spam"], "Spam? No: not spam.", None),
        (["spam", "not_spam"], "not-spam", "not_spam"),
        (["positive", "very positive"], "Very positive!", "very positive"),
        (["A", "B"], "B is a good answer", "B"),
        (["B", "A"], "(a)", "A"),
        (["C", "C++", "C#"], "It's C++.", "C++"),
        (["HER2+", "HER2-"], "her2- tumour", "HER2-"),
        ([1, 4, 5], "I give it 4.", 4),
        ([1, 4, 5], "4.0", 4),
        ([1, 4, 5], "4.5", None),
        ([1, 4, 5], "4 out of 5", None),
        ([1, -1], "Label: -1", -1),
        ([False, True], "That is true.", True),
        (["n\u00e9gatif", "positif"], "\u00ab POSITIF \u00bb", "positif"),
        (["\u8d1f\u9762", "\u6b63\u9762"], "\u8fd9\u662f\u6b63\u9762\u7684", "\u6b63\u9762"),
    ],
)
def test_the_one_class_that_an_answer_names(classes, answer, expected):
    assert read_as(answer, classes) == expected


def test_classes_that_differ_in_case_keep_it():
    assert read_as("It is Aa.", ["AA", "Aa", "aa"], exact_labels=True) == "Aa"


def test_names_and_a_map_give_further_words():
    assert read_as("Clearly good", [0, 1], names={0: "bad", 1: "good"}) == 1
    assert read_as("Yes, it is spam", ["ham", "spam"], relabel={"yes": "spam"}) == "spam"


def test_a_pattern_takes_its_first_group():
    pattern = {"extract_pattern": r"(?:^|Answer: )(\w+)\.?$"}
    assert read_as("Not a cat.\nAnswer: Dog", ["cat", "dog"], extract=False, **pattern) == "dog"
    assert read_as("Answer: emu", ["cat", "dog"], extract=False, **pattern) == "emu"
    assert read_as("Answer: emu", ["cat", "dog"], **pattern) is None
    assert read_as("a dog, I think", ["cat", "dog"], extract=False, **pattern) is None
    assert read_as("Answer: 2", [1, 2], extract=False, **pattern) == 2


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("cat|dog", "has no group"),
        ("(cat", "is not a regular expression"),
        ("((a{999}){999}){999}", "repeats, the limit"),
        (r"((a|aa)+)\2$", "is too slow"),
    ],
)
def test_a_bad_pattern(pattern, message):
    with pytest.raises(uc.InputError, match=message):
        uc.confusion_matrix(["a", "b"], ["a" * 80 + "!", "b"], extract_pattern=pattern)


GOLD = ["cat", "cat", "dog", "dog", "dog", None]
SAID = ["A cat.", "A cat.", "It is a\ncat", "No idea. " * 50, "DOG!", "cat"]


def test_files_frames_and_arrays_agree(csv_file):
    options = {"extract": True, "missing": "wrong"}
    columns = {"gold": GOLD, "raw_output": SAID}
    results = [
        uc.read(csv_file(**columns), **options),
        uc.confusion_matrix(GOLD, SAID, **options),
        uc.confusion_matrix(*columns, data=pd.DataFrame(columns).astype("category"), **options),
        uc.confusion_matrix(*columns, data=pl.LazyFrame(columns), **options),
    ]
    assert [(one.n, one.accuracy(), one.recall("cat")) for one in results] == [(5, 0.6, 1)] * 4


def test_an_answer_with_no_class_stops_the_run(command, csv_file):
    run = command("report", csv_file(gold=GOLD, output=SAID), "--extract")
    assert run.status == 2
    assert "1 row has an answer in column 'output'" in run.prose
    assert "--missing wrong" in run.prose


def test_free_text_that_is_not_declared_gets_the_command_to_type(command, csv_file):
    run = command("report", csv_file(gold=GOLD, completion=SAID))
    assert run.status == 2
    assert run.prose.endswith("--extract --missing wrong")


def test_results_save_and_add(tmp_path):
    options = {"extract": True, "missing": "wrong"}
    # The first part has no actual dog, so only the sum knows that word for a class.
    uc.confusion_matrix(["cat", "cat"], ["a dog", "cat!"], **options).save(tmp_path / "a.json")
    both = uc.load(tmp_path / "a.json") + uc.confusion_matrix(["dog"], ["Dog."], **options)
    assert both.to_numpy().tolist() == [[1, 1], [0, 1]]


def test_the_report_shows_what_the_commonest_answers_became(command, csv_file):
    typed = "report", csv_file(gold=GOLD, output=SAID), "--extract", "--missing", "drop"
    assert command(*typed, "--format", "json").json["extracted_answers"] == [
        {"answer": "A cat.", "label": "cat", "count": 2},
        {"answer": "DOG!", "label": "dog", "count": 1},
        {"answer": "It is a cat", "label": "cat", "count": 1},
        {"answer": "No idea. " * 5 + "...", "label": None, "count": 1},
    ]
    for form in ("text", "markdown", "csv", "html"):
        assert "It is a cat" in command(*typed, "--format", form).out
