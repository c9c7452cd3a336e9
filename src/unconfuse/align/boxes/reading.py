"""From the truth and each detector's boxes, in any of their forms, to a tally."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from unconfuse.align.boxes import arrays, coco, yolo
from unconfuse.align.boxes.checks import FORMATS
from unconfuse.align.boxes.rows import tally_of
from unconfuse.errors import InputError, either, joined, listed, option, quoted
from unconfuse.files.options import ReadOptions
from unconfuse.options import BOXES
from unconfuse.output import PathLike
from unconfuse.tally.boxes import Boxes, BoxSet
from unconfuse.tally.declared import Declared
from unconfuse.tally.spelling import kept_as_they_are
from unconfuse.tally.tally import (
    CLUSTER,
    PREDICTED,
    Origin,
    Source,
    Tally,
    group_key,
    model_key,
    name_of,
)
from unconfuse.tally.view import View

if TYPE_CHECKING:
    from unconfuse.files.formats.source import RawFile

_PATH = (str, os.PathLike)
#: By the key of its predictions, each detector's files or what it holds in memory.
Detectors = Mapping[str, Sequence[Any]]


class BoxReading(NamedTuple):
    """Boxes that have been aligned."""

    tally: Tally
    wanted: ReadOptions

    def locate(self, error: InputError) -> InputError:
        """The error as it is: a class is at fault, and no one box."""
        return error

    def write_errors(self, view: View, path: PathLike) -> None:
        """Writes each missed object and each false alarm, with its image and its boxes."""
        from unconfuse.align.boxes.mistakes import write_boxes

        write_boxes(self.tally, view, path, self.wanted)


@contextmanager
def _opened(path: PathLike, wanted: ReadOptions) -> Iterator["RawFile"]:
    from unconfuse.files.database import Engine
    from unconfuse.files.formats.opening import unpacked

    with Engine() as engine:
        yield unpacked(engine, os.path.expanduser(path), wanted)


def holds_boxes(path: str, wanted: ReadOptions) -> bool:
    """Whether a path is plainly a COCO data set or a folder of YOLO's files."""
    with suppress(InputError):
        if os.path.isdir(path):
            return yolo.is_yolo(path, wanted.encoding)
        with _opened(path, wanted) as file:
            return coco.is_dataset(file.text_head)
    return False


def named_detectors(files: Sequence[str], wanted: ReadOptions) -> Detectors:
    """To compare, each file is a detector, named by the part of its path that tells it apart."""
    if wanted.purpose != "compare":
        return {PREDICTED: files}
    if len(files) < 2:
        raise InputError("There is only one detector here.", "Use `unconfuse report`.")
    from unconfuse.align.join.models import model_names

    names = model_names(files)
    if len(set(names)) < len(files):
        raise InputError(f"A detector is named twice: {listed(files)}.", "Name each once.")
    return {model_key(name): [file] for name, file in zip(names, files, strict=True)}


def read_boxes(
    truth: Any,
    detectors: Detectors,
    wanted: ReadOptions,
    box_format: str | None = None,
    columns: Mapping[str, Any] = {},
) -> BoxReading:
    """`columns` are the groups and the cluster by their keys, where `wanted` does not name them."""
    BOXES.refuse(wanted.options)
    columns = {**{group_key(name): name for name in wanted.groups}, **columns}
    if wanted.clusters is not None:
        columns[CLUSTER] = wanted.clusters
    is_folder = isinstance(truth, _PATH) and os.path.isdir(os.path.expanduser(truth))
    declared, origin = wanted.declared, Origin()
    if is_folder:
        _refuse_other_format(box_format, "cxcywh", "YOLO")
        boxes, declared, origin = _from_folders(truth, detectors, wanted, columns)
    elif isinstance(truth, (*_PATH, Mapping)) or hasattr(truth, "dataset"):
        _refuse_other_format(box_format, "xywh", "COCO")
        boxes, origin = _from_coco(truth, detectors, wanted, columns)
        if not declared.merge_lookalikes:
            declared = kept_as_they_are(boxes.classes, declared)
    else:
        boxes = _from_arrays(truth, detectors, box_format, columns)
    boxes = replace(boxes, iou=_checked_iou(wanted.options.get("iou", boxes.iou)))
    return BoxReading(tally_of(boxes, declared, origin), wanted)


def _checked_iou(iou: Any) -> float:
    if not (isinstance(iou, Real) and 0 < float(iou) <= 1):
        raise InputError(
            f"{option('iou', iou)} is not above 0 and at most 1.", "For an overlap of 50% pass 0.5."
        )
    return float(iou)


def _refuse_other_format(box_format: str | None, own: str, owner: str) -> None:
    if box_format not in (None, own):
        raise InputError(
            f"{owner}'s boxes are {FORMATS[own]}, not {box_format}.", "Leave box_format out."
        )


def _title(key: str) -> str:
    return "detections" if key == PREDICTED else f"detections[{quoted(name_of(key))}]"


def _from_arrays(
    truth: Any, detectors: Detectors, box_format: str | None, columns: Mapping[str, Any]
) -> BoxSet:
    found = {key: (images, _title(key)) for key, (images,) in detectors.items()}
    for images, title in [(truth, "truth"), *found.values()]:
        if isinstance(images, str) or not isinstance(images, Sequence):
            raise InputError(
                f"{title} is of type {type(images).__name__}, not a list of a dict for each image.",
                "Pass both sides as such lists, or both as COCO's JSON or YOLO's folders.",
            )
    if truth and isinstance(truth[0], Mapping) and "bbox" in truth[0]:
        raise InputError(
            "truth is a list of COCO's records, without the images and categories.",
            "Pass the whole data set first, and the detections second.",
        )
    if box_format is None:
        formats = [f"{option('box_format', name)} for {words}" for name, words in FORMATS.items()]
        raise InputError(
            "Four numbers do not say how a box is written.",
            f"Pass {'; '.join(formats)}. torchvision and torchmetrics use the first.",
        )
    named = {key: (own, "clusters" if key == CLUSTER else "groups") for key, own in columns.items()}
    return arrays.box_set(truth, found, box_format, named)


def _from_coco(
    truth: Any, detectors: Detectors, wanted: ReadOptions, columns: Mapping[str, Any]
) -> tuple[BoxSet, Origin]:
    if not all(isinstance(name, str) for name in columns.values()):
        raise InputError(
            "With COCO's truth, groups and clusters are fields of its images.", "Pass their names."
        )
    sources = []

    def read_truth() -> coco.Dataset:
        if not isinstance(truth, _PATH):
            return coco.Dataset(getattr(truth, "dataset", truth), "truth")
        with _opened(truth, wanted) as file:
            return coco.Dataset(coco.parsed(file), file.name)

    def detections(given: Any, key: str) -> Boxes:
        if not isinstance(given, _PATH):
            return dataset.result().detections(getattr(given, "dataset", given), _title(key))
        if os.path.isdir(given):
            raise _unlike(given, "a folder", "COCO's JSON", "a COCO file of detections")
        with _opened(given, wanted) as file:
            content = coco.detections_in(file)
        boxes = dataset.result().detections(content, file.name)
        sources.append(_source(given, len(boxes.image)))
        return boxes

    # Python parses the truth while DuckDB parses the detections.
    with ThreadPoolExecutor(1) as pool:
        dataset = pool.submit(read_truth)
        try:
            found = {
                key: _pooled([detections(one, key) for one in own], own)
                for key, own in detectors.items()
            }
        except InputError:
            # A fault in the truth is named first, since it may be the cause.
            dataset.result()
            raise
    boxes = dataset.result().box_set(found, columns)
    if isinstance(truth, _PATH):
        sources.append(_source(truth, len(boxes.truth.image) + len(boxes.crowds.image)))
    return boxes, Origin(tuple(sources), tuple(columns.items()))


def _source(path: PathLike, boxes: int) -> Source:
    return Source(os.fspath(path), boxes, os.path.abspath(os.path.expanduser(path)))


def _pooled(parts: Sequence[Boxes], files: Sequence[Any]) -> Boxes:
    """One detector's files, which may each hold some of the images."""
    if len(parts) == 1:
        return parts[0]
    images = np.concatenate([np.unique(part.image) for part in parts])
    if len(np.unique(images)) < len(images):
        raise _several(files, "have detections in the same images")
    return Boxes.stacked(parts)


def _several(files: Sequence[Any], fault: str) -> InputError:
    return InputError(
        f"{joined(list(map(os.fspath, files)))} {fault}, so they are not pooled.",
        "To judge them as different detectors, "
        + either(
            command="use `unconfuse compare`.", python="give uc.boxes a dict of them by name."
        ),
    )


def _unlike(given: Any, kind: str, theirs: str, remedy: str) -> InputError:
    name = os.fspath(given) if isinstance(given, _PATH) else "detections"
    return InputError(f"{name} is {kind}, and the truth is {theirs}.", f"Pass {remedy}.")


def _from_folders(
    truth: PathLike, detectors: Detectors, wanted: ReadOptions, columns: Mapping[str, Any]
) -> tuple[BoxSet, Declared, Origin]:
    if columns:
        raise InputError(
            "YOLO's files say nothing about an image but its boxes, so they give no groups or "
            "clusters.",
            "Use COCO's JSON, whose images may have any field.",
        )
    folders = {}
    for key, own in detectors.items():
        if len(own) > 1:
            raise _several(own, "are several folders or files")
        if not (isinstance(own[0], _PATH) and os.path.isdir(os.path.expanduser(own[0]))):
            raise _unlike(own[0], "no folder", "a folder", "a folder of YOLO's text files")
        folders[key] = os.path.expanduser(own[0])
    found = yolo.read_folders(os.path.expanduser(truth), folders, wanted.encoding)
    declared = wanted.declared
    if not (declared.names or declared.relabel):
        declared = declared._replace(names=tuple(found.names.items()))
    origin = Origin(tuple(found.sources), notes=tuple(found.notes))
    return found.boxes, declared, origin
