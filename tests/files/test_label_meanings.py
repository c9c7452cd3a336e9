"""Labels that might be one class or two, a class or a missing value."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unconfuse as uc

TWO_SPELLINGS = "actual,predicted\ncat,cat\nCat,cat\ncat,cat\ndog,dog\n"


def test_two_spellings_of_an_actual_class_need_a_decision(write, judge, refusal):
    name = write(TWO_SPELLINGS)
    assert "look alike" in refusal(name)
    assert judge(name, "--merge-lookalikes").cells == {("cat", "cat"): 3, ("dog", "dog"): 1}
    assert judge(name, "--exact-labels").value("accuracy") == 3 / 4


def test_exact_labels_keeps_equal_numbers_apart(write, judge):
    name = write("actual,predicted\n1.1,1.1\n1.10,1.1\n1.10,1.10\n2,2\n")
    report = judge(name, "--exact-labels")
    assert (report["labels"], report.value("accuracy")) == (["1.1", "1.10", "2"], 3 / 4)


def test_na_is_a_class_once_it_is_listed(write, judge, refusal):
    name = write("actual,predicted\nEU,EU\nNA,NA\nNA,EU\n")
    assert "may be a class or a missing value" in refusal(name)
    cells = {("EU", "EU"): 1, ("NA", "NA"): 1, ("NA", "EU"): 1}
    assert judge(name, "--labels", "EU,NA").cells == cells


def test_none_is_a_class_among_words(write, judge):
    report = judge(write("actual,predicted\nnone,none\nmild,none\nmild,mild\n"))
    assert report.cells == {("none", "none"): 1, ("mild", "none"): 1, ("mild", "mild"): 1}


@pytest.mark.parametrize("header", ["actual,predicted", "predicted,actual"])
def test_either_column_may_be_the_one_counted_from_zero(write, refusal, header):
    assert "different codings" in refusal(write(f"{header}\n" + "0,1\n1,2\n2,3\n" * 20))


def test_no_class_falls_between_the_two_named_sides(write, refusal):
    name = write("actual,predicted\nill,ill\nwell,well\nunsure,well\n")
    told = refusal(name, "--positive", "ill", "--negative", "well")
    assert "'unsure' would be neither positive nor negative" in told


@pytest.mark.parametrize(
    ("actual", "predicted", "options", "accuracy"),
    [
        (["cat", "dog", "emu"], ["Cat", " dog ", "emu."], {}, 1),
        (["caf\xe9", "tea"], ["cafe\u0301", "tea"], {}, 1),
        (["cat", "", "dog"], ["cat", "dog", "dog"], {}, 1),
        (["cat", "Cat", "dog"], ["cat", "cat", "dog"], {}, "look alike"),
        (["cat", "Cat", "dog"], ["cat", "cat", "dog"], {"merge_lookalikes": True}, 1),
        (["cat", "Cat", "dog"], ["cat", "cat", "dog"], {"exact_labels": True}, 2 / 3),
        (["cat", "Cat", "dog"], ["cat", "cat", "dog"], {"labels": ["cat", "Cat", "dog"]}, 2 / 3),
        (["EU", "NA", "AS"], ["EU", "EU", "AS"], {}, "may be a class"),
        (["EU", "NA", "AS"], ["EU", "EU", "AS"], {"na": "NA"}, 1),
        (["EU", "NA", "AS"], ["EU", "EU", "AS"], {"no_na": True}, 2 / 3),
        (["0", "1", "NA"], ["0", "1", "1"], {}, 1),
        ([0, 1, -9], [0, 1, 1], {"na": -9}, 1),
        (["cat", "dog", "dog"], ["CAT", "Dog", "cat"], {"positive": "Dog"}, 2 / 3),
    ],
)
def test_files_frames_and_arrays_are_cleaned_alike(csv_file, actual, predicted, options, accuracy):
    columns = {"actual": actual, "predicted": predicted}
    sources = [csv_file(**columns), pd.DataFrame(columns), pl.DataFrame(columns)]
    sources += [pl.LazyFrame(columns), {name: np.array(one) for name, one in columns.items()}]
    for data in sources:
        if isinstance(accuracy, str):
            with pytest.raises(uc.InputError, match=accuracy):
                uc.confusion_matrix("actual", "predicted", data=data, **options)
        else:
            matrix = uc.confusion_matrix("actual", "predicted", data=data, **options)
            assert matrix.accuracy() == accuracy


def test_exact_labels_takes_strings_from_python_as_they_are():
    tokens = [" the", "the", " ", ""]
    groups = uc.by_group(tokens, tokens, list("aabb"), exact_labels=True)
    assert sorted(groups["a"].labels) == sorted(tokens)


def test_the_parts_of_a_result_keep_its_classes():
    rows = ["NA", "na", "EU"], ["NA", "NA", "EU"]
    groups = uc.by_group(*rows, list("aab"), labels=["NA", "na", "EU"])
    assert (groups["a"].labels, groups["a"].accuracy()) == (["NA", "na", "EU"], 0.5)


def test_a_group_is_one_however_its_number_is_written(write):
    files = [
        write(f"actual,predicted,site\n1,1,{one}\n0,0,{two}\n", f"{one}.csv")
        for one, two in (("1", "2"), ("1.0", "2.0"))
    ]
    assert {site: one.n for site, one in uc.read(files, groups="site").items()} == {1: 2, 2: 2}
    versions = write("actual,predicted,version\n1,1,1.1\n0,0,1.10\n")
    assert list(uc.read(versions, groups="version")) == ["1.1", "1.10"]


def test_alerts_go_with_the_names_of_attacks(write, judge):
    name = write(" Label,alert\nBENIGN,0\nBENIGN,1\nDDoS,1\nPortScan,0\nBot,1\n")
    report = judge(name, "--predicted", "alert", "--negative", "BENIGN")
    assert report.value("accuracy") == 3 / 5
    assert report.says("PortScan")
