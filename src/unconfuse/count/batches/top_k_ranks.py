"""A batch of per-class scores as two labels a row: the class on top, and the actual one's rank.

Of classes with equal scores the earlier one ranks higher, as it does in `argmax`.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from unconfuse.count.arrays.columns import as_column, as_numbers, flat_columns, label_coder
from unconfuse.count.arrays.objects import column_names, library_of
from unconfuse.count.frames import count_request
from unconfuse.count.request import Request
from unconfuse.count.score_headings import headed_classes, headings_of, refuse_other_order
from unconfuse.errors import InputError, listed, option
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, plain
from unconfuse.tally.tally import ACTUAL, CLASS_SCORES, GROUP, PREDICTED, Key, Tally

#: 1 where the actual class is on top, and None where a score is NaN.
RANK = GROUP + "rank"


def count_ranks(request: Request) -> Tally:
    """The tally by actual, predicted and `RANK` of a request that has scores for predictions."""
    actual, scores = request.keys[ACTUAL], request.keys[PREDICTED]
    headings = headings_of(scores)
    if column_names(scores):
        flat_columns({ACTUAL: actual, CLASS_SCORES: scores}, request.origin)
    if library_of(scores) == "torch":
        library, scores = sys.modules["torch"], scores.detach()
        along = library.take_along_dim
    else:
        library, scores = np, as_numbers(as_column(scores, "scores"), "scores")
        along = np.take_along_axis
    if not library_of(actual) == library.__name__ == "torch":
        actual = as_column(actual, ACTUAL)
    classes = _classes(actual, tuple(scores.shape), request.declared)
    if headed := headed_classes(headings, classes):
        scores = scores[:, list(map(headed.index, classes))]
    else:
        refuse_other_order(headings, classes)
    labels, codes = _coded(actual)
    indices = library.asarray(_indices(labels, classes, request.declared), device=scores.device)
    own = indices[library.asarray(codes, device=scores.device)].reshape(scores[:, :1].shape)
    top, rank = _top_and_rank(library, along, scores, own)
    keys = {**request.keys, ACTUAL: actual, PREDICTED: top, RANK: rank}
    declared = request.declared._replace(labels=classes)
    tally = count_request(request._replace(keys=keys, declared=declared))
    found = {
        PREDICTED: _renamed(tally.keys[PREDICTED], (None, *classes)),
        RANK: _renamed(tally.keys[RANK], (None, *range(1, len(classes) + 1))),
    }
    return tally._replace(keys={**tally.keys, **found})


def _classes(actual: Any, shape: tuple[int, ...], declared: Declared) -> tuple[Label, ...]:
    """The class of each column, once the shapes are known to agree."""
    rows = tuple(getattr(actual, "shape", (len(actual),)))
    if len(shape) < 2 or shape[1] < 2:
        raise InputError(
            f"The scores have shape {shape}, but need two classes or more on axis 1.",
            "Pass a score for each class, or one score for each actual label.",
        )
    expected = (shape[0], *shape[2:])
    if [size for size in rows if size != 1] != [size for size in expected if size != 1]:
        raise InputError(
            f"The scores have shape {shape}, so actual needs shape {expected}, not {rows}.",
            "Put the classes on axis 1, as with scores.movedim(-1, 1), and pass labels as actual.",
        )
    if declared.labels and len(declared.labels) != shape[1]:
        raise InputError(
            f"There are scores for {shape[1]:,} classes, but {option('labels')} lists "
            f"{len(declared.labels):,}.",
            "List the class of each column, in order.",
        )
    return declared.labels or tuple(range(shape[1]))


def _coded(actual: Any) -> tuple[Sequence[Label], Any]:
    if library_of(actual) == "torch":
        from unconfuse.count.arrays.tensors import ranked

        values, codes = ranked(actual.detach().reshape(-1))
        return list(map(plain, as_column(values, ACTUAL))), codes
    flat = actual.reshape(-1) if isinstance(actual, np.ndarray) else actual
    coder = label_coder(flat, ACTUAL).completed()
    codes = coder.codes(slice(0, len(flat))).astype(np.intp)
    key = Key(coder.labels(np.arange(coder.size)) if len(flat) else [], codes).pruned()
    return key.labels, key.codes


def _indices(labels: Sequence[Label], classes: Sequence[Label], declared: Declared) -> Any:
    """The column of each actual label. Those that have none leave or are refused on viewing."""
    indices = {label: index for index, label in enumerate(classes)}
    spared = {None, *declared.ignore}
    unscored = [label for label in labels if label not in indices and label not in spared]
    if unscored and not declared.labels:
        raise InputError(
            f"There are scores for the classes 0 to {len(classes) - 1}, but actual also holds "
            f"{listed(unscored)}.",
            f"Pass {option('labels')} with the class of each column, or {option('ignore')} "
            "for padding.",
        )
    return np.array([indices.get(label, 0) for label in labels], np.int64)


def _top_and_rank(
    library: Any, along: Callable[..., Any], scores: Any, own: Any
) -> tuple[Any, Any]:
    """The top column and the own column's rank, both from 1. Both are 0 where a score is NaN."""
    columns = library.arange(scores.shape[1], device=scores.device)
    earlier = columns.reshape(-1, *[1] * (scores.ndim - 2)) < own
    mine = along(scores, own, 1)
    ahead = ((scores > mine) | ((scores == mine) & earlier)).sum(1)
    # In both libraries argmax takes NaN for the highest.
    top = scores.argmax(1)
    answered = ~library.isnan(along(scores, top[:, None], 1))[:, 0]
    return (top + 1) * answered, (ahead + 1) * answered


def _renamed(key: Key, labels: Sequence[Label]) -> Key:
    indices: Any = key.labels
    return Key([labels[index] for index in indices], key.codes)
