"""Folders of YOLO's text files: one for each image, with a line for each box.

A line holds the class, the centre's x and y, the width and the height, as shares of the image's
sides. A detection's confidence comes last. Stretching an image changes no IoU, so its size is not
needed.
"""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from os.path import abspath
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unconfuse.align.boxes.checks import checked_boxes, refuse
from unconfuse.errors import InputError, counted, listed, option, quoted
from unconfuse.files.formats.source import unreadable
from unconfuse.files.paths import walk
from unconfuse.tally.boxes import Boxes, BoxSet
from unconfuse.tally.labels import Label
from unconfuse.tally.tally import Source

_NAMES = "classes.txt"
# Boxes that reach over the image's edge may be a little past 1. Pixels are far past it.
_LARGEST_SHARE = 2


def text_files(folder: str) -> dict[str, str]:
    """Each text file's path, by its image's name: the path within the folder, without `.txt`."""
    files = {}
    for parent, names in walk(folder):
        within = Path(parent).relative_to(folder).parts
        for name in names:
            if name.lower().endswith(".txt") and name != _NAMES:
                files["/".join([*within, name[:-4]])] = os.path.join(parent, name)
    return dict(sorted(files.items()))


def _text(path: str, encoding: str | None) -> str:
    try:
        with open(path, encoding=encoding or "utf-8-sig") as file:
            return file.read()
    except OSError as error:
        raise unreadable(path, error) from None
    except (UnicodeError, LookupError):
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text.",
            f"Name its encoding with {option('encoding')}.",
        ) from None


def is_yolo(folder: str, encoding: str | None) -> bool:
    """Whether a folder's first line of text is five numbers or more."""
    texts = (_text(path, encoding).strip() for path in text_files(folder).values())
    first = next(filter(None, texts), "")
    return bool(re.match(r"\d+(\.0*)?([ \t]+[-+.\deE]+){4}", first))


class Folders(NamedTuple):
    """What some folders hold."""

    boxes: BoxSet
    #: Each folder, with its number of boxes and the files that were read.
    sources: list[Source]
    names: dict[Label, str]
    notes: list[str]


def read_folders(truth: str, detections: Mapping[str, str], encoding: str | None) -> Folders:
    """Files pair by name. As in YOLO, an image with no file has no boxes."""
    true_files = text_files(truth)
    files = {key: text_files(folder) for key, folder in detections.items()}
    notes = []
    for key, own in files.items():
        if own and true_files and own.keys().isdisjoint(true_files):
            raise InputError(
                f"No file in {detections[key]} has the name of one in {truth}: "
                f"{listed(own, 2)} against {listed(true_files, 2)}.",
                "Name each file after its image, in the same place in both folders.",
            )
        if extra := sorted(own.keys() - true_files.keys()):
            notes.append(
                f"{counted(len(extra), 'image')} of {detections[key]} with no file in {truth} "
                f"counted as having no objects: {listed(extra, 3)}."
            )
    images = {name: at for at, name in enumerate(sorted({*true_files, *chain(*files.values())}))}
    names_file = os.path.join(truth, _NAMES)
    has_names = os.path.isfile(names_file)
    names = _text(names_file, encoding).rstrip().splitlines() if has_names else []
    every = [
        _boxes(own, images, names, encoding, scored=own is not true_files)
        for own in (true_files, *files.values())
    ]
    used = np.unique(np.concatenate([boxes.label for boxes in every]))
    boxes, *found = (one._replace(label=used.searchsorted(one.label)) for one in every)
    box_set = BoxSet(
        list(images),
        used.tolist(),
        boxes,
        boxes.take(slice(0)),
        dict(zip(files, found, strict=True)),
    )
    parts = [*(own.values() for own in files.values()), [names_file, *true_files.values()]]
    folders = zip([*detections.values(), truth], [*found, boxes], parts, strict=True)
    return Folders(
        box_set,
        [
            Source(folder, len(own.image), abspath(folder), tuple(map(abspath, paths)))
            for folder, own, paths in folders
        ],
        {at: name.strip() for at, name in enumerate(names) if name.strip()},
        notes,
    )


def _boxes(
    files: Mapping[str, str],
    images: Mapping[str, int],
    names: Sequence[str],
    encoding: str | None,
    *,
    scored: bool,
) -> Boxes:
    paths, width = list(files.values()), 6 if scored else 5
    texts = [_text(path, encoding).splitlines() for path in paths]
    lines = list(chain(*texts))
    file = np.arange(len(paths)).repeat(list(map(len, texts)))
    filled = np.fromiter(map(bool, map(str.strip, lines)), bool, len(lines)).nonzero()[0]

    def location(at: int) -> str:
        own = file[filled[at]]
        return f"line {filled[at] - file.searchsorted(own) + 1} of {paths[own]}"

    try:
        numbers = np.loadtxt(lines, comments=None, ndmin=2) if len(filled) else np.empty((0, width))
        numbers = numbers.reshape(len(filled), width)
    except ValueError:
        at = next(at for at, line in enumerate(filled) if not _is_box(lines[line], width))
        raise _not_a_box(lines[filled[at]], location(at), scored=scored) from None
    label, bbox = numbers[:, 0], numbers[:, 1:5]
    is_class = (label == np.floor(label)) & (label >= 0) & (label < 1 << 53)
    refuse(~is_class, "a class that is no whole number", location, "Number the classes from 0.")
    if names:
        remedy = f"It names the classes from 0 to {len(names) - 1}."
        refuse(label >= len(names), f"a class that {_NAMES} does not list", location, remedy)
    refuse(
        (bbox > _LARGEST_SHARE).any(axis=1),
        "a coordinate far above 1",
        location,
        "YOLO's files give the centre, width and height as shares of the image, not in pixels.",
    )
    image = np.array([images[name] for name in files], np.intp)[file[filled]]
    score = numbers[:, 5].copy() if scored else None
    return checked_boxes(image, label.astype(np.int64), bbox, score, "cxcywh", location)


def _is_box(line: str, width: int) -> bool:
    try:
        return np.loadtxt([line], comments=None).size == width
    except ValueError:
        return False


def _not_a_box(line: str, location: str, *, scored: bool) -> InputError:
    form = "the class, the centre's x and y, the width and the height"
    remedy = f"A true box is five numbers: {form}. Polygons and rotated boxes are not read."
    if scored:
        remedy = (
            f"A detection is six numbers: {form}, then the confidence, which YOLO writes with "
            "save_conf=True."
        )
    if len(line.split()) == (5 if scored else 6):
        remedy += " Check too that the truth and the detections have not changed places."
    return InputError(f"{location[0].upper()}{location[1:]} is not a box: {quoted(line)}.", remedy)
