"""Tallies as strict JSON values, and back, with every type and every bit kept.

Whatever reads raises KeyError, TypeError, ValueError or ArithmeticError on a malformed value.
"""

import math
import os
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from unconfuse.errors import InputError, quoted
from unconfuse.tally.arrays import Floats, Ints
from unconfuse.tally.boxes import Boxes, BoxSet
from unconfuse.tally.declared import NOTHING_DECLARED, Declared
from unconfuse.tally.labels import Label, Nothing, Text, plain
from unconfuse.tally.spelling import kept_as_they_are, tidy
from unconfuse.tally.tally import (
    ACTUAL,
    CLASS_SCORES,
    TAKEN_AS_SCORE,
    Key,
    LeftOut,
    Measures,
    Origin,
    ScoreNote,
    Source,
    Tally,
    is_prediction,
    refuse_overflow,
)

_MICROSECOND = timedelta(microseconds=1)
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}

# What JSON has no type for is an object of one key: {tag: text}. A datetime is also a date.
_TAGGED: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "text": (Text, str, Text),
    "nothing": (Nothing, str, Nothing),
    "decimal": (Decimal, str, Decimal),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "microseconds": (
        timedelta,
        lambda span: str(span // _MICROSECOND),
        lambda text: int(text) * _MICROSECOND,
    ),
    "float": (float, lambda number: _NOT_FINITE[repr(number)], float),
    # Python refuses to read very long integers in decimal.
    "hex": (int, hex, lambda text: int(text, 16)),
}


def encode(value: Any) -> Any:
    """A label, or a setting made of labels, lists and mappings."""
    kind = type(value)
    if (
        kind in (str, bool, type(None))
        or (kind is int and value.bit_length() <= 64)
        or (kind is float and math.isfinite(value))
    ):
        return value
    if isinstance(value, list | tuple):
        return list(map(encode, value))
    if isinstance(value, Mapping):
        return {"mapping": encode(list(value.items()))}
    if isinstance(value, np.generic):
        return encode(float(value) if isinstance(value, float) else plain(value))
    if kind.__name__ == "Interval" and kind.__module__.startswith("pandas"):
        return {"interval": encode([value.left, value.right, value.closed])}
    for tag, (tagged, write, read) in _TAGGED.items():
        # A pandas timestamp is a datetime, unless it has nanoseconds.
        if kind is tagged or (isinstance(value, date | timedelta) and isinstance(value, tagged)):
            if kind is tagged or read(write(value)) == value:
                return {tag: write(value)}
            break
    raise InputError(
        f"{quoted(value)} is of type {kind.__name__}, which a saved result cannot hold.",
        "Turn the labels into numbers, text, booleans, decimals or dates first.",
    )


def decode(value: Any) -> Any:
    """Lists come back as tuples."""
    if isinstance(value, list):
        return tuple(map(decode, value))
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "interval":
        return _interval(*decode(content))
    return dict(decode(content)) if tag == "mapping" else _TAGGED[tag][2](of_type(str, content))


def _interval(left: Any, right: Any, closed: str) -> Any:
    """A bin from `pandas.cut` or `qcut`; its text where pandas is not installed."""
    try:
        import pandas
    except ImportError:
        opening = "[" if closed in ("left", "both") else "("
        closing = "]" if closed in ("right", "both") else ")"
        return f"{opening}{left}, {right}{closing}"
    if isinstance(left, datetime | timedelta):
        kind = pandas.Timestamp if isinstance(left, datetime) else pandas.Timedelta
        left, right = kind(left), kind(right)
    return pandas.Interval(left, right, closed)


def encode_tally(tally: Tally) -> dict[str, Any]:
    """A tally as a JSON object."""
    rows, weight, squares = tally.measures
    return {
        **({"boxes": _encode_boxes(tally.boxes)} if tally.boxes else {}),
        "declared": {
            field: encode(value)
            for field, value in tally.declared._asdict().items()
            if value != getattr(NOTHING_DECLARED, field)
        },
        "clean_strings": True,
        "origin": _encode_origin(tally.origin),
        "left_out": tally.left_out.by_reason(),
        # Lists, because the order of groups and models matters and an object's keys have none.
        "keys": [
            {
                "name": name,
                "labels": encode(list(key.labels)),
                "order": encode(key.order),
                "codes": key.codes.astype(np.int64).tolist(),
            }
            for name, key in tally.keys.items()
        ],
        "scores": [
            {"name": name, "values": _encode_floats(score)} for name, score in tally.scores.items()
        ],
        "rows": rows.tolist(),
        "weight": None if weight is None else _encode_floats(weight),
        "squares": None if squares is None else _encode_floats(squares),
    }


def decode_tally(saved: Mapping[str, Any]) -> Tally:
    """The tally that a JSON object holds, checked throughout."""
    declared = _decode_declared(saved["declared"])
    rows = _decode_counts(saved["rows"])
    refuse_overflow(rows)
    measures = Measures(rows)
    if saved["weight"] is not None:
        sums = np.stack([_decode_floats(saved[part], len(rows)) for part in ("weight", "squares")])
        expect(np.isfinite(sums).all() and (sums >= 0).all(), "a weight is negative or not finite")
        measures = Measures(rows, *sums)
    keys = {name: _decode_key(key, len(rows)) for name, key in by_name(saved["keys"]).items()}
    expect(keys, "a tally has no keys")
    if not saved.get("clean_strings"):
        declared = _with_strings_as_they_are(keys, declared)
    scores = {
        name: _decode_floats(
            score["values"],
            (len(rows), len(declared.score_classes)) if name == CLASS_SCORES else len(rows),
        )
        for name, score in by_name(saved["scores"]).items()
    }
    reasons = list(LeftOut().by_reason() | saved["left_out"])
    left = _decode_counts([saved["left_out"][why] for why in reasons]).tolist()
    left_out = LeftOut(**dict(zip(reasons, left, strict=True)))
    tally = Tally(keys, measures, scores, declared, _decode_origin(saved["origin"]), left_out)
    if "boxes" in saved:
        tally = tally._replace(boxes=_decode_boxes(saved["boxes"]))
        expect(tally.boxes and set(tally.boxes.detections) <= set(keys), "a detector has no key")
    return tally.take(rows > 0) if scores else tally.compact()


def _with_strings_as_they_are(keys: Mapping[str, Key], declared: Declared) -> Declared:
    """For a file in which only the text read from a file is to be cleaned."""
    classes: set[Label] = set()
    groups: set[Label] = set()
    for name, key in keys.items():
        own = classes if name == ACTUAL or is_prediction(name) else groups
        own.update(key.labels, key.order or ())
    if Text in set(map(type, classes)):
        return declared
    untidy = {label for label in groups if type(label) is str and label != (tidy(label) or None)}
    return kept_as_they_are(classes | untidy, declared)


def expect(condition: object, fault: str) -> None:
    """Raises ValueError with the fault unless the condition holds."""
    if not condition:
        raise ValueError(fault)


def of_type(kind: Any, value: Any) -> Any:
    """The value, if it is of that type."""
    expect(isinstance(value, kind), f"{quoted(value)} is of the wrong type")
    return value


def by_name(items: Any) -> dict[str, Any]:
    """A list of JSON objects, keyed by their names."""
    named = {of_type(str, item["name"]): item for item in of_type(list, items)}
    expect(len(named) == len(items), "a name occurs twice")
    return named


def _encode_floats(values: Floats) -> list[Any]:
    flat = values.astype(np.float64, copy=False).ravel()
    items: list[Any] = flat.tolist()
    for index in (~np.isfinite(flat)).nonzero()[0].tolist():
        items[index] = _NOT_FINITE[repr(items[index])]
    return items


def _decode_floats(items: Any, shape: int | tuple[int, int]) -> Floats:
    expect(set(map(type, of_type(list, items))) <= {float, int, str}, "a number is malformed")
    return np.array(items, np.float64).reshape(shape)


def _decode_counts(items: Any) -> Ints:
    expect(set(map(type, of_type(list, items))) <= {int}, "a count is not a whole number")
    counts = np.array(items, np.int64)
    expect((counts >= 0).all(), "a count is negative")
    return counts


def _decode_key(saved: Mapping[str, Any], cells: int) -> Key:
    labels, codes = _decode_labels(saved["labels"]), _decode_counts(saved["codes"])
    expect(len(set(labels)) == len(labels), "a label occurs twice")
    expect(len(codes) == cells and (codes < len(labels)).all(), "the codes do not fit the cells")
    order = None if saved["order"] is None else _decode_labels(saved["order"])
    return Key(list(labels), codes, order)


def _decode_labels(items: Any) -> tuple[Any, ...]:
    labels = tuple(map(decode, of_type(list, items)))
    expect(not any(isinstance(label, tuple | dict) for label in labels), "a label is a list")
    return labels


def _encode_boxes(boxes: BoxSet) -> dict[str, Any]:
    def columns(some: Boxes) -> dict[str, Any]:
        return {name: part.ravel().tolist() for name, part in some._asdict().items()}

    return {
        "iou": boxes.iou,
        "threshold": encode(boxes.threshold),
        "images": encode(list(boxes.images)),
        "numbered": boxes.numbered,
        "classes": encode(list(boxes.classes)),
        "columns": [{"name": key, "values": encode(own)} for key, own in boxes.columns.items()],
        "truth": columns(boxes.truth),
        "crowds": columns(boxes.crowds),
        "detections": [{"name": key, **columns(own)} for key, own in boxes.detections.items()],
    }


def _decode_boxes(saved: Mapping[str, Any]) -> BoxSet:
    images, classes = _decode_labels(saved["images"]), _decode_labels(saved["classes"])

    def boxes(some: Mapping[str, Any]) -> Boxes:
        image, label = _decode_counts(some["image"]), _decode_counts(some["label"])
        fit = (image < len(images)).all() and (label < len(classes)).all()
        expect(fit and len(label) == len(image), "the codes do not fit the boxes")
        xywh = _decode_floats(some["xywh"], (len(image), 4))
        return Boxes(image, label, xywh, _decode_floats(some["score"], len(image)))

    columns = {key: _decode_labels(one["values"]) for key, one in by_name(saved["columns"]).items()}
    expect(all(len(own) == len(images) for own in columns.values()), "a column misses an image")
    return BoxSet(
        images,
        classes,
        boxes(saved["truth"]),
        boxes(saved["crowds"]),
        {key: boxes(own) for key, own in by_name(saved["detections"]).items()},
        columns,
        of_type(float, saved["iou"]),
        of_type(float, decode(saved["threshold"])),
        of_type(bool, saved["numbered"]),
    )


def _decode_declared(saved: Any) -> Declared:
    fields: dict[str, Any] = {}
    for field, value in of_type(dict, saved).items():
        default = Declared._field_defaults[field]
        if field in ("names", "relabel", "own_thresholds"):
            fields[field] = tuple((old, new) for old, new in map(_decode_labels, value))
        elif isinstance(default, tuple):
            fields[field] = _decode_labels(value)
        else:
            fields[field] = decode(value) if default is None else of_type(type(default), value)
    declared = Declared(**fields)
    expect(declared.missing in (None, "drop", "wrong"), "missing is neither drop nor wrong")
    expect(declared.unknown in (None, "wrong", "keep"), "unknown is neither wrong nor keep")
    expect(declared.logits in (None, True, False), "logits is neither true nor false")
    for cut in (*declared.grid, *dict(declared.own_thresholds).values(), declared.threshold or 0):
        expect(not math.isnan(cut), "a threshold is NaN")
    return declared


def _encode_origin(origin: Origin) -> dict[str, Any]:
    """Without the folders of absolute paths, which tell of the machine and not of the result."""
    notes, files = origin.notes, []
    for name, rows, *_ in origin.files:
        short = os.path.basename(name.rstrip(os.sep)) if os.path.isabs(name) else name
        notes = tuple(note.replace(name, short) for note in notes)
        files.append({"name": short, "rows": int(rows)})
    columns = [[part, str(column)] for part, column in origin.columns]
    saved: dict[str, Any] = {"files": files, "columns": columns, "notes": list(notes)}
    saved["score_notes"] = [at for at, one in enumerate(origin.notes) if isinstance(one, ScoreNote)]
    if origin.found:
        saved["found"] = True
    if origin.numbered:
        saved["numbered"] = True
    if origin.masks:
        saved["masks"] = [list(shape) for shape in origin.masks]
    return saved


def _decode_origin(saved: Mapping[str, Any]) -> Origin:
    notes = [of_type(str, note) for note in of_type(list, saved["notes"])]
    # Files without this key have one wording for the note.
    worded = [at for at, note in enumerate(notes) if note.endswith(TAKEN_AS_SCORE)]
    of_score = of_type(list, saved.get("score_notes", worded))
    return Origin(
        tuple(
            Source(of_type(str, one["name"]), of_type(int, one["rows"])) for one in saved["files"]
        ),
        tuple((of_type(str, part), of_type(str, column)) for part, column in saved["columns"]),
        tuple(ScoreNote(note) if at in of_score else note for at, note in enumerate(notes)),
        tuple(tuple(of_type(int, size) for size in shape) for shape in saved.get("masks", ())),
        of_type(bool, saved.get("found", False)),
        of_type(bool, saved.get("numbered", False)),
    )
