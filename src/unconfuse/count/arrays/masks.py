"""Arrays of masks: their shape is recorded, and an id for each mask is spread over its cells."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from unconfuse.count.arrays.columns import as_column, label_coder
from unconfuse.count.arrays.encoders import Coder, TooManyLabels
from unconfuse.count.request import Request
from unconfuse.errors import InputError, counted
from unconfuse.tally.arrays import Array
from unconfuse.tally.tally import ACTUAL, CLUSTER, GROUP, Key, Tally


def count_masks(
    request: Request,
    count: Callable[[Request], Tally],
    spread: Callable[[Array, tuple[int, ...]], Any] = np.broadcast_to,
) -> Tally:
    """What `count` gives, where `actual` may be masks along its first axis.

    `spread` repeats an array until it has a shape, in the place where the masks are.
    """
    origin, keys = request.origin, dict(request.keys)
    if not hasattr(keys[ACTUAL], "shape"):
        keys[ACTUAL] = as_column(keys[ACTUAL], origin.describe(ACTUAL))
    shape = tuple(getattr(keys[ACTUAL], "shape", ()))
    if prod(shape[1:]) < 2:
        is_changed = keys[ACTUAL] is not request.keys[ACTUAL]
        return count(request._replace(keys=keys) if is_changed else request)
    mask, coders = shape[1:], {}
    for name in keys:
        if name != CLUSTER and not name.startswith(GROUP):
            continue
        title = origin.describe(name)
        ids = keys[name] = _as_ids(keys[name], title)
        given = tuple(getattr(ids, "shape", None) or (len(ids),))
        size = prod(given)
        if not (size or shape[0]):
            keys[name] = np.empty(shape, np.intp)
            continue
        # An id for each cell needs no spreading.
        if size == prod(shape) and (len(given) > 1 or size in shape):
            continue
        if size not in (1, shape[0]):
            raise InputError(
                f"{origin.describe(ACTUAL)} holds {counted(shape[0], 'mask')} of shape {mask}, "
                f"but {title} has {counted(size, 'value')}.",
                "Pass one for each mask.",
            )
        ids = as_column(ids, title)
        coders[name] = whole_coder(ids.reshape(-1) if isinstance(ids, np.ndarray) else ids, title)
        codes = coders[name].codes(slice(0, size))
        # There will be a code for each cell, so they are as narrow as can be.
        codes = codes.astype(np.min_scalar_type(-coders[name].size))
        keys[name] = spread(codes.reshape(-1, *[1] * (len(shape) - 1)), shape)
        if name == CLUSTER and size == 1 and len(shape) == 2 and shape[0] > 1:
            mask = shape
    tally = count(request._replace(keys=keys, origin=origin._replace(masks=(mask,))))
    return decoded(tally, coders)


def _as_ids(ids: Any, title: str) -> Any:
    """A column, even of one bare id. Tensors stay where they are."""
    if isinstance(ids, str | int) or getattr(ids, "shape", None) == ():
        return [ids]
    return ids if hasattr(ids, "shape") else as_column(ids, title)


def whole_coder(values: Any, title: str) -> Coder:
    """A coder that has seen every one of a flat column's labels."""
    try:
        return label_coder(values, title).completed()
    except TooManyLabels as excess:
        raise excess.about(title) from None


def decoded(tally: Tally, coders: dict[str, Coder]) -> Tally:
    """With their labels back, where keys were counted by their codes."""

    def labelled(key: Key, coder: Coder) -> Key:
        labels = coder.labels(np.array(key.labels, np.intp))
        return key._replace(order=coder.order).relabelled(labels)

    keys = {name: labelled(tally.keys[name], coder) for name, coder in coders.items()}
    return tally._replace(keys={**tally.keys, **keys}).compact() if keys else tally
