"""COCO's JSON: a data set of images, categories and annotations, and a list of detections."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from unconfuse.align.boxes.checks import checked_boxes, coded, refuse
from unconfuse.errors import InputError, Locator, listed, quoted
from unconfuse.tally.arrays import Array, Ints
from unconfuse.tally.boxes import Boxes, BoxSet
from unconfuse.tally.labels import Label, in_order, plain
from unconfuse.tally.tally import Key, name_of

if TYPE_CHECKING:
    from unconfuse.files.formats.source import RawFile

_PARTS = ("images", "categories", "annotations")


class Listed(NamedTuple):
    """The columns of a list of annotations or detections."""

    image: Key
    category: Key
    bbox: Array
    score: Array | None


def is_dataset(head: bytes) -> bool:
    """Whether text begins as a COCO data set does, and not as JSON Lines."""
    lists = rb'"(images|categories|annotations|licenses)"\s*:\s*\[\s*[{\]]'
    return bool(head[:1] == b"{" and re.search(lists, head) and not re.search(rb"}\s*\n{", head))


def parsed(file: "RawFile") -> Any:
    """What a JSON file holds."""
    try:
        with open(file.text_path, encoding="utf-8-sig") as text:
            # With a hook in Python, other threads get their turns while a long file is parsed.
            return json.load(text, object_hook=lambda record: record)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{file.name} is not JSON: {error}.", "COCO's files are each one JSON document."
        ) from None


def detections_in(file: "RawFile") -> Any:
    """The columns of a list of detections, through DuckDB since it is long; else the content."""
    import duckdb

    if not file.text_head.strip():
        # DuckDB would read it as a detector that found nothing.
        raise InputError(f"{file.name} is empty.", "Check the export. No detections are [].")
    engine = file.engine
    columns = "{image_id: 'JSON', category_id: 'JSON', bbox: 'DOUBLE[4]', score: 'DOUBLE'}"
    numbers = ("bbox[1]", "bbox[2]", "bbox[3]", "bbox[4]", "score")
    rows = (
        f"read_json({engine.file_literal(file.text_path)}, format = 'array', "
        f"compression = 'uncompressed', hive_partitioning = false, columns = {columns})"
    )

    def fetched(id_of: Callable[[str], str]) -> list[Array]:
        chosen = [id_of("image_id"), id_of("category_id")]
        chosen += [f"coalesce({one}, 'NaN')" for one in numbers]
        found = engine.connection.execute(f"SELECT {', '.join(chosen)} FROM {rows}").fetchnumpy()
        return list(map(np.asarray, found.values()))

    # Whatever DuckDB refuses is read record by record, which can say where the fault is.
    for id_of in (_whole_number, "coalesce({}, 'null')".format):
        with suppress(duckdb.InvalidInputException, duckdb.ConversionException):
            image, category, *bbox, score = engine.run(partial(fetched, id_of))
            ids = (_key(texts, file.name) for texts in (image, category))
            own = [key._replace(labels=[json.loads(str(one)) for one in key.labels]) for key in ids]
            if not any(isinstance(one, list | dict) for key in own for one in key.labels):
                return Listed(own[0], own[1], np.column_stack(bbox), score)
    return parsed(file)


def _whole_number(field: str) -> str:
    """SQL for an id as an integer, which is far quicker to fetch. Any other id fails the query."""
    number = f"try_cast({field}::VARCHAR AS BIGINT)"
    return f"CASE WHEN {number}::VARCHAR = {field}::VARCHAR THEN {number} ELSE error('id') END"


def _key(ids: Sequence[Any] | Array, title: str) -> Key:
    try:
        return coded(ids, title)
    except InputError:
        raise InputError(
            f"An id in {title} is a list or an object.", "Give each a number or a text."
        ) from None


def _field(records: Sequence[Any], name: str) -> list[Any]:
    return [record.get(name) for record in records]


def _records(given: Any, title: str) -> Sequence[Mapping[str, Any]]:
    kinds = set(map(type, given)) if isinstance(given, list | tuple) else {type(None)}
    if not all(issubclass(kind, Mapping) for kind in kinds):
        raise InputError(f"{title} is not a list of objects.", "Write it as COCO's files have it.")
    records: Sequence[Mapping[str, Any]] = given
    return records


def _numbers(values: list[Any], shape: tuple[int, ...]) -> Array:
    """With NaN for any value that is not numbers of this shape."""
    with suppress(ValueError, TypeError, OverflowError):
        if (numbers := np.array(values, float)).shape[1:] == shape:
            return numbers
    numbers = np.full((len(values), *shape), np.nan)
    for at, value in enumerate(values):
        with suppress(ValueError, TypeError, OverflowError):
            numbers[at] = np.array(value, float).reshape(shape)
    return numbers


def _listed(records: Sequence[Mapping[str, Any]], title: str, *, scored: bool) -> Listed:
    return Listed(
        _key(_field(records, "image_id"), title),
        _key(_field(records, "category_id"), title),
        _numbers(_field(records, "bbox"), (4,)),
        _numbers(_field(records, "score"), ()) if scored else None,
    )


class Dataset:
    """The truth, whose images and categories are all that a detection may name."""

    def __init__(self, content: Any, name: str) -> None:
        if not isinstance(content, Mapping) or not all(part in content for part in _PARTS):
            raise InputError(
                f"{name} is not a COCO data set, which has images, categories and annotations.",
                "Check that the truth and the detections have not changed places.",
            )
        self._name = name
        self._images, self._categories, self._annotations = (
            _records(content[part], f"{part!r} in {name}") for part in _PARTS
        )
        self._image_ids = self._ids(self._images, "images")
        self._category_ids = self._ids(self._categories, "categories")
        self._objects, self._crowds = self._annotated()

    def _annotated(self) -> tuple[Boxes, Boxes]:
        """The single objects, and the crowds."""
        columns = _listed(self._annotations, self._name, scored=False)
        boxes = self._boxes(columns, lambda at: f"annotation {at + 1:,} of {self._name}")
        flags = _field(self._annotations, "iscrowd")
        refuse(
            ~np.fromiter(map((None, 0, 1).__contains__, flags), bool),
            "an iscrowd that is neither 0 nor 1",
            lambda at: f"annotation {at + 1:,} of {self._name}",
            "Write 1 for a crowd.",
        )
        is_crowd = np.array(flags, bool)
        return boxes.take(~is_crowd), boxes.take(is_crowd)

    def _ids(self, records: Sequence[Mapping[str, Any]], part: str) -> dict[Label, int]:
        key = _key(_field(records, "id"), self._name)
        ids = [key.labels[code] for code in key.codes.tolist()]
        if None in ids or len(set(ids)) < len(ids):
            twice = Counter(ids).most_common(1)[0][0]
            fault = "one has no id" if None in ids else f"the id {quoted(twice)} occurs twice"
            raise InputError(f"Among the {part} of {self._name}, {fault}.", "Give each its own.")
        return {one: at for at, one in enumerate(ids)}

    def box_set(self, detections: Mapping[str, Boxes], fields: Mapping[str, str]) -> BoxSet:
        """`fields`: by the key of a group or of the cluster, the images' field that gives it."""
        names = [one.get("name") for one in self._categories]
        uses = Counter(map(str, names))
        classes = [
            name if name and uses[str(name)] == 1 else f"{name} ({own})" if name else str(own)
            for name, own in zip(names, self._category_ids, strict=True)
        ]
        return BoxSet(
            list(self._image_ids),
            list(map(str, classes)),
            self._objects,
            self._crowds,
            detections,
            {key: self._image_field(key, field) for key, field in fields.items()},
        )

    def _image_field(self, key: str, field: str) -> list[Label]:
        if not any(field in image for image in self._images):
            known = dict.fromkeys(name for image in self._images for name in image)
            raise InputError(
                f"The images of {self._name} have no field {quoted(field)}.",
                f"They have {listed(known, 12)}.",
            )
        values = _field(self._images, field)
        if any(isinstance(value, list | dict) for value in values):
            raise InputError(
                f"The field {quoted(field)} of the images in {self._name} holds lists or objects.",
                f"Give each image one value for {quoted(name_of(key))}.",
            )
        return list(map(plain, values))

    def detections(self, content: Any, name: str) -> Boxes:
        """Of a list of detections, its columns, or a data set whose annotations have scores."""
        if isinstance(content, Mapping) and "annotations" in content:
            self._refuse_other_ids(content, name)
            content = content["annotations"]
        if not isinstance(content, Listed):
            content = _listed(_records(content, name), name, scored=True)
        return self._boxes(content, lambda at: f"detection {at + 1:,} of {name}")

    def _refuse_other_ids(self, content: Mapping[str, Any], name: str) -> None:
        for part, field, own, ids in (
            ("images", "file_name", self._images, self._image_ids),
            ("categories", "name", self._categories, self._category_ids),
        ):
            records = _records(content.get(part, []), f"{part!r} in {name}")
            for record, its_id in zip(records, self._ids(records, part), strict=True):
                theirs, ours = record.get(field), its_id in ids and own[ids[its_id]].get(field)
                if theirs and ours and theirs != ours:
                    raise InputError(
                        f"Among the {part}, the id {quoted(its_id)} is {quoted(theirs)} in {name} "
                        f"and {quoted(ours)} in {self._name}.",
                        "Write the detections with the ids of the truth.",
                    )

    def _boxes(self, columns: Listed, location: Locator) -> Boxes:
        image = self._found(columns.image, self._image_ids, "image_id", location)
        label = self._found(columns.category, self._category_ids, "category_id", location)
        return checked_boxes(image, label, columns.bbox, columns.score, "xywh", location)

    def _found(self, key: Key, known: Mapping[Label, int], field: str, location: Locator) -> Ints:
        moves = np.array([known.get(label, -1) for label in key.labels], np.intp)
        codes: Ints = moves[key.codes]
        if unknown := [label for label in key.labels if label not in known]:
            if None in unknown:
                lacking = key.codes == key.labels.index(None)
                refuse(lacking, f"no {field}", location, "Give each an image_id and a category_id.")
            refuse(
                codes < 0,
                f"an unknown {field}: {listed(unknown)}",
                location,
                f"Use the ids that {self._name} lists, which are {listed(in_order(known)[0], 4)}.",
            )
        return codes
