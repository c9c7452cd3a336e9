"""The tally: key columns, with measures that add.

A matrix is keyed by (actual, predicted). A group, a cluster or another model is one more key,
and a sweep has a score beside its keys. Labels are held as they came; None is missing.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from unconfuse.errors import InputError, listed, quoted
from unconfuse.tally.arrays import Array, Codes, Floats, Ints, combine, distinct, sum_by
from unconfuse.tally.declared import NOTHING_DECLARED, Declared
from unconfuse.tally.labels import Label, longer_order

if TYPE_CHECKING:
    from unconfuse.tally.boxes import BoxSet

ACTUAL = "actual"
PREDICTED = "predicted"
CLUSTER = "cluster"
SCORE = "score"
#: The one two-dimensional score: a column for each of `Declared.score_classes`.
CLASS_SCORES = "class_scores"
#: Prefixes, which the user's own name for a group column or a model follows.
GROUP = "group:"
MODEL = "model:"
DETAIL = "detail:"

#: The wording of a `ScoreNote`, by which saved results without `score_notes` mark one.
TAKEN_AS_SCORE = "was taken as the score: one cut on it gives the predictions."

MAX_ROWS = (1 << 63) - 1


def model_key(name: object) -> str:
    """The key or score of the model that the user calls `name`."""
    return f"{MODEL}{name}"


def group_key(name: object) -> str:
    """The key of the group column that the user calls `name`."""
    return f"{GROUP}{name}"


def detail_key(name: object) -> str:
    """The key of a column that rides along with the cells and makes no groups, such as a time."""
    return f"{DETAIL}{name}"


def is_detail(key: str) -> bool:
    """Whether a key rides along with the cells."""
    return key.startswith(DETAIL)


def is_model(key: str) -> bool:
    """Whether a key or score belongs to one of several named models."""
    return key.startswith(MODEL)


def is_group(key: str) -> bool:
    """Whether a key is a group column."""
    return key.startswith(GROUP)


def is_prediction(key: str) -> bool:
    """Whether a key holds predicted labels, of the only model or of a named one."""
    return key == PREDICTED or is_model(key)


def name_of(key: str) -> str:
    """The user's name for a model, a group or a detail. Any other key is its own name."""
    return key.partition(":")[2] if key.startswith((MODEL, GROUP, DETAIL)) else key


class ScoreNote(str):
    """A note that holds only while a tally has both its score and its predictions."""

    __slots__ = ()


def score_note(column: str) -> ScoreNote:
    """The note that says why a column was used as the score unasked."""
    return ScoreNote(f"Column {quoted(column)} {TAKEN_AS_SCORE}")


class Key(NamedTuple):
    """A column of labels: `labels[codes[i]]` is the label of cell `i`."""

    labels: Sequence[Label]
    codes: Codes
    #: An ordered categorical's categories, or a table's headings. Some may have no rows.
    order: tuple[Label, ...] | None = None

    @classmethod
    def stacked(cls, keys: Sequence["Key"]) -> "Key":
        """The cells of each key, one key after another. Equal labels become one."""
        indices: dict[Label, int] = {}
        codes = []
        for key in keys:
            moves = [indices.setdefault(label, len(indices)) for label in key.labels]
            codes.append(np.array(moves, np.int32)[key.codes])
        orders = sorted({key.order for key in keys if key.order is not None}, key=len)
        agreed = orders and all(longer_order(order, orders[-1]) for order in orders)
        return cls(list(indices), np.concatenate(codes), orders[-1] if agreed else None)

    def take(self, cells: Array) -> "Key":
        """Some of the cells, with only their labels."""
        return Key(self.labels, self.codes[cells], self.order).pruned()

    def pruned(self) -> "Key":
        """Without the labels that no cell has."""
        used = np.zeros(len(self.labels), bool)
        used[self.codes] = True
        if np.count_nonzero(used) == len(used):
            return self
        labels = [self.labels[code] for code in used.nonzero()[0].tolist()]
        return Key(labels, (used.cumsum() - 1)[self.codes], self.order)

    def relabelled(self, labels: Sequence[Label]) -> "Key":
        """With a new label in the place of each old one; equal ones become one."""
        if len(set(labels)) == len(labels):
            return Key(labels, self.codes, self.order)
        indices: dict[Label, int] = {}
        moves = [indices.setdefault(label, len(indices)) for label in labels]
        return Key(list(indices), np.array(moves)[self.codes], self.order)


class Measures(NamedTuple):
    """For each cell: its rows and, with sampling weights, their sum and sum of squares."""

    rows: Ints
    weight: Floats | None = None
    squares: Floats | None = None

    @property
    def weight_or_rows(self) -> Array:
        """What metrics are computed from."""
        return self.rows if self.weight is None else self.weight

    @classmethod
    def stacked(cls, parts: Sequence["Measures"]) -> "Measures":
        """The cells of each part, one part after another."""
        return cls._make(
            None if same[0] is None else np.concatenate(same) for same in zip(*parts, strict=True)
        )

    def take(self, cells: Array | slice) -> "Measures":
        """The measures of some cells."""
        return Measures._make([None if part is None else part[cells] for part in self])

    def summed(self, codes: Codes, size: int) -> "Measures":
        """The sums for each code below `size`."""
        return Measures._make([None if one is None else sum_by(codes, one, size) for one in self])


class LeftOut(NamedTuple):
    """The rows that are not judged, by reason."""

    missing_actual: int = 0
    missing_predicted: int = 0
    ignored: int = 0
    #: Predictions whose id the file of actual labels lacks. None where there was no such file.
    unmatched_predictions: int | None = None

    def by_reason(self) -> dict[str, int]:
        """The rows of each reason that applies."""
        return {why: rows for why, rows in self._asdict().items() if rows is not None}

    def phrases(self) -> list[str]:
        """Such as "3 with no prediction", for each reason that has rows."""
        words = "with no actual label", "with no prediction", "ignored", "not in the truth file"
        return [f"{rows:,} {why}" for rows, why in zip(self, words, strict=True) if rows]

    @property
    def total(self) -> int:
        """The rows of all reasons."""
        return sum(self.by_reason().values())

    def plus(self, other: "LeftOut") -> "LeftOut":
        """The rows that either left out."""
        mine, theirs = self.by_reason(), other.by_reason()
        return LeftOut(**{why: mine.get(why, 0) + theirs.get(why, 0) for why in mine | theirs})


class Source(NamedTuple):
    """A file that was read, and its number of rows."""

    name: str
    rows: int
    #: The absolute path that no output may replace. It is never shown or saved.
    path: str | None = None
    #: For a folder of masks, the absolute paths of those, which no output may replace either.
    parts: tuple[str, ...] = ()


class Origin(NamedTuple):
    """Where the rows came from, for reports and error messages."""

    files: tuple[Source, ...] = ()
    #: (key or score name, or "counts" or "weights"; the column that it was read from)
    columns: tuple[tuple[str, str], ...] = ()
    #: Sentences on what the reader chose or passed over.
    notes: tuple[str, ...] = ()
    #: The shape of one mask, where the rows were the cells of masks; a few shapes if they differ.
    masks: tuple[tuple[int, ...], ...] = ()
    #: Whether the column of actual labels, or the model's, was found and not named.
    found: bool = False
    #: Whether the clusters came with no ids and were numbered, so no other tally shares one.
    numbered: bool = False

    @property
    def paths(self) -> list[str]:
        """Every file that was read, which no output may replace."""
        return [path for file in self.files for path in (file.path, *file.parts) if path]

    def describe(self, key: str) -> str:
        """`column 'pred' in run.csv`, or `predicted` for an array."""
        column = dict(self.columns).get(key)
        if column is None:
            kind, _, name = key.removeprefix(DETAIL).partition(":")
            return f"{kind} {quoted(name)}" if name else kind
        files = [source.name for source in self.files]
        location = f" in {files[0] if len(files) == 1 else listed(files, 3)}" if files else ""
        return f"column {quoted(column)}{location}"

    def without(self, part: str) -> "Origin":
        """Without the score or the predictions, or the claim that one gives the other."""
        return self._replace(
            columns=tuple(pair for pair in self.columns if pair[0] != part),
            notes=tuple(note for note in self.notes if not isinstance(note, ScoreNote)),
        )

    def plus(self, other: "Origin") -> "Origin":
        """The origin of the rows of both."""
        return Origin(
            self.files + other.files,
            tuple(dict.fromkeys(self.columns + other.columns)),
            tuple(dict.fromkeys(self.notes + other.notes)),
            tuple(sorted({*self.masks, *other.masks})[:3]),
            self.found or other.found,
            self.numbered or other.numbered,
        )


class Tally(NamedTuple):
    """Every cell has rows, and every label has a cell. Cells with a score may repeat."""

    keys: Mapping[str, Key]
    measures: Measures
    scores: Mapping[str, Floats] = {}
    declared: Declared = NOTHING_DECLARED
    origin: Origin = Origin()
    #: Rows that left before these cells were made, as when a matrix is relabelled.
    left_out: LeftOut = LeftOut()
    #: The boxes that the rows were aligned from, if they were.
    boxes: "BoxSet | None" = None

    def take(self, cells: Array) -> "Tally":
        """The tally of some cells."""
        return self._replace(
            keys={name: key.take(cells) for name, key in self.keys.items()},
            measures=self.measures.take(cells),
            scores={name: score[cells] for name, score in self.scores.items()},
        )

    def compact(self) -> "Tally":
        """With equal cells summed, and without cells of no rows or labels of no cell."""
        rows = self.measures.rows
        refuse_overflow(rows)
        tally = self if rows.all() else self.take(rows > 0)
        if len(tally.scores) > 1 or CLASS_SCORES in tally.scores:
            # Rows seldom share several scores, so looking for equal ones would not pay.
            return tally._replace(keys={name: key.pruned() for name, key in tally.keys.items()})
        columns = [key.codes for key in tally.keys.values()]
        sizes = [len(key.labels) for key in tally.keys.values()]
        for score in tally.scores.values():
            values, ranks = np.unique(score, return_inverse=True)
            columns.append(ranks)
            sizes.append(len(values))
        cell, holders = distinct(*combine(columns, sizes))
        return tally._replace(
            keys={name: key.take(holders) for name, key in tally.keys.items()},
            measures=tally.measures.summed(cell, len(holders)),
            scores={name: score[holders] for name, score in tally.scores.items()},
        )

    def declaring(self, declared: Declared) -> "Tally":
        """With further declarations, which overrule its own."""
        return self._replace(declared=self.declared.updated(declared))


def refuse_overflow(rows: Ints) -> None:
    """Stops if the counts add up to more than 64 bits hold."""
    if np.add.reduce(rows, None, np.float64) > MAX_ROWS / 2 and sum(rows.tolist()) > MAX_ROWS:
        raise InputError(
            f"The counts add up to more than {MAX_ROWS:,}, the most that 64 bits hold.",
            "Check that they are counts.",
        )
