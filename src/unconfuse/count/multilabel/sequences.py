"""Telling sequences, which have a label for each token, from sets of labels."""

import re
from collections.abc import Iterable

import numpy as np

from unconfuse.count.multilabel.columns import Batch, Sets
from unconfuse.errors import InputError, either
from unconfuse.tally.arrays import Bools
from unconfuse.tally.declared import Declared
from unconfuse.tally.tally import ACTUAL, Origin

# The tags of the schemes IOB, IOBES and BILOU, and the padding of Hugging Face's trainers.
_TAG = re.compile(r"[BIOESLU]|[BIESLU][-_].+|-100")
_OPENING_TAG = re.compile(r"[BI][-_].+")


def refuse_sequences(batches: Iterable[Batch], declared: Declared, origin: Origin) -> None:
    """Read as sets, sequences would be right with every label in the wrong place.

    Two of three signs show them: both lists of every row have one length, a list repeats a label,
    and the labels are tags such as B-PER.
    """
    paired, are_tags, opens = True, True, False
    rows, repeating, lengths = 0, 0, set()
    for batch in batches:
        actual = batch.columns[ACTUAL]
        predicted = next(sets for name, sets in batch.columns.items() if name != ACTUAL)
        if actual.columns is not None or not (actual.has_positions and predicted.has_positions):
            return
        absent = _is_missing(actual) | _is_missing(predicted)
        paired = paired and bool((absent | (actual.sizes == predicted.sizes)).all())
        labels = [str(label) for label in actual.members.labels if label is not None]
        are_tags = are_tags and all(map(_TAG.fullmatch, labels))
        if not (paired or are_tags):
            return
        opens = opens or any(map(_OPENING_TAG.fullmatch, labels))
        rows, repeating = rows + len(absent), repeating + _rows_that_repeat(actual)
        lengths.update(np.unique(actual.sizes[~absent]).tolist())
    are_tags = are_tags and opens
    # Sets of one fixed size are paired too, and a few of them may name a label twice.
    repeats = repeating > (0 if len(lengths) > 1 or are_tags else rows / 2)
    if (are_tags and (paired or repeats)) or (paired and repeats and not declared.labels):
        raise InputError(
            f"The lists in {origin.describe(ACTUAL)} are sequences with a label for each token, "
            "not sets: read as sets, labels in the wrong places would count as right.",
            either(command="Pass --spans", python="Use uc.spans(actual, predicted)")
            + " to judge tagged spans, or give each token a row of its own.",
        )


def _is_missing(sets: Sets) -> Bools:
    return sets.holding([label is None for label in sets.members.labels])


def _rows_that_repeat(sets: Sets) -> int:
    members = np.sort(sets.rows * len(sets.members.labels) + sets.members.codes)
    return len(np.unique(sets.rows[1:][members[1:] == members[:-1]]))
