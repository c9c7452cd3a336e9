"""Made-up scenes of boxes, in each form of input, and what pycocotools makes of them."""

import contextlib
import copy
import io

import numpy as np
from support import need


def random_scene(seed, images=8, most=7):
    """A COCO data set and its detections. On a coarse grid, scores and IoUs often tie."""
    random = np.random.default_rng(seed)
    ids = random.permutation(50)[:images].tolist()

    def records(number):
        return [
            {
                "image_id": ids[random.integers(images - 1)],
                "category_id": int(random.choice([1, 3, 7])),
                "bbox": [*random.integers(3, size=2).tolist(), *random.integers(2, 7, 2).tolist()],
            }
            for _ in range(number)
        ]

    truth = records(random.integers(1, most * images // 2))
    found = records(random.integers(1, most * images))
    if seed % 2:
        for record in (*truth, *found):
            record["bbox"] = (record["bbox"] + random.random(4)).round(1).tolist()
    for at, record in enumerate(truth):
        record |= {"id": at + 1, "area": 1, "iscrowd": int(at and random.random() < 0.15)}
    for record in found:
        record["score"] = int(random.integers(11)) / 10
    return dataset(truth, ids), found


def dataset(annotations, ids):
    return {
        "info": {},
        "images": [{"id": one, "site": "odd" if one % 2 else "even"} for one in ids],
        "categories": [
            {"id": 1, "name": "cat"},
            {"id": 3, "name": "dog"},
            {"id": 7, "name": "emu"},
        ],
        "annotations": annotations,
    }


def as_arrays(truth, found):
    """For each image in the order of their ids, with boxes as xywh and names for labels."""
    names = {one["id"]: one["name"] for one in truth["categories"]}

    def image(records, own, field, key):
        records = [one for one in records if one["image_id"] == own]
        return {
            "boxes": np.array([one["bbox"] for one in records]),
            "labels": np.array([names[one["category_id"]] for one in records]),
            key: np.array([one[field] for one in records]),
        }

    ids = sorted(one["id"] for one in truth["images"])
    return (
        [image(truth["annotations"], one, "iscrowd", "iscrowd") for one in ids],
        [image(found, one, "score", "scores") for one in ids],
    )


def evaluated(truth, found, iou=None, images=None):
    """pycocotools' evaluation, for boxes of any area."""
    dataset = need("pycocotools.coco").COCO
    with contextlib.redirect_stdout(io.StringIO()):
        coco = dataset()
        coco.dataset = copy.deepcopy(truth)
        coco.createIndex()
        judged = need("pycocotools.cocoeval").COCOeval(
            coco, coco.loadRes(copy.deepcopy(found)), "bbox"
        )
        params = judged.params
        params.areaRng, params.maxDets = params.areaRng[:1], [100]
        params.iouThrs = params.iouThrs if iou is None else np.array([iou])
        params.imgIds = images or params.imgIds
        judged.evaluate()
        judged.accumulate()
    return judged


def their_ap(truth, found, images=None):
    """AP50 and AP, over all classes and for each that has objects."""
    precision = evaluated(truth, found, images=images).eval["precision"][..., 0, 0]
    figures = {}
    for name, own in (("ap50", precision[:1]), ("ap", precision)):
        figures[name] = own[own > -1].mean()
        for at, category in enumerate(truth["categories"]):
            if own[0, 0, at] > -1:
                figures[f"{name}[{category['name']}]"] = own[..., at].mean()
    return figures


def their_counts(truth, found, iou, threshold):
    """For each class: TP, FN, FP, and the detections on crowds."""
    names = {one["id"]: one["name"] for one in truth["categories"]}
    counts = {name: np.zeros(4, int) for name in names.values()}
    for one in filter(None, evaluated(truth, found, iou).evalImgs):
        kept = np.array(one["dtScores"]) >= threshold
        matched, ignored = one["dtMatches"][0][kept] > 0, one["dtIgnore"][0][kept]
        tp, objects = (matched & ~ignored).sum(), (one["gtIgnore"] == 0).sum()
        counts[names[one["category_id"]]] += [tp, objects - tp, (~matched).sum(), ignored.sum()]
    return {name: own.tolist() for name, own in counts.items()}
