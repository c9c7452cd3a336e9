"""COCO's JSON, YOLO's folders and arrays give one result, or an error that names the fault."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from boxes.scenes import as_arrays, dataset, random_scene
from support import need

import unconfuse as uc

BOX = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 5, 5]}
FOUND = BOX | {"score": 0.9}
IMAGE = {"boxes": [[0, 0, 5, 5]], "labels": [1], "scores": [0.9]}


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def same(ours, theirs):
    return np.array_equal(ours.to_numpy(), theirs.to_numpy()) and (
        ours.metric("ap") == pytest.approx(theirs.metric("ap"))
    )


@pytest.mark.parametrize(
    "packed",
    [
        lambda text: text.encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_coco_files_as_people_save_them(packed):
    truth, found = random_scene(1)
    write({"t.json": packed(json.dumps(truth, indent=1)), "d.json": packed(json.dumps(found))})
    assert uc.read("d.json", truth="t.json") == uc.boxes(truth, found)


def test_detections_in_several_files_or_in_a_data_set_or_with_text_ids():
    truth, found = random_scene(1)
    expected = uc.boxes(truth, found)
    for record in (*truth["annotations"], *found):
        record["image_id"] = f"{record['image_id']:03}"
    for image in truth["images"]:
        image["id"] = f"{image['id']:03}"
    found.sort(key=lambda one: one["image_id"])
    cut = [one["image_id"] for one in found].index(found[-1]["image_id"])
    write({"t.json": truth, "a.json": found[:cut], "b.json": found[cut:]})
    write({"whole.json": truth | {"annotations": found}})
    assert same(uc.read(["a.json", "b.json"], truth="t.json"), expected)
    assert same(uc.read("whole.json", truth="t.json"), expected)
    with pytest.raises(uc.InputError, match="same images"):
        uc.read(["a.json", "whole.json"], truth="t.json")


def test_every_box_format_and_tensors():
    torch = need("torch")
    truth, found = as_arrays(*random_scene(2))
    expected = uc.boxes(truth, found, box_format="xywh")
    mixes = {"xyxy": [[1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 0, 1]]}
    mixes["cxcywh"] = [[1, 0, 0, 0], [0, 1, 0, 0], [0.5, 0, 1, 0], [0, 0.5, 0, 1]]

    def turned(image, mix):
        image = image | {"boxes": image["boxes"].reshape(-1, 4) @ np.array(mix, float)}
        return image | {
            "labels": np.searchsorted(["cat", "dog", "emu"], image["labels"].astype(str))
        }

    for box_format, mix in mixes.items():
        sides = [[turned(image, mix) for image in side] for side in (truth, found)]
        tensors = [
            [{key: torch.tensor(own) for key, own in image.items()} for image in side]
            for side in sides
        ]
        tensors[1][0]["boxes"] = tensors[1][0]["boxes"].float().requires_grad_()
        assert same(uc.boxes(*tensors, box_format=box_format), expected)
        alone = sides[0][0]["boxes"].copy()
        uc.boxes(sides[0][:1], sides[1][:1], box_format=box_format)
        assert np.array_equal(sides[0][0]["boxes"], alone)


def test_yolo_folders(command):
    truth, found = random_scene(2)
    truth["annotations"] = [one for one in truth["annotations"] if not one["iscrowd"]]
    files = {"labels/classes.txt": "cat\ndog\nemu\n", "labels/empty.txt": ""}
    for folder, records in (("labels", truth["annotations"]), ("found", found)):
        for one in records:
            x, y, w, h = one["bbox"]
            numbers = [[1, 3, 7].index(one["category_id"]), (x + w / 2) / 16, (y + h / 2) / 32]
            line = " ".join(map(str, [*numbers, w / 16, h / 32, one.get("score", "")]))
            name = f"{folder}/{one['image_id']:03}.txt"
            files[name] = files.get(name, "") + line + "\r\n\r\n"
    write(files)
    result, expected = uc.boxes("labels", "found"), uc.boxes(truth, found)
    assert same(result, expected)
    assert result.metric("recall[dog]") == expected.metric("recall[dog]")
    assert command("report", "found", "--truth", "labels", "--format", "json").json["n"] == result.n
    for flag in ("--errors", "-o", "--save"):
        run = command("report", "found", "--truth", "labels", flag, "labels/classes.txt")
        assert (run.status, "is an input" in run.prose) == (2, True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"image_id": 9}, "unknown image_id: 9. It is detection 2 of d"),
        ({"image_id": "1"}, "unknown image_id: '1'"),
        ({"image_id": [1]}, "is a list or an object"),
        ({"image_id": None}, "no image_id"),
        ({"category_id": 0}, "unknown category_id: 0.* 1, 3 and 7"),
        ({"category_id": 1.4}, "unknown category_id: 1.4"),
        ({"bbox": [0, 0, -1, 5]}, "negative width or height. It is detection 2"),
        ({"bbox": [0, 0, float("nan"), 5]}, "not finite. It is detection 2"),
        ({"bbox": [0, 0, 5]}, "not finite. It is detection 2"),
        ({"bbox": None}, "not finite. It is detection 2"),
        ({"score": None}, "a score that is missing"),
        ({"score": "high"}, "a score that is missing"),
    ],
)
def test_faulty_detections(change, words):
    truth, found = dataset([BOX], [1]), [FOUND, FOUND | change]
    write({"d.json": found})
    for given in (found, "d.json"):
        with pytest.raises(uc.InputError, match=words):
            uc.boxes(truth, given)


@pytest.mark.parametrize(
    ("truth", "found", "flags", "words"),
    [
        ([FOUND], dataset([BOX], [1]), [], "changed places"),
        (dataset([BOX], [1, 1]), [FOUND], [], "the id 1 occurs twice"),
        (dataset([BOX], [2]), [], [], "It is annotation 1 of t.json"),
        (dataset([BOX | {"iscrowd": "0"}], [1]), [], [], "neither 0 nor 1"),
        (dataset([BOX], [1]), json.dumps([FOUND])[:-9], [], "d.json is not JSON"),
        (dataset([BOX], [1]), [[1, 2]], [], "not a list of objects"),
        (dataset([], [1]), [], [], "There is no true box"),
        (
            dataset([BOX], [1]),
            {"categories": [{"id": 1, "name": "dog"}], "annotations": [FOUND]},
            [],
            "the id 1 is 'dog' in d.json and 'cat' in t.json",
        ),
        (dataset([BOX], [1]), [FOUND], ["--iou", "50"], "For an overlap of 50% pass 0.5"),
        (dataset([BOX], [1]), [FOUND], ["--by", "town"], "They have 'id' and 'site'"),
        (dataset([BOX], [1]), [FOUND], ["--weight", "site"], "--weight does not apply to boxes"),
        (dataset([BOX], [1]), [FOUND], ["--metrics", "auc"], "not a figure of boxes"),
    ],
)
def test_faulty_files_and_flags(command, truth, found, flags, words):
    write({"t.json": truth, "d.json": found})
    run = command("report", "d.json", "--truth", "t.json", *flags)
    assert (run.status, words in run.prose) == (2, True), run.prose


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"d/a.txt": "\n0 .5 .5 .2 .2"}, "Line 2 of d.a.txt is not a box.*save_conf=True"),
        ({"d/a.txt": "0 .5 .5 .2 .2 .9\n0 .5 x .2 .2 .9"}, "Line 2 of d.a.txt is not a box"),
        ({"t/a.txt": "0 .1 .1 .5 .1 .5 .5 .1 .5"}, "Polygons"),
        ({"d/a.txt": "0 50 50 20 20 .9"}, "not in pixels"),
        ({"d/a.txt": "0 .5 .5 -.2 .2 .9"}, "negative width"),
        ({"d/a.txt": "1 .5 .5 .2 .2 .9", "t/classes.txt": "cat"}, "classes.txt does not list"),
        ({"d/b.txt": "0 .5 .5 .2 .2 .9"}, "No file in d has the name of one in t"),
    ],
)
def test_faulty_folders(files, words):
    write({"t/a.txt": "0 .5 .5 .2 .2", "d/readme.md": ""} | files)
    with pytest.raises(uc.InputError, match=words):
        uc.boxes("t", "d")


@pytest.mark.parametrize(
    ("found", "words"),
    [
        ([], "truth has 1 image, and detections has 0"),
        ([IMAGE | {"boxes": [[6, 0, 5, 5]]}], r"negative.* box 0 of detections\[0\].*xyxy"),
        ([IMAGE | {"boxes": [0, 0, 5, 5]}], r"has the shape \(4,\)"),
        ([IMAGE | {"labels": [1, 2]}], "has 1 box, and its 'labels'"),
        ([IMAGE | {"labels": [0.9]}], "fractional label"),
        ([IMAGE | {"labels": ["1"]}], "mix numbers and text"),
        ([IMAGE | {"scores": [np.nan]}], "a score that is missing"),
        ([{"boxes": [], "labels": []}], "has no 'scores'"),
        (IMAGE, "not a list"),
    ],
)
def test_faulty_arrays(found, words):
    with pytest.raises(uc.InputError, match=words):
        uc.boxes([IMAGE], found, box_format="xyxy")


def test_detections_alone_are_not_taken_for_a_table_of_scores(command):
    write({"d.json": [FOUND, FOUND | {"category_id": 0, "score": 0.3}]})
    run = command("report", "d.json")
    assert (run.status, "with --truth" in run.prose) == (2, True)


def test_the_box_format_is_never_guessed():
    with pytest.raises(uc.InputError, match="box_format='xyxy'"):
        uc.boxes([IMAGE], [IMAGE])
    with pytest.raises(uc.InputError, match="COCO's boxes are left, top, width and height"):
        uc.boxes(dataset([BOX], [1]), [FOUND], box_format="xyxy")


def test_a_yolo_file_that_was_read_is_never_written_over():
    write({"labels/a.txt": "0 0.5 0.5 0.2 0.2", "found/a.txt": "0 0.5 0.5 0.2 0.2 0.9"})
    with pytest.raises(uc.InputError, match="is an input"):
        uc.boxes("labels", "found").report().save("labels/a.txt")
    assert Path("labels/a.txt").read_text() == "0 0.5 0.5 0.2 0.2"


def test_the_command_lists_the_surest_false_alarms_first(command):
    alarms = [FOUND | {"bbox": [9 * at, 9, 5, 5], "score": at / 10} for at in (4, 8, 6)]
    write({"truth.json": dataset([BOX], [1]), "found.json": [FOUND, *alarms]})
    flags = ("--truth", "truth.json", "--errors", "wrong.json", "--errors-by", "confidence")
    assert command("report", "found.json", *flags).status == 0
    rows = json.loads(Path("wrong.json").read_text())
    assert [row["score"] for row in rows] == [0.8, 0.6, 0.4]
