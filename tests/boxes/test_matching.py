"""The matrix and the average precision of boxes, against pycocotools and published figures."""

import numpy as np
import pytest
from boxes.scenes import as_arrays, dataset, random_scene, their_ap, their_counts
from support import data_file

import unconfuse as uc


def cells(result):
    return {
        (one["actual"], one["predicted"]): one["count"]
        for one in result.report().to_dict()["cells"]
        if one["count"]
    }


def one_image(truth, found, **options):
    """Each box is its left edge, its right edge and its label; a detection adds its score."""

    def image(boxes):
        return {
            "boxes": [[one[0], 0, one[1], 1] for one in boxes],
            "labels": [one[2] for one in boxes],
            "scores": [one[-1] for one in boxes],
        }

    return uc.boxes([image(truth)], [image(found)], box_format="xyxy", **options)


def test_the_published_figures_of_a_hundred_coco_images(command):
    found, truth = (data_file(f"boxes/coco100_{name}.json") for name in ("detections", "truth"))
    report = command("report", found, "--truth", truth, "--format", "json").json
    assert report["scores"]["ap"]["value"] == pytest.approx(0.504581, abs=1e-6)
    assert report["scores"]["ap50"]["value"] == pytest.approx(0.696973, abs=1e-6)
    totals = [sum(one[key] for one in report["classes"]) for key in ("tp", "fp", "fn")]
    assert totals == [493, 61, 337]
    assert {one["tn"] for one in report["classes"]} == {None}
    missed, spurious = (
        sum(one["count"] for one in report["cells"] if one[side] is None)
        for side in ("predicted", "actual")
    )
    assert (missed, spurious, report["false_alarms"]["wrong_class"]) == (277, 1, 60)


@pytest.mark.parametrize("seed", range(45))
def test_counts_and_average_precision_equal_those_of_pycocotools(seed):
    truth, found = random_scene(seed)
    iou, threshold = [0.5, 0.75, 0.05, 1, 1 / 3][seed % 5], [0, 0.3, 0.5][seed % 3]
    result = uc.boxes(truth, found, iou, threshold)
    theirs = their_counts(truth, found, iou, threshold)
    grid = result.to_numpy()
    tp = grid.diagonal()
    ours = np.column_stack([tp, grid.sum(1) - tp, grid.sum(0) - tp]).tolist()
    assert dict(zip(result.labels, ours, strict=False)) == {
        name: own[:3] for name, own in theirs.items() if any(own[:3])
    }
    assert result.left_out["ignored"] == sum(own[3] for own in theirs.values())
    expected = their_ap(truth, found)
    arrays = uc.boxes(*as_arrays(truth, found), iou, threshold, box_format="xywh")
    for one in (result, arrays):
        assert {name: one.metric(name) for name in expected} == pytest.approx(expected, abs=1e-12)
    assert np.array_equal(arrays.to_numpy(), grid)


def test_average_precision_ranks_a_hundred_of_a_class_and_the_matrix_counts_all():
    truth, found = random_scene(3, images=2, most=400)
    assert sum(one["category_id"] == 1 for one in found) > 100
    result, expected = uc.boxes(truth, found, threshold=0), their_ap(truth, found)
    assert {name: result.metric(name) for name in expected} == pytest.approx(expected, abs=1e-12)
    assert result.to_numpy()[:, :-1].sum() + result.left_out["ignored"] == len(found)
    assert "ranks only the best 100 boxes" in " ".join(str(result).split())


def test_the_right_class_wins_over_a_surer_and_closer_box_of_another():
    result = one_image([(0, 10, "cat")], [(0, 10, "dog", 0.9), (0, 6, "cat", 0.3)])
    assert cells(result) == {("cat", "cat"): 1, (None, "dog"): 1}
    assert cells(result.at(0.5)) == {("cat", "dog"): 1}


def test_each_false_alarm_is_of_one_kind():
    truth = [(0, 10, "cat"), (20, 30, "cat"), (40, 50, "dog")]
    found = [(0, 10, "cat", 0.9), (1, 10, "cat", 0.8), (2, 10, "cat", 0.8), (40, 50, "cat", 0.7)]
    found += [(20, 24, "cat", 0.5)] * 3 + [(29.5, 39, "cat", 0.5)] * 4
    result = one_image(truth, found)
    kinds = {"wrong_class": 1, "duplicate": 2, "poor_location": 3, "background": 4}
    assert result.report().to_dict()["false_alarms"] == kinds
    assert result.metric("precision[cat]") == 1 / 11


def test_a_perfect_detector_has_no_true_negatives_either():
    truth = [(0, 10, 0), (20, 30, 1)]
    result = one_image(truth, [(*one, 0.9) for one in truth], groups=["day"])
    for part in (result.pooled, result["day"]):
        assert (part.positive, part.to_numpy().shape, part.metric("ap")) == (None, (3, 3), 1)
        assert "true negatives" in part.interval("specificity[1]").reason


def test_images_with_no_truth_or_no_detections_count():
    box = {"category_id": 1, "bbox": [0, 0, 5, 5]}
    truth = dataset([box | {"image_id": 1}], [1, 2, 3])
    result = uc.boxes(truth, [box | {"image_id": 2, "score": 0.9}])
    assert cells(result) == {("cat", None): 1, (None, "cat"): 1}
    assert result.report().to_dict()["boxes"]["images"] == 3
    nothing_found = uc.boxes(truth, [])
    assert (cells(nothing_found), nothing_found.metric("ap")) == ({("cat", None): 1}, 0)
    nothing_there = uc.boxes(dataset([], [2]), [box | {"image_id": 2, "score": 0.9}])
    assert nothing_there.interval("ap50").reason == "there is no true box"


def test_classes_are_mapped_before_boxes_are_matched():
    truth, found = random_scene(4)
    merged = uc.boxes(truth, found, relabel={"emu": "dog"})
    for record in (*truth["annotations"], *found):
        record["category_id"] = min(record["category_id"], 3)
    assert merged == uc.boxes(truth, found)
    assert merged.metric("ap") == pytest.approx(their_ap(truth, found)["ap"])


@pytest.mark.parametrize("option", ["ignore", "background"])
def test_a_class_that_is_set_aside_joins_no_average(option):
    truth, found = random_scene(4)
    each, result = their_ap(truth, found), uc.boxes(truth, found, **{option: "emu"})
    assert result.metric("ap") == pytest.approx((each["ap[cat]"] + each["ap[dog]"]) / 2)
    best = result.choose(maximize="f1")
    assert best.metric("micro.f1") == pytest.approx(
        max(result.at(step / 10).metric("micro.f1") for step in range(11))
    )
