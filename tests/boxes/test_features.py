"""Boxes get what any rows get: sums, saving, groups, comparisons, gates and files of errors."""

import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from boxes.scenes import as_arrays, dataset, random_scene, their_ap

import unconfuse as uc

TRUTH, FOUND = random_scene(4, images=12)
MOVED = [one | {"bbox": np.add(one["bbox"], [1, 0, 0, 0]).tolist()} for one in FOUND]
FILES = ("old.json", "--truth", "truth.json")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in {"truth": TRUTH, "old": FOUND, "new": MOVED}.items():
        Path(f"{name}.json").write_text(json.dumps(content))


def test_batches_add_up_to_the_whole_with_each_image_a_cluster():
    truth, found = as_arrays(TRUTH, FOUND)
    whole = uc.boxes(truth, found, box_format="xywh")
    total = sum(
        uc.boxes(truth[at : at + 4], found[at : at + 4], box_format="xywh") for at in (0, 4, 8)
    )
    assert total == whole
    assert total.interval("micro.recall") == whole.interval("micro.recall")
    assert total.metric("ap") == pytest.approx(their_ap(TRUTH, FOUND)["ap"])
    assert total.at(0.6) == whole.at(0.6)
    with pytest.raises(uc.InputError, match=r"differ in iou \(0.5 against 0.75\)"):
        whole + uc.boxes(truth, found, 0.75, box_format="xywh")


def test_results_that_share_image_ids_keep_their_boxes_apart():
    old, new = uc.boxes(TRUTH, FOUND), uc.boxes(TRUTH, MOVED)
    assert np.array_equal((old + new).at(0.25).to_numpy(), old.to_numpy() + new.to_numpy())


def test_a_saved_result_keeps_its_boxes(command):
    assert command("report", *FILES, "--iou", 0.4, "--save", "run.json").status == 0
    result = uc.load("run.json")
    assert result == uc.boxes(TRUTH, FOUND, 0.4) == pickle.loads(pickle.dumps(result))
    assert result.metric("ap") == pytest.approx(their_ap(TRUTH, FOUND)["ap"])
    assert uc.read("run.json", threshold=0.6) == uc.boxes(TRUTH, FOUND, 0.4, 0.6)
    chosen = command("threshold", "run.json", "--maximize", "f1", "--format", "json").json
    assert chosen["threshold"] == result.choose(maximize="f1").threshold


def test_the_saved_sample_opens():
    """Of two cats the surer box finds one; the other box, under the threshold, finds nothing."""
    result = uc.load(Path(__file__).parents[1] / "saved" / "boxes" / "matrix.json")
    assert result.to_numpy().tolist() == [[1, 1], [0, 0]]
    assert result.at(0.1).to_numpy().tolist() == [[1, 1], [1, 0]]
    assert result.metric("ap50") == pytest.approx(51 / 101)


def test_each_range_of_a_quantity_has_its_own_average_precision():
    truth = [{"boxes": [[0, 0, 9, 9]], "labels": ["cat"]}] * 40
    found = [
        {"boxes": [[0, 0, 9, 9 - 8 * (at < 20)]], "labels": ["cat"], "scores": [0.9]}
        for at in range(40)
    ]
    groups = uc.boxes(truth, found, box_format="xyxy", groups=[at / 4 for at in range(40)])
    rates = [rate.value for rate in groups.rates("ap50").values()]
    assert len(rates) < 20
    assert (rates[0], rates[-1]) == (0, 1)
    assert [part.metric("ap50") for part in groups.values()] == rates


def test_groups_are_fields_of_the_images(command):
    groups = uc.boxes(TRUTH, FOUND, groups="site")
    report = command("report", *FILES, "--by", "site", "--format", "json").json
    assert len(report["groups"]) == 2
    for site, rate in groups.rates("ap").items():
        ids = [one["id"] for one in TRUTH["images"] if one["site"] == site]
        expected = pytest.approx(their_ap(TRUTH, FOUND, ids)["ap"])
        assert (rate.value, groups[site].metric("ap")) == (expected, expected)
    assert groups.pooled.metric("ap") == pytest.approx(their_ap(TRUTH, FOUND)["ap"])


def test_images_may_share_a_cluster():
    assert " in 2 clusters" in str(uc.boxes(TRUTH, FOUND, clusters="site"))


def test_two_detectors_are_each_judged_as_if_alone(command):
    both = uc.boxes(TRUTH, {"old": FOUND, "new": MOVED})
    alone = {"old": uc.boxes(TRUTH, FOUND), "new": uc.boxes(TRUTH, MOVED)}
    for name in ("micro.f1", "macro.precision", "ap50", "ap"):
        expected = {model: one.metric(name) for model, one in alone.items()}
        assert both.metric(name) == pytest.approx(expected)
        assert both.metric(f"diff.{name}") == pytest.approx(expected["new"] - expected["old"])
    for model, one in both.models.items():
        assert np.array_equal(one.to_numpy(), alone[model].to_numpy())
        ours, theirs = (own.report().to_dict() for own in (one, alone[model]))
        assert ours["false_alarms"] == theirs["false_alarms"]
    assert command("compare", "old.json", "new.json", *FILES[1:], "--save", "both.json").status == 0
    assert uc.load("both.json") == both
    assert uc.read("both.json", predicted="new") == alone["new"]


def test_a_difference_in_ap_has_the_jackknifes_interval_over_images():
    truth, found = random_scene(1, images=30, most=12)
    moved = [one | {"score": 1 - one["score"]} for one in found]
    ids = sorted(one["id"] for one in truth["images"])
    changes = []
    for part in range(20):
        rest = [one for one in ids if one not in ids[part::20]]
        changes.append(their_ap(truth, moved, rest)["ap"] - their_ap(truth, found, rest)["ap"])
    change = uc.boxes(truth, {"old": found, "new": moved}).difference("ap")
    # Student's t with 19 degrees of freedom, from its table.
    assert change.high - change.value == pytest.approx(2.093 * np.sqrt(19 * np.var(changes)), 1e-4)
    few = uc.boxes(TRUTH, {"old": FOUND, "new": MOVED}).difference("ap")
    assert "fewer than 20 images" in few.reason


def test_average_precision_is_in_flat_figures_and_in_the_table_of_classes():
    result, expected = uc.boxes(TRUTH, FOUND), their_ap(TRUTH, FOUND)
    assert result.to_flat()["ap50"] == pytest.approx(expected["ap50"])
    assert result.class_table().loc["dog", "coco_ap"] == pytest.approx(expected["ap[dog]"])


def test_detectors_of_different_images_are_compared_unpaired():
    scenes = {"a": (TRUTH, FOUND), "b": random_scene(5)}
    both = uc.compare({name: uc.boxes(*scene, groups="site") for name, scene in scenes.items()})
    expected = {name: their_ap(*scene)["ap"] for name, scene in scenes.items()}
    assert both.metric("ap") == pytest.approx(expected)
    assert both.report().to_dict()["pairs"][0]["differences"]["coco_ap"]["value"] == pytest.approx(
        expected["b"] - expected["a"]
    )
    assert "AP50" in str(both)


def test_gates(command):
    ap50 = their_ap(TRUTH, FOUND)["ap50"]
    for margin, status in ((-0.01, 0), (0.01, 1)):
        assert command("report", *FILES, "--require", f"ap50>={ap50 + margin}").status == status
    with pytest.raises(uc.InputError, match="needs a detector's boxes"):
        uc.confusion_matrix([0, 1], [0, 1]).metric("ap50")


@pytest.mark.parametrize("ending", ["html", "md", "tex", "csv", "png"])
def test_every_format(command, ending):
    assert command("report", *FILES, "-o", f"report.{ending}").status == 0
    assert ending == "png" or "ap50" in Path(f"report.{ending}").read_text().lower()


def test_a_threshold_is_the_best_of_all_for_its_goal(command):
    result = uc.boxes(TRUTH, FOUND)
    every = [result.at(score) for score in sorted({one["score"] for one in FOUND}, reverse=True)]
    recall, precision, f1 = np.array(
        [[one.metric(f"micro.{name}") for one in every] for name in ("recall", "precision", "f1")]
    )
    alarms = np.array([one.to_numpy()[:, :-1].sum() - one.to_numpy().trace() for one in every])
    for goal, best in (
        ({"maximize": "micro.f1"}, f1.argmax()),
        ({"min_recall": recall[4]}, (recall >= recall[4]).argmax()),
        ({"min_precision": precision[4]}, (recall * (precision >= precision[4])).argmax()),
        ({"max_false_alarms": alarms[4]}, (recall * (alarms <= alarms[4])).argmax()),
    ):
        assert result.choose(**goal).threshold == every[best].threshold
    with pytest.raises(uc.GoalNotMet, match="No threshold gives a recall of at least 1"):
        result.choose(min_recall=1)
    limited = command("threshold", *FILES, "--max-false-alarms", alarms[4], "--format", "json")
    assert limited.json["threshold"] == result.choose(max_false_alarms=alarms[4]).threshold
    assert command("threshold", *FILES, "--min-recall", 1).status == 1
    assert command("threshold", *FILES, "--maximize", "f1", "--save", "choice.json").status == 0
    assert uc.load("choice.json") == result.choose(maximize="f1")
    for flags in (["--max-fpr", 0.1], ["--maximize", "mcc"], ["--maximize", "specificity"], []):
        assert command("threshold", *FILES, *flags).status == 2


def test_the_file_of_errors_says_where_to_look():
    box = {"image_id": 5, "category_id": 1}
    truth = dataset([box | {"bbox": [left, 0, 10, 10]} for left in (0, 20, 40)], [9, 5])
    found = [box | {"bbox": [left, 0, 10, 8], "score": 0.9} for left in (0, 20, 70)]
    found[1] |= {"category_id": 3, "score": 0.5}
    uc.boxes(truth, found, errors="errors.csv", errors_by="confidence")
    with open("errors.csv", newline="") as file:
        rows = {row["error"]: row for row in csv.DictReader(file)}
    assert list(rows) == ["background", "wrong class", "missed"]
    shown = ("image", "counted_as_actual", "counted_as_predicted", "true_left", "left", "iou")
    assert {error: [row[key] for key in shown] for error, row in rows.items()} == {
        "wrong class": ["5", "cat", "dog", "20.0", "20.0", "0.8"],
        "missed": ["5", "cat", "missed", "40.0", "", ""],
        "background": ["5", "spurious", "cat", "", "70.0", ""],
    }


def test_a_saved_detector_is_compared_with_new_detections_and_both_thresholds_are_named(command):
    assert command("report", *FILES, "--threshold", 0.6, "--save", "saved.json").status == 0
    files = "saved.json", "new.json", "--truth", "truth.json"
    change = command("compare", *files, "--format", "json").json["pairs"][0]["differences"]
    expected = their_ap(TRUTH, MOVED)["ap"] - their_ap(TRUTH, FOUND)["ap"]
    assert change["coco_ap"]["value"] == pytest.approx(expected)
    assert "0.6 for saved and 0.25 for new" in " ".join(command("compare", *files).out.split())
    assert "is a saved result" in command("report", *files).err


@pytest.mark.parametrize("ids", [("a1", "B1"), ("B1", "a1"), (10, 9), (2**63 + 1, 5), (1.5, 1)])
def test_tied_scores_go_by_the_ids_of_the_images(ids):
    box = {"category_id": 1, "bbox": [0, 0, 10, 10]}
    truth = dataset([box | {"id": 1, "image_id": ids[0], "area": 100, "iscrowd": 0}], [])
    truth["images"] = [{"id": one} for one in ids]
    Path("truth.json").write_text(json.dumps(truth))
    Path("old.json").write_text(json.dumps([box | {"image_id": one, "score": 0.5} for one in ids]))
    # The one right box is ranked first, for a precision of 1, or second, for one of a half.
    assert uc.boxes("truth.json", "old.json").metric("ap50") == (1 if ids[0] < ids[1] else 0.5)
