"""Counting a Dask frame: each worker tallies its partitions, and the tallies add up in a tree.

Tasks have no side effects, so one that Dask runs again after losing a worker is counted once.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from unconfuse.count.engines.limits import within_limits
from unconfuse.count.request import Request
from unconfuse.errors import InputError
from unconfuse.tally.adding import merge
from unconfuse.tally.tally import Key, Tally

_BRANCHES = 8

Counter = Callable[[Request, Any], Tally]


def count_partitions(frame: Any, request: Request, count: Counter) -> Tally:
    """`count` tallies one pandas frame."""
    from dask import delayed

    # Dask searches a task's arguments for its own objects, but leaves a partial alone.
    count_one, add = delayed(partial(_count_one, count, request)), delayed(partial(_add, request))
    parts = [count_one(part, index) for index, part in enumerate(frame.to_delayed())]
    while len(parts) > 1:
        parts = [add(*parts[at : at + _BRANCHES]) for at in range(0, len(parts), _BRANCHES)]
    tally: Tally = parts[0].compute()
    return tally


def _count_one(count: Counter, request: Request, rows: Any, index: int) -> Tally:
    try:
        tally = count(request, rows)
    except InputError as error:
        raise InputError(f"{error.cause} That is in partition {index:,}.", error.remedy) from None
    return within_limits(_without_repeats(tally), request)


def _add(request: Request, *tallies: Tally) -> Tally:
    return within_limits(_without_repeats(merge(tallies)), request)


def _without_repeats(tally: Tally) -> Tally:
    """Cells that share several scores are otherwise kept apart, one for each row."""
    if sum(score.ndim for score in tally.scores.values()) < 2:
        return tally
    keys, values = dict(tally.keys), {}
    for name, score in tally.scores.items():
        distinct, ranks = np.unique(score, return_inverse=True, axis=0 if score.ndim > 1 else None)
        keys[f"ranks of {name}"], values[name] = Key(range(len(distinct)), ranks.ravel()), distinct
    summed = tally._replace(keys=keys, scores={}).compact()
    return summed._replace(
        keys={name: summed.keys[name] for name in tally.keys},
        scores={name: values[name][summed.keys[f"ranks of {name}"].codes] for name in values},
    )
