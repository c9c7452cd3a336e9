"""Object detection: the matrix from arrays, and the whole report's figures from COCO files."""

import contextlib
import io
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import unconfuse as uc
from benchmarks.harness import Job, Peer

IMAGES, DETECTIONS, CLASSES = 5000, 100, 80
Images = list[dict[str, np.ndarray]]


def scenes(images: int = IMAGES) -> tuple[Images, Images]:
    """About seven objects an image, as in COCO. Most detections have a low score, as real ones do.

    A third of the detections lie near an object, and those that lie nearest score highest.
    """
    random = np.random.default_rng(0)
    truth, found = [], []
    for objects in random.poisson(6.3, images) + 1:
        corner = random.uniform(0, 450, (objects + DETECTIONS, 2))
        boxes = np.hstack([corner, corner + random.uniform(20, 200, corner.shape)])
        labels = random.integers(CLASSES, size=len(boxes))
        near, noise = random.integers(objects, size=33), random.uniform(0.01, 0.3, 33)
        sizes = np.tile(boxes[near, 2:] - boxes[near, :2], 2)
        guesses, answers = boxes[objects:], labels[objects:]
        guesses[:33] = boxes[near] + random.uniform(-1, 1, (33, 4)) * noise[:, None] * sizes
        answers[:33] = np.where(random.random(33) < 0.8, labels[near], answers[:33])
        scores = random.beta(1, 12, DETECTIONS)
        scores[:33] = random.random(33) ** (noise * 20)
        truth.append({"boxes": boxes[:objects].round(2), "labels": labels[:objects]})
        found.append({"boxes": guesses.round(2), "labels": answers, "scores": scores.round(5)})
    return truth, found


def write_coco(truth: Images, found: Images, folder: Path) -> tuple[str, str]:
    def records(images: Images) -> Iterator[dict[str, Any]]:
        for image, one in enumerate(images):
            xywh = np.hstack([one["boxes"][:, :2], one["boxes"][:, 2:] - one["boxes"][:, :2]])
            for at, box in enumerate(xywh.round(2).tolist()):
                record = {"image_id": image, "category_id": int(one["labels"][at]), "bbox": box}
                if "scores" in one:
                    yield record | {"score": float(one["scores"][at])}
                else:
                    yield record | {"area": box[2] * box[3], "iscrowd": 0}

    instances = {
        "info": {},
        "images": [{"id": at, "width": 700, "height": 700} for at in range(len(truth))],
        "categories": [{"id": at, "name": f"class {at}"} for at in range(CLASSES)],
        "annotations": [one | {"id": at + 1} for at, one in enumerate(records(truth))],
    }
    (folder / "instances.json").write_text(json.dumps(instances))
    (folder / "detections.json").write_text(json.dumps(list(records(found))))
    return str(folder / "instances.json"), str(folder / "detections.json")


def array_job(truth: Images, found: Images) -> Job:
    import supervision as sv

    targets = [np.column_stack([one["boxes"], one["labels"]]) for one in truth]
    guesses = [np.column_stack([one["boxes"], one["labels"], one["scores"]]) for one in found]
    names = list(map(str, range(CLASSES)))

    def agrees(ours: np.ndarray, theirs: np.ndarray) -> bool:
        # supervision pairs by IoU and not by score, so a few cells differ, but no class's totals.
        return all(np.array_equal(ours.sum(side)[:-1], theirs.sum(side)[:-1]) for side in (0, 1))

    def theirs() -> np.ndarray:
        return sv.ConfusionMatrix.from_tensors(guesses, targets, names, 0.25, 0.5).matrix

    return Job(
        "Boxes: the matrix of 500,000 detections, from arrays",
        lambda: uc.boxes(truth, found, box_format="xyxy").to_numpy(),
        [Peer("supervision", theirs, 10, agrees)],
    )


def file_job(name: str, files: tuple[str, str], peer: str, target: float) -> Job:
    import hotcoco
    from pycocotools import coco, cocoeval

    truth, found = files
    dataset, evaluation = {
        "hotcoco": (hotcoco.COCO, hotcoco.COCOeval),
        "pycocotools": (coco.COCO, cocoeval.COCOeval),
    }[peer]

    def ours() -> list[float]:
        result = uc.boxes(truth, found)
        return [result.metric("ap"), result.metric("ap50")]

    def theirs() -> Any:
        with contextlib.redirect_stdout(io.StringIO()):
            instances = dataset(truth)
            judged = evaluation(instances, instances.loadRes(found), "bbox")
            judged.evaluate()
            judged.accumulate()
            judged.summarize()
        return judged.stats[:2]

    return Job(
        f"Boxes: the matrix and AP from COCO files, {name}", ours, [Peer(peer, theirs, target)]
    )


def jobs() -> Iterator[Job]:
    truth, found = scenes()
    yield array_job(truth, found)
    with tempfile.TemporaryDirectory() as folder:
        files = write_coco(truth, found, Path(folder))
        yield file_job("500,000 detections", files, "hotcoco", 1)
        files = write_coco(truth[: IMAGES // 5], found[: IMAGES // 5], Path(folder))
        yield file_job(
            "100,000 detections (all take pycocotools minutes)", files, "pycocotools", 50
        )
