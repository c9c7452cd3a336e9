"""Saved results under new flags, and beside the files of rows."""

import codecs
import gzip

import pytest

import unconfuse as uc

COLUMNS = {"actual": [0, 0, 1, 1], "pred": [0, 1, 1, 0], "prob": [0.1, 0.6, 0.8, 0.4]}


def test_an_inferred_positive_class_is_not_turned_round():
    ones = uc.sweep([0, 1], [0.1, 0.9])
    assert (ones + uc.sweep([0, 1], [0.2, 0.8], negative=0)).roc_auc() == 1
    with pytest.raises(uc.InputError, match="the score of 1, and another of 0"):
        ones + uc.sweep([0, 1], [0.9, 0.1], positive=0)


def test_a_new_ignore_adds_to_the_saved_one(command, tmp_path):
    uc.confusion_matrix([0, 1, 2, -100], [0, 1, 2, 1], ignore=-100).save(tmp_path / "run.json")
    report = command("report", tmp_path / "run.json", "--ignore", 0, "--format", "json").json
    assert (report["n"], report["left_out"]["ignored"]) == (2, 2)


@pytest.mark.parametrize(("positive", "is_projected"), [(1, True), (0, False)])
def test_a_prevalence_stays_with_its_class(positive, is_projected, command, tmp_path):
    matrix = uc.ConfusionMatrix.from_counts(tp=95, fn=5, fp=10, tn=990)
    matrix.at_prevalence(0.01).save(tmp_path / "run.json")
    run = command("report", tmp_path / "run.json", "--positive", positive, "--format", "json")
    assert ("projection" in run.json) == is_projected


def test_a_result_in_the_folder_of_its_rows_stops(command, csv_file, tmp_path):
    csv_file(**COLUMNS)
    assert command("report", tmp_path, "--save", tmp_path / "run.json").status == 0
    assert "count its rows twice" in command("report", tmp_path).prose


def test_that_folder_may_be_named_by_a_relative_path(command, csv_file, tmp_path, monkeypatch):
    csv_file(**COLUMNS)
    monkeypatch.chdir(tmp_path.parent)
    assert command("report", tmp_path.name, "--save", tmp_path / "run.json").status == 0
    assert "count its rows twice" in command("report", tmp_path.name).prose


def test_a_saved_score_is_cut_beside_a_file(command, csv_file, tmp_path):
    command("report", csv_file("a.csv", **COLUMNS), "--save", tmp_path / "a.json")
    files = tmp_path / "a.json", csv_file("b.csv", **COLUMNS)
    report = command("report", *files, "--threshold", 0.7, "--format", "json").json
    assert (report["n"], report["overall"]["accuracy"]["value"]) == (8, 0.75)
    chosen = command("threshold", *files, "--min-recall", 0.5, "--format", "json").json
    assert chosen["threshold"] == 0.8


def test_a_byte_order_mark_and_packing(command, tmp_path):
    file = tmp_path / "run.json"
    uc.confusion_matrix([0, 1], [0, 0]).save(file)
    (tmp_path / "run.json.gz").write_bytes(gzip.compress(file.read_bytes()))
    assert "is a saved result" in command("report", tmp_path / "run.json.gz").prose
    file.write_bytes(codecs.BOM_UTF8 + file.read_bytes())
    assert command("report", file, "--format", "json").json["n"] == 2
