"""Labels that might be one class or two, a class or a missing value."""

import pytest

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
